//===- DeviceInfo.h - What a device can do ----------------------*- C++ -*-===//

#ifndef TILE_RUNTIME_DEVICEINFO_H
#define TILE_RUNTIME_DEVICEINFO_H

#include "tile/Runtime/Program.h"

#include <limits>

namespace tile::runtime {

struct DeviceInfo {
  /// What opens it, such as "vulkan:0".
  std::string id;
  /// The hardware, and the driver with its version.
  std::string name;
  /// The `Program::target` that it runs.
  std::string target;
  /// Whether it is emulated on the CPU, so that its timings say nothing about
  /// a GPU.
  bool isSoftware = false;
  /// Whether its buffers lie in host memory, so that `Device::wrap` works.
  bool usesHostMemory = false;

  std::set<Feature> features;
  /// 1 if it can't shuffle within full subgroups.
  int64_t subgroupSize = 1;
  /// Whether a module with shuffles can only be launched in workgroups that
  /// are a multiple of `subgroupSize`.
  bool needsWholeSubgroups = false;
  /// As `Module::computeCapability`.
  int64_t computeCapability = 0;
  /// On the CPU, the width that schedules are made for. 0 is that of the best
  /// instruction set.
  int64_t vectorBytes = 0;
  /// An estimate where the driver doesn't tell. On the CPU, its threads.
  int64_t multiprocessors = 1;
  /// 0 where the driver doesn't tell.
  int64_t lastLevelCacheBytes = 0;

  int64_t maxWorkgroupSize = 0;
  int64_t maxWorkgroupMemoryBytes = 0;
  std::array<int64_t, 3> maxGrid = {};
  int64_t maxBuffersPerKernel = 0;
  int64_t maxBindingBytes = 0;
  /// The loop trips that one thread may make, over all its loops, before the
  /// driver silently cuts them short.
  int64_t maxLoopTrips = std::numeric_limits<int64_t>::max();
};

} // namespace tile::runtime

#endif // TILE_RUNTIME_DEVICEINFO_H
