//===- Arguments.cpp - Checks of a launch's arguments ---------------------===//

#include "Arguments.h"
#include "tile/Runtime/Support.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace tile::runtime {

Result<Scalar> Scalar::of(const HostTensor &tensor) {
  if (!tensor.layout.sizes.empty())
    return invalid("expected a scalar, got ", toString(tensor.layout));
  TILE_ASSIGN(HostTensor dense, makeDense(tensor));
  Scalar scalar = {tensor.layout.type};
  std::memcpy(&scalar.bits, dense.bytes.data(), dense.bytes.size());
  return scalar;
}

Result<View> View::of(Layout layout) {
  TILE_ASSIGN(ByteRange range, getByteRange(layout));
  return View{std::move(layout), range.end};
}

size_t getNumInputs(const Entry &entry) {
  return std::ranges::find(entry.parameters, Parameter::Role::Result,
                           &Parameter::role) -
         entry.parameters.begin();
}

std::string nameArgument(const Entry &entry, size_t index) {
  size_t numInputs = getNumInputs(entry);
  return concat(index < numInputs ? "argument " : "result ",
                index < numInputs ? index : index - numInputs, " of '",
                entry.name, "'");
}

static std::string describe(const Parameter &parameter) {
  if (parameter.role == Parameter::Role::Scalar)
    return concat("a scalar ", toString(parameter.type));
  std::string text = "a tensor of ";
  for (int64_t extent : parameter.shape)
    text += extent == kDynamic ? "?x" : concat(extent, 'x');
  return concat(text, toString(parameter.type));
}

static std::string describe(const ArgumentInfo &argument) {
  if (const auto *view = std::get_if<View>(&argument))
    return concat("a tensor of ", toString(view->layout));
  return concat("a scalar ", toString(std::get<Scalar>(argument).type));
}

static bool suits(const Parameter &parameter, const ArgumentInfo &argument) {
  bool wantsScalar = parameter.role == Parameter::Role::Scalar;
  if (const auto *scalar = std::get_if<Scalar>(&argument))
    return wantsScalar && scalar->type == parameter.type;
  const Layout &layout = std::get<View>(argument).layout;
  return !wantsScalar && layout.type == parameter.type &&
         std::ranges::equal(parameter.shape, layout.sizes,
                            [](int64_t wanted, int64_t size) {
                              return wanted == kDynamic || wanted == size;
                            });
}

/// The exact question is NP-hard, so this accepts only layouts in which each
/// stride steps over all the smaller ones, as slicing and transposing give.
static bool mayOverlapItself(const Layout &layout) {
  if (layout.isDense())
    return false;
  std::vector<std::pair<int64_t, int64_t>> axes;
  for (size_t d = 0; d < layout.sizes.size(); ++d)
    if (layout.sizes[d] > 1)
      axes.emplace_back(std::abs(layout.strides[d]), layout.sizes[d]);
  std::ranges::sort(axes);
  int64_t reach = 0;
  for (auto [stride, size] : axes) {
    if (stride <= reach)
      return true;
    reach += stride * (size - 1);
  }
  return false;
}

static Result<ByteRange> checkArgument(const Parameter &parameter,
                                       const ArgumentInfo &argument) {
  if (!suits(parameter, argument))
    return invalid("expected ", describe(parameter), ", got ",
                   describe(argument));
  const auto *view = std::get_if<View>(&argument);
  if (!view)
    return ByteRange{};
  if (view->bufferBytes < 0 || view->bufferBytes > kMaxBufferBytes)
    return invalid("no buffer has ", view->bufferBytes, " bytes");
  TILE_ASSIGN(ByteRange range, getByteRange(view->layout));
  if (range.end > view->bufferBytes)
    return invalid("the view needs ", range.end, " bytes, but its buffer has ",
                   view->bufferBytes);
  if (parameter.role == Parameter::Role::Result &&
      mayOverlapItself(view->layout))
    return invalid("with strides [", join(view->layout.strides, ", "),
                   "] its elements may overlap");
  return range;
}

static bool overlap(const Place &left, const Place &right) {
  bool shareMemory = (left.address && right.address) ||
                     (left.buffer && left.buffer == right.buffer);
  if (!shareMemory || left.range.end == 0 || right.range.end == 0)
    return false;
  auto at = [](const Place &place, int64_t offset) {
    return reinterpret_cast<uintptr_t>(place.address) + offset;
  };
  return at(left, left.range.begin) < at(right, right.range.end) &&
         at(right, right.range.begin) < at(left, left.range.end);
}

Status checkPlaces(const Entry &entry, std::span<const Place> places) {
  for (size_t i = 0; i < places.size(); ++i) {
    const Parameter &parameter = entry.parameters[i];
    const Place &place = places[i];
    if (place.isReadOnly && parameter.role != Parameter::Role::Input)
      return invalid(nameArgument(entry, i),
                     ": it is written, but its buffer is read-only");
    int64_t width = getByteWidth(parameter.type);
    if (place.range.end > 0 &&
        (reinterpret_cast<uintptr_t>(place.address) & (width - 1)) != 0)
      return invalid(nameArgument(entry, i),
                     ": its buffer must start at a multiple of ", width,
                     " bytes to hold ", toString(parameter.type));
    if (parameter.role != Parameter::Role::Result)
      continue;
    for (size_t j = 0; j < i; ++j)
      if (overlap(place, places[j]))
        return invalid(nameArgument(entry, i), " overlaps ",
                       nameArgument(entry, j));
  }
  return {};
}

Status checkArguments(const Entry &entry, size_t count,
                      std::span<const ArgumentInfo> arguments) {
  if (arguments.size() != count)
    return invalid("'", entry.name, "' takes ", countOf(count, "argument"),
                   count > getNumInputs(entry) ? ", counting its results" : "",
                   ", got ", arguments.size());
  std::vector<Place> places(count);
  for (size_t i = 0; i < count; ++i) {
    Result<ByteRange> range = checkArgument(entry.parameters[i], arguments[i]);
    if (!range)
      return invalid(nameArgument(entry, i), ": ", range.error().message);
    if (const auto *view = std::get_if<View>(&arguments[i]))
      places[i] = {*range, view->buffer, view->address, view->isReadOnly};
  }
  return checkPlaces(entry, places);
}

} // namespace tile::runtime
