//===- tile-conformance.cpp - Holds a device to the semantics -------------===//

#include "Suite.h"
#include "tile/Runtime/CpuDriver.h"

using namespace tile;
using namespace tile::conformance;
using namespace tile::runtime;
namespace cl = llvm::cl;

int main(int argc, char **argv) {
  registerCpuDriver();
  Options options;
  cl::opt<std::string> ptxas{
      "ptxas", cl::desc("Assemble each PTX module with this program"),
      cl::cat(options.category)};
  cl::opt<std::string> server{
      "server",
      cl::desc("Open the device in the launch-server that this starts"),
      cl::value_desc("command"), cl::cat(options.category)};
  cl::opt<std::string> tuning{
      "tuning", cl::desc("For the cases that have none of their own"),
      cl::value_desc("name=n,..."), cl::cat(options.category)};
  cl::opt<Description> description{
      "as", cl::desc("For cpu, in the cases that take it as it is"),
      cl::init(Description::Actual),
      cl::values(clEnumValN(Description::Baseline, "baseline",
                            "No optional instruction set"),
                 clEnumValN(Description::WideVectors, "wide-vectors",
                            "Vectors of 64 bytes")),
      cl::cat(options.category)};
  cl::opt<unsigned> kernels{
      "random",
      cl::desc("Take this many random kernels, in place of the table"),
      cl::cat(options.category)};
  cl::opt<unsigned> graphs{
      "graphs",
      cl::desc("Take this many random functions, in place of the table"),
      cl::cat(options.category)};
  cl::opt<unsigned> imports{
      "imports",
      cl::desc(
          "Take this many random functions in linalg, in place of the table"),
      cl::cat(options.category)};
  cl::opt<unsigned> ops{
      "ops",
      cl::desc("Take this many random reductions, in place of the table"),
      cl::cat(options.category)};
  cl::opt<unsigned> walks{
      "walks",
      cl::desc(
          "Take this many random scans and segments, in place of the table"),
      cl::cat(options.category)};
  cl::opt<unsigned> schedules{
      "schedules",
      cl::desc("Take this many random schedules, in place of the table"),
      cl::cat(options.category)};
  cl::opt<bool> reparse{
      "reparse",
      cl::desc("Run each program from the text that --tile-select prints"),
      cl::cat(options.category)};
  cl::opt<unsigned> seed{"seed",
                         cl::desc("The first of their seeds; by default 1"),
                         cl::init(1), cl::cat(options.category)};

  auto run = [&]() -> Result<bool> {
    bool isRandom = llvm::any_of(
        std::array{&kernels, &graphs, &imports, &ops, &walks, &schedules},
        [](cl::Option *count) { return count->getNumOccurrences() > 0; });
    if (seed.getNumOccurrences() > 0 && !isRandom)
      return invalid("--seed needs --random, --graphs, --imports, --ops, "
                     "--walks or --schedules");
    Toolchain toolchain(ptxas, reparse);
    auto open = [&]() -> Result<std::unique_ptr<Runner>> {
      if (options.device == "reference" && server.empty())
        return makeReferenceRunner(toolchain);
      TILE_ASSIGN(std::unique_ptr<Launcher> launcher,
                  !server.empty() ? openServedLauncher(options.device, server)
                  : options.device == "chromium"
                      ? openChromiumLauncher()
                      : openNativeLauncher(options.device));
      return makeDeviceRunner(std::move(launcher), options.subgroupSize,
                              toolchain);
    };
    Table table = isRandom ? makeRandomKernels(seed, kernels) : getTable();
    llvm::append_range(table, makeRandomGraphs(seed, graphs));
    llvm::append_range(table, makeRandomImports(seed, imports));
    llvm::append_range(table, makeRandomOps(seed, ops));
    llvm::append_range(table, makeRandomWalks(seed, walks));
    llvm::append_range(table, makeRandomSchedules(seed, schedules));
    if (description != Description::Actual && options.device != "cpu")
      return invalid("--as needs --device=cpu");
    for (Case &test : table) {
      if (test.tuning.empty())
        test.tuning = tuning;
      if (test.description == Description::Actual)
        test.description = description;
    }
    return runSuite(std::move(table), options, open, llvm::outs());
  };
  return runMain(argc, argv, "Tile's conformance suite\n", options, run);
}
