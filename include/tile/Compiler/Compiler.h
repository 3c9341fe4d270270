//===- Compiler.h - From a module to a program ------------------*- C++ -*-===//

#ifndef TILE_COMPILER_COMPILER_H
#define TILE_COMPILER_COMPILER_H

#include "mlir/IR/BuiltinOps.h"
#include "tile/Dialect/TileAttrs.h"
#include "tile/Runtime/DeviceInfo.h"
#include "tile/Runtime/Program.h"

namespace tile {

/// The descriptions that make a program run on every device of `target`, which
/// is "cpu", "cuda", "vulkan" or "webgpu". The best comes first, and the last
/// needs the fewest optional features. `arch` is CUDA's oldest architecture, by
/// default sm_75. For "cpu" it is a list of instruction sets, such as
/// "avx2,sse2", and by default this machine's.
llvm::Expected<llvm::SmallVector<TargetAttr>>
getPortableTargets(mlir::MLIRContext *context, llvm::StringRef target,
                   llvm::StringRef arch = "");

/// The description of one device, which folds the guards that depend on it.
TargetAttr getDeviceTarget(mlir::MLIRContext *context,
                           const runtime::DeviceInfo &device);

struct CompileOptions {
  /// Each entry gets one plan per description. All are of one back end.
  llvm::SmallVector<TargetAttr> targets;
  /// The function or kernel to compile; every public one if empty.
  std::string entry;
  /// "auto", a mapping's name, or the text of a `#tile.schedule`.
  std::string schedule = "auto";
  /// Replaces each description's own, unless it is null.
  TuningAttr tuning;
  /// Lets a device that flushes subnormals do so in sums and products to
  /// nearest, which are then its own instructions.
  bool deviceSubnormals = false;
  /// Without it, each op is a pass over memory of its own.
  bool fuses = true;
  /// Puts all of a description's kernels in one module, as a CPU's always are.
  bool singleModule = false;
  /// Gives each "cpu" module LLVM IR, to be read, in place of object code.
  bool emitsText = false;
  /// The room for what one launch of a kernel prints.
  int64_t printBytes = runtime::kDefaultPrintBytes;
  /// Where to write a file for `tile-opt --run-reproducer`, if a pass fails or
  /// crashes. It makes LLVM handle the process's signals.
  std::string reproducer = {};
  /// As `CompileRequest::only`.
  std::vector<int64_t> only = {};
};

/// Compiles `module`, which it leaves as it is. A failure is reported as a
/// diagnostic.
mlir::FailureOr<runtime::Program> compile(mlir::ModuleOp module,
                                          const CompileOptions &options);

} // namespace tile

#endif // TILE_COMPILER_COMPILER_H
