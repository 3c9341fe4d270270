//===- LogSumExp.cpp - The kind `logsumexp` -------------------------------===//

#include "Kinds/Plain.h"
#include "Support/Float.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace tile;

using namespace tile::functions;

namespace {
/// The state is the largest element, and the sum of the others' exponentials
/// over its own. Leaving its 1 out of that keeps small terms. A NaN makes a
/// difference NaN, and so stays in the sum.
class LogSumExpCombiner final : public Combiner {
public:
  LogSumExpCombiner(const Reduction &r, TargetAttr target)
      : r(r), target(target), type(getComputeType(r.resultType)) {}

  SmallVector<TypedAttr> getNeutral() const override {
    return {FloatAttr::get(type, -kInfinity), FloatAttr::get(type, -0.0)};
  }
  bool needsLevels() const override { return true; }

  State lift(ArrayRef<Val> elements, function_ref<Val()>) const override {
    Float x = real(extendFloat(elements[0], type));
    return {x, x.like(-0.0)};
  }

  State merge(const State &a, const State &b) const override {
    Float x = real(a[0]), y = real(b[0]);
    Val isLater = y > x;
    Float high = where(isLater, y, x), low = where(isLater, x, y);
    // Equal infinities have no difference.
    Float difference = low - high;
    difference = where(equals(x, y), 0, difference);
    Float lesser = where(isLater, real(a[1]), real(b[1])) + 1;
    Float power = difference.apply<math::ExpOp>();
    return {high, mad(lesser, power, where(isLater, real(b[1]), real(a[1])))};
  }

  /// It takes one exponential for each state, and none between threads.
  State reduce(const State &state, ArrayRef<int64_t> axes,
               bool keepdims) const override {
    Emitter &e = state[0].getEmitter();
    SmallVector<TypedAttr> neutral = getNeutral();
    Val high = reduceWith({state[0]}, neutral[0], axes, /*keepdims=*/true,
                          [&](const State &a, const State &b) -> State {
                            Float x = real(a[0]), y = real(b[0]);
                            return {where(y > x, y, x)};
                          })[0];
    Float own = real(state[0]), rest = real(state[1]);
    Float top =
        real(e.emit<BroadcastOp>(state[0].getType(), high, ValueRange()));
    Val isTie = equals(own, top);
    Float power = (own - top).apply<math::ExpOp>();
    Float terms = where(isTie, rest, (rest + 1) * power);
    State sums = reduceWith(
        {terms, where(isTie, own.like(1), 0)}, {neutral[1], neutral[1]}, axes,
        keepdims, [&](const State &a, const State &b) -> State {
          return {real(a[0]) + real(b[0]), real(a[1]) + real(b[1])};
        });
    Float ties = real(sums[1]) - 1;
    return {e.emit<ReshapeOp>(sums[0].getType(), high), real(sums[0]) + ties};
  }

  Vals finish(const State &state) const override {
    Float rest = real(state[1]).apply<math::Log1pOp>();
    return {narrowFloat(real(state[0]).apply<AddFOp>(rest), r.resultType,
                        r.rounding)};
  }

private:
  Float real(Val value) const { return {value, target}; }

  Reduction r;
  TargetAttr target;
  Type type;
};
} // namespace

template <>
std::unique_ptr<Combiner>
tile::makeCombiner<Kind::LogSumExp>(const Reduction &r, TargetAttr target,
                                    unsigned) {
  return std::make_unique<LogSumExpCombiner>(r, target);
}
