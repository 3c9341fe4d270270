//===- Method.h - How anything is timed -------------------------*- C++ -*-===//
//
// Tile and every peer follow it. It knows nothing of devices.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TOOLS_TILE_BENCH_METHOD_H
#define TILE_TOOLS_TILE_BENCH_METHOD_H

#include "Stopwatch.h"

#include "tile/Runtime/Result.h"

#include <cstdint>
#include <functional>
#include <map>

namespace tile::bench {

/// Launches take copies of the input and the result in turn, so that each finds
/// its data gone from the last-level cache.
struct Copies {
  static Copies toOverflow(int64_t cacheBytes, int64_t inputBytes);

  int64_t count;
  /// Whether all of them together are too small to overflow the cache.
  bool fitInCache;
};

struct Measurement {
  /// The median time of one launch.
  double seconds = 0;
  /// What it must read and write.
  int64_t bytes = 0;
  /// How the work was done: Tile's schedules, or a peer's call.
  std::string schedule;
  bool isInCache = false;
  /// What else it took, such as "code_bytes".
  std::map<std::string, double> costs;

  double getBytesPerSecond() const {
    return static_cast<double>(bytes) / seconds;
  }
};

using tools::Stopwatch;

/// Runs `count` launches, the nth on copy `first + n` modulo the number of
/// copies. Returns their total seconds.
using BatchTimer =
    std::function<runtime::Result<double>(int64_t first, int64_t count)>;

/// Warms up, and then gives the median seconds of one launch. The first launch
/// is on copy 1, as the check that precedes it takes copy 0.
runtime::Result<double> takeMedian(const BatchTimer &timeBatch,
                                   unsigned samples);

} // namespace tile::bench

#endif // TILE_TOOLS_TILE_BENCH_METHOD_H
