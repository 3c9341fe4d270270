//===- Problem.cpp - A whole-tensor reduction, and ways to tile it --------===//

#include "Conversion/Schedule/Problem.h"

#include "Conversion/Support/Bits.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace tile;

void Problem::setReducedAxes(PlanBuilder &plan, ArrayRef<bool> axes) {
  isReduced.assign(axes);
  Vals parts[2];
  for (auto [goes, size] : llvm::zip_equal(isReduced, sizes))
    parts[goes].push_back(size);
  numOutputs = plan.product(parts[false]);
  numReduced = plan.product(parts[true]);
}

unsigned Problem::addInput(Tensor tensor) {
  tensor.sizes = sizes;
  for (auto [place, known] : llvm::enumerate(inputs))
    if (known.buffer == tensor.buffer &&
        known.positionType == tensor.positionType && known.bases.empty() &&
        tensor.bases.empty() && isSame(known.offset, tensor.offset) &&
        llvm::equal(known.strides, tensor.strides, isSame))
      return place;
  inputs.push_back(std::move(tensor));
  return inputs.size() - 1;
}

static bool repeatAlike(const Problem &problem, size_t a, size_t b) {
  return llvm::all_of(problem.inputs, [&](const Tensor &input) {
    return input.repeats(a) == input.repeats(b);
  });
}

/// Undoes the first input's transposes, if no result or position then moves.
static void untranspose(Problem &problem) {
  ArrayRef<int64_t> depths = problem.inputs[0].depths;
  if (depths.empty())
    return;
  SmallVector<int64_t> order = invertPermutationVector(depths);
  auto keepsOrder = [&](bool goes) {
    return llvm::is_sorted(llvm::filter_to_vector(
        order, [&](int64_t axis) { return problem.isReduced[axis] == goes; }));
  };
  bool hasPositions = problem.anyReduction([](const Reduction &r) {
    return r.kind == Kind::ArgMin || r.kind == Kind::ArgMax;
  });
  if (!keepsOrder(false) || (hasPositions && !keepsOrder(true)))
    return;
  problem.isReduced = applyPermutation(problem.isReduced, order);
  problem.sizes = applyPermutation(problem.sizes, order);
  for (Tensor &input : problem.inputs) {
    input.sizes = problem.sizes;
    input.strides = applyPermutation(input.strides, order);
  }
}

void Problem::followMemory(PlanBuilder &plan) {
  unsigned lead = llvm::find_if(inputs,
                                [](const Tensor &input) {
                                  return input.buffer && input.isFull();
                                }) -
                  inputs.begin();
  if (lead == inputs.size())
    lead = addInput(plan.getPositions(plan.getEmitter().getI32Type(), sizes));
  std::swap(inputs[0], inputs[lead]);
  for (Stage &stage : stages)
    for (unsigned &input :
         llvm::concat<unsigned>(stage.sources, stage.destinations))
      input = input == 0 ? lead : input == lead ? 0 : input;
  if (!stages[0].reductions.empty())
    return untranspose(*this);

  // Element-wise work is read as rows, which are as long as they can be.
  SmallVector<bool> isInRow(sizes.size(), false);
  std::optional<size_t> innermost;
  for (size_t axis : llvm::reverse(llvm::seq(sizes.size()))) {
    if (sizes[axis].is(1))
      continue;
    innermost = innermost.value_or(axis);
    if (!repeatAlike(*this, axis, *innermost))
      break;
    isInRow[axis] = true;
  }
  setReducedAxes(plan, isInRow);
}

bool Problem::isPlain() const {
  return !isChain() && stages[0].destinations.empty() &&
         llvm::all_of(inputs, [](const Tensor &input) {
           return input.buffer && input.isFull();
         });
}

bool Problem::anyReduction(function_ref<bool(const Reduction &)> holds) const {
  return llvm::any_of(stages, [&](const Stage &stage) {
    return llvm::any_of(stage.reductions, holds);
  });
}

bool Problem::isBulky() const {
  return anyReduction([](const Reduction &r) { return r.isBulky(); });
}

int64_t Problem::estimateWork(TargetAttr target) const {
  constexpr int64_t ofFunction = 24, ofFunctionInShader = 64;
  int64_t work = 0;
  for (Operation *op : fusedOps) {
    bool isFunction = isa<arith::RemFOp>(op) ||
                      (isa<arith::DivFOp>(op) && target.isShader()) ||
                      (isa<math::MathDialect>(op->getDialect()) &&
                       !isa<math::AbsFOp, math::AbsIOp, math::CopySignOp>(op));
    work += !isFunction         ? 1
            : target.isShader() ? ofFunctionInShader
                                : ofFunction;
  }
  return work;
}

