//===- Estimates.cpp - Bounds that nearly always decide an exact sum ------===//

#include "Kinds/Exact/ExactSums.h"
#include "Kinds/Plain.h"
#include "Support/Rounding.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tile;

namespace {

Val add(Val a, Val b, Rounding rounding = Rounding::ToNearestEven) {
  return a.getEmitter().emit<AddFOp>(a, b, rounding, /*flush_to_zero=*/false);
}

Val negate(Val value) { return value.getEmitter().emit<arith::NegFOp>(value); }

Val isEqual(Val a, Val b) {
  return a.getEmitter().emit<arith::CmpFOp>(arith::CmpFPredicate::OEQ, a, b);
}

class Estimator : public Combiner {
public:
  Estimator(const Reduction &reduction, TargetAttr target, size_t size)
      : r(reduction), leastBits(getLeastBits(target)), size(size),
        zero(FloatAttr::get(Float64Type::get(target.getContext()), -0.0)) {}

  SmallVector<TypedAttr> getNeutral() const override {
    return SmallVector<TypedAttr>(size, zero);
  }
  TypedAttr getEmptyResult() const override {
    return FloatAttr::get(r.resultType, 0.0);
  }
  /// Long chains would loosen the bounds.
  bool needsLevels() const override { return true; }

protected:
  Val getTerm(Val element) const {
    if (r.flushToZero)
      element = flushSubnormal(element, leastBits);
    return extendFloat(extendFloat(element, getComputeType(r.elementType)),
                       zero.getType());
  }
  Vals flush(Val result) const {
    return {r.flushToZero ? flushSubnormal(result) : result};
  }

  Reduction r;
  unsigned leastBits;
  size_t size;
  TypedAttr zero;
};

/// For results narrower than `f64`. The state is the upward sum of the terms,
/// and that of their negations, so a kernel needs only one rounding mode.
class Enclosure : public Estimator {
public:
  Enclosure(const Reduction &reduction, TargetAttr target)
      : Estimator(reduction, target, 2) {}

  State lift(ArrayRef<Val> elements, function_ref<Val()>) const override {
    Val term = getTerm(elements[0]);
    return {term, negate(term)};
  }
  State merge(const State &a, const State &b) const override {
    return {add(a[0], b[0], Rounding::Upward),
            add(a[1], b[1], Rounding::Upward)};
  }
  /// The bounds are both exact, or the sum lies strictly between them. All that
  /// lies between rounds alike if it agrees down to the first bit that is lost.
  Vals finish(const State &state) const override {
    Val upper = state[0], lower = negate(state[1]);
    Val isExact = isEqual(upper, lower);
    Val a = getBits(upper), b = getBits(lower);
    Val isLess = lessUnsigned(a, b);
    Val inner = select(isLess, a, b), outer = select(isLess, b, a) - 1;
    int64_t ignored = FloatFormat(upper.getElementType()).fractionBits -
                      FloatFormat(r.resultType).fractionBits - 1;
    Val isDecided = isExact | eq((inner ^ outer) >> ignored, 0);
    // The two zeros are equal, and each bound has its own mode's.
    Val exact = r.rounding == Rounding::Downward ? b : a;
    return flush(narrow(select(isExact, exact, inner | 1), isDecided ^ 1));
  }

private:
  /// `bits` is an `f64` that isn't subnormal.
  Val narrow(Val bits, Val isNaN) const {
    Type word = bits.getEmitter().getI32Type();
    FloatFormat from(zero.getType()), to(r.resultType);
    Val high = (bits >> 32).zext(word), low = bits.zext(word);
    Val field = (high >> 20) & 0x7FF, fraction = (high << 12) >> 2;
    fraction = fraction | shiftRightSticky(low, 22);
    Val significand = select(eq(field, 0), 0, fraction | 1 << 30);
    Val isNegative = high < 0;
    Val magnitude =
        Unrounded{isNegative, field + (to.getBias() - from.getBias()),
                  significand}
            .denormalize()
            .round(to, r.rounding);
    Val isSpecial = eq(field, 0x7FF);
    return assemble(isNegative, select(isSpecial, to.infinity, magnitude),
                    isNaN | (isSpecial & ne(fraction, 0)), r.resultType);
  }
};

/// The same bounds from a sum to nearest, where a kernel can't afford another
/// mode. The state also has the magnitudes of the sums on the way, which bound
/// the error, and the bits below those of the least term that isn't zero.
class Margin final : public Enclosure {
public:
  using Enclosure::Enclosure;

