//===- CudaStreamsTest.cpp - Launches on an application's streams ---------===//
//
// The simulator runs work at once, so order is tested by its trace of calls.
//
//===----------------------------------------------------------------------===//

#include "Fixtures.h"
#include "cuda/CudaDriver.h"
#include "ptxsim/CudaDriver.h"
#include "tile/Compiler/CachingCompiler.h"

#include <bit>
#include <gmock/gmock.h>
#include <thread>

namespace tile::runtime::test {
namespace {

using cuda::Code;
using testing::Contains;
using testing::ElementsAre;
using testing::Not;

const cuda::Api &api = ptxsim::getCudaApi();

/// This thread's since it last asked, without those that only set or read
/// state.
std::vector<std::string_view> takeCalls() {
  std::vector<std::string_view> calls = ptxsim::takeDriverCalls();
  std::erase_if(calls, [](std::string_view name) {
    return name.find("Current") != name.npos ||
           name.find("Captur") != name.npos;
  });
  return calls;
}

/// A split, so it needs scratch memory of both kinds.
Executable loadSums(const Device &device) {
  static const Program program = must(CachingCompiler().compile(
      R"(func.func @f(%x: tensor<?x?xi32>) -> tensor<?xi32> {
           %s = tile.reduce sum %x axis [1] : tensor<?x?xi32> -> tensor<?xi32>
           return %s : tensor<?xi32>
         })",
      {.device = device.getInfo(), .schedule = "split"}));
  return must(device.load(program));
}

/// The sums of rows of 5,000 ones.
struct Sums {
  Sums(const Device &device, const Executable &executable, int64_t rows = 1)
      : device(device),
        x(must(device.allocate(Layout::dense(ElementType::I32, {rows, 5000})))),
        result(must(device.allocate(Layout::dense(ElementType::I32, {rows})))),
        launch(
            must(executable.record("f", std::array<Argument, 2>{x, result}))) {
    fill(1);
  }

  void fill(int32_t value) const {
    std::vector words(x.layout.getNumElements(), value);
    must(device.write(x.buffer, 0, std::as_bytes(std::span(words))));
  }
  int32_t getFirst() const {
    int32_t sum = 0;
    must(device.read(result.buffer, 0,
                     std::as_writable_bytes(std::span(&sum, 1))));
    return sum;
  }

  Device device;
  DeviceTensor x, result;
  Launch launch;
};

struct CudaStreams : testing::Test {
  CudaStreams() {
    api.init(0);
    api.devicePrimaryCtxRetain(&context, 0);
    api.ctxPushCurrent(context);
    api.streamCreate(&stream, 0);
  }
  ~CudaStreams() override {
    api.ctxPopCurrent(&context);
    api.devicePrimaryCtxRelease(0);
  }

  Device openOn(cuda::Stream on) const {
    return must(Device::open("cuda-sim", {.cuda = CudaHandles{context, on}}));
  }
  template <typename Body>
  std::shared_ptr<const ptxsim::Graph> capture(Body body) const {
    std::shared_ptr<const ptxsim::Graph> graph;
    EXPECT_EQ(ptxsim::beginCapture(stream), Code::Success);
    body();
    EXPECT_EQ(ptxsim::endCapture(stream, graph), Code::Success);
    return graph;
  }

  cuda::Context context = nullptr;
  cuda::Stream stream = nullptr;
};

TEST_F(CudaStreams, EnqueueWithAWorkspaceOnlyClearsAndLaunches) {
  Device device = must(Device::open("cuda-sim"));
  Sums sums(device, loadSums(device));
  Buffer workspace = must(device.allocate(sums.launch.getWorkspaceBytes()));
  must(device.write(workspace, 0,
                    std::vector(workspace.getSize(), std::byte{0xff})));
  auto address = std::bit_cast<uint64_t>(workspace.getAddress());
  takeCalls();
  must(device.enqueue(sums.launch, stream, address));
  EXPECT_THAT(takeCalls(), ElementsAre("cuMemsetD8Async", "cuLaunchKernel"));
  EXPECT_EQ(sums.getFirst(), 5000);
  EXPECT_TRUE(fails(device.enqueue(sums.launch, stream, address + 4),
                    "a multiple of 16"));
}

TEST_F(CudaStreams, EnqueueWithoutOneUsesThePoolInOrder) {
  Device device = must(Device::open("cuda-sim"));
  Sums sums(device, loadSums(device));
  takeCalls();
  must(device.enqueue(sums.launch, stream));
  EXPECT_THAT(takeCalls(),
              ElementsAre("cuMemAllocFromPoolAsync", "cuMemsetD8Async",
                          "cuLaunchKernel", "cuMemFreeAsync"));
  EXPECT_EQ(sums.getFirst(), 5000);
}

