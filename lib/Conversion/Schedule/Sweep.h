//===- Sweep.h - One stage's work on tiles ----------------------*- C++ -*-===//
//
// A kernel decides which elements are read together, and how states are merged.
// This is the rest: from addresses to operands, and from states to results.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_CONVERSION_SCHEDULE_SWEEP_H
#define TILE_LIB_CONVERSION_SCHEDULE_SWEEP_H

#include "Conversion/Schedule/Problem.h"

namespace tile {

/// Repeats each element along a new last axis.
Val appendAxis(Val tile, int64_t extent);

struct Sweep {
  const Problem &problem;
  const Stage &stage;
  /// Whether indices are the tensors' addresses, and need no `bases`.
  bool isDense;
  /// Results of earlier stages that are still in tiles, by their buffer.
  llvm::DenseMap<mlir::Value, Val> held{0};

  /// Takes an index tile for each input, and gives what `produce` needs. The
  /// indices count runs of `vector`, in the inputs that have such runs.
  Vals load(llvm::ArrayRef<Val> indices, int64_t vector,
            llvm::function_ref<Val(size_t input)> getMask, Val storeMask) const;
  /// Gives the reductions' operands, and stores the destinations' elements.
  /// Without those, it is enough to give a tile for each input.
  Vals produce(const Vals &loaded) const;
  /// The stage's outputs, from the reductions' results. `places` are their flat
  /// indices, and may count runs, as for `tile.scatter`.
  Vals consume(Vals results, Val places, Val mask) const;
};

} // namespace tile

#endif // TILE_LIB_CONVERSION_SCHEDULE_SWEEP_H
