//===- Runtime.cpp - The C API for running programs -----------------------===//

#include "Handles.h"

#include <algorithm>
#include <cstring>

using namespace tile::capi;
using namespace tile::runtime;

static_assert(TileErrorDeviceFailure == int(ErrorCode::DeviceFailure) &&
              TileF64 == int(ElementType::F64) && TILE_MAX_RANK == kMaxRank);

TileError *tile::capi::getOutOfMemory() {
  static TileError error{{ErrorCode::OutOfMemory, "out of memory"}};
  return &error;
}

TileErrorCode tileErrorGetCode(const TileError *error) {
  return static_cast<TileErrorCode>(error->value.code);
}

const char *tileErrorGetMessage(const TileError *error) {
  return error ? error->value.message.c_str() : "no error";
}

void tileErrorDestroy(TileError *error) {
  if (error != getOutOfMemory())
    delete error;
}

void tileProgramDestroy(TileProgram *program) { delete program; }
void tileDeviceDestroy(TileDevice *device) { delete device; }
void tileBufferDestroy(TileBuffer *buffer) { delete buffer; }
void tileExecutableDestroy(TileExecutable *executable) { delete executable; }
void tileLaunchDestroy(TileLaunch *launch) { delete launch; }
void tileRecordedCommandsDestroy(TileRecordedCommands *recording) {
  delete recording;
}
void tileSubmissionDestroy(TileSubmission *submission) { delete submission; }

TileError *tileProgramDeserialize(const void *bytes, size_t size,
                                  TileProgram **program) {
  return guard({bytes, program}, [&] {
    return give(program, deserialize({static_cast<const char *>(bytes), size}));
  });
}

TileError *tileProgramSerialize(const TileProgram *program,
                                TileBytesCallback callback, void *userData) {
  return guard({program, callback}, [&] {
    std::string bytes = serialize(program->value);
    callback(bytes.data(), bytes.size(), userData);
    return Status();
  });
}

TileError *tileDeviceOpen(const char *id, TileDevice **device) {
  return guard({id, device}, [&] { return give(device, Device::open(id)); });
}

TileError *tileDeviceOpenCuda(const char *id, void *context, void *stream,
                              TileDevice **device) {
  return guard({id, device}, [&] {
    return give(device,
                Device::open(id, {.cuda = CudaHandles{context, stream}}));
  });
}

TileError *tileDeviceOpenVulkan(const TileVulkanHandles *handles,
                                TileDevice **device) {
  return guard({handles, device}, [&]() -> Status {
    VulkanHandles own{handles->instance, handles->physicalDevice,
                      handles->device, handles->queue, handles->queueFamily};
    own.hasFullSubgroups = handles->hasFullSubgroups;
    for (const char *name :
         std::span(handles->features, handles->numFeatures)) {
      if (std::string_view(name) == "lacks_device_scope") {
        own.lacksDeviceScope = true;
        continue;
      }
      std::optional<Feature> feature = parseFeature(name);
      if (!feature)
        return invalid("unknown feature '", name, "'");
      own.features.insert(*feature);
    }
    return give(device, Device::open("vulkan", {.vulkan = std::move(own)}));
  });
}

const char *tileDeviceGetName(const TileDevice *device) {
  return device->value.getInfo().name.c_str();
}

TileError *tileBufferAllocate(const TileDevice *device, int64_t size,
                              TileBuffer **buffer) {
  return guard({device, buffer},
               [&] { return give(buffer, device->value.allocate(size)); });
}

TileError *tileBufferWrap(const TileDevice *device, void *memory, size_t size,
                          TileBuffer **buffer) {
  return guard({device, buffer}, [&] {
    return give(buffer,
                device->value.wrap({static_cast<std::byte *>(memory), size}));
  });
}

TileError *tileBufferAdopt(const TileDevice *device, uint64_t handle,
                           int64_t size, TileBuffer **buffer) {
  return guard({device, buffer},
               [&] { return give(buffer, device->value.adopt(handle, size)); });
}

