//===- ReductionKernel.cpp - The kernel for a tiling ----------------------===//
//
// The tiles here have one element, or one vector, per thread and repeat:
//
//   rows      repeats x outputs x lanes
//   columns   repeats x lanes x outputs [x vector]
//
// Layouts put neighbouring threads along the last of the three, so in both they
// read neighbouring addresses.
//
//===----------------------------------------------------------------------===//

#include "Conversion/Schedule/ReductionKernel.h"

#include "Conversion/Schedule/PackedRows.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace tile;

namespace {

/// The longest chain of merges in a float sum. Longer loops nest, each level
/// with its own accumulator, and three levels reach `kMaxBatches`.
constexpr int64_t kLevelLength = 1000;
constexpr int64_t kMaxBatches = kLevelLength * kLevelLength * kLevelLength;
/// The most loads in flight for edges and for partial results.
constexpr int64_t kSideUnroll = 4;

/// What one workgroup does for its group of outputs.
class Workgroup {
public:
  Workgroup(Emitter &e, const Problem &problem, const Choice &choice,
            const Combiner &combiner, Val group);

  /// Each output's state over one part of its elements.
  State reduceInputs(Val part, Val batchesPerPart);
  void storePartial(ArrayRef<Tensor> partials, Val part, const State &state);
  State reducePartials(ArrayRef<Tensor> partials);
  void storeResults(const State &state);

private:
  using Loaded = SmallVector<Vals, 4>;

  SmallVector<int64_t> getShape(int64_t lanes) const;
  Val getPlaceInGroup(int64_t lanes);
  Val widen(Val tile, int64_t vector);
  Val gather(const Tensor &tensor, Val index, Val mask, int64_t vector);
  State getNeutral();
  State masked(const State &state, Val mask);
  State reduceBatch(Val start, int64_t unroll, function_ref<Val(Val, Val)> mask,
                    function_ref<Vals(Val, Val)> load,
                    function_ref<State(const Vals &, Val)> lift,
                    bool isOrdered);
  State reduceInLevels(Val begin, Val end, int64_t levels,
                       function_ref<State(Val)> reduceOne);

  Vals loadUnits(Val unit, Val mask);
  State liftUnits(const Vals &loaded, Val unit);
  State liftBestOfUnits(const Vals &loaded, Val unit);
  State reduceEdges(Val part);
  State foldPackedRows(State state, Val part);
  Val locatePartial(Val part, int64_t lanes);

  Emitter &e;
  const Problem &problem;
  const Tiling &tiling;
  const Geometry &g;
  const Combiner &combiner;
  Val parts, group;
  int64_t laneAxis, keptAxis;
  /// The states that a thread keeps side by side: in columns the vector, until
  /// packed rows are folded, and otherwise 1.
  int64_t outputsPerUnit;
  Val lane;
  /// For each input, where the thread's output starts, and its first unit.
  Vals starts, firstUnits;
  /// The output's elements before its first unit, and its units.
  Val head, units;
};

} // namespace

Workgroup::Workgroup(Emitter &e, const Problem &problem, const Choice &choice,
                     const Combiner &combiner, Val group)
    : e(e), problem(problem), tiling(choice.tiling), g(choice.geometry),
      combiner(combiner), parts(choice.parts), group(group),
      laneAxis(tiling.isColumns ? 1 : 2), keptAxis(3 - laneAxis),
      outputsPerUnit(tiling.getOutputsPerUnit()),
      lane(e.iota(getShape(tiling.lanes), laneAxis)) {}

SmallVector<int64_t> Workgroup::getShape(int64_t lanes) const {
  SmallVector<int64_t> shape(3, tiling.repeats);
  shape[keptAxis] = tiling.keptThreads;
  shape[laneAxis] = lanes;
  return shape;
}

Val Workgroup::getPlaceInGroup(int64_t lanes) {
  Val repeat = e.iota(getShape(lanes), 0) * tiling.keptThreads;
  return repeat + e.iota(getShape(lanes), keptAxis);
}

static RankedTensorType appendExtent(Type tile, int64_t extent) {
  auto type = cast<RankedTensorType>(tile);
  return RankedTensorType::Builder(type).insertDim(extent, type.getRank());
}

