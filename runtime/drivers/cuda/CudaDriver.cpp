//===- CudaDriver.cpp - NVIDIA devices, over the driver API ---------------===//

#include "CudaDriver.h"
#include "CudaContext.h"
#include "tile/Runtime/Support.h"

#include <bit>
#include <limits>

namespace tile::runtime::cuda {
namespace {

struct CudaMemory final : Driver::Memory {
  explicit CudaMemory(SharedContext context) : context(std::move(context)) {}
  ~CudaMemory() override {
    if (address && !isCaptured)
      context->free(std::bit_cast<DevicePointer>(address), isExposed);
  }

  SharedContext context;
  /// As `CudaCode::isCaptured`, for a constant.
  bool isCaptured = false;
};

/// A workspace from the pool.
struct LentMemory final : Driver::Memory {
  LentMemory(SharedContext context, Stream stream)
      : context(std::move(context)), stream(stream) {}
  ~LentMemory() override {
    if (address)
      context->freeOn(stream, std::bit_cast<DevicePointer>(address));
  }

  SharedContext context;
  Stream stream;
};

struct CudaCode final : Driver::Code {
  explicit CudaCode(SharedContext context) : context(std::move(context)) {}
  ~CudaCode() override {
    if (!isCaptured && (!isExposed || context->waitForAll()))
      context->release(context->api.moduleUnload, module);
  }

  SharedContext context;
  ModuleHandle module = nullptr;
  /// Whether a launch that has no fence may be running.
  bool isExposed = false;
  /// A graph may launch it at any time, so it lasts as long as the context.
  bool isCaptured = false;
};

struct CudaFunction final : Driver::Function {
  CudaCode *code = nullptr;
  cuda::Function handle = nullptr;
  unsigned workgroupSize = 0, dynamicSharedBytes = 0;
};

struct CudaFence final : Driver::Fence {
  explicit CudaFence(SharedContext context) : context(std::move(context)) {}
  ~CudaFence() override {
    context->release(context->api.eventDestroy, start);
    context->release(context->api.eventDestroy, end);
  }

  bool isDone() override {
    return context
        ->enter([&]() -> Result<bool> {
          return context->api.eventQuery(end) != Code::NotReady;
        })
        .value_or(true);
  }

  Result<SubmissionReport> wait() override {
    return context->enter([&]() -> Result<SubmissionReport> {
      const Api &api = context->api;
      TILE_TRY(check(api, api.eventSynchronize(end), "running the kernels"));
      float milliseconds = 0;
      if (start)
        TILE_TRY(check(api, api.eventElapsedTime(&milliseconds, start, end),
                       "reading the time"));
      return SubmissionReport{milliseconds * 1e-3, std::move(notes)};
    });
  }

  SharedContext context;
  /// Only if it is timed.
  Event start = nullptr;
  Event end = nullptr;
  std::vector<std::string> notes;
};

class CudaDriver final : public Driver {
public:
  CudaDriver(SharedContext context, DeviceInfo info, Stream stream,
             bool ownsStream)
      : context(std::move(context)), api(this->context->api),
        info(std::move(info)), stream(stream), ownsStream(ownsStream) {}
  ~CudaDriver() override {
    if (ownsStream)
      context->release(api.streamDestroy, stream);
  }

  const DeviceInfo &getInfo() const override { return info; }

  Result<std::unique_ptr<Memory>> allocate(int64_t bytes) override {
    auto memory = std::make_unique<CudaMemory>(context);
    TILE_ASSIGN(DevicePointer pointer, context->allocate(bytes));
    memory->address = std::bit_cast<std::byte *>(pointer);
    return memory;
  }

  Result<std::unique_ptr<Memory>> adopt(uint64_t pointer,
                                        int64_t bytes) override {
    if (pointer % 16 != 0 || (pointer == 0 && bytes > 0))
      return invalid("expected a device pointer that is a multiple of 16, got ",
                     pointer);
    auto memory = std::make_unique<Memory>();
    memory->address = std::bit_cast<std::byte *>(pointer);
    return memory;
  }

