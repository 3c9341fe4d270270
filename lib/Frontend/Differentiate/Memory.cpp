//===- Memory.cpp - The gradients of loads and stores ---------------------===//
//
// At each point of the reverse sweep, a gradient buffer holds the gradient of
// what its memref held at that point. So a load adds to it, an addition reads
// it, and a store takes it and leaves zero, as what it overwrote had no effect.
//
//===----------------------------------------------------------------------===//

#include "Frontend/Differentiate/Sweep.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tile;
using namespace tile::gradients;

static LogicalResult reverse(Sweep &sweep, LoadOp op) {
  Emitter &e = sweep.e;
  Real gradient = sweep.getGradient(op);
  SmallVector<Value> offsets = sweep.getPrimals(op.getOffsets());
  AtomicAddOp::create(e, gradient, sweep.getBuffer(op.getMemref()), offsets);
  if (!op.getPadding() || !sweep.wants(op.getPadding()))
    return success();
  if (gradient.hasVectorElements())
    return refuse(op) << " with respect to the padding of vector elements";

  Val isInside = e.boolean(true);
  for (auto [axis, offset] : llvm::enumerate(offsets)) {
    Val position = e.iota(op.getType().getShape(), axis) + e(offset);
    Val extent = e.emit<memref::DimOp>(sweep.getPrimal(op.getMemref()), axis);
    isInside = isInside & lessUnsigned(position, extent);
  }
  sweep.give(op.getPadding(), where(isInside, 0, gradient).total());
  return success();
}

/// A store or an atomic addition.
template <typename Op>
static LogicalResult reverse(Sweep &sweep, Op op) {
  Emitter &e = sweep.e;
  Value buffer = sweep.getBuffer(op.getMemref());
  SmallVector<Value> offsets = sweep.getPrimals(op.getOffsets());
  Real gradient =
      e.emit<LoadOp>(op.getValue().getType(), buffer, offsets, Value());
  if (isa<StoreOp>(*op))
    StoreOp::create(e, gradient.like(0), buffer, offsets);
  sweep.give(op.getValue(), gradient);
  return success();
}

static Value getMask(Sweep &sweep, Value mask) {
  return mask ? Value(sweep.getPrimal(mask)) : Value();
}

static LogicalResult reverse(Sweep &sweep, GatherOp op) {
  ScatterOp::create(sweep.e, sweep.getGradient(op),
                    sweep.getBuffer(op.getMemref()),
                    sweep.getPrimal(op.getIndices()),
                    getMask(sweep, op.getMask()), /*adds=*/true);
  return success();
}

static LogicalResult reverse(Sweep &sweep, ScatterOp op) {
  Emitter &e = sweep.e;
  Value buffer = sweep.getBuffer(op.getMemref());
  Value indices = sweep.getPrimal(op.getIndices());
  Value mask = getMask(sweep, op.getMask());
  Real gradient =
      e.emit<GatherOp>(op.getValue().getType(), buffer, indices, mask);
  if (!op.getAdds())
    ScatterOp::create(e, gradient.like(0), buffer, indices, mask);
  sweep.give(op.getValue(), gradient);
  return success();
}

Verdict gradients::reverseMemoryAccess(Sweep &sweep, Operation *op) {
  return TypeSwitch<Operation *, Verdict>(op)
      .Case<LoadOp, StoreOp, AtomicAddOp, GatherOp, ScatterOp>(
          [&](auto access) { return ::reverse(sweep, access); })
      .Default(std::nullopt);
}
