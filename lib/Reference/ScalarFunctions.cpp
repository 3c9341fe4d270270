//===- ScalarFunctions.cpp - What element-wise ops compute ----------------===//

#include "Evaluator.h"
#include "Floats.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/APSInt.h"
#include "llvm/ADT/StringMap.h"

#include <cmath>

using namespace mlir;
using namespace tile;
using namespace tile::reference;
using llvm::fltSemantics;
using llvm::RoundingMode;

namespace {
using Ints = ArrayRef<APInt>;
using Floats = ArrayRef<APFloat>;
using Doubles = ArrayRef<double>;

/// Functions by the name of their op.
template <typename T>
using Table = llvm::StringMap<T (*)(ArrayRef<T>)>;
} // namespace

//===----------------------------------------------------------------------===//
// Ops whose operands and result have one type, and that have no attributes
//===----------------------------------------------------------------------===//

static APInt raise(Ints x) {
  APInt power(x[0].getBitWidth(), 1);
  if (x[1].isNegative() && !x[0].abs().isOne())
    return power - 1;
  for (unsigned bit = x[1].getBitWidth(); bit-- > 0;)
    power *= x[1][bit] ? power * x[0] : power;
  return power;
}

static const Table<APInt> &getIntegerFunctions() {
  using namespace llvm::APIntOps;
  static const Table<APInt> table = {
      {"arith.addi", [](Ints x) { return x[0] + x[1]; }},
      {"arith.subi", [](Ints x) { return x[0] - x[1]; }},
      {"arith.muli", [](Ints x) { return x[0] * x[1]; }},
      {"arith.andi", [](Ints x) { return x[0] & x[1]; }},
      {"arith.ori", [](Ints x) { return x[0] | x[1]; }},
      {"arith.xori", [](Ints x) { return x[0] ^ x[1]; }},
      {"arith.shli", [](Ints x) { return x[0].shl(x[1]); }},
      {"arith.shrsi", [](Ints x) { return x[0].ashr(x[1]); }},
      {"arith.shrui", [](Ints x) { return x[0].lshr(x[1]); }},
      {"arith.minsi", [](Ints x) { return smin(x[0], x[1]); }},
      {"arith.maxsi", [](Ints x) { return smax(x[0], x[1]); }},
      {"arith.minui", [](Ints x) { return umin(x[0], x[1]); }},
      {"arith.maxui", [](Ints x) { return umax(x[0], x[1]); }},
      {"math.ipowi", raise},
      {"math.absi", [](Ints x) { return x[0].abs(); }},
      {"math.ctlz",
       [](Ints x) { return APInt(x[0].getBitWidth(), x[0].countl_zero()); }},
      {"math.cttz",
       [](Ints x) { return APInt(x[0].getBitWidth(), x[0].countr_zero()); }},
      {"math.ctpop",
       [](Ints x) { return APInt(x[0].getBitWidth(), x[0].popcount()); }},
      // These two don't care what the bits stand for.
      {"arith.bitcast", [](Ints x) { return x[0]; }},
      {"arith.select", [](Ints x) { return x[0].isOne() ? x[1] : x[2]; }}};
  return table;
}

static const Table<APInt> &getDivisions() {
  using namespace llvm::APIntOps;
  constexpr APInt::Rounding up = APInt::Rounding::UP;
  constexpr APInt::Rounding down = APInt::Rounding::DOWN;
  static const Table<APInt> table = {
      {"arith.divsi", [](Ints x) { return x[0].sdiv(x[1]); }},
      {"arith.divui", [](Ints x) { return x[0].udiv(x[1]); }},
      {"arith.remsi", [](Ints x) { return x[0].srem(x[1]); }},
      {"arith.remui", [](Ints x) { return x[0].urem(x[1]); }},
      {"arith.ceildivsi", [](Ints x) { return RoundingSDiv(x[0], x[1], up); }},
      {"arith.ceildivui", [](Ints x) { return RoundingUDiv(x[0], x[1], up); }},
      {"arith.floordivsi",
       [](Ints x) { return RoundingSDiv(x[0], x[1], down); }}};
  return table;
}

template <RoundingMode Mode>
static APFloat roundToIntegral(Floats x) {
  APFloat result = x[0];
  result.roundToIntegral(Mode);
  return result;
}

static APFloat getRemainder(Floats x) {
  APFloat result = x[0];
  result.mod(x[1]);
  return result;
}

static APFloat multiplyAndAdd(Floats x) {
  APFloat result = x[0];
  result.fusedMultiplyAdd(x[1], x[2], RoundingMode::NearestTiesToEven);
  return result;
}

