//===- Device.cpp - Buffers, launches and submissions ---------------------===//

#include "Queue.h"
#include "tile/Runtime/Support.h"

#include <algorithm>

namespace tile::runtime {

int64_t Buffer::getSize() const { return state->bytes; }

const LaunchPlan &Launch::getPlan() const { return state->plan; }

Result<SubmissionReport> Submission::wait() const { return queue->wait(state); }

const Program &Executable::getProgram() const { return state->loaded->program; }

Result<std::vector<ArgumentInfo>>
Executable::describe(std::span<const Argument> arguments) const {
  std::vector<ArgumentInfo> infos;
  infos.reserve(arguments.size());
  for (const Argument &argument : arguments) {
    const auto *tensor = std::get_if<DeviceTensor>(&argument);
    if (!tensor) {
      infos.emplace_back(std::get<Scalar>(argument));
      continue;
    }
    const detail::BufferState *buffer = tensor->buffer.state.get();
    if (buffer->queueId != state->queue->getId())
      return invalid("the buffer of argument ", infos.size(),
                     " belongs to another device");
    infos.emplace_back(View{tensor->layout, buffer->bytes, buffer,
                            buffer->memory->address, buffer->isReadOnly});
  }
  return infos;
}

Result<std::vector<Layout>>
Executable::inferResults(std::string_view name,
                         std::span<const Argument> inputs) const {
  TILE_ASSIGN(const Entry *entry, getProgram().findEntry(name));
  TILE_ASSIGN(std::vector<ArgumentInfo> infos, describe(inputs));
  return runtime::inferResults(getProgram(), *entry, state->queue->getInfo(),
                               infos);
}

Result<Launch> Executable::record(std::string_view name,
                                  std::span<const Argument> arguments,
                                  Grid grid) const {
  TILE_ASSIGN(const Entry *entry, getProgram().findEntry(name));
  TILE_ASSIGN(std::vector<ArgumentInfo> infos, describe(arguments));
  auto launch = std::make_shared<detail::LaunchState>();
  launch->queueId = state->queue->getId();
  launch->loaded = state->loaded;
  launch->entry = entry;
  TILE_ASSIGN(launch->plan, planLaunch(getProgram(), *entry,
                                       state->queue->getInfo(), infos, grid));
  TILE_TRY(state->queue->loadKernels(*state->loaded, launch->plan));
  for (size_t i = 0; i < arguments.size(); ++i) {
    const auto *tensor = std::get_if<DeviceTensor>(&arguments[i]);
    launch->buffers.push_back(tensor ? tensor->buffer.state : nullptr);
    if (tensor && entry->parameters[i].role == Parameter::Role::Input)
      launch->inputElements += tensor->layout.getNumElements();
  }
  return Launch(std::move(launch));
}

Device makeDevice(std::shared_ptr<detail::Queue> queue) {
  return Device(std::move(queue));
}

DeviceInfo DeviceOptions::disguise(DeviceInfo device) const {
  for (Feature feature : hiddenFeatures)
    device.features.erase(feature);
  if (!device.features.contains(Feature::Sse2))
    device.features.erase(Feature::Avx2);
  if (!device.features.contains(Feature::Avx2))
    device.features.erase(Feature::Avx512);
  if (hideSubgroups)
    device.subgroupSize = 1;
  device.multiprocessors = multiprocessors.value_or(device.multiprocessors);
  return device;
}

Device wrapDriver(std::unique_ptr<Driver> driver,
                  const DeviceOptions &options) {
  DeviceInfo info = options.disguise(driver->getInfo());
  return makeDevice(
      std::make_shared<detail::Queue>(std::move(driver), std::move(info)));
}

const DeviceInfo &Device::getInfo() const { return queue->getInfo(); }

Result<Buffer> Device::allocate(int64_t bytes) const {
  TILE_ASSIGN(auto state, queue->allocate(bytes));
  return Buffer(std::move(state));
}

Result<Buffer> Device::wrap(std::span<std::byte> memory,
                            std::shared_ptr<const void> owner) const {
  if (!getInfo().usesHostMemory)
    return unsupported(getInfo().id, " can't use host memory in place; "
                                     "allocate a buffer and write to it");
  if (std::cmp_greater(memory.size(), kMaxBufferBytes) ||
      (!memory.data() && !memory.empty()))
    return invalid("can't wrap ", memory.size(), " bytes",
                   memory.data() ? "" : " at a null address");
  auto wrapped = std::make_unique<Driver::Memory>();
  wrapped->address = memory.data();
  return Buffer(std::make_shared<detail::BufferState>(
      detail::BufferState{.queueId = queue->getId(),
                          .bytes = std::ssize(memory),
                          .memory = std::move(wrapped),
                          .owner = std::move(owner)}));
}

Result<Buffer> Device::wrapReadOnly(std::span<const std::byte> memory,
                                    std::shared_ptr<const void> owner) const {
  TILE_ASSIGN(Buffer buffer,
              wrap({const_cast<std::byte *>(memory.data()), memory.size()},
                   std::move(owner)));
  buffer.state->isReadOnly = true;
  return buffer;
}

Status Device::write(const Buffer &buffer, int64_t byteOffset,
                     std::span<const std::byte> bytes) const {
  return queue->write(*buffer.state, byteOffset, bytes);
}

Status Device::read(const Buffer &buffer, int64_t byteOffset,
                    std::span<std::byte> bytes) const {
  return queue->read(*buffer.state, byteOffset, bytes);
}

Result<DeviceTensor> Device::allocate(Layout layout) const {
  TILE_ASSIGN(ByteRange range, getByteRange(layout));
  TILE_ASSIGN(Buffer buffer, allocate(range.end));
  return DeviceTensor{std::move(buffer), std::move(layout)};
}

Result<DeviceTensor> Device::upload(const HostTensor &tensor) const {
  TILE_ASSIGN(Buffer buffer, allocate(std::ssize(tensor.bytes)));
  TILE_TRY(write(buffer, 0, tensor.bytes));
  return DeviceTensor{std::move(buffer), tensor.layout};
}

static Result<ByteRange> getRangeInBuffer(const DeviceTensor &tensor) {
  TILE_ASSIGN(ByteRange range, getByteRange(tensor.layout));
  if (range.end > tensor.buffer.getSize())
    return invalid("the view needs ", range.end, " bytes, but its buffer has ",
                   tensor.buffer.getSize());
  return range;
}

Result<HostTensor> Device::download(const DeviceTensor &tensor) const {
  TILE_ASSIGN(ByteRange range, getRangeInBuffer(tensor));
  Layout layout = tensor.layout;
  bool isDense = layout.isDense();
  if (isDense)
    layout = Layout::dense(layout.type, layout.sizes);
  else
    layout.offset -= range.begin / getByteWidth(layout.type);
  TILE_ASSIGN(HostTensor host, HostTensor::allocate(std::move(layout)));
  TILE_TRY(read(tensor.buffer, range.begin, host.bytes));
  if (isDense)
    return host;
  return makeDense(host);
}

Result<HostView> Device::view(const DeviceTensor &tensor) const {
  TILE_ASSIGN(ByteRange range, getRangeInBuffer(tensor));
  if (!getInfo().usesHostMemory || !tensor.layout.isDense())
    return download(tensor).map(HostView::of);
  // Reading nothing still waits, and checks whose buffer it is.
  TILE_TRY(read(tensor.buffer, 0, {}));
  const std::byte *start = tensor.buffer.state->memory->address;
  return HostView{Layout::dense(tensor.layout.type, tensor.layout.sizes),
                  {start + range.begin, start + range.end},
                  tensor.buffer.state};
}

Result<Executable> Device::load(Program program) const {
  TILE_TRY(verify(program));
  if (program.target != getInfo().target)
    return unsupported("the program was compiled for ", program.target,
                       ", but ", getInfo().id, " runs ", getInfo().target);
  TILE_TRY(checkInstructionSets(program, getInfo()));
  auto loaded = std::make_shared<detail::LoadedProgram>();
  loaded->modules.resize(program.modules.size());
  loaded->kernels.resize(program.kernels.size());
  loaded->program = std::move(program);
  return Executable(std::make_shared<detail::ExecutableState>(
      detail::ExecutableState{queue, std::move(loaded)}));
}

Result<Submission> Device::submit(std::span<const Launch> launches,
                                  const SubmitOptions &options) const {
  std::vector<std::shared_ptr<const detail::LaunchState>> states;
  states.reserve(launches.size());
  for (const Launch &launch : launches)
    states.push_back(launch.state);
  TILE_ASSIGN(auto state, queue->submit(states, options.timed));
  return Submission(queue, std::move(state));
}

ScratchStatistics Device::getScratchStatistics() const {
  return queue->getScratchStatistics();
}

} // namespace tile::runtime
