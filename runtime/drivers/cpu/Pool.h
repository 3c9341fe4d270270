//===- Pool.h - The threads that run workgroups -----------------*- C++ -*-===//

#ifndef TILE_RUNTIME_DRIVERS_CPU_POOL_H
#define TILE_RUNTIME_DRIVERS_CPU_POOL_H

#include "Driver.h"

#include <chrono>

namespace tile::runtime::cpu {

/// A kernel with its arguments.
struct Call {
  CpuKernel *kernel;
  void *const *buffers;
  const int64_t *scalars;
  int64_t workgroupMemoryBytes;
  /// If set, the thread that has run a workgroup calls it.
  std::function<void()> afterEach = {};
  std::stop_token stop = {};
};

/// The calling thread and some of TBB's, each with its workgroup memory. It
/// runs one grid at a time. TBB doesn't survive a fork, so a child of a process
/// whose pools had threads uses only the caller.
class Pool {
public:
  /// The processors that this process may use.
  static int64_t getDefaultThreads();
  static int64_t getMaxThreads();

  /// No thread starts until a grid needs it.
  explicit Pool(int64_t threads);
  ~Pool();

  /// Returns when every workgroup has run. The calling thread must be in the
  /// default floating-point environment. If the grid was brief before, the
  /// caller starts on it alone, and shares what is left after a moment.
  Status run(const Call &call, const Grid &grid, Driver::History &history);

private:
  struct Arena;
  struct Workspace {
    std::unique_ptr<Driver::Memory> memory = std::make_unique<Driver::Memory>();
    int64_t bytes = 0;
  };

  Status reserve(size_t threads, int64_t bytes);
  /// Gives the time that the threads spent in workgroups, added up, or for a
  /// grid that isn't brief, enough of it to show that.
  std::chrono::nanoseconds spread(const Call &call, const Grid &grid,
                                  int64_t begin, int64_t end);

  /// One for each thread, the caller's first.
  std::vector<Workspace> workspaces;
  std::unique_ptr<Arena> arena;
};

} // namespace tile::runtime::cpu

#endif // TILE_RUNTIME_DRIVERS_CPU_POOL_H
