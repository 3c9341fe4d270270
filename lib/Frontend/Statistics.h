//===- Statistics.h - Kinds that are composed of several ops ----*- C++ -*-===//

#ifndef TILE_LIB_FRONTEND_STATISTICS_H
#define TILE_LIB_FRONTEND_STATISTICS_H

#include "Frontend/Reals.h"
#include "tile/Dialect/TileOps.h"

namespace tile {

/// The lines of a tensor along `axes`. Results keep those axes.
struct Statistics {
  using Real = reals::Real;

  Real mean(Real x) const;
  Real variance(Real x) const;
  Real norm(Real x) const;
  Real logSumExp(Real x) const;
  Real softmax(Real x) const;

  Real reduce(Kind kind, Real x) const;
  Real getPowers(Real x, Real largest) const;

  llvm::SmallVector<int64_t> axes;
  /// Whether the sums are.
  bool isExact = false;
};

} // namespace tile

#endif // TILE_LIB_FRONTEND_STATISTICS_H
