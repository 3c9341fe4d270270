//===- Compare.cpp - Judging a case's outputs -----------------------------===//

#include "Compare.h"

#include "tile/Runtime/Support.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/raw_ostream.h"

#include <cmath>

using namespace tile;
using namespace tile::conformance;
using namespace tile::runtime;

static std::string formatValue(ElementType type, uint64_t bits) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  if (isFloat(type))
    stream << llvm::format("%.17g", decodeFloat(type, bits));
  else
    stream << llvm::SignExtend64(bits, 8 * getByteWidth(type));
  return concat(text, " (0x", llvm::utohexstr(bits), ')');
}

static std::string formatPoint(const Shape &shape, int64_t index) {
  Shape point(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis])
    point[axis] = index % shape[axis];
  return concat('[', join(point, ", "), ']');
}

static Status
checkElements(const HostTensor &actual,
              llvm::function_ref<bool(int64_t index, uint64_t bits)> isRight,
              llvm::function_ref<std::string(int64_t index)> describeRight) {
  const Layout &layout = actual.layout;
  int64_t wrong = 0;
  std::string first;
  forEachElement(layout, [&](int64_t index, int64_t position) {
    uint64_t bits = getBits(actual, position);
    if (!isRight(index, bits) && wrong++ == 0)
      first = concat("at ", formatPoint(layout.sizes, index), ", expected ",
                     describeRight(index), ", got ",
                     formatValue(layout.type, bits));
  });
  if (wrong == 0)
    return {};
  return invalid(first, "; ", wrong, " of ", layout.getNumElements(),
                 " are wrong");
}

Status conformance::compare(const HostTensor &actual,
                            const HostTensor &expected, NaNs nans) {
  ElementType type = expected.layout.type;
  if (actual.layout.type != type ||
      actual.layout.sizes != expected.layout.sizes)
    return invalid("expected ", toString(expected.layout), ", got ",
                   toString(actual.layout));
  auto isAnyNaN = [&](uint64_t bits) {
    return nans == NaNs::AllAlike && isFloat(type) &&
           std::isnan(decodeFloat(type, bits));
  };
  return checkElements(
      actual,
      [&](int64_t index, uint64_t bits) {
        uint64_t right = getBits(expected, index);
        return bits == right || (isAnyNaN(bits) && isAnyNaN(right));
      },
      [&](int64_t index) {
        return formatValue(type, getBits(expected, index));
      });
}

Status conformance::compareClosely(const HostTensor &actual,
                                   const HostTensor &expected, double relative,
                                   double absolute) {
  ElementType type = expected.layout.type;
  if (!isFloat(type) || actual.layout.type != type ||
      actual.layout.sizes != expected.layout.sizes)
    return compare(actual, expected, NaNs::AllAlike);
  return checkElements(
      actual,
      [&](int64_t index, uint64_t bits) {
        double value = decodeFloat(type, bits);
        double right = decodeFloat(type, getBits(expected, index));
        if (!std::isfinite(right))
          return value == right || (std::isnan(value) && std::isnan(right));
        return std::abs(value - right) <= relative * std::abs(right) + absolute;
      },
      [&](int64_t index) {
        return "about " + formatValue(type, getBits(expected, index));
      });
}

Status conformance::compareWithLimits(const HostTensor &actual,
                                      const HostTensor &low,
                                      const HostTensor &high) {
  constexpr ElementType f64 = ElementType::F64;
  if (actual.layout.sizes != low.layout.sizes)
    return invalid("expected the shape of ", toString(low.layout), ", got ",
                   toString(actual.layout));
  return checkElements(
      actual,
      [&](int64_t index, uint64_t bits) {
        double value = decodeFloat(actual.layout.type, bits);
        return decodeFloat(f64, getBits(low, index)) <= value &&
               value <= decodeFloat(f64, getBits(high, index));
      },
      [&](int64_t index) {
        return concat(formatValue(f64, getBits(low, index)), " to ",
                      formatValue(f64, getBits(high, index)));
      });
}

Status conformance::compareGuards(const HostTensor &after,
                                  const HostTensor &before) {
  ElementType type = after.layout.type;
  std::vector<bool> isInView(after.bytes.size() / getByteWidth(type));
  forEachElement(after.layout,
                 [&](int64_t, int64_t position) { isInView[position] = true; });
  for (size_t position = 0; position < isInView.size(); ++position)
    if (!isInView[position] &&
        getBits(after, position) != getBits(before, position))
      return invalid("element ", position, " of the buffer became ",
                     formatValue(type, getBits(after, position)),
                     ", but is outside the view at offset ",
                     after.layout.offset);
  return {};
}
