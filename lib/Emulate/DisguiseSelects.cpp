//===- DisguiseSelects.cpp - Choices that a driver gets wrong -------------===//

#include "Support/Bits.h"
#include "Support/TargetPass.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

namespace tile {
#define GEN_PASS_DEF_DISGUISESELECTSPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;

/// The float that a constant of one or two words encodes, whatever its type.
static std::optional<double> readAsFloat(Value value) {
  APInt bits;
  if (APFloat real(0.0); matchPattern(value, m_ConstantFloat(&real)))
    bits = real.bitcastToAPInt();
  else if (!matchPattern(value, m_ConstantInt(&bits)))
    return std::nullopt;
  if (bits.getBitWidth() == 32)
    return bits.bitsToFloat();
  if (bits.getBitWidth() == 64)
    return bits.bitsToDouble();
  return std::nullopt;
}

static bool isMistaken(double one, double zero) {
  return std::abs(one) == 1 && zero == 0 &&
         std::signbit(one) != std::signbit(zero);
}

static void disguise(arith::SelectOp choice) {
  std::optional<double> first = readAsFloat(choice.getTrueValue()),
                        second = readAsFloat(choice.getFalseValue());
  if (!first || !second ||
      !(isMistaken(*first, *second) || isMistaken(*second, *first)))
    return;
  Emitter e(choice.getLoc(), OpBuilder(choice));
  Type type = getElementTypeOrSelf(choice);
  Val condition = e(choice.getCondition());
  auto replace = [&](Val value) {
    IRRewriter(choice).replaceOp(choice, Value(value));
  };
  // Its bits may have no integer to hold them, and the driver sees through a
  // product with a constant.
  if (type.isF64()) {
    auto halve = [&](double value) {
      return e.constant(choice.getType(), e.getF64FloatAttr(value / 2));
    };
    Val half = select(condition, halve(*first), halve(*second));
    return replace(e.emit<arith::AddFOp>(half, half));
  }
  auto flip = [&](Value value) { return getBits(e(value)) ^ 1; };
  Val flipped = select(condition, flip(choice.getTrueValue()),
                       flip(choice.getFalseValue()));
  replace(fromBits(flipped ^ 1, type));
}

namespace {
struct DisguiseSelectsPass
    : TargetPass<tile::impl::DisguiseSelectsPassBase<DisguiseSelectsPass>> {
  LogicalResult runFor(TargetAttr target) override {
    if (target.isLoose())
      getOperation().walk(disguise);
    return success();
  }
};
} // namespace
