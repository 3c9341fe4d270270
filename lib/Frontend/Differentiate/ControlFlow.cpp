//===- ControlFlow.cpp - The gradients of branches and counted loops ------===//

#include "Frontend/Differentiate/Extrema.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace tile;
using namespace tile::gradients;

/// The values from outside `op` to which its regions may give a gradient.
static SmallVector<Value> getCaptures(Sweep &sweep, Operation *op) {
  SetVector<Value> used;
  getUsedValuesDefinedAbove(op->getRegions(), used);
  return llvm::filter_to_vector(
      used, [&](Value value) { return sweep.wants(value); });
}

static LogicalResult reverseBranch(Sweep &sweep, scf::IfOp op) {
  Emitter &e = sweep.e;
  SmallVector<Value> captures = getCaptures(sweep, op);
  SmallVector<Type> types = llvm::map_to_vector(
      captures, [](Value value) { return getGradientType(value.getType()); });
  auto branch = scf::IfOp::create(
      e, types, sweep.getPrimal(op.getCondition()), /*addThenBlock=*/true,
      /*addElseBlock=*/op.elseBlock() || !captures.empty());

  for (auto [source, side] :
       llvm::zip_equal(op->getRegions(), branch->getRegions())) {
    if (side.empty())
      continue;
    OpBuilder::InsertionGuard guard(e);
    e.setInsertionPointToStart(&side.front());
    Sweep inner = sweep.nest();
    for (Block &block : source) {
      inner.replay(block);
      for (auto [yielded, result] : llvm::zip_equal(
               block.getTerminator()->getOperands(), op.getResults()))
        inner.give(yielded, sweep.getGradient(result));
      if (failed(inner.reverse(block)))
        return failure();
    }
    scf::YieldOp::create(e, llvm::map_to_vector(captures, [&](Value value) {
                           return Value(inner.getGradientOrZero(value));
                         }));
  }
  for (auto [value, term] : llvm::zip_equal(captures, branch.getResults()))
    sweep.give(value, e(Value(term)));
  return success();
}

/// Replays the trip that is as far from the last as `counter` is from the
/// first. The reverse loop keeps the source's bounds, which a plan can check.
static Sweep replayMirroredTrip(Sweep &sweep, scf::ForOp loop, Val counter) {
  Val step = sweep.getPrimal(loop.getStep());
  Val left = sweep.getPrimal(loop.getUpperBound()) - counter - 1;
  Val mirrored = sweep.getPrimal(loop.getLowerBound()) + left / step * step;

  // What the loop carried into that trip comes from running the earlier ones
  // again. An accumulation has no use for it, and then this is dead.
  scf::ForOp earlier =
      buildLoop(sweep, loop, mirrored, sweep.getPrimals(loop.getInitArgs()),
                [&](ValueRange arguments) {
                  return sweep.enter(*loop.getBody(), arguments)
                      .getPrimals(loop.getYieldedValues());
                });
  earlier->setAttr(kRerunAttrName, sweep.e.getUnitAttr());
  SmallVector<Value> arguments = {mirrored};
  llvm::append_range(arguments, earlier.getResults());
  return sweep.enter(*loop.getBody(), arguments);
}

static LogicalResult reverseLoop(Sweep &sweep, scf::ForOp loop) {
  Emitter &e = sweep.e;
  // The reverse loop carries the gradients of what the source carries, and then
  // running sums for what it captures.
  SmallVector<unsigned> carried;
  SmallVector<Value> initial;
  SmallVector<std::pair<RunningExtremum, Real>> extrema;
  for (auto [index, result] : llvm::enumerate(loop.getResults())) {
    if (!sweep.wants(result) && !sweep.wants(loop.getRegionIterArg(index)))
      continue;
    if (auto extremum = RunningExtremum::match(result)) {
      extrema.emplace_back(*extremum, extremum->share(sweep));
      continue;
    }
    carried.push_back(index);
    initial.push_back(sweep.getGradientOrZero(result));
  }
  SmallVector<Value> captures = getCaptures(sweep, loop);
  for (Value value : captures)
    initial.push_back(Real(sweep.getPrimal(value)).widen().like(0));

  LogicalResult verdict = success();
  auto reverseTrip = [&](ValueRange arguments) {
    Sweep trip = replayMirroredTrip(sweep, loop, e(arguments.front()));
    SmallVector<Value> next(arguments.drop_front());
    for (auto [index, gradient] : llvm::zip(carried, next))
      trip.give(loop.getYieldedValues()[index], e(gradient));
    for (auto [extremum, share] : extrema)
      extremum.giveTerm(trip, share);
    verdict = trip.reverse(*loop.getBody());

    for (auto [index, gradient] : llvm::zip(carried, next))
      gradient = trip.getGradientOrZero(loop.getRegionIterArg(index));
    for (auto [value, sum] :
         llvm::zip_equal(captures, llvm::drop_begin(next, carried.size())))
      if (Real term = trip.getGradient(value))
        sum = Real(e(sum)) + term.widen();
    return next;
  };
  scf::ForOp reversed = buildLoop(
      sweep, loop, sweep.getPrimal(loop.getUpperBound()), initial, reverseTrip);

  ValueRange results = reversed.getResults();
  for (auto [index, gradient] : llvm::zip(carried, results))
    sweep.give(loop.getInitArgs()[index], e(gradient));
  for (auto [value, sum] :
       llvm::zip_equal(captures, results.drop_front(carried.size())))
    sweep.give(value, Real(e(sum)).to(getElementTypeOrSelf(value)));
  return verdict;
}

Verdict gradients::reverseControlFlow(Sweep &sweep, Operation *op) {
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return reverseBranch(sweep, branch);
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return reverseLoop(sweep, loop);
  return std::nullopt;
}