  SmallVector<TypedAttr> getNeutral() const override {
    Type word = IntegerType::get(zero.getContext(), 32);
    return {zero, zero, IntegerAttr::get(word, llvm::maxIntN(32))};
  }
  State lift(ArrayRef<Val> elements, function_ref<Val()>) const override {
    Val term = getTerm(elements[0]);
    Val single = extendFloat(elements[0], getComputeType(r.elementType));
    return {term, term.getEmitter().constant(term.getType(), zero),
            clearSign(getBits(single) - 1)};
  }
  State merge(const State &a, const State &b) const override {
    Emitter &e = a[0].getEmitter();
    Val sum = add(a[0], b[0]), earlier = e.emit<arith::AddFOp>(a[1], b[1]);
    return {sum, e.emit<arith::AddFOp>(e.emit<math::AbsFOp>(sum), earlier),
            min(a[2], b[2])};
  }
  /// Every sum is a multiple of the least term's last bit, so those that are
  /// small enough are exact.
  Vals finish(const State &state) const override {
    Emitter &e = state[0].getEmitter();
    auto scale = [&](Val value, double factor) -> Val {
      return e.emit<arith::MulFOp>(
          value, e.constant(value.getType(), e.getF64FloatAttr(factor)));
    };
    Val least = extendFloat(fromBits(state[2], e.getF32Type()), zero.getType());
    Val mayRound = e.emit<arith::CmpFOp>(arith::CmpFPredicate::OGT, state[1],
                                         scale(least, 0x1p28));
    Val margin = select(mayRound, scale(state[1], 0x1p-51),
                        e.constant(least.getType(), zero));
    return Enclosure::finish(
        {add(state[0], margin), add(negate(state[0]), margin)});
  }
};

/// For `f64` results. The state is the sum to nearest, the sum of its errors,
/// and the sum of the magnitudes of that one's errors. An overflow makes a NaN.
class Compensation final : public Estimator {
public:
  Compensation(const Reduction &reduction, TargetAttr target)
      : Estimator(reduction, target, 3) {}

  State lift(ArrayRef<Val> elements, function_ref<Val()>) const override {
    Val term = mirror(getTerm(elements[0]));
    Val nothing = term.getEmitter().constant(term.getType(), zero);
    return {term, nothing, nothing};
  }
  State merge(const State &a, const State &b) const override {
    auto [sum, error] = addWithError(a[0], b[0]);
    auto [earlier, first] = addWithError(a[1], b[1]);
    auto [errors, second] = addWithError(earlier, error);
    Val doubt = add(a[2], b[2]);
    for (Val lost : {first, second})
      if (!isNothing(lost))
        doubt = add(doubt, lost.getEmitter().emit<math::AbsFOp>(lost));
    return {sum, errors, doubt};
  }
  Vals finish(const State &state) const override {
    Emitter &e = state[0].getEmitter();
    Rounding rounding =
        r.rounding == Rounding::Downward ? Rounding::Upward : r.rounding;
    // Doubling covers the rounding of the doubt itself.
    Val doubt = add(state[2], state[2]);
    Val lower = add(state[0], add(state[1], negate(doubt), Rounding::Downward),
                    rounding);
    Val upper = add(state[0], add(state[1], doubt, Rounding::Upward), rounding);
    Val isMinusZero = eq(getBits(state[0]), llvm::minIntN(64));
    Val result = mirror(select(isMinusZero, state[0], upper));
    Val undecided =
        e.constant(result.getType(),
                   e.getF64FloatAttr(std::numeric_limits<double>::quiet_NaN()));
    return flush(select(isEqual(lower, upper), result, undecided));
  }

private:
  /// A downward sum is the negated upward sum of the negations, whose zero has
  /// the sign that it has to nearest.
  Val mirror(Val value) const {
    return r.rounding == Rounding::Downward ? negate(value) : value;
  }
  static bool isNothing(Val value) {
    return matchPattern(value, m_NegZeroFloat());
  }
  /// Knuth's error-free addition.
  static std::pair<Val, Val> addWithError(Val a, Val b) {
    if (isNothing(a) || isNothing(b))
      return isNothing(a) ? std::pair(b, a) : std::pair(a, b);
    Val sum = add(a, b), fromB = add(sum, negate(a));
    Val fromA = add(sum, negate(fromB));
    Val errorOfA = add(a, negate(fromA));
    return {sum, add(errorOfA, add(b, negate(fromB)))};
  }
};

} // namespace

bool tile::canEstimate(TargetAttr target) {
  return target.has(Native::F64) && !target.mayFlush() &&
         target.hasAny(Native::RoundingModes | Native::RoundingControl);
}

std::unique_ptr<Combiner> tile::getEstimator(const Reduction &reduction,
                                             TargetAttr target) {
  if (reduction.resultType.isF64())
    return std::make_unique<Compensation>(reduction, target);
  // A downward sum's zero has another sign.
  if (reduction.isChained && !target.has(Native::RoundingModes) &&
      reduction.rounding != Rounding::Downward)
    return std::make_unique<Margin>(reduction, target);
  return std::make_unique<Enclosure>(reduction, target);
}
