//===- ConvertToSPIRV.cpp - From thread code to SPIR-V --------------------===//
//
// The interface and the ops that touch it are lowered here, and the rest by
// upstream's patterns.
//
//===----------------------------------------------------------------------===//

#include "Emulate/Words.h"
#include "Support/TargetPass.h"
#include "mlir/Conversion/ArithToSPIRV/ArithToSPIRV.h"
#include "mlir/Conversion/FuncToSPIRV/FuncToSPIRV.h"
#include "mlir/Conversion/MathToSPIRV/MathToSPIRV.h"
#include "mlir/Conversion/SCFToSPIRV/SCFToSPIRV.h"
#include "mlir/Conversion/UBToSPIRV/UBToSPIRV.h"
#include "mlir/Conversion/VectorToSPIRV/VectorToSPIRV.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Dialect/SPIRV/Transforms/SPIRVConversion.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace tile {
#define GEN_PASS_DEF_CONVERTTOSPIRVPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;
using spirv::BuiltIn;
using spirv::Capability;
using spirv::MemorySemantics;
using spirv::Scope;
using spirv::StorageClass;

namespace {

/// What the kernels of one module have in common.
struct ModuleState {
  spirv::ModuleOp module;
  SetVector<Capability> capabilities;
  DenseMap<BuiltIn, spirv::GlobalVariableOp> builtIns;
  /// Vulkan promises where a thread is in its subgroup, but not how that
  /// relates to its local index. So code that shuffles numbers its threads by
  /// subgroup.
  bool shuffles = false;
  /// Every kernel uses the same array, since validators count all of a module's
  /// workgroup variables against each of its entry points.
  spirv::GlobalVariableOp workgroupMemory;
  int64_t workgroupWords = 0;
  int numVariables = 0;
};

class KernelLowering {
public:
  KernelLowering(gpu::GPUFuncOp source, ModuleState &state)
      : source(source), state(state),
        b(source.getLoc(), OpBuilder::atBlockEnd(state.module.getBody())),
        i32(b.getI32Type()) {}
  spirv::FuncOp run();

private:
  Value constant(int32_t value) {
    return spirv::ConstantOp::create(b, i32, b.getI32IntegerAttr(value));
  }
  spirv::GlobalVariableOp addVariable(Type pointee, StorageClass storage);
  spirv::GlobalVariableOp addBinding(ArrayRef<Type> members,
                                     StorageClass storage, unsigned binding);
  Value loadBuiltIn(BuiltIn builtIn, Type type);
  Value getThreadId();
  Value getPointer(Value buffer, Value index, Type type);
  void loadScalars();
  Value lowerRead(ReadOp op);
  void lowerWrite(WriteOp op);
  Value getAtomicPointer(Operation *access);
  Value lowerAtomic(AtomicOp op);
  void lowerExchange(CompareExchangeOp op);
  void lower(Operation *op);

  gpu::GPUFuncOp source;
  ModuleState &state;
  ImplicitLocOpBuilder b;
  Type i32;
  /// One variable for each type that a buffer is accessed as.
  DenseMap<std::pair<Value, Type>, spirv::GlobalVariableOp> views;
  /// The buffers whose plain accesses must get past a workgroup's cache.
  DenseSet<Value> coherent;
  /// Whether buffers carry data between workgroups.
  bool ordersDevice = false;
  SetVector<Attribute> interface;
};

} // namespace

spirv::GlobalVariableOp KernelLowering::addVariable(Type pointee,
                                                    StorageClass storage) {
  auto top = OpBuilder::atBlockBegin(state.module.getBody());
  return spirv::GlobalVariableOp::create(
      top, b.getLoc(), spirv::PointerType::get(pointee, storage),
      "variable." + std::to_string(state.numVariables++), FlatSymbolRefAttr());
}

/// A block whose members are 4 bytes apart.
spirv::GlobalVariableOp KernelLowering::addBinding(ArrayRef<Type> members,
                                                   StorageClass storage,
                                                   unsigned binding) {
  SmallVector<uint32_t> offsets;
  for (size_t i = 0; i < members.size(); ++i)
    offsets.push_back(i * 4);
  auto variable =
      addVariable(spirv::StructType::get(members, offsets), storage);
  variable.setDescriptorSet(0);
  variable.setBinding(binding);
  return variable;
}

