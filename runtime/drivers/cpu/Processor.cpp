//===- Processor.cpp - What this processor can do -------------------------===//

#include "Processor.h"
#include "tile/Runtime/Support.h"

#include <algorithm>
#include <fstream>

namespace tile::runtime::cpu {

static std::set<Feature> findInstructionSets() {
#if defined(__x86_64__)
  // These also ask whether the operating system saves the registers.
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("x86-64-v3"))
    return {Feature::Sse2};
  if (!__builtin_cpu_supports("x86-64-v4"))
    return {Feature::Sse2, Feature::Avx2};
  return {Feature::Sse2, Feature::Avx2, Feature::Avx512};
#elif defined(__aarch64__)
  return {Feature::Neon};
#else
  return {};
#endif
}

/// Such as "AMD EPYC (znver3)". Linux gives no model on AArch64.
static std::string findName(const std::string &core) {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line) && !line.empty();) {
    size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos)
      return line.substr(colon + 2) + (core.empty() ? "" : " (" + core + ")");
  }
  return core.empty() ? "processor" : core;
}

static int64_t findLastLevelCacheBytes() {
  int64_t largest = 0;
  for (int index = 0;; ++index) {
    std::ifstream file(
        concat("/sys/devices/system/cpu/cpu0/cache/index", index, "/size"));
    int64_t kibibytes = 0;
    if (!(file >> kibibytes))
      return largest;
    largest = std::max(largest, kibibytes << 10);
  }
}

Result<DeviceInfo> describeProcessor(int64_t threads, const std::string &core) {
  using enum Feature;
  std::set<Feature> features = findInstructionSets();
  if (features.empty())
    return fail(ErrorCode::Unavailable,
                "the processor is neither x86-64 nor AArch64");
  features.insert({F64, I64, Storage8, Storage16, DeviceOrdering, IeeeSpecials,
                   Subnormals});
  constexpr int64_t maxExtent = std::numeric_limits<int32_t>::max();
  return DeviceInfo{.id = "cpu:0",
                    .name = findName(core),
                    .target = "cpu",
                    .usesHostMemory = true,
                    .features = std::move(features),
                    .multiprocessors = threads,
                    .lastLevelCacheBytes = findLastLevelCacheBytes(),
                    .maxWorkgroupSize = 1,
                    .maxWorkgroupMemoryBytes = 256 << 20,
                    .maxGrid = {maxExtent, maxExtent, maxExtent},
                    .maxBuffersPerKernel = 1 << 16,
                    .maxBindingBytes = kMaxBufferBytes};
}

} // namespace tile::runtime::cpu
