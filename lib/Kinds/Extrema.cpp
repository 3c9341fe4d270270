//===- Extrema.cpp - The kinds `min`, `max`, `argmin` and `argmax` --------===//

#include "Kinds/Plain.h"

using namespace mlir;
using namespace tile;

namespace {

TypedAttr getInfinity(Type type, bool negative) {
  return FloatAttr::get(
      type,
      APFloat::getInf(cast<FloatType>(type).getFloatSemantics(), negative));
}

/// Whether floats are ranked by their bits. Most GPUs are slow at `f64`.
bool usesIntegerKeys(const Reduction &r, TargetAttr target) {
  return r.skipNaN || r.elementType.isF64() || !target.has(Native::FloatMinMax);
}

/// The integer that no other of `width` bits ranks below.
APInt getWorst(bool seeksLargest, bool isUnsigned, unsigned width) {
  if (isUnsigned)
    return seeksLargest ? APInt::getZero(width) : APInt::getAllOnes(width);
  return seeksLargest ? APInt::getSignedMinValue(width)
                      : APInt::getSignedMaxValue(width);
}

auto getChooser(bool seeksLargest, bool isUnsigned) {
  if (isUnsigned)
    return seeksLargest ? maxUnsigned : minUnsigned;
  return seeksLargest ? max : min;
}

class Ranking : public Combiner {
public:
  bool ignoresRepeats() const override { return true; }

protected:
  Ranking(const Reduction &reduction, TargetAttr target)
      : r(reduction), leastBits(getLeastBits(target)) {}
  bool seeksLargest() const {
    return r.kind == Kind::Max || r.kind == Kind::ArgMax;
  }
  Val getBetter(Val a, Val b) const {
    return getChooser(seeksLargest(), r.isUnsigned)(a, b);
  }

  Reduction r;
  unsigned leastBits;
};

/// `min` and `max` of floats: by the device's instruction where that is right,
/// and otherwise on integer keys, of which the largest and smallest are NaNs.
class ExtremumCombiner final : public Ranking {
public:
  ExtremumCombiner(const Reduction &reduction, TargetAttr target)
      : Ranking(reduction, target), format(r.elementType),
        usesKeys(usesIntegerKeys(r, target)) {
    int64_t payloads = format.magnitudeMask - format.infinity;
    if (format.width >= leastBits)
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
class ArgCombiner final : public Ranking {
public:
  ArgCombiner(const Reduction &reduction, TargetAttr target, unsigned indexBits)
      : Ranking(reduction, target) {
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
      worstKey = IntegerAttr::get(
          word, getWorst(seeksLargest(), r.isUnsigned, word.getWidth()));
    if (indexBits == 0 || target.has(Native::Packed))
      indexBits = std::max(indexBits, word.getWidth());
    positionType = IntegerType::get(target.getContext(), indexBits);
    if (!target.has(Native::Packed) || hasFloatKeys())
      return;
    plain.elementType = plain.resultType = word;
    plain.isUnsigned = r.isUnsigned;
    bestKey = Combiner::get(plain, target, 0);
    firstPosition =
        Combiner::get({Kind::Min, positionType, positionType}, target, 0);
  }

  TypedAttr getEmptyResult() const override {
    return r.isSegmented ? IntegerAttr::get(r.resultType, -1) : nullptr;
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
    if (r.isSegmented)
      return {state[1].zext(r.resultType)};
    // In `accumulate`, an element with the worst key may have lost a tie to the
    // neutral state. If that key has won, every element has it.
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
  /// On packed integers it is quicker to find the best key and then its first
  /// position, than to combine comparisons of both.
  std::unique_ptr<Combiner> bestKey, firstPosition;
  bool isZeroExtended;
};

std::unique_ptr<Combiner> makeExtremum(const Reduction &r, TargetAttr target) {
  if (r.elementType.isFloat())
    return std::make_unique<ExtremumCombiner>(r, target);
  bool seeksLargest = r.kind == Kind::Max;
  APInt worst = getWorst(seeksLargest, r.isUnsigned,
                         r.elementType.getIntOrFloatBitWidth());
  return getIntegerCombiner(
      r, target, r.isUnsigned ? worst.getZExtValue() : worst.getSExtValue(),
      getChooser(seeksLargest, r.isUnsigned));
}

} // namespace

template <>
std::unique_ptr<Combiner>
tile::makeCombiner<Kind::Min>(const Reduction &r, TargetAttr target, unsigned) {
  return makeExtremum(r, target);
}

template <>
std::unique_ptr<Combiner>
tile::makeCombiner<Kind::Max>(const Reduction &r, TargetAttr target, unsigned) {
  return makeExtremum(r, target);
}

template <>
std::unique_ptr<Combiner> tile::makeCombiner<Kind::ArgMin>(const Reduction &r,
                                                           TargetAttr target,
                                                           unsigned indexBits) {
  return std::make_unique<ArgCombiner>(r, target, indexBits);
}

template <>
std::unique_ptr<Combiner> tile::makeCombiner<Kind::ArgMax>(const Reduction &r,
                                                           TargetAttr target,
                                                           unsigned indexBits) {
  return std::make_unique<ArgCombiner>(r, target, indexBits);
}
