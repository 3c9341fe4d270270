//===- Rectangles.h - Loads and stores of rectangular tiles -----*- C++ -*-===//

#ifndef TILE_LIB_EMIT_RECTANGLES_H
#define TILE_LIB_EMIT_RECTANGLES_H

#include "Emit/KernelRanges.h"

namespace tile {

/// A `tile.load`, `tile.store` or `tile.atomic_add`.
struct Rectangle {
  static std::optional<Rectangle> of(Operation *op);

  /// Builds the op again at `e`, as a gather or scatter, and gives what it
  /// loads. With `testsOnce`, a tile that lies inside `tensor` needs no mask.
  Vals flatten(Emitter &e, const Tensor &tensor, int64_t run,
               bool testsOnce) const;

  Operation *op;
  Value memref;
  ValueRange offsets;
  RankedTensorType tile;
};

/// Which of a kernel's rectangles go in runs of neighbouring elements. All
/// have one length, so that tiles of different types share their layouts.
class Runs {
public:
  explicit Runs(KernelOp kernel);

  /// 1 if it goes by the element.
  int64_t getLength(const Rectangle &rectangle) const;
  /// Whether there are any, and each is aligned and lies wholly inside its
  /// tensor or wholly outside.
  Val areAligned(const DenseMap<Value, Tensor> &tensors, KernelRanges &ranges,
                 Emitter &host) const;

private:
  SmallVector<Rectangle> all;
  /// The largest load or store.
  RankedTensorType largest;
  int64_t length = 1;
};

} // namespace tile

#endif // TILE_LIB_EMIT_RECTANGLES_H
