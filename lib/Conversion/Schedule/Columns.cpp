//===- Columns.cpp - Reading across the reduced axis ----------------------===//

#include "Conversion/Schedule/Workgroup.h"

using namespace mlir;
using namespace tile;

namespace {

class Columns final : public Workgroup {
public:
  explicit Columns(const Task &task) : Workgroup(task) {}
  State reduceInputs(Val part, Val batchesPerPart) override;
};

/// Where the width is no multiple of the vector, each row's vectors hold other
/// columns. With 4 to a vector and a group from column 0:
///
///   row 0   | 0 1 2 3 | 4 5 6 7 | 8 9 . . |
///   row 1   | . 0 1 2 | 3 4 5 6 | 7 8 9 . |
///
/// So the workgroup loads the vectors that cover its columns, and each thread
/// takes its own column from them.
class StagedColumns final : public Workgroup {
public:
  explicit StagedColumns(const Task &task) : Workgroup(task) {}
  State reduceInputs(Val part, Val batchesPerPart) override;

private:
  SmallVector<Vals> stage(Val firstRow, bool isFull);
  State reduceStaged(Val batch, bool isFull);
  State reduceDirectly(Val begin, Val end, const State &state);

  /// For each input, where the group's first column starts.
  Vals starts;
};

} // namespace

State Columns::reduceInputs(Val part, Val batchesPerPart) {
  Vals starts = locateInputs(getLivePlace() + firstOutput);
  auto load = [&](Val row, Val mask) {
    return gatherInputs(starts, g.reduced.locate(row), mask, tiling.vector);
  };
  auto lift = [&](Val row, const Vals &loaded) {
    return liftElements(widen(row, tiling.vector), loaded);
  };
  return reduceLanes(
      reduceBatches(part, batchesPerPart, [&](Val batch, bool isFull) {
        return reduceUnits(batch, isFull, g.maxUnits, load, lift);
      }));
}

/// For each row of a batch, the threads' elements of each input.
SmallVector<Vals> StagedColumns::stage(Val firstRow, bool isFull) {
  int64_t vector = tiling.vector, pitch = tiling.getGroupSize();
  SmallVector<int64_t> shape{tiling.unroll, pitch / vector};
  // What lies past the last row or column repeats it.
  Val row = e.iota(shape, 0) + firstRow;
  if (!isFull)
    row = min(row, problem.numReduced - 1);
  Val slot = min(e.iota(shape, 1), (numOutputs + (vector - 2)) / vector);
  Vals tiles;
  for (auto [input, start] : llvm::zip_equal(problem.inputs, starts))
    tiles.push_back(
        gather(input, (row * g.runLength + start) / vector + slot, {}, vector));

  // The rows' places within a vector repeat, at the latest after `vector` rows.
  Val step = g.runLength % vector;
  Val skipped = tiling.unroll % vector == 0 ? e.index(0) : firstRow % vector;
  Val column = min(place, g.groupSize - 1);
  SmallVector<Vals> rows(tiling.unroll);
  for (auto [tile, start] : llvm::zip_equal(tiles, starts)) {
    Vals indices;
    for (int64_t i = 0; i < std::min(vector, tiling.unroll); ++i)
      indices.push_back(column + (start + (skipped + i) * step) % vector);
    for (auto [i, elements] : llvm::enumerate(rows))
      elements.push_back(
          e.emit<TakeOp>(place.withElements(tile.getElementType()), tile,
                         indices[i % vector] + i * pitch));
  }
  return rows;
}

State StagedColumns::reduceStaged(Val batch, bool isFull) {
  SmallVector<Vals> rows = stage(batch * tiling.unroll, isFull);
  Vals *next = rows.begin();
  return reduceUnits(
      batch, isFull, problem.numReduced, [&](Val, Val) { return *next++; },
      [&](Val row, const Vals &loaded) { return liftElements(row, loaded); });
}

/// Adds rows from `begin` up to `end`, which it loads by the element.
State StagedColumns::reduceDirectly(Val begin, Val end, const State &state) {
  int64_t unroll = std::clamp<int64_t>(
      kMaxValuesInFlight / (2 * tiling.repeats * problem.inputs.size()), 1,
      tiling.unroll);
  Val column = getLivePlace();
  auto load = [&](Val row, Val) {
    return gatherInputs(starts, min(row, end - 1) * g.runLength + column, {},
                        1);
  };
  auto lift = [&](Val row, const Vals &loaded) {
    return liftElements(row, loaded);
  };
  return e.loop(begin, end, unroll, state, [&](Val first, const State &sum) {
    Batch batch =
        loadBatch(first, unroll, [&](Val row, Val) { return row < end; }, load);
    return combiner.accumulate(sum, reduceBatch(batch, lift));
  });
}

State StagedColumns::reduceInputs(Val part, Val batchesPerPart) {
  starts = locateInputs(firstOutput);
  Val distance = starts[0] - g.inputOffsets[0];
  Val total = problem.numOutputs * problem.numReduced;
  return reduceBatches(part, batchesPerPart, [&](Val batch, bool isFull) {
    Val begin = batch * tiling.unroll, end = begin + tiling.unroll;
    if (!isFull)
      end = min(end, problem.numReduced);
    // The vectors at the tensor's two ends would reach outside it.
    Val first = distance + begin * g.runLength;
    Val last = distance + (end - 1) * g.runLength + numOutputs;
    Val isInside = first >= tiling.vector;
    isInside = isInside & (last <= total - 2 * tiling.vector);
    State state = e.when(
        isInside, [&] { return reduceStaged(batch, isFull); }, getNeutral());
    return reduceDirectly(select(isInside, end, begin), end, state);
  });
}

std::unique_ptr<Workgroup>
tile::getColumnsWorkgroup(const Workgroup::Task &task) {
  if (task.choice.tiling.mapping == Mapping::StagedColumns)
    return std::make_unique<StagedColumns>(task);
  return std::make_unique<Columns>(task);
}
