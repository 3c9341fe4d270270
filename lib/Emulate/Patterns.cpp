//===- Patterns.cpp - Greedy rewriting, in linear time --------------------===//

#include "Emulate/Patterns.h"

#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "tile/Conversion/Passes.h"

namespace tile {
#define GEN_PASS_DEF_TIDYPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;

constexpr size_t kLongBlock = 256;

void tile::applyPatternsByBlock(Operation *root,
                                const FrozenRewritePatternSet &patterns) {
  auto removeRepeats = [&] {
    IRRewriter rewriter(root->getContext());
    DominanceInfo dominance;
    eliminateCommonSubExpressions(rewriter, dominance, root);
  };
  removeRepeats();
  root->walk([&](Block *block) {
    auto ops = llvm::filter_to_vector(
        llvm::make_pointer_range(*block),
        [](Operation *op) { return op->getNumRegions() == 0; });
    if (ops.size() >= kLongBlock)
      (void)applyOpPatternsGreedily(
          ops, patterns, GreedyRewriteConfig().setScope(block->getParent()));
  });
  removeRepeats();
  (void)applyPatternsGreedily(
      root, patterns,
      GreedyRewriteConfig()
          .setUseTopDownTraversal()
          .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Normal));
}

namespace {
struct TidyPass : tile::impl::TidyPassBase<TidyPass> {
  LogicalResult initialize(MLIRContext *context) override {
    RewritePatternSet all(context);
    for (Dialect *dialect : context->getLoadedDialects())
      dialect->getCanonicalizationPatterns(all);
    for (RegisteredOperationName op : context->getRegisteredOperations())
      op.getCanonicalizationPatterns(all, context);
    // These would round once where the program rounds twice.
    patterns = FrozenRewritePatternSet(
        std::move(all), {"(anonymous namespace)::TruncFSIToFPToSIToFP",
                         "(anonymous namespace)::TruncFUIToFPToUIToFP"});
    return success();
  }

  void runOnOperation() override {
    applyPatternsByBlock(getOperation(), patterns);
  }

  FrozenRewritePatternSet patterns;
};
} // namespace
