//===- Statistics.h - Statistics and masks, as simpler ops ------*- C++ -*-===//

#ifndef TILE_LIB_FRONTEND_STATISTICS_STATISTICS_H
#define TILE_LIB_FRONTEND_STATISTICS_STATISTICS_H

#include "Frontend/Grouping.h"

namespace tile {

/// Rewrites each `tile.softmax` in `scope`, and each reduction that has no
/// state of its own.
void expandStatistics(Operation *scope);

/// The elements that count, by `where` and, for a kind that doesn't rank, by
/// `skip_nan`. Null if all do. `x` and `mask` stand for the op's operands.
Val findKept(ReductionOpInterface op, Val x, Val mask);
/// The results of `op`, which is no statistic, from reductions with no mask.
Vals expandMask(Emitter &e, ReductionOpInterface op);

namespace reals {

/// With `isExact`, each result has the same bits on every device. Its sums and
/// products are then `tile.addf` and `tile.mulf`, which none may fuse or flush.
struct Arithmetic {
  Real add(Term a, Term b) const;
  Real multiply(Term a, Term b) const;
  /// Of a number up to zero.
  Real exp(Real x) const;
  /// Of a number from 0 to 2^63.
  Real log1p(Real x) const;

  bool isExact;
};

constexpr Arithmetic kExactly{true};

/// The largest power of two up to a magnitude, such that it and its inverse are
/// normal.
Real getUnit(Real magnitude);
Val getEncodings(Real x);

} // namespace reals

} // namespace tile

#endif // TILE_LIB_FRONTEND_STATISTICS_STATISTICS_H
