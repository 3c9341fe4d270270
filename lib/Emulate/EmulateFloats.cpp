//===- EmulateFloats.cpp - Float operations that the target lacks ---------===//

#include "Emulate/Floats.h"
#include "Support/Bits.h"
#include "Support/TargetPass.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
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
  FloatEmulator(Operation *op, TargetAttr target, DenseSet<Value> &flushed)
      : op(op), target(target), flushed(flushed),
        e(op->getLoc(), OpBuilder(op)) {}

  Value run() {
    Value self = op->getResult(0);
    return TypeSwitch<Operation *, Value>(op)
        .Case<AddFOp, MulFOp>([&](auto rounded) { return round(rounded); })
        .Case([&](TruncFOp trunc) {
          return narrow(e(trunc.getInput()), trunc.getRounding());
        })
        .Case([&](arith::TruncFOp trunc) { return narrow(trunc); })
        .Case([&](arith::ExtFOp extend) { return widen(extend); })
        .Case<arith::SIToFPOp, arith::UIToFPOp>([&](auto) { return convert(); })
        .Case<arith::MaximumFOp, arith::MinimumFOp, arith::MaxNumFOp,
              arith::MinNumFOp>([&](auto) {
          return target.has(Native::FloatMinMax) ? self : compare();
        })
        .Default(self);
  }

private:
  Type getType() { return getElementTypeOrSelf(op->getResult(0)); }

  Val narrow(Val value, Rounding rounding) {
    if (rounding == Rounding::ToNearestEven && target.has(Native::NarrowTypes))
      return e.emit<arith::TruncFOp>(value.withElements(getType()), value);
    return fromWords(narrowToHalf(value, getType(), rounding), getType());
  }

  /// Vulkan leaves the rounding of its own conversion to the device.
  Value narrowToNearest(arith::TruncFOp trunc) {
    Val value = e(trunc.getIn());
    if (!value.getType().isF64() || target.has(Native::NarrowTypes))
      return trunc;
    bool isHalf = !getType().isF32();
    value = narrowDouble(value, /*toOdd=*/isHalf);
    return isHalf ? narrow(value, Rounding::ToNearestEven) : value;
  }

  // Upstream's lowerings would drop the mode.
  Value narrow(arith::TruncFOp trunc) {
    if (!trunc.getRoundingmode())
      return narrowToNearest(trunc);
    std::optional<Rounding> rounding =
        symbolizeRounding(stringifyRoundingMode(*trunc.getRoundingmode()));
    if (rounding && getElementTypeOrSelf(trunc.getIn()).isF32())
      return narrow(e(trunc.getIn()), *rounding);
    trunc.emitOpError("can take a rounding mode only from f32, and not "
                      "to_nearest_away");
    return {};
  }

  /// Through `f32`, where a `bf16` may be subnormal too.
  Value widen(arith::ExtFOp extend) {
    Val value = e(extend.getIn());
    if (!target.mayFlush() || !getType().isF64() || value.getType().isF16())
      return extend;
    return widenToDouble(value.getType().isF32()
                             ? value
                             : e.emit<arith::ExtFOp>(e.getF32Type(), value));
  }

  /// By way of an `f32`, a word at a time, or as SwiftShader takes an unsigned
  /// word, it would round twice.
  Value convert() {
    Val integer = e(op->getOperand(0));
    bool isInexact =
        integer.getWidth() == 32
            ? getType().isBF16() || (getType().isF32() && !readsSigned(op))
            : integer.getWidth() == 64 && !getType().isF64();
    if (!target.isLoose() || !isInexact)
      return op->getResult(0);
    return convertOnBits(integer, readsSigned(op), getType());
  }

  enum class Method { Native, Corrected, OnBits };

  Method chooseMethod(Rounding rounding, bool flushes) {
    if (rounding == Rounding::ToNearestEven) {
      // The subnormals of `f16` are normal in `f32`.
      bool isSafe = getType().isF16() || (isa<AddFOp>(op) && flushes);
      return target.mayFlush() && !isSafe ? Method::OnBits : Method::Native;
    }
    auto function = op->getParentOfType<gpu::GPUFuncOp>();
    if (target.has(Native::RoundingModes) ||
        (function && TileDialect::RoundingAttrHelper(e.getContext())
                         .isAttrPresent(function)))
      return Method::Native;
    return target.has(Native::RoundingControl) ? Method::Corrected
                                               : Method::OnBits;
  }

  template <typename Op>
  Value round(Op rounded) {
    constexpr bool isSum = std::same_as<Op, AddFOp>;
    Rounding rounding = rounded.getRounding();
    Method method = chooseMethod(rounding, rounded.getFlushToZero());
    // Hardware may flush a product before it is rounded, and so lose one that
    // rounds up to a normal number. A subnormal sum is exact, so sums agree.
    bool flushes =
        rounded.getFlushToZero() &&
        !(target.has(Native::RoundingModes) && isSum && getType().isF32());
    bool isHalf = getType().getIntOrFloatBitWidth() < 32;
    if (!flushes && !isHalf && method == Method::Native)
      return rounded;

    auto prepare = [&](Value operand) {
      Val value = e(operand);
      if (flushes && !flushed.contains(operand))
        value = flushSubnormal(value);
      return isHalf ? e.emit<arith::ExtFOp>(value.withElements(e.getF32Type()),
                                            value)
                    : value;
    };
    Val lhs = prepare(rounded.getLhs()), rhs = prepare(rounded.getRhs()),
        result;
    if (method == Method::Native)
      result = e.emit<Op>(lhs, rhs, rounding, /*flush_to_zero=*/false);
    else if (method == Method::Corrected)
      result = (isSum ? addDirected : multiplyDirected)(lhs, rhs, rounding);
    else
      result = (isSum ? addOnBits : multiplyOnBits)(lhs, rhs, rounding);
    if (isHalf)
      result = narrow(result, rounding);
    if (flushes)
      flushed.insert(result = flushSubnormal(result));
    return result;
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
  /// The values that are known not to be subnormal.
  DenseSet<Value> &flushed;
  Emitter e;
};

