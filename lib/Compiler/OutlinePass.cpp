//===- OutlinePass.cpp - Compiles the islands of a larger program ---------===//

#include "Outline/Outline.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/PassManager.h"
#include "tile/Compiler/CachingCompiler.h"
#include "tile/Compiler/Compiler.h"
#include "tile/Conversion/Passes.h"
#include "tile/Dialect/TileOps.h"
#include "llvm/Support/Error.h"

namespace tile {
#define GEN_PASS_DEF_OUTLINEPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;

/// The compiler has a context of its own, as it loads dialects, so its places
/// are lines and columns.
static Location locate(const CompileDiagnostic &diagnostic,
                       ArrayRef<Operation *> ops) {
  Location found = (*llvm::find_if(ops, needsTile))->getLoc();
  for (Operation *op : ops)
    op->walk([&](Operation *inner) {
      auto place = inner->getLoc()->findInstanceOf<FileLineColLoc>();
      if (place && place.getLine() == diagnostic.line &&
          place.getColumn() == diagnostic.column)
        found = inner->getLoc();
    });
  return found;
}

/// An island of upstream's ops stays, if the device can't run it.
static LogicalResult outline(ArrayRef<Operation *> ops,
                             CachingCompiler &compiler,
                             const CompileRequest &request, Calls &calls) {
  Island island(ops);
  if (!island.outputs.empty()) {
    std::optional<CompileDiagnostic> first;
    auto program = compiler.compile(
        *island.module, request, [&](const CompileDiagnostic &diagnostic) {
          if (!first &&
              diagnostic.severity == CompileDiagnostic::Severity::Error)
            first = diagnostic;
        });
    if (!program && llvm::none_of(ops, needsTile))
      return success();
    if (!program) {
      CompileDiagnostic why =
          first.value_or(CompileDiagnostic{.message = program.error().message});
      return emitError(locate(why, ops), why.message);
    }
    Emitter e(ops.back()->getLoc(), OpBuilder(ops.front()));
    Operation *call =
        calls.add(e, island.inputs, ValueRange(island.outputs).getTypes(),
                  serialize(*program));
    for (auto [output, result] : llvm::zip(island.outputs, call->getResults()))
      output.replaceAllUsesWith(result);
  }
  for (Operation *op : llvm::reverse(island.originals))
    if (op->use_empty())
      op->erase();
  return success();
}

namespace {
struct OutlinePass : tile::impl::OutlinePassBase<OutlinePass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(run(getOperation())))
      signalPassFailure();
  }

  LogicalResult run(ModuleOp module) {
    StringRef driver = StringRef(device).split(':').first;
    CompileRequest request{
        .target = driver == "cuda-sim" ? "cuda" : driver.str(), .arch = arch};
    if (llvm::Error error =
            getPortableTargets(&getContext(), request.target, arch).takeError())
      return emitError(module.getLoc(), toString(std::move(error)));
    for (KernelOp kernel : module.getOps<KernelOp>())
      return kernel.emitOpError("can't be outlined, as no op launches it; "
                                "compile it with tile-compile --emit=object");

    SmallVector<Block *> blocks;
    for (func::FuncOp function : module.getOps<func::FuncOp>())
      function.walk<WalkOrder::PreOrder>([&](Operation *op) {
        if (isa_and_present<linalg::LinalgDialect, TileDialect>(
                op->getDialect()))
          return WalkResult::skip();
        for (Region &region : op->getRegions())
          llvm::append_range(blocks, llvm::make_pointer_range(region));
        return WalkResult::advance();
      });
    CachingCompiler compiler;
    Calls calls(module, device);
    for (Block *block : blocks)
      if (failed(forEachIsland(*block, [&](ArrayRef<Operation *> ops) {
            return outline(ops, compiler, request, calls);
          })))
        return failure();
    // The CPU uses the host's memory in place.
    if (request.target != "cpu")
      keepOnDevice(module, calls);

    OpPassManager rest(ModuleOp::getOperationName());
    rest.addPass(createToLinalgPass());
    return failure(failed(calls.lower()) || failed(runPipeline(rest, module)));
  }
};
} // namespace
