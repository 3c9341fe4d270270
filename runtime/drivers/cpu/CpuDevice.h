//===- CpuDevice.h - The cpu device, with no LLVM ---------------*- C++ -*-===//

#ifndef TILE_RUNTIME_DRIVERS_CPU_CPUDEVICE_H
#define TILE_RUNTIME_DRIVERS_CPU_CPUDEVICE_H

#include "tile/Runtime/Program.h"

#include <memory>

namespace tile::runtime::cpu {

/// A module's code, in this process.
struct Object {
  virtual ~Object() = default;
  /// The global function of that name.
  virtual Result<CpuKernel *> find(const std::string &name) const = 0;
};

/// What LLVM does for the device.
struct Loader {
  Result<std::unique_ptr<Object>> (*load)(std::string_view bytes);
  /// Such as "znver3".
  std::string (*nameCore)();
};

/// Makes `cpu` available. Until a call gives a loader, it only runs kernels
/// that the application was linked with.
void registerDevice(const Loader *loader = nullptr);

} // namespace tile::runtime::cpu

#endif // TILE_RUNTIME_DRIVERS_CPU_CPUDEVICE_H
