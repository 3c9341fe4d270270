//===- RowRules.cpp - Tilings for a reduced innermost axis ----------------===//

#include "Conversion/Schedule/Chooser.h"

#include <numeric>

using namespace mlir;
using namespace tile;

namespace {

struct RowTier {
  int64_t maxBytes, lanes;
};
constexpr RowTier kSubgroupTiers[] = {{256, 4}, {1024, 8}, {12288, 32}};
/// Past this, a subgroup only takes a row if there are enough rows.
constexpr int64_t kMaxScarceRowBytes = 4096;
/// The first and last workgroups of staged rows may load by the element, so
/// there should be others. Longer rows than these lanes take have few edges.
constexpr int64_t kMinStagedGroups = 4, kMaxStagedLanes = 8;
/// Rows are read together if there are this many, and a thread's pack of them
/// is at most this many loads.
constexpr int64_t kMinRowsToPack = 512, kMaxLoadsPerPack = 7;
/// What a thread holds of a row, and the threads that still leave each enough
/// registers for that.
constexpr int64_t kMaxHeldValues = 32, kMaxHoldingThreads = 512;

} // namespace

/// The tiling, for a guard that admits only rows of up to `bytes`.
Tiling Chooser::limit(Tiling tiling, int64_t bytes) const {
  if (requested == Schedule::Auto)
    tiling.maxLength = bytes / problem.getElementBytes();
  return tiling;
}

void Chooser::offerThreadRows(Family &family, Tiling tiling) {
  Val bytes = problem.numReduced * problem.getElementBytes();
  int64_t serialBytes = tuning.getSerialBytes();
  if (tiling.peels && (bytes <= kMaxThreadRowBytes).is(1))
    tiling = makeTiling(1); // They would be mostly edges.
  else if (tiling.vector > 1 && !bytes.getConstant() &&
           requested == Schedule::Auto)
    std::swap(tiling.unroll, tiling.repeats);
  offer(family, fit(limit(tiling, serialBytes), Schedule::Thread, 1),
        [&](const Geometry &g) {
          if (requested == Schedule::Thread)
            return always;
          Val isShort = bytes <= kMaxThreadRowBytes;
          if (serialBytes == kMaxThreadRowBytes)
            return isShort;
          Val fills = isScarce(g.groups) ^ 1;
          fills = fills & (g.batches <= kMaxBatchesPerThread);
          return isShort | (fills & (bytes <= serialBytes));
        },
        {"rows of {} bytes are short enough for one thread", {bytes}});
}

/// Several threads share each row.
void Chooser::offerSharedRows(Family &family, const Tiling &tiling,
                              const Tiling &longRows) {
  Val bytes = problem.numReduced * problem.getElementBytes();
  // Without shuffles, the same tiers go through workgroup memory.
  int64_t maxLanes =
      target.getMinSubgroupSize() > 1 ? target.getMinSubgroupSize() : 32;
  for (const RowTier &tier : kSubgroupTiers) {
    bool isLast = &tier == std::prev(std::end(kSubgroupTiers));
    if (!isLast && tier.lanes >= maxLanes)
      continue;
    offer(family,
          fit(limit(tiling, tier.maxBytes), Schedule::Subgroup,
              std::min(tier.lanes, maxLanes)),
          [&](const Geometry &g) {
            if (isLast && requested == Schedule::Subgroup)
              return always;
            Val suits = bytes <= tier.maxBytes;
            if (!isLast)
              return suits;
            Val fills = isScarce(g.groups) ^ 1;
            return suits & (fills | (bytes <= kMaxScarceRowBytes));
          },
          {"rows of {} bytes suit a few lanes each", {bytes}});
  }
  offerSplit(family, longRows, workgroupSize, always);
  offerBlock(family, longRows, workgroupSize, always);
}

/// For rows whose short, static length is no multiple of the vector.
void Chooser::offerPackedRows(int64_t length) {
  Family family{suitsTuned};
  Tiling tiling = makeTiling(getVector());
  tiling.mapping = Mapping::PackedRows;
  tiling.packedRows = tiling.vector / std::gcd(length, tiling.vector);
  int64_t loads = length * tiling.packedRows / tiling.vector;
  if (loads > kMaxLoadsPerPack ||
      length * problem.getElementBytes() > kMaxThreadRowBytes)
    return;
  tiling.keptThreads = workgroupSize;
  tiling.repeats = llvm::divideCeil(std::exchange(tiling.unroll, 1), loads);
  offer(family, tiling,
        [&](const Geometry &) { return problem.numOutputs >= kMinRowsToPack; },
        {"{} rows of {} elements make whole vectors for one thread",
         {e.index(tiling.packedRows), problem.numReduced}});
}

