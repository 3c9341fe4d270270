//===- Reduction.cpp - The module for one reduction -----------------------===//

#include "Reduction.h"
#include "Formula.h"
#include "tile/Runtime/Support.h"

#include <algorithm>

using namespace tile::runtime;

namespace tile::tools {

std::string getTensorType(const std::vector<int64_t> &shape,
                          std::string_view element) {
  std::string text = "tensor<";
  for (int64_t extent : shape)
    text += extent < 0 ? "?x" : concat(extent, 'x');
  return concat(text, element, '>');
}

static std::string getTensorType(ElementType type,
                                 const std::vector<int64_t> &shape) {
  return getTensorType(shape, toString(type));
}

bool Reduction::isComposed() const {
  return std::ranges::count(kPlainKinds, kind) == 0;
}

DataType Reduction::getResultType() const {
  if (resultType)
    return *resultType;
  if (isComposed())
    return isFloat(type.element) ? type : DataType{ElementType::F64};
  if (kind == "any" || kind == "all")
    return {ElementType::I1};
  if (kind.starts_with("arg"))
    return {ElementType::I64};
  if ((kind == "sum" || kind == "prod") && !isFloat(type.element))
    return {ElementType::I64, type.isUnsigned};
  return type;
}

bool Reduction::isReduced(size_t dimension) const {
  auto index = static_cast<int64_t>(dimension);
  return !axes || std::ranges::any_of(*axes, [&](int64_t axis) {
    return axis == index || axis == index - std::ssize(shape);
  });
}

std::vector<int64_t> Reduction::getResultShape() const {
  std::vector<int64_t> result;
  for (size_t d = 0; d < shape.size(); ++d)
    if (!isReduced(d) || keepDims)
      result.push_back(isReduced(d) ? 1 : shape[d]);
  return result;
}

std::optional<Reduction> Reduction::transpose() const {
  if (kind.starts_with("arg") && !axes)
    return std::nullopt;
  Reduction transposed = *this;
  std::ranges::reverse(transposed.shape);
  // Counting from the front becomes counting from the end, and the reverse.
  if (axes)
    for (int64_t &axis : *transposed.axes)
      axis = -1 - axis;
  return transposed;
}

Result<std::string> Reduction::toMlir() const {
  if (isComposed())
    return writeComposedKind(*this);
  bool isLogical = kind == "any" || kind == "all";
  if (isLogical && getResultType().element != ElementType::I1)
    return invalid("the result of ", kind, " is i1, not ",
                   toString(getResultType()));

  std::string input = getTensorType(type.element, shape);
  std::string result = getTensorType(getResultType().element, getResultShape());
  std::string text =
      concat("func.func @", kind, "(%x: ", input, ") -> ", result, " {\n");
  std::string operand = "%x";
  if (isLogical && type.element != ElementType::I1) {
    bool floats = isFloat(type.element);
    std::vector<std::string> sizes;
    for (size_t d = 0; d < shape.size(); ++d)
      if (shape[d] < 0)
        text += concat("  %c", d, " = arith.constant ", d, " : index\n  ",
                       sizes.emplace_back(concat("%n", d)),
                       " = tensor.dim %x, %c", d, " : ", input, '\n');
    text +=
        concat("  %zero = arith.constant ", floats ? "0.0" : "0", " : ",
               toString(type.element), "\n  %zeros = tensor.splat %zero",
               sizes.empty() ? "" : concat('[', join(sizes, ", "), ']'), " : ",
               input, "\n  %set = arith.", floats ? "cmpf une" : "cmpi ne",
               ", %x, %zeros : ", input, '\n');
    operand = "%set";
    input = getTensorType(ElementType::I1, shape);
  }

  std::string op = kind;
  if (isLogical)
    op = kind == "any" ? "or" : "and";
  text += concat("  %r = tile.reduce ", op, ' ', operand);
  if (axes)
    text += concat(" axis [", join(*axes, ", "), ']');
  text +=
      concat(keepDims ? " keepdims" : "", rounding.empty() ? "" : " rounding ",
             rounding, flushToZero ? " flush_to_zero" : "",
             exact ? " exact" : "", skipNan ? " skip_nan" : "",
             type.isUnsigned && !isLogical ? " unsigned" : "");
  return concat(text, " : ", input, " -> ", result, "\n  return %r : ", result,
                "\n}\n");
}

} // namespace tile::tools
