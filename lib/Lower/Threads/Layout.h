//===- Layout.h - The algebra of #tile.layout -------------------*- C++ -*-===//
//
// The attribute's description has a worked example.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_LOWER_THREADS_LAYOUT_H
#define TILE_LIB_LOWER_THREADS_LAYOUT_H

#include "tile/Dialect/TileOps.h"

namespace tile {

/// A tile's shape, and how it is spread over threads.
struct Layout {
  struct Dim {
    int64_t extent;
    /// The last two are 1 if there is one thread, so that equal layouts compare
    /// so.
    int64_t threads = 1, stride = 1, width = 1;

    int64_t getNumRegisters() const {
      return llvm::divideCeil(extent, threads * width) * width;
    }
    /// The coordinate of a register in the first thread. The others' are
    /// `width` apart.
    int64_t getCoordinate(int64_t reg) const {
      return reg / width * width * threads + reg % width;
    }
    bool operator==(const Dim &) const = default;
  };

  /// Neighbouring threads take neighbouring elements, in row-major order. If
  /// that keeps all busy, a row gets no more than `rowThreads` of them.
  static Layout getCoalesced(llvm::ArrayRef<int64_t> shape,
                             int64_t workgroupSize, int64_t rowThreads);
  /// From a tensor type that has a layout.
  static Layout of(mlir::Type type);
  LayoutAttr getAttr(mlir::MLIRContext *context) const;

  int64_t getNumElements() const;
  /// The registers along each dimension, and in all.
  llvm::SmallVector<int64_t> getRegisterShape() const;
  int64_t getNumRegisters() const;
  /// A register's place in the register shape, and back.
  llvm::SmallVector<int64_t> getPlace(int64_t reg) const;
  int64_t getRegister(llvm::ArrayRef<int64_t> place) const;
  /// The register that holds the element at a row-major index, in some thread.
  int64_t findRegister(int64_t index) const;
  /// The threads that hold distinct elements.
  int64_t getNumOwners() const;

  /// The layouts for which these need no traffic between threads.
  Layout reduce(llvm::ArrayRef<bool> isReduced, bool keepdims) const;
  Layout transpose(llvm::ArrayRef<int64_t> permutation) const;
  /// The operand of a broadcast that gives this.
  Layout unbroadcast(llvm::ArrayRef<int64_t> shape) const;
  /// With the runs of a gather added or removed, to reach the rank of `shape`.
  Layout withRuns(llvm::ArrayRef<int64_t> shape) const;
  /// There is one if the dimensions that threads run along stay as they are,
  /// but for taking in or giving up inner ones that threads hold whole.
  std::optional<Layout> reshape(llvm::ArrayRef<int64_t> shape) const;

  bool operator==(const Layout &) const = default;

  llvm::SmallVector<Dim> dims;
};

} // namespace tile

#endif // TILE_LIB_LOWER_THREADS_LAYOUT_H
