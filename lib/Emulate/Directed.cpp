//===- Directed.cpp - Directed rounding from rounding to nearest ----------===//

#include "Emulate/Floats.h"

#include "Support/Bits.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace tile;

static Val getReal(Val like, double value) {
  return like.getEmitter().constant(
      like.getType(), FloatAttr::get(like.getElementType(), value));
}

static Val isLess(Val a, Val b) {
  return a.getEmitter().emit<arith::CmpFOp>(arith::CmpFPredicate::OLT, a, b);
}

static Val getMagnitude(Val value) {
  return value.getEmitter().emit<math::AbsFOp>(value);
}

static Val negate(Val value) {
  return value.getEmitter().emit<arith::NegFOp>(value);
}

/// `error` has the sign of the true result less `nearest`, or is NaN if an
/// operand isn't finite. Neighbouring floats of one sign have neighbouring
/// bits, from zero to infinity.
static Val correct(Val nearest, Val error, Rounding rounding) {
  Val bits = getBits(nearest), zero = getReal(error, 0);
  Val isAbove = isLess(error, zero), isBelow = isLess(zero, error);
  Val isNegative = bits < 0;
  Val inward = bits - 1, outward = bits + 1;
  if (rounding == Rounding::TowardZero)
    bits = select(select(isNegative, isBelow, isAbove), inward, bits);
  else if (rounding == Rounding::Upward)
    bits = select(isBelow, select(isNegative, inward, outward), bits);
  else
    bits = select(isAbove, select(isNegative, outward, inward), bits);
  return fromBits(bits, nearest.getElementType());
}

Val tile::addDirected(Val a, Val b, Rounding rounding) {
  // This also gives -0 where the operands cancel.
  if (rounding == Rounding::Downward)
    return negate(addDirected(negate(a), negate(b), Rounding::Upward));
  Emitter &e = a.getEmitter();
  Val sum = e.emit<arith::AddFOp>(a, b);
  // With the larger operand first, both differences are exact.
  Val swaps = isLess(getMagnitude(a), getMagnitude(b));
  Val taken = e.emit<arith::SubFOp>(sum, select(swaps, b, a));
  return correct(sum, e.emit<arith::SubFOp>(select(swaps, a, b), taken),
                 rounding);
}

Val tile::multiplyDirected(Val a, Val b, Rounding rounding) {
  Emitter &e = a.getEmitter();
  auto times = [&](Val x, Val y) { return e.emit<arith::MulFOp>(x, y); };
  Val product = times(a, b);
  if (a.getElementType().isF32()) {
    auto widen = [&](Val x) {
      return e.emit<arith::ExtFOp>(x.withElements(e.getF64Type()), x);
    };
    Val exact = times(widen(a), widen(b));
    return correct(product, e.emit<arith::SubFOp>(exact, widen(product)),
                   rounding);
  }
  // A tiny product's error could underflow. Scaled, it is a multiple of
  // 2^-1048, and an operand only overflows if the other is zero.
  Val isTiny = isLess(getMagnitude(product), getReal(a, 0x1p-900));
  Val scale = select(isTiny, getReal(a, 0x1p550), getReal(a, 1));
  Val scaled = times(times(product, scale), scale);
  Val x = times(a, scale), y = times(b, scale);
  return correct(product, e.emit<math::FmaOp>(x, y, negate(scaled)), rounding);
}
