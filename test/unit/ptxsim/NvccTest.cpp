//===- NvccTest.cpp - PTX that Tile didn't produce ------------------------===//

#include "Harness.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <numeric>
#include <sstream>

namespace tile::ptxsim {
namespace {

/// The parameter is the architecture that nvcc compiled Kernels.cu for.
class Nvcc : public testing::TestWithParam<std::string>, public Harness {
protected:
  void SetUp() override {
#ifdef TILE_NVCC_PTX_DIR
    std::ifstream file(TILE_NVCC_PTX_DIR "/Kernels." + GetParam() + ".ptx");
    ASSERT_TRUE(file);
    ptx = (std::ostringstream() << file.rdbuf()).str();
#else
    const char *required = std::getenv("TILE_REQUIRE_DEVICES");
    if (required && std::string_view(required) == "1")
      FAIL() << "nvcc was not found, and TILE_REQUIRE_DEVICES is set";
    GTEST_SKIP() << "nvcc was not found";
#endif
  }

  template <typename T>
  void checkMath(std::string_view kernel) {
    std::vector<T> values;
    for (int i = -24; i < 40; ++i)
      values.push_back(std::ldexp(T(1.37) + T(i) / 101, i));
    uint64_t out = allocate(64 * 8 * sizeof(T));
    ASSERT_TRUE(succeeds(
        launch(ptx, kernel, {.block = {64, 1, 1}}, upload(values), out)));
    std::vector<T> results = download<T>(out, 64 * 8);
    using Limits = std::numeric_limits<T>;
    for (size_t i = 0; i < results.size(); ++i) {
      T x = values[i / 8];
      T expected =
          std::array{std::sin(x),         std::exp(-x),        std::log(x),
                     std::pow(x, T(0.3)), std::tanh(x),        std::erf(x),
                     std::cbrt(x),        std::fmod(x, T(0.7))}[i % 8];
      EXPECT_NEAR(results[i], expected,
                  4 * Limits::epsilon() * std::abs(expected) + Limits::min())
          << "function " << i % 8 << " of " << x;
    }
  }

  std::string ptx;
};

INSTANTIATE_TEST_SUITE_P(, Nvcc, testing::Values("sm_80", "sm_90"),
                         [](const auto &test) { return test.param; });

TEST_P(Nvcc, CubSumsAMillionElements) {
  std::vector<float> values(1 << 20);
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = i % 7;
  uint64_t out = allocate(500 * sizeof(float));
  auto counters = launch(ptx, "cubSum", {{500, 1, 1}, {256, 1, 1}},
                         upload(values), 1 << 18, out);
  ASSERT_TRUE(succeeds(counters));
  std::vector<float> sums = download<float>(out, 500);
  EXPECT_EQ(std::accumulate(sums.begin(), sums.end(), 0.0),
            std::accumulate(values.begin(), values.end(), 0.0));
  EXPECT_EQ(counters->loads.getRequestRatio(), 1);
  EXPECT_EQ(counters->loadsByWidth[4], 1u << 18);
}

TEST_P(Nvcc, CubFindsAnArgMax) {
  for (int count : {1, 33, 77, 100}) {
    std::vector<double> values(count);
    for (int i = 0; i < count; ++i)
      values[i] = std::sin(i);
    uint64_t out = allocate(sizeof(int));
    ASSERT_TRUE(succeeds(launch(ptx, "cubArgMax", {.block = {100, 1, 1}},
                                upload(values), count, out)));
    EXPECT_EQ(download<int>(out, 1)[0],
              std::ranges::max_element(values) - values.begin());
  }
}

TEST_P(Nvcc, ThreadFenceOrdersBlocks) {
  std::vector<int> values(640);
  std::iota(values.begin(), values.end(), 1);
  uint64_t total = allocate(sizeof(int));
  auto sum = [&](bool fences) {
    return launch(ptx, "fencedSum", {{10, 1, 1}, {64, 1, 1}}, upload(values),
                  allocate(10 * sizeof(int)), uploadZeros(1), total, fences);
  };
  ASSERT_TRUE(succeeds(sum(true)));
  EXPECT_EQ(download<int>(total, 1)[0], 640 * 641 / 2);
  EXPECT_TRUE(failsWith(sum(false), FaultKind::GlobalRace));
}

TEST_P(Nvcc, PaddingATransposeRemovesItsBankConflicts) {
  std::vector<int> values(1024), transposed(1024);
  for (int i = 0; i < 1024; ++i)
    values[i] = transposed[i % 32 * 32 + i / 32] = i;
  for (uint32_t pitch : {32, 33}) {
    uint64_t out = allocate(4096);
    auto counters =
        launch(ptx, "transpose", {{1, 1, 1}, {32, 32, 1}, pitch * 128},
               upload(values), out, pitch);
    ASSERT_TRUE(succeeds(counters));
    EXPECT_EQ(download<int>(out, 1024), transposed);
    EXPECT_EQ(counters->bankConflicts, pitch == 32 ? 32u * 31 : 0u);
  }
}

TEST_P(Nvcc, LanesDivergeInACall) {
  uint64_t out = allocate(27 * sizeof(int));
  ASSERT_TRUE(succeeds(launch(ptx, "collatz", {.block = {27, 1, 1}}, out)));
  EXPECT_EQ(download<int>(out, 27),
            (std::vector{0,  1, 7,  2,  5,  8, 16, 3,  19, 6,  14, 9,  9,  17,
                         17, 4, 12, 20, 20, 7, 7,  15, 15, 10, 23, 10, 111}));
}

TEST_P(Nvcc, SingleMathMatchesTheHost) { checkMath<float>("mathSingle"); }

TEST_P(Nvcc, DoubleMathMatchesTheHost) { checkMath<double>("mathDouble"); }

TEST_P(Nvcc, PackedHalves) {
  uint64_t out = allocate(4 * sizeof(float));
  ASSERT_TRUE(succeeds(launch(ptx, "halves", {.block = {2, 1, 1}},
                              upload<float>({1, 17, 3, -0.5}), out)));
  EXPECT_EQ(download<float>(out, 4), (std::vector<float>{-3, -306, -12, -17}));
}

} // namespace
} // namespace tile::ptxsim
