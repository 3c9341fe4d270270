//===- Report.cpp - What ran where ----------------------------------------===//

#include "Report.h"

using namespace tile::conformance;
using tile::runtime::countOf;
using tile::runtime::join;

static std::string getGroup(const std::string &name) {
  return name.substr(0, name.find('/'));
}

void Report::printFailure(const Case &test, const std::string &message) const {
  stream << "FAILED " << test.name << "\n" << message << "\n";
  for (auto [index, input] : llvm::enumerate(test.inputs)) {
    auto layout = input.view.getLayout(input.type, input.shape);
    stream << "input " << index << ": " << toString(layout) << ", offset "
           << layout.offset << ", strides [" << join(layout.strides, ", ")
           << "]\n";
  }
  stream << "schedule: " << stringifySchedule(test.schedule) << "\n"
         << llvm::StringRef(test.program).trim() << "\n\n";
}

void Report::add(const Case &test, const Outcome &outcome) {
  const char *word = "";
  switch (outcome.verdict) {
  case Outcome::Verdict::Failed:
    failures.push_back(test.name);
    printFailure(test, outcome.detail);
    stream.flush();
    return;
  case Outcome::Verdict::Passed:
    ++numPassed;
    ++passes[getGroup(test.name)][outcome.detail];
    word = "passed ";
    break;
  case Outcome::Verdict::Skipped:
    ++numSkipped;
    skipped[outcome.detail].push_back(test.name);
    word = "skipped ";
    break;
  case Outcome::Verdict::Pending:
    pending[outcome.detail].push_back(test.name);
    word = "pending ";
    break;
  }
  if (isVerbose) {
    stream << word << test.name << ": " << outcome.detail << "\n";
    stream.flush();
  }
}

void Report::printReasons(const std::string &heading,
                          const NamesByReason &cases) const {
  for (const auto &[reason, names] : cases) {
    stream << heading << reason << " (" << countOf(names.size(), "case")
           << ")\n";
    for (const std::string &name : names)
      stream << "  " << name << "\n";
  }
}

void Report::printSummary() const {
  for (const auto &[group, counts] : passes) {
    std::vector<std::string> parts;
    for (const auto &[schedule, count] : counts)
      parts.push_back(concat(count, ' ', schedule));
    stream << "passed in " << group << ": " << join(parts, ", ") << "\n";
  }
  printReasons("skipped: ", skipped);
  printReasons("pending: ", pending);
  for (const std::string &name : failures)
    stream << "failed: " << name << "\n";
  stream << numPassed << " passed, " << failures.size() << " failed, "
         << numSkipped << " skipped\n";
}
