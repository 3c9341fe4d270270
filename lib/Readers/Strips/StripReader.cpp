//===- StripReader.cpp - Readers for a workgroup of one thread ------------===//

#include "Readers/Strips/StripReader.h"
#include "Support/Limits.h"

using namespace mlir;
using namespace tile;

StripGeometry::StripGeometry(const Problem &given, ScheduleAttr s,
                             const Twine &takes, Arrangement how)
    : Geometry(given, s,
               "strided step streams direct capacity load_ahead store_ahead "
               "strip strips parts drafts stash stash_work " +
                   takes,
               how, /*unit=*/1),
      across(kept.takeInner(e)), along(reduced.takeInner(e)),
      layers(plan.product(reduced.sizes)), batchesPerLayer(e.index(1)),
      folds(e.index(1)) {
  expect(!problem.getTarget().hasThreads(),
         "no 'strip_' reader for the back end " +
             problem.getTarget().getBackend());
  expect(s.getCapacity() > 0, "a 'capacity'");
  // A strip's lines are one thread's, so its parts are the neighbours.
  isAcross = false;
  if (positionBits < 64)
    applies = applies & (problem.length <= llvm::maxIntN(positionBits));
  formulas.define("across", across.size);
  formulas.define("along", along.size);
  formulas.define("layers", layers);
}

void StripGeometry::cutStrips(int64_t unit) {
  int64_t vector = schedule.getVector(),
          most = std::max<int64_t>(schedule.getCapacity(), 1);
  std::optional<int64_t> count = batches.getConstant();
  expect(
      !schedule.getDirect() || (count > 0 && count <= kLevelLength &&
                                folds.is(1) && schedule.getParts().empty()),
      "'direct' only with a static 1 to 1000 batches, and no folds or parts");
  expect(!schedule.getDirect() || !schedule.getDrafts(),
         "no 'drafts' with 'direct'");
  width = max(formulas.evaluate(schedule.getStrip(), e.index(most)), 1);
  // The states of a lone batch go straight to the results.
  if (!schedule.getDirect() || count != 1)
    width = min(width, most);
  Val even = ceilDiv(across.size, max(ceilDiv(across.size, width), 1));
  width = max(min(ceilDiv(even, unit) * unit, across.size), 1);
  stripsPerRun = ceilDiv(across.size, width);
  groups = plan.product(kept.sizes) * stripsPerRun;
  slots = ceilDiv(width, vector) * vector;
  capacity = llvm::alignTo((width * folds).getConstant().value_or(most + unit) +
                               std::max(step, vector),
                           vector);
  formulas.define("strip", width);
}

void StripGeometry::placeStashes(bool isAcross, int64_t unit) {
  if (schedule.getStash() == 0)
    return;
  expect(reduced.sizes.empty(), "a 'stash' only for one run of reduced axes");
  // A row's last vector overlaps the one before, so none is replaced in place.
  problem.planStashes(schedule.getStashWork(), /*takesLoads=*/false,
                      /*isInPlace=*/false);
  Val pitch = ceilDiv(isAcross ? width : along.size, unit) * unit;
  if (schedule.getReader() == ReaderKind::StripShortRows)
    pitch = e.index(unit);
  across.strides.push_back(isAcross ? e.index(1) : pitch);
  along.strides.push_back(isAcross ? pitch : e.index(1));
  for (Axes *axes : {&kept, &reduced})
    axes->strides.emplace_back(axes->sizes.size(), e.index(0));
  inputOffsets.push_back(e.index(0));
  requireStash(pitch * (isAcross ? along.size : ceilDiv(width, step) * step));
}

StripReader::StripReader(const ReaderTask &task)
    : Reader(task), g(static_cast<const StripGeometry &>(task.geometry)),
      vector(s.getVector()), width(g.width), linesAtOnce(vector) {
  if (problem.isChain() && s.getReader() == ReaderKind::StripRows)
    linesAtOnce =
        std::min(vector, problem.getTarget().getVectorBytes() / int64_t{4});
  Val run = g.kept.sizes.empty() ? e.index(0) : group / max(g.stripsPerRun, 1);
  Val first = g.stripsPerRun.is(1) ? e.index(0)
                                   : (group - run * g.stripsPerRun) * g.width;
  if (!(g.across.size % g.width).is(0))
    width = min(g.across.size - first, g.width);
  for (auto [start, offset, stride] :
       llvm::zip_equal(g.kept.locate(run), g.inputOffsets, g.across.strides))
    starts.push_back(start + offset + first * stride);
  if (!problem.stashes.empty())
    starts.back() = e.index(0);
  firstLine = run * g.across.size + first;
  for (auto [start, offset] :
       llvm::zip_equal(g.written.locate(firstLine), g.outputOffsets))
    outputStarts.push_back(start + offset);
}

