//===- ImportLinalg.cpp - From linalg on tensors to Tile ------------------===//

#include "Frontend/Import/Import.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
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
  if (auto nest = dyn_cast<linalg::LinalgOp>(op)) {
    simplifyBody(nest);
    return importLoopNest(e, nest);
  }
  if (isa<tensor::ConcatOp, tensor::PadOp, tensor::InsertSliceOp>(op))
    return emitError(op->getLoc(), "'")
           << op->getName()
           << "' can't be imported: reduce or return each part by itself";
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

/// More would take long to compile, and calls can double that with each level.
constexpr size_t kMaxInlinedOps = 100'000, kMaxCallDepth = 100;

/// A call to a function with no body, or with several blocks, stays. `callers`
/// are the functions whose code is being copied.
static LogicalResult inlineCalls(ArrayRef<Operation *> ops,
                                 SetVector<Operation *> &callers,
                                 size_t &count) {
  SmallVector<func::CallOp> calls;
  for (Operation *op : ops)
    op->walk([&](func::CallOp call) { calls.push_back(call); });
  for (func::CallOp call : calls) {
    auto callee = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
        call, call.getCalleeAttr());
    if (!callee || !callee.getBody().hasOneBlock())
      continue;
    if (callers.size() == kMaxCallDepth || !callers.insert(callee))
      return call.emitOpError(
                 "can't be inlined: expected no recursion, and at most ")
             << kMaxCallDepth << " calls within each other";
    IRRewriter rewriter(call);
    IRMapping copies;
    copies.map(callee.getArguments(), call.getOperands());
    SmallVector<Operation *> copied;
    for (Operation &op : callee.front().without_terminator())
      copied.push_back(rewriter.clone(op, copies));
    if ((count += copied.size() + 1) > kMaxInlinedOps)
      return call.emitOpError(
                 "can't be inlined: its function would be beyond the limit of ")
             << kMaxInlinedOps << " ops";
    rewriter.replaceOp(
        call, llvm::map_to_vector(callee.front().getTerminator()->getOperands(),
                                  [&](Value x) { return copies.lookup(x); }));
    if (failed(inlineCalls(copied, callers, count)))
      return failure();
    callers.pop_back();
  }
  return success();
}

/// Front ends keep an integer's sign in signatures, and cast it away inside.
static void dropSigns(Operation *function) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([](IntegerType type) {
    return IntegerType::get(type.getContext(), type.getWidth());
  });
  replacer.addReplacement([](TypedAttr value) {
    return std::optional(std::pair(Attribute(value), WalkResult::skip()));
  });
  replacer.recursivelyReplaceElementsIn(function, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
  function->walk([](UnrealizedConversionCastOp cast) {
    if (llvm::equal(cast.getOperandTypes(), cast.getResultTypes()))
      IRRewriter(cast).replaceOp(cast, cast.getOperands());
  });
}

LogicalResult tile::importFunction(Operation *function) {
  SetVector<Operation *> callers;
  callers.insert(function);
  size_t count = 0;
  if (failed(inlineCalls(function, callers, count)))
    return failure();
  dropSigns(function);
  bool hasFailed = false;
  function->walk<WalkOrder::PreOrder>([&](Operation *op) {
    Imported results = import(op);
    if (failed(results))
      hasFailed = true;
    else if (results->empty())
      return WalkResult::advance();
    else
      IRRewriter(op).replaceOp(op, *results);
    return WalkResult::skip();
  });
  if (auto whole = dyn_cast<func::FuncOp>(function); whole && !hasFailed)
    for (Block &block : whole.getBody())
      liftScalars(block);
  return failure(hasFailed);
}

namespace {
struct ImportLinalgPass : tile::impl::ImportLinalgPassBase<ImportLinalgPass> {
  void runOnOperation() override {
    getOperation()->walk<WalkOrder::PreOrder>(
        [&](FunctionOpInterface function) {
          if ((function.isPublic() || function == getOperation()) &&
              failed(importFunction(function)))
            signalPassFailure();
          return WalkResult::skip();
        });
  }
};
} // namespace
