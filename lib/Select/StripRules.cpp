//===- StripRules.cpp - Which schedules suit a CPU ------------------------===//

#include "Select/Chooser.h"
#include "Support/Limits.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace tile;

namespace {

/// What a workgroup reads, at least. Less isn't worth waking a thread for.
constexpr int64_t kGroupBytes = 256 << 10;
/// Strips are split until there are this many workgroups.
constexpr int64_t kEnoughGroups = 256;
/// Each part that is skipped still takes a ticket. The parts of an `any` can
/// follow the cores, as its result is the same in any order.
constexpr int64_t kStoppingPartsPerCore = 8;
/// A part reads at least this many times the bytes of its partial results.
constexpr int64_t kMinReadPerPartial = 64;
/// Fewer leave the core waiting, and more outrun its prefetchers.
constexpr int64_t kStreams = 4;
/// A strip's states, and so about as much of a stream as is read in one go.
constexpr int64_t kStripBytes = 128 << 10;
/// Narrower columns are folded up to this width, if that leaves enough rows.
constexpr int64_t kFoldedBytes = 2048, kMaxFoldedBytes = 16 << 10,
                  kMinFoldedRows = 8;
constexpr int64_t kMaxShortRowBytes = 64, kMinLongRowBytes = 64 << 10;
/// The vectors that a kernel's states may take, out of at least 16.
constexpr int64_t kColumnVectors = 4, kShortRowVectors = 8;
constexpr int64_t kMaxUnroll = 4;
/// Elements further apart come from memory no faster than they can be loaded
/// one by one.
constexpr int64_t kMaxStepBytes = 8;
/// With more, clearing a strip and storing its results take little of the time.
constexpr int64_t kMaxDirectBatches = 32;
/// Digits are carried once a batch.
constexpr int64_t kBulkyUnroll = 4;
/// What a chain reads in a strip, which its later stages find in the cache.
/// Over so few rows, the next strip's loads overlap this one's arithmetic.
constexpr int64_t kChainedRowBytes = 4 << 10, kChainedColumnBytes = 256 << 10;
/// Splitting a chain makes each stage a pass over memory. That only pays if its
/// strips are few, and too long for a core's cache anyway.
constexpr int64_t kEnoughChainedStrips = 32, kMinSplitChainBytes = 1 << 20;

/// A chain's long run of steps is written for this many registers at once, so
/// that they wait together. That wastes little from this many elements.
constexpr int64_t kChainedRegisters = 4, kMinWideRun = 256;
/// What later stages recall may spill to the last level of the cache.
constexpr int64_t kMaxStash = 1 << 18;

class StripRules : Chooser {
public:
  StripRules(const Problem &problem, Choices &choices);
  void choose();

private:
  int64_t getStateBytes(unsigned bits) const {
    return std::max<int64_t>(
        problem.getMost(bits ? bits : 64,
                        std::mem_fn(&Combiner::getStateBytes)),
        1);
  }
  Val getLineBytes() const { return max(length, 1) * elementBytes; }
  /// Also sets the facts about the inner axes, below.
  Draft makeDraft(ReaderKind reader);
  void sizeRows(Draft &draft) const;
  void offer(Draft draft, Val condition, Message reason);
  bool offerStashed(Draft draft);
  void offerColumns(Val condition, int64_t indexBits = 32);
  void offerPixels();
  void offerWideChain();
  bool offerShortRows();
  void offerRows();

  /// The widest part of a state.
  int64_t keyBytes = 1;
  /// Whether merges are slow, so that a core needs many side by side.
  bool hasFunction = problem.getMost(64, std::mem_fn(&Combiner::hasFunction));
  /// What the drafts are for.
  bool isStrided = false;
  int64_t step = 0, registers = 1;
  Val across, along, layers, isAcrossNearer;
};

} // namespace

StripRules::StripRules(const Problem &problem, Choices &choices)
    : Chooser(problem, choices) {
  // A chain's redos are rare, and may be slow.
  isBulky = false;
  for (const Stage &stage : problem.stages) {
    if (problem.isChain() && !stage.doubts.empty())
      continue;
    isBulky |= llvm::any_of(stage.reductions, std::mem_fn(&Reduction::isBulky));
    for (Type type : problem.getCombiner(stage, 0)->getTypes())
      keyBytes = std::max(keyBytes, getStorageBytes(type));
  }
  // Most of its work is on elements, and not on an exact sum's wide state.
  if (problem.isChain() && !problem.hasPositions())
    keyBytes = std::min(keyBytes, std::max<int64_t>(elementBytes, 4));
}

