//===- Elementwise.cpp - The derivatives of element-wise ops --------------===//

#include "Frontend/Differentiate/Sweep.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringMap.h"

#include <numbers>

using namespace mlir;
using namespace tile;
using namespace tile::gradients;
using std::numbers::inv_sqrtpi, std::numbers::ln10, std::numbers::ln2;

namespace {
/// Where a derivative is taken: `r = op(x, y)`, with respect to `operand`.
struct Point {
  Real x, y, r;
  unsigned operand;
};
} // namespace

static Real negate(Real x) { return call<arith::NegFOp>(x); }
static Real rsqrt(Real x) { return call<math::RsqrtOp>(x); }
static Real getSign(Real x) { return call<math::CopySignOp>(x.like(1), x); }
static Real zeroAtZero(Real x, Real y) { return where(equals(x, 0), 0, y); }
static Real getOther(const Point &p) { return p.operand == 0 ? p.y : p.x; }
static Real getBell(Real x) { return call<math::ExpOp>(negate(x * x)); }

static Real oneMinusSquare(Real x) {
  Real below = 1 - x;
  return below * (1 + x);
}

static Real differentiateQuotient(const Point &p) {
  return p.operand == 0 ? 1 / p.y : negate(p.r / p.y);
}

static Real differentiateRemainder(const Point &p) {
  return p.operand == 0 ? p.x.like(1) : (p.r - p.x) / p.y;
}

static Real differentiatePower(const Point &p) {
  if (p.operand == 0)
    return zeroAtZero(p.y, p.y * call<math::PowFOp>(p.x, p.y - 1));
  return zeroAtZero(p.x, p.r * call<math::LogOp>(p.x));
}

static Real differentiateAngle(const Point &p) {
  Real square = p.x * p.x;
  Real slope = getOther(p) / (square + p.y * p.y);
  return p.operand == 0 ? slope : negate(slope);
}

static Real differentiateCopySign(const Point &p) {
  if (p.operand != 0)
    return {};
  Real before = getSign(p.x);
  return zeroAtZero(p.x, before * getSign(p.y));
}

/// Partial derivatives by the name of their op. Null stands for zero.
static const llvm::StringMap<Real (*)(const Point &)> &getDerivatives() {
  using P = const Point &;
  static const llvm::StringMap<Real (*)(P)> table = {
      {"arith.mulf", getOther},
      {"tile.mulf", getOther},
      {"math.fma", getOther},
      {"arith.divf", differentiateQuotient},
      {"arith.remf", differentiateRemainder},
      {"math.powf", differentiatePower},
      {"math.atan2", differentiateAngle},
      {"math.copysign", differentiateCopySign},
      {"math.absf", [](P p) { return zeroAtZero(p.x, getSign(p.x)); }},
      {"math.sqrt", [](P p) { return 0.5 / p.r; }},
      {"math.rsqrt", [](P p) { return -0.5 * p.r / p.x; }},
      {"math.cbrt", [](P p) { return 1 / (3 * p.r * p.r); }},
      {"math.exp", [](P p) { return p.r; }},
      {"math.exp2", [](P p) { return ln2 * p.r; }},
      {"math.expm1", [](P p) { return call<math::ExpOp>(p.x); }},
      {"math.log", [](P p) { return 1 / p.x; }},
      {"math.log2", [](P p) { return 1 / ln2 / p.x; }},
      {"math.log10", [](P p) { return 1 / ln10 / p.x; }},
      {"math.log1p", [](P p) { return 1 / (1 + p.x); }},
      {"math.sin", [](P p) { return call<math::CosOp>(p.x); }},
      {"math.cos", [](P p) { return negate(call<math::SinOp>(p.x)); }},
      {"math.tan", [](P p) { return 1 + p.r * p.r; }},
      {"math.asin", [](P p) { return rsqrt(oneMinusSquare(p.x)); }},
      {"math.acos", [](P p) { return negate(rsqrt(oneMinusSquare(p.x))); }},
      {"math.atan", [](P p) { return 1 / (1 + p.x * p.x); }},
      {"math.sinh", [](P p) { return call<math::CoshOp>(p.x); }},
      {"math.cosh", [](P p) { return call<math::SinhOp>(p.x); }},
      {"math.tanh", [](P p) { return oneMinusSquare(p.r); }},
      {"math.asinh", [](P p) { return rsqrt(p.x * p.x + 1); }},
      {"math.acosh", [](P p) { return rsqrt(negate(oneMinusSquare(p.x))); }},
      {"math.atanh", [](P p) { return 1 / oneMinusSquare(p.x); }},
      {"math.erf", [](P p) { return 2 * inv_sqrtpi * getBell(p.x); }},
      {"math.erfc", [](P p) { return -2 * inv_sqrtpi * getBell(p.x); }}};
  return table;
}

