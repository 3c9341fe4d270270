//===- Measure.h - Timing an entry on a device ------------------*- C++ -*-===//

#ifndef TILE_TOOLS_TILE_BENCH_MEASURE_H
#define TILE_TOOLS_TILE_BENCH_MEASURE_H

#include "tile/Runtime/Device.h"

#include <functional>

namespace tile::bench {

/// Copies of an input and a result. Launches take them in turn, so that each
/// finds its data gone from the last-level cache.
struct Rotation {
  static runtime::Result<Rotation> create(const runtime::Device &device,
                                          const runtime::HostTensor &input,
                                          const runtime::Layout &result);

  std::vector<std::array<runtime::DeviceTensor, 2>> copies;
  /// Whether all of them together are too small to overflow the cache.
  bool fitsInCache = false;
};

struct Measurement {
  /// The median time of one launch, by the device's clock.
  double seconds;
  runtime::LaunchPlan plan;
};

using Checker = std::function<runtime::Status(const runtime::HostTensor &)>;

/// Checks the result of the program's only entry, warms up, and then times it.
runtime::Result<Measurement> measure(const runtime::Device &device,
                                     runtime::Program program,
                                     runtime::Grid grid,
                                     const Rotation &rotation,
                                     const Checker &check, unsigned samples);

} // namespace tile::bench

#endif // TILE_TOOLS_TILE_BENCH_MEASURE_H
