//===- Producers.h - The work that is done as tiles are loaded --*- C++ -*-===//
//
// A shape op commutes with element-wise work, so it sinks to the tensors in
// memory, where it only changes their addresses:
//
//   transpose(x * broadcast(w))  =  transpose(x) * transpose(broadcast(w))
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_FUSE_PRODUCERS_H
#define TILE_LIB_FUSE_PRODUCERS_H

#include "Plan/Shapes.h"

#include <map>

namespace tile {

/// The ops between some values and what they are computed from.
class Producers {
public:
  /// A tensor in memory, an iota or a splat, and the views of it, in order.
  struct Leaf {
    mlir::Value value;
    llvm::SmallVector<mlir::Operation *, 2> views;

    mlir::Value getSeen() const {
      return views.empty() ? value : views.back()->getResult(0);
    }
  };

  Producers() = default;
  Producers(mlir::ValueRange roots,
            llvm::function_ref<bool(mlir::Value)> isInMemory);

  llvm::SmallVector<Leaf> getLeaves() const;
  bool hasLeaf(mlir::Value value) const {
    return llvm::is_contained(llvm::make_first_range(leaves), value);
  }
  /// Builds the roots from `getLeaf`, which has applied a leaf's views.
  /// `onMove` gets each op that now sees its operands through a view.
  llvm::SmallVector<mlir::Value>
  sink(mlir::OpBuilder &builder,
       llvm::function_ref<mlir::Value(const Leaf &)> getLeaf,
       llvm::function_ref<void(mlir::Operation *)> onMove) const;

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

#endif // TILE_LIB_FUSE_PRODUCERS_H
