//===- Online.cpp - A maximum and its exponentials in one read ------------===//

#include "Plan/Problem.h"
#include "Plan/Shapes.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace tile;

template <typename Op>
static Value skip(Value value) {
  auto op = value ? value.getDefiningOp<Op>() : Op();
  return op ? op->getOperand(0) : Value();
}

/// The `x` of a stage that is only `sum(exp(x - m))` or `logsumexp(x - m)`,
/// where `m` is the `max(x)` of the stage before.
static Value findElements(const Stage &earlier, const Stage &stage) {
  if (stage.reductions.size() != 1 || !stage.destinations.empty() ||
      !stage.lateInputs.empty())
    return {};
  const Reduction &r = stage.reductions[0];
  Value term = stage.before.roots[0];
  if (r.kind == Kind::Sum && r.exactness == Exactness::None &&
      r.rounding == Rounding::ToNearestEven && !r.flushToZero) {
    term = skip<math::ExpOp>(term);
    if (Value inner = skip<math::AbsFOp>(skip<arith::NegFOp>(term)))
      term = inner;
  } else if (r.kind != Kind::LogSumExp) {
    return {};
  }
  auto difference = term ? term.getDefiningOp<arith::SubFOp>() : nullptr;
  if (!difference || !bitEnumContainsAll(difference.getFastmath(),
                                         arith::FastMathFlags::reassoc))
    return {};
  auto largest = skipViews(difference.getRhs()).getDefiningOp<ReduceOp>();
  bool isMax = largest && largest.getKind() == Kind::Max &&
               !largest.getFlushToZero() &&
               largest.getInputs()[0] == difference.getLhs() &&
               llvm::is_contained(earlier.after.leaves, largest.getResult(0));
  return isMax ? difference.getLhs() : Value();
}

static Stage merge(Stage both, const Stage &later, Value elements) {
  Reduction &r = both.reductions.emplace_back(later.reductions[0]);
  r.belowMax = std::exchange(r.kind, Kind::LogSumExp);
  both.before.roots.insert(both.before.roots.end() - both.destinations.size(),
                           elements);
  both.after.leaves.insert(both.after.leaves.end() - both.lateInputs.size(),
                           later.after.leaves[0]);
  both.after.ops.append(later.after.ops);
  both.after.roots.append(later.after.roots);
  both.outputs.append(later.outputs);
  return both;
}

bool Problem::goOnline() {
  for (size_t i = 1; i < stages.size(); ++i) {
    Value elements = findElements(stages[i - 1], stages[i]);
    if (!elements)
      continue;
    Stage both = merge(stages[i - 1], stages[i], elements);
    // A split binds a buffer for each type of state, and one for its tickets.
    DenseSet<Type> types(llvm::from_range, getCombiner(both, 64)->getTypes());
    if (both.sources.size() + both.destinations.size() + both.outputs.size() +
            both.lateInputs.size() + types.size() >=
        getTarget().getMaxBuffers())
      continue;
    stages[i - 1] = std::move(both);
    stages.erase(stages.begin() + i--);
    isOnline = true;
  }
  return isOnline;
}
