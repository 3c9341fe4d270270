//===- Walk.h - Walks that stop early ---------------------------*- C++ -*-===//

#ifndef TILE_LIB_SUPPORT_WALK_H
#define TILE_LIB_SUPPORT_WALK_H

#include "mlir/IR/Operation.h"

namespace tile {

/// Whether `test` holds for an op in `scope`, which is a block or an op. An op
/// is in itself.
template <typename Scope>
bool containsOp(Scope scope, llvm::function_ref<bool(mlir::Operation *)> test) {
  auto visit = [&](mlir::Operation *op) {
    return mlir::WalkResult(mlir::failure(test(op)));
  };
  return scope->walk(visit).wasInterrupted();
}

/// Calls `visit` on the same ops, in post-order, until it fails.
template <typename Scope>
mlir::LogicalResult
tryEachOp(Scope scope,
          llvm::function_ref<mlir::LogicalResult(mlir::Operation *)> visit) {
  return mlir::failure(containsOp(
      scope, [&](mlir::Operation *op) { return failed(visit(op)); }));
}

} // namespace tile

#endif // TILE_LIB_SUPPORT_WALK_H
