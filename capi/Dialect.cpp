//===- Dialect.cpp - Tile, for users of MLIR's C API ----------------------===//

#include "tile-c/Dialect.h"

#include "mlir/CAPI/Registration.h"
#include "tile/Compiler/Registration.h"
#include "tile/Dialect/TileOps.h"

MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(Tile, tile, tile::TileDialect)

void tileRegisterDialects(MlirDialectRegistry registry) {
  tile::registerDialects(*unwrap(registry));
}

void tileRegisterPasses() { tile::registerPasses(); }
