//===- Support.h - Building and passing on errors ---------------*- C++ -*-===//

#ifndef TILE_RUNTIME_SUPPORT_H
#define TILE_RUNTIME_SUPPORT_H

#include "tile/Runtime/Result.h"

#include <cstdint>
#include <string_view>
#include <type_traits>

/// Returns the error of a `Result`, if it holds one.
#define TILE_TRY(...)                                                          \
  do {                                                                         \
    if (auto tileStatus = (__VA_ARGS__); !tileStatus)                          \
      return tl::make_unexpected(std::move(tileStatus.error()));               \
  } while (false)

/// Does the same, and otherwise moves the value to `target`, which may be a
/// declaration. It expands to several statements.
#define TILE_ASSIGN(target, ...)                                               \
  TILE_ASSIGN_VIA(TILE_PASTE(tileResult, __LINE__), target, __VA_ARGS__)

// NOLINTBEGIN(bugprone-macro-parentheses)
#define TILE_ASSIGN_VIA(result, target, ...)                                   \
  auto result = (__VA_ARGS__);                                                 \
  if (!result)                                                                 \
    return tl::make_unexpected(std::move(result.error()));                     \
  target = std::move(*result)
// NOLINTEND(bugprone-macro-parentheses)
#define TILE_PASTE(left, right) TILE_PASTE_EXPANDED(left, right)
#define TILE_PASTE_EXPANDED(left, right) left##right

namespace tile::runtime {

/// Joins strings and integers.
template <typename... Parts>
std::string concat(const Parts &...parts) {
  std::string text;
  [[maybe_unused]] auto append = [&]<typename Part>(const Part &part) {
    if constexpr (std::is_integral_v<Part> && !std::is_same_v<Part, char>)
      text += std::to_string(part);
    else
      text += part;
  };
  (append(parts), ...);
  return text;
}

template <typename Range>
std::string join(const Range &range, std::string_view separator) {
  std::string text;
  bool first = true;
  for (const auto &item : range)
    text += concat(std::exchange(first, false) ? "" : separator, item);
  return text;
}

/// Such as "1 byte" or "2 bytes".
inline std::string countOf(int64_t count, std::string_view noun) {
  return concat(count, ' ', noun, count == 1 ? "" : "s");
}

template <typename... Parts>
tl::unexpected<Error> invalid(const Parts &...parts) {
  return fail(ErrorCode::InvalidArgument, concat(parts...));
}

template <typename... Parts>
tl::unexpected<Error> unsupported(const Parts &...parts) {
  return fail(ErrorCode::Unsupported, concat(parts...));
}

/// Puts `context` and a colon before the message of a failure.
template <typename T>
Result<T> withContext(std::string_view context, Result<T> result) {
  if (!result)
    result.error().message = concat(context, ": ", result.error().message);
  return result;
}

/// No buffer or host tensor is larger, so sizes can be rounded up safely.
constexpr int64_t kMaxBufferBytes = int64_t{1} << 60;

constexpr int64_t alignTo(int64_t value, int64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

} // namespace tile::runtime

#endif // TILE_RUNTIME_SUPPORT_H
