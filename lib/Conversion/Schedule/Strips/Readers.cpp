//===- Readers.cpp - Reading one item of a strip --------------------------===//

#include "Conversion/Schedule/Strips/Strip.h"
#include "Conversion/Schedule/Strips/Strips.h"

using namespace mlir;
using namespace tile;

namespace {

class Reader {
public:
  Reader(const StripSource &source, Val item, StateSink sink);

  void readColumns();
  void readShortRows();
  void readRows();

private:
  /// A stretch of a row.
  struct Stream {
    Vals starts;
    /// Of its first element.
    Val position;
    /// Its output's place, and whether it doesn't just repeat another stream.
    Val place, isLive;
  };

  Vals locateLayer(Val layer) const;
  Vals load(const Vals &starts, Val keptSteps, Val reducedSteps,
            Val isWanted) const;
  void lookAhead(const Vals &starts, Val keptSteps, Val reducedSteps,
                 int64_t count) const;
  State keepWanted(State state, Val isWanted) const;
  SmallVector<State> split(ArrayRef<Val> flat, size_t count) const;
  /// A loop that carries several states.
  SmallVector<State>
  loop(Val begin, Val end, int64_t step, ArrayRef<State> initial,
       function_ref<SmallVector<State>(Val, ArrayRef<State>)> body) const;
  Stream getStream(Val step, int64_t number) const;
  SmallVector<State> reduceStreams(ArrayRef<Stream> streams) const;
  void addRests(ArrayRef<Stream> streams, MutableArrayRef<State> states,
                Val length) const;
  State reduceLanes(const State &state, const Stream &stream) const;
  std::unique_ptr<Combiner> getCombiner(unsigned positionBits) const;

  Emitter &e;
  const StripSource &source;
  const Sweep &sweep;
  const Problem &problem;
  const StripTiling &t;
  StateSink sink;
  /// The item's place among the outer reduced axes, and within the inner one.
  Val layer, stretch;
  /// They differ in their positions: a strip's, those within a segment, and
  /// ones as narrow as a key, which cost least and count vectors or lanes.
  std::unique_ptr<Combiner> combiner, within, narrow;
};

} // namespace

Reader::Reader(const StripSource &source, Val item, StateSink sink)
    : e(source.e), source(source), sweep(source.sweep), problem(sweep.problem),
      t(source.tiling), sink(sink),
      layer(t.outer.reduced.sizes.empty() ? e.index(0)
                                          : item / max(t.itemsPerRun, 1)),
      stretch(t.itemsPerRun.is(1) ? e.index(0) : item - layer * t.itemsPerRun),
      combiner(getCombiner(t.positionBits)), within(getCombiner(16)),
      narrow(getCombiner(0)) {}

std::unique_ptr<Combiner> Reader::getCombiner(unsigned positionBits) const {
  return Combiner::getJoint(sweep.stage.reductions, source.target,
                            positionBits);
}

static Vals flatten(ArrayRef<State> states) {
  Vals flat;
  for (const State &state : states)
    flat.append(state);
  return flat;
}

SmallVector<State> Reader::split(ArrayRef<Val> flat, size_t count) const {
  size_t size = combiner->getNeutral().size();
  return llvm::map_to_vector(llvm::seq(count), [&](size_t i) {
    return State(flat.slice(i * size, size));
  });
}

Vals Reader::locateLayer(Val layer) const {
  Vals starts = t.outer.reduced.locate(layer);
  for (auto [start, first] : llvm::zip_equal(starts, source.starts))
    start = start + first;
  return starts;
}

/// Tiles of the reduction's operands. `isWanted` is null if all their elements
/// are. A dense tensor is read beyond those, up to its end, which needs no
/// mask.
Vals Reader::load(const Vals &starts, Val keptSteps, Val reducedSteps,
                  Val isWanted) const {
  Vals indices;
  for (auto [start, keptStride, reducedStride] :
       llvm::zip_equal(starts, t.kept.strides, t.reduced.strides))
    indices.push_back(keptSteps * keptStride + reducedSteps * reducedStride +
                      start);
  bool isShort = t.reading == Reading::ShortRows;
  const Vals &along =
      t.reading == Reading::Columns ? t.kept.strides : t.reduced.strides;
  auto getMask = [&](size_t i) {
    const Tensor &input = problem.inputs[i];
    if (!t.isDense)
      return along[i].is(0) ? Val() : isWanted;
    // Every short row runs past the end of one that they share.
    bool mayOverrun = isWanted || (isShort && !input.isFull());
    return mayOverrun ? indices[i] < input.span : Val();
  };
  Val storeMask = isWanted;
  if (isShort && !sweep.stage.destinations.empty() &&
      !t.reduced.size.is(t.rowLanes)) {
    Val isInRow = reducedSteps < t.reduced.size;
    storeMask = isWanted ? isWanted & isInRow : isInRow;
  }
  return sweep.produce(sweep.load(indices, 1, getMask, storeMask));
}

