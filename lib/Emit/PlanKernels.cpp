//===- PlanKernels.cpp - A launch plan for a hand-written kernel ----------===//

#include "Emit/Rectangles.h"
#include "Emit/WidenIndices.h"
#include "Support/Walk.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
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
      if (!isLoad(user) && !isStore(user) && !(dim && dim.getConstantIndex()))
        return emitError(user->getLoc(), "'")
               << user->getName()
               << "' on a memref is not supported in a kernel";
    }
  }
  if (failed(verifyAxes<memref::DimOp>(kernel)))
    return failure();
  // Nothing would check their bounds, or the grid.
  return tryEachOp(kernel.getBody(), [](Operation *op) -> LogicalResult {
    if (isa<ClusterBarrierOp>(op) ||
        llvm::any_of(op->getResultTypes(), llvm::IsaPred<BaseMemRefType>))
      return emitError(op->getLoc(), "'")
             << op->getName() << "' is not supported in a kernel";
    return success();
  });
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
  // Where the accesses since the latest barrier start. One within a region only
  // counts there.
  DenseMap<Block *, size_t> unordered;
  for (auto [position, op] : llvm::enumerate(accesses)) {
    size_t first = 0;
    for (Operation *around = op; around != body.getParentOp();
         around = around->getParentOp())
      first = std::max(first, unordered.lookup(around->getBlock()));
    // The trip before reaches it, unless its own block has had a barrier.
    bool followsTrip = op->getParentOfType<LoopLikeOpInterface>() &&
                       !unordered.contains(op->getBlock());
    Operation *outermost = body.findAncestorOpInBlock(*op);
    for (auto [otherPosition, other] : llvm::enumerate(accesses)) {
      bool mayPrecede = (otherPosition >= first && otherPosition < position) ||
                        (followsTrip && outermost->isAncestor(other));
      if (mayPrecede && (isStore(op) || isStore(other)) &&
          !(isAddition(op) && isAddition(other))) {
        OpBuilder builder(op);
        BarrierOp::create(builder, op->getLoc());
        unordered[op->getBlock()] = position;
        break;
      }
    }
  }
}

/// Makes a take, or an extraction, give zero for an index out of bounds.
void keepInBounds(Emitter &e, Operation *op) {
  auto source = cast<ShapedType>(op->getOperand(0).getType());
  Val isInside = e.boolean(true);
  for (auto [axis, index] : llvm::enumerate(op->getOpOperands().drop_front())) {
    Val holds =
        lessUnsigned(e(index.get()), isa<TakeOp>(op) ? source.getNumElements()
                                                     : source.getDimSize(axis));
    index.set(select(holds, e(index.get()), 0));
    isInside = isInside & holds;
  }
  if (isInside.is(1))
    return;
  e.setInsertionPointAfter(op);
  Value result = op->getResult(0);
  Val zero =
      e.constant(result.getType(), e.getZeroAttr(source.getElementType()));
  auto checked = arith::SelectOp::create(e, isInside, result, zero);
  result.replaceAllUsesExcept(checked, checked);
}

class KernelPlanner {
public:
  KernelPlanner(KernelOp source, TargetAttr target)
      : source(source), plan(source, source.getArgumentTypes(), target),
        host(plan.getEmitter()) {}
  LogicalResult run();

private:
  Val locateRuns(Emitter &e, const Tensor &tensor, Value indices,
                 ShapedType tile);
  void flatten(Emitter &e, Operation *op, const Runs *runs);
  void addKernel(unsigned indexBits, const Runs *runs = nullptr);
  void addAlignedVariant(KernelRanges &ranges, unsigned indexBits);

  KernelOp source;
  PlanBuilder plan;
  Emitter &host;
  std::array<Val, 3> grid;
  DenseMap<Value, Tensor> tensors;
};

} // namespace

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
void KernelPlanner::flatten(Emitter &e, Operation *op, const Runs *runs) {
  auto replace = [&](ValueRange values) {
    op->replaceAllUsesWith(values);
    op->erase();
  };
  TypeSwitch<Operation *>(op)
      .Case([&](memref::DimOp dim) {
        replace(Value(tensors[dim.getSource()].sizes[*dim.getConstantIndex()]));
      })
      .Case<LoadOp, StoreOp, AtomicAddOp>([&](auto) {
        Rectangle one = *Rectangle::of(op);
        replace(toValues(one.flatten(e, tensors[one.memref],
                                     runs ? runs->getLength(one) : 1,
                                     /*testsOnce=*/runs)));
      })
      .Case<GatherOp, ScatterOp>([&](auto access) {
        const Tensor &tensor = tensors[access.getMemref()];
        Value tile = isa<GatherOp>(op) ? op->getResult(0) : op->getOperand(0);
        auto type = cast<ShapedType>(tile.getType());
        Val count = tensor.sizes[0] / getRunLength(access.getIndices(), type);
        Val mask = lessUnsigned(e(Value(access.getIndices())), count);
        access.getMaskMutable().assign(
            access.getMask() ? mask & e(Value(access.getMask())) : mask);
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
        auto count = [&] {
          counts.getIndexMutable().assign(locateRuns(e, tensor, index, {}));
          counts.getCountersMutable().assign(tensor.buffer);
          return e(ValueRange(e.clone(*op)->getResults()));
        };
        replace(toValues(e.when(lessUnsigned(index, tensor.sizes[0]),
                                e.integer(counts.getType(), 0), count)));
      });
}

