//===- Memory.cpp - Allocations and their shadow state --------------------===//

#include "ptxsim/Memory.h"

#include "ptxsim/Text.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace tile::ptxsim {

static constexpr uint64_t kFirstSlot = 8;
static constexpr uint64_t kNumSlots = (1 << (63 - kSlotBits)) - kFirstSlot;
static constexpr uint64_t kMaxAllocationBytes = 1ULL << (kSlotBits - 2);
/// Large as any number, so that no tolerance lets it pass for a result.
static constexpr std::byte kUnwritten{0x7b};

std::optional<Region> Region::create(uint64_t address, uint64_t size) {
  Region region;
  region.address = address;
  region.size = size;
  region.data.reset(static_cast<std::byte *>(
      std::calloc(region.getNumSectors(), kSectorBytes)));
  region.sectors.reset(static_cast<Sector *>(
      std::calloc(region.getNumSectors(), sizeof(Sector))));
  if (!region.data || !region.sectors)
    return std::nullopt;
  return region;
}

/// The bytes from `at` to `end` that lie in the sector of `at`.
static ByteMask getByteMask(uint64_t at, uint64_t end) {
  uint64_t count = std::min<uint64_t>(end - at, kSectorBytes);
  return static_cast<ByteMask>(((1ULL << count) - 1) << at % kSectorBytes);
}

static uint64_t getNextSector(uint64_t at) {
  return (at / kSectorBytes + 1) * kSectorBytes;
}

void Region::markInitialised(uint64_t at, uint64_t bytes) {
  for (uint64_t end = at + bytes; at < end; at = getNextSector(at))
    getSector(at).initialised |= getByteMask(at, end);
}

std::optional<uint64_t> Region::findUninitialised(uint64_t at, uint64_t bytes) {
  uint64_t end = at + bytes;
  if (end == address + size && size % 4 == 0 && bytes >= 4)
    end -= 3;
  for (; at < end; at = getNextSector(at))
    if (ByteMask missing = getByteMask(at, end) & ~getSector(at).initialised)
      return at - at % kSectorBytes + std::countr_zero(missing);
  return std::nullopt;
}

void Region::forget() {
  std::memset(sectors.get(), 0, getNumSectors() * sizeof(Sector));
}

Expected<uint64_t> GlobalMemory::allocate(uint64_t bytes) {
  if (bytes > std::min(capacity - used, kMaxAllocationBytes) ||
      regions.size() == kNumSlots)
    return fail(FaultKind::OutOfMemory,
                concat("can't allocate ", bytes, " bytes; ", capacity - used,
                       " are free"));
  do
    lastSlot = (lastSlot + 1) % kNumSlots;
  while (regions.contains(kFirstSlot + lastSlot));
  uint64_t slot = kFirstSlot + lastSlot;
  uint64_t address = (slot << kSlotBits) + (1ULL << (kSlotBits - 1)) + 256;
  std::optional<Region> region = Region::create(address, bytes);
  if (!region)
    return fail(FaultKind::OutOfMemory,
                concat("the host has no memory for ", bytes, " bytes"));
  regions.emplace(slot, std::move(*region));
  used += bytes;
  return address;
}

Expected<void> GlobalMemory::free(uint64_t address) {
  Region *region = findNear(address);
  if (!region || region->getAddress() != address)
    return fail(FaultKind::InvalidArgument,
                concat("no allocation starts at ", toHex(address)));
  used -= region->getSize();
  regions.erase(address >> kSlotBits);
  return {};
}

Region *GlobalMemory::findNear(uint64_t address) {
  auto found = regions.find(address >> kSlotBits);
  return found == regions.end() ? nullptr : &found->second;
}

Expected<Region *> GlobalMemory::findForCopy(uint64_t address, uint64_t bytes) {
  Region *region = findNear(address);
  if (!region || !region->contains(address, bytes))
    return fail(FaultKind::OutOfBounds,
                concat("a copy of ", bytes, " bytes at ", toHex(address),
                       " is not within an allocation"));
  return region;
}

Expected<void> GlobalMemory::write(uint64_t address,
                                   std::span<const std::byte> bytes) {
  Expected<Region *> region = findForCopy(address, bytes.size());
  if (!region)
    return tl::unexpected(region.error());
  std::ranges::copy(bytes, (*region)->getData(address));
  (*region)->markInitialised(address, bytes.size());
  return {};
}

Expected<void> GlobalMemory::read(uint64_t address,
                                  std::span<std::byte> bytes) {
  Expected<Region *> found = findForCopy(address, bytes.size());
  if (!found)
    return tl::unexpected(found.error());
  Region &region = **found;
  std::copy_n(region.getData(address), bytes.size(), bytes.data());
  // A strided view is copied with its gaps, but starts and ends with elements.
  uint64_t end = address + bytes.size();
  std::optional<uint64_t> missing =
      region.findUninitialised(address, bytes.size());
  for (; missing;
       missing = region.findUninitialised(*missing + 1, end - *missing - 1)) {
    if (*missing == address || *missing == end - 1)
      return fail(FaultKind::Uninitialised,
                  concat("a copy to the host reads uninitialised byte ",
                         *missing - region.getAddress(),
                         " of an allocation of ", region.getSize(), " bytes"));
    bytes[*missing - address] = kUnwritten;
  }
  return {};
}

} // namespace tile::ptxsim
