//===- Suite.h - Running the table ------------------------------*- C++ -*-===//

#ifndef TILE_TEST_CONFORMANCE_SUITE_H
#define TILE_TEST_CONFORMANCE_SUITE_H

#include "Runner.h"
#include "Workers.h"
#include "llvm/Support/CommandLine.h"

namespace tile::conformance {

struct Options {
  Options();
  runtime::Result<WorkerLimits> getLimits() const;

  llvm::cl::OptionCategory category{"Conformance options"};
  llvm::cl::opt<std::string> device, filter, except, only, share, json;
  llvm::cl::opt<unsigned> jobs, subgroupSize;
  llvm::cl::opt<double> timeout;
  llvm::cl::opt<bool> hideSubgroups, list, verbose;
};

/// Runs the chosen cases of `table`, and reports on them. Each worker calls
/// `open` for a runner of its own. Gives whether none failed.
runtime::Result<bool>
runSuite(Table table, const Options &options,
         llvm::function_ref<runtime::Result<std::unique_ptr<Runner>>()> open,
         llvm::raw_ostream &stream);

/// Parses the command line, calls `body` and gives the exit status.
int runMain(int argc, char **argv, llvm::StringRef overview, Options &options,
            llvm::function_ref<runtime::Result<bool>()> body);

} // namespace tile::conformance

#endif // TILE_TEST_CONFORMANCE_SUITE_H
