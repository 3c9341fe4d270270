//===- Compiler.cpp - From a module to a program --------------------------===//

#include "tile/Compiler/Compiler.h"

#include "Compiler/ExportPlan.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Verifier.h"
#include "tile/Compiler/Parse.h"
#include "tile/Compiler/Pipelines.h"
#include "tile/Target/Targets.h"

using namespace mlir;
using namespace tile;

llvm::Expected<SmallVector<TargetAttr>>
tile::getPortableTargets(MLIRContext *context, StringRef target,
                         StringRef arch) {
  llvm::Expected<const Backend &> backend = findBackend(target);
  if (!backend)
    return backend.takeError();
  context->loadDialect<TileDialect>();
  return backend->describeAll(context, arch);
}

TargetAttr tile::getDeviceTarget(MLIRContext *context,
                                 const runtime::DeviceInfo &device) {
  llvm::Expected<const Backend &> backend = findBackend(device.target);
  if (!backend) {
    llvm::consumeError(backend.takeError());
    return {};
  }
  context->loadDialect<TileDialect>();
  return backend->describe(context, device);
}

/// Leaves public only what is to be compiled. The pipeline drops the rest.
static LogicalResult selectEntries(ModuleOp module, StringRef name) {
  SmallVector<StringRef> names;
  bool isFound = false;
  for (auto entry : module.getOps<FunctionOpInterface>()) {
    bool isEntry =
        isa<func::FuncOp, KernelOp, PlanOp>(*entry) && !entry.isExternal();
    if (isEntry)
      names.push_back(entry.getName());
    bool isWanted =
        isEntry && (name.empty() ? entry.isPublic() : entry.getName() == name);
    entry.setVisibility(isWanted ? SymbolTable::Visibility::Public
                                 : SymbolTable::Visibility::Private);
    isFound |= isWanted;
  }
  if (isFound)
    return success();
  if (name.empty() || names.empty())
    return emitError(module.getLoc(), "there is no public function or kernel");
  return emitError(module.getLoc(), "there is no entry '")
         << name << "'; the entries are " << llvm::join(names, ", ");
}

static runtime::Kernel describeKernel(gpu::GPUFuncOp function,
                                      uint32_t module) {
  runtime::Kernel kernel;
  kernel.name = function.getName();
  kernel.module = module;
  kernel.workgroupSize = function.getKnownBlockSize()->front();
  for (Value memory : function.getWorkgroupAttributions())
    kernel.workgroupMemoryBytes +=
        cast<MemRefType>(memory.getType()).getNumElements();
  for (Type type : function.getArgumentTypes()) {
    if (isa<MemRefType>(type))
      ++kernel.numBuffers;
    else
      kernel.scalarBits.push_back(getStorageBytes(type) * 8);
  }
  return kernel;
}

/// Adds one description's modules, kernels and plans to `program`. All the
/// descriptions share their `constants`.
static LogicalResult compileFor(ModuleOp module, TargetAttr target,
                                const CompileOptions &options,
                                runtime::Program &program,
                                SetVector<ElementsAttr> &constants) {
  const Backend &backend = llvm::cantFail(findBackend(target.getBackend()));
  MLIRContext *context = module.getContext();
  TileDialect::TargetAttrHelper(context).setAttr(module, target);
  auto run = [&](PassManager &passes) {
    if (!options.reproducer.empty())
      passes.enableCrashReproducerGeneration(options.reproducer);
    return passes.run(module);
  };
  PassManager shared(context);
  buildSharedPipeline(shared, !target.hasThreads(),
                      {options.schedule, options.fuses}, options.printBytes,
                      options.singleModule, options.only);
  if (failed(run(shared)))
    return failure();

  DenseMap<Attribute, uint32_t> kernels;
  uint32_t number = program.modules.size();
  size_t first = program.kernels.size();
  for (auto code : module.getOps<gpu::GPUModuleOp>()) {
    for (auto function : code.getOps<gpu::GPUFuncOp>()) {
      auto symbol =
          SymbolRefAttr::get(code.getNameAttr(), SymbolRefAttr::get(function));
      kernels[symbol] = program.kernels.size();
      program.kernels.push_back(describeKernel(function, number));
    }
    ++number;
  }
  PassManager lowering(context);
  lowering.addNestedPass<gpu::GPUModuleOp>(backend.createLowering());
  if (failed(run(lowering)))
    return failure();
  for (auto code : module.getOps<gpu::GPUModuleOp>()) {
    auto isOwn = [&](const runtime::Kernel &kernel) {
      return kernel.module == program.modules.size();
    };
    auto own =
        MutableArrayRef(program.kernels).drop_front(first).take_while(isOwn);
    first += own.size();
    FailureOr<runtime::Module> binary =
        backend.serialize(code, target, own, options.emitsText);
    if (failed(binary))
      return failure();
    program.modules.push_back(std::move(*binary));
  }

  for (auto [index, source] : llvm::enumerate(module.getOps<PlanOp>())) {
    FailureOr<runtime::Plan> plan = exportPlan(source, kernels, constants);
    if (failed(plan))
      return failure();
    if (index == program.entries.size())
      program.entries.push_back(exportSignature(source));
    program.entries[index].plans.push_back(std::move(*plan));
  }
  return success();
}

/// Schedules that were selected for one description needn't suit the others.
static SmallVector<TargetAttr> getTargets(ModuleOp module,
                                          ArrayRef<TargetAttr> wanted) {
  auto own = TileDialect::TargetAttrHelper(module.getContext()).getAttr(module);
  WalkResult search = module.walk(
      [](FusedOp op) { return WalkResult(failure(bool(op.getSchedules()))); });
  if (wanted.size() > 1 && own && own.getBackend() == wanted[0].getBackend() &&
      search.wasInterrupted())
    return {own};
  return SmallVector<TargetAttr>(wanted);
}

FailureOr<runtime::Program> tile::compile(ModuleOp module,
                                          const CompileOptions &options) {
  auto isLikeFirst = [&](TargetAttr target) {
    return target && target.getBackend() == options.targets[0].getBackend();
  };
  if (options.targets.empty() || !llvm::all_of(options.targets, isLikeFirst))
    return emitError(module.getLoc(), "expected targets of one back end");
  if (failed(verifyLimits(module)) || failed(verify(module)))
    return failure();
  if (!module.getOps<gpu::GPUModuleOp>().empty())
    return emitError(module.getLoc(),
                     "expected functions and tile kernels, but "
                     "the module is already lowered");

  runtime::Program program;
  program.target = options.targets[0].getBackend();
  SetVector<ElementsAttr> constants;
  for (TargetAttr target : getTargets(module, options.targets)) {
    if (options.tuning)
      target = target.withTuning(options.tuning);
    if (options.deviceSubnormals)
      target = target.with(Native::OwnSubnormals);
    OwningOpRef<ModuleOp> copy = module.clone();
    if (failed(selectEntries(*copy, options.entry)) ||
        failed(compileFor(*copy, target, options, program, constants)))
      return failure();
  }
  for (ElementsAttr value : constants)
    program.constants.push_back(exportConstant(value));
  if (runtime::Status status = runtime::verify(program); !status)
    return emitError(module.getLoc(), status.error().message);
  return program;
}
