//===- Rules.cpp - Which tiling suits which shape -------------------------===//

#include "Conversion/Schedule/Chooser.h"

#include "Conversion/Support/Bits.h"

using namespace mlir;
using namespace tile;

constexpr int64_t kSectorBytes = 32;
constexpr int64_t kMaxLoadsInFlight = 16;
/// No device has more, which settles the guards of large static shapes.
constexpr int64_t kMaxMultiprocessors = 1024;
/// Below this a ticket costs more than the batches that it would share out.
constexpr int64_t kMinBatchesToSplit = 8, kMinBatchesPerPart = 2;
/// A lane merges its partial results in one chain, which a float sum limits.
constexpr int64_t kMaxPartsPerLane = 1000;
/// An output of up to this many elements isn't worth a second thread.
constexpr int64_t kMaxSerialElements = 32;
/// Merging two lanes' digits costs as much as several elements.
constexpr int64_t kMaxBulkySerialElements = 128;
/// That of a softmax. A driver inlines every function, for each element.
constexpr int64_t kMaxShaderWork = 160;
/// With fewer outputs, giving a thread several costs too many threads.
constexpr int64_t kMinOutputsToRepeat = 1 << 16;

Chooser::Chooser(PlanBuilder &plan, const Problem &problem, Schedule requested)
    : plan(plan), e(plan.getEmitter()), problem(problem),
      target(plan.getTarget()), tuning(target.getTuning()),
      requested(requested), inner(plan, problem),
      workgroupSize(
          std::min<int64_t>(tuning.getWorkgroupSize(),
                            llvm::bit_floor(target.getMaxWorkgroupSize()))),
      indexBits(std::min(tuning.getIndexBits(), target.getIndexBits())),
      always(e.boolean(true)), suitsTuned(problem.isDense()) {
  // Threads may exchange all their states at once.
  int64_t stateBytes = 0;
  for (const Stage &stage : problem.stages)
    for (const Reduction &reduction : stage.reductions) {
      int64_t bytes = 0;
      for (TypedAttr part : Combiner::get(reduction, target, 64)->getNeutral())
        bytes += 4 * getNumWords(part.getType());
      stateBytes = std::max(stateBytes, bytes);
    }
  while (workgroupSize > kColumnThreads &&
         workgroupSize * stateBytes > target.getWorkgroupMemory())
    workgroupSize /= 2;

  // An offset within a binding is under 256 elements.
  Val elements =
      problem.numOutputs * max(problem.numReduced, problem.outputs.size());
  Val fits = elements <= kMaxCount32 - 256;
  if (fits.is(0))
    indexBits = target.getIndexBits();
  else if (indexBits == 32)
    suitsTuned = suitsTuned & fits;
}

Tiling Chooser::makeTiling(int64_t vector) const {
  Tiling tiling;
  tiling.vector = vector;
  tiling.workgroupSize = workgroupSize;
  // More would only multiply the code, where arithmetic is what takes the time.
  bool isOnBits = problem.anyReduction(
      [&](const Reduction &r) { return r.isDoneOnBits(target); });
  isOnBits |=
      target.isShader() && problem.estimateWork(target) > kMaxShaderWork;
  int64_t bytes = isOnBits ? kVectorBytes : tuning.getBytesInFlight();
  int64_t loads =
      std::min(bytes / (vector * problem.getElementBytes()), kMaxLoadsInFlight);
  tiling.unroll = std::max<int64_t>(
      llvm::bit_floor<uint64_t>(loads / problem.countStreams()), 1);
  if (problem.isHeavy(target))
    tiling.unroll = 1;
  tiling.indexBits = indexBits;
  tiling.isChunked = tuning.getSerialBytes() > kMaxThreadRowBytes;
  return tiling;
}

/// Where a static output has too few units for a whole batch, the loads in
/// flight come from several outputs instead.
Tiling Chooser::fit(Tiling tiling, Schedule schedule, int64_t lanes) {
  tiling.schedule = schedule;
  tiling.lanes = lanes;
  tiling.keptThreads = workgroupSize / lanes;
  std::optional<int64_t> elements = problem.numReduced.getConstant();
  if (!elements || tiling.mapping == Mapping::StagedColumns ||
      tiling.mapping == Mapping::NarrowColumns)
    return tiling;
  int64_t units = tiling.isColumns() ? *elements : *elements / tiling.vector;
  int64_t loads = tiling.unroll * tiling.repeats;
  tiling.unroll =
      std::clamp<int64_t>(llvm::divideCeil(units, lanes), 1, tiling.unroll);
  if (tiling.isDense && !problem.isBulky() &&
      !(problem.numOutputs < kMinOutputsToRepeat).is(1))
    tiling.repeats = std::min<int64_t>(loads / tiling.unroll, kMaxRepeats);
  return tiling;
}

