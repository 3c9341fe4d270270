//===- CpuTest.cpp - The CPU's threads, objects and description -----------===//

#include "OnDevice.h"

#include <cfenv>
#include <filesystem>
#include <sched.h>
#include <thread>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace tile::runtime::test {
namespace {

/// The entry `f`, which runs one kernel of Kernels.c on a buffer of words.
Program makeKernel(std::string name, int64_t workgroupMemoryBytes = 0,
                   std::string code = readFile(TILE_CPU_OBJECT)) {
  Plan plan;
  ExprId zero = constant(plan, 0);
  ExprId bytes = emit(plan, ExprOp::Mul,
                      {emit(plan, ExprOp::Size, {0, 0}), constant(plan, 4)});
  std::array grid = {emit(plan, ExprOp::Grid, {0}),
                     emit(plan, ExprOp::Grid, {1}),
                     emit(plan, ExprOp::Grid, {2})};
  Variant variant = {"kernel", {}, constant(plan, 1)};
  variant.dispatches = {{0,
                         grid,
                         {{Binding::Source::Parameter, 0, zero, bytes}},
                         {grid.begin(), grid.end()}}};
  plan.steps = {{"f", {variant}}};
  Parameter words = {Parameter::Role::InOut, ElementType::I32, {kDynamic}};
  return {"cpu",
          {{.code = std::move(code)}},
          {{.name = std::move(name),
            .workgroupMemoryBytes = workgroupMemoryBytes,
            .numBuffers = 1,
            .scalarBits = {64, 64, 64}}},
          {{"f", /*takesGrid=*/true, {words}, {plan}}}};
}

Device open(int64_t threads) {
  return must(Device::open("cpu", {.threads = threads}));
}

Result<std::vector<int32_t>> launch(const Device &device, Program program,
                                    const std::vector<int32_t> &words,
                                    Grid grid = {1, 1, 1}) {
  TILE_ASSIGN(Executable executable, device.load(std::move(program)));
  TILE_ASSIGN(auto outputs,
              run(device, executable, "f", {{makeWords(words)}}, grid));
  return getWords(outputs[0]);
}

/// Runs a workgroup on each thread at once. See `meet` in Kernels.c.
void expectEveryThreadToBeSound(const Device &device) {
  int32_t threads = device.getInfo().multiprocessors;
  std::vector<int32_t> expected(1 + threads, 0b111111);
  expected[0] = threads;
  EXPECT_EQ(must(launch(device, makeKernel("meet", 1 << 16),
                        std::vector<int32_t>(1 + threads), {threads, 1, 1})),
            expected);
}

TEST(CpuDevice, DescribesTheProcessor) {
  DeviceInfo info = must(Device::open("cpu")).getInfo();
  EXPECT_EQ(info.id, "cpu:0");
  EXPECT_FALSE(info.name.empty());
  EXPECT_FALSE(info.isSoftware);
  cpu_set_t allowed;
  ASSERT_EQ(sched_getaffinity(0, sizeof(allowed), &allowed), 0);
  EXPECT_EQ(info.multiprocessors, CPU_COUNT(&allowed));
#if defined(__x86_64__)
  EXPECT_TRUE(info.features.contains(Feature::Sse2));
  EXPECT_EQ(info.features.contains(Feature::Avx2),
            __builtin_cpu_supports("avx2") != 0);
  EXPECT_EQ(info.features.contains(Feature::Avx512),
            __builtin_cpu_supports("avx512vl") != 0);
#else
  EXPECT_TRUE(info.features.contains(Feature::Neon));
#endif
}

TEST(CpuDevice, RefusesBadThreadCounts) {
  for (int64_t threads : {int64_t{0}, int64_t{-1}, int64_t{1} << 32})
    EXPECT_TRUE(fails(Device::open("cpu", {.threads = threads}),
                      concat(" threads, got ", threads)));
}

TEST(CpuDevice, RefusesAMissingInstructionSetOnLoading) {
  Device device =
      must(Device::open("cpu", {.hiddenFeatures = {Feature::Avx2}}));
  Program program = makeKernel("position");
  program.modules[0].features = {Feature::Avx512};
  EXPECT_TRUE(fails(device.load(program),
                    "'f' needs the instruction set avx512, which cpu:0 lacks",
                    ErrorCode::Unsupported));

  // A later plan that the processor supports is enough.
  program.modules.push_back(
      {.code = std::exchange(program.modules[0].code, "-")});
  program.kernels.push_back(program.kernels[0]);
  program.kernels[1].module = 1;
  std::vector<Plan> &plans = program.entries[0].plans;
  plans.push_back(plans[0]);
  plans[1].steps[0].variants[0].dispatches[0].kernel = 1;
  EXPECT_EQ(must(launch(device, program, {0})), std::vector{1});
}

TEST(CpuDevice, HidesTheInstructionSetsAboveAHiddenOne) {
  using enum Feature;
  DeviceInfo info = {.features = {Sse2, Avx2, Avx512}};
  EXPECT_EQ(DeviceOptions{.hiddenFeatures = {Avx2}}.disguise(info).features,
            std::set{Sse2});
}

TEST(CpuPool, RunsEachWorkgroupOnce) {
  for (int64_t threads : {1, 2, 7}) {
    Device device = open(threads);
    for (Grid grid : {Grid{1, 1, 1}, {3, 1, 1}, {1, 5, 1}, {97, 13, 11}}) {
      std::vector<int32_t> expected;
      for (int z = 0; z < grid[2]; ++z)
        for (int y = 0; y < grid[1]; ++y)
          for (int x = 0; x < grid[0]; ++x)
            expected.push_back(1 + x + 1000 * y + 1000000 * z);
      EXPECT_EQ(must(launch(device, makeKernel("position"),
                            std::vector<int32_t>(expected.size()), grid)),
                expected);
    }
  }
}

TEST(CpuPool, HasAsManyThreadsAsAskedFor) {
  testing::internal::CaptureStderr();
  int64_t processors = must(Device::open("cpu")).getInfo().multiprocessors;
  Device few = open(processors + 1);
  Device many = open(processors + 3);
  expectEveryThreadToBeSound(few);
  expectEveryThreadToBeSound(many);
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST(CpuPool, StartsNoThreadForOneWorkgroup) {
  auto countThreads = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"),
                         {});
  };
  auto before = countThreads();
  Device device = open(200);
  must(launch(device, makeKernel("position"), {0}));
  EXPECT_LE(countThreads(), before);
}

