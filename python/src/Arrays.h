//===- Arrays.h - Between DLPack's arrays and the runtime's -----*- C++ -*-===//

#ifndef TILE_PYTHON_ARRAYS_H
#define TILE_PYTHON_ARRAYS_H

#include "tile/Runtime/Device.h"
#include "tile/Runtime/TensorIO.h"

#include <algorithm>
#include <nanobind/ndarray.h>

namespace tile::python {

namespace nb = nanobind;

/// Each is a `RuntimeError`, for the `ErrorCode` of its name.
struct Unavailable : std::runtime_error {
  using runtime_error::runtime_error;
};
struct Unsupported : std::runtime_error {
  using runtime_error::runtime_error;
};
struct DeviceFailure : std::runtime_error {
  using runtime_error::runtime_error;
};

/// Throws the Python exception that suits the error. It needs no GIL.
[[noreturn]] void raise(const runtime::Error &error);

template <typename T>
T take(runtime::Result<T> result) {
  if (!result)
    raise(result.error());
  if constexpr (!std::is_void_v<T>)
    return std::move(*result);
}

/// A caller's array, which it keeps alive.
struct Borrowed {
  /// `source` is a NumPy array or a DLPack capsule.
  Borrowed(nb::handle source, bool isWritten);

  nb::ndarray<nb::ro> array;
  runtime::Layout layout;
  bool isUnsigned = false;

  bool isOnHost() const {
    return array.device_type() == nb::device::cpu::value ||
           array.device_type() == nb::device::cuda_host::value;
  }
  /// The array itself, or a copy if the device can't use it where it is.
  runtime::DeviceTensor bind(const runtime::Device &device);
  /// Brings back what a kernel wrote to such copies. Views of one array may
  /// interleave or overlap, so only the elements that changed are written.
  static void update(const runtime::Device &device,
                     std::span<const Borrowed *const> arrays);

private:
  /// From its lowest element to its highest. Empty unless it was copied.
  std::span<std::byte> copied;
  std::optional<runtime::DeviceTensor> copy;
};

/// How a result's dense memory looks to the caller, with its axes in any order.
struct Shown {
  runtime::Layout layout;
  bool isUnsigned = false;
};

/// A result in Tile's memory that the caller can reach, on the host or in CUDA.
struct Output {
  /// It downloads the tensor if it must, which must then be dense.
  Output(const runtime::Device &device, const runtime::DeviceTensor &tensor,
         Shown shown, bool isForHost);

  /// A NumPy array, or else an object with `__dlpack__`.
  nb::object give(bool asNumPy) &&;

private:
  Shown shown;
  const void *data = nullptr;
  std::shared_ptr<const void> owner;
  std::optional<int> cudaOrdinal;
};

} // namespace tile::python

#endif // TILE_PYTHON_ARRAYS_H
