//===- Legalize.cpp - Thread code that has a spelling in WGSL -------------===//

#include "Conversion/Support/Bits.h"
#include "Conversion/Support/Words.h"
#include "Target/WGSL/Printer.h"
#include "Target/WGSL/Views.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "tile/Conversion/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numbers>

namespace tile {
#define GEN_PASS_DEF_LEGALIZEFORWGSLPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;

namespace {

Val real(Emitter &e, float value) {
  return e.constant(e.getF32Type(), e.getF32FloatAttr(value));
}

Val compareOnBits(arith::CmpFPredicate predicate, Val a, Val b) {
  using enum arith::CmpFPredicate;
  Emitter &e = a.getEmitter();
  Val x = toRankingKey(a), y = toRankingKey(b);
  auto is = [&](auto ordered, auto unordered) {
    return predicate == ordered || predicate == unordered;
  };
  Val holds = is(OEQ, UEQ)   ? eq(x, y)
              : is(ONE, UNE) ? ne(x, y)
              : is(OLT, ULT) ? x < y
              : is(OLE, ULE) ? x <= y
              : is(OGT, UGT) ? x > y
              : is(OGE, UGE) ? x >= y
                             : e.boolean(is(ORD, AlwaysTrue));
  Val first = isNaN(a);
  Val isUnordered = first | isNaN(b);
  return predicate <= ORD ? holds & (isUnordered ^ 1) : holds | isUnordered;
}

/// WGSL's `pow` is only defined for a positive base.
Val raise(Val base, Val exponent) {
  using enum arith::CmpFPredicate;
  Emitter &e = base.getEmitter();
  auto isWhole = [&](Val value) {
    return compareOnBits(OEQ, e.emit<math::FloorOp>(value), value);
  };
  Val logarithm = e.emit<math::Log2Op>(e.emit<math::AbsFOp>(base));
  Val power = e.emit<math::Exp2Op>(e.emit<arith::MulFOp>(logarithm, exponent));
  Val isEven = isWhole(e.emit<arith::MulFOp>(exponent, real(e, 0.5F)));
  Val negative = select(isEven, power, e.emit<arith::NegFOp>(power));
  negative = select(isWhole(exponent), negative, real(e, NAN));
  power = select(compareOnBits(OLT, base, real(e, 0)), negative, power);
  Val isOne = compareOnBits(OEQ, base, real(e, 1));
  return select(isOne | compareOnBits(OEQ, exponent, real(e, 0)), real(e, 1),
                power);
}

/// WGSL's `round` takes ties to even.
Val roundAway(Val value) {
  Emitter &e = value.getEmitter();
  Val magnitude = e.emit<math::AbsFOp>(value);
  Val whole = e.emit<math::FloorOp>(magnitude);
  Val isUp =
      compareOnBits(arith::CmpFPredicate::OGE,
                    e.emit<arith::SubFOp>(magnitude, whole), real(e, 0.5F));
  return e.emit<math::CopySignOp>(
      select(isUp, e.emit<arith::AddFOp>(whole, real(e, 1)), whole), value);
}

/// The values that replace the results of `op`, or none to keep it.
Vals expand(Emitter &e, Operation *op) {
  Vals operands = e(op->getOperands());
  Type type = op->getNumResults() ? op->getResult(0).getType() : Type();
  int64_t sign = llvm::minIntN(32);
  return TypeSwitch<Operation *, Vals>(op)
      .Case([&](arith::CmpFOp compare) -> Vals {
        return {
            compareOnBits(compare.getPredicate(), operands[0], operands[1])};
      })
      .Case([&](arith::NegFOp) -> Vals {
        return {fromBits(getBits(operands[0]) ^ sign, type)};
      })
      .Case([&](math::AbsFOp) -> Vals {
        return {fromBits(getBits(operands[0]) & ~sign, type)};
      })
      .Case([&](math::CopySignOp) -> Vals {
        Val magnitude = getBits(operands[0]) & ~sign;
        return {fromBits(magnitude | (getBits(operands[1]) & sign), type)};
      })
      .Case([&](math::PowFOp) -> Vals {
        return {raise(operands[0], operands[1])};
      })
      .Case([&](math::CbrtOp) -> Vals {
        Val root = raise(e.emit<math::AbsFOp>(operands[0]), real(e, 1.0F / 3));
        return {e.emit<math::CopySignOp>(root, operands[0])};
      })
      .Case([&](math::RoundOp) -> Vals { return {roundAway(operands[0])}; })
      .Case([&](math::Log10Op) -> Vals {
        Val scale = real(e, std::numbers::ln2 / std::numbers::ln10);
        return {
            e.emit<arith::MulFOp>(e.emit<math::Log2Op>(operands[0]), scale)};
      })
      .Case([&](arith::AddUIExtendedOp) -> Vals {
        Val sum = operands[0] + operands[1];
        return {sum, lessUnsigned(sum, operands[0])};
      })
      .Case<arith::MulUIExtendedOp, arith::MulSIExtendedOp>([&](auto) -> Vals {
        Val a = operands[0], b = operands[1], high = multiplyHigh(a, b);
        if (isa<arith::MulSIExtendedOp>(op))
          for (auto [own, other] : {std::pair(a, b), std::pair(b, a)})
            high = high - (shiftRightSigned(own, 31) & other);
        return {a * b, high};
      })
      .Case([&](arith::TruncIOp) -> Vals {
        return type.isInteger(1) ? Vals{ne(operands[0] & 1, 0)} : Vals();
      })
      .Case<arith::FPToSIOp, arith::FPToUIOp>([&](auto) -> Vals {
        if (!type.isInteger(1))
          return {};
        return {ne(e.emit<arith::FPToSIOp>(e.getI32Type(), operands[0]), 0)};
      })
      .Case([&](arith::ExtSIOp) -> Vals {
        if (!operands[0].getType().isInteger(1))
          return {};
        return {0 - operands[0].zext(type)};
      })
      .Case([&](vector::BroadcastOp) -> Vals {
        return {join(Vals(countElements(type), operands[0]), type)};
      })
      .Case([&](vector::InsertOp insert) -> Vals {
        Vals elements = split(operands[1]);
        elements[insert.getStaticPosition()[0]] = operands[0];
        return {join(elements, type)};
      })
      .Case([&](ub::PoisonOp) -> Vals {
        return {e.emit<arith::ConstantOp>(e.getZeroAttr(type))};
      })
      .Default(Vals());
}

struct Expand : RewritePattern {
  explicit Expand(MLIRContext *context)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/1, context) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    Emitter e(op->getLoc(), rewriter);
    Vals replacement = expand(e, op);
    if (replacement.empty())
      return failure();
    rewriter.replaceOp(op, toValues(replacement));
    return success();
  }
};

struct LegalizeForWGSLPass
    : tile::impl::LegalizeForWGSLPassBase<LegalizeForWGSLPass> {
  void runOnOperation() override {
    gpu::GPUModuleOp module = getOperation();
    MLIRContext *context = &getContext();
    RewritePatternSet patterns(context);
    patterns.add<Expand>(context);
    arith::populateCeilFloorDivExpandOpsPatterns(patterns);
    math::populateExpansionPatterns(patterns, {"fpowi"});
    populateMathPolynomialApproximationPatterns(
        patterns, [](StringRef name) { return name == "math.erf"; });
    FrozenRewritePatternSet frozen(std::move(patterns));
    // It drops dead reads, which must not become views.
    (void)applyPatternsGreedily(module, frozen);
    module.walk(wgsl::limitViews);
    (void)applyPatternsGreedily(module, frozen);
    IRRewriter rewriter(context);
    eliminateCommonSubExpressions(rewriter, getAnalysis<DominanceInfo>(),
                                  module);
    if (failed(wgsl::verifyPrintable(module)))
      signalPassFailure();
  }
};

} // namespace
