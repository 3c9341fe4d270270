//===- Arithmetic.cpp - Functions with the same bits everywhere -----------===//
//
// docs/statistics.md has each formula, and the interpreter
// follows it step by step.
//
//===----------------------------------------------------------------------===//

#include "Frontend/Statistics/Statistics.h"
#include "Support/Float.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include <numbers>

using namespace mlir;
using namespace tile;

using namespace tile::reals;

template <typename Exact, typename Plain>
static Real apply(bool isExact, Term left, Term right) {
  auto [a, b] = unify(left, right);
  return isExact ? call<Exact>(a, b) : call<Plain>(a, b);
}

Real Arithmetic::add(Term a, Term b) const {
  return apply<AddFOp, arith::AddFOp>(isExact, a, b);
}

Real Arithmetic::multiply(Term a, Term b) const {
  return apply<MulFOp, arith::MulFOp>(isExact, a, b);
}

Val reals::getEncodings(Real x) {
  return x.get().bitcast(getRegisterType(x.getType().getElementType()));
}

static Val getFractionBits(Real x) {
  Type element = x.getType().getElementType();
  return fill(x.get(), IntegerAttr::get(getRegisterType(element),
                                        FloatFormat(element).fractionBits));
}

Real reals::getUnit(Real magnitude) {
  Type element = magnitude.getType().getElementType();
  double most =
      std::ldexp(1, static_cast<int>(FloatFormat(element).getBias() - 1));
  Val field = getEncodings(magnitude) &
              getEncodings(magnitude.like(functions::kInfinity));
  field = min(max(field, getEncodings(magnitude.like(1 / most))),
              getEncodings(magnitude.like(most)));
  return field.bitcast(element);
}

/// By Horner's rule, with the constant coefficient first.
static Real sumSeries(Real x, ArrayRef<double> coefficients) {
  Real sum = x.like(coefficients.back());
  for (double coefficient : llvm::reverse(coefficients.drop_back()))
    sum = kExactly.add(kExactly.multiply(sum, x), coefficient);
  return sum;
}

/// Its first part's multiples are exact, up to any exponent.
static std::pair<double, double> splitLn2(bool isDouble) {
  return isDouble ? std::pair(0x1.62e42fefa38p-1, 0x1.ef35793c7673p-45)
                  : std::pair(0x1.62ep-1, 0x1.0bfbe8p-15);
}

/// Spelling out the sign lets a target take a shorter way.
Real Arithmetic::exp(Real x) const {
  if (!isExact)
    return call<math::ExpOp>(call<arith::NegFOp>(call<math::AbsFOp>(x)));
  Type element = x.getType().getElementType();
  FloatFormat format(element);
  bool isDouble = element.isF64();
  x = call<arith::MaximumFOp>(x, x.like(isDouble ? -747 : -106));
  // A float this large is whole, and its low bits are a power's exponent.
  double large = std::ldexp(1.5, static_cast<int>(format.fractionBits)) +
                 static_cast<double>(format.getBias() + 64);
  Real biased = add(multiply(x, std::numbers::log2e), large);
  Real whole = add(biased, -large);
  auto [high, low] = splitLn2(isDouble);
  Real rest = add(x, multiply(whole, -high));
  rest = add(rest, multiply(whole, -low));
  Real series =
      sumSeries(rest, functions::getInverseFactorials(0, isDouble ? 13 : 7, 1));
  Real power = (getEncodings(biased) << getFractionBits(x)).bitcast(element);
  return multiply(multiply(series, power), 0x1p-64);
}

Real Arithmetic::log1p(Real x) const {
  if (!isExact)
    return call<math::Log1pOp>(x);
  Emitter &e = x.getEmitter();
  Type element = x.getType().getElementType();
  Real sum = add(x, 1);
  Real unit = getUnit(multiply(sum, std::numbers::sqrt2)), near = sum / unit;
  Real whole = e.emit<arith::SIToFPOp>(x.getType(), getEncodings(unit) >>
                                                        getFractionBits(x));
  whole = add(whole, -static_cast<double>(FloatFormat(element).getBias()));
  // log(near) is 2 atanh(z).
  Real above = add(near, -1), z = above / add(near, 1);
  SmallVector<double> coefficients;
  for (int n = 1; n <= (element.isF64() ? 21 : 11); n += 2)
    coefficients.push_back(2.0 / n);
  Real series = multiply(z, sumSeries(multiply(z, z), coefficients));
  Real lost = add(x, multiply(add(sum, -1), -1)) / sum;
  series = add(series, lost);
  return add(multiply(whole, std::numbers::ln2), series);
}
