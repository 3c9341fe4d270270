//===- Pipelines.h - The passes, in order -----------------------*- C++ -*-===//

#ifndef TILE_COMPILER_PIPELINES_H
#define TILE_COMPILER_PIPELINES_H

#include "mlir/Pass/PassManager.h"
#include "tile/Dialect/TileAttrs.h"

namespace tile {

/// From a module with a `tile.target` to launch plans and the thread code that
/// the target can run as it is. `printBytes` is as in `CompileOptions`.
void buildThreadCodePipeline(mlir::OpPassManager &pm, llvm::StringRef schedule,
                             bool singleModule, int64_t printBytes);

/// The same for a target with vectors, whose workgroup is one thread.
void buildVectorCodePipeline(mlir::OpPassManager &pm, llvm::StringRef schedule,
                             int64_t printBytes);

/// Registers `tile-to-host`, `tile-to-nvvm`, `tile-to-spirv` and
/// `tile-to-wgsl`.
void registerPipelines();

} // namespace tile

#endif // TILE_COMPILER_PIPELINES_H