//===----------------------------------------------------------------------===//
// Loads
//===----------------------------------------------------------------------===//

Vals StripReader::locateLayer(Val layer) const {
  Vals indices = g.reduced.locate(layer);
  for (auto [index, start] : llvm::zip_equal(indices, starts))
    index = index + start;
  return indices;
}

Vals StripReader::locate(const Vals &starts, Val acrossSteps,
                         Val alongSteps) const {
  Vals indices;
  for (auto [start, across, along] :
       llvm::zip_equal(starts, g.across.strides, g.along.strides))
    indices.push_back(acrossSteps * across + alongSteps * along + start);
  return indices;
}

/// Reading beyond what is wanted, up to a tensor's end, needs no mask.
Vals StripReader::loadTiles(const Vals &indices, Val isWanted,
                            const Vals &steps) const {
  auto getMask = [&](size_t i) {
    if (i == problem.inputs.size())
      return Val();
    if (!g.readsBeyond())
      return steps[i].is(0) ? Val() : isWanted;
    return isWanted ? indices[i] < problem.inputs[i].span : Val();
  };
  return produce(load(indices, 1, getMask, isWanted));
}

/// Spare lanes are merged too, and a region's loop may never end on them.
State StripReader::keepWanted(const Combiner &own, State state,
                              Val isWanted) const {
  bool hasRegion = llvm::any_of(
      stage.reductions, [](const Reduction &r) { return bool(r.identities); });
  return hasRegion ? keepWhere(own, isWanted, std::move(state)) : state;
}

void StripReader::lookAhead(const Vals &indices, int64_t count) const {
  const Stage &first = problem.stages.front(), &last = problem.stages.back();
  count *= std::max<int64_t>(s.getStep(), 1);
  bool isChained = problem.isChain() && g.parts.is(1);
  const Stage *previous = &last - isChained;
  previous -= isChained && !previous->doubts.empty();
  for (auto [i, input] : llvm::enumerate(problem.inputs)) {
    Val index = indices[i];
    if (s.getLoadAhead() == 0 || !input.buffer || !input.isFull())
      continue;
    if (((!isChained || &stage == &first) &&
         llvm::is_contained(stage.sources, i)) ||
        llvm::is_contained(stage.destinations, i))
      prefetch(input.buffer, index, count, s.getLoadAhead());
    // Later stages read from the cache, so meanwhile memory can serve the
    // stages that come next.
    if (isChained && &stage == previous &&
        llvm::is_contained(last.destinations, i))
      prefetch(input.buffer, index, count, 0);
    if (isChained && &stage == &last && llvm::is_contained(first.sources, i))
      prefetch(input.buffer, index + g.width * g.across.strides[i], count, 0);
  }
}

static Vals flatten(ArrayRef<State> states) {
  Vals flat;
  for (const State &state : states)
    flat.append(state);
  return flat;
}

static StripReader::States split(ArrayRef<Val> flat, StripReader::States like) {
  for (State &state : like)
    for (Val &value : state)
      value = flat.consume_front();
  return like;
}

StripReader::States
StripReader::loop(Val begin, Val end, int64_t step, const States &initial,
                  function_ref<States(Val, const States &)> body) const {
  auto flatBody = [&](Val i, const Vals &flat) {
    return flatten(body(i, split(flat, initial)));
  };
  return split(e.loop(begin, end, step, flatten(initial), flatBody), initial);
}

StripReader::States StripReader::when(Val condition, const States &otherwise,
                                      function_ref<States()> body) const {
  return split(
      e.when(condition, flatten(otherwise), [&] { return flatten(body()); }),
      otherwise);
}

//===----------------------------------------------------------------------===//
// States
//===----------------------------------------------------------------------===//

void StripReader::allocate(int64_t levels) {
  if (!buffers.empty())
    return;
  for (Type type : combiner.getTypes())
    buffers.push_back(
        e.emit<memref::AllocaOp>(MemRefType::get(levels * g.capacity, type)));
}

void StripReader::readBatch(Val number, BatchSink sink) {
  Val layer =
      g.reduced.sizes.empty() ? e.index(0) : number / max(g.batchesPerLayer, 1);
  readBatch(layer,
            g.batchesPerLayer.is(1) ? e.index(0)
                                    : number - layer * g.batchesPerLayer,
            sink);
}

/// A short loop, which is most of them, stays in the one strip.
Reader::Totals
StripReader::addApart(const Totals &totals, int64_t level, Val areNeutral,
                      function_ref<Totals(const Totals &)> fill) {
  Totals fresh{select(areNeutral, totals[0], level * g.capacity)};
  Val count = select(areNeutral, 0, width * g.folds);
  getStrip(fresh).clear(count);
  getStrip(totals).merge(getStrip(fill(fresh)), count);
  return totals;
}

