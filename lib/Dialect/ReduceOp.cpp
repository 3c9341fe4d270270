//===- ReduceOp.cpp - Type inference, and the rules of axes ---------------===//

#include "Dialect/Reductions.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace tile;

//===----------------------------------------------------------------------===//
// Inference
//===----------------------------------------------------------------------===//

FailureOr<SmallVector<bool>> ReduceOp::resolveAxes(std::optional<Location> loc,
                                                   ArrayAttr axes,
                                                   int64_t rank) {
  SmallVector<bool> reduced(rank, !axes);
  if (!axes)
    return reduced;
  for (auto attribute : axes.getAsRange<IntegerAttr>()) {
    int64_t axis = attribute.getInt();
    if (axis < -rank || axis >= rank)
      return emitOptionalError(loc, "axis ", axis, " is out of range for rank ",
                               rank);
    int64_t position = axis < 0 ? axis + rank : axis;
    if (std::exchange(reduced[position], true))
      return emitOptionalError(loc, "duplicate axis ", position);
  }
  return reduced;
}

static SmallVector<int64_t> inferShape(ArrayRef<int64_t> shape,
                                       ArrayRef<bool> reduced, bool keepdims) {
  SmallVector<int64_t> result;
  for (auto [extent, isReduced] : llvm::zip_equal(shape, reduced))
    if (!isReduced || keepdims)
      result.push_back(isReduced ? 1 : extent);
  return result;
}

LogicalResult ReduceOp::inferReturnTypeComponents(
    MLIRContext *context, std::optional<Location> loc, ValueShapeRange operands,
    DictionaryAttr attributes, OpaqueProperties properties, RegionRange regions,
    SmallVectorImpl<ShapedTypeComponents> &results) {
  Adaptor op(operands, attributes, properties, regions);
  bool isArg = op.getKind() == Kind::ArgMin || op.getKind() == Kind::ArgMax;
  ValueRange inputs = op.getTensors();
  for (Value input : inputs.drop_back(op.getMasked() && !inputs.empty())) {
    auto type = dyn_cast<RankedTensorType>(input.getType());
    if (!type)
      return emitOptionalError(loc, "expected a ranked tensor, got ",
                               input.getType());
    auto reduced = resolveAxes(loc, op.getAxisAttr(), type.getRank());
    if (failed(reduced))
      return failure();
    results.emplace_back(
        inferShape(type.getShape(), *reduced, op.getKeepdims()),
        isArg ? IntegerType::get(context, 64) : type.getElementType());
  }
  return success();
}

void ReduceOp::build(OpBuilder &builder, OperationState &state, Kind kind,
                     ValueRange inputs, std::optional<ArrayRef<int64_t>> axes,
                     bool keepdims, Type elementType) {
  state.addOperands(inputs);
  state.addRegion();
  Properties &properties = state.getOrAddProperties<Properties>();
  properties.kind = KindAttr::get(builder.getContext(), kind);
  if (axes)
    properties.axis = builder.getI64ArrayAttr(*axes);
  if (keepdims)
    properties.keepdims = builder.getUnitAttr();
  // Bad axes leave the op without results, which the verifier then reports.
  SmallVector<ShapedTypeComponents> results;
  (void)inferReturnTypeComponents(builder.getContext(), std::nullopt, inputs,
                                  {}, &properties, {}, results);
  for (const ShapedTypeComponents &result : results)
    state.addTypes(RankedTensorType::get(
        result.getDims(), elementType ? elementType : result.getElementType()));
}

SmallVector<bool> ReduceOp::getReducedAxes() {
  return *resolveAxes(std::nullopt, getAxisAttr(), getInputType().getRank());
}

Reduction ReduceOp::getReduction() {
  Reduction r = describeReduction(*this);
  r.isMasked = getMasked();
  r.correction = static_cast<int64_t>(getCorrection().value_or(0));
  return r;
}

//===----------------------------------------------------------------------===//
// Verification
//===----------------------------------------------------------------------===//

