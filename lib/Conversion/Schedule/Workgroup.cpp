//===- Workgroup.cpp - What one workgroup does for its outputs ------------===//

#include "Conversion/Schedule/Workgroup.h"

using namespace mlir;
using namespace tile;

/// Each is masked, and so takes a branch.
constexpr int64_t kMaxEdgeLoads = 4;
/// A split seldom has more parts.
constexpr int64_t kUsualMaxParts = 1024;

std::unique_ptr<Workgroup> Workgroup::get(const Task &task) {
  if (task.choice.tiling.mapping == Mapping::NarrowColumns)
    return getNarrowWorkgroup(task);
  return task.choice.tiling.isColumns() ? getColumnsWorkgroup(task)
                                        : getRowsWorkgroup(task);
}

Workgroup::Workgroup(const Task &task)
    : e(task.e), sweep(task.sweep), problem(sweep.problem),
      tiling(task.choice.tiling), g(task.choice.geometry),
      combiner(task.combiner), parts(task.choice.parts), group(task.group),
      laneAxis(tiling.isColumns() ? 1 : 2), keptAxis(3 - laneAxis),
      outputsPerUnit(tiling.getOutputsPerUnit()),
      lane(e.iota(getShape(tiling.lanes), laneAxis)),
      place(getPlace(tiling.lanes)), numOutputs(g.groupSize) {
  bool hasOneRun = eq(g.groups, g.groupsPerRun).is(1);
  Val run = hasOneRun ? e.index(0) : group / max(g.groupsPerRun, 1);
  Val first = (group - run * g.groupsPerRun) * g.groupSize;
  firstOutput = run * g.runLength + first;
  if (!(g.runLength % g.groupSize).is(0))
    numOutputs = min(g.runLength - first, g.groupSize);
}

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

SmallVector<int64_t> Workgroup::getShape(int64_t lanes) const {
  SmallVector<int64_t> shape(3, tiling.repeats);
  shape[keptAxis] = tiling.keptThreads;
  shape[laneAxis] = lanes;
  return shape;
}

Val Workgroup::getPlace(int64_t lanes) {
  Val repeat = e.iota(getShape(lanes), 0) * tiling.keptThreads;
  return repeat + e.iota(getShape(lanes), keptAxis);
}

Val Workgroup::getLivePlace() {
  return numOutputs.is(tiling.getGroupSize()) ? place
                                              : min(place, numOutputs - 1);
}

Vals Workgroup::locateInputs(Val output) {
  Vals starts = g.kept.locate(output);
  for (auto [start, offset] : llvm::zip_equal(starts, g.inputOffsets))
    start = start + offset;
  return starts;
}

Val Workgroup::widen(Val tile, int64_t vector) {
  return vector == 1 ? tile : appendAxis(tile, vector);
}

Val Workgroup::gather(const Tensor &tensor, Val index, Val mask,
                      int64_t vector) {
  auto type =
      cast<RankedTensorType>(index.withElements(tensor.getElementType()));
  if (vector != 1)
    type = RankedTensorType::Builder(type).insertDim(vector, type.getRank());
  return e.emit<GatherOp>(type, tensor.buffer, index, mask);
}

Vals Workgroup::gatherInputs(const Vals &starts, const Vals &distances,
                             Val mask, int64_t vector) {
  Vals indices;
  for (auto [start, distance] : llvm::zip_equal(starts, distances))
    indices.push_back(start + distance);
  // The threads that repeat the last output must not store its elements again.
  Val storeMask = mask;
  if (!sweep.stage.destinations.empty() &&
      !numOutputs.is(tiling.getGroupSize()))
    storeMask = mask ? mask & (place < numOutputs) : place < numOutputs;
  return sweep.load(indices, vector, [&](size_t) { return mask; }, storeMask);
}

Vals Workgroup::gatherInputs(const Vals &starts, Val distance, Val mask,
                             int64_t vector) {
  Vals distances = llvm::map_to_vector<4>(problem.inputs, [&](const Tensor &x) {
    return problem.hasRuns(x) ? distance : e.index(0);
  });
  return gatherInputs(starts, distances, mask, vector);
}

State Workgroup::liftElements(Val position, const Vals &loaded) {
  return combiner.lift(sweep.produce(loaded), [&] { return position; });
}

State Workgroup::getNeutral() {
  SmallVector<int64_t> shape = getShape(tiling.lanes);
  if (outputsPerUnit > 1)
    shape.push_back(outputsPerUnit);
  return combiner.getNeutral(e, shape);
}

State Workgroup::masked(const State &state, Val mask) {
  if (!mask)
    return state;
  mask = widen(mask, outputsPerUnit);
  State result = getNeutral();
  for (auto [neutral, value] : llvm::zip_equal(result, state))
    neutral = select(mask, value, neutral);
  return result;
}