TEST(CpuPool, SharesABriefGridThatHasGrownLong) {
  Device device = open(3);
  std::array<int32_t, 5> words = {};
  Argument tensor =
      DeviceTensor{must(device.wrap(std::as_writable_bytes(std::span(words)))),
                   Layout::dense(ElementType::I32, {5})};
  Launch launch = must(must(device.load(makeKernel("dawdle")))
                           .record("f", {&tensor, 1}, {3, 1, 1}));
  for (int run = 0; run < 100; ++run)
    must(device.submit(launch));
  words[0] = 1 << 20;
  must(device.submit(launch));
  EXPECT_EQ(words, (std::array{1 << 20, 2, 101, 101, 101}));
}

TEST(CpuPool, NamesItsLimits) {
  Device device = open(2);
  constexpr int64_t most = std::numeric_limits<int32_t>::max();
  EXPECT_TRUE(
      fails(launch(device, makeKernel("position"), {0}, {most, most, most}),
            "2^63 - 1 workgroups", ErrorCode::Unsupported));
  EXPECT_TRUE(
      launch(device, makeKernel("position", 256 << 20), {0, 0}, {2, 1, 1}));
  EXPECT_TRUE(fails(launch(device, makeKernel("position", 257 << 20), {0}),
                    "bytes of workgroup memory", ErrorCode::Unsupported));
}

