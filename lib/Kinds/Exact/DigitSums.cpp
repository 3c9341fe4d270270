//===- DigitSums.cpp - Adding up the digits of many terms -----------------===//

#include "Kinds/Exact/Digits.h"
#include "Kinds/Exact/ExactSums.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace tile;

namespace {

/// No state's digits hold more terms than this without a carry. Two such states
/// still add up within the spare bits.
constexpr int64_t kMaxUncarried = 32;

State addDigits(const State &a, const State &b) {
  State sum;
  for (auto [x, y] : llvm::zip_equal(a, b))
    sum.push_back(x + y);
  return sum;
}

/// The state is the terms' kinds, and then the digits.
class DigitCombiner final : public Combiner {
public:
  explicit DigitCombiner(const Reduction &reduction)
      : digits(reduction),
        isUnrounded(reduction.exactness == Exactness::Unrounded) {}

  SmallVector<TypedAttr> getNeutral() const override {
    return SmallVector<TypedAttr>(1 + digits.count,
                                  IntegerAttr::get(digits.word, 0));
  }

  bool isDoneOnBits() const override { return true; }

  State lift(ArrayRef<Val> elements, function_ref<Val()>) const override {
    Digits::Term term = digits.split(elements[0]);
    // One portion goes to an even place and one to an odd, so each digit has
    // only one to choose.
    Val isOdd = ne(term.place & 1, 0);
    Val portions[] = {select(isOdd, term.high, term.low),
                      select(isOdd, term.low, term.high)};
    Val pairs[] = {(term.place + 1) >> 1, term.place >> 1};
    State state{term.kind};
    for (int64_t i = 0; i < digits.reached; ++i)
      state.push_back(select(eq(pairs[i % 2], i / 2), portions[i % 2], 0));
    state.resize(1 + digits.count, term.kind.like(0));
    return noteTerms(state, 1);
  }

  State merge(const State &a, const State &b) const override {
    State sum = add(a, b);
    int64_t terms = countTerms(a) + countTerms(b);
    if (terms <= kMaxUncarried)
      return noteTerms(sum, terms);
    llvm::copy(digits.carry(ArrayRef(sum).drop_front()), sum.begin() + 1);
    return noteTerms(sum, 2);
  }

  State reduce(const State &state, ArrayRef<int64_t> axes,
               bool keepdims) const override {
    int64_t terms = countTerms(state);
    for (int64_t axis : axes)
      terms *= cast<ShapedType>(state[0].getType()).getDimSize(axis);
    if (terms > kMaxUncarried)
      return Combiner::reduce(state, axes, keepdims);
    return noteTerms(reduceWith(state, getNeutral(), axes, keepdims, add),
                     terms);
  }

  Vals finish(const State &state) const override {
    ArrayRef<Val> all = ArrayRef(state).drop_front();
    if (isUnrounded)
      return digits.getWords(all, state[0]);
    Digits::Leading leading = digits.startLeading(state[0].like(0));
    for (auto [place, digit] : llvm::enumerate(all))
      leading = digits.append(leading, digit, digit.like(place));
    return {digits.round(leading, state[0])};
  }

private:
  static State add(const State &a, const State &b) {
    State sum{a[0] | b[0]};
    for (auto [x, y] : llvm::drop_begin(llvm::zip_equal(a, b)))
      sum.push_back(x + y);
    return sum;
  }
  State noteTerms(State state, int64_t terms) const {
    int64_t &most = uncarried[state[1]];
    most = std::max(most, terms);
    return state;
  }
  int64_t countTerms(const State &state) const {
    return uncarried.lookup_or(state[1], kMaxUncarried);
  }

  Digits digits;
  bool isUnrounded;
  /// For the states that were built here, by their first digit. It saves nearly
  /// all the carries within a batch.
  mutable DenseMap<Value, int64_t> uncarried;
};

/// The places from the lowest that a term reaches, to one past the highest that
/// a sum does.
std::pair<Val, Val> findPlaces(const Digits &digits, const Digits::Term &term) {
  Emitter &e = term.place.getEmitter();
  Val isZero = eq(term.low | term.high, 0);
  TypedAttr last = e.getIntegerAttr(digits.word, digits.count),
            first = e.getIntegerAttr(digits.word, 0);
  auto axes = llvm::to_vector(
      llvm::seq(cast<ShapedType>(term.place.getType()).getRank()));
  State ends = reduceWith(
      {select(isZero, digits.count, term.place), term.place}, {last, first},
      axes, /*keepdims=*/false, [](const State &a, const State &b) {
        return State{min(a[0], b[0]), max(a[1], b[1])};
      });
  for (Val &end : ends)
    end = e.emit<tensor::ExtractOp>(end, ValueRange()).zext(e.getI32Type());
  // A high portion, the carries of a tile's sum, and the one of balancing.
  return {ends[0], min(ends[1] + 4, digits.count)};
}

} // namespace

std::unique_ptr<Combiner> tile::getDigitCombiner(const Reduction &reduction) {
  return std::make_unique<DigitCombiner>(reduction);
}

Val tile::sumTileExactly(const Reduction &reduction, Val tile,
                         ArrayRef<int64_t> axes, bool keepdims) {
  Emitter &e = tile.getEmitter();
  Digits digits(reduction);
  Digits::Term term = digits.split(tile);
  TypedAttr zero = e.getIntegerAttr(digits.word, 0);
  Val kinds = reduceWith(
      {term.kind}, zero, axes, keepdims,
      [](const State &a, const State &b) { return State{a[0] | b[0]}; })[0];

  // The loop also carries what each place's sum has for the next.
  auto addPlace = [&](Val number, Vals carried) {
    Val place = number.zext(digits.word), incoming = carried.pop_back_val();
    Val high = select(eq(term.place, place - 1), term.high, 0);
    Val portion = select(eq(term.place, place), term.low, high);
    State sum = reduceWith({portion, portion.like(0)}, {zero, zero}, axes,
                           keepdims, [&](const State &a, const State &b) {
                             return digits.carry(addDigits(a, b));
                           });
    carried = digits.append(carried, sum[0] + incoming, place);
    carried.push_back(sum[1]);
    return carried;
  };
  Vals carried = digits.startLeading(kinds.like(0));
  carried.push_back(kinds.like(0));
  auto [begin, end] = findPlaces(digits, term);
  carried = e.loop(begin, end, 1, carried, addPlace);
  return digits.round(carried, kinds);
}