TileError *tileBufferWrite(const TileDevice *device, const TileBuffer *buffer,
                           int64_t offset, const void *bytes, size_t size) {
  return guard({device, buffer, size ? bytes : device}, [&] {
    return device->value.write(buffer->value, offset,
                               {static_cast<const std::byte *>(bytes), size});
  });
}

TileError *tileBufferRead(const TileDevice *device, const TileBuffer *buffer,
                          int64_t offset, void *bytes, size_t size) {
  return guard(
      {device, buffer, size ? static_cast<const void *>(bytes) : device}, [&] {
        return device->value.read(buffer->value, offset,
                                  {static_cast<std::byte *>(bytes), size});
      });
}

TileError *tileExecutableLoad(const TileDevice *device,
                              const TileProgram *program,
                              TileExecutable **executable) {
  return guard({device, program, executable}, [&] {
    return give(executable, device->value.load(program->value));
  });
}

static Result<std::vector<Argument>> convert(const TileArgument *arguments,
                                             size_t count) {
  if (!arguments && count > 0)
    return invalid("the arguments are null");
  std::vector<Argument> converted;
  for (const TileArgument &given : std::span(arguments, count)) {
    // C lets an enum hold anything.
    unsigned code = 0;
    std::memcpy(&code, &given.type, sizeof(code));
    if (code > TileF64 || given.rank > kMaxRank)
      return invalid("argument ", converted.size(),
                     " has an unknown type, or a rank above ", kMaxRank);
    auto type = static_cast<ElementType>(code);
    if (!given.buffer && given.rank > 0)
      return invalid("argument ", converted.size(), " has no buffer");
    if (!given.buffer)
      converted.emplace_back(Scalar{type, given.bits});
    else
      converted.emplace_back(
          DeviceTensor{given.buffer->value,
                       {type,
                        given.offset,
                        {given.sizes, given.sizes + given.rank},
                        {given.strides, given.strides + given.rank}}});
  }
  return converted;
}

TileError *tileExecutableInferResults(const TileExecutable *executable,
                                      const char *entry,
                                      const TileArgument *inputs,
                                      size_t numInputs, TileArgument *results,
                                      size_t numResults) {
  return guard({executable, entry}, [&]() -> Status {
    TILE_ASSIGN(auto arguments, convert(inputs, numInputs));
    TILE_ASSIGN(auto layouts, executable->value.inferResults(entry, arguments));
    if (layouts.size() != (results ? numResults : 0))
      return invalid("'", entry, "' has ",
                     countOf(std::ssize(layouts), "result"),
                     ", but there is room for ", results ? numResults : 0);
    for (const Layout &layout : layouts) {
      *results = {.type = static_cast<TileType>(layout.type),
                  .rank = layout.sizes.size()};
      std::ranges::copy(layout.sizes, results->sizes);
      std::ranges::copy(layout.strides, results->strides);
      ++results;
    }
    return {};
  });
}

TileError *tileLaunchRecord(const TileExecutable *executable, const char *entry,
                            const TileArgument *arguments, size_t numArguments,
                            const int64_t *grid, TileLaunch **launch) {
  return guard({executable, entry, launch}, [&]() -> Status {
    TILE_ASSIGN(auto converted, convert(arguments, numArguments));
    return give(launch,
                executable->value.record(entry, converted,
                                         grid ? Grid{grid[0], grid[1], grid[2]}
                                              : Grid{1, 1, 1}));
  });
}

TileError *tileLaunchSubmit(const TileDevice *device, const TileLaunch *launch,
                            TileSubmission **submission) {
  return guard({device, launch}, [&] {
    return give(submission, device->value.submit(launch->value));
  });
}

TileError *tileLaunchRecordInto(const TileDevice *device,
                                const TileLaunch *launch, void *commandBuffer,
                                TileRecordedCommands **recording) {
  return guard({device, launch, recording}, [&] {
    return give(recording,
                device->value.recordInto(commandBuffer, {&launch->value, 1}));
  });
}

TileError *tileSubmissionWait(const TileSubmission *submission) {
  return guard({submission}, [&] {
    return submission->value.wait().map([](const SubmissionReport &) {});
  });
}
