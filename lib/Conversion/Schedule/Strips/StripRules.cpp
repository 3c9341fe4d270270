//===- StripRules.cpp - Which strips suit which shape ---------------------===//
//
// All the tuning for CPUs is here.
//
//===----------------------------------------------------------------------===//

#include "Conversion/Schedule/Strips/Strips.h"
#include "Conversion/Support/Limits.h"

using namespace mlir;
using namespace tile;

namespace {

/// What a workgroup reads, at least. Less isn't worth waking a thread for.
constexpr int64_t kGroupBytes = 256 << 10;
/// Strips are split until there are this many workgroups.
constexpr int64_t kEnoughGroups = 256;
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
/// A segment's vectors can be counted in a byte if its keys are bytes, and its
/// elements always in two.
constexpr int64_t kMaxUnroll = 4, kSegmentVectors = 512,
                  kByteSegmentVectors = 124;

/// Digits are carried once a batch.
constexpr int64_t kBulkyUnroll = 4;
/// What a chain reads in a strip, which its later stages find in the cache.
constexpr int64_t kChainedRowBytes = 64 << 10, kChainedColumnBytes = 256 << 10;
/// Splitting a chain makes each stage a pass over memory. That only pays if its
/// strips are few, and too long for a core's cache anyway.
constexpr int64_t kEnoughChainedStrips = 32, kMinSplitChainBytes = 1 << 20;

class StripChooser {
public:
  StripChooser(PlanBuilder &plan, const Problem &problem, Schedule requested);
  void choose();

private:
  StripTiling makeTiling(Reading reading, bool isDense) const;
  int64_t getStateBytes(unsigned positionBits) const;
  Val getLineBytes() const { return max(problem.numReduced, 1) * elementBytes; }
  void sizeColumns(StripTiling &t) const;
  void sizeRows(StripTiling &t) const;
  void shareOut(StripTiling &t) const;
  void offer(StripTiling t, Val guard, Message reason);
  void offerColumns(bool isDense, Val guard);
  void offerRows(Val isDense);
  void offerGeneral();

  PlanBuilder &plan;
  Emitter &e;
  const Problem &problem;
  Schedule requested;
  int64_t elementBytes;
  /// The widest part of a state, in the stages where that is most and least.
  int64_t keyBytes = 1, leastKeyBytes = 8;
  bool isHeavy = problem.isHeavy(plan.getTarget());
  bool isSettled = false;
};

StripTiling::Axis takeInner(Emitter &e, Axes &axes) {
  if (axes.sizes.empty())
    return {e.index(1), Vals(axes.strides.size(), e.index(0))};
  StripTiling::Axis axis{axes.sizes.pop_back_val(), {}};
  for (Vals &strides : axes.strides)
    axis.strides.push_back(strides.pop_back_val());
  return axis;
}

} // namespace

int64_t StripTiling::getStep() const {
  if (reading == Reading::ShortRows)
    return std::clamp<int64_t>(
        std::min(lanes * kShortRowVectors, kMaxVectorLanes) / rowLanes, 1,
        lanes);
  return reading == Reading::Columns ? lanes * unroll : 1;
}

StripChooser::StripChooser(PlanBuilder &plan, const Problem &problem,
                           Schedule requested)
    : plan(plan), e(plan.getEmitter()), problem(problem), requested(requested),
      elementBytes(problem.getElementBytes()) {
  for (const Stage &stage : problem.stages) {
    int64_t widest = 1;
    for (TypedAttr part :
         Combiner::getJoint(stage.reductions, plan.getTarget(), 0)
             ->getNeutral())
      widest = std::max(widest, getStorageBytes(part.getType()));
    keyBytes = std::max(keyBytes, widest);
    if (!stage.reductions.empty())
      leastKeyBytes = std::min(leastKeyBytes, widest);
  }
}

int64_t StripChooser::getStateBytes(unsigned positionBits) const {
  int64_t bytes = 1;
  for (const Stage &stage : problem.stages)
    bytes = std::max(bytes, Combiner::getJoint(stage.reductions,
                                               plan.getTarget(), positionBits)
                                ->getStateBytes());
  return bytes;
}

