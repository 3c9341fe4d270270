//===- SoftFloat.cpp - IEEE arithmetic on integers ------------------------===//

#include "ptxsim/SoftFloat.h"

#include <algorithm>
#include <bit>

namespace tile::ptxsim {

static constexpr Real kNaN = {Real::Kind::NaN};

static Real getInfinity(bool negative) {
  return {Real::Kind::Infinite, negative};
}

static Real getZero(bool negative) { return {Real::Kind::Finite, negative}; }

static int getWidth(Uint128 value) {
  auto high = static_cast<uint64_t>(value >> 64);
  return high ? 128 - std::countl_zero(high)
              : 64 - std::countl_zero(static_cast<uint64_t>(value));
}

/// Widens a non-zero significand to `width` bits, keeping the value.
static void normalise(Real &value, int width) {
  int shift = width - getWidth(value.significand);
  value.significand <<= shift;
  value.exponent -= shift;
}

/// Shifts right, leaving the lowest bit set if any set bit was lost.
static Uint128 shiftSticky(Uint128 value, int shift) {
  if (shift >= 128)
    return value != 0;
  Uint128 kept = value >> shift;
  return kept | (kept << shift != value);
}

static bool roundsAway(Rounding rounding, bool negative) {
  return rounding == (negative ? Rounding::Down : Rounding::Up);
}

/// The magnitude in units of 2 to the `exponent`, rounded to an integer.
static Uint128 quantise(const Real &value, int exponent, Rounding rounding) {
  int shift = exponent - value.exponent;
  if (shift <= 0)
    return value.significand << -shift;
  // Two more bits tell an exact value, below half, half and above half apart.
  Uint128 extended = shift == 1 ? value.significand << 1
                                : shiftSticky(value.significand, shift - 2);
  Uint128 kept = extended >> 2;
  auto rest = static_cast<unsigned>(extended & 3);
  if (rounding == Rounding::NearestEven)
    return kept + (rest == 3 || (rest == 2 && (kept & 1)));
  return kept + (rest && roundsAway(rounding, value.negative));
}

/// The exponent of the smallest subnormal.
static int getLeastExponent(Format format) {
  return 1 - format.getBias() - static_cast<int>(format.fractionBits);
}

Real unpack(uint64_t bits, Format format) {
  uint64_t magnitude = format.getMagnitude(bits);
  bool negative = format.isNegative(bits);
  if (magnitude >= format.getInfinity())
    return format.isNaN(bits) ? kNaN : getInfinity(negative);
  // Subnormals share the scale of the first normal binade.
  uint64_t binade = std::max<uint64_t>(magnitude >> format.fractionBits, 1) - 1;
  return {Real::Kind::Finite, negative,
          getLeastExponent(format) + static_cast<int>(binade),
          magnitude - (binade << format.fractionBits)};
}

uint64_t pack(const Real &value, Format format, Rounding rounding) {
  if (value.isNaN())
    return format.getNaN();
  uint64_t sign = value.negative ? format.getSignBit() : 0;
  if (value.isInfinite())
    return sign | format.getInfinity();
  if (value.isZero())
    return sign;

  int least = getLeastExponent(format);
  int precision = static_cast<int>(format.fractionBits) + 1;
  int ulp =
      std::max(value.exponent + getWidth(value.significand) - precision, least);
  // The leading bit, and any carry from rounding, add into the exponent field.
  Uint128 magnitude = (Uint128(ulp - least) << format.fractionBits) +
                      quantise(value, ulp, rounding);
  if (magnitude < format.getInfinity())
    return sign | static_cast<uint64_t>(magnitude);
  bool overflows =
      rounding == Rounding::NearestEven || roundsAway(rounding, value.negative);
  return sign | (format.getInfinity() - !overflows);
}

Real add(Real a, Real b, Rounding rounding) {
  bool opposite = a.negative != b.negative;
  if (a.isNaN() || b.isNaN() || (a.isInfinite() && b.isInfinite() && opposite))
    return kNaN;
  if (a.isZero() && b.isZero() && opposite)
    return getZero(rounding == Rounding::Down);
  if (a.isInfinite() || b.isZero())
    return a;
  if (b.isInfinite() || a.isZero())
    return b;

  // A product has 106 bits, so bits are only lost when the operands are too
  // far apart for cancellation to bring the sticky bit into view.
  normalise(a, 126);
  normalise(b, 126);
  if (a.exponent != b.exponent ? a.exponent < b.exponent
                               : a.significand < b.significand)
    std::swap(a, b);
  Uint128 aligned = shiftSticky(b.significand, a.exponent - b.exponent);
  a.significand = opposite ? a.significand - aligned : a.significand + aligned;
  return a.significand ? a : getZero(rounding == Rounding::Down);
}

Real multiply(const Real &a, const Real &b) {
  bool negative = a.negative != b.negative;
  if (a.isNaN() || b.isNaN())
    return kNaN;
  if (a.isInfinite() || b.isInfinite())
    return a.isZero() || b.isZero() ? kNaN : getInfinity(negative);
  return {Real::Kind::Finite, negative, a.exponent + b.exponent,
          a.significand * b.significand};
}

Real divide(Real a, const Real &b) {
  bool negative = a.negative != b.negative;
  if (a.isNaN() || b.isNaN() || (a.isInfinite() && b.isInfinite()) ||
      (a.isZero() && b.isZero()))
    return kNaN;
  if (a.isInfinite() || b.isZero())
    return getInfinity(negative);
  if (a.isZero() || b.isInfinite())
    return getZero(negative);
  normalise(a, 126);
  Uint128 quotient = a.significand / b.significand;
  return {Real::Kind::Finite, negative, a.exponent - b.exponent,
          quotient | (quotient * b.significand != a.significand)};
}

Real squareRoot(Real a) {
  if (a.isZero())
    return a;
  if (a.isNaN() || a.negative)
    return kNaN;
  if (a.isInfinite())
    return a;
  normalise(a, 125);
  if (a.exponent % 2)
    normalise(a, 126);
  uint64_t root = 0;
  for (uint64_t bit = 1ULL << 62; bit; bit >>= 1)
    if (Uint128(root | bit) * (root | bit) <= a.significand)
      root |= bit;
  return {Real::Kind::Finite, false, a.exponent / 2,
          root | (Uint128(root) * root != a.significand)};
}

Real roundToIntegral(Real a, Rounding rounding) {
  if (a.kind == Real::Kind::Finite && a.exponent < 0) {
    a.significand = quantise(a, 0, rounding);
    a.exponent = 0;
  }
  return a;
}

} // namespace tile::ptxsim
