//===- Reducer.cpp - A device, and its reductions of any shape ------------===//

#include "Reducer.h"
#include "tile/Runtime/Support.h"

#include <bit>
#include <numeric>

using namespace tile::runtime;

namespace tile::python {

Reducer::Reducer(const std::string &id, std::optional<int64_t> threads)
    : device(take(Device::open(id, {.threads = threads}))) {}

LoadedEntry Reducer::load(const nb::bytes &source, const std::string &entry,
                          const std::string &schedule,
                          const std::string &tuning, bool isLazy) const {
  std::string_view text(source.c_str(), source.size());
  WithoutGil release;
  CompileRequest request = {
      .entry = entry, .schedule = schedule, .tuning = tuning};
  return {device,
          isProgramFile(text) ? take(device.load(take(deserialize(text))))
                              : compile(device, std::string(text), request,
                                        isLazy, /*isOwn=*/false),
          entry};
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
    // As in NumPy and PyTorch, a scalar stands for a line of one element.
    if (rank == 0 && (given == 0 || given == -1))
      return;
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
const LoadedEntry &Reducer::find(const NumPyReduction &reduction,
                                 unsigned axes) {
  const NumPyReduction &r = reduction;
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

  NumPyReduction whole = reduction;
  if (axes + 1 != 1U << r.shape.size()) {
    whole.axes.emplace();
    for (int64_t axis = 0; axis < std::ssize(r.shape); ++axis)
      if (axes >> axis & 1)
        whole.axes->push_back(axis);
  }
  LoadedEntry entry(device,
                    compile(device, take(whole.toMlir()), {}, /*isLazy=*/true,
                            /*isOwn=*/true),
                    "");
  lock.lock();
  return entries.try_emplace(key, std::move(entry)).first->second;
}

/// `result` came from an input whose axes were taken in `order`. `gone` has a
/// bit for each of the caller's axes that it lacks.
static Layout restoreOrder(const Layout &result, std::span<const size_t> order,
                           unsigned gone, bool keepdims) {
  std::array<std::pair<int64_t, int64_t>, kMaxRank> dims = {};
  size_t next = 0;
  for (size_t axis : order)
    if (gone >> axis & 1) {
      dims[axis] = {1, 1};
    } else {
      dims[axis] = {result.sizes[next], result.strides[next]};
      ++next;
    }
  Layout restored = {result.type};
  for (size_t axis = 0; axis < order.size(); ++axis)
    if (keepdims || !(gone >> axis & 1)) {
      restored.sizes.push_back(dims[axis].first);
      restored.strides.push_back(dims[axis].second);
    }
  return restored;
}

nb::object Reducer::reduce(std::string_view kind, nb::handle source,
                           nb::handle axis, bool keepdims,
                           std::optional<std::string_view> rounding,
                           bool flushToZero, bool exact, bool skipNaN,
                           nb::handle library, bool asNumPy) {
  Borrowed x(source, /*isWritten=*/false);
  size_t rank = x.layout.sizes.size();
  if (rank > kMaxRank)
    raise(invalid("expected a rank of at most ", kMaxRank, ", got ", rank)
              .value());
  unsigned given = parseAxes(axis, static_cast<int64_t>(rank));
  bool isArg = kind.starts_with("arg");
  if (isArg && !axis.is_none() && rank > 0 && std::popcount(given) != 1)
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

  NumPyReduction reduction{.kind = std::string(kind),
                           .type = {x.layout.type, x.isUnsigned},
                           .shape = std::vector<int64_t>(rank, kDynamic),
                           .rounding = std::string(rounding.value_or("")),
                           .flushToZero = flushToZero,
                           .exact = exact,
                           .skipNan = skipNaN};
  Call call(device, library, asNumPy);
  {
    WithoutGil release;
    std::vector<Argument> arguments;
    arguments.reserve(2);
    arguments.emplace_back(call.bind(x));
    const LoadedEntry &entry = find(reduction, axes);
    Layout dense = std::move(entry.inferResults(arguments)[0]);
    Shown shown = {restoreOrder(dense, std::span(order).first(rank),
                                kind == "softmax" ? 0 : given, keepdims),
                   reduction.getResultType().isUnsigned};
    arguments.emplace_back(call.addResult(std::move(dense), std::move(shown)));
    bool isSmall = !device.getInfo().isSoftware && x.array.size() < 1 << 22;
    call.run(entry.record(arguments), /*prints=*/false,
             isSmall ? nullptr : &entry.getQuickPlan());
  }
  return call.giveResult(0);
}

} // namespace tile::python
