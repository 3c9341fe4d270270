//===- Call.h - A launch on memory that is anywhere -------------*- C++ -*-===//

#ifndef TILE_CAPI_CALL_H
#define TILE_CAPI_CALL_H

#include "tile/Runtime/Device.h"

namespace tile::capi {

/// Gathers the arguments of one launch, and moves those in host memory to the
/// device and back.
class Call {
public:
  explicit Call(runtime::Device device) : device(std::move(device)) {}

  void add(runtime::Argument argument) {
    arguments.push_back(std::move(argument));
  }
  /// The element at index zero is at `address`.
  runtime::Status addHost(uintptr_t address, runtime::Layout layout,
                          runtime::Parameter::Role role);
  std::span<const runtime::Argument> getArguments() const { return arguments; }

  /// It waits if it writes to host memory.
  runtime::Status run(const runtime::Executable &executable,
                      std::string_view entry, runtime::Grid grid = {1, 1, 1});

private:
  /// Host memory for which the launch has a buffer of the device's.
  struct Copy {
    size_t argument;
    std::span<const std::byte> bytes;
    bool isWritten;
  };

  runtime::Device device;
  std::vector<runtime::Argument> arguments;
  std::vector<Copy> copies;
  /// The inputs in host memory, by their places.
  std::vector<std::pair<size_t, runtime::HostView>> onHost;
};

} // namespace tile::capi

#endif // TILE_CAPI_CALL_H
