//===- Measure.h - Timing a compiled program on a device --------*- C++ -*-===//

#ifndef TILE_TOOLS_TILE_BENCH_MEASURE_H
#define TILE_TOOLS_TILE_BENCH_MEASURE_H

#include "Method.h"
#include "Workload.h"
#include "tile/Runtime/Device.h"

namespace tile::bench {

/// Whether it is `cpu`, and not a GPU or an imitation of one.
bool isHost(const runtime::DeviceInfo &device);

/// What the `Copies` on this device must overflow.
int64_t getCacheBytes(const runtime::DeviceInfo &device);

/// The `Copies` of an input and its results.
struct Rotation {
  static runtime::Result<Rotation> create(const runtime::Device &device,
                                          const runtime::HostTensor &input,
                                          const runtime::Layout &result,
                                          int64_t numResults = 1);

  /// Each is the input, and then the results.
  std::vector<std::vector<runtime::DeviceTensor>> copies;
  bool fitsInCache = false;
};

/// Gets the bytes of the results, one after another.
using Checker = std::function<runtime::Status(std::span<const std::byte>)>;

/// Checks the result of the program's only entry, warms up, and then times it.
/// On the host that is by the caller's clock, with a wait for each launch.
runtime::Result<Measurement> measure(const runtime::Device &device,
                                     runtime::Program program,
                                     runtime::Grid grid,
                                     const Rotation &rotation,
                                     const Checker &check, unsigned samples);

/// What `device` would launch for the case.
runtime::Result<runtime::LaunchPlan>
planCase(const Case &benchmark, const runtime::Program &program,
         const runtime::DeviceInfo &device);

/// Measures programs on their cases' data. It keeps the last case's data, so
/// that several programs for one case share it.
class CaseTimer {
public:
  CaseTimer(runtime::Device device, unsigned samples)
      : device(std::move(device)), samples(samples) {}

  runtime::Result<Measurement> measure(const Case &benchmark,
                                       runtime::Program program);

private:
  struct Resident {
    int number;
    Workload workload;
    Rotation rotation;
  };

  runtime::Device device;
  unsigned samples;
  std::optional<Resident> resident;
};

} // namespace tile::bench

#endif // TILE_TOOLS_TILE_BENCH_MEASURE_H
