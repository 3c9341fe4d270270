//===- QueueTest.cpp - Lifetimes and failures, on a driver that stalls ----===//

#include "Driver.h"
#include "Fixtures.h"

namespace tile::runtime::test {
namespace {

struct Counters {
  int liveBuffers = 0;
  int modulesLoaded = 0;
  int kernelsLoaded = 0;
  int waits = 0;
  bool isLost = false;
  int maxBuffers = 1000;
  /// What every buffer is read as, if it isn't empty.
  std::vector<uint32_t> words;
};

/// Runs nothing, and finishes a submission only when it is waited for.
struct FakeDriver final : Driver {
  struct CountedMemory final : Memory {
    explicit CountedMemory(Counters &counters) : counters(counters) {
      ++counters.liveBuffers;
    }
    ~CountedMemory() override { --counters.liveBuffers; }
    Counters &counters;
  };

  struct StalledFence final : Fence {
    explicit StalledFence(Counters &counters) : counters(counters) {}
    bool isDone() override { return false; }
    Result<SubmissionReport> wait() override {
      ++counters.waits;
      if (counters.isLost)
        return fail(ErrorCode::DeviceFailure, "lost");
      return SubmissionReport{0, {"a note"}};
    }
    Counters &counters;
  };

  explicit FakeDriver(Counters &counters) : counters(counters) {}
  const DeviceInfo &getInfo() const override { return info; }
  Result<std::unique_ptr<Memory>> allocate(int64_t) override {
    if (counters.liveBuffers >= counters.maxBuffers)
      return fail(ErrorCode::OutOfMemory, "full");
    return std::make_unique<CountedMemory>(counters);
  }
  Status write(Memory &, int64_t, std::span<const std::byte>) override {
    return {};
  }
  Status read(Memory &, int64_t offset, std::span<std::byte> bytes) override {
    if (!counters.words.empty())
      std::memcpy(bytes.data(), &counters.words[offset / 4], bytes.size());
    return {};
  }
  Result<std::unique_ptr<Code>> loadModule(const Module &) override {
    ++counters.modulesLoaded;
    return std::make_unique<Code>();
  }
  Result<std::unique_ptr<Function>> loadKernel(Code &,
                                               const Kernel &) override {
    ++counters.kernelsLoaded;
    return std::make_unique<Function>();
  }
  Result<std::unique_ptr<Fence>> submit(std::span<const Command>,
                                        bool) override {
    return std::make_unique<StalledFence>(counters);
  }

  Counters &counters;
  DeviceInfo info = makeDeviceInfo();
};

struct Queue : testing::Test {
  Device open(const DeviceOptions &options = {}) {
    return wrapDriver(std::make_unique<FakeDriver>(counters), options);
  }

  static Launch record(const Device &device, const Executable &executable,
                       int64_t size) {
    auto tensor = [&] {
      return must(device.allocate(Layout::dense(ElementType::I32, {size})));
    };
    return must(executable.record(
        "f", std::vector<Argument>{tensor(), Scalar{}, tensor()}));
  }

