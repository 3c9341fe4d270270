//===- Kernels.cpp - What the lowerings of tile kernels share -------------===//

#include "Lower/Kernels.h"

#include "Support/Limits.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace tile {

uint64_t countElements(Value tile) {
  uint64_t count = 1;
  for (int64_t extent : cast<ShapedType>(tile.getType()).getShape())
    count = llvm::SaturatingMultiply<uint64_t>(count, extent);
  return count;
}

LogicalResult checkTileSize(Location loc, uint64_t elements) {
  if (elements <= kMaxTileElements)
    return success();
  return emitError(loc, "a tile of ")
         << elements << " elements is beyond the limit of " << kMaxTileElements;
}

LogicalResult checkWorkgroupMemory(KernelOp kernel, int64_t bytes,
                                   TargetAttr target) {
  if (bytes <= target.getWorkgroupMemory())
    return success();
  return emitError(kernel.getLoc(), "the kernel needs ")
         << bytes << " bytes of workgroup memory, beyond the limit of "
         << target.getWorkgroupMemory();
}

LogicalResult verifyExpanded(Operation *op) {
  auto reduce = dyn_cast<ReduceOp>(op);
  if (isa<LoadOp, StoreOp, AtomicAddOp, GridSizeOp, PrintOp>(op) ||
      (reduce && reduce.getKind() != Kind::Custom))
    return op->emitOpError("must be expanded before it is distributed");
  if (isa<ReadOp, WriteOp, AddToOp, CompareExchangeOp, AtomicOp>(op) ||
      !(isa<TileDialect, arith::ArithDialect, math::MathDialect>(
            op->getDialect()) ||
        isa<tensor::SplatOp, tensor::ExtractOp, scf::ForOp, scf::IfOp,
            scf::WhileOp, scf::YieldOp, scf::ConditionOp>(op)))
    return emitError(op->getLoc(), "'")
           << op->getName() << "' is not supported in a kernel";
  if (auto constant = dyn_cast<arith::ConstantOp>(op);
      constant && isa<ShapedType>(constant.getType()) &&
      !isa<DenseElementsAttr>(constant.getValue()))
    return emitError(op->getLoc(), "expected a dense constant");
  if (isa<tensor::ExtractOp>(op) && countElements(op->getOperand(0)) == 0)
    return op->emitOpError("expected a tile with an element");
  for (Type type : op->getResultTypes()) {
    auto tile = dyn_cast<RankedTensorType>(type);
    Type scalar = tile ? tile.getElementType() : type;
    if (!scalar.isIndex() && !isScalarElementType(scalar))
      return emitError(op->getLoc(), "values of type ")
             << scalar << " are not supported in a kernel";
  }
  return success();
}

bool needsSplitting(Operation *op) {
  return isa<TakeOp>(op) || llvm::any_of(op->getResults(), [](Value result) {
           if (!isa<RankedTensorType>(result.getType()))
             return false;
           uint64_t lanes = countElements(result);
           return lanes > kMaxVectorLanes || !llvm::isPowerOf2_64(lanes);
         });
}

bool isDivision(Operation *op) {
  return isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp,
             arith::CeilDivSIOp, arith::CeilDivUIOp, arith::FloorDivSIOp>(op);
}

Val getFlatIndex(Emitter &e, ArrayRef<Val> coordinates,
                 ArrayRef<int64_t> shape) {
  Val index = e.i32(0);
  for (auto [coordinate, extent] : llvm::zip_equal(coordinates, shape))
    index = index * extent +
            max(min(coordinate, extent - 1), 0).zext(e.getI32Type());
  return index;
}

SmallVector<Value> toCallingOrder(ValueRange values) {
  auto isBuffer = [](Value value) { return isa<MemRefType>(value.getType()); };
  SmallVector<Value> ordered = llvm::filter_to_vector(values, isBuffer);
  llvm::copy_if(values, std::back_inserter(ordered), std::not_fn(isBuffer));
  return ordered;
}

gpu::GPUFuncOp createKernelFunction(Emitter &e, StringRef name,
                                    TypeRange arguments,
                                    int32_t workgroupSize) {
  auto function =
      gpu::GPUFuncOp::create(e, name, e.getFunctionType(arguments, {}));
  function->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), e.getUnitAttr());
  function.setKnownBlockSize(ArrayRef<int32_t>{workgroupSize, 1, 1});
  e.setInsertionPointToStart(&function.front());
  return function;
}

LogicalResult
moveKernels(ModuleOp module,
            function_ref<gpu::GPUModuleOp(KernelOp, GetModule)> lower) {
  SymbolTable symbols(module);
  llvm::StringMap<gpu::GPUModuleOp> modules;
  auto getModule = [&](StringRef name) {
    gpu::GPUModuleOp &home = modules[name];
    if (!home) {
      OpBuilder builder(module.getContext());
      home = gpu::GPUModuleOp::create(builder, module.getLoc(), name);
      symbols.insert(home);
    }
    return home;
  };
  DenseMap<Attribute, SymbolRefAttr> moved;
  for (KernelOp kernel : llvm::to_vector(module.getOps<KernelOp>())) {
    gpu::GPUModuleOp home = lower(kernel, getModule);
    if (!home)
      return failure();
    auto name = SymbolRefAttr::get(kernel);
    moved[name] = SymbolRefAttr::get(home.getNameAttr(), name);
    symbols.erase(kernel);
  }
  module.walk([&](DispatchOp dispatch) {
    dispatch.setKernelAttr(
        moved.lookup_or(dispatch.getKernel(), dispatch.getKernel()));
    dispatch.getArgumentsMutable().assign(
        toCallingOrder(dispatch.getArguments()));
  });
  return success();
}

} // namespace tile
