//===- Stages.cpp - From the body of a `tile.fused` to its stages ---------===//
//
// A reduction is in the stage after the last whose result it needs. Work on a
// line's results is done as that stage ends, and work on elements is done again
// in each stage that needs it.
//
//===----------------------------------------------------------------------===//

#include "Kinds/Exact/ExactSums.h"
#include "Plan/FunctionPlan.h"

using namespace mlir;
using namespace tile;

namespace {

class Describer {
public:
  Describer(FusedOp fused, FunctionPlan &plan)
      : fused(fused), body(*fused.getBody()), plan(plan), shapes(plan.shapes),
        e(plan.builder.getEmitter()), problem{&plan.builder} {}
  FailureOr<Problem> run();

private:
  struct Role {
    /// The stages that must be finished before it is known.
    unsigned level = 0;
    /// Whether it has one element for each line.
    bool isPerLine = false;
  };

  bool isLoaded(Value value) const;
  LogicalResult classify(Operation *op);
  LogicalResult findShape();
  Stage &getStage(unsigned number);
  Tensor toKeptAxes(Tensor tensor) const;
  void addOutput(Value value, const Tensor &tensor);
  void placeResult(Value result, Value yielded);
  void holdResults(Operation *user);
  void addReduction(ReductionOpInterface op);
  void collect(Expression &expression, function_ref<bool(Value)> isGiven);
  void addSources(Stage &stage);
  void connect(unsigned number);
  void connectScan();
  LogicalResult findSegments(SegmentReduceOp op);
  void addRedos();

  FusedOp fused;
  Block &body;
  FunctionPlan &plan;
  Shapes &shapes;
  Emitter &e;
  Problem problem;
  DenseMap<Value, Role> roles;
  SmallVector<ReductionOpInterface> reductions;
  /// The values that have the whole shape, and what each stage stores of those.
  SmallVector<Value> whole;
  SmallVector<SmallVector<std::pair<Value, Tensor>, 0>> stored;
  /// Where later stages find a value that has an element for each line.
  DenseMap<Value, Tensor> held;
};

} // namespace

bool Describer::isLoaded(Value value) const {
  Operation *source = skipViews(value).getDefiningOp();
  return !source || source->getBlock() != &body || isa<IotaOp>(source) ||
         isUniform(source) || getData(source->getResult(0));
}

LogicalResult Describer::classify(Operation *op) {
  if (op->getNumResults() == 0 || !isa<TensorType>(op->getResultTypes()[0]) ||
      isLoaded(op->getResult(0)))
    return success();
  if (isa<tensor::ConcatOp, SegmentSpreadOp>(op))
    return op->emitOpError("expected to be outside a 'tile.fused'");
  Role role;
  bool takesBroadcast = false;
  for (Value operand : op->getOperands()) {
    auto [level, isPerLine] = roles.lookup(operand);
    role = {std::max(role.level, level), role.isPerLine || isPerLine};
    takesBroadcast |= level > 0 && !isPerLine;
  }
  Value input = op->getOperand(0), result = op->getResult(0);
  auto getAxes = [&](Value x) {
    return shapes.squeeze(shapes.of(x), shapes.of(x));
  };
  if (auto reduction = dyn_cast<ReductionOpInterface>(op)) {
    if (reduction.getReduction().isComposed())
      return op->emitOpError(
          "must be expanded; run --tile-expand-statistics first");
    if (reductions.emplace_back(reduction).getReducedAxes() !=
        reductions[0].getReducedAxes())
      return op->emitOpError(
          "expected the axes of the first reduction in its 'tile.fused'");
    if (!runAlike(op, reductions[0]) || (role.level > 0 && runsAlone(op)))
      return op->emitOpError("can't share a pass with the first reduction in "
                             "its 'tile.fused'");
    whole.push_back(input);
    role = {role.level + 1, !isa<ScanOp>(op)};
  } else if (auto broadcast = dyn_cast<BroadcastOp>(op);
             broadcast && role.isPerLine && !runsAlone(reductions[0])) {
    SmallVector<int64_t> line(broadcast.getType().getShape());
    for (auto [extent, goes] : llvm::zip(line, reductions[0].getReducedAxes()))
      extent = goes ? 1 : extent;
    if (broadcast.getInput().getType().getShape() != ArrayRef(line))
      return op->emitOpError("expected to stretch the reduced axes of its "
                             "'tile.fused', and no others");
    whole.push_back(result);
    role.isPerLine = false;
  } else if (isView(op) && !isa<tensor::CastOp>(op) &&
             !(role.isPerLine && isa<ReshapeOp>(op) &&
               shapes.areEqual(getAxes(input), getAxes(result)))) {
    return op->emitOpError("can't rearrange what its 'tile.fused' computes; "
                           "apply it to the tensors that are loaded");
  } else if (role.isPerLine && takesBroadcast) {
    return op->emitOpError(
        "expected its operands to have one element for each line");
  }
  for (Value each : op->getResults())
    roles[each] = role;
  return success();
}

