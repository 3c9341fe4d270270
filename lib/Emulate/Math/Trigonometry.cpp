//===- Trigonometry.cpp - The circular functions and their inverses -------===//

#include "Emulate/Math/Functions.h"

#include <numbers>

using namespace mlir;

namespace tile::functions {

/// The fraction of 2 / pi, after a word of zeros.
constexpr uint64_t kTwoOverPi[] = {
    0x0000000000000000, 0xA2F9836E4E441529, 0xFC2757D1F534DDC0,
    0xDB6295993C439041, 0xFE5163ABDEBBC561, 0xB7246E3A424DD2E0,
    0x06492EEA09D1921C, 0xFE1DEB1CB129A73E, 0xE88235F52EBB4484,
    0xE99C7026B45F7E41, 0x3991D639835339F4, 0x9C845F8BBDF9283B,
    0x1FF897FFDE05980F, 0xEF2F118B5A0A6D1F, 0x6D367ECF27CB09B7,
    0x4F463F669E5FEA2D, 0x7527BAC7EBE5F17B, 0x3D0739F78A5292EA,
    0x6BFB5FB11F8D5D08, 0x56033046FC7B6BAB};

static Pair getQuarterTurns(Float like, double count) {
  return Pair::get(like, count * std::numbers::pi / 2,
                   count * 6.123233995736766e-17);
}

/// Three words of 2 / pi, from the bit whose product with a significand of this
/// exponent is worth 2. Earlier bits only add whole turns.
static Vals selectBits(Val exponent, FloatFormat format) {
  int64_t width = format.width;
  auto getWord = [&](int64_t index) {
    return width == 64 ? kTwoOverPi[index]
                       : kTwoOverPi[(index + 1) / 2] >> (index % 2 * 32);
  };
  int64_t ahead = width - 2 - format.fractionBits;
  Val first = max(exponent + (ahead - format.getBias()), 0);
  Vals words;
  for (int64_t i = 0; i < 4; ++i) {
    Val word = first.like(static_cast<int64_t>(getWord(i)));
    for (int64_t skipped = 1; skipped * width <= format.getBias() + ahead;
         ++skipped)
      word = select(first >= skipped * width, getWord(i + skipped), word);
    words.push_back(word);
  }
  Val shift = first & (width - 1);
  for (int64_t i = 0; i < 3; ++i)
    words[i] = (words[i] << shift) | (words[i + 1] >> 1 >> (width - 1 - shift));
  words.pop_back();
  return words;
}

namespace {

/// |x| = quadrant pi / 2 + rest, and the sine and cosine of the rest. The
/// quotient is found on integers, with enough bits for any float.
struct Angle {
  explicit Angle(Float x);

  Val quadrant;
  Float sine, cosine;
};

} // namespace

Angle::Angle(Float x) {
  FloatFormat format = x.getFormat();
  int width = static_cast<int>(format.width), half = width / 2;
  Float a = abs(x);
  Val exponent = a.getBits() >> format.fractionBits;
  Val significand = a.getBits() - ((exponent - 1) << format.fractionBits);
  Vals bits = selectBits(exponent, format);
  Val middle = significand * bits[1];
  Val low = middle + multiplyHigh(significand, bits[2]);
  Val high = significand * bits[0] + multiplyHigh(significand, bits[1]);
  high = high + lessUnsigned(low, middle).zext(high.getElementType());

  // As a signed number, the fraction is from the nearest quadrant.
  Val fraction = (high << 2) | (low >> (width - 2));
  Val flip = shiftRightSigned(fraction, width - 1);
  SmallVector<Float> parts;
  for (Val word : {fraction ^ flip, (low << 2) ^ flip})
    for (Val part : {word >> half, word << half >> half})
      parts.push_back(
          x.fromUnsigned(part) *
          std::ldexp(1, -half * static_cast<int>(parts.size() + 1)));
  Pair turns = addInOrder(parts[0], parts[1]);
  turns = turns + addInOrder(parts[2], parts[3]);
  Pair rest = turns * getQuarterTurns(x, 1);

  Val isSmall = a < 0.75;
  quadrant = select(isSmall, 0, (high >> (width - 2)) - flip);
  Float r = where(isSmall, a, where(flip < 0, -rest.high, rest.high));
  Float lost = where(isSmall, 0, where(flip < 0, -rest.low, rest.low));
  r = where(a < kInfinity, r, kNaN);

  Float z = -(r * r);
  int last = x.isDouble() ? 18 : 10;
  sine = r + mad(r * z, sumSeries(z, getInverseFactorials(3, last, 2)), lost);
  cosine =
      1 + mad(z, sumSeries(z, getInverseFactorials(2, last, 2)), -(r * lost));
}

/// The sine of the angle, that many quarter turns on.
static Float turn(const Angle &angle, int64_t quarters) {
  Val quadrant = angle.quadrant + quarters;
  Float value = where(ne(quadrant & 1, 0), angle.cosine, angle.sine);
  return where(ne(quadrant & 2, 0), -value, value);
}

static Float extendAsOdd(Float x, Float ofMagnitude) {
  return keepTiny(x, where(x.hasSignBit(), -ofMagnitude, ofMagnitude));
}

Float sin(Float x) { return extendAsOdd(x, turn(Angle(x), 0)); }
Float cos(Float x) { return turn(Angle(x), 1); }

Float tan(Float x) {
  Angle angle(x);
  Float sine = turn(angle, 0);
  return extendAsOdd(x, sine / turn(angle, 1));
}

/// From 0 to 1. Above a half, atan(t) = pi / 4 + atan((t - 1) / (t + 1)).
static Float atanToOne(Float t) {
  Val isHigh = t > 0.5;
  Float below = t - 1;
  Float u = where(isHigh, below / (t + 1), t), z = -(u * u);
  SmallVector<double> coefficients;
  for (int power = 3; power <= (t.isDouble() ? 51 : 23); power += 2)
    coefficients.push_back(1.0 / power);
  Float near = mad(u * z, sumSeries(z, coefficients), u);
  auto [high, low] = getQuarterTurns(t, 0.5);
  return keepTiny(t, where(isHigh, high + (near + low), near));
}

Float atan2(Float y, Float x) {
  Float a = abs(y), b = abs(x);
  Val isSteep = a > b, isLeft = x.hasSignBit();
  Float smaller = where(isSteep, b, a);
  Float t = smaller / where(isSteep, a, b);
  t = where(equals(a, 0), 0, where(equals(a, b), 1, t));
  Float angle = atanToOne(t);

  auto [high, low] = getQuarterTurns(x, 1);
  Float turns = where(isSteep, 1, x.like(2));
  Float beyond = mad(turns, low, where(isSteep & isLeft, angle, -angle));
  angle = where(isSteep | isLeft, mad(turns, high, beyond), angle);
  return where(x.isNaN() | y.isNaN(), kNaN, copySign(angle, y));
}

/// sqrt(1 - x^2). Near 1 the square would lose the difference.
static Float getOtherSide(Float x) {
  Float a = abs(x), gap = 1 - a;
  Float nearOne = mad(gap, -gap, gap * 2);
  return sqrt(where(a < 0.5, mad(a, -a, 1), nearOne));
}

Float asin(Float x) { return atan2(x, getOtherSide(x)); }
Float acos(Float x) { return atan2(getOtherSide(x), x); }

} // namespace tile::functions
