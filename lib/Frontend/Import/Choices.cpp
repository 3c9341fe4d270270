//===- Choices.cpp - Accumulators that choose among terms -----------------===//
//
// A loop's `select` needn't be associative: it depends on the predicate, on
// ties and on NaN. But it only depends on how a few values are ordered, so
// running the loop and the merge on short lines of a few values tells whether
// they agree.
//
//===----------------------------------------------------------------------===//

#include "Frontend/Import/Import.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "tile/Dialect/TileOps.h"
#include "llvm/ADT/TypeSwitch.h"

#include <random>

using namespace mlir;
using namespace tile;

void tile::buildMerge(Emitter &e, const Recurrence &recurrence,
                      Region &region) {
  OpBuilder::InsertionGuard guard(e);
  Block *block = e.createBlock(&region);
  Vals early, late;
  for (Vals *side : {&early, &late}) {
    side->push_back(e(block->addArgument(e.getI64Type(), e.getLoc())));
    for (Value term : recurrence.terms)
      side->push_back(e(block->addArgument(term.getType(), e.getLoc())));
  }
  Val isSwapped = late[0] < early[0];
  for (auto [a, b] : llvm::zip_equal(early, late))
    std::tie(a, b) =
        std::pair{select(isSwapped, b, a), select(isSwapped, a, b)};

  IRMapping scalars;
  scalars.map(recurrence.accumulators, toValues(ArrayRef(early).drop_front()));
  scalars.map(recurrence.terms, toValues(ArrayRef(late).drop_front()));
  for (Operation *step : recurrence.steps)
    e.clone(*step, scalars);
  Vals merged{early[0]};
  for (auto [term, yielded] :
       llvm::zip_equal(recurrence.terms, recurrence.yielded)) {
    merged.push_back(e(scalars.lookup(yielded)));
    if (auto choice = yielded.getDefiningOp<arith::SelectOp>())
      merged[0] = select(e(scalars.lookup(choice.getCondition())) ^
                             (choice.getTrueValue() == term),
                         early[0], late[0]);
  }
  Val isAlone = eq(late[0], kNowhere);
  for (auto [both, one] : llvm::zip_equal(merged, early))
    both = select(isAlone, one, both);
  YieldOp::create(e, toValues(merged));
}

namespace {

/// A sign-extended integer, or the bits of a `double` for any float.
using Number = int64_t;
using State = SmallVector<Number, 4>;

APFloat toFloat(Number number) {
  return APFloat(std::bit_cast<double>(number));
}
Number toNumber(const APFloat &value) {
  return (value.isNaN() ? APFloat::getNaN(value.getSemantics()) : value)
      .bitcastToAPInt()
      .getSExtValue();
}

/// Runs a recurrence as the loop does, and as the imported reductions do.
class Model {
public:
  explicit Model(const Recurrence &recurrence, Block *merge = nullptr)
      : recurrence(recurrence), merge(merge) {}

  State step(const State &state, const State &term);
  /// Merges the term at `last` after the others.
  State runInParallel(State state, ArrayRef<State> line, NaNRule rule,
                      size_t last);

private:
  Number evaluate(Operation *op) const;
  State combine(const State &a, const State &b);
  State get(ValueRange range) const {
    return llvm::map_to_vector<4>(
        range, [&](Value value) { return values.at(value); });
  }
  void set(ValueRange range, ArrayRef<Number> numbers) {
    for (auto [value, number] : llvm::zip_equal(range, numbers))
      values[value] = number;
  }

  const Recurrence &recurrence;
  Block *merge;
  DenseMap<Value, Number> values;
};

} // namespace

Number Model::evaluate(Operation *op) const {
  using namespace arith;
  if (APInt constant; matchPattern(op, m_ConstantInt(&constant)))
    return constant.getSExtValue();
  State x = get(op->getOperands());
  APInt i(64, x[0]), j(64, x[1]);
  APFloat a = toFloat(x[0]), b = toFloat(x[1]);
  Number result =
      TypeSwitch<Operation *, Number>(op)
          .Case([&](SelectOp) { return x[0] ? x[1] : x[2]; })
          .Case([&](CmpIOp c) {
            return applyCmpPredicate(c.getPredicate(), i, j);
          })
          .Case([&](CmpFOp c) {
            return applyCmpPredicate(c.getPredicate(), a, b);
          })
          .Case([&](AndIOp) { return x[0] & x[1]; })
          .Case([&](OrIOp) { return x[0] | x[1]; })
          .Case([&](XOrIOp) { return x[0] ^ x[1]; })
          .Case([&](AddIOp) { return x[0] + x[1]; })
          .Case([&](MulIOp) { return x[0] * x[1]; })
          .Case([&](MinSIOp) { return std::min(x[0], x[1]); })
          .Case([&](MaxSIOp) { return std::max(x[0], x[1]); })
          .Case([&](MinUIOp) { return i.ult(j) ? x[0] : x[1]; })
          .Case([&](MaxUIOp) { return i.ult(j) ? x[1] : x[0]; })
          .Case([&](arith::AddFOp) { return toNumber(a + b); })
          .Case([&](arith::MulFOp) { return toNumber(a * b); })
          .Case([&](MinimumFOp) { return toNumber(minimum(a, b)); })
          .Case([&](MaximumFOp) { return toNumber(maximum(a, b)); })
          .Case([&](MinNumFOp) { return toNumber(minimumnum(a, b)); })
          .Case([&](MaxNumFOp) { return toNumber(maximumnum(a, b)); })
          .DefaultUnreachable("not a step that the importer takes");
  return op->getResult(0).getType().isInteger(1) ? -(result & 1) : result;
}

