//===- ReductionKernel.cpp - The dispatches for a tiling ------------------===//

#include "Conversion/Schedule/ReductionKernel.h"

#include "Conversion/Schedule/ShortRows.h"
#include "Conversion/Schedule/Workgroup.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Transforms/CSE.h"

using namespace mlir;
using namespace tile;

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
                        const Choice &choice) {
  const Tiling &tiling = choice.tiling;
  Val batchesPerPart = ceilDiv(choice.geometry.batches, choice.parts);
  Val largest = max(problem.numOutputs, problem.numReduced);
  auto include = [&](const Tensor &tensor) {
    largest = max(largest, tensor.span);
    for (const Tensor::Base &base : tensor.bases)
      largest = max(largest, plan.product(base.sizes));
  };
  for (const Tensor &tensor :
       llvm::concat<const Tensor>(problem.inputs, problem.outputs))
    include(tensor);
  for (const Stage &stage : problem.stages)
    llvm::for_each(stage.lateInputs, include);
  plan.requireIndexable(select(problem.numOutputs > 0, largest, 0),
                        tiling.indexBits);
  plan.requireLevels(batchesPerPart);

  uint64_t perMerge = 0;
  bool isUnbounded = problem.anyReduction([&](const Reduction &r) {
    std::optional<uint64_t> own = r.body ? countConstantTrips(*r.body) : 0;
    perMerge += own.value_or(0);
    return !own;
  });
  if (isUnbounded)
    return plan.requireLoopTrips({});
  // The outer levels, the edges and the partial results add a few trips, and
  // the merges between threads count as a few more.
  Val trips = batchesPerPart + batchesPerPart / (kLevelLength / 4) + 64;
  // Entering a loop counts too, and each staged batch has one for the ends.
  if (tiling.mapping == Mapping::StagedColumns)
    trips = trips + batchesPerPart;
  trips = trips + choice.parts / choice.geometry.lanes;
  int64_t merges = 2 * tiling.repeats *
                   std::max(tiling.unroll * tiling.vector, kMaxValuesInFlight);
  if (choice.parts.is(1))
    trips = trips * problem.stages.size();
  plan.requireLoopTrips(trips * (1 + merges * perMerge));
}

static SmallVector<Type> getTypes(const Combiner &combiner) {
  return llvm::map_to_vector(combiner.getNeutral(),
                             [](TypedAttr part) { return part.getType(); });
}

namespace {

/// A stage's scratch memory. Of one type, the parts' results come first.
struct Storage {
  Storage(PlanBuilder &plan, const Choice &choice, ArrayRef<Type> ofParts,
          ArrayRef<Type> ofPieces) {
    Val perPart = choice.geometry.groups * choice.geometry.partialsPerGroup *
                  choice.tiling.getOutputsPerUnit();
    Val pitch = ofPieces.empty()
                    ? perPart.like(0)
                    : select(choice.pieces->countPerOutput > 1, perPart, 0);
    auto getStart = [&](Type type, int64_t earlier) {
      return perPart * choice.parts * llvm::count(ofParts, type) +
             pitch * (2 * earlier);
    };
    DenseMap<Type, Tensor> tensors;
    for (Type type : llvm::concat<const Type>(ofParts, ofPieces)) {
      if (tensors.contains(type))
        continue;
      tensors[type] =
          plan.allocate(type, getStart(type, llvm::count(ofPieces, type)));
      plan.requireIndexable(tensors[type].span, choice.tiling.indexBits);
    }
    for (auto [i, type] : llvm::enumerate(ofParts))
      partials.push_back(
          {tensors[type], llvm::count(ofParts.take_front(i), type)});
    for (auto [i, type] : llvm::enumerate(ofPieces))
      carried.push_back(
          {tensors[type],
           getStart(type, llvm::count(ofPieces.take_front(i), type)), pitch});
  }

