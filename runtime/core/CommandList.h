//===- CommandList.h - Launches, as a driver's commands ---------*- C++ -*-===//

#ifndef TILE_RUNTIME_LIB_COMMANDLIST_H
#define TILE_RUNTIME_LIB_COMMANDLIST_H

#include "Driver.h"

namespace tile::runtime::detail {

/// It keeps its memory when it is cleared, so a launch that is no larger than
/// an earlier one allocates nothing here.
class CommandList {
public:
  void clear() { count = 0; }
  /// `scratch` has a range for each of the plan's scratch buffers.
  void append(const LaunchState &launch, std::span<const Driver::Range> scratch,
              Driver::Memory *prints = nullptr,
              const std::stop_token &stop = {});
  std::span<Driver::Command> get() { return {commands.data(), count}; }

private:
  std::vector<Driver::Command> commands;
  size_t count = 0;
};

} // namespace tile::runtime::detail

#endif // TILE_RUNTIME_LIB_COMMANDLIST_H
