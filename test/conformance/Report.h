//===- Report.h - What ran where --------------------------------*- C++ -*-===//

#ifndef TILE_TEST_CONFORMANCE_REPORT_H
#define TILE_TEST_CONFORMANCE_REPORT_H

#include "Runner.h"
#include "llvm/Support/raw_ostream.h"

namespace tile::conformance {

class Report {
public:
  /// Names the device at once. `numCases` are to be added.
  Report(llvm::raw_ostream &stream, bool isVerbose, Setup setup,
         int64_t numCases);

  /// Prints a failure at once.
  void add(const Case &test, const Outcome &outcome);
  void addTime(const std::string &activity, Tally tally);
  /// Ends with the line "N passed, N failed, N skipped".
  void printSummary() const;
  /// `device` is the name that it was asked for by.
  std::string toJson(const std::string &device, double seconds) const;
  bool hasFailures() const { return !failures.empty(); }

private:
  void printFailure(const Case &test, const std::string &message) const;

  llvm::raw_ostream &stream;
  bool isVerbose;
  Setup setup;
  int64_t numUnfinished, numPassed = 0, numSkipped = 0;
  /// By group, and then by the schedules that ran.
  std::map<std::string, std::map<std::string, int64_t>> passes;
  /// The names, by the reason.
  std::map<std::string, std::set<std::string>> skipped;
  /// The messages, by the case's name.
  std::map<std::string, std::string> failures;
  Ledger ledger;
};

} // namespace tile::conformance

#endif // TILE_TEST_CONFORMANCE_REPORT_H
