//===- Access.h - One thread's share of a gather or scatter -----*- C++ -*-===//

#ifndef TILE_LIB_LOWER_THREADS_ACCESS_H
#define TILE_LIB_LOWER_THREADS_ACCESS_H

#include "Support/Emitter.h"

namespace tile {

/// Some runs of elements in a buffer, each with an index and a mask.
///
/// They share a branch, in which a masked run repeats the access of one
/// that isn't masked. A branch each would keep the loads from overlapping, and
/// SwiftShader's compile time doubles with each branch in a loop.
struct Access {
  /// The elements of every run, in order. Masked ones are zero.
  Vals load() const;
  /// Stores nothing unless `isOwner`.
  void store(llvm::ArrayRef<Val> values, Val isOwner) const;

  /// The same, but it adds atomically.
  void add(llvm::ArrayRef<Val> values, Val isOwner) const;
  /// As `tile.publish` and `tile.await`.
  void publish(llvm::ArrayRef<Val> words, Val isOwner) const;
  Vals await() const;

  Val buffer;
  mlir::Type element;
  int64_t runLength;
  Vals indices, masks;

private:
  Vals loadTogether() const;
  void storeTogether(llvm::ArrayRef<Val> values, Val isOwner) const;
};

} // namespace tile

#endif // TILE_LIB_LOWER_THREADS_ACCESS_H
