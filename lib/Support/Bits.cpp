//===- Bits.cpp - Scalars as the integers that encode them ----------------===//

#include "Support/Bits.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace tile {

IntegerType getRegisterType(Type type, unsigned leastBits) {
  return IntegerType::get(type.getContext(),
                          std::max(type.getIntOrFloatBitWidth(), leastBits));
}

static Type getEncodingType(Type type) {
  return IntegerType::get(type.getContext(), type.getIntOrFloatBitWidth());
}

FloatFormat::FloatFormat(Type type)
    : width(type.getIntOrFloatBitWidth()),
      fractionBits(cast<FloatType>(type).getFPMantissaWidth() - 1),
      magnitudeMask(llvm::maxIntN(width)),
      infinity(magnitudeMask >> fractionBits << fractionBits) {}

Val getBits(Val value, unsigned leastBits) {
  Type type = value.getElementType();
  return value.bitcast(getEncodingType(type))
      .sext(getRegisterType(type, leastBits));
}

Val fromBits(Val bits, Type type) {
  return bits.zext(getEncodingType(type)).bitcast(type);
}

/// The bits of a register that lie above a float's magnitude. They are shifted
/// out and not masked, as a 64-bit mask crashes lavapipe 26 at 16 lanes.
static int64_t countSignBits(Val bits, Type type) {
  return bits.getWidth() - type.getIntOrFloatBitWidth() + 1;
}

// Lavapipe 26 turns the shorter ways into a mask that crashes it.
Val clearSign(Val bits) {
  if (bits.getWidth() == 32)
    return bits & llvm::maxIntN(32);
  return select(bits < 0, bits - llvm::minIntN(64), bits);
}

Val isNaN(Val value, unsigned leastBits) {
  Type type = value.getElementType();
  Val bits = getBits(value, leastBits);
  int64_t shift = countSignBits(bits, type);
  uint64_t infinity = FloatFormat(type).infinity;
  return lessUnsigned(infinity << shift, bits << shift);
}

Val flushSubnormal(Val value, unsigned leastBits) {
  FloatFormat format(value.getElementType());
  Val bits = getBits(value, leastBits);
  Val isTiny = eq(bits & format.infinity, 0);
  return fromBits(select(isTiny, bits & ~format.magnitudeMask, bits),
                  value.getElementType());
}

/// Reverses the order of the negative values. It is its own inverse.
static Val flipNegative(Val bits, Type type) {
  Val sign = shiftRightSigned(bits, bits.getWidth() - 1);
  return bits ^ (sign >> countSignBits(bits, type));
}

Val toOrderedKey(Val value, unsigned leastBits) {
  return flipNegative(getBits(value, leastBits), value.getElementType());
}

Val fromOrderedKey(Val key, Type type) {
  return fromBits(flipNegative(key, type), type);
}

Val toRankingKey(Val value) {
  Val bits = getBits(value);
  Val isNegative = bits < 0;
  int64_t negativeZero = ~FloatFormat(value.getElementType()).magnitudeMask;
  return select(isNegative, negativeZero - bits, bits);
}

Val compareOnBits(arith::CmpFPredicate predicate, Val a, Val b) {
  using enum arith::CmpFPredicate;
  Emitter &e = a.getEmitter();
  Val x = toRankingKey(a), y = toRankingKey(b);
  auto is = [&](auto ordered, auto unordered) {
    return predicate == ordered || predicate == unordered;
  };
  Val holds = is(OEQ, UEQ)   ? eq(x, y)
              : is(ONE, UNE) ? ne(x, y)
              : is(OLT, ULT) ? x < y
              : is(OLE, ULE) ? x <= y
              : is(OGT, UGT) ? x > y
              : is(OGE, UGE) ? x >= y
                             : e.boolean(is(ORD, AlwaysTrue));
  Val first = isNaN(a);
  Val isUnordered = first | isNaN(b);
  return predicate <= ORD ? holds & (isUnordered ^ 1) : holds | isUnordered;
}

// An f16's exponent is biased by 15 and an f32's by 127.
constexpr int64_t kF16Rebias = (127 - 15) << 23;