/// As many as the workgroup has in flight, if its memory holds them.
int64_t Chooser::countStagedVectors(const Tiling &tiling) const {
  return std::min<int64_t>(workgroupSize * tiling.unroll,
                           target.getWorkgroupMemory() / kVectorBytes);
}

/// Whether this many workgroups leave the device partly idle. Half of what a
/// split aims for still keeps enough in flight.
Val Chooser::isScarce(Val groups) {
  int64_t perMultiprocessor = llvm::divideCeil(tuning.getResidentGroups(), 2);
  if ((groups <= perMultiprocessor).is(1))
    return always;
  if ((groups > perMultiprocessor * kMaxMultiprocessors).is(1))
    return e.boolean(false);
  return groups <= plan.query(Query::Multiprocessors) * perMultiprocessor;
}

void Chooser::offer(Family &family, const Tiling &tiling,
                    function_ref<Val(const Geometry &)> suits, Message reason) {
  bool isForced = requested != Schedule::Auto;
  if (family.isSettled || (isForced && tiling.schedule != requested) ||
      (!choices.empty() && choices.back().guard.is(1)))
    return;
  Geometry g(plan, problem, tiling);
  Val condition = suits(g);
  family.isSettled = condition.is(1);
  Val guard = family.precondition & g.isAligned & condition;
  if (guard.is(0))
    return;

  Val parts = e.index(1);
  if (tiling.schedule == Schedule::Split) {
    Val room = plan.query(Query::Multiprocessors) * tuning.getResidentGroups();
    parts = min(room / max(g.groups, 1), g.batches / kMinBatchesPerPart);
    parts = min(parts, g.lanes * kMaxPartsPerLane);
    parts = max(parts, ceilDiv(g.batches, kMaxBatchesPerThread));
    parts = max(parts, isForced ? 2 : 1);
  }
  if (isForced)
    reason = {"it was asked for", {}};
  if (problem.isChain() && tiling.schedule == Schedule::Split)
    reason.text += "; so each stage is a pass of its own";
  else if (problem.isChain() && g.maxBatches != 1)
    reason.text += "; each stage reads the line again";
  if (tiling.isStaged())
    reason.text += "; rows start anywhere, so they are staged";
  if (tiling.mapping == Mapping::NarrowColumns)
    reason.text += "; the columns are narrow, and read as one stream";
  if (!tiling.isDense)
    reason.text += "; general kernel, for strided, misaligned or huge operands";
  choices.push_back({tiling, std::move(g), parts, guard, std::move(reason)});
}

/// A thread per output, if outputs are short or there are enough of them.
void Chooser::offerThread(Family &family, const Tiling &tiling) {
  offer(family, fit(tiling, Schedule::Thread, 1),
        [&](const Geometry &g) {
          if (requested == Schedule::Thread)
            return always;
          Val fills = isScarce(g.groups) ^ 1;
          fills = fills & (g.batches <= kMaxBatchesPerThread);
          // Threads side by side would each read a fraction of a sector.
          if (tiling.isColumns()) {
            Val isWide =
                inner.length * problem.getElementBytes() >= kSectorBytes;
            fills = fills & (isWide | (problem.numReduced < workgroupSize / 2));
          }
          return fills | (problem.numReduced <= kMaxSerialElements);
        },
        {"{} outputs of {} elements give each thread its own",
         {problem.numOutputs, problem.numReduced}});
}

void Chooser::offerSplit(Family &family, const Tiling &tiling, int64_t lanes,
                         Val condition) {
  offer(
      family, fit(tiling, Schedule::Split, lanes),
      [&](const Geometry &g) {
        if (requested == Schedule::Split)
          return condition;
        Val pays = g.batches >= kMinBatchesToSplit;
        pays = pays & isScarce(g.groups);
        return condition & (pays | (g.batches > kMaxBatchesPerThread));
      },
      {"{} outputs of {} elements are too few and too long to fill the device",
       {problem.numOutputs, problem.numReduced}});
}

