//===- Distribute.cpp - From a tile kernel to the code of one thread ------===//

#include "Lower/Kernels.h"
#include "Lower/Threads/Access.h"
#include "Lower/Threads/Scan.h"
#include "Support/Bits.h"
#include "Support/Limits.h"
#include "Support/TargetPass.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace tile {
#define GEN_PASS_DEF_DISTRIBUTEPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;

namespace {

/// Writes a kernel again, with each tile as the scalars that a thread holds and
/// with `index` as an integer of the kernel's width.
class Distributor : KernelWriter {
public:
  using KernelWriter::KernelWriter;
  LogicalResult run();

private:
  int64_t countComponents(Type type) override;
  Type getComponentType(Type type) override;
  Type getPassedType(Type type) override;
  Val receive(Val passed, Type type) override;
  void convert(Operation *op) override;

  void lower(arith::ConstantOp op);
  void lower(tensor::ExtractOp op);
  void lower(ReduceOp op);
  void lower(PrefixOp op);
  void lower(TakeOp op);
  void lower(memref::AllocaOp op);
  void lower(scf::IfOp op);
  Vals convertElement(Operation *op, Vals operands);
  void convertElementwise(Operation *op);
  State merge(Region &body, const State &a, const State &b);
  void convertLoop(Operation *op);
  void pickRegisters(Operation *view, ArrayRef<int64_t> sources);
  template <typename Op>
  Access getAccess(Op op, Type tile);

  IntegerType indexType =
      e.getIntegerType(kernel.getIndexBits().value_or(target.getIndexBits()));
  std::optional<Threads> threads;
  int64_t arrayBytes = 0;
};

} // namespace

int64_t Distributor::countComponents(Type type) {
  return isa<RankedTensorType>(type) ? Layout::of(type).getNumRegisters() : 1;
}

Type Distributor::getComponentType(Type type) {
  type = getElementTypeOrSelf(type);
  return type.isIndex() ? indexType : type;
}

Type Distributor::getPassedType(Type type) {
  if (isa<MemRefType>(type))
    return MemRefType::get(ShapedType::kDynamic, e.getI8Type());
  type = getRegisterType(getComponentType(type));
  return type.isInteger(64) && !target.has(Native::I64)
             ? VectorType::get(2, e.getI32Type())
             : type;
}

Val Distributor::receive(Val passed, Type type) {
  Vals words{passed};
  if (isa<VectorType>(passed.getType()))
    words = {e.emit<vector::ExtractOp>(passed, 0),
             e.emit<vector::ExtractOp>(passed, 1)};
  return fromWords(words, getComponentType(type));
}

void Distributor::lower(arith::ConstantOp op) {
  Type type = getComponentType(op.getType());
  auto build = [&](TypedAttr value) {
    if (value.getType().isIndex())
      return e.integer(type, cast<IntegerAttr>(value).getInt());
    return e.constant(type, value);
  };
  auto elements = dyn_cast<DenseElementsAttr>(op.getValue());
  int64_t count = countComponents(op.getType());
  if (!elements || elements.isSplat())
    return bind(op.getResult(),
                Vals(count, build(elements ? elements.getSplatValue<TypedAttr>()
                                           : op.getValue())));
  // Each register picks among the elements that it holds in some thread.
  Layout layout = Layout::of(op.getType());
  Vals values(count), indices(count);
  for (auto [index, element] :
       llvm::enumerate(elements.getValues<TypedAttr>())) {
    int64_t reg = layout.findRegister(index);
    if (!values[reg])
      indices[reg] = threads->getFlatIndex(layout, reg);
    Val value = build(element);
    values[reg] = values[reg]
                      ? select(eq(indices[reg], index), value, values[reg])
                      : value;
  }
  bind(op.getResult(), values);
}

Vals Distributor::convertElement(Operation *op, Vals operands) {
  if (auto map = dyn_cast<MapOp>(op))
    return call(map.getBody().front(), operands);
  auto types = llvm::map_to_vector(
      op->getResultTypes(), [&](Type type) { return getComponentType(type); });
  if (isa<arith::IndexCastOp>(op))
    return {operands[0].sext(types[0])};
  if (isa<arith::IndexCastUIOp>(op))
    return {operands[0].zext(types[0])};
  // Masked and spare registers hold zeros, and dividing by one of them would
  // make the whole kernel undefined.
  if (isDivision(op))
    operands[1] = select(eq(operands[1], 0), 1, operands[1]);
  return rebuild(op, operands, types);
}

