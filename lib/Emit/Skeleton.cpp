//===- Skeleton.cpp - The one kernel that every schedule has --------------===//

#include "Emit/Skeleton.h"
#include "Emit/Dispatches.h"
#include "Emit/Scans.h"
#include "Emit/Segments/Segments.h"
#include "Emit/StateMemory.h"
#include "Readers/Reader.h"
#include "Support/Bits.h"
#include "Support/Limits.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"

#include <deque>

using namespace mlir;
using namespace tile;

namespace {

/// Results that stay in tiles are stored last, as a store would keep one
/// stage's loads from serving the next.
struct Progress : Held {
  SmallVector<std::pair<unsigned, Lines>> unstored;
};

/// One stage's share of the kernels.
class Skeleton {
public:
  /// `largest` differs from `g` where the problem is `piece`'s.
  Skeleton(const Stage &stage, const Geometry &g, const Geometry &largest,
           const Piece *piece);
  /// With a null `part`, it only merges the partial results.
  void write(Emitter &e, Val group, Val part, Progress &held);
  bool needsSecondDispatch() const {
    return isSplit && !hasTickets && !isCluster;
  }

private:
  void allocate(const Geometry &largest);
  void readPart(Reader &reader, Val group, Val part, Reader::Sink sink);
  Val addToSettled(Emitter &e, Val count) const {
    return e.emit<ClaimOp>(count, counters, g.groups);
  }
  void redo(Emitter &e, Reader &reader, Held *held, function_ref<void()> read);
  void carry(Val group, const Lines &lines, State state,
             function_ref<void(const State &)> finish);

  const Stage &stage;
  const Geometry &g;
  const Problem &problem;
  const Piece *piece;
  bool isSplit, isCluster, isCarried;
  /// Whether a launch has partial results at all.
  Val isShared;
  std::unique_ptr<Combiner> combiner, carrier;
  StateMemory memory;
  /// A split's partial results, and the two copies that pass from piece to
  /// piece.
  Planes partials, carried;
  Val pitch;
  /// For each group, the parts that have finished. With `stops`, one more
  /// counts those that have settled the result.
  Value counters;
  bool hasTickets, stops;
};

} // namespace

Skeleton::Skeleton(const Stage &stage, const Geometry &g,
                   const Geometry &largest, const Piece *piece)
    : stage(stage), g(g), problem(g.problem), piece(piece),
      isSplit(!g.parts.is(1) && !stage.outputs.empty()),
      isCluster(g.schedule.getCluster() > 1),
      isCarried(piece && !piece->all.countPerLine.is(1) &&
                !stage.outputs.empty()),
      isShared(g.schedule.getMapping() == Mapping::Split ? g.e.boolean(true)
                                                         : g.parts > 1),
      combiner(problem.getCombiner(stage, g.positionBits)), memory(g.plan),
      hasTickets(isSplit && !isCluster &&
                 problem.getTarget().has(Native::DeviceOrdering)),
      stops(isSplit && g.schedule.getStops()) {
  TargetAttr target = problem.getTarget();
  bool isLong = isCarried && !(piece->all.whole.length <= kMaxCount32).is(1);
  carrier = problem.getCombiner(
      stage,
      isLong ? countPositionBits(stage.reductions, target) : g.positionBits);
  allocate(largest);
  if (hasTickets || stops)
    counters = g.plan
                   .allocate(g.e.getI32Type(),
                             select(isShared, largest.groups + stops, 0),
                             /*zeroed=*/true)
                   .buffer;
}

void Skeleton::allocate(const Geometry &largest) {
  Val slots = largest.groups * largest.slots;
  pitch = isCarried ? select(piece->all.countPerLine > 1, slots, 0) : slots;
  if (isSplit)
    partials =
        memory.reserve(combiner->getTypes(),
                       select(isShared, slots * g.parts, 0), g.linesPerSlot);
  if (isCarried)
    carried = memory.reserve(carrier->getTypes(), pitch * 2, g.linesPerSlot);
  memory.allocate(g.indexBits);
}

