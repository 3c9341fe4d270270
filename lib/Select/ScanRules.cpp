//===- ScanRules.cpp - Which schedules suit a scan ------------------------===//

#include "Readers/Walks/ScanReader.h"
#include "Select/WalkRules.h"
#include "Support/Limits.h"

using namespace mlir;
using namespace tile;

namespace {

/// The threads side by side in a tile of long columns read this much, so that
/// it has many rows for each total that it publishes.
constexpr int64_t kColumnTileBytes = 128;
/// A part that is read twice has this many batches, and stays in the cache.
constexpr int64_t kRereadBatches = 16;
/// A CPU reads this much of a row in one go, and no more rows at a time than
/// its cache has ways, with the results'.
constexpr int64_t kScannedBytes = 4096, kScannedRows = 4;
/// With fewer groups, a CPU's long lines have parts too.
constexpr int64_t kEnoughStrips = 4;

class ScanRules : public WalkRules {
public:
  using WalkRules::WalkRules;
  void choose();

private:
  bool canDraft(const Draft &draft) const;
  Val fillsDevice(const Draft &draft) const;
  Draft fit(Draft draft, Mapping mapping, int64_t lanes) const;
  void offerSplit(Draft draft, int64_t lanes, Val condition);
  void offerThreadRows(const Draft &draft);
  void offerThreadColumns(const Draft &draft);
  void offerVectors(Draft draft, Val condition);
};

} // namespace

bool ScanRules::canDraft(const Draft &draft) const {
  std::unique_ptr<Geometry> g = measure(draft);
  return g && static_cast<ScanGeometry &>(*g).getEstimator() &&
         !(length <= kMaxHeldValues).is(1);
}

Val ScanRules::fillsDevice(const Draft &draft) const {
  Val least = multiprocessors * llvm::divideCeil(tuning.getResidentGroups(), 2);
  return (quote(draft, "groups") > least) &
         (quote(draft, "batches") <= kMaxBatchesPerThread / 2);
}

/// A line that needs fewer loads leaves them to further lines.
Draft ScanRules::fit(Draft draft, Mapping mapping, int64_t lanes) const {
  draft.mapping = mapping;
  draft.lanes = lanes;
  int64_t most = length.getConstant().value_or(draft.maxLength);
  if (most == 0)
    return draft;
  int64_t loads = draft.unroll;
  draft.unroll = std::min<int64_t>(
      llvm::divideCeil(most, lanes * (inner.isKept ? 1 : draft.vector)), loads);
  if (!(lines < draft.threads * loads).is(1))
    draft.repeats =
        std::clamp<int64_t>(loads / draft.unroll / 2, 1, kMaxRepeats);
  return draft;
}

void ScanRules::offerSplit(Draft draft, int64_t lanes, Val condition) {
  draft = fit(draft, Mapping::Block, lanes);
  Val batches = quote(draft, "batches");
  if (batches.is(1) && !forced)
    return void(offer(draft, condition, explain("need a workgroup each")));
  draft.mapping = Mapping::Split;
  draft.waits = target.has(Native::Progress);
  if (!draft.waits) {
    Val filling = multiprocessors * tuning.getResidentGroups() /
                  max(quote(draft, "groups"), 1);
    draft.parts = max(min(min(filling, batches / 2), lanes * kLevelLength),
                      ceilDiv(batches, kMaxBatchesPerThread / 2));
  } else if (isBulky) {
    draft.parts = ceilDiv(batches, kRereadBatches);
  }
  if (forced && draft.parts)
    draft.parts = max(draft.parts, 2);
  offer(draft, condition,
        explain(draft.waits ? "have parts, which wait for those before them"
                            : "have parts, whose totals are found first"));
}

void ScanRules::offerThreadRows(const Draft &draft) {
  Val units = ceilDiv(length, draft.vector);
  if (std::optional<int64_t> known = units.getConstant();
      known && *known <= kColumnThreads) {
    int64_t lanes = llvm::bit_ceil<uint64_t>(*known);
    offer(fit(draft, Mapping::Subgroup, lanes), always,
          explain("suit a few lanes each"));
    return;
  }
  for (int64_t lanes : {int64_t{4}, kColumnThreads}) {
    Draft tier = draft;
    tier.maxLength = lanes * draft.vector * (draft.vector == 1 ? 2 : 1);
    if (!units.getConstant() && !lines.is(1) && !isSlow)
      offer(fit(tier, Mapping::Subgroup, lanes), always,
            explain("suit a few lanes each"));
  }
  Draft subgroups = draft;
  subgroups.unroll = llvm::divideCeil(draft.unroll, 2);
  subgroups = fit(subgroups, Mapping::Subgroup, kColumnThreads);
  if (lines.is(1) ||
      offer(subgroups,
            fillsDevice(subgroups) | (quote(subgroups, "batches") <= 2),
            explain("suit a subgroup each")))
    offerSplit(draft, draft.threads, always);
}

