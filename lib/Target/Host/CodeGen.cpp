//===- CodeGen.cpp - From the LLVM dialect to machine code ----------------===//

#include "Target/Host/CodeGen.h"

#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/ScopedPrinter.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

#include <mutex>

using namespace llvm;

/// LLVM takes a plain sum or product to round to nearest, and folds it so. The
/// LLVM dialect has no ops for the others.
static void constrainArithmetic(Function &function) {
  for (Instruction &op : make_early_inc_range(instructions(function))) {
    if (auto *call = dyn_cast<CallBase>(&op))
      call->addFnAttr(Attribute::StrictFP);
    bool isSum = op.getOpcode() == Instruction::FAdd;
    if (!isSum && op.getOpcode() != Instruction::FMul)
      continue;
    IRBuilder<> builder(&op);
    builder.setIsFPConstrained(true);
    builder.setDefaultConstrainedRounding(RoundingMode::Dynamic);
    builder.setDefaultConstrainedExcept(fp::ebIgnore);
    Value *a = op.getOperand(0), *b = op.getOperand(1);
    op.replaceAllUsesWith(isSum ? builder.CreateFAdd(a, b)
                                : builder.CreateFMul(a, b));
    op.eraseFromParent();
  }
}

/// The scheduler has already vectorised and unrolled, so this only tidies.
static void optimize(Module &module, TargetMachine &machine) {
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  ModulePassManager passes;
  cantFail(builder.parsePassPipeline(
      passes, "function(lower-expect,early-cse,simplifycfg,"
              "instcombine<no-verify-fixpoint>,reassociate,"
              "loop-mssa(loop-rotate,licm),early-cse,"
              "instcombine<no-verify-fixpoint>,simplifycfg,adce)"));
  passes.run(module, modules);
}

/// LLVM would turn a selection that is stored back into a masked store, which
/// takes AMD's processors dozens of cycles.
static void keepStoresWhole(Function &function) {
  for (Instruction &op : instructions(function))
    if (auto *store = dyn_cast<StoreInst>(&op);
        store && isa<SelectInst>(store->getValueOperand()))
      store->setOperand(
          0, IRBuilder<>(store).CreateFreeze(store->getValueOperand()));
}

Expected<std::unique_ptr<TargetMachine>>
tile::createMachine(const Triple &triple, StringRef processor) {
  static std::once_flag once;
  // Naming them keeps LLVM's other back ends out of a static link.
  std::call_once(once, [] {
#define TILE_INITIALIZE(name)                                                  \
  LLVMInitialize##name##TargetInfo();                                          \
  LLVMInitialize##name##Target();                                              \
  LLVMInitialize##name##TargetMC();                                            \
  LLVMInitialize##name##AsmPrinter();
    TILE_INITIALIZE(AArch64)
    TILE_INITIALIZE(X86)
#undef TILE_INITIALIZE
  });
  std::string error;
  const Target *target = TargetRegistry::lookupTarget(triple, error);
  if (!target)
    return createStringError(error);
  TargetOptions options;
  options.AllowFPOpFusion = FPOpFusion::Strict;
  return std::unique_ptr<TargetMachine>(
      target->createTargetMachine(triple, processor, "", options, Reloc::PIC_));
}

Expected<std::string> tile::emitObject(Module &module, TargetMachine &machine) {
  SmallString<0> object;
  raw_svector_ostream stream(object);
  legacy::PassManager passes;
  if (machine.addPassesToEmitFile(passes, stream, nullptr,
                                  CodeGenFileType::ObjectFile))
    return createStringError("LLVM can't write objects for " +
                             machine.getTargetTriple().str());
  passes.run(module);
  return std::string(object);
}

mlir::FailureOr<std::string> tile::generateCode(mlir::Operation *source,
                                                StringRef tripleName,
                                                StringRef processor,
                                                bool asText) {
  Triple triple(tripleName);
  std::unique_ptr<TargetMachine> machine;
  if (Error error = createMachine(triple, processor).moveInto(machine))
    return mlir::emitError(source->getLoc(), toString(std::move(error)));
  LLVMContext context;
  std::unique_ptr<Module> module =
      mlir::translateModuleToLLVMIR(source, context, "tile");
  if (!module)
    return mlir::failure();
  module->setTargetTriple(triple);
  module->setDataLayout(machine->createDataLayout());
  for (Function &function : *module) {
    if (function.isDeclaration())
      continue;
    function.addFnAttr("target-cpu", processor);
    if (function.hasFnAttribute(Attribute::StrictFP))
      constrainArithmetic(function);
  }
  optimize(*module, *machine);
  for_each(*module, keepStoresWhole);
  if (asText)
    return to_string(*module);
  Expected<std::string> object = emitObject(*module, *machine);
  if (!object)
    return mlir::emitError(source->getLoc(), toString(object.takeError()));
  return std::move(*object);
}
