//===- Runner.h - Running a case --------------------------------*- C++ -*-===//

#ifndef TILE_TEST_CONFORMANCE_RUNNER_H
#define TILE_TEST_CONFORMANCE_RUNNER_H

#include "Launcher.h"
#include "Toolchain.h"

namespace tile::conformance {

struct Outcome {
  enum class Verdict { Passed, Failed, Skipped };
  Verdict verdict;
  /// In the order of the verdicts: what ran, what is wrong, or why it didn't
  /// run.
  std::string detail;
  /// The device failed, so that later cases in this process might too.
  bool spoilsDevice = false;
};

/// What a run was made on.
struct Setup {
  std::string device;
  /// Empty where there is nothing to say.
  std::string validation = {};
};

class Runner {
public:
  virtual ~Runner() = default;

  virtual Setup getSetup() const = 0;
  /// Whether the case means anything here. The others aren't counted.
  virtual bool applies(const Case &test) const = 0;
  virtual Outcome run(const Case &test, Ledger &ledger) = 0;
};

/// Holds the reference to the cases whose results are known without it.
std::unique_ptr<Runner> makeReferenceRunner(Toolchain &toolchain);

/// It keeps the last case's program loaded, so cases with equal build keys
/// should follow one another. The device must have subgroups of `subgroupSize`,
/// unless that is 0.
runtime::Result<std::unique_ptr<Runner>>
makeDeviceRunner(std::unique_ptr<Launcher> launcher, int64_t subgroupSize,
                 Toolchain &toolchain);

} // namespace tile::conformance

#endif // TILE_TEST_CONFORMANCE_RUNNER_H
