//===- ThreadReader.cpp - What readers with several threads share ---------===//

#include "Readers/Threads/ThreadReader.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace tile;

ThreadReader::ThreadReader(const ReaderTask &task)
    : Reader(task), g(static_cast<const ThreadGeometry &>(task.geometry)),
      laneAxis(g.isAcross ? 1 : 2), keptAxis(3 - laneAxis),
      linesPerUnit(g.linesPerSlot),
      lane(e.iota(getShape(s.getLanes()), laneAxis)),
      place(getPlace(s.getLanes())), numLines(g.groupSize) {
  bool hasOneRun = eq(g.groups, g.groupsPerRun).is(1);
  Val run = hasOneRun ? e.index(0) : group / max(g.groupsPerRun, 1);
  Val first = (group - run * g.groupsPerRun) * g.groupSize;
  firstLine = run * g.runLength + first;
  if (!(g.runLength % g.groupSize).is(0))
    numLines = min(g.runLength - first, g.groupSize);
}

/// A line whose draft is right keeps it, whatever its neighbours need.
Reader::Totals ThreadReader::read(Val part) {
  std::unique_ptr<Combiner> draft = getDraft();
  if (!draft)
    return readLines(part);
  auto drafter = g.createReader({e, g, stage, *draft, group, held});
  State drafted = static_cast<ThreadReader &>(*drafter).readLines(part);
  Val isRight = draft->prove(drafted);
  isRare = true;
  return e.when(anyOf(isRight ^ 1), drafted, [&] {
    State state = readLines(part);
    for (auto [value, first] : llvm::zip_equal(state, drafted))
      value = select(isRight, first, value);
    return state;
  });
}

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

SmallVector<int64_t> ThreadReader::getShape(int64_t lanes) const {
  SmallVector<int64_t> shape(3, s.getRepeats());
  shape[keptAxis] = g.keptThreads;
  shape[laneAxis] = lanes;
  return shape;
}

/// Across lines, a subgroup's repeats are neighbours, which share the sectors
/// at their ends.
Val ThreadReader::getPlace(int64_t lanes) {
  int64_t together = g.isAcross && g.keptThreads % 32 == 0 ? 32 : g.keptThreads;
  Val own = e.iota(getShape(lanes), keptAxis);
  if (together < g.keptThreads)
    own = own + own / together * (together * (s.getRepeats() - 1));
  return e.iota(getShape(lanes), 0) * together + own;
}

Val ThreadReader::getLivePlace() {
  return numLines.is(g.maxGroupSize) ? place : min(place, numLines - 1);
}

Vals ThreadReader::locateInputs(Val output) {
  Vals starts = g.kept.locate(output);
  for (auto [start, offset] : llvm::zip_equal(starts, g.inputOffsets))
    start = start + offset;
  return starts;
}

/// Dividing by an extent that is only known at launch takes 20 instructions, so
/// only a batch's first item does that.
Vals ThreadReader::locateItem(Val item) {
  const Axes &axes = g.reduced;
  if (!itemStep || axes.sizes.size() < 2 ||
      llvm::all_of(llvm::drop_begin(axes.sizes),
                   [](Val size) { return size.getConstant(); }))
    return axes.locate(item);
  coordinates = coordinates.empty()
                    ? axes.split(item)
                    : axes.add(coordinates, axes.split(itemStep));
  return axes.locate(coordinates, item.like(0));
}

Vals ThreadReader::gatherInputs(const Vals &starts, const Vals &distances,
                                Val mask, int64_t vector, Val stashed) {
  Vals indices;
  for (auto [start, distance] : llvm::zip_equal(starts, distances))
    indices.push_back(start + distance);
  if (!problem.stashes.empty())
    indices.push_back(stashed +
                      place * (s.getStash() / g.maxGroupSize / vector));
  // The threads that repeat the last line must not store its elements again.
  Val storeMask = mask;
  if (!stage.destinations.empty() && !numLines.is(g.maxGroupSize))
    storeMask = mask ? mask & (place < numLines) : place < numLines;
  return load(indices, vector, [&](size_t) { return mask; }, storeMask);
}

