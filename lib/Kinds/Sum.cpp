//===- Sum.cpp - The kind `sum` -------------------------------------------===//

#include "Kinds/Exact/ExactSums.h"
#include "Kinds/Plain.h"

using namespace mlir;
using namespace tile;

/// Tiny terms are scaled by this power of two.
constexpr int64_t kScale = 64;

namespace {
/// A float's bits, and arithmetic on floats that are given as bits.
struct Encoding {
  explicit Encoding(Val value)
      : e(value.getEmitter()), type(value.getElementType()),
        normal(int64_t{1} << FloatFormat(type).fractionBits),
        bits(getBits(value)), magnitude(clearSign(bits)),
        sign(bits - magnitude) {}

  template <typename Op>
  Val apply(Val a, Val b) const {
    return getBits(e.emit<Op>(fromBits(a, type), fromBits(b, type)));
  }

  Emitter &e;
  Type type;
  /// The bits of the smallest normal float, which are one step of the exponent.
  int64_t normal;
  Val bits, magnitude, sign;
};
} // namespace

/// An `f32` or `f64` as an ordinary term and a scaled tiny one. One is -0.
static Vals separateTiny(Val term) {
  Encoding x(term);
  FloatFormat format(x.type);
  // A subnormal is given the leading bit that it lacks, which is then taken
  // off.
  Val lead = x.bits.like((kScale + 1) * x.normal);
  Val scaled = select(x.magnitude < x.normal,
                      x.apply<arith::SubFOp>(x.magnitude + lead, lead),
                      x.magnitude + kScale * x.normal);
  Val isTiny = x.magnitude < (format.fractionBits + 1) * x.normal;
  int64_t nothing = ~format.magnitudeMask;
  return {fromBits(select(isTiny, nothing, x.bits), x.type),
          fromBits(select(isTiny, scaled | x.sign, nothing), x.type)};
}

/// Exactly, as it is a multiple of the smallest subnormal, scaled.
static Val scaleDown(Val value) {
  Encoding x(value);
  Val lead = x.bits.like((kScale + 1) * x.normal);
  Val magnitude = select(x.magnitude < lead,
                         x.apply<arith::AddFOp>(x.magnitude, lead) - lead,
                         x.magnitude - kScale * x.normal);
  return fromBits(magnitude | x.sign, x.type);
}

/// The sum of both, rounded once to nearest.
static Val rejoinTiny(Val ordinary, Val tiny) {
  Encoding x(ordinary);
  Emitter &e = x.e;
  Val scaled = select(eq(x.magnitude, 0), x.bits, x.bits + kScale * x.normal);
  Val small = scaleDown(e.emit<arith::AddFOp>(fromBits(scaled, x.type), tiny));
  // Beside a large sum, a subnormal is too small to matter.
  Val large = e.emit<arith::AddFOp>(ordinary, scaleDown(tiny));
  return select(x.magnitude < 2 * kScale * x.normal, small, large);
}

/// Whether an element can be subnormal in the accumulator.
static bool mayBeTiny(const Reduction &r) {
  return !r.elementType.isF16() &&
         getComputeType(r.elementType) == getComputeType(r.resultType);
}

namespace {

class FloatSum : public RoundingCombiner<AddFOp> {
public:
  /// Rounding downward, +0 + -0 is -0.
  FloatSum(const Reduction &r, TargetAttr target)
      : RoundingCombiner(r, target,
                         r.rounding == Rounding::Downward ? 0.0 : -0.0) {}

  TypedAttr getEmptyResult() const override {
    return FloatAttr::get(r.resultType, 0.0);
  }
  bool needsLevels() const override { return true; }
};

/// A sum to nearest that keeps subnormals, with the additions of a device that
/// may flush them. An `f32` of at least 2^-103 is a multiple of the smallest
/// normal one, and so is every sum of such terms, so the device is right for
/// those. The *tiny* terms, if the element type has any, are summed apart,
/// scaled up to where none of their sums is subnormal either.
class TinySum final : public FloatSum {
public:
  using FloatSum::FloatSum;

  SmallVector<TypedAttr> getNeutral() const override {
    return SmallVector<TypedAttr>(hasTinyTerms ? 2 : 1,
                                  FloatAttr::get(type, -0.0));
  }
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
  bool hasTinyTerms = mayBeTiny(r);
};

/// The device's own sum, and the `or` of its terms' bits. Each flush loses less
/// than the smallest normal number. Beside a term with either of the top two
/// bits of its exponent, which is at least 2^-63 in `f32`, that is far less
/// than one rounding may.
class DraftSum final : public FloatSum {
public:
  using FloatSum::FloatSum;

  bool isDraft() const override { return true; }
  SmallVector<TypedAttr> getNeutral() const override {
    Type word = IntegerType::get(type.getContext(), FloatFormat(type).width);
    return {FloatAttr::get(type, -0.0), IntegerAttr::get(word, 0)};
  }
  State lift(ArrayRef<Val> elements, function_ref<Val()>) const override {
    Val term = extendFloat(elements[0], type);
    return {term, getBits(term)};
  }
  State merge(const State &a, const State &b) const override {
    return {a[0].getEmitter().emit<arith::AddFOp>(a[0], b[0]), a[1] | b[1]};
  }
  Val prove(State &state) const override {
    Val seen = clearSign(state[1]);
    state = separateTiny(state[0]);
    return eq(seen, 0) | (seen >= int64_t{1} << (seen.getWidth() - 3));
  }
};

} // namespace

template <>
std::unique_ptr<Combiner>
tile::makeCombiner<Kind::Sum>(const Reduction &r, TargetAttr target, unsigned) {
  if (r.exactness == Exactness::Estimated)
    return getEstimator(r, target);
  if (r.exactness != Exactness::None)
    return getDigitCombiner(r);
  if (r.elementType.isInteger())
    return getIntegerCombiner(r, target, 0, operator+);
  if (r.rounding != Rounding::ToNearestEven || r.flushToZero ||
      !target.mayFlush())
    return std::make_unique<FloatSum>(r, target);
  if (r.isDraft && mayBeTiny(r))
    return std::make_unique<DraftSum>(r, target);
  return std::make_unique<TinySum>(r, target);
}
