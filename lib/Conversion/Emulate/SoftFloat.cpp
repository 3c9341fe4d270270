//===- SoftFloat.cpp - Float arithmetic on integers -----------------------===//

#include "Conversion/Emulate/SoftFloat.h"

#include "Conversion/Support/Rounding.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace tile;

Val tile::addOnBits(Val a, Val b, Rounding rounding) {
  FloatFormat format(a.getType());
  Val x = getBits(a), y = getBits(b);
  Val swaps = lessUnsigned(x << 1, y << 1), subtracts = (x ^ y) < 0;
  Val largerBits = select(swaps, y, x);
  Unpacked larger(largerBits, format), smaller(select(swaps, x, y), format);

  // This leaves one bit for a carry.
  int64_t guard = format.width - 3 - format.fractionBits;
  Val term = shiftRightSticky(smaller.significand << guard,
                              larger.exponent - smaller.exponent);
  Val sum = (larger.significand << guard) + select(subtracts, 0 - term, term);
  Val isNegative = select(subtracts & eq(sum, 0),
                          rounding == Rounding::Downward, largerBits < 0);
  Val magnitude =
      Unrounded{isNegative, larger.exponent + 1, sum}.normalize().round(
          format, rounding);

  Val isInvalid = subtracts & eq(smaller.magnitude, format.infinity);
  return assemble(
      isNegative,
      select(larger.magnitude < format.infinity, magnitude, format.infinity),
      isInvalid | (larger.magnitude > format.infinity), a.getType());
}

Val tile::multiplyOnBits(Val a, Val b, Rounding rounding) {
  FloatFormat format(a.getType());
  Val x = getBits(a), y = getBits(b), isNegative = (x ^ y) < 0;
  Unpacked factors[] = {{x, format}, {y, format}};
  for (Unpacked &factor : factors) {
    Val shift = countLeadingZeros(factor.significand | 1);
    factor.significand = factor.significand << shift;
    factor.exponent = factor.exponent - shift;
  }
  auto [left, right] = factors;
  Val high = multiplyHigh(left.significand, right.significand);
  Val lost = left.significand * right.significand | (high & 1);
  Val product = (high >> 1) | ne(lost, 0).zext(high.getType());

  // A normal significand was shifted by `spare`.
  int64_t spare = format.width - 1 - format.fractionBits;
  Val exponent =
      left.exponent + right.exponent + (2 * spare - format.getBias() + 1);
  Val magnitude =
      Unrounded{isNegative, exponent, product}.denormalize().normalize().round(
          format, rounding);

  Val largest = max(left.magnitude, right.magnitude);
  Val hasZero = eq(min(left.magnitude, right.magnitude), 0);
  Val isInvalid = hasZero & eq(largest, format.infinity);
  return assemble(isNegative,
                  select(largest < format.infinity, magnitude, format.infinity),
                  isInvalid | (largest > format.infinity), a.getType());
}

Val tile::widenToDouble(Val value) {
  Emitter &e = value.getEmitter();
  FloatFormat format(value.getType());
  Type wide = e.getF64Type();
  Val bits = getBits(value), magnitude = bits & format.magnitudeMask;
  // A subnormal is its fraction times 2^-149, and both are normal as `f64`.
  Val fraction =
      e.emit<arith::SIToFPOp>(wide, select(bits < 0, 0 - magnitude, magnitude));
  Val scaled = e.emit<arith::MulFOp>(
      fraction, e.constant(wide, e.getF64FloatAttr(0x1p-149)));
  Val isSubnormal =
      lessUnsigned(magnitude - 1, (int64_t{1} << format.fractionBits) - 1);
  return select(isSubnormal, scaled, e.emit<arith::ExtFOp>(wide, value));
}
