//===- LinkedTest.cpp - The functions of tile-compile --emit=object -------===//

#include "linked.h"
#include "Errors.h"

#include <gmock/gmock.h>

using testing::ElementsAre;
using testing::HasSubstr;

namespace {

struct Floats : DLTensor {
  Floats(void *data, std::vector<int64_t> given,
         std::vector<int64_t> steps = {})
      : DLTensor{data,
                 {kDLCPU, 0},
                 static_cast<int>(given.size()),
                 {kDLFloat, 32, 1}},
        sizes(std::move(given)), steps(std::move(steps)) {
    shape = sizes.data();
    strides = this->steps.empty() ? nullptr : this->steps.data();
  }
  operator const DLTensor *() const { return this; }

  std::vector<int64_t> sizes, steps;
};

struct Linked : testing::TestWithParam<const char *> {
  void SetUp() override {
    ASSERT_EQ(consume(tileDeviceOpen(GetParam(), &device)), "");
  }
  void TearDown() override { tileDeviceDestroy(device); }

  TileDevice *device = nullptr;
  float x[6] = {1, 2, 3, 10, 20, 30};
};

TEST_P(Linked, TakesAnyStrides) {
  float sums[5] = {-1, -1, -1, -1, -1};
  ASSERT_EQ(consume(rows(device, Floats(x, {2, 3}), Floats(sums, {2}))), "");
  EXPECT_THAT(sums, ElementsAre(6, 60, -1, -1, -1));

  Floats columns(x, {3, 2}, {-1, 3});
  columns.byte_offset = 2 * sizeof(float);
  ASSERT_EQ(consume(rows(device, columns, Floats(sums, {3}, {2}))), "");
  EXPECT_THAT(sums, ElementsAre(33, 60, 22, -1, 11));

  ASSERT_EQ(consume(rows(device, Floats(nullptr, {2, 0}), Floats(sums, {2}))),
            "");
  EXPECT_THAT(sums, ElementsAre(0, 0, 22, -1, 11));
}

TEST_P(Linked, TakesScalarsAndAGrid) {
  float list[5] = {};
  constexpr uint16_t oneAndAHalf = 0x3e00;
  ASSERT_EQ(consume(scalars(device, true, -3, oneAndAHalf, 0.25f,
                            int64_t{-1} << 40, Floats(list, {5}))),
            "");
  EXPECT_THAT(list, ElementsAre(1, -6, 4.5, 1, -5 * 0x1p40));

  constexpr int64_t grid[] = {2, 3, 1};
  ASSERT_EQ(consume(count(device, grid, Floats(x, {1}))), "");
  EXPECT_EQ(x[0], 7);
}

TEST_P(Linked, ChecksOffsets) {
  int32_t words[] = {1, 3, 3, 6};
  Floats offsets(words, {4});
  offsets.dtype.code = kDLInt;
  float sums[3] = {};
  ASSERT_EQ(consume(ragged(device, Floats(x, {6}), offsets, Floats(sums, {3}))),
            "");
  EXPECT_THAT(sums, ElementsAre(5, 5, 65));
  EXPECT_THAT(
      consume(ragged(device, Floats(x, {5}), offsets, Floats(sums, {3}))),
      HasSubstr("offset 3 to be from 3 to 5, got 6"));
}

TEST_P(Linked, LeavesATensorInABuffer) {
  TileBuffer *buffer = nullptr;
  ASSERT_EQ(consume(tileBufferAllocate(device, 3 * sizeof(float), &buffer)),
            "");
  Floats sums(buffer, {2}), row(buffer, {1, 2});
  sums.device.device_type = row.device.device_type = kDLExtDev;
  sums.byte_offset = row.byte_offset = sizeof(float);
  float total = 0;
  EXPECT_EQ(consume(rows(device, Floats(x, {2, 3}), sums)), "");
  EXPECT_EQ(consume(rows(device, row, Floats(&total, {1}))), "");
  EXPECT_EQ(total, 66);
  tileBufferDestroy(buffer);
}

TEST_P(Linked, NamesABadArgument) {
  float sums[2] = {};
  Floats input(x, {2, 3}), output(sums, {2});
  EXPECT_THAT(consume(rows(nullptr, input, output)), HasSubstr("null"));
  EXPECT_THAT(consume(rows(device, input, nullptr)),
              HasSubstr("argument 1 of 'rows': it is null"));
  EXPECT_THAT(consume(rows(device, Floats(x, {6}), output)),
              HasSubstr("expected rank 2, got 1"));
  EXPECT_THAT(consume(rows(device, Floats(x, {-1, 3}), output)),
              HasSubstr("argument 0"));
  EXPECT_THAT(consume(rows(device, input, Floats(sums, {1}))),
              HasSubstr("2xf32"));
  EXPECT_THAT(consume(rows(device, input, Floats(x + 4, {2}))),
              HasSubstr("overlap"));
  input.device = {kDLCUDA, 3};
  EXPECT_THAT(consume(rows(device, input, output)),
              HasSubstr("device 3 of kind 2"));
  input.dtype.code = kDLInt;
  EXPECT_THAT(consume(rows(device, input, output)),
              HasSubstr("expected elements of type f32"));
  EXPECT_THAT(sums, ElementsAre(0, 0));
}

INSTANTIATE_TEST_SUITE_P(Own, Linked, testing::Values("cpu", "cuda-sim"));
INSTANTIATE_TEST_SUITE_P(Vulkan, Linked, testing::Values("vulkan"));

TEST(LinkedTargets, NamesTheTargets) {
  TileDevice *device = nullptr;
  ASSERT_EQ(consume(tileDeviceOpen("cpu", &device)), "");
  const TileLinkedProgram programs[] = {{"vulkan"}, {}};
  const void *none = nullptr;
  EXPECT_THAT(consume(tileLinkedCall(device, programs, "f", &none, nullptr)),
              HasSubstr("compiled for vulkan, but cpu:0 runs cpu"));
  tileDeviceDestroy(device);
}

} // namespace
