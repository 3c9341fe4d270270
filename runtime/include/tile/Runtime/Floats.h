//===- Floats.h - Any float type's bits, through double ---------*- C++ -*-===//
//
// Part of the library TileTensorIO.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_RUNTIME_FLOATS_H
#define TILE_RUNTIME_FLOATS_H

#include "tile/Runtime/Program.h"

namespace tile::runtime {

/// Exact, apart from a NaN's payload.
double decodeFloat(ElementType type, uint64_t bits);

/// Rounds to nearest, and ties to even.
uint64_t encodeFloat(ElementType type, double value);

} // namespace tile::runtime

#endif // TILE_RUNTIME_FLOATS_H
