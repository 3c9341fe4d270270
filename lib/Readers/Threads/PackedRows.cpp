//===- PackedRows.cpp - Short rows that together are whole vectors --------===//
//
// Each thread takes whole *packs* of rows. Four rows of 3 floats, for one, are
// three loads of 16 bytes and one store.
//
//===----------------------------------------------------------------------===//

#include "Readers/Threads/ThreadGeometry.h"
#include <numeric>

using namespace mlir;
using namespace tile;

namespace {
class PackedRows final : public Reader {
public:
  explicit PackedRows(const ReaderTask &task)
      : Reader(task), g(static_cast<const ThreadGeometry &>(task.geometry)) {}
  void readWhole(Sink sink) override;

private:
  void readRuns(Val first, int64_t size, Val end, int64_t rows, Sink sink);

  const ThreadGeometry &g;
};
} // namespace

/// Reads `size` runs of `rows` rows each from run `first`, short of `end`.
void PackedRows::readRuns(Val first, int64_t size, Val end, int64_t rows,
                          Sink sink) {
  Val place = e.iota(size, 0), run = place + first;
  // Threads past the last run repeat it, so that loads need no mask.
  bool isFull = (problem.numLines % (size * rows)).is(0);
  Val live = isFull ? run : min(run, end - 1);
  int64_t length = *problem.length.getConstant();
  SmallVector<int64_t> shape{size, rows, length};
  Vals loaded;
  for (auto [input, offset] : llvm::zip_equal(problem.inputs, g.inputOffsets)) {
    Val runs = gather(input.buffer, live + offset / (rows * length), {},
                      rows * length);
    loaded.push_back(reshape(runs, shape));
  }
  State state =
      combiner.lift(produce(loaded), [&] { return e.iota(shape, 2); });
  sink({first, place, rows, isFull ? Val() : run < end},
       combiner.reduce(state, 2, /*keepdims=*/false));
}

void PackedRows::readWhole(Sink sink) {
  Val packs = problem.numLines / g.linesPerSlot;
  readRuns(group * g.maxGroupSize, g.maxGroupSize, packs, g.linesPerSlot, sink);
  // The rows after the last pack take a thread each.
  Val packed = packs * g.linesPerSlot;
  e.when((packed < problem.numLines) & eq(group, 0),
         [&] { readRuns(packed, g.linesPerSlot, problem.numLines, 1, sink); });
}

template <>
std::unique_ptr<Geometry>
tile::measure<ReaderKind::PackedRows>(const Problem &problem, ScheduleAttr s) {
  auto g = std::make_unique<ThreadGeometry>(problem, s, "", /*unit=*/1);
  InnerRun inner(problem);
  int64_t length = problem.length.getConstant().value_or(0);
  if (!g->expect(!inner.isKept && inner.isRegular && problem.isPlain() &&
                     length > 0 && length <= 64,
                 "rows of a static length from 1 to 64, with no broadcast and "
                 "nothing stored"))
    return g;
  g->createReader = create<PackedRows>;
  int64_t rows = s.getVector() / std::gcd(length, s.getVector());
  g->setLinesPerSlot(rows);
  for (Val offset : g->inputOffsets)
    g->applies = g->applies & eq(offset % (rows * length), 0);
  g->applies = g->applies & (problem.numLines >= rows);
  g->kept.sizes = {ceilDiv(problem.numLines, rows)};
  g->countGroups(1);
  g->batches = g->e.index(1);
  return g;
}
