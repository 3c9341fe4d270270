//===- ImportLinalg.cpp - From linalg on tensors to Tile ------------------===//

#include "Frontend/Import/LoopNest.h"
#include "Frontend/Statistics.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "tile/Conversion/Passes.h"
#include "tile/Dialect/TileOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace tile {
#define GEN_PASS_DEF_IMPORTLINALGPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;

using Imported = FailureOr<SmallVector<Value>>;

static Imported importSoftmax(Emitter &e, linalg::SoftmaxOp op) {
  auto type = dyn_cast<RankedTensorType>(op.getInput().getType());
  if (!type || !type.getElementType().isFloat() ||
      !isScalarElementType(type.getElementType()) ||
      type.getRank() > kMaxRank || op.getResult().empty())
    return emitError(op.getLoc(),
                     "'linalg.softmax' can't be imported: expected "
                     "a tensor of floats, of rank 8 or less, got ")
           << op.getInput().getType();
  reals::Real x = e(Value(op.getInput()));
  Statistics lines{{static_cast<int64_t>(op.getDimension())}};
  Value result = lines.softmax(x.widen()).to(type.getElementType());
  return SmallVector<Value>{
      e.emit<tensor::CastOp>(op.getResult()[0].getType(), result)};
}

static Imported importReshape(Emitter &e, Operation *op) {
  auto from = cast<RankedTensorType>(op->getOperand(0).getType());
  auto to = cast<RankedTensorType>(op->getResult(0).getType());
  auto getAxes = [](RankedTensorType type) {
    return llvm::filter_to_vector(type.getShape(),
                                  [](int64_t extent) { return extent != 1; });
  };
  if (to.getNumDynamicDims() > 1 && getAxes(from) != getAxes(to))
    return emitError(op->getLoc(), "'")
           << op->getName()
           << "' can't be imported: expected at most one dynamic extent, got "
           << to;
  return SmallVector<Value>{e.emit<ReshapeOp>(to, op->getOperand(0))};
}

/// Empty if the op stays.
static Imported import(Operation *op) {
  Emitter e(op->getLoc(), OpBuilder(op));
  return TypeSwitch<Operation *, Imported>(op)
      .Case([&](linalg::LinalgOp nest) { return importLoopNest(e, nest); })
      .Case(
          [&](linalg::SoftmaxOp softmax) { return importSoftmax(e, softmax); })
      .Case<tensor::ExpandShapeOp, tensor::CollapseShapeOp>(
          [&](Operation *) { return importReshape(e, op); })
      .Case([&](tensor::EmptyOp empty) {
        TypedAttr zero = e.getZeroAttr(empty.getType().getElementType());
        if (!zero)
          return SmallVector<Value>();
        return SmallVector<Value>{e.emit<tensor::SplatOp>(
            empty.getType(), e.emit<arith::ConstantOp>(zero),
            empty.getDynamicSizes())};
      })
      .Default([](Operation *other) -> Imported {
        if (isa_and_present<linalg::LinalgDialect>(other->getDialect()))
          return emitError(other->getLoc(), "'")
                 << other->getName() << "' can't be imported";
        return SmallVector<Value>();
      });
}

namespace {
struct ImportLinalgPass : tile::impl::ImportLinalgPassBase<ImportLinalgPass> {
  void runOnOperation() override {
    getOperation()->walk<WalkOrder::PreOrder>([&](Operation *op) {
      Imported results = import(op);
      if (failed(results))
        signalPassFailure();
      else if (results->empty())
        return WalkResult::advance();
      else
        IRRewriter(op).replaceOp(op, *results);
      return WalkResult::skip();
    });
  }
};
} // namespace