static const Table<APFloat> &getFloatFunctions() {
  static const Table<APFloat> table = {
      {"arith.addf", [](Floats x) { return x[0] + x[1]; }},
      {"arith.subf", [](Floats x) { return x[0] - x[1]; }},
      {"arith.mulf", [](Floats x) { return x[0] * x[1]; }},
      {"arith.divf", [](Floats x) { return x[0] / x[1]; }},
      {"arith.remf", getRemainder},
      {"arith.negf", [](Floats x) { return -x[0]; }},
      {"arith.minimumf", [](Floats x) { return minimum(x[0], x[1]); }},
      {"arith.maximumf", [](Floats x) { return maximum(x[0], x[1]); }},
      {"arith.minnumf", [](Floats x) { return minimumnum(x[0], x[1]); }},
      {"arith.maxnumf", [](Floats x) { return maximumnum(x[0], x[1]); }},
      {"math.absf", [](Floats x) { return abs(x[0]); }},
      {"math.copysign", [](Floats x) { return APFloat::copySign(x[0], x[1]); }},
      {"math.clampf",
       [](Floats x) { return maximum(minimum(x[0], x[2]), x[1]); }},
      {"math.fma", multiplyAndAdd},
      {"math.ceil", roundToIntegral<RoundingMode::TowardPositive>},
      {"math.floor", roundToIntegral<RoundingMode::TowardNegative>},
      {"math.trunc", roundToIntegral<RoundingMode::TowardZero>},
      {"math.round", roundToIntegral<RoundingMode::NearestTiesToAway>},
      {"math.roundeven", roundToIntegral<RoundingMode::NearestTiesToEven>}};
  return table;
}

/// What APFloat lacks is computed by the host, in `double`. Near a multiple of
/// pi that loses too much.
static const Table<double> &getHostFunctions() {
  static const Table<double> table = {
      {"math.sqrt", [](Doubles x) { return std::sqrt(x[0]); }},
      {"math.rsqrt", [](Doubles x) { return 1 / std::sqrt(x[0]); }},
      {"math.cbrt", [](Doubles x) { return std::cbrt(x[0]); }},
      {"math.powf", [](Doubles x) { return std::pow(x[0], x[1]); }},
      {"math.exp", [](Doubles x) { return std::exp(x[0]); }},
      {"math.exp2", [](Doubles x) { return std::exp2(x[0]); }},
      {"math.expm1", [](Doubles x) { return std::expm1(x[0]); }},
      {"math.log", [](Doubles x) { return std::log(x[0]); }},
      {"math.log2", [](Doubles x) { return std::log2(x[0]); }},
      {"math.log10", [](Doubles x) { return std::log10(x[0]); }},
      {"math.log1p", [](Doubles x) { return std::log1p(x[0]); }},
      {"math.sin", [](Doubles x) -> double { return sinl(x[0]); }},
      {"math.cos", [](Doubles x) -> double { return cosl(x[0]); }},
      {"math.tan", [](Doubles x) -> double { return tanl(x[0]); }},
      {"math.atan", [](Doubles x) { return std::atan(x[0]); }},
      {"math.atan2", [](Doubles x) { return std::atan2(x[0], x[1]); }},
      {"math.tanh", [](Doubles x) { return std::tanh(x[0]); }},
      {"math.asin", [](Doubles x) { return std::asin(x[0]); }},
      {"math.acos", [](Doubles x) { return std::acos(x[0]); }},
      {"math.sinh", [](Doubles x) { return std::sinh(x[0]); }},
      {"math.cosh", [](Doubles x) { return std::cosh(x[0]); }},
      {"math.asinh", [](Doubles x) { return std::asinh(x[0]); }},
      {"math.acosh", [](Doubles x) { return std::acosh(x[0]); }},
      {"math.atanh", [](Doubles x) { return std::atanh(x[0]); }},
      {"math.erfc", [](Doubles x) { return std::erfc(x[0]); }},
      {"math.erf", [](Doubles x) { return std::erf(x[0]); }}};
  return table;
}

/// Makes a function on encodings of one on the floats that `op` takes. Its
/// result is a float, an integer or a truth value.
template <typename Function>
static ScalarFunction onFloats(Operation *op, Function function) {
  const fltSemantics *semantics =
      &getSemantics(getScalarType(op->getOperand(0).getType()));
  return [=](Ints operands) -> APInt {
    SmallVector<APFloat, 3> floats;
    for (const APInt &bits : operands)
      floats.emplace_back(*semantics, bits);
    auto result = function(Floats(floats));
    if constexpr (std::is_same_v<decltype(result), APFloat>)
      return result.bitcastToAPInt();
    else if constexpr (std::is_same_v<decltype(result), bool>)
      return APInt(1, result);
    else
      return result;
  };
}

static ScalarFunction lookUpInTables(Operation *op, StringRef name) {
  if (auto *function = getIntegerFunctions().lookup(name))
    return function;
  if (auto *divide = getDivisions().lookup(name))
    return [=](Ints x) -> FailureOr<APInt> {
      if (x[1].isZero())
        return op->emitError("division by zero");
      return divide(x);
    };
  if (auto *function = getFloatFunctions().lookup(name))
    return onFloats(op, function);
  if (auto *function = getHostFunctions().lookup(name))
    return onFloats(op, [=](Floats x) {
      SmallVector<double, 2> doubles;
      for (const APFloat &value : x)
        doubles.push_back(value.convertToDouble());
      return FloatMode().convert(APFloat(function(doubles)),
                                 x[0].getSemantics());
    });
  return nullptr;
}

