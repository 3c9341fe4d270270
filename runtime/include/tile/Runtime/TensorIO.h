//===- TensorIO.h - Tensors as .npy files and as text -----------*- C++ -*-===//
//
// The library TileTensorIO.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_RUNTIME_TENSORIO_H
#define TILE_RUNTIME_TENSORIO_H

#include "tile/Runtime/Printout.h"

#include <functional>
#include <iosfwd>

namespace tile::runtime {

/// Takes an element type's name, `bool`, and `ui8` or `u8` to `ui64` or `u64`.
std::optional<DataType> parseDataType(std::string_view name);

struct Array {
  HostTensor tensor;
  bool isUnsigned = false;

  DataType getType() const { return {tensor.layout.type, isUnsigned}; }
};

struct ArrayView {
  HostView tensor;
  bool isUnsigned = false;

  /// A view that owns the array's bytes.
  static ArrayView of(Array array) {
    return {HostView::of(std::move(array.tensor)), array.isUnsigned};
  }
  DataType getType() const { return {tensor.layout.type, isUnsigned}; }
};

/// Takes the next bytes of a file or text.
using Sink = std::function<void(std::string_view)>;

/// Reads a .npy file of version 1 to 3 without seeking, so a pipe will do.
/// Fortran order becomes strides. `type` says what raw data holds, which is how
/// NumPy stores bf16; other data must already have that type. Messages start
/// with `name`.
Result<Array> readNpy(std::istream &stream, std::string_view name,
                      std::optional<DataType> type = {});
Result<Array> readNpyFile(const std::string &path,
                          std::optional<DataType> type = {});
/// The same, but a regular little-endian file is mapped and not copied. If it
/// then shrinks, reading the view raises SIGBUS.
Result<ArrayView> mapNpyFile(const std::string &path,
                             std::optional<DataType> type = {});

/// The bytes of a .npy file, in row-major order.
Result<std::string> encodeNpy(const Array &array);
/// The same, a little at a time, with no copy of the whole.
Status writeNpy(const ArrayView &array, const Sink &sink);

/// Whether `text` starts as inline data does, with a shape, a type and `=`.
bool isInlineData(std::string_view text);

/// Parses `2x3xf32=1,2,3,4,5,6`, the splat `1024xf32=1` or the scalar
/// `f32=0.5`. Floats are rounded once, to nearest.
Result<Array> parseInlineData(std::string_view text);

/// The inline form, with the shortest floats that parse to the same bits.
Result<std::string> formatInlineData(const Array &array);
/// The same, a little at a time.
Status writeInlineData(const ArrayView &array, const Sink &sink);

/// Such as `sums: [[6], [22]]`, with no line end. Numbers are as in the inline
/// form, and integers are signed.
Result<std::string> formatPrintedLine(const PrintedLine &line);

} // namespace tile::runtime

#endif // TILE_RUNTIME_TENSORIO_H
