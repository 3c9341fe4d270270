//===- Workbench.cpp - Passes and the interpreter, on text ----------------===//

#include "Workbench.h"
#include "mlir/Pass/PassManager.h"
#include "tile/Compiler/Parse.h"
#include "tile/Compiler/Registration.h"
#include "tile/Conversion/Passes.h"
#include "tile/Reference/Interpreter.h"
#include "tile/Runtime/Support.h"

using namespace mlir;
using namespace tile::runtime;

namespace tile::tools {

Workbench::Workbench()
    : context(std::make_unique<MLIRContext>(MLIRContext::Threading::DISABLED)) {
  DialectRegistry registry;
  registerDialects(registry);
  context->appendDialectRegistry(registry);
  context->printOpOnDiagnostic(false);
}

Workbench::~Workbench() = default;

/// Parses `text`, runs the passes that `add` adds, and hands it to `use`.
static Status withModule(MLIRContext &context, std::string_view text,
                         function_ref<void(PassManager &)> add,
                         function_ref<LogicalResult(ModuleOp)> use) {
  std::vector<std::string> messages;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    messages.push_back(diagnostic.str());
  });
  llvm::SourceMgr sources;
  OwningOpRef<ModuleOp> module = parseModule(
      llvm::MemoryBuffer::getMemBufferCopy(text), sources, &context);
  PassManager passes(&context);
  add(passes);
  if (!module || failed(passes.run(*module)) || failed(use(*module)))
    return invalid(join(messages, "; "));
  return {};
}

static Result<std::string> transform(MLIRContext &context,
                                     std::string_view text,
                                     function_ref<void(PassManager &)> add) {
  std::string result;
  TILE_TRY(withModule(context, text, add, [&](ModuleOp module) {
    llvm::raw_string_ostream(result) << module;
    return success();
  }));
  return result;
}

Status Workbench::verify(std::string_view text) {
  return withModule(
      *context, text, [](PassManager &) {}, [](ModuleOp) { return success(); });
}

Result<std::string> Workbench::differentiate(std::string_view text,
                                             const std::string &entry) {
  return transform(*context, text, [&](PassManager &passes) {
    passes.addPass(createDifferentiatePass({entry}));
  });
}

Result<std::string> Workbench::select(std::string_view text,
                                      const std::string &backend,
                                      const CompileRequest &request) {
  return transform(*context, text, [&](PassManager &passes) {
    passes.addPass(createAttachTargetPass({backend, ""}));
    passes.addPass(createImportLinalgPass());
    passes.addPass(createUnpackVectorsPass());
    passes.addPass(createFusePass({request.fuses}));
    passes.addPass(createSelectPass({request.schedule}));
  });
}

Result<std::vector<HostTensor>>
Workbench::interpret(std::string_view text, const std::string &entry,
                     const std::vector<HostTensor> &inputs, Grid grid,
                     Printout *printout) {
  FailureOr<std::vector<HostTensor>> outputs;
  auto run = [&](ModuleOp module) -> LogicalResult {
    auto function = module.lookupSymbol<FunctionOpInterface>(entry);
    if (!function)
      return module.emitError("there is no entry '") << entry << "'";
    outputs = tile::interpret(function, inputs, grid, printout);
    return outputs;
  };
  TILE_TRY(withModule(
      *context, text,
      [](PassManager &passes) { passes.addPass(createImportLinalgPass()); },
      run));
  return std::move(*outputs);
}

} // namespace tile::tools
