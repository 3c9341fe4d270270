//===- Scans.h - The kernels of a scan --------------------------*- C++ -*-===//
//
// for each group of lines, and each part
//     a split finds the part's total, and from all those what comes before it
//     a piece puts what the one before it left in front of that
//     scan the part's batches from there, and store the results
//
// Where parts may wait for each other, that is one dispatch. Elsewhere a first
// one stores the totals. Either way they are merged in a fixed order, so the
// bits don't depend on which part comes first.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_EMIT_SCANS_H
#define TILE_LIB_EMIT_SCANS_H

#include "Plan/Pieces.h"
#include "Readers/Geometry.h"

namespace tile {

/// `largest` differs from `g` where the problem is `piece`'s.
void addScanKernels(const Geometry &g, const Geometry &largest,
                    const Piece *piece);

} // namespace tile

#endif // TILE_LIB_EMIT_SCANS_H
