//===- Combiner.cpp - Any reduction, as operations on a state -------------===//

#include "Conversion/Support/Combiner.h"

#include "Conversion/Support/Bits.h"
#include "Conversion/Support/ExactSums.h"
#include "Conversion/Support/TinySums.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace tile;

namespace {

TypedAttr getInfinity(Type type, bool negative) {
  return FloatAttr::get(
      type,
      APFloat::getInf(cast<FloatType>(type).getFloatSemantics(), negative));
}

Val extendFloat(Val value, Type element) {
  if (value.getElementType() == element)
    return value;
  return value.getEmitter().emit<arith::ExtFOp>(value.withElements(element),
                                                value);
}

Val narrowFloat(Val value, Type element, Rounding rounding) {
  if (value.getElementType() == element)
    return value;
  return value.getEmitter().emit<TruncFOp>(value.withElements(element), value,
                                           rounding);
}

/// Halves are computed on as `f32`.
Type getComputeType(Type type) {
  return type.getIntOrFloatBitWidth() < 32 ? Float32Type::get(type.getContext())
                                           : type;
}

/// Whether floats are ranked by their bits. Most GPUs are slow at `f64`.
bool usesIntegerKeys(const Reduction &r, TargetAttr target) {
  return r.skipNaN || r.elementType.isF64() || !target.has(Native::FloatMinMax);
}

/// Builds the block of a region that takes scalars of `types`.
void buildScalarRegion(Emitter &e, Region &region, TypeRange types,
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

class BuiltinCombiner : public Combiner {
protected:
  BuiltinCombiner(const Reduction &reduction, TargetAttr target)
      : r(reduction), leastBits(getLeastBits(target)) {}
  bool seeksLargest() const {
    return r.kind == Kind::Max || r.kind == Kind::ArgMax;
  }
  /// The integer that no other of `width` bits ranks below.
  APInt getWorst(unsigned width) const {
    if (r.isUnsigned)
      return seeksLargest() ? APInt::getZero(width) : APInt::getAllOnes(width);
    return seeksLargest() ? APInt::getSignedMinValue(width)
                          : APInt::getSignedMaxValue(width);
  }
  Val extendInteger(Val value, Type element) const {
    return r.isUnsigned ? value.zext(element) : value.sext(element);
  }
  Val getBetter(Val a, Val b) const {
    Emitter &e = a.getEmitter();
    if (!r.isUnsigned)
      return seeksLargest() ? max(a, b) : min(a, b);
    return seeksLargest() ? e.emit<arith::MaxUIOp>(a, b)
                          : e.emit<arith::MinUIOp>(a, b);
  }

  Reduction r;
  unsigned leastBits;
};

/// Every kind but the arg kinds, on integers. A GPU holds narrow ones in 32
/// bits, whose low bits come out the same.
class IntegerCombiner final : public BuiltinCombiner {
public:
  IntegerCombiner(const Reduction &reduction, TargetAttr target)
      : BuiltinCombiner(reduction, target),
        type(getRegisterType(r.resultType, leastBits)) {}

  SmallVector<TypedAttr> getNeutral() const override {
    if (r.kind != Kind::Min && r.kind != Kind::Max)
      return {IntegerAttr::get(type, r.kind == Kind::And    ? -1
                                     : r.kind == Kind::Prod ? 1
                                                            : 0)};
    APInt worst = getWorst(r.elementType.getIntOrFloatBitWidth());
    return {IntegerAttr::get(type, r.isUnsigned ? worst.zext(type.getWidth())
                                                : worst.sext(type.getWidth()))};
  }
  State lift(ArrayRef<Val> elements, function_ref<Val()>) const override {
    return {extendInteger(elements[0], type)};
  }
  State merge(const State &a, const State &b) const override {
    switch (r.kind) {
    case Kind::Sum:
      return {a[0] + b[0]};
    case Kind::Prod:
      return {a[0] * b[0]};
    case Kind::And:
      return {a[0] & b[0]};
    case Kind::Or:
      return {a[0] | b[0]};
    case Kind::Xor:
      return {a[0] ^ b[0]};
    default:
      return {getBetter(a[0], b[0])};
    }
  }
  Vals finish(const State &state) const override {
    return {state[0].zext(r.resultType)};
  }

private:
  IntegerType type;
};

/// `sum` and `prod` of floats.
class RoundingCombiner final : public BuiltinCombiner {
public:
  RoundingCombiner(const Reduction &reduction, TargetAttr target)
      : BuiltinCombiner(reduction, target), type(getComputeType(r.resultType)) {
  }

  SmallVector<TypedAttr> getNeutral() const override {
    if (r.kind == Kind::Prod)
      return {FloatAttr::get(type, 1.0)};
    // Rounding downward, +0 + -0 is -0.
    return {
        FloatAttr::get(type, r.rounding == Rounding::Downward ? 0.0 : -0.0)};
  }
  TypedAttr getEmptyResult() const override {
    return r.kind == Kind::Sum ? FloatAttr::get(r.resultType, 0.0) : nullptr;
  }
  bool needsLevels() const override { return r.kind == Kind::Sum; }

  State lift(ArrayRef<Val> elements, function_ref<Val()>) const override {
    // A merge flushes its operands, but only by the accumulator's range.
    bool flushes = r.flushToZero && r.elementType != type;
    return {extendFloat(
        flushes ? flushSubnormal(elements[0], leastBits) : elements[0], type)};
  }
  State merge(const State &a, const State &b) const override {
    Emitter &e = a[0].getEmitter();
    if (r.kind == Kind::Sum)
      return {e.emit<AddFOp>(a[0], b[0], r.rounding, r.flushToZero)};
    return {e.emit<MulFOp>(a[0], b[0], r.rounding, r.flushToZero)};
  }
  Vals finish(const State &state) const override {
    Val result = narrowFloat(state[0], r.resultType, r.rounding);
    return {r.flushToZero ? flushSubnormal(result) : result};
  }

private:
  Type type;
};

/// A `sum` to nearest that keeps subnormals, with the additions of a device
/// that may flush them. Its state is an ordinary sum, and one of the tiny terms
/// if the element type has any.
class TinySumCombiner final : public BuiltinCombiner {
public:
  TinySumCombiner(const Reduction &reduction, TargetAttr target)
      : BuiltinCombiner(reduction, target), type(getComputeType(r.resultType)),
        hasTinyTerms(!r.elementType.isF16() &&
                     getComputeType(r.elementType) == type) {}

  SmallVector<TypedAttr> getNeutral() const override {
    return SmallVector<TypedAttr>(hasTinyTerms ? 2 : 1,
                                  FloatAttr::get(type, -0.0));
  }
  TypedAttr getEmptyResult() const override {
    return FloatAttr::get(r.resultType, 0.0);
  }
  bool needsLevels() const override { return true; }

  State lift(ArrayRef<Val> elements, function_ref<Val()>) const override {
    Val term = extendFloat(elements[0], type);
    return hasTinyTerms ? separateTiny(term) : State{term};
  }
  State merge(const State &a, const State &b) const override {
    State sums;
    for (auto [x, y] : llvm::zip_equal(a, b))
      sums.push_back(x.getEmitter().emit<arith::AddFOp>(x, y));
    return sums;
  }
  Vals finish(const State &state) const override {
    return {
        narrowFloat(hasTinyTerms ? rejoinTiny(state[0], state[1]) : state[0],
                    r.resultType, r.rounding)};
  }

private:
  Type type;
  bool hasTinyTerms;
};

/// `min` and `max` of floats: by the device's instruction where that is right,
/// and otherwise on integer keys, of which the largest and smallest are NaNs.
class ExtremumCombiner final : public BuiltinCombiner {
public:
  ExtremumCombiner(const Reduction &reduction, TargetAttr target)
      : BuiltinCombiner(reduction, target), format(r.elementType),
        usesKeys(usesIntegerKeys(r, target)) {
    int64_t payloads = format.magnitudeMask - format.infinity;
    if (target.hasVectors())
      rotation = getNaNKey() > 0 ? -payloads : payloads;
  }

  SmallVector<TypedAttr> getNeutral() const override {
    if (!usesKeys)
      return {getInfinity(getComputeType(r.elementType), seeksLargest())};
    int64_t infinity = seeksLargest() ? ~format.infinity : format.infinity;
    return {IntegerAttr::get(getRegisterType(r.elementType, leastBits),
                             r.skipNaN ? getNaNKey() : infinity + rotation)};
  }
  TypedAttr getEmptyResult() const override {
    return r.skipNaN ? getInfinity(r.resultType, seeksLargest()) : nullptr;
  }
  State lift(ArrayRef<Val> elements, function_ref<Val()>) const override {
    if (!usesKeys)
      return {extendFloat(elements[0], getComputeType(r.elementType))};
    Val key = toOrderedKey(elements[0], leastBits);
    if (rotation != 0)
      return {key + rotation};
    return {select(isNaN(elements[0], leastBits), getNaNKey(), key)};
  }
  State merge(const State &a, const State &b) const override {
    if (usesKeys)
      return {getBetter(a[0], b[0])};
    Emitter &e = a[0].getEmitter();
    return {seeksLargest() ? e.emit<arith::MaximumFOp>(a[0], b[0])
                           : e.emit<arith::MinimumFOp>(a[0], b[0])};
  }
  Vals finish(const State &state) const override {
    Val result = usesKeys ? fromOrderedKey(state[0] - rotation, r.resultType)
                          : narrowFloat(state[0], r.resultType, r.rounding);
    // Flushing keeps the order, so flushing the winner is flushing them all.
    return {r.flushToZero ? flushSubnormal(result) : result};
  }

private:
  int64_t getNaNKey() const {
    return seeksLargest() != r.skipNaN ? format.magnitudeMask
                                       : ~format.magnitudeMask;
  }

  FloatFormat format;
  bool usesKeys;
  /// Where a key is as wide as its float, adding this wraps the NaNs at one end
  /// around to the other.
  int64_t rotation = 0;
};

/// `argmin` and `argmax`. The state is a key and a position, and the neutral
/// one has the worst key and the last position. The key is the element itself,
/// as an `f32`, where the device's comparisons of those are right and quick.
class ArgCombiner final : public BuiltinCombiner {
public:
  ArgCombiner(const Reduction &reduction, TargetAttr target, unsigned indexBits)
      : BuiltinCombiner(reduction, target) {
    Reduction plain = r;
    plain.kind = seeksLargest() ? Kind::Max : Kind::Min;
    plain.resultType = r.elementType;
    extremum = Combiner::get(plain, target, indexBits);

    IntegerType word = getRegisterType(r.elementType, leastBits);
    // Once extended, narrow unsigned keys order the same as signed ones.
    isZeroExtended = r.isUnsigned;
    r.isUnsigned &= word == r.elementType;
    if (r.elementType.isFloat() && !usesIntegerKeys(r, target))
      worstKey = getInfinity(getComputeType(r.elementType), seeksLargest());
    else
      worstKey = IntegerAttr::get(word, getWorst(word.getWidth()));
    if (target.hasVectors())
      indexBits = std::max(indexBits, word.getWidth());
    positionType = IntegerType::get(target.getContext(), indexBits);
    if (!target.hasVectors() || hasFloatKeys())
      return;
    plain.elementType = plain.resultType = word;
    plain.isUnsigned = r.isUnsigned;
    bestKey = Combiner::get(plain, target, 0);
    firstPosition =
        Combiner::get({Kind::Min, positionType, positionType}, target, 0);
  }

  SmallVector<TypedAttr> getNeutral() const override {
    return {worstKey, IntegerAttr::get(positionType,
                                       llvm::maxIntN(positionType.getWidth()))};
  }
  const Combiner *getExtremum() const override { return extremum.get(); }

  State lift(ArrayRef<Val> elements,
             function_ref<Val()> position) const override {
    return {getKey(elements[0]), position().sext(positionType)};
  }
  State merge(const State &a, const State &b) const override {
    if (bestKey) {
      Val best = getBetter(a[0], b[0]);
      return {best, min(getPositionOf(best, a), getPositionOf(best, b))};
    }
    Val isBetter = beats(b[0], a[0]);
    Val holds = hasFloatKeys() ? beats(a[0], b[0]) ^ 1 : eq(b[0], a[0]);
    Val winsTie = holds & (b[1] < a[1]);
    return pick(isBetter | winsTie, a, b);
  }
  State accumulate(const State &earlier, const State &later) const override {
    return pick(beats(later[0], earlier[0]), earlier, later);
  }
  State reduce(const State &state, ArrayRef<int64_t> axes,
               bool keepdims) const override {
    if (!bestKey)
      return Combiner::reduce(state, axes, keepdims);
    Emitter &e = state[0].getEmitter();
    Val best = bestKey->reduce({state[0]}, axes, /*keepdims=*/true)[0];
    Val everywhere =
        e.emit<BroadcastOp>(state[0].getType(), best, ValueRange());
    Val first = firstPosition->reduce({getPositionOf(everywhere, state)}, axes,
                                      keepdims)[0];
    return {e.emit<ReshapeOp>(first.withElements(best.getElementType()), best),
            first};
  }
  Vals finish(const State &state) const override {
    // An element with the worst key may have lost a tie to the neutral state.
    // If that key has won, every element has it.
    Val worst = state[0].getEmitter().constant(state[0].getType(), worstKey);
    return {select(beats(state[0], worst), state[1], 0).zext(r.resultType)};
  }

private:
  bool hasFloatKeys() const { return worstKey.getType().isFloat(); }
  Val getKey(Val element) const {
    Type type = worstKey.getType();
    if (hasFloatKeys())
      return extendFloat(element, type);
    if (r.elementType.isInteger())
      return isZeroExtended ? element.zext(type) : element.sext(type);
    // All NaNs tie, just beyond an infinity and short of the neutral key.
    int64_t beyond = FloatFormat(r.elementType).infinity + 1;
    bool ranksNaNHigh = seeksLargest() != r.skipNaN;
    if (!bestKey) {
      Val key = toRankingKey(element);
      return select(isNaN(element), ranksNaNHigh ? beyond : -beyond, key);
    }
    // Without selections, which vectors are slower at: the NaNs at one end wrap
    // around to the other. The worst infinity may then tie with the neutral
    // key.
    int64_t largest = FloatFormat(r.elementType).magnitudeMask;
    int64_t rotation =
        ranksNaNHigh ? beyond - 2 - largest : largest - (beyond - 1);
    Val bits = getBits(element, leastBits);
    Val sign = shiftRightSigned(bits, bits.getWidth() - 1);
    Val key = ((bits & largest) ^ sign) - sign + rotation;
    return ranksNaNHigh ? min(key, beyond + rotation)
                        : max(key, rotation - beyond);
  }
  Val beats(Val a, Val b) const {
    if (hasFloatKeys()) {
      using enum arith::CmpFPredicate;
      Emitter &e = a.getEmitter();
      Val isAheadOrNaN =
          e.emit<arith::CmpFOp>(seeksLargest() ? UGT : ULT, a, b);
      return isAheadOrNaN & e.emit<arith::CmpFOp>(OEQ, b, b);
    }
    if (seeksLargest())
      std::swap(a, b);
    return r.isUnsigned ? lessUnsigned(a, b) : a < b;
  }
  /// The last position, if the state has another key.
  Val getPositionOf(Val key, const State &state) const {
    return select(eq(state[0], key), state[1],
                  llvm::maxIntN(positionType.getWidth()));
  }
  static State pick(Val takesSecond, const State &a, const State &b) {
    return {select(takesSecond, b[0], a[0]), select(takesSecond, b[1], a[1])};
  }

  IntegerType positionType;
  TypedAttr worstKey;
  std::unique_ptr<Combiner> extremum;
  /// In vectors it is quicker to find the best key and then its first position,
  /// than to combine comparisons of both.
  std::unique_ptr<Combiner> bestKey, firstPosition;
  bool isZeroExtended;
};

class CustomCombiner final : public Combiner {
public:
  explicit CustomCombiner(const Reduction &reduction)
      : identities(reduction.identities), body(reduction.body->front()) {}

  SmallVector<TypedAttr> getNeutral() const override {
    return llvm::to_vector(identities.getAsRange<TypedAttr>());
  }
  bool needsLevels() const override {
    return llvm::any_of(identities, llvm::IsaPred<FloatAttr>);
  }
  State lift(ArrayRef<Val> elements, function_ref<Val()>) const override {
    return State(elements);
  }
  State merge(const State &a, const State &b) const override {
    Emitter &e = a[0].getEmitter();
    SmallVector<Value> operands = toValues(a);
    SmallVector<Type> types(ValueRange(operands).getTypes());
    operands.append(toValues(b));
    if (isa<RankedTensorType>(types[0])) {
      auto map = MapOp::create(e, types, operands);
      buildScalarRegion(e, map.getBody(), types,
                        [&](auto &x, auto &y) { return merge(x, y); });
      return e(map.getResults());
    }
    IRMapping mapping;
    mapping.map(body.getArguments(), operands);
    for (Operation &op : body.without_terminator())
      e.clone(op, mapping);
    return llvm::map_to_vector<4>(
        body.getTerminator()->getOperands(),
        [&](Value value) { return e(mapping.lookupOrDefault(value)); });
  }
  Vals finish(const State &state) const override { return state; }

private:
  ArrayAttr identities;
  Block &body;
};

} // namespace

Reduction Reduction::get(Operation *reduction) {
  if (auto op = dyn_cast<UnroundedSumOp>(reduction)) {
    Reduction sum{Kind::Sum, op.getInput().getType().getElementType(),
                  op.getType().getElementType()};
    sum.flushToZero = op.getFlushToZero();
    sum.exactness = Exactness::Unrounded;
    return sum;
  }
  auto op = cast<ReduceOp>(reduction);
  Type element = op.getInputType().getElementType();
  return {op.getKind(),
          element,
          op.getResultType().getElementType(),
          op.getRoundingMode(),
          op.getFlushToZero(),
          op.getSkipNan(),
          op.getIsUnsigned() || element.isInteger(1),
          op.getIdentityAttr(),
          &op.getBody(),
          op.getExact() ? Exactness::Rounded : Exactness::None};
}

bool Reduction::isDoneOnBits(TargetAttr target) const {
  if (exactness != Exactness::None)
    return isBulky();
  if (rounding == Rounding::ToNearestEven)
    return kind == Kind::Prod && elementType.isFloat() && target.mayFlush();
  return !target.has(Native::RoundingModes) &&
         !target.has(Native::RoundingControl);
}

std::unique_ptr<Combiner> Combiner::get(const Reduction &reduction,
                                        TargetAttr target, unsigned indexBits) {
  if (reduction.exactness == Exactness::Estimated)
    return getEstimator(reduction, target);
  if (reduction.exactness != Exactness::None)
    return getDigitCombiner(reduction);
  if (reduction.kind == Kind::Custom)
    return std::make_unique<CustomCombiner>(reduction);
  if (reduction.kind == Kind::ArgMin || reduction.kind == Kind::ArgMax)
    return std::make_unique<ArgCombiner>(reduction, target, indexBits);
  if (reduction.elementType.isInteger())
    return std::make_unique<IntegerCombiner>(reduction, target);
  if (reduction.kind == Kind::Min || reduction.kind == Kind::Max)
    return std::make_unique<ExtremumCombiner>(reduction, target);
  if (reduction.kind == Kind::Sum &&
      reduction.rounding == Rounding::ToNearestEven && !reduction.flushToZero &&
      target.mayFlush())
    return std::make_unique<TinySumCombiner>(reduction, target);
  return std::make_unique<RoundingCombiner>(reduction, target);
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

Vals Combiner::finishOrEmpty(const State &state, Val isEmpty) const {
  Vals results = finish(state);
  if (TypedAttr empty = getEmptyResult())
    results[0] = select(
        isEmpty, results[0].getEmitter().constant(results[0].getType(), empty),
        results[0]);
  return results;
}
