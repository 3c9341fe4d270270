//===- Frame.h - What one submission needs ----------------------*- C++ -*-===//

#ifndef TILE_RUNTIME_DRIVERS_VULKAN_FRAME_H
#define TILE_RUNTIME_DRIVERS_VULKAN_FRAME_H

#include "Allocation.h"

namespace tile::runtime::vulkan {

/// A command buffer with its fence, descriptors and scalars. Once waited for it
/// can be used again, and allocates only when it needs more than before.
class Frame {
public:
  static Result<std::unique_ptr<Frame>> create(SharedContext context);

  Status submitDispatches(std::span<const Driver::Command> commands,
                          bool timed);
  /// Records into an application's command buffer. The frame then serves
  /// nothing else.
  Status lendDispatches(VkCommandBuffer into,
                        std::span<const Driver::Command> commands);
  /// The host may read `to` once it has waited.
  Status submitCopy(const Allocation &from, const Allocation &to,
                    const VkBufferCopy &region);

  bool isDone() const;
  /// Returns the seconds that timed dispatches took, and otherwise 0.
  Result<double> wait();

private:
  Status begin();
  Status submit();
  void barrier(VkPipelineStageFlags stages, VkAccessFlags access);
  Status reserve(std::span<const Driver::Command> commands);
  Status recordAll(std::span<const Driver::Command> commands);
  Status record(const Driver::Command &command, int64_t &uniformOffset);

  SharedContext context;
  Owned<VkCommandPool> commandPool;
  VkCommandBuffer commandBuffer = VK_NULL_HANDLE;
  Owned<VkFence> fence;
  Owned<VkQueryPool> timestamps;
  Owned<VkDescriptorPool> descriptorPool;
  uint32_t maxSets = 0;
  uint32_t maxStorageBuffers = 0;
  std::unique_ptr<Allocation> uniforms;
  bool isTimed = false;
};

} // namespace tile::runtime::vulkan

#endif // TILE_RUNTIME_DRIVERS_VULKAN_FRAME_H
