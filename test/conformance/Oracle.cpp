//===- Oracle.cpp - What a case should give -------------------------------===//

#include "Oracle.h"

#include "Compare.h"
#include "llvm/Support/Regex.h"

using namespace tile;
using namespace tile::conformance;
using namespace tile::runtime;

Tensors conformance::makeInputs(const Case &test) {
  Tensors inputs;
  for (const Data &input : test.inputs)
    inputs.push_back(input.materialize());
  return inputs;
}

Status conformance::checkOutputs(Toolchain &toolchain, const Case &test,
                                 const Tensors &inputs, const Tensors &outputs,
                                 Ledger &ledger) {
  // The reference's refusal of invalid inputs mustn't pass for the device's.
  if (!test.error.empty())
    return {};
  Tensors expected;
  if (test.getReferenceProgram()) {
    TILE_ASSIGN(expected,
                withContext("on the reference",
                            toolchain.askReference(test, inputs, ledger)));
  } else {
    for (const Data &stated : test.stated)
      expected.push_back(stated.materialize());
  }
  if (!test.limits.empty())
    return compareWithLimits(outputs.front(), expected[0], expected[1]);

  if (outputs.size() != expected.size())
    return invalid("expected ", countOf(expected.size(), "output"), ", got ",
                   outputs.size());
  NaNs nans = test.fixesNaNs ? NaNs::ByBits : NaNs::AllAlike;
  for (size_t i = 0; i < outputs.size(); ++i)
    TILE_TRY(withContext(concat("output ", i),
                         test.tolerance
                             ? compareClosely(outputs[i], expected[i],
                                              test.tolerance->relative,
                                              test.tolerance->absolute)
                             : compare(outputs[i], expected[i], nans)));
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
