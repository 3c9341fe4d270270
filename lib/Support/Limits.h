//===- Limits.h - Bounds that one pass promises another ---------*- C++ -*-===//

#ifndef TILE_LIB_SUPPORT_LIMITS_H
#define TILE_LIB_SUPPORT_LIMITS_H

#include <cstdint>

namespace tile {

/// The most loop trips that distribution adds to a thread's. Launch plans allow
/// for them when they check a device's limit.
constexpr int64_t kMaxAddedLoopTrips = 1024;

/// The longest chain of merges in a float sum. Longer loops nest, each level
/// with its own accumulator, and three levels reach `kMaxBatches`.
constexpr int64_t kLevelLength = 1000;
constexpr int64_t kMaxBatches = kLevelLength * kLevelLength * kLevelLength;

constexpr int64_t kCacheLineBytes = 64;
/// A GPU thread's widest load or store.
constexpr int64_t kVectorBytes = 16;
constexpr int64_t kMaxTileElements = 1 << 20;
/// The longest tile that stays one vector. The scheduler writes none longer.
constexpr int64_t kMaxVectorLanes = 256;

/// What a kernel's reductions use at a time, so that workgroup memory doesn't
/// limit how many workgroups are resident.
constexpr int64_t kExchangeBytes = 8 << 10;
constexpr int64_t kMaxCluster = 8;

/// The longest stride at which a CPU loads whole vectors, and drops lanes.
constexpr int64_t kMaxStep = 4;

} // namespace tile

#endif // TILE_LIB_SUPPORT_LIMITS_H
