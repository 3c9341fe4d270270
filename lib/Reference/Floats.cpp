//===- Floats.cpp - Rounding, flushing and exact sums ---------------------===//

#include "Floats.h"

#include "mlir/IR/BuiltinTypes.h"

using namespace mlir;
using namespace tile;
using namespace tile::reference;
using llvm::fltSemantics;
using llvm::RoundingMode;

const fltSemantics &reference::getSemantics(Type scalar) {
  return cast<FloatType>(scalar).getFloatSemantics();
}

static RoundingMode getRoundingMode(Rounding rounding) {
  switch (rounding) {
  case Rounding::ToNearestEven:
    return RoundingMode::NearestTiesToEven;
  case Rounding::TowardZero:
    return RoundingMode::TowardZero;
  case Rounding::Downward:
    return RoundingMode::TowardNegative;
  case Rounding::Upward:
    return RoundingMode::TowardPositive;
  }
  llvm_unreachable("unknown rounding mode");
}

FloatMode::FloatMode(Rounding rounding, bool flushes)
    : rounding(getRoundingMode(rounding)), flushes(flushes) {}

APFloat FloatMode::flush(const APFloat &value) const {
  if (flushes && value.isDenormal())
    return APFloat::getZero(value.getSemantics(), value.isNegative());
  return value;
}

APFloat FloatMode::add(const APFloat &lhs, const APFloat &rhs) const {
  APFloat result = flush(lhs);
  result.add(flush(rhs), rounding);
  return flush(result);
}

APFloat FloatMode::multiply(const APFloat &lhs, const APFloat &rhs) const {
  APFloat result = flush(lhs);
  result.multiply(flush(rhs), rounding);
  return flush(result);
}

APFloat FloatMode::convert(const APFloat &value, const fltSemantics &to) const {
  APFloat result = flush(value);
  bool losesInfo = false;
  result.convert(to, rounding, &losesInfo);
  return flush(result);
}

/// The exponent of the smallest subnormal.
static int getUnitExponent(const fltSemantics &semantics) {
  return ilogb(APFloat::getSmallest(semantics));
}

ExactSum::ExactSum(const fltSemantics &semantics)
    : semantics(&semantics),
      // The largest term, 63 bits for carries, and a sign.
      units(APInt::getZero(APFloat::semanticsMaxExponent(semantics) + 1 -
                           getUnitExponent(semantics) + 63 + 1)) {}

void ExactSum::add(const APFloat &term) {
  if (!term.isFinite()) {
    saw.set(term.isNaN()        ? NaN
            : term.isNegative() ? MinusInfinity
                                : PlusInfinity);
    return;
  }
  saw.set(term.isNegative() ? Negative : Positive);
  unsigned fractionBits = APFloat::semanticsPrecision(*semantics) - 1;
  uint64_t bits = abs(term).bitcastToAPInt().getZExtValue();
  uint64_t exponent = bits >> fractionBits;
  APInt magnitude(units.getBitWidth(), bits - (exponent << fractionBits));
  if (exponent > 0) {
    magnitude.setBit(fractionBits);
    magnitude <<= exponent - 1;
  }
  if (term.isNegative())
    units -= magnitude;
  else
    units += magnitude;
}

APFloat ExactSum::round(const fltSemantics &to, FloatMode mode) const {
  if (saw[NaN] || (saw[PlusInfinity] && saw[MinusInfinity]))
    return APFloat::getQNaN(to);
  if (saw[PlusInfinity] || saw[MinusInfinity])
    return APFloat::getInf(to, saw[MinusInfinity]);
  if (units.isZero()) {
    bool isDownward = mode.getRounding() == RoundingMode::TowardNegative;
    return APFloat::getZero(to,
                            saw[Negative] && (!saw[Positive] || isDownward));
  }
  // Cut the sum to 113 bits and set the last if any were lost. That is rounding
  // to odd, after which rounding to fewer bits is as if it were the only one.
  APFloat wide(APFloat::IEEEquad());
  if (wide.convertFromAPInt(units, /*IsSigned=*/true,
                            RoundingMode::TowardZero) != APFloat::opOK)
    wide = APFloat(APFloat::IEEEquad(), wide.bitcastToAPInt() | 1);
  return mode.convert(
      scalbn(wide, getUnitExponent(*semantics), RoundingMode::TowardZero), to);
}

APInt ExactSum::getWord(unsigned index, unsigned count) const {
  if (index < saw.size())
    return APInt(64, saw[index]);
  if (saw[PlusInfinity] || saw[MinusInfinity] || saw[NaN])
    return APInt::getZero(64);
  APInt digit =
      units.sext(32 * count).extractBits(32, 32 * (index - saw.size()));
  return index + 1 == count ? digit.sext(64) : digit.zext(64);
}
