//===- Reducer.cpp - A device, and its reductions of any shape ------------===//

#include "Reducer.h"
#include "tile/Runtime/Support.h"

#include <bit>
#include <nanobind/stl/string_view.h>
#include <numeric>

using namespace tile::runtime;

namespace tile::python {

namespace {
/// An array beside the data.
struct Beside {
  explicit Beside(const Borrowed &array)
      : shape(array.getShape()), misalignment(array.getMisalignment()),
        isOnHost(array.isOnHost()) {}
  bool operator==(const Beside &) const = default;

  Shape shape;
  unsigned misalignment;
  bool isOnHost;
};

/// The places in `Arguments::more`.
constexpr size_t kMask = 0, kResultType = 1, kCorrection = 2, kExclusive = 3,
                 kReverse = 4, kIndices = 5, kSegments = 6;

/// What few calls have.
struct More {
  std::optional<Beside> mask, indices;
  std::optional<DataType> resultType;
  std::optional<int64_t> correction, segments;
  bool exclusive = false, reverse = false;

  bool operator==(const More &) const = default;
};
} // namespace

/// All that a call of `reduce` depends on, but for the array's memory.
struct Reducer::Request {
  std::string_view kind, rounding;
  /// A bit for each of the caller's axes that is reduced.
  unsigned axes;
  unsigned misalignment;
  bool hasAxis, keepdims, flushToZero, exact, skipNaN, isOnHost;
  Shape shape;
  std::optional<More> more = {};

  bool operator==(const Request &) const = default;

  /// From 0 to 255. What it leaves out seldom varies in a program.
  size_t hash() const {
    uint64_t bits = 0;
    auto mix = [&](uint64_t value) {
      bits = (std::rotl(bits, 32) ^ value) * 0x9e3779b97f4a7c15;
    };
    uint64_t letters = 0;
    for (std::string_view name : {kind, rounding})
      for (char letter : name)
        letters = std::rotl(letters, 7) + letter;
    mix(letters);
    mix(axes | misalignment << 8 | keepdims << 12 | flushToZero << 13 |
        exact << 14 | skipNaN << 15 | more.has_value() << 24 |
        static_cast<unsigned>(shape.type.element) << 16);
    for (size_t d = 0; d < shape.rank; ++d) {
      mix(shape.sizes[d]);
      mix(shape.strides[d]);
    }
    return bits >> 56;
  }
};

/// What is worked out for a request, so that a repeat only binds its memory.
struct Reducer::Recipe {
  /// It has the request's strings.
  NumPyReduction reduction;
  Request request;
  std::vector<View> inputs;
  ResultType result;
  PlannedLaunch launch;
  /// Whether it is certain to end before anyone could interrupt it.
  bool isSmall;
  mutable QuickPlan quick = nullptr;
};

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
                                    r.exact << 2 | r.skipNan << 3 |
                                    r.isMasked << 4 | r.exclusive << 5 |
                                    r.reverse << 6),
                  static_cast<char>(r.getResultType().element),
                  static_cast<char>(r.shape.size()), static_cast<char>(axes)};
  key += r.kind;
  key += r.rounding;
  key += r.correction ? std::to_string(*r.correction) : "";
  if (r.segments)
    key += concat(r.segments->hasOffsets ? " at " : " by ",
                  toString(r.segments->type));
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

std::shared_ptr<const Reducer::Recipe>
Reducer::prepare(const Request &request, std::span<const Borrowed> arrays) {
  const Shape &shape = request.shape;
  size_t rank = shape.rank;
  More more = request.more.value_or(More());
  bool isScan = std::ranges::count(kScans, request.kind) != 0;
  bool isOrdered = isScan || request.kind.starts_with("arg");
  if (isOrdered && request.hasAxis && rank > 0 &&
      std::popcount(request.axes) != 1)
    raise(invalid(request.kind, " takes one axis, or None").value());

  // In the order of memory, a transposed array gets the tuned kernels. A flat
  // index depends on the order.
  std::vector<View> inputs;
  for (const Borrowed &array : arrays)
    inputs.push_back(array.locate(device));
  std::array<size_t, kMaxRank> order = {};
  std::iota(order.begin(), order.end(), 0);
  bool isFlat = isOrdered && (!request.hasAxis || rank == 0);
  if (!inputs[0].layout.isDense() && !isFlat && !more.indices)
    std::ranges::sort(std::span(order).first(rank), {}, [&](size_t d) {
      int64_t stride = std::abs(shape.strides[d]);
      return std::tuple(stride != 0, -stride, d);
    });
  unsigned axes = 0;
  for (size_t d = 0; d < rank; ++d) {
    for (size_t i = 0; i < arrays.size() - more.indices.has_value(); ++i) {
      inputs[i].layout.sizes[d] = arrays[i].getShape().sizes[order[d]];
      inputs[i].layout.strides[d] = arrays[i].getShape().strides[order[d]];
    }
    axes |= (request.axes >> order[d] & 1) << d;
  }

  NumPyReduction reduction{.kind = std::string(request.kind),
                           .type = shape.type,
                           .shape = std::vector<int64_t>(rank, kDynamic),
                           .rounding = std::string(request.rounding),
                           .flushToZero = request.flushToZero,
                           .exact = request.exact,
                           .skipNan = request.skipNaN,
                           .resultType = more.resultType,
                           .isMasked = more.mask.has_value(),
                           .correction = more.correction,
                           .exclusive = more.exclusive,
                           .reverse = more.reverse};
  if (more.indices)
    reduction.segments = {!more.segments, more.indices->shape.type.element};
  if (!isFloat(shape.type.element) && !more.resultType &&
      reduction.isStatistic() &&
      !device.getInfo().features.contains(Feature::F64))
    raise(unsupported("the ", request.kind, " of integers is an f64, which ",
                      device.getInfo().id, " lacks; ask for dtype=\"float32\"")
              .value());
  std::vector<ArgumentInfo> arguments(inputs.begin(), inputs.end());
  if (more.segments)
    arguments.emplace_back(
        Scalar{ElementType::I64, static_cast<uint64_t>(*more.segments)});
  PlannedLaunch launch = find(reduction, axes).plan(arguments);
  View &dense = std::get<View>(arguments.back());
  Shape shown = Shape::of(
      more.indices || (isScan && isFlat)
          ? dense.layout
          : restoreOrder(dense.layout, std::span(order).first(rank),
                         isScan || reduction.isSoftmax() ? 0 : request.axes,
                         request.keepdims),
      reduction.getResultType().isUnsigned);
  bool isSmall = !device.getInfo().isSoftware &&
                 std::max(inputs[0].layout.getNumElements(),
                          dense.layout.getNumElements()) < 1 << 22;
  auto recipe = std::make_shared<Recipe>(
      std::move(reduction), request, std::move(inputs),
      ResultType{std::move(dense), shown}, std::move(launch), isSmall);
  recipe->request.kind = recipe->reduction.kind;
  recipe->request.rounding = recipe->reduction.rounding;
  return recipe;
}

