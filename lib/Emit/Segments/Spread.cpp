//===- Spread.cpp - Each row's segment, and its values --------------------===//

#include "Emit/Dispatches.h"
#include "Emit/Segments/Segments.h"
#include "Readers/Walks/SegmentReader.h"

using namespace mlir;
using namespace tile;

/// A CPU's workgroup copies about this many elements, a vector at a time.
constexpr int64_t kShare = 1 << 15, kVector = 8;

namespace {
struct Spreader {
  Spreader(SegmentSpreadOp op, FunctionPlan &plan);
  /// For each row, its segment or else `count`. With offsets, they are known to
  /// be among the `candidates` from `first`.
  Val findSegments(Val rows, Val first, Val candidates) const;
  /// `columns` are row-major over the further axes. `segments` may be a scalar.
  void copy(Val rows, Val segments, Val columns, Val mask) const;

  Tensor from, indices, to;
  bool hasOffsets;
  Val count, width;
  unsigned indexBits;
};
} // namespace

Spreader::Spreader(SegmentSpreadOp op, FunctionPlan &plan)
    : from(plan.locate(op.getInput())), to(plan.place(op)),
      hasOffsets(op.getRows()), count(from.sizes[0]),
      width(plan.builder.product(ArrayRef(to.sizes).drop_front())),
      indexBits(plan.builder.getTarget().getIndexBits()) {
  indices = hasOffsets ? plan.locateOffsets(op.getIndices(), to.sizes[0])
                       : plan.locate(op.getIndices());
}

Val Spreader::findSegments(Val rows, Val first, Val candidates) const {
  auto read = [&](Val places) {
    return readTensor(indices, places * indices.strides[0] + indices.offset);
  };
  if (!hasOffsets)
    return clampIds(read(rows), count, indexBits);
  auto getOffsets = [&](Val segments) {
    return clampOffsets(read(segments), to.sizes[0], indexBits);
  };
  Val ended = countWhile(candidates, rows, [&](Val segments) {
    return getOffsets(segments + (first + 1)) <= rows;
  });
  return select(rows < getOffsets(rows.like(0)), count, ended + first);
}

void Spreader::copy(Val rows, Val segments, Val columns, Val mask) const {
  auto locate = [&](const Tensor &tensor, Val row) {
    Axes further{Vals(ArrayRef(tensor.sizes).drop_front()),
                 {Vals(ArrayRef(tensor.strides).drop_front())}};
    return further.locate(columns)[0] +
           (row * tensor.strides[0] + tensor.offset);
  };
  Val isFound = mask & (segments < count);
  Val values = readTensor(from, locate(from, segments), isFound);
  if (!from.buffer)
    values = select(isFound, values, 0);
  scatter(values, to.buffer, locate(to, rows), mask);
}

void tile::addSpread(SegmentSpreadOp op, FunctionPlan &plan) {
  PlanBuilder &builder = plan.builder;
  Spreader spreader(op, plan);
  Val numRows = spreader.to.sizes[0], width = spreader.width,
      count = spreader.count;
  builder.requireIndexable(max(spreader.from.span, spreader.to.span),
                           spreader.indexBits);
  if (builder.getTarget().hasThreads())
    return dispatchItems(
        builder, numRows * width, spreader.indexBits, [&](Val items, Val mask) {
          items = min(items, numRows * width - 1);
          Val rows = items / max(width, 1);
          spreader.copy(rows, spreader.findSegments(rows, count.like(0), count),
                        items - rows * width, mask);
        });

  Val share = ceilDiv(kShare, max(width, 1));
  builder
      .addDispatch(
          ceilDiv(numRows, share),
          [&](Emitter &e, Val id) {
            auto find = [&](Val row, Val first, Val candidates) {
              return toScalar(
                  spreader.findSegments(toTile(row), first, candidates));
            };
            Val begin = id * share, end = min(begin + share, numRows);
            // A row's segment is no earlier than that of the row before.
            e.loop(begin, end, 1, count,
                   [&](Val row, const Vals &last) -> Vals {
                     Val first = e.index(0), candidates = e(Value(count));
                     if (spreader.hasOffsets) {
                       Val isKnown = last[0] < count;
                       first = select(isKnown, last[0], 0);
                       Val stays =
                           eq(find(row, first, min(count - first, 1)), first);
                       candidates = select(isKnown & stays, 0, count - first);
                     }
                     Val segment = find(row, first, candidates);
                     int64_t vector = width.is(1) ? 1 : kVector;
                     e.loop(e.index(0), width, vector, [&](Val column) {
                       Val columns = e.iota(vector, 0) + column;
                       spreader.copy(row, segment, columns, columns < width);
                     });
                     return {segment};
                   });
          })
      .setWorkgroupSize(1);
}
