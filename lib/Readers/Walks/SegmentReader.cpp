//===- SegmentReader.cpp - Any rows, and results by segment ---------------===//

#include "Readers/Walks/SegmentReader.h"
#include "Readers/Strips/StripReader.h"

using namespace mlir;
using namespace tile;

/// They are only narrowed once they are within `end`.
static Val clamp(Val numbers, Val end, unsigned indexBits,
                 function_ref<Val(Val, Val)> bound) {
  Emitter &e = numbers.getEmitter();
  Type type = numbers.getWidth() > indexBits ? numbers.getElementType()
                                             : e.getIndexType();
  return bound(numbers.sext(type), e(Value(end)).sext(type))
      .sext(e.getIndexType());
}

Val tile::clampOffsets(Val offsets, Val rows, unsigned indexBits) {
  return clamp(offsets, rows, indexBits,
               [](Val x, Val end) { return min(max(x, 0), end); });
}

Val tile::clampIds(Val ids, Val count, unsigned indexBits) {
  return clamp(ids, count, indexBits,
               [](Val x, Val end) { return minUnsigned(x, end); });
}

SmallVector<State> SegmentReader::lift(Val place, ArrayRef<Val> positions,
                                       ArrayRef<Val> masks) const {
  Val isLine = getColumns(place, g.shape).mask;
  Type tile = RankedTensorType::get(g.shape, e.getIndexType());
  Vals rows = llvm::map_to_vector<4>(positions, [&](Val position) {
    position = e.splat(position, tile);
    return getRows ? getRows(position) : position;
  });
  SmallVector<Vals> loaded;
  for (auto [row, mask] : llvm::zip_equal(rows, masks))
    loaded.push_back(loadAt(locate(place, row), both(mask, isLine)));
  SmallVector<State> states;
  for (auto [row, mask, tiles] : llvm::zip_equal(rows, masks, loaded)) {
    State state = combiner.lift(produce(tiles),
                                [&] { return widen(row + firstRow, g.run); });
    // A CPU masks its lanes more cheaply. A region's loop may never end on what
    // lies beyond the lines.
    Val isKept =
        both(g.hasThreads ? mask : Val(), combiner.commutes() ? Val() : isLine);
    states.push_back(masked(state, isKept));
  }
  return states;
}

State SegmentReader::reduce(Val place, ArrayRef<Val> positions,
                            ArrayRef<Val> masks) const {
  return combinePairwise<State>(
      lift(place, positions, masks),
      [&](auto &a, auto &b) { return combiner.merge(a, b); });
}

State SegmentReader::reduceLanes(const State &state) const {
  return g.lanes == 1 ? state
                      : combiner.reduce(state, g.hasThreads ? *g.outerAxis : 0,
                                        /*keepdims=*/true);
}

/// On a CPU, a range that one vector holds takes no branch that is hard to
/// predict.
State SegmentReader::reduceRange(Val begin, Val end) const {
  Val place = e.index(0), lane = getLane();
  int64_t unroll = s.getUnroll(), perBatch = g.lanes * unroll;
  auto addBatch = [&](Val first, const State &sum) {
    Vals positions, masks(unroll);
    for (int64_t i = 0; i < unroll; ++i) {
      positions.push_back(lane + (first + i * g.lanes));
      if (g.hasThreads) {
        masks[i] = positions[i] < end;
        positions[i] = min(positions[i], end - 1);
      }
    }
    return combiner.merge(sum, reduce(place, positions, masks));
  };
  if (g.hasThreads)
    return reduceLanes(
        e.loop(begin, end, perBatch, getNeutral(g.shape), addBatch));

  auto readOne = [&](Val first) {
    if (g.lanes == 1)
      return reduce(place, first, Val());
    return keepFirst(combiner, reduce(place, lane + first, lane + first < end),
                     end - first);
  };
  auto addFrom = [&](Val first, State sum) {
    Val rest = first + (end - first) / perBatch * perBatch;
    sum = e.loop(first, rest, perBatch, sum, addBatch);
    return e.loop(rest, end, g.lanes, sum, [&](Val next, const State &earlier) {
      return combiner.merge(earlier, readOne(next));
    });
  };
  if (g.lanes == 1)
    return addFrom(begin, getNeutral(g.shape));
  State head = readOne(begin);
  return reduceLanes(e.when(end - begin > g.lanes, head,
                            [&] { return addFrom(begin + g.lanes, head); }));
}

