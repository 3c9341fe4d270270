//===- Differentiate.cpp - The adjoints of functions and kernels ----------===//

#include "Frontend/Differentiate/Sweep.h"
#include "Frontend/Import/Import.h"
#include "Support/Walk.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "tile/Conversion/Passes.h"

namespace tile {
#define GEN_PASS_DEF_DIFFERENTIATEPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;
using namespace tile::gradients;

static SmallVector<Value> getFloats(ValueRange values) {
  return llvm::filter_to_vector(
      values, [](Value value) { return holdsFloats(value.getType()); });
}

static bool isDifferentiable(FunctionOpInterface source) {
  if (isa<KernelOp>(*source))
    return llvm::any_of(source.getArguments(), [](Value argument) {
      return isFloatMemRef(argument) &&
             llvm::any_of(argument.getUses(), mayWrite);
    });
  return isa<func::FuncOp>(*source) && !source.isExternal() &&
         llvm::any_of(source.getArgumentTypes(), holdsFloats) &&
         llvm::any_of(source.getResultTypes(), holdsFloats);
}

/// Each memref must be one of a kernel's arguments, by its own name, or its
/// reads and writes couldn't be told apart.
static LogicalResult verifySupported(FunctionOpInterface source) {
  if (!source.getFunctionBody().hasOneBlock())
    return refuse(source) << " with more than one block";
  WalkResult result = source->walk([&](Operation *op) -> WalkResult {
    SmallVector<Type> types(op->getResultTypes());
    if (!isa<KernelOp>(op))
      for (Region &region : op->getRegions())
        llvm::append_range(types, region.getArgumentTypes());
    for (Type type : types)
      if (isa<BaseMemRefType, UnrankedTensorType>(type))
        return refuse(op) << " with a value of type " << type;
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}

/// Has a launch refuse a gradient whose dynamic extents aren't its primal's.
static void checkShape(Emitter &e, BlockArgument gradient, Value primal) {
  auto type = dyn_cast<ShapedType>(gradient.getType());
  for (int64_t axis = 0; type && axis < type.getRank(); ++axis) {
    if (!type.isDynamicDim(axis))
      continue;
    auto measure = [&](Value value) {
      return isa<MemRefType>(type) ? e.emit<memref::DimOp>(value, axis)
                                   : getExtent(e, value, axis);
    };
    Val expected = measure(primal), actual = measure(gradient);
    CheckOp::create(e, eq(expected, actual),
                    "expected the gradient in argument " +
                        std::to_string(gradient.getArgNumber()) +
                        " to have extent {} along axis " +
                        std::to_string(axis) + ", got {}",
                    toValues({expected, actual}), /*limit=*/false);
  }
}

static LogicalResult buildAdjoint(func::FuncOp source, func::FuncOp adjoint,
                                  const IRMapping &primals) {
  SmallVector<Value> inputs = getFloats(source.getArguments());
  SmallVector<Value> outputs =
      getFloats(source.front().getTerminator()->getOperands());
  Block &body = adjoint.front();
  Emitter e(source.getLoc(), OpBuilder::atBlockEnd(&body));
  Activity activity = findActive(source.front(), inputs, outputs);
  IRMapping noBuffers;
  Sweep sweep(e, activity, noBuffers, primals);

  sweep.replay(source.front());
  for (Value output : outputs) {
    BlockArgument gradient =
        body.addArgument(output.getType(), output.getLoc());
    if (isa<TensorType>(output.getType()))
      checkShape(e, gradient, sweep.getPrimal(output));
    sweep.give(output, e(Value(gradient)));
  }
  if (failed(sweep.reverse(source.front())))
    return failure();
  auto end =
      func::ReturnOp::create(e, llvm::map_to_vector(inputs, [&](Value input) {
                               return Value(sweep.getGradientOrZero(input));
                             }));
  adjoint.setType(
      e.getFunctionType(body.getArgumentTypes(), end.getOperandTypes()));
  return success();
}

static LogicalResult buildAdjoint(KernelOp source, KernelOp adjoint,
                                  const IRMapping &primals) {
  SmallVector<Value> memrefs =
      llvm::filter_to_vector(ValueRange(source.getArguments()), isFloatMemRef);
  Block &body = *adjoint.getBody();
  Emitter e(source.getLoc(), OpBuilder::atBlockEnd(&body));
  Activity activity = findActive(*source.getBody(), memrefs, memrefs);
  IRMapping buffers;
  for (Value memref : memrefs) {
    BlockArgument gradient =
        body.addArgument(memref.getType(), memref.getLoc());
    checkShape(e, gradient, primals.lookup(memref));
    buffers.map(memref, gradient);
  }
  adjoint.setFunctionType(e.getFunctionType(body.getArgumentTypes(), {}));
  Sweep sweep(e, activity, buffers, primals);

  sweep.replay(*source.getBody());
  if (failed(sweep.reverse(*source.getBody())))
    return failure();
  ReturnOp::create(e);
  return success();
}

/// Removes what the reverse sweep didn't use, and reports on what it did.
static LogicalResult finish(Operation *adjoint) {
  eraseDeadOps(adjoint);
  DenseSet<Location> slowLoops;
  WalkResult result = adjoint->walk([&](Operation *op) -> WalkResult {
    if (auto message = op->getAttrOfType<StringAttr>(kLostAttrName))
      return emitError(op->getLoc(), message.getValue());
    if (op->removeAttr(kRerunAttrName) && slowLoops.insert(op->getLoc()).second)
      emitWarning(op->getLoc(),
                  "the gradient needs the values that this loop carries, so "
                  "its time grows with the square of the trip count");
    return WalkResult::advance();
  });
  IRRewriter rewriter(adjoint->getContext());
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, adjoint);
  return failure(result.wasInterrupted());
}

template <typename Op>
static LogicalResult differentiate(Op source, SymbolTable &symbols) {
  std::string name = (source.getSymName() + "_vjp").str();
  if (symbols.lookup(name))
    return emitError(source.getLoc(), "can't add '@")
           << name << "', as the name is taken";
  if (failed(verifySupported(source)))
    return failure();

  // It keeps the source's visibility and its attributes as a kernel.
  OpBuilder builder(source.getContext());
  builder.setInsertionPointAfter(source);
  Op adjoint = builder.cloneWithoutRegions(source);
  adjoint.setSymName(name);
  adjoint.removeArgAttrsAttr();
  adjoint.removeResAttrsAttr();
  Block &body = adjoint.getFunctionBody().emplaceBlock();
  IRMapping primals;
  for (Value argument : source.getArguments())
    primals.map(argument,
                body.addArgument(argument.getType(), argument.getLoc()));

  if (succeeded(buildAdjoint(source, adjoint, primals)) &&
      succeeded(finish(adjoint)))
    return success();
  adjoint.erase();
  return failure();
}

namespace {
struct DifferentiatePass
    : tile::impl::DifferentiatePassBase<DifferentiatePass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    SymbolTable symbols(module);
    auto sources = llvm::filter_to_vector(
        module.getOps<FunctionOpInterface>(), [&](FunctionOpInterface source) {
          return isDifferentiable(source) &&
                 (entry.empty() || source.getName() == entry);
        });
    if (!entry.empty() && sources.empty()) {
      emitError(module.getLoc(), "expected '")
          << entry
          << "' to name a function from floats to floats, or a kernel that "
             "writes floats";
      return signalPassFailure();
    }
    for (Operation *source : sources) {
      auto kernel = dyn_cast<KernelOp>(source);
      if (failed(importFunction(source)) ||
          failed(kernel ? differentiate(kernel, symbols)
                        : differentiate(cast<func::FuncOp>(source), symbols)))
        signalPassFailure();
    }
  }
};
} // namespace
