//===- Workload.cpp - A case's data, and the check of its result ----------===//

#include "Workload.h"
#include "tile/Runtime/Floats.h"
#include "tile/Runtime/Support.h"

#include <cstring>

using namespace tile::runtime;

namespace tile::bench {

static constexpr int kLargest = 127;

/// Small integers, which every type holds. Their partial sums stay far below
/// 2^24, so any order is exact. They lie on a bell curve, in whose thin tail
/// ties are rare.
static int getElement(uint64_t index) {
  uint64_t bits = (index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  int total = 0;
  for (int part = 0; part < 8; ++part)
    total += static_cast<int>(bits >> (24 + 5 * part) & 31);
  return total - 4 * 31;
}

static uint64_t encode(ElementType type, int64_t value) {
  return isFloat(type) ? encodeFloat(type, static_cast<double>(value))
                       : static_cast<uint64_t>(value);
}

Result<HostTensor> makeInput(const Case &benchmark) {
  TILE_ASSIGN(HostTensor input, HostTensor::allocate(benchmark.getInput()));
  int64_t width = getByteWidth(input.layout.type);
  std::vector<uint64_t> encodings;
  for (int value = -kLargest; value <= kLargest; ++value)
    encodings.push_back(encode(input.layout.type, value));
  for (int64_t i = 0, count = input.layout.getNumElements(); i < count; ++i)
    std::memcpy(&input.bytes[(benchmark.offset + i) * width],
                &encodings[getElement(i) + kLargest], width);
  return input;
}

namespace {
struct Line {
  int64_t count = 0, sum = 0, max = -kLargest, argmax = 0;
};
} // namespace

static std::vector<Line> reduceLines(const Case &benchmark) {
  const std::vector<int64_t> &shape = benchmark.reduction.shape;
  std::vector<int64_t> steps(shape.size()), place(shape.size());
  int64_t numLines = 1;
  for (size_t d = shape.size(); d-- > 0;)
    if (!benchmark.reduction.isReduced(d))
      steps[d] = std::exchange(numLines, numLines * shape[d]);

  std::vector<Line> lines(numLines);
  int64_t count = benchmark.getInput().getNumElements();
  for (int64_t i = 0, at = 0; i < count; ++i) {
    Line &line = lines[at];
    int element = getElement(i);
    line.sum += element;
    if (element > line.max) {
      line.max = element;
      line.argmax = line.count;
    }
    ++line.count;
    for (size_t d = shape.size(); d-- > 0; place[d] = 0) {
      at += steps[d];
      if (++place[d] < shape[d])
        break;
      at -= steps[d] * shape[d];
    }
  }
  return lines;
}

Status checkResult(const Case &benchmark, const HostTensor &result) {
  const std::string &kind = benchmark.reduction.kind;
  ElementType type = result.layout.type;
  int64_t width = getByteWidth(type), index = 0;
  for (const Line &line : reduceLines(benchmark)) {
    int64_t right = kind == "sum"   ? line.sum
                    : kind == "max" ? line.max
                                    : line.argmax;
    uint64_t bits = encode(type, right);
    if (std::memcmp(&result.bytes[index * width], &bits, width) != 0)
      return fail(
          ErrorCode::DeviceFailure,
          concat("wrong result at element ", index, ": expected ", right));
    ++index;
  }
  return {};
}

} // namespace tile::bench
