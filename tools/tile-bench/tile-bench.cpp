//===- tile-bench.cpp - Times the cases against the read ceiling ----------===//

#include "Ceiling.h"
#include "Files.h"
#include "Measure.h"
#include "Source.h"
#include "Tool.h"
#include "Workload.h"
#include "llvm/Support/FileSystem.h"

using namespace tile;
using namespace tile::bench;
using namespace tile::runtime;
using namespace tile::tools;
namespace cl = llvm::cl;

namespace {

struct Options {
  Option<std::string> device{
      "device", cl::init("vulkan"), cl::value_desc("NAME"),
      cl::desc("vulkan (default), or another from tile-run --list-devices")};
  Option<std::string> cases{"cases", cl::value_desc("N,..."),
                            cl::desc("The cases to run; by default, all")};
  Option<Size> size{"size", cl::desc("The cases' shapes"),
                    cl::values(clEnumValN(Size::Gpu, "gpu", "The default"),
                               clEnumValN(Size::Small, "small",
                                          "The default on a software device"))};
  Option<std::string> schedule{
      "schedule", cl::init("auto"), cl::value_desc("NAME"),
      cl::desc("auto (default), thread, subgroup, block or split")};
  Option<unsigned> samples{
      "samples", cl::init(15), cl::value_desc("N"),
      cl::desc("The timings behind each median; by default, 15")};
  Option<std::string> emitMlir{
      "emit-mlir", cl::value_desc("DIR"),
      cl::desc("Write DIR/caseN.mlir and DIR/ceilingN.mlir, and run nothing")};
  Option<std::string> planFor{
      "plan-for", cl::value_desc("sm_90"),
      cl::desc("Show what an H100 would launch, and run nothing")};
  Option<std::string> emitPtx{"emit-ptx", cl::value_desc("DIR"),
                              cl::desc("With --plan-for, write the launched "
                                       "kernels' modules to DIR/caseN.ptx")};
};

Result<std::vector<Case>> selectCases(const Options &options, Size size) {
  std::vector<Case> all = getCases(size);
  TILE_ASSIGN(std::vector<int64_t> numbers, parseIntegers(options.cases));
  if (numbers.empty())
    return all;
  std::vector<Case> chosen;
  for (int64_t number : numbers) {
    auto found = std::ranges::find(all, number, &Case::number);
    if (found == all.end())
      return invalid("there is no case ", number, "; the cases are ",
                     runtime::join(llvm::map_range(all,
                                                   [](const Case &known) {
                                                     return known.number;
                                                   }),
                                   ", "));
    chosen.push_back(*found);
  }
  return chosen;
}

std::string describe(const Case &benchmark) {
  const Reduction &reduction = benchmark.reduction;
  return concat(reduction.kind, ' ', toString(benchmark.getInput()),
                reduction.axes
                    ? concat(" axis ", runtime::join(*reduction.axes, ","))
                    : "");
}

Result<Program> compileCase(const Case &benchmark, const DeviceInfo &device,
                            Schedule schedule) {
  TILE_ASSIGN(std::string text, benchmark.reduction.toMlir());
  TILE_ASSIGN(std::unique_ptr<Source> source, Source::parseGenerated(text));
  return source->compileFor(device, benchmark.reduction.kind, schedule);
}

Result<LaunchPlan> planCase(const Case &benchmark, const Program &program,
                            const DeviceInfo &device) {
  TILE_ASSIGN(View input, View::of(benchmark.getInput()));
  TILE_ASSIGN(View result, View::of(benchmark.getResult()));
  return planLaunch(program, program.entries[0], device,
                    std::array<ArgumentInfo, 2>{input, result});
}

Status writeFolder(const std::string &folder, std::vector<OutputFile> files) {
  if (std::error_code error = llvm::sys::fs::create_directories(folder))
    return invalid(folder, ": can't create it: ", error.message());
  for (OutputFile &file : files)
    file.path = concat(folder, '/', file.path);
  return writeFiles(files);
}

Status emitMlir(const Options &options) {
  TILE_ASSIGN(std::vector<Case> cases, selectCases(options, options.size));
  std::vector<OutputFile> files;
  for (const Case &benchmark : cases) {
    TILE_ASSIGN(std::string text, benchmark.reduction.toMlir());
    files.push_back(
        {concat("case", benchmark.number, ".mlir"), std::move(text)});
  }
  for (auto [index, stream] : llvm::enumerate(getStreams()))
    files.push_back({concat("ceiling", index, ".mlir"),
                     stream.toMlir(getCeilingBytes(options.size))});
  return writeFolder(options.emitMlir, std::move(files));
}

DeviceInfo describeH100() {
  return {.id = "sm_90",
          .name = "a description of an H100 SXM",
          .target = "cuda",
          .features = {Feature::F64, Feature::I64, Feature::Storage8,
                       Feature::Storage16, Feature::DeviceOrdering,
                       Feature::IeeeSpecials, Feature::Subnormals},
          .subgroupSize = 32,
          .computeCapability = 90,
          .multiprocessors = 132,
          .lastLevelCacheBytes = 50 << 20,
          .maxWorkgroupSize = 1024,
          .maxWorkgroupMemoryBytes = 48 << 10,
          .maxGrid = {INT32_MAX, 65535, 65535},
          .maxBuffersPerKernel = 256,
          .maxBindingBytes = INT64_MAX};
}

Status showPlans(const Options &options, Schedule schedule) {
  DeviceInfo device = describeH100();
  if (options.planFor != device.id)
    return invalid("--plan-for: expected ", device.id, ", got '",
                   options.planFor, "'");
  TILE_ASSIGN(std::vector<Case> cases, selectCases(options, options.size));
  std::vector<OutputFile> files;
  for (const Case &benchmark : cases) {
    std::string name = concat("case ", benchmark.number);
    TILE_ASSIGN(Program program,
                withContext(name, compileCase(benchmark, device, schedule)));
    TILE_ASSIGN(LaunchPlan plan,
                withContext(name, planCase(benchmark, program, device)));
    llvm::outs() << name << ": " << describe(benchmark) << '\n'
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

/// The figures of the case's row.
Result<std::string> runCase(const Case &benchmark, const Device &device,
                            Schedule schedule, double ceiling,
                            unsigned samples) {
  TILE_ASSIGN(Program program,
              compileCase(benchmark, device.getInfo(), schedule));
  // A refusal is quick before there is a gigabyte of data.
  TILE_TRY(planCase(benchmark, program, device.getInfo()));
  TILE_ASSIGN(HostTensor input, makeInput(benchmark));
  TILE_ASSIGN(Rotation rotation,
              Rotation::create(device, input, benchmark.getResult()));
  auto check = [&](const HostTensor &result) {
    return checkResult(benchmark, input, result);
  };
  TILE_ASSIGN(
      Measurement measured,
      measure(device, std::move(program), {1, 1, 1}, rotation, check, samples));
  double rate = static_cast<double>(benchmark.getBytes()) / measured.seconds;
  auto schedules =
      llvm::map_range(measured.plan.steps,
                      [](const PlannedStep &step) { return step.schedule; });
  return llvm::formatv("{0,-8} {1,10:f1} {2,8:f2} {3,6:f2}{4}",
                       runtime::join(schedules, "+"), measured.seconds * 1e6,
                       rate * 1e-9, rate / ceiling,
                       rotation.fitsInCache ? "  in cache" : "")
      .str();
}

Status runCases(const Options &options, Schedule schedule) {
  TILE_ASSIGN(Device device, Device::open(options.device));
  bool isSoftware = device.getInfo().isSoftware;
  Size size =
      isSoftware && !options.size.isGiven() ? Size::Small : options.size;
  TILE_ASSIGN(std::vector<Case> cases, selectCases(options, size));
  llvm::raw_fd_ostream &out = llvm::outs();
  out.SetUnbuffered();
  out << "device: " << describeDevice(device.getInfo()) << '\n';
  if (isSoftware)
    out << "These figures are a software device's, and say nothing about a "
           "GPU.\n";
  out << "shapes: " << (size == Size::Gpu ? "gpu" : "small") << '\n';

  TILE_ASSIGN(Ceiling ceiling,
              withContext("the read ceiling",
                          measureCeiling(device, size, options.samples)));
  out << llvm::formatv("read ceiling: {0:f2} GB/s, with {1}\n\n",
                       ceiling.bytesPerSecond * 1e-9,
                       ceiling.stream.describe());
  constexpr const char *row = "{0,4}  {1,-17}  {2,-37} {3}\n";
  out << llvm::formatv(row, "case", "class", "reduction",
                       "schedule  median us     GB/s  share");
  int failures = 0;
  for (const Case &benchmark : cases) {
    Result<std::string> figures = runCase(
        benchmark, device, schedule, ceiling.bytesPerSecond, options.samples);
    if (!figures) {
      bool failed = figures.error().code == ErrorCode::DeviceFailure;
      failures += failed;
      figures =
          concat(failed ? "FAILED: " : "not run: ", figures.error().message);
    }
    out << llvm::formatv(row, benchmark.number, benchmark.label,
                         describe(benchmark), *figures);
  }
  if (failures > 0)
    return runtime::fail(ErrorCode::DeviceFailure,
                         concat(countOf(failures, "case"), " failed"));
  return {};
}

Status runCommand(const Options &options) {
  TILE_ASSIGN(Schedule schedule, parseSchedule(options.schedule));
  if (options.samples == 0)
    return invalid("--samples: expected at least 1, got 0");
  if (options.emitPtx.isGiven() && !options.planFor.isGiven())
    return invalid("--emit-ptx needs --plan-for");
  if (options.emitMlir.isGiven())
    TILE_TRY(emitMlir(options));
  if (options.planFor.isGiven())
    return showPlans(options, schedule);
  return options.emitMlir.isGiven() ? Status() : runCases(options, schedule);
}

} // namespace

int main(int argc, char **argv) {
  Options options;
  return runTool(argc, argv,
                 "Times reductions against the device's read ceiling",
                 [&] { return runCommand(options); });
}
