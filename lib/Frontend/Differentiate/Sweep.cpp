//===- Sweep.cpp - One block, forward and then in reverse -----------------===//

#include "Frontend/Differentiate/Sweep.h"

#include "mlir/IR/BuiltinOps.h"

using namespace mlir;
using namespace tile;
using namespace tile::gradients;

InFlightDiagnostic gradients::refuse(Operation *op) {
  return emitError(op->getLoc(), "can't differentiate '")
         << op->getName() << "'";
}

Sweep Sweep::enter(Block &block, ValueRange arguments) const {
  Sweep inner = nest();
  inner.primals.map(block.getArguments(), arguments);
  inner.replay(block);
  return inner;
}

SmallVector<Value> Sweep::getPrimals(ValueRange values) const {
  return llvm::map_to_vector(
      values, [&](Value value) { return primals.lookup(value); });
}

bool Sweep::wants(Value value) const {
  return activity.contains(value) && holdsFloats(value.getType()) &&
         !isFloatMemRef(value);
}

Real Sweep::getGradientOrZero(Value value) const {
  Real gradient = getGradient(value);
  return gradient ? gradient : Real(getPrimal(value)).like(0);
}

void Sweep::give(Value value, Real term) {
  if (!term || !wants(value))
    return;
  Real &sum = gradients[value];
  sum = sum ? sum + term : term;
}

/// Why running `op` again might not give its results, or null if it would.
static const char *findObstacle(Operation *op) {
  if (op->hasTrait<OpTrait::HasRecursiveMemoryEffects>() ||
      isMemoryEffectFree(op))
    return nullptr;
  if (!isa<LoadOp, GatherOp>(op))
    return "has side effects";
  if (llvm::any_of(op->getOperand(0).getUses(), mayWrite))
    return "reads a memref that the kernel also writes";
  return nullptr;
}

void Sweep::replay(Operation *op) {
  // A body is replayed more than once, so its values stay out of `primals`.
  IRMapping copies;
  op->walk([&](Operation *inner) {
    for (Value operand : inner->getOperands())
      if (Value primal = primals.lookupOrNull(operand))
        copies.map(operand, primal);
  });
  e.clone(*op, copies);

  op->walk([&](Operation *inner) {
    const char *obstacle = findObstacle(inner);
    if (!obstacle)
      return;
    Operation *copy = copies.lookup(inner);
    if (inner->getNumResults() != 0) {
      OpBuilder builder(copy);
      auto lost = UnrealizedConversionCastOp::create(
          builder, inner->getLoc(), inner->getResultTypes(), ValueRange());
      lost->setAttr(kLostAttrName,
                    e.getStringAttr("the gradient needs the result of '" +
                                    inner->getName().getStringRef() +
                                    "', which can't be computed again, as it " +
                                    obstacle));
      copy->replaceAllUsesWith(lost);
      copies.map(inner->getResults(), lost.getResults());
    }
    copy->erase();
  });
  for (Value result : op->getResults())
    primals.map(result, copies.lookup(result));
}

void Sweep::replay(Block &block) {
  for (Operation &op : block.without_terminator())
    replay(&op);
}

LogicalResult Sweep::reverse(Operation *op) {
  WalkResult writes = op->walk([&](Operation *inner) {
    return WalkResult(
        failure(llvm::any_of(inner->getOpOperands(), [&](OpOperand &use) {
          return mayWrite(use) && buffers.contains(use.get());
        })));
  });
  if (!writes.wasInterrupted() &&
      llvm::none_of(op->getResults(),
                    [&](Value result) { return gradients.contains(result); }))
    return success();

  e.setLoc(op->getLoc());
  for (auto rules : {reverseControlFlow, reverseElementwise, reverseExtremum,
                     reverseMemoryAccess, reverseStatistic, reverseReduction,
                     reverseScan, reverseShapeOp})
    if (Verdict verdict = rules(*this, op))
      return *verdict;
  return refuse(op);
}

LogicalResult Sweep::reverse(Block &block) {
  Location outer = e.getLoc();
  for (Operation &op : llvm::reverse(block.without_terminator()))
    if (failed(reverse(&op)))
      return failure();
  e.setLoc(outer);
  return success();
}

scf::ForOp
gradients::buildLoop(Sweep &sweep, scf::ForOp source, Value end,
                     ValueRange initial,
                     function_ref<SmallVector<Value>(ValueRange)> body) {
  Emitter &e = sweep.e;
  auto loop = scf::ForOp::create(
      e, sweep.getPrimal(source.getLowerBound()), end,
      sweep.getPrimal(source.getStep()), initial,
      [](OpBuilder &, Location, Value, ValueRange) {}, source.getUnsignedCmp());
  OpBuilder::InsertionGuard guard(e);
  e.setInsertionPointToStart(loop.getBody());
  scf::YieldOp::create(e, body(loop.getBody()->getArguments()));
  return loop;
}
