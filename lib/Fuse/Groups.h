//===- Groups.h - Which ops share a pass over memory ------------*- C++ -*-===//

#ifndef TILE_LIB_FUSE_GROUPS_H
#define TILE_LIB_FUSE_GROUPS_H

#include "Fuse/Producers.h"
#include "Plan/FunctionPlan.h"

namespace tile {

/// What one read of some elements computes. Whatever lies between that and the
/// tensors in memory is computed on the way.
struct Group {
  /// A tensor that is stored as it is computed.
  struct Copy {
    Value value;
    /// The function's result that it is for. Otherwise later groups read it.
    std::optional<unsigned> result;
  };

  /// They have the same axes. Their operands and the copies have one shape.
  SmallVector<ReductionOpInterface> reductions;
  SmallVector<Copy> copies;
  /// What is stored of the reductions' results, and of the element-wise work on
  /// them.
  SmallVector<Value> results;
  /// What is behind the roots, and behind the results.
  Producers before, after;
  /// Whether work on the results was left out, for want of buffers.
  bool isCramped = false;
  /// Whether it has an exact sum that nothing may use in the same pass.
  bool finishesFirst = false;
  /// Set, with nothing else, for a `tile.fused` or a `tensor.concat`, which
  /// stay as they are.
  Operation *given = nullptr;

  /// The reductions' operands, and then the copies.
  SmallVector<Value> getRoots() const;
};

/// The groups, in an order in which they can run. Without `fuses`, each has one
/// op.
std::vector<Group> formGroups(const FunctionPlan &plan, bool fuses);

/// The groups that become the stages of one `tile.fused`.
struct Chain {
  ArrayRef<Group> stages;
  StringRef whyApart;
};

/// Makes each group a further stage after the one before, if each of its lines
/// needs only the results of the same line.
std::vector<Chain> formChains(ArrayRef<Group> groups, FunctionPlan &plan,
                              bool fuses);

/// The tensors from outside that an op, or its body, uses.
SmallVector<Value> getUsedTensors(Operation *op);

} // namespace tile

#endif // TILE_LIB_FUSE_GROUPS_H
