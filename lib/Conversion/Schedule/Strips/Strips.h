//===- Strips.h - Schedules for a workgroup of one thread -------*- C++ -*-===//
//
// Every shape is seen as four nested loops, of which any may have one trip:
//
//   outer kept x outer reduced x kept x reduced     rows
//   outer kept x outer reduced x reduced x kept     columns
//
// A *strip* is a stretch of the inner kept axis, whose states fit in the cache.
// Its elements are read in *items*, each of which adds one state to each of its
// outputs. A workgroup takes several small strips, or one *part* of the items
// of a large one. All the sizes follow from the shape, so the result doesn't
// depend on how many threads run the workgroups.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_CONVERSION_SCHEDULE_STRIPS_STRIPS_H
#define TILE_LIB_CONVERSION_SCHEDULE_STRIPS_STRIPS_H

#include "Conversion/Schedule/Sweep.h"

namespace tile {

/// How an item is read. A core only keeps enough loads in flight if it reads
/// several *streams* at once, which lie far apart.
enum class Reading {
  /// A vector holds neighbouring outputs, and each stream is a row.
  Columns,
  /// A vector holds several rows, and each stream is a share of the strip.
  ShortRows,
  /// A vector lies along a row, and each stream is a share of the strip,
  Rows,
  /// or of the outer reduced axes,
  LayeredRows,
  /// or of the row.
  LongRows,
};

struct StripTiling {
  struct Axis {
    Val size;
    /// One per tensor.
    Vals strides;
  };

  Reading reading;
  bool isDense;
  /// Without the two inner axes. The written ones are whole.
  Addressing outer;
  Axis kept, reduced;
  int64_t streams = 1;
  /// The states in a vector, and the vectors of a stream that are read
  /// together.
  int64_t lanes = 1, unroll = 1;
  /// The lanes that a short row takes.
  int64_t rowLanes = 1;
  /// Whether the input is asked for ahead of its loads.
  bool prefetches = false;
  /// What the positions in a strip have.
  unsigned positionBits = 64;

  /// Narrow columns are read as a matrix with this many of their rows in one.
  Val folds = {};
  /// The rows, or layers, from one stream to the next.
  Val spacing = {};
  /// The elements of a stream's row that need no mask, and the most in an item.
  Val unmasked = {};
  int64_t segment = 1;

  /// The outputs of a strip, and the most states that it ever holds.
  Val width = {};
  int64_t capacity = 1;
  Val stripsPerRun = {}, strips = {}, stripsPerGroup = {};
  Val itemsPerRun = {}, items = {}, parts = {};

  /// The outputs that are read together, which may run past a strip's end.
  int64_t getStep() const;
};

/// Adds the open step's variants.
void addStripVariants(PlanBuilder &plan, const Problem &problem,
                      Schedule requested);
/// A workgroup takes each of its strips through all of `stages`. Several stages
/// need a tiling with one part.
void addStripKernel(PlanBuilder &plan, const Problem &problem,
                    llvm::ArrayRef<Stage> stages, const StripTiling &tiling);

/// One strip, as its items see it.
struct StripSource {
  Emitter &e;
  const Sweep &sweep;
  const StripTiling &tiling;
  TargetAttr target;
  /// For each input, where its first output's elements start.
  Vals starts;
  Val width;
};

/// Gets the states of neighbouring outputs, and the place of the first. Those
/// past the strip's end mean nothing.
using StateSink = llvm::function_ref<void(Val, const State &)>;
void readItem(const StripSource &source, Val item, StateSink sink);

} // namespace tile

#endif // TILE_LIB_CONVERSION_SCHEDULE_STRIPS_STRIPS_H
