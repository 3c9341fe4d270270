//===- Calls.cpp - The code that calls libtile ----------------------------===//
//
// capi/Outlined.h has the other side. A failure ends the process with its
// message, as a `cf.assert` does.
//
//===----------------------------------------------------------------------===//

#include "Outline/Outline.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "tile/Runtime/Program.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;
using namespace tile;

static Type getPointer(Builder &builder) {
  return LLVM::LLVMPointerType::get(builder.getContext());
}

static Value number(Emitter &e, int64_t value) {
  return e.integer(e.getI64Type(), value);
}

static Value widen(Emitter &e, Value integer) {
  return e(integer).zext(e.getI64Type());
}

static Value getTypeCode(Emitter &e, Value value) {
  auto type =
      runtime::parseElementType(llvm::to_string(getElementTypeOrSelf(value)));
  return number(e,
                llvm::to_underlying(type.value_or(runtime::ElementType::I64)));
}

static Value getAddress(Emitter &e, Value memref) {
  return widen(e, memref::ExtractAlignedPointerAsIndexOp::create(e, memref));
}

Operation *Calls::add(Emitter &e, ValueRange operands, TypeRange results,
                      std::string program) {
  SmallVector<Type> types(results);
  types.append(results.size(), getPointer(e));
  Operation *op = UnrealizedConversionCastOp::create(e, types, operands);
  programs[op] = std::move(program);
  return op;
}

Value Calls::getHandle(Value tensor) const {
  Operation *op = tensor.getDefiningOp();
  if (!contains(op))
    return {};
  return op->getResult(cast<OpResult>(tensor).getResultNumber() +
                       op->getNumResults() / 2);
}

/// `result` is null for none. The C library's `errx` takes any further operand.
Value Calls::call(Emitter &e, StringRef name, Type result,
                  ValueRange operands) {
  bool isVariadic = name == "errx";
  auto type = LLVM::LLVMFunctionType::get(
      result ? result : LLVM::LLVMVoidType::get(e.getContext()),
      llvm::to_vector(operands.drop_back(isVariadic).getTypes()), isVariadic);
  if (!symbols.lookup(name)) {
    auto outside = OpBuilder::atBlockBegin(module.getBody());
    symbols.insert(
        LLVM::LLVMFuncOp::create(outside, module.getLoc(), name, type));
  }
  auto callee = symbols.lookup<LLVM::LLVMFuncOp>(name);
  if ((!callee || callee.getFunctionType() != type) &&
      !std::exchange(hasFailed, true))
    emitError(symbols.lookup(name)->getLoc(), "expected '@")
        << name << "' to be free, or an 'llvm.func' of type " << type;
  return LLVM::CallOp::create(e, type, name, operands).getResult();
}

/// The bytes end with a zero.
Value Calls::embed(Emitter &e, StringRef bytes) {
  StringAttr contents = e.getStringAttr(bytes + Twine('\0'));
  StringAttr &name = globals[contents];
  if (!name) {
    auto outside = OpBuilder::atBlockEnd(module.getBody());
    name = symbols.insert(LLVM::GlobalOp::create(
        outside, e.getLoc(),
        LLVM::LLVMArrayType::get(e.getI8Type(), contents.size()),
        /*isConstant=*/true, LLVM::Linkage::Private, "tile_bytes", contents));
  }
  return LLVM::AddressOfOp::create(e, getPointer(e), name);
}

Value Calls::getExtent(Emitter &e, Value handle, Value axis) {
  return e(call(e, "tileResidentGetExtent", e.getI64Type(),
                {handle, widen(e, axis)}))
      .sext(e.getIndexType());
}

Value Calls::share(Emitter &e, Value handle) {
  return call(e, "tileResidentShare", getPointer(e), handle);
}

void Calls::release(Emitter &e, Value handle) {
  call(e, "tileResidentRelease", {}, handle);
}

void Calls::pass(Emitter &e, Value state, Value argument) {
  Type type = argument.getType();
  if (type == getPointer(e)) {
    call(e, "tileCallAddResident", {}, {state, argument});
  } else if (isa<MemRefType>(type)) {
    auto layout = memref::ExtractStridedMetadataOp::create(e, argument);
    call(e, "tileCallAddHost", {},
         {state, getTypeCode(e, argument), getAddress(e, argument),
          widen(e, layout.getOffset())});
    for (auto [size, stride] :
         llvm::zip_equal(layout.getSizes(), layout.getStrides()))
      call(e, "tileCallAddAxis", {}, {state, widen(e, size), widen(e, stride)});
  } else {
    Val bits = e(argument);
    if (type.isFloat())
      bits = bits.bitcast(e.getIntegerType(bits.getWidth()));
    call(e, "tileCallAddScalar", {},
         {state, getTypeCode(e, argument), widen(e, bits)});
  }
}

