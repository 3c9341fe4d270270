//===- Combiner.cpp - What all kinds share --------------------------------===//

#include "Kinds/Combiner.h"

using namespace mlir;
using namespace tile;

template <size_t... Kinds>
static constexpr auto listKinds(std::index_sequence<Kinds...>) {
  return std::array{makeCombiner<static_cast<Kind>(Kinds)>...};
}

std::unique_ptr<Combiner> Combiner::get(const Reduction &reduction,
                                        TargetAttr target, unsigned indexBits) {
  constexpr auto kinds =
      listKinds(std::make_index_sequence<getMaxEnumValForKind() + 1>());
  return kinds[llvm::to_underlying(reduction.kind)](reduction, target,
                                                    indexBits);
}

void tile::buildScalarRegion(Emitter &e, Region &region, TypeRange types,
                             Merge merge) {
  OpBuilder::InsertionGuard guard(e);
  Block *block = e.createBlock(&region);
  State sides[2];
  for (State &side : sides)
    for (Type type : types)
      side.push_back(
          e(block->addArgument(getElementTypeOrSelf(type), e.getLoc())));
  YieldOp::create(e, toValues(merge(sides[0], sides[1])));
}

State Combiner::mapPosition(State state, function_ref<Val(Val)> map) const {
  if (getExtremum())
    state.back() = map(state.back());
  return state;
}

State Combiner::getNeutral(Emitter &e, ArrayRef<int64_t> shape) const {
  return llvm::map_to_vector<4>(getNeutral(), [&](TypedAttr value) {
    return e.constant(RankedTensorType::get(shape, value.getType()), value);
  });
}

SmallVector<Type> Combiner::getTypes() const {
  return llvm::map_to_vector(getNeutral(),
                             [](TypedAttr part) { return part.getType(); });
}

int64_t Combiner::getStateBytes() const {
  int64_t bytes = 0;
  for (TypedAttr part : getNeutral())
    bytes += getStorageBytes(part.getType());
  return bytes;
}

State tile::reduceWith(const State &state, ArrayRef<TypedAttr> neutral,
                       ArrayRef<int64_t> axes, bool keepdims, Merge merge) {
  Emitter &e = state[0].getEmitter();
  auto op = ReduceOp::create(e, Kind::Custom, toValues(state),
                             std::optional(axes), keepdims);
  op.setIdentityAttr(e.getArrayAttr(llvm::to_vector_of<Attribute>(neutral)));
  buildScalarRegion(e, op.getBody(), op.getResultTypes(), merge);
  return e(op.getResults());
}

State Combiner::reduce(const State &state, ArrayRef<int64_t> axes,
                       bool keepdims) const {
  return reduceWith(state, getNeutral(), axes, keepdims,
                    [&](auto &a, auto &b) { return merge(a, b); });
}

Prefixes tile::scanWith(const State &state, ArrayRef<TypedAttr> neutral,
                        int64_t axis, Direction direction, Merge merge) {
  Emitter &e = state[0].getEmitter();
  SmallVector<Type> types =
      llvm::map_to_vector(state, std::mem_fn(&Val::getType));
  SmallVector<int64_t> ofTotals(state[0].getShape());
  ofTotals[axis] = 1;
  for (Val value : state)
    types.push_back(RankedTensorType::get(ofTotals, value.getElementType()));
  auto op =
      PrefixOp::create(e, types, toValues(state), axis,
                       e.getArrayAttr(llvm::to_vector_of<Attribute>(neutral)),
                       direction.isExclusive, direction.isReversed);
  buildScalarRegion(e, op.getBody(), op.getInputs().getTypes(), merge);
  return {e(op.getPrefixes()), e(op.getTotals())};
}

Prefixes Combiner::scan(const State &state, int64_t axis,
                        Direction direction) const {
  if (state[0].getShape()[axis] == 1)
    return {direction.isExclusive
                ? getNeutral(state[0].getEmitter(), state[0].getShape())
                : state,
            state};
  return scanWith(state, getNeutral(), axis, direction,
                  [&](auto &a, auto &b) { return merge(a, b); });
}

Vals Combiner::finishOrEmpty(const State &state, Val isEmpty) const {
  Vals results = finish(state);
  if (TypedAttr empty = getEmptyResult())
    results[0] = select(
        isEmpty, results[0].getEmitter().constant(results[0].getType(), empty),
        results[0]);
  return results;
}