StripTiling StripChooser::makeTiling(Reading reading, bool isDense) const {
  Addressing outer(problem);
  if (isDense)
    outer.addMergedAxes(plan, problem);
  else
    outer.addEachAxis(problem);
  StripTiling::Axis kept = takeInner(e, outer.kept),
                    reduced = takeInner(e, outer.reduced);
  StripTiling t{reading, isDense, outer, kept, reduced};
  t.streams = (isDense && !problem.isBulky()) || reading == Reading::Columns
                  ? kStreams
                  : 1;
  // A load waits for a store that is a multiple of 4 KiB away, as another
  // stream's often is.
  if (reading != Reading::Columns &&
      llvm::any_of(problem.stages, [](const Stage &stage) {
        return !stage.destinations.empty();
      }))
    t.streams = 1;
  if (isHeavy)
    t.streams = 1;
  t.lanes =
      plan.getTarget().getVectorBytes() / std::max(elementBytes, keyBytes);
  if (!isDense)
    t.lanes = std::min<int64_t>(t.lanes, 8);
  for (unsigned bits : {32, 16, 8})
    if ((problem.numReduced <= llvm::maxIntN(bits)).is(1))
      t.positionBits = bits;
  // With one instruction a vector, the core is already far enough ahead.
  bool isLight = problem.isPlain() && keyBytes == elementBytes &&
                 !problem.anyReduction([](const Reduction &r) {
                   return r.kind != Kind::Sum || r.flushToZero;
                 });
  t.prefetches = isDense && !isLight;
  t.folds = t.itemsPerRun = e.index(1);
  return t;
}

/// More folds, if with them a row of up to `room` elements is whole steps, or
/// else whole vectors. It then has no masked end, and stays aligned.
static Val fillSteps(const StripTiling &t, int64_t room) {
  Val folds = t.folds;
  for (int64_t unit : {t.lanes, t.getStep()}) {
    Val more = ceilDiv(t.folds, unit) * unit;
    Val helps = ne(t.kept.size * folds % unit, 0);
    helps = helps & (t.kept.size <= room / more);
    folds =
        select(helps & (more <= t.reduced.size / kMinFoldedRows), more, folds);
  }
  return folds;
}

void StripChooser::sizeColumns(StripTiling &t) const {
  int64_t stateBytes = getStateBytes(t.positionBits);
  if (t.isDense) {
    t.folds = min(kFoldedBytes / elementBytes / max(t.kept.size, 1),
                  t.reduced.size / kMinFoldedRows);
    t.folds = problem.isPlain() ? max(t.folds, 1) : e.index(1);
    int64_t room =
        isHeavy ? 0 : kColumnVectors * plan.getTarget().getVectorBytes();
    t.unroll = llvm::bit_floor<uint64_t>(
        std::clamp<int64_t>(room / (t.lanes * stateBytes), 1, kColumnVectors));
    while (t.unroll > 1 && (t.kept.size * t.folds <= t.getStep() / 2).is(1))
      t.unroll /= 2;
    if (problem.isPlain())
      t.folds = fillSteps(t, std::min(kMaxFoldedBytes / elementBytes,
                                      kStripBytes / stateBytes));
  }
  t.spacing = ceilDiv(t.reduced.size / t.folds, t.streams);
  t.itemsPerRun = t.spacing + min(t.reduced.size % t.folds, 1);
  t.capacity = std::max(kStripBytes / stateBytes, kFoldedBytes / elementBytes);
  t.width = e.index(t.capacity);
  if (problem.isChain())
    t.width =
        min(t.width, max(kChainedColumnBytes / getLineBytes(), t.getStep()));
}

