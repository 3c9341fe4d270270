//===- ScratchPool.cpp - Memory that launches share -----------------------===//

#include "ScratchPool.h"
#include "tile/Runtime/Support.h"

#include <algorithm>
#include <bit>

namespace tile::runtime::detail {

/// Geometric steps keep growing shapes from allocating each time, and waste at
/// most an eighth.
static int64_t getCapacity(int64_t bytes) {
  constexpr int64_t page = 4096;
  auto step =
      static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(bytes)) / 8);
  return alignTo(std::max(bytes, page), std::max(step, page));
}

Status ScratchPool::grow(Driver &driver, Slot &slot, PlannedScratch request) {
  statistics.bytes -= std::exchange(slot, {}).bytes;
  int64_t capacity = getCapacity(request.bytes);
  Result<std::unique_ptr<Driver::Memory>> made = driver.allocate(capacity);
  // The spare room may be what the device has no memory, or no buffer, for.
  if (!made && request.bytes > 0)
    made = driver.allocate(capacity = request.bytes);
  TILE_ASSIGN(std::shared_ptr<Driver::Memory> memory, std::move(made));
  ++statistics.allocations;
  if (request.zeroed) {
    TILE_ASSIGN(HostTensor zeros, HostTensor::allocate(Layout::dense(
                                      ElementType::I8, {capacity})));
    TILE_TRY(driver.write(*memory, 0, zeros.bytes));
    ++statistics.clears;
  }
  slot = {std::move(memory), capacity};
  statistics.bytes += capacity;
  return {};
}

Status ScratchPool::acquire(Driver &driver,
                            std::span<const PlannedScratch> requests,
                            std::vector<Driver::Range> &ranges,
                            std::vector<std::shared_ptr<const void>> &held) {
  ranges.clear();
  std::array<size_t, 2> taken = {};
  for (PlannedScratch request : requests) {
    std::vector<Slot> &kind = slots[request.zeroed];
    size_t index = taken[request.zeroed]++;
    if (index == kind.size())
      kind.emplace_back();
    Slot &slot = kind[index];
    if (!slot.memory || slot.bytes < request.bytes)
      TILE_TRY(grow(driver, slot, request));
    ranges.push_back({slot.memory.get()});
    held.push_back(slot.memory);
  }
  return {};
}

void ScratchPool::discard() {
  slots = {};
  statistics.bytes = 0;
}

} // namespace tile::runtime::detail
