//===- LoopNest.cpp - A linalg op's loops, as whole tensors ---------------===//
//
// Each scalar of the body becomes a tensor with an axis for each loop. An op
// that accumulates becomes a reduction of its *term*, and is then done once
// more, on that result and the initial value.
//
//===----------------------------------------------------------------------===//

#include "Frontend/Import/Import.h"
#include "Frontend/Import/Loops.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "tile/Dialect/TileOps.h"
#include "llvm/ADT/EquivalenceClasses.h"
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
      .Default(std::nullopt);
}

constexpr const char *kLeaveIt =
    "; do it in the caller, or let --tile-outline compile the ops around it";

namespace {

class LoopNest : LoopExtents {
public:
  LoopNest(Emitter &e, linalg::LinalgOp op)
      : e(e), op(op), body(*op.getBlock()),
        accumulators(op.getRegionOutputArgs()) {
    op.getParallelDims(kept);
    op.getReductionDims(reduced);
    llvm::append_range(all, llvm::seq(op.getNumLoops()));
  }
  Imported import();

private:
  InFlightDiagnostic refuse(Operation *culprit);
  InFlightDiagnostic refuseStep(Operation *step) {
    return refuse(step) << "'" << step->getName()
                        << "' is not a known way to accumulate; write a "
                           "'tile.reduce custom'";
  }
  /// Whether `value` depends on an accumulator.
  bool varies(Value value) const {
    return llvm::is_contained(accumulators, value) ||
           steps.contains(value.getDefiningOp());
  }
  ReduceOp buildReduction(Kind kind, ValueRange operands,
                          bool keepdims = false) {
    auto axes = llvm::to_vector_of<int64_t>(reduced);
    return ReduceOp::create(e, kind, operands, ArrayRef(axes), keepdims);
  }
  LogicalResult measure();
  using LoopExtents::spread;
  FailureOr<Value> read(tensor::ExtractOp extract, const IRMapping &tensors);
  std::optional<SmallVector<Value>> chooseBuiltIn(const Recurrence &recurrence,
                                                  ValueRange state,
                                                  ValueRange tensors);
  Value spread(OpOperand &operand, Loops loops);
  Value arrangeResult(Value tensor, OpOperand &init);
  Value getTensor(Value scalar, Loops loops, const IRMapping &tensors);
  void applyToTensors(Operation &scalar, Loops loops, IRMapping &tensors);
  LogicalResult findTerms();
  FailureOr<SmallVector<Recurrence>> findRecurrences();
  SmallVector<Value> step(const Recurrence &recurrence, ValueRange state,
                          ValueRange terms, Val isTaken);
  Value reduce(Operation *step, Value terms);
  SmallVector<Value> choose(const Recurrence &recurrence, ValueRange state,
                            ValueRange tensors, Val positions);
  SmallVector<Value> chooseAlone(const Recurrence &recurrence, ValueRange state,
                                 Val terms, LoneChoice choice);
  Val hasTerms();
  Imported chooseAll(const Recurrence &recurrence, ValueRange state,
                     ValueRange tensors);
  Imported accumulate(const IRMapping &tensors);

