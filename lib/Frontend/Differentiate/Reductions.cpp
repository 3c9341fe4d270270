//===- Reductions.cpp - The gradients of sums and products ----------------===//

#include "Frontend/Differentiate/Sweep.h"
#include "Frontend/Statistics/Statistics.h"
#include "Support/Bits.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace tile;
using namespace tile::gradients;

Val gradients::getKept(Sweep &sweep, ReduceOp op) {
  return findKept(op, sweep.getPrimal(op.getInputs()[0]),
                  op.getMask() ? sweep.getPrimal(op.getMask()) : Val());
}

namespace {

using enum arith::CmpFPredicate;

/// mantissa * 2^exponent, which can't leave the range. Both are floats, and
/// have no gradient.
struct Scaled {
  /// `x` is finite, and isn't zero.
  static Scaled of(Real x);
  /// The product of each line, in each of its elements.
  Scaled multiply(ArrayRef<int64_t> axes) const;
  Real round() const;

  Real mantissa, exponent;
};

/// A float's fraction bits, as a factor, and its bias.
std::pair<double, double> getFormat(Real x) {
  FloatFormat format(x.getType().getElementType());
  return {std::ldexp(1, static_cast<int>(format.fractionBits)),
          format.getBias()};
}

Type getBitsType(Real x) {
  return x.getType().clone(getRegisterType(x.getType().getElementType()));
}

} // namespace

Scaled Scaled::of(Real x) {
  Emitter &e = x.getEmitter();
  auto [unit, bias] = getFormat(x);
  auto getBits = [&](Real value) {
    return e.emit<arith::BitcastOp>(getBitsType(x), Value(value));
  };
  auto toReal = [&](Val bits) {
    return Real(e.emit<arith::SIToFPOp>(x.getType(), bits));
  };
  Real magnitude = call<math::AbsFOp>(x);
  Val isTiny = compare(OLT, magnitude, 0x1p-64);
  Val bits = getBits(where(isTiny, magnitude * 0x1p64, magnitude));
  Val field = bits & getBits(x.like(std::numeric_limits<double>::infinity()));
  Real mantissa = toReal(bits - field) * (1 / unit) + 1;
  return {where(compare(OLT, x, 0), 0 - mantissa, mantissa),
          toReal(field) * (1 / unit) - where(isTiny, bias + 64, x.like(bias))};
}

Scaled Scaled::multiply(ArrayRef<int64_t> axes) const {
  Emitter &e = mantissa.getEmitter();
  Type type = mantissa.getType().getElementType();
  auto product = ReduceOp::create(
      e, Kind::Custom, ValueRange{mantissa, exponent}, axes, /*keepdims=*/true);
  product.setIdentityAttr(
      e.getArrayAttr({e.getFloatAttr(type, 1), e.getFloatAttr(type, 0)}));
  {
    OpBuilder::InsertionGuard guard(e);
    Block *body =
        e.createBlock(&product.getBody(), {}, SmallVector<Type>(4, type),
                      SmallVector<Location>(4, e.getLoc()));
    Vals x = e(ValueRange(body->getArguments()));
    auto number = [&](double value) {
      return e.constant(type, e.getFloatAttr(type, value));
    };
    Val both = e.emit<arith::MulFOp>(x[0], x[2]);
    Val sum = e.emit<arith::AddFOp>(x[1], x[3]);
    Val carries =
        e.emit<arith::CmpFOp>(OGE, e.emit<math::AbsFOp>(both), number(2));
    Val halved =
        select(carries, e.emit<arith::MulFOp>(both, number(0.5)), both);
    YieldOp::create(
        e,
        toValues({halved, select(carries, e.emit<arith::AddFOp>(sum, number(1)),
                                 sum)}));
  }
  Vals results = e(product.getResults());
  return {Real(results[0]).spread(mantissa, axes),
          Real(results[1]).spread(mantissa, axes)};
}

/// In two steps, so that only the second can overflow or underflow.
Real Scaled::round() const {
  Emitter &e = mantissa.getEmitter();
  auto [unit, bias] = getFormat(mantissa);
  auto getPowerOfTwo = [&](Real n) {
    Val bits =
        e.emit<arith::FPToSIOp>(getBitsType(n), Value((n + bias) * unit));
    return Real(e.emit<arith::BitcastOp>(n.getType(), bits));
  };
  double most = 2 * bias - 4;
  Real n = where(compare(OLT, exponent, -most), -most, exponent);
  n = where(compare(OGT, n, most), most, n);
  Real half = call<math::FloorOp>(n * 0.5);
  Real partial = mantissa * getPowerOfTwo(half);
  return partial * getPowerOfTwo(n - half);
}

/// For each element, the product of the others of its line. Zeros, infinities
/// and NaNs are counted instead of multiplied, so that nothing divides by one.
static Real multiplyOthers(Real x, ArrayRef<int64_t> axes) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  Val isNaN = compare(UNO, x, x);
  Val isZero = equals(x, 0) | isNaN;
  Val isInfinite = equals(call<math::AbsFOp>(x), infinity) | isNaN;
  auto isAmongOthers = [&](Val holds) {
    Real own = where(holds, x.like(1), 0);
    return compare(OGT, own.sum(axes, true).spread(x, axes), own);
  };
  Real factors =
      where(isZero | isInfinite, call<math::CopySignOp>(x.like(1), x), x);
  Scaled own = Scaled::of(factors), all = own.multiply(axes);
  Real others =
      Scaled{all.mantissa / own.mantissa, all.exponent - own.exponent}.round();

  // These are all 1, and give the adjoint a derivative of its own.
  Real fixed = own.round();
  Real ones = where(equals(fixed, 0), 1, factors / fixed);
  Real one = ones.reduce(Kind::Prod, axes, /*keepdims=*/true);
  others = others * (one.spread(x, axes) / ones);

  Val hasZero = isAmongOthers(isZero), hasInfinity = isAmongOthers(isInfinite);
  Real limit = where(hasZero, 0, x.like(infinity));
  limit = where(hasZero & hasInfinity, std::numeric_limits<double>::quiet_NaN(),
                limit);
  return where(hasZero | hasInfinity, call<math::CopySignOp>(limit, others),
               others);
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
  Val kept = getKept(sweep, reduce);
  if (reduce.getKind() == Kind::Sum) {
    sweep.give(input, keep(kept, gradient.to(element).spread(x, axes)));
    return success();
  }
  gradient = gradient.widen();
  Real others = multiplyOthers(
      keep(kept, x, 1).to(gradient.getType().getElementType()), axes);
  sweep.give(input,
             keep(kept, chain(gradient.spread(x, axes), others)).to(element));
  return success();
}
