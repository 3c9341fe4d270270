//===- Reductions.cpp - The gradients of sums and products ----------------===//

#include "Conversion/Differentiate/Sweep.h"

using namespace mlir;
using namespace tile;
using namespace tile::gradients;

SmallVector<int64_t> gradients::getAxes(ReduceOp op) {
  SmallVector<int64_t> axes;
  for (auto [axis, isReduced] : llvm::enumerate(op.getReducedAxes()))
    if (isReduced)
      axes.push_back(axis);
  return axes;
}

/// For each element, the product of the others of its line. Zeros are counted
/// instead of multiplied, so that nothing divides by one.
static Real multiplyOthers(Real x, ArrayRef<int64_t> axes) {
  Emitter &e = x.getEmitter();
  Val isZero = equals(x, 0);
  Real factors = where(isZero, 1, x), zeros = where(isZero, x.like(1), 0);
  Real product = e(Value(ReduceOp::create(e, Kind::Prod, Value(factors), axes,
                                          /*keepdims=*/true)
                             ->getResult(0)));
  Val hasNoOtherZero = equals(zeros.sum(axes, true).spread(x, axes), zeros);
  return where(hasNoOtherZero, product.spread(x, axes) / factors, 0);
}

Verdict gradients::reverseReduction(Sweep &sweep, Operation *op) {
  auto reduce = dyn_cast<ReduceOp>(op);
  if (!reduce)
    return std::nullopt;
  if (reduce.getKind() != Kind::Sum && reduce.getKind() != Kind::Prod)
    return refuse(op) << " of the kind '" << stringifyKind(reduce.getKind())
                      << "'";

  Value input = reduce.getInputs().front();
  Type element = reduce.getInputType().getElementType();
  SmallVector<int64_t> axes = getAxes(reduce);
  Real x = sweep.getPrimal(input);
  Real gradient = sweep.getGradient(reduce.getResult(0));
  if (x.hasVectorElements() && gradient.getType().getElementType() != element)
    return refuse(op) << " that widens vector elements";
  if (reduce.getKind() == Kind::Sum) {
    sweep.give(input, gradient.to(element).spread(x, axes));
    return success();
  }
  gradient = gradient.widen();
  Real others = multiplyOthers(x.to(gradient.getType().getElementType()), axes);
  sweep.give(input, chain(gradient.spread(x, axes), others).to(element));
  return success();
}
