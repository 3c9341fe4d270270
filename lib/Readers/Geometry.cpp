//===- Geometry.cpp - A problem's sizes under a schedule ------------------===//

#include "Readers/Geometry.h"
#include "Support/Limits.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace tile;

namespace {
/// The least value is also the default.
struct Parameter {
  StringLiteral name;
  int64_t value, least = 0, most = 1;
  bool isPowerOfTwo = false;
};
} // namespace

static SmallVector<Parameter> getParameters(ScheduleAttr s) {
  return {{"strided", s.getStrided()},
          {"step", s.getStep(), 0, kMaxStep},
          {"threads", s.getThreads(), 1, 1024, true},
          {"lanes", s.getLanes(), 1, 1024},
          {"vector", s.getVector(), 1, 64, true},
          {"unroll", s.getUnroll(), 1, 64},
          {"repeats", s.getRepeats(), 1, 64},
          {"streams", s.getStreams(), 1, 16},
          {"peels", s.getPeels()},
          {"chunked", s.getChunked()},
          {"searches", s.getSearches()},
          {"direct", s.getDirect()},
          {"stops", s.getStops()},
          {"drafts", s.getDrafts()},
          {"online", s.getOnline()},
          {"waits", s.getWaits()},
          {"alone", s.getAlone(), 0, kLevelLength},
          {"stash", s.getStash(), 0, kMaxTileElements},
          {"stash_work", s.getStashWork(), 0, 1 << 20},
          {"cluster", s.getCluster(), 1, kMaxCluster},
          {"staged", s.getStaged(), 0, 1 << 14},
          {"capacity", s.getCapacity(), 0, 1 << 20},
          {"edge_loads", s.getEdgeLoads(), 1, 16},
          {"merge_loads", s.getMergeLoads(), 1, 16},
          {"load_ahead", s.getLoadAhead(), 0, 1 << 20},
          {"store_ahead", s.getStoreAhead(), 0, 1 << 20},
          {"max_length", s.getMaxLength(), 0, int64_t{1} << 56},
          {"index_bits", s.getIndexBits(), 0, 64, true},
          {"pieces", s.getPieces()},
          {"piece_bytes", s.getPieceBytes(), 0, INT64_MAX},
          {"strip", !s.getStrip().empty()},
          {"strips", !s.getStrips().empty()},
          {"folds", !s.getFolds().empty()},
          {"max_folds", !s.getMaxFolds().empty()},
          {"parts", !s.getParts().empty()}};
}

Geometry::Geometry(const Problem &given, ScheduleAttr schedule,
                   const Twine &takes, Arrangement how, int64_t unit)
    : Addressing(given, schedule, how, unit), plan(*problem.plan),
      e(plan.getEmitter()), schedule(schedule), formulas(e),
      groupsPerWorkgroup(e.index(1)), isEmpty(eq(problem.length, 0)),
      indexBits(problem.getTarget().getIndexBits()),
      positionBits(schedule.getIndexBits() ? schedule.getIndexBits()
                                           : indexBits),
      isAcross(how.isAcross),
      takes(("vector index_bits stops online " + takes).str()) {
  formulas.define("lines", problem.numLines);
  formulas.define("length", problem.length);
  formulas.define("run", InnerRun(problem).length);
  if (problem.segments)
    formulas.define("segments", problem.segments->count);
  formulas.define("multiprocessors", plan.query(Query::Multiprocessors));
  for (auto [name, axes] :
       {std::pair{"across_stride", kept}, {"along_stride", reduced}}) {
    Val stride = axes.takeInner(e).strides[0];
    formulas.define(name, max(stride, 0 - stride));
  }
  expect(positionBits >= 8 && positionBits <= indexBits,
         "'index_bits' from 8 to the target's " + Twine(indexBits));
}

bool Geometry::expect(bool holds, const Twine &what) {
  if (!holds && refusal.empty())
    refusal = ("expected " + what).str();
  return holds;
}

void Geometry::requireStash(Val elements) {
  formulas.define("stashed", elements);
  applies = applies & (elements <= schedule.getStash());
}

