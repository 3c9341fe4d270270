//===- Measure.cpp - Timing an entry on a device --------------------------===//

#include "Measure.h"
#include "Tool.h"

#include <unistd.h>

using namespace tile::runtime;

namespace tile::bench {

/// Vulkan may allow as few as 4,096 allocations.
static constexpr int64_t kMaxCopies = 512;
/// A sample spans enough launches that the clock's own cost is lost in it.
static constexpr double kSampleSeconds = 2e-3;
static constexpr double kMaxBatch = 64;
/// Long enough for a GPU to raise its clocks.
static constexpr double kWarmUpSeconds = 0.1;
static constexpr int kMaxWarmUps = 50;

static int64_t getCacheBytes(const DeviceInfo &device) {
  int64_t bytes = device.isSoftware ? sysconf(_SC_LEVEL3_CACHE_SIZE)
                                    : device.lastLevelCacheBytes;
  // Vulkan doesn't tell, so assume the largest that GPUs have.
  return bytes > 0 ? bytes : 256 << 20;
}

Result<Rotation> Rotation::create(const Device &device, const HostTensor &input,
                                  const Layout &result) {
  int64_t needed =
      llvm::divideCeil(2 * getCacheBytes(device.getInfo()), input.bytes.size());
  // A simulator has no cache to defeat.
  if (device.getInfo().isSoftware && device.getInfo().target == "cuda")
    needed = 1;
  Rotation rotation = {.fitsInCache = needed > kMaxCopies};
  while (std::ssize(rotation.copies) < std::min(needed, kMaxCopies)) {
    TILE_ASSIGN(DeviceTensor in, device.upload(input));
    TILE_ASSIGN(DeviceTensor out, device.allocate(result));
    rotation.copies.push_back({std::move(in), std::move(out)});
  }
  return rotation;
}

Result<Measurement> measure(const Device &device, Program program, Grid grid,
                            const Rotation &rotation, const Checker &check,
                            unsigned samples) {
  std::string entry = program.entries[0].name;
  TILE_ASSIGN(Executable executable, device.load(std::move(program)));
  std::vector<Launch> launches;
  for (const auto &[input, result] : rotation.copies) {
    TILE_ASSIGN(
        Launch launch,
        executable.record(entry, std::array<Argument, 2>{input, result}, grid));
    launches.push_back(std::move(launch));
  }

  size_t next = 0;
  auto timeBatch = [&](size_t count) -> Result<double> {
    std::vector<Launch> batch;
    while (batch.size() < count)
      batch.push_back(launches[next++ % launches.size()]);
    TILE_ASSIGN(Submission submission, device.submit(batch, {.timed = true}));
    TILE_ASSIGN(SubmissionReport report, submission.wait());
    return report.seconds / static_cast<double>(count);
  };

  TILE_TRY(timeBatch(1));
  TILE_ASSIGN(HostTensor result, device.download(rotation.copies[0][1]));
  TILE_TRY(check(result));

  size_t batch = 1;
  double spent = 0;
  for (int i = 0; i < kMaxWarmUps && spent < kWarmUpSeconds; ++i) {
    TILE_ASSIGN(double seconds, timeBatch(batch));
    spent += seconds * static_cast<double>(batch);
    batch = static_cast<size_t>(
        std::clamp(kSampleSeconds / seconds, 1.0, kMaxBatch));
  }
  std::vector<double> times;
  while (times.size() < samples) {
    TILE_ASSIGN(double seconds, timeBatch(batch));
    times.push_back(seconds);
  }
  return Measurement{tools::getMedian(std::move(times)), launches[0].getPlan()};
}

} // namespace tile::bench
