//===- SoakTest.cpp - Many launches, and no growth ------------------------===//

#include "OnDevice.h"

#include <algorithm>
#include <filesystem>
#include <malloc.h>

namespace tile::runtime::test {
namespace {

/// A software driver's objects are on the heap, or are files or mappings.
struct Holdings {
  size_t heapBytes = mallinfo2().uordblks + mallinfo2().hblkhd;
  ptrdiff_t files =
      std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  ptrdiff_t mappings = std::ranges::count(readFile("/proc/self/maps"), '\n');
};

using Soak = OnDevice;

TEST_P(Soak, HoldsNoMoreAfterManyLaunches) {
  // The validation layers keep a record of their own.
  device = must(Device::open(GetParam()));
  executable = must(device->load(program));
  const char *given = std::getenv("TILE_SOAK_LAUNCHES");
  int launches = given ? std::stoi(given) : 4000;
  auto run = [&](int count) {
    for (int i = 0; i < count; ++i) {
      DeviceTensor x = upload(std::vector<int32_t>(1 + i % 40, i));
      must(device->submit(record(x, 1), {.timed = i % 8 == 0}));
      ASSERT_EQ(download(x).back(), 2 * i + 8);
    }
  };
  run(1000);
  Holdings before;
  run(launches);
  Holdings after;
  // Less than the smallest allocation for each of the default launches.
  EXPECT_LT(after.heapBytes, before.heapBytes + 64'000);
  EXPECT_EQ(after.files, before.files);
  EXPECT_LE(after.mappings, before.mappings + 8);
}

#ifdef TILE_WITH_CPU
INSTANTIATE_TEST_SUITE_P(Cpu, Soak, testing::Values("cpu"));
#endif
INSTANTIATE_TEST_SUITE_P(Cuda, Soak, testing::ValuesIn(getCudaDrivers()));
INSTANTIATE_TEST_SUITE_P(Vulkan, Soak, testing::Values("vulkan"));
INSTANTIATE_TEST_SUITE_P(WebGpu, Soak, testing::Values("webgpu"));

} // namespace
} // namespace tile::runtime::test
