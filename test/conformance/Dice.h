//===- Dice.h - Seeded random choices ---------------------------*- C++ -*-===//

#ifndef TILE_TEST_CONFORMANCE_DICE_H
#define TILE_TEST_CONFORMANCE_DICE_H

#include "Data.h"

#include <set>

namespace tile::conformance {

/// Gives the same on every platform, which <random>'s distributions don't.
class Dice {
public:
  explicit Dice(uint64_t seed) : seed(seed) {}

  uint64_t getBits() { return getRandom(seed, rolls++); }
  int64_t below(int64_t count) { return getBits() % count; }
  bool oneIn(int64_t count) { return below(count) == 0; }
  template <typename T = int64_t>
  T among(std::initializer_list<std::type_identity_t<T>> choices) {
    return choices.begin()[below(choices.size())];
  }

  /// Near a power of two from 2^0 to 2^62.
  int64_t getLarge();
  /// Mostly small, but of any size and either sign.
  int64_t getInteger();
  ElementType getType();
  std::set<runtime::Feature> getFeatures(int64_t oneInThisMany);

private:
  uint64_t seed, rolls = 0;
};

} // namespace tile::conformance

#endif // TILE_TEST_CONFORMANCE_DICE_H
