//===- Problem.cpp - A whole-tensor reduction, and ways to tile it --------===//

#include "Conversion/Schedule/Problem.h"

#include "Conversion/Support/Bits.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace tile;

int64_t Problem::getElementBytes() const {
  int64_t bytes = 1;
  for (const Tensor &input : inputs)
    bytes = std::max(bytes, getStorageBytes(input.getElementType()));
  return bytes;
}

Val Problem::isDense() const {
  Val all = numOutputs.getEmitter().boolean(true);
  for (const Tensor &tensor : llvm::concat<const Tensor>(inputs, outputs))
    all = all & tensor.isDense();
  return all;
}

Val tile::hasNaN(Val tile) {
  Emitter &e = tile.getEmitter();
  auto axes =
      llvm::to_vector(llvm::seq(cast<ShapedType>(tile.getType()).getRank()));
  State any =
      reduceWith({isNaN(tile).sext(e.getI32Type())},
                 TypedAttr(e.getI32IntegerAttr(0)), axes,
                 /*keepdims=*/false, [](const State &a, const State &b) {
                   return State{a[0] | b[0]};
                 });
  return ne(e.emit<tensor::ExtractOp>(any[0], ValueRange()), 0);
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
  hasOneReducedRun =
      llvm::count_if(runs, [](Run run) { return run.isReduced; }) == 1;
}

Addressing::Addressing(const Problem &problem) {
  kept.strides.resize(problem.inputs.size());
  reduced.strides.resize(problem.inputs.size());
  written.strides.resize(problem.outputs.size());
  for (const Tensor &input : problem.inputs)
    inputOffsets.push_back(input.offset);
  for (const Tensor &output : problem.outputs)
    outputOffsets.push_back(output.offset);
}

void Addressing::addMergedAxes(PlanBuilder &plan, const Problem &problem,
                               int64_t unit) {
  Emitter &e = plan.getEmitter();
  SmallVector<Run> runs = getRuns(plan, problem);
  runs.back().size = runs.back().size / unit;

  Val stride = e.index(1);
  for (Run run : llvm::reverse(runs)) {
    Axes &axes = run.isReduced ? reduced : kept;
    axes.sizes.insert(axes.sizes.begin(), run.size);
    for (Vals &strides : axes.strides)
      strides.insert(strides.begin(), stride);
    stride = stride * run.size;
  }
  written.sizes = {plan.product(kept.sizes)};
  for (Vals &strides : written.strides)
    strides = {e.index(1)};
}

void Addressing::addEachAxis(const Problem &problem) {
  auto add = [](Axes &axes, ArrayRef<Tensor> tensors, size_t axis) {
    if (tensors[0].sizes[axis].is(1))
      return;
    axes.sizes.push_back(tensors[0].sizes[axis]);
    for (auto [strides, tensor] : llvm::zip_equal(axes.strides, tensors))
      strides.push_back(tensor.strides[axis]);
  };
  for (auto [axis, isReduced] : llvm::enumerate(problem.isReduced))
    add(isReduced ? reduced : kept, problem.inputs, axis);
  for (size_t axis : llvm::seq(problem.outputs[0].sizes.size()))
    add(written, problem.outputs, axis);
}

static void describeDense(Geometry &g, PlanBuilder &plan,
                          const Problem &problem, const Tiling &tiling) {
  Emitter &e = plan.getEmitter();
  int64_t unit = tiling.peels || tiling.isStaged() ? 1 : tiling.vector;
  g.isAligned = eq(InnerRun(plan, problem).length % unit, 0);
  g.addMergedAxes(plan, problem, unit);

  if (tiling.isStaged())
    return;
  // One head brings every peeled input to a boundary only if they start alike.
  Val phase = tiling.peels ? g.inputOffsets[0] % tiling.vector : e.index(0);
  for (Val &offset : g.inputOffsets) {
    if (!tiling.peels || &offset != g.inputOffsets.begin())
      g.isAligned = g.isAligned & eq(offset % tiling.vector, phase);
    offset = offset / unit;
  }
  if (!tiling.isColumns())
    return;
  for (Val &offset : g.outputOffsets) {
    g.isAligned = g.isAligned & eq(offset % unit, 0);
    offset = offset / unit;
  }
}

