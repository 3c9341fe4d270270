//===- Limits.h - Bounds that one stage promises another --------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_SUPPORT_LIMITS_H
#define TILE_LIB_CONVERSION_SUPPORT_LIMITS_H

#include <cstdint>

namespace tile {

/// The most loop trips that distribution adds to a thread's. Launch plans allow
/// for them when they check a device's limit.
constexpr int64_t kMaxAddedLoopTrips = 1024;

} // namespace tile

#endif // TILE_LIB_CONVERSION_SUPPORT_LIMITS_H
