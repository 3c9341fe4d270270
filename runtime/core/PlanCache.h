//===- PlanCache.h - The plans of the last few launches ---------*- C++ -*-===//
//
// A plan follows from the layouts and the scalars, whatever the buffers are. So
// a caller who brings new buffers to each launch only plans once.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_RUNTIME_LIB_PLANCACHE_H
#define TILE_RUNTIME_LIB_PLANCACHE_H

#include "tile/Runtime/Fork.h"
#include "tile/Runtime/LaunchPlan.h"

#include <deque>

namespace tile::runtime::detail {

struct LoadedProgram;

/// For one program on one device. Any thread may use it.
class PlanCache {
public:
  struct Planned {
    const Entry *entry;
    Grid grid;
    std::vector<ArgumentInfo> arguments;
    LaunchPlan plan;
    /// The program that has its kernels, and the entry there.
    std::shared_ptr<LoadedProgram> loaded;
    const Entry *loadedEntry;
  };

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
