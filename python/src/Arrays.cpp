//===- Arrays.cpp - Between DLPack's arrays and the runtime's -------------===//

#include "Arrays.h"
#include "tile/Runtime/Support.h"

#include <cstring>

using namespace tile::runtime;

namespace tile::python {

void raise(const Error &error) {
  if (error.code == ErrorCode::InvalidArgument)
    throw nb::value_error(error.message.c_str());
  if (error.code == ErrorCode::OutOfMemory)
    throw std::bad_alloc();
  if (error.code == ErrorCode::Unavailable)
    throw Unavailable(error.message);
  if (error.code == ErrorCode::Unsupported)
    throw Unsupported(error.message);
  throw DeviceFailure(error.message);
}

static nb::dlpack::dtype toDlpack(DataType type) {
  using enum nb::dlpack::dtype_code;
  auto code = type.element == ElementType::I1     ? Bool
              : type.element == ElementType::BF16 ? Bfloat
              : isFloat(type.element)             ? Float
              : type.isUnsigned                   ? UInt
                                                  : Int;
  return {static_cast<uint8_t>(code),
          static_cast<uint8_t>(8 * getByteWidth(type.element)), 1};
}

static DataType fromDlpack(nb::dlpack::dtype dtype) {
  using enum ElementType;
  for (bool isUnsigned : {false, true})
    for (ElementType element : {F32, F64, F16, BF16, I64, I32, I16, I8, I1})
      if (toDlpack({element, isUnsigned}) == dtype)
        return {element, isUnsigned};
  throw nb::type_error("expected an array of booleans, integers, or floats of "
                       "16 to 64 bits");
}

Borrowed::Borrowed(nb::handle source, bool isWritten) {
  nb::ndarray<> writable;
  if (isWritten ? !nb::try_cast(source, writable, /*convert=*/false)
                : !nb::try_cast(source, array, /*convert=*/false))
    throw nb::type_error(
        isWritten
            ? "expected a writable array of numbers, as the kernel writes it"
            : "expected an array of numbers in native byte order");
  if (isWritten)
    array = nb::ndarray<nb::ro>(writable);
  if (!isOnHost() && array.device_type() != nb::device::cuda::value &&
      array.device_type() != nb::device::cuda_managed::value)
    throw nb::type_error("expected an array in host or CUDA memory");
  DataType type = fromDlpack(array.dtype());
  isUnsigned = type.isUnsigned;
  layout = {type.element,
            0,
            {array.shape_ptr(), array.shape_ptr() + array.ndim()},
            {array.stride_ptr(), array.stride_ptr() + array.ndim()}};
  // CuPy divides a stride in bytes as unsigned, which drops a negative one's
  // top bits.
  int64_t width = getByteWidth(layout.type);
  for (int64_t &stride : layout.strides)
    stride =
        static_cast<int64_t>(static_cast<uint64_t>(stride) * width) / width;
}

DeviceTensor Borrowed::bind(const Device &device) {
  auto address = reinterpret_cast<uintptr_t>(array.data());
  int64_t width = getByteWidth(layout.type);
  if (!isOnHost() && device.getInfo().target != "cuda")
    raise(invalid("an array in CUDA memory can't be used on ",
                  device.getInfo().id)
              .value());
  if (!isOnHost() || (device.getInfo().usesHostMemory && address % width == 0))
    return take(device.adoptTensor(address, layout));

  Layout placed = layout;
  for (size_t d = 0; d < layout.sizes.size() && array.size() > 0; ++d)
    placed.offset -=
        std::min<int64_t>(layout.strides[d], 0) * (layout.sizes[d] - 1);
  auto *first = static_cast<std::byte *>(const_cast<void *>(array.data()));
  copied = {first - placed.offset * width,
            static_cast<size_t>(take(getByteRange(placed)).end)};
  DeviceTensor tensor = take(device.allocate(std::move(placed)));
  take(device.write(tensor.buffer, 0, copied));
  copy = tensor;
  return tensor;
}

/// Calls `visit` with the offset in bytes of each element.
static void forEachElement(const Layout &layout, const auto &visit,
                           size_t axis = 0, int64_t offset = 0) {
  if (axis == layout.sizes.size()) {
    visit((layout.offset + offset) * getByteWidth(layout.type));
    return;
  }
  for (int64_t i = 0; i < layout.sizes[axis]; ++i)
    forEachElement(layout, visit, axis + 1, offset + i * layout.strides[axis]);
}

void Borrowed::update(const Device &device,
                      std::span<const Borrowed *const> arrays) {
  struct Changes {
    const Borrowed *array;
    std::vector<std::byte> after;
    /// For each byte, whether it is in an element that changed.
    std::vector<bool> isChanged;
  };
  std::vector<Changes> all;
  for (const Borrowed *array : arrays) {
    std::span<std::byte> host = array->copied;
    if (host.empty())
      continue;
    auto overlaps = [&](const Borrowed *other) {
      return other != array &&
             other->copied.data() < host.data() + host.size() &&
             host.data() < other->copied.data() + other->copied.size();
    };
    if (array->layout.isDense() && std::ranges::none_of(arrays, overlaps)) {
      take(device.read(array->copy->buffer, 0, host));
      continue;
    }
    Changes own = {array, std::vector<std::byte>(host.size()),
                   std::vector<bool>(host.size())};
    take(device.read(array->copy->buffer, 0, own.after));
    int64_t width = getByteWidth(array->layout.type);
    forEachElement(array->copy->layout, [&](int64_t offset) {
      if (std::memcmp(&host[offset], &own.after[offset], width) == 0)
        return;
      std::fill_n(own.isChanged.begin() + offset, width, true);
      for (const Changes &other : all) {
        auto place =
            static_cast<size_t>(&host[offset] - other.array->copied.data());
        if (place < other.isChanged.size() && other.isChanged[place])
          raise(unsupported("the kernel wrote one element through two "
                            "arguments, of which ",
                            device.getInfo().id, " has a copy each")
                    .value());
      }
    });
    all.push_back(std::move(own));
  }
  for (const auto &[array, after, isChanged] : all)
    for (size_t i = 0; i < after.size(); ++i)
      if (isChanged[i])
        array->copied[i] = after[i];
}

Output::Output(const Device &device, const DeviceTensor &tensor, Shown shown,
               bool isForHost)
    : shown(std::move(shown)) {
  if (isForHost && !device.getInfo().usesHostMemory) {
    HostView view = take(device.view(tensor));
    data = view.bytes.data();
    owner = std::move(view.owner);
  } else {
    data = static_cast<std::byte *>(tensor.buffer.getAddress()) +
           tensor.layout.offset * getByteWidth(tensor.layout.type);
    owner = std::make_shared<Buffer>(tensor.buffer);
  }
  if (!isForHost)
    cudaOrdinal = std::stoi(
        device.getInfo().id.substr(device.getInfo().id.find(':') + 1));
}

nb::object Output::give(bool asNumPy) && {
  const auto &[layout, isUnsigned] = shown;
  using Owner = std::shared_ptr<const void>;
  nb::capsule capsule(new Owner(std::move(owner)), [](void *held) noexcept {
    delete static_cast<Owner *>(held);
  });
  std::array<size_t, kMaxRank> shape = {};
  std::ranges::copy(layout.sizes, shape.begin());
  // NumPy takes a null pointer for no array, even if that has no elements.
  static std::max_align_t nothing;
  nb::ndarray<> array(
      data ? const_cast<void *>(data) : &nothing, layout.sizes.size(),
      shape.data(), capsule, layout.strides.data(),
      toDlpack({layout.type, isUnsigned}),
      cudaOrdinal ? nb::device::cuda::value : nb::device::cpu::value,
      cudaOrdinal.value_or(0));
  if (asNumPy && layout.type == ElementType::BF16)
    throw nb::type_error("NumPy has no type for a result of bf16");
  return asNumPy ? nb::object(nb::ndarray<nb::numpy>(array).cast())
                 : nb::object(nb::ndarray<nb::array_api>(array).cast());
}

} // namespace tile::python
