//===- Distribute.cpp - From a tile kernel to the code of one thread ------===//

#include "Lower/Kernels.h"
#include "Lower/Threads/Access.h"
#include "Lower/Threads/Threads.h"
#include "Support/Bits.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "tile/Conversion/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

namespace tile {
#define GEN_PASS_DEF_DISTRIBUTEPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;

namespace {

bool isBuffer(Value value) { return isa<MemRefType>(value.getType()); }

/// Writes a kernel again, with each tile as the scalars that a thread holds and
/// with `index` as an integer of the kernel's width.
class Distributor {
public:
  Distributor(KernelOp kernel, gpu::GPUModuleOp module, TargetAttr target)
      : kernel(kernel), target(target),
        e(kernel.getLoc(), OpBuilder::atBlockEnd(module.getBody())),
        indexType(e.getIntegerType(
            kernel.getIndexBits().value_or(target.getIndexBits()))) {}
  LogicalResult run();

private:
  Type getScalarType(Type type);
  SmallVector<Type> getRegisterTypes(TypeRange types);
  Vals getRegisters(ValueRange values);
  Val getRegister(Value value, int64_t reg = 0);
  void bind(ValueRange values, ArrayRef<Val> all);
  Vals call(Block &body, ArrayRef<Val> arguments);

  gpu::GPUFuncOp createFunction();
  void convert(Operation *op);
  void convertConstant(arith::ConstantOp op);
  void convertStructured(Operation *op);
  Vals convertElement(Operation *op, Vals operands);
  void convertElementwise(Operation *op);
  void convertBroadcast(BroadcastOp op);
  void convertTranspose(TransposeOp op);
  void convertExtract(tensor::ExtractOp op);
  void convertReduce(ReduceOp op);
  void convertTake(TakeOp op);
  void convertLoop(Operation *op);
  void convertIf(scf::IfOp op);
  template <typename Op>
  Access getAccess(Op op, Type tile);

