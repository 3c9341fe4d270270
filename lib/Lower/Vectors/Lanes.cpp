//===- Lanes.cpp - Index tiles and masks as formulas ----------------------===//

#include "Lower/Vectors/Lanes.h"

#include "Lower/Kernels.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tile;

/// A rectangle has one for each axis. Masks with more stay vectors.
constexpr size_t kMaxBounds = 16;
/// With smaller strides, indices that wrap leave a tile's two ends out of
/// order.
constexpr int64_t kMaxStride = int64_t{1} << 48;

Vals tile::delinearize(Val index, ArrayRef<int64_t> shape) {
  Vals coordinates(shape.size());
  for (size_t axis : llvm::reverse(llvm::seq(shape.size()))) {
    int64_t extent = std::max<int64_t>(shape[axis], 1);
    coordinates[axis] = axis == 0 ? index : index % extent;
    index = index / extent;
  }
  return coordinates;
}

bool Strided::isUniform() const {
  return llvm::all_of(strides, [](Val stride) { return stride.is(0); });
}

/// Unlike `+` and `*`, this may wrap, as the indices of masked lanes do.
static Val advance(Val index, Val steps, Val stride) {
  Emitter &e = index.getEmitter();
  return e.emit<arith::AddIOp>(index, e.emit<arith::MulIOp>(stride, steps));
}

Val Strided::at(ArrayRef<Val> coordinates) const {
  Val index = base;
  for (auto [stride, coordinate] : llvm::zip(strides, coordinates))
    index = advance(index, coordinate, stride);
  return index;
}

Val Bounds::at(ArrayRef<Val> coordinates) const {
  Val holds = uniform;
  for (const Below &bound : bounds) {
    Val index = bound.index.at(coordinates);
    holds = holds & (bound.isUnsigned ? lessUnsigned(index, bound.end)
                                      : index < bound.end);
  }
  return holds;
}

Val Bounds::isAllTrue(ArrayRef<int64_t> shape) const {
  Val holds = uniform;
  for (const Below &bound : bounds) {
    Val lowest = bound.index.base, highest = lowest;
    for (auto [stride, extent] : llvm::zip(bound.index.strides, shape)) {
      lowest = advance(lowest, stride.like(extent - 1), min(stride, 0));
      highest = advance(highest, stride.like(extent - 1), max(stride, 0));
      holds = holds & (stride > -kMaxStride) & (stride < kMaxStride);
    }
    holds = holds & (lowest <= highest);
    holds = holds & (highest < bound.end);
    if (bound.isUnsigned)
      holds = holds & (lowest >= 0);
  }
  return holds;
}

std::optional<Bounds> LaneFormulas::getMask(Value tile) const {
  return tile ? masks.lookup(tile) : Bounds{e.boolean(true)};
}

/// The element of a splat, or null.
Val LaneFormulas::getUniform(Operation *op) {
  if (SplatElementsAttr splat; matchPattern(op, m_Constant(&splat)))
    return e.constant(splat.getElementType(), splat.getSplatValue<TypedAttr>());
  return isa<tensor::SplatOp>(op) ? getScalar(op->getOperand(0)) : Val();
}

// An extent of 1 always has the stride 0, so a broadcast changes nothing.
std::optional<Strided> LaneFormulas::deriveIndices(Operation *op) {
  ArrayRef<int64_t> shape = getShape(op->getResult(0));
  Strided result{e.index(0), Vals(shape.size(), e.index(0))};
  if (Val element = getUniform(op))
    return Strided{element, result.strides};
  if (auto iota = dyn_cast<IotaOp>(op)) {
    for (auto [axis, flat] : llvm::enumerate(computeStrides(shape)))
      if (shape[axis] > 1)
        result.strides[axis] =
            e.index(iota.getAxis() ? axis == iota.getAxis() : flat);
    return result;
  }
  if (isa<BroadcastOp>(op))
    return getIndices(op->getOperand(0));
  if (!isa<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op))
    return std::nullopt;

  std::optional<Strided> a = getIndices(op->getOperand(0)),
                         b = getIndices(op->getOperand(1));
  if (!a || !b)
    return std::nullopt;
  if (isa<arith::MulIOp>(op)) {
    if (a->isUniform())
      std::swap(a, b);
    if (!b->isUniform())
      return std::nullopt;
    llvm::fill(b->strides, b->base);
  }
  // Users' indices may wrap.
  auto apply = [&](Val x, Val y) {
    return isa<arith::AddIOp>(op)   ? e.emit<arith::AddIOp>(x, y)
           : isa<arith::SubIOp>(op) ? e.emit<arith::SubIOp>(x, y)
                                    : e.emit<arith::MulIOp>(x, y);
  };
  result.base = apply(a->base, b->base);
  for (auto [stride, x, y] :
       llvm::zip_equal(result.strides, a->strides, b->strides))
    stride = apply(x, y);
  return result;
}

std::optional<Bounds> LaneFormulas::deriveMask(Operation *op) {
  if (Val element = getUniform(op))
    return Bounds{element};
  if (isa<BroadcastOp>(op))
    return getMask(op->getOperand(0));
  if (isa<arith::AndIOp>(op)) {
    std::optional<Bounds> a = getMask(op->getOperand(0)),
                          b = getMask(op->getOperand(1));
    if (!a || !b || a->bounds.size() + b->bounds.size() > kMaxBounds)
      return std::nullopt;
    a->uniform = a->uniform & b->uniform;
    a->bounds.append(b->bounds);
    return a;
  }
  auto compare = dyn_cast<arith::CmpIOp>(op);
  if (!compare)
    return std::nullopt;
  bool isUnsigned = compare.getPredicate() == arith::CmpIPredicate::ult;
  std::optional<Strided> index = getIndices(compare.getLhs()),
                         end = getIndices(compare.getRhs());
  if (!index || !end || !end->isUniform() ||
      (!isUnsigned && compare.getPredicate() != arith::CmpIPredicate::slt))
    return std::nullopt;
  return Bounds{e.boolean(true), {{*index, end->base, isUnsigned}}};
}

void LaneFormulas::visit(Operation *op) {
  if (op->getNumResults() != 1 || !isTile(op->getResult(0)))
    return;
  Value tile = op->getResult(0);
  if (getElementTypeOrSelf(tile).isIndex())
    indices.try_emplace(tile, deriveIndices(op));
  else if (getElementTypeOrSelf(tile).isInteger(1))
    masks.try_emplace(tile, deriveMask(op));
}
