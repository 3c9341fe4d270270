//===- Vectorize.cpp - From a tile kernel to vector code ------------------===//

#include "Lower/Kernels.h"
#include "Lower/Vectors/VectorAccess.h"
#include "Support/Bits.h"
#include "Support/Limits.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "tile/Conversion/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

namespace tile {
#define GEN_PASS_DEF_VECTORIZEPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;

namespace {

Type convertType(Type type) {
  if (auto tile = dyn_cast<RankedTensorType>(type))
    return VectorType::get(tile.getNumElements(), tile.getElementType());
  if (auto memref = dyn_cast<MemRefType>(type))
    return memref.clone(getStoredType(memref.getElementType()));
  return type;
}

/// Writes a kernel again, with each tile as one flat vector.
class Vectorizer {
public:
  Vectorizer(KernelOp kernel, gpu::GPUModuleOp module)
      : kernel(kernel),
        e(kernel.getLoc(), OpBuilder::atBlockEnd(module.getBody())),
        formulas(e, [this](Value scalar) { return get(scalar); }) {}
  /// Gives the bytes of workgroup memory.
  int64_t run();

private:
  Val get(Value value) { return e(values.lookup(value)); }
  Vals get(ValueRange range);
  void bind(ValueRange range, ArrayRef<Val> converted);
  Value getSlot(VectorType type);

  void createFunction();
  void convert(Operation *op);
  void convertAlloca(memref::AllocaOp op);
  void convertIota(IotaOp op);
  void convertExtract(tensor::ExtractOp op);
  void convertReduce(ReduceOp op);
  void convertTicket(TicketOp op);
  template <typename Op>
  void withAccess(Op op, Type tile,
                  function_ref<void(const VectorAccess &)> use);
  void convertIf(scf::IfOp op);
  void convertStructured(Operation *op);
  void convertElementwise(Operation *op);
  Vals call(Block &body, ArrayRef<Val> arguments);
  Vals callOnLanes(Block &body, ArrayRef<Val> vectors);