  // Copies go through the stream. A plain cuMemcpyHtoD may return with its
  // transfer still in the default stream, which ours doesn't wait for.

  Status write(Memory &memory, int64_t offset,
               std::span<const std::byte> bytes) override {
    return copy("writing to the device", [&] {
      return api.memcpyHtoDAsync(getAddress(memory, offset), bytes.data(),
                                 bytes.size(), stream);
    });
  }

  Status read(Memory &memory, int64_t offset,
              std::span<std::byte> bytes) override {
    return copy("reading from the device", [&] {
      return api.memcpyDtoHAsync(bytes.data(), getAddress(memory, offset),
                                 bytes.size(), stream);
    });
  }

  Result<std::unique_ptr<Driver::Code>>
  loadModule(const Module &module) override {
    auto code = std::make_unique<CudaCode>(context);
    std::array<char, 8192> log = {};
    JitOption options[] = {JitOption::ErrorLogBuffer,
                           JitOption::ErrorLogBufferSizeBytes};
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    void *values[] = {log.data(), reinterpret_cast<void *>(log.size() - 1)};
    Status status = context->enter([&] {
      return check(api,
                   api.moduleLoadDataEx(&code->module, module.code.c_str(),
                                        std::size(options), options, values),
                   "compiling the PTX");
    });
    if (!status && log[0] != '\0')
      status.error().message += concat(": ", log.data());
    TILE_TRY(status);
    return code;
  }

  Result<std::unique_ptr<Driver::Function>>
  loadKernel(Driver::Code &code, const Kernel &kernel) override {
    auto function = std::make_unique<CudaFunction>();
    function->code = &static_cast<CudaCode &>(code);
    function->workgroupSize = kernel.workgroupSize;
    TILE_TRY(context->enter([&]() -> Status {
      TILE_TRY(
          check(api,
                api.moduleGetFunction(&function->handle, function->code->module,
                                      kernel.name.c_str()),
                "finding it in its module"));
      // Planning refuses to launch one that needs more than the device has.
      if (kernel.workgroupMemoryBytes <= kMaxStaticSharedBytes ||
          kernel.workgroupMemoryBytes > info.maxWorkgroupMemoryBytes)
        return {};
      function->dynamicSharedBytes = kernel.workgroupMemoryBytes;
      return check(
          api,
          api.funcSetAttribute(function->handle,
                               FunctionAttribute::MaxDynamicSharedSizeBytes,
                               static_cast<int>(kernel.workgroupMemoryBytes)),
          "giving it its shared memory");
    }));
    return function;
  }

  Result<std::unique_ptr<Fence>> submit(std::span<const Command> commands,
                                        bool timed) override {
    TILE_ASSIGN(bool isCaptured, isBeingCaptured());
    if (isCaptured) {
      if (timed)
        return unsupported("a stream that is being captured can't be timed");
      TILE_TRY(enqueue(stream, commands));
      return std::make_unique<DoneFence>();
    }
    auto fence = std::make_unique<CudaFence>(context);
    TILE_TRY(context->enter([&] {
      Status status = launchAll(commands, timed, *fence);
      if (!status)
        api.streamSynchronize(stream);
      uint64_t inputElements = 0;
      for (const Command &command : commands)
        inputElements += command.inputElements;
      if (api.takeNotes)
        fence->notes = api.takeNotes(stream, inputElements);
      return status;
    }));
    return fence;
  }

  std::optional<void *> getSharedStream() const override {
    return ownsStream ? std::nullopt : std::optional<void *>(stream);
  }