void StripChooser::sizeRows(StripTiling &t) const {
  Val rowBytes = max(t.reduced.size, 1) * elementBytes;
  t.capacity = kStripBytes / getStateBytes(t.positionBits);
  t.width = ceilDiv(kGroupBytes, rowBytes * t.streams) * t.streams;
  if (t.reading == Reading::LongRows)
    t.width = ceilDiv(kGroupBytes, rowBytes);
  if (problem.isChain())
    t.width = ceilDiv(kChainedRowBytes, getLineBytes());
  // Short rows that have no other item never use the strip's memory.
  if (t.reading != Reading::ShortRows || !t.outer.reduced.sizes.empty() ||
      requested == Schedule::Split || t.getStep() == 1)
    t.width = min(t.width, t.capacity);
  if (t.reading == Reading::ShortRows)
    return;
  if (t.isDense && !isHeavy)
    t.unroll = std::clamp<int64_t>(kCacheLineBytes / (t.lanes * elementBytes),
                                   1, kMaxUnroll);
  if (t.isDense && problem.isBulky())
    t.unroll = kBulkyUnroll;
  int64_t batch = t.lanes * t.unroll;
  int64_t sharers = t.reading == Reading::LongRows ? t.streams : 1;
  t.unmasked = t.reduced.size / (batch * sharers) * batch;
  t.segment =
      t.lanes * (leastKeyBytes == 1 ? kByteSegmentVectors : kSegmentVectors);
  t.itemsPerRun = max(ceilDiv(t.unmasked, t.segment), 1);
}

/// Cuts the kept axis into strips of about equal width, and those into
/// workgroups.
void StripChooser::shareOut(StripTiling &t) const {
  Val layers = plan.product(t.outer.reduced.sizes);
  if (t.reading == Reading::LayeredRows)
    layers = t.spacing = ceilDiv(layers, t.streams);
  t.items = layers * t.itemsPerRun;

  int64_t unit = t.reading == Reading::Rows ? t.streams : t.getStep();
  Val even = ceilDiv(t.kept.size, max(ceilDiv(t.kept.size, t.width), 1));
  t.width = max(min(ceilDiv(even, unit) * unit, t.kept.size), 1);
  t.stripsPerRun = ceilDiv(t.kept.size, t.width);
  t.strips = plan.product(t.outer.kept.sizes) * t.stripsPerRun;
  t.capacity = (t.width * t.folds).getConstant().value_or(t.capacity + unit) +
               std::max(t.getStep(), t.lanes);

  Val outputBytes = getLineBytes();
  Val stripBytes = outputBytes * t.width;
  t.stripsPerGroup = max(kGroupBytes / stripBytes, 1);
  t.parts = e.index(1);
  if (requested != Schedule::Auto && requested != Schedule::Split)
    return;
  int64_t least = requested == Schedule::Split ? 2 : 1;
  bool hasShortLines =
      t.outer.reduced.sizes.empty() &&
      (t.reading == Reading::ShortRows || t.reading == Reading::Rows);
  if (t.items.is(1) || (problem.isChain() && hasShortLines)) {
    t.parts = e.index(least);
    return;
  }
  t.parts = min(ceilDiv(kEnoughGroups, max(t.strips, 1)),
                min(stripBytes / kGroupBytes, t.items));
  t.parts = min(t.parts, outputBytes / (kMinReadPerPartial *
                                        getStateBytes(t.positionBits)));
  if (problem.isChain())
    t.parts = select((t.strips < kEnoughChainedStrips) &
                         (stripBytes >= kMinSplitChainBytes),
                     t.parts, 1);
  t.parts = max(t.parts, least);
}

/// One kernel serves with one part and with several, unless it is a chain's.
void StripChooser::offer(StripTiling t, Val guard, Message reason) {
  if (isSettled || guard.is(0))
    return;
  isSettled = guard.is(1);
  if (t.reading == Reading::Columns)
    sizeColumns(t);
  else
    sizeRows(t);
  shareOut(t);
  if (!t.isDense)
    reason.text += "; general kernel, for strided operands";

  Val splits = requested == Schedule::Split ? e.boolean(true) : t.parts > 1;
  if (!splits.is(0)) {
    Message shared = reason;
    shared.text += "; {} workgroups share each output";
    if (problem.isChain())
      shared.text += ", so each stage is a pass of its own";
    shared.values.push_back(t.parts);
    plan.addVariant("split", guard & splits, shared, [&] {
      for (const Stage &stage : problem.stages)
        addStripKernel(plan, problem, stage, t);
    });
  }
  if (splits.is(1))
    return;
  if (problem.isChain()) {
    reason.text += "; later stages read them from the cache";
    t.parts = e.index(1);
  }
  // A workgroup is one thread, so the other schedules are all the same.
  Schedule name = requested == Schedule::Auto ? Schedule::Thread : requested;
  plan.addVariant(stringifySchedule(name), guard, reason, [&] {
    if (splits.is(0) || problem.isChain())
      addStripKernel(plan, problem, problem.stages, t);
    else
      plan.repeatPreviousVariant();
  });
}

