//===- Runner.h - Running a case --------------------------------*- C++ -*-===//

#ifndef TILE_TEST_CONFORMANCE_RUNNER_H
#define TILE_TEST_CONFORMANCE_RUNNER_H

#include "Case.h"
#include "tile/Runtime/Device.h"

namespace tile::conformance {

struct Outcome {
  enum class Verdict { Passed, Failed, Skipped, Pending };
  Verdict verdict;
  /// In the order of the verdicts: what ran, what is wrong, why it didn't run,
  /// or the feature that is missing.
  std::string detail;
};

class Runner {
public:
  virtual ~Runner() = default;

  /// Whether the case means anything here. The others aren't counted.
  virtual bool applies(const Case &test) const = 0;
  virtual Outcome run(const Case &test) = 0;
  /// Lines for the summary.
  virtual void printStatistics(llvm::raw_ostream &stream) const {}
};

/// Holds the reference to the cases whose results are known without it.
std::unique_ptr<Runner> makeReferenceRunner(mlir::MLIRContext &context);

/// Compiles each case for `device` and runs it there.
std::unique_ptr<Runner> makeDeviceRunner(mlir::MLIRContext &context,
                                         runtime::Device device,
                                         std::string ptxas);

} // namespace tile::conformance

#endif // TILE_TEST_CONFORMANCE_RUNNER_H
