//===- Evaluator.cpp - Dispatch, element-wise ops and control flow --------===//

#include "Evaluator.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tile;
using namespace tile::reference;

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

static bool isSupported(Type type) {
  if (isa<RankedTensorType, MemRefType>(type))
    type = cast<ShapedType>(type).getElementType();
  if (auto vector = dyn_cast<VectorType>(type); vector && !vector.isScalable())
    type = vector.getElementType();
  return type.isIndex() || isScalarElementType(type);
}

LogicalResult Evaluator::checkTypes(Operation *root) {
  WalkResult result = root->walk([](Operation *op) -> WalkResult {
    SmallVector<Type> types(op->getResultTypes());
    for (Region &region : op->getRegions())
      llvm::append_range(types, region.getArgumentTypes());
    for (Type type : types)
      if (!isSupported(type))
        return op->emitError("the reference can't hold a value of type ")
               << type;
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}

Evaluator::Data Evaluator::get(ValueRange range) const {
  Data data;
  for (Value value : range)
    data.push_back(get(value));
  return data;
}

APInt Evaluator::getElement(Value value, int64_t position) const {
  const Datum &datum = get(value);
  if (const auto *tensor = std::get_if<TensorRef>(&datum))
    return (*tensor)->get(position);
  return std::get<APInt>(datum);
}

LogicalResult Evaluator::define(Value value, Datum datum) {
  values[value] = std::move(datum);
  return success();
}

LogicalResult Evaluator::define(ValueRange range, ArrayRef<Datum> data) {
  for (auto [value, datum] : llvm::zip_equal(range, data))
    values[value] = datum;
  return success();
}

LogicalResult Evaluator::defineIndex(Value value, int64_t index) {
  return define(value, APInt(64, index, /*isSigned=*/true));
}

Tensor *Evaluator::allocate(Value result, Shape shape) {
  TensorRef tensor = Tensor::allocate(
      result.getLoc(), getScalarType(result.getType()), std::move(shape));
  values[result] = tensor;
  return tensor.get();
}

LogicalResult Evaluator::generate(Value result, Shape shape,
                                  function_ref<APInt(int64_t)> element) {
  Tensor *tensor = allocate(result, std::move(shape));
  if (!tensor)
    return failure();
  for (int64_t i = 0; i < tensor->size(); ++i)
    tensor->set(i, element(i));
  return success();
}

FailureOr<Shape> Evaluator::getCommonShape(Operation *op) const {
  std::optional<ArrayRef<int64_t>> common;
  for (Value operand : op->getOperands()) {
    if (!isa<ShapedType>(operand.getType()))
      continue;
    ArrayRef<int64_t> shape = getTensor(operand).getShape();
    if (common && *common != shape)
      return op->emitOpError("expected operands of one shape, got ")
             << formatShape(*common) << " and " << formatShape(shape);
    common = shape;
  }
  return Shape(common.value_or(ArrayRef<int64_t>()));
}

//===----------------------------------------------------------------------===//
// Dispatch
//===----------------------------------------------------------------------===//

FailureOr<Evaluator::Data> Evaluator::run(Region &region,
                                          ArrayRef<Datum> arguments) {
  if (!region.hasOneBlock())
    return region.getParentOp()->emitOpError("expected a body of one block");
  Block &block = region.front();
  (void)define(block.getArguments(), arguments);
  for (Operation &op : block.without_terminator())
    if (failed(dispatch(&op)))
      return failure();
  return get(block.back().getOperands());
}

LogicalResult Evaluator::dispatch(Operation *op) {
  if (auto select = dyn_cast<arith::SelectOp>(op);
      select && isa<TensorType>(select.getCondition().getType()) &&
      isa<VectorType>(cast<TensorType>(select.getType()).getElementType()))
    return selectVectors(select);
  for (OpResult result : op->getResults()) {
    auto [entry, isNew] = functions.try_emplace(result);
    if (isNew)
      entry->second = getScalarFunction(result);
    if (!entry->second)
      break;
    LogicalResult status = applyToElements(result, entry->second);
    if (failed(status) || result == op->getResults().back())
      return status;
  }
  return llvm::TypeSwitch<Operation *, LogicalResult>(op)
      .Case<arith::ConstantOp, scf::ForOp, scf::IfOp, scf::WhileOp, ReduceOp,
            MapOp, IotaOp, ReshapeOp, BroadcastOp, tensor::SplatOp,
            tensor::FromElementsOp, tensor::ExtractOp, tensor::ExtractSliceOp,
            BlockIdOp, LoadOp, StoreOp, GatherOp, ScatterOp, TakeOp, TicketOp,
            UnroundedSumOp, TransposeOp, GridSizeOp, AtomicAddOp, ClaimOp,
            PrintOp, CheckOp>([&](auto known) { return evaluate(known); })
      .Case([&](FusedOp fused) {
        FailureOr<Data> yielded = run(fused.getRegion(), {});
        return failed(yielded) ? failure()
                               : define(fused.getResults(), *yielded);
      })
      .Case<tensor::DimOp, memref::DimOp>([&](auto) { return evaluateDim(op); })
      .Case<tensor::CastOp, ConvertLayoutOp>(
          [&](auto) { return evaluateCast(op); })
      .Default([](Operation *unknown) {
        return unknown->emitOpError("is not supported by the reference");
      });
}

//===----------------------------------------------------------------------===//
// Element-wise ops
//===----------------------------------------------------------------------===//

LogicalResult Evaluator::evaluate(arith::ConstantOp op) {
  if (isa<IntegerAttr, FloatAttr>(op.getValue()))
    return define(op.getResult(), getEncoding(op.getValue()));
  Shape shape = getFullShape(op.getType());
  if (auto integers = dyn_cast<DenseIntElementsAttr>(op.getValue()))
    return generate(op, shape, [&](int64_t i) { return integers.begin()[i]; });
  if (auto floats = dyn_cast<DenseFPElementsAttr>(op.getValue()))
    return generate(op, shape, [&](int64_t i) {
      return (*(floats.begin() + i)).bitcastToAPInt();
    });
  return op.emitOpError("expected a scalar or dense elements");
}

LogicalResult Evaluator::applyToElements(Value result,
                                         const ScalarFunction &function) {
  Operation *op = result.getDefiningOp();
  SmallVector<APInt, 3> operands;
  auto apply = [&](int64_t position) {
    operands.clear();
    for (Value operand : op->getOperands())
      operands.push_back(getElement(operand, position));
    return function(operands);
  };
  if (!isa<ShapedType>(result.getType())) {
    FailureOr<APInt> scalar = apply(0);
    return failed(scalar) ? failure() : define(result, *scalar);
  }

  FailureOr<Shape> shape = getCommonShape(op);
  Tensor *tensor = failed(shape) ? nullptr : allocate(result, *shape);
  if (!tensor)
    return failure();
  for (int64_t i = 0; i < tensor->size(); ++i) {
    FailureOr<APInt> element = apply(i);
    if (failed(element))
      return failure();
    tensor->set(i, *element);
  }
  return success();
}

/// Each element of the condition chooses a whole vector.
LogicalResult Evaluator::selectVectors(arith::SelectOp op) {
  const Tensor &condition = getTensor(op.getCondition());
  Shape lanes = getFullShape(cast<TensorType>(op.getType()).getElementType());
  Shape shape(condition.getShape());
  shape.append(lanes);
  for (Value side : {op.getTrueValue(), op.getFalseValue()})
    if (getTensor(side).getShape() != ArrayRef(shape))
      return op.emitOpError("expected operands of one shape, got ")
             << formatShape(shape) << " and "
             << formatShape(getTensor(side).getShape());
  return generate(op, shape, [&](int64_t i) {
    bool holds = condition.get(i / countElements(lanes)).isOne();
    return getElement(holds ? op.getTrueValue() : op.getFalseValue(), i);
  });
}

LogicalResult Evaluator::evaluate(MapOp op) {
  Shape shape(getTensor(op.getInputs()[0]).getShape());
  for (Value result : op.getResults())
    if (!allocate(result, shape))
      return failure();
  for (int64_t i = 0, count = countElements(shape); i < count; ++i) {
    Data arguments;
    for (Value input : op.getInputs())
      arguments.push_back(getElement(input, i));
    FailureOr<Data> yielded = run(op.getBody(), arguments);
    if (failed(yielded))
      return failure();
    for (auto [result, datum] : llvm::zip_equal(op.getResults(), *yielded))
      getTensor(result).set(i, std::get<APInt>(datum));
  }
  return success();
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

LogicalResult Evaluator::evaluate(scf::ForOp op) {
  // Counting in wider integers, the last step can't wrap.
  unsigned width = getScalar(op.getStep()).getBitWidth();
  auto widen = [&](Value value) {
    return op.getUnsignedCmp() ? getScalar(value).zext(width + 2)
                               : getScalar(value).sext(width + 2);
  };
  APInt end = widen(op.getUpperBound()), step = widen(op.getStep());
  if (!step.isStrictlyPositive())
    return op.emitOpError("expected a positive step, got ")
           << step.getSExtValue();
  Data carried = get(op.getInitArgs());
  for (APInt i = widen(op.getLowerBound()); i.slt(end); i += step) {
    carried.insert(carried.begin(), i.trunc(width));
    FailureOr<Data> yielded = run(op.getRegion(), carried);
    if (failed(yielded))
      return failure();
    carried = std::move(*yielded);
  }
  return define(op.getResults(), carried);
}

LogicalResult Evaluator::evaluate(CheckOp op) {
  if (getScalar(op.getCondition()).isOne())
    return success();
  InFlightDiagnostic error = emitError(op.getLoc());
  StringRef text, rest = op.getMessage();
  for (Value value : op.getValues()) {
    std::tie(text, rest) = rest.split("{}");
    error << text << getIndex(value);
  }
  return error << rest;
}

LogicalResult Evaluator::evaluate(scf::IfOp op) {
  Region &taken = getScalar(op.getCondition()).isOne() ? op.getThenRegion()
                                                       : op.getElseRegion();
  if (taken.empty())
    return success();
  FailureOr<Data> yielded = run(taken, {});
  return failed(yielded) ? failure() : define(op.getResults(), *yielded);
}

LogicalResult Evaluator::evaluate(scf::WhileOp op) {
  FailureOr<Data> carried = get(op.getInits());
  while (succeeded(carried)) {
    FailureOr<Data> verdict = run(op.getBefore(), *carried);
    if (failed(verdict))
      return failure();
    ArrayRef<Datum> forwarded = ArrayRef(*verdict).drop_front();
    if (std::get<APInt>(verdict->front()).isZero())
      return define(op.getResults(), forwarded);
    carried = run(op.getAfter(), forwarded);
  }
  return failure();
}
