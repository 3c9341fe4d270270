//===- Exponentials.cpp - Powers of e, and the hyperbolic functions -------===//
//
// Each takes a power of two out of the result, and sums a series for the rest.
//
//===----------------------------------------------------------------------===//

#include "Emulate/Math/Functions.h"
#include "Support/Rounding.h"

#include <numbers>

using namespace mlir;
using std::numbers::ln2;
using std::numbers::log2e;

namespace tile::functions {
namespace {

/// A whole number, which is also in the low bits of an integer, with twice the
/// bias and `more`. A float this large has no bits left for a fraction.
struct Exponent {
  Exponent(Float x, double factor, int64_t more = 0) {
    FloatFormat format = x.getFormat();
    Float large =
        x.like(std::ldexp(1.5, static_cast<int>(format.fractionBits)) +
               static_cast<double>(2 * format.getBias() + more));
    Float sum = mad(x, factor, large);
    whole = sum - large;
    biased = sum.getBits();
    value = biased - large.getBits();
  }

  Float whole;
  Val biased, value;
};

/// x = exponent ln 2 + rest. The first product and difference are exact.
struct Reduced {
  explicit Reduced(Float x, int64_t more = 0) : exponent(x, log2e, more) {
    head = mad(exponent.whole, -2839.0 / 4096, x);
    // An `f64` needs more of ln 2 than two parts have, in large multiples.
    if (x.isDouble())
      head = mad(exponent.whole, -0x1.0bfbe8p-15, head);
    restOfLn2 =
        x.isDouble() ? 1.6465949582897081281e-12 : 3.194618494530941723e-5;
  }
  Float getRest() const { return mad(exponent.whole, -restOfLn2, head); }

  Exponent exponent;
  Float head;
  double restOfLn2;
};

} // namespace

/// To just beyond where the power is 0, or half of it is infinite.
static Float clampExponent(Float x, double unit) {
  FloatFormat format = x.getFormat();
  auto bias = static_cast<double>(format.getBias());
  return clamp(x, -(bias + format.fractionBits + 3) * unit,
               (bias + 2.25) * unit);
}

/// From that of x^first. Within ln(2) / 2 of zero, the terms left out are under
/// 1/8 ulp.
static Float sumExpSeries(Float x, int first) {
  return sumSeries(x, getInverseFactorials(first, x.isDouble() ? 13 : 7, 1));
}

static Float getPowerOfTwo(Float like, Val biased) {
  return like.withBits(biased << like.getFormat().fractionBits);
}

/// `x * 2^(exponent + more)`, for a normal number above zero, or NaN.
static Float scale(Float x, const Exponent &exponent, int64_t more = 0) {
  if (!x.getTarget().isLoose()) {
    // In two steps, so that only the second can overflow or underflow.
    Val biased = exponent.biased + more, half = biased >> 1;
    Float partial = x * getPowerOfTwo(x, half);
    return partial * getPowerOfTwo(x, biased - half);
  }
  FloatFormat format = x.getFormat();
  Unpacked parts(x.getBits(), format);
  Unrounded scaled = {
      x.getEmitter().boolean(false), parts.exponent + exponent.value + more,
      parts.significand << (format.width - 2 - format.fractionBits)};
  return where(
      x.isNaN(), x,
      x.withBits(scaled.denormalize().round(format, Rounding::ToNearestEven)));
}

/// `e^x * 2^more`.
static Float expScaled(Float x, int64_t more) {
  Reduced reduced(clampExponent(x, ln2));
  return scale(sumExpSeries(reduced.getRest(), 0), reduced.exponent, more);
}

Float exp(Float x) { return expScaled(x, 0); }

/// Nothing can overflow, so one product scales it. The series is scaled down,
/// which keeps the power of two normal.
Float expBelowZero(Float x) {
  constexpr int shift = 64;
  FloatFormat format = x.getFormat();
  double least =
      -(static_cast<double>(format.getBias()) + format.fractionBits + 3) * ln2;
  Reduced reduced(where(x < least, least, x), shift - format.getBias());
  // For `f32`, these have the least greatest error, a relative 1.6 * 2^-24.
  SmallVector<double> series =
      x.isDouble() ? getInverseFactorials(0, 13, 1)
                   : SmallVector<double>{1,          0.9999997,   0.49999148,
                                         0.16667637, 0.041898023, 0.008290297};
  for (double &coefficient : series)
    coefficient = std::ldexp(coefficient, -shift);
  Float rest = sumSeries(reduced.getRest(), series);
  return rest * getPowerOfTwo(x, reduced.exponent.biased);
}

Float exp2(Float x) {
  x = clampExponent(x, 1);
  Exponent exponent(x, 1);
  return scale(sumExpSeries((x - exponent.whole) * ln2, 0), exponent);
}

/// The leading terms are summed without loss, so a power that a float holds,
/// such as 3^2, comes out exactly.
Float exp(Pair x, Float factor) {
  Float clamped = clampExponent(x.high, ln2);
  Reduced reduced(clamped);
  auto [high, low] =
      addExactly(reduced.head, mad(reduced.exponent.whole, -reduced.restOfLn2,
                                   where(equals(clamped, x.high), x.low, 0)));
  Pair leading = addInOrder(high.like(1), high);
  Float others = mad(sumExpSeries(high, 2), high * high, mad(low, high, low));
  Float power = leading.high + (leading.low + others);
  return scale(factor ? power * factor : power, reduced.exponent);
}

Float expm1(Float x) {
  FloatFormat format = x.getFormat();
  Reduced reduced(clamp(x, -(format.fractionBits + 3.0) * ln2,
                        (static_cast<double>(format.getBias()) + 1.25) * ln2));
  // Half of the largest power of two is finite.
  Float half =
      getPowerOfTwo(x, reduced.exponent.biased - (format.getBias() + 1));
  Float rest = reduced.getRest();
  Float near = mad(sumExpSeries(rest, 2), rest * rest, rest);
  Float far = mad(near, half, half - 0.5) * 2;
  return keepTiny(x, where(equals(half, 0.5), near, far));
}

/// Halves of e^|x| and of its inverse.
static std::pair<Float, Float> getHalfPowers(Float x) {
  Float half = expScaled(abs(x), -1);
  return {half, 0.25 / half};
}

Float sinh(Float x) {
  auto [grown, shrunk] = getHalfPowers(x);
  Float square = x * x;
  Float series =
      sumSeries(square, getInverseFactorials(3, x.isDouble() ? 19 : 11, 2));
  Float near = keepTiny(x, mad(x * square, series, x));
  return where(abs(x) < 1, near, copySign(grown - shrunk, x));
}

Float cosh(Float x) {
  auto [grown, shrunk] = getHalfPowers(x);
  return grown + shrunk;
}

Float tanh(Float x) {
  Float magnitude = clamp(abs(x), 0, 20);
  Float grown = expm1(magnitude + magnitude);
  Float result = copySign(grown / (grown + 2), x);
  return x.getTarget().isLoose() ? keepTiny(x, result) : result;
}

} // namespace tile::functions
