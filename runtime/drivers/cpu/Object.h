//===- Object.h - Object code, linked into this process ---------*- C++ -*-===//

#ifndef TILE_RUNTIME_DRIVERS_CPU_OBJECT_H
#define TILE_RUNTIME_DRIVERS_CPU_OBJECT_H

#include "CpuDevice.h"

namespace tile::runtime::cpu {

/// Links a relocatable ELF object against the C library, and runs none of it.
Result<std::unique_ptr<Object>> loadObject(std::string_view bytes);

} // namespace tile::runtime::cpu

#endif // TILE_RUNTIME_DRIVERS_CPU_OBJECT_H
