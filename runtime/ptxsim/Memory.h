//===- Memory.h - Allocations and their shadow state ------------*- C++ -*-===//

#ifndef TILE_PTXSIM_MEMORY_H
#define TILE_PTXSIM_MEMORY_H

#include "ptxsim/Counters.h"
#include "ptxsim/Module.h"

#include <cstdlib>
#include <map>
#include <memory>
#include <span>

namespace tile::ptxsim {

/// Generic addresses are divided into slots of this many bits. The first few
/// are windows on the other state spaces, and each later one holds a single
/// allocation in its middle, so that no overrun reaches another.
constexpr unsigned kSlotBits = 40;

constexpr uint64_t getWindow(Space space) {
  return space == Space::Global ? 0 : uint64_t(space) << kSlotBits;
}

constexpr Space findSpace(uint64_t genericAddress) {
  uint64_t slot = genericAddress >> kSlotBits;
  bool isWindow =
      slot > uint64_t(Space::Global) && slot <= uint64_t(Space::Param);
  return isWindow ? static_cast<Space>(slot) : Space::Global;
}

/// One bit for each byte of a sector.
using ByteMask = uint32_t;

constexpr unsigned kCellIndexBits = 29;

/// What one launch has done to a sector; for shared memory, one block.
struct SectorUse {
  /// The rest is stale unless this is the current one.
  uint32_t launch;
  ByteMask loaded;
  ByteMask stored;
  ByteMask loadedNonCoherently;
  /// So that each of these counts the sector once.
  uint32_t lastRequest;
  uint32_t lastLoadingBlock;
  uint32_t lastStoringBlock;
  /// `MemorySystem::numFills` when L2 last took it, and what that was at its
  /// last change. 0 is never.
  uint32_t filled;
  uint32_t dirtied;
  /// Its cells in the race detector; 0 for none. Each covers as many bytes as
  /// the narrowest access so far.
  uint32_t firstCell : kCellIndexBits;
  uint32_t cellSizeLog2 : 3;
};

/// All zeros means untouched, so the pages of a large allocation's shadow cost
/// nothing until they are used.
struct Sector {
  ByteMask initialised;
  SectorUse use;
};

/// An allocation, or a shared variable.
class Region {
public:
  /// Fails if the host has no memory for it.
  static std::optional<Region> create(uint64_t address, uint64_t size);

  uint64_t getAddress() const { return address; }
  uint64_t getSize() const { return size; }
  bool contains(uint64_t at, uint64_t bytes) const {
    return at - address <= size && bytes <= size - (at - address);
  }
  /// There is room for every sector that the region overlaps.
  std::byte *getData(uint64_t at) {
    return data.get() + (at - address + address % kSectorBytes);
  }
  Sector &getSector(uint64_t at) {
    return sectors.get()[at / kSectorBytes - address / kSectorBytes];
  }

  void markInitialised(uint64_t at, uint64_t bytes);
  /// The first byte of a range that was never written. Buffers are padded to
  /// whole words, so the last word passes if the range covers it and its first
  /// byte was written.
  std::optional<uint64_t> findUninitialised(uint64_t at, uint64_t bytes);
  /// Makes it as new.
  void forget();

private:
  struct Free {
    void operator()(void *pointer) const { std::free(pointer); }
  };
  size_t getNumSectors() const { return size / kSectorBytes + 2; }

  uint64_t address = 0;
  uint64_t size = 0;
  std::unique_ptr<std::byte, Free> data;
  std::unique_ptr<Sector, Free> sectors;
};

class GlobalMemory {
public:
  explicit GlobalMemory(uint64_t capacity) : capacity(capacity) {}

  /// The address is a multiple of 256, and of no higher power of two.
  Expected<uint64_t> allocate(uint64_t bytes);
  Expected<void> free(uint64_t address);
  Expected<void> write(uint64_t address, std::span<const std::byte> bytes);
  Expected<void> read(uint64_t address, std::span<std::byte> bytes);

  /// The allocation that `address` is in or near, if any.
  Region *findNear(uint64_t address);

private:
  Expected<Region *> findForCopy(uint64_t address, uint64_t bytes);

  uint64_t capacity;
  uint64_t used = 0;
  /// Slots are taken in turn, so a stale pointer finds its slot empty.
  uint64_t lastSlot = 0;
  std::map<uint64_t, Region> regions;
};

} // namespace tile::ptxsim

#endif // TILE_PTXSIM_MEMORY_H
