//===- Fusion.h - Which ops share a pass over memory ------------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_SCHEDULE_FUSION_H
#define TILE_LIB_CONVERSION_SCHEDULE_FUSION_H

#include "Conversion/Schedule/Shapes.h"

namespace tile {

/// What one pass computes. Whatever lies between that and the tensors in memory
/// is computed on the way.
struct Group {
  /// A tensor that is stored as it is computed.
  struct Copy {
    mlir::Value value;
    /// The function's result that it is for. Otherwise later groups read it.
    std::optional<unsigned> result;
  };

  /// They have the same axes. Their operands and the copies have one shape.
  llvm::SmallVector<mlir::Operation *> reductions;
  llvm::SmallVector<Copy> copies;
  /// What is stored of the reductions' results, and of the element-wise work on
  /// them.
  llvm::SmallVector<mlir::Value> results;

  /// The reductions' operands, and then the copies.
  llvm::SmallVector<mlir::Value> getRoots() const;
};

/// Of a `tile.reduce` or a `tile.unrounded_sum`.
llvm::SmallVector<bool> getReducedAxes(mlir::Operation *reduction);

/// The groups, in an order in which they can run. Without `fuses`, each has one
/// op.
std::vector<Group> formGroups(mlir::func::FuncOp function, const Shapes &shapes,
                              TargetAttr target, bool fuses);

} // namespace tile

#endif // TILE_LIB_CONVERSION_SCHEDULE_FUSION_H