Vals ThreadReader::gatherInputs(const Vals &starts, Val distance, Val mask,
                                int64_t vector, Val stashed) {
  Vals distances = llvm::map_to_vector<4>(problem.inputs, [&](const Tensor &x) {
    return problem.hasRuns(x) ? distance : e.index(0);
  });
  return gatherInputs(starts, distances, mask, vector, stashed);
}

State ThreadReader::liftElements(Val position, const Vals &loaded) {
  return combiner.lift(produce(loaded), [&] { return position; });
}

State ThreadReader::getNeutral() {
  SmallVector<int64_t> shape = getShape(s.getLanes());
  if (linesPerUnit > 1)
    shape.push_back(linesPerUnit);
  return combiner.getNeutral(e, shape);
}

State ThreadReader::masked(const State &state, Val mask) {
  return mask ? keepWhere(combiner, widen(mask, linesPerUnit), state) : state;
}

State ThreadReader::reduceLanes(const State &state) {
  return combiner.reduce(state, laneAxis, /*keepdims=*/true);
}

//===----------------------------------------------------------------------===//
// Batches
//===----------------------------------------------------------------------===//

ThreadReader::Batch ThreadReader::loadBatch(Val start, int64_t unroll,
                                            Mask mask, Load load) {
  llvm::SaveAndRestore step(itemStep, g.lanes);
  coordinates.clear();
  Batch batch;
  Val first = lane + start;
  // Multiples of it are cheaper to work out than to pass.
  Val lanes = e(Value(g.lanes));
  for (int64_t i = 0; i < unroll; ++i) {
    batch.items.push_back(first + lanes * i);
    batch.masks.push_back(mask(batch.items[i], start + lanes * (i + 1)));
    batch.loaded.push_back(load(batch.items[i], batch.masks[i]));
  }
  return batch;
}

ThreadReader::Batch ThreadReader::loadChunk(Val number, Load load) {
  llvm::SaveAndRestore step(itemStep, g.e.index(1));
  coordinates.clear();
  Val first = chunk + number * s.getUnroll();
  Batch batch;
  for (int64_t i = 0; i < s.getUnroll(); ++i) {
    batch.items.push_back(first + i);
    batch.masks.emplace_back();
    batch.loaded.push_back(load(batch.items[i], {}));
  }
  return batch;
}

State ThreadReader::reduceBatch(const Batch &batch, Lift lift, bool isOrdered) {
  SmallVector<State> states;
  for (auto [item, mask, loaded] :
       llvm::zip_equal(batch.items, batch.masks, batch.loaded))
    states.push_back(masked(lift(item, loaded), mask));
  return combinePairwise(ArrayRef(states), [&](auto &a, auto &b) {
    return isOrdered ? combiner.accumulate(a, b) : combiner.merge(a, b);
  });
}

State ThreadReader::reduceUnits(Val batch, bool isFull, Val units, Load load,
                                Lift lift) {
  if (isFull && s.getChunked())
    return reduceBatch(loadChunk(batch, load), lift);
  auto mask = [&](Val unit, Val end) {
    return isFull || (end <= g.minUnits).is(1) ? Val() : unit < units;
  };
  Val start = batch * (g.lanes * s.getUnroll());
  if (!isRolled())
    return reduceBatch(loadBatch(start, s.getUnroll(), mask, load), lift);
  return e.loop(e.index(0), e.index(s.getUnroll()), 1, getNeutral(),
                [&](Val i, const State &earlier) {
                  Batch one = loadBatch(start + i * g.lanes, 1, mask, load);
                  return append(earlier, reduceBatch(one, lift));
                });
}

State ThreadReader::reduceBatches(Val part,
                                  function_ref<State(Val, bool)> reduceOne) {
  Val share = ceilDiv(g.batches, g.parts);
  Val begin = part * share;
  Val end = g.parts.is(1) ? g.batches : min(begin + share, g.batches);
  Val endOfFull = min(end, g.fullBatches);
  // The part's full batches have the same units either way.
  if (s.getChunked())
    chunk =
        (lane * (endOfFull - begin) + begin * (g.lanes - 1)) * s.getUnroll();
  auto add = [&](bool isFull) {
    return [=, this](const State &sum, Val batch) {
      return append(sum, reduceOne(batch, isFull));
    };
  };
  int64_t levels =
      countLevels(share.getConstant() ? share.getConstant() : g.maxBatches);
  State state = getNeutral();
  if (isRare)
    return accumulate(begin, end, levels, state, add(false));
  if (!g.fullBatches.is(0))
    state = accumulate(begin, endOfFull, levels, state, add(true));
  if (eq(g.fullBatches, g.batches).is(1))
    return state;
  return accumulate(max(begin, g.fullBatches), end, g.masksMany ? levels : 1,
                    state, add(false));
}

