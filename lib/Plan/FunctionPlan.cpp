//===- FunctionPlan.cpp - A function's tensors, in a launch plan ----------===//

#include "Plan/FunctionPlan.h"
#include "Support/Walk.h"

using namespace mlir;
using namespace tile;

static bool isTensor(Type type) { return isa<TensorType>(type); }

static LogicalResult verifyOps(Block &block) {
  for (Operation &op : block.without_terminator()) {
    if (auto fused = dyn_cast<FusedOp>(op)) {
      if (failed(verifyOps(*fused.getBody())))
        return failure();
      continue;
    }
    auto dim = dyn_cast<tensor::DimOp>(op);
    WalkResult tensors = op.walk([](Operation *inner) {
      return WalkResult(
          failure(llvm::any_of(inner->getOperandTypes(), isTensor) ||
                  llvm::any_of(inner->getResultTypes(), isTensor)));
    });
    bool isScalarWork = !tensors.wasInterrupted() && isMemoryEffectFree(&op);
    bool isRanked =
        llvm::none_of(op.getResultTypes(), llvm::IsaPred<UnrankedTensorType>);
    bool isKnown = isa<ReductionOpInterface, SegmentSpreadOp, IotaOp, CheckOp,
                       tensor::ConcatOp>(op) ||
                   isView(&op) || isElementwise(&op) || isUniform(&op) ||
                   (op.getNumResults() == 1 && getData(op.getResult(0)));
    if (!(isKnown && isRanked) && !isScalarWork &&
        !(dim && dim.getConstantIndex()))
      return emitError(op.getLoc(), "'")
             << op.getName()
             << "' on whole tensors can't be compiled; do it in the caller, or "
                "let --tile-outline compile the ops around it";
  }
  return success();
}

static LogicalResult verifySupported(func::FuncOp function) {
  auto isBuffer = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && tensor.getRank() <= kMaxRank &&
           isScalarElementType(tensor.getElementType());
  };
  for (Type type : function.getArgumentTypes())
    if (!isBuffer(type) && !isScalarElementType(type) && !type.isIndex())
      return emitError(function.getLoc(), "an argument of type ")
             << type
             << " can't be passed to a device; pass integers or floats, alone "
                "or in a tensor of rank 8 or less";
  if (failed(verifyAxes<tensor::DimOp>(function)))
    return failure();
  // Past this, the plan's sizes could overflow as they are folded.
  SmallVector<Type> types(function.getArgumentTypes());
  function.walk(
      [&](Operation *op) { llvm::append_range(types, op->getResultTypes()); });
  for (Type type :
       llvm::make_filter_range(types, llvm::IsaPred<RankedTensorType>)) {
    uint64_t count = 1;
    for (int64_t extent : cast<TensorType>(type).getShape())
      count = llvm::SaturatingMultiply<uint64_t>(count,
                                                 std::max<int64_t>(extent, 1));
    if (count > uint64_t(1) << 56)
      return emitError(function.getLoc())
             << type << " is beyond the limit of 2^56 elements";
  }
  for (Type type : function.getResultTypes())
    if (!isBuffer(type))
      return emitError(function.getLoc(), "a result of type ")
             << type
             << " can't be returned from a device; return a tensor of integers "
                "or floats, of rank 0 to 8";
  if (!function.getBody().hasOneBlock())
    return emitError(
        function.getLoc(),
        "expected a function of one block; --tile-outline takes any");

  return verifyOps(function.front());
}

LogicalResult
tile::forEachEntry(ModuleOp module,
                   function_ref<LogicalResult(func::FuncOp, TargetAttr)> body) {
  FailureOr<TargetAttr> target = TargetAttr::lookup(module);
  if (failed(target))
    return failure();
  bool hasFailed = false;
  for (func::FuncOp function : llvm::to_vector(module.getOps<func::FuncOp>()))
    if (function.isPublic())
      hasFailed |=
          failed(verifySupported(function)) || failed(body(function, *target));
  return failure(hasFailed);
}

FunctionPlan::FunctionPlan(func::FuncOp function, TargetAttr target)
    : function(function),
      builder(function,
              llvm::to_vector(llvm::concat<const Type>(
                  function.getArgumentTypes(), function.getResultTypes())),
              target),
      shapes(builder), op(builder.getPlan()) {}

/// WebGPU can't bind one buffer for two outputs.
bool tile::isStoredInPlace(Value part) {
  Operation *source = part.getDefiningOp();
  return isPart(part) && isa_and_present<FusedOp, tensor::ConcatOp>(source) &&
         source->getNumResults() == 1;
}

