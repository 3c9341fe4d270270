//===- MemorySystem.cpp - A launch's view of memory -----------------------===//

#include "ptxsim/MemorySystem.h"

#include "ptxsim/Text.h"
#include "ptxsim/Warp.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace tile::ptxsim {

static constexpr unsigned kNumBanks = 32;
static constexpr unsigned kBankBytes = 4;

/// Few blocks are resident here, but on a GPU many share L2. So these have the
/// part that they would have there.
static uint32_t getCacheShare(const Launch &launch, unsigned numResidents) {
  uint64_t multiprocessors = launch.options.multiprocessors;
  auto [x, y, z] = launch.shape.grid;
  uint64_t sharedBytes = std::max<uint64_t>(
      launch.kernel.sharedBytes + launch.shape.dynamicSharedBytes, 1);
  uint64_t each = std::min<uint64_t>(
      {kMaxResidentBlocks, kMaxResidentThreads / launch.getNumThreads(),
       kResidentSharedBytes / sharedBytes});
  uint64_t resident = std::min(uint64_t{x} * y * z, multiprocessors * each);
  return multiprocessors * kCacheBytesPerMultiprocessor / kSectorBytes /
         std::max<uint64_t>(resident / numResidents, 1);
}

bool MemorySystem::allocate(unsigned numResidents) {
  cacheSectors = getCacheShare(launch, numResidents);
  while (residents.size() < numResidents) {
    Resident &block = residents.emplace_back(Resident{RaceDetector(ordering)});
    for (const Variable &variable : launch.kernel.shared) {
      std::optional<Region> region = Region::create(
          variable.address, variable.isUnsized ? launch.shape.dynamicSharedBytes
                                               : variable.bytes);
      if (!region)
        return false;
      block.shared.push_back(std::move(*region));
    }
    block.local.resize(launch.kernel.localBytes * launch.getNumThreads());
  }
  return true;
}

void MemorySystem::beginBlock() {
  for (Region &region : current->shared)
    region.forget();
  current->sharedRaces.clear();
  current->localInitialised.assign(current->local.size(), false);
}

Request::Request(MemorySystem &memory, const Instruction &instruction)
    : memory(memory), launch(memory.launch), instruction(instruction),
      what(instruction.access),
      used(((ByteMask(1) << what.bytes) - 1) & ~what.unusedBytes),
      numUsed(std::popcount(used)), firstUsed(std::countr_zero(used)),
      usedSpan(std::bit_width(used) - firstUsed),
      stamp(memory.ordering.getStamp(&instruction - launch.kernel.code.data(),
                                     what.scope)),
      serial(++memory.numRequests) {}

Request::~Request() {
  Counters &counters = launch.counters;
  if (numGlobalLanes) {
    counters.loads.requests += what.reads;
    counters.stores.requests += what.writes;
    if (!what.writes)
      counters.loadsByWidth[std::countr_zero(what.bytes)] += numGlobalLanes;
  }
  if (sharedLanes) {
    ++counters.sharedRequests;
    counters.bankConflicts += countBankConflicts();
  }
}

/// A request is served 128 bytes' worth of lanes at a time. Each such phase
/// takes as many passes as there are distinct words in its fullest bank.
unsigned Request::countBankConflicts() const {
  unsigned width = std::max<unsigned>(what.bytes, kBankBytes);
  unsigned lanesPerPhase = kNumBanks * kBankBytes / width;
  auto phase = static_cast<LaneMask>((1ULL << lanesPerPhase) - 1);
  unsigned conflicts = 0;
  for (unsigned first = 0; first < kWarpSize; first += lanesPerPhase) {
    // Aligned accesses of one width cover the same banks or disjoint ones.
    std::array<uint8_t, kNumBanks> depths = {};
    std::array<std::array<uint32_t, kWarpSize>, kNumBanks> queues;
    unsigned passes = 1;
    forEachLane(sharedLanes & phase << first, [&](unsigned lane) {
      uint32_t word = sharedAddresses[lane] / kBankBytes;
      unsigned bank = word % kNumBanks;
      uint32_t *queue = queues[bank].data();
      if (std::find(queue, queue + depths[bank], word) != queue + depths[bank])
        return;
      queue[depths[bank]++] = word;
      passes = std::max<unsigned>(passes, depths[bank]);
    });
    conflicts += passes - 1;
  }
  return conflicts;
}

