//===- Tensor.cpp - The values that the interpreter computes --------------===//

#include "Tensor.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace tile;
using namespace tile::reference;

/// An overcommitting system would grant more, and then kill the process.
constexpr int64_t kMaxTensorBytes = int64_t{1} << 33;

Type reference::getScalarType(Type type) {
  return getElementTypeOrSelf(getElementTypeOrSelf(type));
}

unsigned reference::getBitWidth(Type scalar) {
  return scalar.isIndex() ? 64 : scalar.getIntOrFloatBitWidth();
}

APInt reference::getEncoding(Attribute scalar) {
  if (auto integer = dyn_cast<IntegerAttr>(scalar))
    return integer.getValue();
  return cast<FloatAttr>(scalar).getValue().bitcastToAPInt();
}

APInt reference::decode(const std::byte *bytes, unsigned bitWidth) {
  uint64_t bits = 0;
  for (unsigned i = 0; 8 * i < bitWidth; ++i)
    bits |= std::to_integer<uint64_t>(bytes[i]) << 8 * i;
  return APInt(bitWidth, bitWidth == 1 ? bits != 0 : bits);
}

Shape reference::getFullShape(Type type) {
  Shape shape;
  while (auto shaped = dyn_cast<ShapedType>(type)) {
    llvm::append_range(shape, shaped.getShape());
    type = shaped.getElementType();
  }
  return shape;
}

int64_t reference::countElements(ArrayRef<int64_t> shape) {
  uint64_t count = 1;
  for (int64_t extent : shape)
    count = llvm::SaturatingMultiply<uint64_t>(count, extent);
  return std::min<uint64_t>(count, std::numeric_limits<int64_t>::max());
}

Shape reference::getRowMajorStrides(ArrayRef<int64_t> shape) {
  Shape strides;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    strides.push_back(countElements(shape.drop_front(axis + 1)));
  return strides;
}

std::string reference::formatShape(ArrayRef<int64_t> shape) {
  auto format = [](int64_t extent) {
    return ShapedType::isDynamic(extent) ? "?" : std::to_string(extent);
  };
  return "[" + llvm::join(llvm::map_to_vector(shape, format), ", ") + "]";
}

TensorRef Tensor::allocate(Location loc, Type scalar, Shape shape) {
  if (llvm::any_of(shape, [](int64_t extent) { return extent < 0; })) {
    emitError(loc, "expected extents of at least 0, got ")
        << formatShape(shape);
    return nullptr;
  }
  int64_t count = countElements(shape);
  int64_t width = llvm::divideCeil(getBitWidth(scalar), 8);
  if (count > kMaxTensorBytes / width) {
    emitError(loc, "a tensor of shape ")
        << formatShape(shape) << " is beyond the reference's limit of "
        << kMaxTensorBytes << " bytes";
    return nullptr;
  }
  try {
    return std::make_shared<Tensor>(scalar, std::move(shape),
                                    std::vector<std::byte>(count * width));
  } catch (const std::bad_alloc &) {
    emitError(loc, "out of memory for a tensor of ")
        << count * width << " bytes";
    return nullptr;
  }
}

Tensor::Tensor(Type scalar, Shape shape, std::vector<std::byte> bytes)
    : scalar(scalar), shape(std::move(shape)), bytes(std::move(bytes)),
      bitWidth(getBitWidth(scalar)), byteWidth(llvm::divideCeil(bitWidth, 8)),
      numElements(countElements(this->shape)) {}

APInt Tensor::get(int64_t position) const {
  return decode(&bytes[position * byteWidth], bitWidth);
}

void Tensor::set(int64_t position, const APInt &value) {
  uint64_t bits = value.getZExtValue();
  for (unsigned i = 0; i < byteWidth; ++i)
    bytes[position * byteWidth + i] = static_cast<std::byte>(bits >> 8 * i);
}

int64_t Odometer::next() {
  int64_t current = offset;
  for (size_t axis = point.size(); axis-- > 0;) {
    offset += strides[axis];
    if (++point[axis] < extents[axis])
      break;
    offset -= strides[axis] * extents[axis];
    point[axis] = 0;
  }
  return current;
}
