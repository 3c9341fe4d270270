//===- Strip.cpp - A line of states in memory -----------------------------===//

#include "Conversion/Schedule/Strips/Strip.h"

#include "Conversion/Support/Bits.h"
#include "Conversion/Support/Limits.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace tile;

constexpr int64_t kPrefetchDistanceBytes = 512;

void tile::prefetch(Value buffer, Val first, int64_t count, bool isSoon) {
  int64_t distance = isSoon ? kPrefetchDistanceBytes : 0;
  int64_t size = getStorageBytes(getElementTypeOrSelf(buffer));
  for (int64_t done = 0; done < count * size; done += kCacheLineBytes)
    memref::PrefetchOp::create(first.getEmitter(), buffer,
                               ValueRange{first + (distance + done) / size},
                               /*isWrite=*/false,
                               /*localityHint=*/isSoon ? 3 : 2,
                               /*isDataCache=*/true);
}

static ArrayRef<int64_t> getShape(const State &state) {
  return cast<ShapedType>(state[0].getType()).getShape();
}

/// Puts the neutral state on one side of `count`.
static State mask(const Combiner &combiner, const State &state, Val count,
                  bool keepsFirst) {
  if (state.empty())
    return state;
  Emitter &e = state[0].getEmitter();
  ArrayRef<int64_t> shape = getShape(state);
  count = min(max(count, 0), shape.back());
  if (count.is(keepsFirst ? shape.back() : 0))
    return state;
  // A mask is cheapest in lanes as wide as those that it selects.
  Type lane = getRegisterType(state[0].getElementType(), 8);
  Val isFirst =
      e.iota(shape, shape.size() - 1).sext(lane) < e(Value(count)).sext(lane);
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

Strip Strip::allocate(Emitter &e, const Combiner &combiner, int64_t lanes,
                      int64_t capacity) {
  Vals buffers;
  for (TypedAttr neutral : combiner.getNeutral())
    buffers.push_back(
        e.emit<memref::AllocaOp>(MemRefType::get(capacity, neutral.getType())));
  return {combiner, lanes, buffers, e.index(0)};
}

State Strip::load(Val place, int64_t count) const {
  Val indices = e.iota(count, 0) + (first + place);
  return llvm::map_to_vector<4>(buffers, [&](Val buffer) {
    return e.emit<GatherOp>(indices.withElements(buffer.getElementType()),
                            buffer, indices, Value());
  });
}

State Strip::load(Val place, const State &like) const {
  return load(place, getShape(like)[0]);
}

void Strip::store(Val place, const State &state) const {
  Val indices = e.iota(getShape(state), 0) + (first + place);
  for (auto [buffer, value] : llvm::zip_equal(buffers, state))
    ScatterOp::create(e, value, buffer, indices, Value());
}

void Strip::merge(Val place, const State &state) const {
  store(place, combiner.merge(load(place, state), state));
}

void Strip::clear(Val count) const {
  e.loop(e.index(0), count, lanes,
         [&](Val place) { store(place, combiner.getNeutral(e, lanes)); });
}

void Strip::copy(const Strip &from, Val count) const {
  e.loop(e.index(0), count, lanes,
         [&](Val place) { store(place, from.load(place)); });
}

void Strip::merge(const Strip &from, Val count) const {
  e.loop(e.index(0), count, lanes,
         [&](Val place) { merge(place, from.load(place)); });
}

/// The upper half of the rows goes onto the lower, until one is left.
void Strip::fold(Val rows, Val width, int64_t maxRows) const {
  auto halve = [&](Val, const Vals &left) -> Vals {
    Val lower = (left[0] + 1) / 2, count = (left[0] - lower) * width;
    e.loop(e.index(0), count, lanes, [&](Val place) {
      State upper =
          combiner.mapPosition(load(place + lower * width), [&](Val position) {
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
