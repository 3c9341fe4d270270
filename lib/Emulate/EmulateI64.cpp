//===- EmulateI64.cpp - 64-bit integers as pairs of words -----------------===//
//
// Upstream's emulation does most of it. This adds division, bit casts, and
// conversions from floats.
//
//===----------------------------------------------------------------------===//

#include "Support/Rounding.h"
#include "Support/TargetPass.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Arith/Transforms/WideIntEmulationConverter.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Transforms/Patterns.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/DialectConversion.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace tile {
#define GEN_PASS_DEF_EMULATEI64PASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;

namespace {

/// The whole part of a float's magnitude, which is under 2^64.
Val truncate(Val value) {
  Type wide = value.getEmitter().getI64Type();
  FloatFormat format(value.getType());
  Unpacked parts(getBits(value), format);
  Val shift = format.getBias() + 63 - parts.exponent.zext(wide);
  Val top = parts.significand.zext(wide) << (63 - format.fractionBits);
  return select(shift > 63, 0, top >> (shift & 63));
}

Val expandConversion(Emitter &e, Operation *op) {
  Val value = e(op->getOperand(0));
  Val whole = truncate(value);
  return select(getBits(value) < 0, 0 - whole, whole);
}

/// Each step takes an estimate of the quotient that is a little low, and has 18
/// bits right. A loop would count against some drivers' limit.
Val expandDivision(Emitter &e, Operation *op) {
  Val dividend = e(op->getOperand(0)), divisor = e(op->getOperand(1));
  bool isSigned = isa<arith::DivSIOp, arith::RemSIOp>(op);
  bool isRemainder = isa<arith::RemSIOp, arith::RemUIOp>(op);
  auto negateIfBelowZero = [&](Val value, Val sign) {
    if (!isSigned)
      return value;
    Val negated = 0 - value;
    return select(sign < 0, negated, value);
  };
  auto real = [&](float value) {
    return e.constant(e.getF32Type(), e.getF32FloatAttr(value));
  };
  auto estimate = [&](Val integer) {
    Vals words = toWords(integer);
    for (Val &word : words)
      word = e.emit<arith::UIToFPOp>(e.getF32Type(), word);
    return e.emit<arith::AddFOp>(
        words[0], e.emit<arith::MulFOp>(words[1], real(0x1p32F)));
  };
  Val step = negateIfBelowZero(divisor, divisor);
  Val inverse = e.emit<arith::DivFOp>(real(1 - 0x1p-19F), estimate(step));
  Val left = negateIfBelowZero(dividend, dividend), quotient = left.like(0);
  for (int i = 0; i < 4; ++i) {
    Val more = truncate(e.emit<arith::MulFOp>(estimate(left), inverse));
    quotient = quotient + more;
    left = left - more * step;
  }
  Val isDone = lessUnsigned(left, step);
  if (isRemainder)
    return negateIfBelowZero(select(isDone, left, left - step), dividend);
  return negateIfBelowZero(select(isDone, quotient, quotient + 1),
                           dividend ^ divisor);
}

/// Upstream carries bits between the words with a shift by `32 - n`, which is
/// undefined if `n` is 0.
Val guardShift(Emitter &e, Operation *op) {
  Val value = e(op->getOperand(0)), amount = e(op->getOperand(1));
  if (amount.getConstant().value_or(0) != 0)
    return {};
  Val shifted = e(e.clone(*op)->getResult(0));
  return select(eq(amount, 0), value, shifted);
}

/// `expand` gives an op's replacement, or null if it stays.
template <typename... Ops>
void forEachWide(Operation *root, Val (*expand)(Emitter &, Operation *)) {
  root->walk([&](Operation *op) {
    if (!isa<Ops...>(op) || !op->getResult(0).getType().isInteger(64))
      return;
    Emitter e(op->getLoc(), OpBuilder(op));
    if (Val replacement = expand(e, op))
      IRRewriter(op).replaceOp(op, Value(replacement));
  });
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

struct EmulateI64Pass
    : TargetPass<tile::impl::EmulateI64PassBase<EmulateI64Pass>> {
  LogicalResult runFor(TargetAttr target) override {
    if (target.has(Native::I64)) {
      markAllAnalysesPreserved();
      return success();
    }
    gpu::GPUModuleOp module = getOperation();
    MLIRContext *context = &getContext();
    RewritePatternSet roundedDivisions(context);
    arith::populateCeilFloorDivExpandOpsPatterns(roundedDivisions);
    walkAndApplyPatterns(module, std::move(roundedDivisions));
    using namespace arith;
    forEachWide<DivSIOp, DivUIOp, RemSIOp, RemUIOp>(module, expandDivision);
    forEachWide<FPToSIOp, FPToUIOp>(module, expandConversion);
    forEachWide<ShLIOp, ShRSIOp, ShRUIOp>(module, guardShift);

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
    return applyPartialConversion(module, legal, std::move(patterns));
  }
};

} // namespace
