//===- TileAttrs.h - Enums and attributes -----------------------*- C++ -*-===//

#ifndef TILE_DIALECT_TILEATTRS_H
#define TILE_DIALECT_TILEATTRS_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/TensorEncoding.h"

#include "tile/Dialect/TileEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "tile/Dialect/TileAttrs.h.inc"

#endif // TILE_DIALECT_TILEATTRS_H
