//===- FloatOnBits.cpp - Correctly rounded operations, on integers --------===//
//
// For scalars of `f32` and `f64`, in shaders. Vulkan and WGSL let a quotient or
// a root be a few ulps off, and an `fma` be two operations. These round to
// nearest, and keep subnormals. They have no loops, which some drivers cut
// short, and use the device's `f32` arithmetic only for estimates.
//
//===----------------------------------------------------------------------===//

#include "Support/Float.h"
#include "Support/Rounding.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace tile;
using namespace tile::functions;

namespace {

/// A float whose significand has its leading bit, even if it is subnormal. That
/// of zero is zero.
struct Normalized : Unpacked {
  explicit Normalized(Val value)
      : Unpacked(getBits(value), FloatFormat(value.getType())),
        format(value.getType()), isNegative(getBits(value) < 0) {
    Val shift = countLeadingZeros(significand | 1) - getSpareBits();
    significand = significand << shift;
    exponent = exponent - shift;
  }

  int64_t getSpareBits() const {
    return format.width - 1 - format.fractionBits;
  }
  Val isZero() const { return eq(magnitude, 0); }
  Val isInfinite() const { return eq(magnitude, format.infinity); }
  Val isNaN() const { return magnitude > format.infinity; }

  FloatFormat format;
  Val isNegative;
};

Float scale(Float x, int64_t exponent) {
  return x * std::ldexp(1, static_cast<int>(exponent));
}

/// An integer, as an `f32` that is within a few ulps of it. One of 64 bits is
/// under 2^61, and its low 30 bits don't matter. The result has no target, so
/// it takes only the device's own operations.
Float estimate(Val integer) {
  Emitter &e = integer.getEmitter();
  int dropped = integer.getWidth() == 64 ? 30 : 0;
  Val word = shiftRightSigned(integer, dropped).sext(e.getI32Type());
  return scale({e.emit<arith::SIToFPOp>(e.getF32Type(), word), {}}, dropped);
}

Float invert(Float x) { return estimateQuotient(x.like(1), x); }

/// Toward zero. It must fit a word.
Val toInteger(Float x, Type type) {
  Emitter &e = x.getEmitter();
  return e.emit<arith::FPToSIOp>(e.getI32Type(), Val(x)).sext(type);
}

/// Long division by a significand. Each digit is estimated a little low, so a
/// remainder is never negative, and is under 1.5 times the divisor. Products
/// wrap, which does no harm as their difference fits.
class LongDivision {
public:
  static constexpr int64_t kDigitBits = 14;

  explicit LongDivision(const Normalized &number)
      : divisor(number.significand | int64_t{1} << number.format.fractionBits),
        inverse(invert(estimate(divisor))),
        digits(llvm::divideCeil(number.format.fractionBits + 3, kDigitBits)) {}

  /// Those of the quotient that `divide` gives, after its point.
  int64_t getFractionBits() const { return digits * kDigitBits; }

  /// The quotient, and whether anything is left.
  std::pair<Val, Val> divide(Val dividend) const {
    Val quotient = dividend.like(0), left = dividend;
    for (int64_t i = 0; i < digits; ++i) {
      Val digit = guess(scale(estimate(left), kDigitBits));
      quotient = (quotient << kDigitBits) + digit;
      left = (left << kDigitBits) - digit * divisor;
    }
    return {select(left >= divisor, quotient + 1, quotient),
            ne(reduce(left), 0)};
  }

  /// A remainder of `a * b`. The first is one too, and the second twice one.
  Val multiply(Val a, Val b) const {
    Val left = a.like(0);
    for (int64_t i = digits - 1; i >= 0; --i) {
      Val part = (b >> i * kDigitBits) & llvm::maxUIntN(kDigitBits);
      Float shifted = scale(estimate(left), kDigitBits), factor = estimate(a);
      Float product = factor * estimate(part.sext(a.getEmitter().getI32Type()));
      Val digit = guess(shifted.apply<arith::AddFOp>(product));
      left = (left << kDigitBits) + a * part - digit * divisor;
    }
    return left;
  }

