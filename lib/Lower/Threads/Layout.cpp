//===- Layout.cpp - The algebra of #tile.layout ---------------------------===//

#include "Lower/Threads/Layout.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <numeric>

using namespace mlir;
using namespace tile;

Layout Layout::getCoalesced(ArrayRef<int64_t> shape, int64_t workgroupSize,
                            int64_t rowThreads) {
  int64_t rows = 1;
  if (shape.size() > 1 && workgroupSize % rowThreads == 0)
    rows = std::gcd(shape.end()[-2], workgroupSize / rowThreads);
  Layout layout;
  int64_t used = 1;
  for (int64_t extent : llvm::reverse(shape)) {
    int64_t threads = std::clamp<int64_t>(
        extent, 1, workgroupSize / used / std::exchange(rows, 1));
    layout.dims.insert(layout.dims.begin(),
                       {extent, threads, threads > 1 ? used : 1});
    used *= threads;
  }
  return layout;
}

Layout Layout::of(Type type) {
  auto tensor = cast<RankedTensorType>(type);
  auto attribute = cast<LayoutAttr>(tensor.getEncoding());
  DenseI64ArrayAttr widths = attribute.getWidths();
  Layout layout;
  for (auto [axis, extent, threads] :
       llvm::enumerate(tensor.getShape(), attribute.getThreads().asArrayRef()))
    layout.dims.push_back(threads == 1 ? Dim{extent}
                                       : Dim{extent, threads,
                                             attribute.getStrides()[axis],
                                             widths ? widths[axis] : 1});
  return layout;
}

LayoutAttr Layout::getAttr(MLIRContext *context) const {
  auto list = [&](int64_t Dim::*member) {
    return DenseI64ArrayAttr::get(
        context, llvm::map_to_vector(dims, std::mem_fn(member)));
  };
  bool hasWidths = llvm::any_of(dims, [](Dim dim) { return dim.width > 1; });
  return LayoutAttr::get(context, list(&Dim::threads), list(&Dim::stride),
                         hasWidths ? list(&Dim::width) : nullptr);
}

int64_t Layout::getNumElements() const {
  return llvm::product_of(
      llvm::map_range(dims, [](Dim dim) { return dim.extent; }));
}

SmallVector<int64_t> Layout::getRegisterShape() const {
  return llvm::map_to_vector(dims,
                             [](Dim dim) { return dim.getNumRegisters(); });
}

int64_t Layout::getNumRegisters() const {
  return llvm::product_of(getRegisterShape());
}

SmallVector<int64_t> Layout::getPlace(int64_t reg) const {
  SmallVector<int64_t> place = getRegisterShape();
  for (int64_t &entry : llvm::reverse(place))
    entry = std::exchange(reg, reg / entry) % entry;
  return place;
}

int64_t Layout::getRegister(ArrayRef<int64_t> place) const {
  int64_t reg = 0;
  for (auto [dim, entry] : llvm::zip_equal(dims, place))
    reg = reg * dim.getNumRegisters() + entry;
  return reg;
}

int64_t Layout::findRegister(int64_t index) const {
  SmallVector<int64_t> place(dims.size());
  for (auto [entry, dim] : llvm::reverse(llvm::zip_equal(place, dims))) {
    int64_t own = std::exchange(index, index / dim.extent) % dim.extent;
    entry = own / (dim.threads * dim.width) * dim.width + own % dim.width;
  }
  return getRegister(place);
}

int64_t Layout::getNumOwners() const {
  return llvm::product_of(
      llvm::map_range(dims, [](Dim dim) { return dim.threads; }));
}

Layout Layout::reduce(ArrayRef<bool> isReduced, bool keepdims) const {
  Layout result;
  for (auto [dim, goes] : llvm::zip_equal(dims, isReduced))
    if (!goes || keepdims)
      result.dims.push_back(goes ? Dim{1} : dim);
  return result;
}

Layout Layout::transpose(ArrayRef<int64_t> permutation) const {
  return {applyPermutation(dims, permutation)};
}

Layout Layout::unbroadcast(ArrayRef<int64_t> shape) const {
  Layout result = *this;
  for (auto [dim, extent] : llvm::zip_equal(result.dims, shape))
    if (extent != dim.extent)
      dim = {extent};
  return result;
}

Layout Layout::withRuns(ArrayRef<int64_t> shape) const {
  Layout result = *this;
  if (shape.size() > dims.size())
    result.dims.push_back({shape.back()});
  result.dims.truncate(shape.size());
  return result;
}

std::optional<Layout> Layout::reshape(ArrayRef<int64_t> shape) const {
  Layout result;
  for (int64_t extent : shape)
    result.dims.push_back({extent});
  if (getNumRegisters() == 0)
    return result;
  // A dimension stays if one has as many elements before it, and a thread's
  // neighbouring elements are whole slices of that.
  int64_t before = 1, resultBefore = 1;
  Dim *next = result.dims.begin();
  for (Dim dim : dims) {
    if (dim.threads > 1) {
      for (; next != result.dims.end() &&
             (resultBefore < before || next->extent == 1);
           ++next)
        resultBefore *= next->extent;
      if (next == result.dims.end() || resultBefore != before ||
          next->threads > 1 || dim.width * next->extent % dim.extent != 0)
        return std::nullopt;
      *next = {next->extent, dim.threads, dim.stride,
               dim.width * next->extent / dim.extent};
    }
    before *= dim.extent;
  }
  return result;
}
