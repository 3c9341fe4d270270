//===- Call.cpp - A launch on memory that is anywhere ---------------------===//

#include "Call.h"

#include "tile/Runtime/Support.h"

using namespace tile::capi;
using namespace tile::runtime;

static bool overlap(std::span<const std::byte> a,
                    std::span<const std::byte> b) {
  std::less<> less;
  return !a.empty() && !b.empty() && less(a.data(), b.data() + b.size()) &&
         less(b.data(), a.data() + a.size());
}

Status Call::addHost(uintptr_t address, Layout layout, Parameter::Role role) {
  bool isWritten = role != Parameter::Role::Input;
  if (isWritten && device.getInfo().usesHostMemory)
    return device.adoptTensor(address, std::move(layout))
        .map([&](DeviceTensor tensor) { add(std::move(tensor)); });

  TILE_ASSIGN(HostView view, HostView::at(address, std::move(layout)));
  // The runtime only finds the overlaps of what it uses in place.
  if (!device.getInfo().usesHostMemory) {
    for (const Copy &other : copies)
      if ((isWritten || other.isWritten) && overlap(view.bytes, other.bytes))
        return invalid("it overlaps argument ", other.argument,
                       ", and one of them is written");
    copies.push_back({arguments.size(), view.bytes, isWritten});
  }
  TILE_ASSIGN(DeviceTensor tensor,
              isWritten ? device.allocate(view.layout) : device.borrow(view));
  // What lies between a result's elements comes back with them.
  if (role == Parameter::Role::InOut || (isWritten && !view.layout.isDense()))
    TILE_TRY(device.write(tensor.buffer, 0, view.bytes));
  onHost.emplace_back(arguments.size(), std::move(view));
  add(std::move(tensor));
  return {};
}

Status Call::run(const Executable &executable, std::string_view entry,
                 Grid grid) {
  TILE_ASSIGN(Launch launch, executable.record(entry, arguments, grid));
  for (const auto &[argument, view] : onHost)
    TILE_TRY(launch.getPlan().checkOffsets(argument, view));
  TILE_TRY(device.submit(launch));
  for (auto [argument, bytes, isWritten] : copies)
    if (isWritten)
      TILE_TRY(
          device.read(std::get<DeviceTensor>(arguments[argument]).buffer, 0,
                      {const_cast<std::byte *>(bytes.data()), bytes.size()}));
  return {};
}
