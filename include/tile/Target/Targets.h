//===- Targets.h - Each back end's descriptions and binaries ----*- C++ -*-===//

#ifndef TILE_TARGET_TARGETS_H
#define TILE_TARGET_TARGETS_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "tile/Dialect/TileAttrs.h"
#include "tile/Runtime/DeviceInfo.h"
#include "llvm/Support/Error.h"

namespace tile {

/// All that is particular to one back end.
struct Backend {
  llvm::StringLiteral name;
  /// Descriptions that between them cover every device, best first.
  llvm::Expected<llvm::SmallVector<TargetAttr>> (*describeAll)(
      mlir::MLIRContext *context, llvm::StringRef arch);
  TargetAttr (*describe)(mlir::MLIRContext *context,
                         const runtime::DeviceInfo &device);
  /// The pass that lowers a `gpu.module` of thread or vector code.
  std::unique_ptr<mlir::Pass> (*createLowering)();
  /// The code of a lowered module, and the features that it declares. It may
  /// add to the descriptions of the module's kernels. With `asText`, it is
  /// text if the back end's compiler has such a form of it.
  mlir::FailureOr<runtime::Module> (*serialize)(
      mlir::gpu::GPUModuleOp module, TargetAttr target,
      llvm::MutableArrayRef<runtime::Kernel> kernels, bool asText);
};

const Backend &getCpuBackend();
const Backend &getCudaBackend();
const Backend &getVulkanBackend();
const Backend &getWebGpuBackend();

/// For a device that emulates a GPU on the CPU.
TuningAttr getSoftwareTuning(mlir::MLIRContext *context);

llvm::Expected<const Backend &> findBackend(llvm::StringRef name);

} // namespace tile

#endif // TILE_TARGET_TARGETS_H
