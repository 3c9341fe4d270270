//===- Norm.cpp - The kind `norm` -----------------------------------------===//

#include "Kinds/Scaled.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace tile;

namespace {
/// The state is the sum of the squares.
class NormCombiner final : public ScaledCombiner {
public:
  using ScaledCombiner::ScaledCombiner;

  SmallVector<TypedAttr> getNeutral() const override { return getZeros(1); }
  State lift(ArrayRef<Val> elements, function_ref<Val()>) const override {
    auto [x, last] = split(elements[0]);
    return {x * x, last};
  }
  State merge(const State &a, const State &b) const override {
    Val last = mergeLast(a, b);
    Float left = convert(a[0], a, last, 2), right = convert(b[0], b, last, 2);
    return {left.apply<arith::AddFOp>(right), last};
  }
  /// There is room above for the sums of a split.
  Val prove(State &state) const override {
    if (!r.isDraft)
      return {};
    Val isLargeEnough = isBelow(state[0], -60) ^ 1;
    return (giveUnit(state) | isLargeEnough) & isBelow(state[0], 100);
  }
  Vals finish(const State &state) const override {
    return narrow(unscale(abs(real(state[0])).apply<math::SqrtOp>(), state));
  }
};
} // namespace

template <>
std::unique_ptr<Combiner> tile::makeCombiner<Kind::Norm>(const Reduction &r,
                                                         TargetAttr target,
                                                         unsigned) {
  return std::make_unique<NormCombiner>(r, target);
}
