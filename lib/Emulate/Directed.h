//===- Directed.h - Directed rounding from rounding to nearest --*- C++ -*-===//
//
// The nearest result is at most one step from the directed one, and the sign of
// its error says which way. These need `f32` or `f64` arithmetic that keeps
// subnormals and is done as it is written.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_EMULATE_DIRECTED_H
#define TILE_LIB_EMULATE_DIRECTED_H

#include "Support/Emitter.h"
#include "tile/Dialect/TileAttrs.h"

namespace tile {

Val addDirected(Val a, Val b, Rounding rounding);
Val multiplyDirected(Val a, Val b, Rounding rounding);

} // namespace tile

#endif // TILE_LIB_EMULATE_DIRECTED_H
