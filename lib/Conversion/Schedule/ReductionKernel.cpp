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
                        const Choice &choice, Val batchesPerPart) {
  const Tiling &tiling = choice.tiling;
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

static std::vector<Partial> allocatePartials(PlanBuilder &plan,
                                             const Choice &choice,
                                             const Combiner &combiner) {
  Val perPart =
      choice.geometry.partialsPerGroup * choice.tiling.getOutputsPerUnit();
  auto types = llvm::map_to_vector(
      combiner.getNeutral(), [](TypedAttr part) { return part.getType(); });
  DenseMap<Type, Partial> next;
  std::vector<Partial> partials;
  for (Type type : types) {
    if (!next.contains(type)) {
      next[type].tensor =
          plan.allocate(type, {choice.geometry.groups, choice.parts,
                               perPart * llvm::count(types, type)});
      plan.requireIndexable(next[type].tensor.span, choice.tiling.indexBits);
    }
    partials.push_back(next[type]);
    ++next[type].plane;
  }
  return partials;
}

namespace {

class KernelBuilder {
public:
  KernelBuilder(PlanBuilder &plan, const Problem &problem, const Choice &choice)
      : plan(plan), problem(problem), choice(choice), tiling(choice.tiling),
        groups(choice.geometry.groups), parts(choice.parts),
        batchesPerPart(ceilDiv(choice.geometry.batches, parts)) {}
  void build();

private:
  std::unique_ptr<Combiner> getCombiner(const Stage &stage) const {
    return Combiner::getJoint(stage.reductions, plan.getTarget(),
                              tiling.indexBits);
  }
  KernelOp dispatch(Val count, function_ref<void(Emitter &, Val)> body);
  void runStages(Emitter &e, Val group);
  void split(const Stage &stage);

  PlanBuilder &plan;
  const Problem &problem;
  const Choice &choice;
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

void KernelBuilder::split(const Stage &stage) {
  Sweep sweep{problem, stage, tiling.isDense};
  std::unique_ptr<Combiner> combiner = getCombiner(stage);
  std::vector<Partial> partials;
  if (!stage.outputs.empty())
    partials = allocatePartials(plan, choice, *combiner);
  auto run = [&](Emitter &e, Val group, function_ref<void(Workgroup &)> body) {
    auto workgroup = Workgroup::get({e, sweep, choice, *combiner, group});
    e.when(workgroup->isUnfinished(), [&] { body(*workgroup); });
  };
  auto finish = [&](Workgroup &workgroup) {
    Vals results = workgroup.finish(workgroup.reducePartials(partials));
    for (auto [output, result] : llvm::zip_equal(stage.outputs, results))
      workgroup.store(output, result);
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
      if (partials.empty())
        return;
      workgroup.storePartial(partials, part, state);
      if (!isOneLaunch)
        return;
      Tensor tickets = plan.allocate(e.getI32Type(), groups, /*zeroed=*/true);
      e.when(e.emit<TicketOp>(tickets.buffer, group, parts),
             [&] { finish(workgroup); });
    });
  });
  if (!isOneLaunch && !partials.empty())
    dispatch(groups, [&](Emitter &e, Val group) { run(e, group, finish); });
}

void KernelBuilder::build() {
  checkLimits(plan, problem, choice, batchesPerPart);
  if (!parts.is(1)) {
    for (const Stage &stage : problem.stages)
      split(stage);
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
  KernelBuilder(plan, problem, choice).build();
}
