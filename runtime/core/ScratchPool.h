//===- ScratchPool.h - Memory that launches share ---------------*- C++ -*-===//

#ifndef TILE_RUNTIME_LIB_SCRATCHPOOL_H
#define TILE_RUNTIME_LIB_SCRATCHPOOL_H

#include "Driver.h"

namespace tile::runtime::detail {

/// Launches run one after another, so all of them can use the same memory,
/// however many are in flight: each one's n-th buffer of a kind is the pool's
/// n-th of that kind. A buffer that is too small is replaced, and lives on in
/// the submissions that still hold it.
class ScratchPool {
public:
  /// Sets `ranges` to one buffer per request, and adds those to `held`.
  Status acquire(Driver &driver, std::span<const PlannedScratch> requests,
                 std::vector<Driver::Range> &ranges,
                 std::vector<std::shared_ptr<const void>> &held);

  /// For when a launch may have stopped before restoring its zeros.
  void discard();

  ScratchStatistics getStatistics() const { return statistics; }

private:
  struct Slot {
    std::shared_ptr<Driver::Memory> memory;
    int64_t bytes = 0;
  };

  Status grow(Driver &driver, Slot &slot, PlannedScratch request);

  /// Indexed by `zeroed`. A zeroed buffer never serves the other kind.
  std::array<std::vector<Slot>, 2> slots;
  ScratchStatistics statistics;
};

} // namespace tile::runtime::detail

#endif // TILE_RUNTIME_LIB_SCRATCHPOOL_H
