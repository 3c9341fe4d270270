//===- ConvertToHost.cpp - From vector code to the LLVM dialect -----------===//
//
// The calling convention and Tile's own ops are lowered here, and the rest by
// upstream's patterns.
//
//===----------------------------------------------------------------------===//

#include "Support/Emitter.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Transforms/DialectConversion.h"
#include "tile/Conversion/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

namespace tile {
#define GEN_PASS_DEF_CONVERTTOHOSTPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;

namespace {
/// The parameters of `runtime::CpuKernel`.
enum Parameter { kBuffers, kScalars, kMemory, kBlockId };
} // namespace

static Value castTo(ImplicitLocOpBuilder &b, Type type, Value value) {
  return UnrealizedConversionCastOp::create(b, type, value).getResult(0);
}

/// Nothing reads its size.
static Value makeMemRef(ImplicitLocOpBuilder &b, LLVMTypeConverter &converter,
                        Type type, Value pointer) {
  auto memref =
      MemRefDescriptor::poison(b, b.getLoc(), converter.convertType(type));
  memref.setAllocatedPtr(b, b.getLoc(), pointer);
  memref.setAlignedPtr(b, b.getLoc(), pointer);
  memref.setConstantOffset(b, b.getLoc(), 0);
  memref.setConstantStride(b, b.getLoc(), 0, 1);
  return castTo(b, type, memref);
}

static void setRounding(ImplicitLocOpBuilder &b, Rounding rounding) {
  // As C's FLT_ROUNDS numbers them.
  constexpr int32_t modes[] = {1, 0, 3, 2};
  Value mode = LLVM::ConstantOp::create(b, b.getI32Type(),
                                        modes[static_cast<int>(rounding)]);
  LLVM::CallIntrinsicOp::create(b, b.getStringAttr("llvm.set.rounding"), mode);
}

static void lowerOps(LLVM::LLVMFuncOp function, RoundingAttr mode) {
  function.walk([&](Operation *op) {
    ImplicitLocOpBuilder b(op->getLoc(), op);
    auto replace = [&](Value value) { IRRewriter(op).replaceOp(op, value); };
    TypeSwitch<Operation *>(op)
        .Case([&](gpu::BlockIdOp id) {
          int place = kBlockId + static_cast<int>(id.getDimension());
          replace(castTo(b, id.getType(), function.getArgument(place)));
        })
        .Case([&](AddFOp add) {
          replace(LLVM::FAddOp::create(b, add.getLhs(), add.getRhs()));
        })
        .Case([&](MulFOp mul) {
          replace(LLVM::FMulOp::create(b, mul.getLhs(), mul.getRhs()));
        })
        .Case([&](scf::IfOp branch) {
          if (!branch->removeAttr(kLikelyAttrName))
            return;
          Value yes = LLVM::ConstantOp::create(b, b.getI1Type(), 1);
          branch.getConditionMutable().assign(
              LLVM::ExpectOp::create(b, branch.getCondition(), yes));
        })
        .Case([&](gpu::ReturnOp) {
          if (mode)
            setRounding(b, Rounding::ToNearestEven);
          LLVM::ReturnOp::create(b, ValueRange());
          op->erase();
        });
  });
}

static void lowerFunction(gpu::GPUFuncOp source, LLVMTypeConverter &converter) {
  MLIRContext *context = source.getContext();
  ImplicitLocOpBuilder b(source.getLoc(), source);
  Type pointer = LLVM::LLVMPointerType::get(context), word = b.getI64Type();
  auto function = LLVM::LLVMFuncOp::create(
      b, source.getName(),
      LLVM::LLVMFunctionType::get(
          LLVM::LLVMVoidType::get(context),
          {pointer, pointer, pointer, word, word, word}));
  function.setNoUnwind(true);
  function.setArgAttr(kMemory, LLVM::LLVMDialect::getNoAliasAttrName(),
                      b.getUnitAttr());
  function.setArgAttr(kMemory, LLVM::LLVMDialect::getAlignAttrName(),
                      b.getI64IntegerAttr(64));
  Block *entry = function.addEntryBlock(b);
  b.setInsertionPointToStart(entry);

  int32_t counts[2] = {};
  auto takeNext = [&](Parameter list, Type type) -> Value {
    Value address =
        LLVM::GEPOp::create(b, pointer, type, function.getArgument(list),
                            ArrayRef<LLVM::GEPArg>{counts[list]++});
    return LLVM::LoadOp::create(b, type, address);
  };
  for (BlockArgument argument : source.front().getArguments()) {
    Type type = argument.getType();
    Value value = argument.getArgNumber() >= source.getNumArguments()
                      ? function.getArgument(kMemory)
                  : isa<MemRefType>(type) ? takeNext(kBuffers, pointer)
                                          : takeNext(kScalars, type);
    argument.replaceAllUsesWith(
        isa<MemRefType>(type) ? makeMemRef(b, converter, type, value) : value);
  }
  RoundingAttr mode = TileDialect::RoundingAttrHelper(context).getAttr(source);
  if (mode) {
    function.setPassthroughAttr(b.getStrArrayAttr({"strictfp"}));
    setRounding(b, mode.getValue());
  }
  entry->getOperations().splice(entry->end(), source.front().getOperations());
  source.erase();
  lowerOps(function, mode);
}

/// For the functions that LLVM has no intrinsic for, or only a rough formula.
static LogicalResult callLibrary(gpu::GPUModuleOp module) {
  RewritePatternSet patterns(module.getContext());
  populateMathToLibmConversionPatterns(patterns);
  ConversionTarget legal(*module.getContext());
  legal.markUnknownOpDynamicallyLegal([](Operation *op) {
    return !isa<math::AcoshOp, math::AsinhOp, math::AtanhOp, math::CbrtOp,
                math::ErfOp>(op);
  });
  return applyPartialConversion(module, legal, std::move(patterns));
}

namespace {
struct ConvertToHostPass
    : tile::impl::ConvertToHostPassBase<ConvertToHostPass> {
  void runOnOperation() override {
    gpu::GPUModuleOp module = getOperation();
    MLIRContext *context = &getContext();
    if (failed(callLibrary(module)))
      return signalPassFailure();
    LLVMTypeConverter converter(context);
    for (auto function : llvm::to_vector(module.getOps<gpu::GPUFuncOp>()))
      lowerFunction(function, converter);

    RewritePatternSet patterns(context);
    populateSCFToControlFlowConversionPatterns(patterns);
    arith::populateCeilFloorDivExpandOpsPatterns(patterns);
    arith::populateArithToLLVMConversionPatterns(converter, patterns);
    cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
    populateMathToLLVMConversionPatterns(converter, patterns);
    populateFinalizeMemRefToLLVMConversionPatterns(converter, patterns);
    populateFuncToLLVMConversionPatterns(converter, patterns);
    vector::populateVectorBroadcastLoweringPatterns(patterns);
    populateVectorToLLVMConversionPatterns(converter, patterns);
    ub::populateUBToLLVMConversionPatterns(converter, patterns);
    LLVMConversionTarget legal(*context);
    legal.addLegalOp<gpu::GPUModuleOp>();
    if (failed(applyFullConversion(module, legal, std::move(patterns))))
      return signalPassFailure();
    SmallVector<UnrealizedConversionCastOp> casts;
    module.walk([&](UnrealizedConversionCastOp op) { casts.push_back(op); });
    reconcileUnrealizedCasts(casts);
  }
};
} // namespace
