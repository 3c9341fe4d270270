//===- Chains.h - Reduce, broadcast and reduce, in one kernel ---*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_SCHEDULE_CHAINS_H
#define TILE_LIB_CONVERSION_SCHEDULE_CHAINS_H

#include "Conversion/Schedule/Problem.h"
#include "Conversion/Schedule/Shapes.h"

namespace tile {

/// Makes each problem a further stage of the one before, if each of its lines
/// needs only the results of the same line. Otherwise it is told why not.
std::vector<Problem> formChains(std::vector<Problem> problems,
                                const Shapes &shapes, TargetAttr target,
                                bool fuses);

} // namespace tile

#endif // TILE_LIB_CONVERSION_SCHEDULE_CHAINS_H
