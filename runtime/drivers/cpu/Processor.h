//===- Processor.h - What this processor can do -----------------*- C++ -*-===//

#ifndef TILE_RUNTIME_DRIVERS_CPU_PROCESSOR_H
#define TILE_RUNTIME_DRIVERS_CPU_PROCESSOR_H

#include "tile/Runtime/DeviceInfo.h"

namespace tile::runtime::cpu {

/// `Unavailable` on a processor that is neither x86-64 nor AArch64. `core` is
/// for its name, and may be empty.
Result<DeviceInfo> describeProcessor(int64_t threads, const std::string &core);

} // namespace tile::runtime::cpu

#endif // TILE_RUNTIME_DRIVERS_CPU_PROCESSOR_H
