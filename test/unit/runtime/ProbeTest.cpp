//===- ProbeTest.cpp - The trial, on a device that gets floats wrong ------===//

#include "Probe.h"
#include "Fixtures.h"

#include <bit>
#include <cmath>

namespace tile::runtime::test {
namespace {

/// Runs the probe's kernel with the host's arithmetic, and then spoils it.
struct LooseDriver final : Driver {
  const DeviceInfo &getInfo() const override { return info; }
  Result<std::unique_ptr<Memory>> allocate(int64_t bytes) override {
    values.resize(bytes / 4);
    return std::make_unique<Memory>();
  }
  Status write(Memory &, int64_t, std::span<const std::byte> bytes) override {
    std::memcpy(values.data(), bytes.data(), bytes.size());
    return {};
  }
  Status read(Memory &, int64_t, std::span<std::byte> bytes) override {
    std::memcpy(bytes.data(), values.data(), bytes.size());
    return {};
  }
  Result<std::unique_ptr<Code>> loadModule(const Module &) override {
    return std::make_unique<Code>();
  }
  Result<std::unique_ptr<Function>> loadKernel(Code &,
                                               const Kernel &) override {
    return std::make_unique<Function>();
  }
  Result<std::unique_ptr<Fence>> submit(std::span<const Command>,
                                        bool) override {
    for (size_t i = 0; i < values.size(); i += 2) {
      double a = values[i], b = values[i + 1];
      values[i] = round(a + b);
      values[i + 1] = round(a * b);
    }
    return std::make_unique<DoneFence>();
  }

  DeviceInfo info = {.target = "webgpu"};
  std::function<float(double)> round;
  std::vector<float> values;
};

TEST(Probe, RefusesArithmeticThatIsNotIeees) {
  auto probe = [](const std::function<double(double)> &spoil) {
    LooseDriver driver;
    driver.round = [&](double x) { return static_cast<float>(spoil(x)); };
    return probeArithmetic(driver);
  };
  EXPECT_TRUE(probe([](double x) { return x; }));
  const std::pair<const char *, std::function<double(double)>> flaws[] = {
      {"NaN", [](double x) { return std::isnan(x) ? 0 : x; }},
      {"infinities", [](double x) { return std::isinf(x) ? 1e38 : x; }},
      {"sign of zero", [](double x) { return x == 0 ? 0 : x; }},
      {"round to nearest", [](double x) {
         return std::bit_cast<double>(std::bit_cast<uint64_t>(x) >> 29 << 29);
       }}};
  for (const auto &[cause, spoil] : flaws)
    EXPECT_TRUE(fails(probe(spoil), cause, ErrorCode::Unsupported));
}

} // namespace
} // namespace tile::runtime::test
