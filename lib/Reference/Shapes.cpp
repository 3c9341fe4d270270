//===- Shapes.cpp - Ops that make, measure and rearrange tensors ----------===//

#include "Evaluator.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace tile;
using namespace tile::reference;

/// The full shape of `type`, with `sizes` for its dynamic extents.
Shape Evaluator::resolveShape(Type type, ValueRange sizes) const {
  Shape shape = getFullShape(type);
  auto next = sizes.begin();
  for (int64_t &extent : shape)
    if (ShapedType::isDynamic(extent))
      extent = getIndex(*next++);
  return shape;
}

LogicalResult Evaluator::evaluateDim(Operation *op) {
  Value source = op->getOperand(0);
  int64_t axis = getIndex(op->getOperand(1));
  int64_t rank = cast<ShapedType>(source.getType()).getRank();
  if (axis < 0 || axis >= rank)
    return op->emitOpError("axis ")
           << axis << " is out of range for rank " << rank;
  return defineIndex(op->getResult(0), getTensor(source).getShape()[axis]);
}

LogicalResult Evaluator::evaluateCast(Operation *op) {
  Value source = op->getOperand(0), result = op->getResult(0);
  Shape expected = getFullShape(result.getType());
  ArrayRef<int64_t> actual = getTensor(source).getShape();
  if (failed(verifyCompatibleShape(expected, actual)))
    return op->emitOpError("expected the shape ")
           << formatShape(expected) << ", got " << formatShape(actual);
  return define(result, get(source));
}

LogicalResult Evaluator::evaluate(IotaOp op) {
  Shape shape = resolveShape(op.getType(), op.getSizes());
  Shape strides = getRowMajorStrides(shape);
  unsigned width = getBitWidth(op.getType().getElementType());
  std::optional<uint64_t> axis = op.getAxis();
  return generate(op, shape, [&](int64_t i) {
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

LogicalResult Evaluator::evaluate(ReshapeOp op) {
  const Tensor &input = getTensor(op.getInput());
  size_t rank = op.getInput().getType().getRank();
  FailureOr<Shape> shape = inferReshape(op, input.getShape().take_front(rank));
  if (failed(shape))
    return failure();
  llvm::append_range(*shape, input.getShape().drop_front(rank));
  return generate(op, *shape, [&](int64_t i) { return input.get(i); });
}

LogicalResult Evaluator::rearrange(Value result, const Tensor &input,
                                   const Shape &shape, const Shape &strides) {
  Odometer source(shape, strides);
  return generate(result, shape, [&](int64_t) {
    APInt element = input.get(source.getOffset());
    source.advance();
    return element;
  });
}

LogicalResult Evaluator::evaluate(BroadcastOp op) {
  const Tensor &input = getTensor(op.getInput());
  Shape shape(input.getShape());
  Shape strides = getRowMajorStrides(shape);
  auto size = op.getSizes().begin();
  for (auto [axis, from, to] : llvm::enumerate(
           op.getInput().getType().getShape(), op.getType().getShape())) {
    if (from != 1)
      continue;
    shape[axis] = ShapedType::isDynamic(to) ? getIndex(*size++) : to;
    strides[axis] = 0;
  }
  return rearrange(op, input, shape, strides);
}

LogicalResult Evaluator::evaluate(TransposeOp op) {
  const Tensor &input = getTensor(op.getInput());
  Shape shape(input.getShape()), before = getRowMajorStrides(shape);
  Shape strides = before;
  for (auto [axis, source] : llvm::enumerate(op.getPermutation())) {
    shape[axis] = input.getShape()[source];
    strides[axis] = before[source];
  }
  return rearrange(op, input, shape, strides);
}

/// The scalars in each element of a tensor: one, unless they are vectors.
static int64_t countLanes(RankedTensorType type) {
  return countElements(getFullShape(type.getElementType()));
}

LogicalResult Evaluator::evaluate(tensor::SplatOp op) {
  int64_t lanes = countLanes(op.getType());
  return generate(
      op, resolveShape(op.getType(), op.getDynamicSizes()),
      [&](int64_t i) { return getElement(op.getInput(), i % lanes); });
}

LogicalResult Evaluator::evaluate(tensor::FromElementsOp op) {
  int64_t lanes = countLanes(op.getType());
  return generate(op, getFullShape(op.getType()), [&](int64_t i) {
    return getElement(op.getElements()[i / lanes], i % lanes);
  });
}

LogicalResult Evaluator::evaluate(tensor::ExtractOp op) {
  const Tensor &source = getTensor(op.getTensor());
  Shape strides = getRowMajorStrides(source.getShape());
  int64_t first = 0;
  bool isInside = true;
  for (auto [index, extent, stride] :
       llvm::zip(op.getIndices(), source.getShape(), strides)) {
    isInside &= getScalar(index).ult(extent);
    first += isInside ? getIndex(index) * stride : 0;
  }
  auto get = [&](int64_t lane) {
    return isInside ? source.get(first + lane)
                    : APInt::getZero(getBitWidth(source.getScalarType()));
  };
  if (!isa<VectorType>(op.getType()))
    return define(op.getResult(), get(0));
  return generate(op, getFullShape(op.getType()), get);
}

LogicalResult Evaluator::evaluate(tensor::ExtractSliceOp op) {
  auto resolve = [&](OpFoldResult given) {
    auto value = dyn_cast<Value>(given);
    return value ? getIndex(value) : *getConstantIntValue(given);
  };
  const Tensor &source = getTensor(op.getSource());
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
  Odometer place(shape, strides);
  for (int axis : llvm::reverse(llvm::seq<int>(op.getSourceType().getRank())))
    if (op.getDroppedDims().test(axis))
      shape.erase(shape.begin() + axis);
  return generate(op, shape, [&](int64_t) {
    APInt element = source.get(start + place.getOffset());
    place.advance();
    return element;
  });
}
