//===- Columns.cpp - Neighbouring threads on neighbouring lines -----------===//

#include "Readers/Threads/ThreadReader.h"

using namespace mlir;
using namespace tile;

namespace {
class Columns final : public ThreadReader {
public:
  using ThreadReader::ThreadReader;
  State readLines(Val part) override;
};
} // namespace

/// Whether the rows that a held column lacks are its last again. Their loads
/// and stores then need no branches.
static bool repeatsLastRow(const ThreadGeometry &g) {
  return g.problem.isChain() && g.batches.is(1) && !g.fullBatches.is(1) &&
         g.schedule.getMaxLength() != 0;
}

State Columns::readLines(Val part) {
  Vals starts = locateInputs(getLivePlace() + firstLine);
  auto load = [&](Val row, Val mask) {
    if (mask && repeatsLastRow(g))
      return gatherInputs(starts, g.reduced.locate(min(row, g.maxUnits - 1)),
                          {}, s.getVector());
    return gatherInputs(starts, locateItem(row), mask, s.getVector());
  };
  auto lift = [&](Val row, const Vals &loaded) {
    return liftElements(widen(row, s.getVector()), loaded);
  };
  return reduceLanes(reduceBatches(part, [&](Val batch, bool isFull) {
    return reduceUnits(batch, isFull, g.maxUnits, load, lift);
  }));
}

template <>
std::unique_ptr<Geometry>
tile::measure<ReaderKind::Columns>(const Problem &problem, ScheduleAttr s) {
  auto g = std::make_unique<ThreadGeometry>(
      problem, s,
      "strided step lanes unroll chunked max_length merge_loads drafts pieces "
      "piece_bytes parts",
      s.getVector(), Arrangement{.isAcross = true, .sorts = true});
  g->expect(s.getVector() == 1 || InnerRun(g->problem).isKept,
            "a vector of 1, as the innermost axis is reduced");
  g->createReader = create<Columns>;
  g->align(s.getVector());
  g->setLinesPerSlot(s.getVector());
  g->countGroups(g->kept.sizes.size());
  g->countBatches(/*peels=*/false);
  if (repeatsLastRow(*g))
    g->applies = g->applies & (problem.length > 0);
  return g;
}
