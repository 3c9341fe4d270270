//===- Rounding.cpp - Floats from and to their parts ----------------------===//

#include "Support/Rounding.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace tile;

Unpacked::Unpacked(Val bits, FloatFormat format)
    : magnitude(format.width < 32 ? bits & format.magnitudeMask
                                  : clearSign(bits)),
      exponent(max(magnitude >> format.fractionBits, 1)),
      significand(magnitude - ((exponent - 1) << format.fractionBits)) {}

/// Shaders count only in words.
Val tile::countLeadingZeros(Val value) {
  Emitter &e = value.getEmitter();
  if (value.getWidth() == 32)
    return e.emit<math::CountLeadingZerosOp>(value);
  Val low = value.zext(e.getI32Type()),
      high = (value >> 32).zext(e.getI32Type());
  Val isLow = eq(high, 0);
  Val count = countLeadingZeros(select(isLow, low, high));
  return select(isLow, count + 32, count).zext(value.getElementType());
}

Val tile::shiftRightSticky(Val value, Operand amount) {
  if (amount.value)
    amount = min(amount, value.getWidth() - 1);
  Val kept = value >> amount;
  return kept | ne(kept << amount, value).zext(value.getElementType());
}

Unrounded Unrounded::denormalize() const {
  Val raised = max(exponent, 1);
  return {isNegative, raised, shiftRightSticky(significand, raised - exponent)};
}

Unrounded Unrounded::normalize() const {
  Val shift = countLeadingZeros(significand | 1) - 1;
  shift = min(shift, exponent - 1);
  return {isNegative, exponent - shift, significand << shift};
}

Val Unrounded::round(FloatFormat format, Rounding rounding) const {
  int64_t dropped = significand.getWidth() - 2 - format.fractionBits;
  int64_t almostOne = (int64_t{1} << dropped) - 1;
  Val bias = significand.like(0), limit = significand.like(format.infinity);
  if (rounding == Rounding::ToNearestEven) {
    bias = ((significand >> dropped) & 1) + almostOne / 2;
  } else if (rounding == Rounding::TowardZero) {
    limit = limit - 1;
  } else {
    Val goesOut = isNegative ^ (rounding == Rounding::Upward);
    bias = select(goesOut, almostOne, bias);
    limit = select(goesOut, limit, limit - 1);
  }
  // The leading bit adds one to the exponent, and a carry another.
  Val rounded = (significand + bias) >> dropped;
  Val field = min(exponent, format.infinity >> format.fractionBits) - 1;
  Val magnitude = (field << format.fractionBits) + rounded;
  magnitude = select(lessUnsigned(magnitude, limit), magnitude, limit);
  return select(eq(significand, 0), 0, magnitude);
}

Val tile::assemble(Val isNegative, Val magnitude, Val isNaN, Type type) {
  FloatFormat format(type);
  int64_t quiet = format.infinity | int64_t{1} << (format.fractionBits - 1);
  Val sign = isNegative.zext(magnitude.getElementType()) << (format.width - 1);
  return fromBits(select(isNaN, quiet, magnitude | sign), type);
}
