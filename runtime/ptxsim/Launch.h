//===- Launch.h - One run of a kernel ---------------------------*- C++ -*-===//

#ifndef TILE_PTXSIM_LAUNCH_H
#define TILE_PTXSIM_LAUNCH_H

#include "ptxsim/Memory.h"
#include "ptxsim/Options.h"

namespace tile::ptxsim {

/// What all the parts of a running launch share.
struct Launch {
  const Kernel &kernel;
  const Shape &shape;
  const Options &options;
  GlobalMemory &global;
  /// The address of each of `Module::globals`.
  std::span<const uint64_t> globalVariables;
  std::span<std::byte> constants;
  std::span<std::byte> parameters;
  /// Differs from that of every earlier launch, and from 0.
  uint32_t serial;

  /// The linear index of the block that is running.
  uint32_t block = 0;
  Counters counters;
  /// How often a warp issued each of the kernel's instructions.
  std::vector<uint64_t> issues = std::vector<uint64_t>(kernel.code.size());
  /// The first fault, which ends the launch.
  std::optional<Fault> fault;

  unsigned getNumThreads() const {
    return shape.block[0] * shape.block[1] * shape.block[2];
  }
  std::string describeThread(uint32_t block, unsigned thread) const;
  void report(FaultKind kind, const Instruction &instruction, unsigned thread,
              const std::string &message);
};

/// The coordinates of a linear index, in which x varies fastest.
Dim3 delinearise(uint32_t index, const Dim3 &extents);

/// Checks a shape against the device's limits and the kernel's directives.
Expected<void> checkShape(const Kernel &kernel, const Shape &shape,
                          const Options &options);

/// Element `position` of a permutation of `count` things that `seed` picks.
/// Seed 0 picks the identity.
uint32_t permute(uint32_t position, uint32_t count, uint64_t seed);

} // namespace tile::ptxsim

#endif // TILE_PTXSIM_LAUNCH_H
