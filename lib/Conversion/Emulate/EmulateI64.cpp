//===- EmulateI64.cpp - 64-bit integers as pairs of words -----------------===//
//
// Upstream's emulation does most of it. This adds division and bit casts.
//
//===----------------------------------------------------------------------===//

#include "Conversion/Support/Emitter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Arith/Transforms/WideIntEmulationConverter.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Transforms/Patterns.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/DialectConversion.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "tile/Conversion/Passes.h"

namespace tile {
#define GEN_PASS_DEF_EMULATEI64PASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;

namespace {

/// Long division, a bit at a time.
void expandDivision(Operation *op) {
  Emitter e(op->getLoc(), OpBuilder(op));
  Val dividend = e(op->getOperand(0)), divisor = e(op->getOperand(1));
  bool isSigned = isa<arith::DivSIOp, arith::RemSIOp>(op);
  bool isRemainder = isa<arith::RemSIOp, arith::RemUIOp>(op);
  auto negateIfBelowZero = [&](Val value, Val sign) {
    if (!isSigned)
      return value;
    Val negated = 0 - value;
    return select(sign < 0, negated, value);
  };
  Val step = negateIfBelowZero(divisor, divisor);
  // The dividend's bits move out of the quotient as the quotient's move in.
  Vals start{negateIfBelowZero(dividend, dividend), dividend.like(0)};
  Vals end = e.loop(e.i32(0), e.i32(64), 1, start, [&](Val, const Vals &state) {
    Val overflows = state[1] < 0, shifted = state[1] << 1;
    Val remainder = shifted | (state[0] >> 63);
    Val fits = overflows | (lessUnsigned(remainder, step) ^ 1);
    Val quotient = state[0] << 1;
    return Vals{quotient | fits.zext(e.getI64Type()),
                select(fits, remainder - step, remainder)};
  });
  Value result = isRemainder ? negateIfBelowZero(end[1], dividend)
                             : negateIfBelowZero(end[0], dividend ^ divisor);
  IRRewriter(op).replaceOp(op, result);
}

/// Upstream carries bits between the words with a shift by `32 - n`, which is
/// undefined if `n` is 0.
void guardShift(Operation *op) {
  Emitter e(op->getLoc(), OpBuilder(op));
  Val value = e(op->getOperand(0)), amount = e(op->getOperand(1));
  if (amount.getConstant().value_or(0) != 0)
    return;
  Val shifted = e(Value(e.clone(*op)->getResult(0)));
  IRRewriter(op).replaceOp(op, Value(select(eq(amount, 0), value, shifted)));
}

/// Between a 64-bit scalar and a pair of words, in either direction.
Value castBits(OpBuilder &b, Type type, ValueRange inputs, Location loc) {
  Value value = inputs.front();
  if (!isa<VectorType>(type)) {
    Value cast =
        vector::BitCastOp::create(b, loc, VectorType::get(1, type), value);
    return vector::ExtractOp::create(b, loc, cast, 0);
  }
  Value wrapped = vector::BroadcastOp::create(
      b, loc, VectorType::get(1, value.getType()), value);
  return vector::BitCastOp::create(b, loc, type, wrapped);
}

struct ConvertBitcast : OpConversionPattern<arith::BitcastOp> {
  using OpConversionPattern::OpConversionPattern;

  LogicalResult
  matchAndRewrite(arith::BitcastOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Type type = getTypeConverter()->convertType(op.getType());
    rewriter.replaceOp(op,
                       castBits(rewriter, type, adaptor.getIn(), op.getLoc()));
    return success();
  }
};

struct EmulateI64Pass : tile::impl::EmulateI64PassBase<EmulateI64Pass> {
  void runOnOperation() override {
    gpu::GPUModuleOp module = getOperation();
    FailureOr<TargetAttr> target = TargetAttr::lookup(module);
    if (failed(target))
      return signalPassFailure();
    if (target->has(Native::I64))
      return markAllAnalysesPreserved();

    MLIRContext *context = &getContext();
    RewritePatternSet roundedDivisions(context);
    arith::populateCeilFloorDivExpandOpsPatterns(roundedDivisions);
    walkAndApplyPatterns(module, std::move(roundedDivisions));
    module.walk([](Operation *op) {
      if (op->getNumResults() != 1 || !op->getResult(0).getType().isInteger(64))
        return;
      if (isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp>(
              op))
        expandDivision(op);
      else if (isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op))
        guardShift(op);
    });

    arith::WideIntEmulationConverter converter(32);
    ConversionTarget legal(*context);
    legal.markUnknownOpDynamicallyLegal(
        [&](Operation *op) { return converter.isLegal(op); });
    // An exchange can't be done in halves. Only its module asks for `i64`.
    legal.addLegalOp<CompareExchangeOp>();
    converter.addSourceMaterialization(castBits);
    converter.addTargetMaterialization(castBits);
    RewritePatternSet patterns(context);
    arith::populateArithWideIntEmulationPatterns(converter, patterns);
    scf::populateSCFStructuralTypeConversionsAndLegality(converter, patterns,
                                                         legal);
    patterns.add<ConvertBitcast>(converter, context);
    if (failed(applyPartialConversion(module, legal, std::move(patterns))))
      signalPassFailure();
  }
};

} // namespace
