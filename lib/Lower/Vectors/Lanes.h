//===- Lanes.h - Index tiles and masks as formulas --------------*- C++ -*-===//
//
// A load is only fast if its indices are known to count up, and its mask to be
// true. Both are mostly built from `tile.iota` and scalars, so they have a
// closed form. For a 4 x 8 tile of a matrix with `n` columns:
//
//   indices   row * n + column + n * i + j   a base, and the strides n and 1
//   mask      column + j < n                 true throughout if column + 7 < n
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_LOWER_VECTORS_LANES_H
#define TILE_LIB_LOWER_VECTORS_LANES_H

#include "Support/Emitter.h"

namespace tile {

/// Indices that are a base plus a multiple of each coordinate.
struct Strided {
  Val base;
  Vals strides;

  bool isUniform() const;
  Val at(llvm::ArrayRef<Val> coordinates) const;
};

/// A mask that is true where `uniform` and every bound is.
struct Bounds {
  struct Below {
    Strided index;
    Val end;
    bool isUnsigned;
  };
  Val uniform;
  llvm::SmallVector<Below, 2> bounds = {};

  Val at(llvm::ArrayRef<Val> coordinates) const;
  Val isAllTrue(llvm::ArrayRef<int64_t> shape) const;
};

/// The formulas of the tiles that have one, in scalar code that it builds.
class LaneFormulas {
public:
  /// `getScalar` gives what a scalar of the kernel has become.
  LaneFormulas(Emitter &e, std::function<Val(mlir::Value)> getScalar)
      : e(e), getScalar(std::move(getScalar)) {}

  /// The op's operands must have been visited.
  void visit(mlir::Operation *op);
  std::optional<Strided> getIndices(mlir::Value tile) const {
    return indices.lookup(tile);
  }
  std::optional<Bounds> getMask(mlir::Value tile) const;

private:
  std::optional<Strided> deriveIndices(mlir::Operation *op);
  std::optional<Bounds> deriveMask(mlir::Operation *op);
  Val getUniform(mlir::Operation *op);

  Emitter &e;
  std::function<Val(mlir::Value)> getScalar;
  llvm::DenseMap<mlir::Value, std::optional<Strided>> indices;
  llvm::DenseMap<mlir::Value, std::optional<Bounds>> masks;
};

/// The coordinates of a row-major index.
Vals delinearize(Val index, llvm::ArrayRef<int64_t> shape);

} // namespace tile

#endif // TILE_LIB_LOWER_VECTORS_LANES_H
