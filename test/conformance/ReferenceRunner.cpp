//===- ReferenceRunner.cpp - Running a case on the reference --------------===//

#include "Oracle.h"
#include "Runner.h"

using namespace tile;
using namespace tile::conformance;
using namespace tile::runtime;

namespace {
class ReferenceRunner : public Runner {
public:
  explicit ReferenceRunner(mlir::MLIRContext &context) : context(context) {}

  bool applies(const Case &test) const override {
    return test.description == Description::Actual &&
           test.schedule == Schedule::Auto &&
           !(test.stated.empty() && test.limits.empty() && test.error.empty());
  }

  Outcome run(const Case &test) override {
    for (const Data &input : test.inputs)
      if (countElements(input.shape) > 1 << 26)
        return {Outcome::Verdict::Skipped, "more than 2^26 elements"};
    Status status = runAndCheck(test);
    if (!test.error.empty())
      status = checkError(test, status);
    if (!status)
      return {Outcome::Verdict::Failed, status.error().message};
    return {Outcome::Verdict::Passed, "interpreted"};
  }

private:
  Status runAndCheck(const Case &test) {
    Tensors inputs = makeInputs(test);
    TILE_ASSIGN(Tensors outputs,
                runOnReference(context, test.program, inputs, test.grid));
    return checkOutputs(context, test, inputs, outputs);
  }

  mlir::MLIRContext &context;
};
} // namespace

std::unique_ptr<Runner>
conformance::makeReferenceRunner(mlir::MLIRContext &context) {
  return std::make_unique<ReferenceRunner>(context);
}
