//===- Plain.h - Kinds whose state is one value -----------------*- C++ -*-===//

#ifndef TILE_LIB_KINDS_PLAIN_H
#define TILE_LIB_KINDS_PLAIN_H

#include "Kinds/Combiner.h"
#include "Support/Bits.h"

namespace tile {

/// Halves are computed on as `f32`.
Type getComputeType(Type type);
/// These do nothing to a value that has the type.
Val extendFloat(Val value, Type element);
Val narrowFloat(Val value, Type element, Rounding rounding);

/// Narrow integers may be held in 32 bits, whose low bits come out the same.
std::unique_ptr<Combiner>
getIntegerCombiner(const Reduction &r, TargetAttr target, int64_t neutral,
                   Val (*merge)(Operand, Operand),
                   std::optional<int64_t> settled = {});

/// Floats that `Op` merges, with the reduction's rounding and flushing.
template <typename Op>
class RoundingCombiner : public Combiner {
public:
  RoundingCombiner(const Reduction &r, TargetAttr target, double neutral)
      : r(r), target(target), type(getComputeType(r.resultType)),
        neutral(neutral) {}

  SmallVector<TypedAttr> getNeutral() const override {
    return {FloatAttr::get(type, neutral)};
  }
  bool isDoneOnBits() const override {
    if (r.rounding == Rounding::ToNearestEven)
      return std::same_as<Op, MulFOp> && target.mayFlush();
    return !target.hasAny(Native::RoundingModes | Native::RoundingControl);
  }
  State lift(ArrayRef<Val> elements, function_ref<Val()>) const override {
    // A merge flushes its operands, but only by the accumulator's range.
    bool flushes = r.flushToZero && r.elementType != type;
    return {extendFloat(flushes
                            ? flushSubnormal(elements[0], getLeastBits(target))
                            : elements[0],
                        type)};
  }
  State merge(const State &a, const State &b) const override {
    return {a[0].getEmitter().emit<Op>(a[0], b[0], r.rounding, r.flushToZero)};
  }
  Vals finish(const State &state) const override {
    Val result = narrowFloat(state[0], r.resultType, r.rounding);
    return {r.flushToZero ? flushSubnormal(result) : result};
  }

protected:
  Reduction r;
  TargetAttr target;
  Type type;
  double neutral;
};

} // namespace tile

#endif // TILE_LIB_KINDS_PLAIN_H
