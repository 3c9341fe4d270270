//===- Producers.h - The work that is done as tiles are loaded --*- C++ -*-===//
//
// A shape op commutes with element-wise work, so it sinks to the tensors in
// memory, where it only changes their addresses:
//
//   transpose(x * broadcast(w))  =  transpose(x) * transpose(broadcast(w))
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_CONVERSION_SCHEDULE_PRODUCERS_H
#define TILE_LIB_CONVERSION_SCHEDULE_PRODUCERS_H

#include "Conversion/Support/Emitter.h"

#include <map>

namespace tile {

/// Whether `op` computes each element from the same one of its operands.
bool isElementwise(mlir::Operation *op);
/// Whether it gives every element the same value.
bool isUniform(mlir::Operation *op);
/// Whether it only picks elements of its first operand.
bool isView(mlir::Operation *op);
/// Whether it is a reshape in which only extents of 1 come and go.
bool keepsAxes(mlir::Operation *op);

/// The ops between some values and what they are computed from.
class Producers {
public:
  /// A tensor in memory or an iota, and the views of it, in order.
  struct Leaf {
    mlir::Value value;
    llvm::SmallVector<mlir::Operation *, 2> views;
  };

  Producers(mlir::ValueRange roots,
            llvm::function_ref<bool(mlir::Value)> isInMemory);

  llvm::SmallVector<Leaf> getLeaves() const;
  /// In the function's order. One that is seen through several views repeats.
  llvm::SmallVector<mlir::Operation *> getOps() const;
  /// Tiles of the roots, given tiles of the leaves, or of anything if there are
  /// no leaves.
  Vals operator()(const Vals &tiles) const;

private:
  /// A value, and the number of the views through which it is seen.
  using Node = std::pair<mlir::Value, unsigned>;
  using Path = std::pair<mlir::Operation *, unsigned>;

  llvm::SmallVector<mlir::Value> roots;
  llvm::SmallVector<Node> leaves, inner;
  /// Each is a view and then an earlier path. The first is empty.
  llvm::SmallVector<Path> paths{Path()};
  std::map<Path, unsigned> pathNumbers;
};

} // namespace tile

#endif // TILE_LIB_CONVERSION_SCHEDULE_PRODUCERS_H
