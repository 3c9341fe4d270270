//===- PlanKernels.cpp - A launch plan for a hand-written kernel ----------===//

#include "Conversion/Schedule/PlanBuilder.h"
#include "Conversion/Support/ExactSums.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "tile/Conversion/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

namespace tile {
#define GEN_PASS_DEF_PLANKERNELSPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;

namespace {

bool isStore(Operation *op) {
  return isa<StoreOp, AtomicAddOp, ScatterOp, TicketOp, ClaimOp>(op);
}
bool isAddition(Operation *op) {
  auto scatter = dyn_cast<ScatterOp>(op);
  return isa<AtomicAddOp, ClaimOp>(op) || (scatter && scatter.getAdds());
}
bool isLoad(Operation *op) { return isa<LoadOp, GatherOp>(op); }

int64_t getRunLength(Value indices, ShapedType tile) {
  auto type = dyn_cast<ShapedType>(indices.getType());
  return type && tile.getRank() > type.getRank() ? tile.getShape().back() : 1;
}

LogicalResult verifySupported(KernelOp kernel) {
  for (BlockArgument argument : kernel.getArguments()) {
    auto memref = dyn_cast<MemRefType>(argument.getType());
    if (!memref)
      continue;
    if (isa<VectorType>(memref.getElementType()))
      return emitError(kernel.getLoc(), "expected scalar elements; run "
                                        "--tile-unpack-vectors first");
    for (Operation *user : argument.getUsers()) {
      auto dim = dyn_cast<memref::DimOp>(user);
      if (!isLoad(user) && !isStore(user) &&
          !(dim && dim.getConstantIndex() &&
            *dim.getConstantIndex() < memref.getRank()))
        return emitError(user->getLoc(), "'")
               << user->getName()
               << "' on a memref is not supported in a kernel";
    }
  }
  return success();
}

/// Any two memrefs may overlap, and other threads hold the elements that this
/// one accesses next, so a store is fenced from what comes before and after.
/// Atomic additions may come in any order.
void orderAccesses(Block &body) {
  SmallVector<Operation *> accesses;
  body.walk([&](Operation *op) {
    if (isLoad(op) || isStore(op))
      accesses.push_back(op);
  });
  for (auto [position, op] : llvm::enumerate(accesses)) {
    Operation *outermost = body.findAncestorOpInBlock(*op);
    for (auto [otherPosition, other] : llvm::enumerate(accesses)) {
      bool mayPrecede = otherPosition < position ||
                        (op->getParentOfType<LoopLikeOpInterface>() &&
                         outermost->isAncestor(other));
      if (mayPrecede && (isStore(op) || isStore(other)) &&
          !(isAddition(op) && isAddition(other))) {
        OpBuilder builder(op);
        BarrierOp::create(builder, op->getLoc());
        break;
      }
    }
  }
}

class KernelPlanner {
public:
  KernelPlanner(KernelOp source, TargetAttr target)
      : source(source), plan(source, source.getArgumentTypes(), target),
        host(plan.getEmitter()) {}
  void run();

private:
  struct Range {
    Val low, high;
  };
  std::optional<Range> getRange(Value value);
  Val countLoopTrips(Region &region);
  std::pair<Val, Val> locateRectangle(Emitter &e, const Tensor &tensor,
                                      ValueRange offsets, ShapedType tile);
  Val locateRuns(Emitter &e, const Tensor &tensor, Value indices,
                 ShapedType tile);
  void flatten(Emitter &e, Operation *op);

