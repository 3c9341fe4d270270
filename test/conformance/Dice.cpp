//===- Dice.cpp - Seeded random choices -----------------------------------===//

#include "Dice.h"
#include "llvm/ADT/STLForwardCompat.h"

using namespace tile::conformance;
using namespace tile::runtime;

int64_t Dice::getLarge() {
  int64_t power = int64_t{1} << below(63);
  return power + below(3) - 1;
}

int64_t Dice::getInteger() {
  switch (below(12)) {
  case 0:
    return among({INT64_MIN, INT64_MIN + 1, INT64_MAX, (int64_t{1} << 53) + 1});
  case 1:
    return getLarge();
  case 2:
    return -getLarge();
  case 3:
    return static_cast<int64_t>(getBits());
  case 4:
    return -1;
  default:
    return below(24) - 8;
  }
}

ElementType Dice::getType() {
  return static_cast<ElementType>(
      below(llvm::to_underlying(ElementType::F64) + 1));
}

std::set<Feature> Dice::getFeatures(int64_t oneInThisMany) {
  std::set<Feature> features;
  for (int i = 0; i <= llvm::to_underlying(Feature::Software); ++i)
    if (oneIn(oneInThisMany))
      features.insert(static_cast<Feature>(i));
  return features;
}