bool hasFloatResult(Operation *op) {
  return op->getNumResults() != 0 &&
         getElementTypeOrSelf(op->getResult(0)).isFloat();
}

/// The mode that the processor must be in for `op`, if that matters.
std::optional<Rounding> getNeededMode(Operation *op) {
  if (auto add = dyn_cast<AddFOp>(op))
    return add.getRounding();
  if (auto mul = dyn_cast<MulFOp>(op))
    return mul.getRounding();
  if (isa<func::CallOp>(op))
    return Rounding::ToNearestEven;
  auto trunc = dyn_cast<TruncFOp>(op);
  bool rounds =
      trunc ? trunc.getRounding() == Rounding::ToNearestEven
            : isa<arith::ArithDialect, math::MathDialect>(op->getDialect()) &&
                  hasFloatResult(op) &&
                  !isa<arith::BitcastOp, arith::ConstantOp, arith::ExtFOp,
                       arith::NegFOp, arith::SelectOp, math::AbsFOp>(op);
  return rounds ? std::optional(Rounding::ToNearestEven) : std::nullopt;
}

/// Changing the mode takes too long to be done within a kernel.
void chooseMode(gpu::GPUFuncOp function) {
  llvm::SmallDenseSet<Rounding> modes;
  function.walk([&](Operation *op) {
    if (std::optional<Rounding> mode = getNeededMode(op))
      modes.insert(*mode);
  });
  MLIRContext *context = function.getContext();
  if (modes.size() == 1 && !modes.contains(Rounding::ToNearestEven))
    TileDialect::RoundingAttrHelper(context).setAttr(
        function, RoundingAttr::get(context, *modes.begin()));
}

struct EmulateFloatsPass
    : TargetPass<tile::impl::EmulateFloatsPassBase<EmulateFloatsPass>> {
  LogicalResult runFor(TargetAttr target) override {
    if (target.has(Native::RoundingControl))
      getOperation().walk(chooseMode);
    DenseSet<Value> flushed;
    return tryEachOp(getOperation(), [&](Operation *op) {
      if (!hasFloatResult(op))
        return success();
      Value replacement = FloatEmulator(op, target, flushed).run();
      if (replacement && replacement != op->getResult(0))
        IRRewriter(op).replaceOp(op, replacement);
      return success(replacement != nullptr);
    });
  }
};

} // namespace
