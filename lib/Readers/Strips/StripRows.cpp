//===- StripRows.cpp - Vectors along a row --------------------------------===//
//
// Each stream is a share of the strip with `strip_rows`, of the layers with
// `strip_layers`, and of the row with `strip_long_rows`.
//
//===----------------------------------------------------------------------===//

#include "Readers/Strips/StripReader.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

using namespace mlir;
using namespace tile;

/// A batch's vectors. They can be counted in a byte if its keys are bytes, and
/// they are fewer than one level of a float sum may have.
constexpr int64_t kSegmentVectors = 512, kByteSegmentVectors = 124;

namespace {
class StripRows final : public StripReader {
public:
  using StripReader::StripReader;

private:
  void readBatch(Val layer, Val stretch, BatchSink sink) override;

  /// A stretch of a row.
  struct Stream {
    Vals starts;
    /// Of its first element.
    Val position;
    /// Its line's place, and whether it doesn't just repeat another stream.
    Val place, isLive;
  };
  Stream getStream(Val layer, Val stretch, Val step, int64_t number) const;
  Vals loadAlong(const Stream &stream, Val along, Val isWanted) const {
    return loadTiles(locate(stream.starts, e.index(0), along), isWanted,
                     g.along.strides);
  }
  States reduceStreams(ArrayRef<Stream> streams, Val stretch) const;
  void addRests(ArrayRef<Stream> streams, MutableArrayRef<State> states,
                Val stretch, Val length) const;
  State reduceLanes(const State &state, const Stream &stream) const;

  /// Their positions count a batch's elements, and its vectors. Those are as
  /// narrow as a key, which costs least.
  std::unique_ptr<Combiner> within = getCombiner(16), narrow = getCombiner(0);
};
} // namespace

StripRows::Stream StripRows::getStream(Val layer, Val stretch, Val step,
                                       int64_t number) const {
  Val place = step, own = layer, along = stretch * g.segment;
  Val isLive = e.boolean(true);
  auto shareOut = [&](Val &index, Val share, Val end) {
    Val first = share * number;
    // A share that would run past the end starts earlier instead.
    if (number != 0 && !(end % s.getStreams()).is(0)) {
      first = min(first, end - share);
      isLive = index >= share * number - first;
    }
    index = index + first;
  };
  if (s.getReader() == ReaderKind::StripRows)
    shareOut(place, ceilDiv(width, s.getStreams()), width);
  else if (s.getReader() == ReaderKind::StripLayers)
    shareOut(own, g.spacing, g.layers);
  else
    along = along + g.unmasked * number;

  Vals starts = locate(locateLayer(own), place, along);
  return {starts,
          g.positions ? starts[*g.positions] : own * g.along.size + along,
          place, isLive};
}

/// Takes what is the same all along a row out of its loop. LLVM couldn't, as it
/// doesn't know that a stage never stores to what it loads.
static void hoistRowConstants(LoopLikeOpInterface loop) {
  moveLoopInvariantCode(
      loop.getLoopRegions(),
      [&](Value value, Region *) { return loop.isDefinedOutsideOfLoop(value); },
      [](Operation *op, Region *) { return isa<GatherOp>(op) || isPure(op); },
      [&](Operation *op, Region *) { loop.moveOutOfLoop(op); });
}

/// A vector of states for each stream, whose positions count its elements.
StripReader::States StripRows::reduceStreams(ArrayRef<Stream> streams,
                                             Val stretch) const {
  Val length = g.batchesPerLayer.is(1)
                   ? e(Value(g.unmasked))
                   : min(g.unmasked - stretch * g.segment, g.segment);
  Block *body = nullptr;
  auto addBatch = [&](Val first, const States &earlier) {
    body = e.getInsertionBlock();
    States next;
    for (auto [stream, state] : llvm::zip_equal(streams, earlier)) {
      lookAhead(locate(stream.starts, e.index(0), first),
                s.getUnroll() * vector);
      States batch;
      for (int64_t i = 0; i < s.getUnroll(); ++i) {
        Val along = e.iota(vector, 0) + (first + i * vector);
        batch.push_back(narrow->lift(loadAlong(stream, along, {}), [&] {
          Val number = first / vector + i;
          return e.splat(number.sext(narrow->getPositionType()),
                         along.getType());
        }));
      }
      batch.push_back(combinePairwise<State>(
          batch, [&](auto &a, auto &b) { return narrow->accumulate(a, b); }));
      next.push_back(narrow->accumulate(state, batch.back()));
    }
    return next;
  };
  States states(streams.size(), narrow->getNeutral(e, vector));
  states = loop(e.index(0), length, vector * s.getUnroll(), states, addBatch);
  if (body && body != e.getInsertionBlock() && !problem.isPlain())
    hoistRowConstants(cast<LoopLikeOpInterface>(body->getParentOp()));
  for (State &state : states)
    state = narrow->mapPosition(state, [&](Val number) {
      Type type = within->getPositionType();
      return number.sext(type) * vector + e.iota(vector, 0).sext(type);
    });
  addRests(streams, states, stretch, length);
  return states;
}

