//===- GroupBranches.cpp - Branches on one condition, in a row ------------===//

#include "Support/TargetPass.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace tile {
#define GEN_PASS_DEF_GROUPBRANCHESPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;

static void groupBranches(Block *block) {
  scf::IfOp first, last;
  // Of the ops since `first`: those that could come before it, and the rest.
  SmallVector<Operation *> movable;
  DenseSet<Operation *> fixed;
  auto usesFixed = [&](Operation *op) {
    return op
        ->walk([&](Operation *inner) {
          return llvm::any_of(inner->getOperands(),
                              [&](Value operand) {
                                return fixed.contains(operand.getDefiningOp());
                              })
                     ? WalkResult::interrupt()
                     : WalkResult::advance();
        })
        .wasInterrupted();
  };
  for (Operation &op : llvm::make_early_inc_range(*block)) {
    auto branch = dyn_cast<scf::IfOp>(op);
    if (op.getNumRegions() == 0 && isPure(&op)) {
      usesFixed(&op) ? void(fixed.insert(&op)) : movable.push_back(&op);
      continue;
    }
    if (first && branch && branch.getCondition() == first.getCondition() &&
        !usesFixed(branch)) {
      for (Operation *between : movable)
        between->moveBefore(first);
      branch->moveAfter(last);
    } else {
      first = branch;
      fixed.clear();
    }
    last = branch;
    movable.clear();
    fixed.insert(&op);
  }
}

namespace {
struct GroupBranchesPass
    : TargetPass<tile::impl::GroupBranchesPassBase<GroupBranchesPass>> {
  LogicalResult runFor(TargetAttr target) override {
    if (target.isLoose())
      getOperation().walk(groupBranches);
    return success();
  }
};
} // namespace
