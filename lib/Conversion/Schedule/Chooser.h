//===- Chooser.h - Offers tilings, each under a guard -----------*- C++ -*-===//
//
// All the tuning is in this class. Bandwidth comes from bytes in flight, about
// 32 KiB per multiprocessor on an H100, and from neighbouring threads reading
// neighbouring addresses.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_CONVERSION_SCHEDULE_CHOOSER_H
#define TILE_LIB_CONVERSION_SCHEDULE_CHOOSER_H

#include "Conversion/Schedule/Rules.h"

namespace tile {

constexpr int64_t kVectorBytes = 16;
/// Longer loops are split, which keeps them under every device's limit.
constexpr int64_t kMaxBatchesPerThread = 1 << 14;
/// The threads side by side in a tile whose lanes lie across them.
constexpr int64_t kColumnThreads = 32;
/// On a GPU, threads that read more than this in a row no longer coalesce.
constexpr int64_t kMaxThreadRowBytes = 64;
constexpr int64_t kMaxRepeats = 8;

class Chooser {
public:
  Chooser(PlanBuilder &plan, const Problem &problem, Schedule requested);
  /// The tilings for dense operands, where `condition` holds too.
  std::vector<Choice> chooseTuned(Val condition) &&;
  /// Those for any operands. A chain's stages may be dispatches of their own.
  std::vector<Choice> chooseGeneral(bool areStagesApart) &&;

private:
  /// Tilings that share a precondition. Once one of them is sure to be taken,
  /// the rest are dropped.
  struct Family {
    Val precondition;
    bool isSettled = false;
  };

  int64_t getVector() const { return kVectorBytes / problem.getElementBytes(); }
  Tiling makeTiling(int64_t vector) const;
  Tiling fit(Tiling tiling, Schedule schedule, int64_t lanes);
  Tiling spread(Tiling tiling) const;
  Tiling limit(Tiling tiling, int64_t bytes) const;
  int64_t countStagedVectors(const Tiling &tiling) const;
  Val isScarce(Val groups);
  void offer(Family &family, const Tiling &tiling,
             llvm::function_ref<Val(const Geometry &)> suits, Message reason);
  void offerThread(Family &family, const Tiling &tiling);
  void offerSplit(Family &family, const Tiling &tiling, int64_t lanes,
                  Val condition);
  void offerBlock(Family &family, const Tiling &tiling, int64_t lanes,
                  Val condition);
  void offerBulky();

  // In RowRules.cpp.
  void offerThreadRows(Family &family, Tiling tiling);
  void offerSharedRows(Family &family, const Tiling &tiling,
                       const Tiling &longRows);
  void offerPackedRows(int64_t length);
  void offerStagedRows(Family &family);
  void offerRows(bool isWhole);
  void offerHeldRows(Family &family, Tiling tiling);
  void offerChainedRows(bool isWhole);

  // In ColumnRules.cpp.
  void offerColumnTiles(Family &family, Tiling tiling);
  void offerNarrowColumns(Family &family);
  void offerStagedColumns(Family &family);
  void offerColumns(bool isWhole);

  PlanBuilder &plan;
  Emitter &e;
  const Problem &problem;
  TargetAttr target;
  TuningAttr tuning;
  Schedule requested;
  InnerRun inner;
  int64_t workgroupSize;
  unsigned indexBits;
  Val always, suitsTuned;
  std::vector<Choice> choices;
};

} // namespace tile

#endif // TILE_LIB_CONVERSION_SCHEDULE_CHOOSER_H
