//===- Fuse.cpp - From chains to `tile.fused` ops -------------------------===//

#include "Frontend/Statistics/Statistics.h"
#include "Fuse/Groups.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "tile/Conversion/Passes.h"

namespace tile {
#define GEN_PASS_DEF_FUSEPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;

namespace {

/// Computes a plan's extents in its function, before anything else there.
class Extents {
public:
  explicit Extents(FunctionPlan &plan)
      : function(plan.function), builder(function.getBody()) {}
  Value get(Value extent);

private:
  func::FuncOp function;
  OpBuilder builder;
  IRMapping known;
};

/// Builds new ops at the end of a function. The old ones are then dead.
class Fuser {
public:
  explicit Fuser(FunctionPlan &plan)
      : plan(plan), extents(plan), end(plan.function.front().getTerminator()),
        outside(end->getLoc(), OpBuilder(end)),
        inside(end->getLoc(), OpBuilder(end)) {}
  void add(const Chain &chain);
  /// Has the function return the new values.
  void finish();

private:
  /// A value with an element for each line, and the reduction that it comes
  /// from.
  struct Own {
    Value value;
    ReductionOpInterface origin;
  };

  Value load(const Producers::Leaf &leaf);
  Value adapt(const Producers::Leaf &leaf, ReductionOpInterface lineUser);
  void keepChecks(Operation *op);
  SmallVector<Value> sink(const Producers &producers,
                          ReductionOpInterface lineUser = {});
  void addReductions(ArrayRef<ReductionOpInterface> reductions,
                     ValueRange &operands);
  FusedOp build(Location loc, Value draft,
                function_ref<SmallVector<Value>()> getYielded);
  void addRedo(ReductionOpInterface sum, const Group &group);

