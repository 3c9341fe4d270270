//===- Memory.cpp - A workgroup's place and its access to memory ----------===//

#include "Evaluator.h"
#include "Floats.h"

using namespace mlir;
using namespace tile;
using namespace tile::reference;

LogicalResult Evaluator::evaluate(BlockIdOp op) {
  return defineIndex(op, blockId[llvm::to_underlying(op.getDimension())]);
}

LogicalResult Evaluator::evaluate(GridSizeOp op) {
  return defineIndex(op, gridSize[llvm::to_underlying(op.getDimension())]);
}

static void addTo(Tensor &memory, int64_t position, const APInt &term) {
  Type type = memory.getScalarType();
  if (type.isInteger())
    return memory.set(position, memory.get(position) + term);
  APFloat sum = APFloat(getSemantics(type), memory.get(position)) +
                APFloat(getSemantics(type), term);
  memory.set(position, sum.bitcastToAPInt());
}

/// Calls `visit` with the position in the tile and the position in the memref
/// of each element of a load or store that is in bounds.
template <typename Op>
void Evaluator::forEachInBounds(
    Op op, const Tensor &tile,
    function_ref<void(int64_t, int64_t)> visit) const {
  ArrayRef<int64_t> extents = getTensor(op.getMemref()).getShape();
  Shape corner;
  for (Value offset : op.getOffsets())
    corner.push_back(getIndex(offset));
  corner.resize(extents.size(), 0);

  Odometer element(tile.getShape(), getRowMajorStrides(tile.getShape()));
  for (int64_t i = 0; i < tile.size(); ++i, element.advance()) {
    // As unsigned numbers, negative coordinates are beyond every extent.
    uint64_t position = 0;
    bool isInBounds = true;
    for (auto [start, step, extent] :
         llvm::zip_equal(corner, element.getPoint(), extents)) {
      uint64_t coordinate = static_cast<uint64_t>(start) + step;
      isInBounds &= coordinate < static_cast<uint64_t>(extent);
      position = position * extent + coordinate;
    }
    if (isInBounds)
      visit(i, position);
  }
}

LogicalResult Evaluator::evaluate(LoadOp op) {
  const Tensor &memory = getTensor(op.getMemref());
  Tensor *tile = allocate(op, getFullShape(op.getType()));
  if (!tile)
    return failure();
  if (Value padding = op.getPadding()) {
    int64_t lanes = countElements(getFullShape(padding.getType()));
    for (int64_t i = 0; i < tile->size(); ++i)
      tile->set(i, getElement(padding, i % lanes));
  }
  forEachInBounds(op, *tile, [&](int64_t inTile, int64_t inMemory) {
    tile->set(inTile, memory.get(inMemory));
  });
  return success();
}

LogicalResult Evaluator::evaluate(StoreOp op) {
  Tensor &memory = getTensor(op.getMemref());
  const Tensor &tile = getTensor(op.getValue());
  forEachInBounds(op, tile, [&](int64_t inTile, int64_t inMemory) {
    memory.set(inMemory, tile.get(inTile));
  });
  return success();
}

LogicalResult Evaluator::evaluate(AtomicAddOp op) {
  const Tensor &tile = getTensor(op.getValue());
  forEachInBounds(op, tile, [&](int64_t inTile, int64_t inMemory) {
    addTo(getTensor(op.getMemref()), inMemory, tile.get(inTile));
  });
  return success();
}

/// The same for each element of a gather or scatter that is in bounds, and that
/// the mask lets through.
template <typename Op>
void Evaluator::forEachUnmasked(
    Op op, const Tensor &tile,
    function_ref<void(int64_t, int64_t)> visit) const {
  const Tensor &indices = getTensor(op.getIndices());
  int64_t size = getTensor(op.getMemref()).size();
  int64_t run =
      countElements(tile.getShape().drop_front(indices.getShape().size()));
  for (int64_t i = 0; i < indices.size(); ++i) {
    int64_t index = indices.get(i).getSExtValue();
    if ((op.getMask() && getElement(op.getMask(), i).isZero()) || index < 0 ||
        index >= size / run)
      continue;
    for (int64_t lane = 0; lane < run; ++lane)
      visit(i * run + lane, index * run + lane);
  }
}

LogicalResult Evaluator::evaluate(GatherOp op) {
  const Tensor &memory = getTensor(op.getMemref());
  Tensor *tile = allocate(op, getFullShape(op.getType()));
  if (!tile)
    return failure();
  forEachUnmasked(op, *tile, [&](int64_t inTile, int64_t inMemory) {
    tile->set(inTile, memory.get(inMemory));
  });
  return success();
}

LogicalResult Evaluator::evaluate(ScatterOp op) {
  Tensor &memory = getTensor(op.getMemref());
  const Tensor &tile = getTensor(op.getValue());
  SmallVector<int64_t> written;
  forEachUnmasked(op, tile, [&](int64_t inTile, int64_t inMemory) {
    if (op.getAdds())
      return addTo(memory, inMemory, tile.get(inTile));
    memory.set(inMemory, tile.get(inTile));
    written.push_back(inMemory);
  });
  llvm::sort(written);
  if (auto *twice = std::adjacent_find(written.begin(), written.end());
      twice != written.end())
    return op.emitOpError("writes element ") << *twice << " twice";
  return success();
}

LogicalResult Evaluator::evaluate(TakeOp op) {
  Tensor *tile = allocate(op, getFullShape(op.getType()));
  if (!tile)
    return failure();
  const Tensor &source = getTensor(op.getSource());
  const Tensor &indices = getTensor(op.getIndices());
  int64_t size = op.getSource().getType().getNumElements();
  int64_t lanes = source.size() / size;
  for (int64_t i = 0; i < indices.size(); ++i) {
    int64_t index = indices.get(i).getSExtValue();
    for (int64_t lane = 0; lane < lanes && index >= 0 && index < size; ++lane)
      tile->set(i * lanes + lane, source.get(index * lanes + lane));
  }
  return success();
}

template <typename Op>
std::optional<APInt> Evaluator::getCounter(Op op) const {
  const Tensor &counters = getTensor(op.getCounters());
  int64_t index = getIndex(op.getIndex());
  if (index < 0 || index >= counters.size())
    return std::nullopt;
  return counters.get(index);
}

LogicalResult Evaluator::evaluate(TicketOp op) {
  std::optional<APInt> before = getCounter(op);
  if (!before)
    return define(op.getResult(), APInt::getZero(1));
  APInt taken = *before + 1;
  bool isLast = taken.getSExtValue() == getIndex(op.getCount());
  getTensor(op.getCounters())
      .set(getIndex(op.getIndex()), isLast ? APInt::getZero(32) : taken);
  return define(op.getResult(), APInt(1, isLast));
}

LogicalResult Evaluator::evaluate(ClaimOp op) {
  std::optional<APInt> before = getCounter(op);
  if (before)
    addTo(getTensor(op.getCounters()), getIndex(op.getIndex()),
          getScalar(op.getCount()));
  return define(op.getResult(), before.value_or(APInt::getZero(32)));
}

LogicalResult Evaluator::evaluate(PrintOp op) {
  if (print)
    print(op, get(op.getValue()));
  return success();
}
