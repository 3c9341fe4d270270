//===- Logarithms.cpp - Logarithms, and the inverse hyperbolics -----------===//
//
// Each takes a power of two out of the argument, and sums a series for the
// rest.
//
//===----------------------------------------------------------------------===//

#include "Emulate/Math/Functions.h"

#include <numbers>

using namespace mlir;

namespace tile::functions {
namespace {

/// x = 2^exponent (1 + f), with 1 + f within a factor of sqrt(2) of 1.
struct Split {
  explicit Split(Float x) {
    FloatFormat format = x.getFormat();
    int64_t fraction = format.fractionBits, lowest = 1 - format.getBias();
    Val isSubnormal = x < std::ldexp(1, static_cast<int>(lowest));
    // This is its multiple of the smallest normal number, and can't be flushed.
    Float multiple = x.withBits(x.getBits() | x.like(1).getBits()) - 1;
    Val bits = where(isSubnormal, multiple, x).getBits();
    Val whole = shiftRightSigned(
        bits - x.like(std::numbers::sqrt2 / 2).getBits(), fraction);
    f = x.withBits(bits - (whole << fraction)) - 1;
    whole = whole.sext(x.getEmitter().getI32Type());
    exponent = x.fromSigned(select(isSubnormal, whole + lowest, whole));
  }

  Float exponent, f;
};

} // namespace

/// 2/first + 2 z/(first + 2) + ... + 2 z^n/last.
static Float sumOddSeries(Float z, int first, int last) {
  SmallVector<double> coefficients;
  for (int power = first; power <= last; power += 2)
    coefficients.push_back(2.0 / power);
  return sumSeries(z, coefficients);
}

/// With s = f / (2 + f),
/// log(1 + f) = 2 atanh(s) = f - s (f - 2 s^2 / 3 - 2 s^4 / 5 - ...).
static Float logNearOne(Float f) {
  Float s = estimateQuotient(f, f + 2), z = s * s;
  return mad(s, sumOddSeries(z, 3, f.isDouble() ? 21 : 9) * z - f, f);
}

/// The first part of ln 2 is so short that its product is exact.
static Float join(Float exponent, Float f) {
  return mad(exponent, 2839.0 / 4096,
             mad(exponent, 3.194618494530941723e-5, logNearOne(f)));
}

static Float keepSpecials(Float x, Float logarithm) {
  logarithm = where(x < kInfinity, logarithm, x);
  logarithm = where(equals(x, 0), -kInfinity, logarithm);
  return where(x < 0, kNaN, logarithm);
}

Float log(Float x) {
  auto [exponent, f] = Split(x);
  return keepSpecials(x, join(exponent, f));
}

Float log2(Float x) {
  auto [exponent, f] = Split(x);
  return keepSpecials(x, mad(logNearOne(f), std::numbers::log2e, exponent));
}

/// log(1 + f) = 2 s + s^3 (2/3 + 2 s^2 / 5 + ...).
Pair logAsPair(Float x) {
  auto [exponent, f] = Split(x);
  Float zero = x.like(0);
  Pair s = f / addInOrder(x.like(2), f), z = s * s;
  Pair cube = s * z;
  Float tail = z.high * sumOddSeries(z.high, 5, x.isDouble() ? 25 : 15);
  Pair series = Pair::get(x, 2.0 / 3, 3.700743415417188e-17) + Pair{tail, zero};
  Pair ofFraction = Pair{s.high * 2, s.low * 2} + cube * series;
  Pair ln2 = Pair::get(x, std::numbers::ln2, 2.3190468138462996e-17);
  return Pair{exponent, zero} * ln2 + ofFraction;
}

/// With the extra bits, that of a power of ten is whole.
Float log10(Float x) {
  Pair factor = Pair::get(x, std::numbers::log10e, 1.098319650216765e-17);
  return keepSpecials(x, (logAsPair(x) * factor).high);
}

/// log(1 + x), and ln 2 more where `isDoubled`. Near zero, the sum would lose
/// most of the argument's bits.
static Float logOfSum(Float x, Val isDoubled = {}) {
  Float sum = x + 1;
  auto [exponent, f] = Split(sum);
  f = where(equals(exponent, 0), x, f);
  if (isDoubled)
    exponent = where(isDoubled, exponent + 1, exponent);
  return keepSpecials(sum, join(exponent, f));
}

Float log1p(Float x) { return keepTiny(x, logOfSum(x)); }

/// Beyond this, both are log(2 x), and x^2 may overflow.
constexpr double kLarge = 0x1p60;

Float asinh(Float x) {
  Float a = abs(x), square = a * a;
  Float near = a + square / (1 + sqrt(1 + square));
  Val isLarge = a > kLarge;
  return keepTiny(x, copySign(logOfSum(where(isLarge, a, near), isLarge), x));
}

Float acosh(Float x) {
  Float t = x - 1;
  Float near = t + sqrt(mad(t, t, t * 2));
  Val isLarge = x > kLarge;
  return where(x < 1, kNaN, logOfSum(where(isLarge, x, near), isLarge));
}

Float atanh(Float x) {
  Float a = abs(x), twice = a * 2;
  return keepTiny(x, copySign(logOfSum(twice / (1 - a)) * 0.5, x));
}

} // namespace tile::functions
