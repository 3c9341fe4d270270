//===- Source.cpp - A parsed module, and what tools do with it ------------===//

#include "Source.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Pass/PassManager.h"
#include "tile/Compiler/Parse.h"
#include "tile/Compiler/Registration.h"
#include "tile/Conversion/Passes.h"
#include "tile/Dialect/TileOps.h"
#include "tile/Reference/Interpreter.h"
#include "tile/Runtime/CpuDriver.h"
#include "tile/Runtime/Support.h"

using namespace mlir;
using tile::runtime::Result;

namespace tile::tools {

// A tool that compiles has LLVM anyway, so each one gets the CPU device.
[[maybe_unused]] static const bool kHasCpu =
    (runtime::registerCpuDriver(), true);

Result<Signature> chooseEntry(ArrayRef<Signature> entries, StringRef name) {
  if (entries.empty())
    return runtime::invalid("it has no public function or kernel");
  for (const Signature &entry : entries)
    if (entry.name == name || (name.empty() && entries.size() == 1))
      return entry;
  std::string names = runtime::join(
      llvm::map_range(entries,
                      [](const Signature &entry) { return entry.name; }),
      ", ");
  if (name.empty())
    return runtime::invalid("choose an entry with --entry; it has ", names);
  return runtime::invalid("no entry is named '", name, "'; it has ", names);
}

runtime::Status checkSchedule(llvm::StringRef name) {
  if (name == "auto" || symbolizeMapping(name) || name.starts_with('#'))
    return {};
  return runtime::invalid(
      "unknown schedule '", name,
      "'; expected auto, thread, subgroup, block, split or a #tile.schedule");
}

runtime::Status checkPrintBytes(int64_t bytes) {
  if (bytes < 0 || bytes > runtime::kMaxPrintBytes)
    return runtime::invalid("--print-bytes: expected 0 to ",
                            runtime::kMaxPrintBytes, ", got ", bytes);
  return {};
}

Source::Source() {
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  context.printOpOnDiagnostic(false);
}

tl::unexpected<runtime::Error> Source::takeError() {
  return runtime::invalid(std::exchange(firstError, {}));
}

Result<std::unique_ptr<Source>>
Source::parseFile(std::unique_ptr<llvm::MemoryBuffer> file) {
  auto source = std::make_unique<Source>();
  source->printer.emplace(source->sources, &source->context);
  source->module =
      parseModule(std::move(file), source->sources, &source->context);
  if (!source->module)
    return source->takeError();
  return source;
}

Result<std::unique_ptr<Source>> Source::build(const NumPyReduction &reduction) {
  auto source = std::make_unique<Source>();
  source->context.getDiagEngine().registerHandler(
      [&message = source->firstError](Diagnostic &diagnostic) {
        if (message.empty() &&
            diagnostic.getSeverity() == DiagnosticSeverity::Error) {
          std::string text = diagnostic.str();
          StringRef cause = text;
          cause.consume_front("'tile.reduce' op ");
          message = cause;
        }
      });
  source->module = ModuleOp::create(UnknownLoc::get(&source->context));
  TILE_TRY(reduction.addTo(*source->module));
  return source;
}

std::vector<Signature> Source::getEntries() {
  std::vector<Signature> entries;
  for (auto function : module->getOps<FunctionOpInterface>()) {
    if (!isa<func::FuncOp, KernelOp>(*function) || !function.isPublic() ||
        function.isExternal())
      continue;
    Signature signature = {function.getName().str(), isa<KernelOp>(*function)};
    for (Type type : function.getArgumentTypes()) {
      std::string name;
      // Twice, for a tensor of vectors.
      llvm::raw_string_ostream(name)
          << getElementTypeOrSelf(getElementTypeOrSelf(type));
      signature.types.push_back(runtime::parseElementType(name));
    }
    entries.push_back(std::move(signature));
  }
  return entries;
}

Result<TuningAttr> Source::parseTuning(StringRef text) {
  if (text.empty())
    return TuningAttr();
  std::string problem;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    if (problem.empty())
      problem = diagnostic.str();
  });
  auto tuning = dyn_cast_if_present<TuningAttr>(
      parseAttribute(("#tile.tuning<" + text + ">").str(), &context));
  if (!tuning)
    return runtime::invalid("--tuning: ", problem);
  return tuning;
}

Result<runtime::Program> Source::compile(const CompileOptions &options) {
  FailureOr<runtime::Program> program = tile::compile(*module, options);
  if (failed(program))
    return takeError();
  return std::move(*program);
}

Result<runtime::Program> Source::compileFor(const runtime::DeviceInfo &device,
                                            CompileOptions options,
                                            StringRef tuning) {
  options.targets = {getDeviceTarget(&context, device)};
  TILE_ASSIGN(options.tuning, parseTuning(tuning));
  return compile(options);
}

Result<std::vector<runtime::HostTensor>>
Source::interpret(StringRef entry, ArrayRef<runtime::HostTensor> inputs,
                  runtime::Grid grid, runtime::Printout *printout) {
  auto function = module->lookupSymbol<FunctionOpInterface>(entry);
  PassManager passes(function->getName());
  passes.addPass(createImportLinalgPass());
  if (failed(passes.run(function)))
    return takeError();
  auto outputs = tile::interpret(function, inputs, grid, printout);
  if (failed(outputs))
    return takeError();
  return std::move(*outputs);
}

} // namespace tile::tools