void Distributor::convertElementwise(Operation *op) {
  SmallVector<Vals> results(op->getNumResults());
  for (int64_t reg : llvm::seq(countComponents(op->getResult(0).getType()))) {
    Vals operands = llvm::map_to_vector<4>(
        op->getOperands(), [&](Value value) { return get(value, reg); });
    for (auto [list, value] :
         llvm::zip_equal(results, convertElement(op, operands)))
      list.push_back(value);
  }
  for (auto [result, list] : llvm::zip_equal(op->getResults(), results))
    bind(result, list);
}

static SmallVector<int64_t> getRegisterShape(Value tile) {
  return Layout::of(tile.getType()).getRegisterShape();
}

void Distributor::pickRegisters(Operation *view, ArrayRef<int64_t> sources) {
  auto pick = [&](int64_t reg) { return get(view->getOperand(0), reg); };
  bind(view->getResults(), llvm::map_to_vector(sources, pick));
}

/// Whether control flow may depend on `scalar`, other than through a tile.
static bool steers(Value scalar) {
  SetVector<Operation *> users(scalar.user_begin(), scalar.user_end());
  for (size_t i = 0; i < users.size(); ++i) {
    if (isa<scf::SCFDialect>(users[i]->getDialect()))
      return true;
    for (Value result : users[i]->getResults())
      if (!isTile(result))
        users.insert_range(result.getUsers());
  }
  return false;
}

void Distributor::lower(tensor::ExtractOp op) {
  RankedTensorType type = op.getTensor().getType();
  Val index = getFlatIndex(e, getAll(op.getIndices()), type.getShape());
  bind(op.getResult(), threads->extract(getAll(op.getTensor()),
                                        Layout::of(type), index, steers(op)));
}

State Distributor::merge(Region &body, const State &a, const State &b) {
  State both = a;
  both.append(b);
  return call(body.front(), both);
}

void Distributor::lower(ReduceOp op) {
  Layout layout = Layout::of(op.getInputType());
  SmallVector<bool> isReduced = op.getReducedAxes();
  Layout kept = layout.reduce(isReduced, /*keepdims=*/true);
  auto merge =
      std::bind_front(&Distributor::merge, this, std::ref(op.getBody()));
  State identity = getIdentity(op.getIdentityAttr());

  // First within the thread, then between threads.
  SmallVector<SmallVector<State>> groups(kept.getNumRegisters());
  for (int64_t reg = 0; reg < layout.getNumRegisters(); ++reg) {
    SmallVector<int64_t> place = layout.getPlace(reg);
    for (auto [entry, goes] : llvm::zip_equal(place, isReduced))
      entry = goes ? 0 : entry;
    Val isInside = threads->isInside(layout, reg, isReduced);
    State &state = groups[kept.getRegister(place)].emplace_back();
    for (auto [input, neutral] : llvm::zip_equal(op.getInputs(), identity))
      state.push_back(select(isInside, get(input, reg), neutral));
  }
  SmallVector<State> states;
  for (ArrayRef<State> group : groups)
    states.push_back(group.empty() ? identity : combinePairwise(group, merge));
  threads->reduce(states, layout, isReduced, merge);

  for (auto [i, result] : llvm::enumerate(op.getResults()))
    bind(result, llvm::map_to_vector<4>(
                     states, [&](const State &state) { return state[i]; }));
}

void Distributor::lower(PrefixOp op) {
  Layout layout = Layout::of(op.getInputType());
  SmallVector<State> states(layout.getNumRegisters());
  for (auto [reg, state] : llvm::enumerate(states))
    for (Value input : op.getInputs())
      state.push_back(get(input, reg));
  SmallVector<State> totals = scanRegisters(
      *threads, states, layout, op.getAxis(),
      {op.getExclusive(), op.getReverse()}, getIdentity(op.getIdentity()),
      std::bind_front(&Distributor::merge, this, std::ref(op.getBody())));
  for (auto [i, prefixes, total] :
       llvm::enumerate(op.getPrefixes(), op.getTotals())) {
    auto pick = [&](const State &state) { return state[i]; };
    bind(prefixes, llvm::map_to_vector<4>(states, pick));
    bind(total, llvm::map_to_vector<4>(totals, pick));
  }
}

void Distributor::lower(TakeOp op) {
  Vals indices = getAll(op.getIndices());
  for (Val &index : indices)
    index = index.zext(e.getI32Type());
  bind(op.getResult(), threads->take(getAll(op.getSource()),
                                     Layout::of(op.getSource().getType()),
                                     indices, Layout::of(op.getType())));
}

