//===- Workbench.cpp - Text to adjoints and to reference results ----------===//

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

/// Parses `text`, runs `pass` on it if there is one, and hands it to `use`.
static Status withModule(MLIRContext &context, std::string_view text,
                         std::unique_ptr<Pass> pass,
                         function_ref<LogicalResult(ModuleOp)> use) {
  std::vector<std::string> messages;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    messages.push_back(diagnostic.str());
  });
  llvm::SourceMgr sources;
  OwningOpRef<ModuleOp> module = parseModule(
      llvm::MemoryBuffer::getMemBufferCopy(text), sources, &context);
  PassManager passes(&context);
  if (pass)
    passes.addPass(std::move(pass));
  if (!module || failed(passes.run(*module)) || failed(use(*module)))
    return invalid(join(messages, "; "));
  return {};
}

Status Workbench::verify(std::string_view text) {
  return withModule(*context, text, nullptr,
                    [](ModuleOp) { return success(); });
}

Result<std::string> Workbench::differentiate(std::string_view text,
                                             const std::string &entry) {
  std::string result;
  TILE_TRY(withModule(*context, text, createDifferentiatePass({entry}),
                      [&](ModuleOp module) {
                        llvm::raw_string_ostream(result) << module;
                        return success();
                      }));
  return result;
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
  TILE_TRY(withModule(*context, text, createImportLinalgPass(), run));
  return std::move(*outputs);
}

} // namespace tile::tools
