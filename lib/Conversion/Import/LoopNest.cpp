//===- LoopNest.cpp - A linalg op's loops, as whole tensors ---------------===//
//
// Each scalar of the body becomes a tensor with an axis for each loop. An op
// that accumulates becomes a reduction of its *term*, and is then done once
// more, on that result and the initial value.
//
//===----------------------------------------------------------------------===//

#include "Conversion/Import/LoopNest.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/IRMapping.h"
#include "tile/Dialect/TileOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tile;

static std::optional<Kind> getKind(Operation *op) {
  using namespace arith;
  return TypeSwitch<Operation *, std::optional<Kind>>(op)
      .Case<arith::AddFOp, AddIOp>([](auto) { return Kind::Sum; })
      .Case<arith::MulFOp, MulIOp>([](auto) { return Kind::Prod; })
      .Case<MinimumFOp, MinNumFOp, MinSIOp, MinUIOp>(
          [](auto) { return Kind::Min; })
      .Case<MaximumFOp, MaxNumFOp, MaxSIOp, MaxUIOp>(
          [](auto) { return Kind::Max; })
      .Case([](AndIOp) { return Kind::And; })
      .Case([](OrIOp) { return Kind::Or; })
      .Case([](XOrIOp) { return Kind::Xor; })
      .Default([](Operation *) { return std::nullopt; });
}

namespace {

class LoopNest {
public:
  LoopNest(Emitter &e, linalg::LinalgOp op)
      : e(e), op(op), body(*op.getBlock()),
        accumulators(op.getRegionOutputArgs()) {
    op.getParallelDims(kept);
    op.getReductionDims(reduced);
    llvm::append_range(all, llvm::seq(op.getNumLoops()));
  }
  FailureOr<SmallVector<Value>> import();

private:
  /// Some of the loops, in order.
  using Loops = ArrayRef<unsigned>;

  InFlightDiagnostic refuse(Operation *culprit);
  LogicalResult measure();
  RankedTensorType getType(Loops loops, Type element) const;
  SmallVector<Value> getDynamicSizes(Loops loops) const;
  Value spread(OpOperand &operand, Loops loops);
  Value arrangeResult(Value tensor, OpOperand &init);
  Value getTensor(Value scalar, Loops loops, const IRMapping &tensors);
  void applyToTensors(Operation &scalar, Loops loops, IRMapping &tensors);
  LogicalResult findTerms();
  Value reduce(Operation *step, Value terms);
  SmallVector<Value> reduceInOrder(ValueRange tensors);
  void mergeInOrder(ReduceOp reduction);
  SmallVector<Value> accumulate(const IRMapping &tensors);

  Emitter &e;
  linalg::LinalgOp op;
  Block &body;
  Block::BlockArgListType accumulators;
  SmallVector<unsigned> all, kept, reduced;
  SmallVector<int64_t> shape;
  SmallVector<Value> sizes;
  /// The body's ops that depend on an accumulator, and what each one is fed.
  SetVector<Operation *> steps;
  SmallVector<Value> terms;
};

} // namespace

InFlightDiagnostic LoopNest::refuse(Operation *culprit) {
  return emitError(culprit->getLoc(), "'")
         << op->getName() << "' can't be imported: ";
}

LogicalResult LoopNest::measure() {
  shape.assign(all.size(), ShapedType::kDynamic);
  sizes.resize(all.size());
  for (OpOperand &operand : op->getOpOperands()) {
    AffineMap map = op.getMatchingIndexingMap(&operand);
    bool isRight = map.isProjectedPermutation(/*allowZeroInResults=*/true);
    for (auto [axis, expression, extent] :
         llvm::enumerate(map.getResults(), op.getShape(&operand))) {
      auto dim = dyn_cast<AffineDimExpr>(expression);
      isRight &= dim || extent == 1;
      if (dim && ShapedType::isStatic(extent))
        shape[dim.getPosition()] = extent;
      else if (dim && !sizes[dim.getPosition()])
        sizes[dim.getPosition()] = e.emit<tensor::DimOp>(operand.get(), axis);
    }
    if (op.isDpsInit(&operand))
      isRight &= llvm::all_of(all, [&](unsigned loop) {
        return map.isFunctionOfDim(loop) == llvm::is_contained(kept, loop);
      });
    if (!isRight)
      return refuse(op) << "expected each axis to follow one loop, and results "
                           "to follow the parallel ones, got "
                        << AffineMapAttr::get(map);
  }
  return success();
}

