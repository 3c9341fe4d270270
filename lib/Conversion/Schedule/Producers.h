//===- Producers.h - Element-wise ops, done as tiles are loaded -*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_SCHEDULE_PRODUCERS_H
#define TILE_LIB_CONVERSION_SCHEDULE_PRODUCERS_H

#include "Conversion/Schedule/PlanBuilder.h"

namespace tile {

/// Whether `op` can be done on tiles of its operands, as they are loaded.
bool isFusible(mlir::Operation *op);

/// The element-wise ops between some values and the tensors in memory.
class Producers {
public:
  Producers(mlir::ValueRange roots,
            const llvm::DenseMap<mlir::Value, Tensor> &inMemory);

  llvm::ArrayRef<mlir::Value> getLeaves() const { return leaves; }
  llvm::ArrayRef<mlir::Operation *> getOps() const { return ops; }
  /// Tiles of the roots, given tiles of the leaves, or of anything if there are
  /// no leaves.
  Vals operator()(const Vals &tiles) const;

private:
  llvm::SmallVector<mlir::Value> roots, leaves;
  llvm::SmallVector<mlir::Operation *> ops;
};

} // namespace tile

#endif // TILE_LIB_CONVERSION_SCHEDULE_PRODUCERS_H
