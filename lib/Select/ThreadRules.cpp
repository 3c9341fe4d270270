//===- ThreadRules.cpp - Which schedules suit a GPU -----------------------===//

#include "Select/ThreadRules.h"

using namespace mlir;
using namespace tile;

constexpr int64_t kSectorBytes = 32;
constexpr int64_t kMaxLoadsInFlight = 16;
/// No device has more, which settles the guards of large static shapes.
constexpr int64_t kMaxMultiprocessors = 1024;
constexpr int64_t kMinBatchesPerPart = 2;
/// A lane merges its partial results in one chain, which a float sum limits.
constexpr int64_t kMaxPartsPerLane = 1000;
/// A line of up to this many elements isn't worth a second thread.
constexpr int64_t kMaxSerialElements = 32;
/// Merging two lanes' digits costs as much as several elements.
constexpr int64_t kMaxBulkySerialElements = 128;
/// That of a softmax. A driver inlines every function, for each element.
constexpr int64_t kMaxShaderWork = 160;
/// With fewer lines, giving a thread several costs too many threads.
constexpr int64_t kMinLinesToRepeat = 1 << 16;

/// Outside the main loop a thread loads no more than in it, which then sets the
/// registers. The edges' loads are masked, and so each takes a branch.
constexpr int64_t kMaxMergedValues = 16, kMaxEdgeLoads = 4;
/// Only a workgroup that hasn't started can be skipped.
constexpr int64_t kWavesToStop = 32;
/// The elements of a thread that pay for the barriers of testing a draft.
constexpr int64_t kMinDrafted = 16, kMinSerialDrafted = 256;
/// A split seldom has more parts.
constexpr int64_t kUsualMaxParts = 1024;

ThreadRules::ThreadRules(const Problem &problem, Choices &choices,
                         bool hasPieces)
    : Chooser(problem, choices), tuning(target.getTuning()),
      hasPieces(hasPieces), threads(countThreads(1)) {
  Val elements = problem.numLines * max(problem.length, problem.outputs.size());
  if (tuning.getIndexBits() < target.getIndexBits() &&
      !(elements <= kMaxCount32 - 256).is(0))
    indexBits = tuning.getIndexBits();
}

/// Across lines, each element of a vector has a state of its own.
int64_t ThreadRules::getVector() const {
  int64_t widest = kVectorBytes / elementBytes;
  if (!inner.isKept)
    return widest;
  int64_t room = kMaxHeldValues / std::max<int64_t>(countStateValues(64), 1);
  return std::min<int64_t>(
      widest, llvm::bit_floor<uint64_t>(std::max<int64_t>(room, 4)));
}

int64_t ThreadRules::countStateValues(unsigned positionBits) const {
  return problem.getMost(positionBits, [](const Combiner &combiner) {
    return combiner.getNeutral().size();
  });
}

Draft ThreadRules::makeDraft(int64_t vector) const {
  // More would only multiply the code, where arithmetic is what takes the time.
  bool isOnBits = problem.getMost(64, std::mem_fn(&Combiner::isDoneOnBits)) ||
                  (target.isLoose() && work > kMaxShaderWork);
  int64_t bytes = isOnBits ? kVectorBytes : tuning.getBytesInFlight();
  int64_t loads =
      isHeavy ? 1
              : std::min(bytes / (vector * elementBytes), kMaxLoadsInFlight);
  return {.chunked = tuning.isSerial(),
          .threads = threads,
          .vector = vector,
          .unroll = std::max<int64_t>(
              llvm::bit_floor<uint64_t>(loads / problem.countLoads()), 1),
          .indexBits = indexBits};
}

/// Where a static line has too few units for a whole batch, the loads in
/// flight come from several lines instead.
Draft ThreadRules::fit(Draft draft, Mapping mapping, int64_t lanes) {
  draft.mapping = mapping;
  draft.lanes = lanes;
  draft.parts = mapping == Mapping::Split ? e.index(1) : Val();
  std::optional<int64_t> elements = length.getConstant();
  if (!elements || draft.reader == ReaderKind::StagedColumns ||
      draft.reader == ReaderKind::NarrowColumns)
    return draft;
  if (draft.reader == ReaderKind::Stretches) {
    draft.unroll = std::clamp<int64_t>(
        llvm::divideCeil(*elements, kColumnThreads), 1, draft.unroll);
    return draft;
  }
  int64_t units = draft.reader == ReaderKind::Columns
                      ? *elements
                      : *elements / draft.vector;
  int64_t loads = draft.unroll * draft.repeats;
  draft.unroll =
      std::clamp<int64_t>(llvm::divideCeil(units, lanes), 1, draft.unroll);
  if (!draft.isGeneral() && !isBulky && !(lines < kMinLinesToRepeat).is(1))
    draft.repeats = std::min<int64_t>(loads / draft.unroll, kMaxRepeats);
  return draft;
}

