//===- Transfers.cpp - Buffers, and copies to and from the host -----------===//

#include "Transfers.h"

#include <algorithm>
#include <bit>

namespace tile::runtime::webgpu {

/// Larger transfers go this much at a time.
static constexpr int64_t kMaxStagingBytes = 16 << 20;

Result<std::unique_ptr<Allocation>> Allocation::create(SharedContext context,
                                                       int64_t bytes) {
  auto allocation = std::make_unique<Allocation>();
  TILE_ASSIGN(allocation->buffer,
              context->createBuffer(bytes, WGPUBufferUsage_Storage |
                                               WGPUBufferUsage_CopySrc |
                                               WGPUBufferUsage_CopyDst));
  allocation->context = std::move(context);
  return allocation;
}

Status Transfers::writeWords(WGPUBuffer buffer, int64_t offset,
                             std::span<const std::byte> bytes) {
  TILE_ASSIGN(Ticket ticket,
              context.submit("writing a buffer", [&](WGPUCommandEncoder) {
                context.api.wgpuQueueWriteBuffer(context.getQueue(), buffer,
                                                 offset, bytes.data(),
                                                 bytes.size());
              }));
  return context.wait(ticket);
}

Status Transfers::writeWithinWord(WGPUBuffer buffer, int64_t offset,
                                  std::span<const std::byte> bytes) {
  std::array<std::byte, 4> word = {};
  int64_t skipped = offset % 4;
  TILE_TRY(read(buffer, offset - skipped, word));
  std::ranges::copy(bytes, word.begin() + skipped);
  return writeWords(buffer, offset - skipped, word);
}

Status Transfers::write(WGPUBuffer buffer, int64_t offset,
                        std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    bool isPartial = offset % 4 != 0 || bytes.size() < 4;
    int64_t size = isPartial
                       ? std::min(std::ssize(bytes), 4 - offset % 4)
                       : std::min(std::ssize(bytes) / 4 * 4, kMaxStagingBytes);
    TILE_TRY(isPartial ? writeWithinWord(buffer, offset, bytes.first(size))
                       : writeWords(buffer, offset, bytes.first(size)));
    offset += size;
    bytes = bytes.subspan(size);
  }
  return {};
}

Status Transfers::reserveStaging(int64_t bytes) {
  if (stagingBytes >= bytes)
    return {};
  auto size =
      static_cast<int64_t>(std::bit_ceil(std::max<uint64_t>(bytes, 64 << 10)));
  TILE_ASSIGN(staging, context.createBuffer(size, WGPUBufferUsage_MapRead |
                                                      WGPUBufferUsage_CopyDst));
  stagingBytes = size;
  return {};
}

Status Transfers::read(WGPUBuffer buffer, int64_t offset,
                       std::span<std::byte> bytes) {
  while (!bytes.empty()) {
    int64_t skipped = offset % 4;
    int64_t size = std::min(std::ssize(bytes), kMaxStagingBytes - skipped);
    int64_t copied = alignTo(skipped + size, 4);
    TILE_TRY(reserveStaging(copied));
    auto encode = [&](WGPUCommandEncoder encoder) {
      context.api.wgpuCommandEncoderCopyBufferToBuffer(
          encoder, buffer, offset - skipped, staging.get(), 0, copied);
    };
    TILE_ASSIGN(Ticket ticket, context.submit("reading a buffer", encode));
    Status status =
        context.readMapped(ticket, staging.get(), skipped, bytes.first(size));
    if (!status) {
      // It may be left mapped, and submitting it so would abort.
      stagingBytes = 0;
      return status;
    }
    offset += size;
    bytes = bytes.subspan(size);
  }
  return {};
}

} // namespace tile::runtime::webgpu
