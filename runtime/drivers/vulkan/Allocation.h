//===- Allocation.h - A buffer and its memory -------------------*- C++ -*-===//

#ifndef TILE_RUNTIME_DRIVERS_VULKAN_ALLOCATION_H
#define TILE_RUNTIME_DRIVERS_VULKAN_ALLOCATION_H

#include "Context.h"
#include "Driver.h"

namespace tile::runtime::vulkan {

class Allocation final : public Driver::Memory {
public:
  enum class Use {
    /// Device-local, and never mapped.
    Storage,
    /// Mapped, for copies in both directions.
    Staging,
    /// Mapped, and only written by the host.
    Uniform,
  };

  static Result<std::unique_ptr<Allocation>> create(SharedContext context,
                                                    Use use, int64_t size);
  /// An application's buffer, which it never destroys.
  static std::unique_ptr<Allocation> adopt(SharedContext context,
                                           VkBuffer buffer, int64_t size);
  Allocation(SharedContext context, int64_t size);
  ~Allocation() override;

  VkBuffer getBuffer() const { return buffer.get(); }
  int64_t getSize() const { return size; }
  std::byte *getData() const { return data; }

  // Mapped memory need not be coherent. These are called even where it is, so
  // that every device runs the same path.

  /// Call after the host writes, and before submitting.
  Status flush() const;
  /// Call after waiting, and before the host reads.
  Status invalidate() const;

private:
  Status allocateMemory(Use use);
  VkMappedMemoryRange getRange() const;

  SharedContext context;
  int64_t size;
  Owned<VkDeviceMemory> memory;
  Owned<VkBuffer> buffer;
  std::byte *data = nullptr;
};

} // namespace tile::runtime::vulkan

#endif // TILE_RUNTIME_DRIVERS_VULKAN_ALLOCATION_H