/// As many as the workgroup has in flight, if its memory holds them.
int64_t ThreadRules::countStagedVectors(const Draft &draft) const {
  return std::min<int64_t>(threads * draft.unroll,
                           target.getWorkgroupMemory() / kVectorBytes);
}

Val ThreadRules::quote(const Draft &draft, StringRef name) const {
  std::unique_ptr<Geometry> g = measure(draft);
  return g ? g->formulas.quote(name) : e.index(0);
}

/// Half of what a split aims for still keeps enough in flight.
Val ThreadRules::fillsDevice(const Draft &draft, bool isNegated) const {
  Val groups = quote(draft, "groups"),
      least = e.index(llvm::divideCeil(tuning.getResidentGroups(), 2));
  if (!(groups <= least).is(1) && !(groups > least * kMaxMultiprocessors).is(1))
    least = multiprocessors * least;
  return isNegated ? groups <= least : groups > least;
}

Val ThreadRules::isWorthDrafting(const Draft &draft) const {
  const Stage &stage = problem.stages[0];
  int64_t least = (tuning.isSerial() ? kMinSerialDrafted : kMinDrafted) *
                  (draft.reader == ReaderKind::NarrowColumns ? 1 : draft.lanes);
  if (draft.reader == ReaderKind::Columns)
    least /= std::min<int64_t>(draft.vector * draft.repeats, 4);
  if (draft.isGeneral() || draft.reader == ReaderKind::StagedRows ||
      draft.reader == ReaderKind::PackedRows)
    return e.boolean(false);
  // A software device may limit a thread's loop trips, over all its stages.
  if (needsDraft)
    return e.boolean(!problem.isChain() || !tuning.isSerial());
  if (problem.isChain() || !stage.destinations.empty() ||
      !problem.getDraft(stage, 64) ||
      (draft.maxLength != 0 && draft.maxLength < least))
    return e.boolean(false);
  // Only there does one kernel take both the shortest lines and long ones.
  bool isDecided =
      length.getConstant() || (tuning.isSerial() && draft.lanes == 1);
  return isDecided ? length >= least : always;
}

/// The whole device waits while the parts are merged, so that has as much in
/// flight as it can.
void ThreadRules::share(Draft &draft, const Geometry &g) const {
  Val batches = g.formulas.quote("batches"), lanes = g.formulas.quote("lanes");
  Val parts = multiprocessors * tuning.getResidentGroups() /
              max(g.formulas.quote("groups"), 1);
  parts =
      min(min(parts, batches / kMinBatchesPerPart), lanes * kMaxPartsPerLane);
  draft.parts = max(parts, ceilDiv(batches, kMaxBatchesPerThread));
  draft.stops = mayStop && !draft.pieces;
  if (draft.stops)
    draft.parts = max(draft.parts,
                      min(parts * kWavesToStop, batches / kMinBatchesToSplit));
  if (forced)
    draft.parts = max(draft.parts, 2);
  int64_t values =
      g.linesPerSlot * draft.repeats * countStateValues(g.positionBits);
  draft.mergeLoads = std::clamp<int64_t>(
      kMaxMergedValues / std::max<int64_t>(values, 1), 1,
      llvm::divideCeil(kUsualMaxParts, lanes.getConstant().value_or(1)));
}