  FunctionPlan &plan;
  Extents extents;
  Operation *end;
  Emitter outside, inside;
  /// For the function's old values, those in memory and those of the open body.
  IRMapping stored;
  DenseMap<Value, Own> own;
  DenseMap<std::pair<Value, Operation *>, Value> views;
  DenseSet<std::pair<Value, Value>> checked;
  DenseMap<unsigned, Value> returned;
};

} // namespace

Value Extents::get(Value extent) {
  if (auto argument = dyn_cast<BlockArgument>(extent))
    return function.getArgument(argument.getArgNumber());
  if (known.contains(extent))
    return known.lookup(extent);
  Operation *op = extent.getDefiningOp();
  if (isa<memref::ExtractStridedMetadataOp>(op)) {
    int64_t axis = cast<OpResult>(extent).getResultNumber() - 2;
    known.map(extent, tensor::DimOp::create(builder, op->getLoc(),
                                            get(op->getOperand(0)), axis));
  } else {
    for (Value operand : op->getOperands())
      known.map(operand, get(operand));
    builder.clone(*op, known);
  }
  return known.lookup(extent);
}

Value Fuser::load(const Producers::Leaf &leaf) {
  Value value = stored.lookupOrDefault(leaf.value);
  for (Operation *view : leaf.views) {
    Value &seen = views[{value, view}];
    if (!seen) {
      auto retype = [&](Value like) {
        return outside(like).withElements(getElementTypeOrSelf(value));
      };
      Value input =
          outside.emit<tensor::CastOp>(retype(view->getOperand(0)), value);
      Operation *copy = outside.clone(*view);
      copy->setOperand(0, input);
      (seen = copy->getResult(0)).setType(retype(view->getResult(0)));
    }
    value = seen;
  }
  return value;
}

/// A result of the open body, as the leaf's views see it: for each element, or
/// beside the results of `lineUser`.
Value Fuser::adapt(const Producers::Leaf &leaf, ReductionOpInterface lineUser) {
  auto [line, origin] = own.at(leaf.value);
  SmallVector<bool> isReduced = origin.getReducedAxes();
  Value seen = leaf.getSeen();
  auto getKeptType = [&](Value whole) {
    SmallVector<int64_t> shape(inside(whole).getShape());
    for (auto [extent, goes] : llvm::zip_equal(shape, isReduced))
      extent = goes ? 1 : extent;
    return RankedTensorType::get(shape, getElementTypeOrSelf(line));
  };
  Type from = getKeptType(origin->getOperand(0)),
       to = getKeptType(lineUser ? lineUser->getOperand(0) : seen);
  if (!lineUser || from != to)
    line = inside.emit<tensor::CastOp>(to, inside.emit<ReshapeOp>(from, line));
  Type type = inside(seen).withElements(getElementTypeOrSelf(line));
  if (lineUser)
    return inside.emit<ReshapeOp>(type, line);
  SmallVector<Value> sizes;
  for (auto [axis, size] : llvm::enumerate(plan.shapes.of(seen)))
    if (isReduced[axis] && cast<ShapedType>(type).isDynamicDim(axis))
      sizes.push_back(extents.get(size));
  return BroadcastOp::create(inside, type, line, sizes);
}

/// Views of an op's operands may agree though the operands don't.
void Fuser::keepChecks(Operation *op) {
  for (Value operand : getTensorOperands(op))
    for (auto [axis, a, b] : llvm::enumerate(plan.shapes.of(op->getResult(0)),
                                             plan.shapes.of(operand))) {
      if (isSame(a, b) || !checked.insert({a, b}).second)
        continue;
      Val x = outside(extents.get(a)), y = outside(extents.get(b));
      CheckOp::create(outside, eq(x, y),
                      Shapes::describeMismatch(axis, x, y).text,
                      ValueRange{x, y}, /*limit=*/false);
    }
}

SmallVector<Value> Fuser::sink(const Producers &producers,
                               ReductionOpInterface lineUser) {
  return producers.sink(
      inside,
      [&](const Producers::Leaf &leaf) {
        return own.contains(leaf.value) ? adapt(leaf, lineUser) : load(leaf);
      },
      [&](Operation *op) { keepChecks(op); });
}

/// Takes their operands from the front of `operands`.
void Fuser::addReductions(ArrayRef<ReductionOpInterface> reductions,
                          ValueRange &operands) {
  for (ReductionOpInterface op : reductions) {
    Operation *copy = inside.clone(*op);
    for (OpOperand &operand : copy->getOpOperands())
      if (isa<TensorType>(operand.get().getType()))
        operand.set(std::exchange(operands, operands.drop_front()).front());
    for (auto [old, result] :
         llvm::zip_equal(op->getResults(), copy->getResults()))
      own[old] = {result, op};
  }
}

FusedOp Fuser::build(Location loc, Value draft,
                     function_ref<SmallVector<Value>()> getYielded) {
  outside.setLoc(loc);
  inside.setLoc(loc);
  Region body;
  inside.createBlock(&body);
  auto yield = YieldOp::create(inside, getYielded());
  auto fused = FusedOp::create(outside, yield.getOperandTypes(), draft,
                               /*apart=*/nullptr, /*schedules=*/nullptr);
  fused.getRegion().takeBody(body);
  own.clear();
  IRRewriter rewriter(fused);
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, fused);
  return fused;
}

/// An exact sum is only bounded at first, and this does what that leaves open.
void Fuser::addRedo(ReductionOpInterface sum, const Group &group) {
  Value old = sum->getResult(0);
  Producers before(sum->getOperands(),
                   [&](Value value) { return group.before.hasLeaf(value); });
  stored.map(old, build(sum.getLoc(), stored.lookup(old), [&] {
                    SmallVector<Value> roots = sink(before);
                    ValueRange rest = roots;
                    addReductions(sum, rest);
                    return SmallVector<Value>{own.at(old).value};
                  }).getResult(0));
}