//===----------------------------------------------------------------------===//
// Casts, comparisons and rounded arithmetic
//===----------------------------------------------------------------------===//

static RoundingMode getRoundingMode(arith::TruncFOp op) {
  switch (op.getRoundingmode().value_or(arith::RoundingMode::to_nearest_even)) {
  case arith::RoundingMode::to_nearest_even:
    return RoundingMode::NearestTiesToEven;
  case arith::RoundingMode::to_nearest_away:
    return RoundingMode::NearestTiesToAway;
  case arith::RoundingMode::toward_zero:
    return RoundingMode::TowardZero;
  case arith::RoundingMode::downward:
    return RoundingMode::TowardNegative;
  case arith::RoundingMode::upward:
    return RoundingMode::TowardPositive;
  }
  llvm_unreachable("unknown rounding mode");
}

static ScalarFunction getCast(Operation *op) {
  Type to = getScalarType(op->getResult(0).getType());
  unsigned width = getBitWidth(to);
  if (isa<arith::ExtSIOp, arith::IndexCastOp>(op))
    return [=](Ints x) { return x[0].sextOrTrunc(width); };
  if (isa<arith::ExtUIOp, arith::IndexCastUIOp, arith::TruncIOp>(op))
    return [=](Ints x) { return x[0].zextOrTrunc(width); };
  if (isa<arith::SIToFPOp, arith::UIToFPOp>(op))
    return [=](Ints x) {
      APFloat result(getSemantics(to));
      result.convertFromAPInt(x[0], isa<arith::SIToFPOp>(op),
                              RoundingMode::NearestTiesToEven);
      return result.bitcastToAPInt();
    };
  if (isa<arith::FPToSIOp, arith::FPToUIOp>(op))
    return onFloats(op, [=](Floats x) {
      APSInt result(width, isa<arith::FPToUIOp>(op));
      bool isExact = false;
      x[0].convertToInteger(result, RoundingMode::TowardZero, &isExact);
      return result;
    });
  auto convert = [&](FloatMode mode) {
    return onFloats(
        op, [=](Floats x) { return mode.convert(x[0], getSemantics(to)); });
  };
  if (isa<arith::ExtFOp>(op))
    return convert(FloatMode());
  if (auto narrow = dyn_cast<arith::TruncFOp>(op))
    return convert(FloatMode(getRoundingMode(narrow)));
  if (auto narrow = dyn_cast<TruncFOp>(op))
    return convert(FloatMode(narrow.getRounding()));
  return nullptr;
}

static ScalarFunction getPredicate(Operation *op) {
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return [predicate = compare.getPredicate()](Ints x) {
      return APInt(1, arith::applyCmpPredicate(predicate, x[0], x[1]));
    };
  if (auto compare = dyn_cast<arith::CmpFOp>(op))
    return onFloats(op, [predicate = compare.getPredicate()](Floats x) {
      return arith::applyCmpPredicate(predicate, x[0], x[1]);
    });
  if (isa<math::IsNaNOp>(op))
    return onFloats(op, [](Floats x) { return x[0].isNaN(); });
  if (isa<math::IsInfOp>(op))
    return onFloats(op, [](Floats x) { return x[0].isInfinity(); });
  if (isa<math::IsFiniteOp>(op))
    return onFloats(op, [](Floats x) { return x[0].isFinite(); });
  if (isa<math::IsNormalOp>(op))
    return onFloats(op, [](Floats x) { return x[0].isNormal(); });
  return nullptr;
}

static ScalarFunction getRoundedArithmetic(Operation *op) {
  if (auto add = dyn_cast<AddFOp>(op)) {
    FloatMode mode(add.getRounding(), add.getFlushToZero());
    return onFloats(op, [=](Floats x) { return mode.add(x[0], x[1]); });
  }
  if (auto multiply = dyn_cast<MulFOp>(op)) {
    FloatMode mode(multiply.getRounding(), multiply.getFlushToZero());
    return onFloats(op, [=](Floats x) { return mode.multiply(x[0], x[1]); });
  }
  if (!isa<math::FPowIOp>(op))
    return nullptr;
  const fltSemantics *semantics =
      &getSemantics(getScalarType(op->getOperand(0).getType()));
  return [=](Ints x) {
    // A `long double` holds any exponent.
    long double base = APFloat(*semantics, x[0]).convertToDouble();
    auto power = static_cast<double>(std::pow(base, x[1].getSExtValue()));
    return FloatMode().convert(APFloat(power), *semantics).bitcastToAPInt();
  };
}

ScalarFunction reference::getScalarFunction(OpResult result) {
  Operation *op = result.getOwner();
  if (isa<math::SincosOp>(op))
    return lookUpInTables(op,
                          result.getResultNumber() ? "math.cos" : "math.sin");
  if (op->getNumResults() != 1)
    return nullptr;
  for (auto find : {getCast, getPredicate, getRoundedArithmetic})
    if (ScalarFunction function = find(op))
      return function;
  return lookUpInTables(op, op->getName().getStringRef());
}
