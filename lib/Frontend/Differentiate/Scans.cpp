//===- Scans.cpp - The gradients of scans ---------------------------------===//
//
// Each state is a function of the one before and of an element. So the states'
// gradients follow a linear recurrence, from the other end, and that is a scan
// too. No step divides, so zeros need no care.
//
//===----------------------------------------------------------------------===//

#include "Frontend/Differentiate/Extrema.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace tile;
using namespace tile::gradients;

namespace {

using Vector = SmallVector<Real>;
/// By rows.
using Matrix = SmallVector<Vector>;

class Reverser {
public:
  Reverser(Sweep &sweep, ScanOp op)
      : sweep(sweep), e(sweep.e), op(op),
        replayed(cast<ScanOp>(getReplayed(sweep, op))) {}
  void reverseBuiltIn();
  LogicalResult reverseCustom();

private:
  /// The op again, on other inputs.
  ScanOp rerun(ArrayRef<Val> inputs, bool isExclusive) const;
  Vector recur(const Matrix &factors, const Vector &terms, bool goesBack,
               bool isExclusive) const;
  /// The gradient of each state, from those of the results. Row `k` of `slopes`
  /// has the derivatives by component `k` of the state before.
  Vector passBack(const Matrix &slopes, const Vector &gradients) const;
  Real shareAmongTies(Real x, Real gradient) const;

  Sweep &sweep;
  Emitter &e;
  ScanOp op, replayed;
};

} // namespace

ScanOp Reverser::rerun(ArrayRef<Val> inputs, bool isExclusive) const {
  auto copy = cast<ScanOp>(e.clone(*ScanOp(replayed)));
  copy.setExclusive(isExclusive);
  setTensors(copy, inputs, {});
  for (auto [result, input] : llvm::zip_equal(copy.getResults(), inputs))
    result.setType(input.getType());
  return copy;
}

/// A product in which 0 wins over an infinity. It works on scalars too.
static Val multiply(Val factor, Val x) {
  Emitter &e = x.getEmitter();
  Val product = e.emit<arith::MulFOp>(factor, x);
  TypedAttr nothing = e.getZeroAttr(x.getElementType());
  Val zero = isa<ShapedType>(x.getType()) ? fill(x, nothing)
                                          : e.constant(x.getType(), nothing);
  auto isZero = [&](Val y) {
    return e.emit<arith::CmpFOp>(arith::CmpFPredicate::OEQ, y, zero);
  };
  return select(e.emit<math::IsNaNOp>(product) & (isZero(x) | isZero(factor)),
                zero, product);
}

/// The sum of `row[k] * column(k)`.
template <typename Row>
static Val dot(const Row &row, function_ref<Val(size_t)> column) {
  Val sum;
  for (size_t k = 0; k < row.size(); ++k) {
    Val term = multiply(column(k).getEmitter()(Value(row[k])), column(k));
    sum = sum ? term.getEmitter().emit<arith::AddFOp>(sum, term) : term;
  }
  return sum;
}

/// `h = factors h + terms`, from zero. Such maps compose, so that is a scan.
Vector Reverser::recur(const Matrix &factors, const Vector &terms,
                       bool goesBack, bool isExclusive) const {
  size_t n = terms.size();
  Type type = terms[0].getType().getElementType();
  // Each row of a map has its factors, and then its term.
  Vals inputs;
  SmallVector<Attribute> identities;
  for (size_t row = 0; row < n; ++row)
    for (size_t column = 0; column <= n; ++column) {
      inputs.push_back((column < n ? factors[row][column] : terms[row]).get());
      identities.push_back(e.getFloatAttr(type, row == column));
    }
  auto scan = cast<ScanOp>(Grouping(replayed).create(Kind::Custom, inputs));
  scan.setReverse(scan.getReverse() != goesBack);
  scan.setExclusive(isExclusive);
  defineCustom(e, scan, identities,
               [&](ArrayRef<Val> first, ArrayRef<Val> then) {
                 Vals both;
                 for (size_t row = 0; row < n; ++row) {
                   ArrayRef<Val> own = then.slice(row * (n + 1), n + 1);
                   for (size_t column = 0; column <= n; ++column)
                     both.push_back(dot(own.drop_back(), [&](size_t k) {
                       return first[k * (n + 1) + column];
                     }));
                   both.back() = e.emit<arith::AddFOp>(both.back(), own.back());
                 }
                 return both;
               });
  return llvm::map_to_vector(llvm::seq(n), [&](size_t row) {
    return Real(e(scan.getResult(row * (n + 1) + n)));
  });
}

