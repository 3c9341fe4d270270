//===- Producers.cpp - Element-wise ops, done as tiles are loaded ---------===//

#include "Conversion/Schedule/Producers.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tile;

bool tile::isFusible(Operation *op) {
  SplatElementsAttr splat;
  return (OpTrait::hasElementwiseMappableTraits(op) &&
          isMemoryEffectFree(op)) ||
         isa<tensor::SplatOp>(op) || matchPattern(op, m_Constant(&splat));
}

Producers::Producers(ValueRange roots, const DenseMap<Value, Tensor> &inMemory)
    : roots(roots) {
  SetVector<Value> reached(roots.begin(), roots.end());
  for (size_t i = 0; i < reached.size(); ++i) {
    if (inMemory.contains(reached[i])) {
      leaves.push_back(reached[i]);
      continue;
    }
    Operation *op = reached[i].getDefiningOp();
    if (!llvm::is_contained(ops, op))
      ops.push_back(op);
    if (!isa<tensor::SplatOp>(op))
      for (Value operand : op->getOperands())
        if (isa<TensorType>(operand.getType()))
          reached.insert(operand);
  }
  llvm::sort(ops, [](auto *a, auto *b) { return a->isBeforeInBlock(b); });
}

Vals Producers::operator()(const Vals &tiles) const {
  Emitter &e = tiles[0].getEmitter();
  IRMapping mapping;
  // A temporary holds its elements' bits.
  for (auto [leaf, tile] : llvm::zip(leaves, tiles))
    mapping.map(leaf, Value(tile.bitcast(getElementTypeOrSelf(leaf))));
  for (Operation *op : ops) {
    Value result = op->getResult(0);
    SplatElementsAttr splat;
    if (matchPattern(op, m_Constant(&splat)))
      mapping.map(result, Value(e.constant(
                              tiles[0].withElements(splat.getElementType()),
                              splat.getSplatValue<TypedAttr>())));
    else if (isa<tensor::SplatOp>(op))
      mapping.map(result,
                  Value(e.splat(op->getOperand(0), tiles[0].getType())));
    else
      for (Value tile : e.clone(*op, mapping)->getResults())
        tile.setType(tiles[0].withElements(getElementTypeOrSelf(tile)));
  }
  return llvm::map_to_vector<4>(
      roots, [&](Value root) { return e(mapping.lookup(root)); });
}
