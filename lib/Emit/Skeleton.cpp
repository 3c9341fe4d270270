//===- Skeleton.cpp - The one kernel that every schedule has --------------===//

#include "Emit/Skeleton.h"
#include "Readers/Reader.h"
#include "Support/Bits.h"
#include "Support/Limits.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"

using namespace mlir;
using namespace tile;

namespace {

/// States in scratch memory: a split's partial results, and the two copies that
/// pass from piece to piece. Components of one type share a buffer, as a device
/// binds only a few.
class Storage {
public:
  Storage(const Geometry &largest, ArrayRef<Type> ofParts, Val isShared,
          ArrayRef<Type> ofPieces, Val isCarried);

  /// Where one component of the states starts, in slots.
  struct Plane {
    Value buffer;
    Val start;
  };
  SmallVector<Plane> partials, carried;
  /// From one copy of a carried component to the other.
  Val pitch;
};

class Skeleton {
public:
  /// `largest` differs from `g` where the problem is `piece`'s.
  Skeleton(const Geometry &g, const Geometry &largest, const Piece *piece)
      : g(g), largest(largest), piece(piece), problem(g.problem), plan(g.plan) {
  }
  void build();

private:
  using Body = function_ref<void(Emitter &, Val group, Val part)>;
  KernelOp dispatch(Val parts, Body body);
  void run(const ReaderTask &task, function_ref<void(Reader &)> body) const;
  void store(const Reader &reader, unsigned output, const Lines &lines,
             Val result) const;
  State load(ArrayRef<Storage::Plane> planes, Val index) const;
  void runStages(Emitter &e, Val group);
  void carry(const ReaderTask &task, const Combiner &carrier,
             const Storage &storage, const Lines &lines, State state,
             function_ref<void(const State &)> finish);
  void runAlone(const Stage &stage);

  const Geometry &g, &largest;
  const Piece *piece;
  const Problem &problem;
  PlanBuilder &plan;
};

} // namespace

Storage::Storage(const Geometry &largest, ArrayRef<Type> ofParts, Val isShared,
                 ArrayRef<Type> ofPieces, Val isCarried) {
  Val slots = largest.groups * largest.slots;
  Val perPlane = select(isShared, slots * largest.parts, 0);
  pitch = select(isCarried, slots, 0);
  auto getStart = [&](Type type, ArrayRef<Type> parts, ArrayRef<Type> pieces) {
    return perPlane * llvm::count(parts, type) +
           pitch * (2 * llvm::count(pieces, type));
  };
  DenseMap<Type, Value> buffers;
  for (Type type : llvm::concat<const Type>(ofParts, ofPieces)) {
    if (buffers.contains(type))
      continue;
    Tensor all = largest.plan.allocate(type, getStart(type, ofParts, ofPieces) *
                                                 largest.linesPerSlot);
    largest.plan.requireIndexable(all.span, largest.indexBits);
    buffers[type] = all.buffer;
  }
  for (auto [i, type] : llvm::enumerate(ofParts))
    partials.push_back(
        {buffers[type], getStart(type, ofParts.take_front(i), {})});
  for (auto [i, type] : llvm::enumerate(ofPieces))
    carried.push_back(
        {buffers[type], getStart(type, ofParts, ofPieces.take_front(i))});
}

State Skeleton::load(ArrayRef<Storage::Plane> planes, Val index) const {
  return llvm::map_to_vector<4>(planes, [&](const Storage::Plane &plane) {
    return gather(plane.buffer, index + plane.start, {}, g.linesPerSlot);
  });
}

static void save(ArrayRef<Storage::Plane> planes, Val index, Val mask,
                 const State &state) {
  for (auto [plane, value] : llvm::zip_equal(planes, state))
    ScatterOp::create(index.getEmitter(), value, plane.buffer,
                      index + plane.start, mask);
}

/// Neighbouring workgroups read neighbouring memory.
KernelOp Skeleton::dispatch(Val parts, Body body) {
  Val takers = ceilDiv(g.groups, g.groupsPerWorkgroup);
  KernelOp kernel = plan.addDispatch(takers * parts, [&](Emitter &e, Val id) {
    Val taker = parts.is(1) ? id : e.index(0),
        part = parts.is(1) ? e.index(0) : id;
    if (!takers.is(1) && !parts.is(1)) {
      Val inner = g.isAcross ? max(takers, 1) : parts;
      taker = id / inner;
      part = id - taker * inner;
      if (g.isAcross)
        std::swap(taker, part);
    }
    Val first = taker * g.groupsPerWorkgroup;
    Val count = g.groupsPerWorkgroup.is(1) || g.groups.is(1)
                    ? e.index(1)
                    : min(g.groups - first, g.groupsPerWorkgroup);
    e.loop(e.index(0), count, 1, [&](Val i) { body(e, first + i, part); });
  });
  kernel.setWorkgroupSize(g.schedule.getThreads());
  kernel.setIndexBits(g.indexBits);
  return kernel;
}

