//===- RowRules.cpp - Schedules for a reduced innermost axis ------------===//

#include "Select/ThreadRules.h"

#include <numeric>

using namespace mlir;
using namespace tile;

namespace {

struct RowTier {
  int64_t maxBytes, lanes;
};
constexpr RowTier kSubgroupTiers[] = {
    {128, 2}, {256, 4}, {1024, 8}, {12288, 32}};
/// Past this, a subgroup only takes a row if there are enough rows.
constexpr int64_t kMaxScarceRowBytes = 4096;
/// With wide indices, finding a row costs a thread more, so it reads more.
constexpr int64_t kMaxWideSubgroupBytes = 48 << 10;
/// The first and last workgroups of staged rows may load by the element, so
/// there should be others. Longer rows than these lanes take have few edges.
constexpr int64_t kMinStagedGroups = 4, kMaxStagedLanes = 8;
/// A smaller workgroup gives each thread a whole row of what is staged.
constexpr int64_t kMinStagingThreads = 64, kStagedUnroll = 8;
/// Threads whose rows are a multiple of this apart share too few banks.
constexpr int64_t kConflictBytes = 32;
/// Rows are read together if there are this many, and a thread's pack of them
/// is at most this many loads.
constexpr int64_t kMinRowsToPack = 512, kMaxLoadsPerPack = 7;
/// A workgroup only loads in its first stage, so a multiprocessor needs a few,
/// each with more in flight.
constexpr int64_t kStashingGroups = 3, kStashingUnroll = 2;

} // namespace

void ThreadRules::offerThreadRows(Family &family, Draft draft) {
  Val bytes = length * elementBytes;
  int64_t serialBytes = tuning.getSerialBytes();
  if (draft.peels && (bytes <= kMaxThreadRowBytes).is(1))
    draft = makeDraft(1); // They would be mostly edges.
  else if (draft.vector > 1 && !bytes.getConstant() && !forced)
    std::swap(draft.unroll, draft.repeats);
  draft = fit(draft, Mapping::Thread, 1);
  draft.maxLength = forced ? 0 : serialBytes / elementBytes;
  Val suits = always;
  if (!forced && tuning.isSerial())
    suits = (bytes <= kMaxThreadRowBytes) |
            (fillsDevice(draft) &
             (quote(draft, "batches") <= kMaxBatchesPerThread));
  offer(family, draft, suits,
        {"rows of {} bytes are short enough for one thread", {bytes}});
}

/// Several threads share each row.
void ThreadRules::offerSharedRows(Family &family, const Draft &draft,
                                  const Draft &longRows) {
  Val bytes = length * elementBytes;
  // Without shuffles, the same tiers go through workgroup memory.
  int64_t maxLanes =
      target.getMinSubgroupSize() > 1 ? target.getMinSubgroupSize() : 32;
  for (auto [maxBytes, lanes] : kSubgroupTiers) {
    bool isLast = lanes == std::end(kSubgroupTiers)[-1].lanes;
    if (!isLast &&
        (lanes >= maxLanes || (draft.strided && !length.getConstant())))
      continue;
    Draft tier = fit(draft, Mapping::Subgroup, std::min(lanes, maxLanes));
    if (draft.strided && draft.indexBits != 32 && isLast)
      maxBytes = kMaxWideSubgroupBytes;
    tier.maxLength = isLast && forced ? 0 : maxBytes / elementBytes;
    Val suits = !isLast || forced
                    ? always
                    : fillsDevice(tier) | (bytes <= kMaxScarceRowBytes);
    offer(family, tier, suits,
          {"rows of {} bytes suit a few lanes each", {bytes}});
  }
  offerShared(family, longRows, threads, always);
}

/// For rows whose short, static length is no multiple of the vector.
void ThreadRules::offerPackedRows(int64_t elements) {
  Family family;
  Draft draft = makeDraft(getVector());
  draft.reader = ReaderKind::PackedRows;
  draft.chunked = false;
  int64_t rows = draft.vector / std::gcd(elements, draft.vector),
          loads = elements * rows / draft.vector;
  if (loads > kMaxLoadsPerPack || elements * elementBytes > kMaxThreadRowBytes)
    return;
  draft.repeats = llvm::divideCeil(std::exchange(draft.unroll, 1), loads);
  offer(family, draft, lines >= kMinRowsToPack,
        {"{} rows of {} elements make whole vectors for one thread",
         {e.index(rows), length}});
}

