//===- Tensor.h - The values that the interpreter computes ------*- C++ -*-===//

#ifndef TILE_LIB_REFERENCE_TENSOR_H
#define TILE_LIB_REFERENCE_TENSOR_H

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Location.h"
#include "llvm/ADT/APInt.h"

#include <memory>
#include <variant>
#include <vector>

namespace tile::reference {

using Shape = llvm::SmallVector<int64_t>;

/// The scalar inside any nest of tensor, memref and vector types.
mlir::Type getScalarType(mlir::Type type);

/// An `index` has 64 bits.
unsigned getBitWidth(mlir::Type scalar);

/// The bits of an integer or float attribute.
llvm::APInt getEncoding(mlir::Attribute scalar);

/// Reads little-endian bits. An `i1` takes a byte, and is true unless that is
/// 0.
llvm::APInt decode(const std::byte *bytes, unsigned bitWidth);

/// The extents of `type`, followed by those of its vector elements. So a
/// `tensor<8xvector<3x3xf32>>` is held as 8 x 3 x 3 floats.
Shape getFullShape(mlir::Type type);

/// The product of the extents, or the largest `int64_t` if that is less.
int64_t countElements(llvm::ArrayRef<int64_t> shape);

Shape getRowMajorStrides(llvm::ArrayRef<int64_t> shape);

/// Such as "[2, ?]".
std::string formatShape(llvm::ArrayRef<int64_t> shape);

class Tensor;
using TensorRef = std::shared_ptr<Tensor>;

/// Scalars in row-major order: a tensor, a vector or the contents of a memref.
/// An element is read and written as its encoding, whatever its type.
class Tensor {
public:
  /// Zeros. Reports a shape that is negative or too large, and gives null.
  static TensorRef allocate(mlir::Location loc, mlir::Type scalar, Shape shape);

  Tensor(mlir::Type scalar, Shape shape, std::vector<std::byte> bytes);

  mlir::Type getScalarType() const { return scalar; }
  llvm::ArrayRef<int64_t> getShape() const { return shape; }
  const std::vector<std::byte> &getBytes() const { return bytes; }
  int64_t size() const { return numElements; }

  llvm::APInt get(int64_t position) const;
  void set(int64_t position, const llvm::APInt &value);

private:
  mlir::Type scalar;
  Shape shape;
  std::vector<std::byte> bytes;
  unsigned bitWidth;
  unsigned byteWidth;
  int64_t numElements;
};

/// A scalar's encoding, or anything with a shape.
using Datum = std::variant<llvm::APInt, TensorRef>;
using Data = llvm::SmallVector<Datum, 4>;

/// Visits the points of a box in row-major order, and starts again after the
/// last. A point's offset is its dot product with the strides, from a start.
class Odometer {
public:
  Odometer(llvm::ArrayRef<int64_t> extents, llvm::ArrayRef<int64_t> strides,
           int64_t start = 0)
      : extents(extents), strides(strides), point(extents.size(), 0),
        offset(start), numPoints(countElements(extents)) {}

  int64_t size() const { return numPoints; }
  llvm::ArrayRef<int64_t> getPoint() const { return point; }
  /// Gives the point's offset, and moves on.
  int64_t next();

private:
  Shape extents, strides, point;
  int64_t offset, numPoints;
};

} // namespace tile::reference

#endif // TILE_LIB_REFERENCE_TENSOR_H
