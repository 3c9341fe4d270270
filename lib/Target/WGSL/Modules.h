//===- Modules.h - A WGSL module's bindings, extensions and text -*- C++
//-*-===//

#ifndef TILE_LIB_TARGET_WGSL_MODULES_H
#define TILE_LIB_TARGET_WGSL_MODULES_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace tile::wgsl {

/// Thread code views a buffer as arrays of several types, and a WGSL variable
/// has one. WebGPU lets a buffer be bound twice only if neither binding writes.
struct View {
  mlir::BlockArgument buffer;
  mlir::Type element;
  bool isWritable, isAtomic;
};

/// One for each type that each of the kernel's buffers is accessed as, in the
/// order of their bindings.
llvm::SmallVector<View> getViews(mlir::gpu::GPUFuncOp kernel);

/// Splits accesses into words until WebGPU allows the views.
void limitViews(mlir::gpu::GPUFuncOp kernel);

/// Reports the first op or type that has no spelling.
mlir::LogicalResult verifyPrintable(mlir::gpu::GPUModuleOp module);

/// The extensions that a module needs.
bool usesSubgroups(mlir::Operation *scope);
bool usesF16(mlir::Operation *scope);

/// `module` has passed `verifyPrintable`.
std::string print(mlir::gpu::GPUModuleOp module);

} // namespace tile::wgsl

#endif // TILE_LIB_TARGET_WGSL_MODULES_H