  std::vector<Partial> partials;
  std::vector<Carried> carried;
};

class KernelBuilder {
public:
  /// `largest` differs from `choice` where the problem is `piece`'s.
  KernelBuilder(PlanBuilder &plan, const Problem &problem, const Choice &choice,
                const Choice &largest, const Piece *piece = nullptr)
      : plan(plan), problem(problem), choice(choice), largest(largest),
        piece(piece), tiling(choice.tiling), groups(choice.geometry.groups),
        parts(choice.parts),
        batchesPerPart(ceilDiv(choice.geometry.batches, parts)) {}
  void build();

private:
  std::unique_ptr<Combiner> getCombiner(const Stage &stage) const {
    return Combiner::getJoint(stage.reductions, plan.getTarget(),
                              tiling.indexBits);
  }
  KernelOp dispatch(Val count, function_ref<void(Emitter &, Val)> body);
  void runStages(Emitter &e, Val group);
  void carry(Emitter &e, Workgroup &workgroup, const Combiner &combiner,
             ArrayRef<Carried> carried, State state,
             function_ref<void(const State &)> finish);
  void runAlone(const Stage &stage);

  PlanBuilder &plan;
  const Problem &problem;
  const Choice &choice, &largest;
  const Piece *piece;
  const Tiling &tiling;
  Val groups, parts, batchesPerPart;
};

} // namespace

KernelOp KernelBuilder::dispatch(Val count,
                                 function_ref<void(Emitter &, Val)> body) {
  KernelOp kernel = plan.addDispatch(count, body);
  kernel.setWorkgroupSize(tiling.workgroupSize);
  kernel.setIndexBits(tiling.indexBits);
  return kernel;
}

/// Results are stored last, as a store would keep one stage's loads from
/// serving the next.
void KernelBuilder::runStages(Emitter &e, Val group) {
  Sweep first{problem, problem.stages[0], tiling.isDense};
  std::unique_ptr<Combiner> firstCombiner = getCombiner(first.stage);
  auto writer = Workgroup::get({e, first, choice, *firstCombiner, group});
  e.when(writer->isUnfinished(), [&] {
    DenseMap<Value, Val> held;
    Vals results;
    for (const Stage &stage : problem.stages) {
      Sweep sweep{problem, stage, tiling.isDense, held};
      std::unique_ptr<Combiner> combiner = getCombiner(stage);
      auto workgroup = Workgroup::get({e, sweep, choice, *combiner, group});
      State state = workgroup->reduceInputs(e.index(0), batchesPerPart);
      if (stage.outputs.empty())
        continue;
      results.append(workgroup->finish(state));
      for (unsigned output : stage.outputs)
        held[problem.outputs[output].buffer] = results[output];
    }
    for (auto [output, result] : llvm::enumerate(results))
      if (!problem.ownBuffers.contains(problem.outputs[output].buffer))
        writer->store(output, result);
  });
}

/// Merges the earlier pieces' state, and finishes it after the last.
void KernelBuilder::carry(Emitter &e, Workgroup &workgroup,
                          const Combiner &combiner, ArrayRef<Carried> carried,
                          State state,
                          function_ref<void(const State &)> finish) {
  Val count = choice.pieces->countPerOutput;
  if (combiner.needsLevels())
    plan.requireLimit(count <= kLevelLength,
                      {"a sum would take {} pieces, beyond the limit of {}",
                       {count, count.like(kLevelLength)}});
  state = combiner.mapPosition(state, [&](Val position) {
    return piece->locate(position, combiner.getPositionType());
  });
  Val copy = piece->number % 2;
  state = e.when(
      piece->number > 0,
      [&] {
        return combiner.merge(workgroup.loadCarried(carried, copy), state);
      },
      state);
  e.when(piece->number + 1 < count,
         [&] { workgroup.storeCarried(carried, 1 - copy, state); });
  e.when(eq(piece->number + 1, count), [&] { finish(state); });
}

