//===- EmulateFloats.cpp - Float operations that the target lacks ---------===//

#include "Conversion/Support/Bits.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "tile/Conversion/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

namespace tile {
#define GEN_PASS_DEF_EMULATEFLOATSPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;

namespace {

/// Each method gives an op's replacement, the op's own result to keep it, or
/// null after an error.
class FloatEmulator {
public:
  FloatEmulator(Operation *op, TargetAttr target)
      : op(op), target(target), e(op->getLoc(), OpBuilder(op)) {}

  Value run() {
    Value self = op->getResult(0);
    return TypeSwitch<Operation *, Value>(op)
        .Case<AddFOp, MulFOp>([&](auto rounded) { return round(rounded); })
        .Case([&](TruncFOp trunc) {
          return narrow(e(trunc.getInput()), trunc.getRounding());
        })
        .Case([&](arith::TruncFOp trunc) { return narrow(trunc); })
        .Case<arith::MaximumFOp, arith::MinimumFOp, arith::MaxNumFOp,
              arith::MinNumFOp>([&](auto) {
          return target.has(Native::FloatMinMax) ? self : compare();
        })
        .Default(self);
  }

private:
  Type getType() { return op->getResult(0).getType(); }

  Val narrow(Val value, Rounding rounding) {
    if (rounding == Rounding::ToNearestEven && target.has(Native::NarrowTypes))
      return e.emit<arith::TruncFOp>(getType(), value);
    return fromWords(narrowToHalf(value, getType(), rounding), getType());
  }

  // Upstream's lowerings would drop the mode.
  Value narrow(arith::TruncFOp trunc) {
    if (!trunc.getRoundingmode())
      return trunc;
    std::optional<Rounding> rounding =
        symbolizeRounding(stringifyRoundingMode(*trunc.getRoundingmode()));
    if (rounding && trunc.getIn().getType().isF32())
      return narrow(e(trunc.getIn()), *rounding);
    trunc.emitOpError("can take a rounding mode only from f32, and not "
                      "to_nearest_away");
    return {};
  }

  template <typename Op>
  Value round(Op rounded) {
    Rounding rounding = rounded.getRounding();
    bool hasModes = target.has(Native::RoundingModes);
    if (rounding != Rounding::ToNearestEven && !hasModes) {
      rounded.emitOpError("can't round ")
          << stringifyRounding(rounding) << " on " << target.getBackend()
          << " yet";
      return {};
    }
    // Hardware may flush a product before it is rounded, and so lose one that
    // rounds up to a normal number. A subnormal sum is exact, so sums agree.
    bool flushes = rounded.getFlushToZero() &&
                   !(hasModes && isa<AddFOp>(op) && getType().isF32());
    bool isHalf = getType().getIntOrFloatBitWidth() < 32;
    if (!flushes && !isHalf)
      return rounded;

    auto prepare = [&](Value operand) {
      Val value = flushes ? flushSubnormal(e(operand)) : e(operand);
      return isHalf ? e.emit<arith::ExtFOp>(e.getF32Type(), value) : value;
    };
    Val lhs = prepare(rounded.getLhs()), rhs = prepare(rounded.getRhs());
    Val result = e.emit<Op>(lhs, rhs, rounding, /*flush_to_zero=*/false);
    if (isHalf)
      result = narrow(result, rounding);
    return flushes ? flushSubnormal(result) : result;
  }

  Value compare() {
    Val a = e(op->getOperand(0)), b = e(op->getOperand(1));
    Val keyA = toOrderedKey(a), keyB = toOrderedKey(b);
    bool seeksLargest = isa<arith::MaximumFOp, arith::MaxNumFOp>(op);
    bool skipsNaN = isa<arith::MaxNumFOp, arith::MinNumFOp>(op);
    Val result = select(seeksLargest ? keyA > keyB : keyA < keyB, a, b);
    result = select(isNaN(a), skipsNaN ? b : a, result);
    return select(isNaN(b), skipsNaN ? a : b, result);
  }

  Operation *op;
  TargetAttr target;
  Emitter e;
};

struct EmulateFloatsPass
    : tile::impl::EmulateFloatsPassBase<EmulateFloatsPass> {
  void runOnOperation() override {
    FailureOr<TargetAttr> target = TargetAttr::lookup(getOperation());
    if (failed(target))
      return signalPassFailure();
    WalkResult result = getOperation().walk([&](Operation *op) {
      if (op->getNumResults() != 1 || !op->getResult(0).getType().isFloat())
        return WalkResult::advance();
      Value replacement = FloatEmulator(op, *target).run();
      if (!replacement)
        return WalkResult::interrupt();
      if (replacement != op->getResult(0))
        IRRewriter(op).replaceOp(op, replacement);
      return WalkResult::advance();
    });
    if (result.wasInterrupted())
      signalPassFailure();
  }
};

} // namespace
