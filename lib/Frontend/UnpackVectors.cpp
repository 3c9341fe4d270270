//===- UnpackVectors.cpp - Vector elements as trailing axes ---------------===//

#include "Support/Emitter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "tile/Conversion/Passes.h"
#include "tile/Dialect/TileOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace tile {
#define GEN_PASS_DEF_UNPACKVECTORSPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;

namespace {

using Shape = SmallVector<int64_t>;

/// `type` itself, or its elements, if that is a vector.
VectorType findVector(Type type) {
  if (isa<RankedTensorType, MemRefType>(type))
    type = getElementTypeOrSelf(type);
  return dyn_cast<VectorType>(type);
}

ArrayRef<int64_t> getShape(Value value) {
  return cast<ShapedType>(value.getType()).getShape();
}

/// Repeats `value` along new leading axes. `sizes` are the dynamic ones.
Val repeat(Val value, ArrayRef<int64_t> shape, ValueRange sizes = {}) {
  Shape narrow(shape.size() - getShape(value).size(), 1);
  llvm::append_range(narrow, getShape(value));
  return value.getEmitter().emit<BroadcastOp>(
      RankedTensorType::get(shape, value.getElementType()),
      reshape(value, narrow), sizes);
}

/// Repeats `value` along new trailing axes.
Val spread(Val value, ArrayRef<int64_t> shape) {
  Shape narrow(getShape(value));
  narrow.resize(shape.size(), 1);
  return value.getEmitter().emit<BroadcastOp>(
      RankedTensorType::get(shape, value.getElementType()),
      reshape(value, narrow), ValueRange());
}

/// Changes every type in place, and then mends the ops that name axes.
class Unpacker {
public:
  LogicalResult run(FunctionOpInterface function);

private:
  LogicalResult unpackType(Value value);
  /// The axes that `value` had before it was unpacked.
  int64_t getOuterRank(Value value) const {
    return std::ssize(getShape(value)) - vectors.at(value).getRank();
  }

  LogicalResult mend(Operation *op);
  void mendPadding(Emitter &e, LoadOp op);
  Value takeVectors(Value source, Val indices, Value result);
  Value extractVector(Emitter &e, tensor::ExtractOp op);

  /// The vector type in each value that had one.
  DenseMap<Value, VectorType> vectors;
};

} // namespace

LogicalResult Unpacker::unpackType(Value value) {
  Type type = value.getType();
  VectorType vector = findVector(type);
  if (!vector)
    return success();
  if (vector.isScalable())
    return emitError(value.getLoc(), "expected vectors of a fixed size, got ")
           << vector;
  Shape shape(type == vector ? ArrayRef<int64_t>() : getShape(value));
  llvm::append_range(shape, vector.getShape());
  if (std::ssize(shape) > kMaxRank)
    return emitError(value.getLoc())
           << type << " has " << shape.size()
           << " axes, counting its vectors', beyond the limit of " << kMaxRank;
  vectors[value] = vector;
  // A launch takes a memref of any layout, whatever its type says.
  if (isa<MemRefType>(type))
    value.setType(MemRefType::get(shape, vector.getElementType()));
  else
    value.setType(RankedTensorType::get(shape, vector.getElementType()));
  return success();
}

/// A load pads with one scalar, so other vectors are selected afterwards.
void Unpacker::mendPadding(Emitter &e, LoadOp op) {
  Val padding = e(Value(op.getPadding()));
  SplatElementsAttr splat;
  if (matchPattern(Value(padding), m_Constant(&splat)))
    return op.getPaddingMutable().assign(
        e.constant(splat.getElementType(), splat.getSplatValue<TypedAttr>()));

  op.getPaddingMutable().clear();
  ArrayRef<int64_t> shape = getShape(op);
  Val isInside = e.splat(e.boolean(true), op.getType());
  for (int64_t axis : llvm::seq(getOuterRank(op)))
    isInside =
        isInside & lessUnsigned(e.iota(shape, axis) + e(op.getOffsets()[axis]),
                                e.emit<memref::DimOp>(op.getMemref(), axis));
  Val padded = repeat(padding, shape);
  e.setInsertionPointAfter(op);
  auto select = arith::SelectOp::create(e, isInside, op, padded);
  op.getResult().replaceAllUsesExcept(select, select);
  vectors[select] = vectors.lookup(op);
}

/// The vectors of `source` at row-major `indices`, in the shape of `result`.
Value Unpacker::takeVectors(Value source, Val indices, Value result) {
  Emitter &e = indices.getEmitter();
  ArrayRef<int64_t> shape = getShape(result);
  int64_t lanes = vectors.at(source).getNumElements();
  Val positions = e.emit<IotaOp>(RankedTensorType::get(shape, e.getIndexType()),
                                 IntegerAttr(), ValueRange());
  return TakeOp::create(e, result.getType(), source,
                        spread(indices, shape) * lanes + positions % lanes);
}

