//===- InlineDataTest.cpp - Tensors as text -------------------------------===//

#include "Fixtures.h"
#include "tile/Runtime/Floats.h"
#include "tile/Runtime/TensorIO.h"

#include <bit>
#include <cmath>
#include <random>

namespace tile::runtime::test {
namespace {

uint64_t parseBits(std::string_view text) {
  return must(Scalar::of(must(parseInlineData(text)).tensor)).bits;
}

TEST(InlineData, ParsesAndPrints) {
  const char *table[][2] = {
      {"2x3xf32=1,2,3,4,5,6", "2x3xf32=1,2,3,4,5,6"},
      {" 2 x f64 = +0.1 , -0 ", "2xf64=0.1,-0"},
      {"2xbf16=4096,1e30", "2xbf16=4096,1e+30"},
      {"3xf16=0.1", "3xf16=0.1,0.1,0.1"},
      {"4xf32=inf,-Infinity,NaN,0x1p-149", "4xf32=inf,-inf,nan,1e-45"},
      {"0x3xi8=", "0x3xi8="},
      {"0xi8=1", "0xi8="},
      {"3xi8=-128,127,0x10", "3xi8=-128,127,16"},
      {"u8=255", "ui8=255"},
      {"ui64=18446744073709551615", "ui64=18446744073709551615"},
      {"i64=-9223372036854775808", "i64=-9223372036854775808"},
      {"3xbool=true,false,1", "3xi1=1,0,1"}};
  for (auto [text, printed] : table) {
    EXPECT_TRUE(isInlineData(text));
    EXPECT_EQ(must(formatInlineData(must(parseInlineData(text)))), printed);
  }
  for (const char *path : {"data", "lr=0.1.npy", "./f32=1", "runs/a=1"})
    EXPECT_FALSE(isInlineData(path));
}

TEST(InlineData, NamesWhatIsWrong) {
  const char *table[][2] = {
      {"f32", "expected inline data"},
      {"2xf8=1", "unknown element type 'f8'"},
      {"u1=1", "unknown element type"},
      {"?xf32=1", "'?' is not an extent"},
      {"-1xf32=1", "negative extent"},
      {"1x1x1x1x1x1x1x1x1xi8=1", "rank 9"},
      {"4294967296x4294967296xi8=1", "too large"},
      {"3xf32=1,2", "expected 3 values, or 1 to repeat, got 2"},
      {"f32=", "expected 1 value, got 0"},
      {"2xf32=1,", "'' is not a number"},
      {"f32=1f", "'1f' is not a number"},
      {"i32=1.5", "not an integer"},
      {"i8=128", "128 is out of range for i8"},
      {"i8=-129", "out of range"},
      {"u8=-1", "out of range for ui8"},
      {"i1=2", "out of range"},
      {"u64=18446744073709551616", "out of range"},
      {"f16=65520", "out of range for f16"},
      {"f64=1e999", "out of range"}};
  for (auto [text, message] : table)
    EXPECT_TRUE(fails(parseInlineData(text), message)) << text;
}

TEST(InlineData, RoundsOnlyOnce) {
  // Each pair is a tie, and a value just past it that double can't tell apart.
  EXPECT_EQ(parseBits("f16=2049"), 0x6800);
  EXPECT_EQ(parseBits("f16=2049.00000000000000000001"), 0x6801);
  EXPECT_EQ(parseBits("bf16=-259"), 0xc382);
  EXPECT_EQ(parseBits("bf16=-258.99999999999999999999"), 0xc381);
  EXPECT_EQ(parseBits("f16=0x1p-25"), 0);
  EXPECT_EQ(parseBits("f16=0x1.00000000000000001p-25"), 1);
  EXPECT_EQ(parseBits("f16=65519.99999999999999999"), 0x7bff);
  EXPECT_EQ(parseBits("f32=-1e-999"), 0x80000000);
}

TEST(InlineData, PrintsEveryHalfSoThatItParsesBack) {
  for (ElementType type : {ElementType::F16, ElementType::BF16}) {
    HostTensor all = {Layout::dense(type, {0})};
    for (uint32_t bits = 0; bits < 1 << 16; ++bits)
      if (!std::isnan(decodeFloat(type, bits)))
        all.bytes.insert(all.bytes.end(), {static_cast<std::byte>(bits),
                                           static_cast<std::byte>(bits >> 8)});
    all.layout.sizes = {std::ssize(all.bytes) / 2};
    EXPECT_TRUE(
        must(parseInlineData(must(formatInlineData({all})))).tensor.bytes ==
        all.bytes);
  }
}

TEST(Floats, NarrowAsTheProcessorDoes) {
  std::mt19937_64 random(1); // NOLINT(bugprone-random-generator-seed)
  for (int i = 0; i < 100000; ++i) {
    // Short significands give many ties.
    double value =
        std::ldexp(static_cast<double>(static_cast<int64_t>(random()) >> 38),
                   static_cast<int>(random() % 300) - 185);
    ASSERT_EQ(encodeFloat(ElementType::F32, value),
              std::bit_cast<uint32_t>(static_cast<float>(value)))
        << value;
  }
}

} // namespace
} // namespace tile::runtime::test
