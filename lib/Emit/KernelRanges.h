//===- KernelRanges.h - Bounds on a kernel's integers -----------*- C++ -*-===//

#ifndef TILE_LIB_EMIT_KERNELRANGES_H
#define TILE_LIB_EMIT_KERNELRANGES_H

#include "Plan/PlanBuilder.h"

namespace tile {

/// Bounds that a hand-written kernel's plan can evaluate at launch.
class KernelRanges {
public:
  KernelRanges(KernelOp source, PlanBuilder &plan, std::array<Val, 3> grid,
               const DenseMap<Value, Tensor> &tensors)
      : source(source), plan(plan), host(plan.getEmitter()), grid(grid),
        tensors(tensors) {}

  /// The integer itself, if it is the same in every workgroup, or null.
  Val evaluate(Value value);
  /// Whether an `index` is surely a multiple of `factor`.
  Val isMultiple(Value value, int64_t factor);
  /// A bound on the trips that a thread makes in `region`, or null.
  Val countLoopTrips(Region &region);
  /// Whether 32 bits give every op on `index` the result that 64 would.
  Val fitsWords();
  /// Whether 32 bits hold the arguments, their extents and the grid.
  Val takesWords();

private:
  /// Of a scalar, or of all of a tile's elements.
  struct Range {
    Val low, high;
  };
  std::optional<Range> getRange(Value value);
  std::optional<Range> findRange(Operation *op);
  std::optional<Range> findRange(Operation *op, Range a, Range b);
  Val fitsWords(Operation *op);

  KernelOp source;
  PlanBuilder &plan;
  Emitter &host;
  std::array<Val, 3> grid;
  const DenseMap<Value, Tensor> &tensors;
  DenseMap<Value, std::optional<Range>> ranges;
  DenseMap<std::pair<Value, int64_t>, Val> multiples;
};

} // namespace tile

#endif // TILE_LIB_EMIT_KERNELRANGES_H
