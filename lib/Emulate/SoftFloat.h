//===- SoftFloat.h - Float arithmetic on integers ---------------*- C++ -*-===//
//
// For `f32` and `f64`, on a device whose own arithmetic has one rounding mode,
// may flush, and may be rearranged by its compiler. They keep subnormals, have
// no branches, and use no integer wider than the float.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_EMULATE_SOFTFLOAT_H
#define TILE_LIB_EMULATE_SOFTFLOAT_H

#include "Support/Emitter.h"
#include "tile/Dialect/TileAttrs.h"

namespace tile {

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

#endif // TILE_LIB_EMULATE_SOFTFLOAT_H
