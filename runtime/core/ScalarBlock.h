//===- ScalarBlock.h - A kernel's scalars, as a uniform block ---*- C++ -*-===//

#ifndef TILE_RUNTIME_LIB_SCALARBLOCK_H
#define TILE_RUNTIME_LIB_SCALARBLOCK_H

#include "tile/Runtime/Support.h"

#include <cstring>
#include <numeric>
#include <span>

namespace tile::runtime {

/// The most that Vulkan or WebGPU may ask a uniform block to be aligned to.
constexpr int64_t kUniformAlignment = 256;

/// With its padding, and 0 without scalars.
inline int64_t getScalarBlockBytes(std::span<const uint32_t> scalarBits) {
  return alignTo(
      std::accumulate(scalarBits.begin(), scalarBits.end(), int64_t{0}) / 8,
      16);
}

inline void writeScalarBlock(std::span<const uint32_t> scalarBits,
                             std::span<const int64_t> scalars,
                             std::byte *block) {
  for (size_t i = 0; i < scalars.size(); ++i) {
    std::memcpy(block, &scalars[i], scalarBits[i] / 8);
    block += scalarBits[i] / 8;
  }
}

} // namespace tile::runtime

#endif // TILE_RUNTIME_LIB_SCALARBLOCK_H
