//===- ExactSums.h - The ways to sum exactly --------------------*- C++ -*-===//

#ifndef TILE_LIB_KINDS_EXACT_EXACTSUMS_H
#define TILE_LIB_KINDS_EXACT_EXACTSUMS_H

#include "Kinds/Combiner.h"

namespace tile {

/// Its state is all the digits, so its cost doesn't depend on the data.
std::unique_ptr<Combiner> getDigitCombiner(const Reduction &reduction);

/// Whether an estimate is quicker than the digits.
bool canEstimate(TargetAttr target);
/// Its state is a few `f64` values that bound the sum. It gives the result if
/// they decide it, and otherwise NaN.
std::unique_ptr<Combiner> getEstimator(const Reduction &reduction,
                                       TargetAttr target);

/// Sums a tile one digit at a time, so that the code and the registers grow no
/// faster with the tile than a plain sum's.
Val sumTileExactly(const Reduction &reduction, Val tile, ArrayRef<int64_t> axes,
                   bool keepdims);
/// A bound on the trips of its loop.
constexpr int64_t kMaxDigits = 39;

} // namespace tile

#endif // TILE_LIB_KINDS_EXACT_EXACTSUMS_H
