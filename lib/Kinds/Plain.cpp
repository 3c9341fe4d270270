//===- Plain.cpp - Kinds whose state is one value -------------------------===//

#include "Kinds/Plain.h"

using namespace mlir;
using namespace tile;

Val tile::extendFloat(Val value, Type element) {
  if (value.getElementType() == element)
    return value;
  return value.getEmitter().emit<arith::ExtFOp>(value.withElements(element),
                                                value);
}

Val tile::narrowFloat(Val value, Type element, Rounding rounding) {
  if (value.getElementType() == element)
    return value;
  return value.getEmitter().emit<TruncFOp>(value.withElements(element), value,
                                           rounding);
}

Type tile::getComputeType(Type type) {
  return type.getIntOrFloatBitWidth() < 32 ? Float32Type::get(type.getContext())
                                           : type;
}

namespace {
class IntegerCombiner final : public Combiner {
public:
  IntegerCombiner(const Reduction &r, IntegerAttr neutral, IntegerAttr settled,
                  Val (*op)(Operand, Operand))
      : r(r), neutral(neutral), settled(settled), op(op) {}

  SmallVector<TypedAttr> getNeutral() const override { return {neutral}; }
  IntegerAttr getSettled() const override { return settled; }
  bool ignoresRepeats() const override {
    return settled || r.kind == Kind::Min || r.kind == Kind::Max;
  }
  State lift(ArrayRef<Val> elements, function_ref<Val()>) const override {
    Type type = neutral.getType();
    return {r.isUnsigned ? elements[0].zext(type) : elements[0].sext(type)};
  }
  State merge(const State &a, const State &b) const override {
    return {op(a[0], b[0])};
  }
  Vals finish(const State &state) const override {
    return {state[0].zext(r.resultType)};
  }

private:
  Reduction r;
  IntegerAttr neutral, settled;
  Val (*op)(Operand, Operand);
};
} // namespace

std::unique_ptr<Combiner>
tile::getIntegerCombiner(const Reduction &r, TargetAttr target, int64_t neutral,
                         Val (*merge)(Operand, Operand),
                         std::optional<int64_t> settled) {
  IntegerType type = getRegisterType(r.resultType, getLeastBits(target));
  auto get = [&](int64_t value) {
    return IntegerAttr::get(
        type, APInt(type.getWidth(), value, true, /*implicitTrunc=*/true));
  };
  return std::make_unique<IntegerCombiner>(
      r, get(neutral), settled ? get(*settled) : nullptr, merge);
}