LogicalResult Describer::findShape() {
  for (Value yielded : body.getTerminator()->getOperands())
    if (!roles.lookup(yielded).isPerLine)
      whole.push_back(yielded);
  for (Value value : whole) {
    if (failed(verifyCompatibleShape(whole[0].getType(), value.getType())))
      return fused.emitOpError("expected tensors of one shape, got ")
             << whole[0].getType() << " and " << value.getType();
    shapes.equate(shapes.of(whole[0]), shapes.of(value));
  }
  for (Val size : shapes.of(whole[0]))
    problem.sizes.push_back(shapes.getLeader(size));
  problem.setReducedAxes(reductions.empty()
                             ? SmallVector<bool>(problem.sizes.size())
                             : reductions[0].getReducedAxes());
  return success();
}

Stage &Describer::getStage(unsigned number) {
  problem.stages.resize(std::max<size_t>(problem.stages.size(), number + 1));
  stored.resize(problem.stages.size());
  return problem.stages[number];
}

/// The tensor has the kept axes, apart from extents of 1.
Tensor Describer::toKeptAxes(Tensor tensor) const {
  Vals strides = shapes.squeeze(tensor.strides, tensor.sizes);
  ArrayRef<Val> rest = strides;
  tensor.sizes = problem.getKept(problem.sizes);
  if (problem.segments)
    tensor.sizes.insert(tensor.sizes.begin(), problem.segments->count);
  tensor.strides = llvm::map_to_vector<4>(tensor.sizes, [&](Val size) {
    return size.is(1) ? e.index(0) : rest.consume_front();
  });
  return tensor;
}

void Describer::addOutput(Value value, const Tensor &tensor) {
  Stage &stage = getStage(roles.at(value).level - 1);
  stage.after.roots.push_back(value);
  stage.outputs.push_back(problem.outputs.size());
  held.try_emplace(skipViews(value),
                   problem.outputs.emplace_back(toKeptAxes(tensor)));
}

void Describer::placeResult(Value result, Value yielded) {
  Tensor tensor = plan.place(result);
  Role role = roles.lookup(yielded);
  if (!role.isPerLine) {
    unsigned number = problem.scan ? 0 : role.level;
    getStage(number);
    stored[number].emplace_back(yielded, tensor);
  } else if (!yielded.getDefiningOp<UnroundedSumOp>()) {
    addOutput(yielded, tensor);
  } else {
    int64_t words = *tensor.sizes[0].getConstant();
    Val stride = tensor.strides[0];
    tensor.sizes[0] = e.index(1);
    for (int64_t i = 0; i < words; ++i, tensor.offset = tensor.offset + stride)
      addOutput(yielded, tensor);
  }
}

/// Gives memory to the lines' values that `user` needs in a later stage.
void Describer::holdResults(Operation *user) {
  if (user->getNumResults() == 0 || !roles.contains(user->getResult(0)))
    return;
  Role own = roles.at(user->getResult(0));
  for (Value operand : user->getOperands()) {
    Role role = roles.lookup(operand);
    Value source = skipViews(operand);
    if (!role.isPerLine || (own.isPerLine && own.level == role.level) ||
        held.contains(source))
      continue;
    addOutput(source, plan.allocate(source));
    problem.ownBuffers.insert(problem.outputs.back().buffer);
  }
}

