//===- Powers.cpp - Powers, and the cube root -----------------------------===//

#include "Emulate/Math/Functions.h"
#include "tile/Dialect/TileOps.h"

using namespace mlir;

namespace tile::functions {

/// |x|^y, for a finite exponent that isn't zero. An error in the logarithm
/// grows with the result's exponent, so that needs extra bits.
static Float raiseMagnitude(Float x, Pair y, Val isBelowZero) {
  Float a = abs(x);
  Float power = exp(logAsPair(a) * y);
  Val isZero = equals(a, 0);
  Float limit = where(isZero ^ isBelowZero, 0, x.like(kInfinity));
  return where(x.isNaN(), x,
               where(isZero | equals(a, kInfinity), limit, power));
}

Float pow(Float x, Float y) {
  auto isWhole = [](Float value) {
    Val whole = roundOnBits(value, llvm::RoundingMode::TowardZero);
    return eq(getBits(whole), value.getBits());
  };
  // Beyond this, a power of anything but 1 is out of range.
  double largest = x.isDouble() ? 0x1p66 : 0x1p36;
  Float power = raiseMagnitude(x, {clamp(y, -largest, largest), x.like(0)},
                               y.hasSignBit());
  Val isInteger = isWhole(y), isOdd = isInteger & (isWhole(y * 0.5) ^ 1);
  power = where(isOdd, copySign(power, x), power);
  Val isComplex = (x < 0) & (x > -kInfinity) & (isInteger ^ 1);
  power = where(isComplex | y.isNaN(), kNaN, power);
  return where(equals(x, 1) | equals(y, 0), 1, power);
}

/// Up to this, repeated products are within the bound.
constexpr int64_t kMostFactors = 4;

Float pow(Float x, Val n) {
  Emitter &e = x.getEmitter();
  if (int64_t count = n.getConstant().value_or(0);
      count > 0 && count <= kMostFactors && !n.getElementType().isInteger(1))
    return combinePairwise<Float>(
        SmallVector<Float>(count, x),
        [](Float a, Float b) { return a.apply<MulFOp>(b); });

  // Beyond a word, a power of any `f32` but 1 is out of range.
  n = n.sext(n.getElementType().isIndex() || n.getWidth() > 32
                 ? e.getI64Type()
                 : e.getI32Type());
  int width = static_cast<int>(x.getFormat().width), half = width / 2;
  Val held = n;
  if (std::cmp_greater(n.getWidth(), width))
    held = min(max(n, llvm::minIntN(width)), llvm::maxIntN(width));
  held = held.sext(e.getIntegerType(width));
  Float high = x.fromSigned(shiftRightSigned(held, half)) * std::ldexp(1, half);
  Pair y = addInOrder(high, x.fromUnsigned(held << half >> half));
  Float power = raiseMagnitude(x, y, n < 0);
  return where(eq(n, 0), 1, where(ne(n & 1, 0), copySign(power, x), power));
}

Val pow(Val x, Val n) {
  Val power = x.like(1), square = x;
  unsigned width = x.getElementType().isIndex() ? 64 : x.getWidth();
  for (unsigned bit = 0; bit + 1 < width; ++bit) {
    power = select(ne((n >> bit) & 1, 0), power * square, power);
    square = square * square;
  }
  Val ofUnit = select(ne(n & 1, 0), x, 1);
  return select(n < 0, select(eq(x, 1) | eq(x, -1), ofUnit, 0), power);
}

Float cbrt(Float x) {
  Pair third = Pair::get(x, 1.0 / 3, 1.850371707708594e-17);
  return copySign(raiseMagnitude(x, third, x.getEmitter().boolean(false)), x);
}

} // namespace tile::functions
