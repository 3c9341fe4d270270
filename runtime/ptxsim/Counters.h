//===- Counters.h - What a launch cost --------------------------*- C++ -*-===//

#ifndef TILE_PTXSIM_COUNTERS_H
#define TILE_PTXSIM_COUNTERS_H

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace tile::ptxsim {

/// The unit in which a GPU moves global memory.
constexpr unsigned kSectorBytes = 32;

/// Global memory traffic in one direction. An atomic counts in both.
struct Traffic {
  /// The distinct bytes accessed: the least that any schedule could move.
  uint64_t bytes = 0;
  /// Instructions, each issued by a warp.
  uint64_t requests = 0;
  /// The distinct sectors of each request, summed: traffic with no cache.
  uint64_t requestSectors = 0;
  /// The distinct sectors of each block, summed: traffic behind an ideal L1.
  uint64_t blockSectors = 0;
  /// Those that the block's share of a finite L2 didn't hold.
  uint64_t memorySectors = 0;

  /// Bytes moved per byte needed, or 0 if none was needed.
  double getRequestRatio() const;
  double getBlockRatio() const;
  double getMemoryRatio() const;
};

struct Counters {
  uint64_t blocks = 0;
  Traffic loads;
  Traffic stores;
  /// Threads' global loads of 1, 2, 4, 8 and 16 bytes.
  std::array<uint64_t, 5> loadsByWidth = {};

  uint64_t sharedRequests = 0;
  /// The extra passes that requests took because lanes shared a bank.
  uint64_t bankConflicts = 0;

  /// 32 for each instruction that a warp issued, however many lanes ran it.
  uint64_t issuedInstructions = 0;
  /// 1 for each lane that was on the path and whose guard held.
  uint64_t activeInstructions = 0;
  /// How often a warp issued each line of the PTX, by its number. Only one
  /// launch has these, so a sum has none.
  std::map<uint32_t, uint64_t> issuesByLine;

  Counters &operator+=(const Counters &other);
};

/// Lines for people. PTX moves untyped words, so the caller says how many
/// elements were loaded; with 0, instructions are given per 4 bytes loaded.
std::vector<std::string> describe(const Counters &counters,
                                  uint64_t elements = 0);

} // namespace tile::ptxsim

#endif // TILE_PTXSIM_COUNTERS_H
