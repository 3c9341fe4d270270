//===- NumPyApi.h - NumPy's arrays, through its C API -----------*- C++ -*-===//
//
// DLPack would cost more than NumPy's whole sum of a small array. The package
// doesn't depend on NumPy, so the API is found at run time. All need the GIL.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_PYTHON_NUMPYAPI_H
#define TILE_PYTHON_NUMPYAPI_H

#include "Shape.h"

#include <nanobind/nanobind.h>
#include <optional>
#include <span>

namespace tile::python::numpy {

/// Imports NumPy. False if its ABI is newer than the one that is declared here.
bool load();
/// False until `load` has succeeded.
bool isArray(nanobind::handle object);

/// What NumPy keeps of an array.
struct Fields {
  std::byte *data;
  std::span<const int64_t> sizes, byteStrides;
  /// Absent if Tile has no such type.
  std::optional<runtime::DataType> type;

  /// Whether it is in the processor's byte order.
  bool isNative;
  bool isAligned, isWritable;
};
Fields getFields(nanobind::handle array);

/// An array over `data`, which `owner` keeps alive. Without them it has new
/// memory from NumPy's allocator, and `shape` must have no gaps.
nanobind::object makeArray(const Shape &shape, const void *data = nullptr,
                           nanobind::object owner = {});

} // namespace tile::python::numpy

#endif // TILE_PYTHON_NUMPYAPI_H
