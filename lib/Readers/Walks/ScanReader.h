//===- ScanReader.h - The prefixes of a batch -------------------*- C++ -*-===//
//
// A thread scans its run, and then the lanes scan those totals. That makes a
// *step*. A thread's steps follow each other, so the warps only meet once, with
// the totals of the batch.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_READERS_WALKS_SCANREADER_H
#define TILE_LIB_READERS_WALKS_SCANREADER_H

#include "Readers/Walks/WalkReader.h"

namespace tile {

struct ScanGeometry : WalkGeometry {
  ScanGeometry(const Problem &given, ScheduleAttr s, bool isAcross);
  /// Whether each part is one batch, which stays in registers while it waits.
  bool holdsBatch() const {
    return schedule.getWaits() && schedule.getParts().empty();
  }
  /// Whether a group has more lines than a tile, so its states are in memory.
  bool hasStrips() const { return schedule.getCapacity() != 0; }
  /// The estimate that `drafts` tries first. Null if the problem has none.
  std::unique_ptr<Combiner> getEstimator() const;

  /// Whether the last batch has the same code as the others.
  bool masksAll;
};

class ScanReader : public WalkReader {
public:
  /// Some *steps* along the lines from a place of the group. A step is one
  /// tile.
  struct Span {
    Val place, firstStep;
    int64_t steps;
    /// Whether all their elements are within the lines.
    bool isFull;
  };
  /// One step, until it is stored.
  struct Unit {
    Vals indices, loaded;
    Val positions, isWanted;
    /// What lies between the batch's start and each element, in order. Each has
    /// the axes of the one before, and more.
    SmallVector<State, 3> layers;
  };
  struct Batch {
    SmallVector<Unit, 0> units;
    /// Of the threads before each along the outer axis, if there are any.
    State earlier;
    State total;
  };

  using WalkReader::WalkReader;

  /// Only the total, which is quicker.
  State reduce(const Span &span) const;
  Batch scan(const Span &span) const;
  /// Stores the results, given the state `before` the batch. Gives, for each
  /// element, whether a result of the first kind was NaN.
  Val store(const Batch &batch, const State &before, Val startsLines) const;
  /// Merges `count` states of each line, in order. `load` gets tiles of their
  /// numbers and places, and a mask.
  State mergeInOrder(Val place, Val count,
                     function_ref<State(Val, Val, Val)> load) const;

private:
  /// Loads them all before it uses any, so that they are in flight together.
  SmallVector<Unit, 0> readUnits(const Span &span, bool isFirstOfTwo) const;
  void lookAhead(const Unit &unit, bool isFirstOfTwo) const;
  bool hasRunsAlong() const { return g.run > 1 && !g.isAcross; }
  /// From a tile with runs of one element to that of their indices.
  State dropRuns(const State &state) const;
};

} // namespace tile

#endif // TILE_LIB_READERS_WALKS_SCANREADER_H
