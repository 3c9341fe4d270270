//===- Moments.cpp - The kinds `mean`, `var` and `std` --------------------===//

#include "Kinds/Scaled.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace tile;

using namespace tile::functions;

namespace {
/// States merge by Chan's formula. Within a batch the counts are constants, so
/// its division folds away. The mean is held as one of the elements and a
/// distance from that, so a large one loses no bits of the deviations.
class MomentsCombiner final : public ScaledCombiner {
public:
  using ScaledCombiner::ScaledCombiner;

  SmallVector<TypedAttr> getNeutral() const override { return getZeros(4); }

  State lift(ArrayRef<Val> elements, function_ref<Val()>) const override {
    auto [x, last] = split(elements[0]);
    // Of an infinity, it is NaN.
    Float squares = r.isDraft ? x.like(-0.0) : x * 0;
    State state{x.like(1), x, x.like(-0.0), squares, last};
    if (r.isMasked)
      for (auto [value, neutral] : llvm::zip_equal(state, getNeutral()))
        value = select(elements[1], value,
                       x.getEmitter().constant(value.getType(), neutral));
    return state;
  }

  State merge(const State &a, const State &b) const override {
    Val last = mergeLast(a, b);
    auto get = [&](const State &state, Part part) {
      return convert(state[part], state, last, part == Squares ? 2 : 1);
    };
    Float before = real(a[Count]), count = before + real(b[Count]);
    Float share = divide(real(b[Count]), count + 0x1p-100);
    Float other = get(b, Pivot), own = get(a, Pivot);
    Float pivot = where(before.getBits() <= 0, other, own);
    Float offset = get(a, Offset), apart = other - pivot;
    Float step = apart - (offset - get(b, Offset));
    Float squares = get(a, Squares);
    squares = squares + get(b, Squares);
    Float mean = mad(step, share, offset);
    return {count, pivot, mean, mad(step * (before * share), step, squares),
            last};
  }

  /// An element that differs from a pivot that isn't small does so by enough.
  /// There is room above for the merges of a split.
  Val prove(State &state) const override {
    if (!r.isDraft)
      return {};
    Val isTiny = isBelow(state[Squares], -60);
    isTiny = isTiny & isBelow(state[Pivot], -20);
    Val isInRange = isBelow(state[Squares], 80);
    isInRange = isInRange & isBelow(state[Pivot], 40);
    return (giveUnit(state) | (isTiny ^ 1)) & isInRange;
  }

  Vals finish(const State &state) const override {
    Float divisor = real(state[Count]) - static_cast<double>(r.correction);
    Float scaled = abs(real(state[Squares])).apply<arith::DivFOp>(divisor);
    scaled = r.kind == Kind::Std ? scaled.apply<math::SqrtOp>()
                                 : unscale(scaled, state);
    return narrow(where(divisor > 0, unscale(scaled, state), kNaN));
  }

private:
  enum Part : uint8_t { Count, Pivot, Offset, Squares };

  /// A few units of error do no harm, and a shader's own is far quicker.
  Float divide(Float a, Float b) const {
    return real(a.getEmitter().emit<arith::DivFOp>(
        Val(a), Val(b),
        target.isLoose() ? arith::FastMathFlags::arcp
                         : arith::FastMathFlags::none));
  }
};
} // namespace

/// `--tile-expand-statistics` makes it two sums, which are cheaper than any one
/// state with as much range.
template <>
std::unique_ptr<Combiner> tile::makeCombiner<Kind::Mean>(const Reduction &,
                                                         TargetAttr, unsigned) {
  llvm_unreachable("each pass that asks has refused a composed reduction");
}

template <>
std::unique_ptr<Combiner>
tile::makeCombiner<Kind::Var>(const Reduction &r, TargetAttr target, unsigned) {
  return std::make_unique<MomentsCombiner>(r, target);
}

template <>
std::unique_ptr<Combiner>
tile::makeCombiner<Kind::Std>(const Reduction &r, TargetAttr target, unsigned) {
  return std::make_unique<MomentsCombiner>(r, target);
}
