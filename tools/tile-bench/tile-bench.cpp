//===- tile-bench.cpp - Times the cases against the read ceiling ----------===//

#include "Bench.h"
#include "Count.h"
#include "Files.h"
#include "Jobs.h"
#include "Samples.h"
#include "Suite.h"
#include "llvm/Support/FormatVariadic.h"

using namespace tile;
using namespace tile::bench;
using namespace tile::runtime;
using namespace tile::tools;
namespace cl = llvm::cl;

namespace {

struct Options {
  Option<std::string> device{
      "device", cl::init("cpu"), cl::value_desc("NAME"),
      cl::desc("cpu (default), or another from tile-run --list-devices")};
  Option<int64_t> threads{claimName("threads"), cl::value_desc("N"),
                          cl::desc("The threads of cpu and its ceiling; by "
                                   "default, one for each processor")};
  Option<std::string> cases{"cases", cl::init("main"), cl::value_desc("N,..."),
                            cl::desc("Numbers, or main (default), modes, "
                                     "exact, rows, columns, kernels or all")};
  Option<std::string> size{
      "size", cl::init("gpu"), cl::value_desc("NAME"),
      cl::desc("gpu, small or scaled; by default, what suits the device")};
  Option<unsigned> grow{"grow", cl::init(1), cl::value_desc("N"),
                        cl::desc("Multiply each case's largest extent by N")};
  Option<bool> dynamic{"dynamic",
                       cl::desc("Compile the cases with dynamic shapes")};
  Option<bool> plain{
      "plain",
      cl::desc("Take each case without its rounding, flushing or exactness")};
  Option<std::string> schedule{
      "schedule", cl::init("auto"), cl::value_desc("NAME"),
      cl::desc("auto (default), thread, subgroup, block or split")};
  Option<std::string> tuning{
      "tuning", cl::value_desc("NAME=N,..."),
      cl::desc("The numbers of a #tile.tuning, such as workgroup_size=128")};
  SamplesOption samples;
  Option<bool> serve{"serve", cl::desc("Time the jobs on standard input, and "
                                       "print JSON as tile-time does")};
  Option<bool> list{"list",
                    cl::desc("Print the cases as JSON, and run nothing")};
  Option<std::string> emitMlir{
      "emit-mlir", cl::value_desc("DIR"),
      cl::desc("Write DIR/caseN.mlir and DIR/ceilingN.mlir, and run nothing")};
  Option<std::string> planFor{
      "plan-for", cl::value_desc("sm_90"),
      cl::desc("Show what an H100 would launch, and run nothing")};
  Option<std::string> emitPtx{"emit-ptx", cl::value_desc("DIR"),
                              cl::desc("With --plan-for, write the launched "
                                       "kernels' modules to DIR/caseN.ptx")};
  Option<bool> count{"count", cl::desc("Show the simulator's counters for the "
                                       "scaled cases, and time nothing")};
  Option<std::string> emitSuite{
      "emit-suite", cl::value_desc("DIR"),
      cl::desc("Compile the cases for tile-time, and run nothing")};
  Option<std::string> sweep{
      "sweep", cl::value_desc("N,..."),
      cl::desc("With --emit-suite, the cases to compile under each tuning and "
               "schedule too")};
};

using Settings = Bench::Settings;

/// Beyond this the sums of some cases could round, and fail their check.
constexpr unsigned kMaxGrowth = 16;

Case reshape(Case benchmark, const Options &options) {
  benchmark.grow(options.grow);
  benchmark.isDynamic = options.dynamic;
  if (options.plain)
    benchmark.makePlain();
  return benchmark;
}

Result<std::vector<Case>> chooseCases(const Options &options, Size size) {
  TILE_ASSIGN(std::vector<Case> cases, selectCases(size, options.cases));
  for (Case &benchmark : cases)
    benchmark = reshape(benchmark, options);
  return cases;
}

Status emitMlir(const Options &options, const Settings &settings) {
  TILE_ASSIGN(std::vector<Case> cases, chooseCases(options, settings.size));
  std::vector<OutputFile> files;
  for (const Case &benchmark : cases) {
    TILE_ASSIGN(std::string text, benchmark.toMlir());
    files.push_back(
        {concat("case", benchmark.number, ".mlir"), std::move(text)});
  }
  for (auto [index, stream] : llvm::enumerate(getStreams()))
    files.push_back({concat("ceiling", index, ".mlir"),
                     toMlir(stream, getCeilingBytes(settings.size))});
  return writeFolder(options.emitMlir, std::move(files));
}

Status showPlans(const Options &options, const Settings &settings) {
  DeviceInfo device = describeH100();
  if (options.planFor != device.id)
    return invalid("--plan-for: expected ", device.id, ", got '",
                   options.planFor, "'");
  TILE_ASSIGN(std::vector<Case> cases, chooseCases(options, settings.size));
  std::vector<OutputFile> files;
  for (const Case &benchmark : cases) {
    std::string name = concat("case ", benchmark.number);
    TILE_ASSIGN(
        Program program,
        withContext(name, compileCase(benchmark, device, settings.schedule,
                                      options.tuning)));
    TILE_ASSIGN(LaunchPlan plan,
                withContext(name, planCase(benchmark, program, device)));
    llvm::outs() << name << ": " << benchmark.describe() << '\n'
                 << explain(program, plan) << '\n';
    std::set<uint32_t> modules;
    for (const PlannedStep &step : plan.steps)
      for (const PlannedDispatch &dispatch : step.dispatches)
        if (uint32_t module = program.kernels[dispatch.kernel].module;
            modules.insert(module).second)
          files.push_back(
              {concat("case", benchmark.number,
                      modules.size() > 1 ? concat('-', modules.size()) : "",
                      ".ptx"),
               program.modules[module].code});
  }
  return options.emitPtx.isGiven()
             ? writeFolder(options.emitPtx, std::move(files))
             : Status();
}

Status emitSuite(const Options &options, const Settings &settings) {
  if (options.schedule.isGiven() || options.tuning.isGiven())
    return invalid("--emit-suite takes neither --schedule nor --tuning; "
                   "--sweep varies both");
  TILE_ASSIGN(std::vector<Case> cases,
              selectCases(settings.size, options.cases));
  TILE_ASSIGN(std::vector<Case> swept,
              selectCases(settings.size, options.sweep));
  TILE_ASSIGN(std::vector<OutputFile> files,
              compileSuite(settings.size, cases, swept));
  return writeFolder(options.emitSuite, std::move(files));
}

Size chooseSize(const DeviceInfo &device) {
  if (!device.isSoftware && !isHost(device))
    return Size::Gpu;
  return device.target == "cuda" ? Size::Scaled : Size::Small;
}

std::string formatFigures(const Measurement &measured,
                          const Measurement &ceiling) {
  double rate = measured.getBytesPerSecond();
  return llvm::formatv("{0,-8} {1,10:f1} {2,8:f2} {3,8:f2} {4,6:f2}{5}",
                       measured.schedule, measured.seconds * 1e6, rate * 1e-9,
                       ceiling.getBytesPerSecond() * 1e-9,
                       rate / ceiling.getBytesPerSecond(),
                       measured.isInCache ? "  in cache" : "");
}

Status printTable(const Options &options, const Settings &settings,
                  const Device &device) {
  const DeviceInfo &info = device.getInfo();
  TILE_ASSIGN(std::vector<Case> cases, chooseCases(options, settings.size));
  llvm::raw_fd_ostream &out = llvm::outs();
  out.SetUnbuffered();
  out << "device: " << describeDevice(info) << '\n';
  if (info.isSoftware && !isHost(info))
    out << "These figures are a software device's, and say nothing about a "
           "GPU.\n";
  out << "shapes: " << toString(settings.size)
      << (options.dynamic ? ", dynamic" : "")
      << (options.plain ? ", plain\n" : "\n");

  Bench bench(device, settings);
  auto measureCeiling = [&] {
    return withContext("the read ceiling", bench.measureCeiling());
  };
  TILE_ASSIGN(Measurement ceiling, measureCeiling());
  out << llvm::formatv("read ceiling: {0:f2} GB/s, with {1}\n\n",
                       ceiling.getBytesPerSecond() * 1e-9, ceiling.schedule);
  constexpr const char *row = "{0,4}  {1,-17}  {2,-37} {3}\n";
  out << llvm::formatv(row, "case", "class", "reduction",
                       "schedule  median us     GB/s  ceiling  share");
  int failures = 0;
  for (const Case &benchmark : cases) {
    // The device's threads go idle during this, and leave the ceiling alone.
    Status compiled = bench.compile(benchmark);
    if (compiled && isHost(info)) {
      TILE_ASSIGN(ceiling, measureCeiling());
    }
    Result<Measurement> measured =
        compiled.and_then([&] { return bench.measure(benchmark); });
    bool failed =
        !measured && measured.error().code == ErrorCode::DeviceFailure;
    failures += failed;
    out << llvm::formatv(row, benchmark.number, benchmark.label,
                         benchmark.describe(),
                         measured ? formatFigures(*measured, ceiling)
                                  : concat(failed ? "FAILED: " : "not run: ",
                                           measured.error().message));
  }
  if (failures > 0)
    return runtime::fail(ErrorCode::DeviceFailure,
                         concat(countOf(failures, "case"), " failed"));
  return {};
}

Status serve(const Options &options, const Settings &settings,
             const Device &device) {
  DeviceInfo info = device.getInfo();
  // So that a peer can rotate over as many copies.
  info.lastLevelCacheBytes = getCacheBytes(info);
  Bench bench(device, settings);
  return serveJobs(info, [&](const std::string &job) -> Result<Measurement> {
    if (job == "ceiling")
      return bench.measureCeiling();
    TILE_ASSIGN(Case benchmark, getJobCase(settings.size, job));
    return bench.measure(reshape(std::move(benchmark), options));
  });
}

Status runCases(const Options &options, Settings settings) {
  DeviceOptions deviceOptions;
  if (options.threads.isGiven())
    deviceOptions.threads = options.threads;
  Result<Device> device = Device::open(options.device, deviceOptions);
  if (!device && options.serve)
    return serveJobs(tl::make_unexpected(device.error()), nullptr);
  if (!device)
    return tl::make_unexpected(device.error());
  if (!options.size.isGiven())
    settings.size = chooseSize(device->getInfo());
  return options.serve ? serve(options, settings, *device)
                       : printTable(options, settings, *device);
}

Status runCommand(const Options &options) {
  Settings settings = {.tuning = options.tuning, .samples = options.samples};
  TILE_ASSIGN(settings.size, parseSize(options.size));
  TILE_ASSIGN(settings.schedule, parseSchedule(options.schedule));
  // A mistake in it fails the run, instead of refusing each case.
  TILE_ASSIGN(std::unique_ptr<Source> empty, Source::parseGenerated(""));
  TILE_TRY(empty->parseTuning(options.tuning));
  TILE_TRY(options.samples.check());
  if (options.grow < 1 || options.grow > kMaxGrowth)
    return invalid("--grow: expected 1 to ", kMaxGrowth, ", got ",
                   options.grow.getValue());
  if ((options.dynamic || options.plain || options.grow.isGiven()) &&
      (options.count || options.emitSuite.isGiven()))
    return invalid(
        "--count and --emit-suite take none of --dynamic, --plain and --grow");
  if (options.emitPtx.isGiven() && !options.planFor.isGiven())
    return invalid("--emit-ptx needs --plan-for");
  if (options.sweep.isGiven() && !options.emitSuite.isGiven())
    return invalid("--sweep needs --emit-suite");

  if (options.list) {
    TILE_ASSIGN(std::vector<Case> cases, chooseCases(options, settings.size));
    llvm::outs() << describeSuite(settings.size, cases);
    return {};
  }
  if (options.emitMlir.isGiven())
    TILE_TRY(emitMlir(options, settings));
  if (options.emitSuite.isGiven())
    TILE_TRY(emitSuite(options, settings));
  if (options.count)
    return countCases(llvm::outs(), options.cases, settings.schedule,
                      options.tuning);
  if (options.planFor.isGiven())
    return showPlans(options, settings);
  if (options.emitMlir.isGiven() || options.emitSuite.isGiven())
    return {};
  return runCases(options, settings);
}

} // namespace

int main(int argc, char **argv) {
  Options options;
  return runTool(argc, argv,
                 "Times reductions against the device's read ceiling",
                 [&] { return runCommand(options); });
}