void StripChooser::offerColumns(bool isDense, Val guard) {
  StripTiling t = makeTiling(Reading::Columns, isDense);
  // Each row merges positions, so they shouldn't be wider than they must.
  if (isDense && !problem.numReduced.getConstant() &&
      getStateBytes(32) < getStateBytes(64)) {
    t.positionBits = 32;
    guard = guard & (problem.numReduced <= llvm::maxIntN(32));
  }
  offer(t, guard,
        {"{} columns of {} elements are read side by side",
         {problem.numOutputs, problem.numReduced}});
}

void StripChooser::offerRows(Val isDense) {
  // Arithmetic takes the time there, so one stream is enough, and the general
  // kernel is as quick on short rows.
  if (problem.isBulky() || isHeavy) {
    StripTiling t = makeTiling(Reading::LongRows, /*isDense=*/true);
    return offer(
        t, isDense & (t.reduced.size >= t.lanes),
        {"rows of {} elements are read one at a time", {t.reduced.size}});
  }
  StripTiling t = makeTiling(Reading::ShortRows, /*isDense=*/true);
  Val length = t.reduced.size, bytes = length * elementBytes;
  bool hasLayers = !t.outer.reduced.sizes.empty();
  // A length that is only known at launch has kernels for a few sizes.
  int64_t most = kMaxShortRowBytes / elementBytes;
  for (int64_t lanes = 1; lanes <= most && !t.kept.size.is(1); lanes *= 2) {
    if (!length.getConstant() &&
        !llvm::is_contained<int64_t>({2, 4, 16, most}, lanes))
      continue;
    t.rowLanes = lanes;
    if (!hasLayers)
      t.positionBits = 8;
    offer(t, isDense & (length <= lanes),
          {"rows of {} bytes are read several to a vector", {bytes}});
    if ((length <= lanes).is(1))
      return;
  }
  t = makeTiling(hasLayers ? Reading::LayeredRows : Reading::Rows, true);
  Val rows = hasLayers ? plan.product(t.outer.reduced.sizes) : t.kept.size;
  Val suits = rows >= t.streams - 1;
  suits = suits & (length > most);
  suits = suits & (bytes < kMinLongRowBytes);
  offer(t, isDense & suits,
        {"rows of {} bytes are read a few at a time", {bytes}});
  if (!suits.is(1))
    offer(makeTiling(Reading::LongRows, true), isDense,
          {"rows of {} bytes are read from a few places at a time", {bytes}});
}

/// Vectors go along whichever inner axis has the nearer elements.
void StripChooser::offerGeneral() {
  StripTiling t = makeTiling(Reading::LongRows, /*isDense=*/false);
  auto getDistance = [](Val stride) { return max(stride, 0 - stride); };
  Val isAcross =
      getDistance(t.kept.strides[0]) <= getDistance(t.reduced.strides[0]);
  isAcross = isAcross | (t.reduced.size < t.lanes);
  offerColumns(/*isDense=*/false, isAcross & (t.kept.size > 1));
  offer(t, e.boolean(true),
        {"{} rows of {} elements are read one at a time",
         {problem.numOutputs, problem.numReduced}});
}

void StripChooser::choose() {
  if (InnerRun(plan, problem).isKept)
    offerColumns(/*isDense=*/true, problem.isDense());
  else
    offerRows(problem.isDense());
  offerGeneral();
}

void tile::addStripVariants(PlanBuilder &plan, const Problem &problem,
                            Schedule requested) {
  StripChooser(plan, problem, requested).choose();
}
