//===- Views.h - Strided operands, in the order of memory -------*- C++ -*-===//
//
// A view's strides are only known at launch, so its axes are rearranged there,
// by the plan's own arithmetic. The kernel then sees one of a few forms:
//
//   the operand      sizes    strides   becomes
//   x[:, ::-1]       m, n     n, -1     m, n    n, 1     read forwards
//   x.T, all summed  n, m     1, n      1, mn   -, 1     sorted and merged
//   image[:, :, 1]   h, w     3w, 3     1, hw   -, 3     merged
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_PLAN_VIEWS_H
#define TILE_LIB_PLAN_VIEWS_H

#include "Plan/Problem.h"

namespace tile {

struct Arrangement {
  /// Whether loads run along a kept axis, or else along a reduced one.
  bool isAcross = false;
  /// Whether the axes of each role are sorted and merged. Their extents are
  /// then only known at launch.
  bool sorts = false;
  /// Whether that may reorder the elements of a line that has positions. They
  /// are then those of an input that is added.
  bool movesPositions = false;
};

struct Arranged {
  Problem problem;
  /// The input whose addresses are the positions, if they have moved.
  std::optional<unsigned> positions = {};
};

/// The same work, with the axis along which loads run as the innermost.
Arranged arrange(Problem problem, Arrangement how);

/// Takes the innermost stride to be `step` in each input that has runs, and
/// gives the condition for that.
Val assumeStep(Arranged &arranged, int64_t step);

} // namespace tile

#endif // TILE_LIB_PLAN_VIEWS_H
