//===- SoftFloat.cpp - Float arithmetic on integers -----------------------===//

#include "Emulate/Floats.h"

#include "Support/Rounding.h"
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

Val tile::narrowDouble(Val value, bool toOdd) {
  Vals words = toWords(value);
  Val low = words[0], high = words[1];
  Val biased = (high >> 20) & 0x7FF, exponent = biased - (1023 - 127);
  // Two bits more than an `f32` has, of which the last stands for all the rest.
  Val sticky = ne(low & 0x7FFFFFF, 0).zext(low.getType());
  Val fraction = ((high & 0xFFFFF) << 5) | (low >> 27) | sticky;
  Val significand = fraction | (1 << 25);

  Val shift = min(max(3 - exponent, 2), 28);
  Val dropped = (1 << shift) - 1, kept = significand >> shift;
  Val rounded = toOdd ? kept | ne(significand & dropped, 0).zext(low.getType())
                      : (significand + (dropped >> 1) + (kept & 1)) >> shift;
  Type narrow = value.getEmitter().getF32Type();
  FloatFormat format(narrow);
  // The leading bit, and a carry out of the fraction, each step the exponent.
  Val magnitude = rounded + (max(exponent - 1, 0) << format.fractionBits);
  return assemble(high < 0, select(exponent < 255, magnitude, format.infinity),
                  eq(biased, 0x7FF) & ne(fraction, 0), narrow);
}

Val tile::convertOnBits(Val integer, bool isSigned, Type type) {
  Emitter &e = integer.getEmitter();
  FloatFormat format(type);
  int64_t width = integer.getWidth();
  Val isNegative = isSigned ? integer < 0 : e.boolean(false);
  Val magnitude = select(isNegative, 0 - integer, integer);
  Val zeros = countLeadingZeros(magnitude | 1);
  Unrounded number = {
      isNegative, format.getBias() + width - 1 - zeros.zext(e.getI32Type()),
      shiftRightSticky(magnitude << zeros, width - 31).zext(e.getI32Type())};
  return assemble(isNegative, number.round(format, Rounding::ToNearestEven),
                  e.boolean(false), type);
}
