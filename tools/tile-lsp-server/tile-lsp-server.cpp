//===- tile-lsp-server.cpp - A language server for Tile's MLIR ------------===//

#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"
#include "tile/Compiler/CachingCompiler.h"
#include "tile/Compiler/Registration.h"
#include "llvm/Support/CommandLine.h"

int main(int argc, char **argv) {
  llvm::cl::AddExtraVersionPrinter([](llvm::raw_ostream &os) {
    os << "Tile " << tile::getVersion() << '\n';
  });
  mlir::DialectRegistry registry;
  tile::registerDialects(registry);
  return failed(mlir::MlirLspServerMain(argc, argv, registry)) ? 1 : 0;
}
