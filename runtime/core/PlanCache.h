//===- PlanCache.h - The plans of the last few launches ---------*- C++ -*-===//
//
// A plan follows from the layouts and the scalars, whatever the buffers are. So
// a caller who brings new buffers to each launch only plans once.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_RUNTIME_LIB_PLANCACHE_H
#define TILE_RUNTIME_LIB_PLANCACHE_H

#include "Driver.h"

#include <deque>

namespace tile::runtime::detail {

struct LoadedProgram;

/// All of a launch that doesn't depend on its buffers.
struct Planned {
  uint64_t queueId;
  const Entry *entry;
  Grid grid;
  std::vector<ArgumentInfo> arguments;
  LaunchPlan plan;
  /// The program that has its kernels, and the entry there. Unlike `entry`,
  /// that outlives the executable.
  std::shared_ptr<LoadedProgram> loaded;
  const Entry *loadedEntry;
  /// Of each argument in its buffer.
  std::vector<ByteRange> ranges = {};
  size_t numTensors = 0;
  /// Of all the tensors that it only reads.
  uint64_t inputElements = 0;
  /// One for each dispatch, which the queue's lock guards.
  mutable std::vector<Driver::History> histories = {};
};

/// For one program on one device. Any thread may use it.
class PlanCache {
public:
  /// One whose arguments start like these, on the grid if one is given.
  std::shared_ptr<const Planned> find(const Entry &entry,
                                      std::span<const ArgumentInfo> arguments,
                                      std::optional<Grid> grid);
  void add(std::shared_ptr<const Planned> planned);

private:
  ForkSafeMutex mutex;
  /// The newest is first.
  std::deque<std::shared_ptr<const Planned>> kept;
};

} // namespace tile::runtime::detail

#endif // TILE_RUNTIME_LIB_PLANCACHE_H
