//===- Workload.cpp - A case's data, and the check of its result ----------===//

#include "Workload.h"
#include "Elements.h"
#include "Expected.h"
#include "Parallel.h"
#include "tile/Runtime/Support.h"

#include <charconv>
#include <cmath>
#include <cstring>
#include <numbers>

using namespace tile::runtime;

namespace tile::bench {

uint64_t getRandomBits(uint64_t seed, uint64_t index) {
  // SplitMix64, which can start anywhere, so threads can share the sequence.
  uint64_t bits = ((seed << 40) + index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

/// Each element is one of `values`, at the index that `choose` makes of random
/// bits. Encoding them once is several times faster than encoding each element.
template <typename Choose>
static void fill(HostTensor &tensor, uint64_t seed,
                 std::span<const double> values, const Choose &choose) {
  withWord(tensor.layout.type, [&]<typename Word>(Word) {
    std::vector<Word> words;
    for (double value : values)
      words.push_back(encodeElement(tensor.layout.type, value));
    std::byte *first = &tensor.bytes[tensor.layout.offset * sizeof(Word)];
    forEachPiece(tensor.layout.getNumElements(), 1 << 18,
                 [=, table = words.data()](int64_t begin, int64_t end) {
                   for (int64_t i = begin; i < end; ++i)
                     std::memcpy(first + i * sizeof(Word),
                                 &table[choose(getRandomBits(seed, i))],
                                 sizeof(Word));
                 });
  });
}

/// Small integers, which every type holds. Their partial sums stay far below
/// 2^24, so any order is exact, and a check needs no tolerance in which a
/// dropped element could hide.
static void fillForSum(HostTensor &tensor, uint64_t seed) {
  std::vector<double> values;
  for (int value = -63; value <= 63; ++value)
    values.push_back(value);
  fill(tensor, seed, values,
       [](uint64_t bits) { return (bits >> 32) * 127 >> 32; });
}

/// By Box and Muller's transform, so values near zero have all their bits too.
static double makeNormal(uint64_t bits) {
  double radius = (static_cast<double>(bits >> 32) + 1) * 0x1p-32;
  double turns = static_cast<uint32_t>(bits) * 0x1p-32;
  return std::sqrt(-2 * std::log(radius)) *
         std::cos(2 * std::numbers::pi * turns);
}

/// Any `f32` with an exponent from `lowest` to 100. Even 2^32 of these have a
/// finite sum, as their signs are random.
static double makeSpread(uint64_t bits, int lowest) {
  double fraction = static_cast<double>(bits & 0x7fffff) * 0x1p-23;
  return std::ldexp(bits >> 23 & 1 ? -1 - fraction : 1 + fraction,
                    lowest + static_cast<int>((bits >> 32) % (101 - lowest)));
}

static double makeTerm(Terms terms, uint64_t seed, int64_t index,
                       int64_t count) {
  if (terms == Terms::WideRange)
    return makeSpread(getRandomBits(seed, index), -126);
  if (int64_t half = count / 2;
      terms == Terms::Cancelling && index < 2 * half) {
    // A quarter are huge. Their partners draw the same bits.
    uint64_t bits = getRandomBits(~seed, index % half);
    if ((bits >> 24 & 3) == 0)
      return makeSpread(bits, 60) * (index < half ? 1 : -1);
  }
  return makeNormal(getRandomBits(seed, index));
}

template <typename Float>
static void fillForExactSum(HostTensor &tensor, uint64_t seed, Terms terms) {
  std::byte *first = &tensor.bytes[tensor.layout.offset * sizeof(Float)];
  int64_t count = tensor.layout.getNumElements();
  forEachPiece(count, 1 << 18, [=](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      auto term = static_cast<Float>(makeTerm(terms, seed, i, count));
      std::memcpy(first + i * sizeof(Float), &term, sizeof(Float));
    }
  });
}

/// A bell curve from -120 to 120, in whose thin tail ties are rare. It is then
/// scaled and shifted.
static void fillWithBell(HostTensor &tensor, uint64_t seed, double scale = 1,
                         double shift = 0) {
  std::vector<double> values;
  for (int total = 0; total <= 4 * 0xffff; ++total)
    values.push_back((total * 0x1p-16 - 2) * 60 * scale + shift);
  fill(tensor, seed, values, [](uint64_t bits) {
    return (bits & 0xffff) + (bits >> 16 & 0xffff) + (bits >> 32 & 0xffff) +
           (bits >> 48);
  });

  // Otherwise the largest byte would be among the first few.
  const Layout &layout = tensor.layout;
  int64_t count = layout.getNumElements();
  int64_t width = getByteWidth(layout.type);
  uint64_t peak = encodeElement(layout.type, 127 * scale + shift);
  std::memcpy(&tensor.bytes[(layout.offset + count - 1 - count / 1000) * width],
              &peak, width);
}

Result<HostTensor> makeInput(const Case &benchmark) {
  TILE_ASSIGN(HostTensor input, HostTensor::allocate(benchmark.getInput()));
  if (benchmark.reduction.isComposed())
    fillWithBell(input, benchmark.number, /*scale=*/0.05, /*shift=*/1);
  else if (benchmark.reduction.kind != "sum")
    fillWithBell(input, benchmark.number);
  else if (benchmark.terms == Terms::Integers)
    fillForSum(input, benchmark.number);
  else if (input.layout.type == ElementType::F32)
    fillForExactSum<float>(input, benchmark.number, benchmark.terms);
  else
    fillForExactSum<double>(input, benchmark.number, benchmark.terms);
  return input;
}

static std::string formatValue(double value) {
  std::array<char, 32> text;
  return {text.begin(), std::to_chars(text.begin(), text.end(), value).ptr};
}

static Status compare(const HostTensor &expected,
                      std::span<const std::byte> result, double relative,
                      double absolute) {
  if (result.size() != expected.bytes.size())
    return fail(ErrorCode::DeviceFailure,
                concat("wrong result: expected ",
                       countOf(std::ssize(expected.bytes), "byte"), ", got ",
                       result.size()));
  if (std::memcmp(result.data(), expected.bytes.data(), result.size()) == 0)
    return {};

  // The bits of right zeros may differ.
  ElementType type = expected.layout.type;
  int64_t width = getByteWidth(type);
  auto load = [&](std::span<const std::byte> bytes, int64_t index) {
    uint64_t bits = 0;
    std::memcpy(&bits, &bytes[index * width], width);
    return decodeElement(type, bits);
  };
  for (int64_t i = 0, count = expected.layout.getNumElements(); i < count;
       ++i) {
    double right = load(expected.bytes, i);
    double got = load(result, i);
    if (!(std::abs(got - right) <= relative * std::abs(right) + absolute))
      return fail(ErrorCode::DeviceFailure,
                  concat("wrong result at element ", i, ": expected ",
                         formatValue(right), ", got ", formatValue(got)));
  }
  return {};
}

Result<Workload> Workload::create(const Case &benchmark) {
  TILE_ASSIGN(HostTensor input, makeInput(benchmark));
  TILE_ASSIGN(HostTensor expected, computeExpected(benchmark, input));
  Workload workload{std::move(input), std::move(expected)};
  if (benchmark.reduction.isComposed())
    workload.relativeError =
        getByteWidth(benchmark.getResult().type) == 2 ? 0x1p-7 : 1e-3;
  // An element may be as near its mean as that is to being right.
  if (benchmark.reduction.kind == "layer_norm")
    workload.absoluteError = 1e-4;
  return workload;
}

Status Workload::check(std::span<const std::byte> result,
                       double tolerance) const {
  return compare(expected, result, relativeError + tolerance, absoluteError);
}

} // namespace tile::bench