void Chooser::offerStagedRows(Family &family) {
  Tiling tiling = makeTiling(getVector());
  tiling.mapping = Mapping::StagedRows;
  tiling.stagedVectors = countStagedVectors(tiling);
  int64_t room = (tiling.stagedVectors - 1) * tiling.vector;
  tiling.keptThreads = workgroupSize;
  if (int64_t length = problem.numReduced.getConstant().value_or(0)) {
    while (tiling.keptThreads * length > room &&
           tiling.keptThreads > kColumnThreads &&
           tiling.lanes < kMaxStagedLanes) {
      tiling.keptThreads /= 2;
      tiling.lanes *= 2;
    }
    // Passes of equal size, with as many rows a thread as a few of them need.
    int64_t rows = std::max<int64_t>(room / (tiling.keptThreads * length), 1);
    int64_t passes = llvm::divideCeil(rows, kMaxRepeats);
    tiling.repeats = rows / passes;
    tiling.stagedVectors = std::min<int64_t>(
        tiling.stagedVectors,
        1 + llvm::divideCeil(passes * tiling.getGroupSize() * length,
                             tiling.vector));
  }
  tiling.schedule = tiling.lanes == 1 ? Schedule::Thread : Schedule::Subgroup;
  Val length = problem.numReduced;
  offer(family, tiling,
        [&](const Geometry &) {
          Val fits = length > 0;
          fits = fits & (length <= room / tiling.keptThreads);
          return fits &
                 (problem.numOutputs * length >= kMinStagedGroups * room);
        },
        {"rows of {} bytes are short enough to be read together",
         {length * problem.getElementBytes()}});
}

void Chooser::offerRows(bool isWhole) {
  Tiling vectors = makeTiling(getVector()), elements = makeTiling(1);
  Family aligned{suitsTuned}, others{suitsTuned};
  if (!inner.isRegular) {
    offerThreadRows(aligned, vectors);
    offerSharedRows(aligned, vectors, vectors);
    if (isWhole)
      return;
    offerThreadRows(others, elements);
    return offerSharedRows(others, elements, elements);
  }
  // Peeling is next to free on long rows, so they always allow for it.
  Tiling peeled = vectors;
  peeled.peels = true;
  // One workgroup is all that a lone short row would get under any schedule.
  if (problem.numOutputs.is(1) && !inner.length.getConstant() &&
      requested == Schedule::Auto) {
    offerSplit(others, peeled, workgroupSize, always);
    return offerBlock(others, peeled, workgroupSize, always);
  }
  if (isWhole) {
    offerThreadRows(aligned, vectors);
    return offerSharedRows(aligned, vectors, peeled);
  }
  std::optional<int64_t> length = inner.length.getConstant();
  bool stages =
      tuning.getStaging() && problem.isPlain() && problem.inputs.size() == 1;
  if (stages) {
    offerThreadRows(aligned, vectors);
    offerStagedRows(others);
  } else if (length && problem.isPlain()) {
    offerPackedRows(*length);
  }
  // What staging leaves of a dynamic shape is too small to need its own kernel.
  if (!stages || length || requested == Schedule::Thread)
    offerThreadRows(others, peeled);
  offerSharedRows(others, peeled, peeled);
}

/// A row is one batch, so every stage's loads are the same, and are done once.
void Chooser::offerHeldRows(Family &family, Tiling tiling) {
  int64_t most = std::clamp<int64_t>(kMaxHeldValues / tiling.vector, 1, 8);
  int64_t usual = tiling.vector == 1 ? most : std::min<int64_t>(most, 4);
  int64_t maxLanes =
      std::min<int64_t>(std::max(kMaxHoldingThreads, workgroupSize),
                        llvm::bit_floor(target.getMaxWorkgroupSize()));
  auto offerTier = [&](int64_t lanes, int64_t unroll) {
    tiling.schedule = lanes == 1                ? Schedule::Thread
                      : lanes <= kColumnThreads ? Schedule::Subgroup
                                                : Schedule::Block;
    tiling.workgroupSize = std::max(workgroupSize, lanes);
    tiling.lanes = lanes;
    tiling.keptThreads = tiling.workgroupSize / lanes;
    tiling.unroll = unroll;
    tiling.maxLength = lanes * unroll * tiling.vector;
    offer(family, tiling,
          [&](const Geometry &) {
            return problem.numReduced <= *tiling.maxLength;
          },
          {"rows of {} elements stay in registers", {problem.numReduced}});
  };
  if (std::optional<int64_t> length = problem.numReduced.getConstant()) {
    int64_t units =
        std::max<int64_t>(llvm::divideCeil(*length, tiling.vector), 1);
    int64_t lanes = llvm::bit_ceil<uint64_t>(llvm::divideCeil(units, usual));
    lanes = std::min(lanes, maxLanes);
    return offerTier(lanes,
                     std::min<int64_t>(llvm::divideCeil(units, lanes), most));
  }
  // Masked loads cost as many instructions as others, so a row fills at least a
  // quarter of its tier.
  for (int64_t lanes = 4; lanes < maxLanes; lanes *= 4)
    offerTier(lanes, usual);
  offerTier(maxLanes, most);
}

void Chooser::offerChainedRows(bool isWhole) {
  auto offerAll = [&](const Tiling &tiling) {
    Family family{suitsTuned};
    if (tiling.isChunked)
      offerThreadRows(family, tiling);
    else
      offerHeldRows(family, tiling);
    offerSplit(family, tiling, workgroupSize, always);
    offerBlock(family, tiling, workgroupSize, always);
  };
  Val bytes = problem.numReduced * problem.getElementBytes();
  Tiling vectors = makeTiling(getVector());
  vectors.peels =
      inner.isRegular && !isWhole && !(bytes <= kMaxThreadRowBytes).is(1);
  offerAll(vectors);
  if (!isWhole && !vectors.peels)
    offerAll(makeTiling(1));
}
