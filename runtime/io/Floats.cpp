//===- Floats.cpp - Any float type's bits, through double -----------------===//

#include "tile/Runtime/Floats.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace tile::runtime {

double decodeFloat(ElementType type, uint64_t bits) {
  if (type == ElementType::F64)
    return std::bit_cast<double>(bits);
  if (type != ElementType::F16)
    return std::bit_cast<float>(
        static_cast<uint32_t>(type == ElementType::BF16 ? bits << 16 : bits));
  uint64_t exponent = bits >> 10 & 31;
  uint64_t fraction = bits & 1023;
  double magnitude = static_cast<double>(fraction) * 0x1p-24;
  if (exponent != 0)
    magnitude = std::bit_cast<double>(
        (exponent == 31 ? 2047 : exponent - 15 + 1023) << 52 | fraction << 42);
  return bits & 0x8000 ? -magnitude : magnitude;
}

uint64_t encodeFloat(ElementType type, double value) {
  auto bits = std::bit_cast<uint64_t>(value);
  if (type == ElementType::F64)
    return bits;
  int exponentBits = type == ElementType::F16 ? 5 : 8;
  int fractionBits =
      static_cast<int>(8 * getByteWidth(type)) - 1 - exponentBits;
  uint64_t sign = bits >> 63 << (exponentBits + fractionBits);
  uint64_t infinity = ((uint64_t{1} << exponentBits) - 1) << fractionBits;
  if (std::isnan(value))
    return sign | infinity | uint64_t{1} << (fractionBits - 1);

  // A subnormal has the smallest normal's exponent, and drops more bits.
  int exponent = static_cast<int>(bits >> 52 & 2047) - 1023 +
                 (1 << (exponentBits - 1)) - 1;
  int dropped = std::min(52 - fractionBits + std::max(1 - exponent, 0), 63);
  uint64_t significand = (bits & ((uint64_t{1} << 52) - 1)) | uint64_t{1} << 52;
  uint64_t isOdd = significand >> dropped & 1;
  uint64_t rounded =
      (significand + (uint64_t{1} << (dropped - 1)) - 1 + isOdd) >> dropped;
  // The leading bit, and any carry out of the rounding, add to the exponent.
  uint64_t magnitude =
      (static_cast<uint64_t>(std::max(exponent - 1, 0)) << fractionBits) +
      rounded;
  return sign | std::min(magnitude, infinity);
}

} // namespace tile::runtime
