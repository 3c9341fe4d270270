//===- ReduceOp.cpp - Type inference and the rules of reductions ----------===//
//
// The labels R1 to R16 are the constraints in the op's description. R15 is
// in Verifiers.cpp, with the rules of the other regions.
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "tile/Dialect/TileOps.h"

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
  Type element = getInputType().getElementType();
  return {getKind(),
          element,
          getResultType().getElementType(),
          getRoundingMode(),
          getFlushToZero(),
          getSkipNan(),
          getIsUnsigned() || element.isInteger(1),
          getIdentityAttr(),
          &getBody(),
          getExact() ? Exactness::Rounded : Exactness::None,
          getMasked(),
          static_cast<int64_t>(getCorrection().value_or(0))};
}

//===----------------------------------------------------------------------===//
// Verification
//===----------------------------------------------------------------------===//

static Type getScalarType(Value tensor) {
  return getElementTypeOrSelf(getElementTypeOrSelf(tensor));
}

/// R1 to R3.
static LogicalResult verifyOperands(ReduceOp op) {
  Kind kind = op.getKind();
  size_t count = op.getInputs().size();
  if (count == 0 || (count > 1 && kind != Kind::Custom))
    return op.emitOpError("expected ")
           << (kind == Kind::Custom ? "at least " : "") << "one operand for '"
           << stringifyKind(kind) << "', got " << count;
  RankedTensorType first = op.getInputType();
  if (first.getRank() > kMaxRank)
    return op.emitOpError("expected a rank of at most ")
           << kMaxRank << ", got " << first.getRank();
  if (op->getParentOfType<KernelOp>() && !first.hasStaticShape())
    return op.emitOpError("expected a static shape in a kernel, got ") << first;
  for (Value input : op.getInputs()) {
    auto type = cast<RankedTensorType>(input.getType());
    if (type.getShape() != first.getShape())
      return op.emitOpError("expected operands of one shape, got ")
             << first << " and " << type;
    Type element = type.getElementType();
    if (!isScalarElementType(getScalarType(input)))
      return op.emitOpError("expected elements of type i1, i8, i16, i32, i64, "
                            "f16, bf16, f32 or f64, got ")
             << element;
    auto vector = dyn_cast<VectorType>(element);
    if (vector && kind != Kind::Sum)
      return op.emitOpError("expected scalar elements for '")
             << stringifyKind(kind) << "', got " << element;
    if (vector && vector.isScalable())
      return op.emitOpError("expected vectors of a fixed size, got ")
             << element;
    if (llvm::is_contained({Kind::And, Kind::Or, Kind::Xor}, kind) &&
        !element.isInteger())
      return op.emitOpError("expected integer elements for '")
             << stringifyKind(kind) << "', got " << element;
    if (op.isStatistic() && !element.isFloat())
      return op.emitOpError("expected float elements for '")
             << stringifyKind(kind) << "', got " << element;
    if (vector && (op.getMasked() || op.getSkipNan()))
      return op.emitOpError("expected scalar elements for '")
             << (op.getMasked() ? "where" : "skip_nan") << "', got " << element;
  }
  Type flags = first.clone(IntegerType::get(op.getContext(), 1));
  if (op.getMask() && op.getMask().getType() != flags)
    return op.emitOpError("expected a mask of type ")
           << flags << ", got " << op.getMask().getType();
  return success();
}

/// Whether a sum of `element` may accumulate in `wider`.
static bool widensTo(Type element, Type wider) {
  auto vector = dyn_cast<VectorType>(element);
  auto widerVector = dyn_cast<VectorType>(wider);
  if (vector || widerVector)
    return vector && widerVector && !widerVector.isScalable() &&
           vector.getShape() == widerVector.getShape() &&
           widensTo(vector.getElementType(), widerVector.getElementType());
  return isScalarElementType(wider) &&
         element.isInteger() == wider.isInteger() &&
         element.getIntOrFloatBitWidth() < wider.getIntOrFloatBitWidth();
}

