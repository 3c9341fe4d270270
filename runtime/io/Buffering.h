//===- Buffering.h - A tensor's elements, a few at a time -------*- C++ -*-===//

#ifndef TILE_RUNTIME_IO_BUFFERING_H
#define TILE_RUNTIME_IO_BUFFERING_H

#include "tile/Runtime/HostTensor.h"

#include <functional>

namespace tile::runtime {

/// Gives `visit` copies of all the elements, in row-major order, in bufferfuls
/// that are small enough to stay in the cache.
Status forEachBufferful(const HostView &view,
                        const std::function<void(std::span<std::byte>)> &visit);

} // namespace tile::runtime

#endif // TILE_RUNTIME_IO_BUFFERING_H
