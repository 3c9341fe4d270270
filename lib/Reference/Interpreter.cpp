//===- Interpreter.cpp - From host tensors to host tensors ----------------===//

#include "tile/Reference/Interpreter.h"

#include "Evaluator.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace tile;
using namespace tile::reference;
using runtime::ElementType;
using runtime::HostTensor;

static ElementType getHostType(Type scalar) {
  if (scalar.isBF16())
    return ElementType::BF16;
  bool isFloat = isa<FloatType>(scalar);
  switch (getBitWidth(scalar)) {
  case 1:
    return ElementType::I1;
  case 8:
    return ElementType::I8;
  case 16:
    return isFloat ? ElementType::F16 : ElementType::I16;
  case 32:
    return isFloat ? ElementType::F32 : ElementType::I32;
  default:
    return isFloat ? ElementType::F64 : ElementType::I64;
  }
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
  Odometer source(layout.sizes, layout.strides);
  int64_t width = getByteWidth(layout.type);
  unsigned bitWidth = getBitWidth(scalar);
  for (int64_t i = 0; i < tensor->size(); ++i, source.advance())
    tensor->set(
        i, decode(&argument.bytes[(layout.offset + source.getOffset()) * width],
                  bitWidth));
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
  std::array<int64_t, 3> workgroup = {};
  Evaluator evaluator([&](PrintOp op, const Datum &value) {
    if (printout)
      printout->lines.push_back({op.getLabel().str(), workgroup,
                                 exportResult(op.getValue().getType(), value)});
  });
  Odometer block({grid[2], grid[1], grid[0]}, {0, 0, 0});
  for (int64_t left = countElements(grid); left > 0; --left, block.advance()) {
    ArrayRef<int64_t> id = block.getPoint();
    workgroup = {id[2], id[1], id[0]};
    evaluator.setWorkgroup(workgroup, grid);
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
  if (failed(Evaluator::checkTypes(entry)))
    return failure();

  Evaluator::Data data;
  for (auto [parameter, argument] :
       llvm::zip(entry.getArguments(), arguments)) {
    FailureOr<Datum> datum = importArgument(parameter, argument);
    if (failed(datum))
      return failure();
    data.push_back(std::move(*datum));
  }
  if (auto kernel = dyn_cast<KernelOp>(*entry))
    return runKernel(kernel, data, grid, printout);

  FailureOr<Evaluator::Data> returned =
      Evaluator().run(entry.getFunctionBody(), data);
  if (failed(returned))
    return failure();
  std::vector<HostTensor> results;
  for (auto [type, datum] : llvm::zip(entry.getResultTypes(), *returned))
    results.push_back(exportResult(type, datum));
  return results;
}
