//===- Device.cpp - Buffers, launches and submissions ---------------------===//

#include "Queue.h"
#include "Workspace.h"
#include "tile/Runtime/Support.h"

#include <algorithm>

namespace tile::runtime {

int64_t Buffer::getSize() const { return state->bytes; }

void *Buffer::getAddress() const {
  state->getMemory().isExposed = true;
  return state->getMemory().address;
}

const LaunchPlan &Launch::getPlan() const { return state->planned->plan; }

const Program &Launch::getProgram() const {
  return state->planned->loaded->program;
}

int64_t Launch::getWorkspaceBytes() const {
  Driver::Workspace workspace;
  detail::makeRoom(workspace, getPlan().scratch);
  return workspace.bytes;
}

Result<SubmissionReport> Submission::wait() const {
  return state ? queue->wait(state) : SubmissionReport();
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

Device wrapDriver(std::unique_ptr<Driver> driver, const DeviceOptions &options,
                  bool isForGpus) {
  DeviceInfo info = options.disguise(driver->getInfo());
  auto queue = std::make_shared<detail::Queue>(std::move(driver),
                                               std::move(info), isForGpus);
  if (options.vulkan)
    queue->probeLater();
  return makeDevice(std::move(queue));
}

const DeviceInfo &Device::getInfo() const { return queue->getInfo(); }

Result<Buffer> Device::allocate(int64_t bytes) const {
  TILE_ASSIGN(auto state, queue->allocate(bytes));
  return Buffer(std::move(state));
}

static Status checkHostMemory(std::span<const std::byte> memory) {
  if (std::cmp_greater(memory.size(), kMaxBufferBytes) ||
      (!memory.data() && !memory.empty()))
    return invalid("can't wrap ", memory.size(), " bytes",
                   memory.data() ? "" : " at a null address");
  return {};
}

Result<Buffer> Device::wrap(std::span<std::byte> memory,
                            std::shared_ptr<const void> owner) const {
  if (!getInfo().usesHostMemory)
    return unsupported(getInfo().id, " can't use host memory in place; "
                                     "allocate a buffer and write to it");
  TILE_TRY(checkHostMemory(memory));
  auto state = std::make_shared<detail::BufferState>(
      queue->getId(), std::ssize(memory), nullptr, std::move(owner));
  state->getMemory().address = memory.data();
  return Buffer(std::move(state));
}

Result<Buffer> Device::wrapReadOnly(std::span<const std::byte> memory,
                                    std::shared_ptr<const void> owner) const {
  TILE_ASSIGN(Buffer buffer,
              wrap({const_cast<std::byte *>(memory.data()), memory.size()},
                   std::move(owner)));
  buffer.state->isReadOnly = true;
  return buffer;
}

Result<Buffer> Device::page(std::span<const std::byte> memory,
                            std::shared_ptr<const void> owner) const {
  TILE_TRY(checkHostMemory(memory));
  auto state = std::make_shared<detail::BufferState>(
      queue->getId(), std::ssize(memory), nullptr, std::move(owner));
  state->getMemory().paged = memory;
  state->isReadOnly = true;
  return Buffer(std::move(state));
}

Result<Buffer> Device::adopt(uint64_t handle, int64_t bytes,
                             std::shared_ptr<const void> owner) const {
  TILE_ASSIGN(auto memory, queue->adopt(handle, bytes));
  return Buffer(std::make_shared<detail::BufferState>(
      queue->getId(), bytes, std::move(memory), std::move(owner)));
}

Result<DeviceTensor>
Device::adoptTensor(uintptr_t address, Layout layout,
                    std::shared_ptr<const void> owner) const {
  bool isHost = getInfo().usesHostMemory;
  if (!isHost && getInfo().target != "cuda")
    return unsupported(getInfo().id, " has no addresses");
  int64_t width = getByteWidth(layout.type);
  if (address % width != 0)
    return invalid("an address must be a multiple of ", width, " to hold ",
                   toString(layout.type));
  TILE_ASSIGN(HostView view, HostView::at(address, std::move(layout)));
  auto start = reinterpret_cast<uintptr_t>(view.bytes.data());
  auto spare = static_cast<int64_t>(isHost ? 0 : start % 16);
  view.layout.offset += spare / width;
  std::span memory(const_cast<std::byte *>(view.bytes.data()),
                   view.bytes.size());
  TILE_ASSIGN(Buffer buffer,
              isHost ? wrap(memory, std::move(owner))
                     : adopt(start - spare, std::ssize(memory) + spare,
                             std::move(owner)));
  return DeviceTensor{std::move(buffer), std::move(view.layout)};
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
  if (!getInfo().usesHostMemory || !tensor.layout.isDense() ||
      tensor.buffer.state->getMemory().paged)
    return download(tensor).map(HostView::of);
  // Reading nothing still waits, and checks whose buffer it is.
  TILE_TRY(read(tensor.buffer, 0, {}));
  const std::byte *start = tensor.buffer.state->getMemory().address;
  return HostView{Layout::dense(tensor.layout.type, tensor.layout.sizes),
                  {start + range.begin, start + range.end},
                  tensor.buffer.state};
}

Result<Submission> Device::submit(std::span<const Launch> launches,
                                  const SubmitOptions &options) const {
  TILE_ASSIGN(auto state, queue->submit(launches, options));
  return Submission(queue, std::move(state));
}

Result<RecordedCommands>
Device::recordInto(void *commandBuffer,
                   std::span<const Launch> launches) const {
  if (!commandBuffer)
    return invalid("the command buffer is null");
  return queue->recordInto(commandBuffer, launches);
}

Status Device::enqueue(const Launch &launch, void *stream,
                       uint64_t workspace) const {
  return queue->enqueue(launch, stream, workspace);
}

ScratchStatistics Device::getScratchStatistics() const {
  return queue->getScratchStatistics();
}

} // namespace tile::runtime