  Val reduce(Val left) const {
    return select(left >= divisor, left - divisor, left);
  }

private:
  Val guess(Float dividend) const {
    Float digit =
        (dividend * inverse).apply<arith::AddFOp>(inverse.like(-0.25));
    return toInteger(digit, divisor.getType());
  }

  Val divisor;
  Float inverse;
  int64_t digits;
};

/// An integer of twice the float's width.
struct Wide {
  Val high, low;

  Wide operator+(Wide other) const {
    Val sum = low + other.low;
    return {high + other.high + lessUnsigned(sum, low).zext(low.getType()),
            sum};
  }
  Wide negateIf(Val condition) const {
    Val flip = 0 - condition.zext(low.getType());
    return Wide{high ^ flip, low ^ flip} + Wide{low.like(0), 0 - flip};
  }
  /// By less than a word.
  Wide operator<<(Val amount) const {
    return {(high << amount) | (low >> 1 >> (low.getWidth() - 1 - amount)),
            low << amount};
  }
  /// The last bit says whether any that is set was lost.
  Wide shiftRightSticky(Val amount) const {
    int64_t width = low.getWidth();
    Val isFar = amount >= width;
    Val top = select(isFar, 0, high);
    Val bottom = select(isFar, high | ne(low, 0).zext(low.getType()), low);
    amount = min(select(isFar, amount - width, amount), width - 1);
    return {top >> amount, (top << 1 << (width - 1 - amount)) |
                               tile::shiftRightSticky(bottom, amount)};
  }
};

} // namespace

static Val roundToNearest(Unrounded number, FloatFormat format) {
  return number.denormalize().normalize().round(format,
                                                Rounding::ToNearestEven);
}

Val functions::divideOnBits(Val a, Val b) {
  Normalized x(a), y(b);
  FloatFormat format = x.format;
  LongDivision division(y);
  auto [quotient, isInexact] = division.divide(x.significand);
  quotient = quotient << (format.width - 2 - division.getFractionBits());
  Val isNegative = x.isNegative ^ y.isNegative;
  Val magnitude =
      roundToNearest({isNegative, x.exponent - y.exponent + format.getBias(),
                      quotient | isInexact.zext(quotient.getType())},
                     format);
  magnitude = select(y.isInfinite(), 0, magnitude);
  magnitude = select(x.isInfinite() | y.isZero(), format.infinity, magnitude);
  Val isInvalid = eq(x.magnitude, y.magnitude) & (x.isZero() | x.isInfinite());
  return assemble(isNegative, magnitude, isInvalid | x.isNaN() | y.isNaN(),
                  a.getType());
}

/// The exponents' difference `n` may be in the thousands, so the remainder of
/// 2^n is found by squaring.
Val functions::remainderOnBits(Val a, Val b) {
  Normalized x(a), y(b);
  FloatFormat format = x.format;
  LongDivision division(y);
  Val n = max(x.exponent - y.exponent, 0);
  // Its top four bits give a power that is below any divisor.
  int64_t bit = x.getSpareBits() + 1 - 4;
  Val power = 1 << (n >> bit);
  while (--bit >= 0)
    power = division.multiply(power, power << ((n >> bit) & 1));
  Val left = division.reduce(division.multiply(power, x.significand));
  Val magnitude = roundToNearest(
      {x.isNegative, y.exponent, left << (x.getSpareBits() - 1)}, format);
  return assemble(
      x.isNegative, select(x.magnitude < y.magnitude, x.magnitude, magnitude),
      (x.magnitude >= format.infinity) | y.isNaN() | y.isZero(), a.getType());
}