/// A row's last batch also takes what is left after `length` elements.
void StripRows::addRests(ArrayRef<Stream> streams,
                         MutableArrayRef<State> states, Val stretch,
                         Val length) const {
  bool sharesRow = s.getReader() == ReaderKind::StripLongRows;
  Val rest = g.along.size - g.unmasked * (sharesRow ? s.getStreams() : 1);
  if (rest.is(0))
    return;
  rest = select(eq(stretch, g.batchesPerLayer - 1), rest, 0);
  Val end = length + rest;
  auto lift = [&](const Stream &stream, Val first, bool isMasked) {
    Val lanes = e.iota(vector, 0), along = lanes + first;
    Type type = within->getPositionType();
    return within->lift(
        loadAlong(stream, along, isMasked ? along < end : Val()),
        [&] { return lanes.sext(type) + first.sext(type); });
  };
  if (sharesRow) {
    states.back() = e.loop(
        length, end, vector, states.back(),
        [&](Val first, const State &earlier) {
          return within->accumulate(
              earlier, keepFirst(*within, lift(streams.back(), first, true),
                                 end - first));
        });
    return;
  }
  // These rows are longer than a batch, so their last vectors can be loaded
  // whole.
  int64_t most = (g.along.size - g.unmasked)
                     .getConstant()
                     .value_or(vector * s.getUnroll());
  for (int64_t back = llvm::alignTo(most, vector); back > 0; back -= vector)
    for (auto [stream, state] : llvm::zip_equal(streams, states))
      state = within->accumulate(
          state,
          dropFirst(*within, lift(stream, end - back, false), back - rest));
}

State StripRows::reduceLanes(const State &state, const Stream &stream) const {
  return within->mapPosition(
      within->reduce(state, 0, /*keepdims=*/true), [&](Val position) {
        Type type = combiner.getPositionType();
        position = position.sext(type);
        if (g.positions)
          position =
              position * e(Value(g.along.strides[*g.positions])).sext(type);
        return position + stream.position.sext(type);
      });
}

void StripRows::readBatch(Val layer, Val stretch, BatchSink sink) {
  bool sharesLine = s.getReader() != ReaderKind::StripRows;
  Val steps = sharesLine ? width : ceilDiv(width, s.getStreams());
  e.loop(e.index(0), steps, 1, [&](Val step) {
    SmallVector<Stream> streams;
    for (int64_t number = 0; number < s.getStreams(); ++number)
      streams.push_back(getStream(layer, stretch, step, number));
    States states = reduceStreams(streams, stretch);
    if (!sharesLine) {
      for (auto [state, stream] : llvm::zip_equal(states, streams))
        e.when(stream.isLive,
               [&] { sink(stream.place, reduceLanes(state, stream)); });
      return;
    }
    // Without positions, the streams can be merged lane by lane.
    bool hasPositions = combiner.hasPositions();
    for (auto [state, stream] : llvm::zip_equal(states, streams)) {
      if (hasPositions)
        state = reduceLanes(state, stream);
      state =
          keepFirst(combiner, state, select(stream.isLive, e.index(vector), 0));
    }
    State all = combinePairwise<State>(
        states, [&](auto &a, auto &b) { return combiner.merge(a, b); });
    sink(step, hasPositions ? all : reduceLanes(all, streams[0]));
  });
}

static std::unique_ptr<Geometry> measureRows(const Problem &problem,
                                             ScheduleAttr s) {
  auto g = std::make_unique<StripGeometry>(
      problem, s, "unroll", Arrangement{.sorts = true, .movesPositions = true});
  g->createReader = create<StripRows>;
  bool hasByteKeys = llvm::any_of(problem.stages, [&](const Stage &stage) {
    SmallVector<Type> types = problem.getCombiner(stage, 0)->getTypes();
    return !types.empty() && llvm::all_of(types, [](Type type) {
      return getStorageBytes(type) == 1;
    });
  });
  g->segment =
      s.getVector() * (hasByteKeys ? kByteSegmentVectors : kSegmentVectors);
  g->expect(4 % s.getUnroll() == 0, "an 'unroll' of 1, 2 or 4");
  g->expect(g->segment <= 1 << 14 || !problem.hasPositions(),
            "a vector of at most 32 elements");
  int64_t loads = s.getVector() * s.getUnroll();
  bool sharesRow = s.getReader() == ReaderKind::StripLongRows;
  if (!sharesRow)
    g->applies = g->applies & (g->along.size >= loads);
  g->unmasked =
      g->along.size / (loads * (sharesRow ? s.getStreams() : 1)) * loads;
  g->batchesPerLayer = max(ceilDiv(g->unmasked, g->segment), 1);
  g->spacing = ceilDiv(
      g->layers, s.getReader() == ReaderKind::StripLayers ? s.getStreams() : 1);
  g->batches = g->spacing * g->batchesPerLayer;
  g->cutStrips(s.getReader() == ReaderKind::StripRows ? s.getStreams() : 1);
  g->placeStashes(/*isAcross=*/false, s.getVector());
  return g;
}

template <>
std::unique_ptr<Geometry>
tile::measure<ReaderKind::StripRows>(const Problem &problem, ScheduleAttr s) {
  return measureRows(problem, s);
}

template <>
std::unique_ptr<Geometry>
tile::measure<ReaderKind::StripLayers>(const Problem &problem, ScheduleAttr s) {
  return measureRows(problem, s);
}

template <>
std::unique_ptr<Geometry>
tile::measure<ReaderKind::StripLongRows>(const Problem &problem,
                                         ScheduleAttr s) {
  return measureRows(problem, s);
}
