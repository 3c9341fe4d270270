//===- Report.h - What ran where --------------------------------*- C++ -*-===//

#ifndef TILE_TEST_CONFORMANCE_REPORT_H
#define TILE_TEST_CONFORMANCE_REPORT_H

#include "Runner.h"

namespace tile::conformance {

class Report {
public:
  Report(llvm::raw_ostream &stream, bool isVerbose)
      : stream(stream), isVerbose(isVerbose) {}

  /// Prints a failure at once, in case a later case takes the process down.
  void add(const Case &test, const Outcome &outcome);
  /// Ends with the line "N passed, N failed, N skipped".
  void printSummary() const;
  bool hasFailures() const { return !failures.empty(); }

private:
  using NamesByReason = std::map<std::string, std::vector<std::string>>;
  void printFailure(const Case &test, const std::string &message) const;
  void printReasons(const std::string &heading,
                    const NamesByReason &cases) const;

  llvm::raw_ostream &stream;
  bool isVerbose;
  int64_t numPassed = 0, numSkipped = 0;
  /// By group, and then by the schedules that ran.
  std::map<std::string, std::map<std::string, int64_t>> passes;
  NamesByReason skipped, pending;
  std::vector<std::string> failures;
};

} // namespace tile::conformance

#endif // TILE_TEST_CONFORMANCE_REPORT_H
