//===- Shapes.cpp - A function's extents, as values of its plan -----------===//

#include "Plan/Shapes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tile;

bool tile::isElementwise(Operation *op) {
  return OpTrait::hasElementwiseMappableTraits(op) && isMemoryEffectFree(op) &&
         llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>);
}

bool tile::isUniform(Operation *op) {
  SplatElementsAttr splat;
  return isa<tensor::SplatOp>(op) || matchPattern(op, m_Constant(&splat));
}

DenseElementsAttr tile::getData(Value value) {
  DenseIntOrFPElementsAttr elements;
  bool isData = isa<TensorType>(value.getType()) &&
                matchPattern(value, m_Constant(&elements)) &&
                !elements.isSplat() &&
                elements.getElementType().isIntOrIndexOrFloat();
  return isData ? elements : nullptr;
}

bool tile::runAlike(Operation *a, Operation *b) {
  if (a->getName() != b->getName())
    return !runsAlone(a) && !runsAlone(b);
  if (auto x = dyn_cast<ScanOp>(a), y = dyn_cast<ScanOp>(b); x)
    return x.getExclusive() == y.getExclusive() &&
           x.getReverse() == y.getReverse();
  auto x = dyn_cast<SegmentReduceOp>(a), y = dyn_cast<SegmentReduceOp>(b);
  auto getRows = [](Operation *op) {
    return cast<ShapedType>(op->getResult(0).getType()).getDimSize(0);
  };
  return !x || (x.getIndices() == y.getIndices() &&
                x.getSegments() == y.getSegments() && getRows(a) == getRows(b));
}

bool tile::isPart(Value value) {
  return value.hasOneUse() && isa<tensor::ConcatOp>(*value.user_begin());
}

bool tile::isView(Operation *op) {
  return isa<BroadcastOp, ReshapeOp, TransposeOp, tensor::CastOp,
             tensor::ExtractSliceOp>(op);
}

bool tile::keepsAxes(Operation *op) {
  auto getAxes = [](RankedTensorType type) {
    return llvm::make_filter_range(type.getShape(),
                                   [](int64_t extent) { return extent != 1; });
  };
  auto reshape = dyn_cast<ReshapeOp>(op);
  return reshape && llvm::equal(getAxes(reshape.getInput().getType()),
                                getAxes(reshape.getType()));
}

