//===- Bitwise.cpp - The kinds `and`, `or` and `xor` ----------------------===//

#include "Kinds/Plain.h"

using namespace mlir;
using namespace tile;

template <>
std::unique_ptr<Combiner>
tile::makeCombiner<Kind::And>(const Reduction &r, TargetAttr target, unsigned) {
  return getIntegerCombiner(r, target, -1, operator&, /*settled=*/0);
}

template <>
std::unique_ptr<Combiner>
tile::makeCombiner<Kind::Or>(const Reduction &r, TargetAttr target, unsigned) {
  int64_t ones =
      r.isUnsigned ? llvm::maxUIntN(r.elementType.getIntOrFloatBitWidth()) : -1;
  return getIntegerCombiner(r, target, 0, operator|, /*settled=*/ones);
}

template <>
std::unique_ptr<Combiner>
tile::makeCombiner<Kind::Xor>(const Reduction &r, TargetAttr target, unsigned) {
  return getIntegerCombiner(r, target, 0, operator^);
}
