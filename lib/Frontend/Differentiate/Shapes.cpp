//===- Shapes.cpp - The gradients of ops that move elements ---------------===//

#include "Frontend/Differentiate/Sweep.h"
#include "Frontend/Slices.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tile;
using namespace tile::gradients;

static LogicalResult reverse(Sweep &sweep, ReshapeOp op, Real gradient) {
  RankedTensorType from = op.getInput().getType();
  if (!canInferReshape(op.getType(), from))
    return refuse(op) << ", as there is no reshape from " << op.getType()
                      << " back to " << from;
  sweep.give(op.getInput(), sweep.e.emit<ReshapeOp>(from, Value(gradient)));
  return success();
}

static LogicalResult reverse(Sweep &sweep, BroadcastOp op, Real gradient) {
  SmallVector<int64_t> stretched;
  for (auto [axis, from, to] : llvm::enumerate(
           op.getInput().getType().getShape(), op.getType().getShape()))
    if (from != to)
      stretched.push_back(axis);
  sweep.give(op.getInput(), gradient.sum(stretched, /*keepdims=*/true));
  return success();
}

static LogicalResult reverse(Sweep &sweep, TransposeOp op, Real gradient) {
  sweep.give(op.getInput(), sweep.e.emit<TransposeOp>(
                                Value(gradient),
                                invertPermutationVector(op.getPermutation())));
  return success();
}

static LogicalResult reverse(Sweep &sweep, tensor::CastOp op, Real gradient) {
  sweep.give(op.getSource(), sweep.e.emit<tensor::CastOp>(
                                 op.getSource().getType(), Value(gradient)));
  return success();
}

static LogicalResult reverse(Sweep &sweep, tensor::SplatOp op, Real gradient) {
  sweep.give(op.getInput(), gradient.total());
  return success();
}

static LogicalResult reverse(Sweep &sweep, tensor::FromElementsOp op,
                             Real gradient) {
  Emitter &e = sweep.e;
  SmallVector<int64_t> strides = computeStrides(op.getType().getShape());
  for (auto [position, element] : llvm::enumerate(op.getElements())) {
    SmallVector<Value> indices;
    for (int64_t index : delinearize(position, strides))
      indices.push_back(e.index(index));
    sweep.give(element, e.emit<tensor::ExtractOp>(Value(gradient), indices));
  }
  return success();
}

static LogicalResult reverse(Sweep &sweep, tensor::ExtractOp op,
                             Real gradient) {
  Emitter &e = sweep.e;
  Real source = sweep.getPrimal(op.getTensor());
  ShapedType type = source.getType();
  if (source.hasVectorElements()) {
    if (!type.hasStaticShape() || type.getNumElements() != 1)
      return refuse(op) << " of one of several vector elements";
    sweep.give(op.getTensor(), e.emit<tensor::SplatOp>(Value(gradient), type));
    return success();
  }

  gradient =
      gradient.spread(source, llvm::to_vector(llvm::seq(type.getRank())));
  Type indices = type.clone(e.getIndexType());
  SmallVector<Value> sizes = getDynamicExtents(e, source);
  for (auto [axis, index] : llvm::enumerate(op.getIndices())) {
    Val position = e.emit<IotaOp>(indices, e.getI64IntegerAttr(axis), sizes);
    Val wanted =
        e.emit<tensor::SplatOp>(sweep.getPrimal(index), indices, sizes);
    gradient = where(eq(position, wanted), gradient, 0);
  }
  sweep.give(op.getTensor(), gradient);
  return success();
}

static LogicalResult reverse(Sweep &sweep, tensor::ExtractSliceOp op,
                             Real gradient) {
  auto getPrimals = [&](ArrayRef<OpFoldResult> numbers) {
    return llvm::map_to_vector(numbers, [&](OpFoldResult number) {
      auto value = dyn_cast<Value>(number);
      return value ? getAsOpFoldResult(sweep.getPrimal(value)) : number;
    });
  };
  FailureOr<Value> whole =
      replaceSlice(Real(sweep.getPrimal(op.getSource())).like(0).get(),
                   gradient.get(), getPrimals(op.getMixedOffsets()),
                   getPrimals(op.getMixedStrides()), op.getDroppedDims(), op);
  if (failed(whole))
    return failure();
  sweep.give(op.getSource(), sweep.e(*whole));
  return success();
}

static LogicalResult reverse(Sweep &sweep, tensor::ConcatOp op, Real gradient) {
  Emitter &e = sweep.e;
  auto axis = static_cast<int64_t>(op.getDim());
  Val first = e.index(0);
  for (Value part : op.getInputs()) {
    Val count = getExtent(e, sweep.getPrimal(part), axis);
    if (!count.is(0))
      sweep.give(
          part, e.emit<tensor::CastOp>(
                    part.getType(), slice(gradient.get(), axis, first, count)));
    first = first + count;
  }
  return success();
}

Verdict gradients::reverseShapeOp(Sweep &sweep, Operation *op) {
  return TypeSwitch<Operation *, Verdict>(op)
      .Case<ReshapeOp, BroadcastOp, TransposeOp, tensor::CastOp,
            tensor::SplatOp, tensor::FromElementsOp, tensor::ExtractOp,
            tensor::ExtractSliceOp, tensor::ConcatOp>([&](auto known) {
        return ::reverse(sweep, known, sweep.getGradient(known));
      })
      .Default(std::nullopt);
}