static Real differentiateWholePower(Sweep &sweep, math::FPowIOp op) {
  Emitter &e = sweep.e;
  Real base = sweep.getPrimal(op.getLhs());
  Val exponent = e.splat(sweep.getPrimal(op.getRhs()), base.getType());
  Real factor = e.emit<arith::SIToFPOp>(base.getType(), exponent);
  Val one = e.emit<arith::FPToSIOp>(exponent.getType(), Value(base.like(1)));
  return zeroAtZero(factor, factor * call<math::FPowIOp>(base, exponent - one));
}

static bool isZero(Value value) {
  auto splat = value.getDefiningOp<tensor::SplatOp>();
  return matchPattern(splat ? splat.getInput() : value, m_AnyZeroFloat());
}

/// Whether it is `x == 0 ? 0 : x y`, as `chain` writes. At zero too, that has
/// the derivatives of the product.
static bool guardsProduct(arith::SelectOp choice) {
  auto test = choice.getCondition().getDefiningOp<arith::CmpFOp>();
  auto product = choice.getFalseValue().getDefiningOp<arith::MulFOp>();
  return test && product && test.getPredicate() == arith::CmpFPredicate::OEQ &&
         isZero(test.getRhs()) && isZero(choice.getTrueValue()) &&
         llvm::is_contained(product->getOperands(), test.getLhs());
}

/// What an op that needs no derivative gives an operand, or null.
static Real passOn(Sweep &sweep, OpOperand &operand, Real gradient) {
  Operation *op = operand.getOwner();
  unsigned index = operand.getOperandNumber();
  if (isa<arith::AddFOp, AddFOp>(op) || (isa<math::FmaOp>(op) && index == 2))
    return gradient;
  if (isa<arith::SubFOp, arith::NegFOp>(op))
    return index + 1 == op->getNumOperands() ? negate(gradient) : gradient;
  if (isa<arith::ExtFOp, arith::TruncFOp, TruncFOp>(op))
    return gradient.to(getElementTypeOrSelf(operand.get()));
  auto choice = dyn_cast<arith::SelectOp>(op);
  if (!choice)
    return {};
  if (guardsProduct(choice))
    return gradient;
  Val condition = sweep.getPrimal(choice.getCondition());
  return index == 1 ? where(condition, gradient, 0)
                    : where(condition, 0, gradient);
}

Verdict gradients::reverseElementwise(Sweep &sweep, Operation *op) {
  auto *differentiate = getDerivatives().lookup(op->getName().getStringRef());
  if (!differentiate &&
      !isa<arith::AddFOp, AddFOp, arith::SubFOp, arith::NegFOp, arith::ExtFOp,
           arith::TruncFOp, TruncFOp, arith::SelectOp, math::FPowIOp>(op))
    return std::nullopt;

  Real gradient = sweep.getGradient(op->getResult(0));
  for (OpOperand &operand : op->getOpOperands()) {
    if (!sweep.wants(operand.get()))
      continue;
    if (Real term = passOn(sweep, operand, gradient)) {
      sweep.give(operand.get(), term);
      continue;
    }
    Real derivative;
    if (auto power = dyn_cast<math::FPowIOp>(op)) {
      derivative = differentiateWholePower(sweep, power);
    } else {
      Point point = {sweep.getPrimal(op->getOperand(0)),
                     {},
                     sweep.getPrimal(op->getResult(0)),
                     operand.getOperandNumber()};
      if (op->getNumOperands() > 1)
        point.y = sweep.getPrimal(op->getOperand(1));
      derivative = differentiate(point);
    }
    if (derivative)
      sweep.give(operand.get(), chain(gradient, derivative));
  }
  return success();
}
