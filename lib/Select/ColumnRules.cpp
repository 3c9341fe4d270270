//===- ColumnRules.cpp - Schedules for a kept innermost axis -------------===//

#include "Select/ThreadRules.h"

using namespace mlir;
using namespace tile;

/// Columns are read as one stream if they are this narrow, and long enough to
/// pay for sorting the states out afterwards.
constexpr int64_t kMaxNarrowBytes = 512, kMinNarrowBatches = 2;
/// A view's columns may be narrow, and then this many lie side by side.
constexpr int64_t kNarrowTileThreads = 16;
/// Shorter columns would leave much of a batch of rows masked.
constexpr int64_t kMaxShortColumn = 15;
/// Elements this small take too many loads to be read one by one.
constexpr int64_t kMaxStagedElementBytes = 2;

/// Masked loads cost as many instructions as others, so these are close where
/// most models' classes are. Narrower tensors have too few columns side by
/// side.
constexpr int64_t kHeldColumnTiers[] = {4, 8, 12, 16, 20, 24, 32, 64, 128, 256};
constexpr int64_t kMinHeldWidth = 8;

/// Single elements make short segments, so a thread takes several columns.
Draft ThreadRules::spread(Draft draft) const {
  draft.reader = ReaderKind::Columns;
  if (isBulky)
    return draft;
  int64_t loads = draft.unroll;
  draft.unroll = std::min<int64_t>(loads, 4);
  draft.repeats = loads / draft.unroll;
  return draft;
}

/// The loads in flight come from several columns, a row at a time.
void ThreadRules::offerShortColumns(Family &family, Draft draft) {
  if (forced || length.getConstant() || tuning.isSerial())
    return;
  draft.reader = ReaderKind::Columns;
  std::swap(draft.unroll, draft.repeats);
  draft.maxLength = kMaxShortColumn;
  offer(family, draft, fillsDevice(draft), explain("are short, and many"));
}

/// A column is one batch, so a chain loads it once, and shares its work too.
void ThreadRules::offerHeldColumns() {
  auto offerTier = [&](int64_t rows) {
    Family family;
    int64_t lanes =
        llvm::bit_ceil<uint64_t>(llvm::divideCeil(rows, kMaxHeldValues));
    int64_t unroll = llvm::divideCeil(rows, lanes);
    Draft draft = makeDraft(std::min<int64_t>(
        getVector(), llvm::bit_floor<uint64_t>(kMaxHeldValues / unroll)));
    draft.mapping = lanes == 1 ? Mapping::Thread : Mapping::Block;
    draft.reader = ReaderKind::Columns;
    draft.lanes = lanes;
    draft.unroll = unroll;
    draft.maxLength = rows;
    if (lanes <= threads / kNarrowTileThreads)
      offer(family, draft, run >= kMinHeldWidth,
            {"columns of {} elements stay in registers", {length}});
  };
  if (std::optional<int64_t> known = length.getConstant())
    return offerTier(std::max<int64_t>(*known, 1));
  for (int64_t rows : kHeldColumnTiers)
    offerTier(rows);
}

/// Several lanes share each column.
void ThreadRules::offerColumnTiles(Family &family, Draft draft) {
  draft.reader = ReaderKind::Columns;
  Val width = quote(draft, "run") / draft.vector;
  int64_t across = kColumnThreads;
  if (draft.strided && !width.getConstant())
    offerShared(family, draft, threads / kNarrowTileThreads,
                width <= kNarrowTileThreads);
  // A tile as wide as the tensor reads it as one flat stream.
  if (width.getConstant() > 0 && (width <= across).is(1))
    across = *width.getConstant();
  else if (Draft wide = spread(draft);
           !(width < wide.repeats * across * 2).is(1))
    draft = wide;
  offerShared(family, draft, threads / across, always);
}

void ThreadRules::offerNarrowColumns(Family &family) {
  // A workgroup's states, which may be 8 bytes each, must fit in its memory.
  int64_t room = target.getWorkgroupMemory() / (8 * threads);
  Draft draft = makeDraft(
      std::min<int64_t>(getVector(), llvm::bit_floor<uint64_t>(room)));
  draft.reader = ReaderKind::NarrowColumns;
  draft.unroll = makeDraft(getVector()).unroll;
  Val width = run;
  int64_t batch = threads * draft.unroll * draft.vector;
  Val suits = width <= std::min(threads, kMaxNarrowBytes / elementBytes);
  suits = suits & (length * width >= kMinNarrowBatches * batch);
  offerShared(family, draft, threads, suits);
}

void ThreadRules::offerStagedColumns(Family &family) {
  Draft draft = makeDraft(getVector());
  draft.reader = ReaderKind::StagedColumns;
  // A batch's vectors, and how many of them lie side by side.
  int64_t vectors = countStagedVectors(draft);
  int64_t across = std::max(kColumnThreads, threads / draft.vector);
  int64_t rows = vectors / across;
  Val suits = length >= llvm::divideCeil(rows, 2);
  // A few rows are shared evenly among the batches, and fewer still leave room
  // for more columns.
  if (int64_t known = length.getConstant().value_or(0);
      known > 0 && known < 4 * rows) {
    rows = llvm::divideCeil(known, llvm::divideCeil(known, rows));
    int64_t most = std::min<int64_t>(
        vectors * 3 / 2, target.getWorkgroupMemory() / kVectorBytes);
    while (2 * across * rows <= most &&
           2 * across * draft.vector <= kMaxRepeats * threads &&
           !(run < 8 * across * draft.vector).is(1))
      across *= 2;
    suits = always;
  }
  draft.unroll = rows;
  draft.repeats = across * draft.vector / threads;
  suits = suits & (run > across * draft.vector / 2);
  offerSplit(family, draft, 1, suits);
  offer(family, fit(draft, Mapping::Thread, 1), suits,
        explain("give each thread its own"));
}

void ThreadRules::offerColumns(bool isWhole) {
  Draft vectors = makeDraft(getVector()), elements = makeDraft(1);
  Family aligned, others;
  // A static, whole width has tiles that fit it, and one that is whole at
  // launch needs no staging.
  bool isOdd = !isWhole && inner.isRegular;
  if (problem.isChain() && !forced && !tuning.isSerial())
    offerHeldColumns();
  offerShortColumns(aligned, vectors);
  offerThread(aligned, spread(vectors));
  if (isOdd)
    offerNarrowColumns(others);
  offerColumnTiles(aligned, vectors);
  if (isWhole)
    return;
  if (isOdd && tuning.getStaging() && elementBytes <= kMaxStagedElementBytes)
    offerStagedColumns(others);
  offerShortColumns(others, elements);
  offerThread(others, spread(elements));
  offerColumnTiles(others, elements);
}