Val widenHalf(Val bits, Type half) {
  Emitter &e = bits.getEmitter();
  Type f32 = e.getF32Type();
  if (half.isBF16())
    return (bits << 16).bitcast(f32);
  Val magnitude = bits & 0x7FFF;
  Val normal = (magnitude << 13) + kF16Rebias;
  Val special = normal + kF16Rebias;
  // A subnormal is its fraction times 2^-24. Both are normal as `f32`, so this
  // is right on a device that flushes.
  Val fraction = e.emit<arith::SIToFPOp>(bits.withElements(f32), magnitude);
  Val scale = e.constant(fraction.getType(), e.getF32FloatAttr(0x1p-24F));
  Val subnormal =
      e.emit<arith::MulFOp>(fraction, scale).bitcast(e.getI32Type());
  Val result = select(magnitude >= 0x7C00, special, normal);
  result = select(magnitude < 0x0400, subnormal, result);
  return (result | ((bits & 0x8000) << 16)).bitcast(f32);
}

Val narrowToHalf(Val value, Type half, Rounding rounding) {
  FloatFormat format(half);
  Val bits = getBits(value);
  Val magnitude = bits & 0x7FFFFFFF;

  // The result's magnitude is `scaled >> shift`, rounded. A carry out of the
  // fraction steps the exponent, up to infinity.
  Val scaled = magnitude, shift = bits.like(16);
  if (half.isF16()) {
    Val exponent = magnitude >> 23;
    Val isNormal = exponent > 112;
    // Past the largest f16 every value rounds alike, and so it does below half
    // of the smallest.
    Val normal = min(magnitude, 0x477FFFFF) - kF16Rebias;
    Val leading = min(exponent, 1) << 23;
    scaled = select(isNormal, normal, (magnitude & 0x7FFFFF) | leading);
    shift = select(isNormal, 13, min(126 - exponent, 25));
  }
  Val dropped = (1 << shift) - 1;
  Val bias = bits.like(0);
  if (rounding == Rounding::ToNearestEven) {
    Val isOdd = (scaled >> shift) & 1;
    bias = (dropped >> 1) + isOdd;
  } else if (rounding != Rounding::TowardZero) {
    bias =
        select(rounding == Rounding::Upward ? bits >= 0 : bits < 0, dropped, 0);
  }
  Val result = (scaled + bias) >> shift;

  result = select(eq(magnitude, 0x7F800000), format.infinity, result);
  result = select(magnitude > 0x7F800000, format.magnitudeMask, result);
  return result | ((bits >> 16) & 0x8000);
}

Val multiplyHigh(Val a, Val b) {
  int64_t half = a.getWidth() / 2, mask = llvm::maxUIntN(half);
  Val aLow = a & mask, aHigh = a >> half, bLow = b & mask, bHigh = b >> half;
  Val lowest = aLow * bLow >> half;
  Val middle = aHigh * bLow + lowest;
  Val other = aLow * bHigh;
  other = other + (middle & mask);
  Val high = aHigh * bHigh;
  high = high + (middle >> half);
  return high + (other >> half);
}

bool readsSigned(Operation *op) {
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return compare.getPredicate() >= arith::CmpIPredicate::slt &&
           compare.getPredicate() <= arith::CmpIPredicate::sge;
  return isa<arith::ExtSIOp, arith::SIToFPOp, arith::DivSIOp, arith::RemSIOp,
             arith::CeilDivSIOp, arith::FloorDivSIOp, arith::ShRSIOp,
             arith::MinSIOp, arith::MaxSIOp, math::AbsIOp, math::IPowIOp,
             math::FPowIOp>(op);
}

Vals toWords(Val value) {
  Type word = value.getEmitter().getI32Type();
  Val bits = value.bitcast(getEncodingType(value.getElementType()));
  if (bits.getWidth() <= 32)
    return {bits.zext(word)};
  return {bits.zext(word), (bits >> 32).zext(word)};
}

Val fromWords(ArrayRef<Val> words, Type type) {
  if (words.size() == 1)
    return fromBits(words[0], type);
  Type wide = getEncodingType(type);
  Val low = words[0].zext(wide);
  return (low | (words[1].zext(wide) << 32)).bitcast(type);
}

} // namespace tile
