//===- Ranges.cpp - Bodies that branch on a loop's index ------------------===//
//
// StableHLO lowers a concatenation to one loop nest, whose body reads a
// different tensor in each range of a loop. Such a read can't be done
// everywhere, so each range becomes a nest of its own.
//
//===----------------------------------------------------------------------===//

#include "Frontend/Import/Import.h"
#include "Frontend/Import/Loops.h"
#include "Frontend/Slices.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "tile/Dialect/TileOps.h"

using namespace mlir;
using namespace tile;

namespace {
/// An `scf.if` whose first side is for the indices of `loop` below `bound`.
struct Branch {
  scf::IfOp op;
  int64_t loop;
  Value bound;
};
} // namespace

static std::optional<Branch> findBranch(linalg::LinalgOp op) {
  if (!op.hasPureTensorSemantics() || op->getNumOperands() != 1 ||
      !op.getIndexingMapsArray()[0].isIdentity() ||
      op.getNumReductionLoops() != 0)
    return std::nullopt;
  Block *body = op.getBlock();
  for (scf::IfOp branch : body->getOps<scf::IfOp>()) {
    auto test = branch.getCondition().getDefiningOp<arith::CmpIOp>();
    if (!test || branch.getNumResults() == 0 ||
        test.getPredicate() != arith::CmpIPredicate::ult)
      continue;
    Emitter e(op.getLoc(), OpBuilder(op));
    std::optional<Walk> walk = Walk::get(e, test.getLhs(), *body);
    if (!walk || !walk->loop || walk->step != 1 ||
        test.getRhs().getParentBlock() == body)
      continue;
    // The test is unsigned, so a negative number would pass for a large one.
    Val first = walk->getFirst(e), bound = e(test.getRhs());
    if (Val isPlain = min(first, bound) >= 0; !isPlain.is(1))
      CheckOp::create(e, isPlain,
                      "expected to compare an index with a bound of at least 0",
                      ValueRange(), /*limit=*/false);
    return Branch{branch, *walk->loop, bound - first};
  }
  return std::nullopt;
}

/// A copy of the op for `count` indices from `first`, with one side of the
/// branch.
static linalg::LinalgOp narrow(Emitter &e, linalg::LinalgOp op, Branch branch,
                               unsigned side, Val first, Val count) {
  Value init = slice(e(op->getOperand(0)), branch.loop, first, count);
  IRMapping copies;
  Operation *copy = e.clone(*op, copies);
  copy->setOperand(0, init);
  copy->getResult(0).setType(init.getType());

  Operation *own = copies.lookup(branch.op.getOperation());
  Block &taken = own->getRegion(side).front();
  Operation *end = taken.getTerminator();
  IRRewriter rewriter(own);
  rewriter.inlineBlockBefore(&taken, own);
  rewriter.replaceOp(own, end->getOperands());
  end->erase();

  copy->walk([&](linalg::IndexOp index) {
    if (std::cmp_not_equal(index.getDim(), branch.loop))
      return;
    rewriter.setInsertionPointAfter(index);
    auto moved = arith::AddIOp::create(rewriter, index.getLoc(), index, first);
    index.getResult().replaceAllUsesExcept(moved, moved);
  });
  return cast<linalg::LinalgOp>(copy);
}

Imported tile::importStructured(linalg::LinalgOp op) {
  simplifyBody(op);
  Emitter e(op.getLoc(), OpBuilder(op));
  std::optional<Branch> branch = findBranch(op);
  if (!branch)
    return importLoopNest(e, op);
  Val extent = e.emit<tensor::DimOp>(op->getOperand(0), branch->loop);
  Val middle = min(max(e(branch->bound), 0), extent);
  SmallVector<Value> parts;
  for (unsigned side : {0, 1}) {
    Val first = side == 0 ? e.index(0) : middle;
    Val count = side == 0 ? middle : extent - middle;
    if (count.is(0) && (side == 0 || !parts.empty()))
      continue;
    linalg::LinalgOp part = narrow(e, op, *branch, side, first, count);
    Imported results = importStructured(part);
    part->erase();
    if (failed(results))
      return failure();
    parts.push_back(results->front());
  }
  return SmallVector<Value>{
      e.emit<tensor::CastOp>(op->getResult(0).getType(),
                             e.emit<tensor::ConcatOp>(branch->loop, parts))};
}
