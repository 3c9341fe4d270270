//===- Probe.h - A trial of a device's float arithmetic ---------*- C++ -*-===//

#ifndef TILE_RUNTIME_LIB_PROBE_H
#define TILE_RUNTIME_LIB_PROBE_H

#include "Driver.h"

namespace tile::runtime {

/// Refuses a Vulkan or WebGPU device whose `f32` sums or products lose NaN,
/// infinities or -0, or don't round to nearest. Both APIs allow that, and
/// Tile's kernels rely on the device for it. Nothing may be in flight.
Status probeArithmetic(Driver &driver);

} // namespace tile::runtime

#endif // TILE_RUNTIME_LIB_PROBE_H
