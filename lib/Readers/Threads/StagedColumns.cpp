//===- StagedColumns.cpp - Columns whose rows start anywhere --------------===//
//
// Where the width is no multiple of the vector, each row's vectors hold other
// columns. With 4 to a vector and a group from column 0:
//
//   row 0   | 0 1 2 3 | 4 5 6 7 | 8 9 . . |
//   row 1   | . 0 1 2 | 3 4 5 6 | 7 8 9 . |
//
// So the workgroup loads the vectors that cover its columns, and each thread
// takes its own column from them.
//
//===----------------------------------------------------------------------===//

#include "Readers/Threads/ThreadReader.h"

using namespace mlir;
using namespace tile;

namespace {

class StagedColumns final : public ThreadReader {
public:
  using ThreadReader::ThreadReader;
  State readLines(Val part) override;

private:
  SmallVector<Vals> takeRows(Val firstRow, bool isFull);
  State reduceStaged(Val batch, bool isFull);
  State reduceDirectly(Val begin, Val end, const State &state);

  /// For each input, where the group's first column starts.
  Vals starts;
};

} // namespace

/// For each row of a batch, the threads' elements of each input.
SmallVector<Vals> StagedColumns::takeRows(Val firstRow, bool isFull) {
  int64_t vector = s.getVector(), pitch = g.maxGroupSize;
  SmallVector<int64_t> shape{s.getUnroll(), pitch / vector};
  // What lies past the last row or column repeats it.
  Val row = e.iota(shape, 0) + firstRow;
  if (!isFull)
    row = min(row, problem.length - 1);
  Val slot = min(e.iota(shape, 1), (numLines + (vector - 2)) / vector);
  Vals tiles;
  for (auto [input, start] : llvm::zip_equal(problem.inputs, starts))
    tiles.push_back(gather(
        input.buffer, (row * g.runLength + start) / vector + slot, {}, vector));

  // The rows' places within a vector repeat, at the latest after `vector` rows.
  Val step = g.runLength % vector;
  Val skipped = s.getUnroll() % vector == 0 ? e.index(0) : firstRow % vector;
  Val column = min(place, g.groupSize - 1);
  SmallVector<Vals> rows(s.getUnroll());
  for (auto [tile, start] : llvm::zip_equal(tiles, starts)) {
    Vals indices;
    for (int64_t i = 0; i < std::min(vector, s.getUnroll()); ++i)
      indices.push_back(column + (start + (skipped + i) * step) % vector);
    for (auto [i, elements] : llvm::enumerate(rows))
      elements.push_back(
          e.emit<TakeOp>(place.withElements(tile.getElementType()), tile,
                         indices[i % vector] + i * pitch));
  }
  return rows;
}

State StagedColumns::reduceStaged(Val batch, bool isFull) {
  SmallVector<Vals> rows = takeRows(batch * s.getUnroll(), isFull);
  Vals *next = rows.begin();
  return reduceUnits(
      batch, isFull, problem.length, [&](Val, Val) { return *next++; },
      [&](Val row, const Vals &loaded) { return liftElements(row, loaded); });
}

/// Adds rows from `begin` up to `end`, which it loads by the element.
State StagedColumns::reduceDirectly(Val begin, Val end, const State &state) {
  int64_t unroll = std::clamp<int64_t>(
      2 * s.getEdgeLoads() / (s.getRepeats() * std::ssize(problem.inputs)), 1,
      s.getUnroll());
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

State StagedColumns::readLines(Val part) {
  starts = locateInputs(firstLine);
  Val distance = starts[0] - g.inputOffsets[0];
  Val total = problem.numLines * problem.length;
  return reduceBatches(part, [&](Val batch, bool isFull) {
    Val begin = batch * s.getUnroll(), end = begin + s.getUnroll();
    if (!isFull)
      end = min(end, problem.length);
    // Staged rows are values, which a loop over the rows can't index.
    if (isRolled())
      return reduceDirectly(begin, end, getNeutral());
    // The vectors at the tensor's two ends would reach outside it.
    Val first = distance + begin * g.runLength;
    Val last = distance + (end - 1) * g.runLength + numLines;
    Val isInside = first >= s.getVector();
    isInside = isInside & (last <= total - 2 * s.getVector());
    State state = e.when(isInside, getNeutral(),
                         [&] { return reduceStaged(batch, isFull); });
    return reduceDirectly(select(isInside, end, begin), end, state);
  });
}

template <>
std::unique_ptr<Geometry>
tile::measure<ReaderKind::StagedColumns>(const Problem &problem,
                                         ScheduleAttr s) {
  auto g = std::make_unique<ThreadGeometry>(
      problem, s, "unroll chunked edge_loads merge_loads drafts parts",
      /*unit=*/1, Arrangement{.isAcross = true});
  InnerRun inner(problem);
  if (!g->expect(inner.isKept && inner.isRegular && s.getVector() > 1,
                 "vectors, on columns of one reduced axis, with no broadcast "
                 "and nothing stored"))
    return g;
  g->createReader = create<StagedColumns>;
  // Entering a loop counts too, and each batch has one for the tensor's ends.
  g->tripsPerBatch = 2;
  // A row may start up to a vector into what is staged of it.
  g->groupSize = g->groupSize - s.getVector();
  g->countGroups(1);
  g->countBatches(/*peels=*/false);
  return g;
}
