//===- WidenIndices.h - A function's `index` values as i64 ------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_SCHEDULE_WIDENINDICES_H
#define TILE_LIB_CONVERSION_SCHEDULE_WIDENINDICES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tile {

/// Makes the function compute in `i64` what it computes in `index`. A scheduled
/// kernel's `index` is only as wide as its addresses need, which must not show.
void widenIndices(mlir::func::FuncOp function);

} // namespace tile

#endif // TILE_LIB_CONVERSION_SCHEDULE_WIDENINDICES_H
