//===- CodeGen.h - From the LLVM dialect to machine code --------*- C++ -*-===//

#ifndef TILE_LIB_TARGET_HOST_CODEGEN_H
#define TILE_LIB_TARGET_HOST_CODEGEN_H

#include "mlir/IR/Operation.h"

namespace llvm {
class Module;
class TargetMachine;
class Triple;
} // namespace llvm

namespace tile {

llvm::Expected<std::unique_ptr<llvm::TargetMachine>>
createMachine(const llvm::Triple &triple, llvm::StringRef processor);
llvm::Expected<std::string> emitObject(llvm::Module &module,
                                       llvm::TargetMachine &machine);

/// A relocatable object for the processor, or with `asText` the optimised LLVM
/// IR.
mlir::FailureOr<std::string> generateCode(mlir::Operation *module,
                                          llvm::StringRef triple,
                                          llvm::StringRef processor,
                                          bool asText);

} // namespace tile

#endif // TILE_LIB_TARGET_HOST_CODEGEN_H
