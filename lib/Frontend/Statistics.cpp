//===- Statistics.cpp - Kinds that are composed of several ops ------------===//

#include "Frontend/Reals.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace tile;
using namespace tile::reals;

namespace {
/// The lines of a tensor along `axes`. Results keep those axes.
struct Lines {
  Real sum(Real x) const {
    return x.reduce(Kind::Sum, axes, /*keepdims=*/true, isExact);
  }
  Real max(Real x) const {
    return x.reduce(Kind::Max, axes, /*keepdims=*/true);
  }

  Real mean(Real x) const {
    Emitter &e = x.getEmitter();
    Real total = sum(x);
    Val count = e.index(1);
    for (int64_t axis : axes)
      count = count * getExtent(e, x, axis);
    count = e.emit<arith::SIToFPOp>(total.getType().getElementType(),
                                    count.sext(e.getI64Type()));
    return total / Real(e.emit<tensor::SplatOp>(count, total.getType(),
                                                getDynamicExtents(e, total)));
  }

  /// The deviations' own mean makes up for the rounding of the first.
  Real variance(Real x) const {
    Real deviations = x - mean(x).spread(x, axes);
    Real shift = mean(deviations), squares = mean(deviations * deviations);
    Real difference = squares - shift * shift;
    return call<arith::MaximumFOp>(difference, difference.like(0));
  }

  ArrayRef<int64_t> axes;
  bool isExact;
};
} // namespace

Real reals::buildStatistic(StringRef kind, Real x, ArrayRef<int64_t> axes,
                           bool isExact) {
  Lines lines{axes, isExact};
  if (kind == "mean")
    return lines.mean(x);
  if (kind == "var")
    return lines.variance(x);
  if (kind == "std")
    return call<math::SqrtOp>(lines.variance(x));
  if (kind == "norm")
    return call<math::SqrtOp>(lines.sum(x * x));

  Real largest = lines.max(x);
  Real powers = call<math::ExpOp>(x - largest.spread(x, axes));
  if (kind == "softmax")
    return powers / lines.sum(powers).spread(x, axes);
  // This is logsumexp. A largest element that isn't finite is its result.
  Real usual = call<math::LogOp>(lines.sum(powers)) + largest;
  return where(x.getEmitter().emit<math::IsFiniteOp>(Value(largest)), usual,
               largest);
}
