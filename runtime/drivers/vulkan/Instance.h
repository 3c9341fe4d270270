//===- Instance.h - The Vulkan loader, and its errors -----------*- C++ -*-===//

#ifndef TILE_RUNTIME_DRIVERS_VULKAN_INSTANCE_H
#define TILE_RUNTIME_DRIVERS_VULKAN_INSTANCE_H

#include "tile/Runtime/Support.h"

#include <memory>
#include <mutex>

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

// Each instance and device has its own table of calls. A meta-loader's global
// ones would clash with those of an application that uses Vulkan itself.
#define TILE_VULKAN_MEMBER(name) PFN_##name name = nullptr;

#define TILE_VULKAN_INSTANCE_CALLS(X)                                          \
  X(vkCreateDebugUtilsMessengerEXT)                                            \
  X(vkCreateDevice)                                                            \
  X(vkDestroyDebugUtilsMessengerEXT)                                           \
  X(vkDestroyInstance)                                                         \
  X(vkEnumerateDeviceExtensionProperties)                                      \
  X(vkEnumeratePhysicalDevices)                                                \
  X(vkGetDeviceProcAddr)                                                       \
  X(vkGetPhysicalDeviceFeatures2)                                              \
  X(vkGetPhysicalDeviceMemoryProperties)                                       \
  X(vkGetPhysicalDeviceProperties)                                             \
  X(vkGetPhysicalDeviceProperties2)                                            \
  X(vkGetPhysicalDeviceQueueFamilyProperties)

namespace tile::runtime::vulkan {

class Instance {
public:
  static Result<std::shared_ptr<Instance>> create(bool validate);
  /// An application's, which it never destroys.
  static Result<std::shared_ptr<Instance>> adopt(VkInstance handle);
  Instance() = default;
  Instance(const Instance &) = delete;
  ~Instance();

  /// Fails if `result` is an error, or if the validation layers have reported
  /// one since the last call.
  Status check(VkResult result, std::string_view doing);

  VkInstance handle = VK_NULL_HANDLE;
  TILE_VULKAN_INSTANCE_CALLS(TILE_VULKAN_MEMBER)

private:
  static VKAPI_ATTR VkBool32 VKAPI_CALL
  onMessage(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
            VkDebugUtilsMessageTypeFlagsEXT types,
            const VkDebugUtilsMessengerCallbackDataEXT *data, void *instance);

  void loadCalls(PFN_vkGetInstanceProcAddr getAddress);

  bool isOwned = true;
  VkDebugUtilsMessengerEXT messenger = VK_NULL_HANDLE;
  std::mutex mutex;
  /// The first one only, as the others tend to follow from it.
  std::string validationError;
};

} // namespace tile::runtime::vulkan

#endif // TILE_RUNTIME_DRIVERS_VULKAN_INSTANCE_H
