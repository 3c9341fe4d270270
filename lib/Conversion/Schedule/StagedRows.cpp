//===- StagedRows.cpp - The kernel for short rows that start anywhere -----===//

#include "Conversion/Schedule/ShortRows.h"

using namespace mlir;
using namespace tile;

namespace {

/// Its tiles are repeats x lanes x rows. Neighbouring threads are a row apart,
/// which for odd lengths is in different banks.
class StagedRows {
public:
  StagedRows(Emitter &e, const Sweep &sweep, const Choice &choice,
             const Combiner &combiner, Val group)
      : e(e), sweep(sweep), problem(sweep.problem), tiling(choice.tiling),
        g(choice.geometry), combiner(combiner), length(problem.numReduced),
        firstRow(group * g.groupSize) {}
  void build();

private:
  /// Gives the elements at some distances from the group's first.
  using Fetch = function_ref<Val(Val)>;

  Val getRows(int64_t lanes);
  State reduceElements(Val starts, bool unrolls, Fetch fetch);
  void reduceRows(bool isFull, Fetch fetch);

  Emitter &e;
  const Sweep &sweep;
  const Problem &problem;
  const Tiling &tiling;
  const Geometry &g;
  const Combiner &combiner;
  Val length, firstRow;
};

} // namespace

Val StagedRows::getRows(int64_t lanes) {
  int64_t shape[] = {tiling.repeats, lanes, tiling.keptThreads};
  Val repeat = e.iota(shape, 0) * tiling.keptThreads;
  return repeat + e.iota(shape, 2);
}

State StagedRows::reduceElements(Val starts, bool unrolls, Fetch fetch) {
  ArrayRef<int64_t> shape = cast<ShapedType>(starts.getType()).getShape();
  State neutral = combiner.getNeutral(e, shape);
  auto lift = [&](Val first) {
    Val position = e.iota(shape, 1) + first;
    // A lane past the end repeats the last element.
    bool isRagged = tiling.lanes > 1 && !(first + tiling.lanes <= length).is(1);
    Val element =
        fetch(starts + (isRagged ? min(position, length - 1) : position));
    State state =
        combiner.lift(sweep.produce({element}), [&] { return position; });
    if (isRagged)
      for (auto [value, nothing] : llvm::zip_equal(state, neutral))
        value = select(position < length, value, nothing);
    return state;
  };
  auto accumulate = [&](const State &earlier, const State &later) {
    return combiner.accumulate(earlier, later);
  };
  if (!unrolls)
    return e.loop(e.index(0), length, tiling.lanes, neutral,
                  [&](Val first, const State &earlier) {
                    return accumulate(earlier, lift(first));
                  });
  SmallVector<State> states;
  for (int64_t first = 0; first < length.getConstant(); first += tiling.lanes)
    states.push_back(lift(e.index(first)));
  return combinePairwise<State>(states, accumulate);
}

/// A group that isn't known to be full is rare, so its code is kept small.
void StagedRows::reduceRows(bool isFull, Fetch fetch) {
  Val numRows = isFull ? g.groupSize : problem.numOutputs - firstRow;
  auto reducePass = [&](Val first, const Vals &) {
    Val rows = getRows(tiling.lanes) + first;
    State state =
        reduceElements((isFull ? rows : min(rows, numRows - 1)) * length,
                       isFull && length.getConstant(), fetch);
    if (tiling.lanes > 1)
      state = combiner.reduce(state, 1, /*keepdims=*/true);
    rows = getRows(1) + first;
    Val mask = isFull ? Val() : rows < numRows;
    Vals results = sweep.consume(combiner.finish(state), rows + firstRow, mask);
    for (auto [output, offset, result] :
         llvm::zip_equal(problem.outputs, g.outputOffsets, results))
      ScatterOp::create(e, result, output.buffer, rows + (firstRow + offset),
                        mask);
    return Vals();
  };
  e.loop(e.index(0), g.groupSize, tiling.getGroupSize(), {}, reducePass);
}

void StagedRows::build() {
  const Tensor &input = problem.inputs[0];
  Type element = input.getElementType();
  int64_t vector = tiling.vector, count = tiling.stagedVectors;
  Val offset = g.inputOffsets[0], begin = firstRow * length + offset;
  Val first = begin / vector;
  // The groups at the tensor's two ends would reach outside it.
  Val end = offset + problem.numOutputs * length;
  Val isInside = first >= ceilDiv(offset, vector);
  isInside = isInside & (first <= end / vector - count);

  e.when(isInside, [&] {
    // The tile may be longer than the group's rows need.
    Val slot = e.iota(count, 0), last = ceilDiv(g.groupSize * length, vector);
    if (!last.is(count - 1))
      slot = min(slot, last);
    Val vectors =
        e.emit<GatherOp>(RankedTensorType::get({count, vector}, element),
                         input.buffer, slot + first, Value());
    Val head = begin % vector;
    reduceRows(/*isFull=*/true, [&](Val distance) {
      return e.emit<TakeOp>(distance.withElements(element), vectors,
                            distance + head);
    });
  });
  e.when(isInside ^ 1, [&] {
    reduceRows(/*isFull=*/false, [&](Val distance) {
      return e.emit<GatherOp>(distance.withElements(element), input.buffer,
                              distance + begin, Value());
    });
  });
}

void tile::buildStagedRows(Emitter &e, const Sweep &sweep, const Choice &choice,
                           const Combiner &combiner, Val group) {
  StagedRows(e, sweep, choice, combiner, group).build();
}
