//===- Pipelines.h - The passes, in order -----------------------*- C++ -*-===//

#ifndef TILE_COMPILER_PIPELINES_H
#define TILE_COMPILER_PIPELINES_H

#include "mlir/Pass/PassManager.h"
#include "tile/Conversion/Passes.h"

namespace tile {

/// From a module with a `tile.target` to launch plans, and the
/// thread code or vector code that the target can run as it is.
void buildSharedPipeline(mlir::OpPassManager &pm, bool hasVectors,
                         const SchedulePassOptions &scheduling,
                         int64_t printBytes, bool singleModule = false,
                         llvm::ArrayRef<int64_t> only = {});

/// Registers `tile-to-host`, `tile-to-nvvm`, `tile-to-spirv` and
/// `tile-to-wgsl`.
void registerPipelines();

} // namespace tile

#endif // TILE_COMPILER_PIPELINES_H