std::byte *Request::access(unsigned thread, uint64_t address,
                           const void *value) {
  stamp.thread = thread;
  space = what.space;
  if (space == Space::Generic) {
    space = findSpace(address);
    address -= getWindow(space);
  }
  if (address & (what.bytes - 1))
    return report(FaultKind::Misaligned, "misaligned",
                  concat("at address ", toHex(address)));
  switch (space) {
  case Space::Shared:
    return accessShared(address, value);
  case Space::Local:
    return accessLocal(address);
  case Space::Const:
    return accessReadOnly(launch.constants, address);
  case Space::Param:
    return accessReadOnly(launch.parameters, address);
  case Space::Generic:
  case Space::Global:
    break;
  }
  return accessGlobal(address, value);
}

std::byte *Request::accessGlobal(uint64_t address, const void *value) {
  Region *&region = memory.lastAllocation;
  if (!region || !isInBounds(*region, address)) {
    region = launch.global.findNear(address);
    if (!region)
      return report(FaultKind::OutOfBounds, "out-of-bounds",
                    concat("at ", toHex(address), ", in no allocation"));
    if (!isInBounds(*region, address))
      return report(FaultKind::OutOfBounds, "out-of-bounds",
                    describePlace(*region, address));
  }

  SectorUse &use = region->getSector(address).use;
  if (use.launch != launch.serial)
    use = {launch.serial};
  ByteMask bytes = getByteMask(address);
  if (what.nonCoherent)
    use.loadedNonCoherently |= bytes;
  countGlobal(use, bytes);
  if (use.loadedNonCoherently & use.stored)
    return report(FaultKind::GlobalRace, "global race:",
                  concat(describePlace(*region, address),
                         ", which this launch both writes and reads with "
                         "ld.global.nc"));
  return checkContents(*region, address, value) ? region->getData(address)
                                                : nullptr;
}

void Request::countGlobal(SectorUse &use, ByteMask bytes) {
  ++numGlobalLanes;
  bool isNewToRequest = std::exchange(use.lastRequest, serial) != serial;
  auto count = [&](Traffic &traffic, ByteMask &seen, uint32_t &lastBlock) {
    ByteMask fresh = bytes & ~seen;
    traffic.bytes += fresh == bytes ? numUsed : std::popcount(fresh);
    seen |= bytes;
    traffic.requestSectors += isNewToRequest;
    traffic.blockSectors += lastBlock != stamp.block;
    lastBlock = stamp.block;
  };
  auto isGone = [&](uint32_t since) {
    return !since || memory.numFills - since >= memory.cacheSectors;
  };
  bool misses = isGone(use.filled);
  if (misses)
    use.filled = ++memory.numFills;
  if (what.reads) {
    count(launch.counters.loads, use.loaded, use.lastLoadingBlock);
    launch.counters.loads.memorySectors += misses;
  }
  if (what.writes) {
    count(launch.counters.stores, use.stored, use.lastStoringBlock);
    launch.counters.stores.memorySectors +=
        std::exchange(use.dirtied, use.filled) != use.filled;
  }
}

std::byte *Request::accessShared(uint64_t address, const void *value) {
  uint64_t slot = address >> kSharedSlotBits;
  if (slot >= memory.current->shared.size())
    return report(FaultKind::OutOfBounds, "out-of-bounds",
                  concat("at ", toHex(address), ", in no variable"));
  Region &region = memory.current->shared[slot];
  if (!isInBounds(region, address))
    return report(FaultKind::OutOfBounds, "out-of-bounds",
                  describePlace(region, address));
  unsigned lane = stamp.thread % kWarpSize;
  sharedLanes |= getLaneBit(lane);
  sharedAddresses[lane] = address;
  return checkContents(region, address, value) ? region.getData(address)
                                               : nullptr;
}

