//===- Suite.cpp - Running the table --------------------------------------===//

#include "Suite.h"

#include "Files.h"
#include "Packing.h"
#include "Report.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/Threading.h"
#include "llvm/Support/WithColor.h"
#include "llvm/Support/xxhash.h"

using namespace tile;
using namespace tile::conformance;
using namespace tile::runtime;
namespace cl = llvm::cl;

/// The exit status that CTest takes for a skip.
constexpr int kDeviceAbsent = 77;

Options::Options()
    : device("device",
             cl::desc("reference (default), cpu, vulkan[:N], webgpu[:N], "
                      "chromium, cuda or cuda-sim"),
             cl::init("reference"), cl::cat(category)),
      filter("filter", cl::desc("Take the cases whose names match this"),
             cl::value_desc("regex"), cl::init("."), cl::cat(category)),
      except("except", cl::desc("Leave out the cases whose names match this"),
             cl::value_desc("regex"), cl::init("^$"), cl::cat(category)),
      only("case", cl::desc("Take the case with this name"), cl::cat(category)),
      share("share", cl::desc("Deal the programs into N shares, and take one"),
            cl::value_desc("K/N"), cl::cat(category)),
      json("json", cl::desc("Write the results to this file too"),
           cl::value_desc("file"), cl::cat(category)),
      jobs("jobs", cl::desc("The worker processes; by default one a core"),
           cl::init(llvm::hardware_concurrency().compute_thread_count()),
           cl::cat(category)),
      subgroupSize("subgroup-size",
                   cl::desc("Fail unless the device has this size"),
                   cl::cat(category)),
      timeout("timeout", cl::desc("Fail a case that takes longer"),
              cl::value_desc("seconds"), cl::init(600), cl::cat(category)),
      hideSubgroups("hide-subgroups",
                    cl::desc("Run as on a device that has no subgroups"),
                    cl::cat(category)),
      list("list", cl::desc("Print the names, and run nothing"),
           cl::cat(category)),
      verbose("verbose", cl::desc("Print a line for each case"),
              cl::cat(category)) {}

Result<WorkerLimits> Options::getLimits() const {
  if (jobs == 0)
    return invalid("--jobs: expected at least 1, got 0");
  if (!(timeout > 0))
    return invalid("--timeout: expected a positive number of seconds");
  return WorkerLimits{jobs, timeout};
}

/// The cases that the options choose, of which there is at least one.
static Result<Table> selectCases(Table table, const Options &options) {
  llvm::Regex filter(options.filter);
  if (std::string problem; !filter.isValid(problem))
    return invalid("--filter: ", problem);
  llvm::Regex except(options.except);
  if (std::string problem; !except.isValid(problem))
    return invalid("--except: ", problem);
  llvm::erase_if(table,
                 [&](const Case &test) { return except.match(test.name); });
  Table selected;
  std::set<std::string> names;
  for (Case &test : table) {
    if (!names.insert(test.name).second)
      return invalid("two cases are named ", test.name);
    if (filter.match(test.name) &&
        (options.only.empty() || test.name == options.only))
      selected.push_back(std::move(test));
  }
  if (selected.empty())
    return invalid("no case has such a name");
  return selected;
}

/// A program's share depends on nothing else in the table. Cases in which
/// drivers are known to differ are in every share.
static Status keepShare(Table &table, llvm::StringRef share) {
  auto [first, second] = share.split('/');
  unsigned number = 0, count = 0;
  if (first.getAsInteger(10, number) || second.getAsInteger(10, count) ||
      number == 0 || number > count)
    return invalid("--share: expected K/N, with K from 1 to N, got ",
                   share.str());
  llvm::Regex isInAll("^(stated|faults/loop-limit|rounding/pairs)/");
  std::erase_if(table, [&](const Case &test) {
    return llvm::xxh3_64bits(test.getBuildKey()) % count != number - 1 &&
           !isInAll.match(test.name);
  });
  return {};
}

/// Drops the cases whose own description of the device has subgroups.
static void hideSubgroups(Table &table) {
  using enum Description;
  for (Case &test : table)
    if (test.description == Actual)
      test.description = NoSubgroups;
  std::erase_if(table, [](const Case &test) {
    return !getDeviceOptions(test.description, {}).hideSubgroups;
  });
}

using Opener = llvm::function_ref<Result<std::unique_ptr<Runner>>()>;

/// Drops the cases that don't apply. Even this takes a worker, as a process
/// that has opened a device can't fork.
static Result<Setup> probe(Table &table, WorkerLimits limits, Opener open) {
  auto work = [&]() -> Result<std::string> {
    TILE_ASSIGN(std::unique_ptr<Runner> runner, open());
    std::vector<size_t> kept;
    for (auto [index, test] : llvm::enumerate(table))
      if (runner->applies(test))
        kept.push_back(index);
    Setup setup = runner->getSetup();
    return pack(setup.device, setup.validation, kept);
  };
  Result<std::string> reply;
  TILE_TRY(runInWorkers(
      {{0}}, limits, [&](size_t) { return Reply{work()}; },
      [&](size_t, Result<std::string> bytes) { reply = std::move(bytes); }));
  TILE_ASSIGN(std::string bytes, std::move(reply));

  Setup setup;
  std::vector<size_t> kept;
  TILE_TRY(Unpacker(bytes).read(setup.device, setup.validation, kept));
  Table applicable;
  for (size_t index : kept)
    applicable.push_back(std::move(table[index]));
  table = std::move(applicable);
  return setup;
}

