//===- Warp.h - A warp's registers, and loops over its lanes ----*- C++ -*-===//

#ifndef TILE_PTXSIM_WARP_H
#define TILE_PTXSIM_WARP_H

#include "ptxsim/Module.h"

#include <bit>
#include <type_traits>

namespace tile::ptxsim {

class Executor;

/// One register of a warp.
using Lanes = std::array<uint64_t, kWarpSize>;

struct Warp {
  Executor *executor = nullptr;
  Lanes *registers = nullptr;
  LaneMask *predicates = nullptr;
  /// Its position in the block.
  unsigned index = 0;

  unsigned getThread(unsigned lane) const { return index * kWarpSize + lane; }
  LaneMask test(Condition condition) const {
    return predicates[condition.predicate] ^ condition.flip;
  }
  void setPredicate(uint32_t predicate, LaneMask lanes, LaneMask value) const {
    predicates[predicate] = (predicates[predicate] & ~lanes) | (value & lanes);
  }
};

inline LaneMask getLaneBit(unsigned lane) { return LaneMask(1) << lane; }
inline bool hasLane(LaneMask lanes, unsigned lane) { return lanes >> lane & 1; }
inline unsigned getFirstLane(LaneMask lanes) { return std::countr_zero(lanes); }

/// For a body of a few machine instructions, which a full warp vectorises.
template <typename Body>
[[gnu::always_inline]] inline void forEachLaneFast(LaneMask lanes, Body body) {
  if (lanes == kAllLanes)
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      body(lane);
  else
    for (; lanes; lanes &= lanes - 1)
      body(getFirstLane(lanes));
}

template <typename Body>
void forEachLane(LaneMask lanes, Body body) {
  for (; lanes; lanes &= lanes - 1)
    body(getFirstLane(lanes));
}

/// Calls `op(mode, a, ...)` with as many operands as it takes.
template <auto op>
[[gnu::always_inline]] inline uint64_t
apply(const Mode &mode, uint64_t a, uint64_t b, uint64_t c, uint64_t d) {
  using Op = decltype(op);
  using U = uint64_t;
  if constexpr (std::is_invocable_v<Op, Mode, U>)
    return op(mode, a);
  else if constexpr (std::is_invocable_v<Op, Mode, U, U>)
    return op(mode, a, b);
  else if constexpr (std::is_invocable_v<Op, Mode, U, U, U>)
    return op(mode, a, b, c);
  else
    return op(mode, a, b, c, d);
}

/// The handler of an instruction whose result is `op` of one lane's sources.
template <auto op>
void lanewise(Warp &warp, const Instruction &instruction, LaneMask lanes) {
  // A copy, which the compiler knows that no store to a register changes.
  const Mode mode = instruction.mode;
  Lanes &result = warp.registers[instruction.results[0]];
  const Lanes &a = warp.registers[instruction.sources[0]];
  const Lanes &b = warp.registers[instruction.sources[1]];
  const Lanes &c = warp.registers[instruction.sources[2]];
  const Lanes &d = warp.registers[instruction.sources[3]];
  forEachLaneFast(lanes, [&](unsigned lane) {
    result[lane] = apply<op>(mode, a[lane], b[lane], c[lane], d[lane]);
  });
}

/// `op` on each half of a word.
template <auto op>
uint64_t halfwise(const Mode &mode, uint64_t a, uint64_t b, uint64_t c) {
  return (apply<op>(mode, a, b, c, 0) & 0xffff) |
         apply<op>(mode, a >> 16, b >> 16, c >> 16, 0) << 16;
}

template <auto op>
Handler getElementwise(Type type) {
  return type.packed ? lanewise<halfwise<op>> : lanewise<op>;
}

} // namespace tile::ptxsim

#endif // TILE_PTXSIM_WARP_H
