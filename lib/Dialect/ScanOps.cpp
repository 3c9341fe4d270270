//===- ScanOps.cpp - The shapes and rules of scans and segments -----------===//

#include "Dialect/Reductions.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace tile;

static RankedTensorType getTensorType(Value tensor) {
  return cast<RankedTensorType>(tensor.getType());
}

//===----------------------------------------------------------------------===//
// tile.scan
//===----------------------------------------------------------------------===//

int64_t ScanOp::getPosition() {
  int64_t axis = getAxisAttr().getInt();
  return axis < 0 ? axis + getTensorType(getTensors()[0]).getRank() : axis;
}

SmallVector<bool> ScanOp::getReducedAxes() {
  SmallVector<bool> isReduced(getTensorType(getTensors()[0]).getRank());
  isReduced[getPosition()] = true;
  return isReduced;
}

Reduction ScanOp::getReduction() { return describeReduction(*this); }

LogicalResult ScanOp::reifyResultShapes(OpBuilder &builder,
                                        ReifiedRankedShapedTypeDims &shapes) {
  shapes.assign(getNumResults(),
                tensor::getMixedSizes(builder, getLoc(), getTensors()[0]));
  return success();
}

LogicalResult ScanOp::verify() {
  if (failed(verifyReducedOperands(*this, getKind())))
    return failure();
  Reduction r = getReduction();
  if (r.isArgKind() || (r.isStatistic() && r.kind != Kind::LogSumExp)) // S1
    return emitOpError("expected sum, prod, min, max, and, or, xor, logsumexp "
                       "or custom, got '")
           << stringifyKind(r.kind) << "'";
  if (getExact() && r.kind != Kind::Sum) // S3
    return emitOpError("expected a float sum for 'exact', got '")
           << stringifyKind(r.kind) << "'";
  RankedTensorType type = getTensorType(getTensors()[0]);
  ArrayAttr axes = ArrayAttr::get(getContext(), getAxisAttr());
  if (failed(ReduceOp::resolveAxes(getLoc(), axes, type.getRank())))
    return failure();
  return verifyReduction(*this, type.getShape());
}

LogicalResult PrefixOp::verify() {
  size_t count = getInputs().size();
  if (count == 0 || getNumResults() != 2 * count ||
      getIdentity().size() != count)
    return emitOpError("expected two results and an identity for each operand");
  SmallVector<int64_t> shape(getInputType().getShape()), ofTotals = shape;
  if (getAxis() >= shape.size())
    return emitOpError("axis ")
           << getAxis() << " is out of range for rank " << shape.size();
  ofTotals[getAxis()] = 1;
  for (auto [input, prefixes, totals, identity] : llvm::zip_equal(
           getInputs(), getPrefixes(), getTotals(), getIdentity())) {
    Type element = getElementTypeOrSelf(input);
    if (getTensorType(input).getShape() != ArrayRef(shape) ||
        getTensorType(prefixes).getShape() != ArrayRef(shape) ||
        getTensorType(totals).getShape() != ArrayRef(ofTotals) ||
        getElementTypeOrSelf(prefixes) != element ||
        getElementTypeOrSelf(totals) != element)
      return emitOpError("expected an operand and prefixes of ")
             << RankedTensorType::get(shape, element) << ", and totals of "
             << RankedTensorType::get(ofTotals, element);
    if (!isa<IntegerAttr, FloatAttr>(identity) ||
        cast<TypedAttr>(identity).getType() != element)
      return emitOpError("expected an identity of type ")
             << element << ", got " << identity;
  }
  return success();
}

//===----------------------------------------------------------------------===//
// Segments
//===----------------------------------------------------------------------===//

SmallVector<bool> SegmentReduceOp::getReducedAxes() {
  SmallVector<bool> isReduced(getTensorType(getTensors()[0]).getRank());
  isReduced[0] = true;
  return isReduced;
}