/// The tensor is a matrix, whose last few rows may not fill a pack.
static void describePacked(Geometry &g, const Problem &problem,
                           const Tiling &tiling) {
  auto countIn = [&](Vals &offsets, Val unit) {
    for (Val &offset : offsets) {
      g.isAligned = g.isAligned & eq(offset % unit, 0);
      offset = offset / unit;
    }
  };
  Val rows = problem.numOutputs.like(tiling.packedRows);
  g.kept.sizes = {ceilDiv(problem.numOutputs, rows)};
  countIn(g.inputOffsets, rows * problem.numReduced);
  countIn(g.outputOffsets, rows);
}

static void shareOutputs(Geometry &g, PlanBuilder &plan, const Tiling &tiling) {
  Emitter &e = plan.getEmitter();
  bool isNarrow = tiling.mapping == Mapping::NarrowColumns;
  bool isStaged = tiling.mapping == Mapping::StagedColumns;
  ArrayRef<Val> sizes = g.kept.sizes;
  size_t numOuter = isNarrow || isStaged ? sizes.size() - 1 : 0;
  g.runLength = plan.product(sizes.drop_front(numOuter));
  g.lanes = e.index(tiling.lanes);
  g.groupSize = g.partialsPerGroup = e.index(tiling.getGroupSize());
  // A row may start up to a vector into what is staged of it.
  if (isStaged)
    g.groupSize = g.groupSize - tiling.vector;
  // As many passes as fit, after the same allowance.
  if (tiling.mapping == Mapping::StagedRows) {
    Val perPass = g.groupSize * max(plan.product(g.reduced.sizes), 1);
    Val passes = (tiling.stagedVectors - 1) * tiling.vector / perPass;
    g.groupSize = g.groupSize * max(passes, 1);
  }
  if (isNarrow) {
    g.groupSize = g.partialsPerGroup = max(g.runLength, 1);
    g.lanes = max(g.lanes / g.groupSize, 1);
  }
  g.groupsPerRun = isNarrow ? e.index(1) : ceilDiv(g.runLength, g.groupSize);
  g.groups = plan.product(sizes.take_front(numOuter)) * g.groupsPerRun;
}

static void countUnits(Geometry &g, PlanBuilder &plan, const Tiling &tiling) {
  Val length = plan.product(g.reduced.sizes);
  g.minUnits = g.maxUnits = length;
  g.maxEdges = length.like(0);
  if (tiling.peels) {
    int64_t vector = tiling.vector;
    Val hasNoHead = eq(g.inputOffsets[0] % vector, 0);
    // The outputs lie one after another, and in columns their runs do.
    if (g.kept.sizes.size() > (tiling.isColumns() ? 1 : 0))
      hasNoHead = hasNoHead & eq(g.kept.strides[0][0] % vector, 0);
    g.maxUnits = length / vector;
    g.minUnits =
        select(hasNoHead, g.maxUnits, max(length - (vector - 1), 0) / vector);
    g.maxEdges = length - g.minUnits * vector;
  }
  g.batches = ceilDiv(g.maxUnits, g.lanes * tiling.unroll);
  g.fullBatches = g.minUnits / (g.lanes * tiling.unroll);
  g.maxBatches = g.batches.getConstant();
  if (g.maxBatches || !tiling.maxLength)
    return;
  g.maxBatches = llvm::divideCeil(*tiling.maxLength,
                                  tiling.vector * tiling.lanes * tiling.unroll);
  // One masked batch costs less than the loops around it.
  if (g.maxBatches == 1) {
    g.batches = length.like(1);
    g.fullBatches = length.like(0);
  }
}

Geometry::Geometry(PlanBuilder &plan, const Problem &problem,
                   const Tiling &tiling)
    : Addressing(problem), isAligned(plan.getEmitter().boolean(true)) {
  if (tiling.mapping == Mapping::PackedRows)
    describePacked(*this, problem, tiling);
  else if (tiling.isDense)
    describeDense(*this, plan, problem, tiling);
  else
    addEachAxis(problem);
  shareOutputs(*this, plan, tiling);
  countUnits(*this, plan, tiling);
}