Value KernelLowering::loadBuiltIn(BuiltIn builtIn, Type type) {
  spirv::GlobalVariableOp &variable = state.builtIns[builtIn];
  if (!variable) {
    variable = addVariable(type, StorageClass::Input);
    variable->setAttr("built_in", b.getStringAttr(stringifyBuiltIn(builtIn)));
  }
  interface.insert(SymbolRefAttr::get(variable));
  return spirv::LoadOp::create(b, spirv::AddressOfOp::create(b, variable));
}

Value KernelLowering::getThreadId() {
  if (!state.shuffles)
    return loadBuiltIn(BuiltIn::LocalInvocationIndex, i32);
  Value subgroup = loadBuiltIn(BuiltIn::SubgroupId, i32);
  Value size = loadBuiltIn(BuiltIn::SubgroupSize, i32);
  Value lane = loadBuiltIn(BuiltIn::SubgroupLocalInvocationId, i32);
  return spirv::IAddOp::create(b, spirv::IMulOp::create(b, subgroup, size),
                               lane);
}

Value KernelLowering::getPointer(Value buffer, Value index, Type type) {
  unsigned number = cast<BlockArgument>(buffer).getArgNumber();
  int64_t bytes = getStorageBytes(type);
  if (number >= source.getNumArguments()) {
    if (!state.workgroupMemory)
      state.workgroupMemory =
          addVariable(spirv::ArrayType::get(i32, state.workgroupWords),
                      StorageClass::Workgroup);
    return spirv::AccessChainOp::create(
        b, spirv::AddressOfOp::create(b, state.workgroupMemory), index);
  }
  spirv::GlobalVariableOp &variable = views[{buffer, type}];
  if (!variable) {
    variable = addBinding({spirv::RuntimeArrayType::get(type, bytes)},
                          StorageClass::StorageBuffer, number);
    variable->setAttr("aliased", b.getUnitAttr());
    if (coherent.contains(buffer))
      variable->setAttr("coherent", b.getUnitAttr());
  }
  if (bytes < 4)
    state.capabilities.insert(bytes == 1
                                  ? Capability::StorageBuffer8BitAccess
                                  : Capability::StorageBuffer16BitAccess);
  Value block = spirv::AddressOfOp::create(b, variable);
  return spirv::AccessChainOp::create(b, block, ValueRange{constant(0), index});
}

void KernelLowering::loadScalars() {
  ArrayRef<BlockArgument> arguments =
      source.getArguments().take_front(source.getNumArguments());
  ArrayRef<BlockArgument> scalars = arguments.drop_while(
      [](Value argument) { return isa<MemRefType>(argument.getType()); });
  int64_t numWords = 0;
  for (Value scalar : scalars)
    numWords += getStorageBytes(scalar.getType()) / 4;
  if (numWords == 0)
    return;
  Value block = spirv::AddressOfOp::create(
      b, addBinding(SmallVector<Type>(numWords, i32), StorageClass::Uniform,
                    arguments.size() - scalars.size()));
  int32_t next = 0;
  auto loadWord = [&]() -> Value {
    return spirv::LoadOp::create(
        b, spirv::AccessChainOp::create(b, block, constant(next++)));
  };
  for (Value scalar : scalars) {
    Value value = loadWord();
    if (scalar.getType() != i32)
      value = spirv::CompositeConstructOp::create(
          b, VectorType::get(2, i32), ValueRange{value, loadWord()});
    if (scalar.getType() != value.getType())
      value = spirv::BitcastOp::create(b, scalar.getType(), value);
    scalar.replaceAllUsesWith(value);
  }
}

// With only the storage capabilities, a narrow value can do nothing but be
// converted. The `arith` casts around it become masks.
Value KernelLowering::lowerRead(ReadOp op) {
  Value value = spirv::LoadOp::create(
      b, getPointer(op.getBuffer(), op.getIndex(), op.getType()));
  if (getStorageBytes(op.getType()) >= 4)
    return value;
  return arith::TruncIOp::create(b, op.getType(),
                                 spirv::UConvertOp::create(b, i32, value));
}