/// The register that holds the modes beyond C's, and their bits. Those flush to
/// zero, and on AArch64 also drop NaNs' payloads and change the format of
/// halves.
#if defined(__x86_64__)
constexpr uint64_t kOddModes = 0x8040;
uint64_t getControl() { return _mm_getcsr(); }
void setControl(uint64_t value) { _mm_setcsr(value); }
#else
constexpr uint64_t kOddModes = 0b111 << 24 | 1 << 19;
uint64_t getControl() {
  uint64_t value = 0;
  asm volatile("mrs %0, fpcr" : "=r"(value));
  return value;
}
void setControl(uint64_t value) { asm volatile("msr fpcr, %0" : : "r"(value)); }
#endif

TEST(CpuPool, IgnoresAndKeepsTheCallersFloatEnvironment) {
  for (int64_t threads : {1, 4}) {
    // A thread of its own, so that the other tests keep the default.
    std::jthread([&] {
      std::fesetround(FE_UPWARD);
      std::feclearexcept(FE_ALL_EXCEPT);
      std::feraiseexcept(FE_INVALID);
      feenableexcept(FE_DIVBYZERO);
      setControl(getControl() | kOddModes);
      uint64_t control = getControl();
      int traps = fegetexcept();

      expectEveryThreadToBeSound(open(threads));
      EXPECT_EQ(getControl(), control);
      EXPECT_EQ(fegetexcept(), traps);
      EXPECT_EQ(std::fegetround(), FE_UPWARD);
      EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), FE_INVALID);
    }).join();
  }
}

/// On x86-64 this leaves the x87 alone, as most programs do.
TEST(CpuPool, IgnoresAndKeepsTheCallersFlushModes) {
  for (uint64_t modes : {uint64_t{0}, kOddModes})
    std::jthread([&] {
      Device device = open(1);
      std::fesetenv(FE_DFL_ENV);
      setControl(getControl() | modes);
      uint64_t control = getControl();
      expectEveryThreadToBeSound(device);
      EXPECT_EQ(getControl(), control);
      EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), 0);
    }).join();
}

TEST(CpuObject, MayCallTheCLibrary) {
  EXPECT_EQ(must(launch(open(1), makeKernel("library"), {8, 0, 0, 0})),
            (std::vector{3, -1, -1, 0}));
}

TEST(CpuObject, IsRefusedIfForeignOrIncomplete) {
  Device device = open(1);
  auto load = [&](std::string name, std::string code) {
    return launch(device, makeKernel(std::move(name), 0, std::move(code)), {0});
  };
  std::string code = readFile(TILE_CPU_OBJECT);
  EXPECT_TRUE(fails(load("absent", code), "'absent': the object has no such"));
  EXPECT_TRUE(fails(load("notAFunction", code), "no such function"));
  EXPECT_TRUE(fails(load("position", readFile(TILE_CPU_UNRESOLVED_OBJECT)),
                    "it needs 'notInTheCLibrary'"));
  EXPECT_TRUE(fails(load("position", ".version 8.0"), "not an ELF object"));
  std::string executable = code;
  executable[16] = 2;
  EXPECT_TRUE(fails(load("position", executable), "not relocatable"));
  std::string riscv = code;
  riscv[18] = static_cast<char>(243);
  EXPECT_TRUE(fails(load("position", riscv), "another kind of processor",
                    ErrorCode::Unsupported));
}

TEST(CpuObject, IsLoadedOrRefusedSilentlyWhateverTheDamage) {
  Device device = open(1);
  Argument words = must(device.upload(makeWords({0})));
  Program program = makeKernel("position");
  const std::string code = program.modules[0].code;
  // Recording loads the code, and runs none of it.
  auto loads = [&](std::string damaged) {
    program.modules[0].code = std::move(damaged);
    return must(device.load(program)).record("f", {&words, 1}).has_value();
  };
  testing::internal::CaptureStderr();
  for (size_t size = 1; size < code.size(); ++size)
    EXPECT_FALSE(loads(code.substr(0, size))) << size;
  for (size_t at = 0; at < code.size(); ++at) {
    for (int flip : {0x01, 0x04, 0x80}) {
      std::string damaged = code;
      damaged[at] = static_cast<char>(damaged[at] ^ flip);
      loads(damaged);
    }
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_TRUE(loads(code));
}

} // namespace
} // namespace tile::runtime::test
