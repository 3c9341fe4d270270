//===- Verifiers.cpp - The rules of every op but the reductions -----------===//

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "tile/Dialect/TileOps.h"

using namespace mlir;
using namespace tile;

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

static SmallVector<Type> getElementTypes(ValueRange values) {
  return llvm::map_to_vector(
      values, [](Value value) { return getElementTypeOrSelf(value); });
}

static LogicalResult verifyYield(Operation *op, TypeRange types) {
  auto yield = dyn_cast<YieldOp>(op->getRegion(0).front().back());
  if (!yield)
    return op->emitOpError("expected the region to end in 'tile.yield'");
  if (!llvm::equal(yield.getOperandTypes(), types))
    return yield.emitOpError("expected values of types (")
           << types << "), got (" << yield.getOperandTypes() << ")";
  return success();
}

/// Whether the body is one pass is left to `--tile-select`, as any rewrite of
/// its ops may change that.
LogicalResult FusedOp::verifyRegions() {
  if (getNumResults() == 0)
    return emitOpError("expected at least one result");
  Value draft = getDraft();
  if (draft && !(draft.getDefiningOp<FusedOp>() && draft.hasOneUse() &&
                 getResultTypes() == TypeRange(draft.getType())))
    return emitOpError("expected a draft of its one result, which another "
                       "'tile.fused' gives to it alone");
  return verifyYield(*this, getResultTypes());
}

