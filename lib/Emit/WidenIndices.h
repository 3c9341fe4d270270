//===- WidenIndices.h - An entry's `index` values as i64 --------*- C++ -*-===//

#ifndef TILE_LIB_EMIT_WIDENINDICES_H
#define TILE_LIB_EMIT_WIDENINDICES_H

#include "tile/Dialect/TileOps.h"

namespace tile {

/// Makes the function compute in `i64` what it computes in `index`. A scheduled
/// kernel's `index` is only as wide as its addresses need, which must not show.
void widenIndices(mlir::func::FuncOp function);
/// The same, but its arguments stay. An address that 32 bits don't hold becomes
/// one that is out of bounds.
void widenIndices(KernelOp kernel);

} // namespace tile

#endif // TILE_LIB_EMIT_WIDENINDICES_H
