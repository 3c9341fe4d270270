//===- ScanReader.cpp - The prefixes of a batch ---------------------------===//

#include "Readers/Walks/ScanReader.h"
#include "Kinds/Exact/ExactSums.h"
#include "Readers/Strips/StripReader.h"
#include "Support/Bits.h"

using namespace mlir;
using namespace tile;

static StringRef listParameters(const Problem &problem, bool isAcross) {
  if (problem.getTarget().hasThreads())
    return "waits drafts max_length repeats";
  return isAcross ? "waits drafts strips load_ahead strip capacity"
                  : "waits drafts strips load_ahead max_length";
}

ScanGeometry::ScanGeometry(const Problem &given, ScheduleAttr s, bool isAcross)
    : WalkGeometry(given, s, listParameters(given, isAcross), isAcross),
      masksAll(hasThreads || s.getMaxLength() != 0) {
  expect(!s.getWaits() || problem.getTarget().has(Native::Progress),
         "no 'waits', as the target lacks progress");
  expect(!holdsBatch() || (hasThreads && !s.getDrafts()),
         "'parts' with 'waits', on a CPU or with 'drafts'");
  expect(!s.getDrafts() || (getEstimator() && !hasStrips()),
         "'drafts' only with no 'capacity', for one exact sum that is neither "
         "widened nor flushed, on a target with f64 and rounding modes");
  expect(s.getCapacity() % lines == 0 && (hasStrips() || s.getStrip().empty()),
         "a 'capacity' of whole vectors for a 'strip'");
  Val strip = e.index(lines);
  if (hasStrips()) {
    Val most = e.index(s.getCapacity());
    strip = min(formulas.evaluate(s.getStrip(), most), min(most, width));
    strip = ceilDiv(max(strip, 1), lines) * lines;
  }
  cutGroups(strip);
  if (!along.size.getConstant() || along.size.is(0))
    groups = select(along.size > 0, groups, 0);
  int64_t perBatch = lanes * s.getUnroll();
  batches = ceilDiv(along.size, perBatch);
  if (int64_t most = s.getMaxLength()) {
    applies = applies & (problem.length <= most);
    if (most <= perBatch * (isAcross ? 1 : run))
      batches = e.index(1);
  }
}

std::unique_ptr<Combiner> ScanGeometry::getEstimator() const {
  ArrayRef<Reduction> all = problem.stages[0].reductions;
  if (all.size() != 1 || !all[0].isBulky() || all[0].flushToZero ||
      all[0].elementType != all[0].resultType ||
      !canEstimate(problem.getTarget()))
    return nullptr;
  return tile::getEstimator(all[0], problem.getTarget());
}

/// While a part is first read, memory can also fetch where its results go.
void ScanReader::lookAhead(const Unit &unit, bool isFirstOfTwo) const {
  auto fetch = [&](unsigned input, int64_t distance) {
    const Tensor &tensor = problem.inputs[input];
    if (s.getLoadAhead() != 0 && tensor.buffer && tensor.isFull())
      prefetch(tensor.buffer,
               e.emit<tensor::ExtractOp>(unit.indices[input],
                                         ValueRange{e.index(0)}),
               s.getVector(), distance);
  };
  bool goesBack = problem.scan->isReversed && !g.isAcross;
  int64_t distance = goesBack ? -s.getLoadAhead() : s.getLoadAhead();
  for (unsigned source : stage.sources)
    fetch(source, distance);
  for (unsigned destination : stage.scanned)
    fetch(destination, isFirstOfTwo ? 0 : distance);
}

/// A GPU's threads go backwards through a reversed line. A CPU's vectors do,
/// but each has its elements in the order of memory.
SmallVector<ScanReader::Unit, 0>
ScanReader::readUnits(const Span &span, bool isFirstOfTwo) const {
  bool isReversed = problem.scan->isReversed;
  Val items = e(Value(g.along.size)), lane = getCoordinate(g.innerAxis);
  int64_t inner = g.innerAxis ? g.shape[*g.innerAxis] : 1;
  bool isFull = span.isFull || (g.along.size % (g.lanes * span.steps)).is(0);
  Val first = getCoordinate(g.outerAxis) * (span.steps * inner) +
              span.firstStep * g.lanes;
  SmallVector<Unit, 0> units(span.steps);
  Vals isInside(span.steps), counts(span.steps);
  for (auto [i, unit] : llvm::enumerate(units)) {
    Val item = first + i * inner;
    if (g.hasThreads) {
      item = item + lane;
      // A piece may have fewer batches than parts.
      if (!isFull || s.getPieces()) {
        isInside[i] = item < items;
        item = min(item, items - 1);
      }
      unit.positions = isReversed ? items - 1 - item : item;
    } else {
      Val end = isReversed ? items - item : items, start = item;
      if (isReversed)
        start = isFull ? end - inner : max(end - inner, 0);
      unit.positions = lane + start;
      if (!isFull && g.innerAxis) {
        isInside[i] = unit.positions < end;
        counts[i] = end - start;
      }
    }
    unit.isWanted = both(isInside[i], getColumns(span.place, g.shape).mask);
    unit.indices = locate(span.place, unit.positions);
    lookAhead(unit, isFirstOfTwo);
    unit.loaded = loadAt(unit.indices, unit.isWanted);
  }
  for (auto [unit, mask, count] : llvm::zip_equal(units, isInside, counts)) {
    State state = combiner.lift(produce(unit.loaded), {});
    // A region's loop may never end on what lies beyond the lines.
    unit.layers = {
        count ? keepFirst(combiner, state, count)
              : masked(state, combiner.commutes() ? mask : unit.isWanted)};
  }
  return units;
}