Vector Reverser::passBack(const Matrix &slopes, const Vector &gradients) const {
  if (ScanOp(op).getExclusive())
    return recur(slopes, gradients, /*goesBack=*/true, /*isExclusive=*/true);
  Vector passed = llvm::map_to_vector(slopes, [&](const Vector &row) {
    return Real(dot(row, [&](size_t k) { return gradients[k].get(); }));
  });
  passed = recur(slopes, passed, /*goesBack=*/true, /*isExclusive=*/true);
  for (auto [sum, own] : llvm::zip_equal(passed, gradients))
    sum = sum + own;
  return passed;
}

/// Each result's gradient is shared evenly by the ties so far.
Real Reverser::shareAmongTies(Real x, Real gradient) const {
  ScanOp source = op;
  Real best = e(rerun(x.get(), false).getResult(0)),
       before = e(rerun(x.get(), true).getResult(0));
  Real one = gradient.like(1);
  Real isTie = where(findTies(x, best, source.getFlushToZero()), one, 0),
       stays = where(findTies(before, best, false), one, 0);
  Real count =
      recur({{stays}}, {isTie}, /*goesBack=*/false, source.getExclusive())[0];
  Real share = gradient / call<arith::MaximumFOp>(count, one);
  return chain(isTie, passBack({{stays}}, {share})[0]);
}

void Reverser::reverseBuiltIn() {
  Value input = op.getTensors()[0];
  Val kept = getKept(sweep, op);
  Real x = sweep.getPrimal(input);
  Real gradient = sweep.getGradient(op.getResult(0)).widen(), term;
  Type wide = gradient.getType().getElementType();
  auto getStates = [&](bool isExclusive) -> Real {
    return e(rerun(x.get(), isExclusive).getResult(0));
  };
  if (op.getKind() == Kind::Sum) {
    term = Grouping(replayed).reduce(Kind::Sum, gradient);
    auto sums = Value(term).getDefiningOp<ScanOp>();
    sums.setReverse(!sums.getReverse());
  } else if (op.getKind() == Kind::Prod) {
    x = keep(kept, x, 1).to(wide);
    term =
        multiply(getStates(true).get(), passBack({{x}}, {gradient})[0].get());
  } else if (op.getKind() == Kind::LogSumExp) {
    double nothing = -std::numeric_limits<double>::infinity();
    x = keep(kept, x, nothing).to(wide);
    Real after = getStates(false);
    auto getShare = [&](Real part) {
      Val isNothing = equals(part, nothing);
      return where(isNothing, 0,
                   call<math::ExpOp>(where(isNothing, 0, part - after)));
    };
    term = getShare(x) * passBack({{getShare(getStates(true))}}, {gradient})[0];
  } else {
    term = shareAmongTies(x, gradient);
  }
  sweep.give(input, keep(kept, term).to(getElementTypeOrSelf(input)));
}

