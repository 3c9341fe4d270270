//===- Adapter.h - What a physical device offers ----------------*- C++ -*-===//

#ifndef TILE_RUNTIME_DRIVERS_VULKAN_ADAPTER_H
#define TILE_RUNTIME_DRIVERS_VULKAN_ADAPTER_H

#include "Instance.h"
#include "tile/Runtime/DeviceInfo.h"

namespace tile::runtime::vulkan {

struct Adapter {
  VkPhysicalDevice handle = VK_NULL_HANDLE;
  DeviceInfo info;
  VkPhysicalDeviceProperties properties = {};
  VkPhysicalDeviceMemoryProperties memory = {};
  VkDeviceSize maxAllocationBytes = 0;
  /// The least for a pipeline that lets the size vary, or 1 if it isn't known.
  int64_t minSubgroupSize = 1;
  uint32_t queueFamily = 0;
  /// 0 if the queue has no timestamps.
  uint32_t timestampBits = 0;
  bool hasFloatControls = false;
  bool isPortabilitySubset = false;
  /// Whether the application made the device so that no atomic is valid on it.
  bool lacksDeviceScope = false;
};

/// The devices with Vulkan 1.1 and a compute queue; at least one.
Result<std::vector<Adapter>> findAdapters(Instance &instance);

/// Enables what `adapter.info` reports, and nothing else.
Result<VkDevice> createDevice(Instance &instance, const Adapter &adapter);

} // namespace tile::runtime::vulkan

#endif // TILE_RUNTIME_DRIVERS_VULKAN_ADAPTER_H
