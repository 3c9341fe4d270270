//===- Buffering.cpp - A tensor's elements, a few at a time ---------------===//

#include "Buffering.h"
#include "tile/Runtime/Support.h"

#include <algorithm>

namespace tile::runtime {

static constexpr int64_t kBufferBytes = 1 << 20;

Status
forEachBufferful(const HostView &view,
                 const std::function<void(std::span<std::byte>)> &visit) {
  const Layout &layout = view.layout;
  TILE_TRY(getByteRange(layout));
  if (layout.getNumElements() <= kBufferBytes / getByteWidth(layout.type)) {
    TILE_ASSIGN(HostTensor bufferful, makeDense(view));
    visit(bufferful.bytes);
    return {};
  }
  size_t outer = std::ranges::find_if(layout.sizes,
                                      [](int64_t size) { return size > 1; }) -
                 layout.sizes.begin();
  HostView half = {layout, view.bytes};
  half.layout.sizes[outer] /= 2;
  TILE_TRY(forEachBufferful(half, visit));
  half.layout.offset += half.layout.sizes[outer] * layout.strides[outer];
  half.layout.sizes[outer] = layout.sizes[outer] - half.layout.sizes[outer];
  return forEachBufferful(half, visit);
}

} // namespace tile::runtime
