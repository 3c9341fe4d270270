//===- SegmentRules.cpp - Which schedules suit segments -------------------===//

#include "Readers/Walks/SegmentReader.h"
#include "Select/WalkRules.h"
#include "Support/Limits.h"

using namespace mlir;
using namespace tile;

namespace {

/// A workgroup is one subgroup, so each can follow its own segments. A
/// multiprocessor holds this many, and a few waves of them even out.
constexpr int64_t kResidentSubgroups = 32, kWaves = 2;
/// Single elements need this many loads to keep memory busy.
constexpr int64_t kRangeLoads = 12;
/// A lane reads a segment of up to this many bytes faster than all do in turn.
constexpr int64_t kAloneBytes = 128;
/// A table has at least this many rows for each of its entries.
constexpr int64_t kRowsPerEntry = 32, kMaxTables = 256;
/// But a few tables may have fewer, so that there is work for several cores.
constexpr int64_t kFewRows = 6, kFewTables = 4;
/// A table of this many elements is beyond a core's cache, so the entries of
/// later rows are fetched.
constexpr int64_t kCachedEntries = 1 << 15, kRowsAhead = 24;
/// The vectors that a CPU's states may take, out of at least 16.
constexpr int64_t kSegmentVectors = 8;

class SegmentRules : public WalkRules {
public:
  using WalkRules::WalkRules;
  void choose();

private:
  Message explain(const std::string &what) const {
    return {"rows of width {}, {} in all, " + what, {lines, length}};
  }
  bool offerRanges(Draft draft, Val condition);
  void offerThreads(Draft draft);
  bool offerTables(Draft draft, Val condition);
  void offerVectors(Draft draft);
};

} // namespace

bool SegmentRules::offerRanges(Draft draft, Val condition) {
  Val batches = quote(draft, "batches");
  int64_t rows = draft.lanes * draft.unroll, most = kLevelLength;
  if (hasThreads) {
    draft.parts = multiprocessors * (kResidentSubgroups * kWaves) /
                  max(quote(draft, "groups"), 1);
    draft.parts = min(draft.parts, batches / 2);
    most = std::min(most, kMaxBatchesPerThread / 2 / rows);
    // Only a device that runs on a CPU limits its loops.
    most = target.has(Native::Software) || target.getMultiprocessors() == 0
               ? most
               : kLevelLength;
  } else {
    int64_t bytes = rows * (draft.vector / draft.lanes) * elementBytes;
    draft.parts = batches / llvm::divideCeil(kWalkedBytes, bytes);
  }
  draft.parts = max(max(draft.parts, ceilDiv(batches, most)), forced ? 2 : 1);
  draft.mapping = Mapping::Split;
  return offer(draft, condition,
               explain("and their segments are cut into equal parts"));
}

/// As many threads lie across the lines as those need.
void SegmentRules::offerThreads(Draft draft) {
  draft.threads = forced == Mapping::Block ? draft.threads : kColumnThreads;
  draft.vector = inner.isKept ? draft.vector : 1;
  if (!isStrided && inner.isKept && draft.vector == 1)
    return;
  draft.unroll = isSlow ? 1 : tuning.isSerial() ? 2 : stateValues > 2 ? 4 : 8;
  if (draft.unroll == 8 && !inner.isKept && !isStrided)
    draft.unroll = kRangeLoads;
  auto offerAcross = [&](int64_t across, Val condition) {
    draft.lanes = forced == Mapping::Thread ? 1 : draft.threads / across;
    bool hasAlone = draft.lanes >= 8 && draft.lanes <= 32 && !isBulky;
    draft.alone = hasAlone ? kAloneBytes / elementBytes : 0;
    return offerRanges(draft, condition);
  };
  Val width = ceilDiv(lines, draft.vector);
  if (std::optional<int64_t> known = width.getConstant())
    return void(offerAcross(
        std::min<int64_t>(llvm::bit_ceil<uint64_t>(*known), kColumnThreads),
        always));
  for (int64_t across : {4, 16})
    if (!forced && (across == 4 || !isStrided))
      offerAcross(across, width <= across);
  offerAcross(kColumnThreads, always);
}

bool SegmentRules::offerTables(Draft draft, Val condition) {
  draft.mapping = Mapping::Split;
  draft.unroll = isSlow ? 1 : inner.isKept ? 4 : 8;
  Val count = quote(draft, "segments");
  Val filled = length / max(count, 1);
  draft.parts =
      min(max(filled / kRowsPerEntry, min(filled / kFewRows, kFewTables)),
          length * lines / (kWalkedBytes / elementBytes));
  int64_t most = kMaxTableRows;
  draft.parts = max(max(min(draft.parts, kMaxTables), ceilDiv(length, most)),
                    forced ? 2 : 1);
  Message reason = explain("are added to a table for each part");
  Draft fetching = draft;
  fetching.loadAhead = kRowsAhead;
  return (isSlow || isStrided ||
          offer(fetching, condition & (count * lines > kCachedEntries),
                reason)) &&
         offer(draft, condition, reason);
}

void SegmentRules::offerVectors(Draft draft) {
  bool hasOffsets = problem.segments->offsets.has_value();
  auto offerWith = [&](int64_t vector, Val condition) {
    Draft own = draft;
    own.vector = std::min<int64_t>(vector, 64);
    own.unroll = isSlow || vector > 2 * draft.vector ? 1 : 4;
    return hasOffsets ? offerRanges(own, condition)
                      : offerTables(own, condition);
  };
  if (!inner.isKept && hasOffsets) {
    draft.lanes = draft.vector;
    draft.alone = isSlow || isStrided || draft.vector > 16 ? 0 : draft.vector;
    return void(offerWith(draft.vector, always));
  }
  int64_t widest = draft.vector *
                   (isSlow || isStrided
                        ? 1
                        : llvm::bit_floor<uint64_t>(std::max<int64_t>(
                              (hasOffsets ? kSegmentVectors : 2) *
                                  (keyBytes / 4 + (keyBytes < 4)) / stateValues,
                              1)));
  if (!inner.isKept)
    return void(offerWith(1, always));
  if (std::optional<int64_t> known = run.getConstant()) {
    // A tile that is mostly beyond the lines would be wasted.
    while (widest > 1 && (widest >= 2 * *known ||
                          (widest > draft.vector && *known % widest != 0)))
      widest /= 2;
    return void(offerWith(widest, always));
  }
  if (widest > draft.vector)
    offerWith(widest, eq(run % widest, 0));
  offerWith(draft.vector, always);
}

void SegmentRules::choose() {
  bool hasTables = !hasThreads && !problem.segments->offsets;
  Draft draft = makeDraft(hasTables ? ReaderKind::SegmentTables
                                    : ReaderKind::SegmentRanges);
  hasThreads ? offerThreads(draft) : offerVectors(draft);
}

void tile::chooseSegments(const Problem &problem, Choices &choices) {
  WalkRules::chooseAll<SegmentRules>(problem, choices);
}