  KernelOp kernel;
  Emitter e;
  Formulas formulas;
  IRMapping values;
  gpu::GPUFuncOp function;
  DenseMap<Type, Value> slots;
  Value memory;
  int64_t memoryBytes = 0;
};

} // namespace

Vals Vectorizer::get(ValueRange range) {
  return llvm::map_to_vector<4>(range, [&](Value value) { return get(value); });
}

void Vectorizer::bind(ValueRange range, ArrayRef<Val> converted) {
  values.map(range, toValues(converted));
}

Value Vectorizer::getSlot(VectorType type) {
  Value &slot = slots[type];
  if (!slot) {
    auto entry = OpBuilder::atBlockBegin(&function.front());
    slot = memref::AllocaOp::create(
        entry, kernel.getLoc(),
        MemRefType::get(type.getShape(), type.getElementType()));
  }
  return slot;
}

/// It may be too large for a stack, so it goes in workgroup memory.
void Vectorizer::convertAlloca(memref::AllocaOp op) {
  auto type = cast<MemRefType>(convertType(op.getType()));
  auto getBytes = [&] { return MemRefType::get(memoryBytes, e.getI8Type()); };
  Val offset = e.index(memoryBytes);
  memoryBytes += llvm::alignTo(type.getNumElements() *
                                   getStorageBytes(type.getElementType()),
                               kCacheLineBytes);
  if (!memory)
    memory = function.addWorkgroupAttribution(getBytes(), kernel.getLoc());
  memory.setType(getBytes());
  bind(op.getResult(),
       e.emit<memref::ViewOp>(type, memory, offset, ValueRange()));
}

void Vectorizer::convertIota(IotaOp op) {
  ArrayRef<int64_t> shape = op.getType().getShape();
  auto type = cast<VectorType>(convertType(op.getType()));
  SmallVector<int64_t> strides = computeStrides(shape);
  SmallVector<Attribute> elements;
  for (int64_t lane : llvm::seq(type.getNumElements())) {
    std::optional<uint64_t> axis = op.getAxis();
    int64_t value = axis ? lane / strides[*axis] % shape[*axis] : lane;
    elements.push_back(e.getIndexAttr(value));
  }
  Val indices = e.emit<arith::ConstantOp>(
      DenseElementsAttr::get(type.clone(e.getIndexType()), elements));
  bind(op.getResult(), indices.zext(type.getElementType()));
}

void Vectorizer::convertExtract(tensor::ExtractOp op) {
  Val lane = getFlatIndex(e, get(op.getIndices()),
                          op.getTensor().getType().getShape());
  bind(op.getResult(),
       e.emit<vector::ExtractOp>(
           get(op.getTensor()),
           getAsOpFoldResult(Value(lane.zext(e.getIndexType())))));
}

/// Merges the upper half of an axis onto the lower, until it is gone.
void Vectorizer::convertReduce(ReduceOp op) {
  ArrayRef<int64_t> shape = op.getInputType().getShape();
  int64_t lanes = computeProduct(shape);
  Vals state = get(op.getInputs());
  for (auto [isReduced, extent, stride] :
       llvm::zip_equal(op.getReducedAxes(), shape, computeStrides(shape))) {
    for (int64_t half = extent * stride / 2; isReduced && half >= stride;
         half /= 2) {
      lanes /= 2;
      Vals halves;
      for (int64_t side : {int64_t{0}, half}) {
        auto picked = llvm::map_to_vector(llvm::seq(lanes), [&](int64_t lane) {
          return lane / half * 2 * half + lane % half + side;
        });
        for (Val part : state)
          halves.push_back(e.emit<vector::ShuffleOp>(part, part, picked));
      }
      state = callOnLanes(op.getBody().front(), halves);
    }
  }
  bind(op.getResults(), state);
}

/// An atomic update acquires and releases.
void Vectorizer::convertTicket(TicketOp op) {
  Value counters = get(op.getCounters()), index = get(op.getIndex());
  Val before = e.emit<memref::AtomicRMWOp>(arith::AtomicRMWKind::addi, e.i32(1),
                                           counters, ValueRange{index});
  Val isLast = eq(before.zext(e.getIndexType()) + 1, get(op.getCount()));
  e.when(isLast,
         [&] { memref::StoreOp::create(e, e.i32(0), counters, index); });
  bind(op.getResult(), isLast);
}

template <typename Op>
void Vectorizer::withAccess(Op op, Type tile,
                            function_ref<void(const VectorAccess &)> use) {
  auto type = cast<ShapedType>(tile);
  auto indices = cast<ShapedType>(op.getIndices().getType());
  use({get(op.getMemref()), type.getElementType(), indices.getShape(),
       type.getNumElements() / indices.getNumElements(), get(op.getIndices()),
       op.getMask() ? get(op.getMask()) : Val(),
       formulas.getIndices(op.getIndices()), formulas.getMask(op.getMask()),
       [&](VectorType vector) { return getSlot(vector); }});
}

/// Converts a copy of a scalar region in place, and gives what it yields.
Vals Vectorizer::call(Block &body, ArrayRef<Val> arguments) {
  bind(body.getArguments(), arguments);
  for (Operation &op : body.without_terminator())
    convert(&op);
  return get(body.getTerminator()->getOperands());
}

/// All the lanes run a region together, unless it has a loop.
Vals Vectorizer::callOnLanes(Block &body, ArrayRef<Val> vectors) {
  auto like = cast<VectorType>(vectors[0].getType());
  WalkResult loops =
      body.walk([](LoopLikeOpInterface) { return WalkResult::interrupt(); });
  if (!loops.wasInterrupted())
    return llvm::map_to_vector<4>(
        call(body, vectors), [&](Val result) { return e.splat(result, like); });

  Vals zeros;
  for (Type type : body.getTerminator()->getOperandTypes())
    zeros.push_back(e.emit<arith::ConstantOp>(e.getZeroAttr(like.clone(type))));
  return e.loop(e.index(0), e.index(like.getNumElements()), 1, zeros,
                [&](Val lane, Vals results) {
                  OpFoldResult place = Value(lane);
                  Vals scalars = llvm::map_to_vector<4>(vectors, [&](Val all) {
                    return e.emit<vector::ExtractOp>(all, place);
                  });
                  for (auto [all, one] :
                       llvm::zip_equal(results, call(body, scalars)))
                    all = e.emit<vector::InsertOp>(one, all, place);
                  return results;
                });
}

/// The lanes of a region may disagree, so both sides are computed.
void Vectorizer::convertIf(scf::IfOp op) {
  Operation *scope = op->getParentOfType<ReduceOp>();
  scope = scope ? scope : op->getParentOfType<MapOp>();
  if (!scope ||
      !isa<VectorType>(get(scope->getRegion(0).getArgument(0)).getType()))
    return convertStructured(op);
  if (op.getNumResults() == 0)
    return;
  Vals results = call(*op.thenBlock(), {}), others = call(*op.elseBlock(), {});
  for (auto [result, other] : llvm::zip_equal(results, others))
    result = select(get(op.getCondition()), result, other);
  bind(op.getResults(), results);
}

void Vectorizer::convertStructured(Operation *op) {
  Operation *copy = e.cloneWithoutRegions(*op, values);
  for (Value result : copy->getResults())
    result.setType(convertType(result.getType()));
  OpBuilder::InsertionGuard guard(e);
  for (auto [from, to] :
       llvm::zip_equal(op->getRegions(), copy->getRegions())) {
    if (from.empty())
      continue;
    Block *block = e.createBlock(&to);
    for (Value argument : from.getArguments())
      values.map(argument, block->addArgument(convertType(argument.getType()),
                                              argument.getLoc()));
    for (Operation &nested : from.front())
      convert(&nested);
  }
}

/// What the processor would trap on is divided by 1 instead. Spare lanes hold
/// anything, and so does the side of a branch that isn't taken.
static Val guardDivisor(Operation *op, Val dividend, Val divisor) {
  Val traps = eq(divisor, 0);
  if (readsSigned(op)) {
    int64_t lowest = llvm::minIntN(
        divisor.getElementType().isIndex() ? 64 : divisor.getWidth());
    Val overflows = eq(dividend, lowest);
    traps = traps | (overflows & eq(divisor, -1));
  }
  return select(traps, 1, divisor);
}

void Vectorizer::convertElementwise(Operation *op) {
  Vals operands = get(op->getOperands());
  SmallVector<Type> types(op->getResultTypes());
  const Val *widest = llvm::find_if(
      operands, [](Val operand) { return isa<VectorType>(operand.getType()); });
  if (widest != operands.end()) {
    Val like = *widest;
    for (Type &type : types)
      type = like.withElements(getElementTypeOrSelf(type));
    for (Val &operand : operands)
      operand = e.splat(operand, like.getType());
  }
  if (isDivision(op))
    operands[1] = guardDivisor(op, operands[0], operands[1]);
  OperationState state(op->getLoc(), op->getName(), toValues(operands), types);
  state.propertiesAttr = op->getPropertiesAsAttribute();
  values.map(op->getResults(), e.OpBuilder::create(state)->getResults());
}

void Vectorizer::convert(Operation *op) {
  e.setLoc(op->getLoc());
  formulas.visit(op);
  TypeSwitch<Operation *>(op)
      .Case([&](arith::ConstantOp constant) {
        TypedAttr value = constant.getValue();
        if (auto elements = dyn_cast<DenseElementsAttr>(value))
          value =
              elements.reshape(cast<VectorType>(convertType(value.getType())));
        bind(constant.getResult(), e.emit<arith::ConstantOp>(value));
      })
      .Case([&](tensor::SplatOp splat) {
        bind(splat.getResult(),
             e.splat(get(splat.getInput()), convertType(splat.getType())));
      })
      .Case([&](IotaOp iota) { convertIota(iota); })
      .Case([&](BroadcastOp stretch) {
        bind(stretch.getResult(),
             broadcast(get(stretch.getInput()),
                       stretch.getInput().getType().getShape(),
                       stretch.getType().getShape()));
      })
      .Case([&](TransposeOp transpose) {
        ArrayRef<int64_t> from = transpose.getInput().getType().getShape();
        bind(transpose.getResult(),
             rearrange(get(transpose.getInput()),
                       transpose.getType().getShape(),
                       applyPermutation(computeStrides(from),
                                        transpose.getPermutation())));
      })
      .Case([&](tensor::ExtractOp extract) { convertExtract(extract); })
      .Case([&](ClaimOp claim) {
        bind(claim.getResult(),
             e.emit<memref::AtomicRMWOp>(
                 arith::AtomicRMWKind::addi, get(claim.getCount()),
                 get(claim.getCounters()), ValueRange{get(claim.getIndex())}));
      })
      .Case<ReshapeOp, ConvertLayoutOp>(
          [&](auto move) { bind(move.getResult(), get(move.getInput())); })
      .Case([&](ReduceOp reduce) { convertReduce(reduce); })
      .Case([&](MapOp map) {
        bind(map.getResults(),
             callOnLanes(map.getBody().front(), get(map.getInputs())));
      })
      .Case([&](GatherOp gather) {
        withAccess(gather, gather.getType(), [&](const VectorAccess &access) {
          bind(gather.getResult(), access.load());
        });
      })
      .Case([&](ScatterOp scatter) {
        withAccess(scatter, scatter.getValue().getType(),
                   [&](const VectorAccess &access) {
                     Val tile = get(scatter.getValue());
                     scatter.getAdds() ? access.add(tile) : access.store(tile);
                   });
      })
      .Case([&](memref::AllocaOp alloca) { convertAlloca(alloca); })
      .Case([&](TicketOp ticket) { convertTicket(ticket); })
      .Case([&](BlockIdOp id) {
        auto dimension = static_cast<gpu::Dimension>(id.getDimension());
        bind(id.getResult(), e.emit<gpu::BlockIdOp>(dimension));
      })
      .Case([&](BarrierOp) {})
      .Case([&](ReturnOp) { gpu::ReturnOp::create(e); })
      .Case([&](scf::IfOp branch) { convertIf(branch); })
      .Case<scf::ForOp, scf::WhileOp, scf::YieldOp, scf::ConditionOp>(
          [&](auto) { convertStructured(op); })
      .Default([&](Operation *) { convertElementwise(op); });
}

/// Each scalar is passed in 64 bits.
void Vectorizer::createFunction() {
  SmallVector<Value> arguments = toCallingOrder(kernel.getArguments());
  auto types = llvm::map_to_vector(arguments, [&](Value argument) {
    return isa<MemRefType>(argument.getType()) ? convertType(argument.getType())
                                               : e.getI64Type();
  });
  function = createKernelFunction(e, kernel.getName(), types, 1);
  for (auto [argument, passed] :
       llvm::zip_equal(arguments, e(ValueRange(function.getArguments())))) {
    Type type = argument.getType();
    bind(argument, isa<MemRefType>(type) ? passed
                   : type.isIndex()      ? passed.sext(type)
                                         : fromBits(passed, type));
  }
}

int64_t Vectorizer::run() {
  createFunction();
  for (Operation &op : *kernel.getBody())
    convert(&op);
  return memoryBytes;
}

static LogicalResult verifyReady(Operation *op) {
  if (auto alloca = dyn_cast<memref::AllocaOp>(op)) {
    MemRefType type = alloca.getType();
    if (type.getRank() == 1 && type.hasStaticShape() &&
        type.getNumElements() <= 2 * kMaxTileElements &&
        type.getLayout().isIdentity() && !type.getMemorySpace() &&
        isScalarElementType(type.getElementType()))
      return success();
  }
  if (!isa<memref::PrefetchOp>(op) && failed(verifyExpanded(op)))
    return failure();
  if (needsSplitting(op))
    return op->emitOpError("doesn't fit in a vector; run --tile-split-tiles "
                           "first");
  return success();
}

namespace {
struct VectorizePass : tile::impl::VectorizePassBase<VectorizePass> {
  void runOnOperation() override {
    if (failed(vectorize(getOperation())))
      signalPassFailure();
  }

  static LogicalResult vectorize(ModuleOp module) {
    FailureOr<TargetAttr> target = TargetAttr::lookup(module);
    if (failed(target))
      return failure();
    if (target->getVectorBytes() == 0)
      return emitError(module.getLoc(), "expected a target with vectors");
    return moveKernels(module, [&](KernelOp kernel, GetModule getModule) {
      if (kernel.getBody()
              ->walk([&](Operation *op) { return WalkResult(verifyReady(op)); })
              .wasInterrupted())
        return gpu::GPUModuleOp();
      gpu::GPUModuleOp home = getModule("kernels");
      int64_t bytes = Vectorizer(kernel, home).run();
      return succeeded(checkWorkgroupMemory(kernel, bytes, *target))
                 ? home
                 : gpu::GPUModuleOp();
    });
  }
};
} // namespace
