//===- SegmentReader.h - Any rows, and results by segment -------*- C++ -*-===//

#ifndef TILE_LIB_READERS_WALKS_SEGMENTREADER_H
#define TILE_LIB_READERS_WALKS_SEGMENTREADER_H

#include "Readers/Walks/WalkReader.h"

namespace tile {

/// A table's counter has a digit for each level of a float sum.
constexpr int64_t kTableLevelBits = 9, kTableLevels = 3;
constexpr int64_t kMaxTableRows = (1 << (kTableLevelBits * kTableLevels)) - 1;

class SegmentReader : public WalkReader {
public:
  /// The problem's rows may be a piece, which starts at `firstRow`. `getRows`
  /// gives the rows that are at some positions.
  SegmentReader(const ReaderTask &task, Val firstRow,
                std::function<Val(Val)> getRows = nullptr)
      : WalkReader(task), firstRow(firstRow), getRows(std::move(getRows)) {}

  /// The states of the lines from `place`, at each of `positions`. Those that
  /// `masks` has false for are neutral. A null mask is true.
  SmallVector<State> lift(Val place, ArrayRef<Val> positions,
                          ArrayRef<Val> masks) const;
  /// The merge of those.
  State reduce(Val place, ArrayRef<Val> positions, ArrayRef<Val> masks) const;
  /// The total of the positions from `begin` up to `end`.
  State reduceRange(Val begin, Val end) const;
  /// The totals of a tile of ranges, one for each lane. On a GPU none is longer
  /// than `longest`. On a CPU each starts a vector of rows that holds it.
  State reduceEach(Val begins, Val lengths, function_ref<Val()> longest) const;
  /// Merges the lanes of each line.
  State reduceLanes(const State &state) const;
  /// The same total of `count` states that `load` gives, from a tile of their
  /// numbers.
  State mergeAll(Val count, function_ref<State(Val)> load);
  /// Finishes the states of some segments, and stores the results.
  void store(const Columns &columns, Val segments, Val mask, const State &state,
             Val isEmpty) const;
  Val getLane() const {
    return getCoordinate(g.hasThreads ? g.outerAxis : g.innerAxis);
  }

private:
  Totals addApart(const Totals &totals, int64_t, Val,
                  function_ref<Totals(const Totals &)> fill) override {
    return combiner.merge(totals, fill(getNeutral(g.shape)));
  }

  Val firstRow;
  std::function<Val(Val)> getRows;
};

/// Offsets, as the nearest indices from 0 to `rows`.
Val clampOffsets(Val offsets, Val rows, unsigned indexBits);
/// Ids as indices. Those of no segment become `count`.
Val clampIds(Val ids, Val count, unsigned indexBits);

} // namespace tile

#endif // TILE_LIB_READERS_WALKS_SEGMENTREADER_H