/// A draft is right but where it is NaN.
void Skeleton::run(const ReaderTask &task,
                   function_ref<void(Reader &)> body) const {
  std::unique_ptr<Reader> reader = g.createReader(task);
  auto isOpen = [&](const Lines &lines) {
    return isNaN(gather(problem.outputs[0].buffer,
                        reader->locateOutput(0, lines), lines.mask,
                        lines.unit));
  };
  task.e.when(problem.isRedone ? reader->any(isOpen) : Val(),
              [&] { body(*reader); });
}

void Skeleton::store(const Reader &reader, unsigned output, const Lines &lines,
                     Val result) const {
  ScatterOp::create(result.getEmitter(), result, problem.outputs[output].buffer,
                    reader.locateOutput(output, lines), lines.mask);
}

/// Results that can be held are stored last, as a store would keep one stage's
/// loads from serving the next.
void Skeleton::runStages(Emitter &e, Val group) {
  DenseMap<Value, Val> held;
  SmallVector<std::pair<unsigned, Lines>> waiting;
  for (const Stage &stage : problem.stages) {
    std::unique_ptr<Combiner> combiner =
        problem.getCombiner(stage, g.positionBits);
    run({e, g, stage, *combiner, group, held}, [&](Reader &reader) {
      reader.readWhole([&](const Lines &lines, const State &state) {
        for (auto [output, result] :
             llvm::zip(stage.outputs, reader.finish(lines, state))) {
          if (!g.holdsResults || !problem.isChain()) {
            store(reader, output, lines, result);
            continue;
          }
          held[problem.outputs[output].buffer] = result;
          waiting.emplace_back(output, lines);
        }
      });
      for (auto [output, lines] : waiting)
        if (Value buffer = problem.outputs[output].buffer;
            &stage == &problem.stages.back() &&
            !problem.ownBuffers.contains(buffer))
          store(reader, output, lines, held.at(buffer));
    });
  }
}

/// Merges the earlier pieces' state, and finishes it after the last. A piece
/// reads one copy of the carried states, and writes the other.
void Skeleton::carry(const ReaderTask &task, const Combiner &carrier,
                     const Storage &storage, const Lines &lines, State state,
                     function_ref<void(const State &)> finish) {
  Emitter &e = task.e;
  Val count = piece->all.countPerLine;
  if (carrier.needsLevels())
    plan.requireLimit(count <= kLevelLength,
                      {"a sum would take {} pieces, beyond the limit of {}",
                       {count, count.like(kLevelLength)}});
  state = carrier.mapPosition(state, [&](Val position) {
    return piece->locate(position, carrier.getPositionType());
  });
  auto locate = [&](Val copy) {
    return lines.places + (task.group * g.slots + copy % 2 * storage.pitch);
  };
  state = e.when(
      piece->number > 0,
      [&] {
        return carrier.merge(load(storage.carried, locate(piece->number)),
                             state);
      },
      state);
  Val next = piece->number + 1;
  e.when(next < count,
         [&] { save(storage.carried, locate(next), lines.slotMask, state); });
  e.when(eq(next, count), [&] { finish(state); });
}

