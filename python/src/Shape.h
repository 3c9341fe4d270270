//===- Shape.h - An array's type, sizes and strides -------------*- C++ -*-===//

#ifndef TILE_PYTHON_SHAPE_H
#define TILE_PYTHON_SHAPE_H

#include "tile/Runtime/HostTensor.h"

namespace tile::python {

/// Unlike a `Layout` it has nothing on the heap, as every call makes one.
struct Shape {
  runtime::DataType type;
  size_t rank = 0;
  /// Strides are in elements. Both are zero from `rank` on.
  std::array<int64_t, runtime::kMaxRank> sizes = {}, strides = {};

  static Shape of(const runtime::Layout &layout, bool isUnsigned) {
    Shape shape = {{layout.type, isUnsigned}, layout.sizes.size()};
    for (size_t d = 0; d < shape.rank; ++d) {
      shape.sizes[d] = layout.sizes[d];
      shape.strides[d] = layout.strides[d];
    }
    return shape;
  }
  runtime::Layout toLayout() const {
    return {type.element,
            0,
            {sizes.data(), sizes.data() + rank},
            {strides.data(), strides.data() + rank}};
  }

  bool operator==(const Shape &) const = default;
};

} // namespace tile::python

#endif // TILE_PYTHON_SHAPE_H
