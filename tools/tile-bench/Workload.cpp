//===- Workload.cpp - A case's data, and the check of its result ----------===//

#include "Workload.h"
#include "tile/Runtime/Floats.h"
#include "tile/Runtime/Support.h"

#include <cmath>
#include <cstring>
#include <random>

using namespace tile::runtime;

namespace tile::bench {

static double load(const HostTensor &tensor, int64_t index) {
  int64_t width = getByteWidth(tensor.layout.type);
  uint64_t bits = 0;
  std::memcpy(&bits, &tensor.bytes[(tensor.layout.offset + index) * width],
              width);
  if (isFloat(tensor.layout.type))
    return decodeFloat(tensor.layout.type, bits);
  int64_t unused = 64 - 8 * width;
  return static_cast<double>(static_cast<int64_t>(bits << unused) >> unused);
}

static void store(HostTensor &tensor, int64_t index, double value) {
  ElementType type = tensor.layout.type;
  uint64_t bits = isFloat(type)
                      ? encodeFloat(type, value)
                      : static_cast<uint64_t>(static_cast<int64_t>(value));
  int64_t width = getByteWidth(type);
  std::memcpy(&tensor.bytes[(tensor.layout.offset + index) * width], &bits,
              width);
}

Result<HostTensor> makeInput(const Case &benchmark) {
  TILE_ASSIGN(HostTensor input, HostTensor::allocate(benchmark.getInput()));
  bool isSum = benchmark.reduction.kind == "sum";
  int64_t count = input.layout.getNumElements();
  std::mt19937_64 random(benchmark.number);
  for (int64_t i = 0; i < count; ++i) {
    uint64_t bits = random();
    // Sums are of small integers, which every type holds. Their partial sums
    // stay far below 2^24, so any order is exact, and a check needs no
    // tolerance in which a dropped element could hide. Extrema get a bell
    // curve, in whose thin tail ties are rare.
    double bell = 0;
    for (int shift = 0; shift < 64; shift += 16)
      bell += static_cast<double>(bits >> shift & 0xffff) * 0x1p-16 - 0.5;
    store(input, i, isSum ? static_cast<double>(bits % 127) - 63 : bell * 60);
  }
  // Otherwise the largest byte would be among the first few.
  if (!isSum)
    store(input, count - 1 - count / 1000, 127);
  return input;
}

Status checkResult(const Case &benchmark, const HostTensor &input,
                   const HostTensor &result) {
  const tools::Reduction &reduction = benchmark.reduction;
  const std::vector<int64_t> &shape = reduction.shape;
  // How a step along each axis moves the output, and the position in it.
  std::vector<int64_t> outputStrides(shape.size());
  std::vector<int64_t> positionStrides(shape.size());
  int64_t numOutputs = 1;
  int64_t length = 1;
  for (size_t d = shape.size(); d-- > 0;) {
    if (reduction.isReduced(d))
      positionStrides[d] = std::exchange(length, length * shape[d]);
    else
      outputStrides[d] = std::exchange(numOutputs, numOutputs * shape[d]);
  }

  bool isSum = reduction.kind == "sum";
  bool isArg = reduction.kind == "argmax";
  std::vector<double> values(numOutputs, isSum ? 0.0 : -HUGE_VAL);
  std::vector<double> positions(isArg ? numOutputs : 0);
  std::vector<int64_t> index(shape.size());
  int64_t output = 0;
  int64_t position = 0;
  for (int64_t i = 0; i < numOutputs * length; ++i) {
    double value = load(input, i);
    if (isSum) {
      values[output] += value;
    } else if (value > values[output]) {
      values[output] = value;
      if (isArg)
        positions[output] = static_cast<double>(position);
    }
    for (size_t d = shape.size(); d-- > 0;) {
      int64_t step = index[d] + 1 < shape[d] ? 1 : -index[d];
      index[d] += step;
      output += step * outputStrides[d];
      position += step * positionStrides[d];
      if (step == 1)
        break;
    }
  }

  ElementType type = result.layout.type;
  for (int64_t i = 0; i < numOutputs; ++i) {
    double expected =
        isArg ? positions[i] : decodeFloat(type, encodeFloat(type, values[i]));
    if (double actual = load(result, i); actual != expected)
      return fail(ErrorCode::DeviceFailure,
                  concat("wrong result at element ", i, ": expected ",
                         std::to_string(expected), ", got ",
                         std::to_string(actual)));
  }
  return {};
}

} // namespace tile::bench
