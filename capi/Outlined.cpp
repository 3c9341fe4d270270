//===- Outlined.cpp - What the code of --tile-outline calls ---------------===//

#include "Outlined.h"

#include "Call.h"
#include "Handles.h"

#include <atomic>

using namespace tile::capi;
using namespace tile::runtime;

struct TileResident {
  DeviceTensor tensor;
  std::atomic<int64_t> owners = 1;
};

namespace {

struct HostArgument {
  uintptr_t address;
  Layout layout;
};

struct Output {
  Layout layout;
  std::optional<uintptr_t> address = {};
  std::unique_ptr<TileResident> resident = {};
};

} // namespace

struct TileCall {
  const char *deviceName;
  Status status = {};
  std::vector<std::variant<Argument, HostArgument>> inputs = {};
  std::vector<Output> outputs = {};
  const TileDevice *device = nullptr;
  std::optional<Executable> executable = {};
  std::optional<Call> launch = {};
};

/// Does `step` unless an earlier one failed. A null call had no memory.
template <typename Step>
static void attempt(TileCall *call, const Step &step) {
  if (!call || !call->status)
    return;
  TileError *error = guard({}, [&]() -> Status {
    if constexpr (std::is_void_v<decltype(step())>)
      return step(), Status();
    else
      return step();
  });
  if (error)
    call->status = tl::make_unexpected(
        error == getOutOfMemory() ? error->value : std::move(error->value));
  tileErrorDestroy(error);
}

/// They are never closed, as a driver may be gone by the time that a static is
/// destroyed.
static Result<const TileDevice *> findDevice(std::string_view name) {
  static ForkSafeMutex mutex;
  static auto &open =
      *new std::map<std::string, std::unique_ptr<TileDevice>, std::less<>>;
  std::scoped_lock lock(mutex);
  if (auto known = open.find(name); known != open.end())
    return known->second.get();
  TILE_ASSIGN(Device device, Device::open(name));
  return open.emplace(name, new TileDevice{std::move(device)})
      .first->second.get();
}

TileCall *tileCallBegin(const char *device) {
  return new (std::nothrow) TileCall{device};
}

void tileCallAddHost(TileCall *call, int64_t type, int64_t base,
                     int64_t offset) {
  attempt(call, [&] {
    auto element = static_cast<ElementType>(type);
    call->inputs.emplace_back(HostArgument{
        static_cast<uintptr_t>(base + offset * getByteWidth(element)),
        {element}});
  });
}

void tileCallAddAxis(TileCall *call, int64_t size, int64_t stride) {
  attempt(call, [&] {
    Layout &layout = std::get<HostArgument>(call->inputs.back()).layout;
    layout.sizes.push_back(size);
    layout.strides.push_back(stride);
  });
}

void tileCallAddScalar(TileCall *call, int64_t type, int64_t bits) {
  attempt(call, [&] {
    call->inputs.emplace_back(
        Scalar{static_cast<ElementType>(type), static_cast<uint64_t>(bits)});
  });
}

void tileCallAddResident(TileCall *call, const TileResident *tensor) {
  attempt(call, [&] { call->inputs.emplace_back(tensor->tensor); });
}

/// A dense copy, which later writes to the host's memory don't reach.
static Result<DeviceTensor> upload(const Device &device,
                                   const HostArgument &host) {
  TILE_ASSIGN(HostView view, HostView::at(host.address, host.layout));
  if (!view.layout.isDense()) {
    TILE_ASSIGN(HostTensor dense, makeDense(view));
    return device.upload(dense);
  }
  TILE_ASSIGN(DeviceTensor tensor, device.allocate(view.layout));
  TILE_TRY(device.write(tensor.buffer, 0, view.bytes));
  return tensor;
}

static Status prepareMove(TileCall &call) {
  const auto *host = std::get_if<HostArgument>(&call.inputs.front());
  TILE_ASSIGN(DeviceTensor tensor,
              host
                  ? upload(call.device->value, *host)
                  : std::get<DeviceTensor>(std::get<Argument>(call.inputs[0])));
  call.outputs.push_back({.layout = tensor.layout,
                          .resident = std::make_unique<TileResident>(tensor)});
  return {};
}

static Status finishMove(TileCall &call) {
  const Output &output = call.outputs[0];
  if (!output.address)
    return {};
  TILE_ASSIGN(HostView view, HostView::at(*output.address, output.layout));
  return call.device->value.read(
      output.resident->tensor.buffer, 0,
      {const_cast<std::byte *>(view.bytes.data()), view.bytes.size()});
}

static std::string_view getEntry(const TileCall &call) {
  return call.executable->getProgram().entries.front().name;
}

void tileCallPrepare(TileCall *call, const char *program, int64_t size) {
  attempt(call, [&]() -> Status {
    TILE_ASSIGN(call->device, findDevice(call->deviceName));
    if (!program)
      return prepareMove(*call);
    const Device &device = call->device->value;
    TILE_ASSIGN(call->executable,
                call->device->programs.load(
                    device, {program, static_cast<size_t>(size)}));
    Call &launch = call->launch.emplace(device);
    for (auto &input : call->inputs) {
      if (auto *host = std::get_if<HostArgument>(&input))
        TILE_TRY(launch.addHost(host->address, std::move(host->layout),
                                Parameter::Role::Input));
      else
        launch.add(std::move(std::get<Argument>(input)));
    }
    TILE_ASSIGN(auto layouts, call->executable->inferResults(
                                  getEntry(*call), launch.getArguments()));
    for (Layout &layout : layouts)
      call->outputs.push_back({std::move(layout)});
    return {};
  });
}

int64_t tileCallGetExtent(TileCall *call, int64_t result, int64_t axis) {
  return call && call->status ? call->outputs[result].layout.sizes[axis] : 0;
}

void tileCallPlace(TileCall *call, int64_t result, int64_t address) {
  attempt(call, [&] { call->outputs[result].address = address; });
}

const char *tileCallRun(TileCall *call) {
  attempt(call, [&]() -> Status {
    if (!call->launch)
      return finishMove(*call);
    Call &launch = *call->launch;
    for (Output &output : call->outputs) {
      if (output.address) {
        TILE_TRY(launch.addHost(*output.address, output.layout,
                                Parameter::Role::Result));
      } else {
        TILE_ASSIGN(DeviceTensor tensor,
                    call->device->value.allocate(output.layout));
        launch.add(std::move(tensor));
      }
      output.resident = std::make_unique<TileResident>(
          std::get<DeviceTensor>(launch.getArguments().back()));
    }
    return launch.run(*call->executable, getEntry(*call));
  });
  return !call          ? tileErrorGetMessage(getOutOfMemory())
         : call->status ? nullptr
                        : call->status.error().message.c_str();
}

TileResident *tileCallKeep(TileCall *call, int64_t result) {
  return call->outputs[result].resident.release();
}

void tileCallEnd(TileCall *call) { delete call; }

int64_t tileResidentGetExtent(const TileResident *tensor, int64_t axis) {
  return tensor->tensor.layout.sizes[axis];
}

TileResident *tileResidentShare(TileResident *tensor) {
  ++tensor->owners;
  return tensor;
}

void tileResidentRelease(TileResident *tensor) {
  if (--tensor->owners == 0)
    delete tensor;
}
