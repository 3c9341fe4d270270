//===- Emit.cpp - From scheduled ops to the steps of a plan ---------------===//

#include "Emit/Segments/Segments.h"
#include "Emit/Skeleton.h"
#include "Emit/WidenIndices.h"
#include "Plan/FunctionPlan.h"
#include "tile/Conversion/Passes.h"
#include "llvm/ADT/StringExtras.h"

namespace tile {
#define GEN_PASS_DEF_EMITPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;

static StringRef describe(const Reduction &reduction) {
  constexpr StringRef sums[] = {"sum", "bounds on an exact sum", "exact sum",
                                "unrounded sum"};
  return reduction.kind == Kind::Sum
             ? sums[llvm::to_underlying(reduction.exactness)]
             : stringifyKind(reduction.kind);
}

/// What `--explain` shows of a step.
static std::string describe(FusedOp op, const Problem &problem) {
  if (op.getDraft())
    return "exact sum, where the bounds don't decide it";
  SmallVector<std::string> axes, stages;
  if (auto reductions = op.getOps<ReductionOpInterface>(); !reductions.empty())
    for (auto [axis, goes] :
         llvm::enumerate((*reductions.begin()).getReducedAxes()))
      if (goes)
        axes.push_back(std::to_string(axis));
  for (const Stage &stage : problem.stages) {
    if (!stage.doubts.empty()) {
      stages.push_back("digits where those don't decide it");
      continue;
    }
    SmallVector<std::string> parts;
    for (const Reduction &reduction : stage.reductions)
      parts.push_back(describe(reduction).str());
    if (problem.segments)
      parts.back() += problem.segments->offsets ? " by offsets" : " by ids";
    else if (problem.scan)
      parts.back() += " of each prefix along axis " + axes[0];
    else if (!parts.empty())
      parts.back() += " over axes [" + llvm::join(axes, ", ") + "]";
    if (!stage.destinations.empty())
      parts.push_back("element-wise result");
    stages.push_back(llvm::join(parts, ", "));
  }
  std::string text = llvm::join(stages, ", then ");
  SetVector<StringRef> names;
  for (Operation *fused : problem.fusedOps)
    names.insert(fused->getName().getStringRef());
  if (!names.empty())
    text += "\n  fused: " + llvm::join(names, ", ");
  if (op.getApart())
    text += "\n  not fused with the step before: " + op.getApart()->str();
  return text;
}

static void leaveOut(PlanBuilder &plan) {
  plan.requireLimit(
      plan.getEmitter().boolean(false),
      {"the variant for these arguments was left out of the program", {}});
}

/// A schedule with parts that isn't a split becomes one in the launches that
/// have several. One kernel serves both.
static void addVariants(Geometry &g, Val guard, const Pieces *pieces,
                        bool hasKernels) {
  Message why = g.formulas.expand(
      g.schedule.getWhy().empty() ? "it was asked for" : g.schedule.getWhy());
  if (pieces) {
    why.text += "; pieces: {}";
    why.values.push_back(pieces->count);
  }
  Mapping mapping = g.schedule.getMapping();
  VariantOp variant =
      g.plan.addVariant(stringifyMapping(mapping), guard, why, [&] {
        hasKernels ? addKernels(g, pieces) : leaveOut(g.plan);
      });
  TileDialect::ScheduleAttrHelper(g.e.getContext())
      .setAttr(variant, g.schedule);
  Val isShared = guard & (g.parts > 1);
  if (mapping == Mapping::Split || isShared.is(0) ||
      g.schedule.getCluster() > 1)
    return;
  auto split = cast<VariantOp>(OpBuilder(variant).clone(*variant));
  split.setSchedule(stringifyMapping(Mapping::Split));
  split.getGuardMutable().assign(isShared);
  split.setReason(why.text + "; {} workgroups share each line");
  split.getValuesMutable().append(Value(g.parts));
}

/// `only` counts the schedules that become variants.
static LogicalResult addVariants(FusedOp op, const Problem &problem,
                                 std::optional<int64_t> only) {
  PlanBuilder &plan = *problem.plan;
  auto schedules = op.getSchedulesAttr().getAsRange<ScheduleAttr>();
  std::optional<Pieces> pieces;
  if (auto cutter =
          llvm::find_if(schedules, std::mem_fn(&ScheduleAttr::getPieces));
      cutter != schedules.end())
    pieces.emplace(problem, (*cutter).getPieceBytes());
  llvm::SmallDenseSet<Attribute> added;
  for (auto [number, s] : llvm::enumerate(schedules)) {
    Problem first = s.getPieces()
                        ? pieces->cut(plan.getEmitter().index(0)).problem
                        : problem;
    llvm::Expected<std::unique_ptr<Geometry>> g = Geometry::get(first, s);
    if (!g)
      return op.emitOpError("can't have schedule ")
             << number << ": " << llvm::toString(g.takeError());
    Val guard =
        pieces && !s.getPieces() ? pieces->fits & (*g)->applies : (*g)->applies;
    if (guard.is(0) || added.contains(s))
      continue;
    addVariants(**g, guard, s.getPieces() ? &*pieces : nullptr,
                !only || *only == added.size());
    added.insert(s);
    if (guard.is(1))
      return success();
  }
  std::string needs =
      "; one needs its 'when' and 'max_length' to hold, whole, aligned vectors "
      "unless it 'peels', and dense operands unless it is 'strided'";
  if (added.empty())
    return op.emitOpError("has no schedule that applies to its shape") << needs;
  Emitter &e = plan.getEmitter();
  plan.addVariant("none", e.boolean(true), {}, [&] {
    plan.requireLimit(
        e.boolean(false),
        {"no schedule applies to lines of length {}, {} in all" + needs,
         {problem.length, problem.numLines}});
  });
  return success();
}

static LogicalResult emitFunction(func::FuncOp function, TargetAttr target,
                                  ArrayRef<int64_t> only) {
  bool emitsAll = only.empty();
  widenIndices(function);
  FunctionPlan plan(function, target);
  auto takeOnly = [&]() -> std::optional<int64_t> {
    if (emitsAll)
      return std::nullopt;
    return only.empty() ? -1 : only.consume_front();
  };
  auto addSpreadStep = [&](SegmentSpreadOp op) {
    PlanBuilder &builder = plan.builder;
    // It has no schedules to choose from, so every program has its kernel.
    takeOnly();
    builder.addStep("each row's segment", [&] {
      builder.addVariant(stringifyMapping(Mapping::Thread),
                         builder.getEmitter().boolean(true),
                         {"it copies rows", {}}, [&] { addSpread(op, plan); });
    });
  };
  auto addStep = [&](FusedOp op, const Problem &problem) -> LogicalResult {
    if (!op.getSchedules())
      return op.emitOpError("has no schedules; run --tile-select first");
    bool hasFailed = false;
    plan.builder.addStep(describe(op, problem), [&] {
      hasFailed = failed(addVariants(op, problem, takeOnly()));
    });
    return failure(hasFailed);
  };
  if (failed(plan.forEachProblem(addStep, addSpreadStep)))
    return failure();
  plan.op.release();
  function.erase();
  return success();
}

namespace {
struct EmitPass : tile::impl::EmitPassBase<EmitPass> {
  using Base::Base;
  void runOnOperation() override {
    auto emit = [&](func::FuncOp function, TargetAttr target) {
      return emitFunction(function, target, only);
    };
    if (failed(forEachEntry(getOperation(), emit)))
      signalPassFailure();
  }
};
} // namespace
