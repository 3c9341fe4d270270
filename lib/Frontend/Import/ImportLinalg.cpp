//===- ImportLinalg.cpp - From linalg on tensors to Tile ------------------===//

#include "Frontend/Import/Import.h"
#include "Frontend/Slices.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Shape/IR/Shape.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectResourceBlobManager.h"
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
  if (to.getNumDynamicDims() > 1 && !canInferReshape(from, to))
    return emitError(op->getLoc(), "'")
           << op->getName()
           << "' can't be imported: expected at most one dynamic extent, got "
           << to << "; cast the others to static ones";
  return SmallVector<Value>{e.emit<ReshapeOp>(to, op->getOperand(0))};
}

static Imported toList(FailureOr<Value> result) {
  return failed(result) ? Imported() : SmallVector<Value>{*result};
}

static Imported importPad(Emitter &e, tensor::PadOp op) {
  Value padding = op.getConstantPaddingValue();
  auto isNegative = [](int64_t count) {
    return count < 0 && ShapedType::isStatic(count);
  };
  if (!padding || llvm::any_of(op.getStaticLow(), isNegative) ||
      llvm::any_of(op.getStaticHigh(), isNegative))
    return op.emitOpError(
        "can't be imported: expected to add elements of one value; join others "
        "with 'tensor.concat', or take some away with 'tensor.extract_slice'");
  if (padding.getParentRegion() == &op.getRegion())
    padding.getDefiningOp()->moveBefore(op);
  RankedTensorType type = op.getResultType();
  auto get = [&](OpFoldResult count) {
    return e(getValueOrCreateConstantIndexOp(e, op.getLoc(), count));
  };
  SmallVector<Value> sizes;
  for (auto [axis, low, high] :
       llvm::enumerate(op.getMixedLowPad(), op.getMixedHighPad()))
    if (type.isDynamicDim(axis))
      sizes.push_back(e.emit<tensor::DimOp>(op.getSource(), axis) + get(low) +
                      get(high));
  SmallVector<OpFoldResult> ones(type.getRank(), e.getIndexAttr(1));
  return toList(replaceSlice(e.emit<tensor::SplatOp>(type, padding, sizes),
                             e(op.getSource()), op.getMixedLowPad(), ones, {},
                             op));
}

static Value listExtents(Emitter &e, Value tensor) {
  SmallVector<Value> extents = getValueOrCreateConstantIndexOp(
      e, e.getLoc(), tensor::getMixedSizes(e, e.getLoc(), tensor));
  return tensor::FromElementsOp::create(
      e, RankedTensorType::get(std::ssize(extents), e.getIndexType()), extents);
}

/// Large constants are often kept beside the IR.
static Imported importResource(Emitter &e, DenseResourceElementsAttr resource) {
  ShapedType type = resource.getType();
  Type element = type.getElementType();
  ArrayRef<char> bytes = resource.getData();
  if (!isScalarElementType(element) ||
      std::ssize(bytes) != type.getNumElements() * getStorageBytes(element))
    return emitError(e.getLoc(), "expected the resource to hold a ")
           << type << ", got " << bytes.size() << " bytes";
  // A resource has a byte for each `i1`.
  auto value = element.isInteger(1)
                   ? DenseElementsAttr::get(
                         type, SmallVector<bool>(bytes.begin(), bytes.end()))
                   : DenseElementsAttr::getFromRawBuffer(type, bytes);
  return SmallVector<Value>{arith::ConstantOp::create(e, value)};
}

/// Empty if the op stays.
static Imported import(Operation *op) {
  Emitter e(op->getLoc(), OpBuilder(op));
  if (auto nest = dyn_cast<linalg::LinalgOp>(op))
    return importStructured(nest);
  if (auto pad = dyn_cast<tensor::PadOp>(op))
    return importPad(e, pad);
  if (auto insert = dyn_cast<tensor::InsertSliceOp>(op))
    return toList(replaceSlice(
        e(insert.getDest()), e(insert.getSource()), insert.getMixedOffsets(),
        insert.getMixedStrides(), insert.getDroppedDims(), op));
  if (DenseResourceElementsAttr resource;
      matchPattern(op, m_Constant(&resource)))
    return importResource(e, resource);
  if (auto shape = dyn_cast<shape::ShapeOfOp>(op);
      shape && isa<RankedTensorType>(shape.getArg().getType()) &&
      isa<TensorType>(shape.getType()))
    return SmallVector<Value>{e.emit<tensor::CastOp>(
        shape.getType(), listExtents(e, shape.getArg()))};
  if (auto softmax = dyn_cast<linalg::SoftmaxOp>(op))
    return importSoftmax(e, softmax);
  if (isa_and_present<linalg::LinalgDialect>(op->getDialect()))
    return emitError(op->getLoc(), "'")
           << op->getName()
           << "' can't be imported; write it as a 'linalg.generic'";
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
             << kMaxCallDepth << " functions within each other";
    IRRewriter rewriter(call);
    IRMapping copies;
    copies.map(callee.getArguments(), call.getOperands());
    SmallVector<Operation *> copied;
    for (Operation &op : callee.front().without_terminator())
      copied.push_back(rewriter.clone(op, copies));
    count += copied.size() + 1;
    if (count > kMaxInlinedOps)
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