void KernelLowering::lowerWrite(WriteOp op) {
  Value value = op.getValue();
  Type type = value.getType();
  if (getStorageBytes(type) < 4)
    value = spirv::UConvertOp::create(b, type,
                                      arith::ExtUIOp::create(b, i32, value));
  spirv::StoreOp::create(b, getPointer(op.getBuffer(), op.getIndex(), type),
                         value);
}

Value KernelLowering::getAtomicPointer(Operation *access) {
  Type type = getAccessType(access);
  if (type != i32)
    state.capabilities.insert(Capability::Int64Atomics);
  return getPointer(getBuffer(access), access->getOperands().back(), type);
}

void KernelLowering::lowerExchange(CompareExchangeOp op) {
  Value found = spirv::AtomicCompareExchangeOp::create(
      b, getAtomicPointer(op), Scope::Device, MemorySemantics::None,
      MemorySemantics::None, op.getDesired(), op.getExpected());
  op->replaceAllUsesWith(
      ValueRange{found, spirv::IEqualOp::create(b, found, op.getExpected())});
}

Value KernelLowering::lowerAtomic(AtomicOp op) {
  Value pointer = getAtomicPointer(op);
  MemorySemantics semantics =
      op.getOrdered()
          ? MemorySemantics::AcquireRelease | MemorySemantics::UniformMemory
          : MemorySemantics::None;
  auto build = [&]<typename Op>() -> Value {
    return Op::create(b, i32, pointer, Scope::Device, semantics, op.getValue());
  };
  if (op.getKind() == AtomicKind::Add)
    return build.operator()<spirv::AtomicIAddOp>();
  return op.getKind() == AtomicKind::And
             ? build.operator()<spirv::AtomicAndOp>()
             : build.operator()<spirv::AtomicOrOp>();
}

void KernelLowering::lower(Operation *op) {
  b.setLoc(op->getLoc());
  b.setInsertionPoint(op);
  auto toIndex = [&](Value id) -> Value {
    return arith::IndexCastOp::create(b, b.getIndexType(), id);
  };
  MemorySemantics local =
      MemorySemantics::AcquireRelease | MemorySemantics::WorkgroupMemory;
  Value result;
  bool isLowered = true;
  TypeSwitch<Operation *>(op)
      .Case([&](ReadOp read) { result = lowerRead(read); })
      .Case([&](WriteOp write) { lowerWrite(write); })
      .Case([&](AtomicOp atomic) { result = lowerAtomic(atomic); })
      .Case([&](AddToOp add) {
        spirv::AtomicIAddOp::create(b, getAccessType(add),
                                    getAtomicPointer(add), Scope::Device,
                                    MemorySemantics::None, add.getValue());
      })
      .Case([&](CompareExchangeOp exchange) { lowerExchange(exchange); })
      .Case([&](AddFOp add) {
        result = spirv::FAddOp::create(b, add.getLhs(), add.getRhs());
      })
      .Case([&](MulFOp mul) {
        result = spirv::FMulOp::create(b, mul.getLhs(), mul.getRhs());
      })
      .Case([&](math::CtPopOp count) {
        result = spirv::BitCountOp::create(b, count.getOperand());
      })
      .Case([&](gpu::BarrierOp) {
        spirv::ControlBarrierOp::create(b, Scope::Workgroup, Scope::Workgroup,
                                        local);
      })
      .Case([&](BarrierOp) {
        spirv::ControlBarrierOp::create(b, Scope::Workgroup,
                                        ordersDevice ? Scope::Device
                                                     : Scope::Workgroup,
                                        local | MemorySemantics::UniformMemory);
      })
      .Case([&](gpu::ShuffleOp shuffle) {
        result = spirv::GroupNonUniformShuffleXorOp::create(
            b, Scope::Subgroup, shuffle.getValue(), shuffle.getOffset());
      })
      .Case([&](gpu::ThreadIdOp) { result = toIndex(getThreadId()); })
      .Case([&](gpu::BlockIdOp id) {
        Value ids = loadBuiltIn(BuiltIn::WorkgroupId, VectorType::get(3, i32));
        result = toIndex(spirv::CompositeExtractOp::create(
            b, ids, ArrayRef{static_cast<int32_t>(id.getDimension())}));
      })
      .Case([&](gpu::ReturnOp) { spirv::ReturnOp::create(b); })
      .Default([&](Operation *) { isLowered = false; });
  if (result)
    op->getResult(0).replaceAllUsesWith(result);
  if (isLowered)
    op->erase();
}

