//===- tile-bench.cpp - What an H100 would run, and what it costs ---------===//

#include "Count.h"
#include "Files.h"
#include "Tool.h"

using namespace tile;
using namespace tile::bench;
using namespace tile::runtime;
using namespace tile::tools;
namespace cl = llvm::cl;

namespace {

struct Options {
  Option<std::string> cases{"cases", cl::value_desc("N,..."),
                            cl::desc("Their numbers; by default, all")};
  Option<std::string> schedule{
      "schedule", cl::init("auto"), cl::value_desc("NAME"),
      cl::desc("auto (default), thread, subgroup, block or split")};
  Option<std::string> tuning{
      "tuning", cl::value_desc("NAME=N,..."),
      cl::desc("The numbers of a #tile.tuning, such as workgroup_size=128")};
  Option<std::string> planFor{"plan-for", cl::value_desc("sm_90"),
                              cl::desc("Show what an H100 would launch")};
  Option<std::string> emitPtx{"emit-ptx", cl::value_desc("DIR"),
                              cl::desc("With --plan-for, write the launched "
                                       "kernel's module to DIR/caseN.ptx")};
  Option<bool> count{
      "count", cl::desc("Show the simulator's counters for the scaled cases")};
};

Status showPlans(const Options &options, std::span<const int64_t> numbers,
                 const CompileRequest &request) {
  DeviceInfo device = describeH100();
  if (options.planFor != device.id)
    return invalid("--plan-for: expected ", device.id, ", got '",
                   options.planFor, "'");
  TILE_ASSIGN(std::vector<Case> cases, readCases("gpu", numbers));
  std::vector<OutputFile> files;
  for (const Case &benchmark : cases) {
    std::string name = concat("case ", benchmark.number);
    TILE_ASSIGN(Planned planned,
                withContext(name, planCase(benchmark, device, request)));
    const auto &[program, plan] = planned;
    llvm::outs() << name << ": " << benchmark.describe() << '\n'
                 << explain(program, plan) << '\n';
    const Kernel &kernel = program.kernels[plan.steps[0].dispatches[0].kernel];
    files.push_back({concat("case", benchmark.number, ".ptx"),
                     program.modules[kernel.module].code});
  }
  return options.emitPtx.isGiven()
             ? writeFolder(options.emitPtx, std::move(files))
             : Status();
}

Status runCommand(const Options &options) {
  if (options.count == options.planFor.isGiven())
    return invalid("expected either --count or --plan-for; ./dev bench times "
                   "the cases");
  if (options.emitPtx.isGiven() && !options.planFor.isGiven())
    return invalid("--emit-ptx needs --plan-for");
  TILE_ASSIGN(std::vector<int64_t> numbers, parseIntegers(options.cases));
  CompileRequest request = {.schedule = options.schedule,
                            .tuning = options.tuning};
  return options.count ? countCases(llvm::outs(), numbers, request)
                       : showPlans(options, numbers, request);
}

} // namespace

int main(int argc, char **argv) {
  Options options;
  return runTool(argc, argv,
                 "Shows the CUDA kernels of the main benchmark cases",
                 [&] { return runCommand(options); });
}
