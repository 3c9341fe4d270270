//===- Walk.h - Walks that several passes make ------------------*- C++ -*-===//

#ifndef TILE_LIB_SUPPORT_WALK_H
#define TILE_LIB_SUPPORT_WALK_H

#include "mlir/IR/BuiltinTypeInterfaces.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Operation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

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

/// Erases what nothing uses, and then what only that used.
inline void eraseDeadOps(mlir::Operation *scope) {
  scope->walk<mlir::WalkOrder::PostOrder, mlir::ReverseIterator>(
      [&](mlir::Operation *op) {
        if (op != scope && mlir::isOpTriviallyDead(op))
          op->erase();
      });
}

/// Checks the constant axis of each `DimOp`, as its own verifier doesn't.
template <typename DimOp>
mlir::LogicalResult verifyAxes(mlir::Operation *scope) {
  return tryEachOp(scope, [](mlir::Operation *op) -> mlir::LogicalResult {
    auto dim = llvm::dyn_cast<DimOp>(op);
    std::optional<int64_t> axis = dim ? dim.getConstantIndex() : std::nullopt;
    if (!axis)
      return mlir::success();
    auto type = llvm::cast<mlir::ShapedType>(dim.getSource().getType());
    if (!type.hasRank() || (*axis >= 0 && *axis < type.getRank()))
      return mlir::success();
    return op->emitOpError("axis ")
           << *axis << " is out of range for rank " << type.getRank();
  });
}

} // namespace tile

#endif // TILE_LIB_SUPPORT_WALK_H
