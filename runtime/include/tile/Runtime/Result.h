//===- Result.h - Errors as values ------------------------------*- C++ -*-===//

#ifndef TILE_RUNTIME_RESULT_H
#define TILE_RUNTIME_RESULT_H

#include <string>
#include <tl/expected.hpp>
#include <utility>

namespace tile::runtime {

enum class ErrorCode {
  /// The caller's arguments, data or file are wrong.
  InvalidArgument,
  /// The device or its driver is not on this machine.
  Unavailable,
  /// The request is valid, but beyond a feature or limit of the device.
  Unsupported,
  OutOfMemory,
  /// The device or its driver failed.
  DeviceFailure,
};

struct Error {
  ErrorCode code;
  /// Lower case, without a full stop. It names the cause.
  std::string message;
};

template <typename T>
using Result = tl::expected<T, Error>;
using Status = Result<void>;

inline tl::unexpected<Error> fail(ErrorCode code, std::string message) {
  return tl::unexpected<Error>(Error{code, std::move(message)});
}

} // namespace tile::runtime

#endif // TILE_RUNTIME_RESULT_H
