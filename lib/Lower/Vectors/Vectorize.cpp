//===- Vectorize.cpp - From a tile kernel to vector code ------------------===//

#include "Lower/Kernels.h"
#include "Lower/Vectors/VectorAccess.h"
#include "Support/Bits.h"
#include "Support/Limits.h"
#include "Support/TargetPass.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace tile {
#define GEN_PASS_DEF_VECTORIZEPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;

namespace {

/// Writes a kernel again, with each tile as one flat vector.
class Vectorizer : KernelWriter {
public:
  using KernelWriter::KernelWriter;
  LogicalResult run();

private:
  Type getComponentType(Type type) override;
  Type getPassedType(Type type) override;
  Val receive(Val passed, Type type) override;
  void convert(Operation *op) override;

  void lower(memref::AllocaOp op);
  void lower(IotaOp op);
  void lower(arith::IndexCastUIOp op);
  void lower(tensor::ExtractOp op);
  void lower(ReduceOp op);
  void lower(PrefixOp op);
  void lower(TicketOp op);
  void lower(scf::IfOp op);
  void convertElementwise(Operation *op);
  Value getSlot(VectorType type);
  template <typename Op>
  VectorAccess getAccess(Op op, Type tile);
  Vals callOnLanes(Block &body, ArrayRef<Val> vectors);

  LaneFormulas formulas{e, [this](Value scalar) { return get(scalar); }};
  DenseMap<Type, Value> slots;
  Value memory;
  int64_t memoryBytes = 0;
};

} // namespace

Type Vectorizer::getComponentType(Type type) {
  if (auto tile = dyn_cast<RankedTensorType>(type))
    return VectorType::get(tile.getNumElements(), tile.getElementType());
  if (auto memref = dyn_cast<MemRefType>(type))
    return memref.clone(getStoredType(memref.getElementType()));
  return type;
}

/// Each scalar is passed in 64 bits.
Type Vectorizer::getPassedType(Type type) {
  return isa<MemRefType>(type) ? getComponentType(type) : e.getI64Type();
}

Val Vectorizer::receive(Val passed, Type type) {
  return type.isIndex() ? passed.sext(type) : fromBits(passed, type);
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
void Vectorizer::lower(memref::AllocaOp op) {
  auto type = cast<MemRefType>(getComponentType(op.getType()));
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

void Vectorizer::lower(IotaOp op) {
  ArrayRef<int64_t> shape = op.getType().getShape();
  auto type = cast<VectorType>(getComponentType(op.getType()));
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

/// Indices that count up are narrowed before they fill the lanes.
void Vectorizer::lower(arith::IndexCastUIOp op) {
  std::optional<Strided> indices =
      isTile(op) ? formulas.getIndices(op.getIn()) : std::nullopt;
  if (!indices || indices->strides.size() != 1 || !indices->strides[0].is(1) ||
      !getElementTypeOrSelf(op).isInteger(32))
    return convertElementwise(op);
  Val steps = e.emit<arith::ConstantOp>(e.getI32VectorAttr(
      llvm::to_vector(llvm::seq<int32_t>(countElements(op)))));
  bind(op.getResult(), steps + indices->base.zext(e.getI32Type()));
}

void Vectorizer::lower(tensor::ExtractOp op) {
  Val lane = getFlatIndex(e, getAll(op.getIndices()), getShape(op.getTensor()));
  bind(op.getResult(),
       e.emit<vector::ExtractOp>(
           get(op.getTensor()),
           getAsOpFoldResult(Value(lane.zext(e.getIndexType())))));
}

/// Merges the upper half of an axis onto the lower, until it is gone.
void Vectorizer::lower(ReduceOp op) {
  ArrayRef<int64_t> shape = op.getInputType().getShape();
  int64_t lanes = computeProduct(shape);
  Vals state = getAll(op.getInputs());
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
          halves.push_back(pickLanes(part, picked));
      }
      state = callOnLanes(op.getBody().front(), halves);
    }
  }
  bind(op.getResults(), state);
}

