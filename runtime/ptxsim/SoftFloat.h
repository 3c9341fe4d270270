//===- SoftFloat.h - IEEE arithmetic on integers ----------------*- C++ -*-===//
//
// An operation yields a `Real` that is exact, or close enough to round as the
// exact value would, and `pack` then rounds it once. So one small routine
// serves every format and direction, and none depends on the host's modes.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_PTXSIM_SOFTFLOAT_H
#define TILE_PTXSIM_SOFTFLOAT_H

#include <cstdint>

namespace tile::ptxsim {

using Uint128 = __uint128_t;

enum class Rounding : uint8_t { NearestEven, TowardZero, Down, Up };

/// The layout of a binary floating-point type.
struct Format {
  unsigned exponentBits;
  unsigned fractionBits;

  uint64_t getSignBit() const { return 1ULL << (exponentBits + fractionBits); }
  uint64_t getSmallestNormal() const { return 1ULL << fractionBits; }
  uint64_t getInfinity() const { return getSignBit() - getSmallestNormal(); }
  /// The one that NVIDIA calls canonical.
  uint64_t getNaN() const { return getSignBit() - 1; }
  int getBias() const { return (1 << (exponentBits - 1)) - 1; }
  uint64_t getOne() const { return getSmallestNormal() * getBias(); }

  // These ignore the bits above the sign.
  uint64_t getMagnitude(uint64_t bits) const { return bits & getNaN(); }
  bool isNegative(uint64_t bits) const { return bits & getSignBit(); }
  bool isNaN(uint64_t bits) const { return getMagnitude(bits) > getInfinity(); }
  /// Turns a subnormal into the zero of its sign.
  uint64_t flush(uint64_t bits) const {
    return bits & getInfinity() ? bits : bits & getSignBit();
  }
  /// An integer that orders as the number does, with -0 below +0.
  int64_t getKey(uint64_t bits) const {
    auto magnitude = static_cast<int64_t>(getMagnitude(bits));
    return isNegative(bits) ? ~magnitude : magnitude;
  }
};

constexpr Format kHalf = {5, 10};
constexpr Format kBFloat = {8, 7};
constexpr Format kSingle = {8, 23};
constexpr Format kDouble = {11, 52};

/// If finite, `significand` times 2 to the `exponent`.
struct Real {
  enum class Kind : uint8_t { Finite, Infinite, NaN };
  Kind kind = Kind::Finite;
  bool negative = false;
  int exponent = 0;
  Uint128 significand = 0;

  bool isNaN() const { return kind == Kind::NaN; }
  bool isInfinite() const { return kind == Kind::Infinite; }
  bool isZero() const { return kind == Kind::Finite && !significand; }
};

Real unpack(uint64_t bits, Format format);
uint64_t pack(const Real &value, Format format, Rounding rounding);

/// Takes unpacked values or their products. `rounding` only picks the sign of
/// a zero that comes from cancellation.
Real add(Real a, Real b, Rounding rounding);
// These take unpacked values.
Real multiply(const Real &a, const Real &b);
Real divide(Real a, const Real &b);
Real squareRoot(Real a);
/// A finite result has an exponent of at least 0.
Real roundToIntegral(Real a, Rounding rounding);

} // namespace tile::ptxsim

#endif // TILE_PTXSIM_SOFTFLOAT_H
