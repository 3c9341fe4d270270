//===- Frames.cpp - Requests and replies between processes ----------------===//

#include "Frames.h"

#include "Packing.h"
#include "Sockets.h"
#include "llvm/Support/FormatVariadic.h"

using namespace tile;
using namespace tile::conformance;
using namespace tile::runtime;
namespace json = llvm::json;

/// This keeps stray text from being taken for a size.
constexpr uint64_t kMaxFrameBytes = uint64_t{1} << 36;

bool conformance::sendFrame(int socket, json::Object fields,
                            llvm::ArrayRef<std::string_view> attachments) {
  std::string text = llvm::formatv("{0}", json::Value(std::move(fields)));
  // The parts are sent as they lie, as they may have gigabytes.
  std::vector<std::string_view> parts = {text};
  llvm::append_range(parts, attachments);
  uint64_t size = 0;
  for (std::string_view part : parts)
    size += sizeof(uint64_t) + part.size();
  return sendAll(socket, pack(size)) &&
         llvm::all_of(parts, [&](std::string_view part) {
           return sendAll(socket, pack(uint64_t{part.size()})) &&
                  sendAll(socket, part);
         });
}

Result<Frame> conformance::receiveFrame(int socket) {
  auto receive = [&](void *to, size_t size) -> Status {
    if (receiveAll(socket, to, size))
      return {};
    return fail(ErrorCode::Unavailable, "the other end has gone");
  };
  uint64_t left = 0;
  TILE_TRY(receive(&left, sizeof(left)));
  if (left == 0 || left > kMaxFrameBytes)
    return invalid("expected a frame's size, got ", left);
  std::vector<std::string> parts;
  for (uint64_t size = 0; left > 0; left -= sizeof(size) + size) {
    TILE_TRY(receive(&size, sizeof(size)));
    if (left < sizeof(size) || size > left - sizeof(size))
      return invalid("a part ends after its frame");
    TILE_TRY(receive(parts.emplace_back(size, '\0').data(), size));
  }

  llvm::Expected<json::Value> value = json::parse(parts.front());
  if (!value)
    return invalid(llvm::toString(value.takeError()));
  if (!value->getAsObject())
    return invalid("expected an object, got ", parts.front());
  parts.erase(parts.begin());
  return Frame{std::move(*value->getAsObject()), std::move(parts)};
}
