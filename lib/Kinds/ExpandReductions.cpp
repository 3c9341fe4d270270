//===- ExpandReductions.cpp - Every kind in a kernel becomes a region -----===//

#include "Kinds/Exact/ExactSums.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "tile/Conversion/Passes.h"

namespace tile {
#define GEN_PASS_DEF_EXPANDREDUCTIONSPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;

static Vals expand(Emitter &e, ReduceOp op, TargetAttr target) {
  ArrayRef<int64_t> shape = op.getInputType().getShape();
  SmallVector<int64_t> axes;
  for (auto [axis, isReduced] : llvm::enumerate(op.getReducedAxes()))
    if (isReduced)
      axes.push_back(axis);

  Reduction reduction = op.getReduction();
  if (op.getExact())
    return {sumTileExactly(reduction, e(op.getInputs()[0]), axes,
                           op.getKeepdims())};
  // A tile is far smaller than 2^31 elements.
  std::unique_ptr<Combiner> combiner = Combiner::get(reduction, target, 32);
  State state = combiner->lift(e(op.getTensors()), [&] {
    Val position = e.splat(e.index(0), op.getInputType());
    for (int64_t axis : axes) {
      position = position * shape[axis];
      position = position + e.iota(shape, axis);
    }
    return position;
  });
  state = combiner->reduce(state, axes, op.getKeepdims());
  bool isEmpty = llvm::any_of(axes, [&](int64_t a) { return shape[a] == 0; });
  return combiner->finishOrEmpty(state, e.boolean(isEmpty));
}

static Vals expand(Emitter &e, ScanOp op, TargetAttr target) {
  std::unique_ptr<Combiner> combiner =
      Combiner::get(op.getReduction(), target, 32);
  State state = combiner->lift(e(op.getTensors()), {});
  ArrayRef<int64_t> shape = state[0].getShape();
  int64_t axis = op.getPosition();
  Val isEmpty = op.getExclusive() ? eq(e.iota(shape, axis),
                                       op.getReverse() ? shape[axis] - 1 : 0)
                                  : e.boolean(false);
  return combiner->finishOrEmpty(
      combiner->scan(state, axis, {op.getExclusive(), op.getReverse()}).each,
      isEmpty);
}

namespace {
struct ExpandReductionsPass
    : tile::impl::ExpandReductionsPassBase<ExpandReductionsPass> {
  void runOnOperation() override {
    FailureOr<TargetAttr> target = TargetAttr::lookup(getOperation());
    if (failed(target))
      return signalPassFailure();
    getOperation().walk([&](ReductionOpInterface op) {
      Reduction r = op.getReduction();
      if (r.isComposed()) {
        op.emitOpError("must be expanded; run --tile-expand-statistics first");
        return signalPassFailure();
      }
      auto reduce = dyn_cast<ReduceOp>(*op);
      if (reduce && r.kind == Kind::Custom)
        return;
      if (isa<VectorType>(r.elementType)) {
        op.emitOpError(
            "expected scalar elements; run --tile-unpack-vectors first");
        return signalPassFailure();
      }
      Emitter e(op.getLoc(), OpBuilder(op));
      IRRewriter(op).replaceOp(
          op, toValues(reduce ? expand(e, reduce, *target)
                              : expand(e, cast<ScanOp>(op), *target)));
    });
  }
};
} // namespace