Draft StripRules::makeDraft(ReaderKind reader) {
  bool isColumns = reader == ReaderKind::StripColumns;
  std::unique_ptr<Geometry> g =
      measure({.reader = isColumns ? reader : ReaderKind::StripLongRows,
               .strided = isStrided,
               .capacity = 1});
  const Formulas &facts = g->formulas;
  across = facts.quote("across");
  along = facts.quote("along");
  layers = facts.quote("layers");
  isAcrossNearer = facts.quote("across_stride") <= facts.quote("along_stride");

  Draft draft{.reader = reader, .strided = isStrided, .step = step};
  // A load waits for a store that is a multiple of 4 KiB away, as another
  // stream's often is.
  bool stores = llvm::any_of(problem.stages, [](const Stage &stage) {
    return !stage.destinations.empty();
  });
  if (!isHeavy && (isColumns || !(isBulky || stores || hasFunction ||
                                  (draft.isGeneral() && !problem.isPlain()))))
    draft.streams = kStreams;
  draft.drafts = needsDraft && !draft.isGeneral();
  draft.vector = target.getVectorBytes() / std::max(elementBytes, keyBytes);
  draft.vector = std::min<int64_t>(draft.vector * registers, 64);
  if (draft.isGeneral())
    draft.vector = std::min<int64_t>(draft.vector, 8);
  for (unsigned bits : {32, 16, 8})
    if (problem.hasPositions() && (length <= llvm::maxIntN(bits)).is(1))
      draft.indexBits = bits;
  // With one instruction a vector, the core is already far enough ahead.
  bool isLight = problem.isPlain() && step <= 1 && keyBytes == elementBytes &&
                 !problem.anyReduction([](const Reduction &r) {
                   return r.kind != Kind::Sum || r.flushToZero;
                 });
  draft.storeAhead = draft.isGeneral() ? 0 : kPrefetchBytes;
  draft.loadAhead = isLight ? 0 : draft.storeAhead;
  return draft;
}

void StripRules::sizeRows(Draft &draft) const {
  Val rowBytes = max(along, 1) * elementBytes;
  int64_t sharers =
      draft.reader == ReaderKind::StripLongRows ? 1 : draft.streams;
  draft.capacity = kStripBytes / getStateBytes(draft.indexBits);
  draft.strip = problem.isChain()
                    ? ceilDiv(kChainedRowBytes, getLineBytes())
                    : ceilDiv(kGroupBytes, rowBytes * sharers) * sharers;
  if (draft.reader == ReaderKind::StripShortRows) {
    int64_t sets = hasFunction && !isHeavy ? 2 : 1;
    draft.repeats = std::clamp<int64_t>(
        std::min(sets * draft.vector * kShortRowVectors, kMaxVectorLanes) /
            draft.lanes,
        1, sets * draft.vector);
    // Then the strip needs no memory, and may be wider.
    draft.direct = layers.is(1) && draft.repeats > 1 &&
                   forced != Mapping::Split && !draft.drafts;
  } else if (!draft.isGeneral() && isBulky) {
    draft.unroll = kBulkyUnroll;
  } else if ((draft.drafts || (hasFunction && !draft.isGeneral())) &&
             !isHeavy) {
    // Merging a batch into such a state costs more than its elements do.
    draft.unroll = kMaxUnroll;
    draft.streams = std::min<int64_t>(draft.streams, kStreams / 2);
  } else if (!draft.isGeneral() && !isHeavy) {
    draft.unroll =
        std::clamp<int64_t>(kCacheLineBytes / (draft.vector * elementBytes *
                                               std::max<int64_t>(step, 1)),
                            1, kMaxUnroll);
  }
}

