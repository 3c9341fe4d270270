//===- Exact.h - Correctly rounded operations, on integers ------*- C++ -*-===//
//
// For scalars of `f32` and `f64`, in shaders. Vulkan and WGSL let a quotient or
// a root be a few ulps off, and an `fma` be two operations. These round to
// nearest, and keep subnormals. They have no loops, which some drivers cut
// short, and use the device's `f32` arithmetic only for estimates.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_EMULATE_MATH_EXACT_H
#define TILE_LIB_EMULATE_MATH_EXACT_H

#include "Support/Emitter.h"

namespace tile {

Val divideOnBits(Val a, Val b);
/// As C's `fmod`.
Val remainderOnBits(Val a, Val b);
Val sqrtOnBits(Val x);
Val fmaOnBits(Val a, Val b, Val c);
/// To a whole number.
Val roundOnBits(Val x, llvm::RoundingMode mode);

} // namespace tile

#endif // TILE_LIB_EMULATE_MATH_EXACT_H