Value Unpacker::extractVector(Emitter &e, tensor::ExtractOp op) {
  Value source = op->getOperand(0), result = op->getResult(0);
  Val flat = e.index(0);
  int64_t count = 1;
  for (auto [index, extent] : llvm::zip(op.getIndices(), getShape(source))) {
    flat = flat * extent + e(index);
    count *= extent;
  }
  if (count == 0)
    return arith::ConstantOp::create(e, e.getZeroAttr(result.getType()));
  // A stray index must not reach beyond the tile's copy in workgroup memory.
  flat = e.emit<arith::MinUIOp>(flat, e.index(count - 1));
  return takeVectors(
      source, e.splat(flat, RankedTensorType::get({}, flat.getType())), result);
}

LogicalResult Unpacker::mend(Operation *op) {
  Emitter e(op->getLoc(), OpBuilder(op));
  auto replace = [&](Value value) {
    Value result = op->getResult(0);
    VectorType vector = vectors.at(result);
    vectors.erase(result);
    vectors[value] = vector;
    IRRewriter(op).replaceOp(op, value);
  };
  auto addOffsets = [&](auto access) {
    access.getOffsetsMutable().append(SmallVector<Value>(
        vectors.at(access.getMemref()).getRank(), e.index(0)));
  };
  bool isKnown = true;
  TypeSwitch<Operation *>(op)
      .Case([&](ReduceOp reduce) {
        int64_t rank = getOuterRank(reduce.getInputs()[0]);
        auto axes = llvm::to_vector(llvm::seq(rank));
        if (ArrayAttr named = reduce.getAxisAttr())
          axes = llvm::map_to_vector(
              named.getAsRange<IntegerAttr>(),
              [&](IntegerAttr axis) { return (axis.getInt() + rank) % rank; });
        reduce.setAxisAttr(e.getI64ArrayAttr(axes));
      })
      .Case([&](TransposeOp transpose) {
        Shape permutation(transpose.getPermutation());
        llvm::append_range(permutation,
                           llvm::seq(std::ssize(permutation),
                                     std::ssize(getShape(transpose))));
        transpose.setPermutation(permutation);
      })
      .Case([&](LoadOp load) {
        addOffsets(load);
        if (load.getPadding())
          mendPadding(e, load);
      })
      .Case<StoreOp, AtomicAddOp>(addOffsets)
      .Case([&](TakeOp take) {
        replace(
            takeVectors(take.getSource(), e(Value(take.getIndices())), take));
      })
      .Case([&](tensor::ExtractOp extract) {
        isKnown = isa<KernelOp>(op->getParentOfType<FunctionOpInterface>());
        if (isKnown)
          replace(extractVector(e, extract));
      })
      .Case([&](tensor::SplatOp splat) {
        replace(repeat(e(op->getOperand(0)), getShape(splat),
                       splat.getDynamicSizes()));
      })
      .Case([&](arith::ConstantOp constant) {
        auto elements = dyn_cast<DenseIntOrFPElementsAttr>(constant.getValue());
        isKnown = elements && isa<VectorType>(elements.getType());
        if (isKnown)
          constant.setValueAttr(
              elements.reshape(cast<ShapedType>(constant.getType())));
      })
      .Case([&](arith::SelectOp select) {
        if (isa<RankedTensorType>(select.getCondition().getType()))
          select.getConditionMutable().assign(
              spread(e(select.getCondition()), getShape(select)));
      })
      .Case<ReshapeOp, BroadcastOp, PrintOp, memref::DimOp, tensor::DimOp,
            tensor::CastOp, func::ReturnOp, scf::ForOp, scf::IfOp, scf::WhileOp,
            scf::YieldOp, scf::ConditionOp>([](auto) {})
      .Default([&](Operation *) {
        isKnown = op->hasTrait<OpTrait::Tensorizable>();
      });
  if (!isKnown)
    return emitError(op->getLoc(), "'")
           << op->getName() << "' on vectors can't be compiled";
  return success();
}

LogicalResult Unpacker::run(FunctionOpInterface function) {
  SmallVector<Value> values;
  function->walk([&](Block *block) {
    llvm::append_range(values, block->getArguments());
    for (Operation &op : *block)
      llvm::append_range(values, op.getResults());
  });
  for (Value value : values)
    if (failed(unpackType(value)))
      return failure();
  if (vectors.empty())
    return success();

  SmallVector<Operation *> ops;
  function->walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto isUnpacked = [&](Value value) { return vectors.contains(value); };
    if (llvm::any_of(op->getOperands(), isUnpacked) ||
        llvm::any_of(op->getResults(), isUnpacked))
      ops.push_back(op);
  });
  for (Operation *op : ops)
    if (failed(mend(op)))
      return failure();
  Block &body = function.front();
  function.setType(FunctionType::get(function.getContext(),
                                     body.getArgumentTypes(),
                                     body.getTerminator()->getOperandTypes()));
  return success();
}

namespace {
struct UnpackVectorsPass
    : tile::impl::UnpackVectorsPassBase<UnpackVectorsPass> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<FunctionOpInterface>())
      if (isa<func::FuncOp, KernelOp>(*function) &&
          function.getFunctionBody().hasOneBlock() &&
          failed(Unpacker().run(function)))
        signalPassFailure();
  }
};
} // namespace
