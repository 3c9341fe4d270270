//===- EmulateNarrowTypes.cpp - 8- and 16-bit values, as their bits -------===//
//
// A narrow value becomes its bits in an integer whose other bits are zero. Each
// op widens its operands and narrows its result. Only a load or store of one
// value keeps a narrow type, and a conversion of `f16` where the target has
// that.
//
//===----------------------------------------------------------------------===//

#include "Support/Bits.h"
#include "Support/TargetPass.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace tile {
#define GEN_PASS_DEF_EMULATEHALVESPASS
#define GEN_PASS_DEF_EMULATENARROWTYPESPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;

static bool isNarrow(Type type) {
  return type.isIntOrFloat() &&
         llvm::is_contained({8U, 16U}, type.getIntOrFloatBitWidth());
}

static bool isHalf(Type type) {
  return isa<Float16Type, BFloat16Type>(getElementTypeOrSelf(type));
}

/// An `f32` that rounds to a half as the `f64` does: it is cut short, and its
/// last bit says whether anything was lost.
static Val roundToOdd(Val wide) {
  using enum arith::CmpFPredicate;
  Emitter &e = wide.getEmitter();
  Val nearest =
      e.emit<arith::TruncFOp>(wide.withElements(e.getF32Type()), wide);
  Val back = e.emit<arith::ExtFOp>(wide.getType(), nearest);
  Val isOver = e.emit<arith::CmpFOp>(OGT, e.emit<math::AbsFOp>(back),
                                     e.emit<math::AbsFOp>(wide));
  Val bits = getBits(nearest) - isOver.zext(e.getI32Type());
  return fromBits(
      bits | e.emit<arith::CmpFOp>(ONE, back, wide).zext(e.getI32Type()),
      e.getF32Type());
}

/// The same for an integer that an `f64` may not hold.
static Val roundToOdd(Val integer, bool isSigned) {
  constexpr int64_t exact = int64_t{1} << 53, lost = (1 << 11) - 1;
  Val fits = isSigned ? lessUnsigned(integer + exact, 2 * exact)
                      : lessUnsigned(integer, exact);
  return select(fits, integer, (integer | ((integer & lost) + lost)) & ~lost);
}

namespace {

class Emulator {
public:
  /// Values of the types that `isHeld` takes become integers of `bits`.
  Emulator(TargetAttr target, bool (*isHeld)(Type), unsigned bits)
      : target(target), isHeld(isHeld),
        holder(IntegerType::get(target.getContext(), bits)) {}
  LogicalResult run(Operation *root);

private:
  /// The type that a value had, or its elements did.
  Type getOriginal(Value value) const {
    return originals.lookup_or(value, getElementTypeOrSelf(value));
  }
  Val widen(Val bits, Type type, bool isSigned) const;
  Val narrow(Val value, Type type) const;
  Val compute(Emitter &e, Operation *op) const;

  TargetAttr target;
  bool (*isHeld)(Type);
  Type holder;
  DenseMap<Value, Type> originals;
};

} // namespace

Val Emulator::widen(Val bits, Type type, bool isSigned) const {
  if (!isHeld(type))
    return bits;
  Emitter &e = bits.getEmitter();
  if (type.isF16() && target.has(Native::F16))
    return e.emit<arith::ExtFOp>(bits.withElements(e.getF32Type()),
                                 fromBits(bits, type));
  if (type.isFloat())
    return widenHalf(bits.zext(e.getI32Type()), type);
  int64_t spare = isSigned ? 32 - type.getIntOrFloatBitWidth() : 0;
  return shiftRightSigned(bits << spare, spare);
}

Val Emulator::narrow(Val value, Type type) const {
  if (!isHeld(type))
    return value;
  if (!type.isFloat())
    return value & llvm::maxUIntN(type.getIntOrFloatBitWidth());
  Emitter &e = value.getEmitter();
  if (value.getElementType().isF64())
    value = roundToOdd(value);
  if (type.isF16() && target.has(Native::F16) && !target.isLoose())
    return e.emit<arith::TruncFOp>(value.withElements(type), value)
        .bitcast(e.getI16Type())
        .zext(holder);
  return narrowToHalf(value, type, Rounding::ToNearestEven).zext(holder);
}