/// Partial results are groups x parts x slots, with no ragged end. In a cluster
/// every part merges them, and elsewhere the last to finish.
void Skeleton::readPart(Reader &reader, Val group, Val part,
                        Reader::Sink sink) {
  Emitter &e = group.getEmitter();
  auto locate = [&](Val which, Val places) {
    return (which + group * g.parts) * g.slots + places;
  };
  auto merge = [&] {
    if (stops)
      addToSettled(e, 0 - addToSettled(e, e.i32(0)));
    return reader.readPartials([&](Val which, Val places) {
      return partials.load(locate(which, places));
    });
  };
  if (!part)
    return reader.visit(merge(), sink);
  // The part after the last has no elements.
  Val source = part;
  if (stops)
    source = e.when(isShared, part, [&]() -> Vals {
      return {select(eq(addToSettled(e, e.i32(0)), 0), part, g.parts)};
    })[0];
  Reader::Totals totals = reader.read(source);
  if (!isSplit)
    return;
  Vals isLast = e.when(isShared, e.boolean(true), [&]() -> Vals {
    reader.visit(totals, [&](const Lines &lines, const State &state) {
      partials.save(locate(part, lines.places), lines.slotMask, state);
      if (stops) {
        Val isSettled =
            eq(state[0], combiner->getSettled().getInt()) & eq(lines.places, 0);
        e.when(anyOf(isSettled), [&] { addToSettled(e, e.i32(1)); });
      }
    });
    if (isCluster)
      ClusterBarrierOp::create(e, g.schedule.getCluster());
    return {hasTickets ? e.emit<TicketOp>(counters, group, g.parts)
                       : e.boolean(isCluster)};
  });
  e.when(isLast[0],
         [&] { reader.visit(e.when(isShared, totals, merge), sink); });
}

/// Merges the earlier pieces' state, and finishes it after the last. A piece
/// reads one copy of the carried states, and writes the other.
void Skeleton::carry(Val group, const Lines &lines, State state,
                     function_ref<void(const State &)> finish) {
  Emitter &e = group.getEmitter();
  Val number = piece->number, count = piece->all.countPerLine;
  auto locate = [&](Val copy) {
    return lines.places + (group * g.slots + copy % 2 * pitch);
  };
  state = carrier->mapPosition(state, [&](Val position) {
    return piece->locate(position, carrier->getPositionType());
  });
  state = e.when(number > 0, state, [&] {
    return carrier->merge(carried.load(locate(number)), state);
  });
  e.when(number + 1 < count,
         [&] { carried.save(locate(number + 1), lines.slotMask, state); });
  e.when(eq(number + 1, count), [&] { finish(state); });
}

/// Runs `read` if any of the group's lines is in doubt. `held` is null if the
/// results are in memory.
void Skeleton::redo(Emitter &e, Reader &reader, Held *held,
                    function_ref<void()> read) {
  auto getBuffer = [&](unsigned output) {
    return problem.outputs[output].buffer;
  };
  auto isOpen = [&](function_ref<Val(unsigned)> getResult) {
    Vals flags = llvm::map_to_vector<4>(stage.doubts, [&](unsigned output) {
      return isNaN(getResult(output));
    });
    return combinePairwise<Val>(flags, [](Val a, Val b) { return a | b; });
  };
  if (!held)
    return e.when(reader.any([&](const Lines &lines) {
      return isOpen([&](unsigned output) {
        return gather(getBuffer(output), reader.locateOutput(output, lines),
                      lines.mask, lines.unit);
      });
    }),
                  read);
  auto getTile = [&](unsigned output) {
    return held->tiles.at(getBuffer(output));
  };
  auto getTiles = [&] {
    return llvm::map_to_vector<4>(stage.outputs, getTile);
  };
  Vals mended = e.when(anyOf(isOpen(getTile)), getTiles(), [&] {
    read();
    return getTiles();
  });
  for (auto [output, tile] : llvm::zip_equal(stage.outputs, mended))
    held->tiles[getBuffer(output)] = tile;
}

