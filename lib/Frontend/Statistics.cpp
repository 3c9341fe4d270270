//===- Statistics.cpp - Kinds that are composed of several ops ------------===//

#include "Frontend/Statistics.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace tile;

using namespace tile::reals;

Real Statistics::reduce(Kind kind, Real x) const {
  Emitter &e = x.getEmitter();
  auto op =
      ReduceOp::create(e, kind, Value(x), ArrayRef(axes), /*keepdims=*/true);
  op.setExact(isExact && kind == Kind::Sum);
  return e(op.getResult(0));
}

Real Statistics::mean(Real x) const {
  Emitter &e = x.getEmitter();
  Real sum = reduce(Kind::Sum, x);
  Val count = e.index(1);
  for (int64_t axis : axes)
    count = count * getExtent(e, x, axis);
  count = e.emit<arith::SIToFPOp>(sum.getType().getElementType(),
                                  count.sext(e.getI64Type()));
  return sum / Real(e.emit<tensor::SplatOp>(count, sum.getType(),
                                            getDynamicExtents(e, sum)));
}

/// The deviations' own mean makes up for the rounding of the first.
Real Statistics::variance(Real x) const {
  Real deviations = x - mean(x).spread(x, axes);
  Real shift = mean(deviations), squares = mean(deviations * deviations);
  Real difference = squares - shift * shift;
  return call<arith::MaximumFOp>(difference, difference.like(0));
}

Real Statistics::norm(Real x) const {
  return call<math::SqrtOp>(reduce(Kind::Sum, x * x));
}

Real Statistics::getPowers(Real x, Real largest) const {
  return call<math::ExpOp>(x - largest.spread(x, axes));
}

/// A largest element that isn't finite is the result.
Real Statistics::logSumExp(Real x) const {
  Real largest = reduce(Kind::Max, x);
  Real usual =
      call<math::LogOp>(reduce(Kind::Sum, getPowers(x, largest))) + largest;
  return where(x.getEmitter().emit<math::IsFiniteOp>(Value(largest)), usual,
               largest);
}

Real Statistics::softmax(Real x) const {
  Real powers = getPowers(x, reduce(Kind::Max, x));
  return powers / reduce(Kind::Sum, powers).spread(x, axes);
}