  Result<std::unique_ptr<Memory>> lend(void *handle,
                                       const Workspace &workspace) override {
    auto on = static_cast<Stream>(handle);
    std::unique_ptr<Memory> memory;
    if (workspace.address != 0 || workspace.bytes == 0) {
      TILE_ASSIGN(memory, adopt(workspace.address, workspace.bytes));
    } else {
      memory = std::make_unique<LentMemory>(context, on);
      TILE_ASSIGN(DevicePointer pointer,
                  context->allocateOn(on, workspace.bytes));
      memory->address = std::bit_cast<std::byte *>(pointer);
    }
    if (workspace.zeroedBytes > 0)
      TILE_TRY(context->enter([&] {
        return check(api,
                     api.memsetD8Async(getAddress(*memory, 0), 0,
                                       workspace.zeroedBytes, on),
                     "clearing scratch memory");
      }));
    return memory;
  }

  Status enqueue(void *handle, std::span<const Command> commands) override {
    auto on = static_cast<Stream>(handle);
    return context->enter([&]() -> Status {
      TILE_ASSIGN(bool isCaptured, isCapturing(api, on));
      for (const Command &command : commands) {
        CudaCode &code = *static_cast<CudaFunction *>(command.function)->code;
        code.isExposed = true;
        code.isCaptured |= isCaptured;
        for (const Range &range : command.buffers) {
          if (!range.memory->isConstant)
            continue;
          range.memory->isExposed = true;
          static_cast<CudaMemory *>(range.memory)->isCaptured |= isCaptured;
        }
        TILE_TRY(launch(command, on));
      }
      return {};
    });
  }

private:
  static DevicePointer getAddress(Memory &memory, int64_t offset) {
    return std::bit_cast<DevicePointer>(memory.address) + offset;
  }

  Result<bool> isBeingCaptured() const {
    return ownsStream
               ? false
               : context->enter([&] { return isCapturing(api, stream); });
  }

  template <typename Start>
  Status copy(std::string_view doing, Start start) {
    TILE_ASSIGN(bool isCaptured, isBeingCaptured());
    if (isCaptured)
      return unsupported(doing, " waits, which a stream that is being captured "
                                "can't do");
    return context->enter([&]() -> Status {
      TILE_TRY(check(api, start(), doing));
      return check(api, api.streamSynchronize(stream), doing);
    });
  }

  Status launchAll(std::span<const Command> commands, bool timed,
                   CudaFence &fence) {
    TILE_TRY(check(api,
                   api.eventCreate(&fence.end,
                                   timed ? kEventDefault : kEventDisableTiming),
                   "creating an event"));
    if (timed) {
      TILE_TRY(check(api, api.eventCreate(&fence.start, kEventDefault),
                     "creating an event"));
      TILE_TRY(check(api, api.eventRecord(fence.start, stream),
                     "recording an event"));
    }
    for (const Command &command : commands)
      TILE_TRY(launch(command, stream));
    return check(api, api.eventRecord(fence.end, stream), "recording an event");
  }

  Status launch(const Command &command, Stream on) {
    // The host is little-endian, so a 32-bit parameter reads its slot's low
    // half.
    slots.clear();
    for (const Range &range : command.buffers)
      slots.push_back(getAddress(*range.memory, range.offset));
    slots.insert(slots.end(), command.scalars.begin(), command.scalars.end());
    parameters.clear();
    for (uint64_t &slot : slots)
      parameters.push_back(&slot);
    const auto &function = static_cast<const CudaFunction &>(*command.function);
    return check(
        api,
        api.launchKernel(function.handle, command.grid[0], command.grid[1],
                         command.grid[2], function.workgroupSize, 1, 1,
                         function.dynamicSharedBytes, on, parameters.data(),
                         /*extra=*/nullptr),
        "launching a kernel");
  }