/// R8, as far as the shape is static.
static LogicalResult verifyIndices(ReduceOp op) {
  uint64_t count = 1;
  for (auto [extent, isReduced] :
       llvm::zip_equal(op.getInputType().getShape(), op.getReducedAxes()))
    if (isReduced && ShapedType::isStatic(extent))
      count = llvm::SaturatingMultiply<uint64_t>(count, extent);
  if (count == 0)
    return op.emitOpError("expected at least one element for '")
           << stringifyKind(op.getKind()) << "', got an empty axis";
  Type index = op.getResultType().getElementType();
  if (!llvm::isUIntN(index.getIntOrFloatBitWidth() - 1, count - 1))
    return op.emitOpError("expected an index type that holds ")
           << count - 1 << ", got " << index;
  return success();
}

LogicalResult ReduceOp::verify() {
  if (failed(verifyReducedOperands(*this, getKind())) ||
      failed(resolveAxes(getLoc(), getAxisAttr(), getInputType().getRank())))
    return failure();
  if (isArgKind() && getAxis() && getAxis()->size() != 1) // R5
    return emitOpError("expected one axis, or no 'axis', for '")
           << stringifyKind(getKind()) << "', got " << getAxis()->size();
  SmallVector<int64_t> shape =
      inferShape(getInputType().getShape(), getReducedAxes(), getKeepdims());
  return failure(failed(verifyReduction(*this, shape)) ||
                 (isArgKind() && failed(verifyIndices(*this))));
}

//===----------------------------------------------------------------------===//
// tile.softmax
//===----------------------------------------------------------------------===//

SmallVector<bool> SoftmaxOp::getReducedAxes() {
  return *ReduceOp::resolveAxes(std::nullopt, getAxisAttr(),
                                getType().getRank());
}

LogicalResult SoftmaxOp::verify() {
  if (getType().getRank() > kMaxRank)
    return emitOpError("expected a rank of at most ")
           << kMaxRank << ", got " << getType().getRank();
  if (getOperation()->getParentOfType<KernelOp>() &&
      !getType().hasStaticShape())
    return emitOpError("expected a static shape in a kernel, got ")
           << getType();
  return ReduceOp::resolveAxes(getLoc(), getAxisAttr(), getType().getRank());
}

//===----------------------------------------------------------------------===//
// tile.unrounded_sum
//===----------------------------------------------------------------------===//

SmallVector<bool> UnroundedSumOp::getReducedAxes() {
  return *ReduceOp::resolveAxes(std::nullopt, getAxisAttr(),
                                getInput().getType().getRank());
}

OperandRange UnroundedSumOp::getTensors() { return (*this)->getOperands(); }

Reduction UnroundedSumOp::getReduction() {
  return {.elementType = getInput().getType().getElementType(),
          .resultType = getType().getElementType(),
          .flushToZero = getFlushToZero(),
          .exactness = Exactness::Unrounded};
}

int64_t UnroundedSumOp::countWords(Type element) {
  const llvm::fltSemantics &format =
      cast<FloatType>(element).getFloatSemantics();
  int64_t termBits = ilogb(APFloat::getLargest(format)) + 1 -
                     ilogb(APFloat::getSmallest(format));
  return kCounters + llvm::divideCeil(termBits + 64, 32);
}

LogicalResult UnroundedSumOp::verify() {
  RankedTensorType input = getInput().getType();
  if (getOperation()->getParentOfType<KernelOp>())
    return emitOpError("expected to be in a function, not in a kernel");
  if (failed(ReduceOp::resolveAxes(getLoc(), getAxisAttr(), input.getRank())))
    return failure();
  SmallVector<int64_t> shape{countWords(input.getElementType())};
  shape.append(inferShape(input.getShape(), getReducedAxes(), false));
  if (input.getRank() > kMaxRank || std::ssize(shape) > kMaxRank)
    return emitOpError("expected an operand and a result of rank at most ")
           << kMaxRank;
  if (getType().getShape() != ArrayRef(shape))
    return emitOpError("expected the result ")
           << getType().clone(shape) << ", got " << getType();
  return success();
}
