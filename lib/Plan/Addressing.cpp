//===- Addressing.cpp - Where a problem's elements are --------------------===//

#include "Plan/Addressing.h"

using namespace mlir;
using namespace tile;

Vals Axes::split(Val index) const {
  Vals coordinates(sizes.size(), index);
  for (size_t axis = sizes.size(); axis > 1; --axis) {
    // An empty axis is never indexed, but must not divide by zero.
    Val size = max(sizes[axis - 1], 1), own = coordinates[axis - 1];
    coordinates[axis - 2] = own / size;
    coordinates[axis - 1] = own - coordinates[axis - 2] * size;
  }
  return coordinates;
}

Vals Axes::add(ArrayRef<Val> a, ArrayRef<Val> b) const {
  Vals sum;
  for (auto [x, y] : llvm::zip_equal(a, b))
    sum.push_back(x + y);
  for (size_t axis = sizes.size(); axis > 1; --axis) {
    Val &own = sum[axis - 1], &outer = sum[axis - 2];
    Val carries = own >= sizes[axis - 1];
    own = select(carries, own - sizes[axis - 1], own);
    outer = select(carries, outer + 1, outer);
  }
  return sum;
}

Vals Axes::locate(ArrayRef<Val> coordinates, Val zero) const {
  Vals distances(strides.size(), zero);
  for (size_t axis : llvm::reverse(llvm::seq(sizes.size())))
    for (auto [distance, list] : llvm::zip_equal(distances, strides))
      distance = distance + coordinates[axis] * list[axis];
  return distances;
}

Axis Axes::takeInner(Emitter &e) {
  if (sizes.empty())
    return {e.index(1), Vals(strides.size(), e.index(0))};
  Axis axis{sizes.pop_back_val(), {}};
  for (Vals &list : strides)
    axis.strides.push_back(list.pop_back_val());
  return axis;
}

namespace {
/// Neighbouring axes of one role, which in a dense tensor are as one.
struct Run {
  bool isReduced;
  Val size;
  /// One of them, if there are any.
  std::optional<size_t> axis;
};
} // namespace

/// The runs from outermost to innermost. There is at least one.
static SmallVector<Run> getRuns(const Problem &problem) {
  SmallVector<Run> runs;
  for (auto [axis, isReduced, size] :
       llvm::enumerate(problem.isReduced, problem.sizes)) {
    if (size.is(1))
      continue;
    if (!problem.isStrided && !runs.empty() &&
        runs.back().isReduced == isReduced &&
        problem.repeatAlike(*runs.back().axis, axis))
      runs.back().size = runs.back().size * size;
    else
      runs.push_back({isReduced, size, axis});
  }
  if (runs.empty())
    runs.push_back({true, problem.plan->getEmitter().index(1), std::nullopt});
  return runs;
}

InnerRun::InnerRun(const Problem &problem) {
  SmallVector<Run> runs = getRuns(problem);
  isKept = !runs.back().isReduced;
  length = runs.back().size;
  isRegular = llvm::count_if(runs, [](Run run) { return run.isReduced; }) == 1;
  if (!problem.isPlain())
    isRegular &= !isKept && runs.size() <= 2 &&
                 llvm::all_of(problem.inputs, [&](const Tensor &input) {
                   return input.isFull() || !problem.hasRuns(input) ||
                          (!input.buffer && input.bases.empty());
                 });
}

/// A GPU's general kernel has no use for an order, and keeps static extents.
static Arranged arrangeFor(Problem problem, ScheduleAttr s, Arrangement how) {
  if (s.getStrided() && how.sorts)
    return arrange(std::move(problem), how);
  problem.isStrided = s.getStrided();
  return {std::move(problem)};
}

Addressing::Addressing(Problem given, ScheduleAttr s, Arrangement how,
                       int64_t unit)
    : Arranged(arrangeFor(std::move(given), s, how)) {
  Emitter &e = problem.plan->getEmitter();
  if (!s.getStrided())
    applies = problem.isDense();
  else if (s.getStep() == 0)
    applies = e.boolean(true);
  else
    applies = assumeStep(*this, s.getStep()) &
              e.boolean(InnerRun(problem).isKept == how.isAcross);
  kept.strides.resize(problem.inputs.size());
  reduced.strides.resize(problem.inputs.size());
  written.strides.resize(problem.outputs.size());
  for (const Tensor &input : problem.inputs)
    inputOffsets.push_back(input.offset);
  for (const Tensor &output : problem.outputs)
    outputOffsets.push_back(output.offset);
  s.getStrided() ? addEachAxis(unit) : addMergedAxes(unit);
}

void Addressing::addMergedAxes(int64_t unit) {
  Emitter &e = problem.plan->getEmitter();
  SmallVector<Run> runs = getRuns(problem);
  runs.back().size = runs.back().size / unit;

  for (Run run : runs)
    (run.isReduced ? reduced : kept).sizes.push_back(run.size);
  for (auto [i, input] : llvm::enumerate(problem.inputs)) {
    inputOffsets[i] = input.getDenseOffset();
    Val stride = e.index(1);
    for (Run run : llvm::reverse(runs)) {
      Vals &strides = (run.isReduced ? reduced : kept).strides[i];
      bool repeats = run.axis && input.repeats(*run.axis);
      strides.insert(strides.begin(), repeats ? e.index(0) : stride);
      if (!repeats)
        stride = stride * run.size;
    }
  }
  written.sizes = {problem.plan->product(kept.sizes)};
  for (Vals &strides : written.strides)
    strides = {e.index(1)};
}

void Addressing::addEachAxis(int64_t unit) {
  auto add = [](Axes &axes, ArrayRef<Tensor> tensors, size_t axis) {
    if (tensors[0].sizes[axis].is(1))
      return;
    axes.sizes.push_back(tensors[0].sizes[axis]);
    for (auto [strides, tensor] : llvm::zip_equal(axes.strides, tensors))
      strides.push_back(tensor.strides[axis]);
  };
  for (auto [axis, isReduced] : llvm::enumerate(problem.isReduced))
    add(isReduced ? reduced : kept, problem.inputs, axis);
  if (!problem.outputs.empty())
    for (size_t axis : llvm::seq(problem.outputs[0].sizes.size()))
      add(written, problem.outputs, axis);

  Axes &inner = InnerRun(problem).isKept ? kept : reduced;
  if (unit == 1 || inner.sizes.empty())
    return;
  inner.sizes.back() = inner.sizes.back() / unit;
  for (auto [i, input] : llvm::enumerate(problem.inputs))
    for (Val &stride : llvm::concat<Val>(kept.strides[i], reduced.strides[i]))
      if (problem.hasRuns(input) && &stride != &inner.strides[i].back()) {
        applies = applies & (stride >= 0) & eq(stride % unit, 0);
        stride = stride / unit;
      }
}
