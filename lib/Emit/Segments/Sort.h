//===- Sort.h - Rows in the order of their ids ------------------*- C++ -*-===//
//
// A stable radix sort, from the lowest digit. In each pass every part counts
// its keys by digit, those counts are scanned, and the parts then move their
// keys. Rows of no segment, and the padding, have a key past the last
// segment's. If the keys start in order, the passes do nothing.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_EMIT_SEGMENTS_SORT_H
#define TILE_LIB_EMIT_SEGMENTS_SORT_H

#include "Emit/StateMemory.h"
#include "Readers/Walks/WalkReader.h"

namespace tile {

class Sort {
public:
  /// It has room for the rows of `largest`.
  Sort(const WalkGeometry &largest, StateMemory &memory);

  Val countPasses() const { return passes; }
  /// Those of one pass. After the last, the methods below give the results.
  void addDispatches(const WalkGeometry &g, Val pass) const;

  /// Where some segments start among the sorted positions.
  Val getOffsets(Val segments) const;
  /// Gives the rows at some positions, anywhere after the emitter's place.
  std::function<Val(Val)> getRows(Emitter &e) const;

private:
  Val isShuffled(Emitter &e) const;
  void addKeys(const WalkGeometry &g, Val runs) const;
  void addSweep(Val pass, bool moves) const;
  void addCounting() const;
  void addOffsets(Val runs) const;

  PlanBuilder &plan;
  unsigned indexBits;
  Val count, passes;
  /// The keys, in whole batches, and the parts that share those.
  Val batches, parts;
  /// Two copies of each, of which a pass reads one and writes the other.
  Planes keys, rows;
  /// For each digit, its keys in each part, and then in all.
  Planes counts, totals;
  Planes disorder, offsets;
};

} // namespace tile

#endif // TILE_LIB_EMIT_SEGMENTS_SORT_H