spirv::FuncOp KernelLowering::run() {
  source.walk([&](AtomicOp atomic) { ordersDevice |= atomic.getOrdered(); });
  for (Value buffer :
       source.getArguments().take_front(source.getNumArguments())) {
    bool isRead = llvm::any_of(buffer.getUsers(), llvm::IsaPred<ReadOp>);
    bool isWritten = llvm::any_of(buffer.getUsers(), llvm::IsaPred<WriteOp>);
    bool isUpdated = llvm::any_of(buffer.getUsers(), isAtomicAccess);
    if (isUpdated ? ordersDevice || isRead || isWritten
                  : ordersDevice && isRead && isWritten)
      coherent.insert(buffer);
  }
  auto function =
      spirv::FuncOp::create(b, source.getName(), b.getFunctionType({}, {}));
  Block &body = source.front();
  b.setInsertionPointToStart(&body);
  loadScalars();
  body.walk([&](Operation *op) { lower(op); });
  function.addEntryBlock()->getOperations().splice(function.front().end(),
                                                   body.getOperations());

  b.setInsertionPointAfter(function);
  spirv::EntryPointOp::create(b, spirv::ExecutionModel::GLCompute, function,
                              interface.getArrayRef());
  spirv::ExecutionModeOp::create(
      b, function, spirv::ExecutionMode::LocalSize,
      source.getKnownBlockSize().value_or(ArrayRef{1, 1, 1}));
  source.erase();
  return function;
}

/// Rejects what `lower` would get wrong, if the emulations haven't run.
static LogicalResult verifyEmulated(Operation *op) {
  bool isReady =
      TypeSwitch<Operation *, bool>(op)
          .Case<AddFOp, MulFOp>([](auto rounded) {
            return rounded.getRounding() == Rounding::ToNearestEven &&
                   !rounded.getFlushToZero();
          })
          .Case<ReadOp, WriteOp>([&](auto) {
            return getElementTypeOrSelf(getAccessType(op)).isInteger();
          })
          .Case([](AddToOp add) { return getAccessType(add).isInteger(64); })
          .Case([](gpu::ShuffleOp shuffle) {
            return shuffle.getMode() == gpu::ShuffleMode::XOR &&
                   shuffle.getValid().use_empty();
          })
          .Default(true);
  if (!isReady)
    return op->emitOpError(
        "has no form in SPIR-V; run the emulation passes first");
  return success();
}

/// Upstream's lowering sets a loop's results in its body, so they would be
/// undefined if it made no trip.
static void defineEmptyLoop(scf::ForOp loop) {
  ImplicitLocOpBuilder b(loop.getLoc(), loop->getNextNode());
  Value runs = b.createOrFold<arith::CmpIOp>(
      loop.getUnsignedCmp() ? arith::CmpIPredicate::ult
                            : arith::CmpIPredicate::slt,
      loop.getLowerBound(), loop.getUpperBound());
  for (auto [result, initial] :
       llvm::zip_equal(loop.getResults(), loop.getInitArgs())) {
    auto defined = arith::SelectOp::create(b, runs, result, initial);
    result.replaceAllUsesExcept(defined, defined);
  }
}

