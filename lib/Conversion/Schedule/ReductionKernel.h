//===- ReductionKernel.h - The kernel for a tiling --------------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_SCHEDULE_REDUCTIONKERNEL_H
#define TILE_LIB_CONVERSION_SCHEDULE_REDUCTIONKERNEL_H

#include "Conversion/Schedule/Rules.h"

namespace tile {

/// Adds the checks and dispatches of `choice` to the plan's open variant.
void addReductionKernels(PlanBuilder &plan, const Problem &problem,
                         const Choice &choice);

} // namespace tile

#endif // TILE_LIB_CONVERSION_SCHEDULE_REDUCTIONKERNEL_H
