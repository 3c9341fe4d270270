//===- Profile.cpp - Devices that can share a program ---------------------===//

#include "Profile.h"

#include <algorithm>

using namespace tile::conformance;
using namespace tile::runtime;

bool Profile::covers(const DeviceInfo &device) const {
  // Only a module that uses these asks for them, and the refusal is tested too.
  auto isMet = [&](Feature feature) {
    return feature == Feature::F64 || feature == Feature::Atomics64 ||
           device.features.contains(feature);
  };
  return device.target == least.target &&
         std::ranges::all_of(least.features, isMet) &&
         device.subgroupSize >= least.subgroupSize &&
         device.subgroupSize <= maxSubgroupSize &&
         device.computeCapability >= least.computeCapability &&
         device.maxWorkgroupSize >= least.maxWorkgroupSize &&
         device.maxWorkgroupMemoryBytes >= least.maxWorkgroupMemoryBytes &&
         device.maxBuffersPerKernel >= least.maxBuffersPerKernel &&
         device.maxGrid[0] >= least.maxGrid[0];
}

std::vector<Profile> tile::conformance::getProfiles() {
  auto make = [](const char *name, const char *target,
                 std::set<Feature> features, int64_t minSubgroupSize,
                 int64_t maxSubgroupSize, int64_t threads,
                 int64_t computeCapability = 0) {
    return Profile{{.name = name,
                    .target = target,
                    .features = std::move(features),
                    .subgroupSize = minSubgroupSize,
                    .computeCapability = computeCapability,
                    .multiprocessors = 0,
                    .maxWorkgroupSize = threads,
                    .maxWorkgroupMemoryBytes = 32 << 10,
                    .maxGrid = {65535},
                    .maxBuffersPerKernel = 8},
                   maxSubgroupSize};
  };
  using enum Feature;
  std::set<Feature> words = {F64, Atomics64, DeviceOrdering, IeeeSpecials},
                    all = words;
  all.insert({I64, Storage8, Storage16});
  return {make("cuda-sm_90", "cuda", all, 32, 32, 1024, 90),
          make("vulkan-subgroup-32", "vulkan", all, 32, 32, 1024),
          make("vulkan-general", "vulkan", words, 4, 64, 256),
          make("webgpu-subgroup-32", "webgpu", {F16}, 32, 128, 256),
          make("webgpu-general", "webgpu", {}, 4, 128, 256)};
}
