//===- Problem.cpp - A `tile.fused`, as tensors in memory -----------------===//

#include "Plan/Problem.h"
#include "Plan/Shapes.h"
#include "Support/Bits.h"
#include "Support/Limits.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace tile;

Vals Expression::compute(ArrayRef<Val> tiles) const {
  Val like = tiles[0];
  Emitter &e = like.getEmitter();
  IRMapping known;
  known.map(leaves, toValues(tiles));
  // What is neither a leaf nor computed is the same in every element.
  auto get = [&](Value value) {
    if (known.contains(value))
      return e(known.lookup(value));
    Value source = skipViews(value);
    SplatElementsAttr splat;
    Val tile =
        matchPattern(source, m_Constant(&splat))
            ? e.constant(like.withElements(splat.getElementType()),
                         splat.getSplatValue<TypedAttr>())
            : e.splat(source.getDefiningOp()->getOperand(0), like.getType());
    known.map(value, Value(tile));
    return tile;
  };
  for (Operation *op : ops) {
    llvm::for_each(getTensorOperands(op), get);
    if (isView(op))
      known.map(op->getResult(0), known.lookup(op->getOperand(0)));
    else
      for (Value tile : e.clone(*op, known)->getResults())
        tile.setType(like.withElements(getElementTypeOrSelf(tile)));
  }
  return llvm::map_to_vector<4>(roots, get);
}

Expression Expression::slice(ArrayRef<Value> wanted,
                             function_ref<bool(Value)> isGiven) const {
  Expression part{.roots = SmallVector<Value>(wanted)};
  DenseSet<Operation *> own(llvm::from_range, ops), needed;
  SetVector<Value> reached(llvm::from_range, wanted);
  for (size_t i = 0; i < reached.size(); ++i) {
    Value value = reached[i];
    Operation *op = value.getDefiningOp();
    if (isGiven(value) || llvm::is_contained(leaves, value))
      part.leaves.push_back(value);
    else if (own.contains(op) && needed.insert(op).second)
      reached.insert_range(getTensorOperands(op));
  }
  llvm::copy_if(ops, std::back_inserter(part.ops),
                [&](Operation *op) { return needed.contains(op); });
  return part;
}

int64_t tile::countWork(ArrayRef<Operation *> ops, TargetAttr target) {
  constexpr int64_t ofFunction = 24, ofLooseFunction = 64;
  int64_t work = 0;
  for (Operation *op : ops) {
    bool isFunction = isa<arith::RemFOp>(op) ||
                      (isa<AddFOp, MulFOp>(op) && target.mayFlush()) ||
                      (isa<arith::DivFOp>(op) && target.isLoose()) ||
                      (isa<math::MathDialect>(op->getDialect()) &&
                       !isa<math::AbsFOp, math::AbsIOp, math::CopySignOp,
                            math::IsNaNOp, math::IsFiniteOp>(op));
    work += !isFunction ? 1 : target.isLoose() ? ofLooseFunction : ofFunction;
  }
  return work;
}

Vals Problem::pick(ArrayRef<Val> all, bool reduced) const {
  Vals picked;
  for (auto [goes, value] : llvm::zip_equal(isReduced, all))
    if (goes == reduced)
      picked.push_back(value);
  return picked;
}

Vals Problem::toAllAxes(ArrayRef<Val> kept) const {
  return llvm::map_to_vector<4>(isReduced, [&](bool goes) {
    return goes ? length.like(0) : kept.consume_front();
  });
}

