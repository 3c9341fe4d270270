//===- ColumnRules.cpp - Tilings for a kept innermost axis ----------------===//

#include "Conversion/Schedule/Chooser.h"

using namespace mlir;
using namespace tile;

/// Columns are read as one stream if they are this narrow, and long enough to
/// pay for sorting the states out afterwards.
constexpr int64_t kMaxNarrowBytes = 512, kMinNarrowBatches = 2;
/// Elements this small take too many loads to be read one by one.
constexpr int64_t kMaxStagedElementBytes = 2;

/// Single elements make short segments, so a thread takes several columns.
Tiling Chooser::spread(Tiling tiling) const {
  tiling.mapping = Mapping::Columns;
  if (problem.isBulky())
    return tiling;
  int64_t loads = tiling.unroll;
  tiling.unroll = std::min<int64_t>(loads, 4);
  tiling.repeats = loads / tiling.unroll;
  return tiling;
}

/// Several lanes share each column.
void Chooser::offerColumnTiles(Family &family, Tiling tiling) {
  tiling.mapping = Mapping::Columns;
  Val width = inner.length / tiling.vector;
  int64_t threads = kColumnThreads;
  // A tile as wide as the tensor reads it as one flat stream.
  if (width.getConstant() > 0 && (width <= threads).is(1))
    threads = *width.getConstant();
  else if (Tiling wide = spread(tiling);
           !(width < wide.repeats * threads * 2).is(1))
    tiling = wide;
  offerSplit(family, tiling, workgroupSize / threads, always);
  offerBlock(family, tiling, workgroupSize / threads, always);
}

void Chooser::offerNarrowColumns(Family &family) {
  // A workgroup's states, which may be 8 bytes each, must fit in its memory.
  int64_t room = target.getWorkgroupMemory() / (8 * workgroupSize);
  Tiling tiling = makeTiling(
      std::min<int64_t>(getVector(), llvm::bit_floor<uint64_t>(room)));
  tiling.mapping = Mapping::NarrowColumns;
  tiling.peels = true;
  tiling.unroll = makeTiling(getVector()).unroll;
  Val width = inner.length;
  int64_t batch = workgroupSize * tiling.unroll * tiling.vector;
  Val suits = width <= std::min(workgroupSize,
                                kMaxNarrowBytes / problem.getElementBytes());
  suits = suits & (problem.numReduced * width >= kMinNarrowBatches * batch);
  offerSplit(family, tiling, workgroupSize, suits);
  offerBlock(family, tiling, workgroupSize, suits);
}

void Chooser::offerStagedColumns(Family &family) {
  Tiling tiling = makeTiling(getVector());
  tiling.mapping = Mapping::StagedColumns;
  // A batch's vectors, and how many of them lie side by side.
  int64_t vectors = countStagedVectors(tiling);
  int64_t across = std::max(kColumnThreads, workgroupSize / tiling.vector);
  int64_t rows = vectors / across;
  Val suits = problem.numReduced >= llvm::divideCeil(rows, 2);
  // A few rows are shared evenly among the batches, and fewer still leave room
  // for more columns.
  if (int64_t length = problem.numReduced.getConstant().value_or(0);
      length > 0 && length < 4 * rows) {
    rows = llvm::divideCeil(length, llvm::divideCeil(length, rows));
    int64_t most = std::min<int64_t>(
        vectors * 3 / 2, target.getWorkgroupMemory() / kVectorBytes);
    while (2 * across * rows <= most &&
           2 * across * tiling.vector <= kMaxRepeats * workgroupSize &&
           !(inner.length < 8 * across * tiling.vector).is(1))
      across *= 2;
    suits = always;
  }
  tiling.unroll = rows;
  tiling.repeats = across * tiling.vector / workgroupSize;
  suits = suits & (inner.length > across * tiling.vector / 2);
  offerSplit(family, tiling, 1, suits);
  offer(family, fit(tiling, Schedule::Thread, 1),
        [&](const Geometry &) { return suits; },
        {"{} outputs of {} elements give each thread its own",
         {problem.numOutputs, problem.numReduced}});
}

void Chooser::offerColumns(bool isWhole) {
  Tiling vectors = makeTiling(getVector()), elements = makeTiling(1);
  Family aligned{suitsTuned}, others{suitsTuned};
  // A static, whole width has tiles that fit it, and one that is whole at
  // launch needs no staging.
  bool isOdd = !isWhole && inner.isRegular;
  offerThread(aligned, spread(vectors));
  if (isOdd)
    offerNarrowColumns(others);
  offerColumnTiles(aligned, vectors);
  if (isWhole)
    return;
  if (isOdd && tuning.getStaging() &&
      problem.getElementBytes() <= kMaxStagedElementBytes)
    offerStagedColumns(others);
  offerThread(others, spread(elements));
  offerColumnTiles(others, elements);
}