RankedTensorType LoopNest::getType(Loops loops, Type element) const {
  return RankedTensorType::get(
      llvm::map_to_vector(loops, [&](unsigned loop) { return shape[loop]; }),
      element);
}

SmallVector<Value> LoopNest::getDynamicSizes(Loops loops) const {
  SmallVector<Value> dynamic;
  for (unsigned loop : loops)
    if (ShapedType::isDynamic(shape[loop]))
      dynamic.push_back(sizes[loop]);
  return dynamic;
}

/// The loops that an operand's axes follow, and its shape without the others.
static std::pair<SmallVector<unsigned>, SmallVector<int64_t>>
getOwnAxes(linalg::LinalgOp op, OpOperand &operand) {
  SmallVector<unsigned> loops;
  SmallVector<int64_t> extents;
  for (auto [expression, extent] :
       llvm::zip_equal(op.getMatchingIndexingMap(&operand).getResults(),
                       op.getShape(&operand)))
    if (auto dim = dyn_cast<AffineDimExpr>(expression)) {
      loops.push_back(dim.getPosition());
      extents.push_back(extent);
    }
  return {loops, extents};
}

static SmallVector<int64_t> getPlaces(ArrayRef<unsigned> wanted,
                                      ArrayRef<unsigned> given) {
  return llvm::map_to_vector(wanted, [&](unsigned loop) -> int64_t {
    return llvm::find(given, loop) - given.begin();
  });
}

/// The operand, with an axis for each of `loops`.
Value LoopNest::spread(OpOperand &operand, Loops loops) {
  auto type = dyn_cast<RankedTensorType>(operand.get().getType());
  if (!type)
    return getTensor(operand.get(), loops, {});
  Type element = type.getElementType();
  auto [own, extents] = getOwnAxes(op, operand);
  SmallVector<unsigned> sorted = own, stretched;
  llvm::sort(sorted);
  SmallVector<int64_t> narrow;
  for (unsigned loop : loops) {
    narrow.push_back(llvm::is_contained(own, loop) ? shape[loop] : 1);
    if (!llvm::is_contained(own, loop))
      stretched.push_back(loop);
  }
  Val tensor = e.emit<ReshapeOp>(type.clone(extents), operand.get());
  if (tensor.getType() != getType(own, element))
    tensor = e.emit<tensor::CastOp>(getType(own, element), tensor);
  tensor = e.emit<TransposeOp>(tensor, getPlaces(sorted, own));
  tensor = e.emit<ReshapeOp>(type.clone(narrow), tensor);
  return e.emit<BroadcastOp>(getType(loops, element), tensor,
                             getDynamicSizes(stretched));
}

/// The reverse, from the parallel loops.
Value LoopNest::arrangeResult(Value tensor, OpOperand &init) {
  auto type = cast<RankedTensorType>(init.get().getType());
  auto [own, extents] = getOwnAxes(op, init);
  Val result = e.emit<TransposeOp>(tensor, getPlaces(own, kept));
  if (result.getType() != type.clone(extents))
    result = e.emit<tensor::CastOp>(type.clone(extents), result);
  return e.emit<ReshapeOp>(type, result);
}

Value LoopNest::getTensor(Value scalar, Loops loops, const IRMapping &tensors) {
  Value known = tensors.lookupOrDefault(scalar);
  if (isa<TensorType>(known.getType()))
    return known;
  return e.emit<tensor::SplatOp>(getType(loops, known.getType()), known,
                                 getDynamicSizes(loops));
}

void LoopNest::applyToTensors(Operation &scalar, Loops loops,
                              IRMapping &tensors) {
  if (auto index = dyn_cast<linalg::IndexOp>(scalar))
    return tensors.map(index.getResult(),
                       Value(e.emit<IotaOp>(getType(loops, e.getIndexType()),
                                            e.getI64IntegerAttr(index.getDim()),
                                            getDynamicSizes(loops))));
  auto operands = llvm::map_to_vector(scalar.getOperands(), [&](Value operand) {
    return getTensor(operand, loops, tensors);
  });
  Operation *copy = e.clone(scalar, tensors);
  copy->setOperands(operands);
  for (Value result : copy->getResults())
    if (!operands.empty())
      result.setType(getType(loops, result.getType()));
}

