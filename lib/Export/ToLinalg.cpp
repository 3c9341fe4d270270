//===- ToLinalg.cpp - From ops on whole tensors to linalg -----------------===//
//
// A reduction's loop merges what its `Combiner` lifts, so each kind means here
// what it means on a device.
//
//===----------------------------------------------------------------------===//

#include "Export/Lowering.h"
#include "Frontend/Statistics/Statistics.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "tile/Conversion/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

namespace tile {
#define GEN_PASS_DEF_TOLINALGPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;

/// Upstream's ops have every type, and IEEE 754's arithmetic.
constexpr StringLiteral kUpstream =
    "#tile.target<backend = \"cpu\", vector_bytes = 16, index_bits = 64, "
    "native = "
    "f64|i64|subnormals|narrow_types|float_min_max|math_library>";

static RankedTensorType getType(Value tensor) {
  return cast<RankedTensorType>(tensor.getType());
}

LinalgLowering::Sizes LinalgLowering::getResultSizes() {
  ReifiedRankedShapedTypeDims shapes;
  if (succeeded(reifyResultShapes(e, op, shapes)))
    return shapes[0];
  return tensor::getMixedSizes(e, e.getLoc(), op->getOperands().back());
}

Vals LinalgLowering::loop(ValueRange inputs, ValueRange outputs,
                          SmallVector<AffineMap> maps, ArrayRef<bool> isReduced,
                          Body body) {
  maps.resize(inputs.size() + outputs.size(), AffineMap(maps.back()));
  auto iterators = llvm::map_to_vector(isReduced, [](bool goes) {
    return goes ? utils::IteratorType::reduction
                : utils::IteratorType::parallel;
  });
  auto generic = linalg::GenericOp::create(
      e, outputs.getTypes(), inputs, outputs, maps, iterators,
      [&](OpBuilder &inside, Location, ValueRange arguments) {
        OpBuilder::InsertionGuard guard(e);
        e.setInsertionPointToEnd(inside.getBlock());
        linalg::YieldOp::create(e, toValues(body(e(arguments))));
      });
  return e(generic.getResults());
}

Vals LinalgLowering::map(ValueRange inputs, Body body, AffineMap from) {
  int64_t rank = getType(op->getResult(0)).getRank();
  AffineMap same = e.getMultiDimIdentityMap(rank);
  auto maps = llvm::map_to_vector(inputs, [&](Value input) {
    return !isa<TensorType>(input.getType())
               ? AffineMap::get(rank, 0, e.getContext())
           : from ? from
                  : same;
  });
  maps.push_back(same);
  auto outputs = llvm::map_to_vector(op->getResults(), [&](Value result) {
    return makeEmpty(getElementTypeOrSelf(result));
  });
  return loop(inputs, outputs, maps, SmallVector<bool>(rank),
              [&](Vals arguments) {
                arguments.truncate(inputs.size());
                return body(arguments);
              });
}

/// In a body: the row-major position over the loops that count.
Val LinalgLowering::getFlatIndex(ArrayRef<OpFoldResult> sizes,
                                 ArrayRef<bool> counts) {
  Val index = e.index(0);
  for (auto [axis, size, isCounted] : llvm::enumerate(sizes, counts))
    if (isCounted) {
      index = index * e(getValueOrCreateConstantIndexOp(e, e.getLoc(), size));
      index = index + e.emit<linalg::IndexOp>(axis);
    }
  return index;
}

/// A loop may be one chain of any length, so `f64` stands in for levels.
void LinalgLowering::chooseCombiner() {
  auto target = cast<TargetAttr>(parseAttribute(kUpstream, e.getContext()));
  Reduction r = cast<ReductionOpInterface>(op).getReduction();
  if (Combiner::get(r, target, 64)->needsLevels())
    r.resultType = e.getF64Type();
  combiner = Combiner::get(r, target, 64);
}

SmallVector<Value> LinalgLowering::makeStates(ArrayRef<OpFoldResult> sizes) {
  return llvm::map_to_vector(combiner->getNeutral(), [&](TypedAttr value) {
    Value neutral = e.constant(value.getType(), value);
    Value empty = e.emit<tensor::EmptyOp>(sizes, value.getType());
    return Value(linalg::FillOp::create(e, neutral, empty).getResult(0));
  });
}

Vals LinalgLowering::finish(const State &state, Val isEmpty) {
  Vals results = combiner->finishOrEmpty(state, isEmpty);
  if (Type type = getElementTypeOrSelf(op->getResult(0));
      results[0].getType() != type)
    results[0] = e.emit<arith::TruncFOp>(type, results[0]);
  return results;
}

/// One loop nest brings the lines to their states, and another finishes them.
Vals LinalgLowering::lower(ReduceOp reduce) {
  SmallVector<bool> isReduced = reduce.getReducedAxes();
  Sizes sizes = tensor::getMixedSizes(e, e.getLoc(), reduce.getInputs()[0]),
        keptSizes;
  SmallVector<AffineExpr> kept, keptOfResult;
  Val isEmpty = e.boolean(false);
  for (auto [axis, size, goes] : llvm::enumerate(sizes, isReduced)) {
    if (goes) {
      isEmpty = isEmpty |
                eq(e(getValueOrCreateConstantIndexOp(e, e.getLoc(), size)), 0);
      continue;
    }
    keptOfResult.push_back(
        e.getAffineDimExpr(reduce.getKeepdims() ? axis : kept.size()));
    kept.push_back(e.getAffineDimExpr(axis));
    keptSizes.push_back(size);
  }
  if (reduce.isArgKind() && !isEmpty.is(0))
    cf::AssertOp::create(e, isEmpty ^ 1,
                         "'" + stringifyKind(reduce.getKind()).str() +
                             "' of an empty axis has no result");
  size_t count = reduce.getTensors().size();
  SmallVector<AffineMap> maps(count, e.getMultiDimIdentityMap(sizes.size()));
  maps.push_back(AffineMap::get(sizes.size(), 0, kept, e.getContext()));
  Vals states =
      loop(reduce.getTensors(), makeStates(keptSizes), maps, isReduced,
           [&](ArrayRef<Val> all) {
             State lifted = combiner->lift(all.take_front(count), [&] {
               return getFlatIndex(sizes, isReduced);
             });
             return combiner->merge(State(all.drop_front(count)), lifted);
           });
  return map(
      toValues(states),
      [&](const State &state) { return finish(state, isEmpty); },
      AffineMap::get(reduce.getResultType().getRank(), 0, keptOfResult,
                     e.getContext()));
}

/// It goes through one axis.
Vals LinalgLowering::lower(ReshapeOp reshape) {
  RankedTensorType to = reshape.getType();
  auto getGroups = [](RankedTensorType type) {
    return SmallVector<ReassociationIndices>(
        type.getRank() != 0, llvm::to_vector<2>(llvm::seq(type.getRank())));
  };
  auto getFlat = [](RankedTensorType type) {
    return type.clone(type.hasStaticShape() ? type.getNumElements()
                                            : ShapedType::kDynamic);
  };
  Value tensor = reshape.getInput();
  RankedTensorType from = getType(tensor);
  if (from.getRank() == 0)
    tensor =
        e.emit<tensor::ExpandShapeOp>(getFlat(from), tensor, getGroups(from));
  else if (from.getRank() > 1)
    tensor =
        e.emit<tensor::CollapseShapeOp>(getFlat(from), tensor, getGroups(from));
  tensor = e.emit<tensor::CastOp>(getFlat(to), tensor);
  if (to.getRank() == 0)
    tensor = e.emit<tensor::CollapseShapeOp>(to, tensor, getGroups(to));
  else if (to.getRank() > 1)
    tensor = e.emit<tensor::ExpandShapeOp>(to, tensor, getGroups(to),
                                           getResultSizes());
  return {e(tensor)};
}

Vals LinalgLowering::lowerElementwise() {
  return map(op->getOperands(), [&](const Vals &elements) {
    Operation *scalar = e.clone(*op);
    scalar->setOperands(toValues(elements));
    for (Value result : scalar->getResults())
      result.setType(getElementTypeOrSelf(result));
    return e(scalar->getResults());
  });
}

void LinalgLowering::run() {
  auto copy = [](const Vals &elements) { return elements; };
  if (isa<ReductionOpInterface>(op))
    chooseCombiner();
  Vals results =
      TypeSwitch<Operation *, Vals>(op)
          .Case<ReduceOp, ReshapeOp, ScanOp, SegmentReduceOp, SegmentSpreadOp>(
              [&](auto known) { return lower(known); })
          .Case([&](IotaOp iota) {
            Sizes sizes = getResultSizes();
            SmallVector<bool> counts(sizes.size(), !iota.getAxis());
            if (iota.getAxis())
              counts[*iota.getAxis()] = true;
            return map({}, [&](const Vals &) -> Vals {
              return {getFlatIndex(sizes, counts)
                          .sext(iota.getType().getElementType())};
            });
          })
          .Case([&](BroadcastOp broadcast) {
            SmallVector<AffineExpr> axes;
            for (auto [axis, extent] :
                 llvm::enumerate(broadcast.getInput().getType().getShape()))
              axes.push_back(extent == 1 ? e.getAffineConstantExpr(0)
                                         : e.getAffineDimExpr(axis));
            return map(broadcast.getInput(), copy,
                       AffineMap::get(axes.size(), 0, axes, e.getContext()));
          })
          .Case([&](TransposeOp transpose) {
            return map(transpose.getInput(), copy,
                       inversePermutation(AffineMap::getPermutationMap(
                           transpose.getPermutation(), e.getContext())));
          })
          .Default([&](Operation *) { return lowerElementwise(); });
  for (auto [result, type] : llvm::zip_equal(results, op->getResultTypes()))
    result = e.emit<tensor::CastOp>(type, result);
  IRRewriter(op).replaceOp(op, toValues(results));
}

/// What upstream's ops can't do of what `op` asks. Empty if they can do all.
static StringRef findLoss(Operation *op) {
  if (isa<FusedOp, UnroundedSumOp, MapOp, TakeOp>(op))
    return "it has no counterpart there";
  if (!isa_and_present<TileDialect>(op->getDialect()))
    return "";
  if (auto rounding = op->getAttrOfType<RoundingAttr>("rounding");
      rounding && rounding.getValue() != Rounding::ToNearestEven)
    return "it would lose 'rounding'";
  if (op->hasAttr("flush_to_zero"))
    return "it would lose 'flush_to_zero'";
  if (op->hasAttr("exact"))
    return "it would lose 'exact'";
  if (isa<ReduceOp>(op) &&
      isa<VectorType>(getElementTypeOrSelf(op->getOperand(0))))
    return "it has vector elements; run --tile-unpack-vectors first";
  return "";
}

/// They all round to nearest by now.
static void lowerScalarOp(Operation *op) {
  IRRewriter rewriter(op);
  if (isa<AddFOp>(op))
    rewriter.replaceOpWithNewOp<arith::AddFOp>(op, op->getOperand(0),
                                               op->getOperand(1));
  else if (isa<MulFOp>(op))
    rewriter.replaceOpWithNewOp<arith::MulFOp>(op, op->getOperand(0),
                                               op->getOperand(1));
  else if (auto narrow = dyn_cast<TruncFOp>(op))
    rewriter.replaceOpWithNewOp<arith::TruncFOp>(op, narrow.getType(),
                                                 narrow.getInput());
  else if (auto check = dyn_cast<CheckOp>(op))
    rewriter.replaceOpWithNewOp<cf::AssertOp>(op, check.getCondition(),
                                              check.getMessage());
}

static LogicalResult lowerFunction(func::FuncOp function) {
  WalkResult losses = function.walk([](Operation *op) -> WalkResult {
    if (StringRef loss = findLoss(op); !loss.empty())
      return op->emitOpError("can't be lowered to linalg: ") << loss;
    return WalkResult::advance();
  });
  if (losses.wasInterrupted())
    return failure();
  expandStatistics(function);
  function.walk([](Operation *op) {
    if (isa<ReductionOpInterface, SegmentSpreadOp, IotaOp, ReshapeOp,
            BroadcastOp, TransposeOp>(op) ||
        (OpTrait::hasElementwiseMappableTraits(op) &&
         llvm::any_of(op->getResultTypes(), llvm::IsaPred<RankedTensorType>)))
      LinalgLowering(op).run();
  });
  function.walk(lowerScalarOp);
  return success();
}

namespace {
struct ToLinalgPass : tile::impl::ToLinalgPassBase<ToLinalgPass> {
  void runOnOperation() override {
    getOperation().walk([&](func::FuncOp function) {
      if (failed(lowerFunction(function)))
        signalPassFailure();
    });
  }
};
} // namespace