State Model::step(const State &state, const State &term) {
  set(recurrence.accumulators, state);
  set(recurrence.terms, term);
  for (Operation *op : recurrence.steps)
    set(op->getResult(0), evaluate(op));
  return get(recurrence.yielded);
}

State Model::combine(const State &a, const State &b) {
  set(merge->getArguments().take_front(a.size()), a);
  set(merge->getArguments().drop_front(a.size()), b);
  for (Operation &op : merge->without_terminator())
    set(op.getResult(0), evaluate(&op));
  return get(merge->getTerminator()->getOperands());
}

State Model::runInParallel(State state, ArrayRef<State> line, NaNRule rule,
                           size_t last) {
  using enum NaNRule::Effect;
  auto isNaN = [&](size_t i) {
    return rule.effect != None && toFloat(line[i][rule.key]).isNaN();
  };
  std::optional<size_t> pivot;
  for (size_t i = 0; i < line.size(); ++i)
    if (isNaN(i) &&
        (rule.effect == Restarts || (rule.effect == Stops && !pivot)))
      pivot = i;

  State total(state.size() + 1, 0);
  total[0] = kNowhere;
  for (size_t turn = 1; turn <= line.size(); ++turn) {
    size_t i = (last + turn) % line.size();
    if (isNaN(i) || (pivot && (rule.effect == Stops ? i > *pivot : i < *pivot)))
      continue;
    State term = line[i];
    term.insert(term.begin(), static_cast<Number>(i));
    total = combine(total, term);
  }
  if (pivot && rule.effect == Restarts)
    state = step(state, line[*pivot]);
  if (total[0] != kNowhere)
    state = step(state, State(ArrayRef(total).drop_front()));
  return pivot && rule.effect == Stops ? step(state, line[*pivot]) : state;
}

/// Three terms show whether merging is associative, and a fourth leaves room
/// for a NaN among them. The rarest case that they show comes once in 500.
constexpr int kTerms = 4, kTrials = 8000;

static bool agrees(const Recurrence &recurrence, Block &merge, NaNRule rule,
                   ArrayRef<bool> mayStartAtNaN) {
  constexpr double floats[] = {-0.0, 0, 1, -2,
                               std::numeric_limits<double>::quiet_NaN()};
  // NOLINTNEXTLINE(bugprone-random-generator-seed): imports must repeat.
  std::minstd_rand dice;
  auto draw = [&](Type type, bool mayBeNaN) -> Number {
    if (type.isFloat())
      return toNumber(
          APFloat(floats[dice() % (std::size(floats) - !mayBeNaN)]));
    return static_cast<Number>(dice() % (type.isInteger(1) ? 2 : 4)) - 1;
  };
  Model model(recurrence, &merge);
  for (int trial = 0; trial < kTrials; ++trial) {
    State start;
    for (auto [term, mayBeNaN] :
         llvm::zip_equal(recurrence.terms, mayStartAtNaN))
      start.push_back(draw(term.getType(), mayBeNaN));
    State expected = start;
    SmallVector<State, kTerms> line(kTerms - trial % 2);
    for (State &terms : line) {
      // One value may feed several accumulators.
      for (Value term : recurrence.terms) {
        size_t first =
            llvm::find(recurrence.terms, term) - recurrence.terms.begin();
        terms.push_back(first < terms.size() ? Number(terms[first])
                                             : draw(term.getType(), true));
      }
      expected = model.step(expected, terms);
    }
    if (model.runInParallel(start, line, rule, dice()) != expected)
      return false;
  }
  return true;
}

std::optional<NaNRule> tile::findNaNRule(const Recurrence &recurrence,
                                         Block &merge,
                                         ArrayRef<bool> mayStartAtNaN) {
  using enum NaNRule::Effect;
  for (NaNRule::Effect effect : {None, Skips, Stops, Restarts})
    for (auto [key, term] : llvm::enumerate(recurrence.terms))
      if ((effect == None ? key == 0 : term.getType().isFloat()) &&
          agrees(recurrence, merge, {effect, key}, mayStartAtNaN))
        return NaNRule{effect, key};
  return std::nullopt;
}

