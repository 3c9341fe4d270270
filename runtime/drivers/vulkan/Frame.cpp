//===- Frame.cpp - What one submission needs ------------------------------===//

#include "Frame.h"
#include "Pipeline.h"
#include "ScalarBlock.h"

#include <bit>

namespace tile::runtime::vulkan {

Result<std::unique_ptr<Frame>> Frame::create(SharedContext context) {
  const Context &vk = *context;
  auto frame = std::make_unique<Frame>();
  frame->context = std::move(context);
  constexpr std::string_view doing = "creating a command buffer";
  TILE_ASSIGN(frame->commandPool,
              vk.create(vk.vkCreateCommandPool, vk.vkDestroyCommandPool,
                        {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                         .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT,
                         .queueFamilyIndex = vk.adapter.queueFamily},
                        doing));
  VkCommandBufferAllocateInfo info = {
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
      .commandPool = frame->commandPool.get(),
      .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY,
      .commandBufferCount = 1};
  TILE_TRY(vk.check(
      vk.vkAllocateCommandBuffers(vk.device, &info, &frame->commandBuffer),
      doing));
  TILE_ASSIGN(frame->fence,
              vk.create(vk.vkCreateFence, vk.vkDestroyFence,
                        {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, doing));
  return frame;
}

Status Frame::begin() {
  const Context &vk = *context;
  constexpr std::string_view doing = "starting a command buffer";
  VkFence handle = fence.get();
  TILE_TRY(vk.check(vk.vkResetFences(vk.device, 1, &handle), doing));
  TILE_TRY(
      vk.check(vk.vkResetCommandPool(vk.device, commandPool.get(), 0), doing));
  VkCommandBufferBeginInfo info = {
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
      .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  return vk.check(vk.vkBeginCommandBuffer(commandBuffer, &info), doing);
}

/// Orders `stages` after every earlier dispatch and copy on the queue, in this
/// submission or an earlier one.
void Frame::barrier(VkPipelineStageFlags stages, VkAccessFlags access) {
  VkMemoryBarrier memory = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                            .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT |
                                             VK_ACCESS_TRANSFER_WRITE_BIT,
                            .dstAccessMask = access};
  context->vkCmdPipelineBarrier(commandBuffer,
                                VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT |
                                    VK_PIPELINE_STAGE_TRANSFER_BIT,
                                stages, 0, 1, &memory, 0, nullptr, 0, nullptr);
}

Status Frame::submit() {
  const Context &vk = *context;
  TILE_TRY(
      vk.check(vk.vkEndCommandBuffer(commandBuffer), "recording the commands"));
  VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                       .commandBufferCount = 1,
                       .pCommandBuffers = &commandBuffer};
  Status status =
      vk.check(vk.vkQueueSubmit(vk.queue, 1, &info, fence.get()), "submitting");
  // Validation may fail a call that went through.
  if (!status)
    vk.vkQueueWaitIdle(vk.queue);
  return status;
}

Status Frame::submitCopy(const Allocation &from, const Allocation &to,
                         const VkBufferCopy &region) {
  isTimed = false;
  TILE_TRY(begin());
  barrier(VK_PIPELINE_STAGE_TRANSFER_BIT,
          VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT);
  context->vkCmdCopyBuffer(commandBuffer, from.getBuffer(), to.getBuffer(), 1,
                           &region);
  // A fence alone doesn't make the device's writes available to the host.
  if (to.getData())
    barrier(VK_PIPELINE_STAGE_HOST_BIT,
            VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT);
  return submit();
}

Status Frame::reserve(std::span<const Driver::Command> commands) {
  const Context &vk = *context;
  size_t numStorageBuffers = 0;
  int64_t uniformBytes = 0;
  for (const Driver::Command &command : commands) {
    numStorageBuffers += command.buffers.size();
    uniformBytes +=
        alignTo(static_cast<Pipeline &>(*command.function).uniformBytes,
                kUniformAlignment);
  }
  if (!uniforms || uniforms->getSize() < uniformBytes) {
    TILE_ASSIGN(uniforms, Allocation::create(context, Allocation::Use::Uniform,
                                             std::bit_ceil(std::max<uint64_t>(
                                                 uniformBytes, 4096))));
  }

  constexpr std::string_view doing = "preparing descriptors";
  if (descriptorPool && commands.size() <= maxSets &&
      numStorageBuffers <= maxStorageBuffers)
    return vk.check(
        vk.vkResetDescriptorPool(vk.device, descriptorPool.get(), 0), doing);
  descriptorPool.reset();
  maxSets = std::bit_ceil(std::max<size_t>({commands.size(), maxSets, 16}));
  maxStorageBuffers = std::bit_ceil(
      std::max<size_t>({numStorageBuffers, maxStorageBuffers, 64}));
  VkDescriptorPoolSize sizes[] = {
      {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, maxStorageBuffers},
      {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, maxSets}};
  TILE_ASSIGN(descriptorPool,
              vk.create(vk.vkCreateDescriptorPool, vk.vkDestroyDescriptorPool,
                        {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                         .maxSets = maxSets,
                         .poolSizeCount = std::size(sizes),
                         .pPoolSizes = sizes},
                        doing));
  return {};
}

Status Frame::record(const Driver::Command &command, int64_t &uniformOffset) {
  const Context &vk = *context;
  const auto &pipeline = static_cast<const Pipeline &>(*command.function);
  VkDescriptorSetLayout setLayout = pipeline.setLayout.get();
  VkDescriptorSetAllocateInfo info = {
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
      .descriptorPool = descriptorPool.get(),
      .descriptorSetCount = 1,
      .pSetLayouts = &setLayout};
  VkDescriptorSet set = VK_NULL_HANDLE;
  TILE_TRY(vk.check(vk.vkAllocateDescriptorSets(vk.device, &info, &set),
                    "preparing descriptors"));

  std::vector<VkDescriptorBufferInfo> ranges;
  ranges.reserve(command.buffers.size() + 1);
  // Vulkan has no empty range, but every buffer has a first word.
  for (const Driver::Range &range : command.buffers)
    ranges.push_back({static_cast<Allocation &>(*range.memory).getBuffer(),
                      static_cast<VkDeviceSize>(range.offset),
                      std::max<VkDeviceSize>(range.size, 4)});
  if (pipeline.uniformBytes > 0) {
    writeScalarBlock(pipeline.scalarBits, command.scalars,
                     uniforms->getData() + uniformOffset);
    ranges.push_back({uniforms->getBuffer(),
                      static_cast<VkDeviceSize>(uniformOffset),
                      static_cast<VkDeviceSize>(pipeline.uniformBytes)});
    uniformOffset += alignTo(pipeline.uniformBytes, kUniformAlignment);
  }
  std::vector<VkWriteDescriptorSet> writes;
  writes.reserve(ranges.size());
  for (uint32_t i = 0; i < ranges.size(); ++i)
    writes.push_back({.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                      .dstSet = set,
                      .dstBinding = i,
                      .descriptorCount = 1,
                      .descriptorType = i < command.buffers.size()
                                            ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER
                                            : VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
                      .pBufferInfo = &ranges[i]});
  vk.vkUpdateDescriptorSets(vk.device, writes.size(), writes.data(), 0,
                            nullptr);

  barrier(VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
          VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT);
  vk.vkCmdBindPipeline(commandBuffer, VK_PIPELINE_BIND_POINT_COMPUTE,
                       pipeline.handle.get());
  vk.vkCmdBindDescriptorSets(commandBuffer, VK_PIPELINE_BIND_POINT_COMPUTE,
                             pipeline.layout.get(), 0, 1, &set, 0, nullptr);
  vk.vkCmdDispatch(commandBuffer, command.grid[0], command.grid[1],
                   command.grid[2]);
  return {};
}

Status Frame::recordAll(std::span<const Driver::Command> commands) {
  TILE_TRY(reserve(commands));
  int64_t uniformOffset = 0;
  for (const Driver::Command &command : commands)
    TILE_TRY(record(command, uniformOffset));
  // Submitting makes flushed host writes visible, with no barrier.
  return uniforms->flush();
}

Status Frame::lendDispatches(VkCommandBuffer into,
                             std::span<const Driver::Command> commands) {
  commandBuffer = into;
  return recordAll(commands);
}

Status Frame::submitDispatches(std::span<const Driver::Command> commands,
                               bool timed) {
  const Context &vk = *context;
  if (timed && vk.adapter.timestampBits == 0)
    return unsupported("timing needs timestamps, which ", vk.adapter.info.id,
                       " lacks");
  if (timed && !timestamps) {
    TILE_ASSIGN(timestamps,
                vk.create(vk.vkCreateQueryPool, vk.vkDestroyQueryPool,
                          {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                           .queryType = VK_QUERY_TYPE_TIMESTAMP,
                           .queryCount = 2},
                          "creating timestamps"));
  }
  isTimed = timed;
  TILE_TRY(begin());
  // The bottom of the pipe waits for earlier work, which so isn't counted.
  if (timed) {
    vk.vkCmdResetQueryPool(commandBuffer, timestamps.get(), 0, 2);
    vk.vkCmdWriteTimestamp(commandBuffer, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                           timestamps.get(), 0);
  }
  TILE_TRY(recordAll(commands));
  if (timed)
    vk.vkCmdWriteTimestamp(commandBuffer, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                           timestamps.get(), 1);
  return submit();
}

bool Frame::isDone() const {
  return context->vkGetFenceStatus(context->device, fence.get()) !=
         VK_NOT_READY;
}

Result<double> Frame::wait() {
  const Context &vk = *context;
  VkFence handle = fence.get();
  TILE_TRY(
      vk.check(vk.vkWaitForFences(vk.device, 1, &handle, VK_TRUE, UINT64_MAX),
               "running the commands"));
  if (!isTimed)
    return 0.0;
  uint64_t ticks[2] = {};
  TILE_TRY(vk.check(vk.vkGetQueryPoolResults(
                        vk.device, timestamps.get(), 0, 2, sizeof(ticks), ticks,
                        sizeof(ticks[0]),
                        VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
                    "reading the time"));
  // The counter wraps at its valid bits.
  uint64_t elapsed =
      (ticks[1] - ticks[0]) & (UINT64_MAX >> (64 - vk.adapter.timestampBits));
  return static_cast<double>(elapsed) *
         vk.adapter.properties.limits.timestampPeriod * 1e-9;
}

} // namespace tile::runtime::vulkan
