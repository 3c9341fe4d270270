//===- PackedRows.h - The kernel for very short, odd rows -------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_SCHEDULE_PACKEDROWS_H
#define TILE_LIB_CONVERSION_SCHEDULE_PACKEDROWS_H

#include "Conversion/Schedule/Rules.h"

namespace tile {

/// The body of a kernel in which each thread takes whole packs of rows. Four
/// rows of 3 floats, for one, are three loads of 16 bytes and one store.
void buildPackedRows(Emitter &e, const Problem &problem, const Choice &choice,
                     const Combiner &combiner, Val group);

} // namespace tile

#endif // TILE_LIB_CONVERSION_SCHEDULE_PACKEDROWS_H
