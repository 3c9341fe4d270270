//===- Data.cpp - Descriptions of test tensors ----------------------------===//

#include "Data.h"

#include <bit>
#include <numeric>

using namespace tile;
using namespace tile::conformance;
using llvm::APFloat;

int64_t conformance::countElements(const Shape &shape) {
  return std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

unsigned conformance::getBitWidth(ElementType type) {
  return type == ElementType::I1 ? 1 : 8 * getByteWidth(type);
}

const llvm::fltSemantics &conformance::getSemantics(ElementType type) {
  switch (type) {
  case ElementType::F16:
    return APFloat::IEEEhalf();
  case ElementType::BF16:
    return APFloat::BFloat();
  case ElementType::F32:
    return APFloat::IEEEsingle();
  default:
    return APFloat::IEEEdouble();
  }
}

uint64_t Number::encode(ElementType type) const {
  if (!isFloat(type))
    return std::visit([](auto x) { return static_cast<int64_t>(x); }, value) &
           llvm::maxUIntN(getBitWidth(type));
  double real =
      std::visit([](auto x) { return static_cast<double>(x); }, value);
  if (type == ElementType::F32)
    return std::bit_cast<uint32_t>(static_cast<float>(real));
  APFloat rounded(real);
  bool losesInfo = false;
  rounded.convert(getSemantics(type), APFloat::rmNearestTiesToEven, &losesInfo);
  return rounded.bitcastToAPInt().getZExtValue();
}

double conformance::decodeFloat(ElementType type, uint64_t bits) {
  return APFloat(getSemantics(type), llvm::APInt(getBitWidth(type), bits))
      .convertToDouble();
}

uint64_t conformance::getRandom(uint64_t seed, uint64_t index) {
  // Multiplying carries bits upward, and the shifts bring them back down.
  uint64_t bits = (seed << 40) + index + 1;
  for (int round = 0; round < 3; ++round) {
    bits *= 0x9E3779B97F4A7C15;
    bits ^= bits >> 32;
  }
  return bits;
}

Fill conformance::repeat(std::vector<Number> numbers) {
  return [numbers = std::move(numbers)](ElementType type, int64_t index) {
    return numbers[index % numbers.size()].encode(type);
  };
}

Fill conformance::countFrom(int64_t first) {
  return [=](ElementType type, int64_t index) {
    return Number(first + index).encode(type);
  };
}

Fill conformance::randomIntegers(int64_t low, int64_t high, uint64_t seed) {
  return [=](ElementType type, int64_t index) {
    auto above =
        static_cast<int64_t>(getRandom(seed, index) % (high - low + 1));
    return Number(low + above).encode(type);
  };
}

Fill conformance::randomReals(double low, double high, uint64_t seed) {
  return [=](ElementType type, int64_t index) {
    double unit = static_cast<double>(getRandom(seed, index) >> 11) * 0x1p-53;
    return Number(low + unit * (high - low)).encode(type);
  };
}

Fill conformance::randomBits(uint64_t seed) {
  return [=](ElementType type, int64_t index) {
    return getRandom(seed, index) >> (64 - getBitWidth(type));
  };
}

runtime::Layout conformance::View::getLayout(ElementType type,
                                             const Shape &shape) const {
  runtime::Layout layout = {type, offset, shape, Shape(shape.size())};
  int64_t stride = step;
  for (size_t i = 0; i < shape.size(); ++i) {
    size_t axis = transposed ? i : shape.size() - 1 - i;
    if (axis == repeated)
      continue;
    int64_t extent = std::max<int64_t>(shape[axis], 1);
    layout.strides[axis] = axis == reversed ? -stride : stride;
    if (axis == reversed)
      layout.offset += (extent - 1) * stride;
    stride = stride * extent + (i == 0 ? padding : 0);
  }
  return layout;
}

HostTensor Data::materialize() const {
  constexpr int64_t trailingElements = 16;
  HostTensor tensor = {view.getLayout(type, shape), {}};
  int64_t width = getByteWidth(type);
  int64_t count =
      std::max(getByteRange(tensor.layout)->end / width, tensor.layout.offset) +
      trailingElements;
  tensor.bytes.resize(count * width);
  auto set = [&](int64_t position, uint64_t bits) {
    for (int64_t i = 0; i < width; ++i)
      tensor.bytes[position * width + i] =
          static_cast<std::byte>(bits >> 8 * i);
  };
  // The first two are repeated by doubling, as one tensor has 2^31 elements.
  set(0, 0xF5F5F5F5F5F5F5F5);
  set(1, 0x7B7B7B7B7B7B7B7B);
  for (int64_t done = 2; done < count; done *= 2)
    std::copy_n(tensor.bytes.begin(), std::min(done, count - done) * width,
                tensor.bytes.begin() + done * width);
  forEachElement(tensor.layout, [&](int64_t index, int64_t position) {
    set(position, fill(type, index));
  });
  return tensor;
}

uint64_t conformance::getBits(const HostTensor &tensor, int64_t position) {
  int64_t width = getByteWidth(tensor.layout.type);
  uint64_t bits = 0;
  for (int64_t i = 0; i < width; ++i)
    bits |= std::to_integer<uint64_t>(tensor.bytes[position * width + i])
            << 8 * i;
  return bits;
}

void conformance::forEachElement(
    const runtime::Layout &layout,
    llvm::function_ref<void(int64_t, int64_t)> visit) {
  Shape point(layout.sizes.size());
  int64_t position = layout.offset;
  for (int64_t i = 0, count = countElements(layout.sizes); i < count; ++i) {
    visit(i, position);
    for (size_t axis = point.size(); axis-- > 0;) {
      position += layout.strides[axis];
      if (++point[axis] < layout.sizes[axis])
        break;
      position -= std::exchange(point[axis], 0) * layout.strides[axis];
    }
  }
}
