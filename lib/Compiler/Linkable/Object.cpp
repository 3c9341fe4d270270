//===- Object.cpp - Programs, and a function for each entry ---------------===//

#include "tile/Compiler/Linkable.h"

#include "Target/Host/CodeGen.h"
#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"

using namespace llvm;
using namespace tile;

namespace {

class ObjectWriter {
public:
  Error add(runtime::Program program);
  Expected<std::string> finish(ArrayRef<runtime::Entry> entries,
                               StringRef prefix);

private:
  Constant *addConstant(Constant *value);
  Constant *addText(StringRef text) {
    return addConstant(ConstantDataArray::getString(context, text));
  }
  Expected<Constant *> linkKernels(runtime::Program &program);
  Type *getType(const runtime::Parameter &parameter);
  void addFunction(const runtime::Entry &entry, StringRef prefix,
                   Constant *table);

  LLVMContext context;
  Module module{"tile", context};
  IRBuilder<> builder{context};
  PointerType *pointer = builder.getPtrTy();
  /// Each is a `TileLinkedProgram`.
  SmallVector<Constant *> programs;
};

} // namespace

Constant *ObjectWriter::addConstant(Constant *value) {
  return new GlobalVariable(module, value->getType(), /*isConstant=*/true,
                            GlobalValue::PrivateLinkage, value);
}

/// Moves the modules' code into the object, and gives the kernels' addresses.
Expected<Constant *> ObjectWriter::linkKernels(runtime::Program &program) {
  // Each instruction set has the same names. No C function has one with a dot.
  auto rename = [](StringRef name, size_t number) {
    return (name + "." + Twine(number)).str();
  };
  for (auto [number, own] : enumerate(program.modules)) {
    SMDiagnostic problem;
    std::unique_ptr<Module> code =
        parseAssemblyString(own.code, problem, context);
    if (!code)
      return createStringError("expected LLVM IR: " + problem.getMessage());
    if (number > 0 && code->getTargetTriple() != module.getTargetTriple())
      return createStringError(
          "one object can't have code for both x86-64 and AArch64");
    for (Function &function : *code)
      if (!function.isDeclaration())
        function.setName(rename(function.getName(), number));
    if (Linker::linkModules(module, std::move(code)))
      return createStringError("LLVM can't link the kernels");
    own.code = "linked";
  }
  SmallVector<Constant *> addresses;
  for (const runtime::Kernel &kernel : program.kernels)
    addresses.push_back(module.getFunction(rename(kernel.name, kernel.module)));
  for (Function &function : module)
    if (!function.isDeclaration())
      function.setLinkage(GlobalValue::InternalLinkage);
  return addConstant(
      ConstantArray::get(ArrayType::get(pointer, addresses.size()), addresses));
}

Error ObjectWriter::add(runtime::Program program) {
  Constant *kernels = ConstantPointerNull::get(pointer);
  if (program.target == "cpu")
    if (Error error = linkKernels(program).moveInto(kernels))
      return error;
  std::string file = serialize(program);
  programs.push_back(
      ConstantStruct::getAnon({addText(program.target), addText(file),
                               builder.getInt64(file.size()), kernels}));
  return Error::success();
}

Type *ObjectWriter::getType(const runtime::Parameter &parameter) {
  if (parameter.role != runtime::Parameter::Role::Scalar)
    return pointer;
  return parameter.type == runtime::ElementType::F32 ? builder.getFloatTy()
         : parameter.type == runtime::ElementType::F64
             ? builder.getDoubleTy()
             : builder.getIntNTy(8 * getByteWidth(parameter.type));
}

void ObjectWriter::addFunction(const runtime::Entry &entry, StringRef prefix,
                               Constant *table) {
  size_t leading = entry.takesGrid ? 2 : 1;
  SmallVector<Type *> types(leading, pointer);
  for (const runtime::Parameter &parameter : entry.parameters)
    types.push_back(getType(parameter));
  Function *function = Function::Create(
      FunctionType::get(pointer, types, /*isVarArg=*/false),
      GlobalValue::ExternalLinkage, prefix + entry.name, module);
  function->setUWTableKind(UWTableKind::Default);
  builder.SetInsertPoint(BasicBlock::Create(context, "", function));

  Value *list = builder.CreateAlloca(pointer, builder.getInt64(types.size()));
  for (auto [i, argument] : enumerate(drop_begin(function->args(), leading))) {
    Value *address = &argument;
    if (argument.getType() != pointer)
      builder.CreateStore(&argument,
                          address = builder.CreateAlloca(argument.getType()));
    builder.CreateStore(address, builder.CreateConstGEP1_64(pointer, list, i));
  }
  Value *grid = ConstantPointerNull::get(pointer);
  if (entry.takesGrid)
    grid = function->getArg(1);
  FunctionCallee call = module.getOrInsertFunction(
      "tileLinkedCall", pointer, pointer, pointer, pointer, pointer, pointer);
  builder.CreateRet(builder.CreateCall(
      call, {function->getArg(0), table, addText(entry.name), list, grid}));
}

Expected<std::string> ObjectWriter::finish(ArrayRef<runtime::Entry> entries,
                                           StringRef prefix) {
  if (module.getTargetTriple().empty())
    module.setTargetTriple(Triple(sys::getProcessTriple()));
  // Each kernel names its own processor.
  std::unique_ptr<TargetMachine> machine;
  if (Error error =
          createMachine(module.getTargetTriple(), "").moveInto(machine))
    return error;
  module.setDataLayout(machine->createDataLayout());

  Type *type = programs[0]->getType();
  programs.push_back(Constant::getNullValue(type));
  Constant *table = addConstant(
      ConstantArray::get(ArrayType::get(type, programs.size()), programs));
  for (const runtime::Entry &entry : entries)
    addFunction(entry, prefix, table);
  return emitObject(module, *machine);
}

Expected<std::string> tile::writeObject(std::vector<runtime::Program> programs,
                                        StringRef prefix) {
  if (programs.empty())
    return createStringError("expected at least one program");
  std::vector<runtime::Entry> entries = programs[0].entries;
  if (Error badName = writeHeader(entries, prefix).takeError())
    return badName;
  ObjectWriter writer;
  for (runtime::Program &program : programs)
    if (Error error = writer.add(std::move(program)))
      return error;
  return writer.finish(entries, prefix);
}
