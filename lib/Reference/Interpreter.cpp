//===- Interpreter.cpp - From host tensors to host tensors ----------------===//

#include "tile/Reference/Interpreter.h"

#include "Evaluator.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Support/DebugStringHelper.h"

using namespace mlir;
using namespace tile;
using namespace tile::reference;
using runtime::ElementType;
using runtime::HostTensor;

static bool isSupported(Type type) {
  if (isa<RankedTensorType, MemRefType>(type))
    type = cast<ShapedType>(type).getElementType();
  if (auto vector = dyn_cast<VectorType>(type); vector && !vector.isScalable())
    type = vector.getElementType();
  return type.isIndex() || isScalarElementType(type);
}

/// Refuses types that a `Datum` can't hold, anywhere inside `root`.
static LogicalResult checkTypes(Operation *root) {
  WalkResult result = root->walk([](Operation *op) -> WalkResult {
    SmallVector<Type> types(op->getResultTypes());
    for (Region &region : op->getRegions())
      llvm::append_range(types, region.getArgumentTypes());
    for (Type type : types)
      if (!isSupported(type))
        return op->emitError("the reference can't hold a value of type ")
               << type;
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}

static ElementType getHostType(Type scalar) {
  return scalar.isIndex() ? ElementType::I64
                          : *runtime::parseElementType(debugString(scalar));
}

static FailureOr<Datum> importArgument(BlockArgument parameter,
                                       const HostTensor &argument) {
  auto emitArgumentError = [&] {
    return emitError(parameter.getLoc(), "argument ")
           << parameter.getArgNumber() << ": ";
  };
  Type type = parameter.getType(), scalar = getScalarType(type);
  const runtime::Layout &layout = argument.layout;
  runtime::Result<runtime::ByteRange> range = getByteRange(layout);
  if (!range)
    return emitArgumentError() << range.error().message;
  if (std::cmp_greater(range->end, argument.bytes.size()))
    return emitArgumentError() << "expected " << range->end << " bytes, got "
                               << argument.bytes.size();
  if (layout.type != getHostType(scalar) ||
      failed(verifyCompatibleShape(getFullShape(type), layout.sizes)))
    return emitArgumentError()
           << "expected " << type << ", got " << toString(layout);

  TensorRef tensor = Tensor::allocate(parameter.getLoc(), scalar,
                                      llvm::to_vector(layout.sizes));
  if (!tensor)
    return failure();
  Odometer source(layout.sizes, layout.strides, layout.offset);
  int64_t width = getByteWidth(layout.type);
  unsigned bitWidth = getBitWidth(scalar);
  for (int64_t i = 0; i < tensor->size(); ++i)
    tensor->set(i, decode(&argument.bytes[source.next() * width], bitWidth));
  if (isa<ShapedType>(type))
    return Datum(tensor);
  return Datum(tensor->get(0));
}

static HostTensor exportResult(Type type, const Datum &datum) {
  Type scalar = getScalarType(type);
  ElementType element = getHostType(scalar);
  if (const auto *tensor = std::get_if<TensorRef>(&datum))
    return {runtime::Layout::dense(element, (*tensor)->getShape().vec()),
            (*tensor)->getBytes()};
  Tensor single(scalar, {}, std::vector<std::byte>(getByteWidth(element)));
  single.set(0, std::get<APInt>(datum));
  return {runtime::Layout::dense(element, {}), single.getBytes()};
}

/// Whether the kernel may write `parameter`, on any path.
static bool isWritten(Value parameter) {
  return isa<MemRefType>(parameter.getType()) &&
         !llvm::all_of(parameter.getUsers(),
                       llvm::IsaPred<LoadOp, GatherOp, memref::DimOp>);
}

static FailureOr<std::vector<HostTensor>>
runKernel(KernelOp kernel, ArrayRef<Datum> arguments,
          std::array<int64_t, 3> grid, runtime::Printout *printout) {
  if (llvm::any_of(grid, [](int64_t extent) { return extent < 0; }))
    return kernel.emitError("expected a grid of at least 0, got ")
           << formatShape(grid);
  Evaluator evaluator;
  evaluator.gridSize = grid;
  if (printout)
    evaluator.print = [&](PrintOp op, const Datum &value) {
      printout->lines.push_back({op.getLabel().str(), evaluator.blockId,
                                 exportResult(op.getValue().getType(), value)});
    };
  Odometer block({grid[2], grid[1], grid[0]}, {0, 0, 0});
  for (int64_t i = 0; i < block.size(); ++i, block.next()) {
    llvm::copy(llvm::reverse(block.getPoint()), evaluator.blockId.begin());
    if (failed(evaluator.run(kernel.getRegion(), arguments)))
      return failure();
  }
  std::vector<HostTensor> outputs;
  for (auto [parameter, datum] : llvm::zip(kernel.getArguments(), arguments))
    if (isWritten(parameter))
      outputs.push_back(exportResult(parameter.getType(), datum));
  return outputs;
}

FailureOr<std::vector<HostTensor>>
tile::interpret(FunctionOpInterface entry, ArrayRef<HostTensor> arguments,
                std::array<int64_t, 3> grid, runtime::Printout *printout) {
  if (entry.isExternal())
    return entry.emitError("can't run '")
           << entry.getName() << "', which has no body";
  if (arguments.size() != entry.getNumArguments())
    return emitError(entry.getLoc(), "expected ")
           << entry.getNumArguments() << " arguments for '" << entry.getName()
           << "', got " << arguments.size();
  if (failed(checkTypes(entry)))
    return failure();

  Data data;
  for (auto [parameter, argument] :
       llvm::zip(entry.getArguments(), arguments)) {
    FailureOr<Datum> datum = importArgument(parameter, argument);
    if (failed(datum))
      return failure();
    data.push_back(std::move(*datum));
  }
  if (auto kernel = dyn_cast<KernelOp>(*entry))
    return runKernel(kernel, data, grid, printout);

  FailureOr<Data> returned = Evaluator().run(entry.getFunctionBody(), data);
  if (failed(returned))
    return failure();
  std::vector<HostTensor> results;
  for (auto [type, datum] : llvm::zip(entry.getResultTypes(), *returned))
    results.push_back(exportResult(type, datum));
  return results;
}
