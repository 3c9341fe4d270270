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

#include "Readers/Strips/Strip.h"

namespace tile {

/// Its kept and reduced axes are the outer ones.
struct StripGeometry : Geometry {
  struct Axis {
    Val size;
    /// One per input.
    Vals strides;
  };

  StripGeometry(const Problem &problem, ScheduleAttr s,
                const llvm::Twine &takes);
  /// Cuts the inner kept axis into strips of about equal width, in multiples of
  /// `unit`. `batches` is set by then.
  void cutStrips(int64_t unit);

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
  explicit StripReader(const ReaderTask &task);

  void readWhole(Sink sink) override;
  Totals read(Val part) override;
  Totals readPartials(LoadPartial loadPartial) override;
  void visit(const Totals &totals, Sink sink) override;
  Val any(llvm::function_ref<Val(const Lines &)> test) override;
  Val locateOutput(unsigned output, const Lines &lines) const override;

protected:
  /// Gets the states of neighbouring lines, and the place of the first. Those
  /// past the strip's end mean nothing.
  using BatchSink = llvm::function_ref<void(Val, const State &)>;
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
  /// Like `Emitter::loop` and `when`, for several states.
  using States = llvm::SmallVector<State>;
  States loop(Val begin, Val end, int64_t step, const States &initial,
              llvm::function_ref<States(Val, const States &)> body) const;
  States when(Val condition, llvm::function_ref<States()> body,
              const States &otherwise) const;

  const StripGeometry &g;
  int64_t vector;
  /// The strip's lines.
  Val width;

private:
  Totals addApart(const Totals &totals, int64_t level, Val areNeutral,
                  llvm::function_ref<Totals(const Totals &)> fill) override;
  void allocate(int64_t levels);
  Strip getStrip(const Totals &totals) const {
    return {combiner, vector, buffers, totals[0]};
  }
  void readBatch(Val number, BatchSink sink);
  Lines getLines(Val place, int64_t count) const;
  void giveLines(Val place, const State &state, Sink sink) const;
  States split(llvm::ArrayRef<Val> flat, size_t count) const;

  Val firstLine;
  /// Where that is in each input and output.
  Vals starts, outputStarts;
  Vals buffers;
};

} // namespace tile

#endif // TILE_LIB_READERS_STRIPS_STRIPREADER_H
