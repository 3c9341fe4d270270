//===- Arithmetic.h - Scalar operations that atomics and redux share *- C++
//-*-===//

#ifndef TILE_PTXSIM_ARITHMETIC_H
#define TILE_PTXSIM_ARITHMETIC_H

#include "ptxsim/Module.h"

namespace tile::ptxsim {

inline uint64_t addIntegers(const Mode &, uint64_t a, uint64_t b) {
  return a + b;
}
inline uint64_t minInteger(const Mode &mode, uint64_t a, uint64_t b) {
  return mode.type.getKey(a) < mode.type.getKey(b) ? a : b;
}
inline uint64_t maxInteger(const Mode &mode, uint64_t a, uint64_t b) {
  return mode.type.getKey(a) > mode.type.getKey(b) ? a : b;
}
inline uint64_t andBits(const Mode &, uint64_t a, uint64_t b) { return a & b; }
inline uint64_t orBits(const Mode &, uint64_t a, uint64_t b) { return a | b; }
inline uint64_t xorBits(const Mode &, uint64_t a, uint64_t b) { return a ^ b; }

uint64_t addFloats(const Mode &mode, uint64_t a, uint64_t b);

/// Rounds to `mode.type`, and then applies .ftz, .relu and .sat.
uint64_t finishFloat(const Mode &mode, const Real &value);

/// The modifiers for `Rounding`, in its order.
constexpr std::string_view kRoundings = "rn rz rm rp";

} // namespace tile::ptxsim

#endif // TILE_PTXSIM_ARITHMETIC_H
