//===- VulkanDriver.h - Vulkan 1.1 devices ----------------------*- C++ -*-===//

#ifndef TILE_RUNTIME_DRIVERS_VULKAN_VULKANDRIVER_H
#define TILE_RUNTIME_DRIVERS_VULKAN_VULKANDRIVER_H

#include "Driver.h"

namespace tile::runtime::vulkan {

Result<std::vector<DeviceInfo>> listDevices();

/// Without an index, prefers a discrete GPU, and takes a software device last.
Result<std::unique_ptr<Driver>> openDevice(std::optional<int> index,
                                           const DeviceOptions &options);

} // namespace tile::runtime::vulkan

#endif // TILE_RUNTIME_DRIVERS_VULKAN_VULKANDRIVER_H
