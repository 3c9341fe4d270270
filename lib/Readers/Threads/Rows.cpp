//===- Rows.cpp - Reading along the reduced axis --------------------------===//

#include "Readers/Threads/ThreadReader.h"

using namespace mlir;
using namespace tile;

namespace {

class Rows final : public ThreadReader {
public:
  using ThreadReader::ThreadReader;
  State readLines(Val part) override;

private:
  Vals loadUnits(Val unit, Val mask);
  State liftUnits(Val unit, const Vals &loaded);
  State liftBestOfUnits(Val unit, const Vals &loaded);

  Edges edges;
  /// For each input.
  Vals firstUnits;
  /// From a unit to its place in the stashes.
  Val toStash;
};

} // namespace

/// They come first in a stash.
static int64_t countEdgeUnits(ScheduleAttr s) { return s.getPeels() ? 2 : 0; }

static Val countUnitsPerPart(const ThreadGeometry &g) {
  return ceilDiv(g.batches, g.schedule.getCluster()) *
         (g.lanes * g.schedule.getUnroll());
}

/// Each thread recalls only what it stashed, so that takes no barrier.
static void placeStashes(ThreadGeometry &g) {
  ScheduleAttr s = g.schedule;
  TargetAttr target = g.problem.getTarget();
  g.problem.planStashes(s.getStashWork(), /*takesLoads=*/true,
                        /*isInPlace=*/!s.getDrafts());
  g.expect(target.has(Native::NarrowTypes),
           "no 'stash', as the target lacks narrow_types");
  g.expect(s.getStash() % (g.maxGroupSize * s.getVector()) == 0,
           "a 'stash' that gives each line whole vectors");
  g.expect(s.getStash() * g.problem.getStashBytes() +
                   g.problem.getExchangeBytes(s.getThreads()) <=
               target.getWorkgroupMemory(),
           "a 'stash' that fits in workgroup memory");
  g.maxTrips =
      s.getStash() / (s.getLanes() * s.getUnroll() * s.getVector()) + 2;
  g.requireStash((min(countUnitsPerPart(g), g.maxUnits) + countEdgeUnits(s)) *
                 (g.maxGroupSize * s.getVector()));
}

Vals Rows::loadUnits(Val unit, Val mask) {
  Vals loaded = gatherInputs(firstUnits, locateItem(unit), mask, s.getVector(),
                             toStash ? unit + toStash : Val());
  // Positions take no memory, so their units needn't start on a boundary.
  for (auto [i, input] : llvm::enumerate(problem.inputs))
    if (s.getPeels() && !input.buffer && problem.hasRuns(input) &&
        llvm::is_contained(stage.sources, i)) {
      Val first = widen(edges.starts[i] + edges.head + unit * s.getVector(),
                        s.getVector());
      loaded[i] =
          (first + e.iota(first.getShape(), 3)).zext(input.positionType);
    }
  return loaded;
}

State Rows::liftUnits(Val unit, const Vals &loaded) {
  if (s.getVector() == 1)
    return liftElements(unit, loaded);
  State state = combiner.lift(produce(loaded), [&] {
    Val first = widen(unit * s.getVector() + edges.head, s.getVector());
    return first + e.iota(first.getShape(), 3);
  });
  return combiner.reduce(state, 3, /*keepdims=*/false);
}

/// For the arg kinds, a state that ranks the whole unit, at the price of a
/// plain `min` or `max`. Its position is the unit's.
State Rows::liftBestOfUnits(Val unit, const Vals &loaded) {
  const Combiner &plain = *combiner.getExtremum();
  State state = plain.lift(produce(loaded), {});
  Vals best = plain.finish(plain.reduce(state, 3, /*keepdims=*/false));
  return combiner.lift(best, [&] { return unit; });
}

State Rows::readLines(Val part) {
  firstUnits = locateInputs(getLivePlace() + firstLine);
  edges = {firstUnits, e.index(1), e.index(0), g.maxUnits};
  if (s.getPeels()) {
    edges.head =
        min((0 - edges.starts[0]) & (s.getVector() - 1), problem.length);
    edges.units = (problem.length - edges.head) / s.getVector();
    for (auto [input, first] : llvm::zip_equal(problem.inputs, firstUnits))
      if (problem.hasRuns(input))
        first = (first + edges.head) / s.getVector();
  }
  if (!problem.stashes.empty())
    toStash = countEdgeUnits(s) - part * countUnitsPerPart(g);
  preload(edges, part);

  State state = reduceBatches(part, [&](Val batch, bool isFull) {
    return reduceUnits(
        batch, isFull, edges.units,
        [&](Val unit, Val mask) { return loadUnits(unit, mask); },
        [&](Val unit, const Vals &loaded) {
          return s.getSearches() ? liftBestOfUnits(unit, loaded)
                                 : liftUnits(unit, loaded);
        });
  });
  if (s.getSearches()) {
    Val best = state.back().sext(e.getIndexType());
    Val isFound = best < edges.units;
    best = select(isFound, best, 0);
    state = masked(liftUnits(best, loadUnits(best, isFound)), isFound);
  }
  return reduceLanes(mergeEdges(state, edges, part));
}

template <>
std::unique_ptr<Geometry>
tile::measure<ReaderKind::Rows>(const Problem &problem, ScheduleAttr s) {
  int64_t unit = s.getPeels() ? 1 : s.getVector();
  auto g = std::make_unique<ThreadGeometry>(
      problem, s,
      "strided step lanes unroll peels chunked searches edge_loads merge_loads "
      "drafts stash stash_work cluster "
      "max_length pieces piece_bytes parts",
      unit, Arrangement{.sorts = s.getStep() != 0});
  InnerRun inner(g->problem);
  g->expect(s.getVector() == 1 || !inner.isKept,
            "a vector of 1, as the innermost axis isn't reduced");
  g->expect(!s.getPeels() || (inner.isRegular && s.getVector() > 1),
            "'peels' only for vectors, on rows that follow one another");
  g->expect(!s.getSearches() ||
                (s.getVector() > 1 && !problem.isChain() &&
                 problem.stages[0].destinations.empty() &&
                 problem.getCombiner(problem.stages[0], 64)->getExtremum()),
            "'searches' only for vectors, and an arg kind alone");
  g->createReader = create<Rows>;
  s.getPeels() ? g->alignHeads() : g->align(unit);
  g->countGroups(g->kept.sizes.size());
  g->countBatches(s.getPeels());
  if (s.getStash() != 0)
    placeStashes(*g);
  return g;
}