/// With dispatches of its own.
void KernelBuilder::runAlone(const Stage &stage) {
  Sweep sweep{problem, stage, tiling.isDense};
  std::unique_ptr<Combiner> combiner = getCombiner(stage);
  bool isSplit = !parts.is(1) && !stage.outputs.empty();
  bool isCarried =
      piece && !choice.pieces->countPerOutput.is(1) && !stage.outputs.empty();
  std::unique_ptr<Combiner> carrier = Combiner::getJoint(
      stage.reductions, plan.getTarget(),
      isCarried && !(choice.pieces->whole.numReduced <= kMaxCount32).is(1)
          ? countPositionBits(stage.reductions, plan.getTarget())
          : tiling.indexBits);
  Storage storage(plan, largest,
                  isSplit ? getTypes(*combiner) : SmallVector<Type>(),
                  isCarried ? getTypes(*carrier) : SmallVector<Type>());
  ArrayRef<Partial> partials = storage.partials;
  auto run = [&](Emitter &e, Val group, function_ref<void(Workgroup &)> body) {
    auto workgroup = Workgroup::get({e, sweep, choice, *combiner, group});
    e.when(workgroup->isUnfinished(), [&] { body(*workgroup); });
  };
  auto conclude = [&](Emitter &e, Workgroup &workgroup, const State &state) {
    auto finish = [&](const State &total) {
      for (auto [output, result] :
           llvm::zip_equal(stage.outputs, workgroup.finish(total)))
        workgroup.store(output, result);
    };
    if (!isCarried)
      return finish(state);
    carry(e, workgroup, *carrier, storage.carried, state, finish);
  };
  bool isOneLaunch = plan.getTarget().has(Native::DeviceOrdering);
  dispatch(groups * parts, [&](Emitter &e, Val id) {
    // Neighbouring workgroups read neighbouring memory.
    Val group = e.index(0), part = id;
    if (!groups.is(1)) {
      Val inner = tiling.isColumns() ? max(groups, 1) : parts;
      group = id / inner;
      part = id - group * inner;
      if (tiling.isColumns())
        std::swap(group, part);
    }
    run(e, group, [&](Workgroup &workgroup) {
      State state = workgroup.reduceInputs(part, batchesPerPart);
      if (stage.outputs.empty())
        return;
      if (!isSplit)
        return conclude(e, workgroup, state);
      workgroup.storePartial(partials, part, state);
      if (!isOneLaunch)
        return;
      Tensor tickets = plan.allocate(e.getI32Type(), largest.geometry.groups,
                                     /*zeroed=*/true);
      e.when(e.emit<TicketOp>(tickets.buffer, group, parts), [&] {
        conclude(e, workgroup, workgroup.reducePartials(partials));
      });
    });
  });
  if (isOneLaunch || !isSplit)
    return;
  dispatch(groups, [&](Emitter &e, Val group) {
    run(e, group, [&](Workgroup &workgroup) {
      conclude(e, workgroup, workgroup.reducePartials(partials));
    });
  });
}

void KernelBuilder::build() {
  if (piece || !parts.is(1)) {
    for (const Stage &stage : problem.stages)
      if (piece)
        plan.addRepeat(choice.pieces->count, [&] { runAlone(stage); });
      else
        runAlone(stage);
    return;
  }
  KernelOp kernel = dispatch(groups, [&](Emitter &e, Val group) {
    bool isPacked = tiling.mapping == Mapping::PackedRows;
    if (!isPacked && tiling.mapping != Mapping::StagedRows)
      return runStages(e, group);
    const Stage &stage = problem.stages[0];
    (isPacked ? buildPackedRows : buildStagedRows)(
        e, {problem, stage, true}, choice, *getCombiner(stage), group);
  });
  if (problem.isChain()) {
    IRRewriter rewriter(kernel);
    DominanceInfo dominance(kernel);
    eliminateCommonSubExpressions(rewriter, dominance, kernel);
  }
}

void tile::addReductionKernels(PlanBuilder &plan, const Problem &problem,
                               const Choice &choice) {
  if (!choice.pieces) {
    checkLimits(plan, problem, choice);
    return KernelBuilder(plan, problem, choice, choice).build();
  }
  checkLimits(plan, choice.pieces->cut(plan.getEmitter().index(0)).problem,
              choice);
  Piece piece = choice.pieces->cut(plan.query(Query::Iteration));
  Choice current = choice;
  current.geometry = Geometry(plan, piece.problem, choice.tiling);
  KernelBuilder(plan, piece.problem, current, choice, &piece).build();
}
