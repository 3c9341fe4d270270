//===- ThreadReader.h - What readers with several threads share -*- C++ -*-===//
//
// The tiles here have one element, or one vector, per thread and repeat:
//
//   rows      repeats x lines x lanes
//   columns   repeats x lanes x lines [x vector]
//
// Layouts put neighbouring threads along the last of the three, so in both they
// read neighbouring addresses.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_READERS_THREADS_THREADREADER_H
#define TILE_LIB_READERS_THREADS_THREADREADER_H

#include "Readers/Threads/ThreadGeometry.h"

namespace tile {

/// Its totals are the states.
class ThreadReader : public Reader {
public:
  explicit ThreadReader(const ReaderTask &task);

  Totals read(Val part) final;
  Totals readPartials(LoadPartial loadPartial) override;
  void visit(const Totals &totals, Sink sink) override {
    sink(getLines(), totals);
  }
  Val any(function_ref<Val(const Lines &)> test) override {
    return anyOf(test(getLines()));
  }

protected:
  /// Items of each line: units, edges or partial results. A null mask is
  /// true.
  struct Batch {
    Vals items, masks;
    SmallVector<Vals, 4> loaded;
  };
  /// These get an item. `Mask` also gets the end of its range over the lanes,
  /// `Load` its mask, and `Lift` what was loaded.
  using Mask = function_ref<Val(Val, Val)>;
  using Load = function_ref<Vals(Val, Val)>;
  using Lift = function_ref<State(Val, const Vals &)>;

  /// What `read` gives, by this reader's own combiner alone.
  virtual State readLines(Val part) = 0;
  /// Merges the states of each line's lanes.
  virtual State reduceLanes(const State &state);
  /// The places in the group of the states that `reduceLanes` gives.
  virtual Val getReducedPlace() { return getPlace(1); }

  SmallVector<int64_t> getShape(int64_t lanes) const;
  Val getPlace(int64_t lanes);
  /// The place of the line that a thread reads for. Those past the last
  /// output repeat it, so that loads need no mask.
  Val getLivePlace();
  /// For each input, where a line starts.
  Vals locateInputs(Val output);
  /// For each input, how far into its line an item is.
  Vals locateItem(Val item);
  /// What `produce` takes. `distances` has one for each input. `stashed` is the
  /// item's place in the line's share of the stashes.
  Vals gatherInputs(const Vals &starts, const Vals &distances, Val mask,
                    int64_t vector, Val stashed = {});
  /// The same, with one distance for all the inputs that have runs.
  Vals gatherInputs(const Vals &starts, Val distance, Val mask, int64_t vector,
                    Val stashed = {});
  /// The state of a single element of each input, at `position`.
  State liftElements(Val position, const Vals &loaded);
  State getNeutral();
  State masked(const State &state, Val mask);

  /// Items `start + i * lanes + lane`, for `i` below `unroll`. All are loaded
  /// before any is used, so that they are in flight together.
  Batch loadBatch(Val start, int64_t unroll, Mask mask, Load load);
  State reduceBatch(const Batch &batch, Lift lift, bool isOrdered = true);
  /// The state of the units in one batch. `units` is the line's count.
  State reduceUnits(Val batch, bool isFull, Val units, Load load, Lift lift);
  /// Whether that makes a loop, and so calls `load` once for all the units.
  bool isRolled() const { return isRare && g.rollsRedo(); }
  /// The main loop. `reduceOne` gets a batch, and whether it needs no mask.
  State reduceBatches(Val part, function_ref<State(Val, bool)> reduceOne);

  /// An line's elements that lie outside its units.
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

  const ThreadGeometry &g;
  int64_t laneAxis, keptAxis;
  /// The states that a thread keeps side by side, as the tiles' last axis.
  int64_t linesPerUnit;
  /// Each thread's, among its line's lanes and among the group's lines.
  Val lane, place;
  /// The group's lines, or in columns their units.
  Val firstLine, numLines;

private:
  Totals addApart(const Totals &totals, int64_t, Val,
                  function_ref<Totals(const Totals &)> fill) override {
    return append(totals, fill(getNeutral()));
  }
  /// Merges the states of two runs of batches.
  State append(const State &earlier, const State &later) const {
    return g.positions ? combiner.merge(earlier, later)
                       : combiner.accumulate(earlier, later);
  }
  Lines getLines();
  Batch loadChunk(Val number, Load load);
  Batch loadEdges(const Edges &edges, Val start, Val count);
  int64_t countEdgeLoads() const;
  int64_t getEdgeUnroll() const;
  Val getPosition(const Edges &edges, Val edge);

  /// Where a chunked lane's stretch would start, if it ran from batch 0.
  Val chunk;
  /// While a batch is loaded, the distance between its items, and the
  /// coordinates of the latest.
  Val itemStep;
  Vals coordinates;
  /// Whether its code should be short rather than quick.
  bool isRare = false;
};

} // namespace tile

#endif // TILE_LIB_READERS_THREADS_THREADREADER_H
