//===- Statistics.cpp - The gradients of statistics and softmax -----------===//

#include "Frontend/Differentiate/Sweep.h"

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
static Real getDerivative(ReduceOp op, Real x, Val kept) {
  SmallVector<int64_t> axes = getAxes(op);
  auto reduce = [&](Kind kind, Real terms) {
    Real line = terms.reduce(kind, axes, /*keepdims=*/true, kept);
    if (kind == op.getKind())
      Value(line).getDefiningOp<ReduceOp>().setCorrectionAttr(
          op.getCorrectionAttr());
    return line.spread(x, axes);
  };
  // At zero a length has no derivative, and takes 0.
  auto overLength = [&](Real terms) {
    Real length = reduce(op.getKind(), x);
    Val isZero = equals(length, 0);
    return where(isZero, 0, terms / where(isZero, 1, length));
  };
  if (op.getKind() == Kind::LogSumExp)
    return softmax(x, axes, kept);
  if (op.getKind() == Kind::Norm)
    return overLength(x);
  Real count = reduce(Kind::Sum, x.like(1)) -
               static_cast<double>(op.getReduction().correction);
  if (op.getKind() == Kind::Mean)
    return 1 / count;
  // Half a deviation can't overflow. Their own mean makes up for rounding.
  Real halves = x * 0.5;
  halves = halves - reduce(Kind::Mean, halves);
  halves = halves - reduce(Kind::Mean, halves);
  Real factor = where(compare(arith::CmpFPredicate::OGT, count, 0), 2 / count,
                      std::numeric_limits<double>::quiet_NaN());
  return op.getKind() == Kind::Var ? halves * (factor * 2)
                                   : overLength(halves) * factor;
}

Verdict gradients::reverseStatistic(Sweep &sweep, Operation *op) {
  if (auto known = dyn_cast<SoftmaxOp>(op)) {
    reverse(sweep, known);
    return success();
  }
  auto reduce = dyn_cast<ReduceOp>(op);
  if (!reduce || !reduce.isStatistic())
    return std::nullopt;
  Value input = reduce.getInputs()[0];
  Val kept = getKept(sweep, reduce);
  Real gradient = sweep.getGradient(reduce.getResult(0)).widen();
  Real x = keep(kept, sweep.getPrimal(input))
               .to(gradient.getType().getElementType());
  Real term = chain(gradient.spread(x, getAxes(reduce)),
                    getDerivative(reduce, x, kept));
  sweep.give(input, keep(kept, term).to(getElementTypeOrSelf(input)));
  return success();
}
