//===- ReductionsTest.cpp - The ready-made reductions, against a loop -----===//

#include "tile/Runtime/Reductions.h"
#include "Fixtures.h"

#include <cmath>
#include <random>

namespace tile::runtime::test {
namespace {

using enum ReduceOp;
constexpr float kInf = std::numeric_limits<float>::infinity();

/// Floats are small whole numbers, whose sum no order changes. Integers take
/// any value, so sums wrap and the sign matters. The second half repeats the
/// first, so each extreme is a tie.
template <typename T>
std::vector<T> makeValues(size_t count) {
  std::mt19937 random(count);
  std::vector<T> values(count);
  size_t half = (count + 1) / 2;
  for (size_t i = 0; i < count; ++i) {
    if (i >= half)
      values[i] = values[i - half];
    else if constexpr (std::same_as<T, float>)
      values[i] = static_cast<float>(static_cast<int>(random() % 201) - 100);
    else
      values[i] = static_cast<T>(random());
  }
  return values;
}

struct Ready : WithDevice {
  void SetUp() override {
    WithDevice::SetUp();
    if (device)
      reducer.emplace(*device);
  }

  template <typename T>
  Buffer upload(const std::vector<T> &values) {
    Buffer buffer = must(device->allocate(std::ssize(values) * 4));
    must(device->write(buffer, 0, std::as_bytes(std::span(values))));
    return buffer;
  }

  template <typename T, typename Out = T>
  Out get(const Buffer &input, ReduceOp op, const ReduceOptions &options = {}) {
    return must(
        reducer->readScalar<Out>(must(reducer->reduce<T>(input, op, options))));
  }

  template <typename T>
  void compareWithLoop() {
    // Within a workgroup, and split over several.
    for (size_t count : {1, 1001, 150003}) {
      SCOPED_TRACE(count);
      std::vector<T> values = makeValues<T>(count);
      std::conditional_t<std::same_as<T, float>, float, uint32_t> sum = 0;
      int32_t least = 0, most = 0;
      for (int32_t i = 0; i < std::ssize(values); ++i) {
        sum += values[i];
        least = values[i] < values[least] ? i : least;
        most = values[i] > values[most] ? i : most;
      }
      Buffer input = upload(values);
      EXPECT_EQ(get<T>(input, Sum), static_cast<T>(sum));
      EXPECT_EQ(get<T>(input, Min), values[least]);
      EXPECT_EQ(get<T>(input, Max), values[most]);
      EXPECT_EQ((get<T, int32_t>(input, ArgMin)), least);
      EXPECT_EQ((get<T, int32_t>(input, ArgMax)), most);
    }
  }

  template <typename T>
  void checkEmpty(T least, T most) {
    Buffer empty = upload<T>({});
    ReduceOptions dirty = {.out = upload<T>({7})};
    EXPECT_EQ(get<T>(empty, Sum, dirty), T{0});
    EXPECT_EQ(get<T>(empty, Min, dirty), most);
    EXPECT_EQ(get<T>(empty, Max, dirty), least);
    EXPECT_TRUE(fails(reducer->reduce<T>(empty, ArgMin), "at least one"));
    EXPECT_TRUE(fails(reducer->reduce<T>(empty, ArgMax), "at least one"));
  }

