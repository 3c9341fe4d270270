//===- Addressing.h - Where a problem's elements are ------------*- C++ -*-===//

#ifndef TILE_LIB_PLAN_ADDRESSING_H
#define TILE_LIB_PLAN_ADDRESSING_H

#include "Plan/Problem.h"

namespace tile {

/// Axes that one flat, row-major index runs over.
struct Axes {
  Vals sizes;
  /// One list per tensor.
  SmallVector<Vals, 1> strides;

  /// How far from each tensor's start the flat index is.
  Vals locate(Val index) const;
};

struct Addressing {
  /// In dense operands, neighbouring axes of one role are as one, and the
  /// innermost counts in `unit` elements, in the inputs that have runs. In
  /// strided ones, the written axes match the kept ones.
  Addressing(const Problem &problem, bool isStrided, int64_t unit = 1);

  Axes kept, reduced, written;
  Vals inputOffsets, outputOffsets;

private:
  void addMergedAxes(const Problem &problem, int64_t unit);
  void addEachAxis(const Problem &problem);
};

/// The innermost run of axes that are all kept or all reduced, and along which
/// each input repeats throughout or not at all.
struct InnerRun {
  explicit InnerRun(const Problem &problem);

  bool isKept;
  Val length;
  /// Whether each input is one stream in which the lines' elements start at
  /// even distances, or else has one element for each line.
  bool isRegular;
};

} // namespace tile

#endif // TILE_LIB_PLAN_ADDRESSING_H
