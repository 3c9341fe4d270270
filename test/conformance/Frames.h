//===- Frames.h - Requests and replies between processes --------*- C++ -*-===//
//
// js/requests.js gives their encoding.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TEST_CONFORMANCE_FRAMES_H
#define TILE_TEST_CONFORMANCE_FRAMES_H

#include "tile/Runtime/Result.h"
#include "llvm/Support/JSON.h"

#include <span>

namespace tile::conformance {

struct Frame {
  llvm::json::Object fields;
  std::vector<std::string> attachments;
};

inline std::string_view asAttachment(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char *>(bytes.data()), bytes.size()};
}

/// False if the other end has gone.
bool sendFrame(int socket, llvm::json::Object fields,
               llvm::ArrayRef<std::string_view> attachments);
/// `Unavailable` if the other end has gone.
runtime::Result<Frame> receiveFrame(int socket);

} // namespace tile::conformance

#endif // TILE_TEST_CONFORMANCE_FRAMES_H
