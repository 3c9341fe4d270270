//===- ExactSums.cpp - Exact sums that are not yet rounded ----------------===//

#include "tile/Runtime/ExactSums.h"
#include "tile/Runtime/Support.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <new>

namespace tile::runtime {
namespace {

/// A state's first words count these kinds of term. Its digits follow.
enum Counter { kPositive, kNegative, kPlusInfinity, kMinusInfinity, kNaN };
constexpr int kCounters = kNaN + 1;
constexpr int kDigitBits = 32;

struct Format {
  explicit Format(ElementType type)
      : exponentBits(type == ElementType::F64   ? 11
                     : type == ElementType::F16 ? 5
                                                : 8),
        fractionBits(static_cast<int>(8 * getByteWidth(type)) - 1 -
                     exponentBits) {}

  /// The exponent of the smallest subnormal.
  int getUnit() const { return 2 - (1 << (exponentBits - 1)) - fractionBits; }
  uint64_t getLeastNormal() const { return uint64_t{1} << fractionBits; }
  uint64_t getSign() const { return getLeastNormal() << exponentBits; }
  uint64_t getInfinity() const { return getSign() - getLeastNormal(); }

  int exponentBits;
  int fractionBits;
};

/// A state's integer, as a sign and a magnitude.
class Total {
public:
  /// Passes on the carries that merging has left in the digits.
  explicit Total(std::span<const int64_t> words) {
    int64_t carry = 0;
    for (int64_t word : words) {
      int64_t low = static_cast<uint32_t>(word) + carry;
      digits.push_back(static_cast<uint32_t>(low));
      carry = (word >> kDigitBits) + (low >> kDigitBits);
    }
    digits.push_back(static_cast<uint32_t>(carry));
    isBelowZero = carry < 0;
    // Negating keeps the lowest bit that is set, and inverts those above it.
    bool isAbove = false;
    if (isBelowZero)
      for (uint32_t &digit : digits)
        digit = std::exchange(isAbove, isAbove || digit != 0) ? ~digit : -digit;
    while (!digits.empty() && digits.back() == 0)
      digits.pop_back();
  }

