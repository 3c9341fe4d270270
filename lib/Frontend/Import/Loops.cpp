//===- Loops.cpp - Tensors with an axis for each of an op's loops ---------===//

#include "Frontend/Import/Loops.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "tile/Dialect/TileOps.h"

using namespace mlir;
using namespace tile;

std::optional<Walk> Walk::get(AffineExpr expression) {
  MLIRContext *context = expression.getContext();
  Walk walk;
  expression.walk([&](AffineExpr part) {
    if (auto dim = dyn_cast<AffineDimExpr>(part))
      walk.loop = dim.getPosition();
  });
  AffineExpr dim = getAffineDimExpr(walk.loop.value_or(0), context);
  auto getValue = [&](int64_t at) {
    return dyn_cast<AffineConstantExpr>(
        expression.replace(dim, getAffineConstantExpr(at, context)));
  };
  AffineConstantExpr first = getValue(0), second = getValue(1);
  if (!first || !second)
    return std::nullopt;
  int64_t step = second.getValue() - first.getValue();
  unsigned count = walk.loop.value_or(0) + 1;
  if (simplifyAffineExpr(expression - dim * step, count, 0) != first)
    return std::nullopt;
  return Walk{walk.loop, Builder(context).getIndexAttr(first.getValue()),
              walk.loop ? step : 1};
}

std::optional<Walk> Walk::get(Emitter &e, Value index, Block &body) {
  auto isFixed = [&](Value value) { return value.getParentBlock() != &body; };
  if (isFixed(index))
    return Walk{std::nullopt, getAsOpFoldResult(index)};
  Val first = e.index(0);
  int64_t step = 1;
  while (isa_and_present<arith::AddIOp, arith::SubIOp>(index.getDefiningOp())) {
    Operation *op = index.getDefiningOp();
    Value left = op->getOperand(0), right = op->getOperand(1);
    int64_t sign = isa<arith::SubIOp>(op) ? -step : step;
    if (isFixed(left) == isFixed(right))
      return std::nullopt;
    auto add = [&](Value term, int64_t times) {
      first = times > 0 ? first + e(term) : first - e(term);
    };
    isFixed(right) ? add(right, sign) : add(left, std::exchange(step, sign));
    index = isFixed(right) ? left : right;
  }
  auto own = index.getDefiningOp<linalg::IndexOp>();
  if (!own)
    return std::nullopt;
  return Walk{own.getDim(), getAsOpFoldResult(first), step};
}

Val Walk::getFirst(Emitter &e) const {
  return e(getValueOrCreateConstantIndexOp(e, e.getLoc(), first));
}

RankedTensorType LoopExtents::getType(Loops loops, Type element) const {
  return RankedTensorType::get(
      llvm::map_to_vector(loops, [&](unsigned loop) { return shape[loop]; }),
      element);
}

SmallVector<Value> LoopExtents::getDynamicSizes(Loops loops) const {
  SmallVector<Value> dynamic;
  for (unsigned loop : loops)
    if (ShapedType::isDynamic(shape[loop]))
      dynamic.push_back(sizes[loop]);
  return dynamic;
}

SmallVector<int64_t> tile::getPlaces(Loops wanted, Loops given) {
  return llvm::map_to_vector(wanted, [&](unsigned loop) -> int64_t {
    return llvm::find(given, loop) - given.begin();
  });
}

Value LoopExtents::spread(Emitter &e, Value tensor, Loops own,
                          Loops loops) const {
  Type element = getElementTypeOrSelf(tensor);
  SmallVector<unsigned> sorted, stretched;
  SmallVector<int64_t> narrow;
  for (unsigned loop : loops) {
    bool isOwn = llvm::is_contained(own, loop);
    narrow.push_back(isOwn ? shape[loop] : 1);
    (isOwn ? sorted : stretched).push_back(loop);
  }
  tensor = e.emit<tensor::CastOp>(getType(own, element), tensor);
  tensor = e.emit<TransposeOp>(tensor, getPlaces(sorted, own));
  tensor = reshape(e(tensor), narrow);
  return e.emit<BroadcastOp>(getType(loops, element), tensor,
                             getDynamicSizes(stretched));
}

Value LoopExtents::read(Emitter &e, Value tensor, ArrayRef<Walk> walks,
                        Loops loops) const {
  SmallVector<OpFoldResult> firsts, counts, steps;
  SmallVector<unsigned> own;
  for (auto [loop, first, step] : walks) {
    int64_t count = loop ? shape[*loop] : 1;
    firsts.push_back(first);
    counts.push_back(ShapedType::isStatic(count)
                         ? OpFoldResult(e.getIndexAttr(count))
                         : sizes[*loop]);
    steps.push_back(e.getIndexAttr(step));
    if (loop)
      own.push_back(*loop);
  }
  tensor = e.emit<tensor::ExtractSliceOp>(tensor, firsts, counts, steps);
  tensor =
      e.emit<ReshapeOp>(getType(own, getElementTypeOrSelf(tensor)), tensor);
  return spread(e, tensor, own, loops);
}

/// A sum of the one element that counts is that element.
Value LoopExtents::pick(Emitter &e, Value tensor, SmallVector<Walk> walks,
                        size_t axis, Value indices, Loops loops) const {
  SmallVector<unsigned> lines =
      llvm::filter_to_vector(loops, [&](unsigned loop) {
        return llvm::any_of(
            walks, [&](const Walk &walk) { return walk.loop == loop; });
      });
  SmallVector<unsigned> all = lines;
  LoopExtents more = *this;
  walks[axis] = {all.emplace_back(shape.size()), e.getIndexAttr(0)};
  more.shape.push_back(cast<ShapedType>(tensor.getType()).getDimSize(axis));
  more.sizes.push_back(e.emit<tensor::DimOp>(tensor, axis));
  indices = e.emit<ReshapeOp>(getType(lines, e.getIndexType()), indices);
  Val positions = e.emit<IotaOp>(more.getType(all, e.getIndexType()),
                                 e.getI64IntegerAttr(lines.size()),
                                 more.getDynamicSizes(all));
  Value isPicked = eq(positions, e(more.spread(e, indices, lines, all)));
  Value elements = more.read(e, tensor, walks, all);
  Kind kind = getElementTypeOrSelf(tensor).isFloat() ? Kind::Sum : Kind::Or;
  auto sum =
      ReduceOp::create(e, kind, elements, ArrayRef<int64_t>(std::ssize(lines)),
                       /*keepdims=*/false);
  sum.setMasked(true);
  sum->setOperands({elements, isPicked});
  return spread(e, sum.getResult(0), lines, loops);
}