/// Newton's steps add bits to an estimate that stays within 1.5 of the root.
/// Each adds few enough for the square's error to fit the integer.
Val functions::sqrtOnBits(Val value) {
  Normalized x(value);
  FloatFormat format = x.format;
  int64_t fraction = format.fractionBits;
  Val exponent = x.exponent + format.getBias();
  Val square = (x.significand | int64_t{1} << fraction) << (exponent & 1);
  Float first = scale(estimate(square), -fraction).apply<math::SqrtOp>();
  Float inverse = invert(first);

  int64_t bits = 18;
  Val root = toInteger(scale(first, bits), square.getType());
  auto getError = [&] {
    return (square << (2 * bits - fraction)) - root * root;
  };
  constexpr int64_t ofSingle[] = {5}, ofDouble[] = {16, 12, 6};
  for (int64_t more :
       format.width == 32 ? ArrayRef(ofSingle) : ArrayRef(ofDouble)) {
    root = root << more;
    bits += more;
    Float step = scale(estimate(getError()) * inverse, -bits - 1);
    root = root + toInteger(step, root.getType());
  }
  // (root + 1/2)^2 is root^2 + root + 1/4.
  Val error = getError();
  root =
      select(error > root, root + 1, select(error + root <= 0, root - 1, root));
  Val magnitude = (((exponent >> 1) - 1) << fraction) + root;
  return assemble(
      x.isNegative, select(x.isZero() | x.isInfinite(), x.magnitude, magnitude),
      x.isNaN() | (x.isNegative & (x.isZero() ^ 1)), value.getType());
}

Val functions::fmaOnBits(Val a, Val b, Val c) {
  Normalized x(a), y(b), z(c);
  FloatFormat format = x.format;
  int64_t spare = x.getSpareBits(), bias = format.getBias();
  // Each term has two bits above it, for a carry and a sign.
  Val left = x.significand << spare, right = y.significand << (spare - 2);
  Wide product = {multiplyHigh(left, right), left * right};
  Wide addend = {z.significand << (spare - 2), left.like(0)};
  Val hasZero = x.isZero() | y.isZero(), sign = x.isNegative ^ y.isNegative;
  Val ofProduct =
      select(hasZero, -4 * bias, x.exponent + y.exponent - bias + 1);
  Val ofAddend = select(z.isZero(), -4 * bias, z.exponent);
  Val exponent = max(ofProduct, ofAddend);
  Wide sum =
      product.shiftRightSticky(exponent - ofProduct).negateIf(sign) +
      addend.shiftRightSticky(exponent - ofAddend).negateIf(z.isNegative);
  Val isNegative = sum.high < 0;
  sum = sum.negateIf(isNegative);

  Val shift = select(eq(sum.high, 0), format.width - 1, left.like(0));
  sum = sum << shift;
  Val more = countLeadingZeros(sum.high | 1) - 1;
  sum = sum << more;
  Val magnitude =
      roundToNearest({isNegative, exponent + 1 - shift - more,
                      sum.high | ne(sum.low, 0).zext(left.getType())},
                     format);
  isNegative = select(eq(sum.high, 0), sign & z.isNegative, isNegative);

  Val isInfinite = x.isInfinite() | y.isInfinite();
  Val isInvalid =
      isInfinite & (hasZero | (z.isInfinite() & (sign ^ z.isNegative)));
  return assemble(
      select(isInfinite, sign,
             select(z.isInfinite(), z.isNegative, isNegative)),
      select(isInfinite | z.isInfinite(), format.infinity, magnitude),
      isInvalid | x.isNaN() | y.isNaN() | z.isNaN(), a.getType());
}

Val functions::roundOnBits(Val x, llvm::RoundingMode mode) {
  using enum llvm::RoundingMode;
  FloatFormat format(x.getType());
  int64_t fraction = format.fractionBits, one = format.getBias() << fraction;
  int64_t half = one - (int64_t{1} << fraction);
  Val bits = getBits(x), magnitude = clearSign(bits);
  Val shift = format.getBias() + fraction - (magnitude >> fraction);
  shift = min(max(shift, 0), fraction);
  Val dropped = (1 << shift) - 1;

  // What is added before the fraction is dropped, and the least that becomes 1.
  Val added = bits.like(0), least = bits.like(one);
  if (mode == NearestTiesToAway) {
    added = (dropped + 1) >> 1;
    least = bits.like(half);
  } else if (mode == NearestTiesToEven) {
    added = (dropped >> 1) + ((magnitude >> shift) & dropped & 1);
    least = bits.like(half + 1);
  } else if (mode != TowardZero) {
    Val goesOut = (bits < 0) ^ (mode == TowardPositive);
    added = select(goesOut, dropped, 0);
    least = select(goesOut, 1, least);
  }
  Val whole =
      select(magnitude < one, select(magnitude < least, 0, bits.like(one)),
             (magnitude + added) >> shift << shift);
  return fromBits(bits - magnitude + whole, x.getType());
}
