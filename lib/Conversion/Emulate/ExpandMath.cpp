//===- ExpandMath.cpp - Exponentials and logarithms, as arithmetic --------===//
//
// Each takes a power of two out of its argument, and sums a series for the
// rest. Upstream's approximations lose subnormals, and have no `f64`. A GPU's
// compiler may reorder sums, so there nothing relies on how one rounds.
//
//===----------------------------------------------------------------------===//

#include "Conversion/Support/Bits.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "tile/Conversion/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numbers>

namespace tile {
#define GEN_PASS_DEF_EXPANDMATHPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;
using enum arith::CmpFPredicate;

namespace {

/// The first has few enough bits that its product with an exponent is exact.
constexpr double kLn2High = 2839.0 / 4096, kLn2Low = 3.194618494530941723e-5;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

class Functions {
public:
  Functions(Emitter &e, Type type, TargetAttr target)
      : e(e), type(type), element(getElementTypeOrSelf(type)), format(element),
        bias(static_cast<double>(format.getBias())), target(target) {}

  Val exp(Val x) const {
    return scale(reduce(clampExponent(x, std::numbers::ln2)));
  }
  Val exp2(Val x) const;
  Val expm1(Val x) const;
  Val tanh(Val x) const;
  Val log(Val x) const { return keepSpecials(x, join(splitLog(x))); }
  Val log2(Val x) const;
  Val log1p(Val x) const;

private:
  /// The logarithm exponent ln 2 + rest, or the power 2^exponent e^rest. A
  /// power's exponent is in the low bits of an integer, with twice the bias.
  struct Parts {
    Val exponent, rest;
  };

  Val number(double value) const {
    return e.constant(type, FloatAttr::get(element, value));
  }
  Val add(Val a, Val b) const { return e.emit<arith::AddFOp>(a, b); }
  Val sub(Val a, Val b) const { return e.emit<arith::SubFOp>(a, b); }
  Val mul(Val a, Val b) const { return e.emit<arith::MulFOp>(a, b); }
  Val div(Val a, Val b) const { return e.emit<arith::DivFOp>(a, b); }
  Val mad(Val a, Val b, Val c) const {
    return target.has(Native::Fma) ? e.emit<math::FmaOp>(a, b, c)
                                   : add(mul(a, b), c);
  }
  Val is(Val x, arith::CmpFPredicate predicate, double bound) const {
    return e.emit<arith::CmpFOp>(predicate, x, number(bound));
  }
  /// A NaN stays one.
  Val clamp(Val x, double low, double high) const {
    x = select(is(x, OLT, low), number(low), x);
    return select(is(x, OGT, high), number(high), x);
  }
  /// To just beyond where the power is 0 or infinite.
  Val clampExponent(Val x, double unit) const {
    return clamp(x, -(bias + format.fractionBits + 2) * unit,
                 (bias + 1.25) * unit);
  }
  Val getPowerOfTwo(Val biased) const {
    return fromBits(biased << format.fractionBits, element);
  }

  Val sumSeries(Val x, ArrayRef<double> coefficients) const;
  SmallVector<double> getExpCoefficients(int first) const;
  Val expm1NearZero(Val x) const;
  std::pair<Val, Val> roundProduct(Val x, double factor) const;
  Parts reduce(Val x) const;
  Val scale(Parts power) const;
  Parts splitLog(Val x) const;
  Parts splitMantissa(Val x) const;
  Val logNearOne(Val f) const;
  Val join(Parts logarithm) const;
  Val keepSpecials(Val x, Val logarithm) const;