  Counters counters;
};

TEST_F(Queue, ReadsEachLaunchsPrintsAndFreesTheirBuffers) {
  Device device = open();
  Program program = makeProgram();
  program.entries[0].prints = {{"x", ElementType::I32, {}}};
  program.entries[0].printBytes = 44;
  Launch launch = record(device, must(device.load(program)), 0);
  int liveBuffers = counters.liveBuffers;

  // Four runs: workgroup (0, 1, 0), then (1, 0, 0), one cut off, one dropped.
  counters.words = {15, 4, 0, 0, 1, 0, 7, 0, 1, 0, 0, 8, 0};
  Submission submission = must(device.submit(std::array{launch, launch}));
  EXPECT_EQ(counters.liveBuffers, liveBuffers + 2);
  for (int waits = 0; waits < 2; ++waits) {
    Printout printout = must(submission.wait()).printout;
    std::vector<int32_t> values;
    values.reserve(printout.lines.size());
    for (const PrintedLine &line : printout.lines)
      values.push_back(getWords(line.value).at(0));
    EXPECT_EQ(values, (std::vector{8, 7, 8, 7}));
    EXPECT_EQ(printout.lines.at(0).workgroup, (Grid{1, 0, 0}));
    EXPECT_EQ(printout.droppedLines, 4);
    EXPECT_EQ(printout.droppedBytes, 80);
    EXPECT_EQ(counters.liveBuffers, liveBuffers);
  }

  counters.words[7] = 1;
  EXPECT_TRUE(fails(must(device.submit(launch)).wait(), "is damaged",
                    ErrorCode::DeviceFailure));
}

TEST_F(Queue, LoadsCodeOnceAndOnFirstUse) {
  Device device = open();
  Executable executable = must(device.load(makeProgram()));
  record(device, executable, 0);
  EXPECT_EQ(counters.modulesLoaded, 0);
  record(device, executable, 1);
  record(device, executable, 2);
  EXPECT_EQ(counters.modulesLoaded, 1);
  EXPECT_EQ(counters.kernelsLoaded, 1);
}

TEST_F(Queue, KeepsResourcesAliveWhileInFlight) {
  {
    Device device = open();
    Executable executable = must(device.load(makeProgram()));
    Submission small = must(device.submit(record(device, executable, 10)));
    // This one outgrows the scratch memory, which the first still needs.
    must(device.submit(record(device, executable, 5000)));
    EXPECT_EQ(counters.liveBuffers, 8);
    EXPECT_EQ(counters.waits, 0);
    EXPECT_EQ(must(small.wait()).notes, std::vector<std::string>{"a note"});
    EXPECT_EQ(counters.liveBuffers, 4);
  }
  EXPECT_EQ(counters.waits, 2);
  EXPECT_EQ(counters.liveBuffers, 0);
}

TEST_F(Queue, GivesUpWhatItHoldsWhenMemoryRunsOut) {
  Device device = open();
  Executable executable = must(device.load(makeProgram()));
  must(device.submit(record(device, executable, 10)));
  counters.maxBuffers = counters.liveBuffers;
  ASSERT_EQ(counters.maxBuffers, 4);
  Launch launch = record(device, executable, 10);
  std::optional<Buffer> other = must(device.allocate(4));
  EXPECT_TRUE(fails(device.submit(launch), "full", ErrorCode::OutOfMemory));
  other.reset();
  must(must(device.submit(launch)).wait());
}

TEST_F(Queue, BoundsWhatIsInFlight) {
  Device device = open();
  Launch launch = record(device, must(device.load(makeProgram())), 1);
  for (int i = 0; i < 300; ++i)
    must(device.submit(launch));
  EXPECT_EQ(counters.waits, 300 - 256);
}

TEST_F(Queue, ReportsAFailureAndDistrustsItsZeros) {
  Device device = open();
  Launch launch = record(device, must(device.load(makeProgram())), 1);
  Buffer buffer = must(device.allocate(4));
  counters.isLost = true;
  Submission submission = must(device.submit(launch));
  EXPECT_TRUE(fails(submission.wait(), "lost", ErrorCode::DeviceFailure));
  EXPECT_TRUE(fails(submission.wait(), "lost", ErrorCode::DeviceFailure));
  EXPECT_TRUE(device.read(buffer, 0, {}));

  must(device.submit(launch));
  EXPECT_EQ(device.getScratchStatistics().clears, 2);
  EXPECT_TRUE(
      fails(device.read(buffer, 0, {}), "lost", ErrorCode::DeviceFailure));
}

TEST_F(Queue, RefusesWhatBelongsElsewhere) {
  Device device = open();
  Device other = open();
  Executable executable = must(device.load(makeProgram()));
  DeviceTensor foreign = must(other.upload(makeWords({1})));
  EXPECT_TRUE(fails(device.download(foreign), "another device"));
  EXPECT_TRUE(fails(executable.record("f", std::vector<Argument>{foreign}),
                    "another device"));
  EXPECT_TRUE(
      fails(other.submit(record(device, executable, 1)), "another device"));
  EXPECT_TRUE(fails(device.load(makeProgram("cuda")), "compiled for cuda",
                    ErrorCode::Unsupported));
  EXPECT_TRUE(fails(device.load({}), "no target"));
}

TEST(Devices, RefuseUnknownNames) {
  EXPECT_TRUE(fails(Device::open("metal"), "unknown device 'metal'"));
  EXPECT_TRUE(fails(Device::open("vulkan:x"), "expected a device's number"));
  EXPECT_TRUE(fails(Device::open("cuda:99"), "can't open cuda:99",
                    ErrorCode::Unavailable));
}

} // namespace
} // namespace tile::runtime::test
