//===- ThreadGeometry.cpp - Lines, shared among threads -------------------===//

#include "Readers/Threads/ThreadGeometry.h"
#include "Support/Limits.h"

using namespace mlir;
using namespace tile;

ThreadGeometry::ThreadGeometry(const Problem &given, ScheduleAttr s,
                               const Twine &takes, int64_t unit,
                               Arrangement how)
    : Geometry(given, s, "threads repeats " + takes, how, unit),
      keptThreads(std::max<int64_t>(s.getThreads() / s.getLanes(), 1)),
      maxGroupSize(keptThreads * s.getRepeats()),
      groupSize(e.index(maxGroupSize)), lanes(e.index(s.getLanes())) {
  useThreads(how.sorts);
  slots = groupSize;
  holdsResults = true;
  // A third level would take registers, and there can always be more parts.
  if (!s.getParts().empty())
    maxTrips = kLevelLength * kLevelLength;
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

void ThreadGeometry::requireLoopTrips() const {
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
  Geometry::requireLoopTrips(trips, merges);
}
