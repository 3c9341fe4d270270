//===- Arrays.h - Between Python's arrays and the runtime's -----*- C++ -*-===//

#ifndef TILE_PYTHON_ARRAYS_H
#define TILE_PYTHON_ARRAYS_H

#include "Shape.h"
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

/// A caller's array, which it keeps alive. It is made, copied and destroyed
/// with the GIL.
class Borrowed {
public:
  /// `source` is a NumPy array or a DLPack capsule.
  Borrowed(nb::handle source, bool isWritten);

  const Shape &getShape() const { return shape; }
  const nb::object &getOwner() const { return owner; }
  bool isOnHost() const { return onHost; }
  /// All that `locate` takes from the address.
  unsigned getMisalignment() const;

  /// Where its elements will lie in the buffer that `bind` gives.
  runtime::View locate(const runtime::Device &device) const;
  /// The array itself, or a copy if the device can't use it where it is. `view`
  /// is what `locate` gave for an array like this, with its axes in any order.
  runtime::Buffer bind(const runtime::Device &device,
                       const runtime::View &view);
  /// Raises if it is that argument's offsets, is in host memory, and is bad.
  void checkOffsets(const runtime::LaunchPlan &plan, size_t argument) const;
  /// Brings back what a kernel wrote to such copies. Views of one array may
  /// interleave or overlap, so only the elements that changed are written.
  static void update(const runtime::Device &device,
                     std::span<const Borrowed *const> arrays);

private:
  void readNumPy(nb::handle source, bool isWritten);
  void readDlpack(nb::handle source, bool isWritten);
  bool isCopiedTo(const runtime::Device &device) const;

  nb::object owner;
  /// Of the element at index zero.
  std::byte *data = nullptr;
  Shape shape;
  bool onHost = true;
  /// From its lowest element to its highest. Empty unless it was copied.
  std::span<std::byte> copied;
  std::optional<runtime::DeviceTensor> copy;
};

/// A result in Tile's memory that the caller can reach, on the host or in CUDA.
struct Output {
  /// It downloads the tensor if it must, which must then be dense. `shown` is
  /// how its memory looks to the caller, with the axes in any order.
  Output(const runtime::Device &device, const runtime::DeviceTensor &tensor,
         const Shape &shown, bool isForHost);

  /// A NumPy array, or else an object with `__dlpack__`.
  nb::object give(bool asNumPy) &&;

private:
  Shape shown;
  const void *data = nullptr;
  std::shared_ptr<const void> owner;
  std::optional<int> cudaOrdinal;
};

} // namespace tile::python

#endif // TILE_PYTHON_ARRAYS_H
