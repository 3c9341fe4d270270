//===- Producers.cpp - The work that is done as tiles are loaded ----------===//

#include "Conversion/Schedule/Producers.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "tile/Dialect/TileOps.h"

using namespace mlir;
using namespace tile;

bool tile::isElementwise(Operation *op) {
  return OpTrait::hasElementwiseMappableTraits(op) && isMemoryEffectFree(op) &&
         llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>);
}

bool tile::isUniform(Operation *op) {
  SplatElementsAttr splat;
  return isa<tensor::SplatOp>(op) || matchPattern(op, m_Constant(&splat));
}

bool tile::isView(Operation *op) {
  return isa<BroadcastOp, ReshapeOp, TransposeOp, tensor::CastOp,
             tensor::ExtractSliceOp>(op);
}

bool tile::keepsAxes(Operation *op) {
  auto getAxes = [](RankedTensorType type) {
    return llvm::make_filter_range(type.getShape(),
                                   [](int64_t extent) { return extent != 1; });
  };
  auto reshape = dyn_cast<ReshapeOp>(op);
  return reshape && llvm::equal(getAxes(reshape.getInput().getType()),
                                getAxes(reshape.getType()));
}

Producers::Producers(ValueRange roots, function_ref<bool(Value)> isInMemory)
    : roots(roots) {
  SetVector<Node> reached;
  for (Value root : roots)
    reached.insert({root, 0});
  for (size_t i = 0; i < reached.size(); ++i) {
    auto [value, path] = reached[i];
    Operation *op = value.getDefiningOp();
    if (isInMemory(value) || isa<IotaOp>(op)) {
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
    for (Value operand : op->getOperands())
      if (isa<TensorType>(operand.getType()))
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

SmallVector<Operation *> Producers::getOps() const {
  return llvm::map_to_vector(
      inner, [](const Node &node) { return node.first.getDefiningOp(); });
}

Vals Producers::operator()(const Vals &tiles) const {
  Val like = tiles[0];
  Emitter &e = like.getEmitter();
  DenseMap<Node, Value> known;
  for (auto [leaf, tile] : llvm::zip(leaves, tiles))
    known[leaf] = tile;
  auto compute = [&](Value value, unsigned path) -> Value {
    Operation *op = value.getDefiningOp();
    if (isView(op))
      return known.at({op->getOperand(0), pathNumbers.at({op, path})});
    if (SplatElementsAttr splat; matchPattern(op, m_Constant(&splat)))
      return e.constant(like.withElements(splat.getElementType()),
                        splat.getSplatValue<TypedAttr>());
    if (isa<tensor::SplatOp>(op))
      return e.splat(op->getOperand(0), like.getType());
    IRMapping operands;
    for (Value operand : op->getOperands())
      if (isa<TensorType>(operand.getType()))
        operands.map(operand, known.at({operand, path}));
    for (Value tile : e.clone(*op, operands)->getResults())
      tile.setType(like.withElements(getElementTypeOrSelf(tile)));
    return operands.lookup(value);
  };
  for (const Node &node : inner)
    known.try_emplace(node, compute(node.first, node.second));
  return llvm::map_to_vector<4>(
      roots, [&](Value root) { return e(known.at({root, 0})); });
}