void ThreadRules::offer(Family &family, Draft draft, Val condition,
                        Message reason) {
  if (family.isSettled || choices.isComplete ||
      (forced && draft.mapping != forced))
    return;
  bool isStaged = draft.reader == ReaderKind::StagedRows ||
                  draft.reader == ReaderKind::StagedColumns;
  if (draft.peels || draft.reader == ReaderKind::NarrowColumns ||
      draft.reader == ReaderKind::StagedColumns)
    draft.edgeLoads = kMaxEdgeLoads;
  // On long rows, find the best vector first and its best element afterwards.
  draft.searches = draft.reader == ReaderKind::Rows && draft.vector > 1 &&
                   draft.lanes >= 32 && !problem.isChain() &&
                   problem.stages[0].destinations.empty() &&
                   problem.getCombiner(problem.stages[0], 64)->getExtremum();
  std::unique_ptr<Geometry> g = measure(draft);
  if (!g)
    return;
  draft.when = family.condition ? family.condition & condition : condition;
  if (draft.parts)
    share(draft, *g);
  draft.why = forced ? Message{"it was asked for", {}} : std::move(reason);
  std::string &why = draft.why.text;
  bool readsAgain = problem.isChain() && draft.stash == 0 &&
                    !g->batches.is(1) && !g->batches.is(0);
  draft.online = mayGoOnline && (readsAgain || draft.parts || draft.pieces);
  if (problem.isChain() && draft.mapping == Mapping::Split)
    why += "; so each stage is a pass of its own";
  else if (readsAgain)
    why += "; each stage reads the line again";
  if (draft.online)
    why += "; the maximum and the sum share a stage";
  if (isStaged)
    why += "; rows start anywhere, so they are staged";
  if (draft.reader == ReaderKind::NarrowColumns)
    why += "; the columns are narrow, and read as one stream";
  if (draft.strided)
    why += draft.isGeneral() ? "; general kernel, for operands with no locality"
           : draft.step == 1 ? "; a view, with a step of 1"
                             : "; a view, read by the element";
  Val drafts = isWorthDrafting(draft);
  draft.drafts = drafts.is(1);
  if (!drafts.getConstant()) {
    Draft longer = draft;
    longer.drafts = true;
    longer.when = draft.when & drafts;
    add(longer, *g);
  }
  bool takesAll =
      (draft.maxLength == 0 && draft.stash == 0) || length.getConstant();
  // A split takes longer ones, and saying so saves the registers of a level.
  if (draft.reader == ReaderKind::Columns && draft.mapping == Mapping::Block &&
      !draft.parts && !forced && !length.getConstant() && takesAll &&
      countStateValues(64) > 2)
    draft.maxLength = kMaxBatchesPerThread * draft.lanes * draft.unroll;
  family.isSettled = add(draft, *g) && condition.is(1) && takesAll;
}

/// A thread per line, if lines are short or there are enough of them.
void ThreadRules::offerThread(Family &family, Draft draft) {
  draft = fit(draft, Mapping::Thread, 1);
  Val fills =
      fillsDevice(draft) & (quote(draft, "batches") <= kMaxBatchesPerThread);
  // Threads side by side would each read a fraction of a sector.
  if (draft.reader == ReaderKind::Columns)
    fills =
        fills & ((run * elementBytes >= kSectorBytes) | (length < threads / 2));
  offer(family, draft, forced ? always : fills | (length <= kMaxSerialElements),
        explain("give each thread its own"));
}

void ThreadRules::offerSplit(Family &family, Draft draft, int64_t lanes,
                             Val condition) {
  draft = fit(draft, Mapping::Split, lanes);
  Val batches = quote(draft, "batches");
  Val pays =
      (batches >= kMinBatchesToSplit) & fillsDevice(draft, /*isNegated=*/true);
  offer(family, draft,
        forced ? condition
               : condition & (pays | (batches > kMaxBatchesPerThread)),
        explain("are too few and too long to fill the device"));
}

void ThreadRules::offerShared(Family &family, const Draft &draft, int64_t lanes,
                              Val condition) {
  // A split into one part is a block, and views have few kernels, as each is
  // compiled ahead in case it is needed.
  if (draft.strided && !problem.isChain()) {
    Draft both = fit(draft, Mapping::Split, lanes);
    if ((quote(both, "batches") < kMinBatchesToSplit).is(1))
      both = fit(draft, Mapping::Block, lanes);
    else if (target.has(Native::DeviceOrdering))
      both.mapping = Mapping::Block;
    return offer(family, both, condition, explain("go to whole workgroups"));
  }
  offerSplit(family, draft, lanes, condition);
  offer(family, fit(draft, Mapping::Block, lanes), condition,
        explain("need no more than a workgroup each"));
}

/// A thread has room for one state, and arithmetic takes the time. So there are
/// few variants, as each is slow to compile.
void ThreadRules::offerBulky() {
  Family family;
  Draft elements = makeDraft(1);
  elements.unroll = std::min<int64_t>(elements.unroll, 4);
  if (inner.isKept) {
    offerThread(family, spread(elements));
    return offerColumnTiles(family, elements);
  }
  offer(family, fit(elements, Mapping::Thread, 1),
        forced ? always : length <= kMaxBulkySerialElements,
        {"rows of {} elements are short enough for one thread", {length}});
  offer(family, fit(elements, Mapping::Subgroup, kColumnThreads),
        forced ? always : length <= kMaxBulkySerialElements * kColumnThreads,
        {"rows of {} elements suit a few lanes each", {length}});
  if (problem.isChain() && !forced)
    offerStashedRows(family, elements);
  offerShared(family, elements, threads, always);
}

void ThreadRules::offerTuned() {
  bool isWhole = (run % getVector()).is(0);
  if (isBulky || isHeavy)
    offerBulky();
  else if (inner.isKept)
    offerColumns(isWhole);
  else if (problem.isChain() && !forced)
    offerChainedRows(isWhole);
  else
    offerRows(isWhole);
}

void tile::chooseThreads(const Problem &problem, Choices &choices) {
  ThreadRules(problem, choices).offerTuned();
  ThreadRules::offerStrided(problem, choices);
}
