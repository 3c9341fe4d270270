//===- WalkRules.h - What scans and segments choose alike -------*- C++ -*-===//

#ifndef TILE_LIB_SELECT_WALKRULES_H
#define TILE_LIB_SELECT_WALKRULES_H

#include "Select/Chooser.h"

namespace tile {

/// What a CPU's workgroup reads, at least, and finds in its cache again.
constexpr int64_t kWalkedBytes = 256 << 10;

class WalkRules : protected Chooser {
public:
  /// With `hasPieces`, the problem is the first piece.
  WalkRules(const Problem &problem, Choices &choices, bool isStrided,
            bool hasPieces);

  /// Calls `Rules::choose` for dense operands, and then for any.
  template <typename Rules>
  static void chooseAll(const Problem &whole, Choices &choices) {
    Rules(whole, choices, /*isStrided=*/false, /*hasPieces=*/false).choose();
    std::optional<Problem> first = cutFirst(whole);
    choices.isComplete &= !first;
    Rules(first.value_or(whole), choices, /*isStrided=*/true, bool(first))
        .choose();
  }

protected:
  /// With the widest vector that suits the operands and the states.
  Draft makeDraft(ReaderKind reader) const;
  /// A fact of the draft's geometry.
  Val quote(const Draft &draft, StringRef name) const;
  /// Gives whether a later draft that needs the same could still be taken.
  bool offer(Draft draft, Val condition, Message reason);

  bool isStrided, hasPieces, hasThreads;
  TuningAttr tuning;
  /// The registers of a state, and the bytes of its widest.
  int64_t stateValues = 0, keyBytes = 1;
  /// Whether arithmetic takes the time, so that unrolling only multiplies code.
  bool isSlow;

private:
  static std::optional<Problem> cutFirst(const Problem &whole);
};

} // namespace tile

#endif // TILE_LIB_SELECT_WALKRULES_H
