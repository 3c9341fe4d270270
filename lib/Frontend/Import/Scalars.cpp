//===- Scalars.cpp - The scalar code in and around linalg ops -------------===//

#include "Frontend/Import/Import.h"
#include "Support/Walk.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "tile/Dialect/TileOps.h"

using namespace mlir;
using namespace tile;

/// Computes both sides, unless one may only be right under the condition.
static void flatten(scf::IfOp op) {
  WalkResult guarded = op.walk([](Operation *inner) {
    return WalkResult(failure(isa<tensor::ExtractOp>(inner) || !isPure(inner)));
  });
  if (guarded.wasInterrupted() || op.getNumResults() == 0)
    return;
  IRRewriter rewriter(op);
  SmallVector<Value> results;
  for (auto [a, b] : llvm::zip_equal(op.thenYield().getOperands(),
                                     op.elseYield().getOperands()))
    results.push_back(arith::SelectOp::create(rewriter, op.getLoc(),
                                              op.getCondition(), a, b));
  for (Block *side : {op.thenBlock(), op.elseBlock()}) {
    side->getTerminator()->erase();
    rewriter.inlineBlockBefore(side, results[0].getDefiningOp());
  }
  rewriter.replaceOp(op, results);
}

/// StableHLO's lowering wraps each scalar in a tensor, and takes it out again.
static void fold(Operation *op) {
  IRRewriter rewriter(op);
  SmallVector<Value> folded;
  if (isa<tensor::ExtractOp, tensor::DimOp, tensor::FromElementsOp>(op) &&
      succeeded(rewriter.tryFold(op, folded)) && !folded.empty())
    rewriter.replaceOp(op, folded);
}

/// Taking a term away is adding its negation.
static void addInstead(Operation *op) {
  Emitter e(op->getLoc(), OpBuilder(op));
  Val total = e(op->getOperand(0)), term = e(op->getOperand(1));
  Value sum = isa<arith::SubIOp>(op)
                  ? total + (0 - term)
                  : e.emit<arith::AddFOp>(total, e.emit<arith::NegFOp>(term));
  IRRewriter(op).replaceOp(op, sum);
}

void tile::simplifyBody(linalg::LinalgOp op) {
  Block &body = *op.getBlock();
  body.walk(fold);
  body.walk(flatten);
  eraseDeadOps(op);
  for (Operation &inner :
       llvm::make_early_inc_range(body.without_terminator())) {
    bool isInvariant = llvm::none_of(inner.getOperands(), [&](Value operand) {
      return operand.getParentBlock() == &body;
    });
    if (isInvariant && !isa<linalg::IndexOp>(inner) && isPure(&inner) &&
        inner.getNumRegions() == 0)
      inner.moveBefore(op);
    else if (isa<arith::SubFOp, arith::SubIOp>(inner) &&
             op.getNumReductionLoops() != 0 &&
             llvm::is_contained(op.getRegionOutputArgs(), inner.getOperand(0)))
      addInstead(&inner);
  }
}

/// A scalar's tensor of rank 0, in every element of `type`.
static Value spread(Emitter &e, Value one, RankedTensorType type,
                    ValueRange sizes) {
  one = e.emit<ReshapeOp>(type.clone(SmallVector<int64_t>(type.getRank(), 1)),
                          one);
  return e.emit<BroadcastOp>(type, one, sizes);
}

void tile::liftScalars(Block &body) {
  DenseMap<Value, Value> lifted;
  for (Operation &op : llvm::make_early_inc_range(body))
    fold(&op);
  for (Operation &op : llvm::make_early_inc_range(body.without_terminator())) {
    Emitter e(op.getLoc(), OpBuilder(&op));
    auto toTensor = [](Type scalar) {
      return RankedTensorType::get({}, scalar);
    };
    auto lift = [&](Value scalar) -> Value {
      Value known = lifted.lookup(scalar);
      return known ? known
                   : e.emit<tensor::SplatOp>(scalar, toTensor(scalar.getType()),
                                             ValueRange());
    };
    bool takesLifted = llvm::any_of(
        op.getOperands(), [&](Value x) { return lifted.contains(x); });
    if (auto extract = dyn_cast<tensor::ExtractOp>(op);
        extract && !takesLifted && isScalarElementType(extract.getType())) {
      SmallVector<OpFoldResult> ones(extract.getIndices().size(),
                                     e.getIndexAttr(1));
      Value one = e.emit<tensor::ExtractSliceOp>(
          extract.getTensor(), getAsOpFoldResult(extract.getIndices()), ones,
          ones);
      lifted[extract] = e.emit<ReshapeOp>(toTensor(extract.getType()), one);
    } else if (auto splat = dyn_cast<tensor::SplatOp>(op);
               splat && lifted.contains(splat.getInput())) {
      IRRewriter(&op).replaceOp(&op, spread(e, lift(splat.getInput()),
                                            splat.getType(),
                                            splat.getDynamicSizes()));
    } else if (auto list = dyn_cast<tensor::FromElementsOp>(op);
               list && !list.getElements().empty() &&
               isScalarElementType(list.getType().getElementType())) {
      auto parts =
          llvm::map_to_vector(list.getElements(), [&](Value x) -> Value {
            return e.emit<ReshapeOp>(list.getType().clone({1}), lift(x));
          });
      IRRewriter(&op).replaceOp(
          &op, Value(e.emit<ReshapeOp>(list.getType(),
                                       e.emit<tensor::ConcatOp>(0, parts))));
    } else if (takesLifted && OpTrait::hasElementwiseMappableTraits(&op) &&
               llvm::none_of(op.getResultTypes(), llvm::IsaPred<ShapedType>)) {
      auto operands = llvm::map_to_vector(op.getOperands(), lift);
      Operation *copy = e.clone(op);
      copy->setOperands(operands);
      for (auto [scalar, tensor] :
           llvm::zip_equal(op.getResults(), copy->getResults())) {
        tensor.setType(toTensor(scalar.getType()));
        lifted[scalar] = tensor;
      }
    }
  }
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body)))
    if (isOpTriviallyDead(&op) &&
        (isa<tensor::FromElementsOp, arith::ConstantOp>(op) ||
         llvm::any_of(op.getResults(),
                      [&](Value x) { return lifted.contains(x); })))
      op.erase();
}