/// Each accumulator must be combined with a term, or give way to one. Only the
/// accumulators and the terms may decide which.
LogicalResult LoopNest::findTerms() {
  auto varies = [&](Value value) {
    return llvm::is_contained(accumulators, value) ||
           steps.contains(value.getDefiningOp());
  };
  for (Operation &inner : body.without_terminator())
    if (llvm::any_of(inner.getOperands(), varies))
      steps.insert(&inner);
  auto refuseStep = [&](Operation *step) {
    return refuse(step) << "'" << step->getName()
                        << "' is not a known way to accumulate";
  };
  for (auto [accumulator, yielded] :
       llvm::zip_equal(accumulators, body.getTerminator()->getOperands())) {
    Operation *step = yielded.getDefiningOp();
    if (!steps.contains(step))
      return refuseStep(step ? step : body.getTerminator());
    if (!getKind(step) && !isa<arith::SelectOp>(step))
      return refuseStep(step);
    ValueRange pair = step->getOperands().take_back(2);
    terms.push_back(pair[pair[0] == accumulator ? 1 : 0]);
    if (!llvm::is_contained(pair, accumulator) || varies(terms.back()) ||
        !yielded.hasOneUse())
      return refuseStep(step);
  }
  for (Operation *step : steps) {
    bool isYielded = llvm::is_contained(step->getUsers(), body.getTerminator());
    bool decides = isa<arith::CmpFOp, arith::CmpIOp>(step) ||
                   step->getOperand(0).getType().isInteger(1);
    if (!isYielded && !decides)
      return refuseStep(step);
    for (Value operand : step->getOperands()) {
      Operation *source = operand.getDefiningOp();
      // A test of a term for NaN, for one, is done again with the steps.
      bool isAboutTerms =
          isa_and_present<arith::CmpFOp, arith::CmpIOp>(source) &&
          llvm::all_of(source->getOperands(), [&](Value side) {
            return llvm::is_contained(terms, side);
          });
      if (!varies(operand) && !llvm::is_contained(terms, operand) &&
          !isAboutTerms)
        return refuseStep(step);
    }
  }
  SmallVector<Operation *> needed;
  for (Operation &inner : body.without_terminator())
    if (steps.contains(&inner) ||
        (!llvm::is_contained(terms, inner.getResult(0)) &&
         llvm::any_of(inner.getUsers(),
                      [&](Operation *user) { return steps.contains(user); })))
      needed.push_back(&inner);
  steps = {needed.begin(), needed.end()};
  return success();
}

Value LoopNest::reduce(Operation *step, Value tensor) {
  Kind kind = *getKind(step);
  // An `i1` is 0 or 1 in a reduction, but wraps or has a sign in these.
  if (getElementTypeOrSelf(tensor).isInteger(1))
    kind = isa<arith::AddIOp>(step)    ? Kind::Xor
           : isa<arith::MinSIOp>(step) ? Kind::Or
           : isa<arith::MaxSIOp>(step) ? Kind::And
                                       : kind;
  auto axes = llvm::to_vector_of<int64_t>(reduced);
  auto reduction =
      ReduceOp::create(e, kind, tensor, std::optional<ArrayRef<int64_t>>(axes),
                       /*keepdims=*/false);
  reduction.setSkipNan(isa<arith::MinNumFOp, arith::MaxNumFOp>(step));
  reduction.setIsUnsigned(isa<arith::MinUIOp, arith::MaxUIOp>(step));
  return reduction.getResult(0);
}

/// The state starts with the position of the terms that were chosen. Of two,
/// the earlier takes the accumulators' place, so ties go as in the loops.
void LoopNest::mergeInOrder(ReduceOp reduction) {
  OpBuilder::InsertionGuard guard(e);
  Block *block = e.createBlock(&reduction.getBody());
  Vals early, late;
  for (Vals *side : {&early, &late})
    for (Type type : reduction.getResultTypes())
      side->push_back(
          e(block->addArgument(getElementTypeOrSelf(type), e.getLoc())));
  Val isSwapped = late[0] < early[0];
  for (auto [a, b] : llvm::zip_equal(early, late))
    std::tie(a, b) =
        std::pair{select(isSwapped, b, a), select(isSwapped, a, b)};

  IRMapping scalars;
  scalars.map(accumulators, toValues(ArrayRef(early).drop_front()));
  scalars.map(terms, toValues(ArrayRef(late).drop_front()));
  for (Operation *step : steps)
    e.clone(*step, scalars);
  Vals merged{early[0]};
  for (auto [term, yielded] :
       llvm::zip_equal(terms, body.getTerminator()->getOperands())) {
    merged.push_back(e(scalars.lookup(yielded)));
    if (auto choice = yielded.getDefiningOp<arith::SelectOp>())
      merged[0] = select(e(scalars.lookup(choice.getCondition())) ^
                             (choice.getTrueValue() == term),
                         early[0], late[0]);
  }
  Val isAlone = eq(late[0], llvm::maxIntN(64));
  for (auto [both, one] : llvm::zip_equal(merged, early))
    both = select(isAlone, one, both);
  YieldOp::create(e, toValues(merged));
}

