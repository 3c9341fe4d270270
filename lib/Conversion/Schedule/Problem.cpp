//===- Problem.cpp - A whole-tensor reduction, and ways to tile it --------===//

#include "Conversion/Schedule/Problem.h"

using namespace mlir;
using namespace tile;

int64_t Problem::getElementBytes() const {
  int64_t bytes = 1;
  for (const Tensor &input : inputs)
    bytes = std::max(bytes, getStorageBytes(input.getElementType()));
  return bytes;
}

Vals Axes::locate(Val index) const {
  Vals distances(strides.size(), index.like(0));
  for (size_t axis : llvm::reverse(llvm::seq(sizes.size()))) {
    Val coordinate = index;
    if (axis > 0) {
      // An empty axis is never indexed, but must not divide by zero.
      Val size = max(sizes[axis], 1);
      index = coordinate / size;
      coordinate = coordinate - index * size;
    }
    for (auto [distance, list] : llvm::zip_equal(distances, strides))
      distance = distance + coordinate * list[axis];
  }
  return distances;
}

namespace {
/// Neighbouring axes of one role, which in a dense tensor are as one.
struct Run {
  bool isReduced;
  Val size;
};
} // namespace

/// The runs from outermost to innermost. There is at least one.
static SmallVector<Run> getRuns(PlanBuilder &plan, const Problem &problem) {
  SmallVector<Run> runs;
  for (auto [isReduced, size] :
       llvm::zip_equal(problem.isReduced, problem.inputs[0].sizes)) {
    if (size.is(1))
      continue;
    if (!runs.empty() && runs.back().isReduced == isReduced)
      runs.back().size = runs.back().size * size;
    else
      runs.push_back({isReduced, size});
  }
  if (runs.empty())
    runs.push_back({true, plan.getEmitter().index(1)});
  return runs;
}

InnerRun::InnerRun(PlanBuilder &plan, const Problem &problem) {
  SmallVector<Run> runs = getRuns(plan, problem);
  isKept = !runs.back().isReduced;
  length = runs.back().size;
  isOnlyRun = runs.size() <= 2;
}

static void describeDense(Geometry &g, PlanBuilder &plan,
                          const Problem &problem, const Tiling &tiling) {
  Emitter &e = plan.getEmitter();
  SmallVector<Run> runs = getRuns(plan, problem);
  int64_t unit = tiling.peels ? 1 : tiling.vector;
  g.isAligned = eq(runs.back().size % unit, 0);
  runs.back().size = runs.back().size / unit;

  Val stride = e.index(1);
  for (Run run : llvm::reverse(runs)) {
    Axes &axes = run.isReduced ? g.reduced : g.kept;
    axes.sizes.insert(axes.sizes.begin(), run.size);
    for (Vals &strides : axes.strides)
      strides.insert(strides.begin(), stride);
    stride = stride * run.size;
  }
  g.written.sizes = {plan.product(g.kept.sizes)};
  for (Vals &strides : g.written.strides)
    strides = {e.index(1)};

  // One head brings every peeled input to a boundary only if they start alike.
  Val phase = tiling.peels ? g.inputOffsets[0] % tiling.vector : e.index(0);
  for (Val &offset : g.inputOffsets) {
    if (!tiling.peels || &offset != g.inputOffsets.begin())
      g.isAligned = g.isAligned & eq(offset % tiling.vector, phase);
    offset = offset / unit;
  }
  if (!tiling.isColumns)
    return;
  for (Val &offset : g.outputOffsets) {
    g.isAligned = g.isAligned & eq(offset % unit, 0);
    offset = offset / unit;
  }
}

/// The tensor is a matrix, whose last few rows may not fill a pack.
static void describePacked(Geometry &g, PlanBuilder &plan,
                           const Problem &problem, const Tiling &tiling) {
  Emitter &e = plan.getEmitter();
  auto describe = [](Axes &axes, Val size, Val stride) {
    axes.sizes = {size};
    for (Vals &strides : axes.strides)
      strides = {stride};
  };
  auto countIn = [&](Vals &offsets, Val unit) {
    for (Val &offset : offsets) {
      g.isAligned = g.isAligned & eq(offset % unit, 0);
      offset = offset / unit;
    }
  };
  Val one = e.index(1), rows = e.index(tiling.packedRows);
  if (tiling.isColumns) {
    // A pack of V rows is as many vectors as there are columns.
    describe(g.kept, problem.numOutputs, one);
    describe(g.reduced, problem.numReduced / rows, problem.numOutputs);
    describe(g.written, problem.numOutputs, one);
    countIn(g.inputOffsets, rows);
  } else {
    describe(g.kept, ceilDiv(problem.numOutputs, rows), one);
    countIn(g.inputOffsets, rows * problem.numReduced);
    countIn(g.outputOffsets, rows);
  }
}

static void describeStrided(Geometry &g, const Problem &problem) {
  auto add = [](Axes &axes, ArrayRef<Tensor> tensors, size_t axis) {
    if (tensors[0].sizes[axis].is(1))
      return;
    axes.sizes.push_back(tensors[0].sizes[axis]);
    for (auto [strides, tensor] : llvm::zip_equal(axes.strides, tensors))
      strides.push_back(tensor.strides[axis]);
  };
  for (auto [axis, isReduced] : llvm::enumerate(problem.isReduced))
    add(isReduced ? g.reduced : g.kept, problem.inputs, axis);
  for (size_t axis : llvm::seq(problem.outputs[0].sizes.size()))
    add(g.written, problem.outputs, axis);
}

Geometry::Geometry(PlanBuilder &plan, const Problem &problem,
                   const Tiling &tiling) {
  Emitter &e = plan.getEmitter();
  kept.strides.resize(problem.inputs.size());
  reduced.strides.resize(problem.inputs.size());
  written.strides.resize(problem.outputs.size());
  for (const Tensor &input : problem.inputs)
    inputOffsets.push_back(input.offset);
  for (const Tensor &output : problem.outputs)
    outputOffsets.push_back(output.offset);
  isAligned = e.boolean(true);
  if (tiling.packedRows > 1)
    describePacked(*this, plan, problem, tiling);
  else if (tiling.isDense)
    describeDense(*this, plan, problem, tiling);
  else
    describeStrided(*this, problem);

  keptUnits = plan.product(kept.sizes);
  groups = ceilDiv(keptUnits, tiling.getGroupSize());
  minUnits = maxUnits = plan.product(reduced.sizes);
  maxEdges =
      tiling.isColumns ? problem.numReduced % tiling.packedRows : e.index(0);
  if (tiling.peels) {
    int64_t vector = tiling.vector;
    Val length = maxUnits;
    Val isWhole = eq(length % vector, 0);
    isWhole = isWhole & eq(inputOffsets[0] % vector, 0);
    maxUnits = length / vector;
    minUnits =
        select(isWhole, maxUnits, max(length - (vector - 1), 0) / vector);
    maxEdges = select(isWhole, 0, length - minUnits * vector);
  }
  batches = ceilDiv(maxUnits, tiling.lanes * tiling.unroll);
  fullBatches = minUnits / (tiling.lanes * tiling.unroll);
}
