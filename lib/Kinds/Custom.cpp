//===- Custom.cpp - The kind `custom` -------------------------------------===//

#include "Kinds/Combiner.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace tile;

namespace {
class CustomCombiner final : public Combiner {
public:
  explicit CustomCombiner(const Reduction &reduction)
      : identities(reduction.identities), body(reduction.body->front()) {}

  SmallVector<TypedAttr> getNeutral() const override {
    return llvm::to_vector(identities.getAsRange<TypedAttr>());
  }
  bool commutes() const override { return false; }
  bool needsLevels() const override {
    return llvm::any_of(identities, llvm::IsaPred<FloatAttr>);
  }
  State lift(ArrayRef<Val> elements, function_ref<Val()>) const override {
    return State(elements);
  }
  State merge(const State &a, const State &b) const override {
    Emitter &e = a[0].getEmitter();
    SmallVector<Value> operands = toValues(a);
    SmallVector<Type> types(ValueRange(operands).getTypes());
    operands.append(toValues(b));
    if (isa<RankedTensorType>(types[0])) {
      auto map = MapOp::create(e, types, operands);
      buildScalarRegion(e, map.getBody(), types,
                        [&](auto &x, auto &y) { return merge(x, y); });
      return e(map.getResults());
    }
    IRMapping mapping;
    mapping.map(body.getArguments(), operands);
    for (Operation &op : body.without_terminator())
      e.clone(op, mapping);
    return llvm::map_to_vector<4>(
        body.getTerminator()->getOperands(),
        [&](Value value) { return e(mapping.lookupOrDefault(value)); });
  }
  Vals finish(const State &state) const override { return state; }

private:
  ArrayAttr identities;
  Block &body;
};
} // namespace

template <>
std::unique_ptr<Combiner>
tile::makeCombiner<Kind::Custom>(const Reduction &r, TargetAttr, unsigned) {
  return std::make_unique<CustomCombiner>(r);
}
