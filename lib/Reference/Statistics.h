//===- Statistics.h - The meaning of the statistics and softmax -*- C++ -*-===//

#ifndef TILE_LIB_REFERENCE_STATISTICS_H
#define TILE_LIB_REFERENCE_STATISTICS_H

#include "Floats.h"

namespace tile {

namespace reference {

/// Of the elements of a line that count. `exact` follows the formulas of
/// docs/statistics.md, and anything else is close to the true value.
llvm::APFloat computeStatistic(Kind kind, llvm::ArrayRef<llvm::APFloat> line,
                               const llvm::fltSemantics &to, int64_t correction,
                               bool isExact);
std::vector<llvm::APFloat> computeSoftmax(llvm::ArrayRef<llvm::APFloat> line,
                                          bool takesLog, bool isExact);

} // namespace reference

} // namespace tile

#endif // TILE_LIB_REFERENCE_STATISTICS_H
