//===- ConvertToNVVM.cpp - From thread code to NVVM -----------------------===//
//
// The calling convention and Tile's own ops are lowered here, and the rest by
// upstream's patterns.
//
//===----------------------------------------------------------------------===//

#include "Emulate/Words.h"
#include "Support/Limits.h"
#include "Support/TargetPass.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/DialectConversion.h"
#include "tile/Runtime/Program.h"
#include "llvm/ADT/TypeSwitch.h"

namespace tile {
#define GEN_PASS_DEF_CONVERTTONVVMPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;

constexpr unsigned kGlobalSpace = 1, kSharedSpace = 3;

static Value getAddress(ImplicitLocOpBuilder &b, Operation *access) {
  Value base = getBuffer(access), index = access->getOperands().back();
  return LLVM::GEPOp::create(b, base.getType(), getAccessType(access), base,
                             index, LLVM::GEPNoWrapFlags::inbounds);
}

static Value update(ImplicitLocOpBuilder &b, Operation *access,
                    LLVM::AtomicBinOp kind) {
  return LLVM::AtomicRMWOp::create(b, kind, getAddress(b, access),
                                   access->getOperand(0),
                                   LLVM::AtomicOrdering::monotonic, "device");
}

template <typename Op>
static Op relaxIf(bool isAtomic, Op access) {
  if (isAtomic) {
    access.setOrdering(LLVM::AtomicOrdering::monotonic);
    access.setSyncscope("device");
  }
  return access;
}

static Value lowerAtomic(ImplicitLocOpBuilder &b, AtomicOp op) {
  constexpr LLVM::AtomicBinOp kinds[] = {
      LLVM::AtomicBinOp::add, LLVM::AtomicBinOp::_and, LLVM::AtomicBinOp::_or};
  // Fences, because the back end drops the ordering of an `atomicrmw`.
  auto fence = [&] {
    if (op.getOrdered())
      LLVM::FenceOp::create(b, LLVM::AtomicOrdering::acq_rel, "device");
  };
  fence();
  Value old = update(b, op, kinds[static_cast<int>(op.getKind())]);
  fence();
  return old;
}

static void lowerExchange(ImplicitLocOpBuilder &b, CompareExchangeOp op) {
  Value pair = LLVM::AtomicCmpXchgOp::create(
      b, getAddress(b, op), op.getExpected(), op.getDesired(),
      LLVM::AtomicOrdering::monotonic, LLVM::AtomicOrdering::monotonic,
      "device");
  for (OpResult result : op->getResults())
    result.replaceAllUsesWith(LLVM::ExtractValueOp::create(
        b, pair, ArrayRef<int64_t>{result.getResultNumber()}));
}

template <typename Plain, typename Op>
static Value lowerRounded(ImplicitLocOpBuilder &b, Op op, StringRef name) {
  if (op.getRounding() == Rounding::ToNearestEven && !op.getFlushToZero())
    return Plain::create(b, op.getLhs(), op.getRhs());
  constexpr StringLiteral modes[] = {".rn", ".rz", ".rm", ".rp"};
  StringAttr intrinsic = b.getStringAttr(
      "llvm.nvvm." + name + modes[static_cast<int>(op.getRounding())] +
      (op.getFlushToZero() ? ".ftz" : "") +
      (op.getType().isF64() ? ".d" : ".f"));
  return LLVM::CallIntrinsicOp::create(b, op.getType(), intrinsic,
                                       op->getOperands())
      .getResult(0);
}

/// Its buffers are already pointers.
static void lowerTileOp(Operation *op) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  Value result;
  TypeSwitch<Operation *>(op)
      .Case([&](ReadOp read) {
        Type type = read.getType();
        auto load = LLVM::LoadOp::create(b, type, getAddress(b, op),
                                         getStorageBytes(type));
        result = relaxIf(read.getAtomic(), load);
      })
      .Case([&](WriteOp write) {
        Type type = write.getValue().getType();
        relaxIf(write.getAtomic(),
                LLVM::StoreOp::create(b, write.getValue(), getAddress(b, op),
                                      getStorageBytes(type)));
      })
      .Case([&](AtomicOp atomic) { result = lowerAtomic(b, atomic); })
      .Case([&](AddToOp) {
        bool isFloat = getAccessType(op).isFloat();
        update(b, op,
               isFloat ? LLVM::AtomicBinOp::fadd : LLVM::AtomicBinOp::add);
      })
      .Case([&](CompareExchangeOp exchange) { lowerExchange(b, exchange); })
      .Case([&](BarrierOp) { gpu::BarrierOp::create(b); })
      // They release and acquire by default.
      .Case([&](ClusterBarrierOp barrier) {
        NVVM::ClusterArriveOp::create(b, /*aligned=*/UnitAttr());
        NVVM::ClusterWaitOp::create(b, /*aligned=*/UnitAttr());
        op->getParentOfType<LLVM::LLVMFuncOp>()->setAttr(
            NVVM::NVVMDialect::getClusterDimAttrName(),
            b.getDenseI32ArrayAttr(
                {static_cast<int>(barrier.getSize()), 1, 1}));
      })
      .Case([&](AddFOp add) {
        result = lowerRounded<LLVM::FAddOp>(b, add, "add");
      })
      .Case([&](MulFOp mul) {
        result = lowerRounded<LLVM::FMulOp>(b, mul, "mul");
      })
      // Upstream calls libdevice, whose root is approximate unless `nvcc` asks.
      .Case([&](math::SqrtOp root) {
        result = LLVM::SqrtOp::create(b, root.getOperand());
      });
  if (result)
    op->getResult(0).replaceAllUsesWith(result);
  op->erase();
}

