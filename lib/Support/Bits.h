//===- Bits.h - Scalars as the integers that encode them --------*- C++ -*-===//
//
// Devices disagree on how floats compare, convert and flush, and agree on
// integers. These work on scalars and, but for the words, on tiles and vectors.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_SUPPORT_BITS_H
#define TILE_LIB_SUPPORT_BITS_H

#include "Support/Emitter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "tile/Dialect/TileAttrs.h"

namespace tile {

/// The narrowest integer that is worth computing on, unless it is packed.
constexpr unsigned kWordBits = 32;
inline unsigned getLeastBits(TargetAttr target) {
  return target.has(Native::Packed) ? 8 : kWordBits;
}

/// The integer type of at least `leastBits` that holds a scalar type's
/// encoding.
IntegerType getRegisterType(Type type, unsigned leastBits = kWordBits);

/// The encoding of a float type.
struct FloatFormat {
  explicit FloatFormat(Type type);
  int64_t getBias() const { return infinity >> (fractionBits + 1); }

  unsigned width;
  unsigned fractionBits;
  /// Every bit but the sign.
  int64_t magnitudeMask;
  /// The bits of +inf, which are also the mask of the exponent.
  int64_t infinity;
};

/// The bits of a float, sign-extended to its register type, and back.
Val getBits(Val value, unsigned leastBits = kWordBits);
Val fromBits(Val bits, Type type);

/// The bits of an `f32` or `f64`, without the sign.
Val clearSign(Val bits);

Val isNaN(Val value, unsigned leastBits = kWordBits);
/// Turns a subnormal into a zero of the same sign.
Val flushSubnormal(Val value, unsigned leastBits = kWordBits);

/// A signed integer, of the register type, that orders as the float does, with
/// -0 below +0. NaNs lie beyond the infinities, at either end.
Val toOrderedKey(Val value, unsigned leastBits = kWordBits);
Val fromOrderedKey(Val key, Type type);
/// As `toOrderedKey`, but both zeros have one key, so there is no way back.
Val toRankingKey(Val value);
/// As `arith.cmpf`, on a device that flushes or that assumes there is no NaN.
Val compareOnBits(arith::CmpFPredicate predicate, Val a, Val b);

/// The `f32` with the value of an `f16` or `bf16`, whose bits are in an `i32`.
Val widenHalf(Val bits, Type half);
/// The bits, in an `i32`, of an `f32` rounded to `f16` or `bf16`.
Val narrowToHalf(Val value, Type half, Rounding rounding);

/// The high half of an unsigned product, with no wider integer.
Val multiplyHigh(Val a, Val b);

/// Whether widening the integer operands of `op` must extend their signs.
bool readsSigned(Operation *op);

/// The one or two `i32` words of a scalar, low first, with any spare bits zero.
Vals toWords(Val value);
/// The reverse, which ignores spare bits.
Val fromWords(ArrayRef<Val> words, Type type);
inline int64_t getNumWords(Type type) {
  return getRegisterType(type).getWidth() / 32;
}

} // namespace tile

#endif // TILE_LIB_SUPPORT_BITS_H