/// A CPU reads a vector from each, and a tree of shuffles reduces them
/// together.
State SegmentReader::reduceEach(Val begins, Val lengths,
                                function_ref<Val()> longest) const {
  Val place = e.index(0);
  // Most of a longer batch would lie past these short ranges.
  int64_t unroll = llvm::divideCeil(s.getUnroll(), 3);
  auto addBatch = [&](Val done, const State &sum) {
    Vals positions, masks;
    for (int64_t i = 0; i < unroll; ++i) {
      masks.push_back(lengths > done + i);
      positions.push_back(min(begins + (done + i), problem.length - 1));
    }
    return combiner.merge(sum, reduce(place, positions, masks));
  };
  if (g.hasThreads)
    return e.loop(e.index(0), longest(), unroll, getNeutral(g.shape), addBatch);

  SmallVector<int64_t> square(2, g.lanes);
  State rows = getNeutral(square);
  for (int64_t i = 0; i < g.lanes; ++i) {
    Val positions =
        getLane() + e.emit<tensor::ExtractOp>(begins, Value(e.index(i)));
    State row = reduce(place, positions, Val());
    for (Val &tile : row)
      tile = reshape(tile, {1, g.lanes});
    rows = selectState(eq(e.iota(square, 0), i), stretch(row, square), rows);
  }
  Type word = e.getI32Type();
  Val ends = stretch({reshape(lengths.zext(word), {g.lanes, 1})}, square)[0];
  return combiner.reduce(
      keepWhere(combiner, e.iota(square, 1).zext(word) < ends, rows), 1,
      /*keepdims=*/false);
}

State SegmentReader::mergeAll(Val count, function_ref<State(Val)> load) {
  Val lane = getColumns(e.index(0), g.shape).places.like(0) + getLane();
  auto add = [&](const State &sum, Val round) {
    Val numbers = lane + round * g.lanes;
    return combiner.merge(
        sum, masked(load(min(numbers, count - 1)), numbers < count));
  };
  return reduceLanes(accumulate(e.index(0), ceilDiv(count, g.lanes),
                                combiner.needsLevels() ? 2 : 1,
                                getNeutral(g.shape), add));
}

void SegmentReader::store(const Columns &columns, Val segments, Val mask,
                          const State &state, Val isEmpty) const {
  Lines lines{e.index(0),
              columns.lines + segments * (problem.numLines / g.linesPerSlot),
              g.linesPerSlot, both(mask, columns.mask)};
  lines.isEmpty = isa<ShapedType>(isEmpty.getType())
                      ? stretch({isEmpty}, state[0].getShape())[0]
                      : isEmpty;
  for (auto [output, result] :
       llvm::zip_equal(stage.outputs, finish(lines, state)))
    scatter(result, problem.outputs[output].buffer, locateOutput(output, lines),
            lines.mask);
}

/// Its batches are of rows and of segments' ends, taken together.
template <>
std::unique_ptr<Geometry>
tile::measure<ReaderKind::SegmentRanges>(const Problem &problem,
                                         ScheduleAttr s) {
  bool hasThreads = problem.getTarget().hasThreads();
  auto g = std::make_unique<WalkGeometry>(problem, s,
                                          hasThreads ? "alone" : "lanes alone",
                                          hasThreads || s.getLanes() == 1);
  g->expect(hasThreads || problem.segments->offsets,
            "'segment_tables' for ids on a CPU");
  g->expect(s.getLanes() == g->lanes, "'lanes' of 1, or of the whole 'vector'");
  g->expect(s.getAlone() == 0 || (g->lanes > 1 && g->lanes <= 32),
            "'alone' only with 2 to 32 'lanes'");
  g->expect(hasThreads || s.getAlone() == 0 ||
                (s.getAlone() == g->lanes && g->lanes <= 16),
            "an 'alone' of the 'lanes' on a CPU, and up to 16 of those");
  if (!hasThreads && s.getAlone() != 0)
    g->applies = g->applies & (problem.length >= g->lanes);
  g->cutGroups(g->e.index(g->lines));
  Val steps = problem.length + problem.segments->count;
  g->batches = ceilDiv(steps, g->lanes * s.getUnroll());
  g->maxTrips = kLevelLength;
  if (g->indexBits < problem.getTarget().getIndexBits())
    g->applies =
        g->applies & (steps * max(problem.numLines, 1) <= kMaxCount32 / 2);
  return g;
}

/// A batch is a row, of which a group has all the neighbouring lines.
template <>
std::unique_ptr<Geometry>
tile::measure<ReaderKind::SegmentTables>(const Problem &problem,
                                         ScheduleAttr s) {
  auto g = std::make_unique<WalkGeometry>(problem, s, "load_ahead",
                                          /*isAcross=*/true);
  g->expect(!g->hasThreads && !problem.segments->offsets,
            "'segment_tables' only for ids on a CPU");
  g->cutGroups(ceilDiv(max(g->width, 1), g->lines) * g->lines);
  g->batches = problem.length;
  g->maxTrips = kMaxTableRows;
  return g;
}