void Fuser::add(const Chain &chain) {
  const Group &first = chain.stages.front();
  if (Operation *given = first.given) {
    IRMapping used;
    used.map(getUsedTensors(given), sink(first.before));
    stored.map(given->getResults(), outside.clone(*given, used)->getResults());
    return;
  }
  SmallVector<Group::Copy> results;
  Location loc = first.reductions.empty() ? first.copies[0].value.getLoc()
                                          : first.reductions[0]->getLoc();
  FusedOp fused = build(loc, /*draft=*/nullptr, [&] {
    SmallVector<Value> yielded;
    for (const Group &group : chain.stages) {
      SmallVector<Value> roots = sink(group.before);
      ValueRange rest = roots;
      addReductions(group.reductions, rest);
      ReductionOpInterface origin =
          group.reductions.empty() ? nullptr : group.reductions[0];
      for (auto [old, result] :
           llvm::zip_equal(group.results, sink(group.after, origin))) {
        own[old] = {yielded.emplace_back(result), origin};
        results.push_back({old, std::nullopt});
      }
      llvm::append_range(yielded, rest);
      results.append(group.copies);
    }
    return yielded;
  });
  if (!chain.whyApart.empty())
    fused.setApart(chain.whyApart);
  for (auto [copy, result] : llvm::zip_equal(results, fused.getResults()))
    if (copy.result)
      returned[*copy.result] = result;
    else
      stored.map(copy.value, result);
  for (ReductionOpInterface op : first.reductions)
    if (first.finishesFirst &&
        op.getReduction().exactness == Exactness::Rounded)
      addRedo(op, first);
}

void Fuser::finish() {
  for (OpOperand &operand : end->getOpOperands())
    operand.set(returned.lookup_or(operand.getOperandNumber(),
                                   stored.lookupOrNull(operand.get())));
}

/// A chain's own results go too, unless something else reads them.
static void eraseUnused(func::FuncOp function) {
  IRRewriter rewriter(function);
  for (Operation &op :
       llvm::make_early_inc_range(llvm::reverse(function.front()))) {
    BitVector unused;
    for (Value result : op.getResults())
      unused.push_back(result.use_empty());
    if (isOpTriviallyDead(&op)) {
      op.erase();
    } else if (auto fused = dyn_cast<FusedOp>(op); fused && unused.any()) {
      fused.getBody()->getTerminator()->eraseOperands(unused);
      rewriter.eraseOpResults(fused, unused);
    }
  }
}

/// Afterwards no tensor is needed for its shape alone.
static LogicalResult resolveExtents(func::FuncOp function, TargetAttr target) {
  FunctionPlan plan(function, target);
  if (failed(plan.shapes.infer(function)))
    return failure();
  Extents extents(plan);
  function.walk([&](tensor::DimOp dim) {
    if (dim.getSource().getDefiningOp())
      dim.replaceAllUsesWith(extents.get(
          plan.shapes.of(dim.getSource())[*dim.getConstantIndex()]));
  });
  eraseUnused(function);
  return success();
}

/// Gives each part of a concatenation a value of its own, to be stored there.
static void separateParts(func::FuncOp function) {
  for (tensor::ConcatOp concat : function.getOps<tensor::ConcatOp>()) {
    OpBuilder builder(concat);
    for (OpOperand &part : concat->getOpOperands())
      if (Value whole = part.get(); !isStoredInPlace(whole))
        part.set(tensor::CastOp::create(builder, concat.getLoc(),
                                        whole.getType(), whole));
  }
}

static LogicalResult fuseFunction(func::FuncOp function, TargetAttr target,
                                  bool fuses) {
  if (failed(resolveExtents(function, target)))
    return failure();
  separateParts(function);
  FunctionPlan plan(function, target);
  if (failed(plan.shapes.infer(function)))
    return failure();
  std::vector<Group> groups = formGroups(plan, fuses);
  Fuser fuser(plan);
  for (const Chain &chain : formChains(groups, plan, fuses))
    fuser.add(chain);
  fuser.finish();
  eraseUnused(function);
  return success();
}

namespace {
struct FusePass : tile::impl::FusePassBase<FusePass> {
  using Base::Base;
  void runOnOperation() override {
    for (func::FuncOp function : getOperation().getOps<func::FuncOp>())
      expandStatistics(function);
    if (failed(forEachEntry(getOperation(),
                            [&](func::FuncOp function, TargetAttr target) {
                              return fuseFunction(function, target, fuse);
                            })))
      signalPassFailure();
  }
};
} // namespace