void Distributor::lower(memref::AllocaOp op) {
  int64_t bytes =
      llvm::alignTo(op.getType().getNumElements() *
                        getStorageBytes(op.getType().getElementType()),
                    kVectorBytes);
  arrayBytes += bytes;
  auto type = MemRefType::get(
      bytes, e.getI8Type(), AffineMap(),
      gpu::AddressSpaceAttr::get(e.getContext(), gpu::AddressSpace::Workgroup));
  bind(op.getResult(), e(function.addWorkgroupAttribution(type, e.getLoc())));
}

/// If all that a loop does with workgroup memory is to take from one tile, that
/// is staged once, beforehand.
void Distributor::convertLoop(Operation *op) {
  Value source;
  bool doesMore = containsOp(op, [&](Operation *inner) {
    auto take = dyn_cast<TakeOp>(inner);
    if (take && !source)
      source = take.getSource();
    return take ? take.getSource() != source
                : isa<ReduceOp, PrefixOp, ReshapeOp, ConvertLayoutOp, TicketOp,
                      ClaimOp, tensor::ExtractOp>(inner);
  });
  if (doesMore || !source ||
      op->isAncestor(source.getParentBlock()->getParentOp()))
    return convertStructured(op);
  threads->keepStaged(getAll(source), Layout::of(source.getType()),
                      [&] { convertStructured(op); });
}

template <typename Op>
Access Distributor::getAccess(Op op, Type tile) {
  Layout layout = Layout::of(op.getIndices().getType());
  Vals masks;
  for (int64_t reg = 0; reg < layout.getNumRegisters(); ++reg) {
    Val isInside = threads->isInside(layout, reg);
    masks.push_back(op.getMask() ? isInside & get(op.getMask(), reg)
                                 : isInside);
  }
  auto type = cast<RankedTensorType>(tile);
  bool hasRuns = type.getRank() > op.getIndices().getType().getRank();
  return {get(op.getMemref()), type.getElementType(),
          hasRuns ? type.getShape().back() : 1, getAll(op.getIndices()), masks};
}

/// A region that runs for every element would branch dozens of times in a row,
/// with its threads diverging, so both sides are computed where that is safe.
void Distributor::lower(scf::IfOp op) {
  if (!getScalarScope(op) || !op.elseBlock() || !isPure(op) ||
      containsOp(op, llvm::IsaPred<LoopLikeOpInterface>))
    return convertStructured(op);
  computeBothSides(op);
}

void Distributor::convert(Operation *op) {
  e.setLoc(op->getLoc());
  TypeSwitch<Operation *>(op)
      .Case<arith::ConstantOp, tensor::ExtractOp, ReduceOp, PrefixOp, TakeOp,
            memref::AllocaOp, scf::IfOp>([&](auto typed) { lower(typed); })
      .Case([&](BroadcastOp broadcast) {
        pickRegisters(op, traceBroadcast(getRegisterShape(broadcast.getInput()),
                                         getRegisterShape(broadcast)));
      })
      .Case([&](TransposeOp transpose) {
        pickRegisters(op, traceTranspose(getRegisterShape(transpose.getInput()),
                                         transpose.getPermutation()));
      })
      .Case([&](GatherOp gather) {
        bind(gather.getResult(), getAccess(gather, gather.getType()).load());
      })
      .Case([&](ScatterOp scatter) {
        Val isOwner =
            threads->isOwner(Layout::of(scatter.getIndices().getType()));
        Access access = getAccess(scatter, scatter.getValue().getType());
        Vals values = getAll(scatter.getValue());
        scatter.getAdds() ? access.add(values, isOwner)
                          : access.store(values, isOwner);
      })
      .Case([&](AwaitOp await) {
        bind(await.getResult(), getAccess(await, await.getType()).await());
      })
      .Case([&](PublishOp publish) {
        getAccess(publish, publish.getValue().getType())
            .publish(
                getAll(publish.getValue()),
                threads->isOwner(Layout::of(publish.getIndices().getType())));
      })
      .Case([&](ClaimOp claim) {
        bind(claim.getResult(),
             threads->claimFrom(get(claim.getCounters()), get(claim.getIndex()),
                                get(claim.getCount())));
      })
      .Case([&](tensor::SplatOp splat) {
        bind(splat.getResult(),
             Vals(countComponents(splat.getType()), get(splat.getInput())));
      })
      .Case([&](IotaOp iota) {
        Layout layout = Layout::of(iota.getType());
        Vals values;
        for (int64_t reg = 0; reg < layout.getNumRegisters(); ++reg)
          values.push_back((iota.getAxis() ? threads->getCoordinate(
                                                 layout, reg, *iota.getAxis())
                                           : threads->getFlatIndex(layout, reg))
                               .zext(getComponentType(iota.getType())));
        bind(iota.getResult(), values);
      })
      .Case<ReshapeOp, ConvertLayoutOp>([&](auto move) {
        bind(move.getResult(),
             threads->relayout(getAll(move.getInput()),
                               Layout::of(move.getInput().getType()),
                               Layout::of(move.getType())));
      })
      .Case([&](BlockIdOp id) {
        auto dimension = static_cast<gpu::Dimension>(id.getDimension());
        bind(id.getResult(), e.emit<gpu::BlockIdOp>(dimension).sext(indexType));
      })
      .Case([&](TicketOp ticket) {
        bind(ticket.getResult(), threads->takeTicket(get(ticket.getCounters()),
                                                     get(ticket.getIndex()),
                                                     get(ticket.getCount())));
      })
      .Case([&](ReturnOp) { gpu::ReturnOp::create(e); })
      .Case<scf::ForOp, scf::WhileOp>([&](auto) { convertLoop(op); })
      .Case([&](BarrierOp) { threads->orderBuffers(); })
      .Case<scf::YieldOp, scf::ConditionOp, ClusterBarrierOp>(
          [&](auto) { convertStructured(op); })
      .Default([&](Operation *) { convertElementwise(op); });
}

