//===- Islands.cpp - Which of a block's ops Tile takes --------------------===//

#include "Frontend/Import/Import.h"
#include "Outline/Outline.h"
#include "Plan/Shapes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace tile;

/// Its operands, and what its regions use from outside.
static SetVector<Value> getUsed(Operation *op) {
  SetVector<Value> used(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), used);
  return used;
}

/// Whether it makes a tensor or a scalar out of nothing that is in memory, in
/// at most `depth` loop nests. What is imported depends on seeing those: an
/// argmax is only one if its positions count up.
static bool isGenerated(Operation *op, int depth = 3) {
  auto nest = dyn_cast_if_present<linalg::LinalgOp>(op);
  if (nest && nest.hasPureTensorSemantics() &&
      nest.getNumReductionLoops() == 0) {
    auto isPlain = [](Operation &inner) {
      return isa<linalg::IndexOp, linalg::YieldOp, arith::IndexCastOp>(inner);
    };
    auto isKnown = [&](Value value) {
      return !isa<TensorType>(value.getType()) ||
             isGenerated(value.getDefiningOp(), depth - 1);
    };
    return depth > 0 && llvm::all_of(*nest.getBlock(), isPlain) &&
           llvm::all_of(
               nest.getIndexingMapsArray(),
               [](AffineMap map) { return map.isProjectedPermutation(); }) &&
           llvm::all_of(op->getOperands(), isKnown);
  }
  if (auto constant = dyn_cast_if_present<arith::ConstantOp>(op))
    return constant.getType().isIntOrIndexOrFloat() || isUniform(op);
  return isa_and_present<tensor::EmptyOp, tensor::SplatOp, IotaOp>(op);
}

/// Whether an island and the host can each do it for themselves.
static bool isCheap(Operation *op) {
  return isGenerated(op) || isa<tensor::DimOp>(op) ||
         (isa_and_present<arith::ArithDialect>(op->getDialect()) &&
          llvm::all_of(op->getResultTypes(),
                       std::mem_fn(&Type::isIntOrIndexOrFloat)));
}

Island::Island(ArrayRef<Operation *> ops) {
  Location loc = ops.back()->getLoc();
  module = ModuleOp::create(loc);
  auto builder = OpBuilder::atBlockEnd(module->getBody());
  auto function = func::FuncOp::create(builder, loc, "outlined",
                                       builder.getFunctionType({}, {}));
  Block *body = function.addEntryBlock();
  builder.setInsertionPointToEnd(body);

  // The host keeps the cheap ops that it uses itself.
  DenseSet<Operation *> leaving;
  DenseSet<Value> read;
  Block *block = ops[0]->getBlock();
  auto isWanted = [&](Value result) {
    return llvm::any_of(result.getUsers(), [&](Operation *user) {
      return !leaving.contains(block->findAncestorOpInBlock(*user));
    });
  };
  for (Operation *op : llvm::reverse(ops)) {
    if (!isCheap(op) || llvm::none_of(op->getResults(), isWanted))
      leaving.insert(op);
    if (!isCheap(op))
      read.insert_range(getUsed(op));
  }

  IRMapping copies;
  auto copy = [&](auto &self, Operation *op) -> void {
    for (Value value : getUsed(op)) {
      if (copies.contains(value))
        continue;
      Operation *source = value.getDefiningOp();
      auto dim = dyn_cast_if_present<tensor::DimOp>(source);
      // An extent that is read from its tensor lets more fuse than a number.
      if (isGenerated(source) ||
          (dim && dim.getConstantIndex() && read.contains(dim.getSource())))
        self(self, source);
      else
        copies.map(inputs.emplace_back(value),
                   body->addArgument(value.getType(), value.getLoc()));
    }
    builder.clone(*originals.emplace_back(op), copies);
  };
  SmallVector<Value> returned;
  for (Operation *op : ops) {
    copy(copy, op);
    for (Value result : op->getResults())
      if (!isCheap(op) && isWanted(result))
        returned.push_back(copies.lookup(outputs.emplace_back(result)));
  }
  func::ReturnOp::create(builder, loc, returned);
  function.setType(builder.getFunctionType(body->getArgumentTypes(),
                                           ValueRange(returned).getTypes()));
}

bool tile::needsTile(Operation *op) {
  return isa_and_present<TileDialect>(op->getDialect()) && !isView(op) &&
         !isa<IotaOp>(op) &&
         llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>);
}

static bool canImport(Operation *op) {
  auto isTaken = [](Value value) {
    auto type = dyn_cast<RankedTensorType>(value.getType());
    Type element = type ? type.getElementType() : value.getType();
    return (isScalarElementType(element) || element.isIndex()) &&
           (!type || (type.getRank() <= kMaxRank && !type.getEncoding()));
  };
  if (op->getNumResults() == 0 || !llvm::all_of(op->getResults(), isTaken) ||
      !llvm::all_of(getUsed(op), isTaken))
    return false;
  ScopedDiagnosticHandler silence(op->getContext(), [](Diagnostic &) {});
  return succeeded(importFunction(&Island(op).module->front()));
}

