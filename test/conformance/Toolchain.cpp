//===- Toolchain.cpp - The compiler and the reference ---------------------===//

#include "Toolchain.h"

#include "Launcher.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "tile/Compiler/Compiler.h"
#include "tile/Compiler/Registration.h"
#include "tile/Conversion/Passes.h"
#include "tile/Reference/Interpreter.h"
#include "llvm/Support/Error.h"

using namespace tile;
using namespace tile::conformance;
using namespace tile::runtime;

Toolchain::Toolchain(std::string ptxas) : checker(std::move(ptxas)) {
  mlir::DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  context.printOpOnDiagnostic(false);
}

/// Replaces a `@primal` by its adjoint, as `@main`.
static mlir::LogicalResult differentiate(mlir::ModuleOp module) {
  mlir::Operation *primal = module.lookupSymbol("primal");
  if (!primal)
    return mlir::success();
  mlir::PassManager passes(module.getContext());
  passes.addPass(createDifferentiatePass({"primal"}));
  if (failed(passes.run(module)))
    return mlir::failure();
  primal->erase();
  mlir::SymbolTable::setSymbolName(module.lookupSymbol("primal_vjp"), "main");
  return mlir::success();
}

Status Toolchain::withModule(
    const std::string &program,
    llvm::function_ref<mlir::LogicalResult(mlir::ModuleOp)> use) {
  std::vector<std::string> messages;
  mlir::ScopedDiagnosticHandler handler(&context,
                                        [&](mlir::Diagnostic &diagnostic) {
                                          messages.push_back(diagnostic.str());
                                        });
  auto module = mlir::parseSourceString<mlir::ModuleOp>(program, &context);
  // A code of its own, so that a typo can't pass for an expected error.
  if (!module)
    return fail(ErrorCode::DeviceFailure,
                "the case doesn't parse: " + join(messages, "; "));
  if (failed(differentiate(*module)) || failed(use(*module)))
    return invalid(join(messages, "; "));
  return {};
}

static TargetAttr resize(TargetAttr target, unsigned maxSubgroupSize,
                         unsigned vectorBytes) {
  return TargetAttr::get(
      target.getContext(), target.getBackend(), target.getArch(),
      target.getNative(), target.getMinSubgroupSize(), maxSubgroupSize,
      target.getMaxWorkgroupSize(), target.getWorkgroupMemory(),
      target.getMaxGrid(), target.getIndexBits(), target.getMultiprocessors(),
      target.getTuning(), vectorBytes, target.getInstructionSet(),
      target.getMaxBuffers(), target.getBindingBytes());
}

static Result<llvm::SmallVector<TargetAttr>>
getTargets(mlir::MLIRContext &context, const Case &test,
           const Profile &profile) {
  if (test.description == Description::Portable ||
      test.description == Description::PortableBaseline) {
    auto targets = getPortableTargets(
        &context, profile.least.target,
        profile.least.target == "cpu" ? "neon,avx512,avx2,sse2" : "");
    if (!targets)
      return invalid(llvm::toString(targets.takeError()));
    return std::move(*targets);
  }
  DeviceOptions options = getDeviceOptions(test.description, profile.least);
  DeviceInfo described = options.disguise(profile.least);
  if (test.description == Description::Sm75)
    described.computeCapability = 75;
  TargetAttr target = getDeviceTarget(&context, described);
  if (!options.hideSubgroups)
    target = resize(target, profile.maxSubgroupSize,
                    test.description == Description::WideVectors
                        ? 64
                        : target.getVectorBytes());
  return llvm::SmallVector<TargetAttr>{target};
}

Result<Program> Toolchain::build(const Case &test, const Profile &profile,
                                 Ledger &ledger) {
  CompileOptions options = {
      .schedule = *symbolizeSchedule(stringifySchedule(test.schedule)),
      .fuses = test.fuses};
  TILE_ASSIGN(options.targets, getTargets(context, test, profile));
  if (!test.tuning.empty()) {
    options.tuning = llvm::dyn_cast_if_present<TuningAttr>(mlir::parseAttribute(
        concat("#tile.tuning<", test.tuning, '>'), &context));
    if (!options.tuning)
      return invalid("the case's tuning doesn't parse");
  }

  mlir::FailureOr<Program> program;
  TILE_TRY(withContext(
      "compiling", withModule(test.program, [&](mlir::ModuleOp module) {
        program = timed(ledger["compiling"],
                        [&] { return compile(module, options); });
        return mlir::LogicalResult(program);
      })));
  TILE_TRY(checker.check(*program, test.maySpill, ledger));
  return std::move(*program);
}

Result<Tensors> Toolchain::interpret(const std::string &program,
                                     const Tensors &inputs, Grid grid,
                                     Ledger &ledger) {
  mlir::FailureOr<Tensors> outputs;
  Printout printout;
  TILE_TRY(withModule(program, [&](mlir::ModuleOp module) {
    mlir::PassManager passes(&context);
    passes.addPass(createImportLinalgPass());
    if (failed(passes.run(module)))
      return mlir::failure();
    auto entry = module.lookupSymbol<mlir::FunctionOpInterface>("main");
    outputs = timed(ledger["interpreting"], [&] {
      return tile::interpret(entry, inputs, grid, &printout);
    });
    return mlir::LogicalResult(outputs);
  }));
  TILE_TRY(appendPrinted(*outputs, printout));
  return std::move(*outputs);
}

Result<Program> Toolchain::getProgram(const Case &test,
                                      const DeviceInfo &device,
                                      Ledger &ledger) {
  return build(test, {device, device.subgroupSize}, ledger);
}

Result<Tensors> Toolchain::askReference(const Case &test, const Tensors &inputs,
                                        Ledger &ledger) {
  return interpret(*test.getReferenceProgram(), inputs, test.grid, ledger);
}

Result<std::string> Toolchain::describePrograms(const DeviceInfo &) const {
  return "compiled for this device";
}
