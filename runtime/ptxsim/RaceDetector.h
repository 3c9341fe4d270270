//===- RaceDetector.h - Conflicting accesses that nothing orders *- C++ -*-===//

#ifndef TILE_PTXSIM_RACEDETECTOR_H
#define TILE_PTXSIM_RACEDETECTOR_H

#include "ptxsim/Memory.h"
#include "ptxsim/Ordering.h"

namespace tile::ptxsim {

/// Remembers the last write to each byte and two of the reads since. So it
/// reports no race that isn't one, and finds every unordered read of that
/// write. It can miss a write that is ordered after those two reads but not a
/// third.
class RaceDetector {
public:
  struct Race {
    Stamp earlier;
    bool earlierWrites;
  };

  explicit RaceDetector(Ordering &ordering) : ordering(ordering) {}

  /// Forgets every access; sectors must drop their cells too.
  void clear() { cells.resize(1); }

  /// Whether a sector could no longer refer to new cells.
  bool isFull() const { return cells.size() >> kCellIndexBits; }

  /// Checks and records an access to the generic `address`, within `sector`.
  /// A store `isSilent` if memory holds its value already.
  std::optional<Race> access(SectorUse &sector, uint64_t address,
                             const Access &access, const Stamp &stamp,
                             bool isSilent);

private:
  struct Cell {
    Stamp write;
    /// The latest first.
    std::array<Stamp, 2> reads;
  };

  std::span<Cell> getCells(SectorUse &sector, uint64_t address,
                           const Access &access);
  bool conflicts(const Stamp &earlier, const Stamp &stamp);
  bool conflictsWithWrite(const Cell &cell, const Stamp &stamp);
  void recordRead(Cell &cell, const Stamp &stamp);

  Ordering &ordering;
  std::vector<Cell> cells = {Cell()};
};

} // namespace tile::ptxsim

#endif // TILE_PTXSIM_RACEDETECTOR_H