/// Spare lanes are merged too, and a region's loop may never end on them.
State Reader::keepWanted(State state, Val isWanted) const {
  auto isCustom = [](const Reduction &r) { return r.kind == Kind::Custom; };
  if (llvm::none_of(sweep.stage.reductions, isCustom) || !isWanted)
    return state;
  for (auto [value, neutral] : llvm::zip_equal(state, combiner->getNeutral()))
    value = select(isWanted, value, e.constant(value.getType(), neutral));
  return state;
}

void Reader::lookAhead(const Vals &starts, Val keptSteps, Val reducedSteps,
                       int64_t count) const {
  if (!t.prefetches)
    return;
  const Stage &stage = sweep.stage, &last = problem.stages.back();
  bool isChained = problem.isChain() && t.parts.is(1);
  for (auto [i, input, start, keptStride, reducedStride] : llvm::enumerate(
           problem.inputs, starts, t.kept.strides, t.reduced.strides)) {
    if (!input.buffer || !input.isFull())
      continue;
    Val index = keptSteps * keptStride + reducedSteps * reducedStride + start;
    bool isFirst = !isChained || &stage == problem.stages.begin();
    if ((isFirst && llvm::is_contained(stage.sources, i)) ||
        llvm::is_contained(stage.destinations, i))
      prefetch(input.buffer, index, count);
    // Later stages read from the cache, so meanwhile memory can serve the
    // stages that come next.
    if (isChained && &stage + 1 == &last &&
        llvm::is_contained(last.destinations, i))
      prefetch(input.buffer, index, count, /*isSoon=*/false);
    if (isChained && &stage == &last &&
        llvm::is_contained(problem.stages[0].sources, i))
      prefetch(input.buffer, index + t.width * keptStride, count,
               /*isSoon=*/false);
  }
}

SmallVector<State> Reader::loop(
    Val begin, Val end, int64_t step, ArrayRef<State> initial,
    function_ref<SmallVector<State>(Val, ArrayRef<State>)> body) const {
  return split(e.loop(begin, end, step, flatten(initial),
                      [&](Val i, const Vals &flat) {
                        return flatten(body(i, split(flat, initial.size())));
                      }),
               initial.size());
}

/// The last item of a folded matrix may be the rows that don't fill a fold.
void Reader::readColumns() {
  Val rows = t.reduced.size / t.folds, rest = t.reduced.size % t.folds;
  Val isRest = rest.is(0) ? e.boolean(false) : eq(stretch, t.spacing);
  Val first = select(isRest, rows, stretch);
  Val count =
      (rows % t.streams).is(0) && rest.is(0) ? e.index(t.streams)
      : t.spacing.is(1) && rest.is(0)
          ? rows
          : select(isRest, 1, ceilDiv(rows - stretch, max(t.spacing, 1)));
  Val width = source.width * select(isRest, rest, t.folds);
  Vals starts = locateLayer(layer);

  auto readVectors = [&](Val place, int64_t vectors, bool isMasked) {
    auto liftRow = [&](Val stream) {
      Val row = (first + stream * t.spacing) * t.folds;
      if (!isMasked)
        lookAhead(starts, place, row, vectors * t.lanes);
      SmallVector<State> states;
      for (int64_t i = 0; i < vectors; ++i) {
        Val columns = e.iota(t.lanes, 0) + (place + i * t.lanes);
        Vals tiles =
            load(starts, columns, row, isMasked ? columns < width : Val());
        states.push_back(combiner->lift(tiles, [&] {
          Val position = layer * t.reduced.size + row;
          return e.splat(position.sext(combiner->getPositionType()),
                         columns.getType());
        }));
        if (isMasked)
          states.back() = keepWanted(states.back(), columns < width);
      }
      return states;
    };
    auto addRow = [&](Val stream, ArrayRef<State> earlier) {
      SmallVector<State> states = liftRow(stream);
      for (auto [state, before] : llvm::zip_equal(states, earlier))
        state = combiner->accumulate(before, state);
      return states;
    };
    SmallVector<State> states =
        isMasked ? loop(e.index(0), count, 1, combiner->getNeutral(e, t.lanes),
                        addRow)
                 : liftRow(e.index(0));
    // A prefetcher follows each load's own addresses, so each stream has its
    // own.
    for (int64_t stream = 1; !isMasked && stream < t.streams; ++stream)
      states =
          split(e.when(
                    count > stream,
                    [&] { return flatten(addRow(e.index(stream), states)); },
                    flatten(states)),
                states.size());
    for (auto [i, state] : llvm::enumerate(states))
      sink(place + i * t.lanes, isMasked && !rest.is(0)
                                    ? keepFirst(*combiner, state, width - place)
                                    : state);
  };
  Val whole = t.isDense ? width / t.getStep() * t.getStep() : e.index(0);
  e.loop(e.index(0), whole, t.getStep(),
         [&](Val place) { readVectors(place, t.unroll, false); });
  e.loop(whole, width, t.lanes,
         [&](Val place) { readVectors(place, 1, true); });
}

