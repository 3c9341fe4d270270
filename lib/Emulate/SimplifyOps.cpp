//===- SimplifyOps.cpp - Scalar ops that not every lowering gets right ----===//
//
// Upstream lowers some of these to instructions that Vulkan lacks, and others
// in ways that fail on the smallest integer.
//
//===----------------------------------------------------------------------===//

#include "Support/Bits.h"
#include "Support/TargetPass.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace tile {
#define GEN_PASS_DEF_SIMPLIFYOPSPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;

/// Makes a loop count its trips in `i32`.
static void countInWords(scf::ForOp loop) {
  Emitter e(loop.getLoc(), OpBuilder(loop));
  Type type = loop.getInductionVar().getType(), wide = getRegisterType(type);
  auto widen = [&](Value bound) {
    return loop.getUnsignedCmp() ? e(bound).zext(wide) : e(bound).sext(wide);
  };
  Val begin = widen(loop.getLowerBound()), end = widen(loop.getUpperBound());
  Val step = widen(loop.getStep());
  Val runs = loop.getUnsignedCmp() ? lessUnsigned(begin, end) : begin < end;
  Val trips =
      select(runs, (end - begin - 1) / step + 1, 0).zext(e.getI32Type());
  loop.setLowerBound(e.i32(0));
  loop.setUpperBound(trips);
  loop.setStep(e.i32(1));

  Value trip = loop.getInductionVar();
  auto uses = llvm::to_vector(llvm::make_pointer_range(trip.getUses()));
  trip.setType(e.getI32Type());
  e.setInsertionPointToStart(loop.getBody());
  Value counter = (e(trip).zext(wide) * step + begin).zext(type);
  for (OpOperand *use : uses)
    use->set(counter);
}

/// SPIR-V's booleans have only logic, equality and selection.
static bool isArithmeticOnFlags(Operation *op) {
  if (!isa<arith::ArithDialect>(op->getDialect()) ||
      op->getNumOperands() == 0 || op->getNumResults() != 1 ||
      !op->getOperand(0).getType().isInteger(1))
    return false;
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return compare.getPredicate() != arith::CmpIPredicate::eq &&
           compare.getPredicate() != arith::CmpIPredicate::ne;
  if (isa<CastOpInterface>(op))
    return isa<arith::SIToFPOp>(op);
  return !isa<arith::AndIOp, arith::OrIOp, arith::XOrIOp, arith::SelectOp>(op);
}

/// A shader only counts a word's leading zeros and its ones. Null for those.
static Val countBits(Operation *op, Val value) {
  Emitter &e = value.getEmitter();
  Type type = value.getType();
  if (type.isIndex())
    value = value.sext(e.getI64Type());
  int64_t width = value.getWidth();
  if (width == 32 && !isa<math::CountTrailingZerosOp>(op))
    return {};
  if (isa<math::CountTrailingZerosOp>(op)) {
    Val wide = value.zext(getRegisterType(value.getType()));
    value = ((wide - 1) & (wide ^ -1)) & llvm::maxUIntN(width);
  }
  Vals words = toWords(value);
  Val count = e.i32(0);
  if (!isa<math::CountLeadingZerosOp>(op)) {
    for (Val word : words)
      count = count + e.emit<math::CtPopOp>(word);
    return count.zext(type);
  }
  for (Val word : words)
    count = select(eq(word, 0), count + 32,
                   e.emit<math::CountLeadingZerosOp>(word));
  return (count - std::max<int64_t>(32 - width, 0)).zext(type);
}

/// The op's replacement, or null if it stays.
static Val simplify(Emitter &e, Operation *op, TargetAttr target) {
  Vals operands = e(op->getOperands());
  bool isScalar = !operands.empty() && !isa<VectorType>(operands[0].getType());
  if (isScalar && target.isLoose() &&
      isa<math::CountLeadingZerosOp, math::CountTrailingZerosOp, math::CtPopOp>(
          op))
    return countBits(op, operands[0]);
  if (isScalar && isa<math::AbsIOp>(op))
    return operands[0].getType().isInteger(1)
               ? operands[0]
               : select(operands[0] < 0, 0 - operands[0], operands[0]);
  if (isArithmeticOnFlags(op)) {
    Type word = e.getI32Type();
    for (Val &operand : operands)
      operand = readsSigned(op) ? operand.sext(word) : operand.zext(word);
    Operation *copy = e.clone(*op);
    copy->setOperands(toValues(operands));
    if (isa<arith::CmpIOp, arith::SIToFPOp>(op))
      return e(copy->getResult(0));
    copy->getResult(0).setType(word);
    return ne(e(copy->getResult(0)) & 1, 0);
  }
  if (isa<arith::FPToSIOp, arith::FPToUIOp>(op) &&
      op->getResult(0).getType().isInteger(1))
    return ne(e.emit<arith::FPToSIOp>(e.getI32Type(), operands[0]), 0);
  if (isa<arith::RemSIOp>(op))
    return operands[0] -
           e.emit<arith::DivSIOp>(operands[0], operands[1]) * operands[1];

  if (auto compare = dyn_cast<arith::CmpFOp>(op)) {
    bool isOrdered = compare.getPredicate() == arith::CmpFPredicate::ORD;
    if (!isOrdered && compare.getPredicate() != arith::CmpFPredicate::UNO)
      return {};
    Val first = isNaN(operands[0]);
    return (first | isNaN(operands[1])) ^ isOrdered;
  }
  if (!isa<math::IsNaNOp, math::IsInfOp, math::IsFiniteOp, math::IsNormalOp,
           math::CopySignOp>(op))
    return {};
  Type type = operands[0].getElementType();
  FloatFormat format(type);
  Val magnitude = getBits(operands[0]) & format.magnitudeMask;
  if (isa<math::CopySignOp>(op))
    return fromBits(magnitude | (getBits(operands[1]) & ~format.magnitudeMask),
                    type);
  if (isa<math::IsInfOp>(op))
    return eq(magnitude, format.infinity);
  if (isa<math::IsNormalOp>(op))
    return (magnitude >= int64_t{1} << format.fractionBits) &
           (magnitude < format.infinity);
  return isa<math::IsNaNOp>(op) ? magnitude > format.infinity
                                : magnitude < format.infinity;
}

namespace {
struct SimplifyOpsPass
    : TargetPass<tile::impl::SimplifyOpsPassBase<SimplifyOpsPass>> {
  LogicalResult runFor(TargetAttr target) override {
    getOperation().walk([&](Operation *op) {
      if (auto loop = dyn_cast<scf::ForOp>(op)) {
        Type type = loop.getInductionVar().getType();
        if (type.isInteger() && !type.isInteger(32) &&
            !(type.isInteger(64) && target.has(Native::I64)))
          countInWords(loop);
        return;
      }
      if (!isa<arith::ArithDialect, math::MathDialect>(op->getDialect()))
        return;
      Emitter e(op->getLoc(), OpBuilder(op));
      if (Val replacement = simplify(e, op, target))
        IRRewriter(op).replaceOp(op, Value(replacement));
    });
    return success();
  }
};
} // namespace