Value tile::skipViews(Value value) {
  while (value.getDefiningOp() && isView(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

Val Shapes::getExtent(OpFoldResult given) {
  if (std::optional<int64_t> constant = getConstantIntValue(given))
    return e.index(*constant);
  auto size = cast<Value>(given);
  if (Val known = extents.lookup(size))
    return known;
  Operation *op = size.getDefiningOp();
  bool isWide = size.getType().isIndex() || size.getType().isInteger(64);
  Val extent;
  if (!op) {
    extent =
        e(plan.getPlan().getArgument(cast<BlockArgument>(size).getArgNumber()))
            .sext(e.getIndexType());
  } else if (isWide && (isa<arith::IndexCastOp, arith::ExtSIOp>(op) ||
                        (isa<arith::IndexCastUIOp>(op) &&
                         getStorageBytes(op->getOperand(0).getType()) == 8))) {
    extent = getExtent(op->getOperand(0));
  } else if (isWide &&
             isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::DivUIOp,
                 arith::MinSIOp, arith::MaxSIOp>(op)) {
    Value lhs = getExtent(op->getOperand(0)),
          rhs = getExtent(op->getOperand(1));
    OperationState state(op->getLoc(), op->getName(), {lhs, rhs},
                         e.getIndexType());
    extent = e(e.OpBuilder::create(state)->getResult(0));
  } else {
    op->emitOpError("can't give an extent, which must be known at launch; "
                    "compute it from other extents and integer arguments");
    hasFailed = true;
    extent = e.index(0);
  }
  return extents[size] = extent;
}

Vals Shapes::getSizes(RankedTensorType type, ValueRange dynamicSizes) {
  Vals all;
  auto next = dynamicSizes.begin();
  for (int64_t extent : type.getShape())
    all.push_back(ShapedType::isStatic(extent) ? e.index(extent)
                                               : getExtent(*next++));
  for (Val size : all)
    if (!Value(size).getDefiningOp<memref::ExtractStridedMetadataOp>())
      plan.require(size >= 0,
                   {"expected an extent of at least 0, got {}", {size}});
  return all;
}

Val Shapes::getLeader(Val extent) const {
  while (Val next = leaders.lookup(extent))
    extent = next;
  return extent;
}

bool Shapes::areEqual(ArrayRef<Val> a, ArrayRef<Val> b) const {
  return llvm::equal(
      a, b, [&](Val x, Val y) { return isSame(getLeader(x), getLeader(y)); });
}

Vals Shapes::squeeze(ArrayRef<Val> list, ArrayRef<Val> sizes) const {
  Vals kept;
  for (auto [item, size] : llvm::zip_equal(list, sizes))
    if (!getLeader(size).is(1))
      kept.push_back(item);
  return kept;
}

Message Shapes::describeMismatch(size_t axis, Val expected, Val actual) {
  return {"expected operands of one shape, got extents {} and {} along axis " +
              std::to_string(axis),
          {expected, actual}};
}

void Shapes::equate(ArrayRef<Val> expected, ArrayRef<Val> actual) {
  for (auto [axis, a, b] : llvm::enumerate(expected, actual)) {
    Val leader = getLeader(a), follower = getLeader(b);
    if (isSame(leader, follower))
      continue;
    plan.require(eq(a, b), describeMismatch(axis, a, b));
    if (follower.getConstant())
      std::swap(leader, follower);
    leaders[follower] = leader;
  }
}

Vals Shapes::inferCommon(ValueRange operands) {
  std::optional<Vals> common;
  for (Value operand : operands)
    if (isa<TensorType>(operand.getType()))
      equate(common ? *common : common.emplace(of(operand)), of(operand));
  return *common;
}

Vals Shapes::inferReduced(ValueRange operands, ArrayRef<bool> isReduced,
                          bool keepdims) {
  Vals kept;
  for (auto [goes, size] : llvm::zip_equal(isReduced, inferCommon(operands)))
    if (!goes || keepdims)
      kept.push_back(goes ? e.index(1) : size);
  return kept;
}

Vals Shapes::infer(BroadcastOp op) {
  Vals result = of(op.getInput());
  SmallVector<int64_t> stretched(op.getType().getShape());
  ArrayRef<int64_t> from = op.getInput().getType().getShape();
  for (auto [extent, before] : llvm::zip_equal(stretched, from))
    extent = before == 1 ? extent : 1;
  for (auto [axis, size] :
       llvm::enumerate(getSizes(op.getType().clone(stretched), op.getSizes())))
    if (from[axis] == 1)
      result[axis] = size;
  return result;
}

/// Moves what `list` has for each axis through a reshape that keeps the axes.
static Vals moveAxes(ReshapeOp op, ArrayRef<Val> list, Val forOnes) {
  ArrayRef<int64_t> from = op.getInput().getType().getShape();
  size_t next = 0;
  return llvm::map_to_vector<4>(op.getType().getShape(), [&](int64_t extent) {
    while (extent != 1 && from[next] == 1)
      ++next;
    return extent == 1 ? forOnes : list[next++];
  });
}

Vals Shapes::infer(ReshapeOp op) {
  if (keepsAxes(op))
    return moveAxes(op, of(op.getInput()), e.index(1));
  ArrayRef<int64_t> to = op.getType().getShape();
  Vals result = llvm::map_to_vector<4>(to, [&](int64_t extent) {
    return e.index(ShapedType::isStatic(extent) ? extent : 1);
  });
  Val count = plan.product(of(op.getInput()));
  if (const auto *unknown = llvm::find(to, ShapedType::kDynamic);
      unknown != to.end())
    result[unknown - to.begin()] = count / max(plan.product(result), 1);
  plan.require(
      eq(plan.product(result), count),
      {"can't arrange {} elements in the shape of a reshape", {count}});
  return result;
}

Vals Shapes::infer(tensor::ExtractSliceOp op) {
  Vals result;
  for (auto [axis, extent, givenFirst, givenSize, givenStep] :
       llvm::enumerate(of(op.getSource()), op.getMixedOffsets(),
                       op.getMixedSizes(), op.getMixedStrides())) {
    Val first = getExtent(givenFirst), size = getExtent(givenSize);
    Val step = getExtent(givenStep);
    // By division, as a product of the caller's numbers may overflow.
    Val start = min(max(first, 0), extent);
    Val room = select(step < 0, start, extent - 1 - start);
    Val stride = max(max(step, 0 - max(step, -llvm::maxIntN(64))), 1);
    Val isInside = (first >= 0) & (first < extent) & (size > 0);
    isInside = isInside & (eq(step, 0) | (size <= max(room, 0) / stride + 1));
    plan.require(eq(size, 0) | isInside,
                 {"a slice of {} elements from {}, in steps of {}, is out of "
                  "bounds for extent {}",
                  {size, first, step, extent}});
    if (!op.getDroppedDims().test(axis))
      result.push_back(size);
  }
  return result;
}

Vals Shapes::infer(tensor::ConcatOp op) {
  size_t axis = op.getDim();
  Vals result = of(op.getInputs()[0]);
  for (Value part : op.getInputs().drop_front()) {
    Vals own = of(part);
    result[axis] = own[axis] = result[axis] + own[axis];
    equate(result, own);
  }
  return refine(result, op.getType());
}

/// A segment's number has 32 bits in the kernels.
static void limitSegments(PlanBuilder &plan, Val count) {
  plan.require(count <= kMaxCount32,
               {"{} segments are beyond the limit of {}",
                {count, plan.getEmitter().index(kMaxCount32)}});
}

Vals Shapes::infer(SegmentReduceOp op) {
  Vals result = inferCommon(op.getTensors());
  Val indices = of(op.getIndices())[0];
  if (op.getSegments()) {
    plan.require(
        eq(indices, result[0]),
        {"expected {} ids, one for each row, got {}", {result[0], indices}});
    result[0] = getExtent(op.getSegments());
    plan.require(result[0] >= 0,
                 {"expected at least 0 segments, got {}", {result[0]}});
  } else {
    plan.require(indices > 0, {"expected at least one offset", {}});
    result[0] = indices - 1;
  }
  limitSegments(plan, result[0]);
  return refine(result, cast<RankedTensorType>(op.getType(0)));
}

Vals Shapes::infer(SegmentSpreadOp op) {
  Vals result = of(op.getInput());
  Val indices = of(op.getIndices())[0];
  limitSegments(plan, result[0]);
  if (op.getRows())
    plan.require(eq(indices, result[0] + 1),
                 {"expected {} offsets for {} segments, got {}",
                  {result[0] + 1, result[0], indices}});
  result[0] = op.getRows() ? getExtent(op.getRows()) : indices;
  plan.require(result[0] >= 0,
               {"expected at least 0 rows, got {}", {result[0]}});
  return refine(result, op.getType());
}

Vals Shapes::refine(const Vals &found, RankedTensorType type) {
  Vals result = found;
  for (auto [size, extent] : llvm::zip_equal(result, type.getShape()))
    size = ShapedType::isStatic(extent) ? e.index(extent) : size;
  equate(result, found);
  return result;
}

Vals Shapes::infer(Operation *op) {
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  return TypeSwitch<Operation *, Vals>(op)
      .Case<BroadcastOp, ReshapeOp, SegmentReduceOp, SegmentSpreadOp,
            tensor::ConcatOp, tensor::ExtractSliceOp>(
          [&](auto known) { return infer(known); })
      .Case([&](TransposeOp transpose) {
        return Vals(applyPermutation(of(transpose.getInput()),
                                     transpose.getPermutation()));
      })
      .Case([&](tensor::CastOp cast) {
        return refine(of(cast.getSource()), type);
      })
      .Case([&](ReduceOp reduce) {
        return inferReduced(reduce.getTensors(), reduce.getReducedAxes(),
                            reduce.getKeepdims());
      })
      .Case([&](UnroundedSumOp sum) {
        Vals result = inferReduced(Value(sum.getInput()), sum.getReducedAxes(),
                                   /*keepdims=*/false);
        result.insert(result.begin(), e.index(type.getDimSize(0)));
        return result;
      })
      .Case([&](IotaOp iota) { return getSizes(type, iota.getSizes()); })
      .Case([&](tensor::SplatOp splat) {
        return getSizes(type, splat.getDynamicSizes());
      })
      .Default([&](Operation *) {
        return op->getNumOperands() == 0 ? getSizes(type, {})
                                         : inferCommon(op->getOperands());
      });
}

void Shapes::infer(Block &block) {
  for (Operation &op : block) {
    e.setLoc(op.getLoc());
    if (auto dim = dyn_cast<tensor::DimOp>(op)) {
      extents[dim] = of(dim.getSource())[*dim.getConstantIndex()];
      plan.map(dim, extents[dim]);
    } else if (auto check = dyn_cast<CheckOp>(op)) {
      hasFailed |= failed(
          plan.adopt(check, [&](Value value) { return getExtent(value); }));
    } else if (auto fused = dyn_cast<FusedOp>(op)) {
      infer(*fused.getBody());
      for (auto [result, yielded] : llvm::zip_equal(
               op.getResults(), fused.getBody()->back().getOperands()))
        sizes[result] = Vals(of(yielded));
    } else if (llvm::any_of(op.getResultTypes(), llvm::IsaPred<TensorType>)) {
      Vals shape = infer(&op);
      for (Value result : op.getResults())
        sizes[result] = shape;
    }
  }
}

LogicalResult Shapes::infer(func::FuncOp function) {
  for (BlockArgument argument : function.getArguments())
    if (isa<TensorType>(argument.getType()))
      sizes[argument] = plan.getArgument(argument.getArgNumber()).sizes;
  infer(function.front());
  return failure(hasFailed);
}

Tensor Shapes::getPositions(IotaOp op) {
  Tensor tensor = plan.getPositions(op.getType().getElementType(), of(op));
  if (std::optional<uint64_t> axis = op.getAxis()) {
    tensor.span = tensor.sizes[*axis];
    llvm::fill(tensor.strides, e.index(0));
    tensor.strides[*axis] = e.index(1);
  }
  return tensor;
}

Tensor Shapes::apply(Operation *op, Tensor tensor) {
  const Vals &result = of(op->getResult(0));
  TypeSwitch<Operation *>(op)
      .Case([&](BroadcastOp broadcast) {
        for (auto [stride, extent] : llvm::zip_equal(
                 tensor.strides, broadcast.getInput().getType().getShape()))
          stride = extent == 1 ? e.index(0) : stride;
      })
      .Case([&](TransposeOp transpose) {
        if (tensor.depths.empty())
          tensor.depths = llvm::to_vector(llvm::seq<int64_t>(result.size()));
        tensor.depths =
            applyPermutation(tensor.depths, transpose.getPermutation());
        tensor.strides =
            applyPermutation(tensor.strides, transpose.getPermutation());
      })
      .Case([&](ReshapeOp reshape) {
        tensor.depths.clear();
        if (keepsAxes(reshape)) {
          tensor.strides = moveAxes(reshape, tensor.strides, e.index(0));
          return;
        }
        tensor.bases.push_back({tensor.offset, tensor.sizes, tensor.strides});
        tensor.offset = e.index(0);
        tensor.strides = plan.getDenseStrides(result);
      })
      .Case([&](tensor::ExtractSliceOp slice) {
        Vals strides;
        for (auto [axis, stride, first, step] :
             llvm::enumerate(tensor.strides, slice.getMixedOffsets(),
                             slice.getMixedStrides())) {
          tensor.offset = tensor.offset + getExtent(first) * stride;
          if (!slice.getDroppedDims().test(axis))
            strides.push_back(stride * getExtent(step));
        }
        if (strides.size() != tensor.strides.size())
          tensor.depths.clear();
        tensor.strides = strides;
      });
  tensor.sizes = result;
  return tensor;
}
