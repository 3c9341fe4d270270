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
  bool hasFunction() const override { return true; }

  State lift(ArrayRef<Val> elements, function_ref<Val()>) const override {
    Float x = real(extendFloat(elements[0], type));
    return {x, x.like(-0.0)};
  }

  State merge(const State &a, const State &b) const override {
    Float x = real(a[0]), y = real(b[0]);
    Val isLater = y > x;
    // Equal infinities have no difference.
    Float difference = x - y;
    difference = where(equals(x, y), 0, difference);
    Float lesser = where(isLater, real(a[1]), real(b[1])) + 1;
    Float power = (-abs(difference)).apply<math::ExpOp>();
    Float rest = mad(lesser, power, where(isLater, real(b[1]), real(a[1])));
    return {where(isLater, y, x), rest};
  }

  Vals finish(const State &state) const override {
    Float high = real(state[0]), rest = real(state[1]);
    rest = r.belowMax == Kind::Sum ? rest + 1 : rest.apply<math::Log1pOp>();
    // An infinity less itself is NaN.
    Float result = r.belowMax ? where(abs(high) < kInfinity, rest, kNaN)
                              : high.apply<AddFOp>(rest);
    return {narrowFloat(result, r.resultType, r.rounding)};
  }
  TypedAttr getEmptyResult() const override {
    return FloatAttr::get(r.resultType,
                          r.belowMax == Kind::Sum ? 0 : -kInfinity);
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
