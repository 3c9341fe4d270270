//===- ExpandReductions.cpp - Every kind in a kernel becomes `custom` -----===//

#include "Conversion/Support/Combiner.h"
#include "tile/Conversion/Passes.h"

namespace tile {
#define GEN_PASS_DEF_EXPANDREDUCTIONSPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;

static LogicalResult expand(ReduceOp op, TargetAttr target) {
  FailureOr<Reduction> reduction = Reduction::get(op, target);
  if (failed(reduction))
    return failure();
  // A tile is far smaller than 2^31 elements.
  std::unique_ptr<Combiner> combiner = Combiner::get(*reduction, target, 32);

  ArrayRef<int64_t> shape = op.getInputType().getShape();
  SmallVector<int64_t> axes;
  for (auto [axis, isReduced] : llvm::enumerate(op.getReducedAxes()))
    if (isReduced)
      axes.push_back(axis);

  Emitter e(op.getLoc(), OpBuilder(op));
  State state = combiner->lift(e(op.getInputs()), [&] {
    Val position = e.splat(e.index(0), op.getInputType());
    for (int64_t axis : axes) {
      position = position * shape[axis];
      position = position + e.iota(shape, axis);
    }
    return position;
  });
  state = combiner->reduce(state, axes, op.getKeepdims());
  bool isEmpty = llvm::any_of(axes, [&](int64_t a) { return shape[a] == 0; });
  op.replaceAllUsesWith(toValues(combiner->finish(state, e.boolean(isEmpty))));
  op.erase();
  return success();
}

namespace {
struct ExpandReductionsPass
    : tile::impl::ExpandReductionsPassBase<ExpandReductionsPass> {
  void runOnOperation() override {
    FailureOr<TargetAttr> target = TargetAttr::lookup(getOperation());
    if (failed(target))
      return signalPassFailure();
    getOperation().walk([&](ReduceOp op) {
      if (op.getKind() != Kind::Custom && failed(expand(op, *target)))
        signalPassFailure();
    });
  }
};
} // namespace
