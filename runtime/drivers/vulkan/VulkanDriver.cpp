//===- VulkanDriver.cpp - Vulkan 1.1 devices ------------------------------===//

#include "VulkanDriver.h"
#include "Frame.h"
#include "Pipeline.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>

namespace tile::runtime::vulkan {
namespace {

/// Larger transfers go this much at a time.
constexpr size_t kMaxStagingBytes = 16 << 20;

using Frames = std::vector<std::unique_ptr<Frame>>;

struct VulkanFence final : Driver::Fence {
  VulkanFence(std::unique_ptr<Frame> frame, Frames &idle)
      : frame(std::move(frame)), idle(idle) {}

  bool isDone() override { return frame->isDone(); }

  Result<SubmissionReport> wait() override {
    TILE_ASSIGN(double seconds, frame->wait());
    idle.push_back(std::move(frame));
    return SubmissionReport{seconds};
  }

  std::unique_ptr<Frame> frame;
  Frames &idle;
};

class VulkanDriver final : public Driver {
public:
  explicit VulkanDriver(SharedContext context) : context(std::move(context)) {}

  const DeviceInfo &getInfo() const override { return context->adapter.info; }

  Result<std::unique_ptr<Memory>> allocate(int64_t bytes) override {
    return Allocation::create(context, Allocation::Use::Storage, bytes);
  }

  Result<std::unique_ptr<Memory>> adopt(uint64_t handle,
                                        int64_t bytes) override {
    if (handle == 0 || bytes == 0 || bytes % 4 != 0)
      return invalid(
          "expected a buffer of a positive multiple of 4 bytes, got ",
          handle == 0 ? "null" : countOf(bytes, "byte"));
    return Allocation::adopt(context, std::bit_cast<VkBuffer>(handle), bytes);
  }

  Status write(Memory &memory, int64_t offset,
               std::span<const std::byte> bytes) override {
    TILE_TRY(reserveStaging(bytes.size()));
    for (size_t done = 0; done < bytes.size(); done += kMaxStagingBytes) {
      size_t size = std::min(bytes.size() - done, kMaxStagingBytes);
      std::memcpy(staging->getData(), &bytes[done], size);
      TILE_TRY(staging->flush());
      TILE_TRY(copy(*staging, static_cast<Allocation &>(memory),
                    {0, offset + done, size}));
    }
    return {};
  }

  Status read(Memory &memory, int64_t offset,
              std::span<std::byte> bytes) override {
    TILE_TRY(reserveStaging(bytes.size()));
    for (size_t done = 0; done < bytes.size(); done += kMaxStagingBytes) {
      size_t size = std::min(bytes.size() - done, kMaxStagingBytes);
      TILE_TRY(copy(static_cast<Allocation &>(memory), *staging,
                    {offset + done, 0, size}));
      TILE_TRY(staging->invalidate());
      std::memcpy(&bytes[done], staging->getData(), size);
    }
    return {};
  }

  Result<std::unique_ptr<Code>> loadModule(const Module &module) override {
    return Shader::create(context, module);
  }

  Result<std::unique_ptr<Function>> loadKernel(Code &code,
                                               const Kernel &kernel) override {
    return Pipeline::create(static_cast<Shader &>(code), kernel);
  }

  Result<std::unique_ptr<Fence>> submit(std::span<const Command> commands,
                                        bool timed) override {
    TILE_ASSIGN(std::unique_ptr<Frame> frame, takeFrame());
    TILE_TRY(frame->submitDispatches(commands, timed));
    return std::make_unique<VulkanFence>(std::move(frame), idleFrames);
  }

  Result<RecordedCommands>
  recordInto(void *commandBuffer, std::span<const Command> commands) override {
    TILE_ASSIGN(std::unique_ptr<Frame> frame, takeFrame());
    TILE_TRY(frame->lendDispatches(static_cast<VkCommandBuffer>(commandBuffer),
                                   commands));
    return frame;
  }

private:
  Result<std::unique_ptr<Frame>> takeFrame() {
    if (idleFrames.empty())
      return Frame::create(context);
    std::unique_ptr<Frame> frame = std::move(idleFrames.back());
    idleFrames.pop_back();
    return frame;
  }

