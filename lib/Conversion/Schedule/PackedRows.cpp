//===- PackedRows.cpp - The kernel for very short, odd rows ---------------===//

#include "Conversion/Schedule/ShortRows.h"

using namespace mlir;
using namespace tile;

void tile::buildPackedRows(Emitter &e, const Sweep &sweep, const Choice &choice,
                           const Combiner &combiner, Val group) {
  const Problem &problem = sweep.problem;
  const Tiling &tiling = choice.tiling;
  const Geometry &g = choice.geometry;
  int64_t length = *problem.numReduced.getConstant();

  // Reduces `size` runs of `rows` rows each from run `first`, short of `end`.
  auto reduceRuns = [&](Val first, int64_t size, Val end, int64_t rows) {
    Val run = e.iota(size, 0) + first;
    // Threads past the last run repeat it, so that loads need no mask.
    bool isFull = (problem.numOutputs % (size * rows)).is(0);
    Val mask = isFull ? Val() : run < end;
    Val live = isFull ? run : min(run, end - 1);
    int64_t runsPerPack = tiling.packedRows / rows;
    SmallVector<int64_t> shape{size, rows, length};
    Vals loaded;
    for (auto [input, offset] :
         llvm::zip_equal(problem.inputs, g.inputOffsets)) {
      Type element = input.getElementType();
      Val runs = e.emit<GatherOp>(
          RankedTensorType::get({size, rows * length}, element), input.buffer,
          live + offset * runsPerPack, Value());
      loaded.push_back(
          e.emit<ReshapeOp>(RankedTensorType::get(shape, element), runs));
    }
    State state =
        combiner.lift(sweep.produce(loaded), [&] { return e.iota(shape, 2); });
    Vals results = sweep.consume(
        combiner.finish(combiner.reduce(state, 2, /*keepdims=*/false)), run,
        mask);
    for (auto [output, offset, result] :
         llvm::zip_equal(problem.outputs, g.outputOffsets, results))
      ScatterOp::create(e, result, output.buffer, run + offset * runsPerPack,
                        mask);
  };

  Val packs = problem.numOutputs / tiling.packedRows;
  reduceRuns(group * tiling.getGroupSize(), tiling.getGroupSize(), packs,
             tiling.packedRows);
  // The rows after the last pack take a thread each.
  Val packed = packs * tiling.packedRows;
  Val isRagged = packed < problem.numOutputs;
  e.when(isRagged & eq(group, 0),
         [&] { reduceRuns(packed, tiling.packedRows, problem.numOutputs, 1); });
}