State ScanReader::dropRuns(const State &state) const {
  return llvm::map_to_vector<4>(
      state, [&](Val tile) { return reshape(tile, g.shape); });
}

State ScanReader::reduce(const Span &span) const {
  if (!combiner.commutes())
    return scan(span).total;
  auto states =
      llvm::map_to_vector(readUnits(span, /*isFirstOfTwo=*/true),
                          [](const Unit &unit) { return unit.layers[0]; });
  State total = combinePairwise<State>(
      states, [&](auto &a, auto &b) { return combiner.merge(a, b); });
  if (hasRunsAlong())
    total = combiner.reduce(total, g.shape.size(), /*keepdims=*/false);
  for (std::optional<int64_t> axis : {g.innerAxis, g.outerAxis})
    if (axis && g.shape[*axis] > 1)
      total = combiner.reduce(total, *axis, /*keepdims=*/true);
  return total;
}

ScanReader::Batch ScanReader::scan(const Span &span) const {
  Batch batch{readUnits(span, /*isFirstOfTwo=*/false)};
  for (Unit &unit : batch.units) {
    State total = unit.layers.pop_back_val();
    // Only the innermost layer may have the element itself.
    Direction direction = *problem.scan;
    auto scanAlong = [&](int64_t axis) {
      Prefixes prefixes = combiner.scan(total, axis, direction);
      unit.layers.insert(unit.layers.begin(), prefixes.each);
      total = prefixes.total;
      direction = {.isExclusive = true};
    };
    if (hasRunsAlong()) {
      scanAlong(g.shape.size());
      total = dropRuns(total);
    }
    direction.isReversed &= !g.hasThreads;
    if (g.innerAxis && g.shape[*g.innerAxis] > 1)
      scanAlong(*g.innerAxis);
    State before = batch.total;
    batch.total = before.empty() ? total : combiner.merge(before, total);
    if (!direction.isExclusive || !before.empty())
      unit.layers.insert(unit.layers.begin(),
                         direction.isExclusive ? before : batch.total);
  }
  if (g.outerAxis && g.shape[*g.outerAxis] > 1) {
    Prefixes prefixes =
        combiner.scan(batch.total, *g.outerAxis, {.isExclusive = true});
    batch.earlier = prefixes.each;
    batch.total = prefixes.total;
  }
  return batch;
}

Val ScanReader::store(const Batch &batch, const State &before,
                      Val startsLines) const {
  auto append = [&](const State &earlier, const State &later) {
    return later.empty()
               ? earlier
               : combiner.merge(stretch(earlier, later[0].getShape()), later);
  };
  SmallVector<int64_t> shape = g.shape;
  shape.append(g.run > 1, g.run);
  State start = append(before, batch.earlier);
  Val doubts;
  for (const Unit &unit : batch.units) {
    State state = start;
    for (const State &layer : unit.layers)
      state = append(state, layer);
    Val isEmpty = e.boolean(false);
    if (problem.scan->isExclusive && &unit == batch.units.begin()) {
      bool isReversed = problem.scan->isReversed;
      isEmpty = eq(unit.positions, isReversed ? g.along.size - 1 : e.index(0)) &
                startsLines;
      if (g.run > 1)
        isEmpty = widen(isEmpty, g.run);
      if (hasRunsAlong())
        isEmpty = isEmpty &
                  eq(e.iota(shape, g.shape.size()), isReversed ? g.run - 1 : 0);
    }
    Vals tiles = combiner.finishOrEmpty(stretch(state, shape), isEmpty);
    if (tiles[0].getElementType().isFloat())
      doubts = doubts ? doubts | isNaN(tiles[0]) : isNaN(tiles[0]);
    for (unsigned source : stage.sources)
      tiles.push_back(unit.loaded[source]);
    for (auto [destination, tile] :
         llvm::zip_equal(stage.scanned, stage.after.compute(tiles)))
      scatter(tile, problem.inputs[destination].buffer,
              unit.indices[destination], unit.isWanted);
  }
  return doubts;
}

State ScanReader::mergeInOrder(Val place, Val count,
                               function_ref<State(Val, Val, Val)> load) const {
  Val places = getColumns(place, g.shape).places;
  Val lane =
      places.like(0) + getCoordinate(g.innerAxis) +
      getCoordinate(g.outerAxis) * (g.innerAxis ? g.shape[*g.innerAxis] : 1);
  return e.loop(e.index(0), count, g.lanes, getNeutral(getTotalShape()),
                [&](Val first, const State &earlier) {
                  Val numbers = lane + first, mask = numbers < count;
                  State total = masked(load(numbers, places, mask), mask);
                  for (std::optional<int64_t> axis : {g.innerAxis, g.outerAxis})
                    if (axis)
                      total = combiner.scan(total, *axis, {}).total;
                  return combiner.merge(earlier, total);
                });
}

template <>
std::unique_ptr<Geometry>
tile::measure<ReaderKind::ScanRows>(const Problem &problem, ScheduleAttr s) {
  return std::make_unique<ScanGeometry>(problem, s, /*isAcross=*/false);
}

template <>
std::unique_ptr<Geometry>
tile::measure<ReaderKind::ScanColumns>(const Problem &problem, ScheduleAttr s) {
  return std::make_unique<ScanGeometry>(problem, s, /*isAcross=*/true);
}
