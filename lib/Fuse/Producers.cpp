//===- Producers.cpp - The work that is done as tiles are loaded ----------===//

#include "Fuse/Producers.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "tile/Dialect/TileOps.h"

using namespace mlir;
using namespace tile;

Producers::Producers(ValueRange roots, function_ref<bool(Value)> isInMemory)
    : roots(roots) {
  SetVector<Node> reached;
  for (Value root : roots)
    reached.insert({root, 0});
  for (size_t i = 0; i < reached.size(); ++i) {
    auto [value, path] = reached[i];
    Operation *op = value.getDefiningOp();
    if (isInMemory(value) || isa<IotaOp>(op) || isUniform(op)) {
      leaves.push_back(reached[i]);
      continue;
    }
    inner.push_back(reached[i]);
    if (isView(op)) {
      auto [entry, isNew] = pathNumbers.try_emplace({op, path}, paths.size());
      if (isNew)
        paths.push_back(entry->first);
      path = entry->second;
    }
    for (Value operand : getTensorOperands(op))
      reached.insert({operand, path});
  }
  llvm::sort(inner, [](const Node &a, const Node &b) {
    Operation *x = a.first.getDefiningOp(), *y = b.first.getDefiningOp();
    return x == y ? a.second < b.second : x->isBeforeInBlock(y);
  });
}

SmallVector<Producers::Leaf> Producers::getLeaves() const {
  return llvm::map_to_vector(leaves, [&](const Node &node) {
    Leaf leaf{node.first, {}};
    for (unsigned path = node.second; path != 0; path = paths[path].second)
      leaf.views.push_back(paths[path].first);
    return leaf;
  });
}

SmallVector<Value>
Producers::sink(OpBuilder &builder, function_ref<Value(const Leaf &)> getLeaf,
                function_ref<void(Operation *)> onMove) const {
  DenseMap<Node, Value> known;
  for (auto [node, leaf] : llvm::zip_equal(leaves, getLeaves()))
    known[node] = getLeaf(leaf);
  for (auto [value, path] : inner) {
    Operation *op = value.getDefiningOp();
    if (isView(op)) {
      known.try_emplace(
          {value, path},
          Value(known.at({op->getOperand(0), pathNumbers.at({op, path})})));
      continue;
    }
    IRMapping operands;
    for (Value operand : getTensorOperands(op))
      operands.map(operand, known.at({operand, path}));
    Operation *copy = builder.clone(*op, operands);
    known[{value, path}] = operands.lookup(value);
    if (path == 0)
      continue;
    onMove(op);
    auto shape = cast<ShapedType>((*getTensorOperands(copy).begin()).getType());
    for (Value result : copy->getResults())
      result.setType(shape.clone(getElementTypeOrSelf(result)));
  }
  return llvm::map_to_vector(roots,
                             [&](Value root) { return known.at({root, 0}); });
}