/// Each program is then compiled and loaded once, by one worker.
static std::vector<Batch> groupByBuild(const Table &table) {
  std::vector<Batch> batches;
  std::map<std::string, size_t> places;
  for (auto [index, test] : llvm::enumerate(table)) {
    auto [place, isNew] = places.emplace(test.getBuildKey(), batches.size());
    if (isNew)
      batches.emplace_back();
    batches[place->second].push_back(index);
  }
  return batches;
}

static Reply runCase(const Case &test, Runner &runner) {
  llvm::PrettyStackTraceFormat crashNote("running %s", test.name.c_str());
  Ledger ledger;
  Outcome outcome = runner.run(test, ledger);
  Packer packer;
  packer.add(outcome.verdict, outcome.detail);
  for (const auto &[activity, tally] : ledger)
    packer.add(activity, tally.count, tally.seconds);
  return {packer.take(), outcome.spoilsDevice};
}

static Result<Outcome> readOutcome(Result<std::string> reply, Report &report) {
  TILE_ASSIGN(std::string bytes, std::move(reply));
  Unpacker unpacker(bytes);
  Outcome outcome = {};
  TILE_TRY(unpacker.read(outcome.verdict, outcome.detail));
  while (!unpacker.isDone()) {
    std::string activity;
    Tally tally;
    TILE_TRY(unpacker.read(activity, tally.count, tally.seconds));
    report.addTime(activity, tally);
  }
  return outcome;
}

Result<bool> conformance::runSuite(Table table, const Options &options,
                                   Opener open, llvm::raw_ostream &stream) {
  Stopwatch stopwatch;
  bool takesShare = !options.share.empty() &&
                    llvm::sys::Process::GetEnv("TILE_WHOLE_TABLE") != "1";
  if (takesShare)
    TILE_TRY(keepShare(table, options.share));
  if (options.hideSubgroups)
    hideSubgroups(table);
  TILE_ASSIGN(table, selectCases(std::move(table), options));
  if (options.list) {
    for (const Case &test : table)
      stream << test.name << "\n";
    return true;
  }
  TILE_ASSIGN(WorkerLimits limits, options.getLimits());
  TILE_ASSIGN(Setup setup, probe(table, limits, open));
  if (table.empty())
    return invalid("no case for this device has such a name");
  if (options.hideSubgroups)
    setup.device += "; its subgroups are hidden";
  if (takesShare)
    setup.device += "; share " + options.share + " of the table";

  Report report(stream, options.verbose, std::move(setup), table.size());
  // It stays null here, and each worker sets its own copy.
  std::unique_ptr<Runner> runner;
  Status status = runInWorkers(
      groupByBuild(table), limits,
      [&](size_t index) -> Reply {
        if (!runner) {
          Result<std::unique_ptr<Runner>> opened = open();
          if (!opened)
            return {tl::make_unexpected(opened.error()), /*isLast=*/true};
          runner = std::move(*opened);
        }
        return runCase(table[index], *runner);
      },
      [&](size_t index, Result<std::string> reply) {
        Result<Outcome> outcome = readOutcome(std::move(reply), report);
        report.add(table[index], outcome ? *outcome
                                         : Outcome{Outcome::Verdict::Failed,
                                                   outcome.error().message});
      });

  // What did run is reported, even if the rest never will.
  report.printSummary();
  if (!options.json.empty())
    TILE_TRY(tools::writeFiles(
        {{options.json,
          report.toJson(options.device, stopwatch.getSeconds())}}));
  TILE_TRY(status);
  return !report.hasFailures();
}

int conformance::runMain(int argc, char **argv, llvm::StringRef overview,
                         Options &options,
                         llvm::function_ref<Result<bool>()> body) {
  llvm::InitLLVM init(argc, argv);
  llvm::setBugReportMsg("a crash, in Tile or in the driver:\n");
  cl::HideUnrelatedOptions(options.category);
  cl::ParseCommandLineOptions(argc, argv, overview);

  Result<bool> passed = body();
  llvm::outs().flush();
  if (passed)
    return *passed ? 0 : 1;
  // Most machines have no NVIDIA card, so that one is never required.
  bool isRequired = llvm::sys::Process::GetEnv("TILE_REQUIRE_DEVICES") == "1" &&
                    options.device != "cuda";
  if (passed.error().code == ErrorCode::Unavailable && !isRequired) {
    llvm::outs() << "the device is absent: " << passed.error().message << "\n";
    return kDeviceAbsent;
  }
  llvm::WithColor::error() << passed.error().message << "\n";
  return 1;
}
