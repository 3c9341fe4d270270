//===- NarrowColumns.cpp - Reading a narrow matrix as one stream ----------===//
//
// With 3 columns and 4 elements to a vector, 3 threads read a unit of 4 rows:
//
//   thread    0         1         2         3
//   columns   0 1 2 0 | 1 2 0 1 | 2 0 1 2 | 0 1 2 0 ...
//
// A thread's next unit is a whole number of units on, so each of its states
// keeps to one column. They are sorted out once, at the end. The width may be
// dynamic, so here a tile is just the workgroup's threads, in which thread `t`
// has lane `t / width` and place `t % width`.
//
//===----------------------------------------------------------------------===//

#include "Readers/Threads/ThreadReader.h"

using namespace mlir;
using namespace tile;

namespace {

class NarrowColumns final : public ThreadReader {
public:
  explicit NarrowColumns(const ReaderTask &task);
  State readLines(Val part) override;

private:
  State reduceLanes(const State &state) override;
  Val getReducedPlace() override { return thread; }
  SmallVector<State> take(const State &state, ArrayRef<Val> indices);

  Val thread, width;
};

} // namespace

NarrowColumns::NarrowColumns(const ReaderTask &task)
    : ThreadReader(task), thread(lane), width(g.groupSize) {
  // The threads after the last whole lane repeat part of it, and are ignored.
  lane = thread / width;
  place = thread - lane * width;
  lane = min(lane, g.lanes - 1);
}

/// A state for each of `indices`. The takes from one tile come together, so
/// that it is staged once.
SmallVector<State> NarrowColumns::take(const State &state,
                                       ArrayRef<Val> indices) {
  SmallVector<State> taken(indices.size());
  for (Val tile : state)
    for (auto [result, index] : llvm::zip_equal(taken, indices))
      result.push_back(e.emit<TakeOp>(index.withElements(tile.getElementType()),
                                      tile, index));
  return taken;
}

/// Folds the upper half of the lanes onto the lower, until one is left.
State NarrowColumns::reduceLanes(const State &state) {
  int64_t rounds =
      llvm::Log2_64_Ceil(g.lanes.getConstant().value_or(s.getLanes()));
  Val active = g.lanes * width;
  return e.loop(e.index(0), e.index(rounds), 1, state,
                [&](Val round, const State &own) {
                  Val half = width << (rounds - 1 - round);
                  Val other = thread + half;
                  Val isPaired = other < min(active, half * 2);
                  State taken = take(own, select(isPaired, other, thread))[0];
                  return combiner.merge(own, masked(taken, isPaired));
                });
}

State NarrowColumns::readLines(Val part) {
  int64_t vector = s.getVector();
  Vals firstVectors = locateInputs(firstLine), starts = firstVectors;
  Val head = (0 - starts[0]) & (vector - 1);
  for (auto [first, start] : llvm::zip_equal(firstVectors, starts)) {
    first = (first + head) / vector + place;
    start = start + place;
  }
  Val units = (problem.length - (head + width - 1) / width) / vector;

  linesPerUnit = vector;
  Val element = widen(place * vector + head, vector);
  element = element + e.iota(element.getShape(), 3);
  Val rowInUnit = element / width;
  auto load = [&](Val unit, Val mask) {
    return gatherInputs(firstVectors, unit * width, mask, vector);
  };
  auto lift = [&](Val unit, const Vals &loaded) {
    return liftElements(widen(unit * vector, vector) + rowInUnit, loaded);
  };
  State state = reduceBatches(part, [&](Val batch, bool isFull) {
    return reduceUnits(batch, isFull, units, load, lift);
  });

  // Each thread now takes the states of its place's column, within its lane.
  Val headRows = (head + width - 1 - place) / width;
  Val first = (lane * vector + headRows) * width + place - head;
  Vals indices{first};
  while (std::ssize(indices) < vector)
    indices.push_back(indices.back() + width);
  state = combinePairwise<State>(take(state, indices), [&](auto &a, auto &b) {
    return combiner.merge(a, b);
  });
  linesPerUnit = 1;
  return reduceLanes(mergeEdges(state, {starts, width, headRows, units}, part));
}

template <>
std::unique_ptr<Geometry>
tile::measure<ReaderKind::NarrowColumns>(const Problem &problem,
                                         ScheduleAttr s) {
  auto g = std::make_unique<ThreadGeometry>(
      problem, s, "lanes unroll chunked edge_loads merge_loads drafts parts",
      /*unit=*/1, Arrangement{.isAcross = true});
  InnerRun inner(problem);
  g->expect(s.getLanes() == s.getThreads() && s.getRepeats() == 1,
            "as many lanes as threads, and no repeats");
  if (!g->expect(inner.isKept && inner.isRegular && s.getVector() > 1,
                 "vectors, on columns of one reduced axis, with no broadcast "
                 "and nothing stored"))
    return g;
  g->createReader = create<NarrowColumns>;
  g->alignHeads();
  Val width = g->kept.sizes.back();
  g->applies = g->applies & (width > 0) & (width <= s.getThreads()) &
               (problem.length >= s.getVector());
  g->groupSize = g->slots = max(width, 1);
  g->lanes = max(g->lanes / g->groupSize, 1);
  g->runLength = width;
  g->groupsPerRun = g->e.index(1);
  g->groups = g->plan.product(ArrayRef(g->kept.sizes).drop_back());
  g->countBatches(/*peels=*/true);
  return g;
}
