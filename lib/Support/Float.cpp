//===- Float.cpp - Float arithmetic that every device agrees on -----------===//

#include "Support/Float.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace tile::functions {

Float Float::like(double constant) const {
  return {
      getEmitter().constant(value.getType(),
                            FloatAttr::get(value.getElementType(), constant)),
      target};
}

Float Float::withBits(Val bits) const {
  return {fromBits(bits, value.getElementType()), target};
}

Float Float::fromSigned(Val integer) const {
  Emitter &e = getEmitter();
  return {
      e.emit<arith::SIToFPOp>(value.getType(), integer.sext(e.getI32Type())),
      target};
}

Float Float::fromUnsigned(Val integer) const {
  if (!isDouble())
    return fromSigned(integer);
  Emitter &e = getEmitter();
  return {
      e.emit<arith::UIToFPOp>(value.getType(), integer.zext(e.getI32Type())),
      target};
}

static std::pair<Float, Float> unify(Term a, Term b) {
  assert((a.value || b.value) && "a literal needs a typed neighbour");
  return {a.value ? a.value : b.value.like(a.literal),
          b.value ? b.value : a.value.like(b.literal)};
}

template <typename Op>
static Float binary(Term left, Term right) {
  auto [a, b] = unify(left, right);
  return a.apply<Op>(b);
}

/// WGSL can't forbid rearranging a sum. This changes only one NaN's payload,
/// but no compiler sees through it. `f64` is Vulkan's alone, which can forbid.
static Float settle(Float sum) {
  if (!sum.getTarget().isLoose() || sum.isDouble())
    return sum;
  return sum.withBits(min(sum.getBits(), llvm::maxIntN(32) - 1));
}

Float operator+(Term a, Term b) { return settle(binary<arith::AddFOp>(a, b)); }
Float operator-(Term a, Term b) { return settle(binary<arith::SubFOp>(a, b)); }
Float operator*(Term a, Term b) { return binary<arith::MulFOp>(a, b); }

Float operator/(Term left, Term right) {
  auto [a, b] = unify(left, right);
  if (a.getTarget().isLoose())
    return {divideOnBits(a, b), a.getTarget()};
  return a.apply<arith::DivFOp>(b);
}

Float operator-(Float x) { return x.apply<arith::NegFOp>(); }

static Float madLoosely(Float a, Term b, Term c) {
  if (a.getTarget().has(Native::Fma))
    return a.apply<math::FmaOp>(unify(a, b).second, unify(a, c).second);
  return binary<arith::AddFOp>(a * b, c);
}

Float mad(Float a, Term b, Term c) { return settle(madLoosely(a, b, c)); }

// Vulkan promises an `f64` quotient only the bits of an `f32`.
Float estimateQuotient(Float a, Float b) {
  return a.isDouble() ? a / b : a.apply<arith::DivFOp>(b);
}

Float sqrt(Float x) {
  if (x.getTarget().isLoose())
    return {sqrtOnBits(x), x.getTarget()};
  return x.apply<math::SqrtOp>();
}

Float abs(Float x) {
  return x.getTarget().isLoose() ? x.withBits(clearSign(x.getBits()))
                                 : x.apply<math::AbsFOp>();
}

Float copySign(Float magnitude, Float sign) {
  return magnitude.apply<math::CopySignOp>(sign);
}

static Val compare(arith::CmpFPredicate predicate, Term left, Term right) {
  auto [a, b] = unify(left, right);
  if (a.getTarget().isLoose())
    return compareOnBits(predicate, a, b);
  return a.getEmitter().emit<arith::CmpFOp>(predicate, Val(a), Val(b));
}

using enum arith::CmpFPredicate;
Val operator<(Term a, Term b) { return compare(OLT, a, b); }
Val operator>(Term a, Term b) { return compare(OGT, a, b); }
Val equals(Term a, Term b) { return compare(OEQ, a, b); }

Float where(Val condition, Term ifTrue, Term ifFalse) {
  auto [a, b] = unify(ifTrue, ifFalse);
  // Even a choice between floats may flush.
  if (a.getTarget().isLoose())
    return a.withBits(select(condition, a.getBits(), b.getBits()));
  return {select(condition, Val(a), Val(b)), a.getTarget()};
}

Float clamp(Float x, double low, double high) {
  x = where(x < low, low, x);
  return where(x > high, high, x);
}

Float keepTiny(Float x, Float result) {
  return where(abs(x) < 0x1p-60, x, result);
}

Float sumSeries(Float x, ArrayRef<double> coefficients) {
  Float sum = x.like(coefficients.back());
  for (double coefficient : llvm::reverse(coefficients.drop_back()))
    sum = madLoosely(sum, x, coefficient);
  return settle(sum);
}

SmallVector<double> getInverseFactorials(int first, int last, int step) {
  SmallVector<double> inverses;
  double inverse = 1;
  for (int n = 0; n <= last; inverse /= ++n)
    if (n >= first && (n - first) % step == 0)
      inverses.push_back(inverse);
  return inverses;
}

Pair Pair::get(Float like, double high, double low) {
  double kept = like.isDouble() ? high : static_cast<float>(high);
  return {like.like(kept), like.like(high - kept + low)};
}

Pair addExactly(Float a, Float b) {
  Float sum = a + b, ofB = sum - a;
  Float lostOfA = a - (sum - ofB);
  return {sum, lostOfA + (b - ofB)};
}

Pair addInOrder(Float larger, Float smaller) {
  Float sum = larger + smaller;
  return {sum, smaller - (sum - larger)};
}

Pair operator+(Pair a, Pair b) {
  auto [sum, lost] = addExactly(a.high, b.high);
  return addInOrder(sum, lost + (a.low + b.low));
}

/// With half of a float's bits in the high part, so that its products are
/// exact. A shader has no `fma` that is sure to be fused.
static Pair shorten(Pair x) {
  int64_t dropped = (x.high.getFormat().fractionBits + 2) / 2;
  Float head = x.high.withBits(x.high.getBits() >> dropped << dropped);
  return {head, (x.high - head) + x.low};
}

Pair operator*(Pair a, Pair b) {
  Pair x = shorten(a), y = shorten(b);
  Float head = x.high * y.high;
  return addInOrder(head, mad(x.high, y.low, x.low * b.high));
}

Pair operator/(Float a, Pair b) {
  Float quotient = estimateQuotient(a, b.high);
  auto [high, low] = Pair{quotient, a.like(0)} * b;
  return addInOrder(quotient, estimateQuotient((a - high) - low, b.high));
}

} // namespace tile::functions
