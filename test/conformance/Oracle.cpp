//===- Oracle.cpp - What a case should give -------------------------------===//

#include "Oracle.h"

#include "Compare.h"
#include "mlir/Parser/Parser.h"
#include "tile/Reference/Interpreter.h"
#include "llvm/Support/Regex.h"

using namespace tile;
using namespace tile::conformance;
using namespace tile::runtime;

Status conformance::withModule(
    mlir::MLIRContext &context, const std::string &program,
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
  if (failed(use(*module)))
    return invalid(join(messages, "; "));
  return {};
}

Tensors conformance::makeInputs(const Case &test) {
  Tensors inputs;
  for (const Data &input : test.inputs)
    inputs.push_back(input.materialize());
  return inputs;
}

Result<Tensors> conformance::runOnReference(mlir::MLIRContext &context,
                                            const std::string &program,
                                            const Tensors &inputs, Grid grid) {
  mlir::FailureOr<Tensors> outputs;
  TILE_TRY(withModule(context, program, [&](mlir::ModuleOp module) {
    outputs = interpret(module.lookupSymbol<mlir::FunctionOpInterface>("main"),
                        inputs, grid);
    return mlir::LogicalResult(outputs);
  }));
  return std::move(*outputs);
}

Status conformance::checkOutputs(mlir::MLIRContext &context, const Case &test,
                                 const Tensors &inputs,
                                 const Tensors &outputs) {
  auto ask = [&](const std::string &program) {
    return withContext("on the reference",
                       runOnReference(context, program, inputs, test.grid));
  };
  if (!test.limits.empty()) {
    TILE_ASSIGN(Tensors limits, ask(test.limits));
    return compareWithLimits(outputs.front(), limits[0], limits[1]);
  }

  Tensors expected;
  for (const Data &stated : test.stated)
    expected.push_back(stated.materialize());
  if (expected.empty()) {
    TILE_ASSIGN(expected, ask(test.program));
  }
  if (outputs.size() != expected.size())
    return invalid("expected ", countOf(expected.size(), "output"), ", got ",
                   outputs.size());
  // Only `exact` says which NaN it gives.
  NaNs nans = test.needs.contains(Need::Exact) ? NaNs::ByBits : NaNs::AllAlike;
  for (size_t i = 0; i < outputs.size(); ++i)
    TILE_TRY(withContext(concat("output ", i),
                         compare(outputs[i], expected[i], nans)));
  return {};
}

Status conformance::checkError(const Case &test, const Status &status) {
  if (!status && status.error().code == ErrorCode::InvalidArgument &&
      llvm::Regex(test.error).match(status.error().message))
    return {};
  return invalid("expected an invalid argument, with a message that matches '",
                 test.error, "', got ",
                 status ? "no error" : status.error().message);
}