void Reader::readShortRows() {
  int64_t step = t.getStep();
  SmallVector<int64_t> shape{step, t.rowLanes};
  Vals starts = locateLayer(layer);
  auto readStep = [&](Val place, bool isMasked) {
    Val rows = e.iota(shape, 0) + place, along = e.iota(shape, 1);
    if (!isMasked)
      lookAhead(starts, place, e.index(0),
                step * t.reduced.size.getConstant().value_or(t.rowLanes));
    Val isWanted = isMasked ? rows < source.width : Val();
    State state = narrow->lift(load(starts, rows, along, isWanted),
                               [&] { return along; });
    state = narrow->reduce(
        keepFirst(*narrow, keepWanted(state, isWanted), t.reduced.size), 1,
        /*keepdims=*/false);
    sink(place, narrow->mapPosition(state, [&](Val position) {
      Type type = combiner->getPositionType();
      return position.sext(type) + (layer * t.reduced.size).sext(type);
    }));
  };
  // The loads of all but the last few rows end within the strip, if the rows
  // have any elements.
  Val share = max(source.width - t.rowLanes, 0) / (step * t.streams) * step;
  share = select(t.reduced.size > 0, share, 0);
  e.loop(e.index(0), share, step, [&](Val first) {
    for (int64_t stream = 0; stream < t.streams; ++stream)
      readStep(first + share * stream, false);
  });
  e.loop(share * t.streams, source.width, step,
         [&](Val place) { readStep(place, true); });
}

Reader::Stream Reader::getStream(Val step, int64_t number) const {
  Val place = step, own = layer, along = stretch * t.segment;
  Val isLive = e.boolean(true);
  auto shareOut = [&](Val &index, Val share, Val end) {
    Val first = share * number;
    // A share that would run past the end starts earlier instead.
    if (number != 0 && !(end % t.streams).is(0)) {
      first = min(first, end - share);
      isLive = index >= share * number - first;
    }
    index = index + first;
  };
  if (t.reading == Reading::Rows)
    shareOut(place, ceilDiv(source.width, t.streams), source.width);
  else if (t.reading == Reading::LayeredRows)
    shareOut(own, t.spacing, problem.numReduced / max(t.reduced.size, 1));
  else
    along = along + t.unmasked * number;

  Vals starts = locateLayer(own);
  for (auto [start, keptStride, reducedStride] :
       llvm::zip_equal(starts, t.kept.strides, t.reduced.strides))
    start = start + place * keptStride + along * reducedStride;
  return {starts, own * t.reduced.size + along, place, isLive};
}

