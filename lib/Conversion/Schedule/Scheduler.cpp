//===- Scheduler.cpp - A function's groups, as steps of a plan ------------===//

#include "Conversion/Schedule/Scheduler.h"

#include "Conversion/Schedule/Chains.h"
#include "Conversion/Schedule/Fusion.h"
#include "Conversion/Schedule/Producers.h"
#include "Conversion/Schedule/ReductionKernel.h"
#include "Conversion/Schedule/Strips/Strips.h"
#include "Conversion/Support/ExactSums.h"
#include "Conversion/Support/Limits.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace tile;

namespace {

class Scheduler {
public:
  Scheduler(func::FuncOp function, TargetAttr target)
      : function(function),
        plan(function,
             llvm::to_vector(llvm::concat<const Type>(
                 function.getArgumentTypes(), function.getResultTypes())),
             target),
        e(plan.getEmitter()), shapes(plan) {}
  LogicalResult run(Schedule schedule, bool fuses);

private:
  Tensor claimResult(unsigned index, Value value);
  Tensor place(Value value);
  Tensor locate(const Producers::Leaf &leaf);
  Problem describeInputs(const Group &group);
  void describeResults(Problem &problem, const Group &group);
  void checkIndices(const Problem &problem);
  void addProblems(const Group &group);
  void addStep(const Problem &problem, Schedule schedule);

  func::FuncOp function;
  PlanBuilder plan;
  Emitter &e;
  Shapes shapes;
  DenseMap<Value, Tensor> inMemory;
  std::vector<Problem> problems;
};

} // namespace

Tensor Scheduler::claimResult(unsigned index, Value value) {
  index += function.getNumArguments();
  plan.getPlan().setArgAttr(index, PlanOp::kResultAttrName, e.getUnitAttr());
  ResultShapeOp::create(e, plan.getPlan().getArgument(index),
                        toValues(shapes.of(value)));
  Tensor tensor = plan.getArgument(index);
  tensor.sizes = shapes.of(value);
  return tensor;
}

/// What is returned is written straight to the caller's buffer. A temporary has
/// room for a vector that runs past its end.
Tensor Scheduler::place(Value value) {
  ValueRange returned = function.front().getTerminator()->getOperands();
  auto use = llvm::find(returned, value);
  int64_t slack = plan.getTarget().hasVectors() ? kMaxVectorLanes : 0;
  Tensor tensor = use == returned.end()
                      ? plan.allocate(getElementTypeOrSelf(value),
                                      shapes.of(value), /*zeroed=*/false, slack)
                      : claimResult(use - returned.begin(), value);
  return inMemory[value] = tensor;
}

Tensor Scheduler::locate(const Producers::Leaf &leaf) {
  Tensor tensor = inMemory.contains(leaf.value)
                      ? inMemory.at(leaf.value)
                      : shapes.getPositions(leaf.value.getDefiningOp<IotaOp>());
  for (Operation *view : leaf.views)
    tensor = shapes.apply(view, tensor);
  return tensor;
}

static void noteOps(Problem &problem, const Producers &producers) {
  for (Operation *op : producers.getOps())
    if (!isUniform(op))
      problem.fusedOps.insert(op);
}

Problem Scheduler::describeInputs(const Group &group) {
  SmallVector<Value> roots = group.getRoots();
  Problem problem;
  problem.sizes = shapes.of(roots[0]);
  problem.setReducedAxes(plan, group.reductions.empty()
                                   ? SmallVector<bool>(problem.sizes.size())
                                   : getReducedAxes(group.reductions[0]));
  Stage &stage = problem.stages.emplace_back();
  for (Operation *op : group.reductions)
    stage.reductions.push_back(Reduction::get(op));

  Producers producers(roots,
                      [&](Value value) { return inMemory.contains(value); });
  for (const Producers::Leaf &leaf : producers.getLeaves())
    stage.sources.push_back(problem.addInput(locate(leaf)));
  // Tiles take their shape from a source.
  if (stage.sources.empty())
    stage.sources.push_back(
        problem.addInput(plan.getPositions(e.getI32Type(), problem.sizes)));
  noteOps(problem, producers);
  stage.produce = std::move(producers);
  return problem;
}

