//===- ReferenceRunner.cpp - Running a case on the reference --------------===//

#include "Oracle.h"
#include "Runner.h"
#include "Toolchain.h"

using namespace tile;
using namespace tile::conformance;
using namespace tile::runtime;

namespace {
class ReferenceRunner : public Runner {
public:
  explicit ReferenceRunner(Toolchain &toolchain) : toolchain(toolchain) {}

  Setup getSetup() const override { return {"reference"}; }

  bool applies(const Case &test) const override {
    return !test.isUnchecked && test.description == Description::Actual &&
           test.schedule == Schedule::Auto && test.tuning.empty() &&
           test.attribute.empty() &&
           !(test.stated.empty() && test.limits.empty() && test.error.empty());
  }

  Outcome run(const Case &test, Ledger &ledger) override {
    for (const Data &input : test.inputs)
      if (countElements(input.shape) > 1 << 26)
        return {Outcome::Verdict::Skipped, "more than 2^26 elements"};
    Status status = runAndCheck(test, ledger);
    if (!test.error.empty())
      status = checkError(test, status);
    if (!status)
      return {Outcome::Verdict::Failed, status.error().message};
    return {Outcome::Verdict::Passed, "interpreted"};
  }

private:
  Status runAndCheck(const Case &test, Ledger &ledger) {
    Tensors inputs = makeInputs(test);
    TILE_ASSIGN(Tensors outputs,
                toolchain.interpret(test.program, inputs, test.grid, ledger));
    return checkOutputs(toolchain, test, inputs, outputs, ledger);
  }

  Toolchain &toolchain;
};
} // namespace

std::unique_ptr<Runner> conformance::makeReferenceRunner(Toolchain &toolchain) {
  return std::make_unique<ReferenceRunner>(toolchain);
}