void KernelPlanner::addKernel(unsigned indexBits, const Runs *runs) {
  KernelOp kernel = plan.addDispatch(grid, [&](Emitter &e) {
    IRMapping mapping;
    for (Operation &op : source.getBody()->without_terminator())
      e.clone(op, mapping);
    Block &body = *e.getInsertionBlock();
    orderAccesses(body);
    OpBuilder::InsertionGuard guard(e);
    body.walk([&](Operation *op) {
      e.setInsertionPoint(op);
      e.setLoc(op->getLoc());
      if (isa<TakeOp, tensor::ExtractOp>(op))
        keepInBounds(e, op);
      else if (isa<GridSizeOp>(op) ||
               llvm::any_of(op->getOperands(), [&](Value value) {
                 return tensors.contains(value);
               }))
        flatten(e, op, runs);
    });
  });
  kernel.setWorkgroupSize(source.getWorkgroupSize());
  kernel.setIndexBits(indexBits);
}

/// For the usual launch, whose tiles can be loaded 16 bytes at a time. Its
/// indices are as narrow as the source allows.
void KernelPlanner::addAlignedVariant(KernelRanges &ranges,
                                      unsigned indexBits) {
  TargetAttr target = plan.getTarget();
  // A thread's own vectors, or its own stretch, make it needless.
  if (!target.hasThreads() || target.getTuning().isSerial())
    return;
  Runs runs(source);
  Val guard = runs.areAligned(tensors, ranges, host);
  if (guard.is(0))
    return;
  Val fits =
      source.getIndexBits() == 32 ? host.boolean(true) : ranges.fitsWords();
  if (indexBits == 32 || (!fits.is(0) && source.getIndexBits() != 64 &&
                          target.getTuning().getIndexBits() == 32)) {
    indexBits = 32;
    guard = guard & fits & ranges.takesWords();
  }
  if (!guard.is(0))
    plan.addVariant("kernel", guard,
                    {"it is written by hand, and its tiles are aligned", {}},
                    [&] { addKernel(indexBits, &runs); });
}

LogicalResult KernelPlanner::run() {
  plan.getPlan().setTakesGrid(true);
  grid = {plan.query(Query::GridX), plan.query(Query::GridY),
          plan.query(Query::GridZ)};
  TargetAttr target = plan.getTarget();
  unsigned indexBits = std::min(std::max(source.getIndexBits().value_or(64),
                                         target.getTuning().getIndexBits()),
                                target.getIndexBits());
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
  KernelRanges ranges(source, plan, grid, tensors);
  for (CheckOp check : llvm::make_early_inc_range(source.getOps<CheckOp>())) {
    if (failed(plan.adopt(check,
                          [&](Value value) { return ranges.evaluate(value); })))
      return failure();
    check.erase();
  }
  plan.requireLoopTrips(ranges.countLoopTrips(source.getRegion()));

  // Unless the kernel asks for 32 bits, they must not show.
  Val fits = indexBits == 64 || source.getIndexBits() == 32
                 ? host.boolean(true)
                 : ranges.fitsWords();
  plan.addStep("kernel", [&] {
    addAlignedVariant(ranges, indexBits);
    if (!fits.is(0))
      plan.addVariant("kernel", fits, {"it is written by hand", {}},
                      [&] { addKernel(indexBits); });
    if (fits.is(1))
      return;
    widenIndices(source);
    plan.addVariant(
        "kernel", host.boolean(true),
        {"it is written by hand, and an index may pass 32 bits", {}},
        [&] { addKernel(indexBits); });
  });
  source.erase();
  return success();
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
      if (failed(verifySupported(kernel)) ||
          failed(KernelPlanner(kernel, *target).run()))
        signalPassFailure();
    }
  }
};
} // namespace