static bool isTrue(nb::handle flag) {
  return flag.is(Py_True) ||
         (!flag.is(Py_False) && static_cast<bool>(nb::bool_(flag)));
}

static More describe(nb::handle more, std::span<const Borrowed> arrays) {
  More known;
  if (!more[kMask].is_none()) {
    const Shape &mask = arrays[1].getShape(), &data = arrays[0].getShape();
    if (mask.type.element != ElementType::I1)
      throw nb::type_error("where must be an array of booleans");
    if (mask.rank != data.rank || mask.sizes != data.sizes)
      throw nb::value_error("where must have the array's shape");
    known.mask.emplace(arrays[1]);
  }
  if (!more[kResultType].is_none())
    known.resultType =
        parseDataType(nb::cast<std::string_view>(more[kResultType]));
  if (!more[kCorrection].is_none())
    known.correction = nb::cast<int64_t>(more[kCorrection]);
  known.exclusive = isTrue(more[kExclusive]);
  known.reverse = isTrue(more[kReverse]);
  if (!more[kSegments].is_none())
    known.segments = nb::cast<int64_t>(more[kSegments]);
  if (!more[kIndices].is_none() &&
      known.indices.emplace(arrays.back()).shape.rank != 1)
    throw nb::value_error(known.segments ? "ids must have one axis"
                                         : "offsets must have one axis");
  return known;
}

nb::object Reducer::reduce(const Arguments &given) {
  Borrowed x(given.array, /*isWritten=*/false);
  if (given.more.is_none())
    return reduce(given, {&x, 1});
  std::vector<Borrowed> arrays;
  arrays.push_back(std::move(x));
  for (size_t place : {kMask, kIndices})
    if (!given.more[place].is_none())
      arrays.emplace_back(given.more[place], /*isWritten=*/false);
  return reduce(given, arrays);
}

nb::object Reducer::reduce(const Arguments &given, std::span<Borrowed> arrays) {
  const Borrowed &x = arrays[0];
  nb::object rounding;
  if (!given.rounding.is_none())
    rounding = nb::str(given.rounding);
  Request request = {
      .kind = nb::cast<std::string_view>(given.kind),
      .rounding = rounding ? nb::cast<std::string_view>(rounding) : "",
      .axes = parseAxes(given.axis, static_cast<int64_t>(x.getShape().rank)),
      .misalignment = x.getMisalignment(),
      .hasAxis = !given.axis.is_none(),
      .keepdims = isTrue(given.keepdims),
      .flushToZero = isTrue(given.flushToZero),
      .exact = isTrue(given.exact),
      .skipNaN = isTrue(given.skipNaN),
      .isOnHost = x.isOnHost(),
      .shape = x.getShape()};
  if (!given.more.is_none())
    request.more = describe(given.more, arrays);
  std::shared_ptr<const Recipe> &known = recipes[request.hash()];
  std::shared_ptr<const Recipe> recipe = known;
  if (!recipe || recipe->request != request) {
    {
      WithoutGil release;
      recipe = prepare(request, arrays);
    }
    known = recipe;
  }

  Call call(device, given.library, isTrue(given.asNumPy));
  Call::Result result = call.makeResult(recipe->result);
  {
    WithoutGil release;
    auto bind = [&](size_t i) {
      return arrays[i].bind(device, recipe->inputs[i]);
    };
    const PlannedLaunch &planned = recipe->launch;
    Launch launch =
        take(arrays.size() == 1
                 ? planned.bind(std::array{bind(0), call.bind(result)})
             : arrays.size() == 2
                 ? planned.bind(std::array{bind(0), bind(1), call.bind(result)})
                 : planned.bind(std::array{bind(0), bind(1), bind(2),
                                           call.bind(result)}));
    arrays.back().checkOffsets(launch.getPlan(), arrays.size() - 1);
    call.run(launch, arrays, {&result, 1},
             /*prints=*/false, recipe->isSmall ? nullptr : &recipe->quick);
  }
  return call.give(result);
}

} // namespace tile::python
