//===- WalkReader.cpp - Readers that go along lines in order --------------===//

#include "Readers/Walks/WalkReader.h"

using namespace mlir;
using namespace tile;

/// The lanes that read one stretch of a row. They can shuffle on most devices.
constexpr int64_t kInnerLanes = 32;

static int64_t getRun(const Problem &problem, ScheduleAttr s) {
  return problem.getTarget().hasThreads() ? s.getVector() : 1;
}

WalkGeometry::WalkGeometry(const Problem &given, ScheduleAttr s,
                           const Twine &takes, bool isAcross)
    : Geometry(given, s,
               Twine(given.getTarget().hasThreads()
                         ? "threads lanes pieces piece_bytes "
                         : "") +
                   "strided unroll parts " + takes,
               {.isAcross = isAcross}, getRun(given, s)),
      hasThreads(problem.getTarget().hasThreads()), run(getRun(given, s)),
      along(reduced.takeInner(e)),
      across{e.index(1), Vals(problem.inputs.size(), e.index(0))} {
  if (!hasThreads) {
    shape = {s.getVector()};
    lanes = isAcross ? 1 : s.getVector();
    lines = s.getVector() / lanes;
    if (isAcross)
      across = kept.takeInner(e);
    else
      innerAxis = 0;
    width = across.size;
    if (positionBits < 64)
      applies = applies & (problem.length <= llvm::maxIntN(positionBits));
    return;
  }
  useThreads(/*sorts=*/false);
  expect(llvm::isPowerOf2_64(s.getLanes()), "a power of two for 'lanes'");
  expect(run == 1 || InnerRun(problem).isKept == isAcross,
         "a vector of 1, as the loads don't follow the innermost axis");
  align(run);
  setLinesPerSlot(isAcross ? run : 1);
  lanes = s.getLanes();
  int64_t keptThreads = std::max<int64_t>(s.getThreads() / lanes, 1),
          inner = std::min(lanes, kInnerLanes);
  lines = keptThreads * s.getRepeats();
  if (isAcross) {
    shape = {s.getRepeats(), lanes, keptThreads};
    outerAxis = 1;
  } else {
    shape = {s.getRepeats(), keptThreads, lanes / inner, inner};
    outerAxis = 2;
    innerAxis = 3;
  }
  width = plan.product(kept.sizes);
}

void WalkGeometry::cutGroups(Val lines) {
  slots = lines;
  groupsPerRun = ceilDiv(width, lines);
  groups = hasThreads ? groupsPerRun : plan.product(kept.sizes) * groupsPerRun;
}

/// A scan reads a batch up to four times. Each row or segment of a part may
/// take a trip of its own.
void WalkGeometry::requireLoopTrips() const {
  if (!hasThreads)
    return;
  int64_t unroll = schedule.getUnroll();
  Val trips = ceilDiv(batches, parts) * (problem.scan ? 4 : 3 * lanes * unroll);
  Geometry::requireLoopTrips(trips + parts / lanes * 2 + 256,
                             schedule.getRepeats() * unroll * (run + 16) * 2);
}

WalkReader::WalkReader(const ReaderTask &task)
    : Reader(task), g(static_cast<const WalkGeometry &>(task.geometry)),
      outer(g.hasThreads || g.kept.sizes.empty() ? e.index(0)
            : g.groupsPerRun.is(1) ? group
                                   : group / max(g.groupsPerRun, 1)),
      firstLine(g.groupsPerRun.is(1)
                    ? e.index(0)
                    : (group - outer * g.groupsPerRun) * g.slots) {}

WalkReader::Columns WalkReader::getColumns(Val first,
                                           ArrayRef<int64_t> shape) const {
  Val places = e.integer(RankedTensorType::get(shape, e.getIndexType()), 0);
  if (g.hasThreads) {
    int64_t axis = g.isAcross ? 2 : 1;
    places = e.iota(shape, 0) * shape[axis] + e.iota(shape, axis);
  } else if (g.lines > 1) {
    places = e.iota(shape, 0);
  }
  places = places + first;
  Val columns = places + firstLine;
  return {places, columns + outer * g.width,
          (g.width % g.lines).is(0) ? Val() : columns < g.width};
}

Val WalkReader::countPlaces() const {
  return (g.width % g.slots).is(0) ? g.slots
                                   : min(g.width - firstLine, g.slots);
}

SmallVector<int64_t> WalkReader::getTotalShape() const {
  SmallVector<int64_t> shape = g.shape;
  for (std::optional<int64_t> axis : {g.outerAxis, g.innerAxis})
    if (axis)
      shape[*axis] = 1;
  return shape;
}

State WalkReader::getNeutral(ArrayRef<int64_t> shape) const {
  SmallVector<int64_t> whole(shape);
  if (g.linesPerSlot > 1)
    whole.push_back(g.linesPerSlot);
  return combiner.getNeutral(e, whole);
}

Val WalkReader::getCoordinate(std::optional<int64_t> axis) const {
  return axis ? e.iota(g.shape, *axis) : e.index(0);
}

/// A GPU's threads past the last line repeat it, so that loads need no mask.
Vals WalkReader::locate(Val first, Val positions) const {
  Columns columns = getColumns(first, g.shape);
  Val place = columns.places + firstLine;
  Vals indices = g.kept.locate(!g.hasThreads  ? outer
                               : columns.mask ? min(place, g.width - 1)
                                              : place);
  for (auto [index, offset, across, along] : llvm::zip_equal(
           indices, g.inputOffsets, g.across.strides, g.along.strides))
    index = place * across + (index + offset) + positions * along;
  return indices;
}

Vals WalkReader::loadAt(const Vals &indices, Val isWanted) const {
  auto getMask = [&](size_t i) {
    if (g.hasThreads || !isWanted)
      return Val();
    return s.getStrided() ? isWanted : indices[i] < problem.inputs[i].span;
  };
  return load(indices, g.run, getMask, {});
}

State WalkReader::masked(const State &state, Val mask) const {
  if (mask && isa<ShapedType>(mask.getType()))
    mask = stretch({mask}, state[0].getShape())[0];
  return keepWhere(combiner, mask, state);
}
