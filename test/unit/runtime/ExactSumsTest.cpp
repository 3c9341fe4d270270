//===- ExactSumsTest.cpp - Merging states, and refusing bad ones ----------===//
//
// test/conformance/MergedSumsTest.cpp holds the rounding to MPFR.
//
//===----------------------------------------------------------------------===//

#include "tile/Runtime/ExactSums.h"

#include <cstring>
#include <gmock/gmock.h>

namespace tile::runtime {
namespace {

using enum ElementType;
using testing::ElementsAreArray;
using testing::HasSubstr;
using Words = std::vector<int64_t>;

constexpr int64_t kLargest = std::numeric_limits<int64_t>::max();

HostTensor makeTensor(Layout layout, const Words &words = {}) {
  HostTensor tensor = HostTensor::allocate(std::move(layout)).value();
  std::ranges::copy(std::as_bytes(std::span(words)), tensor.bytes.begin());
  return tensor;
}

/// One state of f16 terms, whose unit is 2^-24.
ExactSums makeState(const Words &words) {
  return ExactSums::create(F16, makeTensor(Layout::dense(I64, {9}), words))
      .value();
}

double toDouble(const ExactSums &sums, size_t index = 0) {
  double value = 0;
  std::memcpy(&value, &sums.round({.type = F64}).value().bytes.at(index * 8),
              8);
  return value;
}

template <typename T>
std::string getRefusal(const Result<T> &result) {
  return !result && result.error().code == ErrorCode::InvalidArgument
             ? result.error().message
             : "not refused";
}

TEST(ExactSums, MergeByAddingWords) {
  ExactSums sums = makeState({1, 0, 0, 0, 0, 0xffffffff, 0, 0, 0});
  ASSERT_TRUE(sums.merge(sums));
  ASSERT_TRUE(sums.merge(
      makeState({0, 1, 0, 0, 0, 0xfffffffe, 0xffffffff, 0xffffffff, -1})));
  EXPECT_THAT(sums.getWords(),
              ElementsAreArray(Words{2, 1, 0, 0, 0, 0x2fffffffc, 0xffffffff,
                                     0xffffffff, -1}));
  EXPECT_EQ(toDouble(sums), 512 - 0x1p-22);
}

TEST(ExactSums, TakeAnyLayout) {
  // Each state's words lie together, after one spare element.
  Words words = {-7, 1, 0, 0, 0, 0, 3, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0, 0};
  auto sums =
      ExactSums::create(F16, makeTensor({I64, 1, {9, 2}, {1, 9}}, words));
  ASSERT_TRUE(sums);
  EXPECT_EQ(sums->getShape(), Words{2});
  EXPECT_EQ(toDouble(*sums, 0), 0x3p-24);
  EXPECT_EQ(toDouble(*sums, 1), 256);

  sums = ExactSums::create(F64, makeTensor(Layout::dense(I64, {73, 4, 0})));
  ASSERT_TRUE(sums && sums->merge(*sums));
  EXPECT_EQ(sums->round().value().layout, Layout::dense(F64, {4, 0}));
}

TEST(ExactSums, RoundTheLargestWords) {
  constexpr int64_t least = -kLargest - 1;
  EXPECT_EQ(toDouble(makeState({0, 1, 0, 0, 0, 0, 0, 0, least})), -0x1p135);
  EXPECT_EQ(toDouble(makeState({0, 1, 0, 0, 0, 0, 0, least, least})),
            -0x1p135 - 0x1p103);
  EXPECT_EQ(toDouble(makeState({1, 0, 0, 0, 0, 0, 0, kLargest, kLargest})),
            0x1p135 + 0x1p103);
}

TEST(ExactSums, MergeTwoToThe31StatesAndNoMore) {
  ExactSums sums = makeState({1, 0, 0, 0, 0, 0xffffffff, 0, 0, 0});
  for (int doubling = 0; doubling < 31; ++doubling)
    ASSERT_TRUE(sums.merge(sums));
  EXPECT_EQ(toDouble(sums), 0xffffffffp7);
  ExactSums before = sums;
  EXPECT_THAT(getRefusal(sums.merge(before)), HasSubstr("would overflow"));
  EXPECT_THAT(sums.getWords(), ElementsAreArray(before.getWords()));
}

TEST(ExactSums, RefuseWhatIsNoState) {
  auto create = [](ElementType type, const Layout &layout) {
    return getRefusal(ExactSums::create(type, makeTensor(layout)));
  };
  EXPECT_THAT(create(I32, Layout::dense(I64, {16})),
              HasSubstr("float type, got i32"));
  EXPECT_THAT(create(F32, Layout::dense(I64, {9, 2})),
              HasSubstr("16 words along the first axis, got 9x2xi64"));
  EXPECT_THAT(create(F32, Layout::dense(I32, {16})), HasSubstr("got 16xi32"));
  EXPECT_THAT(create(F32, Layout::dense(I64, {})), HasSubstr("got i64"));
  EXPECT_THAT(getRefusal(ExactSums::create(F16, {Layout::dense(I64, {9}), {}})),
              HasSubstr("needs 72 bytes"));
  EXPECT_THAT(
      getRefusal(ExactSums::create(
          F16, makeTensor(Layout::dense(I64, {9, 2}), {0, 0, 0, 0, 0, -3}))),
      HasSubstr("a count in word 2 of state 1, got -3"));

  ExactSums sound = makeState({1}), damaged = sound;
  damaged.getWords()[0] = -1;
  EXPECT_THAT(getRefusal(damaged.round()), HasSubstr("a count"));
  EXPECT_THAT(getRefusal(damaged.merge(sound)), HasSubstr("a count"));
  EXPECT_THAT(getRefusal(sound.merge(damaged)), HasSubstr("a count"));
}

TEST(ExactSums, RefuseOtherTypesAndShapes) {
  auto make = [](ElementType type, const Words &sizes) {
    return ExactSums::create(type, makeTensor(Layout::dense(I64, sizes)))
        .value();
  };
  ExactSums sums = make(F32, {16, 2, 3});
  EXPECT_THAT(getRefusal(sums.merge(make(BF16, {16, 2, 3}))),
              HasSubstr("sums of 2x3xf32, got 2x3xbf16"));
  EXPECT_THAT(getRefusal(sums.merge(make(F32, {16, 3, 2}))),
              HasSubstr("got 3x2xf32"));
  for (ElementType type : {F16, BF16, I64})
    EXPECT_THAT(getRefusal(sums.round({.type = type})),
                HasSubstr("f32 or a wider"));
  EXPECT_THAT(getRefusal(make(F16, {9}).round({.type = BF16})),
              HasSubstr("got bf16"));
}

} // namespace
} // namespace tile::runtime
