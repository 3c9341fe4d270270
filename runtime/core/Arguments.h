//===- Arguments.h - Checks of a launch's arguments -------------*- C++ -*-===//

#ifndef TILE_RUNTIME_LIB_ARGUMENTS_H
#define TILE_RUNTIME_LIB_ARGUMENTS_H

#include "tile/Runtime/LaunchPlan.h"

namespace tile::runtime {

/// The number of parameters that come before the results.
size_t getNumInputs(const Entry &entry);

/// Such as "argument 0 of 'f'" or "result 1 of 'f'".
std::string nameArgument(const Entry &entry, size_t index);

/// Checks that `arguments` suit the first `count` parameters, that each view
/// lies in its buffer and is aligned, that what is written may be, and that no
/// result overlaps anything.
Status checkArguments(const Entry &entry, size_t count,
                      std::span<const ArgumentInfo> arguments);

/// Where an argument lies, as `View` has it. A scalar's is empty.
struct Place {
  ByteRange range;
  const void *buffer = nullptr;
  const std::byte *address = nullptr;
  bool isReadOnly = false;
};

/// The part of `checkArguments` that depends on the buffers.
Status checkPlaces(const Entry &entry, std::span<const Place> places);

} // namespace tile::runtime

#endif // TILE_RUNTIME_LIB_ARGUMENTS_H