  bool isZero() const { return digits.empty(); }
  bool isNegative() const { return isBelowZero; }
  /// These two need a total that isn't zero.
  int getWidth() const {
    return static_cast<int>(digits.size()) * kDigitBits -
           std::countl_zero(digits.back());
  }
  int countTrailingZeros() const {
    auto digit = std::ranges::find_if(digits, std::identity());
    return static_cast<int>(digit - digits.begin()) * kDigitBits +
           std::countr_zero(*digit);
  }
  /// Of a place under the width. There are zeros below place 0.
  bool getBit(int place) const {
    return place >= 0 && (digits[place / kDigitBits] >> place % kDigitBits & 1);
  }

private:
  std::vector<uint32_t> digits;
  bool isBelowZero = false;
};

/// The bits, without the sign, of `total` times 2 to the power of `unit`.
uint64_t roundMagnitude(const Total &total, int unit, Format format,
                        RoundingMode mode) {
  // The places, in the total, of the last bit of a subnormal and of the result.
  int least = format.getUnit() - unit;
  int last = std::max(total.getWidth() - 1 - format.fractionBits, least);
  uint64_t bits = 0;
  for (int place = total.getWidth() - 1; place >= last; --place)
    bits = bits << 1 | total.getBit(place);
  // The leading bit, and any carry out of the rounding, add to the exponent.
  bits += static_cast<uint64_t>(last - least) << format.fractionBits;

  int lowest = total.countTrailingZeros();
  if (mode == RoundingMode::ToNearestEven) {
    bits += total.getBit(last - 1) && (lowest < last - 1 || bits & 1);
    return std::min(bits, format.getInfinity());
  }
  if (mode ==
      (total.isNegative() ? RoundingMode::Downward : RoundingMode::Upward))
    return std::min(bits + (lowest < last), format.getInfinity());
  return std::min(bits, format.getInfinity() - 1);
}

uint64_t roundState(std::span<const int64_t> state, Format from, Format to,
                    const RoundOptions &options) {
  if (state[kNaN] || (state[kPlusInfinity] && state[kMinusInfinity]))
    return to.getInfinity() | to.getLeastNormal() >> 1;
  if (state[kPlusInfinity] || state[kMinusInfinity])
    return to.getInfinity() | (state[kMinusInfinity] ? to.getSign() : 0);
  Total total(state.subspan(kCounters));
  if (total.isZero()) {
    bool isDownward = options.mode == RoundingMode::Downward;
    return state[kNegative] && (!state[kPositive] || isDownward) ? to.getSign()
                                                                 : 0;
  }
  uint64_t bits = roundMagnitude(total, from.getUnit(), to, options.mode);
  if (options.flushToZero && bits < to.getLeastNormal())
    bits = 0;
  return bits | (total.isNegative() ? to.getSign() : 0);
}

int64_t countWords(ElementType type) {
  return type == ElementType::F16 ? 9 : type == ElementType::F64 ? 73 : 16;
}

std::string describe(const ExactSums &sums) {
  return toString(Layout::dense(sums.getType(), sums.getShape()));
}

/// A negative one comes of a collective that overflowed, or of other data.
Status checkCounters(const ExactSums &sums) {
  std::span<const int64_t> words = sums.getWords();
  size_t count = words.size() / countWords(sums.getType());
  for (size_t i = 0; i < kCounters * count; ++i)
    if (words[i] < 0)
      return invalid("expected a count in word ", i / count, " of state ",
                     i % count, ", got ", words[i]);
  return {};
}

} // namespace

Result<ExactSums> ExactSums::create(ElementType type,
                                    const HostTensor &states) {
  if (!isFloat(type))
    return invalid("expected terms of a float type, got ", toString(type));
  const std::vector<int64_t> &sizes = states.layout.sizes;
  if (states.layout.type != ElementType::I64 || sizes.empty() ||
      sizes[0] != countWords(type))
    return invalid("expected the states of ", toString(type),
                   " sums as i64, with ", countWords(type),
                   " words along the first axis, got ",
                   toString(states.layout));
  TILE_ASSIGN(HostTensor dense, makeDense(states));
  ExactSums sums;
  sums.type = type;
  sums.shape.assign(sizes.begin() + 1, sizes.end());
  try {
    sums.words.resize(dense.layout.getNumElements());
  } catch (const std::bad_alloc &) {
    return fail(ErrorCode::OutOfMemory,
                concat("out of host memory for the sums of ", describe(sums)));
  }
  std::ranges::copy(dense.bytes,
                    std::as_writable_bytes(sums.getWords()).begin());
  TILE_TRY(checkCounters(sums));
  return sums;
}

Status ExactSums::merge(const ExactSums &other) {
  if (other.type != type || other.shape != shape)
    return invalid("expected to merge sums of ", describe(*this), ", got ",
                   describe(other));
  TILE_TRY(checkCounters(*this));
  TILE_TRY(checkCounters(other));
  for (size_t i = 0; i < words.size(); ++i)
    if (int64_t sum = 0; __builtin_add_overflow(words[i], other.words[i], &sum))
      return invalid("a word of the merged sums would overflow; at most 2^31 "
                     "states can be merged");
  std::ranges::transform(words, other.words, words.begin(), std::plus());
  return {};
}

Result<HostTensor> ExactSums::round(const RoundOptions &options) const {
  ElementType to = options.type.value_or(type);
  int64_t width = getByteWidth(to);
  if (to != type && !(isFloat(to) && width > getByteWidth(type)))
    return invalid("expected to round to ", toString(type),
                   " or a wider float type, got ", toString(to));
  TILE_TRY(checkCounters(*this));
  TILE_ASSIGN(HostTensor result,
              HostTensor::allocate(Layout::dense(to, shape)));
  std::vector<int64_t> state(countWords(type));
  size_t count = words.size() / state.size();
  for (size_t i = 0; i < count; ++i) {
    for (size_t word = 0; word < state.size(); ++word)
      state[word] = words[word * count + i];
    uint64_t bits = roundState(state, Format(type), Format(to), options);
    std::memcpy(&result.bytes[i * width], &bits, width);
  }
  return result;
}

} // namespace tile::runtime
