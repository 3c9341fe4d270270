//===- Scan.h - The meaning of tile.scan ------------------------*- C++ -*-===//

#ifndef TILE_LIB_REFERENCE_SCAN_H
#define TILE_LIB_REFERENCE_SCAN_H

#include "Lines.h"

namespace tile::reference {

/// Sets the results at the positions of `line`, which come in the scan's order.
mlir::LogicalResult scanLine(Reducer &reducer, Odometer line, bool isExclusive);

} // namespace tile::reference

#endif // TILE_LIB_REFERENCE_SCAN_H
