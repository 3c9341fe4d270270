//===- CudaDriverTest.cpp - The simulator behind the driver's calls -------===//

#include "ptxsim/CudaDriver.h"

#include "Harness.h"

#include <cstdlib>

namespace tile::ptxsim {
namespace {

using namespace runtime::cuda;

const Api &api = getCudaApi();

std::string getMessage(Code code) {
  const char *text = "";
  api.getErrorString(code, &text);
  return text;
}

TEST(CudaDriver, FillsTheTableAndSaysWhatItIs) {
#define TILE_EXPECT_SET(member, symbol, parameters) EXPECT_TRUE(api.member);
  TILE_CUDA_CALLS(TILE_EXPECT_SET)
#undef TILE_EXPECT_SET
  EXPECT_TRUE(api.isSoftware);
  ASSERT_EQ(api.init(0), Code::Success);
  std::array<char, 14> name;
  ASSERT_EQ(api.deviceGetName(name.data(), name.size(), 0), Code::Success);
  EXPECT_STREQ(name.data(), "PTX simulator");
}

TEST(CudaDriver, TakesOptionsFromTheEnvironment) {
  auto get = [](Attribute attribute) {
    int value = 0;
    EXPECT_EQ(api.init(0), Code::Success);
    EXPECT_EQ(api.deviceGetAttribute(&value, attribute, 0), Code::Success);
    return value;
  };
  setenv("TILE_SIM_CAPABILITY", "75", 1);
  setenv("TILE_SIM_MULTIPROCESSORS", "4", 1);
  EXPECT_EQ(get(Attribute::ComputeCapabilityMinor), 5);
  EXPECT_EQ(get(Attribute::MultiprocessorCount), 4);
  setenv("TILE_SIM_CAPABILITY", "7.5", 1);
  EXPECT_EQ(getMessage(api.init(0)),
            "TILE_SIM_CAPABILITY must be an integer from 70 to 999, not '7.5'");
  unsetenv("TILE_SIM_CAPABILITY");
  unsetenv("TILE_SIM_MULTIPROCESSORS");
  EXPECT_EQ(get(Attribute::ComputeCapabilityMajor), 9);
  EXPECT_EQ(get(Attribute::MultiprocessorCount), 132);
}

TEST(CudaDriver, LaunchesAndReports) {
  Context context = nullptr;
  DevicePointer buffer = 0;
  ASSERT_EQ(api.init(0), Code::Success);
  ASSERT_EQ(api.devicePrimaryCtxRetain(&context, 0), Code::Success);
  EXPECT_EQ(api.memAlloc(&buffer, 128), Code::InvalidContext);
  ASSERT_EQ(api.ctxPushCurrent(context), Code::Success);
  ASSERT_EQ(api.memAlloc(&buffer, 128), Code::Success);

  ModuleHandle module = nullptr;
  Function function = nullptr;
  ASSERT_EQ(api.moduleLoadDataEx(&module,
                                 makeModule("st.b32 [mine], tid;").c_str(), 0,
                                 nullptr, nullptr),
            Code::Success);
  EXPECT_EQ(api.moduleGetFunction(&function, module, "other"), Code::NotFound);
  ASSERT_EQ(api.moduleGetFunction(&function, module, "test"), Code::Success);
  auto launch = [&](unsigned threads) {
    void *parameters[] = {&buffer, &buffer};
    return api.launchKernel(function, 1, 1, 1, threads, 1, 1, 0, nullptr,
                            parameters, nullptr);
  };

  ASSERT_EQ(launch(32), Code::Success);
  uint32_t last = 0;
  EXPECT_EQ(api.memcpyDtoHAsync(&last, buffer + 124, 4, nullptr),
            Code::Success);
  EXPECT_EQ(last, 31u);
  std::vector<Counters> counters = takeLaunchCounters();
  ASSERT_EQ(counters.size(), 1u);
  EXPECT_EQ(counters[0].stores.bytes, 128u);
  EXPECT_EQ(api.takeNotes(nullptr, 0), describe(counters[0]));
  EXPECT_TRUE(api.takeNotes(nullptr, 0).empty());

  EXPECT_EQ(launch(33), Code::IllegalAddress);
  EXPECT_NE(getMessage(Code::IllegalAddress).find("thread 32"),
            std::string::npos);
  EXPECT_EQ(api.moduleUnload(module), Code::Success);
  EXPECT_EQ(launch(32), Code::InvalidValue);
  EXPECT_EQ(api.memFree(buffer), Code::Success);
  EXPECT_EQ(api.memFree(buffer), Code::InvalidValue);
  EXPECT_EQ(api.ctxPopCurrent(&context), Code::Success);
  EXPECT_EQ(api.devicePrimaryCtxRelease(0), Code::Success);
}

} // namespace
} // namespace tile::ptxsim
