//===- Board.h - Where a scan's parts wait for each other -------*- C++ -*-===//
//
// Each part publishes its total. The last of every block of them also publishes
// that of the block, and so on. With blocks of 4, part 27 is 1 x 16 + 2 x 4 +
// 3:
//
//   blocks of 16   [0..15]
//   blocks of 4    [16..19] [20..23]
//   parts          24 25 26
//
// So it merges a few entries from each level. Which those are depends on
// nothing but its number, and no entry waits for another of its own level.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_EMIT_BOARD_H
#define TILE_LIB_EMIT_BOARD_H

#include "Readers/Walks/ScanReader.h"

namespace tile {

class Board {
public:
  /// For that many slots of lines, in all the groups.
  Board(const ScanGeometry &g, Val slots, const Combiner &combiner);

  /// It must come before each dispatch that uses the board.
  void addClearing() const;
  /// A workgroup's place in the order in which they start. So one only ever
  /// waits for those that are running.
  Val claim(Val id) const;
  /// Puts up the total of a part, or of a later entry, for the lines from
  /// `place`.
  void publish(const ScanReader &reader, Val group, Val entry, Val place,
               const State &total) const;
  /// The total of the parts before this one, which has published `total`.
  State lookBack(const ScanReader &reader, Val group, Val part, Val place,
                 const State &total) const;

private:
  Val locate(Val group, Val entries, Val places) const;

  const ScanGeometry &g;
  const Combiner &combiner;
  int64_t radix, numWords = 0;
  /// The slots of one word of the states.
  Val pitch;
  Value words, counter;
};

} // namespace tile

#endif // TILE_LIB_EMIT_BOARD_H
