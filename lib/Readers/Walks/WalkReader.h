//===- WalkReader.h - Readers that go along lines in order ------*- C++ -*-===//
//
// Scans and segments need each line's elements in order, or from bounds that
// only the kernel knows. One reader of each serves every device, as only the
// tile of indices differs:
//
//             rows                              columns
//   GPU       repeats x lines x warps x lanes   repeats x lanes x lines
//   CPU       lanes                             lines
//
// A GPU's index stands for a *run* of up to 16 bytes, which is one load.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_READERS_WALKS_WALKREADER_H
#define TILE_LIB_READERS_WALKS_WALKREADER_H

#include "Readers/Reader.h"

namespace tile {

struct WalkGeometry : Geometry {
  /// `isAcross` says whether a load's elements are of neighbouring lines.
  WalkGeometry(const Problem &given, ScheduleAttr s, const Twine &takes,
               bool isAcross);
  /// Gives each group that many lines, or runs of them.
  void cutGroups(Val lines);
  void requireLoopTrips() const override;

  bool hasThreads;
  /// The elements that one index stands for, along the loads.
  int64_t run;
  /// Of a tile of indices.
  SmallVector<int64_t> shape;
  /// Its axes along a line, where it has them. Neighbours along the inner one
  /// are neighbours in memory.
  std::optional<int64_t> outerAxis, innerAxis;
  /// Its indices along a line, and across the lines.
  int64_t lanes, lines;
  /// The reduced axis, and on a CPU the kept one that a vector follows.
  Axis along, across;
  /// The lines that are cut into groups, and the groups that they make.
  Val width, groupsPerRun;
};

class WalkReader : public Reader {
public:
  explicit WalkReader(const ReaderTask &task);

  /// Lines of the group, as a tile of some shape.
  struct Columns {
    /// In the group, and among all the problem's lines.
    Val places, lines;
    /// Null if all are lines of the problem.
    Val mask;
  };
  /// Those from the group's place `first`.
  Columns getColumns(Val first, ArrayRef<int64_t> shape) const;
  /// The places of the group that are lines, or runs of them.
  Val countPlaces() const;
  /// That of the indices, with one element along each line.
  SmallVector<int64_t> getTotalShape() const;
  /// Neutral states for a tile of indices, each for its run of lines.
  State getNeutral(ArrayRef<int64_t> shape) const;
  /// Each index's place along `axis`, or 0 without one.
  Val getCoordinate(std::optional<int64_t> axis) const;
  const Combiner &getCombiner() const { return combiner; }
  using Reader::countLevels;

protected:
  /// For each input, where the lines from place `first` are at `positions`.
  Vals locate(Val first, Val positions) const;
  /// What `produce` takes. A CPU only reads what `isWanted`, or else what lies
  /// in a dense tensor. On a GPU every index must be of an element.
  Vals loadAt(const Vals &indices, Val isWanted) const;
  /// Neutral states where a mask of the indices' shape is false.
  State masked(const State &state, Val mask) const;

  const WalkGeometry &g;

private:
  /// Which run of groups it is in, and its first line there.
  Val outer, firstLine;
};

/// Null stands for true.
inline Val both(Val a, Val b) { return a && b ? a & b : a ? a : b; }

} // namespace tile

#endif // TILE_LIB_READERS_WALKS_WALKREADER_H