/// One kernel serves with one part and with several, unless it is a chain's.
void StripRules::offer(Draft draft, Val condition, Message reason) {
  bool isColumns = draft.reader == ReaderKind::StripColumns,
       isShort = draft.reader == ReaderKind::StripShortRows;
  if (!isColumns)
    sizeRows(draft);
  std::unique_ptr<Geometry> g = measure(draft);
  if (!g)
    return;
  if (draft.isGeneral())
    reason.text += "; general kernel, for strided operands";
  else if (isStrided)
    reason.text += "; a view, with a step of " + std::to_string(step);
  Val groups = g->formulas.quote("groups"),
      batches = g->formulas.quote("batches");
  Val stripBytes = getLineBytes() * g->formulas.quote("strip");
  if (Val strips = kGroupBytes / stripBytes; !(strips <= 1).is(1))
    draft.strips = strips;

  Val parts = e.index(1), pays = always;
  bool hasShortLines =
      layers.is(1) && (isShort || draft.reader == ReaderKind::StripRows);
  if (forced.value_or(Mapping::Split) == Mapping::Split && !batches.is(1) &&
      !(problem.isChain() && hasShortLines))
    parts = min(min(ceilDiv(kEnoughGroups, max(groups, 1)),
                    min(stripBytes / kGroupBytes, batches)),
                getLineBytes() /
                    (kMinReadPerPartial * getStateBytes(draft.indexBits)));
  if (problem.isChain())
    pays =
        (groups < kEnoughChainedStrips) & (stripBytes >= kMinSplitChainBytes);
  draft.stops = mayStop && !(parts <= 1).is(1);
  if (draft.stops)
    parts = min(parts, multiprocessors * kStoppingPartsPerCore);
  Val splits = forced == Mapping::Split ? always : pays & (parts > 1);
  if (splits.is(1) || (problem.isChain() && !splits.is(0))) {
    Draft split = draft;
    split.mapping = Mapping::Split;
    split.online = mayGoOnline;
    split.parts = forced ? max(parts, 2) : parts;
    Val chosen = Formulas::quote("parts", split.parts);
    split.when = forced ? condition : condition & pays & (chosen > 1);
    split.why = reason;
    split.why.text += "; {} workgroups share each line";
    split.why.values.push_back(chosen);
    if (problem.isChain())
      split.why.text += ", so each stage is a pass of its own";
    add(split, *g);
  }
  if (splits.is(1))
    return;
  if (problem.isChain())
    reason.text += "; later stages read them from the cache";
  else if (!splits.is(0))
    draft.parts = parts;
  draft.direct |= !draft.parts && !draft.drafts && (batches > 0).is(1) &&
                  (batches <= kMaxDirectBatches).is(1) &&
                  (isColumns ? draft.vector * draft.unroll > 1 &&
                                   g->formulas.quote("folds").is(1)
                             : isShort && draft.repeats > 1);
  // A workgroup is one thread, so the other mappings are all the same.
  draft.mapping = forced.value_or(Mapping::Thread);
  draft.when = condition;
  draft.why = std::move(reason);
  // A strip of rows that aren't long always fits.
  if (offerStashed(draft) && hasShortLines)
    return;
  draft.online = mayGoOnline;
  add(draft, *g);
}

bool StripRules::offerStashed(Draft draft) {
  draft.stash = kMaxStash;
  draft.stashWork = kMinStashedWork;
  std::unique_ptr<Geometry> g =
      problem.isChain() && !isStrided ? measure(draft) : nullptr;
  if (!g)
    return false;
  draft.stash = std::max<int64_t>(
      g->formulas.quote("stashed").getConstant().value_or(kMaxStash), 1);
  draft.why.text += ", and recall what took long";
  return add(draft, *g);
}

void StripRules::offerColumns(Val condition, int64_t indexBits) {
  Draft draft = makeDraft(ReaderKind::StripColumns);
  // Each row merges positions, so they shouldn't be wider than they must.
  if (!draft.isGeneral() && !length.getConstant() &&
      getStateBytes(32) < getStateBytes(64))
    draft.indexBits = indexBits;
  int64_t stateBytes = getStateBytes(draft.indexBits);
  draft.capacity =
      std::max(kStripBytes / stateBytes, kFoldedBytes / elementBytes);
  Val folds = e.index(1);
  if (!draft.isGeneral() && problem.isPlain()) {
    Val rows = along / kMinFoldedRows;
    draft.folds = min(kFoldedBytes / elementBytes / max(across, 1), rows);
    draft.maxFolds =
        min(std::min(kMaxFoldedBytes / elementBytes, kStripBytes / stateBytes) /
                max(across, 1),
            rows);
    folds = max(draft.folds, 1);
  }
  if (!draft.isGeneral() && !isHeavy)
    draft.unroll = llvm::bit_floor<uint64_t>(std::clamp<int64_t>(
        kColumnVectors * target.getVectorBytes() / (draft.vector * stateBytes),
        1, kColumnVectors));
  if (draft.drafts && !isHeavy)
    draft.streams = 2 * kStreams;
  while (draft.unroll > 1 &&
         (across * folds <= draft.vector * draft.unroll / 2).is(1))
    draft.unroll /= 2;
  if (problem.isChain())
    draft.strip =
        max(kChainedColumnBytes / getLineBytes(), draft.vector * draft.unroll);
  offer(draft, condition,
        {"columns of length {}, {} in all, are read side by side",
         {length, lines}});
}

