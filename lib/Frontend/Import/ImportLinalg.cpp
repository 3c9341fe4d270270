//===- ImportLinalg.cpp - From linalg on tensors to Tile ------------------===//

#include "Frontend/Import/Import.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "tile/Conversion/Passes.h"
#include "tile/Dialect/TileOps.h"

namespace tile {
#define GEN_PASS_DEF_IMPORTLINALGPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;

static Imported importSoftmax(Emitter &e, linalg::SoftmaxOp op) {
  auto type = dyn_cast<RankedTensorType>(op.getInput().getType());
  if (!type || !type.getElementType().isFloat() ||
      !isScalarElementType(type.getElementType()) ||
      type.getRank() > kMaxRank || op.getResult().empty())
    return emitError(op.getLoc(),
                     "'linalg.softmax' can't be imported: expected "
                     "a tensor of floats, of rank 8 or less, got ")
           << op.getInput().getType();
  auto axis = static_cast<int64_t>(op.getDimension());
  Value result = SoftmaxOp::create(e, type, op.getInput(), /*mask=*/nullptr,
                                   e.getI64ArrayAttr(axis));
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
  if (auto nest = dyn_cast<linalg::LinalgOp>(op))
    return importLoopNest(e, nest);
  if (auto softmax = dyn_cast<linalg::SoftmaxOp>(op))
    return importSoftmax(e, softmax);
  if (isa_and_present<linalg::LinalgDialect>(op->getDialect()))
    return emitError(op->getLoc(), "'")
           << op->getName() << "' can't be imported";
  if (isa<tensor::ExpandShapeOp, tensor::CollapseShapeOp>(op))
    return importReshape(e, op);
  if (auto empty = dyn_cast<tensor::EmptyOp>(op))
    if (TypedAttr zero = e.getZeroAttr(empty.getType().getElementType()))
      return SmallVector<Value>{e.emit<tensor::SplatOp>(
          empty.getType(), e.emit<arith::ConstantOp>(zero),
          empty.getDynamicSizes())};
  return SmallVector<Value>();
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
