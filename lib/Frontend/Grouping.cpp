//===- Grouping.cpp - Which elements are reduced together -----------------===//

#include "Frontend/Grouping.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace tile::reals {

Grouping::Grouping(Emitter &e, ArrayRef<int64_t> axes)
    : axes(axes), axisAttr(e.getI64ArrayAttr(axes)) {}

Grouping::Grouping(ReductionOpInterface op)
    : axes(listAxes(op.getReducedAxes())) {
  if (auto reduce = dyn_cast<ReduceOp>(*op)) {
    axisAttr = reduce.getAxisAttr();
    keepdims = reduce.getKeepdims();
  } else {
    model = op;
  }
}

Grouping Grouping::keepingAxes(Emitter &e, ReductionOpInterface op) {
  Grouping own(op);
  return own.model ? own : Grouping(e, own.axes);
}

Operation *Grouping::create(Kind kind, ArrayRef<Val> inputs, Val mask,
                            Type element) const {
  Emitter &e = inputs[0].getEmitter();
  Operation *op = nullptr;
  if (!model) {
    op = ReduceOp::create(e, kind, toValues(inputs),
                          axisAttr ? std::optional(ArrayRef(axes))
                                   : std::nullopt,
                          keepdims, element);
  } else {
    auto types = llvm::map_to_vector(inputs, [&](Val x) -> Type {
      return cast<RankedTensorType>(model->getResultTypes()[0])
          .clone(element ? element : x.getElementType());
    });
    if (auto scan = dyn_cast<ScanOp>(model)) {
      op = ScanOp::create(e, types, kind, toValues(inputs), scan.getPosition(),
                          scan.getExclusive(), scan.getReverse(), nullptr,
                          false, false, false, false, nullptr);
    } else {
      auto grouped = cast<SegmentReduceOp>(model);
      op = SegmentReduceOp::create(e, types, kind, toValues(inputs),
                                   grouped.getIndices(), grouped.getSegments(),
                                   nullptr, false, false, false, false, nullptr,
                                   nullptr, false);
    }
  }
  if (mask)
    setTensors(cast<ReductionOpInterface>(op), inputs, mask);
  return op;
}

Real Grouping::reduce(Kind kind, Real x, Val mask) const {
  return x.getEmitter()(create(kind, x.get(), mask)->getResult(0));
}

Real Grouping::count(Real x, Val mask) const {
  if (mask || model || !keepdims)
    return reduce(Kind::Sum, x.like(1), mask);
  Emitter &e = x.getEmitter();
  Val length = e.index(1);
  SmallVector<int64_t> shape(x.getType().getShape());
  SmallVector<Value> extents;
  for (auto [axis, extent] : llvm::enumerate(shape))
    if (llvm::is_contained(axes, axis)) {
      length = length * getExtent(e, x, axis);
      extent = 1;
    } else if (ShapedType::isDynamic(extent)) {
      extents.push_back(getExtent(e, x, axis));
    }
  length = e.emit<arith::SIToFPOp>(x.getType().getElementType(),
                                   length.sext(e.getI64Type()));
  return e.emit<tensor::SplatOp>(length, x.getType().clone(shape), extents);
}

Real Grouping::spread(Real results, Value like) const {
  if (!model)
    return results.spread(like, axes);
  Emitter &e = results.getEmitter();
  auto grouped = cast<SegmentReduceOp>(model);
  return e.emit<SegmentSpreadOp>(
      e(like).withElements(results.getType().getElementType()), Value(results),
      grouped.getIndices(),
      grouped.getSegments() ? Value() : Value(getExtent(e, like, 0)));
}

void setTensors(ReductionOpInterface op, ArrayRef<Val> inputs, Val mask) {
  SmallVector<Value> tensors = toValues(inputs);
  tensors.append(bool(mask), mask);
  TypeSwitch<Operation *>(op)
      .Case<ReduceOp, SegmentReduceOp>([&](auto known) {
        known.getTensorsMutable().assign(tensors);
        known.setMasked(bool(mask));
      })
      .Case([&](ScanOp scan) { scan.getTensorsMutable().assign(tensors); });
}

void defineCustom(Emitter &e, Operation *op, ArrayRef<Attribute> identities,
                  function_ref<Vals(ArrayRef<Val>, ArrayRef<Val>)> merge) {
  op->setAttr("identity", e.getArrayAttr(identities));
  OpBuilder::InsertionGuard guard(e);
  Block *body = e.createBlock(&op->getRegion(0));
  Vals sides[2];
  for (Vals &side : sides)
    for (Attribute identity : identities)
      side.push_back(e(
          body->addArgument(cast<TypedAttr>(identity).getType(), e.getLoc())));
  YieldOp::create(e, toValues(merge(sides[0], sides[1])));
}

} // namespace tile::reals