/// The whole strip is read again, in place, if any line's draft isn't right.
Reader::Totals StripReader::read(Val part) {
  std::unique_ptr<Combiner> draft = getDraft();
  if (!draft || draft->getTypes() != combiner.getTypes())
    return readLines(part);
  std::unique_ptr<Reader> other =
      g.createReader({e, g, stage, *draft, group, held});
  auto &drafter = static_cast<StripReader &>(*other);
  Totals totals = drafter.readLines(part);
  buffers = drafter.buffers;
  Val isWrong = any([&](const Lines &lines) {
    State state = getStrip(totals).load(lines.places, vector);
    Val isRight = draft->prove(state);
    getStrip(totals).store(lines.places, state);
    return lines.mask & (isRight ^ 1);
  });
  e.when(isWrong, [&] { readLines(part); });
  return totals;
}

Reader::Totals StripReader::readLines(Val part) {
  Val share = ceilDiv(g.batches, g.parts), begin = part * share;
  Val end = g.parts.is(1) ? g.batches : min(begin + share, g.batches);
  Totals totals{e.index(0)};
  if (stage.reductions.empty()) {
    e.loop(begin, end, 1,
           [&](Val batch) { readBatch(batch, [](Val, const State &) {}); });
    return totals;
  }
  int64_t levels = countLevels(share.getConstant());
  allocate(levels);
  getStrip(totals).clear(width * g.folds);
  accumulate(begin, end, levels, totals, [&](const Totals &sum, Val batch) {
    Val isOpen;
    if (s.getStops())
      isOpen = anyOf(ne(getStrip(sum).load(e.index(0), 1)[0],
                        combiner.getSettled().getInt()));
    e.when(isOpen, [&] {
      readBatch(batch, [&](Val place, const State &state) {
        getStrip(sum).merge(place, state);
      });
    });
    return sum;
  });
  getStrip(totals).fold(g.folds, width, g.capacity);
  return totals;
}

/// With `direct`, the first batch fills the strip, and the last gives the
/// results, so that writing them overlaps reading.
void StripReader::readWhole(Sink sink) {
  if (!s.getDirect() || stage.outputs.empty())
    return Reader::readWhole(sink);
  if (!g.batches.is(1))
    allocate(1);
  Strip strip = getStrip({e.index(0)});
  e.loop(e.index(0), g.batches, 1, [&](Val batch) {
    readBatch(batch, [&](Val place, State state) {
      state = e.when(batch > 0, state, [&] {
        return combiner.merge(strip.load(place, state[0].getShape()[0]), state);
      });
      e.when(batch < g.batches - 1, [&] { strip.store(place, state); });
      e.when(eq(batch, g.batches - 1), [&] { giveLines(place, state, sink); });
    });
  });
}

Reader::Totals StripReader::readPartials(LoadPartial loadPartial) {
  allocate(1);
  Totals totals{e.index(0)};
  getStrip(totals).clear(width);
  e.loop(e.index(0), g.parts, 1, [&](Val part) {
    e.loop(e.index(0), width, vector, [&](Val place) {
      getStrip(totals).merge(place,
                             loadPartial(part, getLines(place, vector).places));
    });
  });
  return totals;
}

//===----------------------------------------------------------------------===//
// Results
//===----------------------------------------------------------------------===//

Lines StripReader::getLines(Val place, int64_t count) const {
  Val places = e.iota(count, 0) + place;
  return {firstLine, places, 1, places < width};
}

void StripReader::giveLines(Val place, const State &state, Sink sink) const {
  int64_t count = state[0].getShape()[0];
  for (unsigned i : stage.outputs)
    if (s.getStoreAhead() != 0)
      prefetch(problem.outputs[i].buffer, outputStarts[i] + place, count,
               s.getStoreAhead());
  sink(getLines(place, count), state);
}

void StripReader::visit(const Totals &totals, Sink sink) {
  e.loop(e.index(0), width, linesAtOnce, [&](Val place) {
    giveLines(place, getStrip(totals).load(place, linesAtOnce), sink);
  });
}

Val StripReader::any(function_ref<Val(const Lines &)> test) {
  Val none = e.integer(RankedTensorType::get(vector, e.getI32Type()), 0);
  return anyOf(e.loop(
      e.index(0), width, vector, none, [&](Val place, const Vals &found) {
        return Vals{found[0] |
                    test(getLines(place, vector)).sext(e.getI32Type())};
      })[0]);
}

/// A strip lies along one axis, so this needs no division.
Val StripReader::locateOutput(unsigned output, const Lines &lines) const {
  const Vals &strides = g.written.strides[output];
  return (strides.empty() ? lines.places : lines.places * strides.back()) +
         outputStarts[output];
}
