//===- ScalarRegion.h - The rule for regions on elements --------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_SCALARREGION_H
#define TILE_LIB_DIALECT_SCALARREGION_H

#include "mlir/IR/Operation.h"

namespace tile {

/// Checks that the region of `op` takes an element of each of `tensors`, yields
/// an element of each of the op's results, and is pure scalar code.
mlir::LogicalResult verifyScalarRegion(mlir::Operation *op,
                                       mlir::ValueRange tensors);

} // namespace tile

#endif // TILE_LIB_DIALECT_SCALARREGION_H