/// In each round, the later half of every block takes the earlier half's total.
/// So the first rounds stay within a register's own lanes of 16 bytes.
void Vectorizer::lower(PrefixOp op) {
  ArrayRef<int64_t> shape = op.getInputType().getShape();
  int64_t lanes = computeProduct(shape), extent = shape[op.getAxis()],
          stride = computeStrides(shape)[op.getAxis()];
  int64_t flip = op.getReverse() ? extent - 1 : 0;
  Vals state = getAll(op.getInputs()), identity = getIdentity(op.getIdentity());
  auto getRank = [&](int64_t lane) { return (lane / stride % extent) ^ flip; };
  auto findLane = [&](int64_t lane, int64_t rank) {
    return lane + ((rank ^ flip) - lane / stride % extent) * stride;
  };
  // `from` gives the rank that a rank takes, or -1 for the identity.
  auto move = [&](auto from) {
    auto places = llvm::map_to_vector(llvm::seq(lanes), [&](int64_t lane) {
      int64_t rank = from(getRank(lane));
      return rank < 0 ? lanes + lane : findLane(lane, rank);
    });
    Vals moved;
    for (auto [part, neutral] : llvm::zip_equal(state, identity))
      moved.push_back(e.emit<vector::ShuffleOp>(
          part, e.splat(neutral, part.getType()), places));
    return moved;
  };
  for (int64_t half = 1; half < extent; half *= 2) {
    Vals both = move([&](int64_t rank) {
      return rank & half ? rank / half * half - 1 : -1;
    });
    both.append(state);
    state = callOnLanes(op.getBody().front(), both);
  }
  auto lasts = llvm::filter_to_vector(llvm::seq(lanes), [&](int64_t lane) {
    return getRank(lane) == extent - 1;
  });
  for (auto [total, part] : llvm::zip_equal(op.getTotals(), state))
    bind(total, pickLanes(part, lasts));
  bind(op.getPrefixes(),
       op.getExclusive() ? move([](int64_t rank) { return rank - 1; }) : state);
}

/// An atomic update acquires and releases.
void Vectorizer::lower(TicketOp op) {
  Value counters = get(op.getCounters()), index = get(op.getIndex());
  Val before = e.emit<memref::AtomicRMWOp>(arith::AtomicRMWKind::addi, e.i32(1),
                                           counters, ValueRange{index});
  Val isLast = eq(before.zext(e.getIndexType()) + 1, get(op.getCount()));
  e.when(isLast,
         [&] { memref::StoreOp::create(e, e.i32(0), counters, index); });
  bind(op.getResult(), isLast);
}

template <typename Op>
VectorAccess Vectorizer::getAccess(Op op, Type tile) {
  auto type = cast<ShapedType>(tile);
  auto indices = cast<ShapedType>(op.getIndices().getType());
  return {get(op.getMemref()),
          type.getElementType(),
          indices.getShape(),
          type.getNumElements() / indices.getNumElements(),
          get(op.getIndices()),
          op.getMask() ? get(op.getMask()) : Val(),
          formulas.getIndices(op.getIndices()),
          formulas.getMask(op.getMask()),
          [this](VectorType vector) { return getSlot(vector); }};
}

