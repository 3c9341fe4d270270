//===- Offsets.cpp - The check of offsets in host memory ------------------===//

#include "tile/Runtime/LaunchPlan.h"
#include "tile/Runtime/Support.h"

#include <cstring>

namespace tile::runtime {

template <typename T>
static Status check(const HostView &view, int64_t rows) {
  const Layout &layout = view.layout;
  int64_t count = layout.sizes[0];
  auto read = [&](int64_t i, int64_t stride) {
    T offset = 0;
    std::memcpy(&offset, &view.bytes[(layout.offset + i * stride) * sizeof(T)],
                sizeof(T));
    return offset;
  };
  // A negative offset or step sets the sign, and this loop takes vectors.
  if (count > 0 && layout.strides[0] == 1) {
    using Bits = std::make_unsigned_t<T>;
    Bits signs = read(0, 1);
    for (int64_t i = 1; i < count; ++i)
      signs |= Bits(read(i, 1)) | (Bits(read(i, 1)) - Bits(read(i - 1, 1)));
    if (T(signs) >= 0 && read(count - 1, 1) <= rows)
      return {};
  }
  for (int64_t i = 0, before = 0; i < count; ++i) {
    int64_t offset = read(i, layout.strides[0]);
    if (offset < before || offset > rows)
      return invalid("expected offset ", i, " to be from ", before, " to ",
                     rows, ", got ", offset);
    before = offset;
  }
  return {};
}

Status LaunchPlan::checkOffsets(size_t argument, const HostView &view) const {
  for (const PlannedOffsets &own : offsets)
    if (own.argument == argument)
      TILE_TRY(view.layout.type == ElementType::I32
                   ? check<int32_t>(view, own.rows)
                   : check<int64_t>(view, own.rows));
  return {};
}

} // namespace tile::runtime
