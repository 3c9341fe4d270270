//===- Memory.cpp - A workgroup's place and its access to memory ----------===//

#include "Evaluator.h"
#include "Floats.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tile;
using namespace tile::reference;

/// Takes the positions of an element in a tile and in a memref.
using Visitor = function_ref<void(int64_t, int64_t)>;

static void addTo(Tensor &memory, int64_t position, const APInt &term) {
  Type type = memory.getScalarType();
  if (type.isInteger())
    return memory.set(position, memory.get(position) + term);
  APFloat sum = APFloat(getSemantics(type), memory.get(position)) +
                APFloat(getSemantics(type), term);
  memory.set(position, sum.bitcastToAPInt());
}

/// Visits each element of a load or store that is in bounds.
template <typename Op>
static void forEachAccess(Evaluator &e, Op op, const Tensor &tile,
                          Visitor visit) {
  ArrayRef<int64_t> extents = e.getTensor(op.getMemref()).getShape();
  Shape corner;
  for (Value offset : op.getOffsets())
    corner.push_back(e.getIndex(offset));
  corner.resize(extents.size(), 0);

  Odometer element(tile.getShape(), getRowMajorStrides(tile.getShape()));
  for (int64_t i = 0; i < tile.size(); ++i, element.next()) {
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

/// The same for each element of a gather or scatter that is in bounds, and that
/// the mask lets through.
template <typename Op>
  requires llvm::is_one_of<Op, GatherOp, ScatterOp>::value
static void forEachAccess(Evaluator &e, Op op, const Tensor &tile,
                          Visitor visit) {
  const Tensor &indices = e.getTensor(op.getIndices());
  int64_t size = e.getTensor(op.getMemref()).size();
  int64_t run =
      countElements(tile.getShape().drop_front(indices.getShape().size()));
  for (int64_t i = 0; i < indices.size(); ++i) {
    int64_t index = indices.get(i).getSExtValue();
    if ((op.getMask() && e.getElement(op.getMask(), i).isZero()) || index < 0 ||
        index >= size / run)
      continue;
    for (int64_t lane = 0; lane < run; ++lane)
      visit(i * run + lane, index * run + lane);
  }
}

template <typename Op>
static LogicalResult read(Evaluator &e, Op op, Value padding) {
  const Tensor &memory = e.getTensor(op.getMemref());
  Tensor *tile = e.allocate(op, getFullShape(op.getType()));
  if (!tile)
    return failure();
  if (padding) {
    int64_t lanes = countElements(getFullShape(padding.getType()));
    for (int64_t i = 0; i < tile->size(); ++i)
      tile->set(i, e.getElement(padding, i % lanes));
  }
  forEachAccess(e, op, *tile, [&](int64_t inTile, int64_t inMemory) {
    tile->set(inTile, memory.get(inMemory));
  });
  return success();
}

template <typename Op>
static LogicalResult write(Evaluator &e, Op op, bool adds) {
  Tensor &memory = e.getTensor(op.getMemref());
  const Tensor &tile = e.getTensor(op.getValue());
  SmallVector<int64_t> written;
  forEachAccess(e, op, tile, [&](int64_t inTile, int64_t inMemory) {
    if (adds)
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

static LogicalResult evaluate(Evaluator &e, TakeOp op) {
  Tensor *tile = e.allocate(op, getFullShape(op.getType()));
  if (!tile)
    return failure();
  const Tensor &source = e.getTensor(op.getSource());
  const Tensor &indices = e.getTensor(op.getIndices());
  int64_t size = op.getSource().getType().getNumElements();
  int64_t lanes = source.size() / size;
  for (int64_t i = 0; i < indices.size(); ++i) {
    int64_t index = indices.get(i).getSExtValue();
    for (int64_t lane = 0; lane < lanes && index >= 0 && index < size; ++lane)
      tile->set(i * lanes + lane, source.get(index * lanes + lane));
  }
  return success();
}

static LogicalResult evaluate(Evaluator &e, TicketOp op) {
  Tensor &counters = e.getTensor(op.getCounters());
  int64_t index = e.getIndex(op.getIndex());
  if (index < 0 || index >= counters.size())
    return e.define(op.getResult(), APInt::getZero(1));
  APInt taken = counters.get(index) + 1;
  bool isLast = taken.getSExtValue() == e.getIndex(op.getCount());
  counters.set(index, isLast ? APInt::getZero(32) : taken);
  return e.define(op.getResult(), APInt(1, isLast));
}

static LogicalResult evaluate(Evaluator &e, ClaimOp op) {
  Tensor &counters = e.getTensor(op.getCounters());
  int64_t index = e.getIndex(op.getIndex());
  if (index < 0 || index >= counters.size())
    return e.define(op.getResult(), APInt::getZero(32));
  APInt before = counters.get(index);
  counters.set(index, before + e.getScalar(op.getCount()));
  return e.define(op.getResult(), before);
}

static LogicalResult evaluate(Evaluator &e, PrintOp op) {
  if (e.print)
    e.print(op, e.get(op.getValue()));
  return success();
}

Outcome reference::evaluateMemoryOp(Evaluator &e, Operation *op) {
  auto along = [&](auto query, ArrayRef<int64_t> axes) {
    return e.defineIndex(query,
                         axes[llvm::to_underlying(query.getDimension())]);
  };
  return llvm::TypeSwitch<Operation *, Outcome>(op)
      .Case([&](BlockIdOp id) { return along(id, e.blockId); })
      .Case([&](GridSizeOp size) { return along(size, e.gridSize); })
      .Case([&](LoadOp load) { return read(e, load, load.getPadding()); })
      .Case([&](GatherOp gather) { return read(e, gather, /*padding=*/{}); })
      .Case([&](StoreOp store) { return write(e, store, /*adds=*/false); })
      .Case([&](AtomicAddOp add) { return write(e, add, /*adds=*/true); })
      .Case([&](ScatterOp many) { return write(e, many, many.getAdds()); })
      .Case<TakeOp, TicketOp, ClaimOp, PrintOp>(
          [&](auto known) { return evaluate(e, known); })
      .Default(std::nullopt);
}
