//===- Execute.cpp - Running one entry on one device ----------------------===//

#include "Execute.h"
#include "Tool.h"
#include "tile/Runtime/Device.h"

#include <chrono>

using namespace tile::runtime;

namespace tile::tools {

constexpr int64_t kMinProgressBytes = 256 << 20, kPieceBytes = 256 << 20;

using Tensors = std::vector<HostView>;

static int64_t countBytes(const Tensors &tensors) {
  int64_t bytes = 0;
  for (const HostView &tensor : tensors)
    bytes += std::ssize(tensor.bytes);
  return bytes;
}

static Status reportTime(unsigned runs, int64_t bytes,
                         llvm::function_ref<Result<double>()> timeOnce) {
  if (runs == 0)
    return {};
  std::vector<double> times;
  while (times.size() < runs) {
    TILE_ASSIGN(double seconds, timeOnce());
    times.push_back(seconds);
  }
  llvm::sort(times);
  double median = (times[(runs - 1) / 2] + times[runs / 2]) / 2;
  llvm::errs() << llvm::formatv(
      "time: min {0:f1} us, median {1:f1} us, {2:f1} GB/s\n",
      times.front() * 1e6, median * 1e6,
      median > 0 ? static_cast<double>(bytes) / median * 1e-9 : 0.0);
  return {};
}

static Result<Tensors> interpret(Job &job, const Settings &settings,
                                 Printout &printout) {
  if (!job.source)
    return invalid(
        "the reference interpreter runs MLIR, not a compiled program");
  std::vector<HostTensor> inputs;
  inputs.reserve(job.inputs.size());
  for (const HostView &input : job.inputs)
    inputs.push_back({input.layout, {input.bytes.begin(), input.bytes.end()}});
  auto runOnce = [&](Printout *into) {
    return job.source->interpret(job.entry, inputs, job.grid, into);
  };
  TILE_ASSIGN(std::vector<HostTensor> results, runOnce(&printout));
  Tensors outputs;
  for (HostTensor &result : results)
    outputs.push_back(HostView::of(std::move(result)));
  if (settings.explain)
    llvm::errs() << "device: reference, an interpreter with no "
                    "schedule\ndispatches: 0\n";
  auto timeOnce = [&]() -> Result<double> {
    auto start = std::chrono::steady_clock::now();
    TILE_TRY(runOnce(nullptr));
    return std::chrono::duration<double>(std::chrono::steady_clock::now() -
                                         start)
        .count();
  };
  TILE_TRY(reportTime(settings.timedRuns,
                      countBytes(job.inputs) + countBytes(outputs), timeOnce));
  return outputs;
}

static Result<SubmissionReport> submitAndWait(const Device &device,
                                              const Launch &launch,
                                              const SubmitOptions &options) {
  TILE_ASSIGN(Submission submission, device.submit(launch, options));
  return submission.wait();
}

/// On a terminal, a line shows how much of large inputs has been read.
static Result<SubmissionReport>
runWithProgress(const Device &device, const Launch &launch, int64_t bytes) {
  if (bytes < kMinProgressBytes || !llvm::errs().is_displayed())
    return submitAndWait(device, launch, {});
  int shown = -1;
  auto show = [&](double share) {
    int percent = static_cast<int>(share * 100);
    if (std::exchange(shown, percent) != percent)
      llvm::errs() << llvm::formatv("\r{0,3}% of {1} MiB", percent,
                                    bytes >> 20);
  };
  show(0);
  Result<SubmissionReport> report =
      submitAndWait(device, launch, {.onProgress = show});
  llvm::errs() << "\r\033[K";
  return report;
}

/// Asks for pieces where the device could bind the inputs, but not hold them.
static std::string chooseTuning(const Device &device, int64_t bytes,
                                llvm::StringRef given) {
  const DeviceInfo &info = device.getInfo();
  if (info.usesHostMemory || bytes <= kPieceBytes ||
      bytes > info.maxBindingBytes || given.contains("piece_bytes") ||
      device.allocate(bytes))
    return given.str();
  return concat(given.str(), given.empty() ? "" : ",",
                "piece_bytes=", kPieceBytes);
}

Result<Tensors> execute(Job &job, const Settings &settings,
                        Printout &printout) {
  if (settings.device == "reference")
    return interpret(job, settings, printout);
  TILE_ASSIGN(Device device,
              Device::open(settings.device, {.threads = settings.threads}));
  const DeviceInfo &info = device.getInfo();
  // Only the variants that the launch takes are compiled.
  std::string tuning =
      chooseTuning(device, countBytes(job.inputs), settings.tuning);
  auto compile = [&](const std::string &entry,
                     const std::vector<int64_t> &only) -> Result<Program> {
    CompileOptions options = settings.compiler;
    options.entry = entry;
    options.only = only;
    TILE_ASSIGN(job.program, job.source->compileFor(info, options, tuning));
    return job.program;
  };
  if (job.source)
    TILE_TRY(compile(job.entry, {-1}));
  TILE_ASSIGN(Executable executable, job.source
                                         ? device.load(job.program, compile)
                                         : device.load(job.program));
  TILE_ASSIGN(HostLaunch recorded, recordInPlace(device, executable, job.entry,
                                                 job.inputs, job.grid));
  // Before the run, so that it also explains one that fails.
  if (settings.explain)
    llvm::errs() << "device: " << describeDevice(info) << '\n'
                 << explain(job.program, recorded.launch.getPlan());

  TILE_ASSIGN(SubmissionReport report,
              runWithProgress(device, recorded.launch, countBytes(job.inputs)));
  printout = std::move(report.printout);
  // A kernel may read what it wrote, so more runs would change its outputs.
  TILE_ASSIGN(const Entry *entry, executable.getProgram().findEntry(job.entry));
  bool needsCopy = entry->takesGrid && settings.timedRuns > 0;
  Tensors outputs;
  for (const DeviceTensor &output : recorded.outputs) {
    TILE_ASSIGN(HostView tensor, needsCopy
                                     ? device.download(output).map(HostView::of)
                                     : device.view(output));
    outputs.push_back(std::move(tensor));
  }
  if (settings.explain) {
    llvm::errs() << "memory: " << countBytes(job.inputs) << " bytes in, "
                 << countBytes(outputs) << " bytes out\n";
    for (const std::string &note : report.notes)
      llvm::errs() << note << '\n';
  }
  auto timeOnce = [&] {
    return submitAndWait(device, recorded.launch, {.timed = true})
        .map([](const SubmissionReport &timed) { return timed.seconds; });
  };
  TILE_TRY(reportTime(settings.timedRuns,
                      countBytes(job.inputs) + countBytes(outputs), timeOnce));
  return outputs;
}

} // namespace tile::tools
