//===- Scheduler.h - From a function to a launch plan -----------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_SCHEDULE_SCHEDULER_H
#define TILE_LIB_CONVERSION_SCHEDULE_SCHEDULER_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "tile/Dialect/TileAttrs.h"

namespace tile {

/// Puts a plan of the same name, and its kernels, beside `function`.
mlir::LogicalResult scheduleFunction(mlir::func::FuncOp function,
                                     TargetAttr target, Schedule schedule,
                                     bool fuses);

} // namespace tile

#endif // TILE_LIB_CONVERSION_SCHEDULE_SCHEDULER_H