LogicalResult Distributor::run() {
  createFunction(*kernel.getWorkgroupSize());
  threads.emplace(e, function, target, *kernel.getWorkgroupSize());
  for (Operation &op : *kernel.getBody())
    convert(&op);
  return checkWorkgroupMemory(threads->getMemoryBytes() + arrayBytes);
}

/// Checks that `op` is in the form that the earlier passes leave, and that the
/// target can run it.
static LogicalResult verifyReady(Operation *op, TargetAttr target) {
  if (isWorkgroupArray(op) && target.has(Native::NarrowTypes))
    return success();
  if (failed(verifyExpanded(op)))
    return failure();
  if (isa<ClusterBarrierOp>(op) && !target.has(Native::Clusters))
    return op->emitOpError("needs clusters, which the device lacks");
  if (isa<TicketOp>(op) && !target.has(Native::DeviceOrdering))
    return op->emitOpError("needs device_ordering, which the device lacks");
  if (isa<PublishOp, AwaitOp>(op) && !target.has(Native::Progress))
    return op->emitOpError("needs progress, which the device lacks");
  for (Type type : op->getResultTypes()) {
    auto tile = dyn_cast<RankedTensorType>(type);
    if (tile && !isa_and_present<LayoutAttr>(tile.getEncoding()))
      return op->emitOpError("needs a layout; run --tile-assign-layouts first");
  }
  return success();
}

static bool usesF64(KernelOp kernel) {
  auto isF64 = [](Type type) { return getElementTypeOrSelf(type).isF64(); };
  return llvm::any_of(kernel.getArgumentTypes(), isF64) ||
         containsOp(kernel, [&](Operation *op) {
           return llvm::any_of(op->getResultTypes(), isF64);
         });
}

static LogicalResult verifyKernel(KernelOp kernel, TargetAttr target) {
  if (!kernel.getWorkgroupSize())
    return kernel.emitOpError("needs a workgroup size; run "
                              "--tile-assign-layouts first");
  if (failed(tryEachOp(kernel.getBody(),
                       [&](Operation *op) { return verifyReady(op, target); })))
    return failure();
  if (usesF64(kernel) && !target.has(Native::F64))
    return emitError(kernel.getLoc(), "this needs f64, which the device lacks");
  return success();
}

namespace {
struct DistributePass
    : TargetPass<tile::impl::DistributePassBase<DistributePass>> {
  using TargetPass::TargetPass;

  LogicalResult runFor(TargetAttr target) override {
    ModuleOp module = getOperation();
    if (!target.hasThreads())
      return emitError(module.getLoc(), "expected a target without vectors");
    return moveKernels(module, singleModule, [&](KernelOp kernel, auto home) {
      if (failed(verifyKernel(kernel, target)))
        return failure();
      return Distributor(kernel, home, target).run();
    });
  }
};
} // namespace
