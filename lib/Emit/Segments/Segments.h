//===- Segments.h - The kernels of work by segments -------------*- C++ -*-===//
//
// Rows and the ends of segments are steps along one path, which is cut into
// equal parts. So every part has as much to do, however the lengths are spread:
//
//   path    r r r | r r E | E E r | r E
//   part      0       1       2      3
//
// A part finishes the segments that lie within it. It stores the state of one
// that began earlier, its *head*, and of one that goes on, its *tail*. A second
// dispatch merges each head with the tails before it.
//
// On a GPU, ids are first sorted, which gives offsets.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_EMIT_SEGMENTS_SEGMENTS_H
#define TILE_LIB_EMIT_SEGMENTS_SEGMENTS_H

#include "Plan/FunctionPlan.h"
#include "Plan/Pieces.h"
#include "Readers/Walks/WalkReader.h"

namespace tile {

/// With `pieces`, the geometry is that of the first.
void addSegmentKernels(const WalkGeometry &g, const Pieces *pieces);
/// For ids on a CPU. Each part adds its rows to a table of its own.
void addTableKernels(const WalkGeometry &g);
/// The variant of its step.
void addSpread(SegmentSpreadOp op, FunctionPlan &plan);

} // namespace tile

#endif // TILE_LIB_EMIT_SEGMENTS_SEGMENTS_H