/// R6 and R7.
static LogicalResult verifyResult(ReduceOp op, Value input, Value result) {
  auto type = cast<RankedTensorType>(result.getType());
  SmallVector<int64_t> shape = inferShape(
      op.getInputType().getShape(), op.getReducedAxes(), op.getKeepdims());
  if (type.getShape() != ArrayRef(shape))
    return op.emitOpError("expected the result shape of ")
           << RankedTensorType::get(shape, type.getElementType()) << ", got "
           << type;

  Type from = getElementTypeOrSelf(input), to = type.getElementType();
  if (op.isArgKind()) {
    if (!to.isSignlessInteger(32) && !to.isSignlessInteger(64))
      return op.emitOpError("expected indices of type i32 or i64, got ") << to;
    return success();
  }
  bool mayWiden = op.isStatistic() ||
                  llvm::is_contained({Kind::Sum, Kind::Prod}, op.getKind());
  if (from != to && !(mayWiden && widensTo(from, to)))
    return op.emitOpError("expected result elements of type ")
           << from << (mayWiden ? " or a wider one of its class" : "")
           << ", got " << to;
  if (op.getKind() == Kind::Sum && getScalarType(result).isInteger(1))
    return op.emitOpError("expected a result wider than i1 for a sum of i1");
  return success();
}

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

/// R9 to R13, and R16.
static LogicalResult verifyModifiers(ReduceOp op) {
  Kind kind = op.getKind();
  Type scalar = getScalarType(op.getInputs()[0]);
  bool isFloat = isa<FloatType>(scalar);
  bool rounds = llvm::is_contained({Kind::Sum, Kind::Prod}, kind);
  bool compares = llvm::is_contained({Kind::Min, Kind::Max}, kind);
  struct Rule {
    StringRef name;
    bool isPresent, isAllowed;
    StringRef allowed;
  };
  const Rule rules[] = {
      {"rounding", op.getRounding().has_value(), isFloat && rounds,
       "a float sum or prod"},
      {"flush_to_zero", op.getFlushToZero(), isFloat && (rounds || compares),
       "a float sum, prod, min or max"},
      {"exact", op.getExact(),
       isFloat && (kind == Kind::Sum || op.isStatistic()),
       "a float sum or a statistic"},
      {"skip_nan", op.getSkipNan(),
       rounds || compares || op.isArgKind() || op.isStatistic(),
       "a kind other than and, or, xor and custom"},
      {"correction", op.getCorrection().has_value(),
       kind == Kind::Var || kind == Kind::Std, "var or std"},
      {"unsigned", op.getIsUnsigned(), !isFloat && kind != Kind::Custom,
       "a built-in kind on integers"}};
  for (const Rule &rule : rules)
    if (rule.isPresent && !rule.isAllowed)
      return op.emitOpError("expected ")
             << rule.allowed << " for '" << rule.name << "', got '"
             << stringifyKind(kind) << "' of " << scalar;
  if (IntegerAttr correction = op.getCorrectionAttr();
      correction && correction.getInt() < 0)
    return op.emitOpError("expected a correction of at least 0, got ")
           << correction.getInt();
  return success();
}

/// R14.
static LogicalResult verifyIdentities(ReduceOp op) {
  ArrayAttr identities = op.getIdentityAttr();
  if (op.getKind() != Kind::Custom) {
    if (identities || !op.getBody().empty())
      return op.emitOpError("expected no identity and no region for '")
             << stringifyKind(op.getKind()) << "'";
    return success();
  }
  if (op.getBody().empty())
    return op.emitOpError("expected a region for 'custom'");
  size_t count = identities ? identities.size() : 0;
  if (count != op.getInputs().size())
    return op.emitOpError("expected one identity for each of ")
           << op.getInputs().size() << " operands, got " << count;
  for (auto [identity, input] : llvm::zip_equal(identities, op.getInputs())) {
    Type element = getElementTypeOrSelf(input);
    if (!isa<IntegerAttr, FloatAttr>(identity) ||
        cast<TypedAttr>(identity).getType() != element)
      return op.emitOpError("expected an identity of type ")
             << element << ", got " << identity;
  }
  return success();
}

LogicalResult ReduceOp::verify() {
  if (failed(verifyOperands(*this)) ||
      failed(resolveAxes(getLoc(), getAxisAttr(), getInputType().getRank())))
    return failure();
  if (isArgKind() && getAxis() && getAxis()->size() != 1) // R5
    return emitOpError("expected one axis, or no 'axis', for '")
           << stringifyKind(getKind()) << "', got " << getAxis()->size();
  if (getNumResults() != getInputs().size()) // R1
    return emitOpError("expected one result for each of ")
           << getInputs().size() << " operands, got " << getNumResults();
  for (auto [input, result] : llvm::zip_equal(getInputs(), getResults()))
    if (failed(verifyResult(*this, input, result)))
      return failure();
  if (isArgKind() && failed(verifyIndices(*this)))
    return failure();
  return failure(failed(verifyModifiers(*this)) ||
                 failed(verifyIdentities(*this)));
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
