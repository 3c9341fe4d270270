//===- VulkanApplication.h - Handles for Tile to borrow ---------*- C++ -*-===//

#ifndef TILE_TEST_EMBED_VULKANAPPLICATION_H
#define TILE_TEST_EMBED_VULKANAPPLICATION_H

#include <gtest/gtest.h>
#include <vulkan/vulkan_core.h>

/// A device with no optional feature, a mapped buffer, and a command buffer
/// that is being recorded.
struct VulkanApplication : testing::Test {
  void SetUp() override;
  void TearDown() override;
  /// Ends `commands`, so that the host will see what they write.
  void endCommands();
  void runCommands();

  VkInstance instance = {};
  VkPhysicalDevice physical = {};
  VkDevice device = {};
  VkQueue queue = {};
  VkBuffer buffer = {};
  VkDeviceMemory memory = {};
  VkCommandPool pool = {};
  VkCommandBuffer commands = {};
  int32_t *words = nullptr;
};

inline void VulkanApplication::SetUp() {
  VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                   .apiVersion = VK_API_VERSION_1_1};
  VkInstanceCreateInfo instanceInfo = {
      .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
      .pApplicationInfo = &application};
  if (vkCreateInstance(&instanceInfo, nullptr, &instance) != VK_SUCCESS) {
    ASSERT_EQ(std::getenv("TILE_REQUIRE_DEVICES"), nullptr);
    GTEST_SKIP() << "there is no Vulkan driver";
  }
  uint32_t count = 1;
  vkEnumeratePhysicalDevices(instance, &count, &physical);
  float priority = 1;
  VkDeviceQueueCreateInfo queueInfo = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
      .queueCount = 1,
      .pQueuePriorities = &priority};
  VkDeviceCreateInfo deviceInfo = {.sType =
                                       VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                   .queueCreateInfoCount = 1,
                                   .pQueueCreateInfos = &queueInfo};
  ASSERT_EQ(vkCreateDevice(physical, &deviceInfo, nullptr, &device),
            VK_SUCCESS);
  vkGetDeviceQueue(device, 0, 0, &queue);

  // A software device's first queue family and memory type can do anything.
  VkBufferCreateInfo bufferInfo = {.sType =
                                       VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                   .size = 8192,
                                   .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
  vkCreateBuffer(device, &bufferInfo, nullptr, &buffer);
  VkMemoryRequirements needs = {};
  vkGetBufferMemoryRequirements(device, buffer, &needs);
  VkMemoryAllocateInfo memoryInfo = {.sType =
                                         VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                     .allocationSize = needs.size};
  vkAllocateMemory(device, &memoryInfo, nullptr, &memory);
  vkBindBufferMemory(device, buffer, memory, 0);
  ASSERT_EQ(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0,
                        reinterpret_cast<void **>(&words)),
            VK_SUCCESS);

  VkCommandPoolCreateInfo poolInfo = {
      VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
  vkCreateCommandPool(device, &poolInfo, nullptr, &pool);
  VkCommandBufferAllocateInfo commandInfo = {
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
      .commandPool = pool,
      .commandBufferCount = 1};
  vkAllocateCommandBuffers(device, &commandInfo, &commands);
  VkCommandBufferBeginInfo begin = {
      VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  vkBeginCommandBuffer(commands, &begin);
}

inline void VulkanApplication::TearDown() {
  if (!device)
    return;
  vkDestroyCommandPool(device, pool, nullptr);
  vkDestroyBuffer(device, buffer, nullptr);
  vkFreeMemory(device, memory, nullptr);
  vkDestroyDevice(device, nullptr);
  vkDestroyInstance(instance, nullptr);
}

inline void VulkanApplication::endCommands() {
  VkMemoryBarrier toHost = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                            .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                            .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                       VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &toHost, 0, nullptr, 0,
                       nullptr);
  vkEndCommandBuffer(commands);
}

inline void VulkanApplication::runCommands() {
  VkSubmitInfo submit = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                         .commandBufferCount = 1,
                         .pCommandBuffers = &commands};
  ASSERT_EQ(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE), VK_SUCCESS);
  vkQueueWaitIdle(queue);
}

#endif // TILE_TEST_EMBED_VULKANAPPLICATION_H
