//===- Shapes.cpp - Ops that make, measure and rearrange tensors ----------===//

#include "Evaluator.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tile;
using namespace tile::reference;

/// The full shape of `type`, with `sizes` for its dynamic extents.
static Shape resolveShape(Evaluator &e, Type type, ValueRange sizes) {
  Shape shape = getFullShape(type);
  auto next = sizes.begin();
  for (int64_t &extent : shape)
    if (ShapedType::isDynamic(extent))
      extent = e.getIndex(*next++);
  return shape;
}

static LogicalResult evaluateDim(Evaluator &e, Operation *op) {
  Value source = op->getOperand(0);
  int64_t axis = e.getIndex(op->getOperand(1));
  int64_t rank = cast<ShapedType>(source.getType()).getRank();
  if (axis < 0 || axis >= rank)
    return op->emitOpError("axis ")
           << axis << " is out of range for rank " << rank;
  return e.defineIndex(op->getResult(0), e.getTensor(source).getShape()[axis]);
}

static LogicalResult evaluateCast(Evaluator &e, Operation *op) {
  Value source = op->getOperand(0), result = op->getResult(0);
  Shape expected = getFullShape(result.getType());
  ArrayRef<int64_t> actual = e.getTensor(source).getShape();
  if (failed(verifyCompatibleShape(expected, actual)))
    return op->emitOpError("expected the shape ")
           << formatShape(expected) << ", got " << formatShape(actual);
  return e.define(result, e.get(source));
}

static LogicalResult evaluate(Evaluator &e, IotaOp op) {
  Shape shape = resolveShape(e, op.getType(), op.getSizes());
  Shape strides = getRowMajorStrides(shape);
  unsigned width = getBitWidth(op.getType().getElementType());
  std::optional<uint64_t> axis = op.getAxis();
  return e.generate(op, shape, [&](int64_t i) {
    return APInt(64, axis ? i / strides[*axis] % shape[*axis] : i).trunc(width);
  });
}

/// The extents of a reshape's result, without those of vector elements.
static FailureOr<Shape> inferReshape(ReshapeOp op, ArrayRef<int64_t> input) {
  auto isNotOne = [](int64_t extent) { return extent != 1; };
  ArrayRef<int64_t> from = op.getInput().getType().getShape();
  Shape shape(op.getType().getShape());
  if (llvm::filter_to_vector(from, isNotOne) ==
      llvm::filter_to_vector(shape, isNotOne)) {
    // Only extents of 1 come and go, so the others keep their order.
    size_t next = 0;
    for (int64_t &extent : llvm::make_filter_range(shape, isNotOne)) {
      while (from[next] == 1)
        ++next;
      extent = input[next++];
    }
    return shape;
  }

  int64_t count = countElements(input);
  if (auto *unknown = llvm::find(shape, ShapedType::kDynamic);
      unknown != shape.end()) {
    *unknown = 1;
    *unknown = count / std::max<int64_t>(countElements(shape), 1);
  }
  if (countElements(shape) != count)
    return op.emitOpError("can't arrange ")
           << count << " elements as " << op.getType();
  return shape;
}

static LogicalResult evaluate(Evaluator &e, ReshapeOp op) {
  const Tensor &input = e.getTensor(op.getInput());
  size_t rank = op.getInput().getType().getRank();
  FailureOr<Shape> shape = inferReshape(op, input.getShape().take_front(rank));
  if (failed(shape))
    return failure();
  llvm::append_range(*shape, input.getShape().drop_front(rank));
  return e.generate(op, *shape, [&](int64_t i) { return input.get(i); });
}

static LogicalResult evaluate(Evaluator &e, BroadcastOp op) {
  const Tensor &input = e.getTensor(op.getInput());
  Shape shape(input.getShape());
  Shape strides = getRowMajorStrides(shape);
  auto size = op.getSizes().begin();
  for (auto [axis, from, to] : llvm::enumerate(
           op.getInput().getType().getShape(), op.getType().getShape())) {
    if (from != 1)
      continue;
    shape[axis] = ShapedType::isDynamic(to) ? e.getIndex(*size++) : to;
    strides[axis] = 0;
  }
  Odometer place(shape, strides);
  return e.generate(op, shape,
                    [&](int64_t) { return input.get(place.next()); });
}

static LogicalResult evaluate(Evaluator &e, TransposeOp op) {
  const Tensor &input = e.getTensor(op.getInput());
  Shape shape(input.getShape()), before = getRowMajorStrides(shape);
  Shape strides = before;
  for (auto [axis, source] : llvm::enumerate(op.getPermutation())) {
    shape[axis] = input.getShape()[source];
    strides[axis] = before[source];
  }
  Odometer place(shape, strides);
  return e.generate(op, shape,
                    [&](int64_t) { return input.get(place.next()); });
}

/// The scalars in each element of a tensor: one, unless they are vectors.
static int64_t countLanes(RankedTensorType type) {
  return countElements(getFullShape(type.getElementType()));
}

