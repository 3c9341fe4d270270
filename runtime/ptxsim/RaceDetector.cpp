//===- RaceDetector.cpp - Conflicting accesses that nothing orders --------===//

#include "ptxsim/RaceDetector.h"

#include <algorithm>
#include <bit>

namespace tile::ptxsim {

/// PTX's "morally strong": each is atomic at a scope that has the other.
static bool areMutuallyAtomic(const Stamp &a, const Stamp &b) {
  Scope needed = a.block == b.block ? Scope::Block : Scope::Device;
  return a.getScope() >= needed && b.getScope() >= needed;
}

/// Whether a plain store follows one by the same thread.
static bool repeats(const Stamp &earlier, const Stamp &store) {
  return earlier.block == store.block && earlier.thread == store.thread &&
         store.getScope() == Scope::None;
}

std::span<RaceDetector::Cell> RaceDetector::getCells(SectorUse &sector,
                                                     uint64_t address,
                                                     const Access &access) {
  unsigned bytes = access.bytes;
  unsigned sizeLog2 = access.unusedBytes ? 0 : std::countr_zero(bytes);
  if (!sector.firstCell || sizeLog2 < sector.cellSizeLog2) {
    size_t first = cells.size();
    size_t count = kSectorBytes >> sizeLog2;
    cells.resize(first + count);
    if (sector.firstCell)
      for (size_t i = 0; i < count; ++i)
        cells[first + i] =
            cells[sector.firstCell + (i << sizeLog2 >> sector.cellSizeLog2)];
    sector.firstCell = first;
    sector.cellSizeLog2 = sizeLog2;
  }
  return {&cells[sector.firstCell +
                 (address % kSectorBytes >> sector.cellSizeLog2)],
          bytes >> sector.cellSizeLog2};
}

bool RaceDetector::conflicts(const Stamp &earlier, const Stamp &stamp) {
  return earlier && !areMutuallyAtomic(earlier, stamp) &&
         !ordering.isBefore(earlier, stamp.thread);
}

bool RaceDetector::conflictsWithWrite(const Cell &cell, const Stamp &stamp) {
  // A write also precedes whatever follows an atomic read that observed it.
  return conflicts(cell.write, stamp) &&
         std::ranges::none_of(cell.reads, [&](const Stamp &read) {
           return read && areMutuallyAtomic(cell.write, read) &&
                  ordering.isBefore(read, stamp.thread);
         });
}

void RaceDetector::recordRead(Cell &cell, const Stamp &stamp) {
  // Of two older reads, keep the one from further away: a later write is the
  // less likely to be ordered after it.
  auto getDistance = [&](const Stamp &read) {
    if (!read || ordering.isPlainlyBefore(read, stamp.thread))
      return 0;
    if (read.block != stamp.block)
      return 3;
    return read.thread / kWarpSize != stamp.thread / kWarpSize ? 2 : 1;
  };
  if (getDistance(cell.reads[0]) > getDistance(cell.reads[1]))
    cell.reads[1] = cell.reads[0];
  cell.reads[0] = stamp;
}

std::optional<RaceDetector::Race>
RaceDetector::access(SectorUse &sector, uint64_t address, const Access &access,
                     const Stamp &stamp, bool isSilent) {
  std::span<Cell> touched = getCells(sector, address, access);
  bool isStrong = access.scope != Scope::None;
  bool readsStrongWrite =
      isStrong && access.reads &&
      std::ranges::any_of(touched, [&](const Cell &cell) {
        return cell.write && areMutuallyAtomic(cell.write, stamp);
      });
  if (readsStrongWrite && !access.isBlind)
    ordering.observe(stamp.thread, address, access);

  for (Cell &cell : touched) {
    // With any byte unused, each cell is one byte.
    if (access.unusedBytes >> (&cell - touched.data()) & 1)
      continue;
    if (conflictsWithWrite(cell, stamp)) {
      if (!isSilent)
        return Race{cell.write, true};
      // Two stores of one value give that value in either order. The second
      // only needs it to stay there, as a read would.
      recordRead(cell, stamp);
    } else if (!access.writes || (isSilent && repeats(cell.write, stamp))) {
      recordRead(cell, stamp);
    } else {
      for (Stamp &read : cell.reads) {
        if (conflicts(read, stamp))
          return Race{read, false};
        read = {};
      }
      cell.write = stamp;
    }
  }

  if (isStrong && access.writes)
    ordering.publish(stamp.thread, address, access, readsStrongWrite);
  return std::nullopt;
}

} // namespace tile::ptxsim
