//===- OwnHandlesTest.cpp - An application's contexts and buffers ---------===//

#include "Fixtures.h"
#include "VulkanApplication.h"
#include "ptxsim/CudaDriver.h"
#include "tile/Compiler/CachingCompiler.h"

#include <bit>
#include <numeric>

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
  endCommands();

  for (int32_t first : {1, 2}) {
    std::iota(words, words + kCount, first);
    runCommands();
    EXPECT_EQ(words[2000], kTotal + (first - 1) * kCount);
  }
}

} // namespace
} // namespace tile::runtime::test
