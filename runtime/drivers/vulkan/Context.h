//===- Context.h - A logical device, and owning its objects -----*- C++ -*-===//

#ifndef TILE_RUNTIME_DRIVERS_VULKAN_CONTEXT_H
#define TILE_RUNTIME_DRIVERS_VULKAN_CONTEXT_H

#include "Adapter.h"

#include <atomic>

#define TILE_VULKAN_DEVICE_CALLS(X)                                            \
  X(vkAllocateCommandBuffers)                                                  \
  X(vkAllocateDescriptorSets)                                                  \
  X(vkAllocateMemory)                                                          \
  X(vkBeginCommandBuffer)                                                      \
  X(vkBindBufferMemory)                                                        \
  X(vkCmdBindDescriptorSets)                                                   \
  X(vkCmdBindPipeline)                                                         \
  X(vkCmdCopyBuffer)                                                           \
  X(vkCmdDispatch)                                                             \
  X(vkCmdPipelineBarrier)                                                      \
  X(vkCmdResetQueryPool)                                                       \
  X(vkCmdWriteTimestamp)                                                       \
  X(vkCreateBuffer)                                                            \
  X(vkCreateCommandPool)                                                       \
  X(vkCreateComputePipelines)                                                  \
  X(vkCreateDescriptorPool)                                                    \
  X(vkCreateDescriptorSetLayout)                                               \
  X(vkCreateFence)                                                             \
  X(vkCreatePipelineLayout)                                                    \
  X(vkCreateQueryPool)                                                         \
  X(vkCreateShaderModule)                                                      \
  X(vkDestroyBuffer)                                                           \
  X(vkDestroyCommandPool)                                                      \
  X(vkDestroyDescriptorPool)                                                   \
  X(vkDestroyDescriptorSetLayout)                                              \
  X(vkDestroyDevice)                                                           \
  X(vkDestroyFence)                                                            \
  X(vkDestroyPipeline)                                                         \
  X(vkDestroyPipelineLayout)                                                   \
  X(vkDestroyQueryPool)                                                        \
  X(vkDestroyShaderModule)                                                     \
  X(vkEndCommandBuffer)                                                        \
  X(vkFlushMappedMemoryRanges)                                                 \
  X(vkFreeMemory)                                                              \
  X(vkGetBufferMemoryRequirements)                                             \
  X(vkGetDeviceQueue)                                                          \
  X(vkGetFenceStatus)                                                          \
  X(vkGetQueryPoolResults)                                                     \
  X(vkInvalidateMappedMemoryRanges)                                            \
  X(vkMapMemory)                                                               \
  X(vkQueueSubmit)                                                             \
  X(vkQueueWaitIdle)                                                           \
  X(vkResetCommandPool)                                                        \
  X(vkResetDescriptorPool)                                                     \
  X(vkResetFences)                                                             \
  X(vkUpdateDescriptorSets)                                                    \
  X(vkWaitForFences)

namespace tile::runtime::vulkan {

template <typename Handle>
using Destroy = void(VKAPI_PTR *)(VkDevice, Handle,
                                  const VkAllocationCallbacks *);

/// Owns an object of a device, which must outlive it.
template <typename Handle>
struct Deleter {
  void operator()(Handle handle) const {
    if (destroy)
      destroy(device, handle, nullptr);
  }

  VkDevice device = VK_NULL_HANDLE;
  Destroy<Handle> destroy = nullptr;
};
template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Deleter<Handle>>;

/// Every resource shares its context, so that it may outlive the driver.
struct Context {
  /// With a queue, the device is an application's.
  Context(std::shared_ptr<Instance> owner, Adapter physical, VkDevice device,
          VkQueue given = VK_NULL_HANDLE)
      : instance(std::move(owner)), adapter(std::move(physical)),
        device(device), isOwned(!given), queue(given) {
#define TILE_VULKAN_LOAD(name)                                                 \
  name = reinterpret_cast<PFN_##name>(                                         \
      instance->vkGetDeviceProcAddr(device, #name));
    TILE_VULKAN_DEVICE_CALLS(TILE_VULKAN_LOAD)
#undef TILE_VULKAN_LOAD
    if (isOwned)
      vkGetDeviceQueue(device, adapter.queueFamily, 0, &queue);
  }
  Context(const Context &) = delete;
  ~Context() {
    if (isOwned)
      vkDestroyDevice(device, nullptr);
  }

  Status check(VkResult result, std::string_view doing) const {
    return instance->check(result, doing);
  }

  template <typename Handle>
  Result<Owned<Handle>> own(VkResult result, Handle handle,
                            Destroy<Handle> destroy,
                            std::string_view doing) const {
    Owned<Handle> owned(result == VK_SUCCESS ? handle : nullptr,
                        {device, destroy});
    TILE_TRY(check(result, doing));
    return owned;
  }

  /// Calls one of the `vkCreate...` that take a single info.
  template <typename Handle, typename Info>
  Result<Owned<Handle>>
  create(VkResult(VKAPI_PTR *make)(VkDevice, const Info *,
                                   const VkAllocationCallbacks *, Handle *),
         Destroy<Handle> destroy, const std::type_identity_t<Info> &info,
         std::string_view doing) const {
    Handle handle = VK_NULL_HANDLE;
    VkResult result = make(device, &info, nullptr, &handle);
    return own(result, handle, destroy, doing);
  }

  const std::shared_ptr<Instance> instance;
  const Adapter adapter;
  const VkDevice device;
  const bool isOwned;
  VkQueue queue;
  /// Going past `maxMemoryAllocationCount` is undefined, so it is counted.
  mutable std::atomic<uint32_t> numAllocations = 0;
  TILE_VULKAN_DEVICE_CALLS(TILE_VULKAN_MEMBER)
};

using SharedContext = std::shared_ptr<const Context>;

} // namespace tile::runtime::vulkan

#endif // TILE_RUNTIME_DRIVERS_VULKAN_CONTEXT_H