  std::optional<Reducer> reducer;
};

TEST_P(Ready, MatchALoopOnF32) { compareWithLoop<float>(); }
TEST_P(Ready, MatchALoopOnI32) { compareWithLoop<int32_t>(); }
TEST_P(Ready, MatchALoopOnU32) { compareWithLoop<uint32_t>(); }

TEST_P(Ready, GiveIdentitiesForNoElements) {
  checkEmpty<float>(-kInf, kInf);
  checkEmpty<int32_t>(INT32_MIN, INT32_MAX);
  checkEmpty<uint32_t>(0, UINT32_MAX);
}

TEST_P(Ready, KeepInfinitiesAndNaN) {
  Buffer both = upload<float>({1, -kInf, kInf});
  EXPECT_EQ(get<float>(both, Min), -kInf);
  EXPECT_EQ(get<float>(both, Max), kInf);
  EXPECT_EQ(get<float>(upload<float>({kInf, kInf}), Min), kInf);
  EXPECT_EQ(get<float>(upload<float>({-kInf, -kInf}), Max), -kInf);
  EXPECT_TRUE(std::isnan(get<float>(upload<float>({1, NAN, kInf}), Max)));
}

TEST_P(Ready, TakeACount) {
  Buffer input = upload<int32_t>({1, 2, 4, 8, 16});
  EXPECT_EQ(get<int32_t>(input, Sum, {.count = 3}), 7);
  EXPECT_EQ(get<int32_t>(input, Sum, {.count = 0}), 0);
  for (int64_t count : {-1, 6})
    EXPECT_TRUE(fails(reducer->reduce<int32_t>(input, Sum, {.count = count}),
                      "from 0 to the buffer's 5 elements"));
}

TEST_P(Ready, WriteOnlyTheFirstWordOfOut) {
  Buffer input = upload<int32_t>({1, 2});
  EXPECT_EQ(must(reducer->reduce<int32_t>(input, Sum)).getSize(), 4);
  DeviceTensor out = must(device->upload(makeWords({7, 7})));
  must(reducer->reduce<int32_t>(input, Sum, {.out = out.buffer}));
  EXPECT_EQ(getWords(must(device->download(out))), (std::vector{3, 7}));

  Buffer small = must(device->allocate(3));
  EXPECT_TRUE(fails(reducer->reduce<int32_t>(input, Sum, {.out = small}),
                    "at least 4 bytes"));
  EXPECT_TRUE(fails(reducer->readScalar<int32_t>(small), "don't fit"));
  EXPECT_TRUE(
      fails(reducer->reduce<int32_t>(input, Sum, {.out = input}), "overlaps"));
}

TEST_P(Ready, RecordSeveralForOneSubmission) {
  Buffer input = upload(std::vector<int32_t>(150000, 1));
  const int32_t counts[] = {150000, 0, 100001, 5, 140000};
  std::vector<Launch> launches;
  std::vector<Buffer> results;
  for (int32_t count : counts) {
    RecordedReduction recorded = must(reducer->record<int32_t>(
        input, Sum, {.count = count, .out = upload<int32_t>({-1})}));
    launches.push_back(recorded.launch);
    results.push_back(recorded.result);
  }
  for (const Buffer &result : results)
    EXPECT_EQ(must(reducer->readScalar<int32_t>(result)), -1);
  must(device->submit(launches));
  for (size_t i = 0; i < results.size(); ++i)
    EXPECT_EQ(must(reducer->readScalar<int32_t>(results[i])), counts[i]);
}

using ReadyLimits = Ready;

TEST_P(ReadyLimits, AreNoLimitToTheInput) {
  // It is beyond lavapipe's largest binding, but not SwiftShader's.
  std::vector<int32_t> values((1 << 25) + 3);
  values[5] = 1;
  values[1 << 25] = values.back() = 4;
  Buffer input = upload(values);
  for (auto [op, result] : {std::pair(Sum, 9), {ArgMax, 1 << 25}})
    EXPECT_EQ(must(reducer->readScalar<int32_t>(
                  must(reducer->reduce<int32_t>(input, op)))),
              result);
}

using ReadyOnOldProcessors = Ready;

TEST_P(ReadyOnOldProcessors, MatchALoop) {
  for (Feature hidden : {Feature::Avx512, Feature::Avx2}) {
    device = must(Device::open("cpu", {.hiddenFeatures = {hidden}}));
    reducer.emplace(*device);
    compareWithLoop<float>();
    compareWithLoop<uint32_t>();
  }
}

/// None in a program that hasn't registered the driver.
std::vector<std::string> getCpuDrivers() {
  if (Device::open("cpu"))
    return {"cpu"};
  return {};
}

GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(ReadyOnOldProcessors);
INSTANTIATE_TEST_SUITE_P(Cpu, Ready, testing::ValuesIn(getCpuDrivers()));
INSTANTIATE_TEST_SUITE_P(Cpu, ReadyOnOldProcessors,
                         testing::ValuesIn(getCpuDrivers()));
INSTANTIATE_TEST_SUITE_P(Cuda, Ready, testing::ValuesIn(getCudaDrivers()));
INSTANTIATE_TEST_SUITE_P(Vulkan, Ready, testing::Values("vulkan"));
INSTANTIATE_TEST_SUITE_P(Vulkan, ReadyLimits, testing::Values("vulkan"));
INSTANTIATE_TEST_SUITE_P(WebGpu, Ready, testing::Values("webgpu"));
INSTANTIATE_TEST_SUITE_P(WebGpu, ReadyLimits, testing::Values("webgpu"));

} // namespace
} // namespace tile::runtime::test
