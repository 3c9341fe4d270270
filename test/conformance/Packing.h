//===- Packing.h - Values as bytes ------------------------------*- C++ -*-===//
//
// For messages between processes.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TEST_CONFORMANCE_PACKING_H
#define TILE_TEST_CONFORMANCE_PACKING_H

#include "tile/Runtime/Support.h"

namespace tile::conformance {

/// Appends numbers and enums as they lie in memory, and each string or vector
/// of them after its size.
class Packer {
public:
  template <typename... Values>
  Packer &add(const Values &...values) {
    (addOne(values), ...);
    return *this;
  }
  std::string take() { return std::move(bytes); }

private:
  template <typename T>
  void addOne(const T &value) {
    if constexpr (std::is_scalar_v<T>) {
      bytes.append(reinterpret_cast<const char *>(&value), sizeof(value));
    } else {
      static_assert(std::is_scalar_v<typename T::value_type>);
      addOne(uint64_t{value.size()});
      bytes.append(reinterpret_cast<const char *>(value.data()),
                   value.size() * sizeof(typename T::value_type));
    }
  }

  std::string bytes;
};

template <typename... Values>
std::string pack(const Values &...values) {
  return Packer().add(values...).take();
}

/// Reads the same types in the same order.
class Unpacker {
public:
  explicit Unpacker(std::string_view bytes) : rest(bytes) {}

  template <typename... Values>
  runtime::Status read(Values &...values) {
    if ((readOne(values) && ...))
      return {};
    return runtime::invalid("the data ends too soon");
  }
  bool isDone() const { return rest.empty(); }

private:
  bool copy(void *to, size_t size) {
    size_t copied = rest.copy(static_cast<char *>(to), size);
    rest.remove_prefix(copied);
    return copied == size;
  }

  template <typename T>
  bool readOne(T &value) {
    if constexpr (std::is_scalar_v<T>) {
      return copy(&value, sizeof(value));
    } else {
      constexpr size_t width = sizeof(typename T::value_type);
      uint64_t count = 0;
      if (!readOne(count) || count > rest.size() / width)
        return false;
      value.resize(count);
      return copy(value.data(), count * width);
    }
  }

  std::string_view rest;
};

inline std::string packResult(const runtime::Result<std::string> &result) {
  return result ? pack(true, *result)
                : pack(false, result.error().message, result.error().code);
}

inline runtime::Result<std::string> unpackResult(std::string_view bytes) {
  Unpacker unpacker(bytes);
  bool hasValue = false;
  std::string text;
  TILE_TRY(unpacker.read(hasValue, text));
  if (hasValue)
    return text;
  runtime::ErrorCode code = {};
  TILE_TRY(unpacker.read(code));
  return runtime::fail(code, std::move(text));
}

} // namespace tile::conformance

#endif // TILE_TEST_CONFORMANCE_PACKING_H
