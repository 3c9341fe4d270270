//===- HostTensor.h - A tensor in host memory -------------------*- C++ -*-===//

#ifndef TILE_RUNTIME_HOSTTENSOR_H
#define TILE_RUNTIME_HOSTTENSOR_H

#include "tile/Runtime/Program.h"

namespace tile::runtime {

/// Where a tensor's elements lie in a buffer, counted in elements: the element
/// at `i` is at `offset + sum(i[d] * strides[d])`. Strides may be zero or
/// negative.
struct Layout {
  ElementType type = ElementType::F32;
  int64_t offset = 0;
  std::vector<int64_t> sizes;
  std::vector<int64_t> strides;

  /// Row-major, with no gaps.
  static Layout dense(ElementType type, std::vector<int64_t> sizes,
                      int64_t offset = 0);
  int64_t getNumElements() const;
};

/// A tensor and the little-endian bytes behind it. A scalar has rank 0.
struct HostTensor {
  Layout layout;
  std::vector<std::byte> bytes;
};

} // namespace tile::runtime

#endif // TILE_RUNTIME_HOSTTENSOR_H
