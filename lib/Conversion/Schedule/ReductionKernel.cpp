//===- ReductionKernel.cpp - The dispatches for a tiling ------------------===//

#include "Conversion/Schedule/ReductionKernel.h"

#include "Conversion/Schedule/ShortRows.h"
#include "Conversion/Schedule/Workgroup.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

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
  for (const Tensor &tensor :
       llvm::concat<const Tensor>(problem.inputs, problem.outputs))
    largest = max(largest, tensor.span);
  plan.requireIndexable(select(problem.numOutputs > 0, largest, 0),
                        tiling.indexBits);
  plan.requireLevels(batchesPerPart);

  std::optional<uint64_t> perMerge =
      problem.reduction.body ? countConstantTrips(*problem.reduction.body) : 0;
  if (!perMerge)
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
  plan.requireLoopTrips(trips * (1 + merges * *perMerge));
}

static SmallVector<Partial> allocatePartials(PlanBuilder &plan,
                                             const Choice &choice,
                                             const Combiner &combiner) {
  Val perPart =
      choice.geometry.partialsPerGroup * choice.tiling.getOutputsPerUnit();
  auto types = llvm::map_to_vector(
      combiner.getNeutral(), [](TypedAttr part) { return part.getType(); });
  DenseMap<Type, Partial> next;
  SmallVector<Partial> partials;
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
  if (tiling.mapping == Mapping::PackedRows)
    return dispatch(groups, [&](Emitter &e, Val group) {
      buildPackedRows(e, problem, choice, *combiner, group);
    });
  if (tiling.mapping == Mapping::StagedRows)
    return dispatch(groups, [&](Emitter &e, Val group) {
      buildStagedRows(e, problem, choice, *combiner, group);
    });
  auto run = [&](Emitter &e, Val group, function_ref<void(Workgroup &)> body) {
    auto workgroup = Workgroup::get({e, problem, choice, *combiner, group});
    e.when(workgroup->isUnfinished(), [&] { body(*workgroup); });
  };
  if (parts.is(1))
    return dispatch(groups, [&](Emitter &e, Val group) {
      run(e, group, [&](Workgroup &workgroup) {
        workgroup.storeResults(
            workgroup.reduceInputs(e.index(0), batchesPerPart));
      });
    });

  SmallVector<Partial> partials = allocatePartials(plan, choice, *combiner);
  auto finish = [&](Workgroup &workgroup) {
    workgroup.storeResults(workgroup.reducePartials(partials));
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
      workgroup.storePartial(partials, part,
                             workgroup.reduceInputs(part, batchesPerPart));
      if (!isOneLaunch)
        return;
      Tensor tickets = plan.allocate(e.getI32Type(), groups, /*zeroed=*/true);
      e.when(e.emit<TicketOp>(tickets.buffer, group, parts),
             [&] { finish(workgroup); });
    });
  });
  if (!isOneLaunch)
    dispatch(groups, [&](Emitter &e, Val group) { run(e, group, finish); });
}