  SharedContext context;
  const Api &api;
  DeviceInfo info;
  Stream stream;
  bool ownsStream;
  /// Kept between launches for their capacity.
  std::vector<uint64_t> slots;
  std::vector<void *> parameters;
};

Result<int> countDevices(const Api &api) {
  int count = 0;
  Status status = check(api, api.init(0), "starting the NVIDIA driver");
  if (status)
    status = check(api, api.deviceGetCount(&count), "counting the devices");
  if (!status)
    return fail(ErrorCode::Unavailable, status.error().message);
  if (count == 0)
    return fail(ErrorCode::Unavailable, "the NVIDIA driver has no device");
  return count;
}

Result<DeviceInfo> describe(const Api &api, std::string_view driver, int index,
                            DeviceHandle &device) {
  constexpr std::string_view doing = "querying the device";
  TILE_TRY(check(api, api.deviceGet(&device, index), doing));
  std::array<char, 256> name = {};
  TILE_TRY(check(api, api.deviceGetName(name.data(), name.size() - 1, device),
                 doing));
  int version = 0;
  TILE_TRY(check(api, api.driverGetVersion(&version), doing));

  DeviceInfo info = {
      .id = concat(driver, ':', index),
      .name = concat(name.data(), ", CUDA ", version / 1000, '.',
                     version % 1000 / 10),
      .target = "cuda",
      .isSoftware = api.isSoftware,
      .features = {Feature::F64, Feature::I64, Feature::Storage8,
                   Feature::Storage16, Feature::DeviceOrdering,
                   Feature::IeeeSpecials, Feature::Subnormals,
                   Feature::Atomics64},
      // Half of the 4 KiB of parameters, which leaves as much for scalars.
      .maxBuffersPerKernel = 256,
      .maxBindingBytes = std::numeric_limits<int64_t>::max()};
  int64_t major = 0;
  int64_t minor = 0;
  const std::pair<Attribute, int64_t *> attributes[] = {
      {Attribute::WarpSize, &info.subgroupSize},
      {Attribute::ComputeCapabilityMajor, &major},
      {Attribute::ComputeCapabilityMinor, &minor},
      {Attribute::MultiprocessorCount, &info.multiprocessors},
      {Attribute::L2CacheSize, &info.lastLevelCacheBytes},
      {Attribute::MaxThreadsPerBlock, &info.maxWorkgroupSize},
      {Attribute::MaxSharedMemoryPerBlockOptin, &info.maxWorkgroupMemoryBytes},
      {Attribute::MaxGridDimX, &info.maxGrid[0]},
      {Attribute::MaxGridDimY, &info.maxGrid[1]},
      {Attribute::MaxGridDimZ, &info.maxGrid[2]}};
  for (auto [attribute, field] : attributes) {
    int value = 0;
    TILE_TRY(
        check(api, api.deviceGetAttribute(&value, attribute, device), doing));
    *field = value;
  }
  info.computeCapability = major * 10 + minor;
  return info;
}

} // namespace

Result<std::vector<DeviceInfo>> listDevices(const Api &api,
                                            std::string_view name) {
  TILE_ASSIGN(int count, countDevices(api));
  std::vector<DeviceInfo> devices;
  for (int index = 0; index < count; ++index) {
    DeviceHandle device = 0;
    TILE_ASSIGN(DeviceInfo info, describe(api, name, index, device));
    devices.push_back(std::move(info));
  }
  return devices;
}

Result<std::unique_ptr<Driver>>
openDevice(const Api &api, std::string_view name, int index,
           const std::optional<CudaHandles> &handles) {
  TILE_ASSIGN(int count, countDevices(api));
  if (index >= count)
    return fail(ErrorCode::Unavailable,
                concat("the driver has only ", countOf(count, "device")));
  DeviceHandle device = 0;
  TILE_ASSIGN(DeviceInfo info, describe(api, name, index, device));
  TILE_ASSIGN(SharedContext context,
              ContextUse::create(
                  api, device, index,
                  static_cast<Context>(handles ? handles->context : nullptr)));
  auto stream = static_cast<Stream>(handles ? handles->stream : nullptr);
  TILE_TRY(context->enter([&] {
    return handles ? Status()
                   : check(api, api.streamCreate(&stream, kStreamNonBlocking),
                           "creating a stream");
  }));
  return std::make_unique<CudaDriver>(std::move(context), std::move(info),
                                      stream, /*ownsStream=*/!handles);
}

} // namespace tile::runtime::cuda