//===----------------------------------------------------------------------===//
// Edges
//===----------------------------------------------------------------------===//

/// The loads in which a lane is sure to get its share of them.
int64_t ThreadReader::countEdgeLoads() const {
  return llvm::divideCeil(
      g.maxEdges.getConstant().value_or(2 * s.getVector() - 2),
      g.lanes.getConstant().value_or(1));
}

int64_t ThreadReader::getEdgeUnroll() const {
  return std::min<int64_t>(
      countEdgeLoads(),
      llvm::divideCeil(s.getEdgeLoads(), problem.countLoads()));
}

Val ThreadReader::getPosition(const Edges &edges, Val edge) {
  Val isHead = edge < edges.head;
  return select(isHead, edge, edge + edges.units * s.getVector());
}

ThreadReader::Batch ThreadReader::loadEdges(const Edges &edges, Val start,
                                            Val count) {
  return loadBatch(
      start, getEdgeUnroll(), [&](Val edge, Val) { return edge < count; },
      [&](Val edge, Val mask) {
        return gatherInputs(edges.starts,
                            getPosition(edges, edge) * edges.pitch, mask, 1,
                            edge);
      });
}

void ThreadReader::preload(Edges &edges, Val part) {
  if (g.maxEdges.is(0) ||
      countEdgeLoads() * problem.countLoads() * s.getRepeats() >
          s.getEdgeLoads())
    return;
  Val count = problem.length - edges.units * s.getVector();
  edges.preloaded = loadEdges(edges, e.index(0), select(eq(part, 0), count, 0));
}

State ThreadReader::mergeEdges(const State &state, const Edges &edges,
                               Val part) {
  auto lift = [&](Val edge, const Vals &loaded) {
    return liftElements(getPosition(edges, edge), loaded);
  };
  if (g.maxEdges.is(0))
    return state;
  if (edges.preloaded)
    return combiner.merge(state, reduceBatch(*edges.preloaded, lift));
  Val count = problem.length - edges.units * s.getVector();
  Val perRound = g.lanes * getEdgeUnroll();
  Val rounds = select(eq(part, 0), ceilDiv(g.maxEdges, perRound), 0);
  return e.loop(e.index(0), rounds, 1, state, [&](Val round, const State &sum) {
    return combiner.merge(
        sum, reduceBatch(loadEdges(edges, round * perRound, count), lift));
  });
}

//===----------------------------------------------------------------------===//
// Results
//===----------------------------------------------------------------------===//

Lines ThreadReader::getLines() {
  Val places = getReducedPlace();
  auto maskBelow = [&](Val end) {
    return end.is(cast<ShapedType>(places.getType()).getNumElements())
               ? Val()
               : places < end;
  };
  return {firstLine, places, linesPerUnit, maskBelow(numLines),
          maskBelow(g.slots)};
}

Reader::Totals ThreadReader::readPartials(LoadPartial loadPartial) {
  int64_t unroll = s.getMergeLoads();
  if (std::optional<int64_t> parts = g.parts.getConstant())
    unroll = std::min<int64_t>(
        unroll, llvm::divideCeil(*parts, g.lanes.getConstant().value_or(1)));
  Val perRound = g.lanes * unroll;
  auto reduceOne = [&](Val round, const State &state) {
    Batch batch = loadBatch(
        round * perRound, unroll, [&](Val part, Val) { return part < g.parts; },
        [&](Val part, Val) {
          return loadPartial(min(part, g.parts - 1), place);
        });
    return combiner.merge(
        state, reduceBatch(
                   batch, [](Val, const Vals &loaded) { return loaded; },
                   /*isOrdered=*/false));
  };
  return reduceLanes(e.loop(e.index(0), ceilDiv(g.parts, perRound), 1,
                            getNeutral(), reduceOne));
}
