//===- Interfaces.cpp - What upstream's passes ask of the ops -------------===//

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "tile/Dialect/TileOps.h"

using namespace mlir;
using namespace tile;

using Sizes = SmallVector<OpFoldResult>;

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

/// Takes an item for each axis of the input, and gives one for each of the
/// result's.
static Sizes toResultAxes(ReduceOp op, ArrayRef<OpFoldResult> all,
                          int64_t ofKeptOne) {
  Sizes kept;
  for (auto [item, isReduced] : llvm::zip_equal(all, op.getReducedAxes()))
    if (!isReduced || op.getKeepdims())
      kept.push_back(isReduced ? Builder(op).getIndexAttr(ofKeptOne) : item);
  return kept;
}

static Sizes getSizes(OpBuilder &builder, Value tensor) {
  return tensor::getMixedSizes(builder, tensor.getLoc(), tensor);
}

LogicalResult ReduceOp::reifyResultShapes(OpBuilder &builder,
                                          ReifiedRankedShapedTypeDims &shapes) {
  shapes.assign(getNumResults(),
                toResultAxes(*this, ::getSizes(builder, getInputs()[0]), 1));
  return success();
}

LogicalResult
SoftmaxOp::reifyResultShapes(OpBuilder &builder,
                             ReifiedRankedShapedTypeDims &shapes) {
  shapes = {::getSizes(builder, getInput())};
  return success();
}

LogicalResult IotaOp::reifyResultShapes(OpBuilder &builder,
                                        ReifiedRankedShapedTypeDims &shapes) {
  shapes = {getMixedValues(getType().getShape(), getSizes(), builder)};
  return success();
}

LogicalResult
TransposeOp::reifyResultShapes(OpBuilder &builder,
                               ReifiedRankedShapedTypeDims &shapes) {
  shapes = {
      applyPermutation(::getSizes(builder, getInput()), getPermutation())};
  return success();
}

LogicalResult
BroadcastOp::reifyResultShapes(OpBuilder &builder,
                               ReifiedRankedShapedTypeDims &shapes) {
  shapes = {::getSizes(builder, getInput())};
  ValueRange given = getSizes();
  for (auto [size, from, to] : llvm::zip_equal(
           shapes[0], getInput().getType().getShape(), getType().getShape())) {
    if (ShapedType::isStatic(to)) {
      size = builder.getIndexAttr(to);
    } else if (from == 1) {
      size = given.front();
      given = given.drop_front();
    }
  }
  return success();
}

/// Either only extents of 1 come and go, or one extent takes what is left.
LogicalResult
ReshapeOp::reifyResultShapes(OpBuilder &builder,
                             ReifiedRankedShapedTypeDims &shapes) {
  Sizes from = ::getSizes(builder, getInput());
  SmallVector<Value> dynamic;
  if (getType().getNumDynamicDims() == 1) {
    int64_t others = llvm::product_of(
        llvm::make_filter_range(getType().getShape(), ShapedType::isStatic));
    auto toValue = [&](OpFoldResult size) {
      return getValueOrCreateConstantIndexOp(builder, getLoc(), size);
    };
    Value count = toValue(builder.getIndexAttr(1));
    for (OpFoldResult size : from)
      count =
          builder.createOrFold<arith::MulIOp>(getLoc(), count, toValue(size));
    dynamic.push_back(builder.createOrFold<arith::DivUIOp>(
        getLoc(), count,
        toValue(builder.getIndexAttr(std::max<int64_t>(others, 1)))));
  } else {
    dynamic = decomposeMixedValues(from).second;
  }
  shapes = {getMixedValues(getType().getShape(), dynamic, builder)};
  return success();
}

//===----------------------------------------------------------------------===//
// Speculation and tiling
//===----------------------------------------------------------------------===//

/// A launch refuses an arg kind's empty line, and operands of unequal extents.
Speculation::Speculatability ReduceOp::getSpeculatability() {
  bool mayRefuse = (isArgKind() || getTensors().size() > 1) &&
                   !getInputType().hasStaticShape();
  return mayRefuse ? Speculation::NotSpeculatable
                   : Speculation::RecursivelySpeculatable;
}

SmallVector<utils::IteratorType> ReduceOp::getLoopIteratorTypes() {
  return llvm::map_to_vector(getReducedAxes(), [](bool isReduced) {
    return isReduced ? utils::IteratorType::reduction
                     : utils::IteratorType::parallel;
  });
}

SmallVector<Range> ReduceOp::getIterationDomain(OpBuilder &builder) {
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPoint(*this);
  return llvm::map_to_vector(
      ::getSizes(builder, getInputs()[0]), [&](OpFoldResult size) {
        return Range{builder.getIndexAttr(0), size, builder.getIndexAttr(1)};
      });
}

/// A finished result can't be merged, so each tile has whole lines.
FailureOr<TilingResult>
ReduceOp::getTiledImplementation(OpBuilder &builder,
                                 ArrayRef<OpFoldResult> offsets,
                                 ArrayRef<OpFoldResult> sizes) {
  for (auto [axis, isReduced, offset, size, extent] : llvm::enumerate(
           getReducedAxes(), offsets, sizes, getInputType().getShape())) {
    bool isWhole = isZeroInteger(offset) && getConstantIntValue(size).value_or(
                                                ShapedType::kDynamic) == extent;
    if (isReduced && !isWhole)
      return emitOpError("can't be tiled along the reduced axis ") << axis;
  }
  TilingResult tiled;
  SmallVector<Value> slices;
  for (Value tensor : getTensors()) {
    slices.push_back(tensor::ExtractSliceOp::create(
        builder, getLoc(), tensor, offsets, sizes,
        Sizes(sizes.size(), builder.getIndexAttr(1))));
    tiled.generatedSlices.push_back(slices.back().getDefiningOp());
  }
  Operation *copy = tiled.tiledOps.emplace_back(builder.clone(**this));
  copy->setOperands(slices);
  SmallVector<int64_t> shape =
      decomposeMixedValues(toResultAxes(*this, sizes, 1)).first;
  for (Value result : copy->getResults()) {
    result.setType(cast<RankedTensorType>(result.getType()).clone(shape));
    tiled.tiledValues.push_back(result);
  }
  return tiled;
}

LogicalResult ReduceOp::getResultTilePosition(OpBuilder &, unsigned,
                                              ArrayRef<OpFoldResult> offsets,
                                              ArrayRef<OpFoldResult> sizes,
                                              Sizes &resultOffsets,
                                              Sizes &resultSizes) {
  resultOffsets = toResultAxes(*this, offsets, 0);
  resultSizes = toResultAxes(*this, sizes, 1);
  return success();
}

FailureOr<TilingResult>
ReduceOp::generateResultTileValue(OpBuilder &builder, unsigned resultNumber,
                                  ArrayRef<OpFoldResult> offsets,
                                  ArrayRef<OpFoldResult> sizes) {
  Sizes allSizes = ::getSizes(builder, getInputs()[0]);
  Sizes allOffsets(allSizes.size(), builder.getIndexAttr(0));
  size_t next = 0;
  for (auto [axis, isReduced] : llvm::enumerate(getReducedAxes())) {
    if (!isReduced)
      std::tie(allOffsets[axis], allSizes[axis]) =
          std::pair(offsets[next], sizes[next]);
    next += !isReduced || getKeepdims();
  }
  FailureOr<TilingResult> tiled =
      getTiledImplementation(builder, allOffsets, allSizes);
  if (succeeded(tiled))
    tiled->tiledValues = {tiled->tiledValues[resultNumber]};
  return tiled;
}