void Skeleton::write(Emitter &e, Val group, Val part, Progress &held) {
  std::unique_ptr<Reader> reader =
      g.createReader({e, g, stage, *combiner, group, held});
  auto store = [&](unsigned output, const Lines &lines, Val result) {
    scatter(result, problem.outputs[output].buffer,
            reader->locateOutput(output, lines), lines.mask);
  };
  bool holds = g.holdsResults && problem.isChain() &&
               (g.parts.is(1) || isCluster) && !piece;
  auto conclude = [&](const Lines &lines, const State &state) {
    auto finish = [&](const State &total) {
      for (auto [output, result] :
           llvm::zip(stage.outputs, reader->finish(lines, total))) {
        Value buffer = problem.outputs[output].buffer;
        holds ? void(held.tiles[buffer] = result)
              : store(output, lines, result);
        if (holds && stage.doubts.empty() &&
            !problem.ownBuffers.contains(buffer))
          held.unstored.emplace_back(output, lines);
      }
    };
    isCarried ? carry(group, lines, state, finish) : finish(state);
  };
  auto read = [&] {
    g.parts.is(1) ? reader->readWhole(conclude)
                  : readPart(*reader, group, part, conclude);
  };
  if (stage.doubts.empty())
    read();
  else
    redo(e, *reader, holds ? &held : nullptr, read);
  if (&stage == &problem.stages.back() && !held.unstored.empty())
    e.when(eq(part, 0), [&] {
      for (auto [output, lines] : held.unstored)
        store(output, lines, held.tiles.at(problem.outputs[output].buffer));
    });
}

static void dispatch(const Geometry &g, ArrayRef<Skeleton *> stages,
                     bool onlyMerges) {
  KernelOp kernel = dispatchGroups(
      g, onlyMerges ? g.e.index(1) : g.parts,
      [&](Emitter &e, Val group, Val part) {
        Progress held;
        for (Type type : g.problem.stashes)
          held.stashes.push_back(e.emit<memref::AllocaOp>(
              MemRefType::get(g.schedule.getStash(), type)));
        for (Skeleton *stage : stages)
          stage->write(e, group, onlyMerges ? Val() : part, held);
      });
  if (stages.size() > 1 && g.holdsResults) {
    IRRewriter rewriter(kernel);
    DominanceInfo dominance(kernel);
    eliminateCommonSubExpressions(rewriter, dominance, kernel);
  }
}

/// With parts or pieces, a stage must wait for other workgroups, and so it has
/// dispatches of its own. Only a cluster can wait within one.
static void addDispatches(const Geometry &g, const Geometry &largest,
                          const Piece *piece) {
  std::deque<Skeleton> stages;
  for (const Stage &stage : g.problem.stages)
    stages.emplace_back(stage, g, largest, piece);
  if (!piece && (g.parts.is(1) || g.schedule.getCluster() > 1))
    return dispatch(g, llvm::to_vector(llvm::make_pointer_range(stages)),
                    /*onlyMerges=*/false);
  for (Skeleton &stage : stages) {
    auto add = [&] {
      dispatch(g, &stage, /*onlyMerges=*/false);
      if (stage.needsSecondDispatch())
        dispatch(g, &stage, /*onlyMerges=*/true);
    };
    piece ? g.plan.addRepeat(piece->all.count, add) : add();
  }
}

void tile::addKernels(const Geometry &g, const Pieces *pieces) {
  Val largest = max(g.problem.numLines, g.problem.length);
  forEachTensor(g.problem, [&](const Tensor &tensor, bool) {
    largest = max(largest, tensor.span);
    for (const Tensor::Base &base : tensor.bases)
      largest = max(largest, g.plan.product(base.sizes));
  });
  g.plan.requireIndexable(select(g.problem.numLines > 0, largest, 0),
                          g.indexBits);
  Val trips = ceilDiv(g.batches, g.parts);
  g.plan.requireLimit(trips <= g.maxTrips,
                      {"a thread would make {} loop trips, beyond the limit of "
                       "{}; another schedule shares them out",
                       {trips, g.e.index(g.maxTrips)}});
  g.requireLoopTrips();
  if (pieces && g.problem.getMost(64, std::mem_fn(&Combiner::needsLevels)))
    g.plan.requireLimit(pieces->countPerLine <= kLevelLength,
                        {"a sum would take {} pieces, beyond the limit of {}",
                         {pieces->countPerLine, g.e.index(kLevelLength)}});
  if (g.problem.segments)
    return addSegmentKernels(static_cast<const WalkGeometry &>(g), pieces);
  auto add = g.problem.scan ? addScanKernels : addDispatches;
  if (!pieces)
    return add(g, g, nullptr);
  Piece piece = pieces->cut(g.plan.query(Query::Iteration));
  auto current = llvm::cantFail(Geometry::get(piece.problem, g.schedule));
  current->parts = g.parts;
  add(*current, g, &piece);
}
