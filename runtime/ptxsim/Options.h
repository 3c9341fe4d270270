//===- Options.h - The simulated device's settings and limits ---*- C++ -*-===//

#ifndef TILE_PTXSIM_OPTIONS_H
#define TILE_PTXSIM_OPTIONS_H

#include "ptxsim/Fault.h"

#include <array>
#include <cstdint>
#include <optional>

namespace tile::ptxsim {

constexpr uint32_t kMaxThreadsPerBlock = 1024;
/// Unless a kernel is allowed more dynamic shared memory.
constexpr uint32_t kDefaultSharedBytes = 48 << 10;
constexpr uint32_t kMaxClusterSize = 8;
/// An H100's multiprocessor.
constexpr uint32_t kMaxResidentThreads = 2048, kMaxResidentBlocks = 32,
                   kResidentSharedBytes = 228 << 10;
constexpr uint64_t kCacheBytesPerMultiprocessor = (50 << 20) / 132;
constexpr std::array<uint32_t, 3> kMaxBlock = {1024, 1024, 64};
constexpr std::array<uint32_t, 3> kMaxGrid = {0x7fffffff, 65535, 65535};

struct Options {
  /// Such as 90 for 9.0. A module with a newer `.target` is refused.
  uint64_t computeCapability = 90;
  /// For a launch plan to size its grids by. L2 grows with it.
  uint64_t multiprocessors = 132;
  /// Picks the order of blocks, and of the warps in each. 0 is index order.
  uint64_t seed = 1;
  uint64_t memoryBytes = 4ULL << 30;
  /// A block whose warps issue more than this is taken to hang.
  uint64_t maxInstructionsPerBlock = 1 << 28;

  /// The most that a block may be allowed.
  uint32_t getMaxSharedBytes() const;

  /// The defaults, overridden by TILE_SIM_CAPABILITY, TILE_SIM_MULTIPROCESSORS,
  /// TILE_SIM_SEED, TILE_SIM_MEMORY and TILE_SIM_MAX_INSTRUCTIONS.
  static Expected<Options> fromEnvironment();
};

/// The configuration of a launch.
struct Shape {
  std::array<uint32_t, 3> grid = {1, 1, 1};
  std::array<uint32_t, 3> block = {1, 1, 1};
  uint32_t dynamicSharedBytes = 0;
  /// What the kernel has been allowed of that, if anything.
  std::optional<uint32_t> allowedSharedBytes = {};
};

} // namespace tile::ptxsim

#endif // TILE_PTXSIM_OPTIONS_H