static LogicalResult evaluate(Evaluator &e, tensor::SplatOp op) {
  int64_t lanes = countLanes(op.getType());
  return e.generate(
      op, resolveShape(e, op.getType(), op.getDynamicSizes()),
      [&](int64_t i) { return e.getElement(op.getInput(), i % lanes); });
}

static LogicalResult evaluate(Evaluator &e, tensor::FromElementsOp op) {
  int64_t lanes = countLanes(op.getType());
  return e.generate(op, getFullShape(op.getType()), [&](int64_t i) {
    return e.getElement(op.getElements()[i / lanes], i % lanes);
  });
}

static LogicalResult evaluate(Evaluator &e, tensor::ExtractOp op) {
  const Tensor &source = e.getTensor(op.getTensor());
  Shape strides = getRowMajorStrides(source.getShape());
  int64_t first = 0;
  bool isInside = true;
  for (auto [index, extent, stride] :
       llvm::zip(op.getIndices(), source.getShape(), strides)) {
    isInside &= e.getScalar(index).ult(extent);
    first += isInside ? e.getIndex(index) * stride : 0;
  }
  auto getLane = [&](int64_t lane) {
    return isInside ? source.get(first + lane)
                    : APInt::getZero(getBitWidth(source.getScalarType()));
  };
  if (!isa<VectorType>(op.getType()))
    return e.define(op.getResult(), getLane(0));
  return e.generate(op, getFullShape(op.getType()), getLane);
}

static LogicalResult evaluate(Evaluator &e, tensor::ExtractSliceOp op) {
  auto resolve = [&](OpFoldResult given) {
    auto value = dyn_cast<Value>(given);
    return value ? e.getIndex(value) : *getConstantIntValue(given);
  };
  const Tensor &source = e.getTensor(op.getSource());
  Shape shape(source.getShape()), strides = getRowMajorStrides(shape);
  int64_t start = 0;
  for (auto [axis, givenFirst, givenSize, givenStep] : llvm::enumerate(
           op.getMixedOffsets(), op.getMixedSizes(), op.getMixedStrides())) {
    int64_t first = resolve(givenFirst), size = resolve(givenSize);
    int64_t step = resolve(givenStep), extent = shape[axis];
    APInt last = APInt(128, step, true) * (APInt(128, size, true) - 1) +
                 APInt(128, first, true);
    if (size != 0 &&
        (size < 0 || first < 0 || first >= extent || last.uge(extent)))
      return op.emitOpError("a slice of ")
             << size << " elements from " << first << ", in steps of " << step
             << ", is out of bounds for extent " << extent;
    shape[axis] = size;
    start += size == 0 ? 0 : first * strides[axis];
    strides[axis] *= size > 1 ? step : 0;
  }
  Odometer place(shape, strides, start);
  for (int axis : llvm::reverse(llvm::seq<int>(op.getSourceType().getRank())))
    if (op.getDroppedDims().test(axis))
      shape.erase(shape.begin() + axis);
  return e.generate(op, shape,
                    [&](int64_t) { return source.get(place.next()); });
}

static LogicalResult evaluate(Evaluator &e, tensor::ConcatOp op) {
  size_t axis = op.getDim();
  Shape shape(e.getTensor(op.getInputs()[0]).getShape());
  shape[axis] = 0;
  for (Value input : op.getInputs()) {
    Shape own(e.getTensor(input).getShape());
    own[axis] = shape[axis] += own[axis];
    if (own != shape)
      return op.emitOpError("expected parts that differ only along axis ")
             << axis;
  }
  if (failed(verifyCompatibleShape(getFullShape(op.getType()), shape)))
    return op.emitOpError("gives the shape ") << formatShape(shape);
  Tensor *result = e.allocate(op, shape);
  if (!result)
    return failure();
  Shape strides = getRowMajorStrides(shape);
  int64_t start = 0;
  for (Value input : op.getInputs()) {
    const Tensor &part = e.getTensor(input);
    Odometer place(part.getShape(), strides, start);
    for (int64_t i = 0; i < part.size(); ++i)
      result->set(place.next(), part.get(i));
    start += part.getShape()[axis] * strides[axis];
  }
  return success();
}

Outcome reference::evaluateShapeOp(Evaluator &e, Operation *op) {
  if (isa<tensor::DimOp, memref::DimOp>(op))
    return evaluateDim(e, op);
  if (isa<tensor::CastOp, ConvertLayoutOp>(op))
    return evaluateCast(e, op);
  return llvm::TypeSwitch<Operation *, Outcome>(op)
      .Case<IotaOp, ReshapeOp, BroadcastOp, TransposeOp, tensor::SplatOp,
            tensor::FromElementsOp, tensor::ExtractOp, tensor::ExtractSliceOp,
            tensor::ConcatOp>([&](auto known) { return evaluate(e, known); })
      .Default(std::nullopt);
}
