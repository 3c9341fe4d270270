//===- VectorAccess.h - A gather or scatter of one vector -------*- C++ -*-===//

#ifndef TILE_LIB_LOWER_VECTORS_VECTORACCESS_H
#define TILE_LIB_LOWER_VECTORS_VECTORACCESS_H

#include "Lower/Vectors/Lanes.h"

namespace tile {

Val pickLanes(Val vector, llvm::ArrayRef<int64_t> lanes);

/// Memory holds an `i1` as a byte and a half as its bits.
mlir::Type getStoredType(mlir::Type element);

/// Where the mask is true throughout and the rows are contiguous, it is a plain
/// access for each row. Otherwise it is a loop over the lanes, which keeps the
/// code short, and is no slower than the masked instructions that some types
/// have on some processors.
struct VectorAccess {
  Val load() const;
  void store(Val values) const;
  /// Adds atomically, lane by lane.
  void add(Val values) const;
  /// As `tile.publish` and `tile.await`.
  void publish(Val words) const;
  Val await() const;

  /// A flat memref of the stored type.
  Val buffer;
  mlir::Type element;
  /// The shape of the indices, and the elements that each stands for.
  llvm::ArrayRef<int64_t> shape;
  int64_t runLength;
  /// As vectors. The mask is null if there is none.
  Val indexVector, maskVector;
  std::optional<Strided> indices;
  std::optional<Bounds> mask;
  /// Gives stack memory for a vector of this type.
  std::function<mlir::Value(mlir::VectorType)> getSlot;
};

} // namespace tile

#endif // TILE_LIB_LOWER_VECTORS_VECTORACCESS_H