void Chooser::offerBlock(Family &family, const Tiling &tiling, int64_t lanes,
                         Val condition) {
  offer(family, fit(tiling, Schedule::Block, lanes),
        [&](const Geometry &) { return condition; },
        {"{} outputs of {} elements need no more than a workgroup each",
         {problem.numOutputs, problem.numReduced}});
}

/// A thread has room for one state, and arithmetic takes the time. So there are
/// few variants, as each is slow to compile.
void Chooser::offerBulky() {
  Family family{suitsTuned};
  Tiling elements = makeTiling(1);
  elements.unroll = std::min<int64_t>(elements.unroll, 4);
  if (inner.isKept) {
    offerThread(family, spread(elements));
    return offerColumnTiles(family, elements);
  }
  offer(family, fit(elements, Schedule::Thread, 1),
        [&](const Geometry &) {
          return requested == Schedule::Thread
                     ? always
                     : problem.numReduced <= kMaxBulkySerialElements;
        },
        {"rows of {} elements are short enough for one thread",
         {problem.numReduced}});
  offer(family, fit(elements, Schedule::Subgroup, kColumnThreads),
        [&](const Geometry &) {
          return requested == Schedule::Subgroup
                     ? always
                     : problem.numReduced <=
                           kMaxBulkySerialElements * kColumnThreads;
        },
        {"rows of {} elements suit a few lanes each", {problem.numReduced}});
  offerSplit(family, elements, workgroupSize, always);
  offerBlock(family, elements, workgroupSize, always);
}

std::vector<Choice> Chooser::chooseGeneral(bool areStagesApart) && {
  Family family{always};
  Tiling tiling = makeTiling(1);
  tiling.isDense = false;
  tiling.unroll = std::min<int64_t>(tiling.unroll, 4);
  tiling.indexBits = target.getIndexBits();
  offerThread(family, tiling);
  Message reason{"{} outputs of {} elements",
                 {problem.numOutputs, problem.numReduced}};
  auto suits = [&](const Geometry &) { return always; };
  // A split into one part is a block, so it serves for every length unless the
  // shape says that a ticket is never needed.
  int64_t unsplit = workgroupSize * tiling.unroll * kMinBatchesToSplit;
  if (requested == Schedule::Subgroup)
    offer(family, fit(tiling, requested, 32), suits, reason);
  if (requested == Schedule::Block || (problem.numReduced < unsplit).is(1))
    offer(family, fit(tiling, Schedule::Block, workgroupSize), suits, reason);
  // Splitting a chain takes a dispatch for each stage.
  if (problem.isChain() && !areStagesApart && requested == Schedule::Auto) {
    offerSplit(family, tiling, workgroupSize, always);
    offer(family, fit(tiling, Schedule::Block, workgroupSize), suits, reason);
  }
  offer(family, fit(tiling, Schedule::Split, workgroupSize), suits, reason);
  return std::move(choices);
}

std::vector<Choice> Chooser::chooseTuned(Val condition) && {
  suitsTuned = suitsTuned & condition;
  bool isWhole = (inner.length % getVector()).is(0);
  if (problem.isBulky() || problem.isHeavy(target))
    offerBulky();
  else if (inner.isKept)
    offerColumns(isWhole);
  else if (problem.isChain() && requested == Schedule::Auto)
    offerChainedRows(isWhole);
  else
    offerRows(isWhole);
  return std::move(choices);
}

std::vector<Choice> tile::chooseTilings(PlanBuilder &plan,
                                        const Problem &problem,
                                        Schedule requested,
                                        const std::optional<Pieces> &pieces) {
  Emitter &e = plan.getEmitter();
  std::vector<Choice> choices =
      Chooser(plan, problem, requested)
          .chooseTuned(pieces ? pieces->fits : e.boolean(true));
  if (!choices.empty() && choices.back().guard.is(1))
    return choices;
  Problem first = pieces ? pieces->cut(e.index(0)).problem : problem;
  for (Choice &choice :
       Chooser(plan, first, requested).chooseGeneral(pieces.has_value())) {
    if (pieces) {
      choice.pieces = &*pieces;
      choice.reason.text += "; pieces: {}";
      choice.reason.values.push_back(pieces->count);
    }
    choices.push_back(std::move(choice));
  }
  return choices;
}
