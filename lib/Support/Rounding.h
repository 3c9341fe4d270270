//===- Rounding.h - Floats from and to their parts --------------*- C++ -*-===//
//
// All on integers, without branches, for scalars, tiles and vectors alike.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_SUPPORT_ROUNDING_H
#define TILE_LIB_SUPPORT_ROUNDING_H

#include "Support/Bits.h"

namespace tile {

/// A finite float is its significand times a power of two. A subnormal has the
/// exponent 1, and no leading bit.
struct Unpacked {
  /// `bits` is as `getBits` gives it.
  Unpacked(Val bits, FloatFormat format);

  Val magnitude, exponent, significand;
};

/// A number on its way to a float. The exponent is biased as the float's, and
/// is right if the significand leads with its second bit from the top. The
/// first is clear, and the last says whether anything was lost below it.
struct Unrounded {
  Val isNegative, exponent, significand;

  /// Shifts right, if it takes that to bring the exponent up to 1.
  Unrounded denormalize() const;
  /// Shifts left until the leading bit is in place, or the exponent is 1.
  Unrounded normalize() const;
  /// The bits of the float's magnitude, given that neither has anything to do.
  Val round(FloatFormat format, Rounding rounding) const;
};

/// A NaN is positive and quiet, with no payload.
Val assemble(Val isNegative, Val magnitude, Val isNaN, Type type);

/// Of a value that isn't zero.
Val countLeadingZeros(Val value);
/// The last bit of the result says whether any that is set was lost.
Val shiftRightSticky(Val value, Operand amount);

} // namespace tile

#endif // TILE_LIB_SUPPORT_ROUNDING_H
