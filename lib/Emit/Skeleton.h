//===- Skeleton.h - The one kernel that every schedule has ------*- C++ -*-===//
//
//   for each group of lines, and each stage
//     unless a draft has its results already
//       the reader brings one part of the lines to states
//       a split stores those, and its last part to finish merges them all
//       a piece merges what the one before it left, and leaves that for the
//       next finish the states, and store the results
//
// Scans.h and Segments/Segments.h have what those do in its place.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_EMIT_SKELETON_H
#define TILE_LIB_EMIT_SKELETON_H

#include "Plan/Pieces.h"
#include "Readers/Geometry.h"

namespace tile {

/// Adds a schedule's checks and dispatches to the plan's open variant. With
/// `pieces`, the geometry is that of the first.
void addKernels(const Geometry &geometry, const Pieces *pieces);

} // namespace tile

#endif // TILE_LIB_EMIT_SKELETON_H
