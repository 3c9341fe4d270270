//===- ImportLinalg.cpp - From linalg on tensors to Tile ------------------===//

#include "Conversion/Import/LoopNest.h"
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
  int64_t axis = op.getDimension();
  SmallVector<Value> length;
  if (type.isDynamicDim(axis))
    length.push_back(e.emit<tensor::DimOp>(op.getInput(), axis));
  auto reduce = [&](Kind kind, Val tensor) {
    Value line = ReduceOp::create(e, kind, Value(tensor),
                                  std::optional<ArrayRef<int64_t>>(axis),
                                  /*keepdims=*/true)
                     .getResult(0);
    return e.emit<BroadcastOp>(tensor.getType(), line, length);
  };
  Val x = e(Value(op.getInput()));
  bool isHalf = x.getWidth() < 32;
  if (isHalf)
    x = e.emit<arith::ExtFOp>(x.withElements(e.getF32Type()), x);
  Val powers =
      e.emit<math::ExpOp>(e.emit<arith::SubFOp>(x, reduce(Kind::Max, x)));
  Val result = e.emit<arith::DivFOp>(powers, reduce(Kind::Sum, powers));
  if (isHalf)
    result = e.emit<arith::TruncFOp>(type, result);
  if (Type wanted = op.getResult()[0].getType(); wanted != type)
    result = e.emit<tensor::CastOp>(wanted, result);
  return SmallVector<Value>{result};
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
