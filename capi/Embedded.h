//===- Embedded.h - Programs within an application's binary -----*- C++ -*-===//

#ifndef TILE_CAPI_EMBEDDED_H
#define TILE_CAPI_EMBEDDED_H

#include "tile/Runtime/Device.h"
#include "tile/Runtime/Fork.h"

#include <map>

namespace tile::capi {

/// Loads each on its first use with one device. Any thread may use it.
class EmbeddedPrograms {
public:
  /// `kernels` is null, or has the address of each of the program's.
  runtime::Result<runtime::Executable>
  load(const runtime::Device &device, std::string_view file,
       runtime::CpuKernel *const *kernels = nullptr);

private:
  runtime::ForkSafeMutex mutex;
  /// By address and checksum, as another may come to lie where one was.
  std::map<std::pair<uintptr_t, std::string>, runtime::Executable> loaded;
};

} // namespace tile::capi

#endif // TILE_CAPI_EMBEDDED_H