/// Gives whether they take every launch.
bool StripRules::offerShortRows() {
  Draft draft = makeDraft(ReaderKind::StripShortRows);
  int64_t most = kMaxShortRowBytes / elementBytes;
  // In a view, any reduced axis may turn out to be the innermost.
  if (isStrided &&
      llvm::all_of(problem.getReduced(problem.sizes),
                   [&](Val size) { return size.is(1) || (size > most).is(1); }))
    return false;
  for (; draft.lanes <= most && !across.is(1); draft.lanes *= 2) {
    // A length that is only known at launch has kernels for a few sizes.
    bool isUsual = draft.lanes == 4 || draft.lanes == most ||
                   (!isStrided && draft.lanes <= 16 && draft.lanes > 1);
    if (!along.getConstant() && !isUsual)
      continue;
    if (layers.is(1) && problem.hasPositions())
      draft.indexBits = 8;
    offer(draft, always,
          {"rows of {} bytes are read several to a vector",
           {along * elementBytes}});
    if ((along <= draft.lanes).is(1))
      return true;
  }
  return false;
}

void StripRules::offerRows() {
  Draft longRows = makeDraft(ReaderKind::StripLongRows);
  // Arithmetic takes the time there, so one stream is enough, and the general
  // kernel is as quick on short rows.
  if (isBulky || isHeavy)
    return offer(longRows, along >= longRows.vector,
                 {"rows of {} elements are read one at a time", {along}});
  if (step <= 1 && offerShortRows())
    return;
  // A view's layers may all be merged into its rows.
  bool sharesStrip = layers.is(1) || (isStrided && !across.is(1));
  Draft draft =
      makeDraft(sharesStrip ? ReaderKind::StripRows : ReaderKind::StripLayers);
  Val bytes = along * elementBytes;
  Val suits = ((sharesStrip ? across : layers) >= draft.streams - 1) &
              (bytes > kMaxShortRowBytes) & (bytes < kMinLongRowBytes);
  if (step <= 1)
    offer(draft, suits, {"rows of {} bytes are read a few at a time", {bytes}});
  if (step > 1 || !suits.is(1))
    offer(longRows, always,
          {"rows of {} bytes are read from a few places at a time", {bytes}});
}

/// Rows of a few bytes are as many columns, each with the row's length as its
/// step. Shuffling those out of whole vectors beats a load for each row.
void StripRules::offerPixels() {
  if (inner.isKept || !inner.isRegular || !problem.isPlain() || forced ||
      problem.inputs.size() != 1 || elementBytes > 1 || isBulky || isHeavy)
    return;
  llvm::SaveAndRestore strided(isStrided, true);
  llvm::SaveAndRestore stepped(step);
  for (step = 2; step <= kMaxStep; ++step) {
    Draft draft = makeDraft(ReaderKind::StripColumns);
    draft.vector = std::max(draft.vector, target.getVectorBytes() / int64_t{2});
    draft.streams = draft.maxLength = step;
    draft.direct = true;
    draft.drafts = false;
    draft.capacity = draft.vector;
    draft.strip = e.index(kGroupBytes / step);
    offer(draft, eq(length, step) & (across >= draft.vector),
          {"rows of {} bytes are read as columns", {length}});
  }
}

void StripRules::offerWideChain() {
  if (!problem.isChain() || problem.hasPositions() || needsDraft || isBulky ||
      isHeavy || forced)
    return;
  llvm::SaveAndRestore wide(registers, kChainedRegisters);
  Val isWide = run >= kMinWideRun;
  if (inner.isKept)
    return offerColumns(isWide);
  Draft draft = makeDraft(ReaderKind::StripRows);
  Val bytes = along * elementBytes;
  if (layers.is(1))
    offer(draft,
          isWide & (bytes < kMinLongRowBytes) & (across >= draft.streams - 1),
          {"rows of {} bytes are read a few at a time", {bytes}});
}

/// In strided operands, vectors go along whichever inner axis has the nearer
/// elements.
void StripRules::choose() {
  if (inner.isKept && !length.getConstant() &&
      getStateBytes(16) < getStateBytes(32))
    offerColumns(always, /*indexBits=*/16);
  offerPixels();
  offerWideChain();
  inner.isKept ? offerColumns(always) : offerRows();
  isStrided = true;
  bool hasSteps =
      problem.isPlain() && problem.inputs.size() == 1 && !isBulky && !isHeavy;
  int64_t longest =
      hasSteps ? std::clamp<int64_t>(kMaxStepBytes / elementBytes, 1, kMaxStep)
               : 1;
  for (step = 1; !forced && step <= longest; ++step) {
    offerRows();
    offerColumns(always);
  }
  step = 0;
  Draft general = makeDraft(ReaderKind::StripLongRows);
  offerColumns((isAcrossNearer | (along < general.vector)) & (across > 1));
  offer(makeDraft(ReaderKind::StripLongRows), always,
        {"rows of length {}, {} in all, are read one at a time",
         {length, lines}});
}

void tile::chooseStrips(const Problem &problem, Choices &choices) {
  StripRules(problem, choices).choose();
}
