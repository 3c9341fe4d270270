//===- OwnHandlesTest.cpp - An application's contexts and buffers ---------===//

#include "Fixtures.h"
#include "ptxsim/CudaDriver.h"
#include "tile/Compiler/CachingCompiler.h"

#include <bit>
#include <numeric>
#include <vulkan/vulkan_core.h>

namespace tile::runtime::test {
namespace {

constexpr int32_t kCount = 1000, kTotal = kCount * (kCount + 1) / 2;

/// A split needs scratch memory of both kinds.
Executable loadSum(const Device &device) {
  return must(device.load(must(CachingCompiler().compile(
      R"(func.func @f(%x: tensor<?xi32>) -> tensor<i32> {
           %s = tile.reduce sum %x : tensor<?xi32> -> tensor<i32>
           return %s : tensor<i32>
         })",
      {.device = device.getInfo(), .schedule = "split"}))));
}

TEST(OwnCuda, UsesTheContextStreamAndPointers) {
  const cuda::Api &api = ptxsim::getCudaApi();
  cuda::Context context = nullptr;
  cuda::Stream stream = nullptr;
  cuda::DevicePointer memory = 0;
  std::vector<int32_t> words(kCount + 2);
  std::iota(words.begin(), words.end(), 0);
  api.init(0);
  api.devicePrimaryCtxRetain(&context, 0);
  api.ctxPushCurrent(context);
  api.streamCreate(&stream, 0);
  api.memAlloc(&memory, 4 * words.size());
  api.memcpyHtoDAsync(memory, words.data(), 4 * words.size(), stream);
  {
    Device device =
        must(Device::open("cuda-sim", {.cuda = CudaHandles{context, stream}}));
    Executable executable = loadSum(device);
    auto at = [&](int64_t word, Layout layout) {
      return must(device.adoptTensor(memory + 4 * word, std::move(layout)));
    };
    DeviceTensor backwards = at(kCount, {ElementType::I32, 0, {kCount}, {-1}});
    Layout one = Layout::dense(ElementType::I32, {});
    must(device.submit(must(executable.record(
        "f", std::array<Argument, 2>{backwards, at(kCount + 1, one)}))));
    EXPECT_TRUE(fails(
        executable.record("f", std::array<Argument, 2>{backwards, at(5, one)}),
        "overlaps"));
    EXPECT_TRUE(fails(device.adopt(memory + 4, 4), "a multiple of 16"));
  }
  EXPECT_EQ(api.memcpyDtoHAsync(words.data(), memory, 4 * words.size(), stream),
            cuda::Code::Success);
  EXPECT_EQ(words.back(), kTotal);
  // They are all still the application's.
  EXPECT_EQ(api.memFree(memory), cuda::Code::Success);
  EXPECT_EQ(api.streamDestroy(stream), cuda::Code::Success);
  api.ctxPopCurrent(&context);
  EXPECT_EQ(api.devicePrimaryCtxRelease(0), cuda::Code::Success);
}

TEST(OwnCuda, IsRefusedByOtherDrivers) {
  EXPECT_TRUE(fails(Device::open("vulkan", {.cuda = CudaHandles()}),
                    "not for 'vulkan'"));
}

/// A device with no optional feature, a mapped buffer and a command buffer.
struct VulkanApplication : testing::Test {
  void SetUp() override;
  void TearDown() override;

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

void VulkanApplication::SetUp() {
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
}

void VulkanApplication::TearDown() {
  if (!device)
    return;
  vkDestroyCommandPool(device, pool, nullptr);
  vkDestroyBuffer(device, buffer, nullptr);
  vkFreeMemory(device, memory, nullptr);
  vkDestroyDevice(device, nullptr);
  vkDestroyInstance(instance, nullptr);
}

TEST_F(VulkanApplication, GetsNoAtomicsWithoutTheDeviceScope) {
  Device tile = must(Device::open(
      "vulkan", {.vulkan = VulkanHandles{.instance = instance,
                                         .physicalDevice = physical,
                                         .device = device,
                                         .queue = queue,
                                         .lacksDeviceScope = true}}));
  EXPECT_FALSE(tile.getInfo().features.contains(Feature::DeviceOrdering));
  HostTensor ones = makeWords(std::vector(kCount, 1));
  EXPECT_EQ(getWords(must(run(tile, loadSum(tile), "f", {&ones, 1}))[0])[0],
            kCount);

  Executable counts = must(tile.load(
      must(tile::CachingCompiler().compile(R"(
    tile.kernel @f(%x: memref<?xi32>) {
      %first = arith.constant 0 : index
      %places = tile.iota : tensor<4xi32>
      tile.atomic_add %places, %x[%first] : tensor<4xi32>, memref<?xi32>
      tile.return
    })",
                                           {.device = tile.getInfo()}))));
  EXPECT_TRUE(fails(run(tile, counts, "f", {&ones, 1}),
                    "vulkanMemoryModelDeviceScope", ErrorCode::Unsupported));
}

TEST_F(VulkanApplication, RunsLaunchesInItsOwnCommandBuffer) {
  VkCommandBufferBeginInfo begin = {
      VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  vkBeginCommandBuffer(commands, &begin);
  RecordedCommands recording;
  {
    Device tile =
        must(Device::open("vulkan", {.vulkan = VulkanHandles{instance, physical,
                                                             device, queue}}));
    EXPECT_EQ(tile.getInfo().subgroupSize, 1);
    EXPECT_FALSE(tile.getInfo().features.contains(Feature::F64));
    Buffer own = must(tile.adopt(std::bit_cast<uint64_t>(buffer), 8192));
    Launch launch = must(loadSum(tile).record(
        "f",
        std::array<Argument, 2>{
            DeviceTensor{own, Layout::dense(ElementType::I32, {kCount})},
            DeviceTensor{own, Layout::dense(ElementType::I32, {}, 2000)}}));
    recording = must(tile.recordInto(commands, {&launch, 1}));
  }
  VkMemoryBarrier toHost = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                            .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                            .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                       VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &toHost, 0, nullptr, 0,
                       nullptr);
  vkEndCommandBuffer(commands);

  for (int32_t first : {1, 2}) {
    std::iota(words, words + kCount, first);
    VkSubmitInfo submit = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                           .commandBufferCount = 1,
                           .pCommandBuffers = &commands};
    ASSERT_EQ(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE), VK_SUCCESS);
    vkQueueWaitIdle(queue);
    EXPECT_EQ(words[2000], kTotal + (first - 1) * kCount);
  }
}

} // namespace
} // namespace tile::runtime::test
