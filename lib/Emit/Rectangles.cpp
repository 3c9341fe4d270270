//===- Rectangles.cpp - Loads and stores of rectangular tiles -------------===//

#include "Emit/Rectangles.h"
#include "Readers/Reader.h"
#include "Support/Limits.h"
#include "llvm/ADT/TypeSwitch.h"
#include <numeric>

using namespace mlir;
using namespace tile;

std::optional<Rectangle> Rectangle::of(Operation *op) {
  return TypeSwitch<Operation *, std::optional<Rectangle>>(op)
      .Case([](LoadOp load) {
        return Rectangle{load, load.getMemref(), load.getOffsets(),
                         load.getType()};
      })
      .Case<StoreOp, AtomicAddOp>([](auto store) {
        return Rectangle{store, store.getMemref(), store.getOffsets(),
                         store.getValue().getType()};
      })
      .Default(std::nullopt);
}

Vals Rectangle::flatten(Emitter &e, const Tensor &tensor, int64_t run,
                        bool testsOnce) const {
  // From here on, the last axis and the addresses count runs.
  SmallVector<int64_t> shape(tile.getShape());
  Vals origin = e(offsets), sizes = tensor.sizes, strides = tensor.strides;
  RankedTensorType moved = tile;
  if (run > 1) {
    shape.back() /= run;
    origin.back() = shiftRightSigned(origin.back(), llvm::Log2_64(run));
    sizes.back() = sizes.back() / run;
    for (Val &stride : strides)
      stride = stride / run;
    strides.back() = e.index(1);
    moved = RankedTensorType::Builder(tile.clone(shape))
                .insertDim(run, shape.size());
  }
  auto load = dyn_cast<LoadOp>(op);
  Val value = load ? Val() : e.emit<ReshapeOp>(moved, op->getOperand(0));

  auto access = [&](bool isWhole) -> Vals {
    Val index = e.splat(tensor.offset / run, tile.clone(shape));
    Val mask = e.splat(e.boolean(true), index.getType());
    for (size_t axis : llvm::seq(shape.size())) {
      Val coordinate = e.iota(shape, axis) + origin[axis];
      index = index + coordinate * strides[axis];
      if (!isWhole)
        mask = mask & lessUnsigned(coordinate, sizes[axis]);
    }
    if (!load) {
      ScatterOp::create(e, value, tensor.buffer, index, mask,
                        isa<AtomicAddOp>(op));
      return {};
    }
    Val loaded = e.emit<GatherOp>(moved, tensor.buffer, index, mask);
    if (isWhole || !load.getPadding())
      return {loaded};
    return {select(widen(mask, run), loaded, e(load.getPadding()))};
  };
  Val isWhole = e.boolean(testsOnce && tile.getNumElements() > 1);
  for (auto [first, size, extent] : llvm::zip_equal(origin, sizes, shape))
    isWhole = isWhole & lessUnsigned(first, max(size - (extent - 1), 0));
  Vals loaded = e.usually(
      isWhole, [&] { return access(true); }, [&] { return access(false); });
  return load ? Vals{e.emit<ReshapeOp>(tile, loaded[0])} : loaded;
}

/// Runs take one more axis.
static bool mayHaveRuns(const Rectangle &one) {
  return !isa<AtomicAddOp>(one.op) && one.tile.getRank() > 0 &&
         one.tile.getRank() < kMaxRank && one.tile.getNumElements() > 0;
}

Runs::Runs(KernelOp kernel) {
  kernel.walk([&](Operation *op) {
    std::optional<Rectangle> one = Rectangle::of(op);
    if (!one || !mayHaveRuns(*one))
      return;
    all.push_back(*one);
    if (!largest || one->tile.getNumElements() > largest.getNumElements())
      largest = one->tile;
  });
  for (const Rectangle &one : all)
    if (one.tile.getNumElements() == largest.getNumElements())
      length = std::max(
          length,
          std::gcd(one.tile.getShape().back(),
                   kVectorBytes / getStorageBytes(one.tile.getElementType())));
}

/// A smaller tile with other rows comes from a reduction, after which a thread
/// has no neighbouring elements.
int64_t Runs::getLength(const Rectangle &one) const {
  if (length == 1 || !mayHaveRuns(one))
    return 1;
  int64_t row = one.tile.getShape().back();
  bool isAlike = one.tile.getNumElements() == largest.getNumElements() ||
                 row == largest.getShape().back();
  return isAlike && row % length == 0 ? length : 1;
}

Val Runs::areAligned(const DenseMap<Value, Tensor> &tensors,
                     KernelRanges &ranges, Emitter &host) const {
  Val holds = host.boolean(length > 1);
  for (const Rectangle &one : all) {
    if (getLength(one) == 1)
      continue;
    const Tensor &tensor = tensors.at(one.memref);
    holds = holds & ranges.isMultiple(one.offsets.back(), length) &
            eq(tensor.strides.back(), 1) & eq(tensor.offset % length, 0) &
            eq(tensor.sizes.back() % length, 0);
    for (Val stride : ArrayRef(tensor.strides).drop_back())
      holds = holds & (stride >= 0) & eq(stride % length, 0);
  }
  return holds;
}
