//===- HostLaunch.cpp - Launches on copies of host data -------------------===//

#include "tile/Runtime/Device.h"
#include "tile/Runtime/Support.h"

namespace tile::runtime {

Result<HostLaunch> recordOnHostData(const Device &device,
                                    const Executable &executable,
                                    std::string_view name,
                                    std::span<const HostTensor> inputs,
                                    Grid grid) {
  TILE_ASSIGN(const Entry *entry, executable.getProgram().findEntry(name));
  std::vector<Argument> arguments;
  std::vector<DeviceTensor> outputs;
  for (const HostTensor &input : inputs) {
    // What doesn't suit its parameter goes through, for the planner to name.
    Parameter::Role role = arguments.size() < entry->parameters.size()
                               ? entry->parameters[arguments.size()].role
                               : Parameter::Role::Input;
    if (role == Parameter::Role::Scalar && input.layout.sizes.empty()) {
      TILE_ASSIGN(Scalar scalar, Scalar::of(input));
      arguments.emplace_back(scalar);
      continue;
    }
    TILE_ASSIGN(DeviceTensor tensor, device.upload(input));
    if (role == Parameter::Role::InOut)
      outputs.push_back(tensor);
    arguments.emplace_back(std::move(tensor));
  }

  TILE_ASSIGN(std::vector<Layout> layouts,
              executable.inferResults(name, arguments));
  for (Layout &layout : layouts) {
    TILE_ASSIGN(DeviceTensor result, device.allocate(std::move(layout)));
    outputs.push_back(result);
    arguments.emplace_back(std::move(result));
  }
  TILE_ASSIGN(Launch launch, executable.record(name, arguments, grid));
  return HostLaunch{std::move(launch), std::move(outputs)};
}

Result<std::vector<HostTensor>>
run(const Device &device, const Executable &executable, std::string_view name,
    std::span<const HostTensor> inputs, Grid grid) {
  TILE_ASSIGN(HostLaunch recorded,
              recordOnHostData(device, executable, name, inputs, grid));
  TILE_ASSIGN(Submission submission, device.submit(recorded.launch));
  TILE_TRY(submission.wait());
  std::vector<HostTensor> outputs;
  for (const DeviceTensor &output : recorded.outputs) {
    TILE_ASSIGN(HostTensor tensor, device.download(output));
    outputs.push_back(std::move(tensor));
  }
  return outputs;
}

} // namespace tile::runtime
