//===- Chooser.h - Offers schedules, each under a condition -----*- C++ -*-===//
//
// Every threshold that chooses a schedule is in this folder. What a reader
// needs in order to be right isn't a condition here: emission adds that, so a
// schedule can be edited freely.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_SELECT_CHOOSER_H
#define TILE_LIB_SELECT_CHOOSER_H

#include "Readers/Geometry.h"

namespace tile {

/// The parameters of a `#tile.schedule`, while they are worked out.
struct Draft {
  ScheduleAttr get(MLIRContext *context) const;
  bool isGeneral() const {
    return strided && step == 0 && reader != ReaderKind::Stretches &&
           reader != ReaderKind::Columns;
  }

  Mapping mapping = Mapping::Thread;
  ReaderKind reader = ReaderKind::Rows;
  bool strided = false, peels = false, chunked = false, searches = false,
       direct = false, stops = false, drafts = false, online = false,
       waits = false, pieces = false;
  int64_t threads = 1, lanes = 1, vector = 1, unroll = 1, repeats = 1,
          streams = 1, edgeLoads = 1, mergeLoads = 1, cluster = 1;
  int64_t step = 0, alone = 0, stash = 0, stashWork = 0, staged = 0,
          capacity = 0, loadAhead = 0, storeAhead = 0, maxLength = 0,
          indexBits = 0, pieceBytes = 0;
  /// These are computed from `Formulas::quote`.
  Val strip = {}, strips = {}, folds = {}, maxFolds = {}, parts = {}, when = {};
  Message why = {};
};

/// The schedules to try at launch, in order.
struct Choices {
  /// The mapping that they must have, if any.
  std::optional<Mapping> forced;
  SmallVector<Attribute> list = {};
  /// Whether the last applies to every launch.
  bool isComplete = false;
};

/// Longer loops are split, which keeps them under every device's limit.
constexpr int64_t kMaxBatchesPerThread = 1 << 14;
/// The threads side by side in a tile whose lanes lie across them.
constexpr int64_t kColumnThreads = 32;
/// On a GPU, threads that read more than this in a row no longer coalesce.
constexpr int64_t kMaxThreadRowBytes = 64;
constexpr int64_t kMaxRepeats = 8;
/// What a thread holds of a chain's lines, and the threads that still leave
/// each enough registers for that.
constexpr int64_t kMaxHeldValues = 32, kMaxHoldingThreads = 512;
/// Below this a ticket costs more than the batches that it would share out.
constexpr int64_t kMinBatchesToSplit = 8;

/// The more work an element takes, the less a core looks ahead itself.
constexpr int64_t kPrefetchBytes = 512;
/// Less is done again as quickly as it is stashed and recalled.
constexpr int64_t kMinStashedWork = 12;

class Chooser {
protected:
  Chooser(const Problem &problem, Choices &choices);
  /// Null if its reader refuses it.
  std::unique_ptr<Geometry> measure(const Draft &draft) const;
  /// Adds it, unless no launch could take it.
  bool add(const Draft &draft, const Geometry &g);
  Message explain(const std::string &what) const {
    return {"lines of length {}, {} in all, " + what, {length, lines}};
  }
  /// The most that a workgroup can have, with that many copies of the memory
  /// through which they pass their states.
  int64_t countThreads(int64_t copies) const;

  const Problem &problem;
  Choices &choices;
  std::optional<Mapping> forced;
  Emitter &e;
  TargetAttr target;
  InnerRun inner;
  int64_t elementBytes;
  /// About how many instructions the fused ops take for an element.
  int64_t work;
  /// Whether those take all the time, so that unrolling only multiplies code.
  bool isHeavy;
  bool isBulky;
  /// Whether it is an `any` or an `all`, which one element can settle.
  bool mayStop;
  /// Whether a kind takes several times as long without its draft.
  bool needsDraft;
  /// Whether two of its stages can share a read, at the price of an `exp`.
  bool mayGoOnline;
  /// Stand-ins, or constants.
  Val always, lines, length, run, multiprocessors;
};

/// For a workgroup of many threads, and of one with vectors.
void chooseThreads(const Problem &problem, Choices &choices);
void chooseStrips(const Problem &problem, Choices &choices);
/// For either.
void chooseScan(const Problem &problem, Choices &choices);
void chooseSegments(const Problem &problem, Choices &choices);

} // namespace tile

#endif // TILE_LIB_SELECT_CHOOSER_H
