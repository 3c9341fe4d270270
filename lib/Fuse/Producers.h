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
    Value value;
    SmallVector<Operation *, 2> views;

    Value getSeen() const {
      return views.empty() ? value : views.back()->getResult(0);
    }
  };

  Producers() = default;
  Producers(ValueRange roots, function_ref<bool(Value)> isInMemory);

  SmallVector<Leaf> getLeaves() const;
  bool hasLeaf(Value value) const {
    return llvm::is_contained(llvm::make_first_range(leaves), value);
  }
  /// Builds the roots from `getLeaf`, which has applied a leaf's views.
  /// `onMove` gets each op that now sees its operands through a view.
  SmallVector<Value> sink(OpBuilder &builder,
                          function_ref<Value(const Leaf &)> getLeaf,
                          function_ref<void(Operation *)> onMove) const;

private:
  /// A value, and the number of the views through which it is seen.
  using Node = std::pair<Value, unsigned>;
  using Path = std::pair<Operation *, unsigned>;

  SmallVector<Value> roots;
  SmallVector<Node> leaves, inner;
  /// Each is a view and then an earlier path. The first is empty.
  SmallVector<Path> paths{Path()};
  std::map<Path, unsigned> pathNumbers;
};

} // namespace tile

#endif // TILE_LIB_FUSE_PRODUCERS_H
