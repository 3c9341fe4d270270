//===- Slices.cpp - Taking and replacing parts of tensors -----------------===//

#include "Frontend/Slices.h"

#include "Frontend/Reals.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace tile;

static Val measure(Val tensor, int64_t axis) {
  return reals::getExtent(tensor.getEmitter(), tensor, axis);
}

Val tile::slice(Val tensor, int64_t axis, Val first, Val count, int64_t step) {
  Emitter &e = tensor.getEmitter();
  int64_t rank = std::ssize(tensor.getShape());
  SmallVector<OpFoldResult> firsts(rank, e.getIndexAttr(0)), counts,
      steps(rank, e.getIndexAttr(1));
  for (int64_t other : llvm::seq(rank))
    counts.push_back(
        getAsOpFoldResult(other == axis ? count : measure(tensor, other)));
  firsts[axis] = getAsOpFoldResult(first);
  steps[axis] = e.getIndexAttr(step);
  return e.emit<tensor::ExtractSliceOp>(tensor, firsts, counts, steps);
}

/// Has each element but the last `step` times along `axis`.
static Val stretch(Val tensor, int64_t axis, int64_t step) {
  Val span = max((measure(tensor, axis) - 1) * step + 1, 0);
  SmallVector<int64_t> apart(tensor.getShape()), merged = apart;
  apart.insert(apart.begin() + axis + 1, 1);
  tensor = reshape(tensor, apart);
  apart[axis + 1] = step;
  Emitter &e = tensor.getEmitter();
  tensor =
      e.emit<BroadcastOp>(RankedTensorType::get(apart, tensor.getElementType()),
                          tensor, ValueRange());
  if (ShapedType::isStatic(merged[axis]))
    merged[axis] *= step;
  return slice(reshape(tensor, merged), axis, e.index(0), span);
}

/// Takes from `box` the elements that the steps pass over.
static Val fillGaps(Val box, Val part, ArrayRef<int64_t> steps) {
  Emitter &e = box.getEmitter();
  SmallVector<Value> sizes = reals::getDynamicExtents(e, part);
  for (auto [axis, step] : llvm::enumerate(steps)) {
    if (step == 1)
      continue;
    Type indices = part.withElements(e.getIndexType());
    auto everywhere = [&](int64_t value) {
      return e.emit<tensor::SplatOp>(e.index(value), indices, sizes);
    };
    Val position = e.emit<IotaOp>(indices, e.getI64IntegerAttr(axis), sizes);
    part = select(eq(position % everywhere(step), everywhere(0)), part,
                  e.emit<tensor::CastOp>(part.getType(), box));
  }
  return part;
}

/// `whole` has the extents of `part` along the axes before `axis`.
static Val surround(Val whole, Val part, ArrayRef<Val> firsts,
                    ArrayRef<int64_t> steps, int64_t axis) {
  if (axis == std::ssize(firsts))
    return fillGaps(whole, part, steps);
  Emitter &e = whole.getEmitter();
  Val first = firsts[axis], span = measure(part, axis), end = first + span;
  SmallVector<Value> parts;
  if (!first.is(0))
    parts.push_back(slice(whole, axis, e.index(0), first));
  parts.push_back(
      surround(slice(whole, axis, first, span), part, firsts, steps, axis + 1));
  if (Val rest = measure(whole, axis) - end; !rest.is(0))
    parts.push_back(slice(whole, axis, end, rest));
  return e.emit<tensor::CastOp>(whole.getType(),
                                e.emit<tensor::ConcatOp>(axis, parts));
}

FailureOr<Value> tile::replaceSlice(Val whole, Val part,
                                    ArrayRef<OpFoldResult> givenFirsts,
                                    ArrayRef<OpFoldResult> givenSteps,
                                    const llvm::SmallBitVector &dropped,
                                    Operation *culprit) {
  Emitter &e = whole.getEmitter();
  SmallVector<int64_t> shape(part.getShape()), steps;
  if (llvm::is_contained(shape, 0))
    return Value(whole);
  for (int axis : dropped.set_bits())
    shape.insert(shape.begin() + axis, 1);
  part = reshape(part, shape);
  Vals firsts = e(getValueOrCreateConstantIndexOp(e, e.getLoc(), givenFirsts));
  for (auto [axis, first, given] : llvm::enumerate(firsts, givenSteps)) {
    int64_t step =
        shape[axis] == 1 ? 1 : getConstantIntValue(given).value_or(0);
    if (step == 0 || step > llvm::maxIntN(32) || step < -llvm::maxIntN(32))
      return culprit->emitOpError(
          "can't be written to: expected steps that are "
          "constants of 32 bits, and not 0");
    if (Val count = measure(part, axis); step < 0) {
      first = first + max(count - 1, 0) * step;
      part = slice(part, axis, count - 1, count, -1);
    }
    if (steps.emplace_back(std::abs(step)) == 1)
      continue;
    if (llvm::count_if(shape, ShapedType::isDynamic) > 1 ||
        shape.size() >= kMaxRank)
      return culprit->emitOpError("can't be written to in steps of ")
             << step
             << ": expected at most one dynamic extent, and a rank below "
             << kMaxRank;
    part = stretch(part, axis, steps.back());
  }
  return Value(surround(whole, part, firsts, steps, 0));
}