static Number toNumber(Attribute constant) {
  if (auto real = dyn_cast<FloatAttr>(constant))
    return toNumber(APFloat(real.getValueAsDouble()));
  return cast<IntegerAttr>(constant).getValue().getSExtValue();
}

/// The extremum of a line and its first position, as Tile defines them.
static std::pair<Number, Number> findBest(ArrayRef<Number> line, Extremum kind,
                                          bool isFloat) {
  auto beats = [&](Number a, Number b) {
    if (!isFloat)
      return a != b &&
             (kind.isUnsigned ? APInt(64, a).ugt(b) : a > b) == kind.isMax;
    APFloat x = toFloat(a), y = toFloat(b);
    if (x.isNaN() || y.isNaN())
      return x.isNaN() != y.isNaN() && x.isNaN() != kind.skipsNaN;
    return kind.isMax ? x > y : x < y;
  };
  size_t best = 0;
  for (auto [i, element] : llvm::enumerate(line))
    best = beats(element, line[best]) ? i : best;
  // The zeros tie for a position, but not for the value.
  Number value = line[best], zero = toNumber(APFloat(kind.isMax ? 0.0 : -0.0));
  if (isFloat && toFloat(value).isZero() && llvm::is_contained(line, zero))
    value = zero;
  return {value, best};
}

/// They show every way in which two values can be ordered. A NaN is the last.
static SmallVector<Number> getSamples(Type type) {
  unsigned width = type.getIntOrFloatBitWidth();
  if (!type.isFloat())
    return {llvm::minIntN(width), -1, 0, 1, llvm::maxIntN(width)};
  constexpr double infinity = std::numeric_limits<double>::infinity();
  SmallVector<Number> samples;
  for (double value : {-infinity, -0.0, 0.0, 1.0, infinity, std::nan("")})
    samples.push_back(toNumber(APFloat(value)));
  return samples;
}

std::optional<LoneChoice> tile::findLoneChoice(const Recurrence &recurrence) {
  Type type = recurrence.terms[0].getType();
  if (recurrence.terms.size() != 1 || type.isIndex() || type.isInteger(1))
    return std::nullopt;
  bool isFloat = type.isFloat();
  SmallVector<Number> values = getSamples(type);
  Model model(recurrence);
  auto keep = [&](Number a, Number b) { return model.step({a}, {b})[0]; };
  bool skipsNaN = false;
  if (isFloat) {
    Number nan = values.pop_back_val();
    skipsNaN = llvm::any_of(values, [&](Number x) {
      return keep(x, nan) != nan || keep(nan, x) != nan;
    });
  }
  for (bool isMax : {true, false})
    for (bool isOther : {false, true}) {
      LoneChoice choice{{isMax, skipsNaN, isOther && !isFloat},
                        isOther && isFloat};
      auto agrees = [&](Number a, Number b) {
        if (choice.keepsLater)
          std::swap(a, b);
        Number best = findBest({a, b}, choice, isFloat).second == 0 ? a : b;
        return best == (choice.keepsLater ? keep(b, a) : keep(a, b));
      };
      if (llvm::all_of(values, [&](Number a) {
            return llvm::all_of(values, [&](Number b) { return agrees(a, b); });
          }))
        return choice;
    }
  return std::nullopt;
}

std::optional<Extremum> tile::findExtremum(const Recurrence &recurrence,
                                           size_t key,
                                           ArrayRef<Attribute> starts,
                                           ArrayRef<bool> isUsed) {
  Type type = recurrence.terms[key].getType();
  if (type.isIndex() || type.isInteger(1))
    return std::nullopt;
  SmallVector<Number> values = getSamples(type);
  Model model(recurrence);
  // On each line of up to three of those that starts with `line`.
  auto agrees = [&](auto &self, Extremum kind, const SmallVector<Number> &line,
                    const State &before) -> bool {
    return line.size() == 3 || llvm::all_of(values, [&](Number value) {
             State terms(before.size(), std::ssize(line));
             terms[key] = value;
             State after = model.step(before, terms);
             SmallVector<Number> longer = line;
             longer.push_back(value);
             auto [best, position] = findBest(longer, kind, type.isFloat());
             for (auto [i, result] : llvm::enumerate(after))
               if (isUsed[i] && result != (i == key ? best : position))
                 return false;
             return self(self, kind, longer, after);
           });
  };
  State start =
      llvm::map_to_vector<4>(starts, [](Attribute a) { return toNumber(a); });
  for (bool isMax : {true, false})
    for (bool isOther : {false, true}) {
      Extremum kind{isMax, isOther && type.isFloat(),
                    isOther && !type.isFloat()};
      if (agrees(agrees, kind, {}, start))
        return kind;
    }
  return std::nullopt;
}
