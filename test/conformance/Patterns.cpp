//===- Patterns.cpp - Data that shows a reduction's mistakes --------------===//

#include "Patterns.h"

#include <cmath>

using namespace tile;
using namespace tile::conformance;

static uint64_t getNoise(Place place) {
  return getRandom(place.line, place.position);
}

static uint64_t getMask(ElementType type) {
  return llvm::maxUIntN(getBitWidth(type));
}

/// First, last, middle or anywhere.
static int64_t pickPosition(Place place, int64_t turn) {
  const int64_t choices[] = {
      0, place.length - 1, place.length / 2,
      static_cast<int64_t>(getRandom(place.line, -1) % place.length)};
  return choices[turn % 4];
}

/// The length takes part so that a lone line isn't always decided in one place.
static int64_t getDecidingPosition(Place place) {
  return pickPosition(place, place.line + place.length);
}

static uint64_t getTerm(ElementType type, Place place) {
  uint64_t noise = getNoise(place);
  if (type == ElementType::I1)
    return noise % 8 != 0;
  if (!isFloat(type))
    return std::max<uint64_t>(noise & getMask(type), 1);
  // Up to 2^22 of these add exactly in f32, and their mean of zero keeps the
  // sum small enough to show in a half.
  int magnitude = static_cast<int>(noise % 4) + 1;
  return Number(noise & 4 ? magnitude : -magnitude).encode(type);
}

static uint64_t getFactor(ElementType type, Place place) {
  // Odd numbers never multiply to zero, however they wrap.
  if (!isFloat(type))
    return (getNoise(place) | 1) & getMask(type);
  double magnitude = place.position == pickPosition(place, 0)   ? 3
                     : place.position == pickPosition(place, 1) ? 5
                     : place.position == pickPosition(place, 2) ? 0.25
                     : place.position == pickPosition(place, 3) ? 2
                                                                : 1;
  return Number(getNoise(place) & 1 ? magnitude : -magnitude).encode(type);
}

/// Zeros, with a bit set in each of a few places.
static uint64_t getSparseBits(ElementType type, Place place) {
  if (type == ElementType::I1)
    return place.line % 5 != 4 && place.position == getDecidingPosition(place);
  for (int turn = 0; turn < 4; ++turn)
    if (place.position == pickPosition(place, turn))
      return uint64_t{1} << getNoise(place) % getBitWidth(type);
  return 0;
}

static uint64_t getContender(ElementType type, Place place, bool wantsLargest,
                             bool isUnsigned) {
  // Every third line has the winner again, later.
  int64_t first = getDecidingPosition(place);
  bool wins = place.position == first ||
              (place.line % 3 == 0 && place.position > first &&
               getNoise(place) % 16 == 0);
  if (type == ElementType::I1)
    return (wins && place.line % 5 != 4) == wantsLargest;

  // The losers are beyond zero, so padding with zeros would win. An unsigned
  // winner is across the sign bit from them, as is every other signed one.
  int64_t losing = wantsLargest != isUnsigned ? -1 : 1;
  uint64_t noise = wins ? getRandom(place.line, -2) : getNoise(place);
  int64_t value = losing * static_cast<int64_t>(37 + noise % 64);
  if (wins)
    value = (isUnsigned || place.line % 2 ? -losing : losing) *
            static_cast<int64_t>(5 + noise % 16);
  // On most lines, wide integers differ in their top byte and have noise below.
  unsigned shift =
      isFloat(type) || place.line % 7 == 6 ? 0 : getBitWidth(type) - 8;
  uint64_t below = (noise >> 8) & llvm::maskTrailingOnes<uint64_t>(shift);
  return (Number(value).encode(type) << shift | below) & getMask(type);
}

Pattern conformance::getTellingPattern(Kind kind, bool isUnsigned) {
  return [=](ElementType type, Place place) -> uint64_t {
    switch (kind) {
    case Kind::Prod:
      return type == ElementType::I1 ? getSparseBits(type, place) ^ 1
                                     : getFactor(type, place);
    case Kind::Min:
    case Kind::ArgMin:
      return getContender(type, place, /*wantsLargest=*/false, isUnsigned);
    case Kind::Max:
    case Kind::ArgMax:
      return getContender(type, place, /*wantsLargest=*/true, isUnsigned);
    case Kind::And:
      return getSparseBits(type, place) ^ getMask(type);
    case Kind::Or:
      return getSparseBits(type, place);
    default:
      return getTerm(type, place);
    }
  };
}

Pattern conformance::getSpecialPattern() {
  return [](ElementType type, Place place) {
    int64_t pair = place.line % kSpecialLines / 3;
    bool isPlanted = place.position == pickPosition(place, place.line % 3);
    if (!isFloat(type)) {
      uint64_t largest = getMask(type) >> 1;
      const uint64_t extremes[] = {0, getMask(type), largest, largest + 1};
      return extremes[isPlanted ? pair % 4 : pair / 4];
    }
    // Each is a line's usual value, and the one that is planted in it.
    static constexpr double pairs[kSpecialLines / 3][2] = {
        {1, kNaN},    {1, -kNaN},     {1, kInf},     {1, -kInf},
        {-0.0, -0.0}, {-0.0, 0.0},    {0.0, -0.0},   {1, 1},
        {kNaN, 1},    {kNaN, kInf},   {kNaN, -kInf}, {kNaN, -kNaN},
        {kInf, kInf}, {-kInf, -kInf}, {kInf, -kInf}, {-kInf, kNaN}};
    return Number(pairs[pair][isPlanted]).encode(type);
  };
}

uint64_t conformance::drawFinite(ElementType type, uint64_t line,
                                 uint64_t position, double share) {
  uint64_t random = getRandom(line + 1, position);
  auto end = static_cast<uint64_t>(Number(kInf).encode(type) * share);
  return (random >> 1) % end | (random & 1 ? Number(-0.0).encode(type) : 0);
}

uint64_t conformance::drawCancelling(ElementType type, Place place) {
  int64_t mirrored = place.length - 1 - place.position;
  int64_t pair = std::min(place.position, mirrored);
  if (pair % 3 == 2 || mirrored == place.position)
    return drawFinite(type, place.line, place.position,
                      0.1 * (1 + place.line % 4));
  return drawFinite(type, place.line, pair, 1) ^
         (pair == mirrored ? Number(-0.0).encode(type) : 0);
}

uint64_t conformance::drawAnySize(ElementType type, Place at) {
  int most = llvm::APFloat::semanticsMaxExponent(getSemantics(type));
  int64_t turn = at.line + (at.line % 7 == 5 && 2 * at.position > at.length);
  int exponent = -most - 8 + static_cast<int>(turn * 37 % (2 * most + 8));
  double noise = static_cast<double>(getRandom(at.line, at.position) % 1024);
  double value = at.line % 7 == 3   ? 0
                 : at.line % 7 == 4 ? 1.1
                                    : 1 + noise / 1024;
  return Number(std::ldexp(value, exponent)).encode(type);
}