Reduction SegmentReduceOp::getReduction() {
  Reduction r = describeReduction(*this);
  r.isMasked = getMasked();
  r.correction = static_cast<int64_t>(getCorrection().value_or(0));
  r.isSegmented = true;
  return r;
}

/// Those of `op`'s first operand, with `rows` unless the result's are static.
static ReifiedRankedShapedTypeDims reifyRows(OpBuilder &builder, Operation *op,
                                             function_ref<Value()> getRows) {
  SmallVector<OpFoldResult> sizes =
      tensor::getMixedSizes(builder, op->getLoc(), op->getOperand(0));
  int64_t rows = getTensorType(op->getResult(0)).getDimSize(0);
  sizes[0] = ShapedType::isStatic(rows)
                 ? OpFoldResult(builder.getIndexAttr(rows))
                 : OpFoldResult(getRows());
  return ReifiedRankedShapedTypeDims(op->getNumResults(), sizes);
}

LogicalResult
SegmentReduceOp::reifyResultShapes(OpBuilder &builder,
                                   ReifiedRankedShapedTypeDims &shapes) {
  shapes = reifyRows(builder, *this, [&]() -> Value {
    if (getSegments())
      return getSegments();
    Value count =
        builder.createOrFold<tensor::DimOp>(getLoc(), getIndices(), 0);
    return builder.createOrFold<arith::SubIOp>(
        getLoc(), count, arith::ConstantIndexOp::create(builder, getLoc(), 1));
  });
  return success();
}

LogicalResult
SegmentSpreadOp::reifyResultShapes(OpBuilder &builder,
                                   ReifiedRankedShapedTypeDims &shapes) {
  shapes = reifyRows(builder, *this, [&]() -> Value {
    if (getRows())
      return getRows();
    return builder.createOrFold<tensor::DimOp>(getLoc(), getIndices(), 0);
  });
  return success();
}

/// G1 and G2, as far as the shapes are static. Gives the shape of `from` with
/// the rows of the op's result.
static FailureOr<SmallVector<int64_t>>
verifyGrouping(Operation *op, Value indices, bool hasOffsets) {
  RankedTensorType from = getTensorType(op->getOperand(0)),
                   to = getTensorType(op->getResult(0));
  if (op->getParentOfType<KernelOp>())
    return op->emitOpError("expected to be in a function, not in a kernel");
  for (RankedTensorType type : {from, to})
    if (type.getRank() == 0 || type.getRank() > kMaxRank)
      return op->emitOpError("expected a rank from 1 to ")
             << kMaxRank << ", got " << type;
  int64_t count = getTensorType(indices).getDimSize(0);
  if (hasOffsets && count == 0)
    return op->emitOpError("expected at least one offset");
  bool reduces = isa<SegmentReduceOp>(op);
  int64_t rows = (reduces == hasOffsets ? to : from).getDimSize(0);
  if (ShapedType::isStatic(count) && ShapedType::isStatic(rows) &&
      count != rows + hasOffsets)
    return op->emitOpError("expected ")
           << rows + hasOffsets << (hasOffsets ? " offsets for " : " ids for ")
           << rows << (hasOffsets ? " segments" : " rows") << ", got " << count;
  SmallVector<int64_t> shape(from.getShape());
  shape[0] = to.getDimSize(0);
  return shape;
}

LogicalResult SegmentReduceOp::verify() {
  if (failed(verifyReducedOperands(*this, getKind())))
    return failure();
  auto shape = verifyGrouping(*this, getIndices(), !getSegments());
  return failed(shape) ? failure() : verifyReduction(*this, *shape);
}

LogicalResult SegmentSpreadOp::verify() {
  if (!isScalarElementType(getType().getElementType()))
    return emitOpError("expected integer or float elements, got ")
           << getType().getElementType();
  auto shape = verifyGrouping(*this, getIndices(), bool(getRows()));
  if (succeeded(shape) && getType().getShape() != ArrayRef(*shape))
    return emitOpError("expected the result ")
           << getType().clone(*shape) << ", got " << getType();
  return shape;
}
