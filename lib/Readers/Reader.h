//===- Reader.h - Which elements a thread takes, and how --------*- C++ -*-===//
//
// A reader brings the elements of a *group* of lines to their states, a *batch*
// at a time. What happens to those next is up to the skeleton, in
// Emit/Skeleton.cpp.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_READERS_READER_H
#define TILE_LIB_READERS_READER_H

#include "Readers/Geometry.h"

namespace tile {

/// What a workgroup has of a chain's earlier stages.
struct Held {
  /// Their results that are still in tiles, by their buffer.
  DenseMap<Value, Val> tiles;
  /// A buffer for each of the problem's.
  Vals stashes;
};

struct ReaderTask {
  Emitter &e;
  const Geometry &geometry;
  const Stage &stage;
  const Combiner &combiner;
  Val group;
  const Held &held;
};

/// Some of a group's lines, as a tile.
struct Lines {
  /// Each place stands for `unit` lines. They count from `first`.
  Val first, places;
  int64_t unit = 1;
  /// Those that are lines of the problem, and those that are slots of the
  /// group. Null if all are.
  Val mask = {}, slotMask = {};
  /// Those with no elements. Null if that is all or none, as the geometry says.
  Val isEmpty = {};
};

/// Reads one group of lines, for one stage.
class Reader {
public:
  /// The states of the group's lines, or where they are.
  using Totals = Vals;
  using Sink = function_ref<void(const Lines &, const State &)>;
  using LoadPartial = function_ref<State(Val part, Val places)>;

  explicit Reader(const ReaderTask &task)
      : e(task.e), problem(task.geometry.problem), s(task.geometry.schedule),
        stage(task.stage), combiner(task.combiner), group(task.group),
        held(task.held), geometry(task.geometry) {}
  virtual ~Reader() = default;

  /// Gives `sink` the states of whole lines.
  virtual void readWhole(Sink sink);
  /// A reader that takes no `parts` only needs the one above.
  virtual Totals read(Val part) { return {}; }
  /// Merges in a fixed order, so the bits don't depend on which part came last.
  virtual Totals readPartials(LoadPartial load) { return {}; }
  virtual void visit(const Totals &totals, Sink sink) {}
  /// Whether `test` gives true for any line, or might.
  virtual Val any(function_ref<Val(const Lines &)> test) {
    return e.boolean(true);
  }

  /// The lines' indices in one of the problem's outputs.
  virtual Val locateOutput(unsigned output, const Lines &lines) const;
  /// Tiles of the stage's outputs.
  Vals finish(const Lines &lines, const State &state) const;

protected:
  /// Takes an index tile for each input, and gives what `produce` needs. The
  /// indices count runs of `vector`, in the inputs that have such runs. Stashes
  /// share one more, and its mask.
  Vals load(ArrayRef<Val> indices, int64_t vector,
            function_ref<Val(size_t input)> getMask, Val storeMask) const;
  /// Gives the reductions' operands, and stores the destinations' elements.
  /// Without those, it is enough to give a tile for each input.
  Vals produce(const Vals &loaded) const;

  /// The reader's combiner, with positions of another width.
  std::unique_ptr<Combiner> getCombiner(unsigned indexBits) const {
    return combiner.isDraft() ? problem.getDraft(stage, indexBits)
                              : problem.getCombiner(stage, indexBits);
  }
  /// Null unless the schedule `drafts`, and the stage can.
  std::unique_ptr<Combiner> getDraft() const {
    return s.getDrafts() ? problem.getDraft(stage, geometry.positionBits)
                         : nullptr;
  }
  /// The levels that a loop of at most `batches` needs.
  int64_t countLevels(std::optional<int64_t> batches) const;
  /// The main loop. Each of its inner loops starts a sum of its own.
  Totals accumulate(Val begin, Val end, int64_t levels, const Totals &totals,
                    function_ref<Totals(const Totals &, Val batch)> add);
  /// Adds to `totals` what `fill` makes of neutral ones. `level` is at least 1.
  virtual Totals addApart(const Totals &totals, int64_t level, Val areNeutral,
                          function_ref<Totals(const Totals &)> fill) {
    return {};
  }

  Emitter &e;
  const Problem &problem;
  ScheduleAttr s;
  const Stage &stage;
  const Combiner &combiner;
  Val group;
  const Held &held;

private:
  const Geometry &geometry;
};

template <typename R>
std::unique_ptr<Reader> create(const ReaderTask &task) {
  return std::make_unique<R>(task);
}

/// Repeats each element along a new last axis, unless `extent` is 1.
Val widen(Val tile, int64_t extent);
/// Repeats each element to fill `shape`, which may have one more axis.
State stretch(const State &state, ArrayRef<int64_t> shape);
/// The elements at `index`, or the runs of `vector`, which are a new last axis.
Val gather(Value buffer, Val index, Val mask = {}, int64_t vector = 1);
inline void scatter(Val tile, Value buffer, Val index, Val mask = {}) {
  ScatterOp::create(tile.getEmitter(), tile, buffer, index, mask);
}
/// The elements at `index` of any tensor, which may be of positions.
Val readTensor(const Tensor &tensor, Val index, Val mask = {});
/// Asks for the memory `distance` bytes after `count` elements. With no
/// distance it asks for those elements, and only as far as level 2.
void prefetch(Value buffer, Val first, int64_t count, int64_t distance);
/// The state where `mask` holds or is null, and elsewhere the neutral one.
State keepWhere(const Combiner &combiner, Val mask, State state);
/// Whether any integer of a tile isn't zero.
Val anyOf(Val tile);

} // namespace tile

#endif // TILE_LIB_READERS_READER_H
