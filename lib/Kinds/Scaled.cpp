//===- Scaled.cpp - States with an exponent of their own ------------------===//

#include "Kinds/Scaled.h"

using namespace mlir;
using namespace tile;

using functions::Float;

SmallVector<TypedAttr> ScaledCombiner::getZeros(size_t count) const {
  SmallVector<TypedAttr> zeros(count, FloatAttr::get(type, -0.0));
  zeros.push_back(IntegerAttr::get(getRegisterType(type), r.isDraft ? 0 : 1));
  return zeros;
}

/// A subnormal is given the leading bit that it lacks, which is then taken off.
std::pair<Float, Val> ScaledCombiner::split(Val element) const {
  Float x = real(extendFloat(element, type));
  if (r.isDraft)
    return {x, x.getBits()};
  FloatFormat format(type);
  Val field = x.getBits() & format.infinity;
  Float one = x.like(1);
  Float near = x.withBits((x.getBits() ^ field) | one.getBits());
  near = where(eq(field, 0), near - copySign(one, x), near);
  return {where(eq(field, format.infinity), x, near),
          max(field >> format.fractionBits, 1)};
}

Val ScaledCombiner::mergeLast(const State &a, const State &b) const {
  return r.isDraft ? a.back() | b.back() : max(a.back(), b.back());
}

Float ScaledCombiner::convert(Val value, const State &state, Val exponent,
                              int64_t power) const {
  if (r.isDraft)
    return real(value);
  FloatFormat format(type);
  Val biased = max((state.back() - exponent) * power + format.getBias(), 0);
  return real(value) * real(value).withBits(biased << format.fractionBits);
}

Float ScaledCombiner::unscale(Float value, const State &state) const {
  return value.apply<MulFOp>(
      value.withBits(state.back() << FloatFormat(type).fractionBits));
}

Val ScaledCombiner::isBelow(Val value, int power) const {
  Float bound =
      real(value).like(std::ldexp(1, type.isF64() ? 8 * power : power));
  return clearSign(getBits(value)) < bound.getBits();
}

Val ScaledCombiner::giveUnit(State &state) const {
  Val isZero = eq(clearSign(state.back()), 0);
  state.back() =
      select(isZero, 1, state.back().like(FloatFormat(type).getBias()));
  return isZero;
}
