//===- tile-opt.cpp - Runs Tile's passes on MLIR --------------------------===//

#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "tile/Compiler/CachingCompiler.h"
#include "tile/Compiler/Registration.h"
#include "llvm/Support/CommandLine.h"

int main(int argc, char **argv) {
  llvm::cl::AddExtraVersionPrinter([](llvm::raw_ostream &os) {
    os << "Tile " << tile::getVersion() << '\n';
  });
  mlir::DialectRegistry registry;
  tile::registerDialects(registry);
  tile::registerPasses();
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "Tile optimizer driver\n", registry));
}
