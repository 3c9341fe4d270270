//===- Reducer.cpp - A device, and its reductions of any shape ------------===//

#include "Reducer.h"
#include "tile/Runtime/Support.h"

#include <bit>
#include <numeric>

using namespace tile::runtime;

namespace tile::python {

static Device open(const std::string &id, std::optional<uintptr_t> stream) {
  DeviceOptions options;
  if (stream)
    options.cuda = {.stream = std::bit_cast<void *>(*stream)};
  return take(Device::open(id, options));
}

Reducer::Reducer(const std::string &id, std::optional<uintptr_t> stream)
    : device(open(id, stream)), waits(!stream) {}

LoadedEntry Reducer::load(const nb::bytes &source,
                          const std::string &entry) const {
  std::string_view text(source.c_str(), source.size());
  nb::gil_scoped_release release;
  return {device, text, entry, waits};
}

/// A bit for each axis that is reduced.
static unsigned parseAxes(nb::handle axis, int64_t rank) {
  if (axis.is_none())
    return (1U << rank) - 1;
  unsigned axes = 0;
  auto add = [&](nb::handle item) {
    int64_t given = 0;
    if (!PyIndex_Check(item.ptr()) || !nb::try_cast(item, given))
      throw nb::type_error(
          "axis must be None, an integer or a tuple of integers");
    if (given < -rank || given >= rank)
      raise(
          invalid("axis ", given, " is out of range for rank ", rank).value());
    unsigned bit = 1U << (given < 0 ? given + rank : given);
    if (std::exchange(axes, axes | bit) & bit)
      raise(invalid("axis ", given, " is named twice").value());
  };
  if (nb::isinstance<nb::tuple>(axis) || nb::isinstance<nb::list>(axis))
    for (nb::handle item : axis)
      add(item);
  else
    add(axis);
  return axes;
}

/// `axes` has a bit for each that is reduced, which `reduction` leaves out.
const LoadedEntry &Reducer::find(const tools::Reduction &reduction,
                                 unsigned axes) {
  const tools::Reduction &r = reduction;
  std::string key{static_cast<char>(r.type.element),
                  static_cast<char>(r.type.isUnsigned | r.flushToZero << 1 |
                                    r.exact << 2 | r.skipNan << 3),
                  static_cast<char>(r.shape.size()), static_cast<char>(axes)};
  key += r.kind;
  key += r.rounding;
  std::unique_lock lock(mutex);
  if (auto known = entries.find(key); known != entries.end())
    return known->second;
  lock.unlock();

  tools::Reduction whole = reduction;
  if (axes + 1 != 1U << r.shape.size()) {
    whole.axes.emplace();
    for (int64_t axis = 0; axis < std::ssize(r.shape); ++axis)
      if (axes >> axis & 1)
        whole.axes->push_back(axis);
  }
  Result<std::string> text = whole.toMlir();
  // The caller has never seen the text, so its places and its op would mislead.
  std::optional<std::string> cause;
  auto note = [&](const CompileDiagnostic &diagnostic) {
    cause = cause.value_or(diagnostic.message);
  };
  Result<Program> program = text.and_then([&](const std::string &source) {
    return getCompiler().compile(source, {.device = device.getInfo()}, note);
  });
  constexpr std::string_view op = "'tile.reduce' op ";
  if (!program && cause)
    program.error().message =
        cause->substr(cause->starts_with(op) ? op.size() : 0);
  LoadedEntry entry(device, serialize(take(std::move(program))), "", waits);
  lock.lock();
  return entries.try_emplace(key, std::move(entry)).first->second;
}

nb::object Reducer::reduce(std::string_view kind, nb::handle source,
                           nb::handle axis, bool keepdims,
                           std::optional<std::string_view> rounding,
                           bool flushToZero, bool exact, bool skipNaN,
                           bool asNumPy) {
  Borrowed x(source, /*isWritten=*/false);
  size_t rank = x.layout.sizes.size();
  if (rank > kMaxRank)
    raise(invalid("expected a rank of at most ", kMaxRank, ", got ", rank)
              .value());
  constexpr std::string_view modes[] = {"to_nearest_even", "toward_zero",
                                        "downward", "upward"};
  if (rounding && std::ranges::count(modes, *rounding) == 0)
    raise(invalid("unknown rounding mode '", *rounding, "'; expected ",
                  join(modes, ", "))
              .value());
  unsigned given = parseAxes(axis, static_cast<int64_t>(rank));
  bool isArg = kind.starts_with("arg");
  if (isArg && !axis.is_none() && std::popcount(given) != 1)
    raise(invalid(kind, " takes one axis, or None").value());

  // In the order of memory, a transposed array gets the tuned kernels. A flat
  // index depends on the order.
  std::array<size_t, kMaxRank> order = {};
  std::iota(order.begin(), order.end(), 0);
  if (!x.layout.isDense() && !(isArg && axis.is_none())) {
    Layout before = x.layout;
    std::ranges::sort(std::span(order).first(rank), {}, [&](size_t d) {
      int64_t stride = std::abs(before.strides[d]);
      return std::tuple(stride != 0, -stride, d);
    });
    for (size_t d = 0; d < rank; ++d) {
      x.layout.sizes[d] = before.sizes[order[d]];
      x.layout.strides[d] = before.strides[order[d]];
    }
  }
  unsigned axes = 0;
  for (size_t d = 0; d < rank; ++d)
    axes |= (given >> order[d] & 1) << d;

  tools::Reduction reduction{.kind = std::string(kind),
                             .type = {x.layout.type, x.isUnsigned},
                             .shape = std::vector<int64_t>(rank, kDynamic),
                             .rounding = std::string(rounding.value_or("")),
                             .flushToZero = flushToZero,
                             .exact = exact,
                             .skipNan = skipNaN};
  Output output = [&] {
    nb::gil_scoped_release release;
    std::vector<Argument> arguments;
    arguments.reserve(2);
    arguments.emplace_back(x.bind(device));
    find(reduction, axes).run(arguments);
    return Output(device, std::get<DeviceTensor>(arguments[1]), x.isOnHost());
  }();

  // Back to the caller's order.
  unsigned gone = kind == "softmax" ? 0 : given;
  std::array<std::pair<int64_t, int64_t>, kMaxRank> dims = {};
  for (size_t d = 0, next = 0; d < rank; ++d)
    if (gone >> order[d] & 1) {
      dims[order[d]] = {1, 1};
    } else {
      dims[order[d]] = {output.layout.sizes[next], output.layout.strides[next]};
      ++next;
    }
  output.layout.sizes.clear();
  output.layout.strides.clear();
  for (size_t d = 0; d < rank; ++d)
    if (keepdims || !(gone >> d & 1)) {
      output.layout.sizes.push_back(dims[d].first);
      output.layout.strides.push_back(dims[d].second);
    }
  return std::move(output).give(reduction.getResultType().isUnsigned, asNumPy);
}

} // namespace tile::python