void Problem::setReducedAxes(ArrayRef<bool> axes) {
  isReduced.assign(axes);
  numLines = plan->product(getKept(sizes));
  length = plan->product(getReduced(sizes));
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

bool Problem::repeatAlike(size_t a, size_t b) const {
  return llvm::all_of(inputs, [&](const Tensor &input) {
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
  if (!keepsOrder(false) || (problem.hasPositions() && !keepsOrder(true)))
    return;
  problem.isReduced = applyPermutation(problem.isReduced, order);
  problem.sizes = applyPermutation(problem.sizes, order);
  for (Tensor &input : problem.inputs) {
    input.sizes = problem.sizes;
    input.strides = applyPermutation(input.strides, order);
  }
}

void Problem::followMemory() {
  unsigned lead = llvm::find_if(inputs,
                                [](const Tensor &input) {
                                  return input.buffer && input.isFull();
                                }) -
                  inputs.begin();
  if (lead == inputs.size())
    lead = addInput(plan->getPositions(plan->getEmitter().getI32Type(), sizes));
  std::swap(inputs[0], inputs[lead]);
  for (Stage &stage : stages)
    for (unsigned &input : llvm::concat<unsigned>(
             stage.sources, stage.destinations, stage.scanned))
      input = input == 0 ? lead : input == lead ? 0 : input;
  if (scan || segments)
    return;
  if (!stages[0].reductions.empty())
    return untranspose(*this);

  // Element-wise work is read as rows, which are as long as they can be.
  SmallVector<bool> isInRow(sizes.size(), false);
  std::optional<size_t> innermost;
  for (size_t axis : llvm::reverse(llvm::seq(sizes.size()))) {
    if (sizes[axis].is(1))
      continue;
    innermost = innermost.value_or(axis);
    if (!repeatAlike(axis, *innermost))
      break;
    isInRow[axis] = true;
  }
  setReducedAxes(isInRow);
}

bool Problem::isPlain() const {
  return !isChain() && stages[0].destinations.empty() &&
         llvm::all_of(inputs, [](const Tensor &input) {
           return input.buffer && input.isFull();
         });
}

/// The flag that says so takes a buffer, beside the partial results'.
bool Problem::canStop() const {
  return numLines.is(1) && !isChain() && stages[0].destinations.empty() &&
         inputs.size() + outputs.size() + stages[0].lateInputs.size() + 2 <=
             getTarget().getMaxBuffers() &&
         getCombiner(stages[0], 64)->getSettled();
}

bool Problem::anyReduction(function_ref<bool(const Reduction &)> holds) const {
  return llvm::any_of(stages, [&](const Stage &stage) {
    return llvm::any_of(stage.reductions, holds);
  });
}

bool Problem::hasRuns(const Tensor &input) const {
  for (size_t axis : llvm::reverse(llvm::seq(sizes.size())))
    if (!sizes[axis].is(1))
      return !input.repeats(axis);
  return true;
}

int64_t Problem::countLoads() const {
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
  Val all = numLines.getEmitter().boolean(true);
  for (const Tensor &tensor : llvm::concat<const Tensor>(inputs, outputs))
    all = all & tensor.isDense();
  return all;
}

std::unique_ptr<Combiner> Problem::getDraft(const Stage &stage,
                                            unsigned indexBits) const {
  SmallVector<Reduction, 1> reductions = stage.reductions;
  for (Reduction &reduction : reductions)
    reduction.isDraft = true;
  auto draft = Combiner::getJoint(reductions, getTarget(), indexBits);
  return draft->isDraft() ? std::move(draft) : nullptr;
}

int64_t
Problem::getMost(unsigned indexBits,
                 function_ref<int64_t(const Combiner &)> measure) const {
  int64_t most = 0;
  for (const Stage &stage : stages)
    most = std::max(most, measure(*getCombiner(stage, indexBits)));
  return most;
}

int64_t Problem::getExchangeBytes(int64_t threads) const {
  int64_t most = kExchangeBytes;
  for (const Stage &stage : stages)
    for (const Reduction &reduction : stage.reductions) {
      int64_t words = 0;
      for (Type type : Combiner::get(reduction, getTarget(), 64)->getTypes())
        words += getNumWords(type);
      most = std::max(most, 4 * words * threads);
    }
  return most;
}

unsigned tile::countPositionBits(ArrayRef<Reduction> reductions,
                                 TargetAttr target) {
  bool isWide = llvm::any_of(reductions, [&](const Reduction &r) {
    return Combiner::get(r, target, 64)->hasPositions() &&
           !r.resultType.isInteger(32);
  });
  return isWide ? 64 : target.getIndexBits();
}
