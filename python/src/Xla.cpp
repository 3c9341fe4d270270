//===- Xla.cpp - Tile's functions, called by XLA --------------------------===//

#include "Xla.h"
#include "Entries.h"
#include "XlaApi.h"
#include "tile/Runtime/Floats.h"
#include "tile/Runtime/Support.h"

#include <bit>
#include <map>
#include <mutex>

using namespace tile::runtime;

namespace tile::python {

/// Beyond this many functions on a device, they are all loaded afresh.
constexpr size_t kMostEntries = 1024;
constexpr size_t kWorkspaceAlignment = 256;

/// No lock is held while it compiles, which may ask Python for signals.
static LoadedEntry load(const std::string &id, std::string_view source,
                        const std::string &name) {
  struct Loaded {
    Device device;
    std::map<std::string, LoadedEntry, std::less<>> bySource = {};
  };
  // XLA's threads may outlive the destructors of statics.
  static auto &devices = *new std::map<std::string, Loaded>;
  static std::mutex mutex;
  std::unique_lock lock(mutex);
  if (!devices.contains(id))
    devices.emplace(id, Loaded{take(Device::open(id))});
  auto &[device, bySource] = devices.at(id);
  if (auto known = bySource.find(source); known != bySource.end())
    return known->second;
  lock.unlock();
  LoadedEntry entry(device,
                    compile(device, std::string(source), {.entry = name},
                            /*isLazy=*/true, /*isOwn=*/true),
                    name);
  lock.lock();
  if (bySource.size() == kMostEntries)
    bySource.clear();
  return bySource.emplace(source, std::move(entry)).first->second;
}

static std::string_view getText(const void *attribute) {
  const auto &[data, size] = *static_cast<const xla::Text *>(attribute);
  return {data, size};
}

/// XLA's buffers are dense, and stay where they are.
static std::pair<Device, Launch> record(const xla::Frame &frame,
                                        const std::string &deviceId) {
  using xla::Attributes;
  const Attributes &attributes = frame.attributes;
  if (!std::ranges::equal(
          std::span(attributes.kinds, attributes.count),
          std::array{Attributes::kText, Attributes::kArray, Attributes::kText}))
    raise(invalid("expected the attributes entry, scalars and source").value());
  LoadedEntry entry = load(deviceId, getText(attributes.items[2]),
                           std::string(getText(attributes.items[0])));
  const Device &device = entry.getDevice();
  bool isHost = device.getInfo().usesHostMemory;
  const auto &scalars = *static_cast<const xla::Array *>(attributes.items[1]);
  std::span words(static_cast<const uint64_t *>(scalars.data), scalars.count);
  std::span arrays(frame.arguments.items, frame.arguments.count),
      results(frame.results.items, frame.results.count);
  auto next = [](auto &list) {
    if (list.empty())
      raise(invalid("the call has too few arguments or results").value());
    return std::exchange(list, list.subspan(1)).front();
  };

  std::vector<Argument> arguments;
  std::vector<std::pair<size_t, HostView>> onHost;
  for (const Parameter &parameter : entry.getParameters()) {
    ElementType type = parameter.type;
    if (parameter.role == Parameter::Role::Scalar) {
      uint64_t word = next(words);
      arguments.emplace_back(Scalar{
          type, isFloat(type) ? encodeFloat(type, std::bit_cast<double>(word))
                              : word});
      continue;
    }
    const xla::Buffer *buffer =
        next(parameter.role == Parameter::Role::Result ? results : arrays);
    View view = take(View::of(Layout::dense(
        type, {buffer->extents, buffer->extents + buffer->rank})));
    std::span bytes(static_cast<std::byte *>(buffer->data), view.bufferBytes);
    if (isHost)
      onHost.emplace_back(arguments.size(),
                          HostView{view.layout, bytes, nullptr});
    arguments.emplace_back(DeviceTensor{
        take(isHost ? device.wrap(bytes)
                    : device.adopt(std::bit_cast<uintptr_t>(buffer->data),
                                   view.bufferBytes)),
        view.layout});
  }
  Launch launch = entry.record(arguments);
  for (const auto &[place, view] : onHost)
    take(launch.getPlan().checkOffsets(place, view));
  return {device, launch};
}

static xla::Error *runOnHost(const xla::Frame &frame) {
  auto [device, launch] = record(frame, "cpu");
  take(take(device.submit(launch)).wait());
  return nullptr;
}

/// XLA only reuses the scratch memory later in the same stream.
static xla::Error *runOnStream(const xla::Frame &frame) {
  xla::Question<int32_t> ordinal = {.context = frame.context};
  xla::Question<void *> stream = {.context = frame.context};
  if (xla::Error *error = frame.api->getOrdinal(&ordinal))
    return error;
  if (xla::Error *error = frame.api->getStream(&stream))
    return error;
  auto [device, launch] = record(frame, concat("cuda:", ordinal.answer));
  xla::Allocation scratch = {
      .context = frame.context,
      .bytes = static_cast<size_t>(launch.getWorkspaceBytes()),
      .alignment = kWorkspaceAlignment};
  if (xla::Error *error =
          scratch.bytes ? frame.api->allocate(&scratch) : nullptr)
    return error;
  Status status = device.enqueue(launch, stream.answer,
                                 std::bit_cast<uintptr_t>(scratch.data));
  xla::Release release = {
      .context = frame.context, .bytes = scratch.bytes, .data = scratch.data};
  xla::Error *error = scratch.bytes ? frame.api->free(&release) : nullptr;
  take(std::move(status));
  return error;
}

template <xla::Error *(*run)(const xla::Frame &)>
static xla::Error *handle(xla::Frame *frame) {
  if (xla::Extension *first = frame->header.extensions;
      first && first->type == xla::Extension::kQuery) {
    first->metadata->version = {
        {sizeof(xla::Version)}, xla::kMajorVersion, xla::kMinorVersion};
    first->metadata->traits = 0;
    return nullptr;
  }
  auto fail = [&](const std::exception &error, int code) {
    xla::ErrorRequest request = {.message = error.what(), .code = code};
    return frame->api->createError(&request);
  };
  try {
    return run(*frame);
  } catch (const nb::builtin_exception &error) {
    return fail(error, xla::ErrorRequest::kInvalidArgument);
  } catch (const std::exception &error) {
    return fail(error, xla::ErrorRequest::kInternal);
  }
}

nb::capsule getXlaHandler(bool isForCuda) {
  return nb::capsule(reinterpret_cast<void *>(isForCuda ? handle<runOnStream>
                                                        : handle<runOnHost>));
}

} // namespace tile::python
