//===- Report.cpp - What ran where ----------------------------------------===//

#include "Report.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace tile::conformance;
using tile::runtime::countOf;
using tile::runtime::join;

static std::string getGroup(const std::string &name) {
  return name.substr(0, name.find('/'));
}

Report::Report(llvm::raw_ostream &stream, bool isVerbose, Setup setup,
               int64_t numCases)
    : stream(stream), isVerbose(isVerbose), setup(std::move(setup)),
      numUnfinished(numCases) {
  stream << "device: " << this->setup.device << "\n";
}

void Report::printFailure(const Case &test, const std::string &message) const {
  stream << "FAILED " << test.name << "\n" << message << "\n";
  for (auto [index, input] : llvm::enumerate(test.inputs)) {
    auto layout = input.view.getLayout(input.type, input.shape);
    stream << "input " << index << ": " << toString(layout) << ", offset "
           << layout.offset << ", strides [" << join(layout.strides, ", ")
           << "]\n";
  }
  if (!test.tuning.empty())
    stream << "tuning: " << test.tuning << "\n";
  stream << "schedule: " << test.getSchedule() << "\n"
         << llvm::StringRef(test.program).trim() << "\n\n";
}

void Report::add(const Case &test, const Outcome &outcome) {
  --numUnfinished;
  const char *word = "";
  switch (outcome.verdict) {
  case Outcome::Verdict::Failed:
    failures[test.name] = outcome.detail;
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
    skipped[outcome.detail].insert(test.name);
    word = "skipped ";
    break;
  }
  if (isVerbose) {
    stream << word << test.name << ": " << outcome.detail << "\n";
    stream.flush();
  }
}

void Report::addTime(const std::string &activity, Tally tally) {
  ledger[activity].count += tally.count;
  ledger[activity].seconds += tally.seconds;
}

void Report::printSummary() const {
  for (const auto &[activity, tally] : ledger)
    stream << llvm::formatv("{0}: {1}, in {2:f1} s\n", activity,
                            countOf(tally.count, "time"), tally.seconds);
  for (const auto &[group, counts] : passes) {
    std::vector<std::string> parts;
    for (const auto &[schedule, count] : counts)
      parts.push_back(concat(count, ' ', schedule));
    stream << "passed in " << group << ": " << join(parts, ", ") << "\n";
  }
  for (const auto &[reason, names] : skipped) {
    stream << "skipped: " << reason << " (" << countOf(names.size(), "case")
           << ")\n";
    for (const std::string &name : names)
      stream << "  " << name << "\n";
  }
  for (const std::string &name : llvm::make_first_range(failures))
    stream << "failed: " << name << "\n";
  if (numUnfinished != 0)
    stream << "unfinished: " << countOf(numUnfinished, "case") << "\n";
  if (!setup.validation.empty())
    stream << "validation: " << setup.validation << "\n";
  stream << numPassed << " passed, " << failures.size() << " failed, "
         << numSkipped << " skipped\n";
}

std::string Report::toJson(const std::string &device, double seconds) const {
  namespace json = llvm::json;
  // A driver's words may be in any encoding.
  auto clean = [](const std::string &text) {
    return json::isUTF8(text) ? text : json::fixUTF8(text);
  };
  json::Object reasons;
  for (const auto &[reason, names] : skipped)
    reasons[reason] = names.size();
  json::Array failed;
  for (const auto &[name, message] : failures)
    failed.push_back(json::Object{{"name", name}, {"message", clean(message)}});
  json::Value all = json::Object{{"device", device},
                                 {"description", clean(setup.device)},
                                 {"validation", setup.validation},
                                 {"passed", numPassed},
                                 {"failed", failures.size()},
                                 {"skipped", numSkipped},
                                 {"unfinished", numUnfinished},
                                 {"seconds", seconds},
                                 {"failures", std::move(failed)},
                                 {"skipped_by_reason", std::move(reasons)}};
  return llvm::formatv("{0:2}\n", all);
}
