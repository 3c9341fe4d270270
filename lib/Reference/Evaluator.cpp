//===- Evaluator.cpp - Dispatch, element-wise ops and control flow --------===//

#include "Evaluator.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tile;
using namespace tile::reference;

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

Data Evaluator::get(ValueRange range) const {
  return llvm::map_to_vector<4>(range, [&](Value value) { return get(value); });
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

FailureOr<Shape> Evaluator::getCommonShape(Operation *op,
                                           ValueRange operands) const {
  std::optional<ArrayRef<int64_t>> common;
  for (Value operand : operands) {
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
// Element-wise ops
//===----------------------------------------------------------------------===//

static LogicalResult evaluate(Evaluator &e, arith::ConstantOp op) {
  if (isa<IntegerAttr, FloatAttr>(op.getValue()))
    return e.define(op.getResult(), getEncoding(op.getValue()));
  Shape shape = getFullShape(op.getType());
  if (auto integers = dyn_cast<DenseIntElementsAttr>(op.getValue()))
    return e.generate(op, shape,
                      [&](int64_t i) { return integers.begin()[i]; });
  if (auto floats = dyn_cast<DenseFPElementsAttr>(op.getValue()))
    return e.generate(op, shape, [&](int64_t i) {
      return (*(floats.begin() + i)).bitcastToAPInt();
    });
  return op.emitOpError("expected a scalar or dense elements");
}

static LogicalResult applyToElements(Evaluator &e, Value result,
                                     const ScalarFunction &function) {
  Operation *op = result.getDefiningOp();
  SmallVector<APInt, 3> operands;
  auto apply = [&](int64_t position) {
    operands.clear();
    for (Value operand : op->getOperands())
      operands.push_back(e.getElement(operand, position));
    return function(operands);
  };
  if (!isa<ShapedType>(result.getType())) {
    FailureOr<APInt> scalar = apply(0);
    return failed(scalar) ? failure() : e.define(result, *scalar);
  }

  FailureOr<Shape> shape = e.getCommonShape(op);
  Tensor *tensor = failed(shape) ? nullptr : e.allocate(result, *shape);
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
static LogicalResult selectVectors(Evaluator &e, arith::SelectOp op) {
  const Tensor &condition = e.getTensor(op.getCondition());
  Shape lanes = getFullShape(cast<TensorType>(op.getType()).getElementType());
  Shape shape(condition.getShape());
  shape.append(lanes);
  for (Value side : {op.getTrueValue(), op.getFalseValue()})
    if (e.getTensor(side).getShape() != ArrayRef(shape))
      return op.emitOpError("expected operands of one shape, got ")
             << formatShape(shape) << " and "
             << formatShape(e.getTensor(side).getShape());
  return e.generate(op, shape, [&](int64_t i) {
    bool holds = condition.get(i / countElements(lanes)).isOne();
    return e.getElement(holds ? op.getTrueValue() : op.getFalseValue(), i);
  });
}

static LogicalResult evaluate(Evaluator &e, MapOp op) {
  Shape shape(e.getTensor(op.getInputs()[0]).getShape());
  for (Value result : op.getResults())
    if (!e.allocate(result, shape))
      return failure();
  for (int64_t i = 0, count = countElements(shape); i < count; ++i) {
    Data arguments;
    for (Value input : op.getInputs())
      arguments.push_back(e.getElement(input, i));
    FailureOr<Data> yielded = e.run(op.getBody(), arguments);
    if (failed(yielded))
      return failure();
    for (auto [result, datum] : llvm::zip_equal(op.getResults(), *yielded))
      e.getTensor(result).set(i, std::get<APInt>(datum));
  }
  return success();
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

static LogicalResult evaluate(Evaluator &e, scf::ForOp op) {
  // Counting in wider integers, the last step can't wrap.
  unsigned width = e.getScalar(op.getStep()).getBitWidth();
  auto widen = [&](Value value) {
    return op.getUnsignedCmp() ? e.getScalar(value).zext(width + 2)
                               : e.getScalar(value).sext(width + 2);
  };
  APInt end = widen(op.getUpperBound()), step = widen(op.getStep());
  if (!step.isStrictlyPositive())
    return op.emitOpError("expected a positive step, got ")
           << step.getSExtValue();
  Data carried = e.get(op.getInitArgs());
  for (APInt i = widen(op.getLowerBound()); i.slt(end); i += step) {
    carried.insert(carried.begin(), i.trunc(width));
    FailureOr<Data> yielded = e.run(op.getRegion(), carried);
    if (failed(yielded))
      return failure();
    carried = std::move(*yielded);
  }
  return e.define(op.getResults(), carried);
}

static LogicalResult evaluate(Evaluator &e, CheckOp op) {
  if (e.getScalar(op.getCondition()).isOne())
    return success();
  InFlightDiagnostic error = emitError(op.getLoc());
  StringRef text, rest = op.getMessage();
  for (Value value : op.getValues()) {
    std::tie(text, rest) = rest.split("{}");
    error << text << e.getIndex(value);
  }
  return error << rest;
}

/// Runs a region once, for the results of its op.
static LogicalResult enter(Evaluator &e, Region &region) {
  FailureOr<Data> yielded = e.run(region, {});
  return failed(yielded)
             ? failure()
             : e.define(region.getParentOp()->getResults(), *yielded);
}

static LogicalResult evaluate(Evaluator &e, scf::IfOp op) {
  Region &taken = e.getScalar(op.getCondition()).isOne() ? op.getThenRegion()
                                                         : op.getElseRegion();
  return taken.empty() ? success() : enter(e, taken);
}

static LogicalResult evaluate(Evaluator &e, scf::WhileOp op) {
  FailureOr<Data> carried = e.get(op.getInits());
  while (succeeded(carried)) {
    FailureOr<Data> verdict = e.run(op.getBefore(), *carried);
    if (failed(verdict))
      return failure();
    ArrayRef<Datum> forwarded = ArrayRef(*verdict).drop_front();
    if (std::get<APInt>(verdict->front()).isZero())
      return e.define(op.getResults(), forwarded);
    carried = e.run(op.getAfter(), forwarded);
  }
  return failure();
}

//===----------------------------------------------------------------------===//
// Dispatch
//===----------------------------------------------------------------------===//

FailureOr<Data> Evaluator::run(Region &region, ArrayRef<Datum> arguments) {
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
    return selectVectors(*this, select);
  for (OpResult result : op->getResults()) {
    auto [entry, isNew] = functions.try_emplace(result);
    if (isNew)
      entry->second = getScalarFunction(result);
    if (!entry->second)
      break;
    LogicalResult status = applyToElements(*this, result, entry->second);
    if (failed(status) || result == op->getResults().back())
      return status;
  }
  for (auto family : {evaluateMemoryOp, evaluateReduction, evaluateShapeOp})
    if (Outcome outcome = family(*this, op))
      return *outcome;
  return llvm::TypeSwitch<Operation *, LogicalResult>(op)
      .Case<arith::ConstantOp, MapOp, CheckOp, scf::ForOp, scf::IfOp,
            scf::WhileOp>([&](auto known) { return evaluate(*this, known); })
      .Case([&](FusedOp fused) { return enter(*this, fused.getRegion()); })
      .Default([](Operation *unknown) {
        return unknown->emitOpError("is not supported by the reference");
      });
}
