//===- MemorySystem.h - A launch's view of memory ---------------*- C++ -*-===//

#ifndef TILE_PTXSIM_MEMORYSYSTEM_H
#define TILE_PTXSIM_MEMORYSYSTEM_H

#include "ptxsim/Launch.h"
#include "ptxsim/RaceDetector.h"

#include <deque>

namespace tile::ptxsim {

/// Holds the state spaces of the resident blocks, and checks and counts each
/// access that a `Request` makes.
class MemorySystem {
public:
  MemorySystem(Launch &launch, Ordering &ordering)
      : launch(launch), ordering(ordering), globalRaces(ordering) {}

  /// Fails if the host has no memory for the shared variables.
  bool allocate(unsigned numResidents);
  void switchTo(unsigned rank) { current = &residents[rank]; }
  void beginBlock();

private:
  friend class Request;

  Launch &launch;
  Ordering &ordering;
  RaceDetector globalRaces;
  struct Resident {
    RaceDetector sharedRaces;
    /// One for each of `Kernel::shared`.
    std::vector<Region> shared = {};
    /// Each thread's frame in turn, and a flag for each byte of them.
    std::vector<std::byte> local = {};
    std::vector<uint8_t> localInitialised = {};
  };
  std::deque<Resident> residents;
  Resident *current = nullptr;
  Region *lastAllocation = nullptr;
  uint32_t numRequests = 0;
  /// L2 holds the sectors that it took last, and starts each launch empty.
  uint32_t numFills = 0;
  uint32_t cacheSectors = 0;
};

/// One warp's execution of one memory instruction.
class Request {
public:
  Request(MemorySystem &memory, const Instruction &instruction);
  Request(const Request &) = delete;
  Request &operator=(const Request &) = delete;
  ~Request();

  /// Returns where the bytes are, or reports a fault and returns null. A store
  /// passes the `value` that it is about to write.
  std::byte *access(unsigned thread, uint64_t address,
                    const void *value = nullptr);
  /// Exempts some bytes of the following accesses from the checks for races and
  /// undefined contents.
  void exempt(ByteMask bytes) { what.unusedBytes = bytes; }
  /// Of the last access; never generic.
  Space getSpace() const { return space; }

private:
  std::byte *accessGlobal(uint64_t address, const void *value);
  std::byte *accessShared(uint64_t address, const void *value);
  std::byte *accessLocal(uint64_t address);
  std::byte *accessReadOnly(std::span<std::byte> bytes, uint64_t address);
  bool checkContents(Region &region, uint64_t address, const void *value);
  void countGlobal(SectorUse &use, ByteMask bytes);
  unsigned countBankConflicts() const;

  ByteMask getByteMask(uint64_t address) const {
    return used << address % kSectorBytes;
  }
  bool isInBounds(const Region &region, uint64_t address) const {
    return region.contains(address + firstUsed, usedSpan);
  }
  std::string describePlace(const Region &region, uint64_t address) const;
  /// Reports "<problem> <the access> <where>".
  std::nullptr_t report(FaultKind kind, std::string_view problem,
                        const std::string &where);
  void reportRace(const Region &region, uint64_t address,
                  const RaceDetector::Race &race);

  MemorySystem &memory;
  Launch &launch;
  const Instruction &instruction;
  Access what;
  /// The bytes of an access that matter, and the range that they span.
  const ByteMask used;
  const unsigned numUsed;
  const unsigned firstUsed;
  const unsigned usedSpan;
  Stamp stamp;
  uint32_t serial;
  Space space = Space::Generic;
  unsigned numGlobalLanes = 0;
  LaneMask sharedLanes = 0;
  std::array<uint32_t, kWarpSize> sharedAddresses;
};

} // namespace tile::ptxsim

#endif // TILE_PTXSIM_MEMORYSYSTEM_H
