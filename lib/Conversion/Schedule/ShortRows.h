//===- ShortRows.h - The kernels for short, odd rows ------------*- C++ -*-===//
//
// Such rows would be mostly edges, so several are read together.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_CONVERSION_SCHEDULE_SHORTROWS_H
#define TILE_LIB_CONVERSION_SCHEDULE_SHORTROWS_H

#include "Conversion/Schedule/Rules.h"
#include "Conversion/Schedule/Sweep.h"

namespace tile {

/// The body of a kernel in which each thread takes whole packs of rows. Four
/// rows of 3 floats, for one, are three loads of 16 bytes and one store.
void buildPackedRows(Emitter &e, const Sweep &sweep, const Choice &choice,
                     const Combiner &combiner, Val group);

/// The body of a kernel that loads a workgroup's rows as one stream, from which
/// each thread takes its own. There is one input, and rows aren't empty.
void buildStagedRows(Emitter &e, const Sweep &sweep, const Choice &choice,
                     const Combiner &combiner, Val group);

} // namespace tile

#endif // TILE_LIB_CONVERSION_SCHEDULE_SHORTROWS_H
