//===- HostMemoryTest.cpp - Host memory, used in place --------------------===//

#include "OnDevice.h"

#include <sys/mman.h>
#include <unistd.h>

namespace tile::runtime::test {
namespace {

struct HostMemory : OnDevice {
  static Layout getLayout(size_t words) {
    return Layout::dense(ElementType::I32, {static_cast<int64_t>(words)});
  }
  DeviceTensor wrap(std::span<int32_t> words) {
    return {must(device->wrap(std::as_writable_bytes(words))),
            getLayout(words.size())};
  }
  DeviceTensor wrapReadOnly(std::span<const int32_t> words) {
    return {must(device->wrapReadOnly(std::as_bytes(words))),
            getLayout(words.size())};
  }
  Result<Launch> bind(const DeviceTensor &x, const DeviceTensor &result) {
    return executable->record("f", std::vector<Argument>{x, Scalar{}, result});
  }
  void submit(const Launch &launch) {
    must(must(device->submit(launch)).wait());
  }
  static HostView makeZero() {
    return HostView::of(must(HostTensor::allocate({ElementType::I32})));
  }
};

TEST_P(HostMemory, IsReadAndWrittenInPlace) {
  std::array<int32_t, 4> x = {0, 1, 2, 3};
  std::array<int32_t, 5> result = {};
  Launch launch = must(bind(wrapReadOnly(std::span(x).subspan(1)),
                            wrap(std::span(result).subspan(1, 3))));
  x[3] = 100;
  submit(launch);
  EXPECT_EQ(result, (std::array{0, 9, 11, 207, 0}));
  submit(must(bind(wrapReadOnly({}), wrap({}))));
}

TEST_P(HostMemory, IsCheckedAndBoundToAPlan) {
  View view = must(View::of(getLayout(2)));
  PlannedLaunch planned = must(executable->plan("f", {view, Scalar{}, view}));
  // It keeps what it needs.
  executable.reset();
  std::array<int32_t, 5> words = {1, 2};
  auto at = [&](size_t first, size_t count = 2) {
    return wrap(std::span(words).subspan(first, count)).buffer;
  };
  submit(must(planned.bind(std::array{at(0), at(2)})));
  submit(must(planned.bind(std::array{at(2), at(0)})));
  EXPECT_EQ(words, (std::array{25, 29, 9, 11, 0}));

  EXPECT_TRUE(fails(planned.bind(std::array{at(0)}), "takes 2 buffers, got 1"));
  EXPECT_TRUE(fails(planned.bind(std::array{at(0), at(2, 1)}),
                    "expected a buffer of 8 bytes, got 4"));
  EXPECT_TRUE(fails(planned.bind(std::array{at(0), at(1)}), "overlaps"));
  Buffer fixed = wrapReadOnly(std::span(words).last(2)).buffer;
  EXPECT_TRUE(fails(planned.bind(std::array{at(0), fixed}), "read-only"));
  Buffer foreign = must(must(Device::open("cpu")).allocate(8));
  EXPECT_TRUE(
      fails(planned.bind(std::array{at(0), foreign}), "another device"));
}

TEST_P(HostMemory, NeedsNoPadding) {
  size_t page = getpagesize();
  auto *pages =
      static_cast<std::byte *>(mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_EQ(mprotect(pages + page, page, PROT_NONE), 0);
  Buffer buffer = must(device->wrap({pages + page - 3, 3}));
  std::array bytes = {std::byte{1}, std::byte{2}, std::byte{3}};
  must(device->write(buffer, 0, bytes));
  EXPECT_EQ(pages[page - 1], std::byte{3});
  EXPECT_TRUE(std::ranges::equal(
      must(device->download({buffer, Layout::dense(ElementType::I8, {3})}))
          .bytes,
      bytes));
  munmap(pages, 2 * page);
}

TEST_P(HostMemory, IsNotWrittenIfReadOnly) {
  std::array<int32_t, 1> words = {};
  DeviceTensor fixed = wrapReadOnly(words);
  EXPECT_TRUE(
      fails(device->write(fixed.buffer, 0, makeWords({1}).bytes), "read-only"));
  EXPECT_TRUE(
      fails(bind(upload({1}), fixed),
            "result 0 of 'f': it is written, but its buffer is read-only"));
  program.entries[0].parameters[0].role = Parameter::Role::InOut;
  executable = must(device->load(program));
  EXPECT_TRUE(
      fails(bind(fixed, upload({1})), "argument 0 of 'f': it is written"));
}

TEST_P(HostMemory, MustBeAlignedToItsElements) {
  alignas(4) std::array<std::byte, 8> bytes = {};
  DeviceTensor x = {must(device->wrap(std::span(bytes).subspan(2))),
                    getLayout(1)};
  EXPECT_TRUE(fails(bind(x, upload({0})), "a multiple of 4 bytes to hold i32"));
}

TEST_P(HostMemory, MayNotOverlapAResult) {
  std::array<int32_t, 4> words = {};
  auto pair = [&](size_t at) { return wrap(std::span(words).subspan(at, 2)); };
  EXPECT_TRUE(fails(bind(pair(0), pair(1)), "overlaps"));
  EXPECT_TRUE(fails(bind(pair(1), pair(0)), "overlaps"));
  EXPECT_TRUE(bind(pair(0), pair(2)));
  EXPECT_TRUE(bind(pair(2), pair(0)));

  DeviceTensor result = upload({0});
  Buffer alias = must(device->wrapReadOnly(must(device->view(result)).bytes));
  EXPECT_TRUE(fails(bind({alias, result.layout}, result), "overlaps"));
}

TEST_P(HostMemory, IsKeptAliveByItsLaunch) {
  std::vector inputs = {HostView::of(makeWords({1, 2})), makeZero()};
  std::weak_ptr<const void> owner = inputs[0].owner;
  {
    HostLaunch recorded =
        must(recordInPlace(*device, *executable, "f", inputs));
    inputs.clear();
    EXPECT_FALSE(owner.expired());
    submit(recorded.launch);
    EXPECT_EQ(download(recorded.outputs[0]), (std::vector{9, 11}));
  }
  EXPECT_TRUE(owner.expired());
}

TEST_P(HostMemory, IsCopiedIfWrittenOrMisaligned) {
  alignas(4) std::array<std::byte, 5> bytes = {};
  auto isCopied = [&](size_t offset) {
    bytes = {};
    HostLaunch recorded = must(recordInPlace(
        *device, *executable, "f",
        {{HostView{getLayout(1), std::span(bytes).subspan(offset, 4)},
          makeZero()}}));
    bytes[offset] = std::byte{1};
    submit(recorded.launch);
    return download(recorded.outputs.back())[0] == 7;
  };
  EXPECT_FALSE(isCopied(0));
  EXPECT_TRUE(isCopied(1));
  program.entries[0].parameters[0].role = Parameter::Role::InOut;
  executable = must(device->load(program));
  EXPECT_TRUE(isCopied(0));
}

TEST_P(HostMemory, IsViewedWithoutACopyIfDense) {
  std::array<int32_t, 3> words = {1, 2, 3};
  DeviceTensor x = wrap(words);
  x.layout = Layout::dense(ElementType::I32, {2}, 1);
  HostView view = must(device->view(x));
  EXPECT_EQ(view.layout, getLayout(2));
  EXPECT_EQ(static_cast<const void *>(view.bytes.data()), &words[1]);
  x.layout.strides = {-1};
  EXPECT_EQ(getWords(must(makeDense(must(device->view(x))))),
            (std::vector{2, 1}));
}

TEST_P(HostMemory, IsAlignedWhenAllocated) {
  for (auto [bytes, alignment] : {std::pair(1, 256), {4 << 20, 2 << 20}}) {
    HostView view = must(device->view(
        must(device->allocate(Layout::dense(ElementType::I8, {bytes})))));
    EXPECT_EQ(reinterpret_cast<uintptr_t>(view.bytes.data()) % alignment, 0u);
  }
  EXPECT_TRUE(fails(device->allocate(int64_t{1} << 58), "out of host memory",
                    ErrorCode::OutOfMemory));
}

TEST_P(HostMemory, IsRefusedByOtherDevices) {
  std::array<std::byte, 4> bytes = {};
  EXPECT_TRUE(fails(must(Device::open("cuda-sim")).wrap(bytes),
                    "cuda-sim:0 can't use host memory in place",
                    ErrorCode::Unsupported));
}

INSTANTIATE_TEST_SUITE_P(Cpu, HostMemory, testing::Values("cpu"));

} // namespace
} // namespace tile::runtime::test
