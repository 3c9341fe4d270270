//===- Dispatches.h - Which workgroup does what -----------------*- C++ -*-===//

#ifndef TILE_LIB_EMIT_DISPATCHES_H
#define TILE_LIB_EMIT_DISPATCHES_H

#include "Readers/Geometry.h"

namespace tile {

/// Runs `body` on each group and part. `renumber` may give a workgroup another
/// place in the line. A group's parts have ascending ones.
KernelOp dispatchGroups(const Geometry &g, Val parts,
                        function_ref<void(Emitter &, Val group, Val part)> body,
                        function_ref<Val(Val)> renumber = nullptr);

/// Runs `body` on tiles of the numbers below `count`, with a mask.
void dispatchItems(PlanBuilder &plan, Val count, unsigned indexBits,
                   function_ref<void(Val items, Val mask)> body);

/// A tile of one index.
inline Val toTile(Val index) {
  return index.getEmitter().splat(index,
                                  RankedTensorType::get(1, index.getType()));
}
/// The first element of a tile.
Val toScalar(Val tile);

/// For each element of the tile that `holds` takes and gives, how many of the
/// numbers from 0 to `count` it holds for, if those come first. Whatever it
/// gives, a condition that holds for more never counts fewer.
Val countWhile(Val count, Val like, function_ref<Val(Val)> holds);

} // namespace tile

#endif // TILE_LIB_EMIT_DISPATCHES_H