void ThreadRules::offerStagedRows(Family &family, Draft draft, Val condition) {
  draft.mapping = draft.lanes == 1 ? Mapping::Thread : Mapping::Subgroup;
  int64_t room =
      (countStagedVectors(makeDraft(draft.vector)) - 1) * draft.vector;
  offer(family, draft, condition & (lines * length >= kMinStagedGroups * room),
        {"rows of {} bytes are short enough to be read together",
         {length * elementBytes}});
}

void ThreadRules::offerStagedRows(Family &family) {
  Draft draft = makeDraft(getVector());
  draft.reader = ReaderKind::StagedRows;
  draft.staged = countStagedVectors(draft);
  draft.unroll = 1;
  draft.chunked = false;
  int64_t fewest = std::min(threads, kMinStagingThreads);
  int64_t elements = length.getConstant().value_or(0);
  if (elements == 0) {
    // The shortest rows share their loop's cost, several to a thread.
    draft.threads = fewest;
    Draft shortest = draft;
    shortest.repeats = threads / fewest;
    if (shortest.repeats > 1)
      offerStagedRows(family, shortest, always);
    draft.unroll = kStagedUnroll;
    return offerStagedRows(family, draft,
                           length * elementBytes % kConflictBytes > 0);
  }
  int64_t room = (draft.staged - 1) * draft.vector, kept = threads;
  while (kept * elements > room && kept > kColumnThreads &&
         threads / kept < kMaxStagedLanes)
    kept /= 2;
  if (kept >= fewest)
    draft.threads = kept;
  draft.lanes = draft.threads / kept;
  // Passes of equal size, with as many rows a thread as a few of them need.
  int64_t rows = std::max<int64_t>(room / (kept * elements), 1);
  int64_t passes = llvm::divideCeil(rows, kMaxRepeats);
  draft.repeats = rows / passes;
  draft.staged = std::min<int64_t>(
      draft.staged,
      1 + llvm::divideCeil(passes * kept * draft.repeats * elements,
                           draft.vector));
  offerStagedRows(family, draft, always);
}

void ThreadRules::offerRows(bool isWhole) {
  Draft vectors = makeDraft(getVector()), elements = makeDraft(1);
  Family aligned, others;
  if (!inner.isRegular) {
    offerThreadRows(aligned, vectors);
    offerSharedRows(aligned, vectors, vectors);
    if (isWhole)
      return;
    offerThreadRows(others, elements);
    return offerSharedRows(others, elements, elements);
  }
  // Peeling is next to free on long rows, so they always allow for it.
  Draft peeled = vectors;
  peeled.peels = true;
  // One workgroup is all that a lone short row would get under any schedule.
  if (lines.is(1) && !run.getConstant() && !forced) {
    return offerShared(others, peeled, threads, always);
  }
  if (isWhole) {
    offerThreadRows(aligned, vectors);
    return offerSharedRows(aligned, vectors, peeled);
  }
  std::optional<int64_t> known = run.getConstant();
  bool stages =
      tuning.getStaging() && problem.isPlain() && problem.inputs.size() == 1;
  if (stages) {
    offerThreadRows(aligned, vectors);
    offerStagedRows(others);
  } else if (known && problem.isPlain()) {
    offerPackedRows(*known);
  }
  // What staging leaves of a dynamic shape is too small to need its own kernel.
  if (!stages || known || forced == Mapping::Thread)
    offerThreadRows(others, peeled);
  offerSharedRows(others, peeled, peeled);
}

