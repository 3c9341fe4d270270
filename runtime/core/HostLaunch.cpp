//===- HostLaunch.cpp - Launches on host data -----------------------------===//

#include "tile/Runtime/Device.h"
#include "tile/Runtime/Support.h"

namespace tile::runtime {

static Result<Buffer> makeBuffer(const Device &device, const HostView &input,
                                 bool mayStay) {
  const DeviceInfo &info = device.getInfo();
  auto address = reinterpret_cast<uintptr_t>(input.bytes.data());
  if (mayStay && info.usesHostMemory &&
      address % getByteWidth(input.layout.type) == 0)
    return device.wrapReadOnly(input.bytes, input.owner);
  if (mayStay && std::ssize(input.bytes) > info.maxBindingBytes)
    return device.page(input.bytes, input.owner);
  Result<Buffer> buffer = device.allocate(std::ssize(input.bytes));
  if (!buffer && mayStay && buffer.error().code == ErrorCode::OutOfMemory)
    return device.page(input.bytes, input.owner);
  if (buffer)
    TILE_TRY(device.write(*buffer, 0, input.bytes));
  return buffer;
}

Result<DeviceTensor> Device::borrow(const HostView &view) const {
  TILE_ASSIGN(Buffer buffer, makeBuffer(*this, view, /*mayStay=*/true));
  return DeviceTensor{std::move(buffer), view.layout};
}

static Result<HostLaunch> record(const Device &device,
                                 const Executable &executable,
                                 std::string_view name,
                                 std::span<const HostView> inputs, Grid grid,
                                 bool inPlace) {
  TILE_ASSIGN(const Entry *entry, executable.getProgram().findEntry(name));
  std::vector<Argument> arguments;
  std::vector<DeviceTensor> outputs;
  for (const HostView &input : inputs) {
    // What doesn't suit its parameter goes through, for the planner to name.
    Parameter::Role role = arguments.size() < entry->parameters.size()
                               ? entry->parameters[arguments.size()].role
                               : Parameter::Role::Input;
    if (role == Parameter::Role::Scalar && input.layout.sizes.empty()) {
      TILE_ASSIGN(Scalar scalar, makeDense(input).and_then(Scalar::of));
      arguments.emplace_back(scalar);
      continue;
    }
    TILE_ASSIGN(
        Buffer buffer,
        makeBuffer(device, input, inPlace && role == Parameter::Role::Input));
    DeviceTensor tensor = {std::move(buffer), input.layout};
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
  for (size_t i = 0; i < inputs.size(); ++i)
    TILE_TRY(launch.getPlan().checkOffsets(i, inputs[i]));
  return HostLaunch{std::move(launch), std::move(outputs)};
}

static std::vector<HostView> borrow(std::span<const HostTensor> tensors) {
  std::vector<HostView> views;
  for (const HostTensor &tensor : tensors)
    views.push_back({tensor.layout, tensor.bytes});
  return views;
}

Result<HostLaunch> recordOnHostData(const Device &device,
                                    const Executable &executable,
                                    std::string_view name,
                                    std::span<const HostTensor> inputs,
                                    Grid grid) {
  return record(device, executable, name, borrow(inputs), grid,
                /*inPlace=*/false);
}

Result<HostLaunch> recordInPlace(const Device &device,
                                 const Executable &executable,
                                 std::string_view name,
                                 std::span<const HostView> inputs, Grid grid) {
  return record(device, executable, name, inputs, grid, /*inPlace=*/true);
}

Result<std::vector<HostTensor>>
run(const Device &device, const Executable &executable, std::string_view name,
    std::span<const HostTensor> inputs, Grid grid, Printout *printout) {
  TILE_ASSIGN(HostLaunch recorded,
              recordInPlace(device, executable, name, borrow(inputs), grid));
  TILE_ASSIGN(Submission submission, device.submit(recorded.launch));
  TILE_ASSIGN(SubmissionReport report, submission.wait());
  if (printout)
    *printout = std::move(report.printout);
  std::vector<HostTensor> outputs;
  for (const DeviceTensor &output : recorded.outputs) {
    TILE_ASSIGN(HostTensor tensor, device.download(output));
    outputs.push_back(std::move(tensor));
  }
  return outputs;
}

} // namespace tile::runtime
