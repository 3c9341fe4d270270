//===- Statistics.cpp - Statistics as chains of plain kinds ---------------===//
//
// Where squares could leave the range, a line is first scaled by a power of
// two, which changes no bit of the result.
//
//===----------------------------------------------------------------------===//

#include "Frontend/Statistics/Statistics.h"
#include "Support/Float.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "tile/Conversion/Passes.h"

namespace tile {
#define GEN_PASS_DEF_EXPANDSTATISTICSPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;

using namespace tile::reals;
using functions::kInfinity;
using functions::kNaN;

namespace {

/// The lines or segments of a tensor of `f32` or `f64`. Results keep the
/// reduced axes.
struct Lines : Arithmetic {
  Real mean() const;
  /// `takesRoot` makes it the standard deviation.
  Real variance(int64_t correction, bool takesRoot) const;
  Real norm() const;
  Real logSumExp() const;
  Real softmax() const;
  Real logSoftmax() const;
  /// An exact result's NaNs all have the same bits.
  Real conclude(Real result, Type element) const;

  Real keep(Real terms, double filler) const {
    return kept ? where(kept, terms, filler) : terms;
  }
  Real spread(Real line) const { return grouping.spread(line, x); }
  Real subtract(Real terms, Real line) const {
    return isExact ? add(terms, spread(multiply(line, -1)))
                   : terms - spread(line);
  }
  Real max(Real terms) const {
    return grouping.reduce(Kind::Max, keep(terms, -kInfinity));
  }
  /// The elements less their line's largest, which a schedule may find as it
  /// goes.
  Real getDifferences() const;
  Real sum(Real terms) const;
  Real count(Val flags) const;
  Real count() const;
  /// The logarithm of the sum of the powers, of which the largest is 1. `isTie`
  /// is where it is.
  Real logOfPowers(Real differences, Val isTie) const;

