//===- HostTensor.h - A tensor in host memory -------------------*- C++ -*-===//

#ifndef TILE_RUNTIME_HOSTTENSOR_H
#define TILE_RUNTIME_HOSTTENSOR_H

#include "tile/Runtime/Program.h"

#include <memory>

namespace tile::runtime {

/// Tile's integers have no sign, but files and text give them one.
struct DataType {
  ElementType element = ElementType::F32;
  bool isUnsigned = false;

  bool operator==(const DataType &) const = default;
};

std::string toString(DataType type);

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
  /// Exact for a layout that `getByteRange` accepts.
  int64_t getNumElements() const;
  /// Whether its elements follow one another in row-major order.
  bool isDense() const;

  bool operator==(const Layout &) const = default;
};

/// Such as "2x3xf32".
std::string toString(const Layout &layout);

struct ByteRange {
  int64_t begin = 0;
  int64_t end = 0;
};

/// The smallest range that holds every element, which is {0, 0} without any.
/// Refuses a layout that is malformed, starts before its buffer or overflows.
Result<ByteRange> getByteRange(const Layout &layout);

/// A tensor and the little-endian bytes behind it. A scalar has rank 0.
struct HostTensor {
  Layout layout;
  std::vector<std::byte> bytes;

  /// Zeros, in just enough bytes for `layout`.
  static Result<HostTensor> allocate(Layout layout);
};

/// A tensor over bytes that lie elsewhere, such as in a mapped file.
struct HostView {
  Layout layout;
  std::span<const std::byte> bytes;
  /// Keeps the bytes alive. If it is null, whoever made the view does.
  std::shared_ptr<const void> owner;

  /// A view that owns the tensor's bytes.
  static HostView of(HostTensor tensor);
  /// The view whose element at index zero is at `address`. The layout's offset
  /// is ignored.
  static Result<HostView> at(uintptr_t address, Layout layout);
};

/// A row-major copy, with no gaps and no offset.
Result<HostTensor> makeDense(const HostView &view);
Result<HostTensor> makeDense(const HostTensor &tensor);

} // namespace tile::runtime

#endif // TILE_RUNTIME_HOSTTENSOR_H
