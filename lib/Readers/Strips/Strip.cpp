//===- Strip.cpp - A line of states in memory -----------------------------===//

#include "Readers/Strips/StripReader.h"

#include "Support/Bits.h"

using namespace mlir;
using namespace tile;

/// Puts the neutral state on one side of `count`.
static State mask(const Combiner &combiner, const State &state, Val count,
                  bool keepsFirst) {
  if (state.empty())
    return state;
  Emitter &e = state[0].getEmitter();
  ArrayRef<int64_t> shape = state[0].getShape();
  count = min(max(count, 0), shape.back());
  if (count.is(keepsFirst ? shape.back() : 0))
    return state;
  // A mask is cheapest in lanes as wide as those that it selects.
  Type lane = getRegisterType(state[0].getElementType(), 8);
  Val places = e.iota(shape, shape.size() - 1).sext(lane),
      end = e(Value(count)).sext(lane);
  Val isFirst = places < end;
  State result = combiner.getNeutral(e, shape);
  for (auto [neutral, value] : llvm::zip_equal(result, state))
    neutral = keepsFirst ? select(isFirst, value, neutral)
                         : select(isFirst, neutral, value);
  return result;
}

State tile::keepFirst(const Combiner &combiner, const State &state, Val count) {
  return mask(combiner, state, count, /*keepsFirst=*/true);
}

State tile::dropFirst(const Combiner &combiner, const State &state, Val count) {
  return mask(combiner, state, count, /*keepsFirst=*/false);
}

State Strip::load(Val place, int64_t count) const {
  Val indices = locate(place, count);
  return llvm::map_to_vector<4>(
      buffers, [&](Val buffer) { return gather(buffer, indices); });
}

void Strip::store(Val place, const State &state) const {
  Val indices = locate(place, state[0].getShape()[0]);
  for (auto [buffer, value] : llvm::zip_equal(buffers, state))
    ScatterOp::create(e, value, buffer, indices, Value());
}

void Strip::merge(Val place, const State &state) const {
  store(place, combiner.merge(load(place, state[0].getShape()[0]), state));
}

void Strip::clear(Val count) const {
  e.loop(e.index(0), count, lanes,
         [&](Val place) { store(place, combiner.getNeutral(e, lanes)); });
}

void Strip::merge(const Strip &from, Val count) const {
  e.loop(e.index(0), count, lanes,
         [&](Val place) { merge(place, from.load(place, lanes)); });
}

/// The upper half of the rows goes onto the lower, until one is left.
void Strip::fold(Val rows, Val width, int64_t maxRows) const {
  auto halve = [&](Val, const Vals &left) -> Vals {
    Val lower = (left[0] + 1) / 2, count = (left[0] - lower) * width;
    e.loop(e.index(0), count, lanes, [&](Val place) {
      State upper = combiner.mapPosition(
          load(place + lower * width, lanes), [&](Val position) {
            return position + lower.sext(position.getElementType());
          });
      merge(place, keepFirst(combiner, upper, count - place));
    });
    return {lower};
  };
  int64_t rounds = llvm::Log2_64_Ceil(rows.getConstant().value_or(maxRows));
  e.when(rows > 1, [&] {
    e.loop(e.index(0), e.index(rounds), 1, e(Value(rows)), halve);
  });
}
