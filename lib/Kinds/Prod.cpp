//===- Prod.cpp - The kind `prod` -----------------------------------------===//

#include "Kinds/Plain.h"

using namespace mlir;
using namespace tile;

template <>
std::unique_ptr<Combiner> tile::makeCombiner<Kind::Prod>(const Reduction &r,
                                                         TargetAttr target,
                                                         unsigned) {
  if (r.elementType.isInteger())
    return getIntegerCombiner(r, target, 1, operator*);
  return std::make_unique<RoundingCombiner<MulFOp>>(r, target, 1.0);
}