bool Problem::isHeavy(TargetAttr target) const {
  return estimateWork(target) >= 320;
}

bool Problem::hasRuns(const Tensor &input) const {
  for (size_t axis : llvm::reverse(llvm::seq(sizes.size())))
    if (!sizes[axis].is(1))
      return !input.repeats(axis);
  return true;
}

int64_t Problem::countStreams() const {
  int64_t most = 1;
  for (const Stage &stage : stages)
    most = std::max<int64_t>(
        most, llvm::count_if(stage.sources, [&](unsigned source) {
          return inputs[source].buffer && hasRuns(inputs[source]);
        }));
  return most;
}

int64_t Problem::getElementBytes() const {
  int64_t bytes = getStorageBytes(inputs[0].getElementType());
  for (const Tensor &input : inputs)
    if (input.buffer && input.isFull())
      bytes = std::max(bytes, getStorageBytes(input.getElementType()));
  return bytes;
}

Val Problem::isDense() const {
  Val all = numOutputs.getEmitter().boolean(true);
  for (const Tensor &tensor : llvm::concat<const Tensor>(inputs, outputs))
    all = all & tensor.isDense();
  return all;
}

unsigned tile::countPositionBits(ArrayRef<Reduction> reductions,
                                 TargetAttr target) {
  bool isWide = llvm::any_of(reductions, [](const Reduction &r) {
    return (r.kind == Kind::ArgMin || r.kind == Kind::ArgMax) &&
           !r.resultType.isInteger(32);
  });
  return isWide ? 64 : target.getIndexBits();
}

size_t tile::countSplitBuffers(ArrayRef<Reduction> reductions,
                               TargetAttr target) {
  DenseSet<Type> types;
  for (const Reduction &reduction : reductions)
    for (unsigned bits :
         {target.getIndexBits(), countPositionBits(reductions, target)})
      for (TypedAttr part :
           Combiner::get(reduction, target, bits)->getNeutral())
        types.insert(part.getType());
  return types.size() + target.has(Native::DeviceOrdering);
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
  /// One of them, if there are any.
  std::optional<size_t> axis;
};
} // namespace

/// The runs from outermost to innermost. There is at least one.
static SmallVector<Run> getRuns(PlanBuilder &plan, const Problem &problem) {
  SmallVector<Run> runs;
  for (auto [axis, isReduced, size] :
       llvm::enumerate(problem.isReduced, problem.sizes)) {
    if (size.is(1))
      continue;
    if (!runs.empty() && runs.back().isReduced == isReduced &&
        repeatAlike(problem, *runs.back().axis, axis))
      runs.back().size = runs.back().size * size;
    else
      runs.push_back({isReduced, size, axis});
  }
  if (runs.empty())
    runs.push_back({true, plan.getEmitter().index(1), std::nullopt});
  return runs;
}

InnerRun::InnerRun(PlanBuilder &plan, const Problem &problem) {
  SmallVector<Run> runs = getRuns(plan, problem);
  isKept = !runs.back().isReduced;
  length = runs.back().size;
  isRegular = llvm::count_if(runs, [](Run run) { return run.isReduced; }) == 1;
  if (!problem.isPlain())
    isRegular &= !isKept && runs.size() <= 2 &&
                 llvm::all_of(problem.inputs, [&](const Tensor &input) {
                   return input.isFull() || !problem.hasRuns(input);
                 });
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
  if (problem.outputs.empty())
    return;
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
  for (auto [input, offset] : llvm::zip_equal(problem.inputs, g.inputOffsets)) {
    if (!problem.hasRuns(input))
      continue;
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
  for (auto [input, offset] : llvm::zip_equal(problem.inputs, g.inputOffsets))
    offset = input.getDenseOffset();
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

static void countUnits(Geometry &g, PlanBuilder &plan, const Tiling &tiling,
                       bool isChain) {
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
  if (!g.maxBatches && tiling.maxLength)
    g.maxBatches = llvm::divideCeil(
        *tiling.maxLength, tiling.vector * tiling.lanes * tiling.unroll);
  // One masked batch costs less than the loops around it, and only without them
  // can a chain's stages share their loads.
  if (g.maxBatches == 1 && !g.fullBatches.getConstant() &&
      (isChain || !g.batches.getConstant())) {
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
  countUnits(*this, plan, tiling, problem.isChain());
}