void Geometry::useThreads(bool sorts) {
  ScheduleAttr s = schedule;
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
  // No other schedule would do better than a general one with the widest index.
  if (indexBits == 64 ||
      (s.getStrided() && !sorts && indexBits == target.getIndexBits()))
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

void Geometry::align(int64_t unit) {
  applies = applies & eq(InnerRun(problem).length % unit, 0);
  for (auto [input, offset] : llvm::zip_equal(problem.inputs, inputOffsets))
    if (problem.hasRuns(input)) {
      applies = applies & eq(offset % unit, 0);
      offset = offset / unit;
    }
}

void Geometry::setLinesPerSlot(int64_t lines) {
  linesPerSlot = lines;
  for (auto [output, offset] :
       llvm::zip_equal(problem.outputs, outputOffsets)) {
    applies = applies & eq(offset % lines, 0);
    if (problem.isStrided && lines > 1)
      applies = applies & output.isDense();
  }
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

void Geometry::requireLoopTrips(Val trips, int64_t merges) const {
  uint64_t perMerge = 0;
  bool isUnbounded = problem.anyReduction([&](const Reduction &r) {
    std::optional<uint64_t> own = r.body ? countConstantTrips(*r.body) : 0;
    perMerge += own.value_or(0);
    return !own;
  });
  if (isUnbounded)
    return plan.requireLoopTrips({});
  plan.requireLoopTrips(trips * (1 + merges * perMerge));
}

/// What is wrong with the reader for the problem, if anything.
static StringRef findMismatch(const Problem &problem, ReaderKind reader) {
  using enum ReaderKind;
  if (problem.scan.has_value() != (reader == ScanRows || reader == ScanColumns))
    return "expected a 'scan_' reader for a scan, and for nothing else";
  if (problem.segments.has_value() !=
      (reader == SegmentRanges || reader == SegmentTables))
    return "expected a 'segment_' reader for segments, and for nothing else";
  return "";
}

template <size_t... Kinds>
static constexpr auto listReaders(std::index_sequence<Kinds...>) {
  return std::array{measure<static_cast<ReaderKind>(Kinds)>...};
}

llvm::Expected<std::unique_ptr<Geometry>> Geometry::get(const Problem &problem,
                                                        ScheduleAttr s) {
  for (auto [name, value, least, most, isPowerOfTwo] : getParameters(s))
    if (value < least || value > most ||
        (isPowerOfTwo && (value & (value - 1)) != 0))
      return llvm::createStringError(llvm::formatv(
          "expected '{0}' to be {1}from {2} to {3}, got {4}", name,
          isPowerOfTwo ? "a power of two " : "", least, most, value));
  if (StringRef mismatch = findMismatch(problem, s.getReader());
      !mismatch.empty())
    return llvm::createStringError(mismatch);
  constexpr auto readers =
      listReaders(std::make_index_sequence<getMaxEnumValForReaderKind() + 1>());
  Problem staged = problem;
  if (s.getOnline() && !staged.goOnline())
    return llvm::createStringError(
        "expected 'online' only for a softmax, or a chain like it");
  std::unique_ptr<Geometry> g =
      readers[llvm::to_underlying(s.getReader())](staged, s);
  for (const Parameter &parameter : getParameters(s))
    g->expect(
        parameter.value == parameter.least ||
            llvm::is_contained(llvm::split(g->takes, ' '), parameter.name),
        "no '" + parameter.name + "' for this reader");
  bool isSplit = s.getMapping() == Mapping::Split;
  g->expect(!isSplit || !s.getParts().empty() || s.getWaits(),
            "'parts' for a split");
  g->expect(isSplit || s.getParts().empty() ||
                problem.getTarget().has(Native::DeviceOrdering),
            "'parts' only in a split, as the target lacks device_ordering");
  g->expect(s.getPieces() ? s.getStrided() : s.getPieceBytes() == 0,
            "'piece_bytes' only with 'pieces', and that only with 'strided'");
  g->expect(s.getStep() == 0 || s.getStrided(), "'step' only with 'strided'");
  // Only the first piece is tested, and the others may start anywhere.
  g->expect(s.getStep() == 0 || !s.getPieces() ||
                (s.getPeels() && llvm::count_if(g->problem.inputs,
                                                [&](const Tensor &input) {
                                                  return g->problem.hasRuns(
                                                      input);
                                                }) == 1),
            "'pieces' with 'step' only if it 'peels' one input");
  g->expect(
      !s.getStops() ||
          (problem.canStop() && !problem.scan && !problem.segments &&
           !s.getParts().empty() && !s.getPieces()),
      "'stops' only with 'parts', for an 'and' or an 'or' of all the elements");
  g->expect((s.getStash() == 0 && s.getCluster() == 1) ||
                (s.getParts().empty() && !s.getPieces()),
            "no 'parts' or 'pieces' with a 'stash' or a 'cluster'");
  g->expect(s.getStash() != 0 ? !g->problem.stashes.empty()
                              : s.getStashWork() == 0,
            "a 'stash' if and only if a later stage has a use for one");
  g->expect(s.getCluster() == 1 || problem.getTarget().has(Native::Clusters),
            "no 'cluster', as the target lacks clusters");
  if (!g->refusal.empty())
    return llvm::createStringError(g->refusal);

  Formulas &formulas = g->formulas;
  formulas.define("groups", g->groups);
  formulas.define("batches", g->batches);
  Val usual = s.getWaits() ? g->batches : g->e.index(s.getCluster());
  g->parts = max(formulas.evaluate(s.getParts(), usual), 1);
  formulas.define("parts", g->parts);
  g->groupsPerWorkgroup =
      max(formulas.evaluate(s.getStrips(), g->e.index(1)), 1);
  g->applies = g->applies & formulas.evaluate(s.getWhen(), g->e.boolean(true));
  formulas.expand(s.getWhy());
  if (!formulas.error.empty())
    return llvm::createStringError(formulas.error);
  return g;
}