SmallVector<Value> LoopNest::reduceInOrder(ValueRange tensors) {
  SmallVector<Value> operands{e.emit<IotaOp>(
      getType(all, e.getI64Type()), IntegerAttr(), getDynamicSizes(all))};
  SmallVector<Attribute> identities{e.getI64IntegerAttr(llvm::maxIntN(64))};
  for (Value tensor : tensors) {
    operands.push_back(tensor);
    identities.push_back(e.getZeroAttr(getElementTypeOrSelf(tensor)));
  }
  auto axes = llvm::to_vector_of<int64_t>(reduced);
  auto reduction = ReduceOp::create(e, Kind::Custom, operands,
                                    std::optional<ArrayRef<int64_t>>(axes),
                                    /*keepdims=*/false);
  reduction.setIdentityAttr(e.getArrayAttr(identities));
  mergeInOrder(reduction);
  return reduction.getResults().drop_front();
}

SmallVector<Value> LoopNest::accumulate(const IRMapping &tensors) {
  ValueRange yielded = body.getTerminator()->getOperands();
  SmallVector<Value> totals = llvm::map_to_vector(
      terms, [&](Value term) { return getTensor(term, all, tensors); });
  bool areApart = llvm::none_of(steps, llvm::IsaPred<arith::SelectOp>);
  if (!areApart)
    totals = reduceInOrder(totals);
  IRMapping last;
  for (auto [accumulator, init] :
       llvm::zip_equal(accumulators, op.getDpsInitsMutable()))
    last.map(accumulator, spread(init, kept));
  for (auto [term, total] : llvm::zip_equal(terms, totals))
    last.map(term, total);
  if (!areApart)
    for (Operation *step : steps)
      applyToTensors(*step, kept, last);

  Val isEmpty = e.boolean(false);
  for (unsigned loop : reduced)
    isEmpty = isEmpty |
              (ShapedType::isStatic(shape[loop]) ? e.boolean(shape[loop] == 0)
                                                 : eq(e(sizes[loop]), 0));
  SmallVector<Value> results;
  for (auto [accumulator, term, total, next] :
       llvm::zip_equal(accumulators, terms, totals, yielded)) {
    if (areApart) {
      last.map(term, reduce(next.getDefiningOp(), total));
      applyToTensors(*next.getDefiningOp(), kept, last);
    }
    results.push_back(e.emit<arith::SelectOp>(isEmpty, last.lookup(accumulator),
                                              last.lookup(next)));
  }
  return results;
}

FailureOr<SmallVector<Value>> LoopNest::import() {
  if (!op.hasPureTensorSemantics())
    return refuse(op) << "expected tensors, got memrefs";
  if (all.size() > kMaxRank)
    return refuse(op) << "expected at most " << kMaxRank << " loops, got "
                      << all.size();
  for (Type type : op->getResultTypes())
    if (!isScalarElementType(getElementTypeOrSelf(type)))
      return refuse(op) << "a result can't be a " << type;
  for (Operation &inner : body.without_terminator())
    if (!isa<linalg::IndexOp, arith::ConstantOp>(inner) &&
        !(OpTrait::hasElementwiseMappableTraits(&inner) &&
          isMemoryEffectFree(&inner)))
      return refuse(&inner)
             << "'" << inner.getName() << "' is not element-wise";
  if (failed(measure()) || (!reduced.empty() && failed(findTerms())))
    return failure();

  IRMapping tensors;
  for (OpOperand &operand : op->getOpOperands())
    if (op.payloadUsesValueFromOperand(&operand) &&
        (reduced.empty() || !op.isDpsInit(&operand)))
      tensors.map(op.getMatchingBlockArgument(&operand), spread(operand, all));
  for (Operation &inner : body.without_terminator())
    if (!steps.contains(&inner))
      applyToTensors(inner, all, tensors);
  SmallVector<Value> results =
      reduced.empty()
          ? llvm::map_to_vector(
                body.getTerminator()->getOperands(),
                [&](Value yielded) { return getTensor(yielded, all, tensors); })
          : accumulate(tensors);
  for (auto [result, init] : llvm::zip_equal(results, op.getDpsInitsMutable()))
    result = arrangeResult(result, init);
  return results;
}

FailureOr<SmallVector<Value>> tile::importLoopNest(Emitter &e,
                                                   linalg::LinalgOp op) {
  return LoopNest(e, op).import();
}
