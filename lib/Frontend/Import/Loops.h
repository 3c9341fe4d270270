//===- Loops.h - Tensors with an axis for each of an op's loops -*- C++ -*-===//

#ifndef TILE_LIB_FRONTEND_IMPORT_LOOPS_H
#define TILE_LIB_FRONTEND_IMPORT_LOOPS_H

#include "Support/Emitter.h"

namespace tile {

/// Which elements along an axis a loop visits. With no loop, it is only the
/// first.
struct Walk {
  /// Null unless the expression is linear in one loop, or is constant.
  static std::optional<Walk> get(AffineExpr expression);
  /// The same for an index that `body` computes. `e` builds outside it.
  static std::optional<Walk> get(Emitter &e, Value index, Block &body);
  Val getFirst(Emitter &e) const;

  std::optional<unsigned> loop;
  OpFoldResult first;
  int64_t step = 1;
};

/// Some of the loops, in order.
using Loops = ArrayRef<unsigned>;

struct LoopExtents {
  RankedTensorType getType(Loops loops, Type element) const;
  SmallVector<Value> getDynamicSizes(Loops loops) const;
  /// What `walks` visit of a tensor, with an axis for each of `loops`. No two
  /// have the same loop.
  Value read(Emitter &e, Value tensor, ArrayRef<Walk> walks, Loops loops) const;
  /// A tensor whose axes are the loops `own`, with an axis for each of `loops`.
  Value spread(Emitter &e, Value tensor, Loops own, Loops loops) const;
  /// The same as `read`, but `indices` choose along `axis`. It reads each
  /// element once, so only loops of one trip may be missing from `walks`.
  Value pick(Emitter &e, Value tensor, SmallVector<Walk> walks, size_t axis,
             Value indices, Loops loops) const;

  SmallVector<int64_t> shape;
  /// Set for the dynamic ones.
  SmallVector<Value> sizes;
};

/// Where each of `wanted` is in `given`.
SmallVector<int64_t> getPlaces(Loops wanted, Loops given);

} // namespace tile

#endif // TILE_LIB_FRONTEND_IMPORT_LOOPS_H
