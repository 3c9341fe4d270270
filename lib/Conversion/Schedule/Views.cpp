//===- Views.cpp - Shape ops on whole tensors -----------------------------===//

#include "Conversion/Schedule/Scheduler.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace tile;

constexpr int64_t kIotaTile = 256;

/// One of the function's integers, as a value of the plan.
Val Scheduler::getExtent(Value size) {
  if (Val known = extents.lookup(size))
    return known;
  Operation *op = size.getDefiningOp();
  bool isWide = size.getType().isIndex() || size.getType().isInteger(64);
  Val extent;
  if (std::optional<int64_t> constant = getConstantIntValue(size)) {
    extent = e.index(*constant);
  } else if (!op) {
    extent =
        e(plan.getPlan().getArgument(cast<BlockArgument>(size).getArgNumber()))
            .sext(e.getIndexType());
  } else if (isWide && isa<arith::IndexCastOp, arith::ExtSIOp>(op)) {
    extent = getExtent(op->getOperand(0));
  } else if (isWide && isa<arith::AddIOp, arith::SubIOp, arith::MulIOp,
                           arith::MinSIOp, arith::MaxSIOp>(op)) {
    Value lhs = getExtent(op->getOperand(0)),
          rhs = getExtent(op->getOperand(1));
    OperationState state(op->getLoc(), op->getName(), {lhs, rhs},
                         e.getIndexType());
    extent = e(e.OpBuilder::create(state)->getResult(0));
  } else {
    op->emitOpError("can't give an extent, which must be known at launch");
    hasFailed = true;
    extent = e.index(0);
  }
  return extents[size] = extent;
}

Vals Scheduler::getSizes(RankedTensorType type, ValueRange dynamicSizes) {
  Vals sizes;
  auto next = dynamicSizes.begin();
  for (int64_t extent : type.getShape())
    sizes.push_back(ShapedType::isStatic(extent) ? e.index(extent)
                                                 : getExtent(*next++));
  for (Val size : sizes)
    plan.require(size >= 0,
                 {"expected an extent of at least 0, got {}", {size}});
  return sizes;
}

Tensor Scheduler::getInMemory(Value tensor, bool needsDense) {
  auto known = inMemory.find(tensor);
  if (known != inMemory.end() && (!needsDense || known->second.isDense().is(1)))
    return known->second;
  Tensor copy;
  scheduleCopy(tensor, "temporary", [&](ArrayRef<Val> sizes, Type bits) {
    return copy = plan.allocate(bits, sizes);
  });
  return inMemory[tensor] = copy;
}

/// One line of positions is written, and is repeated along the other axes.
Tensor Scheduler::view(IotaOp op) {
  Vals sizes = getSizes(op.getType(), op.getSizes());
  std::optional<uint64_t> axis = op.getAxis();
  Type element = op.getType().getElementType();
  Tensor tensor = plan.allocate(element, axis ? Vals{sizes[*axis]} : sizes);
  auto write = [&](Emitter &inner, Val group) {
    Val positions = inner.iota(kIotaTile, 0) + group * kIotaTile;
    ScatterOp::create(inner, positions.zext(element), tensor.buffer, positions,
                      positions < tensor.span);
  };
  plan.addStep("iota", [&] {
    plan.addVariant("thread", e.boolean(true), {"it only counts", {}}, [&] {
      plan.requireIndexable(tensor.span, plan.getTarget().getIndexBits());
      plan.addDispatch(ceilDiv(tensor.span, kIotaTile), write);
    });
  });
  if (axis) {
    tensor.sizes = sizes;
    tensor.strides.assign(sizes.size(), e.index(0));
    tensor.strides[*axis] = e.index(1);
  }
  return tensor;
}

Tensor Scheduler::view(BroadcastOp op) {
  Tensor tensor = getInMemory(op.getInput());
  SmallVector<int64_t> stretched(op.getType().getShape());
  ArrayRef<int64_t> from = op.getInput().getType().getShape();
  for (auto [extent, before] : llvm::zip_equal(stretched, from))
    extent = before == 1 ? extent : 1;
  for (auto [axis, size] :
       llvm::enumerate(getSizes(op.getType().clone(stretched), op.getSizes())))
    if (from[axis] == 1) {
      tensor.sizes[axis] = size;
      tensor.strides[axis] = e.index(0);
    }
  return tensor;
}

Tensor Scheduler::view(TransposeOp op) {
  Tensor tensor = getInMemory(op.getInput());
  for (Vals *list : {&tensor.sizes, &tensor.strides})
    *list = applyPermutation(*list, op.getPermutation());
  return tensor;
}

Tensor Scheduler::view(ReshapeOp op) {
  ArrayRef<int64_t> from = op.getInput().getType().getShape(),
                    to = op.getType().getShape();
  auto isNotOne = [](int64_t extent) { return extent != 1; };
  bool keepsAxes = llvm::equal(llvm::make_filter_range(from, isNotOne),
                               llvm::make_filter_range(to, isNotOne));
  Tensor source = getInMemory(op.getInput(), /*needsDense=*/!keepsAxes);
  Tensor tensor = source;
  tensor.sizes = llvm::map_to_vector<4>(to, [&](int64_t extent) {
    return e.index(ShapedType::isStatic(extent) ? extent : 1);
  });
  tensor.strides.assign(to.size(), e.index(0));
  if (keepsAxes) {
    const int64_t *next = from.begin();
    for (auto [extent, size, stride] :
         llvm::zip_equal(to, tensor.sizes, tensor.strides)) {
      if (extent == 1)
        continue;
      next = std::find_if(next, from.end(), isNotOne);
      size = source.sizes[next - from.begin()];
      stride = source.strides[next++ - from.begin()];
    }
    return tensor;
  }
  Val count = plan.product(source.sizes);
  if (const auto *unknown = llvm::find(to, ShapedType::kDynamic);
      unknown != to.end())
    tensor.sizes[unknown - to.begin()] =
        count / max(plan.product(tensor.sizes), 1);
  plan.require(
      eq(plan.product(tensor.sizes), count),
      {"can't arrange {} elements in the shape of a reshape", {count}});
  for (auto [axis, stride] : llvm::enumerate(tensor.strides))
    stride = plan.product(ArrayRef(tensor.sizes).drop_front(axis + 1));
  return tensor;
}