/// Upstream's serializer gives a loop's header a second label if it has control
/// flow of its own, but names the first in the phis of a loop that starts
/// there. After a selection it names that one's merge block, which is right.
static void separateFromHeader(spirv::LoopOp loop) {
  auto outer = dyn_cast<spirv::LoopOp>(loop->getParentOp());
  if (!outer || loop->getBlock() != outer.getHeaderBlock())
    return;
  OpBuilder b(loop);
  Value never = spirv::ConstantOp::getZero(b.getI1Type(), loop.getLoc(), b);
  spirv::SelectionOp::createIfThen(loop.getLoc(), never, [](OpBuilder &) {}, b);
}

/// SPIRV-Tools, which SwiftShader runs, folds `SMin` and `SMax` by the sign of
/// their type. A signless integer is written as an unsigned one.
static void giveSignedType(Operation *op) {
  if (!isa<spirv::GLSMinOp, spirv::GLSMaxOp>(op))
    return;
  ImplicitLocOpBuilder b(op->getLoc(), op);
  Value result = op->getResult(0);
  Type signless = result.getType();
  Type type =
      b.getIntegerType(getElementTypeOrSelf(signless).getIntOrFloatBitWidth(),
                       /*isSigned=*/true);
  if (auto vector = dyn_cast<VectorType>(signless))
    type = vector.clone(type);
  for (OpOperand &operand : op->getOpOperands())
    operand.set(spirv::BitcastOp::create(b, type, operand.get()));
  result.setType(type);
  b.setInsertionPointAfter(op);
  auto back = spirv::BitcastOp::create(b, signless, result);
  result.replaceAllUsesExcept(back, back);
}

/// Before version 1.4, a choice between vectors needs a vector of conditions.
static void widenCondition(arith::SelectOp select) {
  auto type = dyn_cast<VectorType>(select.getType());
  if (!type || isa<VectorType>(select.getCondition().getType()))
    return;
  ImplicitLocOpBuilder b(select.getLoc(), select);
  select.getConditionMutable().assign(vector::BroadcastOp::create(
      b, type.clone(b.getI1Type()), select.getCondition()));
}

/// Adds the float controls that the target offers to each kernel.
static void controlFloats(ModuleState &state, ArrayRef<spirv::FuncOp> kernels,
                          TargetAttr target, ArrayRef<int32_t> widths) {
  constexpr std::tuple<Native, Capability, spirv::ExecutionMode> controls[] = {
      {Native::IeeeSpecials, Capability::SignedZeroInfNanPreserve,
       spirv::ExecutionMode::SignedZeroInfNanPreserve},
      {Native::IeeeSpecials, Capability::RoundingModeRTE,
       spirv::ExecutionMode::RoundingModeRTE},
      {Native::Subnormals, Capability::DenormPreserve,
       spirv::ExecutionMode::DenormPreserve}};
  auto b = OpBuilder::atBlockEnd(state.module.getBody());
  for (auto [native, capability, mode] : controls) {
    if (!target.has(native))
      continue;
    for (int32_t width : widths) {
      state.capabilities.insert(capability);
      for (spirv::FuncOp kernel : kernels)
        spirv::ExecutionModeOp::create(b, kernel.getLoc(), kernel, mode,
                                       ArrayRef(width));
    }
  }
}

static spirv::VerCapExtAttr getRequirements(const ModuleState &state) {
  const SetVector<Capability> &capabilities = state.capabilities;
  SmallVector<spirv::Extension> extensions;
  if (capabilities.contains(Capability::StorageBuffer8BitAccess))
    extensions.push_back(spirv::Extension::SPV_KHR_8bit_storage);
  if (capabilities.contains(Capability::SignedZeroInfNanPreserve) ||
      capabilities.contains(Capability::DenormPreserve))
    extensions.push_back(spirv::Extension::SPV_KHR_float_controls);
  return spirv::VerCapExtAttr::get(spirv::Version::V_1_3,
                                   capabilities.getArrayRef(), extensions,
                                   state.module->getContext());
}