State Workgroup::reduceLanes(const State &state) {
  return combiner.reduce(state, laneAxis, /*keepdims=*/true);
}

//===----------------------------------------------------------------------===//
// Batches
//===----------------------------------------------------------------------===//

Workgroup::Batch Workgroup::loadBatch(Val start, int64_t unroll, Mask mask,
                                      Load load) {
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

Workgroup::Batch Workgroup::loadChunk(Val number, Load load) {
  Val first = chunk + number * tiling.unroll;
  Batch batch;
  for (int64_t i = 0; i < tiling.unroll; ++i) {
    batch.items.push_back(first + i);
    batch.masks.emplace_back();
    batch.loaded.push_back(load(batch.items[i], {}));
  }
  return batch;
}

State Workgroup::reduceBatch(const Batch &batch, Lift lift, bool isOrdered) {
  SmallVector<State> states;
  for (auto [item, mask, loaded] :
       llvm::zip_equal(batch.items, batch.masks, batch.loaded))
    states.push_back(masked(lift(item, loaded), mask));
  return combinePairwise(ArrayRef(states), [&](auto &a, auto &b) {
    return isOrdered ? combiner.accumulate(a, b) : combiner.merge(a, b);
  });
}

State Workgroup::reduceUnits(Val batch, bool isFull, Val units, Load load,
                             Lift lift) {
  if (isFull && tiling.isChunked)
    return reduceBatch(loadChunk(batch, load), lift);
  auto mask = [&](Val unit, Val end) {
    return isFull || (end <= g.minUnits).is(1) ? Val() : unit < units;
  };
  return reduceBatch(
      loadBatch(batch * (g.lanes * tiling.unroll), tiling.unroll, mask, load),
      lift);
}

State Workgroup::reduceInLevels(Val begin, Val end, int64_t levels,
                                function_ref<State(Val)> reduceOne) {
  int64_t step = 1;
  for (int64_t level = 1; level < levels; ++level)
    step *= kLevelLength;
  return e.loop(begin, end, step, getNeutral(), [&](Val i, const State &state) {
    return combiner.accumulate(
        state, levels == 1 ? reduceOne(i)
                           : reduceInLevels(i, min(i + step, end), levels - 1,
                                            reduceOne));
  });
}

State Workgroup::reduceBatches(Val part, Val batchesPerPart,
                               function_ref<State(Val, bool)> reduceOne) {
  int64_t levels = 1;
  if (combiner.needsLevels()) {
    int64_t most = batchesPerPart.getConstant().value_or(
        g.maxBatches.value_or(kMaxBatches));
    levels += (most > kLevelLength) + (most > kLevelLength * kLevelLength);
  }
  Val begin = part * batchesPerPart;
  Val end = parts.is(1) ? g.batches : min(begin + batchesPerPart, g.batches);
  Val endOfFull = min(end, g.fullBatches);
  // The part's full batches have the same units either way.
  if (tiling.isChunked)
    chunk =
        (lane * (endOfFull - begin) + begin * (g.lanes - 1)) * tiling.unroll;
  State state = getNeutral();
  if (!g.fullBatches.is(0))
    state = reduceInLevels(begin, endOfFull, levels,
                           [&](Val batch) { return reduceOne(batch, true); });
  if (eq(g.fullBatches, g.batches).is(1))
    return state;
  return e.loop(max(begin, g.fullBatches), end, 1, state,
                [&](Val batch, const State &earlier) {
                  return combiner.accumulate(earlier, reduceOne(batch, false));
                });
}

//===----------------------------------------------------------------------===//
// Edges
//===----------------------------------------------------------------------===//

/// The loads in which a lane is sure to get its share of them.
int64_t Workgroup::countEdgeLoads() const {
  return llvm::divideCeil(
      g.maxEdges.getConstant().value_or(2 * tiling.vector - 2),
      g.lanes.getConstant().value_or(1));
}

int64_t Workgroup::getEdgeUnroll() const {
  return std::min<int64_t>(
      countEdgeLoads(),
      llvm::divideCeil(kMaxEdgeLoads, problem.countStreams()));
}

Val Workgroup::getPosition(const Edges &edges, Val edge) {
  Val isHead = edge < edges.head;
  return select(isHead, edge, edge + edges.units * tiling.vector);
}

Workgroup::Batch Workgroup::loadEdges(const Edges &edges, Val start,
                                      Val count) {
  return loadBatch(
      start, getEdgeUnroll(), [&](Val edge, Val) { return edge < count; },
      [&](Val edge, Val mask) {
        return gatherInputs(edges.starts,
                            getPosition(edges, edge) * edges.pitch, mask, 1);
      });
}

void Workgroup::preload(Edges &edges, Val part) {
  if (g.maxEdges.is(0) ||
      countEdgeLoads() * problem.countStreams() * tiling.repeats >
          kMaxEdgeLoads)
    return;
  Val count = problem.numReduced - edges.units * tiling.vector;
  edges.preloaded = loadEdges(edges, e.index(0), select(eq(part, 0), count, 0));
}

State Workgroup::mergeEdges(const State &state, const Edges &edges, Val part) {
  auto lift = [&](Val edge, const Vals &loaded) {
    return liftElements(getPosition(edges, edge), loaded);
  };
  if (g.maxEdges.is(0))
    return state;
  if (edges.preloaded)
    return combiner.merge(state, reduceBatch(*edges.preloaded, lift));
  Val count = problem.numReduced - edges.units * tiling.vector;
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

/// For a tile that counts up from zero. Null if all of it is below `end`.
static Val maskBelow(Val places, Val end) {
  return end.is(cast<ShapedType>(places.getType()).getNumElements())
             ? Val()
             : places < end;
}

/// Partial results are groups x parts x a group's, with no ragged end.
Val Workgroup::locatePartial(Val part, Val place) {
  return (part + group * parts) * g.partialsPerGroup + place;
}

Val Workgroup::locatePlane(const Partial &partial) {
  if (partial.plane == 0)
    return e.index(0);
  return e(Value(g.groups * parts * g.partialsPerGroup)) * partial.plane;
}

void Workgroup::storePartial(ArrayRef<Partial> partials, Val part,
                             const State &state) {
  Val reduced = getReducedPlace();
  Val mask = maskBelow(reduced, g.partialsPerGroup);
  Val index = locatePartial(part, reduced);
  for (auto [partial, value] : llvm::zip_equal(partials, state))
    ScatterOp::create(e, value, partial.tensor.buffer,
                      index + locatePlane(partial), mask);
}

/// Merges in a fixed order, so the bits don't depend on which part came last.
/// The whole device waits for this, so it has as much in flight as it can.
State Workgroup::reducePartials(ArrayRef<Partial> partials) {
  int64_t unroll = std::clamp<int64_t>(
      kMaxValuesInFlight / (outputsPerUnit * tiling.repeats * partials.size()),
      1,
      llvm::divideCeil(parts.getConstant().value_or(kUsualMaxParts),
                       g.lanes.getConstant().value_or(1)));
  auto load = [&](Val part, Val) {
    Val index = locatePartial(min(part, parts - 1), place);
    return llvm::map_to_vector<4>(partials, [&](const Partial &partial) {
      return gather(partial.tensor, index + locatePlane(partial), {},
                    outputsPerUnit);
    });
  };
  Val perRound = g.lanes * unroll;
  auto reduceOne = [&](Val round, const State &state) {
    Batch batch = loadBatch(
        round * perRound, unroll, [&](Val part, Val) { return part < parts; },
        load);
    return combiner.merge(
        state, reduceBatch(
                   batch, [](Val, const Vals &loaded) { return loaded; },
                   /*isOrdered=*/false));
  };
  return reduceLanes(
      e.loop(e.index(0), ceilDiv(parts, perRound), 1, getNeutral(), reduceOne));
}

Val Workgroup::locateCarried(const Carried &part, Val copy) {
  Val start = e(Value(part.start + copy * part.pitch));
  return getReducedPlace() + (start + group * g.partialsPerGroup);
}

State Workgroup::loadCarried(ArrayRef<Carried> carried, Val copy) {
  return llvm::map_to_vector<4>(carried, [&](const Carried &part) {
    return gather(part.tensor, locateCarried(part, copy), {}, 1);
  });
}

void Workgroup::storeCarried(ArrayRef<Carried> carried, Val copy,
                             const State &state) {
  for (auto [part, value] : llvm::zip_equal(carried, state))
    ScatterOp::create(e, value, part.tensor.buffer, locateCarried(part, copy),
                      Value());
}

Val Workgroup::isUnfinished() {
  if (!problem.isRedone)
    return e.boolean(true);
  Val reduced = getReducedPlace();
  Val index = g.written.locate(reduced + firstOutput)[0] + g.outputOffsets[0];
  return hasNaN(gather(problem.outputs[0], index,
                       maskBelow(reduced, numOutputs), outputsPerUnit));
}

Vals Workgroup::finish(const State &state) {
  Val reduced = getReducedPlace();
  return sweep.consume(combiner.finishOrEmpty(state, eq(problem.numReduced, 0)),
                       reduced + firstOutput, maskBelow(reduced, numOutputs));
}

void Workgroup::store(unsigned output, Val result) {
  Val reduced = getReducedPlace();
  Val distance = Axes{g.written.sizes, {g.written.strides[output]}}.locate(
      reduced + firstOutput)[0];
  ScatterOp::create(e, result, problem.outputs[output].buffer,
                    distance + g.outputOffsets[output],
                    maskBelow(reduced, numOutputs));
}
