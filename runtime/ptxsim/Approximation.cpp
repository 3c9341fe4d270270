//===- Approximation.cpp - The error of .approx instructions --------------===//

#include "ptxsim/Approximation.h"

#include <bit>
#include <cmath>

namespace tile::ptxsim {

uint64_t approximate(double right, ErrorBound bound, Format format,
                     uint64_t operands) {
  auto round = [&](double value, Rounding rounding) {
    return pack(unpack(std::bit_cast<uint64_t>(value), kDouble), format,
                rounding);
  };
  uint64_t nearest = round(right, Rounding::NearestEven);
  uint64_t magnitude = format.getMagnitude(nearest);
  if (magnitude <= format.getSmallestNormal() ||
      magnitude >= format.getInfinity())
    return nearest;
  double error =
      bound.relative * std::abs(right) + bound.absolute +
      std::ldexp(bound.ulps,
                 std::ilogb(right) - static_cast<int>(format.fractionBits));
  if (error == 0)
    return nearest;
  bool isAbove = (operands * 0x9e3779b97f4a7c15) >> 63;
  return isAbove ? round(right + error, Rounding::Down)
                 : round(right - error, Rounding::Up);
}

} // namespace tile::ptxsim