  KernelOp source;
  PlanBuilder plan;
  Emitter &host;
  std::array<Val, 3> grid;
  DenseMap<Value, Tensor> tensors;
  DenseMap<Value, std::optional<Range>> ranges;
};

} // namespace

/// Bounds on one of the source's integers, that the plan can evaluate.
std::optional<KernelPlanner::Range> KernelPlanner::getRange(Value value) {
  if (auto known = ranges.find(value); known != ranges.end())
    return known->second;
  auto exactly = [](Val bound) { return Range{bound, bound}; };
  auto compute = [&]() -> std::optional<Range> {
    if (std::optional<int64_t> constant = getConstantIntValue(value))
      return exactly(host.index(*constant));
    if (scf::ForOp loop = scf::getForInductionVarOwner(value)) {
      auto from = getRange(loop.getLowerBound()),
           to = getRange(loop.getUpperBound());
      return from && to ? std::optional(Range{from->low, to->high})
                        : std::nullopt;
    }
    Operation *op = value.getDefiningOp();
    if (!op) {
      auto argument = cast<BlockArgument>(value);
      if (argument.getOwner() != source.getBody())
        return std::nullopt;
      return exactly(host(plan.getPlan().getArgument(argument.getArgNumber()))
                         .sext(host.getIndexType()));
    }
    if (auto id = dyn_cast<BlockIdOp>(op))
      return Range{host.index(0), grid[static_cast<int>(id.getDimension())]};
    if (auto size = dyn_cast<GridSizeOp>(op))
      return exactly(grid[static_cast<int>(size.getDimension())]);
    if (auto dim = dyn_cast<memref::DimOp>(op))
      return exactly(tensors[dim.getSource()].sizes[*dim.getConstantIndex()]);
    if (isa<arith::IndexCastOp>(op) && value.getType().isIndex())
      return getRange(op->getOperand(0));
    if (!value.getType().isIndex() || op->getNumOperands() != 2)
      return std::nullopt;
    auto a = getRange(op->getOperand(0)), b = getRange(op->getOperand(1));
    if (!a || !b)
      return std::nullopt;
    if (isa<arith::AddIOp>(op))
      return Range{a->low + b->low, a->high + b->high};
    if (isa<arith::SubIOp>(op))
      return Range{a->low - b->high, a->high - b->low};
    if (isa<arith::MinSIOp>(op))
      return Range{min(a->low, b->low), min(a->high, b->high)};
    if (isa<arith::MaxSIOp>(op))
      return Range{max(a->low, b->low), max(a->high, b->high)};
    if (isa<arith::MulIOp>(op)) {
      Vals ends{a->low * b->low, a->low * b->high, a->high * b->low,
                a->high * b->high};
      return Range{combinePairwise<Val>(ends, min),
                   combinePairwise<Val>(ends, max)};
    }
    if (isa<arith::DivUIOp, arith::DivSIOp, arith::CeilDivUIOp,
            arith::CeilDivSIOp>(op) &&
        (b->low > 0).is(1))
      return Range{min(a->low, 0), ceilDiv(max(a->high, 0), b->low)};
    return std::nullopt;
  };
  std::optional<Range> range = compute();
  return ranges[value] = range;
}

/// A bound on the trips that a thread makes in `region`, or null.
Val KernelPlanner::countLoopTrips(Region &region) {
  Val total = host.index(0);
  for (Operation &op : region.getOps()) {
    Val inside = host.index(0);
    for (Region &nested : op.getRegions()) {
      Val trips = countLoopTrips(nested);
      // These regions run once for each of a thread's elements.
      if (!trips || (isa<ReduceOp, MapOp>(op) && !trips.is(0)))
        return {};
      inside = inside + trips;
    }
    if (auto reduce = dyn_cast<ReduceOp>(op); reduce && reduce.getExact()) {
      inside = host.index(kMaxDigits + 1);
    } else if (auto loop = dyn_cast<scf::ForOp>(op)) {
      auto from = getRange(loop.getLowerBound()),
           to = getRange(loop.getUpperBound());
      auto step = getRange(loop.getStep());
      if (!from || !to ||
          (loop.getUnsignedCmp() && !(min(from->low, to->low) >= 0).is(1)))
        return {};
      Val length = max(to->high - from->low, 0);
      inside = (ceilDiv(length, step ? max(step->low, 1) : host.index(1)) + 1) *
               (inside + 1);
    } else if (isa<LoopLikeOpInterface>(op)) {
      return {};
    }
    total = total + inside;
  }
  return total;
}

/// The indices of a rectangular tile, and which of them are in bounds.
std::pair<Val, Val> KernelPlanner::locateRectangle(Emitter &e,
                                                   const Tensor &tensor,
                                                   ValueRange offsets,
                                                   ShapedType tile) {
  Val index = e.splat(tensor.offset, tile);
  Val mask = e.splat(e.boolean(true), tile);
  for (auto [axis, offset] : llvm::enumerate(offsets)) {
    Val coordinate = e.iota(tile.getShape(), axis) + e(offset);
    mask = mask & lessUnsigned(coordinate, tensor.sizes[axis]);
    index = index + coordinate * tensor.strides[axis];
  }
  return {index, mask};
}

Val KernelPlanner::locateRuns(Emitter &e, const Tensor &tensor, Value indices,
                              ShapedType tile) {
  int64_t run = getRunLength(indices, tile);
  Val isAligned = eq(tensor.offset % run, 0);
  plan.require(
      tensor.isDense() & isAligned,
      {"expected an indexed memref to be contiguous, and to start at a "
       "multiple of {} elements",
       {host.index(run)}});
  return e(indices) + tensor.offset / run;
}

/// Makes `op` use a flat buffer instead of one of the source's memrefs, or
/// the plan's grid.
void KernelPlanner::flatten(Emitter &e, Operation *op) {
  auto replace = [&](ValueRange values) {
    op->replaceAllUsesWith(values);
    op->erase();
  };
  TypeSwitch<Operation *>(op)
      .Case([&](memref::DimOp dim) {
        replace(Value(tensors[dim.getSource()].sizes[*dim.getConstantIndex()]));
      })
      .Case([&](LoadOp load) {
        const Tensor &tensor = tensors[load.getMemref()];
        auto [index, mask] =
            locateRectangle(e, tensor, load.getOffsets(), load.getType());
        Val tile = e.emit<GatherOp>(load.getType(), tensor.buffer, index, mask);
        if (load.getPadding())
          tile = select(mask, tile, e(load.getPadding()));
        replace(Value(tile));
      })
      .Case<StoreOp, AtomicAddOp>([&](auto store) {
        const Tensor &tensor = tensors[store.getMemref()];
        auto [index, mask] = locateRectangle(e, tensor, store.getOffsets(),
                                             store.getValue().getType());
        ScatterOp::create(e, store.getValue(), tensor.buffer, index, mask,
                          isAddition(op));
        replace({});
      })
      .Case<GatherOp, ScatterOp>([&](auto access) {
        const Tensor &tensor = tensors[access.getMemref()];
        Value tile = isa<GatherOp>(op) ? op->getResult(0) : op->getOperand(0);
        auto type = cast<ShapedType>(tile.getType());
        // A stray index would reach the process's own memory.
        if (plan.getTarget().hasVectors()) {
          Val runs = tensor.sizes[0] / getRunLength(access.getIndices(), type);
          Val mask = lessUnsigned(e(Value(access.getIndices())), runs);
          access.getMaskMutable().assign(
              access.getMask() ? mask & e(Value(access.getMask())) : mask);
        }
        access.getIndicesMutable().assign(
            locateRuns(e, tensor, access.getIndices(), type));
        access.getMemrefMutable().assign(tensor.buffer);
      })
      .Case([&](GridSizeOp size) {
        replace(Value(grid[static_cast<int>(size.getDimension())]));
      })
      .Case<TicketOp, ClaimOp>([&](auto counts) {
        const Tensor &tensor = tensors[counts.getCounters()];
        Val index = e(Value(counts.getIndex()));
        // A stray index would reach the process's own memory.
        if (plan.getTarget().hasVectors()) {
          plan.require(tensor.sizes[0] > 0,
                       {"expected at least one counter", {}});
          index = max(min(index, tensor.sizes[0] - 1), 0);
        }
        counts.getIndexMutable().assign(locateRuns(e, tensor, index, {}));
        counts.getCountersMutable().assign(tensor.buffer);
      });
}

void KernelPlanner::run() {
  plan.getPlan().setTakesGrid(true);
  grid = {plan.query(Query::GridX), plan.query(Query::GridY),
          plan.query(Query::GridZ)};
  unsigned indexBits = plan.getTarget().getIndexBits();
  if (!plan.getTarget().hasVectors())
    indexBits = std::min(source.getIndexBits().value_or(64), indexBits);
  for (BlockArgument argument : source.getArguments()) {
    if (argument.getType().isIndex()) {
      Val value = host(plan.getPlan().getArgument(argument.getArgNumber()));
      Val isAboveLowest = value >= -kMaxCount32;
      if (indexBits == 32)
        plan.requireLimit(
            isAboveLowest & (value <= kMaxCount32),
            {"the argument {} is beyond the kernel's 32-bit indices", {value}});
    }
    if (!isa<MemRefType>(argument.getType()))
      continue;
    Tensor tensor = plan.getArgument(argument.getArgNumber());
    plan.requireIndexable(tensor.span, indexBits);
    for (Val size : tensor.sizes)
      plan.requireIndexable(size, indexBits);
    tensors[argument] = tensor;
    if (llvm::any_of(argument.getUsers(), isStore))
      plan.getPlan().setArgAttr(argument.getArgNumber(), PlanOp::kInOutAttrName,
                                host.getUnitAttr());
  }
  plan.requireLoopTrips(countLoopTrips(source.getRegion()));

  auto buildBody = [&](Emitter &e) {
    IRMapping mapping;
    for (Operation &op : source.getBody()->without_terminator())
      e.clone(op, mapping);
    Block &body = *e.getInsertionBlock();
    orderAccesses(body);
    OpBuilder::InsertionGuard guard(e);
    body.walk([&](Operation *op) {
      if (!isa<GridSizeOp>(op) &&
          llvm::none_of(op->getOperands(),
                        [&](Value value) { return tensors.contains(value); }))
        return;
      e.setInsertionPoint(op);
      e.setLoc(op->getLoc());
      flatten(e, op);
    });
  };
  plan.addStep("kernel", [&] {
    plan.addVariant("kernel", host.boolean(true), {"it is written by hand", {}},
                    [&] {
                      KernelOp kernel = plan.addDispatch(grid, buildBody);
                      kernel.setWorkgroupSize(source.getWorkgroupSize());
                      kernel.setIndexBits(indexBits);
                    });
  });
  source.erase();
}

namespace {
struct PlanKernelsPass : tile::impl::PlanKernelsPassBase<PlanKernelsPass> {
  void runOnOperation() override {
    FailureOr<TargetAttr> target = TargetAttr::lookup(getOperation());
    if (failed(target))
      return signalPassFailure();
    for (KernelOp kernel : llvm::to_vector(getOperation().getOps<KernelOp>())) {
      if (!kernel.isPublic())
        continue;
      if (failed(verifySupported(kernel)))
        signalPassFailure();
      else
        KernelPlanner(kernel, *target).run();
    }
  }
};
} // namespace
