//===- LoopNest.h - A linalg op's loops, as whole tensors -------*- C++ -*-===//

#ifndef TILE_LIB_FRONTEND_IMPORT_LOOPNEST_H
#define TILE_LIB_FRONTEND_IMPORT_LOOPNEST_H

#include "Support/Emitter.h"

namespace mlir::linalg {
class LinalgOp;
} // namespace mlir::linalg

namespace tile {

/// Builds the op's results, or reports why it can't.
mlir::FailureOr<llvm::SmallVector<mlir::Value>>
importLoopNest(Emitter &e, mlir::linalg::LinalgOp op);

} // namespace tile

#endif // TILE_LIB_FRONTEND_IMPORT_LOOPNEST_H