/// With dispatches of its own.
void Skeleton::runAlone(const Stage &stage) {
  std::unique_ptr<Combiner> combiner =
      problem.getCombiner(stage, g.positionBits);
  bool isSplit = !g.parts.is(1) && !stage.outputs.empty();
  bool isCarried =
      piece && !piece->all.countPerLine.is(1) && !stage.outputs.empty();
  std::unique_ptr<Combiner> carrier = problem.getCombiner(
      stage, isCarried && !(piece->all.whole.length <= kMaxCount32).is(1)
                 ? countPositionBits(stage.reductions, plan.getTarget())
                 : g.positionBits);
  Val always = g.e.boolean(true);
  Val isShared =
      g.schedule.getMapping() == Mapping::Split ? always : g.parts > 1;
  Storage storage(largest, isSplit ? combiner->getTypes() : SmallVector<Type>(),
                  isShared,
                  isCarried ? carrier->getTypes() : SmallVector<Type>(),
                  isCarried ? piece->all.countPerLine > 1 : always);
  DenseMap<Value, Val> held;

  auto conclude = [&](const ReaderTask &task, Reader &reader,
                      const Reader::Totals &totals) {
    reader.visit(totals, [&](const Lines &lines, const State &state) {
      auto finish = [&](const State &total) {
        for (auto [output, result] :
             llvm::zip_equal(stage.outputs, reader.finish(lines, total)))
          store(reader, output, lines, result);
      };
      isCarried ? carry(task, *carrier, storage, lines, state, finish)
                : finish(state);
    });
  };
  // Partial results are groups x parts x slots, with no ragged end.
  auto locate = [&](Val group, Val part, Val places) {
    return (part + group * g.parts) * g.slots + places;
  };
  auto mergeParts = [&](Reader &reader, Val group) {
    return reader.readPartials([&](Val part, Val places) {
      return load(storage.partials, locate(group, part, places));
    });
  };
  bool isOneLaunch = plan.getTarget().has(Native::DeviceOrdering);
  dispatch(g.parts, [&](Emitter &e, Val group, Val part) {
    ReaderTask task{e, g, stage, *combiner, group, held};
    run(task, [&](Reader &reader) {
      Reader::Totals totals = reader.read(part);
      if (!isSplit)
        return stage.outputs.empty() ? void() : conclude(task, reader, totals);
      auto arrive = [&]() -> Vals {
        reader.visit(totals, [&](const Lines &lines, const State &state) {
          save(storage.partials, locate(group, part, lines.places),
               lines.slotMask, state);
        });
        if (!isOneLaunch)
          return {e.boolean(false)};
        Tensor tickets =
            plan.allocate(e.getI32Type(), select(isShared, largest.groups, 0),
                          /*zeroed=*/true);
        return {e.emit<TicketOp>(tickets.buffer, group, g.parts)};
      };
      e.when(e.when(isShared, arrive, e.boolean(true))[0], [&] {
        conclude(
            task, reader,
            e.when(
                isShared, [&] { return mergeParts(reader, group); }, totals));
      });
    });
  });
  if (isSplit && !isOneLaunch)
    dispatch(g.e.index(1), [&](Emitter &e, Val group, Val) {
      ReaderTask task{e, g, stage, *combiner, group, held};
      run(task, [&](Reader &reader) {
        conclude(task, reader, mergeParts(reader, group));
      });
    });
}

void Skeleton::build() {
  if (piece || !g.parts.is(1)) {
    for (const Stage &stage : problem.stages)
      if (piece)
        plan.addRepeat(piece->all.count, [&] { runAlone(stage); });
      else
        runAlone(stage);
    return;
  }
  KernelOp kernel = dispatch(
      g.parts, [&](Emitter &e, Val group, Val) { runStages(e, group); });
  if (problem.isChain() && g.holdsResults) {
    IRRewriter rewriter(kernel);
    DominanceInfo dominance(kernel);
    eliminateCommonSubExpressions(rewriter, dominance, kernel);
  }
}

static void requireLimits(const Geometry &g) {
  const Problem &problem = g.problem;
  Val largest = max(problem.numLines, problem.length);
  auto include = [&](const Tensor &tensor) {
    largest = max(largest, tensor.span);
    for (const Tensor::Base &base : tensor.bases)
      largest = max(largest, g.plan.product(base.sizes));
  };
  llvm::for_each(llvm::concat<const Tensor>(problem.inputs, problem.outputs),
                 include);
  for (const Stage &stage : problem.stages)
    llvm::for_each(stage.lateInputs, include);
  g.plan.requireIndexable(select(problem.numLines > 0, largest, 0),
                          g.indexBits);
  Val trips = ceilDiv(g.batches, g.parts);
  g.plan.requireLimit(trips <= kMaxBatches,
                      {"a thread would make {} loop trips, beyond the limit of "
                       "10^9; another schedule shares them out",
                       {trips}});
  g.requireLoopTrips();
}

void tile::addKernels(const Geometry &geometry, const Pieces *pieces) {
  requireLimits(geometry);
  if (!pieces)
    return Skeleton(geometry, geometry, nullptr).build();
  Piece piece = pieces->cut(geometry.plan.query(Query::Iteration));
  std::unique_ptr<Geometry> current =
      llvm::cantFail(Geometry::get(piece.problem, geometry.schedule));
  current->parts = geometry.parts;
  Skeleton(*current, geometry, &piece).build();
}