void ScanRules::offerThreadColumns(const Draft &draft) {
  Draft threads = fit(draft, Mapping::Thread, 1);
  if (!offer(threads, fillsDevice(threads) | (length <= kColumnThreads),
             explain("give each thread its own")))
    return;
  int64_t across = std::clamp<int64_t>(
      kColumnTileBytes / (draft.vector * elementBytes), 1, kColumnThreads);
  int64_t few = draft.vector == 1 ? 4 : 2;
  Val width = ceilDiv(lines, draft.vector);
  if (std::optional<int64_t> known = width.getConstant())
    across = std::min<int64_t>(across, llvm::bit_ceil<uint64_t>(*known));
  else if (!isSlow)
    offerSplit(draft, draft.threads / few,
               width <= (draft.vector == 1 ? 8 : few));
  offerSplit(draft, draft.threads / across, always);
}

void ScanRules::offerVectors(Draft draft, Val condition) {
  draft.mapping = forced.value_or(Mapping::Thread);
  if (draft.drafts)
    draft.vector = target.getVectorBytes() / 4;
  auto fitTo = [&](Val extent) {
    draft.vector = std::min<int64_t>(
        draft.vector,
        llvm::bit_ceil<uint64_t>(extent.getConstant().value_or(draft.vector)));
  };
  Val groupBytes = max(length, 1) * elementBytes;
  if (inner.isKept) {
    // Lines that one vector holds keep their states in registers.
    bool isNarrow = !condition.is(1);
    draft.vector *= isSlow || isNarrow ? 1 : 2;
    fitTo(run);
    draft.unroll = isSlow ? 1 : kScannedRows;
    if (!isSlow && !isNarrow && !(run <= draft.vector).is(1))
      draft.capacity =
          llvm::alignTo(kScannedBytes / elementBytes, draft.vector);
    groupBytes =
        groupBytes * min(max(run, 1), std::max(draft.capacity, draft.vector));
  } else {
    fitTo(length);
    draft.unroll = isSlow ? 1 : 4;
  }
  draft.strips = ceilDiv(kWalkedBytes, groupBytes);
  draft.loadAhead = isStrided || draft.capacity != 0 ? 0 : kPrefetchBytes;
  if (!inner.isKept && !isStrided && !isSlow && !lines.is(1) && !forced) {
    Draft brief = draft;
    brief.unroll = 1;
    brief.maxLength = draft.vector;
    if (!offer(brief, always, explain("are one vector each")))
      return;
  }
  Val isWhole = (groupBytes < 4 * kWalkedBytes) |
                (quote(draft, "groups") >= kEnoughStrips);
  if (forced != Mapping::Split &&
      !offer(draft, forced ? always : condition & isWhole,
             explain("go to one thread each")))
    return;
  draft.mapping = Mapping::Split;
  draft.waits = true;
  draft.strips = {};
  draft.parts = max(ceilDiv(groupBytes, kWalkedBytes), 2);
  offer(draft, condition,
        explain("have parts, which wait for those before them"));
}

void ScanRules::choose() {
  Draft draft =
      makeDraft(inner.isKept ? ReaderKind::ScanColumns : ReaderKind::ScanRows);
  draft.drafts = canDraft(draft);
  if (!hasThreads) {
    if (inner.isKept && !run.getConstant() && !isSlow && !isStrided && !forced)
      offerVectors(draft, run <= draft.vector);
    return offerVectors(draft, always);
  }
  // The general kernel does as well by the element.
  if (!isStrided && draft.vector == 1 && !forced)
    return;
  int64_t values = draft.drafts ? 4 : isSlow ? 2 : kMaxHeldValues / stateValues;
  draft.unroll = std::clamp<int64_t>(
      llvm::bit_floor<uint64_t>(values / draft.vector / problem.countLoads()),
      1,
      tuning.isSerial()   ? 2
      : draft.vector == 1 ? 16
                          : 8);
  if (isBulky && !draft.drafts)
    draft.unroll = 1;
  if (forced == Mapping::Split)
    return offerSplit(draft, draft.threads / (inner.isKept ? 8 : 1), always);
  if (!forced)
    return inner.isKept ? offerThreadColumns(draft) : offerThreadRows(draft);
  int64_t lanes = forced == Mapping::Thread     ? 1
                  : forced == Mapping::Subgroup ? kColumnThreads
                                                : draft.threads;
  offer(fit(draft, *forced, lanes), always, {});
}

void tile::chooseScan(const Problem &problem, Choices &choices) {
  WalkRules::chooseAll<ScanRules>(problem, choices);
}