static ArrayRef<int64_t> getShape(Value tensor) {
  return cast<ShapedType>(tensor.getType()).getShape();
}

void Scheduler::describeResults(Problem &problem, const Group &group) {
  Stage &stage = problem.stages[0];
  Operation *first = group.reductions[0];
  // The tensor has the kept axes, but for the extents of 1 in `shape`.
  auto toKeptAxes = [&](Tensor tensor, ArrayRef<int64_t> shape) {
    Vals strides = std::exchange(tensor.strides, {});
    tensor.sizes.clear();
    size_t next = 0;
    for (auto [goes, extent, size] :
         llvm::zip_equal(problem.isReduced, getShape(first->getOperand(0)),
                         problem.sizes)) {
      if (goes)
        continue;
      while (extent != 1 && shape[next] == 1)
        ++next;
      tensor.sizes.push_back(size);
      tensor.strides.push_back(extent == 1 ? e.index(0) : strides[next++]);
    }
    return tensor;
  };
  auto addOutput = [&](const Tensor &tensor, ArrayRef<int64_t> shape) {
    stage.outputs.push_back(problem.outputs.size());
    problem.outputs.push_back(toKeptAxes(tensor, shape));
  };

  if (auto sum = dyn_cast<UnroundedSumOp>(first)) {
    Tensor word = place(sum);
    Val stride = word.strides[0];
    word.strides.erase(word.strides.begin());
    for (int64_t i = 0; i < getShape(sum)[0]; ++i) {
      addOutput(word, getShape(sum).drop_front());
      word.offset = word.offset + stride;
    }
    stage.consume = [](const Vals &words) { return words; };
    return;
  }

  SmallVector<Value> reduced;
  for (Operation *op : group.reductions)
    llvm::append_range(reduced, op->getResults());
  Producers consumers(group.results, [&](Value value) {
    return inMemory.contains(value) || llvm::is_contained(reduced, value);
  });
  SmallVector<size_t> picks;
  for (const Producers::Leaf &leaf : consumers.getLeaves()) {
    size_t pick = llvm::find(reduced, leaf.value) - reduced.begin();
    if (pick == reduced.size()) {
      pick += stage.lateInputs.size();
      Value seen =
          leaf.views.empty() ? leaf.value : leaf.views.back()->getResult(0);
      stage.lateInputs.push_back(toKeptAxes(locate(leaf), getShape(seen)));
    }
    picks.push_back(pick);
  }
  noteOps(problem, consumers);
  stage.consume = [consumers, picks](const Vals &tiles) {
    Vals leaves =
        llvm::map_to_vector<4>(picks, [&](size_t pick) { return tiles[pick]; });
    return leaves.empty() ? leaves : consumers(leaves);
  };
  for (Value result : group.results)
    addOutput(place(result), getShape(result));
}

void Scheduler::checkIndices(const Problem &problem) {
  for (const Reduction &reduction : problem.stages[0].reductions) {
    if (reduction.kind != Kind::ArgMin && reduction.kind != Kind::ArgMax)
      continue;
    plan.require(problem.numReduced > 0,
                 {"'" + stringifyKind(reduction.kind).str() +
                      "' of an empty axis has no result",
                  {}});
    Val last = problem.numReduced - 1;
    if (reduction.resultType.isInteger(32))
      plan.require(last <= llvm::maxIntN(32),
                   {"expected an index type that holds {}, got i32", {last}});
  }
}

