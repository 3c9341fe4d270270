//===- Pieces.h - A problem whose tensors no binding holds ------*- C++ -*-===//
//
// A piece is a box of the problem's elements, and is itself a problem, whose
// tensors are windows on the buffers. The same kernels run once for each:
//
//   reduced ->
//   +---+---+---+    Pieces 0 to 2 have the same lines. Each merges the
//   | 0 | 1 | 2 |    state that the one before it left in scratch memory, and
//   +---+---+---+    the last one finishes it.
//   | 3 | 4 | 5 |
//   +---+---+---+
//
// The box's extents follow from the strides, so any layout will do.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_PLAN_PIECES_H
#define TILE_LIB_PLAN_PIECES_H

#include "Plan/Addressing.h"

namespace tile {

class Pieces;

struct Piece {
  const Pieces &all;
  Problem problem;
  /// Among the pieces that have the same lines.
  Val number;
  /// Along each reduced axis, its extent and the whole problem's step in
  /// position.
  Vals extents, steps;
  Val firstPosition;

  /// From a position among its reduced elements to one in the whole problem.
  Val locate(Val position, Type type) const;
};

class Pieces {
public:
  /// If `askedBytes` isn't 0, larger tensors are cut though they could be
  /// bound.
  Pieces(const Problem &whole, int64_t askedBytes);
  /// Whether some device of the target needs to cut a dense layout of it.
  static bool mayBeNeeded(const Problem &whole, int64_t askedBytes);

  /// None is larger than piece 0.
  Piece cut(Val index) const;

  const Problem &whole;
  /// Whether each buffer can be bound whole. There is then one piece.
  Val fits;
  /// All the pieces, and those that have the same lines.
  Val count, countPerLine;

private:
  void shorten(ArrayRef<Val> strides, int64_t elementBytes, Val unless);

  PlanBuilder &plan;
  /// What one axis may add to the bytes that a window covers.
  Val room;
  /// For each axis, a piece's extent, and the pieces along it.
  Vals lengths, counts;
  /// For each buffer, whether it can be bound whole.
  DenseMap<Value, Val> isBindable;
};

} // namespace tile

#endif // TILE_LIB_PLAN_PIECES_H