/// Past `kMaxStaticSharedBytes` it must be dynamic, and the driver sizes it.
static void lowerWorkgroupMemory(gpu::GPUFuncOp source) {
  auto getBytes = [](Value memory) {
    return cast<MemRefType>(memory.getType()).getNumElements();
  };
  SmallVector<Value> arrays(source.getWorkgroupAttributions());
  if (arrays.empty())
    return;
  // All but one are whole vectors, so each is then aligned.
  llvm::sort(arrays, [&](Value a, Value b) {
    return getBytes(a) % kVectorBytes < getBytes(b) % kVectorBytes;
  });
  int64_t total = llvm::sum_of(llvm::map_range(arrays, getBytes));
  bool isDynamic = total > runtime::kMaxStaticSharedBytes;
  ImplicitLocOpBuilder b(source.getLoc(), source);
  // No kernel's name starts like this.
  auto global = LLVM::GlobalOp::create(
      b, LLVM::LLVMArrayType::get(b.getI8Type(), isDynamic ? 0 : total),
      /*isConstant=*/false,
      isDynamic ? LLVM::Linkage::External : LLVM::Linkage::Internal,
      ("shared_" + source.getName()).str(), Attribute(), kVectorBytes,
      kSharedSpace);
  b.setInsertionPointToStart(&source.front());
  Value next = LLVM::AddressOfOp::create(b, global);
  for (Value array : arrays) {
    array.replaceAllUsesWith(next);
    if (array != arrays.back())
      next = LLVM::GEPOp::create(b, next.getType(), b.getI8Type(), next,
                                 LLVM::GEPArg(getBytes(array)));
  }
}

static void lowerFunction(gpu::GPUFuncOp source) {
  MLIRContext *context = source.getContext();
  ImplicitLocOpBuilder b(source.getLoc(), source);
  Block &body = source.front();
  lowerWorkgroupMemory(source);
  body.eraseArguments(source.getNumArguments(),
                      body.getNumArguments() - source.getNumArguments());
  for (BlockArgument argument : body.getArguments())
    if (isa<MemRefType>(argument.getType()))
      argument.setType(LLVM::LLVMPointerType::get(context, kGlobalSpace));

  auto function = LLVM::LLVMFuncOp::create(
      b, source.getName(),
      LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(context),
                                  llvm::to_vector(body.getArgumentTypes())));
  function->setAttr(NVVM::NVVMDialect::getKernelFuncAttrName(),
                    b.getUnitAttr());
  if (DenseI32ArrayAttr size = source.getKnownBlockSizeAttr())
    function->setAttr(NVVM::NVVMDialect::getReqntidAttrName(), size);
  // Otherwise ptxas saves registers by waiting for one load before it issues
  // the next.
  function->setAttr(NVVM::NVVMDialect::getMinctasmAttrName(),
                    b.getI32IntegerAttr(1));
  // LLVM's optimisations take time quadratic in a block's length. `ptxas` does
  // its own, and such a kernel is short of registers anyway.
  constexpr size_t longestOptimized = 4096;
  source.walk([&](Block *block) {
    if (block->getOperations().size() > longestOptimized) {
      function.setOptimizeNone(true);
      function.setNoInline(true);
    }
  });
  function.getBody().takeBody(source.getBody());
  source.erase();

  // The schedule has already chosen how many loads are in flight.
  auto keepRolled = LLVM::LoopAnnotationAttr::get(
      context, {}, {}, {},
      LLVM::LoopUnrollAttr::get(context, /*disable=*/b.getBoolAttr(true), {},
                                {}, {}, {}, {}, {}),
      {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {});
  function.walk([&](Operation *op) {
    if (isa<scf::ForOp>(op))
      op->setAttr("loop_annotation", keepRolled);
    else if (isAtomicAccess(op) ||
             isa<ReadOp, WriteOp, BarrierOp, ClusterBarrierOp, AddFOp, MulFOp,
                 math::SqrtOp>(op))
      lowerTileOp(op);
  });
}

namespace {
struct ConvertToNVVMPass
    : TargetPass<tile::impl::ConvertToNVVMPassBase<ConvertToNVVMPass>> {
  LogicalResult runFor(TargetAttr target) override {
    gpu::GPUModuleOp module = getOperation();
    MLIRContext *context = &getContext();
    // With no features, PTX has the oldest version that the chip allows.
    module.setTargetsAttr(ArrayAttr::get(
        context,
        NVVM::NVVMTargetAttr::get(
            context, /*optLevel=*/2, "nvptx64-nvidia-cuda",
            "sm_" + std::to_string(target.getArch()), /*features=*/"")));
    for (auto function : llvm::to_vector(module.getOps<gpu::GPUFuncOp>()))
      lowerFunction(function);

    LowerToLLVMOptions options(context);
    options.overrideIndexBitwidth(32);
    LLVMTypeConverter converter(context, options);
    RewritePatternSet patterns(context);
    populateGpuToNVVMConversionPatterns(converter, patterns, /*benefit=*/10);
    populateSCFToControlFlowConversionPatterns(patterns);
    arith::populateCeilFloorDivExpandOpsPatterns(patterns);
    arith::populateArithToLLVMConversionPatterns(converter, patterns);
    cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
    populateMathToLLVMConversionPatterns(converter, patterns);
    populateVectorToLLVMConversionPatterns(converter, patterns);
    ub::populateUBToLLVMConversionPatterns(converter, patterns);
    ConversionTarget legal(*context);
    configureGpuToNVVMConversionLegality(legal);
    legal.addLegalOp<LLVM::SqrtOp>();
    return applyFullConversion(module, legal, std::move(patterns));
  }
};
} // namespace
