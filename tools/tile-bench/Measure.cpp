//===- Measure.cpp - Timing a compiled program on a device ----------------===//

#include "Measure.h"
#include "Footprint.h"
#include "tile/Runtime/Support.h"

#include <unistd.h>

using namespace tile::runtime;

namespace tile::bench {

bool isHost(const DeviceInfo &device) { return device.target == "cpu"; }

int64_t getCacheBytes(const DeviceInfo &device) {
  // A CPU's cache keeps part of a loop that is too large for it.
  if (isHost(device))
    return 4 * std::max<int64_t>(device.lastLevelCacheBytes, 32 << 20);
  // A simulator has no cache to defeat.
  if (device.isSoftware && device.target == "cuda")
    return 0;
  int64_t bytes = device.isSoftware ? sysconf(_SC_LEVEL3_CACHE_SIZE)
                                    : device.lastLevelCacheBytes;
  // Vulkan doesn't tell, so assume the largest that GPUs have.
  return bytes > 0 ? bytes : 256 << 20;
}

Result<Rotation> Rotation::create(const Device &device, const HostTensor &input,
                                  const Layout &result, int64_t numResults) {
  Copies copies = Copies::toOverflow(getCacheBytes(device.getInfo()),
                                     std::ssize(input.bytes));
  Rotation rotation = {.fitsInCache = copies.fitInCache};
  while (std::ssize(rotation.copies) < copies.count) {
    TILE_ASSIGN(DeviceTensor in, device.upload(input));
    rotation.copies.push_back({std::move(in)});
    for (int64_t i = 0; i < numResults; ++i) {
      TILE_ASSIGN(DeviceTensor out, device.allocate(result));
      rotation.copies.back().push_back(std::move(out));
    }
  }
  return rotation;
}

static Status poison(const Device &device, const Buffer &buffer) {
  constexpr int64_t piece = 16 << 20;
  int64_t size = buffer.getSize();
  std::vector<std::byte> bytes(std::min(size, piece), kPoison);
  for (int64_t at = 0; at < size; at += piece)
    TILE_TRY(device.write(buffer, at,
                          std::span(bytes).first(std::min(size - at, piece))));
  return {};
}

/// As a `BatchTimer`, for a caller that needs each result before it goes on.
static Result<double> timeCalls(const Device &device,
                                std::span<const Launch> launches, int64_t first,
                                int64_t count) {
  Stopwatch watch;
  for (int64_t i = first; i < first + count; ++i) {
    TILE_ASSIGN(Submission submission,
                device.submit(launches[i % launches.size()]));
    TILE_TRY(submission.wait());
  }
  return watch.getSeconds();
}

Result<Measurement> measure(const Device &device, Program program, Grid grid,
                            const Rotation &rotation, const Checker &check,
                            unsigned samples) {
  bool onHost = isHost(device.getInfo());
  // There, the first write to a page takes far longer than the rest.
  for (size_t i = 0; i < (onHost ? rotation.copies.size() : 1); ++i)
    for (const DeviceTensor &result : std::span(rotation.copies[i]).subspan(1))
      TILE_TRY(poison(device, result.buffer));
  std::optional<Footprint> footprint;
  if (onHost)
    footprint.emplace();

  std::string entry = program.entries[0].name;
  TILE_ASSIGN(Executable executable, device.load(std::move(program)));
  std::vector<Launch> launches;
  for (const std::vector<DeviceTensor> &copy : rotation.copies) {
    std::vector<Argument> arguments(copy.begin(), copy.end());
    TILE_ASSIGN(Launch launch, executable.record(entry, arguments, grid));
    launches.push_back(std::move(launch));
  }
  auto timeBatch = [&](int64_t first, int64_t count) -> Result<double> {
    if (onHost)
      return timeCalls(device, launches, first, count);
    std::vector<Launch> batch;
    for (int64_t i = first; i < first + count; ++i)
      batch.push_back(launches[i % launches.size()]);
    TILE_ASSIGN(Submission submission, device.submit(batch, {.timed = true}));
    TILE_ASSIGN(SubmissionReport report, submission.wait());
    return report.seconds;
  };

  TILE_TRY(timeBatch(0, 1));
  Measurement measured = {.isInCache = rotation.fitsInCache};
  if (auto growth = footprint ? footprint->getPeakGrowth() : std::nullopt) {
    measured.costs["resident_bytes"] = static_cast<double>(*growth);
    measured.costs["scratch_bytes"] =
        static_cast<double>(launches[0].getPlan().getScratchBytes());
  }
  std::vector<std::byte> results;
  for (const DeviceTensor &result : std::span(rotation.copies[0]).subspan(1)) {
    TILE_ASSIGN(HostTensor read, device.download(result));
    results.insert(results.end(), read.bytes.begin(), read.bytes.end());
  }
  TILE_TRY(check(results));

  TILE_ASSIGN(measured.seconds, takeMedian(timeBatch, samples));
  for (const PlannedStep &step : launches[0].getPlan().steps)
    measured.schedule +=
        concat(measured.schedule.empty() ? "" : "+", step.schedule);
  return measured;
}

Result<LaunchPlan> planCase(const Case &benchmark, const Program &program,
                            const DeviceInfo &device) {
  TILE_ASSIGN(View input, View::of(benchmark.getInput()));
  TILE_ASSIGN(View result, View::of(benchmark.getResult()));
  std::vector<ArgumentInfo> arguments(1 + benchmark.getNumResults(), result);
  arguments[0] = input;
  return planLaunch(program, program.entries[0], device, arguments,
                    benchmark.getGrid());
}

Result<Measurement> CaseTimer::measure(const Case &benchmark, Program program) {
  // A refusal is quick before there is a gigabyte of data.
  TILE_TRY(planCase(benchmark, program, device.getInfo()));
  if (!resident || resident->number != benchmark.number) {
    resident.reset();
    TILE_ASSIGN(Workload workload, Workload::create(benchmark));
    TILE_ASSIGN(Rotation rotation,
                Rotation::create(device, workload.input, benchmark.getResult(),
                                 benchmark.getNumResults()));
    resident = {benchmark.number, std::move(workload), std::move(rotation)};
  }
  auto check = [&](std::span<const std::byte> results) {
    return resident->workload.check(results);
  };
  TILE_ASSIGN(Measurement measured,
              bench::measure(device, std::move(program), benchmark.getGrid(),
                             resident->rotation, check, samples));
  measured.bytes = benchmark.getBytes();
  return measured;
}

} // namespace tile::bench
