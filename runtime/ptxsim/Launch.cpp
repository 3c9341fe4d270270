//===- Launch.cpp - One run of a kernel -----------------------------------===//

#include "ptxsim/Launch.h"

#include "ptxsim/Text.h"

#include <bit>

namespace tile::ptxsim {

Dim3 delinearise(uint32_t index, const Dim3 &extents) {
  return {index % extents[0], index / extents[0] % extents[1],
          index / extents[0] / extents[1]};
}

static std::string describe(const Dim3 &values) {
  return concat("(", values[0], ", ", values[1], ", ", values[2], ")");
}

static std::string describe(uint32_t index, const Dim3 &extents) {
  return extents[1] == 1 && extents[2] == 1
             ? concat(index)
             : describe(delinearise(index, extents));
}

std::string Launch::describeThread(uint32_t block, unsigned thread) const {
  return concat("thread ", describe(thread, shape.block), " of block ",
                describe(block, shape.grid));
}

void Launch::report(FaultKind kind, const Instruction &instruction,
                    unsigned thread, const std::string &message) {
  if (!fault)
    fault = {kind,
             concat("kernel '", kernel.name, "', PTX line ", instruction.line,
                    ", ", describeThread(block, thread), ": ", message)};
}

static uint64_t getVolume(const Dim3 &extents) {
  return uint64_t(extents[0]) * extents[1] * extents[2];
}

Expected<void> checkShape(const Kernel &kernel, const Shape &shape,
                          const Options &options) {
  auto refuse = [&](const std::string &why) {
    return fail(FaultKind::InvalidArgument,
                concat("can't launch kernel '", kernel.name, "' on a grid of ",
                       describe(shape.grid), " with blocks of ",
                       describe(shape.block), ": ", why));
  };
  for (size_t i = 0; i < shape.grid.size(); ++i) {
    if (!shape.grid[i] || shape.grid[i] > kMaxGrid[i])
      return refuse(concat("the grid must be from 1 to ", describe(kMaxGrid)));
    if (!shape.block[i] || shape.block[i] > kMaxBlock[i])
      return refuse(concat("a block must be from 1 to ", describe(kMaxBlock)));
  }
  if (getVolume(shape.grid) > kMaxGrid[0])
    return refuse(
        concat("the simulator runs at most ", kMaxGrid[0], " blocks"));

  uint64_t maxThreads = kMaxThreadsPerBlock;
  if (kernel.maxThreads)
    maxThreads = std::min(maxThreads, getVolume(*kernel.maxThreads));
  if (getVolume(shape.block) > maxThreads)
    return refuse(concat("it allows at most ", maxThreads, " threads"));
  if (kernel.requiredThreads && *kernel.requiredThreads != shape.block)
    return refuse(
        concat("it requires blocks of ", describe(*kernel.requiredThreads)));
  if (shape.grid[0] % kernel.clusterSize != 0)
    return refuse(concat("it requires whole clusters of ", kernel.clusterSize));
  uint64_t sharedBytes = kernel.sharedBytes + shape.dynamicSharedBytes;
  uint64_t limit = kDefaultSharedBytes;
  if (shape.allowedSharedBytes && kernel.sharedBytes <= limit)
    limit = std::min<uint64_t>(kernel.sharedBytes + *shape.allowedSharedBytes,
                               options.getMaxSharedBytes());
  if (sharedBytes > limit)
    return refuse(concat("it needs ", sharedBytes,
                         " bytes of shared memory; the limit is ", limit));
  return {};
}

uint32_t permute(uint32_t position, uint32_t count, uint64_t seed) {
  if (!seed)
    return position;
  // Every step is a bijection on `bits` bits. Repeating the whole until the
  // value is in range makes one on the range, with no table.
  constexpr uint64_t kOdd = 0x9e3779b97f4a7c15;
  unsigned bits = std::bit_width(count);
  uint64_t mask = (1ULL << bits) - 1;
  uint64_t value = position;
  do {
    uint64_t key = seed;
    for (int round = 0; round < 3; ++round) {
      key = (key ^ key >> 29) * kOdd + 1;
      value = (value * (key >> 40 | 1) + (key >> 20)) & mask;
      value ^= value >> (bits / 2 + 1);
    }
  } while (value >= count);
  return value;
}

} // namespace tile::ptxsim
