//===- Addressing.h - Where a problem's elements are ------------*- C++ -*-===//

#ifndef TILE_LIB_PLAN_ADDRESSING_H
#define TILE_LIB_PLAN_ADDRESSING_H

#include "Plan/Views.h"

namespace tile {

struct Axis {
  Val size;
  /// One per tensor.
  Vals strides;
};

/// Axes that one flat, row-major index runs over.
struct Axes {
  Vals sizes;
  /// One list per tensor.
  SmallVector<Vals, 1> strides;

  /// How far from each tensor's start the flat index is.
  Vals locate(Val index) const { return locate(split(index), index.like(0)); }
  Vals locate(ArrayRef<Val> coordinates, Val zero) const;
  /// The coordinates of a flat index, and of the sum of two.
  Vals split(Val index) const;
  Vals add(ArrayRef<Val> a, ArrayRef<Val> b) const;
  /// Removes the innermost, and gives it. Without any, that has one element.
  Axis takeInner(Emitter &e);
};

struct Addressing : Arranged {
  /// In dense operands, neighbouring axes of one role are as one. In strided
  /// ones, the written axes match the kept ones. The innermost counts in `unit`
  /// elements, and so do the strides of the inputs that have runs.
  Addressing(Problem given, ScheduleAttr s, Arrangement how, int64_t unit);

  Axes kept, reduced, written;
  Vals inputOffsets, outputOffsets;
  /// Whether a launch's operands have the layout that the schedule needs.
  Val applies;

private:
  void addMergedAxes(int64_t unit);
  void addEachAxis(int64_t unit);
};

/// The innermost run of axes that are all kept or all reduced, and along which
/// each input repeats throughout or not at all.
struct InnerRun {
  explicit InnerRun(const Problem &problem);

  bool isKept;
  Val length;
  /// Whether each input is one stream in which the lines' elements start at
  /// even distances, or else has one element for each line, or takes no memory.
  bool isRegular;
};

} // namespace tile

#endif // TILE_LIB_PLAN_ADDRESSING_H
