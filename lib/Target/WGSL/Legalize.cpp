//===- Legalize.cpp - Thread code that has a spelling in WGSL -------------===//

#include "Emulate/Patterns.h"
#include "Emulate/Words.h"
#include "Support/Bits.h"
#include "Target/WGSL/Modules.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "tile/Conversion/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

namespace tile {
#define GEN_PASS_DEF_LEGALIZEFORWGSLPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;

namespace {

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
    FrozenRewritePatternSet frozen(std::move(patterns));
    // It drops dead reads, which must not become views.
    applyPatternsByBlock(module, frozen);
    module.walk(wgsl::limitViews);
    applyPatternsByBlock(module, frozen);
    IRRewriter rewriter(context);
    eliminateCommonSubExpressions(rewriter, getAnalysis<DominanceInfo>(),
                                  module);
    if (failed(wgsl::verifyPrintable(module)))
      signalPassFailure();
  }
};

} // namespace
