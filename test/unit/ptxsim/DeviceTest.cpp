//===- DeviceTest.cpp - The runtime's CUDA driver over the simulator ------===//

#include "tile/Runtime/Device.h"

#include "Harness.h"
#include "ptxsim/CudaDriver.h"
#include "tile/Runtime/Support.h"

namespace tile::runtime {
namespace {

/// Runs `body` on 32 threads, with an input and a result of 32 words.
Result<SubmissionReport> run(const std::string &body,
                             std::array<uint32_t, 32> &words) {
  Plan plan;
  for (int64_t value : {0, 1, 32, 128})
    plan.expressions.push_back({ExprOp::Constant, {value}});
  constexpr ExprId kZero = 0, kOne = 1, kCount = 2, kBytes = 3;
  plan.resultShapes = {{kCount}};
  Dispatch dispatch = {.grid = {kOne, kOne, kOne}};
  for (uint32_t i : {0, 1})
    dispatch.bindings.push_back({Binding::Source::Parameter, i, kZero, kBytes});
  plan.steps = {{"test", {{"kernel", {}, kOne, {}, {dispatch}}}}};
  Program program = {
      "cuda",
      {{.computeCapability = 90, .code = ptxsim::makeModule(body)}},
      {{.name = "test", .workgroupSize = 32, .numBuffers = 2}},
      {{.name = "test",
        .parameters = {{Parameter::Role::Input, ElementType::I32, {32}},
                       {Parameter::Role::Result, ElementType::I32, {32}}},
        .plans = {plan}}}};

  TILE_ASSIGN(Device device, Device::open("cuda-sim"));
  EXPECT_TRUE(device.getInfo().isSoftware);
  TILE_ASSIGN(Executable executable, device.load(program));
  Layout layout = Layout::dense(ElementType::I32, {32});
  TILE_ASSIGN(DeviceTensor in, device.allocate(layout));
  TILE_ASSIGN(DeviceTensor out, device.allocate(layout));
  TILE_TRY(device.write(in.buffer, 0, std::as_bytes(std::span(words))));
  std::vector<Argument> arguments = {in, out};
  TILE_ASSIGN(Launch launch, executable.record("test", arguments));
  TILE_ASSIGN(Submission submission, device.submit(launch, {.timed = true}));
  TILE_ASSIGN(SubmissionReport report, submission.wait());
  TILE_TRY(
      device.read(out.buffer, 0, std::as_writable_bytes(std::span(words))));
  return report;
}

TEST(SimulatedDevice, RunsAProgramAndReportsItsCounters) {
  std::array<uint32_t, 32> words = {100};
  ptxsim::takeLaunchCounters();
  Result<SubmissionReport> report =
      run("ld.b32 r0, [in]; add.u32 r0, r0, tid; st.b32 [mine], r0;", words);
  ASSERT_TRUE(report) << report.error().message;
  EXPECT_EQ(words[31], 131u);
  std::vector<ptxsim::Counters> counters = ptxsim::takeLaunchCounters();
  ASSERT_EQ(counters.size(), 1u);
  EXPECT_EQ(counters[0].stores.requestSectors, 4u);
  EXPECT_EQ(report->notes, ptxsim::describe(counters[0], 32));
}

TEST(SimulatedDevice, PassesOnTheMessagesOfFaults) {
  auto failsWith = [](const char *body, const char *text) {
    std::array<uint32_t, 32> words = {};
    Result<SubmissionReport> report = run(body, words);
    ASSERT_FALSE(report) << body;
    EXPECT_EQ(report.error().code, ErrorCode::DeviceFailure);
    EXPECT_PRED_FORMAT2(testing::IsSubstring, text, report.error().message);
  };
  failsWith("frobnicate;", "PTX line 2: unknown instruction 'frobnicate'");
  failsWith("st.b32 [mine+4], 0;", "thread 31 of block 0: out-of-bounds");
  failsWith("ret;", "a copy to the host reads uninitialised byte 0");
}

} // namespace
} // namespace tile::runtime