Value Calls::place(Emitter &e, Value state, int64_t result,
                   RankedTensorType type) {
  SmallVector<Value> sizes;
  for (int64_t axis : llvm::seq(type.getRank()))
    if (type.isDynamicDim(axis))
      sizes.push_back(e(call(e, "tileCallGetExtent", e.getI64Type(),
                             {state, number(e, result), number(e, axis)}))
                          .sext(e.getIndexType()));
  Value memory = memref::AllocOp::create(
      e, MemRefType::get(type.getShape(), type.getElementType()), sizes,
      e.getI64IntegerAttr(64));
  call(e, "tileCallPlace", {},
       {state, number(e, result), getAddress(e, memory)});
  return memory;
}

/// Any layout, so that bufferization needn't copy.
static Value toBuffer(Emitter &e, Value operand) {
  auto type = dyn_cast<RankedTensorType>(operand.getType());
  if (!type)
    return operand;
  auto layout = StridedLayoutAttr::get(
      e.getContext(), ShapedType::kDynamic,
      SmallVector<int64_t>(type.getRank(), ShapedType::kDynamic));
  return bufferization::ToBufferOp::create(
      e, MemRefType::get(type.getShape(), type.getElementType(), layout),
      operand, /*read_only=*/true);
}

/// The new function takes the memrefs themselves, so that no pass frees one
/// between the taking of its address and the launch.
void Calls::lower(Operation *op, StringRef program) {
  Emitter site(op->getLoc(), OpBuilder(op));
  auto operands = llvm::map_to_vector(
      op->getOperands(), [&](Value x) { return toBuffer(site, x); });
  TypeRange types = ValueRange(operands).getTypes();
  Emitter e(op->getLoc(), OpBuilder::atBlockEnd(module.getBody()));
  auto function =
      func::FuncOp::create(e,
                           !program.empty()            ? "tile_launch"
                           : types[0] == getPointer(e) ? "tile_download"
                                                       : "tile_upload",
                           e.getFunctionType(types, {}));
  function.setPrivate();
  symbols.insert(function);
  e.setInsertionPointToStart(function.addEntryBlock());

  Type pointer = getPointer(e);
  Value null = LLVM::ZeroOp::create(e, pointer);
  Value state = call(e, "tileCallBegin", pointer, embed(e, device));
  for (Value argument : function.getArguments())
    pass(e, state, argument);
  call(e, "tileCallPrepare", {},
       {state, program.empty() ? null : embed(e, program),
        number(e, std::ssize(program))});
  SmallVector<Value> replaced, returned;
  size_t count = op->getNumResults() / 2;
  for (OpResult tensor : op->getResults().take_front(count))
    if (!tensor.use_empty())
      returned.push_back(place(
          e, state, tensor.getResultNumber(),
          cast<RankedTensorType>(replaced.emplace_back(tensor).getType())));
  Value message = call(e, "tileCallRun", pointer, state);
  e.when(e.emit<LLVM::ICmpOp>(LLVM::ICmpPredicate::ne, message, null), [&] {
    call(e, "errx", {}, {Value(e.i32(1)), embed(e, "%s"), message});
  });
  for (auto [result, handle] :
       llvm::enumerate(op->getResults().take_back(count)))
    if (!handle.use_empty()) {
      replaced.push_back(handle);
      returned.push_back(
          call(e, "tileCallKeep", pointer,
               {state, number(e, static_cast<int64_t>(result))}));
    }
  call(e, "tileCallEnd", {}, state);
  func::ReturnOp::create(e, returned);
  function.setType(e.getFunctionType(types, ValueRange(returned).getTypes()));

  for (auto [old, result] : llvm::zip_equal(
           replaced,
           func::CallOp::create(site, function, operands).getResults()))
    old.replaceAllUsesWith(result.getType() == pointer
                               ? Value(result)
                               : bufferization::ToTensorOp::create(
                                     site, old.getType(), result,
                                     /*restrict=*/true, /*writable=*/true));
}

LogicalResult Calls::lower() {
  for (auto &[op, program] : programs.takeVector()) {
    if (!op->use_empty())
      lower(op, program);
    op->erase();
  }
  return failure(hasFailed);
}
