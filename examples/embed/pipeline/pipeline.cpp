//===- pipeline.cpp - Tile's passes in another compiler -------------------===//
//
// It differentiates the functions of a file, and compiles them all for CUDA.
//
//===----------------------------------------------------------------------===//

#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "tile/Compiler/CachingCompiler.h"
#include "tile/Compiler/Registration.h"
#include "tile/Conversion/Passes.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  tile::registerDialects(registry);
  mlir::MLIRContext context(registry);
  auto module =
      mlir::parseSourceFile<mlir::ModuleOp>(argc > 1 ? argv[1] : "-", &context);

  mlir::PassManager passes(&context);
  passes.addPass(tile::createDifferentiatePass());
  passes.addPass(mlir::createCanonicalizerPass());
  if (!module || failed(passes.run(*module)))
    return 1;

  tile::CachingCompiler compiler;
  auto program = compiler.compile(*module, {.target = "cuda", .arch = "sm_90"});
  if (!program) {
    llvm::errs() << program.error().message << '\n';
    return 1;
  }
  for (const tile::runtime::Entry &entry : program->entries)
    llvm::outs() << entry.name << '\n';
}
