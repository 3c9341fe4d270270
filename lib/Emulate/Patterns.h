//===- Patterns.h - Greedy rewriting, in linear time ------------*- C++ -*-===//

#ifndef TILE_LIB_EMULATE_PATTERNS_H
#define TILE_LIB_EMULATE_PATTERNS_H

#include "mlir/Rewrite/FrozenRewritePatternSet.h"

namespace tile {

/// As `applyPatternsGreedily`, which after each rewrite looks through all the
/// regions around it, to see whether their ops are dead. So this first takes
/// each long block alone.
void applyPatternsByBlock(mlir::Operation *root,
                          const mlir::FrozenRewritePatternSet &patterns);

} // namespace tile

#endif // TILE_LIB_EMULATE_PATTERNS_H
