//===- SoftFloatTest.cpp - Software rounding against the host's -----------===//

#include "ptxsim/SoftFloat.h"

#include <bit>
#include <cfenv>
#include <cmath>
#include <gtest/gtest.h>
#include <random>

namespace tile::ptxsim {
namespace {

/// Few set or few clear bits, at exponents that are extreme or close together,
/// so that ties, cancellation, subnormals and overflow are all common.
uint64_t pickAwkward(std::mt19937_64 &random, Format format) {
  uint64_t fraction = random();
  if (uint64_t style = random() % 4)
    fraction = ((fraction >> random() % 64) << random() % 64) ^ -(style & 1);
  uint64_t bias = format.getBias();
  std::array<uint64_t, 4> exponents = {
      random() % 3, 2 * bias + 1 - random() % 3, bias - 30 + random() % 60,
      random() % (2 * bias)};
  return (random() & format.getSignBit()) |
         exponents[random() % 4] << format.fractionBits |
         (fraction & (format.getSmallestNormal() - 1));
}

template <typename T, typename Word>
void compareWithHost(Format format) {
  constexpr std::array kModes = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD,
                                 FE_UPWARD};
  // NOLINTNEXTLINE(bugprone-random-generator-seed): failures must repeat.
  std::mt19937_64 random(1);
  for (size_t i = 0; i < 200000; ++i) {
    std::array<Word, 3> bits;
    for (Word &word : bits)
      word = pickAwkward(random, format);
    volatile T x = std::bit_cast<T>(bits[0]), y = std::bit_cast<T>(bits[1]);
    if (i % 5 == 0)
      bits[2] = std::bit_cast<Word>(-(x * y));
    volatile T z = std::bit_cast<T>(bits[2]);

    std::fesetround(kModes[i % 4]);
    volatile T host[] = {x + y, x * y, x / y, std::sqrt(x), std::fma(x, y, z)};
    std::fesetround(FE_TONEAREST);

    auto rounding = static_cast<Rounding>(i % 4);
    Real a = unpack(bits[0], format), b = unpack(bits[1], format);
    Real soft[] = {add(a, b, rounding), multiply(a, b), divide(a, b),
                   squareRoot(a),
                   add(multiply(a, b), unpack(bits[2], format), rounding)};
    for (size_t op = 0; op < std::size(soft); ++op) {
      T expected = host[op];
      ASSERT_EQ(pack(soft[op], format, rounding),
                std::isnan(expected) ? format.getNaN()
                                     : std::bit_cast<Word>(expected))
          << "operation " << op << ", mode " << i % 4 << std::hex << " on "
          << bits[0] << ", " << bits[1] << ", " << bits[2];
    }
  }
}

TEST(SoftFloat, MatchesTheHostOnSingles) {
  compareWithHost<float, uint32_t>(kSingle);
}

TEST(SoftFloat, MatchesTheHostOnDoubles) {
  compareWithHost<double, uint64_t>(kDouble);
}

} // namespace
} // namespace tile::ptxsim
