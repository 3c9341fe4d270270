//===- ExactTotal.cpp - The true sum of a tensor, on the host -------------===//

#include "ExactTotal.h"
#include "Parallel.h"

#include <cmath>
#include <cstring>
#include <mutex>

using namespace tile::runtime;

namespace tile::bench {

/// The words of a state that come before its digits.
static constexpr int64_t kCounters = 5;

/// The exponent of the smallest subnormal.
static int getUnitExponent(ElementType type) {
  return type == ElementType::F32 ? -149 : -1074;
}

int64_t ExactTotal::countStateWords(ElementType type) {
  int termBits =
      (type == ElementType::F32 ? 128 : 1024) - getUnitExponent(type);
  return kCounters + (termBits + 64 + 31) / 32;
}

/// Leaves each digit below 2^32, and the sign in the last.
static void carry(std::span<__int128> digits) {
  for (size_t i = 0; i + 1 < digits.size(); ++i) {
    digits[i + 1] += digits[i] >> 32;
    digits[i] &= UINT32_MAX;
  }
}

template <typename Float>
void ExactTotal::addAll(const HostTensor &tensor) {
  constexpr int fractionBits = std::numeric_limits<Float>::digits - 1;
  constexpr int signBit = 8 * sizeof(Float) - 1;
  const std::byte *first = &tensor.bytes[tensor.layout.offset * sizeof(Float)];
  std::mutex mutex;
  auto addPiece = [&](int64_t begin, int64_t end) {
    Digits part(digits.size());
    std::array<bool, 2> saw = {};
    for (int64_t i = begin; i < end; ++i) {
      uint64_t bits = 0;
      std::memcpy(&bits, first + i * sizeof(Float), sizeof(Float));
      auto sign = static_cast<int64_t>(bits >> signBit);
      bits &= (uint64_t{1} << signBit) - 1;
      // Taking the shift from the exponent leaves the hidden bit in its place.
      uint64_t shift = std::max<uint64_t>(bits >> fractionBits, 1) - 1;
      auto significand = static_cast<int64_t>(bits - (shift << fractionBits));
      part[shift / 32] += __int128{significand} * (1 - 2 * sign) << shift % 32;
      saw[sign] = true;
    }
    std::scoped_lock lock(mutex);
    std::ranges::transform(digits, part, digits.begin(), std::plus());
    std::ranges::transform(hasSign, saw, hasSign.begin(), std::logical_or());
  };
  forEachPiece(tensor.layout.getNumElements(), 1 << 18, addPiece);
}

ExactTotal::ExactTotal(const HostTensor &tensor)
    : type(tensor.layout.type), digits(countStateWords(type) - kCounters) {
  if (type == ElementType::F32)
    addAll<float>(tensor);
  else
    addAll<double>(tensor);
  carry(digits);
}

double ExactTotal::round() const {
  Digits magnitude = digits;
  bool isNegative = digits.back() < 0;
  if (isNegative) {
    std::ranges::transform(digits, magnitude.begin(), std::negate());
    carry(magnitude);
  }
  // With 65 bits in hand, the rest can only break a tie, as a last bit does.
  __int128 top = 0;
  int left = static_cast<int>(magnitude.size());
  while (left > 0 && top >> 64 == 0)
    top = top << 32 | magnitude[--left];
  if (std::ranges::count(std::span(magnitude).first(left), 0) != left)
    top |= 1;
  double rounded = type == ElementType::F32 ? static_cast<float>(top)
                                            : static_cast<double>(top);
  return std::ldexp(isNegative ? -rounded : rounded,
                    32 * left + getUnitExponent(type));
}

std::vector<int64_t> ExactTotal::getState() const {
  std::vector<int64_t> words(kCounters);
  std::ranges::copy(hasSign, words.begin());
  for (__int128 digit : digits)
    words.push_back(static_cast<int64_t>(digit));
  return words;
}

} // namespace tile::bench