  Emitter &e;
  linalg::LinalgOp op;
  Block &body;
  Block::BlockArgListType accumulators;
  SmallVector<unsigned> all, kept, reduced;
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
    bool isRight = true;
    llvm::SmallDenseSet<unsigned> followed;
    for (auto [axis, expression, extent] :
         llvm::enumerate(map.getResults(), op.getShape(&operand))) {
      auto dim = dyn_cast<AffineDimExpr>(expression);
      std::optional<Walk> walk = Walk::get(expression);
      isRight &=
          walk && (!walk->loop || followed.insert(*walk->loop).second) &&
          (dim || (extent == 1 && !walk->loop) || !op.isDpsInit(&operand));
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
                        << AffineMapAttr::get(map) << kLeaveIt;
  }
  return success();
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

/// The operand, with an axis for each of `loops`.
Value LoopNest::spread(OpOperand &operand, Loops loops) {
  auto type = dyn_cast<RankedTensorType>(operand.get().getType());
  if (!type)
    return getTensor(operand.get(), loops, {});
  // A slice would hide a dynamic extent that differs from its loop's.
  AffineMap map = op.getMatchingIndexingMap(&operand);
  auto [own, extents] = getOwnAxes(op, operand);
  if (map.isProjectedPermutation(/*allowZeroInResults=*/true) &&
      llvm::count(type.getShape(), 1) - llvm::count(extents, 1) ==
          type.getRank() - std::ssize(own))
    return spread(e, e.emit<ReshapeOp>(type.clone(extents), operand.get()), own,
                  loops);
  auto walks = llvm::map_to_vector(
      map.getResults(), [](AffineExpr index) { return *Walk::get(index); });
  return LoopExtents::read(e, operand.get(), walks, loops);
}

FailureOr<Value> LoopNest::read(tensor::ExtractOp extract,
                                const IRMapping &tensors) {
  SmallVector<Walk> walks;
  SmallVector<size_t> computed;
  llvm::SmallDenseSet<unsigned> followed;
  for (auto [axis, index] : llvm::enumerate(extract.getIndices())) {
    std::optional<Walk> walk = Walk::get(e, index, body);
    if (!walk || (walk->loop && !followed.insert(*walk->loop).second))
      computed.push_back(axis);
    walks.push_back(llvm::is_contained(computed, axis) ? Walk() : *walk);
  }
  Value tensor = extract.getTensor();
  bool isOutside = tensor.getParentBlock() != &body;
  if (isOutside && computed.empty())
    return LoopExtents::read(e, tensor, walks, all);
  if (isOutside && computed.size() == 1 &&
      llvm::all_of(all, [&](unsigned loop) {
        return shape[loop] == 1 || followed.contains(loop);
      }))
    return pick(e, tensor, walks, computed[0],
                getTensor(extract.getIndices()[computed[0]], all, tensors),
                all);
  return refuse(extract)
         << "expected 'tensor.extract' to pick one element of each "
            "line, with its other indices following the loops; gather in the "
            "caller";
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
  for (Operation &inner : body.without_terminator())
    if (llvm::any_of(inner.getOperands(), [&](Value x) { return varies(x); }))
      steps.insert(&inner);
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
  // A decision that nothing uses would tie accumulators together.
  for (Operation &inner : llvm::make_early_inc_range(llvm::reverse(body)))
    if (inner.use_empty() && steps.remove(&inner))
      inner.erase();
  for (Operation *step : steps) {
    bool isYielded = llvm::is_contained(step->getUsers(), body.getTerminator());
    bool decides = isa<arith::CmpFOp, arith::CmpIOp>(step) ||
                   ((getKind(step) || isa<arith::SelectOp>(step)) &&
                    step->getOperand(0).getType().isInteger(1));
    if (!isYielded && !decides)
      return refuseStep(step);
  }
  return success();
}

FailureOr<SmallVector<Recurrence>> LoopNest::findRecurrences() {
  llvm::EquivalenceClasses<Value> linked;
  for (Operation *step : steps)
    for (Value operand : step->getOperands())
      if (varies(operand))
        linked.unionSets(step->getResult(0), operand);
  llvm::MapVector<Value, Recurrence> recurrences;
  for (auto [accumulator, term, yielded] : llvm::zip_equal(
           accumulators, terms, body.getTerminator()->getOperands())) {
    Recurrence &recurrence = recurrences[linked.getLeaderValue(accumulator)];
    recurrence.accumulators.push_back(accumulator);
    recurrence.terms.push_back(term);
    recurrence.yielded.push_back(yielded);
  }
  for (Operation *step : steps) {
    Recurrence &recurrence =
        recurrences[linked.getLeaderValue(step->getResult(0))];
    auto isTerm = [&](Value value) {
      return llvm::is_contained(recurrence.terms, value);
    };
    for (Value operand : step->getOperands()) {
      if (linked.contains(operand) || isTerm(operand))
        continue;
      // A test of a term for NaN, for one, is done again with the steps.
      Operation *source = operand.getDefiningOp();
      if (!isa_and_present<arith::CmpFOp, arith::CmpIOp>(source) ||
          !llvm::all_of(source->getOperands(), isTerm))
        return refuseStep(step);
      recurrence.steps.push_back(source);
    }
    recurrence.steps.push_back(step);
  }
  return llvm::to_vector_of<Recurrence>(llvm::make_second_range(recurrences));
}

/// The body, once, for the results where `isTaken`.
SmallVector<Value> LoopNest::step(const Recurrence &recurrence,
                                  ValueRange state, ValueRange terms,
                                  Val isTaken) {
  IRMapping tensors;
  tensors.map(recurrence.accumulators, state);
  tensors.map(recurrence.terms, terms);
  for (Operation *step : recurrence.steps)
    applyToTensors(*step, kept, tensors);
  SmallVector<Value> next;
  for (auto [before, after] : llvm::zip_equal(state, recurrence.yielded))
    next.push_back(
        e.emit<arith::SelectOp>(isTaken, tensors.lookup(after), before));
  return next;
}

Value LoopNest::reduce(Operation *step, Value tensor) {
  Kind kind = *getKind(step);
  // An `i1` is 0 or 1 in a reduction, but wraps or has a sign in these.
  if (getElementTypeOrSelf(tensor).isInteger(1))
    kind = isa<arith::AddIOp>(step)    ? Kind::Xor
           : isa<arith::MinSIOp>(step) ? Kind::Or
           : isa<arith::MaxSIOp>(step) ? Kind::And
                                       : kind;
  ReduceOp reduction = buildReduction(kind, tensor);
  reduction.setSkipNan(isa<arith::MinNumFOp, arith::MaxNumFOp>(step));
  reduction.setIsUnsigned(isa<arith::MinUIOp, arith::MaxUIOp>(step));
  return reduction.getResult(0);
}

/// Feeds the accumulators those of the terms whose position isn't `kNowhere`.
SmallVector<Value> LoopNest::choose(const Recurrence &recurrence,
                                    ValueRange state, ValueRange tensors,
                                    Val positions) {
  SmallVector<Value> operands{positions};
  SmallVector<Attribute> identities{e.getI64IntegerAttr(kNowhere)};
  for (Value tensor : tensors) {
    operands.push_back(tensor);
    identities.push_back(e.getZeroAttr(getElementTypeOrSelf(tensor)));
  }
  ReduceOp reduction = buildReduction(Kind::Custom, operands);
  reduction.setIdentityAttr(e.getArrayAttr(identities));
  buildMerge(e, recurrence, reduction.getBody());
  Value nowhere = getTensor(e.integer(e.getI64Type(), kNowhere), kept, {});
  return step(recurrence, state, reduction.getResults().drop_front(),
              ne(e(reduction.getResult(0)), e(nowhere)));
}

/// The value of each element, if it is one number.
static Attribute getConstant(Value tensor) {
  while (isa_and_present<tensor::SplatOp, tensor::CastOp, BroadcastOp,
                         ReshapeOp, TransposeOp>(tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  Attribute constant;
  matchPattern(tensor, m_Constant(&constant));
  if (auto all = dyn_cast_if_present<ElementsAttr>(constant))
    constant = all.isSplat() ? all.getSplatValue<Attribute>() : nullptr;
  return isa_and_present<IntegerAttr, FloatAttr>(constant) ? constant : nullptr;
}

/// Whether each element is its own position along `axis`.
static bool countsAlong(Value tensor, int64_t axis) {
  Operation *op = tensor.getDefiningOp();
  if (auto iota = dyn_cast_if_present<IotaOp>(op))
    return iota.getAxis() == axis ||
           (!iota.getAxis() && iota.getType().getRank() == 1);
  Type element = getElementTypeOrSelf(tensor);
  return isa_and_present<arith::IndexCastOp>(op) &&
         (element.isInteger(32) || element.isInteger(64)) &&
         countsAlong(op->getOperand(0), axis);
}

/// Null unless the recurrence is a minimum or a maximum, perhaps with its
/// position.
std::optional<SmallVector<Value>>
LoopNest::chooseBuiltIn(const Recurrence &recurrence, ValueRange state,
                        ValueRange tensors) {
  auto starts = llvm::map_to_vector(state, getConstant);
  // A loop gives its initial value for an empty line, which an arg kind
  // refuses.
  auto isPosition = [&](Value tensor) {
    return reduced.size() == 1 && shape[reduced[0]] > 0 &&
           shape[reduced[0]] <= llvm::maxIntN(32) &&
           !getElementTypeOrSelf(tensor).isIndex() &&
           countsAlong(tensor, reduced[0]);
  };
  size_t key = llvm::find_if_not(tensors, isPosition) - tensors.begin();
  if (llvm::count_if(tensors, isPosition) + 1 != std::ssize(tensors) ||
      llvm::is_contained(starts, Attribute()))
    return std::nullopt;
  auto isUsed =
      llvm::map_to_vector(recurrence.accumulators, [&](Value accumulator) {
        return !op->getResult(llvm::find(accumulators, accumulator) -
                              accumulators.begin())
                    .use_empty();
      });
  std::optional<Extremum> found = findExtremum(recurrence, key, starts, isUsed);
  if (!found)
    return std::nullopt;
  SmallVector<Value> results(state);
  for (auto [i, result] : llvm::enumerate(results)) {
    if (!isUsed[i])
      continue;
    Kind kind = i == key ? (found->isMax ? Kind::Max : Kind::Min)
                         : (found->isMax ? Kind::ArgMax : Kind::ArgMin);
    ReduceOp reduction = buildReduction(kind, tensors[key]);
    reduction.setSkipNan(found->skipsNaN);
    reduction.setIsUnsigned(found->isUnsigned);
    reduction.getResult(0).setType(result.getType());
    result = reduction.getResult(0);
  }
  return results;
}

Val LoopNest::hasTerms() {
  Val any = e.boolean(true);
  for (unsigned loop : reduced)
    any = any & (ShapedType::isStatic(shape[loop]) ? e.boolean(shape[loop] != 0)
                                                   : ne(e(sizes[loop]), 0));
  return any;
}

/// Feeds the accumulator the one term that matters, unless all are skipped.
SmallVector<Value> LoopNest::chooseAlone(const Recurrence &recurrence,
                                         ValueRange state, Val terms,
                                         LoneChoice choice) {
  Value chosen =
      findChosen(terms, llvm::to_vector_of<int64_t>(reduced), choice);
  Val isTaken = e(getTensor(hasTerms(), kept, {}));
  if (choice.skipsNaN)
    isTaken = isTaken &
              e.emit<arith::CmpFOp>(arith::CmpFPredicate::ORD, chosen, chosen);
  return step(recurrence, state, chosen, isTaken);
}

Imported LoopNest::chooseAll(const Recurrence &recurrence, ValueRange state,
                             ValueRange tensors) {
  using enum NaNRule::Effect;
  if (auto known = chooseBuiltIn(recurrence, state, tensors))
    return *known;
  auto mayStartAtNaN = llvm::map_to_vector(state, [](Value start) {
    auto constant = dyn_cast_if_present<FloatAttr>(getConstant(start));
    return !constant || constant.getValue().isNaN();
  });
  Region merge;
  buildMerge(e, recurrence, merge);
  std::optional<NaNRule> rule =
      findNaNRule(recurrence, merge.front(), mayStartAtNaN);
  if (!rule) {
    Operation *choice =
        *llvm::find_if(recurrence.steps, llvm::IsaPred<arith::SelectOp>);
    return refuse(choice) << "what '" << choice->getName()
                          << "' chooses depends on the order of the terms in a "
                             "way that no parallel order matches; compare by "
                             "an ordering, and break ties by position";
  }

  std::optional<LoneChoice> lone = findLoneChoice(recurrence);
  if (lone && (rule->effect == Skips || !lone->skipsNaN))
    return chooseAlone(recurrence, state, e(tensors[0]), *lone);

  auto everywhere = [&](int64_t position) {
    return e(getTensor(e.integer(e.getI64Type(), position), all, {}));
  };
  Val positions = e.emit<IotaOp>(getType(all, e.getI64Type()), IntegerAttr(),
                                 getDynamicSizes(all));
  auto chooseWhere = [&](ValueRange before, Val isFed) {
    return choose(recurrence, before, tensors,
                  select(isFed, positions, everywhere(kNowhere)));
  };
  if (rule->effect == None)
    return choose(recurrence, state, tensors, positions);
  Value key = tensors[rule->key];
  Val isNumber = e.emit<arith::CmpFOp>(arith::CmpFPredicate::ORD, key, key);
  if (rule->effect == Skips)
    return chooseWhere(state, isNumber);

  // The NaN that matters is found in a pass of its own.
  bool stops = rule->effect == Stops;
  Val ofNaNs = select(isNumber, everywhere(stops ? kNowhere : -1), positions);
  Kind kind = stops ? Kind::Min : Kind::Max;
  Value found =
      buildReduction(kind, Value(ofNaNs), /*keepdims=*/true).getResult(0);
  Val pivot =
      e.emit<BroadcastOp>(positions.getType(), found, getDynamicSizes(reduced));
  if (lone && !stops) {
    auto nan =
        e.constant(getElementTypeOrSelf(key),
                   e.getFloatAttr(getElementTypeOrSelf(key), std::nan("")));
    Val last = e.emit<ReshapeOp>(getType(kept, e.getI64Type()), found);
    Val hasNaN = last >= e(getTensor(e.integer(e.getI64Type(), 0), kept, {}));
    return chooseAlone(
        recurrence, step(recurrence, state, getTensor(nan, kept, {}), hasNaN),
        select(positions > pivot, e(key), e(getTensor(nan, all, {}))), *lone);
  }
  Val isPivot = eq(positions, pivot);
  SmallVector<Value> middle =
      chooseWhere(state, stops ? positions < pivot : isPivot);
  return chooseWhere(middle, stops ? isPivot : positions > pivot);
}

Imported LoopNest::accumulate(const IRMapping &tensors) {
  FailureOr<SmallVector<Recurrence>> recurrences = findRecurrences();
  if (failed(recurrences))
    return failure();
  IRMapping results;
  for (const Recurrence &recurrence : *recurrences) {
    auto state =
        llvm::map_to_vector(recurrence.accumulators, [&](Value accumulator) {
          return spread(
              *op.getMatchingOpOperand(cast<BlockArgument>(accumulator)), kept);
        });
    auto fed = llvm::map_to_vector(recurrence.terms, [&](Value term) {
      return getTensor(term, all, tensors);
    });
    Imported next =
        llvm::any_of(recurrence.steps, llvm::IsaPred<arith::SelectOp>)
            ? chooseAll(recurrence, state, fed)
            : step(recurrence, state,
                   reduce(recurrence.yielded[0].getDefiningOp(), fed[0]),
                   hasTerms());
    if (failed(next))
      return failure();
    results.map(recurrence.accumulators, *next);
  }
  return llvm::map_to_vector(accumulators, [&](Value accumulator) {
    return results.lookup(accumulator);
  });
}

Imported LoopNest::import() {
  if (!op.hasPureTensorSemantics())
    return refuse(op)
           << "expected tensors, got memrefs; import it before bufferizing";
  if (all.size() > kMaxRank)
    return refuse(op) << "expected at most " << kMaxRank << " loops, got "
                      << all.size() << "; collapse some";
  for (Type type : op->getResultTypes())
    if (!isScalarElementType(getElementTypeOrSelf(type)))
      return refuse(op) << "a result can't be a " << type << kLeaveIt;
  for (Operation &inner : body.without_terminator())
    if (!isa<linalg::IndexOp, tensor::ExtractOp, arith::ConstantOp>(inner) &&
        !(OpTrait::hasElementwiseMappableTraits(&inner) &&
          isMemoryEffectFree(&inner)))
      return refuse(&inner)
             << "'" << inner.getName() << "' is not element-wise"
             << (isa<scf::IfOp>(inner)
                     ? "; its sides must be safe to compute everywhere"
                     : kLeaveIt);
  if (failed(measure()) || (!reduced.empty() && failed(findTerms())))
    return failure();

  IRMapping tensors;
  for (OpOperand &operand : op->getOpOperands())
    if (op.payloadUsesValueFromOperand(&operand) &&
        (reduced.empty() || !op.isDpsInit(&operand)))
      tensors.map(op.getMatchingBlockArgument(&operand), spread(operand, all));
  for (Operation &inner : body.without_terminator())
    if (auto extract = dyn_cast<tensor::ExtractOp>(inner)) {
      FailureOr<Value> elements = read(extract, tensors);
      if (failed(elements))
        return failure();
      tensors.map(extract.getResult(), *elements);
    } else if (!steps.contains(&inner)) {
      applyToTensors(inner, all, tensors);
    }
  Imported results =
      reduced.empty()
          ? llvm::map_to_vector(
                body.getTerminator()->getOperands(),
                [&](Value yielded) { return getTensor(yielded, all, tensors); })
          : accumulate(tensors);
  if (failed(results))
    return failure();
  for (auto [result, init] : llvm::zip_equal(*results, op.getDpsInitsMutable()))
    result = arrangeResult(result, init);
  return results;
}

Imported tile::importLoopNest(Emitter &e, linalg::LinalgOp op) {
  return LoopNest(e, op).import();
}
