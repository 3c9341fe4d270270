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

State Columns::readLines(Val part) {
  Vals starts = locateInputs(getLivePlace() + firstLine);
  auto load = [&](Val row, Val mask) {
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
  return g;
}
