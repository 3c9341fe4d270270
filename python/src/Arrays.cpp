//===- Arrays.cpp - Between Python's arrays and the runtime's -------------===//

#include "Arrays.h"
#include "NumPyApi.h"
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

[[noreturn]] static void refuseType() {
  throw nb::type_error("expected an array of booleans, integers, or floats of "
                       "16 to 64 bits");
}

[[noreturn]] static void refuseArray(bool isWritten) {
  throw nb::type_error(
      isWritten
          ? "expected a writable array of numbers, as the kernel writes it"
          : "expected an array of numbers in native byte order");
}

static size_t checkRank(size_t rank) {
  if (rank > kMaxRank)
    raise(invalid("expected a rank of at most ", kMaxRank, ", got ", rank)
              .value());
  return rank;
}

static DataType fromDlpack(nb::dlpack::dtype dtype) {
  using enum ElementType;
  for (bool isUnsigned : {false, true})
    for (ElementType element : {F32, F64, F16, BF16, I64, I32, I16, I8, I1})
      if (toDlpack({element, isUnsigned}) == dtype)
        return {element, isUnsigned};
  refuseType();
}

Borrowed::Borrowed(nb::handle source, bool isWritten) {
  if (numpy::isArray(source))
    readNumPy(source, isWritten);
  else
    readDlpack(source, isWritten);
}

void Borrowed::readNumPy(nb::handle source, bool isWritten) {
  numpy::Fields fields = numpy::getFields(source);
  if (!fields.type)
    refuseType();
  if (isWritten && !(fields.isWritable && fields.isNative))
    refuseArray(isWritten);
  owner = nb::borrow(source);
  if (!isWritten && !(fields.isAligned && fields.isNative)) {
    owner =
        source.attr("astype")(source.attr("dtype").attr("newbyteorder")("="));
    // A subclass may give anything.
    if (!numpy::isArray(owner))
      refuseArray(isWritten);
    fields = numpy::getFields(owner);
    if (!fields.type || !fields.isNative)
      refuseArray(isWritten);
  }
  data = fields.data;
  shape.type = *fields.type;
  shape.rank = checkRank(fields.sizes.size());
  int64_t width = getByteWidth(shape.type.element);
  for (size_t d = 0; d < shape.rank; ++d) {
    shape.sizes[d] = fields.sizes[d];
    shape.strides[d] = fields.byteStrides[d] / width;
    if (!fields.isAligned && fields.sizes[d] > 1 &&
        fields.byteStrides[d] % width != 0)
      refuseArray(isWritten);
  }
}

void Borrowed::readDlpack(nb::handle source, bool isWritten) {
  using Array = nb::ndarray<nb::ro>;
  auto array = std::make_unique<Array>();
  nb::ndarray<> writable;
  if (isWritten ? !nb::try_cast(source, writable, /*convert=*/false)
                : !nb::try_cast(source, *array, /*convert=*/false))
    refuseArray(isWritten);
  if (isWritten)
    *array = Array(writable);
  int memory = array->device_type();
  onHost = memory == nb::device::cpu::value ||
           memory == nb::device::cuda_host::value;
  if (!onHost && memory != nb::device::cuda::value &&
      memory != nb::device::cuda_managed::value)
    throw nb::type_error("expected an array in host or CUDA memory");
  data = static_cast<std::byte *>(const_cast<void *>(array->data()));
  shape.type = fromDlpack(array->dtype());
  shape.rank = checkRank(array->ndim());
  int64_t width = getByteWidth(shape.type.element);
  for (size_t d = 0; d < shape.rank; ++d) {
    shape.sizes[d] = array->shape_ptr()[d];
    // CuPy divides a stride in bytes as unsigned, which drops a negative one's
    // top bits.
    shape.strides[d] =
        static_cast<int64_t>(static_cast<uint64_t>(array->stride(d)) * width) /
        width;
  }
  owner = nb::capsule(array.release(), [](void *held) noexcept {
    delete static_cast<Array *>(held);
  });
}

unsigned Borrowed::getMisalignment() const {
  int64_t multiple = onHost ? getByteWidth(shape.type.element) : 16;
  return reinterpret_cast<uintptr_t>(data) & (multiple - 1);
}

bool Borrowed::isCopiedTo(const Device &device) const {
  return onHost && (!device.getInfo().usesHostMemory || getMisalignment() != 0);
}

View Borrowed::locate(const Device &device) const {
  if (!onHost && device.getInfo().target != "cuda")
    raise(invalid("an array in CUDA memory can't be used on ",
                  device.getInfo().id)
              .value());
  Layout layout = shape.toLayout();
  if (!isCopiedTo(device)) {
    DeviceTensor tensor = take(device.adoptTensor(
        reinterpret_cast<uintptr_t>(data), std::move(layout)));
    return {std::move(tensor.layout), tensor.buffer.getSize()};
  }
  for (size_t d = 0; d < shape.rank && layout.getNumElements() > 0; ++d)
    layout.offset -=
        std::min<int64_t>(layout.strides[d], 0) * (layout.sizes[d] - 1);
  return take(View::of(std::move(layout)));
}

Buffer Borrowed::bind(const Device &device, const View &view) {
  std::span memory(data - view.layout.offset * getByteWidth(view.layout.type),
                   static_cast<size_t>(view.bufferBytes));
  if (!onHost)
    return take(device.adopt(reinterpret_cast<uintptr_t>(memory.data()),
                             view.bufferBytes));
  if (!isCopiedTo(device))
    return take(device.wrap(memory));
  copied = memory;
  copy = {take(device.allocate(view.bufferBytes)), view.layout};
  take(device.write(copy->buffer, 0, copied));
  return copy->buffer;
}

void Borrowed::checkOffsets(const LaunchPlan &plan, size_t argument) const {
  if (!onHost || plan.offsets.empty() || shape.rank != 1)
    return;
  Layout layout{shape.type.element, 0, {shape.sizes[0]}, {shape.strides[0]}};
  take(plan.checkOffsets(
      argument, take(HostView::at(reinterpret_cast<uintptr_t>(data), layout))));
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
    if (array->copy->layout.isDense() &&
        std::ranges::none_of(arrays, overlaps)) {
      take(device.read(array->copy->buffer, 0, host));
      continue;
    }
    Changes own = {array, std::vector<std::byte>(host.size()),
                   std::vector<bool>(host.size())};
    take(device.read(array->copy->buffer, 0, own.after));
    int64_t width = getByteWidth(array->shape.type.element);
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

Output::Output(const Device &device, const DeviceTensor &tensor,
               const Shape &shown, bool isForHost)
    : shown(shown) {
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
  using Owner = std::shared_ptr<const void>;
  nb::capsule capsule(new Owner(std::move(owner)), [](void *held) noexcept {
    delete static_cast<Owner *>(held);
  });
  // NumPy takes a null pointer for no array, even if that has no elements.
  static std::max_align_t nothing;
  void *start = data ? const_cast<void *>(data) : &nothing;
  if (asNumPy)
    return numpy::makeArray(shown, start, std::move(capsule));
  std::array<size_t, kMaxRank> sizes = {};
  std::ranges::copy(shown.sizes, sizes.begin());
  return nb::ndarray<nb::array_api>(start, shown.rank, sizes.data(), capsule,
                                    shown.strides.data(), toDlpack(shown.type),
                                    cudaOrdinal ? nb::device::cuda::value
                                                : nb::device::cpu::value,
                                    cudaOrdinal.value_or(0))
      .cast();
}

} // namespace tile::python
