//===- Rows.cpp - Reading along the reduced axis --------------------------===//

#include "Conversion/Schedule/Workgroup.h"

using namespace mlir;
using namespace tile;

namespace {

class Rows final : public Workgroup {
public:
  explicit Rows(const Task &task) : Workgroup(task) {}
  State reduceInputs(Val part, Val batchesPerPart) override;

private:
  Vals loadUnits(Val unit, Val mask);
  State liftUnits(Val unit, const Vals &loaded);
  State liftBestOfUnits(Val unit, const Vals &loaded);

  Edges edges;
  /// For each input.
  Vals firstUnits;
};

} // namespace

Vals Rows::loadUnits(Val unit, Val mask) {
  return gatherInputs(firstUnits, g.reduced.locate(unit), mask, tiling.vector);
}

State Rows::liftUnits(Val unit, const Vals &loaded) {
  if (tiling.vector == 1)
    return liftElements(unit, loaded);
  State state = combiner.lift(sweep.produce(loaded), [&] {
    Val first = widen(unit * tiling.vector + edges.head, tiling.vector);
    return first + e.iota(cast<ShapedType>(first.getType()).getShape(), 3);
  });
  return combiner.reduce(state, 3, /*keepdims=*/false);
}

/// For the arg kinds, a state that ranks the whole unit, at the price of a
/// plain `min` or `max`. Its position is the unit's.
State Rows::liftBestOfUnits(Val unit, const Vals &loaded) {
  const Combiner &plain = *combiner.getExtremum();
  State state = plain.lift(sweep.produce(loaded), {});
  Vals best = plain.finish(plain.reduce(state, 3, /*keepdims=*/false));
  return combiner.lift(best, [&] { return unit; });
}

State Rows::reduceInputs(Val part, Val batchesPerPart) {
  firstUnits = locateInputs(getLivePlace() + firstOutput);
  edges = {firstUnits, e.index(1), e.index(0), g.maxUnits};
  if (tiling.peels) {
    edges.head =
        min((0 - edges.starts[0]) & (tiling.vector - 1), problem.numReduced);
    edges.units = (problem.numReduced - edges.head) / tiling.vector;
    for (auto [input, first] : llvm::zip_equal(problem.inputs, firstUnits))
      if (problem.hasRuns(input))
        first = (first + edges.head) / tiling.vector;
  }
  preload(edges, part);

  // On long rows, find the best unit first and its best element afterwards.
  bool searchesLater = combiner.getExtremum() && tiling.vector > 1 &&
                       tiling.lanes >= 32 && !problem.isChain() &&
                       sweep.stage.destinations.empty();
  State state =
      reduceBatches(part, batchesPerPart, [&](Val batch, bool isFull) {
        return reduceUnits(
            batch, isFull, edges.units,
            [&](Val unit, Val mask) { return loadUnits(unit, mask); },
            [&](Val unit, const Vals &loaded) {
              return searchesLater ? liftBestOfUnits(unit, loaded)
                                   : liftUnits(unit, loaded);
            });
      });
  if (searchesLater) {
    Val best = state.back().sext(e.getIndexType());
    Val isFound = best < edges.units;
    best = select(isFound, best, 0);
    state = masked(liftUnits(best, loadUnits(best, isFound)), isFound);
  }
  return reduceLanes(mergeEdges(state, edges, part));
}

std::unique_ptr<Workgroup> tile::getRowsWorkgroup(const Workgroup::Task &task) {
  return std::make_unique<Rows>(task);
}
