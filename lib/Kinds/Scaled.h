//===- Scaled.h - States with an exponent of their own ----------*- C++ -*-===//

#ifndef TILE_LIB_KINDS_SCALED_H
#define TILE_LIB_KINDS_SCALED_H

#include "Kinds/Plain.h"
#include "Support/Float.h"

namespace tile {

/// The state ends with an integer. In the kind's own, that is the biased
/// exponent of the unit that the rest count in, so no square leaves the range.
/// A draft counts in ones, and has the `or` of its elements' bits there.
class ScaledCombiner : public Combiner {
public:
  using Float = functions::Float;

  ScaledCombiner(const Reduction &r, TargetAttr target)
      : r(r), target(target), type(getComputeType(r.resultType)) {}

  bool needsLevels() const override { return true; }
  bool isDraft() const override { return r.isDraft; }

protected:
  /// Some zeros, and then the integer.
  SmallVector<TypedAttr> getZeros(size_t count) const;
  Float real(Val value) const { return {value, target}; }
  /// An element in its own unit, and the state's integer.
  std::pair<Float, Val> split(Val element) const;
  Val mergeLast(const State &a, const State &b) const;
  /// From the unit of `state`, or its square, to that of `exponent`.
  Float convert(Val value, const State &state, Val exponent,
                int64_t power = 1) const;
  /// `value` in ones, if it counts in the unit of `state`.
  Float unscale(Float value, const State &state) const;
  Vals narrow(Float value) const {
    return {narrowFloat(value, r.resultType, r.rounding)};
  }

  /// Whether a magnitude is under 2^`power`, or for `f64` its eighth power.
  Val isBelow(Val value, int power) const;
  /// Gives a draft's state its unit, and says whether all its elements were 0.
  Val giveUnit(State &state) const;

  Reduction r;
  TargetAttr target;
  Type type;
};

} // namespace tile

#endif // TILE_LIB_KINDS_SCALED_H