/// Whether it is worth a call by itself.
static bool isSeed(Operation *op) {
  auto nest = dyn_cast<linalg::LinalgOp>(op);
  bool reduces = nest ? nest.getNumReductionLoops() != 0 &&
                            !linalg::isaContractionOpInterface(nest)
                      : isa<linalg::SoftmaxOp>(op);
  return needsTile(op) || (reduces && canImport(op));
}

static bool fuses(Operation *op) {
  auto nest = dyn_cast<linalg::LinalgOp>(op);
  return !isCheap(op) &&
         (nest ? nest.getNumReductionLoops() == 0
               : isElementwise(op) || isView(op) ||
                     isa<tensor::ExpandShapeOp, tensor::CollapseShapeOp>(op)) &&
         canImport(op);
}

namespace {

/// Goes through a block in order. Ops wait in the open island until the host
/// needs one's result, so they only ever move down.
class Finder {
public:
  Finder(Block &block, function_ref<LogicalResult(ArrayRef<Operation *>)> visit)
      : block(block), visit(visit) {}
  LogicalResult run();

private:
  void classify();
  bool usesAny(Operation *op, function_ref<bool(Operation *)> holds) const {
    return llvm::any_of(
        getUsed(op), [&](Value value) { return holds(value.getDefiningOp()); });
  }
  LogicalResult close(Operation *end);

  Block &block;
  function_ref<LogicalResult(ArrayRef<Operation *>)> visit;
  /// The seeds and what is computed from them, and what is only computed for
  /// those.
  DenseSet<Operation *> after, before;
  SetVector<Operation *> open;
};

} // namespace

void Finder::classify() {
  auto givesIndices = [](Operation *op) {
    return llvm::any_of(op->getResults(), [](Value result) {
      return getElementTypeOrSelf(result).isIndex();
    });
  };
  for (Operation &op : block)
    if (isSeed(&op) ||
        (usesAny(&op,
                 [&](Operation *source) { return after.contains(source); }) &&
         !givesIndices(&op) && fuses(&op)))
      after.insert(&op);
  // The host takes a slice for nothing, and then less has to move.
  for (Operation &op : llvm::reverse(block)) {
    auto readers = llvm::make_filter_range(
        op.getUsers(), std::not_fn(llvm::IsaPred<tensor::DimOp>));
    auto isTaken = [&](Operation *user) {
      user = block.findAncestorOpInBlock(*user);
      return after.contains(user) || before.contains(user);
    };
    if (!after.contains(&op) && !readers.empty() &&
        llvm::all_of(readers, isTaken) && !isa<tensor::ExtractSliceOp>(op) &&
        fuses(&op))
      before.insert(&op);
  }
}

/// Work for a later seed stays open, unless `end` or the island needs it.
LogicalResult Finder::close(Operation *end) {
  DenseSet<Operation *> needed;
  auto need = [&](Operation *op) {
    for (Value value : getUsed(op))
      needed.insert(value.getDefiningOp());
  };
  need(end);
  for (Operation *op : llvm::reverse(open))
    if (after.contains(op) || needed.contains(op)) {
      needed.insert(op);
      need(op);
    }
  SmallVector<Operation *> ops;
  DenseSet<Operation *> closed;
  for (Operation *op : open.takeVector()) {
    op->moveBefore(end);
    // The host may yet use a cheap op, and so what that reads.
    if (needed.contains(op) ||
        (isCheap(op) &&
         usesAny(op,
                 [&](Operation *source) { return closed.contains(source); }) &&
         !usesAny(op,
                  [&](Operation *source) { return open.contains(source); })))
      closed.insert(ops.emplace_back(op));
    else
      open.insert(op);
  }
  for (Operation *op : open)
    op->moveBefore(end);
  bool hasSeed =
      llvm::any_of(ops, [&](Operation *op) { return after.contains(op); });
  for (Operation *op : ops) {
    after.erase(op);
    before.erase(op);
  }
  return hasSeed ? visit(ops) : success();
}

LogicalResult Finder::run() {
  classify();
  if (after.empty())
    return success();
  for (Operation &op : llvm::make_early_inc_range(block)) {
    bool waits =
        usesAny(&op, [&](Operation *source) { return open.contains(source); });
    if (after.contains(&op) || before.contains(&op) || (waits && isCheap(&op)))
      open.insert(&op);
    else if ((waits || &op == &block.back()) && failed(close(&op)))
      return failure();
  }
  return success();
}

LogicalResult
tile::forEachIsland(Block &block,
                    function_ref<LogicalResult(ArrayRef<Operation *>)> visit) {
  return Finder(block, visit).run();
}