  Real x;
  Grouping grouping;
  /// Null if all the elements count.
  Val kept;
  bool hasStates = false;
};

} // namespace

Real Lines::sum(Real terms) const {
  Real total = grouping.reduce(Kind::Sum, terms);
  if (isExact)
    Value(total).getDefiningOp()->setAttr("exact",
                                          x.getEmitter().getUnitAttr());
  return total;
}

Real Lines::count(Val flags) const {
  if (!isExact)
    return sum(where(flags, x.like(1), 0));
  Emitter &e = x.getEmitter();
  Val total =
      e(grouping.create(Kind::Sum, flags, {}, e.getI64Type())->getResult(0));
  return e.emit<arith::SIToFPOp>(
      total.withElements(x.getType().getElementType()), total);
}

Real Lines::count() const {
  if (kept)
    return count(kept);
  return grouping.getAxes()
             ? grouping.count(x)
             : count(fill(x.get(), x.getEmitter().getBoolAttr(true)));
}

static Real clamp(Real x, Real low, Real high) {
  return call<arith::MinimumFOp>(call<arith::MaximumFOp>(x, low), high);
}

static Val isFinite(Real x) {
  return x.getEmitter().emit<math::IsFiniteOp>(Value(x));
}

/// Whether 2^56 of its elements can add up to more than the type holds.
static bool mayOverflow(Value x) {
  Operation *op = x.getDefiningOp();
  if (isa_and_present<arith::ExtFOp>(op))
    return getElementTypeOrSelf(x).isF32() &&
           getElementTypeOrSelf(op->getOperand(0)).isBF16();
  return !isa_and_present<arith::SIToFPOp, arith::UIToFPOp>(op);
}

/// A second sum, scaled down, stands in for one that overflows. Small terms are
/// far below its rounding. Dropping them keeps a shader's compiler from taking
/// the factor out of the sum, and a device that flushes from redoing it.
Real Lines::mean() const {
  Real terms = keep(x, -0.0), total = sum(terms), n = count();
  Real usual = total / n;
  if (!mayOverflow(x))
    return usual;
  Real scaled = multiply(terms, 0x1p-64);
  if (!isExact)
    scaled = where(
        compare(arith::CmpFPredicate::OLT, call<math::AbsFOp>(terms), 0x1p40),
        0, scaled);
  scaled = sum(scaled) / n;
  auto type = cast<FloatType>(x.getType().getElementType());
  double most =
      APFloat::getLargest(type.getFloatSemantics()).convertToDouble() * 0x1p-64;
  // Rounding must not carry it out of range.
  Real within = clamp(scaled, scaled.like(-most), scaled.like(most));
  Real large = where(isFinite(scaled), multiply(within, 0x1p64), scaled);
  return where(isFinite(total), usual, large);
}

/// The deviations' own mean makes up for the rounding of the first.
Real Lines::variance(int64_t correction, bool takesRoot) const {
  Real high = max(x);
  Real low = grouping.reduce(Kind::Min, keep(x, kInfinity));
  Real unit =
      getUnit(call<arith::MaximumFOp>(high, kExactly.multiply(low, -1)));
  Real inverse = 1 / unit;
  Real centre = kExactly.multiply(clamp(mean(), low, high), inverse);
  Real deviations =
      keep(subtract(kExactly.multiply(x, spread(inverse)), centre), 0);
  Real shift = sum(deviations), n = count();
  Real excess = multiply(multiply(shift, shift / n), -1);
  Real squares = add(sum(multiply(deviations, deviations)), excess);
  Real divisor = add(n, -static_cast<double>(correction));
  Real scaled = call<arith::MaximumFOp>(squares, squares.like(0)) / divisor;
  scaled =
      takesRoot ? call<math::SqrtOp>(scaled) : kExactly.multiply(scaled, unit);
  return where(compare(arith::CmpFPredicate::OGT, divisor, 0),
               kExactly.multiply(scaled, unit), kNaN);
}

Real Lines::norm() const {
  Real terms = keep(x, 0);
  Real magnitudes = call<math::CopySignOp>(terms, terms.like(1));
  Real unit = getUnit(grouping.reduce(Kind::Max, magnitudes));
  Real scaled = kExactly.multiply(terms, spread(1 / unit));
  return kExactly.multiply(call<math::SqrtOp>(sum(multiply(scaled, scaled))),
                           unit);
}

/// Only +0 is one, so no device's flushing decides.
static Val isPlusZero(Real x) {
  return eq(getEncodings(x), getEncodings(x.like(0)));
}

/// Leaving the 1 out of the sum keeps small terms.
Real Lines::logOfPowers(Real differences, Val isTie) const {
  Real others = sum(where(isTie, 0, exp(differences)));
  return log1p(kExactly.add(others, add(count(isTie), -1)));
}

Real Lines::logSumExp() const {
  Real largest = max(x);
  Real differences = subtract(keep(x, -kInfinity), largest);
  Real rest = logOfPowers(differences, isPlusZero(differences));
  return where(isFinite(largest), kExactly.add(largest, rest), largest);
}

Real Lines::getDifferences() const {
  Real terms = keep(x, -kInfinity);
  Real differences = subtract(terms, grouping.reduce(Kind::Max, terms));
  if (auto plain = Value(differences).getDefiningOp<arith::SubFOp>())
    plain.setFastmath(arith::FastMathFlags::reassoc);
  return differences;
}

Real Lines::softmax() const {
  Real powers = exp(getDifferences());
  return keep(kExactly.multiply(powers, spread(1 / sum(powers))), 0);
}

Real Lines::logSoftmax() const {
  Real differences = getDifferences();
  Val isTie = isPlusZero(differences);
  Real rest = hasStates ? grouping.reduce(Kind::LogSumExp, differences)
                        : logOfPowers(differences, isTie);
  Real top = kExactly.add(kExactly.multiply(rest, -1), 0);
  return keep(where(isTie, spread(top), subtract(differences, rest)),
              -kInfinity);
}

Real Lines::conclude(Real result, Type element) const {
  result = result.to(element);
  if (!isExact)
    return result;
  return where(result.getEmitter().emit<math::IsNaNOp>(Value(result)), kNaN,
               result);
}

/// Whether the kinds' own combiners will do.
static bool hasStates(Operation *op) {
  return isa<ScanOp>(op) ||
         (!op->hasAttr("exact") && !op->getParentOfType<KernelOp>());
}

static Value expand(Emitter &e, SoftmaxOp op) {
  Lines lines{{op.getExact()},
              Real(e(Value(op.getInput()))).widen(),
              {e, listAxes(op.getReducedAxes())},
              e(Value(op.getMask())),
              hasStates(op)};
  return lines.conclude(op.getLog() ? lines.logSoftmax() : lines.softmax(),
                        op.getType().getElementType());
}

/// Only a variance must know which of its elements count.
static void keepState(ReductionOpInterface op, Real x, Val kept) {
  Kind kind = op.getReduction().kind;
  op->removeAttr("skip_nan");
  if (kind == Kind::Var || kind == Kind::Std)
    return setTensors(op, x.get(), kept);
  setTensors(op, where(kept, x, kind == Kind::Norm ? 0 : -kInfinity).get(), {});
}

/// Null if the op stays.
static Value expandStatistic(Emitter &e, ReductionOpInterface op) {
  Reduction r = op.getReduction();
  Real x = e(op.getInputs()[0]);
  Val kept = findKept(op, x.get(), e(op.getMask()));
  Kind kind = r.kind;
  if (kind != Kind::Mean && hasStates(op)) {
    if (kept)
      keepState(op, x, kept);
    return {};
  }
  Type element = r.resultType;
  Lines lines{{r.exactness != Exactness::None},
              x.to(element.isF64() ? element : e.getF32Type()),
              Grouping::keepingAxes(e, op),
              kept};
  Real result = kind == Kind::Mean   ? lines.mean()
                : kind == Kind::Norm ? lines.norm()
                : kind == Kind::LogSumExp
                    ? lines.logSumExp()
                    : lines.variance(r.correction,
                                     /*takesRoot=*/kind == Kind::Std);
  return e.emit<ReshapeOp>(op->getResultTypes()[0],
                           Value(lines.conclude(result, element)));
}

void tile::expandStatistics(Operation *scope) {
  scope->walk([](Operation *op) {
    Emitter e(op->getLoc(), OpBuilder(op));
    auto reduce = dyn_cast<ReductionOpInterface>(op);
    SmallVector<Value> results;
    if (auto softmax = dyn_cast<SoftmaxOp>(op))
      results = {expand(e, softmax)};
    else if (reduce && reduce.getReduction().isStatistic())
      results = {expandStatistic(e, reduce)};
    else if (reduce && reduce.getReduction().isComposed())
      results = toValues(expandMask(e, reduce));
    if (!results.empty() && results[0])
      IRRewriter(op).replaceOp(op, results);
  });
}

namespace {
struct ExpandStatisticsPass
    : tile::impl::ExpandStatisticsPassBase<ExpandStatisticsPass> {
  void runOnOperation() override { expandStatistics(getOperation()); }
};
} // namespace
