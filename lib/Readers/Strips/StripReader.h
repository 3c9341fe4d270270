//===- StripReader.h - Readers for a workgroup of one thread ----*- C++ -*-===//
//
// Every shape is seen as four nested loops, of which any may have one trip:
//
//   outer kept x layers x across x along     rows
//   outer kept x layers x along x across     columns
//
// A group is a *strip*: a stretch of the inner kept axis, whose states fit in
// the cache. Each batch adds one state to each of its lines. A core only keeps
// enough loads in flight if it reads several *streams* at once, which lie far
// apart. All the sizes follow from the shape, so the result doesn't depend on
// how many threads run the workgroups.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_READERS_STRIPS_STRIPREADER_H
#define TILE_LIB_READERS_STRIPS_STRIPREADER_H

#include "Readers/Reader.h"

namespace tile {

/// The states of a strip, in memory. It is accessed in whole vectors, so it has
/// room for one past its end.
class Strip {
public:
  /// It starts at `first` in `buffers`, which hold one component each.
  Strip(const Combiner &combiner, int64_t lanes, Vals buffers, Val first)
      : e(first.getEmitter()), combiner(combiner), lanes(lanes),
        buffers(std::move(buffers)), first(first) {}

  /// `place` is that of the first, or is a tile of them all.
  State load(Val place, int64_t count) const;
  void store(Val place, const State &state) const;
  void merge(Val place, const State &state) const;

  /// These take the first `count` states.
  void clear(Val count) const;
  void merge(const Strip &from, Val count) const;
  /// Merges `rows` rows of `width` states into the first. The positions in each
  /// row are one short of those in the row before.
  void fold(Val rows, Val width, int64_t maxRows) const;

private:
  Val locate(Val place, int64_t count) const {
    return isa<ShapedType>(place.getType())
               ? place + first
               : e.iota(count, 0) + (first + place);
  }

  Emitter &e;
  const Combiner &combiner;
  int64_t lanes;
  Vals buffers;
  Val first;
};

/// The state in the first `count` places of its last axis, and the neutral one
/// in the rest.
State keepFirst(const Combiner &combiner, const State &state, Val count);
/// The reverse.
State dropFirst(const Combiner &combiner, const State &state, Val count);

/// Its kept and reduced axes are the outer ones.
struct StripGeometry : Geometry {
  StripGeometry(const Problem &given, ScheduleAttr s, const Twine &takes,
                Arrangement how = {.sorts = true});
  /// Whether the inputs may be read beyond what is wanted, up to their ends.
  bool readsBeyond() const {
    return !schedule.getStrided() || schedule.getStep() != 0;
  }
  /// Cuts the inner kept axis into strips of about equal width, in multiples of
  /// `unit`. `batches` is set by then.
  void cutStrips(int64_t unit);
  /// Gives the stashes strides and an offset, after the inputs'. A strip lies
  /// there in rows that are padded to a multiple of `unit`.
  void placeStashes(bool isAcross, int64_t unit);

  /// The inner kept axis, and the inner reduced one.
  Axis across, along;
  Val layers, batchesPerLayer;
  /// The rows that are read as one, and from one stream to the next.
  Val folds, spacing;
  /// The elements of a stream's row that need no mask, and the most in a batch.
  Val unmasked;
  int64_t segment = 1;
  /// The lines that are read together, which may run past a strip's end.
  int64_t step = 1;
  /// The lines of a strip, and the most states that it ever holds.
  Val width, stripsPerRun;
  int64_t capacity = 1;
};

/// Its totals are the place of a strip, in the workgroup's own memory.
class StripReader : public Reader {
public:
  using States = SmallVector<State>;
  explicit StripReader(const ReaderTask &task);

  void readWhole(Sink sink) override;
  Totals read(Val part) override;
  Totals readPartials(LoadPartial loadPartial) override;
  void visit(const Totals &totals, Sink sink) override;
  Val any(function_ref<Val(const Lines &)> test) override;
  Val locateOutput(unsigned output, const Lines &lines) const override;

protected:
  /// Gets the states of neighbouring lines, and the place of the first. Those
  /// past the strip's end mean nothing.
  using BatchSink = function_ref<void(Val, const State &)>;
  /// A batch is one stretch of one layer.
  virtual void readBatch(Val layer, Val stretch, BatchSink sink) = 0;

  /// For each input, where the strip's first line starts in a layer.
  Vals locateLayer(Val layer) const;
  Vals locate(const Vals &starts, Val acrossSteps, Val alongSteps) const;
  /// Tiles of the reductions' operands. `isWanted` is null if all their
  /// elements are. `steps` has the strides along which they lie.
  Vals loadTiles(const Vals &indices, Val isWanted, const Vals &steps) const;
  State keepWanted(const Combiner &own, State state, Val isWanted) const;
  /// Asks for the memory that a stream reaches soon after `count` elements.
  void lookAhead(const Vals &indices, int64_t count) const;
  /// Like the emitter's, for several states.
  States when(Val condition, const States &otherwise,
              function_ref<States()> body) const;
  States loop(Val begin, Val end, int64_t step, const States &initial,
              function_ref<States(Val, const States &)> body) const;

  const StripGeometry &g;
  int64_t vector;
  /// The strip's lines.
  Val width;

private:
  Totals addApart(const Totals &totals, int64_t level, Val areNeutral,
                  function_ref<Totals(const Totals &)> fill) override;
  Totals readLines(Val part);
  /// It does nothing the second time.
  void allocate(int64_t levels);
  Strip getStrip(const Totals &totals) const {
    return {combiner, linesAtOnce, buffers, totals[0]};
  }
  void readBatch(Val number, BatchSink sink);
  Lines getLines(Val place, int64_t count) const;
  void giveLines(Val place, const State &state, Sink sink) const;

  /// A chain's strip of rows has few, however wide the vectors along them.
  int64_t linesAtOnce;
  Val firstLine;
  /// Where that is in each input and output.
  Vals starts, outputStarts;
  Vals buffers;
};

} // namespace tile

#endif // TILE_LIB_READERS_STRIPS_STRIPREADER_H
