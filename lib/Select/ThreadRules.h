//===- ThreadRules.h - Which schedules suit a GPU ---------------*- C++ -*-===//
//
// Bandwidth comes from bytes in flight, about 32 KiB per multiprocessor on an
// H100, and from neighbouring threads reading neighbouring addresses.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_SELECT_THREADRULES_H
#define TILE_LIB_SELECT_THREADRULES_H

#include "Select/Chooser.h"
#include "Support/Limits.h"

namespace tile {

class ThreadRules : Chooser {
public:
  /// With `hasPieces`, the problem is the first piece.
  ThreadRules(const Problem &problem, Choices &choices, bool hasPieces = false);
  /// The schedules for dense operands.
  void offerTuned();

  /// Those for views, and last those for any operands.
  static void offerStrided(const Problem &whole, Choices &choices);

private:
  /// Schedules that need the same of their operands. Once one of them is sure
  /// to be taken, the rest are dropped.
  struct Family {
    /// If set, the launches that they are all meant for.
    Val condition = {};
    bool isSettled = false;
  };

  int64_t getVector() const;
  int64_t countStateValues(unsigned positionBits) const;
  Draft makeDraft(int64_t vector) const;
  Draft fit(Draft draft, Mapping mapping, int64_t lanes);
  Draft spread(Draft draft) const;
  int64_t countStagedVectors(const Draft &draft) const;
  /// A fact of the draft's geometry.
  Val quote(const Draft &draft, StringRef name) const;
  Val fillsDevice(const Draft &draft, bool isNegated = false) const;
  Val isWorthDrafting(const Draft &draft) const;
  void share(Draft &draft, const Geometry &g) const;
  void offer(Family &family, Draft draft, Val condition, Message reason);
  void offerThread(Family &family, Draft draft);
  void offerSplit(Family &family, Draft draft, int64_t lanes, Val condition);
  /// A split, or else a block.
  void offerShared(Family &family, const Draft &draft, int64_t lanes,
                   Val condition);
  void offerBulky();

  // In RowRules.cpp.
  void offerThreadRows(Family &family, Draft draft);
  void offerSharedRows(Family &family, const Draft &draft,
                       const Draft &longRows);
  void offerPackedRows(int64_t elements);
  void offerStagedRows(Family &family, Draft draft, Val condition);
  void offerStagedRows(Family &family);
  void offerRows(bool isWhole);
  void offerHeldRows(Family &family, Draft draft);
  void offerStashedRows(Family &family, Draft draft);
  void offerChainedRows(bool isWhole);

  // In ColumnRules.cpp.
  void offerShortColumns(Family &family, Draft draft);
  void offerHeldColumns();
  void offerColumnTiles(Family &family, Draft draft);
  void offerNarrowColumns(Family &family);
  void offerStagedColumns(Family &family);
  void offerColumns(bool isWhole);

  // In ViewRules.cpp.
  Draft makeStrided(int64_t vector) const;
  void offerVectorViews();
  void offerColumnViews(const Draft &draft, Val condition);
  void offerElementColumns();
  void offerStretches();
  void offerGeneral();

  TuningAttr tuning;
  bool hasPieces;
  int64_t threads, indexBits = 0;
};

} // namespace tile

#endif // TILE_LIB_SELECT_THREADRULES_H
