//===- Segments.cpp - The meaning of the ops on segments ------------------===//

#include "Lines.h"
#include "llvm/ADT/TypeSwitch.h"

#include <map>

using namespace mlir;
using namespace tile;
using namespace tile::reference;

/// The rows of each segment that has any.
using Groups = std::map<int64_t, std::vector<int64_t>>;

static FailureOr<Groups> groupByOffsets(Operation *op, const Tensor &offsets,
                                        int64_t rows, int64_t segments) {
  if (offsets.size() == 0)
    return op->emitOpError("expected at least one offset");
  if (offsets.size() != segments + 1)
    return op->emitOpError("expected ")
           << segments + 1 << " offsets for " << segments << " segments, got "
           << offsets.size();
  Groups groups;
  for (int64_t i = 0, before = 0; i < offsets.size(); ++i) {
    int64_t offset = offsets.get(i).getSExtValue();
    if (offset < before || offset > rows)
      return op->emitOpError("expected offset ")
             << i << " to be from " << before << " to " << rows << ", got "
             << offset;
    if (i > 0 && offset > before)
      llvm::append_range(groups[i - 1], llvm::seq(before, offset));
    before = offset;
  }
  return groups;
}

static FailureOr<Groups> groupByIds(Operation *op, const Tensor &ids,
                                    int64_t rows, int64_t segments) {
  if (ids.size() != rows)
    return op->emitOpError("expected ")
           << rows << " ids, one for each row, got " << ids.size();
  if (segments < 0)
    return op->emitOpError("expected at least 0 segments, got ") << segments;
  Groups groups;
  for (int64_t row = 0; row < rows; ++row)
    if (int64_t id = ids.get(row).getSExtValue(); id >= 0 && id < segments)
      groups[id].push_back(row);
  return groups;
}

static LogicalResult evaluate(Evaluator &e, SegmentReduceOp op) {
  FailureOr<Shape> shape = e.getCommonShape(op, op.getTensors());
  if (failed(shape))
    return failure();
  const Tensor &indices = e.getTensor(op.getIndices());
  int64_t count =
      op.getSegments() ? e.getIndex(op.getSegments()) : indices.size() - 1;
  int64_t rows = std::exchange(shape->front(), count);
  FailureOr<Groups> groups = (op.getSegments() ? groupByIds : groupByOffsets)(
      op, indices, rows, count);
  if (failed(groups))
    return failure();
  FailureOr<Reducer> reducer = Reducer::create(e, op, *shape);
  if (failed(reducer) || failed(reducer->checkIndexType(op, rows)))
    return failure();
  int64_t width = countElements(ArrayRef(*shape).drop_front());
  for (int64_t i = 0; i < reducer->results[0]->size(); ++i) {
    auto found = groups->find(i / width);
    ArrayRef<int64_t> own =
        found == groups->end() ? ArrayRef<int64_t>() : ArrayRef(found->second);
    if (failed(reducer->reduce(Line(own, i % width, width), i)))
      return failure();
  }
  return success();
}

static LogicalResult evaluate(Evaluator &e, SegmentSpreadOp op) {
  const Tensor &input = e.getTensor(op.getInput()),
               &indices = e.getTensor(op.getIndices());
  Shape shape(input.getShape());
  int64_t rows = op.getRows() ? e.getIndex(op.getRows()) : indices.size();
  int64_t count = std::exchange(shape[0], rows);
  Tensor *result = e.allocate(op, shape);
  if (!result)
    return failure();
  FailureOr<Groups> groups =
      (op.getRows() ? groupByOffsets : groupByIds)(op, indices, rows, count);
  if (failed(groups))
    return failure();
  int64_t width = countElements(ArrayRef(shape).drop_front());
  for (const auto &[segment, own] : *groups)
    for (int64_t row : own)
      for (int64_t column = 0; column < width; ++column)
        result->set(row * width + column, input.get(segment * width + column));
  return success();
}

Outcome reference::evaluateSegmentOp(Evaluator &e, Operation *op) {
  return llvm::TypeSwitch<Operation *, Outcome>(op)
      .Case<SegmentReduceOp, SegmentSpreadOp>(
          [&](auto known) { return evaluate(e, known); })
      .Default(std::nullopt);
}
