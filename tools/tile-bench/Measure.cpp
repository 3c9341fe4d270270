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
                                  const Layout &result) {
  Copies copies = Copies::toOverflow(getCacheBytes(device.getInfo()),
                                     std::ssize(input.bytes));
  Rotation rotation = {.fitsInCache = copies.fitInCache};
  while (std::ssize(rotation.copies) < copies.count) {
    TILE_ASSIGN(DeviceTensor in, device.upload(input));
    TILE_ASSIGN(DeviceTensor out, device.allocate(result));
    rotation.copies.push_back({std::move(in), std::move(out)});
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
  const DeviceTensor &checked = rotation.copies[0][1];
  TILE_TRY(poison(device, checked.buffer));
  bool onHost = isHost(device.getInfo());
  // The first write to a page takes far longer than the rest.
  for (size_t i = 1; onHost && i < rotation.copies.size(); ++i)
    TILE_TRY(poison(device, rotation.copies[i][1].buffer));
  std::optional<Footprint> footprint;
  if (onHost)
    footprint.emplace();

  std::string entry = program.entries[0].name;
  TILE_ASSIGN(Executable executable, device.load(std::move(program)));
  std::vector<Launch> launches;
  for (const auto &[input, result] : rotation.copies) {
    TILE_ASSIGN(
        Launch launch,
        executable.record(entry, std::array<Argument, 2>{input, result}, grid));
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
  TILE_ASSIGN(HostTensor result, device.download(checked));
  TILE_TRY(check(result));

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
  return planLaunch(program, program.entries[0], device,
                    std::array<ArgumentInfo, 2>{input, result},
                    benchmark.getGrid());
}

Result<Measurement> CaseTimer::measure(const Case &benchmark, Program program) {
  // A refusal is quick before there is a gigabyte of data.
  TILE_TRY(planCase(benchmark, program, device.getInfo()));
  if (!resident || resident->number != benchmark.number) {
    resident.reset();
    TILE_ASSIGN(Workload workload, Workload::create(benchmark));
    TILE_ASSIGN(Rotation rotation, Rotation::create(device, workload.input,
                                                    benchmark.getResult()));
    resident = {benchmark.number, std::move(workload), std::move(rotation)};
  }
  auto check = [&](const HostTensor &result) {
    return resident->workload.check(result.bytes);
  };
  TILE_ASSIGN(Measurement measured,
              bench::measure(device, std::move(program), benchmark.getGrid(),
                             resident->rotation, check, samples));
  measured.bytes = benchmark.getBytes();
  return measured;
}

} // namespace tile::bench