/// Checks that the region of `op` takes an element of each of `tensors`, yields
/// an element of each of `yielded`, and is pure scalar code.
static LogicalResult verifyScalarRegion(Operation *op, ValueRange tensors,
                                        ValueRange yielded) {
  Block &body = op->getRegion(0).front();
  SmallVector<Type> arguments = getElementTypes(tensors);
  if (!llvm::equal(body.getArgumentTypes(), arguments))
    return op->emitOpError("expected region arguments of types (")
           << arguments << "), got (" << body.getArgumentTypes() << ")";
  if (failed(verifyYield(op, getElementTypes(yielded))))
    return failure();

  auto isScalar = [](Type type) { return type.isIntOrIndexOrFloat(); };
  WalkResult result = body.walk([&](Operation *inner) -> WalkResult {
    if (!isMemoryEffectFree(inner))
      return inner->emitOpError("has side effects, in the region of '")
             << op->getName() << "'";
    if (!llvm::all_of(inner->getOperandTypes(), isScalar) ||
        !llvm::all_of(inner->getResultTypes(), isScalar))
      return inner->emitOpError("expected only scalars in the region of '")
             << op->getName() << "'";
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}

/// R15.
static LogicalResult verifyMerge(Operation *op, ValueRange inputs) {
  if (op->getRegion(0).empty())
    return success();
  SmallVector<Value> both(inputs);
  llvm::append_range(both, inputs);
  return verifyScalarRegion(op, both, inputs);
}

LogicalResult ReduceOp::verifyRegions() {
  return verifyMerge(*this, getInputs());
}

LogicalResult ScanOp::verifyRegions() {
  return verifyMerge(*this, getTensors());
}

LogicalResult SegmentReduceOp::verifyRegions() {
  return verifyMerge(*this, ReductionOpInterface(*this).getInputs());
}

LogicalResult PrefixOp::verifyRegions() {
  return verifyMerge(*this, getInputs());
}

LogicalResult MapOp::verifyRegions() {
  return verifyScalarRegion(*this, getInputs(), getResults());
}

static LogicalResult verifySizes(Operation *op, size_t expected,
                                 ValueRange sizes) {
  if (sizes.size() != expected)
    return op->emitOpError("expected ")
           << expected << " sizes, got " << sizes.size();
  return success();
}

LogicalResult IotaOp::verify() {
  if (getAxis() && *getAxis() >= static_cast<uint64_t>(getType().getRank()))
    return emitOpError("axis ")
           << getAxisAttr().getInt() << " is out of range for rank "
           << getType().getRank();
  return verifySizes(*this, getType().getNumDynamicDims(), getSizes());
}

bool tile::canInferReshape(ShapedType from, ShapedType to) {
  auto squeeze = [](ShapedType type) {
    return llvm::filter_to_vector(type.getShape(),
                                  [](int64_t extent) { return extent != 1; });
  };
  return (from.hasStaticShape() && to.hasStaticShape()) ||
         to.getNumDynamicDims() == 1 || squeeze(from) == squeeze(to);
}

LogicalResult ReshapeOp::verify() {
  RankedTensorType from = getInput().getType(), to = getType();
  if (!canInferReshape(from, to))
    return emitOpError("can't tell the extents of ") << to << " from " << from;
  if (from.hasStaticShape() && to.hasStaticShape() &&
      from.getNumElements() != to.getNumElements())
    return emitOpError("expected a result of ")
           << from.getNumElements() << " elements, got " << to;
  return success();
}

LogicalResult BroadcastOp::verify() {
  RankedTensorType from = getInput().getType(), to = getType();
  if (from.getRank() != to.getRank() ||
      from.getElementType() != to.getElementType())
    return emitOpError("expected the rank and element type of ")
           << from << ", got " << to;
  size_t dynamic = 0;
  for (auto [axis, before, after] :
       llvm::enumerate(from.getShape(), to.getShape())) {
    if (before != 1 && before != after)
      return emitOpError("can only stretch extents of 1, but axis ")
             << axis << " of " << from << " changes";
    dynamic += before == 1 && ShapedType::isDynamic(after);
  }
  return verifySizes(*this, dynamic, getSizes());
}

void TransposeOp::build(OpBuilder &builder, OperationState &state, Value input,
                        ArrayRef<int64_t> permutation) {
  auto type = cast<RankedTensorType>(input.getType());
  build(builder, state,
        type.clone(applyPermutation(type.getShape(), permutation)), input,
        permutation);
}

LogicalResult TransposeOp::verify() {
  RankedTensorType from = getInput().getType();
  if (std::ssize(getPermutation()) != from.getRank() ||
      !isPermutationVector(getPermutation()))
    return emitOpError("expected a permutation of the ")
           << from.getRank() << " axes, got [" << getPermutation() << "]";
  auto shape = applyPermutation(from.getShape(), getPermutation());
  if (getType().getShape() != ArrayRef(shape))
    return emitOpError("expected the result ")
           << from.clone(shape) << ", got " << getType();
  return success();
}

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

LogicalResult tile::verifyInKernel(Operation *op) {
  if (!op->getParentOfType<KernelOp>())
    return op->emitOpError("expected to be inside a 'tile.kernel'");
  return success();
}

static LogicalResult verifySignature(FunctionOpInterface op) {
  if (op.getNumResults() != 0)
    return op.emitOpError("expected no results, got ") << op.getNumResults();
  for (auto [index, type] : llvm::enumerate(op.getArgumentTypes())) {
    auto memref = dyn_cast<MemRefType>(type);
    bool isValid = memref
                       ? memref.getRank() <= kMaxRank && memref.isStrided() &&
                             !memref.getMemorySpace() &&
                             isScalarElementType(
                                 getElementTypeOrSelf(memref.getElementType()))
                       : type.isIndex() || isScalarElementType(type);
    if (!isValid)
      return op.emitOpError("expected argument ")
             << index << " to be a scalar, or a strided memref of rank 0 to "
             << kMaxRank << ", got " << type;
  }
  return success();
}

LogicalResult KernelOp::verify() {
  if (getIndexBits() && getIndexBits() != 32U && getIndexBits() != 64U)
    return emitOpError("expected 32 or 64 index bits, got ") << *getIndexBits();
  if (failed(verifySignature(*this)))
    return failure();
  WalkResult result = getBody()->walk([](Operation *op) -> WalkResult {
    for (Type type : op->getResultTypes())
      if (auto tensor = dyn_cast<TensorType>(type);
          tensor && !tensor.hasStaticShape())
        return op->emitOpError("expected a static shape in a kernel, got ")
               << type;
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}

static LogicalResult verifyElements(Operation *op, MemRefType memref,
                                    RankedTensorType tile) {
  if (tile.getElementType() != memref.getElementType())
    return op->emitOpError("expected a tile of ")
           << memref.getElementType() << ", got " << tile;
  return success();
}

static LogicalResult verifyRectangle(Operation *op, MemRefType memref,
                                     ValueRange offsets,
                                     RankedTensorType tile) {
  if (static_cast<int64_t>(offsets.size()) != memref.getRank())
    return op->emitOpError("expected ")
           << memref.getRank() << " offsets, got " << offsets.size();
  if (tile.getRank() != memref.getRank())
    return op->emitOpError("expected a tile of rank ")
           << memref.getRank() << ", got " << tile;
  return verifyElements(op, memref, tile);
}

LogicalResult LoadOp::verify() {
  if (getPadding() && getPadding().getType() != getType().getElementType())
    return emitOpError("expected padding of type ")
           << getType().getElementType() << ", got " << getPadding().getType();
  return verifyRectangle(*this, getMemref().getType(), getOffsets(), getType());
}

LogicalResult StoreOp::verify() {
  return verifyRectangle(*this, getMemref().getType(), getOffsets(),
                         getValue().getType());
}

static LogicalResult verifyAddable(Operation *op, RankedTensorType tile) {
  if (getElementTypeOrSelf(tile.getElementType()).isInteger(1))
    return op->emitOpError("can't add elements of i1");
  return success();
}

LogicalResult AtomicAddOp::verify() {
  return failure(failed(verifyAddable(*this, getValue().getType())) ||
                 failed(verifyRectangle(*this, getMemref().getType(),
                                        getOffsets(), getValue().getType())));
}

LogicalResult PrintOp::verify() {
  Type type = getValue().getType();
  Type scalar = getElementTypeOrSelf(getElementTypeOrSelf(type));
  if (isa<BaseMemRefType>(type) ||
      !(scalar.isIndex() || isScalarElementType(scalar)))
    return emitOpError("expected a scalar or a tile, got ") << type;
  // An empty tile still prints a list for each of its outer elements.
  int64_t rank = 0;
  uint64_t count = 1;
  for (auto shaped = dyn_cast<ShapedType>(type); shaped;
       shaped = dyn_cast<ShapedType>(shaped.getElementType())) {
    if (!shaped.hasStaticShape())
      return emitOpError("expected a static shape, got ") << type;
    rank += shaped.getRank();
    for (int64_t extent : shaped.getShape())
      count = llvm::SaturatingMultiply<uint64_t>(count,
                                                 std::max<int64_t>(extent, 1));
  }
  if (rank > kMaxRank || count > 1 << 20)
    return emitOpError("expected at most ")
           << kMaxRank << " axes and 2^20 elements, got " << type;
  return success();
}

static LogicalResult verifyRuns(Operation *op, MemRefType memref,
                                RankedTensorType indices,
                                RankedTensorType tile) {
  if (!memref.getLayout().isIdentity())
    return op->emitOpError("expected a contiguous memref, got ") << memref;
  ArrayRef<int64_t> shape = tile.getShape();
  if (tile.getRank() == indices.getRank() + 1) {
    if (shape.back() == 0)
      return op->emitOpError("expected runs of at least one element");
    shape = shape.drop_back();
  }
  if (shape != indices.getShape())
    return op->emitOpError("expected a tile with the shape of ")
           << indices << " and at most one more extent, got " << tile;
  return verifyElements(op, memref, tile);
}

LogicalResult GatherOp::verify() {
  return verifyRuns(*this, getMemref().getType(), getIndices().getType(),
                    getType());
}

LogicalResult ScatterOp::verify() {
  if (getAdds() && failed(verifyAddable(*this, getValue().getType())))
    return failure();
  return verifyRuns(*this, getMemref().getType(), getIndices().getType(),
                    getValue().getType());
}

/// A wait that a user wrote might never end.
static LogicalResult verifyBoard(Operation *op, RankedTensorType indices,
                                 RankedTensorType words) {
  if (op->getParentOfType<KernelOp>().isPublic())
    return op->emitOpError("expected to be in a private kernel");
  return verifyRuns(
      op, MemRefType::get(ShapedType::kDynamic, words.getElementType()),
      indices, words);
}

LogicalResult PublishOp::verify() {
  return verifyBoard(*this, getIndices().getType(), getValue().getType());
}

LogicalResult AwaitOp::verify() {
  return verifyBoard(*this, getIndices().getType(), getType());
}

LogicalResult TakeOp::verify() {
  if (getSource().getType().getNumElements() == 0)
    return emitOpError("expected a source with an element, got ")
           << getSource().getType();
  return success();
}

//===----------------------------------------------------------------------===//
// Launch plans
//===----------------------------------------------------------------------===//

LogicalResult PlanOp::verify() {
  for (unsigned i = 1; i < getNumArguments(); ++i)
    if (getArgAttr(i - 1, kResultAttrName) && !getArgAttr(i, kResultAttrName))
      return emitOpError("expected the results to come last, but argument ")
             << i << " follows one";
  return verifySignature(*this);
}

static LogicalResult verifyMessage(Operation *op, StringRef message,
                                   ValueRange values) {
  if (message.count("{}") != values.size())
    return op->emitOpError("expected ")
           << message.count("{}") << " values for the message, got "
           << values.size();
  return success();
}

LogicalResult CheckOp::verify() {
  return verifyMessage(*this, getMessage(), getValues());
}

LogicalResult ResultShapeOp::verify() {
  return verifySizes(*this, getMemref().getType().getRank(), getSizes());
}

LogicalResult StepOp::verify() {
  for (Operation &op : *getBody())
    if (!isa<VariantOp>(op))
      return emitOpError("expected only 'tile.variant' ops, got '")
             << op.getName() << "'";
  return success();
}

LogicalResult VariantOp::verify() {
  for (Operation &op : *getBody())
    if (!isa<CheckOp, DispatchOp, RepeatOp>(op))
      return emitOpError("expected only checks and dispatches, got '")
             << op.getName() << "'";
  return verifyMessage(*this, getReason(), getValues());
}

LogicalResult RepeatOp::verify() {
  for (Operation &op : *getBody())
    if (!isa<DispatchOp>(op))
      return emitOpError("expected only dispatches, got '")
             << op.getName() << "'";
  return success();
}

LogicalResult DispatchOp::verifySymbolUses(SymbolTableCollection &symbols) {
  Operation *callee =
      symbols.lookupNearestSymbolFrom(*this, getKernel().getRootReference());
  // In a module of its own, a kernel has the target's form and convention.
  if (callee && callee->hasTrait<OpTrait::SymbolTable>() &&
      !getKernel().getNestedReferences().empty())
    return success();
  auto kernel = dyn_cast_if_present<KernelOp>(callee);
  if (!kernel)
    return emitOpError("expected ") << getKernel() << " to name a kernel";
  if (!llvm::equal(kernel.getArgumentTypes(), getArguments().getTypes()))
    return emitOpError("expected arguments of types (")
           << kernel.getArgumentTypes() << "), got ("
           << getArguments().getTypes() << ")";
  return success();
}

//===----------------------------------------------------------------------===//
// Thread code
//===----------------------------------------------------------------------===//

static LogicalResult verifyAccess(Operation *op, Type type) {
  int64_t bytes = getStorageBytes(type);
  if (!llvm::isPowerOf2_64(bytes) || bytes > 16)
    return op->emitOpError("expected an access of 1, 2, 4, 8 or 16 bytes, got ")
           << bytes;
  return success();
}

LogicalResult ReadOp::verify() { return verifyAccess(*this, getType()); }

LogicalResult WriteOp::verify() {
  return verifyAccess(*this, getValue().getType());
}
