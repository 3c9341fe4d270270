//===- Dialect.h - Tile, for users of MLIR's C API ----------------*- C -*-===//

#ifndef TILE_C_DIALECT_H
#define TILE_C_DIALECT_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Tile, tile);

/// Adds every dialect and extension that Tile reads or lowers to.
MLIR_CAPI_EXPORTED void tileRegisterDialects(MlirDialectRegistry registry);
/// Registers its passes and pipelines. Call it once.
MLIR_CAPI_EXPORTED void tileRegisterPasses(void);

#ifdef __cplusplus
}
#endif

#endif // TILE_C_DIALECT_H
