//===- Floats.h - Float arithmetic that a device lacks ----------*- C++ -*-===//

#ifndef TILE_LIB_EMULATE_FLOATS_H
#define TILE_LIB_EMULATE_FLOATS_H

#include "Support/Emitter.h"
#include "tile/Dialect/TileAttrs.h"

namespace tile {

/// The nearest result is at most one step from the directed one, and the sign
/// of its error says which way. These two need `f32` or `f64` arithmetic that
/// keeps subnormals and is done as it is written.
Val addDirected(Val a, Val b, Rounding rounding);
Val multiplyDirected(Val a, Val b, Rounding rounding);

/// The rest are for `f32` and `f64`, on a device whose own arithmetic has one
/// rounding mode, may flush, and may be rearranged by its compiler. They keep
/// subnormals, have no branches, and use no integer wider than the float.
Val addOnBits(Val a, Val b, Rounding rounding);
Val multiplyOnBits(Val a, Val b, Rounding rounding);
/// An `f32` as an `f64`, even if it is subnormal.
Val widenToDouble(Val value);
/// An `f64` as the nearest `f32`. Rounded `toOdd` instead, it has the same
/// nearest half as the `f64`.
Val narrowDouble(Val value, bool toOdd);
/// An integer of 32 or 64 bits as the nearest `f32` or half.
Val convertOnBits(Val integer, bool isSigned, mlir::Type type);

} // namespace tile

#endif // TILE_LIB_EMULATE_FLOATS_H
