//===- HostTensor.cpp - Layouts and host copies ---------------------------===//

#include "tile/Runtime/HostTensor.h"
#include "tile/Runtime/Support.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <new>

namespace tile::runtime {

static_assert(std::endian::native == std::endian::little,
              "tensors and program files are copied as they lie in memory");

std::string toString(DataType type) {
  return concat(type.isUnsigned ? "u" : "", toString(type.element));
}

/// A product that wraps, for shapes that `getByteRange` goes on to refuse.
static int64_t wrappingMultiply(int64_t left, int64_t right) {
  return static_cast<int64_t>(static_cast<uint64_t>(left) *
                              static_cast<uint64_t>(right));
}

Layout Layout::dense(ElementType type, std::vector<int64_t> sizes,
                     int64_t offset) {
  std::vector<int64_t> strides(sizes.size());
  int64_t stride = 1;
  for (size_t d = sizes.size(); d-- > 0;) {
    strides[d] = stride;
    stride = wrappingMultiply(stride, sizes[d]);
  }
  return {type, offset, std::move(sizes), std::move(strides)};
}

int64_t Layout::getNumElements() const {
  int64_t count = 1;
  for (int64_t size : sizes)
    count = wrappingMultiply(count, size);
  return count;
}

bool Layout::isDense() const {
  if (getNumElements() == 0)
    return true;
  int64_t stride = 1;
  for (size_t d = sizes.size(); d-- > 0;) {
    if (sizes[d] != 1 && strides[d] != stride)
      return false;
    stride = wrappingMultiply(stride, sizes[d]);
  }
  return true;
}

std::string toString(const Layout &layout) {
  std::string text;
  for (int64_t size : layout.sizes)
    text += concat(size, 'x');
  return concat(text, toString(layout.type));
}

Result<ByteRange> getByteRange(const Layout &layout) {
  size_t rank = layout.sizes.size();
  if (rank > kMaxRank)
    return invalid("rank ", rank, " is above the limit of ", kMaxRank);
  if (layout.strides.size() != rank)
    return invalid("expected ", countOf(rank, "stride"), ", got ",
                   layout.strides.size());
  if (std::ranges::any_of(layout.sizes, [](int64_t size) { return size < 0; }))
    return invalid("the shape ", toString(layout), " has a negative extent");
  if (std::ranges::count(layout.sizes, 0) > 0)
    return ByteRange{};

  int64_t count = 1;
  int64_t lowest = layout.offset;
  int64_t highest = layout.offset;
  bool overflow = false;
  for (size_t d = 0; d < rank; ++d) {
    int64_t reach = 0;
    overflow |= __builtin_mul_overflow(count, layout.sizes[d], &count);
    overflow |=
        __builtin_mul_overflow(layout.sizes[d] - 1, layout.strides[d], &reach);
    int64_t &bound = reach < 0 ? lowest : highest;
    overflow |= __builtin_add_overflow(bound, reach, &bound);
  }
  int64_t width = getByteWidth(layout.type);
  if (overflow || highest >= kMaxBufferBytes / width)
    return invalid("a tensor of ", toString(layout),
                   " is too large to address");
  if (lowest < 0)
    return invalid("the view reaches element ", lowest,
                   ", before the start of its buffer");
  return ByteRange{lowest * width, (highest + 1) * width};
}

Result<HostTensor> HostTensor::allocate(Layout layout) {
  TILE_ASSIGN(ByteRange range, getByteRange(layout));
  HostTensor tensor{std::move(layout), {}};
  try {
    tensor.bytes.resize(range.end);
  } catch (const std::bad_alloc &) {
    return fail(
        ErrorCode::OutOfMemory,
        concat("out of host memory for a tensor of ", toString(tensor.layout)));
  }
  return tensor;
}

Result<HostView> HostView::at(uintptr_t address, Layout layout) {
  int64_t width = getByteWidth(layout.type);
  // Halfway up leaves room for strides of either sign.
  layout.offset = kMaxBufferBytes / 2 / width;
  TILE_ASSIGN(ByteRange range, getByteRange(layout));
  int64_t before = range.end == 0 ? 0 : kMaxBufferBytes / 2 - range.begin;
  if (range.end != 0 && std::cmp_less_equal(address, before))
    return invalid("the tensor reaches address 0");
  layout.offset = before / width;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto *start = reinterpret_cast<const std::byte *>(address - before);
  return HostView{std::move(layout),
                  {start, static_cast<size_t>(range.end - range.begin)}};
}

HostView HostView::of(HostTensor tensor) {
  auto bytes =
      std::make_shared<std::vector<std::byte>>(std::move(tensor.bytes));
  return {std::move(tensor.layout), *bytes, bytes};
}

/// Copies a view that isn't dense, and so has an axis and an element.
template <int64_t Width>
static void gather(const HostView &view, std::span<std::byte> dense) {
  const Layout &layout = view.layout;
  const std::byte *source = view.bytes.data();
  int64_t length = layout.sizes.back();
  int64_t stride = layout.strides.back();
  std::array<int64_t, kMaxRank> index = {};
  int64_t position = layout.offset;
  for (; !dense.empty(); dense = dense.subspan(length * Width)) {
    for (int64_t i = 0; i < length; ++i)
      std::memcpy(&dense[i * Width], source + (position + i * stride) * Width,
                  Width);
    for (size_t d = layout.sizes.size() - 1; d-- > 0;) {
      if (index[d] + 1 < layout.sizes[d]) {
        ++index[d];
        position += layout.strides[d];
        break;
      }
      position -= std::exchange(index[d], 0) * layout.strides[d];
    }
  }
}

Result<HostTensor> makeDense(const HostTensor &tensor) {
  return makeDense(HostView{tensor.layout, tensor.bytes});
}

Result<HostTensor> makeDense(const HostView &view) {
  const Layout &layout = view.layout;
  TILE_ASSIGN(ByteRange range, getByteRange(layout));
  if (range.end > std::ssize(view.bytes))
    return invalid("a view of ", toString(layout), " needs ", range.end,
                   " bytes, but its tensor has ", view.bytes.size());
  TILE_ASSIGN(HostTensor dense,
              HostTensor::allocate(Layout::dense(layout.type, layout.sizes)));
  if (layout.isDense()) {
    std::copy_n(view.bytes.begin() + range.begin, dense.bytes.size(),
                dense.bytes.begin());
    return dense;
  }

  switch (getByteWidth(layout.type)) {
  case 1:
    gather<1>(view, dense.bytes);
    break;
  case 2:
    gather<2>(view, dense.bytes);
    break;
  case 4:
    gather<4>(view, dense.bytes);
    break;
  default:
    gather<8>(view, dense.bytes);
  }
  return dense;
}

} // namespace tile::runtime