/// Checks a global or shared access for undefined bytes and for races.
bool Request::checkContents(Region &region, uint64_t address,
                            const void *value) {
  Sector &sector = region.getSector(address);
  ByteMask bytes = (used & ~what.unusedBytes) << address % kSectorBytes;
  bool isInitialised = !(bytes & ~sector.initialised);
  if (what.reads && !isInitialised &&
      (space == Space::Shared ||
       region.findUninitialised(address + firstUsed, usedSpan))) {
    report(FaultKind::Uninitialised, "uninitialised",
           describePlace(region, address));
    return false;
  }
  // Any write to such bytes is a fault, so there is no order to track.
  if (what.nonCoherent)
    return true;

  bool isSilent = value && isInitialised &&
                  !std::memcmp(value, region.getData(address), what.bytes);
  RaceDetector &races =
      space == Space::Shared ? memory.current->sharedRaces : memory.globalRaces;
  if (races.isFull()) {
    report(FaultKind::OutOfMemory, "too many accesses to check the",
           describePlace(region, address));
    return false;
  }
  if (std::optional<RaceDetector::Race> race = races.access(
          sector.use, address + getWindow(space), what, stamp, isSilent)) {
    reportRace(region, address, *race);
    return false;
  }
  if (what.writes)
    sector.initialised |= bytes;
  return true;
}

static bool isWithin(uint64_t address, uint64_t bytes, uint64_t size) {
  return address <= size && bytes <= size - address;
}

static std::string describeOffset(uint64_t address, uint64_t size) {
  return concat("at byte ", static_cast<int64_t>(address), " of ", size);
}

std::byte *Request::accessLocal(uint64_t address) {
  uint64_t size = launch.kernel.localBytes;
  if (!isWithin(address, what.bytes, size))
    return report(FaultKind::OutOfBounds, "out-of-bounds",
                  describeOffset(address, size));
  uint64_t at = stamp.thread * size + address;
  uint8_t *flags = &memory.current->localInitialised[at];
  if (what.reads && !what.mayBeUndefined)
    for (unsigned i = 0; i < what.bytes; ++i)
      if (!flags[i] && (used >> i & 1))
        return report(FaultKind::Uninitialised, "uninitialised",
                      describeOffset(address, size));
  if (what.writes)
    std::memset(flags, 1, what.bytes);
  return &memory.current->local[at];
}

std::byte *Request::accessReadOnly(std::span<std::byte> bytes,
                                   uint64_t address) {
  if (what.writes)
    return report(FaultKind::OutOfBounds, "forbidden", "to read-only memory");
  if (!isWithin(address, what.bytes, bytes.size()))
    return report(FaultKind::OutOfBounds, "out-of-bounds",
                  describeOffset(address, bytes.size()));
  return &bytes[address];
}

std::string Request::describePlace(const Region &region,
                                   uint64_t address) const {
  std::string owner = "an allocation";
  if (space == Space::Shared)
    owner =
        concat("'", launch.kernel.shared[address >> kSharedSlotBits].name, "'");
  return concat("at byte ", static_cast<int64_t>(address - region.getAddress()),
                " of ", owner, " of ", region.getSize(), " bytes");
}

std::nullptr_t Request::report(FaultKind kind, std::string_view problem,
                               const std::string &where) {
  static constexpr std::array kSpaces = {"generic", "global",   "shared",
                                         "local",   "constant", "parameter"};
  const char *verb = !what.writes ? "load" : what.reads ? "atomic" : "store";
  launch.report(kind, instruction, stamp.thread,
                concat(problem, " ", unsigned(what.bytes), "-byte ",
                       kSpaces[static_cast<size_t>(space)], " ", verb, " ",
                       where));
  return nullptr;
}

void Request::reportRace(const Region &region, uint64_t address,
                         const RaceDetector::Race &race) {
  const Stamp &other = race.earlier;
  bool isShared = space == Space::Shared;
  report(isShared ? FaultKind::SharedRace : FaultKind::GlobalRace,
         isShared ? "shared race:" : "global race:",
         concat(describePlace(region, address), " is not ordered after the ",
                race.earlierWrites ? "write" : "read", " at line ",
                launch.kernel.code[other.pc].line, " by ",
                launch.describeThread(other.block - 1, other.thread),
                other.block == stamp.block
                    ? "; a barrier is missing"
                    : "; a release, an acquire or a barrier is missing"));
}

} // namespace tile::ptxsim
