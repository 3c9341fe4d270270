//===- Statistics.cpp - The gradients of statistics and softmax -----------===//

#include "Frontend/Differentiate/Sweep.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace tile;

using namespace tile::gradients;

static Real softmax(Real x, ArrayRef<int64_t> axes, Val kept) {
  Emitter &e = x.getEmitter();
  return e(Value(
      SoftmaxOp::create(e, x.getType(), x, kept, e.getI64ArrayAttr(axes))));
}

static void reverse(Sweep &sweep, SoftmaxOp op) {
  SmallVector<int64_t> axes = listAxes(op.getReducedAxes());
  Val kept = op.getMask() ? sweep.getPrimal(op.getMask()) : Val();
  Real x = Real(sweep.getPrimal(op.getInput())).widen();
  Real y = softmax(x, axes, kept);
  Real gradient = keep(kept, sweep.getGradient(op).widen());
  if (!op.getLog())
    gradient = chain(gradient, y);
  Real total = gradient.sum(axes, /*keepdims=*/true).spread(x, axes);
  sweep.give(
      op.getInput(),
      keep(kept, gradient - chain(total, y)).to(op.getType().getElementType()));
}

/// Of the result by each element that counts.
static Real getDerivative(const Reduction &r, const Grouping &lines, Real x,
                          Val kept) {
  auto reduce = [&](Kind kind, Real terms) {
    Real line = lines.reduce(kind, terms, kept);
    if (kind == r.kind && r.correction != 0)
      Value(line).getDefiningOp()->setAttr(
          "correction", x.getEmitter().getI64IntegerAttr(r.correction));
    return lines.spread(line, x);
  };
  // At zero a length has no derivative, and takes 0.
  auto overLength = [&](Real terms) {
    Real length = reduce(r.kind, x);
    Val isZero = equals(length, 0);
    return where(isZero, 0, terms / where(isZero, 1, length));
  };
  if (r.kind == Kind::LogSumExp)
    return lines.getAxes() ? softmax(x, *lines.getAxes(), kept)
                           : call<math::ExpOp>(x - reduce(r.kind, x));
  if (r.kind == Kind::Norm)
    return overLength(x);
  Real count = lines.spread(lines.count(x, kept), x);
  if (r.kind == Kind::Mean)
    return 1 / count;
  count = count - static_cast<double>(r.correction);
  // Half a deviation can't overflow. Their own mean makes up for rounding.
  Real halves = x * 0.5;
  halves = halves - reduce(Kind::Mean, halves);
  halves = halves - reduce(Kind::Mean, halves);
  Real factor = where(compare(arith::CmpFPredicate::OGT, count, 0), 2 / count,
                      std::numeric_limits<double>::quiet_NaN());
  return r.kind == Kind::Var ? halves * (factor * 2)
                             : overLength(halves) * factor;
}

Verdict gradients::reverseStatistic(Sweep &sweep, Operation *op) {
  if (auto known = dyn_cast<SoftmaxOp>(op)) {
    reverse(sweep, known);
    return success();
  }
  ReductionOpInterface reduce = asReduction(op);
  if (!reduce || !reduce.getReduction().isStatistic())
    return std::nullopt;
  Value input = reduce.getInputs()[0];
  Val kept = getKept(sweep, reduce);
  Real gradient = sweep.getGradient(op->getResult(0)).widen();
  Real x = keep(kept, sweep.getPrimal(input))
               .to(gradient.getType().getElementType());
  Grouping lines = getGrouping(sweep, op);
  Real term = chain(lines.spread(gradient, x),
                    getDerivative(reduce.getReduction(), lines, x, kept));
  sweep.give(input, keep(kept, term).to(getElementTypeOrSelf(input)));
  return success();
}