/// All the lanes run a region together, unless it has a loop.
Vals Vectorizer::callOnLanes(Block &body, ArrayRef<Val> vectors) {
  auto like = cast<VectorType>(vectors[0].getType());
  if (!containsOp(&body, llvm::IsaPred<LoopLikeOpInterface>))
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
void Vectorizer::lower(scf::IfOp op) {
  Operation *scope = getScalarScope(op);
  if (!scope ||
      !isa<VectorType>(get(scope->getRegion(0).getArgument(0)).getType()))
    return convertStructured(op);
  if (op.getNumResults() != 0)
    computeBothSides(op);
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

/// The one value of all its lanes, or null.
static Val getUniform(Val lanes) {
  Emitter &e = lanes.getEmitter();
  if (!isa<VectorType>(lanes.getType()))
    return lanes;
  if (SplatElementsAttr splat; matchPattern(Value(lanes), m_Constant(&splat)))
    return e.emit<arith::ConstantOp>(splat.getSplatValue<TypedAttr>());
  if (auto broadcast = Value(lanes).getDefiningOp<vector::BroadcastOp>())
    return getUniform(e(broadcast.getSource()));
  auto shuffle = Value(lanes).getDefiningOp<vector::ShuffleOp>();
  if (shuffle && shuffle.getV1VectorType().getNumElements() == 1 &&
      shuffle.getV1() == shuffle.getV2())
    return e.emit<vector::ExtractOp>(shuffle.getV1(), int64_t{0});
  return {};
}

/// What is the same in every lane is computed once. A wide mask would take
/// several instructions to unpack for each register that it selects.
void Vectorizer::convertElementwise(Operation *op) {
  Vals operands = getAll(op->getOperands());
  Vals scalars = llvm::map_to_vector<4>(operands, getUniform);
  const Val *widest = llvm::find_if(
      operands, [](Val operand) { return isa<VectorType>(operand.getType()); });
  Val like = widest == operands.end() ? Val() : *widest;
  bool isUniform = llvm::all_of(scalars, [](Val x) { return bool(x); });
  SmallVector<Type> types;
  for (Type type : op->getResultTypes()) {
    type = getElementTypeOrSelf(type);
    types.push_back(isUniform ? type : like.withElements(type));
  }
  for (Val &operand : operands)
    operand = like ? e.splat(operand, like.getType()) : operand;
  if (isUniform)
    operands = scalars;
  else if (isa<arith::SelectOp>(op) && scalars[0])
    operands[0] = scalars[0];
  if (isDivision(op))
    operands[1] = guardDivisor(op, operands[0], operands[1]);
  Vals results = rebuild(op, operands, types);
  for (Val &result : results)
    result = like ? e.splat(result, like.getType()) : result;
  bind(op->getResults(), results);
}

void Vectorizer::convert(Operation *op) {
  e.setLoc(op->getLoc());
  formulas.visit(op);
  TypeSwitch<Operation *>(op)
      .Case<memref::AllocaOp, IotaOp, arith::IndexCastUIOp, tensor::ExtractOp,
            ReduceOp, PrefixOp, TicketOp, scf::IfOp>(
          [&](auto typed) { lower(typed); })
      .Case([&](arith::ConstantOp constant) {
        TypedAttr value = constant.getValue();
        if (auto elements = dyn_cast<DenseElementsAttr>(value))
          value = elements.reshape(
              cast<VectorType>(getComponentType(value.getType())));
        bind(constant.getResult(), e.emit<arith::ConstantOp>(value));
      })
      .Case([&](tensor::SplatOp splat) {
        bind(splat.getResult(),
             e.splat(get(splat.getInput()), getComponentType(splat.getType())));
      })
      .Case([&](BroadcastOp broadcast) {
        Value input = broadcast.getInput();
        auto lanes = traceBroadcast(getShape(input), getShape(broadcast));
        bind(broadcast.getResult(), pickLanes(get(input), lanes));
      })
      .Case([&](TransposeOp transpose) {
        Value input = transpose.getInput();
        auto lanes =
            traceTranspose(getShape(input), transpose.getPermutation());
        bind(transpose.getResult(), pickLanes(get(input), lanes));
      })
      .Case([&](ClaimOp claim) {
        bind(claim.getResult(),
             e.emit<memref::AtomicRMWOp>(
                 arith::AtomicRMWKind::addi, get(claim.getCount()),
                 get(claim.getCounters()), ValueRange{get(claim.getIndex())}));
      })
      .Case<ReshapeOp, ConvertLayoutOp>(
          [&](auto move) { bind(move.getResult(), get(move.getInput())); })
      .Case([&](MapOp map) {
        bind(map.getResults(),
             callOnLanes(map.getBody().front(), getAll(map.getInputs())));
      })
      .Case([&](GatherOp gather) {
        bind(gather.getResult(), getAccess(gather, gather.getType()).load());
      })
      .Case([&](ScatterOp scatter) {
        VectorAccess access = getAccess(scatter, scatter.getValue().getType());
        Val tile = get(scatter.getValue());
        scatter.getAdds() ? access.add(tile) : access.store(tile);
      })
      .Case([&](AwaitOp await) {
        bind(await.getResult(), getAccess(await, await.getType()).await());
      })
      .Case([&](PublishOp publish) {
        getAccess(publish, publish.getValue().getType())
            .publish(get(publish.getValue()));
      })
      .Case([&](BlockIdOp id) {
        auto dimension = static_cast<gpu::Dimension>(id.getDimension());
        bind(id.getResult(), e.emit<gpu::BlockIdOp>(dimension));
      })
      .Case([&](BarrierOp) {})
      .Case([&](ReturnOp) { gpu::ReturnOp::create(e); })
      .Case<scf::ForOp, scf::WhileOp, scf::YieldOp, scf::ConditionOp>(
          [&](auto) { convertStructured(op); })
      .Default([&](Operation *) { convertElementwise(op); });
}

LogicalResult Vectorizer::run() {
  createFunction(/*workgroupSize=*/1);
  for (Operation &op : *kernel.getBody())
    convert(&op);
  return checkWorkgroupMemory(memoryBytes);
}

static LogicalResult verifyVectorizable(Operation *op) {
  if (isWorkgroupArray(op))
    return success();
  if (isa<ClusterBarrierOp>(op))
    return op->emitOpError("needs clusters, which the device lacks");
  if (!isa<memref::PrefetchOp>(op) && failed(verifyExpanded(op)))
    return failure();
  if (needsSplitting(op))
    return op->emitOpError("doesn't fit in a vector; run --tile-split-tiles "
                           "first");
  return success();
}

namespace {
struct VectorizePass
    : TargetPass<tile::impl::VectorizePassBase<VectorizePass>> {
  LogicalResult runFor(TargetAttr target) override {
    ModuleOp module = getOperation();
    if (target.hasThreads())
      return emitError(module.getLoc(), "expected a target with vectors");
    return moveKernels(
        module, /*singleModule=*/true, [&](KernelOp kernel, auto home) {
          if (failed(tryEachOp(kernel.getBody(), verifyVectorizable)))
            return failure();
          return Vectorizer(kernel, home, target).run();
        });
  }
};
} // namespace
