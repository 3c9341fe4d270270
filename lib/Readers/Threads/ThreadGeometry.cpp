//===- ThreadGeometry.cpp - Lines, shared among threads -------------------===//

#include "Readers/Threads/ThreadGeometry.h"
#include "Support/Limits.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace tile;

ThreadGeometry::ThreadGeometry(const Problem &given, ScheduleAttr s,
                               const Twine &takes, int64_t unit,
                               Arrangement how)
    : Geometry(given, s, "threads repeats " + takes, how, unit),
      keptThreads(std::max<int64_t>(s.getThreads() / s.getLanes(), 1)),
      maxGroupSize(keptThreads * s.getRepeats()),
      groupSize(e.index(maxGroupSize)), lanes(e.index(s.getLanes())) {
  TargetAttr target = problem.getTarget();
  expect(target.getMaxWorkgroupSize() >= 32,
         "a 'strip_' reader for the back end " + target.getBackend());
  expect(s.getThreads() >= 32 && s.getThreads() <= target.getMaxWorkgroupSize(),
         "from 32 to " + Twine(target.getMaxWorkgroupSize()) +
             " 'threads', got " + Twine(s.getThreads()));
  expect(s.getLanes() <= s.getThreads(), "no more 'lanes' than 'threads'");
  expect(s.getMapping() != Mapping::Thread || s.getLanes() == 1,
         "one lane for the mapping 'thread'");
  expect(s.getVector() * problem.getElementBytes() <= kVectorBytes,
         "a vector of at most 16 bytes");
  expect(s.getVector() == 1 || !s.getStrided() || s.getStep() == 1,
         "a vector of 1 with 'strided', unless 'step' is 1");
  expect(positionBits >= 32, "'index_bits' of at least 32");
  indexBits = positionBits;
  slots = groupSize;
  holdsResults = true;
  // A third level would take registers, and there can always be more parts.
  if (!s.getParts().empty())
    maxTrips = kLevelLength * kLevelLength;
  // No other schedule would do better than a general one with the widest index.
  if (indexBits == 64 ||
      (s.getStrided() && !how.sorts && indexBits == target.getIndexBits()))
    return;
  // An offset within a binding is under 256 elements.
  applies = applies &
            (problem.numLines * max(problem.length, problem.outputs.size()) <=
             kMaxCount32 - 256);
  if (s.getStrided())
    forEachTensor(problem, [&](const Tensor &tensor, bool) {
      applies = applies & (tensor.span <= kMaxCount32);
    });
}

void ThreadGeometry::align(int64_t unit) {
  applies = applies & eq(InnerRun(problem).length % unit, 0);
  for (auto [input, offset] : llvm::zip_equal(problem.inputs, inputOffsets))
    if (problem.hasRuns(input)) {
      applies = applies & eq(offset % unit, 0);
      offset = offset / unit;
    }
}

void ThreadGeometry::alignHeads() {
  auto requireInPhase = [&](Val a, Val b) {
    applies = applies & eq((a - b) % schedule.getVector(), 0);
  };
  for (auto [i, input] : llvm::drop_begin(llvm::enumerate(problem.inputs))) {
    if (!input.buffer || !problem.hasRuns(input))
      continue;
    requireInPhase(inputOffsets[i], inputOffsets[0]);
    for (auto [own, lead] : llvm::zip_equal(kept.strides[i], kept.strides[0]))
      if (problem.isStrided)
        requireInPhase(own, lead);
  }
}

void ThreadGeometry::setLinesPerSlot(int64_t lines) {
  linesPerSlot = lines;
  for (auto [output, offset] :
       llvm::zip_equal(problem.outputs, outputOffsets)) {
    applies = applies & eq(offset % lines, 0);
    if (problem.isStrided && lines > 1)
      applies = applies & output.isDense();
  }
}

void ThreadGeometry::countGroups(size_t numInner) {
  runLength = plan.product(ArrayRef(kept.sizes).take_back(numInner));
  groupsPerRun = ceilDiv(runLength, groupSize);
  groups =
      plan.product(ArrayRef(kept.sizes).drop_back(numInner)) * groupsPerRun;
}

void ThreadGeometry::countBatches(bool peels) {
  Val length = plan.product(reduced.sizes);
  int64_t vector = schedule.getVector(), unroll = schedule.getUnroll();
  minUnits = maxUnits = length;
  maxEdges = length.like(0);
  if (peels) {
    Val hasNoHead = eq(inputOffsets[0] % vector, 0);
    // Dense lines lie one after another, and in columns their runs do.
    ArrayRef<Val> strides = kept.strides[0];
    if (!problem.isStrided)
      strides = strides.drop_back(isAcross).take_front();
    for (Val stride : strides)
      hasNoHead = hasNoHead & eq(stride % vector, 0);
    maxUnits = length / vector;
    minUnits =
        select(hasNoHead, maxUnits, max(length - (vector - 1), 0) / vector);
    maxEdges = length - minUnits * vector;
  }
  batches = ceilDiv(maxUnits, lanes * unroll);
  fullBatches = minUnits / (lanes * unroll);
  maxBatches = batches.getConstant();
  if (int64_t most = schedule.getMaxLength()) {
    applies = applies & (problem.length <= most);
    maxBatches = maxBatches.value_or(
        llvm::divideCeil(most, vector * schedule.getLanes() * unroll));
  }
  // A lone batch needs no loop, and only then can a chain's stages share loads.
  if (maxBatches == 1 && !fullBatches.getConstant() &&
      (problem.isChain() || !batches.getConstant())) {
    batches = length.like(1);
    fullBatches = length.like(0);
  }
  formulas.define("lanes", lanes);
}

/// The loop trips in one run of `region`, if they are few and known.
static std::optional<uint64_t> countConstantTrips(Region &region) {
  constexpr uint64_t limit = 1 << 16;
  uint64_t total = 0;
  WalkResult result = region.walk([&](LoopLikeOpInterface loop) {
    uint64_t trips = 1;
    for (Operation *op = loop; op != region.getParentOp();
         op = op->getParentOp()) {
      auto outer = dyn_cast<LoopLikeOpInterface>(op);
      std::optional<APInt> count =
          outer ? outer.getStaticTripCount() : APInt(1, 0);
      trips *= (count ? count->getLimitedValue(limit) : limit) + 1;
      if (trips > limit)
        return WalkResult::interrupt();
    }
    total += trips;
    return WalkResult::advance();
  });
  return result.wasInterrupted() ? std::nullopt : std::optional(total);
}

void ThreadGeometry::requireLoopTrips() const {
  uint64_t perMerge = 0;
  bool isUnbounded = problem.anyReduction([&](const Reduction &r) {
    std::optional<uint64_t> own = r.body ? countConstantTrips(*r.body) : 0;
    perMerge += own.value_or(0);
    return !own;
  });
  if (isUnbounded)
    return plan.requireLoopTrips({});
  // The outer levels, the edges and the partial results add a few trips, and
  // the merges between threads count as a few more.
  Val share = ceilDiv(batches, parts);
  Val trips =
      share * tripsPerBatch + share / (kLevelLength / 4) + 64 + parts / lanes;
  int64_t merges =
      2 * schedule.getRepeats() *
      std::max<int64_t>(schedule.getUnroll() * schedule.getVector(), 16);
  if (parts.is(1))
    trips = trips * problem.stages.size();
  if (schedule.getDrafts())
    trips = trips * 2 + (rollsRedo() ? share * (schedule.getUnroll() + 1) *
                                           problem.stages.size()
                                     : share.like(0));
  plan.requireLoopTrips(trips * (1 + merges * perMerge));
}