  Status reserveStaging(size_t bytes) {
    auto size = static_cast<int64_t>(
        std::bit_ceil(std::clamp<size_t>(bytes, 64 << 10, kMaxStagingBytes)));
    if (staging && staging->getSize() >= size)
      return {};
    TILE_ASSIGN(staging,
                Allocation::create(context, Allocation::Use::Staging, size));
    return {};
  }

  Status copy(const Allocation &from, const Allocation &to,
              const VkBufferCopy &region) {
    TILE_ASSIGN(std::unique_ptr<Frame> frame, takeFrame());
    TILE_TRY(frame->submitCopy(from, to, region));
    TILE_TRY(frame->wait());
    idleFrames.push_back(std::move(frame));
    return {};
  }

  SharedContext context;
  Frames idleFrames;
  std::unique_ptr<Allocation> staging;
};

/// Lower is better.
int getRank(const Adapter &adapter) {
  switch (adapter.properties.deviceType) {
  case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU:
    return 0;
  case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU:
    return 1;
  case VK_PHYSICAL_DEVICE_TYPE_CPU:
    return 3;
  default:
    return 2;
  }
}

Result<std::unique_ptr<Driver>> adoptDevice(const VulkanHandles &handles) {
  if (!handles.instance || !handles.device || !handles.queue)
    return invalid("the instance, the device or the queue is null");
  TILE_ASSIGN(std::shared_ptr<Instance> instance,
              Instance::adopt(static_cast<VkInstance>(handles.instance)));
  TILE_ASSIGN(std::vector<Adapter> adapters, findAdapters(*instance));
  auto adapter = std::ranges::find(
      adapters, static_cast<VkPhysicalDevice>(handles.physicalDevice),
      &Adapter::handle);
  if (adapter == adapters.end())
    return invalid("the instance has no such physical device with Vulkan 1.1");
  // Ordering needs nothing to be enabled, unless the memory model is.
  std::erase_if(adapter->info.features, [&](Feature feature) {
    return feature == Feature::DeviceOrdering
               ? handles.lacksDeviceScope
               : !handles.features.contains(feature);
  });
  adapter->lacksDeviceScope = handles.lacksDeviceScope;
  if (!handles.hasFullSubgroups)
    adapter->info.subgroupSize = 1;
  if (std::exchange(adapter->queueFamily, handles.queueFamily) !=
      handles.queueFamily)
    adapter->timestampBits = 0;
  return std::make_unique<VulkanDriver>(
      std::make_shared<const Context>(std::move(instance), std::move(*adapter),
                                      static_cast<VkDevice>(handles.device),
                                      static_cast<VkQueue>(handles.queue)));
}

} // namespace

Result<std::vector<DeviceInfo>> listDevices() {
  TILE_ASSIGN(std::shared_ptr<Instance> instance,
              Instance::create(/*validate=*/false));
  TILE_ASSIGN(std::vector<Adapter> adapters, findAdapters(*instance));
  std::vector<DeviceInfo> devices;
  devices.reserve(adapters.size());
  for (Adapter &adapter : adapters)
    devices.push_back(std::move(adapter.info));
  return devices;
}

Result<std::unique_ptr<Driver>> openDevice(std::optional<int> index,
                                           const DeviceOptions &options) {
  if (options.vulkan)
    return adoptDevice(*options.vulkan);
  const char *setting = std::getenv("TILE_VULKAN_VALIDATION");
  bool validate =
      options.validate || (setting && std::string_view(setting) == "1");
  TILE_ASSIGN(std::shared_ptr<Instance> instance, Instance::create(validate));
  TILE_ASSIGN(std::vector<Adapter> adapters, findAdapters(*instance));
  if (index >= std::ssize(adapters))
    return fail(ErrorCode::Unavailable,
                concat("the driver has only ",
                       countOf(std::ssize(adapters), "device")));
  Adapter &adapter = index ? adapters[*index]
                           : *std::ranges::min_element(adapters, {}, getRank);

  // What is hidden stays off, so that validation catches a module that uses it.
  for (Feature feature : options.hiddenFeatures)
    adapter.info.features.erase(feature);
  TILE_ASSIGN(VkDevice device, createDevice(*instance, adapter));
  return std::make_unique<VulkanDriver>(std::make_shared<const Context>(
      std::move(instance), std::move(adapter), device));
}

} // namespace tile::runtime::vulkan