/// A vector of states for each stream, whose positions count its elements.
SmallVector<State> Reader::reduceStreams(ArrayRef<Stream> streams) const {
  Val length = t.itemsPerRun.is(1)
                   ? e(Value(t.unmasked))
                   : min(t.unmasked - stretch * t.segment, t.segment);
  auto addBatch = [&](Val first, ArrayRef<State> earlier) {
    SmallVector<State> next;
    for (auto [stream, state] : llvm::zip_equal(streams, earlier)) {
      lookAhead(stream.starts, e.index(0), first, t.unroll * t.lanes);
      SmallVector<State> batch;
      for (int64_t i = 0; i < t.unroll; ++i) {
        Val along = e.iota(t.lanes, 0) + (first + i * t.lanes);
        batch.push_back(
            narrow->lift(load(stream.starts, e.index(0), along, {}), [&] {
              Val vector = first / t.lanes + i;
              return e.splat(vector.sext(narrow->getPositionType()),
                             along.getType());
            }));
      }
      batch.push_back(combinePairwise<State>(
          batch, [&](auto &a, auto &b) { return narrow->accumulate(a, b); }));
      next.push_back(narrow->accumulate(state, batch.back()));
    }
    return next;
  };
  SmallVector<State> states(streams.size(), narrow->getNeutral(e, t.lanes));
  states = loop(e.index(0), length, t.lanes * t.unroll, states, addBatch);
  for (State &state : states)
    state = narrow->mapPosition(state, [&](Val vector) {
      Type type = within->getPositionType();
      return vector.sext(type) * t.lanes + e.iota(t.lanes, 0).sext(type);
    });
  addRests(streams, states, length);
  return states;
}

/// A row's last item also takes what is left after `length` elements.
void Reader::addRests(ArrayRef<Stream> streams, MutableArrayRef<State> states,
                      Val length) const {
  bool sharesRow = t.reading == Reading::LongRows;
  Val rest = t.reduced.size - t.unmasked * (sharesRow ? t.streams : 1);
  if (rest.is(0))
    return;
  rest = select(eq(stretch, t.itemsPerRun - 1), rest, 0);
  Val end = length + rest;
  auto lift = [&](const Stream &stream, Val first, bool isMasked) {
    Val lanes = e.iota(t.lanes, 0), along = lanes + first;
    Type type = within->getPositionType();
    return within->lift(
        load(stream.starts, e.index(0), along, isMasked ? along < end : Val()),
        [&] { return lanes.sext(type) + first.sext(type); });
  };
  if (sharesRow) {
    states.back() = e.loop(
        length, end, t.lanes, states.back(),
        [&](Val first, const State &earlier) {
          return within->accumulate(
              earlier, keepFirst(*within, lift(streams.back(), first, true),
                                 end - first));
        });
    return;
  }
  // These rows are longer than a batch, so their last vectors can be loaded
  // whole.
  int64_t most =
      (t.reduced.size - t.unmasked).getConstant().value_or(t.lanes * t.unroll);
  for (int64_t back = llvm::alignTo(most, t.lanes); back > 0; back -= t.lanes)
    for (auto [stream, state] : llvm::zip_equal(streams, states))
      state = within->accumulate(
          state,
          dropFirst(*within, lift(stream, end - back, false), back - rest));
}

State Reader::reduceLanes(const State &state, const Stream &stream) const {
  return within->mapPosition(
      within->reduce(state, 0, /*keepdims=*/true), [&](Val position) {
        Type type = combiner->getPositionType();
        return position.sext(type) + stream.position.sext(type);
      });
}

void Reader::readRows() {
  bool sharesOutput = t.reading != Reading::Rows;
  Val steps = sharesOutput ? source.width : ceilDiv(source.width, t.streams);
  e.loop(e.index(0), steps, 1, [&](Val step) {
    SmallVector<Stream> streams;
    for (int64_t number = 0; number < t.streams; ++number)
      streams.push_back(getStream(step, number));
    SmallVector<State> states = reduceStreams(streams);
    if (!sharesOutput) {
      for (auto [state, stream] : llvm::zip_equal(states, streams))
        e.when(stream.isLive,
               [&] { sink(stream.place, reduceLanes(state, stream)); });
      return;
    }
    // Without positions, the streams can be merged lane by lane.
    bool hasPositions = combiner->hasPositions();
    for (auto [state, stream] : llvm::zip_equal(states, streams)) {
      if (hasPositions)
        state = reduceLanes(state, stream);
      state = keepFirst(*combiner, state,
                        select(stream.isLive, e.index(t.lanes), 0));
    }
    State all = combinePairwise<State>(
        states, [&](auto &a, auto &b) { return combiner->merge(a, b); });
    sink(step, hasPositions ? all : reduceLanes(all, streams[0]));
  });
}

void tile::readItem(const StripSource &source, Val item, StateSink sink) {
  Reader reader(source, item, sink);
  if (source.tiling.reading == Reading::Columns)
    reader.readColumns();
  else if (source.tiling.reading == Reading::ShortRows)
    reader.readShortRows();
  else
    reader.readRows();
}