TEST_F(CudaStreams, ThreadsDefaultStreamsShareNoScratchMemory) {
  Device device = openOn(std::bit_cast<cuda::Stream>(cuda::kPerThreadStream));
  Executable executable = loadSums(device);
  for (int32_t value : {2, 3}) {
    Sums sums(device, executable);
    sums.fill(value);
    std::jthread([&] {
      must(device.submit(sums.launch));
      EXPECT_THAT(takeCalls(),
                  ElementsAre("cuMemAllocFromPoolAsync", "cuMemsetD8Async",
                              "cuEventCreate", "cuLaunchKernel",
                              "cuEventRecord", "cuMemFreeAsync"));
    }).join();
    EXPECT_EQ(sums.getFirst(), 5000 * value);
  }
  EXPECT_EQ(device.getScratchStatistics().bytes, 0);
}

TEST_F(CudaStreams, AGraphOutlastsALargerLaunchAndTheProgram) {
  Device device = openOn(stream);
  std::optional<Sums> sums(std::in_place, device, loadSums(device));
  // Its fence is still to be queried when the capture begins.
  must(device.submit(sums->launch));
  auto graph = capture([&] { must(must(device.submit(sums->launch)).wait()); });
  Sums larger(device, loadSums(device), /*rows=*/40);
  must(device.submit(larger.launch));
  EXPECT_EQ(larger.getFirst(), 5000);

  sums->launch = larger.launch;
  for (int32_t value : {2, 3}) {
    sums->fill(value);
    ASSERT_EQ(ptxsim::launchGraph(*graph), Code::Success);
    EXPECT_EQ(sums->getFirst(), 5000 * value);
  }
}

TEST_F(CudaStreams, OtherWorkDoesNotSpoilACapture) {
  capture([&] {
    Device device = must(Device::open("cuda-sim"));
    Sums sums(device, loadSums(device));
    must(device.submit(sums.launch));
    EXPECT_EQ(sums.getFirst(), 5000);
  });
  // The simulator does notice what would.
  std::shared_ptr<const ptxsim::Graph> graph;
  cuda::DevicePointer pointer = 0;
  ptxsim::beginCapture(stream);
  EXPECT_EQ(api.memAlloc(&pointer, 4), Code::StreamCaptureUnsupported);
  EXPECT_NE(ptxsim::endCapture(stream, graph), Code::Success);
}

TEST_F(CudaStreams, WhatMustWaitIsRefusedInACapture) {
  Device device = openOn(stream);
  Sums sums(device, loadSums(device));
  capture([&] {
    EXPECT_TRUE(fails(device.download(sums.result), "being captured",
                      ErrorCode::Unsupported));
    EXPECT_TRUE(fails(device.submit(sums.launch, {.timed = true}),
                      "being captured", ErrorCode::Unsupported));
  });
}

TEST_F(CudaStreams, WhatAStreamMayStillUseIsReleasedAfterAWait) {
  Device device = must(Device::open("cuda-sim"));
  std::optional<Sums> sums(std::in_place, device, loadSums(device));
  must(device.enqueue(sums->launch, stream));
  takeCalls();
  sums.reset();
  std::string_view previous;
  int releases = 0;
  for (std::string_view call : takeCalls()) {
    if (call == "cuMemFreeAsync" || call == "cuModuleUnload") {
      EXPECT_EQ(previous, "cuCtxSynchronize") << call;
      ++releases;
    }
    previous = call;
  }
  EXPECT_EQ(releases, 3);

  must(device.allocate(4));
  EXPECT_THAT(takeCalls(), Not(Contains("cuCtxSynchronize")));
}

TEST_F(CudaStreams, ADeviceWithoutPoolsWaitsInstead) {
  cuda::Api lesser = api;
  lesser.deviceGetAttribute = [](int *value, cuda::Attribute attribute,
                                 cuda::DeviceHandle device) {
    Code code = api.deviceGetAttribute(value, attribute, device);
    *value *= attribute != cuda::Attribute::MemoryPoolsSupported;
    return code;
  };
  Device device = wrapDriver(must(cuda::openDevice(lesser, "cuda", 0)), {});
  Sums sums(device, loadSums(device));
  takeCalls();
  must(device.enqueue(sums.launch, stream));
  EXPECT_THAT(takeCalls(),
              ElementsAre("cuMemAlloc_v2", "cuMemsetD8Async", "cuLaunchKernel",
                          "cuStreamSynchronize", "cuMemFree_v2"));
  EXPECT_EQ(sums.getFirst(), 5000);
  capture([&] {
    EXPECT_TRUE(fails(device.enqueue(sums.launch, stream), "needs a workspace",
                      ErrorCode::Unsupported));
  });
}

TEST_F(CudaStreams, PrepareLoadsTheKernelsWithoutMemory) {
  Device device = must(Device::open("cuda-sim"));
  Executable executable = loadSums(device);
  auto view = [](std::vector<int64_t> sizes) {
    return must(View::of(Layout::dense(ElementType::I32, std::move(sizes))));
  };
  takeCalls();
  auto plan = must(executable.prepare("f", {view({1, 5000}), view({1})}));
  EXPECT_EQ(plan->steps[0].schedule, "split");
  EXPECT_THAT(takeCalls(),
              ElementsAre("cuModuleLoadDataEx", "cuModuleGetFunction"));
  Sums sums(device, executable);
  EXPECT_THAT(takeCalls(), Not(Contains("cuModuleGetFunction")));
}

} // namespace
} // namespace tile::runtime::test