/// The region's ops on tensors shaped like `like`, at the end of `block`. Gives
/// what it yields.
static FailureOr<SmallVector<Value>> mapRegion(Emitter &e, Block &region,
                                               Block &block, Val like) {
  OpBuilder::InsertionGuard guard(e);
  e.setInsertionPointToEnd(&block);
  IRMapping tensors;
  for (Value scalar : region.getArguments())
    tensors.map(scalar, block.addArgument(like.withElements(scalar.getType()),
                                          scalar.getLoc()));
  auto get = [&](Value scalar) -> Value {
    if (!tensors.contains(scalar))
      tensors.map(scalar, Value(e.emit<tensor::SplatOp>(
                              scalar, like.withElements(scalar.getType()),
                              getDynamicExtents(e, block.getArgument(0)))));
    return tensors.lookup(scalar);
  };
  for (Operation &inner : region.without_terminator()) {
    if (auto constant = dyn_cast<arith::ConstantOp>(inner)) {
      tensors.map(constant, Value(fill(e(Value(block.getArgument(0))),
                                       constant.getValue())));
      continue;
    }
    if (!OpTrait::hasElementwiseMappableTraits(&inner))
      return refuse(&inner) << " in the region of a scan";
    llvm::for_each(inner.getOperands(), get);
    for (Value result : e.clone(inner, tensors)->getResults())
      result.setType(like.withElements(result.getType()));
  }
  auto yielded = llvm::map_to_vector(region.back().getOperands(), get);
  YieldOp::create(e, yielded);
  return yielded;
}

/// The region gives each state from the one before and an element, so the usual
/// rules give its derivatives.
LogicalResult Reverser::reverseCustom() {
  SetVector<Value> captured;
  getUsedValuesDefinedAbove(op.getBody(), captured);
  if (llvm::any_of(captured, [&](Value value) { return sweep.wants(value); }))
    return refuse(op) << " whose region uses a value that has a gradient; pass "
                         "it as an operand";
  Vals inputs = e(replayed.getTensors());
  Block step;
  auto yielded = mapRegion(e, replayed.getBody().front(), step, inputs[0]);
  if (failed(yielded))
    return failure();
  SmallVector<Value> arguments(rerun(inputs, true).getResults());
  arguments.append(toValues(inputs));
  auto floats = llvm::filter_to_vector(llvm::seq(inputs.size()), [&](size_t k) {
    return inputs[k].getElementType().isFloat();
  });
  Type wide = e.getF32Type();
  for (size_t k : floats)
    wide = inputs[k].getElementType().isF64() ? e.getF64Type() : wide;

  Activity activity = findActive(step, step.getArguments(), *yielded);
  IRMapping none, outside;
  getUsedValuesDefinedAbove(replayed.getBody(), captured);
  outside.map(captured, captured);
  // The gradients of the states before, or else of the elements.
  auto pull = [&](const Vector &seeds, bool ofElements) -> FailureOr<Vector> {
    Sweep inner = Sweep(e, activity, none, outside).enter(step, arguments);
    for (auto [k, seed] : llvm::zip_equal(floats, seeds))
      if (seed)
        inner.give((*yielded)[k], seed.to(inputs[k].getElementType()));
    if (failed(inner.reverse(step)))
      return failure();
    return llvm::map_to_vector(floats, [&](size_t k) {
      return inner.getGradientOrZero(
          step.getArgument(k + ofElements * inputs.size()));
    });
  };
  Vector gradients = llvm::map_to_vector(floats, [&](size_t k) {
    return sweep.getGradientOrZero(op.getResult(k)).to(wide);
  });
  Matrix slopes(floats.size());
  for (size_t k = 0; k < floats.size(); ++k) {
    Vector seeds(floats.size());
    seeds[k] = gradients[k].like(1);
    FailureOr<Vector> column = pull(seeds, /*ofElements=*/false);
    if (failed(column))
      return failure();
    for (auto [row, slope] : llvm::zip_equal(slopes, *column))
      row.push_back(slope.to(wide));
  }
  FailureOr<Vector> terms =
      pull(passBack(slopes, gradients), /*ofElements=*/true);
  if (failed(terms))
    return failure();
  for (auto [k, term] : llvm::zip_equal(floats, *terms))
    sweep.give(op.getTensors()[k], term);
  return success();
}

Verdict gradients::reverseScan(Sweep &sweep, Operation *op) {
  auto scan = dyn_cast<ScanOp>(op);
  if (!scan)
    return std::nullopt;
  if (scan.getKind() == Kind::Custom)
    return Reverser(sweep, scan).reverseCustom();
  Reverser(sweep, scan).reverseBuiltIn();
  return success();
}
