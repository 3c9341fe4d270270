//===- jit.cpp - A compiler of which Tile is one stage --------------------===//
//
// usage: jit FILE [DEVICE]
//
// It runs the file's `main`. Tile does the reductions on the device, and
// upstream the rest. With no device, upstream does everything.
//
//===----------------------------------------------------------------------===//

#include "mlir/ExecutionEngine/ExecutionEngine.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/Passes.h"
#include "tile/Compiler/Registration.h"
#include "tile/Conversion/Passes.h"
#include "llvm/Support/TargetSelect.h"

static constexpr llvm::StringLiteral kToLLVM =
    "one-shot-bufferize{bufferize-function-boundaries "
    "allow-return-allocs-from-loops}, buffer-deallocation-pipeline,"
    "convert-bufferization-to-memref, convert-linalg-to-loops,"
    "expand-strided-metadata, lower-affine, convert-scf-to-cf,"
    "convert-to-llvm, reconcile-unrealized-casts";

static llvm::Error run(mlir::ModuleOp module) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  llvm::StringRef libraries[] = {TILE_LIBRARY, PRINTING_LIBRARY};
  mlir::ExecutionEngineOptions options;
  options.sharedLibPaths = libraries;
  auto engine = mlir::ExecutionEngine::create(module, options);
  return engine ? (*engine)->invokePacked("main") : engine.takeError();
}

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  mlir::registerAllDialects(registry);
  mlir::registerAllExtensions(registry);
  mlir::registerAllPasses();
  tile::registerDialects(registry);
  mlir::MLIRContext context(registry);
  auto module =
      mlir::parseSourceFile<mlir::ModuleOp>(argc > 1 ? argv[1] : "-", &context);

  mlir::PassManager passes(&context);
  // Ops only fuse within a block.
  passes.addPass(mlir::createInlinerPass());
  passes.addPass(argc > 2 ? tile::createOutlinePass({.device = argv[2]})
                          : tile::createToLinalgPass());
  if (!module || failed(mlir::parsePassPipeline(kToLLVM, passes)) ||
      failed(passes.run(*module)))
    return 1;
  if (llvm::Error error = run(*module)) {
    llvm::errs() << llvm::toString(std::move(error)) << '\n';
    return 1;
  }
}
