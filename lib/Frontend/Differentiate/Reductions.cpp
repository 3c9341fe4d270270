//===- Reductions.cpp - The gradients of sums and products ----------------===//

#include "Frontend/Differentiate/Sweep.h"
#include "Frontend/Statistics/Statistics.h"
#include "Support/Bits.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace tile;
using namespace tile::gradients;

Val gradients::getKept(Sweep &sweep, ReductionOpInterface op) {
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
  Scaled multiply(const Grouping &lines) const;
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

Scaled Scaled::multiply(const Grouping &lines) const {
  Emitter &e = mantissa.getEmitter();
  Type type = mantissa.getType().getElementType();
  Operation *product =
      lines.create(Kind::Custom, {mantissa.get(), exponent.get()});
  auto merge = [&](ArrayRef<Val> a, ArrayRef<Val> b) -> Vals {
    auto number = [&](double value) {
      return e.constant(type, e.getFloatAttr(type, value));
    };
    Val both = e.emit<arith::MulFOp>(a[0], b[0]);
    Val sum = e.emit<arith::AddFOp>(a[1], b[1]);
    Val carries =
        e.emit<arith::CmpFOp>(OGE, e.emit<math::AbsFOp>(both), number(2));
    Val halved =
        select(carries, e.emit<arith::MulFOp>(both, number(0.5)), both);
    return {halved,
            select(carries, e.emit<arith::AddFOp>(sum, number(1)), sum)};
  };
  defineCustom(e, product, {e.getFloatAttr(type, 1), e.getFloatAttr(type, 0)},
               merge);
  Vals results = e(product->getResults());
  return {lines.spread(results[0], mantissa),
          lines.spread(results[1], mantissa)};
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
static Real multiplyOthers(Real x, const Grouping &lines) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  Val isNaN = compare(UNO, x, x);
  Val isZero = equals(x, 0) | isNaN;
  Val isInfinite = equals(call<math::AbsFOp>(x), infinity) | isNaN;
  auto addOthers = [&](Val holds, Real terms) {
    Real own = where(holds, terms, 0);
    return lines.spread(lines.reduce(Kind::Sum, own), x) - own;
  };
  Real factors =
      where(isZero | isInfinite, call<math::CopySignOp>(x.like(1), x), x);
  Scaled own = Scaled::of(factors), all = own.multiply(lines);
  Real others =
      Scaled{all.mantissa / own.mantissa, all.exponent - own.exponent}.round();

  // These are all 1, and give the adjoint a derivative of its own.
  Real fixed = own.round();
  Real ones = where(equals(fixed, 0), 1, factors / fixed);
  Real one = lines.reduce(Kind::Prod, ones);
  others = others * (lines.spread(one, x) / ones);

  Real zeros = addOthers(isZero, x.like(1));
  Val hasZero = compare(OGT, zeros, 0),
      hasInfinity = compare(OGT, addOthers(isInfinite, x.like(1)), 0);
  Real limit = where(hasZero, 0, x.like(infinity));
  limit = where(hasZero & hasInfinity, std::numeric_limits<double>::quiet_NaN(),
                limit);
  limit = call<math::CopySignOp>(limit, others);
  // A lone zero stays a factor, as the product has a derivative by it.
  limit = where(equals(zeros, 1) & equals(limit, 0),
                chain(addOthers(equals(x, 0), x * factors), others), limit);
  return where(hasZero | hasInfinity, limit, others);
}

static void reverse(Sweep &sweep, SegmentSpreadOp op) {
  Emitter &e = sweep.e;
  Value input = sweep.getPrimal(op.getInput());
  Value count = op.getRows() ? Value() : Value(getExtent(e, input, 0));
  auto sums = SegmentReduceOp::create(
      e, input.getType(), Kind::Sum, Value(sweep.getGradient(op)),
      sweep.getPrimal(op.getIndices()), count, nullptr, false, false, false,
      false, nullptr, nullptr, false);
  sweep.give(op.getInput(), e(sums.getResult(0)));
}

Verdict gradients::reverseReduction(Sweep &sweep, Operation *op) {
  if (auto spread = dyn_cast<SegmentSpreadOp>(op)) {
    reverse(sweep, spread);
    return success();
  }
  ReductionOpInterface reduce = asReduction(op);
  if (!reduce)
    return std::nullopt;
  Kind kind = reduce.getReduction().kind;
  if (kind != Kind::Sum && kind != Kind::Prod)
    return refuse(op) << " of the kind '" << stringifyKind(kind) << "'";

  Value input = reduce.getInputs().front();
  Type element = getElementTypeOrSelf(input);
  Grouping lines = getGrouping(sweep, op);
  Real x = sweep.getPrimal(input);
  Real gradient = sweep.getGradient(op->getResult(0));
  if (x.hasVectorElements() && gradient.getType().getElementType() != element)
    return refuse(op) << " that widens vector elements";
  Val kept = getKept(sweep, reduce);
  if (kind == Kind::Sum) {
    sweep.give(input, keep(kept, lines.spread(gradient.to(element), x)));
    return success();
  }
  gradient = gradient.widen();
  Real others = multiplyOthers(
      keep(kept, x, 1).to(gradient.getType().getElementType()), lines);
  sweep.give(input,
             keep(kept, chain(lines.spread(gradient, x), others)).to(element));
  return success();
}
