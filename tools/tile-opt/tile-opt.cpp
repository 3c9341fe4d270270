//===- tile-opt.cpp - Runs Tile's passes on MLIR --------------------------===//

#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "tile/Compiler/Registration.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  tile::registerDialects(registry);
  tile::registerPasses();
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "Tile optimizer driver\n", registry));
}
