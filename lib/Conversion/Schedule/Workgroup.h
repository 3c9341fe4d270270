//===- Workgroup.h - What one workgroup does for its outputs ----*- C++ -*-===//
//
// The tiles here have one element, or one vector, per thread and repeat:
//
//   rows      repeats x outputs x lanes
//   columns   repeats x lanes x outputs [x vector]
//
// Layouts put neighbouring threads along the last of the three, so in both they
// read neighbouring addresses. This class has what the mappings share, and a
// subclass for each reads the input.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_CONVERSION_SCHEDULE_WORKGROUP_H
#define TILE_LIB_CONVERSION_SCHEDULE_WORKGROUP_H

#include "Conversion/Schedule/Rules.h"
#include "Conversion/Schedule/Sweep.h"
#include "Conversion/Support/Limits.h"

namespace tile {

/// What a thread loads at once outside the main loop. It is no more than the
/// main loop has, which then sets the registers.
constexpr int64_t kMaxValuesInFlight = 16;

/// One component of a split's partial results. Those of one type share a
/// buffer, as a device binds only a few.
struct Partial {
  Tensor tensor;
  int64_t plane;
};

/// One component of the states that pass from piece to piece, in two copies.
struct Carried {
  Tensor tensor;
  Val start, pitch;
};

class Workgroup {
public:
  struct Task {
    Emitter &e;
    const Sweep &sweep;
    const Choice &choice;
    const Combiner &combiner;
    Val group;
  };
  static std::unique_ptr<Workgroup> get(const Task &task);
  virtual ~Workgroup() = default;

  /// Each output's state over one part of its elements.
  virtual State reduceInputs(Val part, Val batchesPerPart) = 0;
  void storePartial(llvm::ArrayRef<Partial> partials, Val part,
                    const State &state);
  State reducePartials(llvm::ArrayRef<Partial> partials);
  /// A piece reads one copy of the carried states, 0 or 1, and writes the
  /// other.
  State loadCarried(llvm::ArrayRef<Carried> carried, Val copy);
  void storeCarried(llvm::ArrayRef<Carried> carried, Val copy,
                    const State &state);
  /// Tiles of the stage's outputs.
  Vals finish(const State &state);
  void store(unsigned output, Val result);
  /// Whether any of its results is not yet right.
  Val isUnfinished();

protected:
  explicit Workgroup(const Task &task);

  /// Items of each output: units, edges or partial results. A null mask is
  /// true.
  struct Batch {
    Vals items, masks;
    llvm::SmallVector<Vals, 4> loaded;
  };
  /// These get an item. `Mask` also gets the end of its range over the lanes,
  /// `Load` its mask, and `Lift` what was loaded.
  using Mask = llvm::function_ref<Val(Val, Val)>;
  using Load = llvm::function_ref<Vals(Val, Val)>;
  using Lift = llvm::function_ref<State(Val, const Vals &)>;

  /// Merges the states of each output's lanes.
  virtual State reduceLanes(const State &state);
  /// The places in the group of the states that `reduceLanes` gives.
  virtual Val getReducedPlace() { return getPlace(1); }

  llvm::SmallVector<int64_t> getShape(int64_t lanes) const;
  Val getPlace(int64_t lanes);
  /// The place of the output that a thread reads for. Those past the last
  /// output repeat it, so that loads need no mask.
  Val getLivePlace();
  /// For each input, where an output starts.
  Vals locateInputs(Val output);
  /// Repeats each element along a vector.
  Val widen(Val tile, int64_t vector);
  Val gather(const Tensor &tensor, Val index, Val mask, int64_t vector);
  /// What `Sweep::produce` takes. `distances` has one for each input.
  Vals gatherInputs(const Vals &starts, const Vals &distances, Val mask,
                    int64_t vector);
  /// The same, with one distance for all the inputs that have runs.
  Vals gatherInputs(const Vals &starts, Val distance, Val mask, int64_t vector);
  /// The state of a single element of each input, at `position`.
  State liftElements(Val position, const Vals &loaded);
  State getNeutral();
  State masked(const State &state, Val mask);

  /// Items `start + i * lanes + lane`, for `i` below `unroll`. All are loaded
  /// before any is used, so that they are in flight together.
  Batch loadBatch(Val start, int64_t unroll, Mask mask, Load load);
  State reduceBatch(const Batch &batch, Lift lift, bool isOrdered = true);
  /// The state of the units in one batch. `units` is the output's count.
  State reduceUnits(Val batch, bool isFull, Val units, Load load, Lift lift);
  /// The main loop. `reduceOne` gets a batch, and whether it needs no mask.
  State reduceBatches(Val part, Val batchesPerPart,
                      llvm::function_ref<State(Val, bool)> reduceOne);

  /// An output's elements that lie outside its units.
  struct Edges {
    Vals starts;
    /// The distance between its elements, and how many precede the units.
    Val pitch, head, units;
    /// Set if one batch holds them all.
    std::optional<Batch> preloaded = std::nullopt;
  };
  /// Starts to load them where that takes few registers, so that they arrive
  /// together with the units. Part 0 takes them.
  void preload(Edges &edges, Val part);
  State mergeEdges(const State &state, const Edges &edges, Val part);

  Emitter &e;
  const Sweep &sweep;
  const Problem &problem;
  const Tiling &tiling;
  const Geometry &g;
  const Combiner &combiner;
  Val parts, group;
  int64_t laneAxis, keptAxis;
  /// The states that a thread keeps side by side, as the tiles' last axis.
  int64_t outputsPerUnit;
  /// Each thread's, among its output's lanes and among the group's outputs.
  Val lane, place;
  /// The group's outputs, or in columns their units.
  Val firstOutput, numOutputs;

private:
  State reduceInLevels(Val begin, Val end, int64_t levels,
                       llvm::function_ref<State(Val)> reduceOne);
  Batch loadChunk(Val number, Load load);
  Batch loadEdges(const Edges &edges, Val start, Val count);
  int64_t countEdgeLoads() const;
  int64_t getEdgeUnroll() const;
  Val getPosition(const Edges &edges, Val edge);
  Val locatePartial(Val part, Val place);
  Val locatePlane(const Partial &partial);
  Val locateCarried(const Carried &part, Val copy);

  /// Where a chunked lane's stretch would start, if it ran from batch 0.
  Val chunk;
};

std::unique_ptr<Workgroup> getRowsWorkgroup(const Workgroup::Task &task);
std::unique_ptr<Workgroup> getColumnsWorkgroup(const Workgroup::Task &task);
std::unique_ptr<Workgroup> getNarrowWorkgroup(const Workgroup::Task &task);

} // namespace tile

#endif // TILE_LIB_CONVERSION_SCHEDULE_WORKGROUP_H
