//===- Kernels.h - What the lowerings of tile kernels share -----*- C++ -*-===//
//
// A kernel's tiles are either distributed over threads or held in vectors. Both
// ways it becomes a `gpu.func`.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_LOWER_KERNELS_H
#define TILE_LIB_LOWER_KERNELS_H

#include "Support/Emitter.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "tile/Dialect/TileOps.h"

namespace tile {

/// Saturates, so that an absurd tile is refused and doesn't overflow.
uint64_t countElements(mlir::Value tile);
mlir::LogicalResult checkTileSize(mlir::Location loc, uint64_t elements);
mlir::LogicalResult checkWorkgroupMemory(KernelOp kernel, int64_t bytes,
                                         TargetAttr target);
/// Checks that a kernel may have `op`, once its reductions are expanded.
mlir::LogicalResult verifyExpanded(mlir::Operation *op);
/// Whether `op` has no form on single vectors.
bool needsSplitting(mlir::Operation *op);
bool isDivision(mlir::Operation *op);
/// The row-major index, as `i32`, of the tile's element that is nearest to
/// `coordinates`.
Val getFlatIndex(Emitter &e, llvm::ArrayRef<Val> coordinates,
                 llvm::ArrayRef<int64_t> shape);

/// Buffers and then scalars, which is every target's order.
llvm::SmallVector<mlir::Value> toCallingOrder(mlir::ValueRange values);
/// Leaves `e` at the start of its body.
mlir::gpu::GPUFuncOp createKernelFunction(Emitter &e, llvm::StringRef name,
                                          mlir::TypeRange arguments,
                                          int32_t workgroupSize);

/// Gives the `gpu.module` of that name, which it creates when first asked.
using GetModule = llvm::function_ref<mlir::gpu::GPUModuleOp(llvm::StringRef)>;
/// Replaces each kernel by the function that `lower` builds, in the module that
/// it returns. That is null after an error.
mlir::LogicalResult moveKernels(
    mlir::ModuleOp module,
    llvm::function_ref<mlir::gpu::GPUModuleOp(KernelOp, GetModule)> lower);

} // namespace tile

#endif // TILE_LIB_LOWER_KERNELS_H