/// Whether it is only yielded, as another op's draft.
static bool isRedoneLater(Value result) {
  if (!result.hasOneUse() || !isa<YieldOp>(*result.user_begin()))
    return false;
  OpOperand &use = *result.use_begin();
  return llvm::any_of(use.getOwner()
                          ->getParentOp()
                          ->getResult(use.getOperandNumber())
                          .getUsers(),
                      llvm::IsaPred<FusedOp>);
}

void Describer::addReduction(ReductionOpInterface op) {
  auto requireIndexType = [&] {
    Val last = problem.length - 1;
    plan.builder.require(
        last <= llvm::maxIntN(32),
        {"expected an index type that holds {}, got i32", {last}});
  };
  Value result = op->getResult(0);
  Stage &stage = getStage(roles.at(result).level - 1);
  llvm::append_range(stage.before.roots, op.getTensors());
  llvm::append_range(stage.after.leaves, op->getResults());
  Reduction &r = stage.reductions.emplace_back(op.getReduction());
  if (runsAlone(op)) {
    if (r.isArgKind() && r.resultType.isInteger(32))
      requireIndexType();
    return;
  }
  // An estimate needs a redo: an op that follows, or else a stage.
  if (r.exactness == Exactness::Rounded && canEstimate(problem.getTarget()) &&
      !fused.getDraft()) {
    r.exactness = Exactness::Estimated;
    r.isChained = !isRedoneLater(result);
    if (r.isChained) {
      stage.doubts.push_back(problem.outputs.size());
      addOutput(result, plan.allocate(result));
      problem.ownBuffers.insert(problem.outputs.back().buffer);
    }
  }
  if (!Combiner::get(r, problem.getTarget(), 64)->hasPositions())
    return;
  plan.builder.require(
      problem.length > 0,
      {"'" + stringifyKind(r.kind).str() + "' of an empty axis has no result",
       {}});
  if (r.resultType.isInteger(32))
    requireIndexType();
}

/// Adds the ops behind the roots, and the leaves that aren't there yet.
void Describer::collect(Expression &expression,
                        function_ref<bool(Value)> isGiven) {
  SetVector<Value> reached(llvm::from_range, expression.roots);
  SetVector<Operation *> ops;
  for (size_t i = 0; i < reached.size(); ++i) {
    Value value = reached[i];
    Operation *op = value.getDefiningOp(),
              *source = skipViews(value).getDefiningOp();
    if (!isLoaded(value) && (isView(op) || !isGiven(value))) {
      ops.insert(op);
      reached.insert_range(getTensorOperands(op));
    } else if (!(source && isUniform(source)) &&
               !llvm::is_contained(expression.leaves, value)) {
      expression.leaves.push_back(value);
      for (; op != source; op = op->getOperand(0).getDefiningOp())
        problem.fusedOps.insert(op);
    }
  }
  expression.ops = llvm::to_vector(ops);
  llvm::sort(expression.ops, std::mem_fn(&Operation::isBeforeInBlock));
  problem.fusedOps.insert_range(expression.ops);
}

void Describer::addSources(Stage &stage) {
  for (Value leaf : stage.before.leaves) {
    Tensor tensor = held.contains(leaf) ? held.at(leaf) : plan.locate(leaf);
    if (held.contains(leaf))
      tensor.strides = problem.toAllAxes(tensor.strides);
    stage.sources.push_back(problem.addInput(tensor));
  }
  // Tiles take their shape from a source.
  if (stage.sources.empty())
    stage.sources.push_back(problem.addInput(
        plan.builder.getPositions(e.getI32Type(), problem.sizes)));
}

/// Finds the tensors that a stage reads.
void Describer::connect(unsigned number) {
  Stage &stage = problem.stages[number];
  llvm::append_range(stage.before.roots,
                     llvm::make_first_range(stored[number]));
  collect(stage.before, [&](Value value) { return roles.at(value).isPerLine; });
  addSources(stage);
  for (const Tensor &tensor : llvm::make_second_range(stored[number]))
    stage.destinations.push_back(problem.addInput(tensor));

  size_t numResults = stage.after.leaves.size();
  collect(stage.after, [&](Value value) {
    auto [level, isPerLine] = roles.at(value);
    return isPerLine &&
           (level <= number || value.getDefiningOp<ReductionOpInterface>());
  });
  for (Value leaf : llvm::drop_begin(stage.after.leaves, numResults))
    stage.lateInputs.push_back(
        held.contains(leaf) ? held.at(leaf) : toKeptAxes(plan.locate(leaf)));
}

