//===- Extrema.cpp - The gradients of minima and maxima -------------------===//

#include "Frontend/Differentiate/Extrema.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace tile;
using namespace tile::gradients;
using enum arith::CmpFPredicate;

/// `Min` or `Max`, if `op` takes one.
static std::optional<Kind> getExtremumKind(Operation *op) {
  if (isa_and_present<arith::MinimumFOp, arith::MinNumFOp>(op))
    return Kind::Min;
  if (isa_and_present<arith::MaximumFOp, arith::MaxNumFOp>(op))
    return Kind::Max;
  ReductionOpInterface reduce = asReduction(op);
  if (!reduce || !reduce.getReduction().ranks() ||
      reduce.getReduction().isArgKind())
    return std::nullopt;
  return reduce.getReduction().kind;
}

static Real countTies(Sweep &sweep, Value value, Kind kind);

Val gradients::findTies(Real x, Real best, bool flushes) {
  if (flushes) {
    auto type = cast<FloatType>(x.getType().getElementType());
    double normal = APFloat::getSmallestNormalized(type.getFloatSemantics())
                        .convertToDouble();
    x = where(compare(OLT, call<math::AbsFOp>(x), normal), 0, x);
  }
  Val isEqual = equals(x, best), isNaN = compare(UNO, x, x);
  return isEqual | (isNaN & compare(UNO, best, best));
}

/// The ties that each element of `candidate` brings to `best`, which is of its
/// shape.
static Real weigh(Sweep &sweep, Value candidate, Kind kind, Real best,
                  bool flushes = false) {
  Val isTied = findTies(sweep.getPrimal(candidate), best, flushes);
  Real count = countTies(sweep, candidate, kind);
  return where(isTied,
               count ? count : Real(sweep.getPrimal(candidate)).widen().like(1),
               0);
}

/// The weights of each operand of a minimum or a maximum.
static SmallVector<Real, 2> weighOperands(Sweep &sweep, Operation *op) {
  Real best = sweep.getPrimal(op->getResult(0));
  ReductionOpInterface reduce = asReduction(op);
  Kind kind = *getExtremumKind(op);
  if (!reduce)
    return llvm::map_to_vector<2>(op->getOperands(), [&](Value operand) {
      return weigh(sweep, operand, kind, best);
    });
  Value input = reduce.getInputs()[0];
  best = getGrouping(sweep, op).spread(best, sweep.getPrimal(input));
  return {
      keep(getKept(sweep, reduce),
           weigh(sweep, input, kind, best, reduce.getReduction().flushToZero))};
}

static Real addWeights(Sweep &sweep, Operation *op, ArrayRef<Real> weights) {
  if (asReduction(op))
    return Grouping(getReplayed(sweep, op)).reduce(Kind::Sum, weights[0]);
  return weights[0] + weights[1];
}

/// The ties behind each element of `value`, or null if it isn't an extremum of
/// that kind. They are counted in floats, of at least 32 bits.
static Real countTies(Sweep &sweep, Value value, Kind kind) {
  Emitter &e = sweep.e;
  if (auto reshape = value.getDefiningOp<ReshapeOp>()) {
    Real ties = countTies(sweep, reshape.getInput(), kind);
    if (!ties)
      return {};
    return e.emit<ReshapeOp>(
        reshape.getType().clone(ties.getType().getElementType()), Value(ties));
  }
  if (auto extract = value.getDefiningOp<tensor::ExtractOp>()) {
    Real ties = countTies(sweep, extract.getTensor(), kind);
    if (!ties)
      return {};
    return e.emit<tensor::ExtractOp>(Value(ties),
                                     sweep.getPrimals(extract.getIndices()));
  }

  Operation *op = value.getDefiningOp();
  std::optional<RunningExtremum> running = RunningExtremum::match(value);
  if ((running ? running->kind : getExtremumKind(op)) != kind)
    return {};
  if (running)
    return running->count(sweep);
  if (Real known = sweep.tieCounts.lookup(value))
    return known;
  Real ties = addWeights(sweep, op, weighOperands(sweep, op));
  return sweep.tieCounts[value] = ties;
}

static void giveShare(Sweep &sweep, Value candidate, Real weights, Real share) {
  sweep.give(candidate,
             chain(weights, share).to(getElementTypeOrSelf(candidate)));
}

Verdict gradients::reverseExtremum(Sweep &sweep, Operation *op) {
  if (!getExtremumKind(op))
    return std::nullopt;
  SmallVector<Real, 2> weights = weighOperands(sweep, op);
  Real gradient = sweep.getGradient(op->getResult(0)).widen();
  Real share = gradient / addWeights(sweep, op, weights);
  if (asReduction(op))
    share = getGrouping(sweep, op).spread(share, weights[0]);
  for (auto [weight, operand] : llvm::zip_first(weights, op->getOperands()))
    giveShare(sweep, operand, weight, share);
  return success();
}

std::optional<RunningExtremum> RunningExtremum::match(Value value) {
  auto loop = value.getDefiningOp<scf::ForOp>();
  if (!loop)
    return std::nullopt;
  unsigned index = cast<OpResult>(value).getResultNumber();
  Value carried = loop.getRegionIterArg(index);
  Value next = loop.getYieldedValues()[index];
  Operation *step = next.getDefiningOp();
  std::optional<Kind> kind = getExtremumKind(step);
  if (!kind || isa<ReductionOpInterface>(step) || !carried.hasOneUse() ||
      !next.hasOneUse() || carried.use_begin()->getOwner() != step)
    return std::nullopt;
  unsigned other = 1 - carried.use_begin()->getOperandNumber();
  return RunningExtremum{loop, loop.getInitArgs()[index],
                         step->getOperand(other), value, *kind};
}

Real RunningExtremum::count(Sweep &sweep) {
  if (Real known = sweep.tieCounts.lookup(result))
    return known;
  // The loop runs once more, and carries the count last.
  Real best = sweep.getPrimal(result);
  SmallVector<Value> first = sweep.getPrimals(loop.getInitArgs());
  first.push_back(weigh(sweep, initial, kind, best));
  scf::ForOp counter = buildLoop(
      sweep, loop, sweep.getPrimal(loop.getUpperBound()), first,
      [&](ValueRange arguments) {
        Sweep trip = sweep.enter(*loop.getBody(), arguments.drop_back());
        SmallVector<Value> next = trip.getPrimals(loop.getYieldedValues());
        next.push_back(Real(sweep.e(arguments.back())) +
                       weigh(trip, term, kind, best));
        return next;
      });
  return sweep.tieCounts[result] = sweep.e(Value(counter.getResults().back()));
}

Real RunningExtremum::share(Sweep &sweep) {
  Real gradient = sweep.getGradientOrZero(result).widen();
  Real each = gradient / count(sweep);
  giveShare(sweep, initial,
            weigh(sweep, initial, kind, sweep.getPrimal(result)), each);
  return each;
}

void RunningExtremum::giveTerm(Sweep &trip, Real share) const {
  giveShare(trip, term, weigh(trip, term, kind, trip.getPrimal(result)), share);
}