LogicalResult FunctionPlan::forEachProblem(
    function_ref<LogicalResult(FusedOp, const Problem &)> visit,
    function_ref<void(SegmentSpreadOp)> spread) {
  if (failed(shapes.infer(function)))
    return failure();
  for (BlockArgument argument : function.getArguments())
    if (isTensor(argument.getType()))
      inMemory[argument] = builder.getArgument(argument.getArgNumber());
  for (Operation &loose : function.getOps())
    if (isElementwise(&loose) || isa<ReductionOpInterface>(loose))
      return loose.emitOpError(
          "expected to be in a 'tile.fused'; run --tile-fuse first");
  for (tensor::ConcatOp concat : function.getOps<tensor::ConcatOp>())
    if (!llvm::all_of(concat.getInputs(), isStoredInPlace))
      return concat.emitOpError("expected each part to have a 'tile.fused' of "
                                "its own; run --tile-fuse first");
  for (Operation &step : function.getOps()) {
    builder.getEmitter().setLoc(step.getLoc());
    if (auto rows = dyn_cast<SegmentSpreadOp>(step)) {
      if (failed(verifyInMemory(rows, rows.getInput())) ||
          failed(verifyInMemory(rows, rows.getIndices())))
        return failure();
      place(rows);
      if (spread)
        spread(rows);
    }
    auto fused = dyn_cast<FusedOp>(step);
    if (!fused)
      continue;
    FailureOr<Problem> problem = describeProblem(fused, *this);
    if (failed(problem) || failed(visit(fused, *problem)))
      return failure();
  }
  for (unsigned i : llvm::seq(function.getNumResults()))
    if (!op->getArgAttr(function.getNumArguments() + i,
                        PlanOp::kResultAttrName))
      return emitError(function.getLoc(),
                       "expected a 'tile.fused' to give result ")
             << i << "; run --tile-fuse first";
  return success();
}

Tensor FunctionPlan::allocate(Value tensor) {
  return builder.allocate(getElementTypeOrSelf(tensor), shapes.of(tensor),
                          /*zeroed=*/false,
                          8 * builder.getTarget().getVectorBytes());
}

Tensor FunctionPlan::placePart(Value part) {
  auto concat = cast<tensor::ConcatOp>(*part.user_begin());
  size_t axis = concat.getDim();
  // Each part starts where the one before it ends.
  Tensor next = place(concat);
  for (Value input : concat.getInputs()) {
    next.sizes = shapes.of(input);
    inMemory[input] = next;
    next.offset = next.offset + next.sizes[axis] * next.strides[axis];
  }
  return inMemory.at(part);
}

/// What is returned is written straight to the caller's buffer, and what is
/// redone goes where its draft is.
Tensor FunctionPlan::place(Value result) {
  if (inMemory.contains(result))
    return inMemory.at(result);
  if (auto fused = result.getDefiningOp<FusedOp>(); fused && fused.getDraft())
    return inMemory[result] = Tensor(inMemory.at(fused.getDraft()));
  Value last = result;
  while (last.hasOneUse() && isa<FusedOp>(*last.user_begin()))
    last = last.user_begin()->getResult(0);
  if (isPart(last))
    return inMemory[result] = placePart(last);
  ValueRange returned = function.front().getTerminator()->getOperands();
  auto use = llvm::find(returned, last);
  if (use == returned.end())
    return inMemory[result] = allocate(result);
  unsigned index = function.getNumArguments() + (use - returned.begin());
  Emitter &e = builder.getEmitter();
  op->setArgAttr(index, PlanOp::kResultAttrName, e.getUnitAttr());
  ResultShapeOp::create(e, op->getArgument(index), toValues(shapes.of(result)));
  Tensor tensor = builder.getArgument(index);
  tensor.sizes = shapes.of(result);
  return inMemory[result] = tensor;
}

Tensor FunctionPlan::locate(Value tensor) {
  SmallVector<Operation *> views;
  while (!inMemory.contains(tensor) && isView(tensor.getDefiningOp()))
    tensor = views.emplace_back(tensor.getDefiningOp())->getOperand(0);
  if (auto iota = tensor.getDefiningOp<IotaOp>())
    inMemory.try_emplace(tensor, shapes.getPositions(iota));
  if (DenseElementsAttr data = getData(tensor);
      data && !inMemory.contains(tensor))
    inMemory[tensor] = builder.embed(data);
  Tensor found = inMemory.at(tensor);
  for (Operation *view : llvm::reverse(views))
    inMemory[view->getResult(0)] = found = shapes.apply(view, found);
  return found;
}

Tensor FunctionPlan::locateOffsets(Value offsets, Val rows) {
  Value whole = offsets;
  while (auto cast = whole.getDefiningOp<tensor::CastOp>())
    whole = cast.getSource();
  if (auto argument = dyn_cast<BlockArgument>(whole))
    CheckOffsetsOp::create(builder.getEmitter(),
                           op->getArgument(argument.getArgNumber()), rows);
  return locate(offsets);
}

LogicalResult FunctionPlan::verifyInMemory(Operation *user,
                                           Value tensor) const {
  Value source = skipViews(tensor);
  if (inMemory.contains(source) || getData(source) ||
      source.getDefiningOp<IotaOp>() ||
      source.getDefiningOp<tensor::ConcatOp>())
    return success();
  return user->emitOpError("expected an earlier 'tile.fused' to store its ")
         << tensor.getType() << "; run --tile-fuse first";
}
