//===- Loops.cpp - Scans and segments, as loops over slices ---------------===//

#include "Export/Lowering.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace tile;

static Val measure(Emitter &e, Value tensor, int64_t axis) {
  return e.emit<tensor::DimOp>(tensor, axis);
}

static Value makeZeros(Emitter &e, ArrayRef<OpFoldResult> sizes, Type element) {
  return linalg::FillOp::create(
             e, Value(e.constant(element, e.getZeroAttr(element))),
             Value(e.emit<tensor::EmptyOp>(sizes, element)))
      .getResult(0);
}

/// `body` gets the elements of the inputs at `from` along the axis, and then of
/// each output at its place in `to`. It gives new ones for those.
Vals LinalgLowering::updateSlices(ValueRange inputs, Val from,
                                  const Vals &outputs, ArrayRef<Val> to,
                                  int64_t axis, Body body) {
  Sizes sizes = tensor::getMixedSizes(e, e.getLoc(), inputs[0]);
  sizes[axis] = e.getIndexAttr(1);
  Sizes steps(sizes.size(), e.getIndexAttr(1));
  auto getFirsts = [&](Val place) {
    Sizes firsts(sizes.size(), e.getIndexAttr(0));
    firsts[axis] = Value(place);
    return firsts;
  };
  auto take = [&](Value tensor, Val place) -> Value {
    return tensor::ExtractSliceOp::create(e, tensor, getFirsts(place), sizes,
                                          steps);
  };
  SmallVector<Value> read, written;
  for (Value input : inputs)
    read.push_back(take(input, from));
  for (auto [output, place] : llvm::zip_equal(outputs, to))
    written.push_back(take(output, place));
  Vals results = loop(read, written, {e.getMultiDimIdentityMap(sizes.size())},
                      SmallVector<bool>(sizes.size()), body);
  for (auto [result, output, place] : llvm::zip_equal(results, outputs, to))
    result = e(Value(tensor::InsertSliceOp::create(
        e, Value(result), Value(output), getFirsts(place), sizes, steps)));
  return results;
}

/// The loop carries the states, and then the results.
Vals LinalgLowering::lower(ScanOp scan) {
  int64_t axis = scan.getPosition();
  size_t count = scan.getNumResults();
  Sizes sizes = getResultSizes();
  sizes[axis] = e.getIndexAttr(1);
  Vals carried = e(makeStates(sizes));
  size_t size = carried.size();
  for (Value result : scan.getResults())
    carried.push_back(e(makeEmpty(getElementTypeOrSelf(result))));
  Val length = measure(e, scan.getTensors()[0], axis);
  carried = e.loop(e.index(0), length, 1, carried, [&](Val i, const Vals &all) {
    Val place = scan.getReverse() ? length - 1 - i : i;
    Vals to(size, e.index(0));
    to.append(count, place);
    return updateSlices(
        scan.getTensors(), place, all, to, axis, [&](ArrayRef<Val> x) {
          State before(x.slice(count, size));
          Vals next =
              combiner->merge(before, combiner->lift(x.take_front(count), {}));
          next.append(scan.getExclusive() ? finish(before, eq(i, 0))
                                          : finish(next, e.boolean(false)));
          return next;
        });
  });
  return Vals(ArrayRef(carried).drop_front(size));
}

/// Visits each row that is in a segment, in order.
Vals LinalgLowering::forEachRow(Value indices, bool hasOffsets, Val rows,
                                Val segments, const Vals &initial,
                                RowBody body) {
  auto read = [&](Val place) {
    return e.emit<tensor::ExtractOp>(indices, ValueRange{place})
        .sext(e.getIndexType());
  };
  cf::AssertOp::create(
      e,
      eq(measure(e, indices, 0), hasOffsets ? segments + 1 : rows) &
          (segments >= 0),
      hasOffsets ? "expected one more offset than segments"
                 : "expected an id for each row, and at least 0 segments");
  if (!hasOffsets)
    return e.loop(e.index(0), rows, 1, initial, [&](Val row, const Vals &all) {
      Val id = read(row);
      return e.when(lessUnsigned(id, segments), all,
                    [&] { return body(row, id, all); });
    });
  return e.loop(
      e.index(0), segments, 1, initial, [&](Val segment, const Vals &all) {
        Val begin = read(segment), end = read(segment + 1);
        cf::AssertOp::create(e, (begin >= 0) & (begin <= end) & (end <= rows),
                             "expected offsets that rise from 0 to the rows");
        return e.loop(begin, end, 1, all, [&](Val row, const Vals &own) {
          return body(row, segment, own);
        });
      });
}

/// The loop carries the states, and then whether each has had a row.
Vals LinalgLowering::lower(SegmentReduceOp reduce) {
  Sizes sizes = getResultSizes();
  Vals states = e(makeStates(sizes));
  states.push_back(e(makeZeros(e, sizes, e.getI1Type())));
  ValueRange tensors = reduce.getTensors();
  states = forEachRow(
      reduce.getIndices(), !reduce.getSegments(), measure(e, tensors[0], 0),
      e(getValueOrCreateConstantIndexOp(e, e.getLoc(), sizes[0])), states,
      [&](Val row, Val segment, const Vals &all) {
        return updateSlices(
            tensors, row, all, Vals(all.size(), segment), 0,
            [&](ArrayRef<Val> x) {
              Vals next = combiner->merge(
                  State(x.drop_front(tensors.size()).drop_back()),
                  combiner->lift(x.take_front(tensors.size()),
                                 [&] { return row; }));
              next.push_back(e.boolean(true));
              return next;
            });
      });
  return map(toValues(states), [&](Vals state) {
    Val hasRows = state.pop_back_val();
    return finish(state, hasRows ^ 1);
  });
}

Vals LinalgLowering::lower(SegmentSpreadOp spread) {
  Sizes sizes = getResultSizes();
  Value input = spread.getInput();
  return forEachRow(spread.getIndices(), bool(spread.getRows()),
                    e(getValueOrCreateConstantIndexOp(e, e.getLoc(), sizes[0])),
                    measure(e, input, 0),
                    {e(makeZeros(e, sizes, getElementTypeOrSelf(input)))},
                    [&](Val row, Val segment, const Vals &all) {
                      return updateSlices(
                          input, segment, all, row, 0,
                          [](const Vals &x) { return Vals{x[0]}; });
                    });
}