static LogicalResult convertModule(gpu::GPUModuleOp source, TargetAttr target) {
  MLIRContext *context = source.getContext();
  ModuleState state;
  state.capabilities.insert(Capability::Shader);
  SetVector<int32_t> floatWidths;
  LogicalResult scan = tryEachOp(source, [&](Operation *op) {
    state.shuffles |= isa<gpu::ShuffleOp>(op);
    for (Type type :
         llvm::concat<Type>(op->getOperandTypes(), op->getResultTypes())) {
      type = getElementTypeOrSelf(type);
      if (type.isFloat())
        floatWidths.insert(type.getIntOrFloatBitWidth());
      if (type.isF64() || type.isInteger(64))
        state.capabilities.insert(type.isF64() ? Capability::Float64
                                               : Capability::Int64);
    }
    if (auto kernel = dyn_cast<gpu::GPUFuncOp>(op)) {
      if (llvm::is_contained(kernel.getArgumentTypes(),
                             IntegerType::get(context, 64)))
        state.capabilities.insert(Capability::Int64);
      for (Value memory : kernel.getWorkgroupAttributions())
        state.workgroupWords =
            std::max(state.workgroupWords,
                     cast<MemRefType>(memory.getType()).getNumElements() / 4);
    }
    return verifyEmulated(op);
  });
  if (failed(scan))
    return failure();
  if (state.shuffles)
    state.capabilities.insert_range(ArrayRef{
        Capability::GroupNonUniform, Capability::GroupNonUniformShuffle});

  auto b = OpBuilder::atBlockEnd(source.getBody());
  state.module = spirv::ModuleOp::create(b, source.getLoc(),
                                         spirv::AddressingModel::Logical,
                                         spirv::MemoryModel::GLSL450);
  for (auto function : llvm::to_vector(source.getOps<func::FuncOp>()))
    function->moveBefore(state.module.getBody(), state.module.getBody()->end());
  SmallVector<spirv::FuncOp> kernels;
  for (auto kernel : llvm::to_vector(source.getOps<gpu::GPUFuncOp>()))
    kernels.push_back(KernelLowering(kernel, state).run());
  state.module.walk(defineEmptyLoop);
  state.module.walk(widenCondition);
  controlFloats(state, kernels, target, floatWidths.getArrayRef());
  state.module.setVceTripleAttr(getRequirements(state));

  auto environment =
      spirv::TargetEnvAttr::get(state.module.getVceTripleAttr(),
                                spirv::getDefaultResourceLimits(context));
  SPIRVTypeConverter converter(environment);
  RewritePatternSet patterns(context);
  ScfToSPIRVContext loops;
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  arith::populateArithToSPIRVPatterns(converter, patterns);
  populateBuiltinFuncToSPIRVPatterns(converter, patterns);
  populateFuncToSPIRVPatterns(converter, patterns);
  populateMathToSPIRVPatterns(converter, patterns);
  populateSCFToSPIRVPatterns(converter, loops, patterns);
  populateVectorToSPIRVPatterns(converter, patterns);
  ub::populateUBToSPIRVConversionPatterns(converter, patterns);
  // What the patterns add must keep to the capabilities that are declared.
  DenseSet<Operation *> lowered;
  state.module.walk([&](Operation *op) {
    if (isa<spirv::SPIRVDialect>(op->getDialect()))
      lowered.insert(op);
  });
  auto declared = SPIRVConversionTarget::get(environment);
  ConversionTarget legal(*context);
  legal.addDynamicallyLegalDialect<spirv::SPIRVDialect>([&](Operation *op) {
    return lowered.contains(op) || declared->isLegal(op).has_value();
  });
  if (failed(applyFullConversion(state.module, legal, std::move(patterns))))
    return failure();
  state.module.walk(separateFromHeader);
  state.module.walk(giveSignedType);

  // Without this, a driver may reassociate a sum or fuse a product into it.
  state.module.walk([&](Operation *op) {
    if (isa<spirv::FAddOp, spirv::FSubOp, spirv::FMulOp>(op))
      op->setAttr("no_contraction", b.getUnitAttr());
  });
  return success();
}

namespace {
struct ConvertToSPIRVPass
    : TargetPass<tile::impl::ConvertToSPIRVPassBase<ConvertToSPIRVPass>> {
  LogicalResult runFor(TargetAttr target) override {
    return convertModule(getOperation(), target);
  }
};
} // namespace