/// Repeats each element along a vector.
Val Workgroup::widen(Val tile, int64_t vector) {
  if (vector == 1)
    return tile;
  Val column = e.emit<ReshapeOp>(appendExtent(tile.getType(), 1), tile);
  return e.emit<BroadcastOp>(appendExtent(tile.getType(), vector), column,
                             ValueRange());
}

Val Workgroup::gather(const Tensor &tensor, Val index, Val mask,
                      int64_t vector) {
  Type type = index.withElements(tensor.getElementType());
  return e.emit<GatherOp>(vector == 1 ? type : appendExtent(type, vector),
                          tensor.buffer, index, mask);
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

/// The state of items `start + i * lanes + lane`, for `i` below `unroll`. All
/// the loads come first, so that they are in flight together. `mask` gets the
/// items and the end of their range, and may return null.
State Workgroup::reduceBatch(Val start, int64_t unroll,
                             function_ref<Val(Val, Val)> mask,
                             function_ref<Vals(Val, Val)> load,
                             function_ref<State(const Vals &, Val)> lift,
                             bool isOrdered) {
  Vals items, masks;
  Loaded loaded;
  Val first = lane + start;
  for (int64_t i = 0; i < unroll; ++i) {
    items.push_back(first + i * tiling.lanes);
    masks.push_back(mask(items[i], start + (i + 1) * tiling.lanes));
    loaded.push_back(load(items[i], masks[i]));
  }
  SmallVector<State> states;
  for (int64_t i = 0; i < unroll; ++i)
    states.push_back(masked(lift(loaded[i], items[i]), masks[i]));
  return combinePairwise(ArrayRef(states), [&](auto &a, auto &b) {
    return isOrdered ? combiner.accumulate(a, b) : combiner.merge(a, b);
  });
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

Vals Workgroup::loadUnits(Val unit, Val mask) {
  Vals loaded;
  for (auto [input, first, distance] :
       llvm::zip_equal(problem.inputs, firstUnits, g.reduced.locate(unit)))
    loaded.push_back(gather(input, first + distance, mask, tiling.vector));
  return loaded;
}

State Workgroup::liftUnits(const Vals &loaded, Val unit) {
  Vals elements = problem.produce(loaded);
  if (tiling.vector == outputsPerUnit)
    return combiner.lift(elements, [&] {
      Val row = widen(unit * tiling.packedRows, tiling.vector);
      if (tiling.packedRows == 1)
        return row;
      ArrayRef<int64_t> shape = cast<ShapedType>(row.getType()).getShape();
      Val first = e.iota(shape, keptAxis) * tiling.vector;
      return row + (first + e.iota(shape, 3)) / tiling.keptThreads;
    });
  State state = combiner.lift(elements, [&] {
    Val first = widen(unit * tiling.vector + head, tiling.vector);
    return first + e.iota(cast<ShapedType>(first.getType()).getShape(), 3);
  });
  return combiner.reduce(state, 3, /*keepdims=*/false);
}

/// For the arg kinds, a state that ranks the whole unit, at the price of a
/// plain `min` or `max`. Its position is the unit's.
State Workgroup::liftBestOfUnits(const Vals &loaded, Val unit) {
  const Combiner &plain = *combiner.getExtremum();
  State state = plain.lift(problem.produce(loaded), {});
  Vals best = plain.finish(plain.reduce(state, 3, /*keepdims=*/false));
  return combiner.lift(best, [&] { return unit; });
}

/// The elements that lie outside the units: the ends of a peeled row, or the
/// rows after the last pack. Part 0 takes them.
State Workgroup::reduceEdges(Val part) {
  Val inUnits = units * tiling.vector;
  Val edges = problem.numReduced - inUnits;
  int64_t pitch = tiling.isColumns ? tiling.keptThreads : 1;
  auto getPosition = [&](Val edge) {
    Val isHead = edge < head;
    return select(isHead, edge, edge + inUnits);
  };
  int64_t most = g.maxEdges.getConstant().value_or(2 * tiling.vector - 2);
  int64_t unroll =
      std::clamp<int64_t>(llvm::divideCeil(most, tiling.lanes), 1,
                          llvm::divideCeil(kSideUnroll, problem.inputs.size()));
  auto reduceOne = [&](Val start, const State &state) {
    State batch = reduceBatch(
        start, unroll, [&](Val edge, Val) { return edge < edges; },
        [&](Val edge, Val mask) {
          Vals loaded;
          for (auto [input, row] : llvm::zip_equal(problem.inputs, starts))
            loaded.push_back(
                gather(input, row + getPosition(edge) * pitch, mask, 1));
          return loaded;
        },
        [&](const Vals &loaded, Val edge) {
          return combiner.lift(problem.produce(loaded),
                               [&] { return getPosition(edge); });
        },
        /*isOrdered=*/true);
    return combiner.accumulate(state, batch);
  };
  return e.loop(e.index(0), select(eq(part, 0), g.maxEdges, 0),
                unroll * tiling.lanes, getNeutral(), reduceOne);
}

/// The vectors of a pack hold its rows end to end, so a reshape sorts the
/// states into columns.
State Workgroup::foldPackedRows(State state, Val part) {
  state = combiner.reduce(state, laneAxis, /*keepdims=*/true);
  for (Val &value : state)
    value = e.emit<ReshapeOp>(RankedTensorType::get(getShape(tiling.packedRows),
                                                    value.getElementType()),
                              value);
  state = combiner.reduce(state, laneAxis, /*keepdims=*/true);
  outputsPerUnit = 1;
  if (g.maxEdges.is(0))
    return state;
  return combiner.merge(
      state, combiner.reduce(reduceEdges(part), laneAxis, /*keepdims=*/true));
}

State Workgroup::reduceInputs(Val part, Val batchesPerPart) {
  // Threads past the last output repeat it, so that loads need no mask.
  int64_t groupSize = tiling.getGroupSize();
  Val output = getPlaceInGroup(tiling.lanes) + group * groupSize;
  if (!(g.keptUnits % groupSize).is(0))
    output = min(output, g.keptUnits - 1);
  for (auto [offset, distance] :
       llvm::zip_equal(g.inputOffsets, g.kept.locate(output)))
    starts.push_back(distance + offset);
  firstUnits = starts;
  head = e.index(0);
  units = g.maxUnits;
  if (tiling.peels) {
    head = min((0 - starts[0]) & (tiling.vector - 1), problem.numReduced);
    units = (problem.numReduced - head) / tiling.vector;
    for (Val &first : firstUnits)
      first = (first + head) / tiling.vector;
  }

  if (tiling.packedRows > 1) {
    outputsPerUnit = tiling.vector;
    for (auto [start, offset] : llvm::zip_equal(starts, g.inputOffsets))
      start = output + offset * tiling.vector;
  }

  // On long rows, find the best unit first and its best element afterwards.
  bool searchesLater = combiner.getExtremum() && !tiling.isColumns &&
                       tiling.vector > 1 && tiling.lanes >= 32;
  auto reduceOne = [&](Val batch, bool isFull) {
    return reduceBatch(
        batch * (tiling.lanes * tiling.unroll), tiling.unroll,
        [&](Val unit, Val end) {
          return isFull || (end <= g.minUnits).is(1) ? Val() : unit < units;
        },
        [&](Val unit, Val mask) { return loadUnits(unit, mask); },
        [&](const Vals &loaded, Val unit) {
          return searchesLater ? liftBestOfUnits(loaded, unit)
                               : liftUnits(loaded, unit);
        },
        /*isOrdered=*/true);
  };

  int64_t levels = 1;
  if (combiner.needsLevels()) {
    int64_t most = batchesPerPart.getConstant().value_or(
        g.batches.getConstant().value_or(kMaxBatches));
    levels += (most > kLevelLength) + (most > kLevelLength * kLevelLength);
  }
  Val begin = part * batchesPerPart;
  Val end = parts.is(1) ? g.batches : min(begin + batchesPerPart, g.batches);
  State state = getNeutral();
  if (!g.fullBatches.is(0))
    state = reduceInLevels(begin, min(end, g.fullBatches), levels,
                           [&](Val batch) { return reduceOne(batch, true); });
  if (!eq(g.fullBatches, g.batches).is(1))
    state =
        e.loop(max(begin, g.fullBatches), end, 1, state,
               [&](Val batch, const State &earlier) {
                 return combiner.accumulate(earlier, reduceOne(batch, false));
               });
  if (searchesLater) {
    Val best = state.back().sext(e.getIndexType());
    Val isFound = best < units;
    best = select(isFound, best, 0);
    state = masked(liftUnits(loadUnits(best, isFound), best), isFound);
  }
  if (tiling.packedRows > 1)
    return foldPackedRows(state, part);
  if (!g.maxEdges.is(0))
    state = combiner.merge(state, reduceEdges(part));
  return combiner.reduce(state, laneAxis, /*keepdims=*/true);
}

/// Partial results are groups x parts x the group's outputs, with no ragged
/// end.
Val Workgroup::locatePartial(Val part, int64_t lanes) {
  Val row = (part + group * parts) * tiling.getGroupSize();
  return row + getPlaceInGroup(lanes);
}

void Workgroup::storePartial(ArrayRef<Tensor> partials, Val part,
                             const State &state) {
  Val index = locatePartial(part, 1);
  for (auto [partial, value] : llvm::zip_equal(partials, state))
    ScatterOp::create(e, value, partial.buffer, index, Value());
}

/// Merges in a fixed order, so the bits don't depend on which part came last.
State Workgroup::reducePartials(ArrayRef<Tensor> partials) {
  // No more values in flight than the main loop has, which sets the registers.
  int64_t unroll = std::clamp<int64_t>(16 / (outputsPerUnit * partials.size()),
                                       1, kSideUnroll);
  auto reduceOne = [&](Val start, const State &state) {
    State batch = reduceBatch(
        start, unroll, [&](Val part, Val) { return part < parts; },
        [&](Val part, Val mask) {
          Val index = locatePartial(part, tiling.lanes);
          return llvm::map_to_vector<4>(partials, [&](const Tensor &partial) {
            return gather(partial, index, mask, outputsPerUnit);
          });
        },
        [](const Vals &loaded, Val) { return loaded; }, /*isOrdered=*/false);
    return combiner.merge(state, batch);
  };
  State state =
      e.loop(e.index(0), parts, unroll * tiling.lanes, getNeutral(), reduceOne);
  return combiner.reduce(state, laneAxis, /*keepdims=*/true);
}

void Workgroup::storeResults(const State &state) {
  int64_t groupSize = tiling.getGroupSize();
  Val output = getPlaceInGroup(1) + group * groupSize;
  Val mask = (g.keptUnits % groupSize).is(0) ? Val() : output < g.keptUnits;
  Vals results = combiner.finish(state, eq(problem.numReduced, 0));
  for (auto [tensor, result, offset, distance] : llvm::zip_equal(
           problem.outputs, results, g.outputOffsets, g.written.locate(output)))
    ScatterOp::create(e, result, tensor.buffer, distance + offset, mask);
}

/// The loop trips in one run of `region`, if they are few and known.
static std::optional<uint64_t> countConstantTrips(Region &region) {
  constexpr uint64_t limit = 1 << 16;
  uint64_t total = 0;
  WalkResult result = region.walk([&](LoopLikeOpInterface loop) {
    uint64_t trips = 1;
    for (Operation *op = loop; op != region.getParentOp();
         op = op->getParentOp()) {
      auto outer = dyn_cast<LoopLikeOpInterface>(op);
      std::optional<APInt> count =
          outer ? outer.getStaticTripCount() : APInt(1, 0);
      trips *= (count ? count->getLimitedValue(limit) : limit) + 1;
      if (trips > limit)
        return WalkResult::interrupt();
    }
    total += trips;
    return WalkResult::advance();
  });
  return result.wasInterrupted() ? std::nullopt : std::optional(total);
}

static void checkLimits(PlanBuilder &plan, const Problem &problem,
                        const Choice &choice, Val batchesPerPart) {
  const Tiling &tiling = choice.tiling;
  Val largest = max(problem.numOutputs, problem.numReduced);
  for (const Tensor &tensor :
       llvm::concat<const Tensor>(problem.inputs, problem.outputs))
    largest = max(largest, tensor.span);
  plan.requireIndexable(select(problem.numOutputs > 0, largest, 0),
                        tiling.indexBits);
  plan.requireLimit(batchesPerPart <= kMaxBatches,
                    {"a thread would make {} loop trips, beyond the limit of "
                     "10^9; another schedule shares them out",
                     {batchesPerPart}});

  std::optional<uint64_t> perMerge =
      problem.reduction.body ? countConstantTrips(*problem.reduction.body) : 0;
  if (!perMerge)
    return plan.requireLoopTrips({});
  // The outer levels, the edges and the partial results add a few trips, and
  // the merges between threads count as a few more.
  Val trips = batchesPerPart + batchesPerPart / (kLevelLength / 4) + 64;
  trips = trips + choice.parts / tiling.lanes;
  int64_t merges =
      2 * std::max(tiling.unroll, kSideUnroll) * tiling.vector * tiling.repeats;
  plan.requireLoopTrips(trips * (1 + merges * *perMerge));
}

void tile::addReductionKernels(PlanBuilder &plan, const Problem &problem,
                               const Choice &choice) {
  const Tiling &tiling = choice.tiling;
  Val groups = choice.geometry.groups, parts = choice.parts;
  Val batchesPerPart = ceilDiv(choice.geometry.batches, parts);
  checkLimits(plan, problem, choice, batchesPerPart);
  std::unique_ptr<Combiner> combiner =
      Combiner::get(problem.reduction, plan.getTarget(), tiling.indexBits);

  auto dispatch = [&](Val count, function_ref<void(Emitter &, Val)> body) {
    KernelOp kernel = plan.addDispatch(count, body);
    kernel.setWorkgroupSize(tiling.workgroupSize);
    kernel.setIndexBits(tiling.indexBits);
  };
  if (tiling.packedRows > 1 && !tiling.isColumns)
    return dispatch(groups, [&](Emitter &e, Val group) {
      buildPackedRows(e, problem, choice, *combiner, group);
    });
  if (parts.is(1))
    return dispatch(groups, [&](Emitter &e, Val group) {
      Workgroup workgroup(e, problem, choice, *combiner, group);
      workgroup.storeResults(
          workgroup.reduceInputs(e.index(0), batchesPerPart));
    });

  Val perPart = plan.getEmitter().index(tiling.getGroupSize() *
                                        tiling.getOutputsPerUnit());
  SmallVector<Tensor> partials;
  for (TypedAttr neutral : combiner->getNeutral())
    partials.push_back(
        plan.allocate(neutral.getType(), {groups, parts, perPart}));
  plan.requireIndexable(partials[0].span, tiling.indexBits);

  bool isOneLaunch = plan.getTarget().has(Native::DeviceOrdering);
  dispatch(groups * parts, [&](Emitter &e, Val id) {
    // Neighbouring workgroups read neighbouring memory.
    Val group = e.index(0), part = id;
    if (!groups.is(1)) {
      Val inner = tiling.isColumns ? max(groups, 1) : parts;
      group = id / inner;
      part = id - group * inner;
      if (tiling.isColumns)
        std::swap(group, part);
    }
    Workgroup workgroup(e, problem, choice, *combiner, group);
    workgroup.storePartial(partials, part,
                           workgroup.reduceInputs(part, batchesPerPart));
    if (!isOneLaunch)
      return;
    Type counter = e.getI32Type();
    Tensor tickets = plan.allocate(counter, groups, /*zeroed=*/true);
    e.when(e.emit<TicketOp>(tickets.buffer, group, parts),
           [&] { workgroup.storeResults(workgroup.reducePartials(partials)); });
  });
  if (!isOneLaunch)
    dispatch(groups, [&](Emitter &e, Val group) {
      Workgroup workgroup(e, problem, choice, *combiner, group);
      workgroup.storeResults(workgroup.reducePartials(partials));
    });
}
