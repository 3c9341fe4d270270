//===- Allocation.cpp - A buffer and its memory ---------------------------===//

#include "Allocation.h"

namespace tile::runtime::vulkan {

/// The first type with `flags`. Vulkan lists a type before those with more
/// flags, so this leaves the small mappable part of a GPU's memory alone.
static std::optional<uint32_t>
findMemoryType(const VkPhysicalDeviceMemoryProperties &memory, uint32_t allowed,
               VkMemoryPropertyFlags flags) {
  for (uint32_t i = 0; i < memory.memoryTypeCount; ++i)
    if ((allowed >> i & 1) &&
        (memory.memoryTypes[i].propertyFlags & flags) == flags)
      return i;
  return std::nullopt;
}

Allocation::Allocation(SharedContext context, int64_t size)
    : context(std::move(context)), size(size) {
  ++this->context->numAllocations;
}

Allocation::~Allocation() { --context->numAllocations; }

Status Allocation::allocateMemory(Use use) {
  const Context &vk = *context;
  VkMemoryRequirements needs = {};
  vk.vkGetBufferMemoryRequirements(vk.device, buffer.get(), &needs);
  VkMemoryPropertyFlags flags = use == Use::Storage
                                    ? VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT
                                    : VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT;
  std::optional<uint32_t> type;
  // The host reads uncached memory many times more slowly.
  if (use == Use::Staging)
    type = findMemoryType(vk.adapter.memory, needs.memoryTypeBits,
                          flags | VK_MEMORY_PROPERTY_HOST_CACHED_BIT);
  if (!type)
    type = findMemoryType(vk.adapter.memory, needs.memoryTypeBits, flags);
  if (!type)
    return fail(ErrorCode::DeviceFailure,
                "the device lacks a kind of memory that Vulkan requires");

  std::string doing = concat("allocating ", size, " bytes");
  VkDeviceSize heapBytes =
      vk.adapter.memory
          .memoryHeaps[vk.adapter.memory.memoryTypes[*type].heapIndex]
          .size;
  if (needs.size > heapBytes)
    return fail(ErrorCode::OutOfMemory,
                concat(doing, " failed: the device has ", heapBytes));
  TILE_ASSIGN(memory,
              vk.create(vk.vkAllocateMemory, vk.vkFreeMemory,
                        {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                         .allocationSize = needs.size,
                         .memoryTypeIndex = *type},
                        doing));
  return vk.check(
      vk.vkBindBufferMemory(vk.device, buffer.get(), memory.get(), 0), doing);
}

Result<std::unique_ptr<Allocation>> Allocation::create(SharedContext context,
                                                       Use use, int64_t size) {
  const Context &vk = *context;
  const Adapter &adapter = vk.adapter;
  if (std::cmp_greater(size, adapter.maxAllocationBytes))
    return unsupported("a buffer needs ", size,
                       " bytes in one allocation, but the limit of ",
                       adapter.info.id, " is ", adapter.maxAllocationBytes);
  if (vk.numAllocations >= adapter.properties.limits.maxMemoryAllocationCount)
    return fail(ErrorCode::OutOfMemory,
                concat(adapter.info.id, " has reached its limit of ",
                       vk.numAllocations.load(), " allocations"));

  VkBufferUsageFlags usage =
      VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
  if (use == Use::Storage)
    usage |= VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;
  else if (use == Use::Uniform)
    usage = VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT;
  auto allocation = std::make_unique<Allocation>(std::move(context), size);
  TILE_ASSIGN(allocation->buffer,
              vk.create(vk.vkCreateBuffer, vk.vkDestroyBuffer,
                        {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                         .size = static_cast<VkDeviceSize>(size),
                         .usage = usage},
                        "creating a buffer"));
  TILE_TRY(allocation->allocateMemory(use));
  if (use != Use::Storage) {
    void *mapped = nullptr;
    TILE_TRY(vk.check(vk.vkMapMemory(vk.device, allocation->memory.get(), 0,
                                     VK_WHOLE_SIZE, 0, &mapped),
                      "mapping memory"));
    allocation->data = static_cast<std::byte *>(mapped);
  }
  return allocation;
}

std::unique_ptr<Allocation> Allocation::adopt(SharedContext context,
                                              VkBuffer buffer, int64_t size) {
  auto allocation = std::make_unique<Allocation>(std::move(context), size);
  allocation->buffer = Owned<VkBuffer>(buffer, {});
  return allocation;
}

VkMappedMemoryRange Allocation::getRange() const {
  // The whole allocation is exempt from `nonCoherentAtomSize`.
  return {.sType = VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE,
          .memory = memory.get(),
          .size = VK_WHOLE_SIZE};
}

Status Allocation::flush() const {
  VkMappedMemoryRange range = getRange();
  return context->check(
      context->vkFlushMappedMemoryRanges(context->device, 1, &range),
      "flushing memory");
}

Status Allocation::invalidate() const {
  VkMappedMemoryRange range = getRange();
  return context->check(
      context->vkInvalidateMappedMemoryRanges(context->device, 1, &range),
      "invalidating memory");
}

} // namespace tile::runtime::vulkan