/// The work on both sides of a scan has the same sources.
void Describer::connectScan() {
  Stage &stage = problem.stages[0];
  auto isPrefix = [](Value value) {
    return bool(value.getDefiningOp<ScanOp>());
  };
  collect(stage.before, isPrefix);
  size_t numPrefixes = stage.after.leaves.size();
  stage.after.leaves.append(stage.before.leaves);
  for (auto &[value, tensor] : stored[0]) {
    stage.after.roots.push_back(value);
    stage.scanned.push_back(problem.addInput(tensor));
  }
  collect(stage.after, isPrefix);
  stage.before.leaves.assign(
      ArrayRef(stage.after.leaves).drop_front(numPrefixes));
  addSources(stage);
}

LogicalResult Describer::findSegments(SegmentReduceOp op) {
  if (failed(plan.verifyInMemory(op, op.getIndices())))
    return failure();
  if (!llvm::all_of(body.getTerminator()->getOperands(), [&](Value yielded) {
        return roles.lookup(yielded).isPerLine;
      }))
    return fused.emitOpError("expected to yield a row for each segment");
  problem.segments = {shapes.getLeader(shapes.of(op.getResult(0))[0])};
  if (!op.getSegments())
    problem.segments->offsets =
        plan.locateOffsets(op.getIndices(), problem.length);
  return success();
}

/// A stage's doubts go to a copy of it, which has digits for its estimates.
void Describer::addRedos() {
  for (Stage &stage : std::exchange(problem.stages, {})) {
    problem.stages.emplace_back(stage).doubts.clear();
    if (stage.doubts.empty())
      continue;
    stage.before.roots.pop_back_n(std::exchange(stage.destinations, {}).size());
    for (Reduction &r : stage.reductions)
      if (r.exactness == Exactness::Estimated)
        r.exactness = Exactness::Rounded;
    problem.stages.push_back(stage);
  }
}

FailureOr<Problem> Describer::run() {
  for (Operation &op : body)
    if (failed(classify(&op)))
      return failure();
  for (UnroundedSumOp sum : body.getOps<UnroundedSumOp>())
    if (reductions.size() > 1 || !sum->hasOneUse() ||
        !isa<YieldOp>(*sum->user_begin()))
      return sum.emitOpError("expected to be the one reduction of its "
                             "'tile.fused', and only to be yielded");
  if (failed(findShape()))
    return failure();
  Operation *first = reductions.empty() ? nullptr : &*reductions[0];
  auto grouped = dyn_cast_if_present<SegmentReduceOp>(first);
  if (grouped && failed(findSegments(grouped)))
    return failure();
  if (auto scan = dyn_cast_if_present<ScanOp>(first))
    problem.scan = {scan.getExclusive(), scan.getReverse()};
  for (auto [result, yielded] :
       llvm::zip_equal(fused.getResults(), body.getTerminator()->getOperands()))
    placeResult(result, yielded);
  for (Operation &op : body)
    holdResults(&op);
  for (ReductionOpInterface op : reductions)
    addReduction(op);
  for (unsigned number : llvm::seq<unsigned>(problem.stages.size()))
    problem.scan ? connectScan() : connect(number);
  addRedos();
  if (fused.getDraft()) {
    if (problem.isChain() || problem.outputs.empty() || grouped)
      return fused.emitOpError("expected to redo a reduction of one stage");
    problem.stages[0].doubts = {0};
  }
  problem.followMemory();
  if (grouped && grouped.getSegments()) {
    Tensor ids = plan.locate(grouped.getIndices());
    ids.strides.resize(problem.sizes.size(), e.index(0));
    problem.segments->ids = problem.addInput(ids);
  }
  return std::move(problem);
}

FailureOr<Problem> tile::describeProblem(FusedOp op, FunctionPlan &plan) {
  return Describer(op, plan).run();
}