Val Emulator::compute(Emitter &e, Operation *op) const {
  Val result = e(op->getResult(0));
  Type type = getOriginal(result);
  if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
    Type bits = e.getIntegerType(type.getIntOrFloatBitWidth());
    Operation *same = arith::ConstantOp::create(e, constant.getValue());
    Val held = e(same->getResult(0)).bitcast(bits).zext(holder);
    same->erase();
    return held;
  }
  if (isa<arith::BitcastOp>(op))
    return e(op->getOperand(0));

  Vals operands = e(op->getOperands());
  for (Val &operand : operands)
    operand = widen(operand, getOriginal(operand), readsSigned(op));
  Type wide = !isHeld(type)    ? type
              : type.isFloat() ? Type(e.getF32Type())
                               : e.getI32Type();
  // An `f32` may not hold the operand, and rounding twice would show.
  bool isCast = isa<CastOpInterface>(op);
  Type from = operands[0].getElementType();
  if (isCast && isHalf(type) &&
      (from.isF64() ||
       (type.isBF16() && !from.isF32() &&
        getOriginal(op->getOperand(0)).getIntOrFloatBitWidth() >= 32)))
    wide = e.getF64Type();
  if (isCast && type.isBF16() && from.isInteger(64))
    operands[0] = roundToOdd(operands[0], readsSigned(op));
  if (isCast && from == wide)
    return narrow(operands[0], type);
  Operation *copy = e.clone(*op);
  copy->setOperands(toValues(operands));
  copy->getResult(0).setType(result.withElements(wide));
  // They spoke of the narrow type.
  if (auto flags = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(copy))
    copy->setAttr(flags.getIntegerOverflowAttrName(),
                  arith::IntegerOverflowFlagsAttr::get(e.getContext(), {}));
  return narrow(e(copy->getResult(0)), type);
}

LogicalResult Emulator::run(Operation *root) {
  Emitter e(root->getLoc(), OpBuilder(root));
  auto hold = [&](ValueRange values) {
    for (Value value : values)
      if (isHeld(value.getType())) {
        originals[value] = getElementTypeOrSelf(value);
        value.setType(e(value).withElements(holder));
      }
  };
  // Ops that only pass values along need nothing but the new types.
  SmallVector<Operation *> ops, constants;
  root->walk([&](Block *block) { hold(block->getArguments()); });
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    hold(op->getResults());
    auto isOriginal = [&](Value value) { return originals.contains(value); };
    if (isa<arith::ArithDialect, math::MathDialect, TileDialect>(
            op->getDialect()) &&
        !isa<arith::SelectOp>(op) &&
        (llvm::any_of(op->getOperands(), isOriginal) ||
         llvm::any_of(op->getResults(), isOriginal)))
      (isa<arith::ConstantOp>(op) ? constants : ops).push_back(op);
  });
  // A folder would misread a constant whose value still has the old type.
  for (Operation *op : constants) {
    e.setLoc(op->getLoc());
    e.setInsertionPoint(op);
    Value bits = compute(e, op);
    originals.try_emplace(bits, getOriginal(op->getResult(0)));
    originals.erase(op->getResult(0));
    IRRewriter(op).replaceOp(op, bits);
  }
  // Nor may one look through an op that is yet to be replaced.
  for (Operation *op : ops) {
    if (op->getNumResults() != 1 || isa<ReadOp>(op))
      continue;
    e.setInsertionPointAfter(op);
    Value result = op->getResult(0);
    auto screen =
        UnrealizedConversionCastOp::create(e, result.getType(), result);
    result.replaceAllUsesExcept(screen.getResult(0), screen);
    originals.try_emplace(screen.getResult(0), getOriginal(result));
  }
  // The last comes first, so that an op's operands are still the originals.
  for (Operation *op : llvm::reverse(ops)) {
    e.setLoc(op->getLoc());
    e.setInsertionPoint(op);
    if (auto write = dyn_cast<WriteOp>(op)) {
      write.getValueMutable().assign(arith::TruncIOp::create(
          e, getOriginal(write.getValue()), write.getValue()));
    } else if (auto read = dyn_cast<ReadOp>(op)) {
      e.setInsertionPointAfter(op);
      read.getResult().setType(getOriginal(read));
      auto bits = arith::ExtUIOp::create(e, holder, read);
      read.getResult().replaceAllUsesExcept(bits, bits);
    } else if (op->getNumResults() == 1) {
      Value bits = compute(e, op);
      Operation *screen = *op->user_begin();
      for (Operation *old : {screen, op}) {
        originals.erase(old->getResult(0));
        IRRewriter(old).replaceOp(old, bits);
      }
    } else {
      return emitError(op->getLoc(), "'")
             << op->getName() << "' on 8- and 16-bit types is not supported on "
             << "this device";
    }
  }
  return success();
}

namespace {
struct EmulateHalvesPass
    : TargetPass<tile::impl::EmulateHalvesPassBase<EmulateHalvesPass>> {
  LogicalResult runFor(TargetAttr target) override {
    return Emulator(target, isHalf, 16).run(getOperation());
  }
};

struct EmulateNarrowTypesPass
    : TargetPass<
          tile::impl::EmulateNarrowTypesPassBase<EmulateNarrowTypesPass>> {
  LogicalResult runFor(TargetAttr target) override {
    if (target.has(Native::NarrowTypes))
      return success();
    return Emulator(target, isNarrow, 32).run(getOperation());
  }
};
} // namespace