void Scheduler::addProblems(const Group &group) {
  e.setLoc(group.reductions.empty() ? group.copies[0].value.getLoc()
                                    : group.reductions[0]->getLoc());
  Problem problem = describeInputs(group);
  problem.location = e.getLoc();
  checkIndices(problem);
  if (!group.reductions.empty())
    describeResults(problem, group);

  // Each exact sum is bounded here, and has a step for what that leaves open.
  std::vector<Problem> repairs;
  for (auto [op, reduction] :
       llvm::zip_equal(group.reductions, problem.stages[0].reductions)) {
    if (reduction.exactness != Exactness::Rounded ||
        !canEstimate(plan.getTarget()))
      continue;
    reduction.exactness = Exactness::Estimated;
    Problem &repair = repairs.emplace_back(describeInputs({{op}, {}, {}}));
    repair.location = op->getLoc();
    repair.isRedone = true;
    repair.outputs = {
        problem.outputs[llvm::find(group.results, op->getResult(0)) -
                        group.results.begin()]};
    repair.stages[0].outputs = {0};
    repair.stages[0].consume = [](const Vals &sums) { return sums; };
  }
  for (const Group::Copy &copy : group.copies)
    problem.stages[0].destinations.push_back(
        problem.addInput(copy.result ? claimResult(*copy.result, copy.value)
                                     : place(copy.value)));
  problems.push_back(std::move(problem));
  llvm::append_range(problems, repairs);
}

static StringRef describe(const Reduction &reduction) {
  constexpr StringRef sums[] = {"sum", "bounds on an exact sum", "exact sum",
                                "unrounded sum"};
  return reduction.kind == Kind::Sum
             ? sums[llvm::to_underlying(reduction.exactness)]
             : stringifyKind(reduction.kind);
}

/// What `--explain` shows of a step.
static std::string describe(const Problem &problem) {
  if (problem.isRedone)
    return "exact sum, where the bounds don't decide it";
  SmallVector<std::string> axes, stages;
  for (auto [axis, goes] : llvm::enumerate(problem.isReduced))
    if (goes)
      axes.push_back(std::to_string(axis));
  for (const Stage &stage : problem.stages) {
    SmallVector<std::string> parts;
    for (const Reduction &reduction : stage.reductions)
      parts.push_back(describe(reduction).str());
    if (!parts.empty())
      parts.back() += " over axes [" + llvm::join(axes, ", ") + "]";
    if (!stage.destinations.empty())
      parts.push_back("element-wise result");
    stages.push_back(llvm::join(parts, ", "));
  }
  std::string text = llvm::join(stages, ", then ");
  SetVector<StringRef> names;
  for (Operation *op : problem.fusedOps)
    names.insert(op->getName().getStringRef());
  if (!names.empty())
    text += "\n  fused: " + llvm::join(names, ", ");
  if (!problem.whyApart.empty())
    text += "\n  not fused with the step before: " + problem.whyApart;
  return text;
}

void Scheduler::addStep(const Problem &described, Schedule schedule) {
  e.setLoc(described.location);
  Problem problem = described;
  problem.followMemory(plan);
  // Schedules are ways to share out reductions.
  if (problem.stages[0].reductions.empty())
    schedule = Schedule::Auto;
  plan.addStep(describe(described), [&] {
    if (plan.getTarget().hasVectors())
      return addStripVariants(plan, problem, schedule);
    std::optional<Pieces> pieces = Pieces::get(plan, problem);
    for (const Choice &choice : chooseTilings(plan, problem, schedule, pieces))
      plan.addVariant(stringifySchedule(choice.tiling.schedule), choice.guard,
                      choice.reason,
                      [&] { addReductionKernels(plan, problem, choice); });
  });
}

LogicalResult Scheduler::run(Schedule schedule, bool fuses) {
  if (failed(shapes.infer(function)))
    return failure();
  for (BlockArgument argument : function.getArguments())
    if (isa<TensorType>(argument.getType()))
      inMemory[argument] = plan.getArgument(argument.getArgNumber());
  for (const Group &group :
       formGroups(function, shapes, plan.getTarget(), fuses))
    addProblems(group);
  for (const Problem &problem :
       formChains(std::move(problems), shapes, plan.getTarget(), fuses))
    addStep(problem, schedule);
  return success();
}

LogicalResult tile::scheduleFunction(func::FuncOp function, TargetAttr target,
                                     Schedule schedule, bool fuses) {
  return Scheduler(function, target).run(schedule, fuses);
}
