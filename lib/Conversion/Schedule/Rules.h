//===- Rules.h - Which tiling suits which shape -----------------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_SCHEDULE_RULES_H
#define TILE_LIB_CONVERSION_SCHEDULE_RULES_H

#include "Conversion/Schedule/Pieces.h"

namespace tile {

struct Choice {
  Tiling tiling;
  Geometry geometry;
  /// The workgroups that share one output's batches.
  Val parts;
  Val guard;
  Message reason;
  /// If it runs for each of these, all else here describes the first.
  const Pieces *pieces = nullptr;
};

/// The tilings to try at launch, in order. None has a guard that is known to be
/// false, and the last one's is true.
std::vector<Choice> chooseTilings(PlanBuilder &plan, const Problem &problem,
                                  Schedule requested,
                                  const std::optional<Pieces> &pieces);

} // namespace tile

#endif // TILE_LIB_CONVERSION_SCHEDULE_RULES_H