  KernelOp kernel;
  TargetAttr target;
  Emitter e;
  IntegerType indexType;
  std::optional<Threads> threads;
  DenseMap<Value, Vals> registers;
};

} // namespace

Type Distributor::getScalarType(Type type) {
  type = getElementTypeOrSelf(type);
  return type.isIndex() ? indexType : type;
}

static int64_t countRegisters(Type type) {
  return isa<RankedTensorType>(type) ? Layout::of(type).getNumRegisters() : 1;
}

SmallVector<Type> Distributor::getRegisterTypes(TypeRange types) {
  SmallVector<Type> result;
  for (Type type : types)
    result.append(countRegisters(type), getScalarType(type));
  return result;
}

Vals Distributor::getRegisters(ValueRange values) {
  Vals result;
  for (Value value : values)
    result.append(registers.at(value));
  return result;
}

/// A scalar stands for itself in every register.
Val Distributor::getRegister(Value value, int64_t reg) {
  return registers.at(value)[isa<RankedTensorType>(value.getType()) ? reg : 0];
}

void Distributor::bind(ValueRange values, ArrayRef<Val> all) {
  for (Value value : values) {
    int64_t count = countRegisters(value.getType());
    registers[value] = Vals(all.take_front(count));
    all = all.drop_front(count);
  }
}

/// Converts a copy of a scalar region in place, and gives what it yields.
Vals Distributor::call(Block &body, ArrayRef<Val> arguments) {
  bind(body.getArguments(), arguments);
  for (Operation &op : body.without_terminator())
    convert(&op);
  return getRegisters(body.getTerminator()->getOperands());
}

void Distributor::convertConstant(arith::ConstantOp op) {
  Type type = getScalarType(op.getType());
  auto build = [&](TypedAttr value) {
    if (value.getType().isIndex())
      return e.integer(type, cast<IntegerAttr>(value).getInt());
    return e.constant(type, value);
  };
  auto elements = dyn_cast<DenseElementsAttr>(op.getValue());
  int64_t count = countRegisters(op.getType());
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

/// Control flow carries a tile as its registers.
void Distributor::convertStructured(Operation *op) {
  OperationState state(op->getLoc(), op->getName(),
                       toValues(getRegisters(op->getOperands())),
                       getRegisterTypes(op->getResultTypes()), op->getAttrs());
  for (unsigned i = 0; i < op->getNumRegions(); ++i)
    state.addRegion();
  Operation *copy = e.OpBuilder::create(state);
  OpBuilder::InsertionGuard guard(e);
  for (auto [from, to] :
       llvm::zip_equal(op->getRegions(), copy->getRegions())) {
    if (from.empty())
      continue;
    SmallVector<Type> types = getRegisterTypes(from.getArgumentTypes());
    Block *block = e.createBlock(
        &to, {}, types, SmallVector<Location>(types.size(), op->getLoc()));
    bind(from.getArguments(), e(ValueRange(block->getArguments())));
    for (Operation &nested : from.front())
      convert(&nested);
  }
  bind(op->getResults(), e(copy->getResults()));
}

Vals Distributor::convertElement(Operation *op, Vals operands) {
  if (auto map = dyn_cast<MapOp>(op))
    return call(map.getBody().front(), operands);
  auto types = llvm::map_to_vector(
      op->getResultTypes(), [&](Type type) { return getScalarType(type); });
  if (isa<arith::IndexCastOp>(op))
    return {operands[0].sext(types[0])};
  if (isa<arith::IndexCastUIOp>(op))
    return {operands[0].zext(types[0])};
  // Masked and spare registers hold zeros, and dividing by one of them would
  // make the whole kernel undefined.
  if (isDivision(op))
    operands[1] = select(eq(operands[1], 0), 1, operands[1]);

  OperationState state(op->getLoc(), op->getName(), toValues(operands), types);
  state.propertiesAttr = op->getPropertiesAsAttribute();
  return e(e.OpBuilder::create(state)->getResults());
}

void Distributor::convertElementwise(Operation *op) {
  SmallVector<Vals> results(op->getNumResults());
  for (int64_t reg : llvm::seq(countRegisters(op->getResult(0).getType()))) {
    Vals operands = llvm::map_to_vector<4>(op->getOperands(), [&](Value value) {
      return getRegister(value, reg);
    });
    for (auto [list, value] :
         llvm::zip_equal(results, convertElement(op, operands)))
      list.push_back(value);
  }
  for (auto [result, list] : llvm::zip_equal(op->getResults(), results))
    bind(result, list);
}

void Distributor::convertBroadcast(BroadcastOp op) {
  Layout from = Layout::of(op.getInput().getType()),
         to = Layout::of(op.getType());
  Vals values;
  for (int64_t reg = 0; reg < to.getNumRegisters(); ++reg) {
    SmallVector<int64_t> place = to.getPlace(reg);
    for (auto [entry, dim] : llvm::zip_equal(place, from.dims))
      entry = dim.extent == 1 ? 0 : entry;
    values.push_back(getRegister(op.getInput(), from.getRegister(place)));
  }
  bind(op.getResult(), values);
}

void Distributor::convertTranspose(TransposeOp op) {
  Layout from = Layout::of(op.getInput().getType()),
         to = Layout::of(op.getType());
  SmallVector<int64_t> back = invertPermutationVector(op.getPermutation());
  Vals values;
  for (int64_t reg = 0; reg < to.getNumRegisters(); ++reg)
    values.push_back(getRegister(
        op.getInput(),
        from.getRegister(applyPermutation(to.getPlace(reg), back))));
  bind(op.getResult(), values);
}

/// Whether control flow may depend on `scalar`, other than through a tile.
static bool steers(Value scalar) {
  SetVector<Operation *> users(scalar.user_begin(), scalar.user_end());
  for (size_t i = 0; i < users.size(); ++i) {
    if (isa<scf::SCFDialect>(users[i]->getDialect()))
      return true;
    for (Value result : users[i]->getResults())
      if (!isa<RankedTensorType>(result.getType()))
        users.insert_range(result.getUsers());
  }
  return false;
}

void Distributor::convertExtract(tensor::ExtractOp op) {
  RankedTensorType type = op.getTensor().getType();
  Val index = getFlatIndex(e, getRegisters(op.getIndices()), type.getShape());
  bind(op.getResult(), threads->extract(getRegisters(op.getTensor()),
                                        Layout::of(type), index, steers(op)));
}

void Distributor::convertReduce(ReduceOp op) {
  Layout layout = Layout::of(op.getInputType());
  SmallVector<bool> isReduced = op.getReducedAxes();
  Layout kept = layout.reduce(isReduced, /*keepdims=*/true);
  auto merge = [&](const State &a, const State &b) {
    State both = a;
    both.append(b);
    return call(op.getBody().front(), both);
  };
  State identity;
  for (auto value : op.getIdentityAttr().getAsRange<TypedAttr>())
    identity.push_back(e.constant(value.getType(), value));

  // First within the thread, then between threads.
  SmallVector<SmallVector<State>> groups(kept.getNumRegisters());
  for (int64_t reg = 0; reg < layout.getNumRegisters(); ++reg) {
    SmallVector<int64_t> place = layout.getPlace(reg);
    for (auto [entry, goes] : llvm::zip_equal(place, isReduced))
      entry = goes ? 0 : entry;
    Val isInside = threads->isInside(layout, reg, isReduced);
    State &state = groups[kept.getRegister(place)].emplace_back();
    for (auto [input, neutral] : llvm::zip_equal(op.getInputs(), identity))
      state.push_back(select(isInside, getRegister(input, reg), neutral));
  }
  SmallVector<State> states;
  for (ArrayRef<State> group : groups)
    states.push_back(group.empty() ? identity : combinePairwise(group, merge));
  threads->reduce(states, layout, isReduced, merge);

  for (auto [i, result] : llvm::enumerate(op.getResults()))
    bind(result, llvm::map_to_vector<4>(
                     states, [&](const State &state) { return state[i]; }));
}

void Distributor::convertTake(TakeOp op) {
  Vals indices = getRegisters(op.getIndices());
  for (Val &index : indices)
    index = index.zext(e.getI32Type());
  bind(op.getResult(), threads->take(getRegisters(op.getSource()),
                                     Layout::of(op.getSource().getType()),
                                     indices, Layout::of(op.getType())));
}

/// If all that a loop does with workgroup memory is to take from one tile, that
/// is staged once, beforehand.
void Distributor::convertLoop(Operation *op) {
  Value source;
  WalkResult result = op->walk([&](Operation *inner) {
    auto take = dyn_cast<TakeOp>(inner);
    if (take && !source)
      source = take.getSource();
    return WalkResult(
        failure(take ? take.getSource() != source
                     : isa<ReduceOp, ReshapeOp, ConvertLayoutOp, TicketOp,
                           ClaimOp, tensor::ExtractOp>(inner)));
  });
  if (result.wasInterrupted() || !source ||
      op->isAncestor(source.getParentBlock()->getParentOp()))
    return convertStructured(op);
  threads->keepStaged(getRegisters(source), Layout::of(source.getType()),
                      [&] { convertStructured(op); });
}

template <typename Op>
Access Distributor::getAccess(Op op, Type tile) {
  Layout layout = Layout::of(op.getIndices().getType());
  Vals masks;
  for (int64_t reg = 0; reg < layout.getNumRegisters(); ++reg) {
    Val isInside = threads->isInside(layout, reg);
    masks.push_back(op.getMask() ? isInside & getRegister(op.getMask(), reg)
                                 : isInside);
  }
  auto type = cast<RankedTensorType>(tile);
  bool hasRuns = type.getRank() > op.getIndices().getType().getRank();
  return {getRegister(op.getMemref()), type.getElementType(),
          hasRuns ? type.getShape().back() : 1, getRegisters(op.getIndices()),
          masks};
}

/// A region that runs for every element would branch dozens of times in a row,
/// with its threads diverging, so both sides are computed where that is safe.
void Distributor::convertIf(scf::IfOp op) {
  bool isPerElement =
      op->getParentOfType<ReduceOp>() || op->getParentOfType<MapOp>();
  WalkResult loops =
      op.walk([](LoopLikeOpInterface) { return WalkResult::interrupt(); });
  if (!isPerElement || !op.elseBlock() || !isPure(op) || loops.wasInterrupted())
    return convertStructured(op);
  Vals values = call(*op.thenBlock(), {}), others = call(*op.elseBlock(), {});
  for (auto [value, other] : llvm::zip_equal(values, others))
    value = select(getRegister(op.getCondition()), value, other);
  bind(op.getResults(), values);
}

void Distributor::convert(Operation *op) {
  e.setLoc(op->getLoc());
  TypeSwitch<Operation *>(op)
      .Case([&](arith::ConstantOp constant) { convertConstant(constant); })
      .Case([&](BroadcastOp broadcast) { convertBroadcast(broadcast); })
      .Case([&](ReduceOp reduce) { convertReduce(reduce); })
      .Case([&](GatherOp gather) {
        bind(gather.getResult(), getAccess(gather, gather.getType()).load());
      })
      .Case([&](ScatterOp scatter) {
        Val isOwner =
            threads->isOwner(Layout::of(scatter.getIndices().getType()));
        Access access = getAccess(scatter, scatter.getValue().getType());
        Vals values = getRegisters(scatter.getValue());
        scatter.getAdds() ? access.add(values, isOwner)
                          : access.store(values, isOwner);
      })
      .Case([&](TransposeOp transpose) { convertTranspose(transpose); })
      .Case([&](tensor::ExtractOp extract) { convertExtract(extract); })
      .Case([&](ClaimOp claim) {
        bind(claim.getResult(),
             threads->claimFrom(getRegister(claim.getCounters()),
                                getRegister(claim.getIndex()),
                                getRegister(claim.getCount())));
      })
      .Case([&](TakeOp take) { convertTake(take); })
      .Case([&](scf::IfOp branch) { convertIf(branch); })
      .Case([&](tensor::SplatOp splat) {
        bind(splat.getResult(), Vals(countRegisters(splat.getType()),
                                     getRegister(splat.getInput())));
      })
      .Case([&](IotaOp iota) {
        Layout layout = Layout::of(iota.getType());
        Vals values;
        for (int64_t reg = 0; reg < layout.getNumRegisters(); ++reg)
          values.push_back((iota.getAxis() ? threads->getCoordinate(
                                                 layout, reg, *iota.getAxis())
                                           : threads->getFlatIndex(layout, reg))
                               .zext(getScalarType(iota.getType())));
        bind(iota.getResult(), values);
      })
      .Case<ReshapeOp, ConvertLayoutOp>([&](auto move) {
        bind(move.getResult(),
             threads->relayout(getRegisters(move.getInput()),
                               Layout::of(move.getInput().getType()),
                               Layout::of(move.getType())));
      })
      .Case([&](BlockIdOp id) {
        auto dimension = static_cast<gpu::Dimension>(id.getDimension());
        bind(id.getResult(), e.emit<gpu::BlockIdOp>(dimension).sext(indexType));
      })
      .Case([&](TicketOp ticket) {
        bind(ticket.getResult(),
             threads->takeTicket(getRegister(ticket.getCounters()),
                                 getRegister(ticket.getIndex()),
                                 getRegister(ticket.getCount())));
      })
      .Case([&](ReturnOp) { gpu::ReturnOp::create(e); })
      .Case<scf::ForOp, scf::WhileOp>([&](auto) { convertLoop(op); })
      .Case<scf::YieldOp, scf::ConditionOp, BarrierOp>(
          [&](auto) { convertStructured(op); })
      .Default([&](Operation *) { convertElementwise(op); });
}

gpu::GPUFuncOp Distributor::createFunction() {
  SmallVector<Value> arguments = toCallingOrder(kernel.getArguments());
  Type pair = VectorType::get(2, e.getI32Type());
  auto types = llvm::map_to_vector(arguments, [&](Value argument) -> Type {
    if (isBuffer(argument))
      return MemRefType::get(ShapedType::kDynamic, e.getI8Type());
    Type type = getRegisterType(getScalarType(argument.getType()));
    return type.isInteger(64) && !target.has(Native::I64) ? pair : type;
  });
  gpu::GPUFuncOp function = createKernelFunction(e, kernel.getName(), types,
                                                 *kernel.getWorkgroupSize());
  for (auto [argument, passed] :
       llvm::zip_equal(arguments, function.getArguments())) {
    Vals words{e(passed)};
    if (passed.getType() == pair)
      words = {e.emit<vector::ExtractOp>(passed, 0),
               e.emit<vector::ExtractOp>(passed, 1)};
    bind(argument, isBuffer(argument)
                       ? words[0]
                       : fromWords(words, getScalarType(argument.getType())));
  }
  return function;
}

LogicalResult Distributor::run() {
  gpu::GPUFuncOp function = createFunction();
  threads.emplace(e, function, target, *kernel.getWorkgroupSize());
  for (Operation &op : *kernel.getBody())
    convert(&op);
  return checkWorkgroupMemory(kernel, threads->getMemoryBytes(), target);
}

/// Checks that `op` is in the form that the earlier passes leave, and that the
/// target can run it.
static LogicalResult verifyReady(Operation *op, TargetAttr target) {
  if (failed(verifyExpanded(op)))
    return failure();
  if (isa<TicketOp>(op) && !target.has(Native::DeviceOrdering))
    return op->emitOpError("needs device_ordering, which the device lacks");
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
         kernel
             .walk([&](Operation *op) {
               return WalkResult(
                   failure(llvm::any_of(op->getResultTypes(), isF64)));
             })
             .wasInterrupted();
}

static LogicalResult verifyKernel(KernelOp kernel, TargetAttr target) {
  if (!kernel.getWorkgroupSize())
    return kernel.emitOpError("needs a workgroup size; run "
                              "--tile-assign-layouts first");
  if (kernel.getBody()
          ->walk([&](Operation *op) {
            return WalkResult(verifyReady(op, target));
          })
          .wasInterrupted())
    return failure();
  if (usesF64(kernel) && !target.has(Native::F64))
    return emitError(kernel.getLoc(), "this needs f64, which the device lacks");
  return success();
}

namespace {
struct DistributePass : tile::impl::DistributePassBase<DistributePass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(distribute(getOperation())))
      signalPassFailure();
  }

  LogicalResult distribute(ModuleOp module) {
    FailureOr<TargetAttr> target = TargetAttr::lookup(module);
    if (failed(target))
      return failure();
    if (target->getVectorBytes() != 0)
      return emitError(module.getLoc(), "expected a target without vectors");
    return moveKernels(module, [&](KernelOp kernel, GetModule getModule) {
      if (failed(verifyKernel(kernel, *target)))
        return gpu::GPUModuleOp();
      // A device without f64 refuses a whole module that mentions it, and a
      // module that shuffles is launched with full subgroups.
      std::string group = "kernels";
      if (!singleModule && usesF64(kernel))
        group += "_f64";
      if (!singleModule && target->getMinSubgroupSize() > 1 &&
          *kernel.getWorkgroupSize() % target->getMaxSubgroupSize() != 0)
        group += "_partial_subgroups";
      gpu::GPUModuleOp home = getModule(group);
      return succeeded(Distributor(kernel, home, *target).run())
                 ? home
                 : gpu::GPUModuleOp();
    });
  }
};
} // namespace
