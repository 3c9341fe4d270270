//===- Kernels.cpp - What the lowerings of tile kernels share -------------===//

#include "Lower/Kernels.h"

#include "Support/Limits.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace tile {

ArrayRef<int64_t> getShape(Value tile) {
  return cast<ShapedType>(tile.getType()).getShape();
}

uint64_t countElements(Value tile) {
  uint64_t count = 1;
  for (int64_t extent : getShape(tile))
    count = llvm::SaturatingMultiply<uint64_t>(count, extent);
  return count;
}

LogicalResult checkTileSize(Location loc, uint64_t elements) {
  if (elements <= kMaxTileElements)
    return success();
  return emitError(loc, "a tile of ")
         << elements << " elements is beyond the limit of " << kMaxTileElements;
}

LogicalResult verifyExpanded(Operation *op) {
  auto reduce = dyn_cast<ReduceOp>(op);
  if (isa<LoadOp, StoreOp, AtomicAddOp, GridSizeOp, PrintOp, SoftmaxOp, ScanOp>(
          op) ||
      (reduce && (reduce.getKind() != Kind::Custom || reduce.getMasked())))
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

bool isWorkgroupArray(Operation *op) {
  auto alloca = dyn_cast<memref::AllocaOp>(op);
  MemRefType type = alloca ? alloca.getType() : nullptr;
  return type && type.getRank() == 1 && type.hasStaticShape() &&
         type.getNumElements() <= 2 * kMaxTileElements &&
         type.getLayout().isIdentity() && !type.getMemorySpace() &&
         isScalarElementType(type.getElementType());
}

Operation *getScalarScope(Operation *op) {
  do
    op = op->getParentOp();
  while (op && !isa<ReduceOp, PrefixOp, MapOp>(op));
  return op;
}

bool needsSplitting(Operation *op) {
  return isa<TakeOp>(op) || llvm::any_of(op->getResults(), [](Value result) {
           uint64_t lanes = isTile(result) ? countElements(result) : 1;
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

Val markPublished(Val word) {
  return word.zext(word.getEmitter().getI64Type()) | int64_t{1} << 32;
}

Vals awaitPublished(Emitter &e, int64_t count,
                    function_ref<Val(int64_t)> read) {
  SmallVector<Type> types(count, e.getI32Type());
  auto loop = scf::WhileOp::create(
      e, types, ValueRange(),
      [&](OpBuilder &inside, Location, ValueRange) {
        OpBuilder::InsertionGuard guard(e);
        e.setInsertionPointToEnd(inside.getBlock());
        Vals words = llvm::map_to_vector<4>(llvm::seq(count), read);
        Val isMissing = e.boolean(false);
        for (Val &word : words) {
          isMissing = isMissing | eq(word, 0);
          word = word.zext(e.getI32Type());
        }
        scf::ConditionOp::create(e, isMissing, toValues(words));
      },
      [](OpBuilder &inside, Location loc, ValueRange) {
        scf::YieldOp::create(inside, loc);
      });
  return e(loop.getResults());
}

/// Each axis of `shape` steps through the source by its stride.
static SmallVector<int64_t> trace(ArrayRef<int64_t> shape,
                                  ArrayRef<int64_t> strides) {
  SmallVector<int64_t> own = computeStrides(shape);
  return llvm::map_to_vector(
      llvm::seq(llvm::product_of(shape)), [&](int64_t index) {
        return linearize(delinearize(index, own), strides);
      });
}

SmallVector<int64_t> traceBroadcast(ArrayRef<int64_t> from,
                                    ArrayRef<int64_t> to) {
  SmallVector<int64_t> strides = computeStrides(from);
  for (auto [stride, extent] : llvm::zip_equal(strides, from))
    stride = extent == 1 ? 0 : stride;
  return trace(to, strides);
}

SmallVector<int64_t> traceTranspose(ArrayRef<int64_t> from,
                                    ArrayRef<int64_t> permutation) {
  return trace(applyPermutation(from, permutation),
               applyPermutation(computeStrides(from), permutation));
}

/// Buffers and then scalars, which is every target's order.
static SmallVector<Value> toCallingOrder(ValueRange values) {
  auto isBuffer = [](Value value) { return isa<MemRefType>(value.getType()); };
  SmallVector<Value> ordered = llvm::filter_to_vector(values, isBuffer);
  llvm::copy_if(values, std::back_inserter(ordered), std::not_fn(isBuffer));
  return ordered;
}

Val KernelWriter::get(Value value, int64_t component) {
  return components.at(value)[isTile(value) ? component : 0];
}

Vals KernelWriter::getAll(ValueRange values) {
  Vals all;
  for (Value value : values)
    all.append(components.at(value));
  return all;
}

void KernelWriter::bind(ValueRange values, ArrayRef<Val> all) {
  for (Value value : values) {
    int64_t count = countComponents(value.getType());
    components[value] = Vals(all.take_front(count));
    all = all.drop_front(count);
  }
}

void KernelWriter::createFunction(int32_t workgroupSize) {
  SmallVector<Value> arguments = toCallingOrder(kernel.getArguments());
  auto types = llvm::map_to_vector(arguments, [&](Value argument) {
    return getPassedType(argument.getType());
  });
  function =
      gpu::GPUFuncOp::create(e, kernel.getName(), e.getFunctionType(types, {}));
  function->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), e.getUnitAttr());
  function.setKnownBlockSize(ArrayRef<int32_t>{workgroupSize, 1, 1});
  e.setInsertionPointToStart(&function.front());
  for (auto [argument, passed] :
       llvm::zip_equal(arguments, function.getArguments()))
    bind(argument, isa<MemRefType>(argument.getType())
                       ? e(passed)
                       : receive(e(passed), argument.getType()));
}

Vals KernelWriter::call(Block &body, ArrayRef<Val> arguments) {
  bind(body.getArguments(), arguments);
  for (Operation &op : body.without_terminator())
    convert(&op);
  return getAll(body.getTerminator()->getOperands());
}

Vals KernelWriter::getIdentity(ArrayAttr identity) {
  return llvm::map_to_vector<4>(
      identity.getAsRange<TypedAttr>(),
      [&](TypedAttr value) { return e.constant(value.getType(), value); });
}

Vals KernelWriter::rebuild(Operation *op, ArrayRef<Val> operands,
                           TypeRange types) {
  OperationState state(op->getLoc(), op->getName(), toValues(operands), types);
  state.propertiesAttr = op->getPropertiesAsAttribute();
  return e(e.OpBuilder::create(state)->getResults());
}

void KernelWriter::convertStructured(Operation *op) {
  auto convertTypes = [&](TypeRange types) {
    SmallVector<Type> result;
    for (Type type : types)
      result.append(countComponents(type), getComponentType(type));
    return result;
  };
  OperationState state(op->getLoc(), op->getName(),
                       toValues(getAll(op->getOperands())),
                       convertTypes(op->getResultTypes()), op->getAttrs());
  for (unsigned i = 0; i < op->getNumRegions(); ++i)
    state.addRegion();
  Operation *copy = e.OpBuilder::create(state);
  OpBuilder::InsertionGuard guard(e);
  for (auto [from, to] :
       llvm::zip_equal(op->getRegions(), copy->getRegions())) {
    if (from.empty())
      continue;
    SmallVector<Type> types = convertTypes(from.getArgumentTypes());
    Block *block = e.createBlock(
        &to, {}, types, SmallVector<Location>(types.size(), op->getLoc()));
    bind(from.getArguments(), e(ValueRange(block->getArguments())));
    for (Operation &nested : from.front())
      convert(&nested);
  }
  bind(op->getResults(), e(copy->getResults()));
}

void KernelWriter::computeBothSides(scf::IfOp op) {
  Vals values = call(*op.thenBlock(), {}), others = call(*op.elseBlock(), {});
  for (auto [value, other] : llvm::zip_equal(values, others))
    value = select(get(op.getCondition()), value, other);
  bind(op.getResults(), values);
}

LogicalResult KernelWriter::checkWorkgroupMemory(int64_t bytes) {
  if (bytes <= target.getWorkgroupMemory())
    return success();
  return emitError(kernel.getLoc(), "the kernel needs ")
         << bytes << " bytes of workgroup memory, beyond the limit of "
         << target.getWorkgroupMemory();
}

LogicalResult
moveKernels(ModuleOp module, bool singleModule,
            function_ref<LogicalResult(KernelOp, gpu::GPUModuleOp)> lower) {
  SymbolTable symbols(module);
  auto builder = OpBuilder::atBlockEnd(module.getBody());
  gpu::GPUModuleOp home;
  DenseMap<Attribute, SymbolRefAttr> moved;
  for (KernelOp kernel : llvm::to_vector(module.getOps<KernelOp>())) {
    auto name = SymbolRefAttr::get(kernel);
    if (!home || !singleModule)
      home = gpu::GPUModuleOp::create(
          builder, module.getLoc(), singleModule ? "kernels" : name.getValue());
    if (failed(lower(kernel, home)))
      return failure();
    // Only now is the kernel's name free for its module.
    symbols.erase(kernel);
    moved[name] = SymbolRefAttr::get(symbols.insert(home), name);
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
