//===- DeviceTest.cpp - Every driver, on a hand-written kernel ------------===//

#include "OnDevice.h"
#include "ptxsim/CudaDriver.h"

#include <algorithm>
#include <numeric>
#include <thread>

namespace tile::runtime::test {
namespace {

TEST_P(OnDevice, RunsOnHostData) {
  HostTensor k = makeWords({-10});
  k.layout = Layout::dense(ElementType::I32, {});
  EXPECT_EQ(getWords(must(run(*device, *executable, "f",
                              {{makeWords({1, 2, 3}), k}}))[0]),
            (std::vector{-1, 1, 3}));
  EXPECT_TRUE(must(run(*device, *executable, "f", {{makeWords({}), k}}))[0]
                  .bytes.empty());
  EXPECT_TRUE(
      fails(run(*device, *executable, "f", {{k}}), "takes 2 arguments, got 1"));
}

TEST_P(OnDevice, CopiesAtAnyOffsetAndSize) {
  // More than one piece of staging memory, and no whole number of words.
  std::vector<std::byte> data((17 << 20) + 3);
  for (size_t i = 0; i < data.size(); ++i)
    data[i] = static_cast<std::byte>(i % 251);
  Buffer buffer = must(device->allocate(std::ssize(data) + 5));
  must(device->write(buffer, 5, data));
  std::vector<std::byte> back(data.size() - 2);
  must(device->read(buffer, 7, back));
  EXPECT_TRUE(std::ranges::equal(back, std::span(data).subspan(2)));
  // Its neighbours in the word stay as they are.
  must(device->write(buffer, 9, std::span(data).first(2)));
  std::array<std::byte, 4> word = {};
  must(device->read(buffer, 8, word));
  EXPECT_EQ(word, (std::array{data[3], data[0], data[1], data[6]}));
  EXPECT_TRUE(fails(device->write(buffer, 6, data), "don't fit"));
  EXPECT_TRUE(fails(device->read(buffer, -1, back), "don't fit"));
}

TEST_P(OnDevice, UsesViews) {
  std::vector<int32_t> values(70);
  std::iota(values.begin(), values.end(), 0);
  DeviceTensor x = upload(values);
  x.layout = {ElementType::I32, 9, {3}, {-2}};
  EXPECT_EQ(download(x), (std::vector{9, 7, 5}));
  x.layout = Layout::dense(ElementType::I32, {2}, 64);
  must(device->submit(record(x, 0)));
  EXPECT_EQ(download(x), (std::vector{135, 137}));
}

TEST_P(OnDevice, OrdersLaunchesWithinAndAcrossSubmissions) {
  DeviceTensor x = upload(std::vector<int32_t>(100, 1));
  uint32_t expected = 1;
  // The last batch outgrows the descriptors and scalars of the first.
  for (uint32_t count : {1, 1, 1, 0, 3, 20}) {
    std::vector<Launch> launches;
    for (uint32_t k = 0; k < count; ++k) {
      launches.push_back(record(x, k));
      expected = 2 * expected + k + 7;
    }
    must(device->submit(launches));
  }
  EXPECT_EQ(download(x), std::vector<int32_t>(100, expected));
}

TEST_P(OnDevice, AllocatesAndClearsNothingInASteadyState) {
  for (int size : {10, 3000, 20}) {
    DeviceTensor x = upload(std::vector<int32_t>(size, size));
    Launch launch = record(x, 1);
    for (int i = 0; i < 12; ++i)
      must(device->submit(launch));
    EXPECT_EQ(download(x), std::vector<int32_t>(size, 2 * size + 8));
  }
  // Once at the start, and once to grow.
  EXPECT_EQ(device->getScratchStatistics().allocations, 4);
  EXPECT_EQ(device->getScratchStatistics().clears, 2);
}

TEST_P(OnDevice, ReadsItsClockOnlyIfAsked) {
  DeviceTensor x = upload(std::vector<int32_t>(1000));
  Launch launch = record(x, 0);
  EXPECT_GT(must(must(device->submit(launch, {.timed = true})).wait()).seconds,
            0);
  EXPECT_EQ(must(must(device->submit(launch)).wait()).seconds, 0);
}

TEST_P(OnDevice, LetsHandlesOutliveIt) {
  DeviceTensor x = upload({1});
  Launch launch = record(x, 0);
  Submission submission = must(device->submit(launch));
  executable.reset();
  device.reset();
  EXPECT_TRUE(submission.wait());
}

TEST_P(OnDevice, ServesSeveralThreads) {
  std::vector<int32_t> results(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (int32_t id = 0; id < std::ssize(results); ++id)
      threads.emplace_back([&, id] {
        DeviceTensor x = upload({id});
        for (int i = 0; i < 3; ++i)
          must(device->submit(record(x, 0)));
        results[id] = download(x)[0];
      });
  }
  EXPECT_EQ(results, (std::vector{49, 57, 65, 73}));
}

TEST_P(OnDevice, CanLookLesser) {
  Feature feature =
      GetParam() == "webgpu" ? Feature::Software : Feature::DeviceOrdering;
  Device lesser =
      must(Device::open(device->getInfo().id, {.hiddenFeatures = {feature},
                                               .hideSubgroups = true,
                                               .multiprocessors = 77}));
  EXPECT_EQ(device->getInfo().subgroupSize == 1, GetParam() == "cpu");
  EXPECT_EQ(lesser.getInfo().subgroupSize, 1);
  EXPECT_TRUE(device->getInfo().features.contains(feature));
  EXPECT_FALSE(lesser.getInfo().features.contains(feature));
  EXPECT_EQ(lesser.getInfo().multiprocessors, 77);
}

TEST_P(OnDevice, RecoversFromBadRequests) {
  EXPECT_FALSE(device->allocate(int64_t{1} << 50));
  EXPECT_TRUE(fails(Device::open(GetParam() + ":99"), "has only",
                    ErrorCode::Unavailable));
  DeviceTensor x = upload({1});
  std::vector<Argument> arguments = {x, Scalar{}, upload({0})};
  program.modules[0].code = "nonsense";
  Result<Launch> launch = must(device->load(program)).record("f", arguments);
  ASSERT_FALSE(launch);
  EXPECT_TRUE(launch.error().message.starts_with("can't load kernel 'add'"));
  must(device->submit(record(x, 0)));
  EXPECT_EQ(download(x), std::vector{9});
}

TEST_P(OnDevice, PagesWhatADispatchBinds) {
  std::vector<int32_t> words(1000);
  std::iota(words.begin(), words.end(), 0);
  Buffer paged = must(device->page(std::as_bytes(std::span(words))));
  DeviceTensor x = {paged, Layout::dense(ElementType::I32, {3}, 640)};
  EXPECT_EQ(download(x), (std::vector{640, 641, 642}));
  EXPECT_TRUE(fails(device->write(paged, 0, {}), "read-only"));

  Launch launch = record(x, 1);
  std::vector<double> shares;
  auto note = [&](double share) { shares.push_back(share); };
  must(device->submit(launch, {.onProgress = note}));
  EXPECT_EQ(download(x), (std::vector{1288, 1290, 1292}));
  ASSERT_GE(shares.size(), 2);
  EXPECT_TRUE(std::ranges::is_sorted(shares));
  EXPECT_EQ(shares.back(), 1);

  words[641] = 0;
  must(device->submit(launch));
  EXPECT_EQ(download(x), (std::vector{1288, 8, 1292}));
}

using VulkanLayers = OnDevice;

TEST_P(VulkanLayers, ReportErrorsAsValues) {
  // The layout then lacks the uniform block that the code reads.
  program.kernels[0].scalarBits.clear();
  for (Dispatch &dispatch :
       program.entries[0].plans[0].steps[0].variants[0].dispatches)
    dispatch.scalars.clear();
  std::vector<Argument> arguments = {upload({1}), Scalar{}, upload({0})};
  EXPECT_TRUE(fails(must(device->load(program)).record("f", arguments),
                    "failed validation", ErrorCode::DeviceFailure));
}

using CudaContext = OnDevice;

TEST_P(CudaContext, IsNotLeftCurrent) {
  DeviceTensor x = upload({1});
  must(device->submit(record(x, 0), {.timed = true}));
  EXPECT_EQ(download(x), std::vector{9});
  EXPECT_FALSE(device->allocate(int64_t{1} << 50));
  cuda::Context left = nullptr;
  EXPECT_EQ(ptxsim::getCudaApi().ctxPopCurrent(&left),
            cuda::Code::InvalidContext);
}

#ifdef TILE_WITH_CPU
INSTANTIATE_TEST_SUITE_P(Cpu, OnDevice, testing::Values("cpu"));
#endif
INSTANTIATE_TEST_SUITE_P(Cuda, OnDevice, testing::ValuesIn(getCudaDrivers()));
INSTANTIATE_TEST_SUITE_P(Cuda, CudaContext, testing::Values("cuda-sim"));
INSTANTIATE_TEST_SUITE_P(Vulkan, OnDevice, testing::Values("vulkan"));
INSTANTIATE_TEST_SUITE_P(Vulkan, VulkanLayers, testing::Values("vulkan"));
INSTANTIATE_TEST_SUITE_P(WebGpu, OnDevice, testing::Values("webgpu"));

} // namespace
} // namespace tile::runtime::test