/// A row is one batch, so every stage's loads are the same, and are done once.
void ThreadRules::offerHeldRows(Family &family, Draft draft) {
  int64_t most = std::clamp<int64_t>(kMaxHeldValues / draft.vector, 1, 8);
  int64_t usual = draft.vector == 1 ? most : std::min<int64_t>(most, 4);
  int64_t maxLanes =
      std::min<int64_t>(std::max(kMaxHoldingThreads, threads),
                        llvm::bit_floor(target.getMaxWorkgroupSize()));
  auto offerTier = [&](int64_t lanes, int64_t unroll) {
    draft.mapping = lanes == 1                ? Mapping::Thread
                    : lanes <= kColumnThreads ? Mapping::Subgroup
                                              : Mapping::Block;
    draft.threads = std::max(threads, lanes);
    draft.lanes = lanes;
    draft.unroll = unroll;
    draft.maxLength = lanes * unroll * draft.vector;
    offer(family, draft, always,
          {"rows of {} elements stay in registers", {length}});
  };
  if (std::optional<int64_t> known = length.getConstant()) {
    int64_t units =
        std::max<int64_t>(llvm::divideCeil(*known, draft.vector), 1);
    int64_t lanes = llvm::bit_ceil<uint64_t>(llvm::divideCeil(units, usual));
    lanes = std::min(lanes, maxLanes);
    return offerTier(lanes,
                     std::min<int64_t>(llvm::divideCeil(units, lanes), most));
  }
  // Masked loads cost as many instructions as others. So a row fills half of
  // its tier, or a quarter in the rarer layouts.
  bool isUsual = draft.vector > 1 && !draft.peels;
  if (isUsual)
    offerTier(1, std::max<int64_t>(usual / 2, 1));
  for (int64_t lanes = isUsual ? 1 : 4; lanes < maxLanes;
       lanes *= isUsual ? 2 : 4)
    offerTier(lanes, usual);
  offerTier(maxLanes, most);
}

/// Longer rows stay in workgroup memory, and then in that of a cluster.
void ThreadRules::offerStashedRows(Family &family, Draft draft) {
  draft.mapping = Mapping::Block;
  draft.lanes = threads;
  draft.unroll *= isHeavy || isBulky ? 1 : kStashingUnroll;
  draft.stash = draft.vector;
  draft.drafts = isWorthDrafting(draft).is(1);
  auto getBytes = [&] {
    std::unique_ptr<Geometry> g = measure(draft);
    return g ? g->problem.getStashBytes() : 0;
  };
  int64_t bytes = getBytes();
  if (bytes == 0)
    return;
  draft.stashWork = kMinStashedWork;
  if (getBytes() > bytes)
    draft.stashWork = 0;

  auto offerTier = [&](int64_t cluster, int64_t groups) {
    // Alone on its multiprocessor, it needs more threads.
    if (groups == 1)
      draft.lanes = draft.threads = std::min<int64_t>(
          std::max(threads, kMaxHoldingThreads), target.getMaxWorkgroupSize());
    int64_t room = target.getWorkgroupMemory() / groups -
                   problem.getExchangeBytes(draft.threads);
    if (room < bytes * draft.vector * draft.lanes)
      return;
    draft.cluster = cluster;
    draft.stash = room / bytes / draft.vector * draft.vector;
    if (std::optional<int64_t> needed = quote(draft, "stashed").getConstant())
      draft.stash = std::clamp(*needed, draft.vector, draft.stash);
    offer(family, draft, always,
          {cluster == 1 ? "rows of {} elements stay in workgroup memory"
                        : "rows of {} elements stay in a cluster's memory",
           {length}});
  };
  int64_t most = target.has(Native::Clusters) ? kMaxCluster : 1;
  for (int64_t cluster = 1; cluster <= most; cluster *= 2)
    offerTier(cluster, kStashingGroups);
  offerTier(most, kStashingGroups - 1);
  offerTier(most, 1);
}

void ThreadRules::offerChainedRows(bool isWhole) {
  auto offerAll = [&](const Draft &draft) {
    Family family;
    if (draft.chunked)
      offerThreadRows(family, draft);
    else
      offerHeldRows(family, draft);
    offerStashedRows(family, draft);
    offerShared(family, draft, threads, always);
  };
  Val bytes = length * elementBytes;
  Draft vectors = makeDraft(getVector());
  if (Family aligned; !run.getConstant() && inner.isRegular && !vectors.chunked)
    offerHeldRows(aligned, vectors);
  vectors.peels =
      inner.isRegular && !isWhole && !(bytes <= kMaxThreadRowBytes).is(1);
  offerAll(vectors);
  if (!isWhole && !vectors.peels)
    offerAll(makeDraft(1));
}
