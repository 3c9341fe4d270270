//===- WalkRules.cpp - What scans and segments choose alike ---------------===//

#include "Select/WalkRules.h"
#include "Plan/Pieces.h"

using namespace mlir;
using namespace tile;

WalkRules::WalkRules(const Problem &problem, Choices &choices, bool isStrided,
                     bool hasPieces)
    : Chooser(problem, choices), isStrided(isStrided), hasPieces(hasPieces),
      hasThreads(target.hasThreads()), tuning(target.getTuning()) {
  std::unique_ptr<Combiner> combiner =
      problem.getCombiner(problem.stages[0], hasThreads ? 32 : 64);
  for (Type type : combiner->getTypes()) {
    stateValues += llvm::divideCeil(getStorageBytes(type), 4);
    keyBytes = std::max(keyBytes, getStorageBytes(type));
  }
  isSlow = isHeavy || isBulky || needsDraft || combiner->isDoneOnBits() ||
           combiner->hasFunction();
}

std::optional<Problem> WalkRules::cutFirst(const Problem &whole) {
  TargetAttr target = whole.getTarget();
  int64_t askedBytes = target.getTuning().getPieceBytes();
  if (!target.hasThreads() || !Pieces::mayBeNeeded(whole, askedBytes))
    return std::nullopt;
  return Pieces(whole, askedBytes)
      .cut(whole.plan->getEmitter().index(0))
      .problem;
}

Draft WalkRules::makeDraft(ReaderKind reader) const {
  Draft draft{.reader = reader, .strided = isStrided, .pieces = hasPieces};
  draft.pieceBytes = hasPieces ? tuning.getPieceBytes() : 0;
  if (!hasThreads) {
    draft.vector = target.getVectorBytes() / std::max(elementBytes, keyBytes);
    return draft;
  }
  draft.threads = countThreads(2);
  if (isStrided)
    return draft;
  if (tuning.getIndexBits() < target.getIndexBits())
    draft.indexBits = tuning.getIndexBits();
  if (!isSlow)
    draft.vector =
        std::min<int64_t>(kVectorBytes / elementBytes, stateValues > 2 ? 2 : 8);
  return draft;
}

Val WalkRules::quote(const Draft &draft, StringRef name) const {
  Draft plain = draft;
  plain.mapping = Mapping::Block;
  plain.waits = false;
  plain.parts = {};
  std::unique_ptr<Geometry> g = measure(plain);
  return g ? g->formulas.quote(name) : e.index(1);
}

bool WalkRules::offer(Draft draft, Val condition, Message reason) {
  draft.when = condition;
  draft.why = forced ? Message{"it was asked for", {}} : std::move(reason);
  if (draft.strided)
    draft.why.text += "; general kernel, for operands of any layout";
  std::unique_ptr<Geometry> g = measure(draft);
  return !(g && add(draft, *g) && condition.is(1) &&
           (draft.maxLength == 0 || length.getConstant()));
}