  Emitter &e;
  Type type, element;
  FloatFormat format;
  double bias;
  TargetAttr target;
};

} // namespace

Val Functions::sumSeries(Val x, ArrayRef<double> coefficients) const {
  Val sum = number(coefficients.back());
  for (double coefficient : llvm::reverse(coefficients.drop_back()))
    sum = mad(sum, x, number(coefficient));
  return sum;
}

/// From that of x^first. Within ln(2) / 2 of zero, the terms left out are under
/// 1/8 ulp.
SmallVector<double> Functions::getExpCoefficients(int first) const {
  SmallVector<double> coefficients{1};
  for (int power = 1; power <= (element.isF64() ? 13 : 7); ++power)
    coefficients.push_back(coefficients.back() / power);
  return {coefficients.begin() + first, coefficients.end()};
}

Val Functions::expm1NearZero(Val x) const {
  return mad(sumSeries(x, getExpCoefficients(2)), mul(x, x), x);
}

/// The nearest whole number, as a float and as a power's exponent. A float this
/// large has no bits left for a fraction.
std::pair<Val, Val> Functions::roundProduct(Val x, double factor) const {
  Val large =
      number(std::ldexp(1.5, static_cast<int>(format.fractionBits)) + 2 * bias);
  Val sum = mad(x, number(factor), large);
  if (target.hasVectors())
    return {sub(sum, large), getBits(sum)};
  Val whole = (getBits(sum) - getBits(large)).sext(e.getI32Type());
  return {e.emit<arith::SIToFPOp>(type, whole), getBits(sum)};
}

Functions::Parts Functions::reduce(Val x) const {
  auto [whole, exponent] = roundProduct(x, std::numbers::log2e);
  Val rest = mad(whole, number(-kLn2High), x);
  // An `f64` needs more of ln 2 than two such parts have, in large multiples.
  constexpr double middle = 0x1.0bfbe8p-15, last = 1.6465949582897081281e-12;
  if (element.isF64())
    rest = mad(whole, number(-middle), rest);
  rest = mad(whole, number(element.isF64() ? -last : -kLn2Low), rest);
  return {exponent, rest};
}

/// In two steps, so that only the second can overflow or underflow.
Val Functions::scale(Parts power) const {
  Val half = power.exponent >> 1;
  return mul(
      mul(sumSeries(power.rest, getExpCoefficients(0)), getPowerOfTwo(half)),
      getPowerOfTwo(power.exponent - half));
}

Val Functions::exp2(Val x) const {
  x = clampExponent(x, 1);
  auto [whole, exponent] = roundProduct(x, 1);
  return scale({exponent, mul(sub(x, whole), number(std::numbers::ln2))});
}

Val Functions::expm1(Val x) const {
  Parts power =
      reduce(clamp(x, -(format.fractionBits + 3.0) * std::numbers::ln2,
                   (bias + 1.25) * std::numbers::ln2));
  // Half of the largest power of two is finite.
  Val half = getPowerOfTwo(power.exponent - (format.getBias() + 1));
  Val near = expm1NearZero(power.rest);
  Val result = select(is(half, OEQ, 0.5), near,
                      mul(mad(near, half, sub(half, number(0.5))), number(2)));
  return select(is(e.emit<math::AbsFOp>(x), OLT, 0x1p-60), x, result);
}

Val Functions::tanh(Val x) const {
  Val magnitude = clamp(e.emit<math::AbsFOp>(x), 0, 20);
  Val grown = expm1(add(magnitude, magnitude));
  return e.emit<math::CopySignOp>(div(grown, add(grown, number(2))), x);
}

/// As 2^exponent (1 + rest), with 1 + rest within a factor of sqrt(2) of 1.
Functions::Parts Functions::splitMantissa(Val x) const {
  int bits = static_cast<int>(format.fractionBits);
  Val isSubnormal = is(x, OLT, std::ldexp(1.0, 1 - static_cast<int>(bias)));
  x = select(isSubnormal, mul(x, number(std::ldexp(1.0, bits))), x);
  Val exponent = shiftRightSigned(
      getBits(x) - getBits(number(std::numbers::sqrt2 / 2)), bits);
  Val f = sub(fromBits(getBits(x) - (exponent << bits), element), number(1));
  exponent = exponent.sext(e.getI32Type());
  exponent = select(isSubnormal, exponent - bits, exponent);
  return {e.emit<arith::SIToFPOp>(type, exponent), f};
}

/// With s = f / (2 + f),
/// log(1 + f) = 2 atanh(s) = f - s (f - 2 s^2 / 3 - 2 s^4 / 5 - ...).
Val Functions::logNearOne(Val f) const {
  Val s = div(f, add(f, number(2))), square = mul(s, s);
  SmallVector<double> coefficients;
  for (int power = 3; power <= (element.isF64() ? 21 : 9); power += 2)
    coefficients.push_back(2.0 / power);
  return mad(s, sub(mul(sumSeries(square, coefficients), square), f), f);
}

Functions::Parts Functions::splitLog(Val x) const {
  auto [exponent, f] = splitMantissa(x);
  return {exponent, logNearOne(f)};
}

Val Functions::join(Parts logarithm) const {
  return mad(logarithm.exponent, number(kLn2High),
             mad(logarithm.exponent, number(kLn2Low), logarithm.rest));
}

Val Functions::keepSpecials(Val x, Val logarithm) const {
  logarithm = select(is(x, OLT, kInfinity), logarithm, x);
  logarithm = select(is(x, OEQ, 0), number(-kInfinity), logarithm);
  return select(is(x, OLT, 0), number(std::numeric_limits<double>::quiet_NaN()),
                logarithm);
}

Val Functions::log2(Val x) const {
  auto [exponent, rest] = splitLog(x);
  return keepSpecials(x, mad(rest, number(std::numbers::log2e), exponent));
}

/// Near zero, the sum would lose most of the argument's bits.
Val Functions::log1p(Val x) const {
  Val sum = add(x, number(1)), magnitude = e.emit<math::AbsFOp>(x);
  auto [exponent, f] = splitMantissa(sum);
  f = select(is(exponent, OEQ, 0), x, f);
  return select(is(magnitude, OLT, 0x1p-60), x,
                keepSpecials(sum, join({exponent, logNearOne(f)})));
}

namespace {
struct ExpandMathPass : tile::impl::ExpandMathPassBase<ExpandMathPass> {
  void runOnOperation() override {
    FailureOr<TargetAttr> target = TargetAttr::lookup(getOperation());
    if (failed(target))
      return signalPassFailure();
    getOperation().walk([&](Operation *op) {
      auto function = TypeSwitch<Operation *, Val (Functions::*)(Val) const>(op)
                          .Case([](math::ExpOp) { return &Functions::exp; })
                          .Case([](math::Exp2Op) { return &Functions::exp2; })
                          .Case([](math::ExpM1Op) { return &Functions::expm1; })
                          .Case([](math::TanhOp) { return &Functions::tanh; })
                          .Case([](math::LogOp) { return &Functions::log; })
                          .Case([](math::Log2Op) { return &Functions::log2; })
                          .Case([](math::Log1pOp) { return &Functions::log1p; })
                          .Default([](Operation *) { return nullptr; });
      if (!function || target->has(Native::MathLibrary))
        return;
      Emitter e(op->getLoc(), OpBuilder(op));
      Val x = e(op->getOperand(0));
      Type type = x.getType();
      if (!target->hasVectors() && x.getWidth() < 64 &&
          isa<math::ExpOp, math::LogOp, math::Log2Op>(op))
        return;
      if (x.getWidth() < 32)
        x = e.emit<arith::ExtFOp>(x.withElements(e.getF32Type()), x);
      Val result = (Functions(e, x.getType(), *target).*function)(x);
      if (result.getType() != type)
        result = e.emit<arith::TruncFOp>(type, result);
      IRRewriter(op).replaceOp(op, Value(result));
    });
  }
};
} // namespace
