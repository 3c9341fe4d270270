//===- PrintBuffer.h - What a kernel printed, from its buffer ---*- C++ -*-===//

#ifndef TILE_RUNTIME_LIB_PRINTBUFFER_H
#define TILE_RUNTIME_LIB_PRINTBUFFER_H

#include "Driver.h"

namespace tile::runtime::detail {

/// An empty buffer for one run of `entry`, which prints.
Result<std::unique_ptr<Driver::Memory>> createPrintBuffer(Driver &driver,
                                                          const Entry &entry);

/// Adds what that run printed to `printout`.
Status readPrintBuffer(Driver &driver, Driver::Memory &buffer,
                       const Entry &entry, Printout &printout);

} // namespace tile::runtime::detail

#endif // TILE_RUNTIME_LIB_PRINTBUFFER_H
