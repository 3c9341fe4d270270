//===- EmulateNarrowTypes.cpp - 8- and 16-bit values in 32 bits -----------===//
//
// Afterwards a narrow value is its bits in an `i32` whose other bits are zero.
// Only a load or store of one value keeps a narrow type, and the widening of an
// `f16` where the target has that.
//
//===----------------------------------------------------------------------===//

#include "Conversion/Support/Bits.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "tile/Conversion/Passes.h"

namespace tile {
#define GEN_PASS_DEF_EMULATENARROWTYPESPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;

namespace {

bool isNarrow(Type type) {
  return type.isIntOrFloat() &&
         llvm::is_contained({8U, 16U}, type.getIntOrFloatBitWidth());
}

/// An op, with the types that it had.
struct NarrowOp {
  Operation *op;
  SmallVector<Type, 3> operandTypes;
  Type resultType;
};

/// Whether doing it in 32 bits and narrowing the result would be wrong.
bool dependsOnWidth(const NarrowOp &narrow) {
  Operation *op = narrow.op;
  return op->getNumResults() != 1 ||
         (isa<arith::TruncFOp>(op) && narrow.operandTypes[0].isF64());
}

Val widen(Val bits, Type type, bool isSigned, TargetAttr target) {
  if (!isNarrow(type))
    return bits;
  Emitter &e = bits.getEmitter();
  if (type.isF16() && target.has(Native::F16))
    return e.emit<arith::ExtFOp>(e.getF32Type(), fromBits(bits, type));
  if (type.isFloat())
    return widenHalf(bits, type);
  int64_t spare = isSigned ? 32 - type.getIntOrFloatBitWidth() : 0;
  return shiftRightSigned(bits << spare, spare);
}

Val computeWide(Emitter &e, const NarrowOp &narrow, TargetAttr target) {
  Operation *op = narrow.op;
  Type type = narrow.resultType;
  if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
    auto real = dyn_cast<FloatAttr>(constant.getValue());
    APInt bits = real ? real.getValue().bitcastToAPInt()
                      : cast<IntegerAttr>(constant.getValue()).getValue();
    return e.i32(bits.getZExtValue());
  }
  if (isa<arith::BitcastOp>(op))
    return e(op->getOperand(0));

  Vals operands;
  for (auto [operand, was] :
       llvm::zip_equal(op->getOperands(), narrow.operandTypes))
    operands.push_back(widen(e(operand), was, readsSigned(op), target));
  Type wide = !isNarrow(type)  ? type
              : type.isFloat() ? Type(e.getF32Type())
                               : e.getI32Type();
  Val result = operands[0];
  if (!isa<CastOpInterface>(op) || result.getType() != wide) {
    Operation *copy = e.clone(*op);
    copy->setOperands(toValues(operands));
    copy->getResult(0).setType(wide);
    // They spoke of the narrow type.
    if (auto flags = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(copy))
      copy->setAttr(flags.getIntegerOverflowAttrName(),
                    arith::IntegerOverflowFlagsAttr::get(e.getContext(), {}));
    result = e(Value(copy->getResult(0)));
  }
  if (!isNarrow(type))
    return result;
  if (type.isFloat())
    return narrowToHalf(result, type, Rounding::ToNearestEven);
  return result & llvm::maxUIntN(type.getIntOrFloatBitWidth());
}

LogicalResult rewrite(const NarrowOp &narrow, TargetAttr target) {
  Operation *op = narrow.op;
  Emitter e(op->getLoc(), OpBuilder(op));
  if (auto write = dyn_cast<WriteOp>(op)) {
    write.getValueMutable().assign(
        arith::TruncIOp::create(e, narrow.operandTypes[0], write.getValue()));
    return success();
  }
  if (auto read = dyn_cast<ReadOp>(op)) {
    e.setInsertionPointAfter(op);
    read.getResult().setType(narrow.resultType);
    auto bits = arith::ExtUIOp::create(e, e.getI32Type(), read);
    read.getResult().replaceAllUsesExcept(bits, bits);
    return success();
  }
  if (dependsOnWidth(narrow))
    return emitError(op->getLoc(), "'")
           << op->getName() << "' on 8- and 16-bit types is not supported on "
           << "this device";
  IRRewriter(op).replaceOp(op, Value(computeWide(e, narrow, target)));
  return success();
}

struct EmulateNarrowTypesPass
    : tile::impl::EmulateNarrowTypesPassBase<EmulateNarrowTypesPass> {
  void runOnOperation() override {
    FailureOr<TargetAttr> target = TargetAttr::lookup(getOperation());
    if (failed(target))
      return signalPassFailure();
    if (target->has(Native::NarrowTypes))
      return markAllAnalysesPreserved();

    // Ops that only pass values along need nothing but the new types.
    std::vector<NarrowOp> ops;
    SmallVector<Value> values;
    auto collect = [&](ValueRange range) {
      llvm::copy_if(range, std::back_inserter(values),
                    [](Value value) { return isNarrow(value.getType()); });
    };
    getOperation().walk([&](Block *block) { collect(block->getArguments()); });
    getOperation().walk<WalkOrder::PreOrder>([&](Operation *op) {
      collect(op->getResults());
      if (!isa<scf::SCFDialect>(op->getDialect()) &&
          !isa<arith::SelectOp>(op) &&
          (llvm::any_of(op->getOperandTypes(), isNarrow) ||
           llvm::any_of(op->getResultTypes(), isNarrow)))
        ops.push_back(
            {op, SmallVector<Type, 3>(op->getOperandTypes()),
             op->getNumResults() ? op->getResult(0).getType() : Type()});
    });
    for (Value value : values)
      value.setType(IntegerType::get(&getContext(), 32));
    for (const NarrowOp &op : ops)
      if (failed(rewrite(op, *target)))
        return signalPassFailure();
  }
};

} // namespace
