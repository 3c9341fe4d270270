//===- Functions.h - The elementary functions, as arithmetic ----*- C++ -*-===//
//
// Each has C's special cases, keeps subnormals, and is within the bound that
// docs/numerics.md gives. None has a branch. Upstream's approximations have no
// `f64`, and lose subnormals and the bits of large arguments.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_EMULATE_MATH_FUNCTIONS_H
#define TILE_LIB_EMULATE_MATH_FUNCTIONS_H

#include "Support/Float.h"

namespace tile::functions {

// Exponentials.cpp
Float exp(Float x);
/// For a number up to zero, or NaN, on a device that keeps subnormals.
Float expBelowZero(Float x);
Float exp2(Float x);
Float expm1(Float x);
Float sinh(Float x);
Float cosh(Float x);
Float tanh(Float x);
/// `factor * e^x`, for a factor within 2^-60 and 2, or 1 if it is null. Only
/// the result can overflow or underflow.
Float exp(Pair x, Float factor = {});

// Logarithms.cpp
Float log(Float x);
Float log2(Float x);
Float log10(Float x);
Float log1p(Float x);
Float asinh(Float x);
Float acosh(Float x);
Float atanh(Float x);
/// Of a finite number above zero.
Pair logAsPair(Float x);

// Powers.cpp
Float pow(Float x, Float y);
/// The exponent is a signed integer, and needn't be one that a float holds.
Float pow(Float x, Val n);
/// Of integers, which wrap. A power that is a fraction, or none, gives zero.
Val pow(Val x, Val n);
Float cbrt(Float x);

// Trigonometry.cpp
Float sin(Float x);
Float cos(Float x);
Float tan(Float x);
Float asin(Float x);
Float acos(Float x);
Float atan2(Float y, Float x);

// ErrorFunction.cpp
Float erf(Float x);
Float erfc(Float x);

} // namespace tile::functions

#endif // TILE_LIB_EMULATE_MATH_FUNCTIONS_H
