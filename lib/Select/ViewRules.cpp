//===- ViewRules.cpp - Schedules for strided operands ---------------------===//

#include "Plan/Pieces.h"
#include "Select/ThreadRules.h"

using namespace mlir;
using namespace tile;

/// Shorter rows would leave most of a stretch's loads masked.
constexpr int64_t kMinStretchedRun = 64, kMaxSubgroupStretches = 8;

/// Unless the shape is known to be small, it has the widest indices, and so it
/// also takes the dense tensors that are too large for the tuned kernels.
Draft ThreadRules::makeStrided(int64_t vector) const {
  Draft draft = makeDraft(vector);
  draft.strided = true;
  draft.step = vector > 1;
  if (!(problem.numLines * problem.length).getConstant())
    draft.indexBits = 0;
  draft.pieces = hasPieces;
  draft.pieceBytes = hasPieces ? tuning.getPieceBytes() : 0;
  return draft;
}

void ThreadRules::offerColumnViews(const Draft &draft, Val condition) {
  Family family{condition};
  offerThread(family, spread(draft));
  offerColumnTiles(family, draft);
}

void ThreadRules::offerVectorViews() {
  Draft draft = makeStrided(getVector());
  if (inner.isKept)
    return offerColumnViews(draft, always);
  if ((run * elementBytes <= kMaxThreadRowBytes).is(1))
    return;
  Family family;
  draft.peels = inner.isRegular;
  offerSharedRows(family, draft, draft);
}

void ThreadRules::offerElementColumns() {
  Draft draft = makeStrided(1), facts = spread(draft);
  offerColumnViews(
      draft, (quote(facts, "across_stride") < quote(facts, "along_stride")) &
                 (quote(facts, "run") > 1));
}

void ThreadRules::offerStretches() {
  Draft draft = makeStrided(1);
  draft.reader = ReaderKind::Stretches;
  draft.chunked = false;
  Family family{quote(draft, "run") >= kMinStretchedRun};
  int64_t most = kColumnThreads * draft.unroll * kMaxSubgroupStretches;
  offer(family, fit(draft, Mapping::Subgroup, kColumnThreads), length <= most,
        explain("suit a subgroup each"));
  offerShared(family, draft, threads, always);
}

void ThreadRules::offerGeneral() {
  Family family;
  Draft draft = makeStrided(1);
  draft.indexBits = 0;
  draft.unroll = std::min<int64_t>(draft.unroll, 4);
  offerThread(family, draft);
  Message reason{"lines of length {}, {} in all", {length, lines}};
  if (forced == Mapping::Subgroup)
    offer(family, fit(draft, Mapping::Subgroup, 32), always, reason);
  // A split into one part is a block, so it serves for every length unless the
  // shape says that a ticket is never needed.
  if (forced || (length < threads * draft.unroll * kMinBatchesToSplit).is(1))
    offer(family, fit(draft, Mapping::Block, threads), always, reason);
  // Splitting a chain takes a dispatch for each stage.
  if (problem.isChain() && !hasPieces)
    offerShared(family, draft, threads, always);
  offer(family, fit(draft, Mapping::Split, threads), always, reason);
}

/// Pieces take a chain a stage at a time, and start anywhere. So only the
/// schedules that lose nothing by that have them.
void ThreadRules::offerStrided(const Problem &whole, Choices &choices) {
  int64_t askedBytes = whole.getTarget().getTuning().getPieceBytes();
  std::optional<Pieces> pieces;
  if (Pieces::mayBeNeeded(whole, askedBytes))
    pieces.emplace(whole, askedBytes);
  Problem first =
      pieces ? pieces->cut(whole.plan->getEmitter().index(0)).problem : whole;
  auto offerFor = [&](bool isAcross, bool allowsPieces, auto offer) {
    bool cuts = pieces && allowsPieces && !whole.isChain();
    choices.isComplete &= !cuts;
    Problem view = arrange(cuts ? first : whole, {isAcross}).problem;
    if (InnerRun(view).isKept == isAcross)
      std::invoke(offer, ThreadRules(view, choices, cuts));
  };
  // Where a thread takes a long row alone, the general kernel does as well.
  ThreadRules rules(whole, choices);
  if (!rules.forced && !rules.isBulky && !rules.isHeavy &&
      !rules.tuning.isSerial()) {
    Problem rows = arrange(whole, {}).problem;
    offerFor(false, InnerRun(rows).isRegular && whole.inputs.size() == 1,
             &ThreadRules::offerVectorViews);
    offerFor(true, false, &ThreadRules::offerVectorViews);
    offerFor(true, true, &ThreadRules::offerElementColumns);
    offerFor(false, true, &ThreadRules::offerStretches);
  }
  choices.isComplete &= !pieces;
  ThreadRules(first, choices, pieces.has_value()).offerGeneral();
}
