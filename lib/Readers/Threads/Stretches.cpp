//===- Stretches.cpp - Rows with any step and any gaps --------------------===//
//
// A line's axes are sorted, and the one with the nearest elements makes its
// *rows*. Up to 32 lanes take a *stretch* of one row together, by the element:
//
//   row 0   | stretch 0 | stretch 1 | 2 |   gap
//   row 1   | stretch 3 | stretch 4 | 5 |   gap
//
// So nothing needs to be aligned, and it takes one division to find a stretch.
//
//===----------------------------------------------------------------------===//

#include "Readers/Threads/ThreadReader.h"

using namespace mlir;
using namespace tile;

/// The lanes that read neighbouring elements.
constexpr int64_t kMaxWidth = 32;

namespace {

/// Its reduced axes are the outer ones.
struct StretchGeometry : ThreadGeometry {
  using ThreadGeometry::ThreadGeometry;

  Axis along;
  int64_t width = 1;
  /// The stretches of a row, and of a line.
  Val perRow, perLine;
};

class Stretches final : public ThreadReader {
public:
  using ThreadReader::ThreadReader;

private:
  State readLines(Val part) override;
  State reduceStretch(const Vals &starts, Val number, bool isFull);

  const StretchGeometry &own = static_cast<const StretchGeometry &>(g);
  /// Its positions count from a lane's first element.
  std::unique_ptr<Combiner> within = getCombiner(32);
};

} // namespace

/// Only the stretch's address is as wide as an index. A load past the row's end
/// repeats the lane's last, so none needs a branch.
State Stretches::reduceStretch(const Vals &starts, Val number, bool isFull) {
  Type word = e.getI32Type(), index = e.getIndexType();
  auto narrow = [&](Val value) { return e(Value(value)).sext(word); };
  int64_t length = own.width * s.getUnroll();
  Val place = narrow(number), side = narrow(lane) % own.width;
  // The lane's elements from its first on.
  Val row = place.like(0), left = place.like(length);
  if (!isFull) {
    Val isInLine = place < narrow(own.perLine);
    if (!g.reduced.sizes.empty())
      row = select(isInLine, place / narrow(max(own.perRow, 1)), 0);
    place = place - row * narrow(own.perRow);
    Val rest = narrow(own.along.size - (own.perRow - 1) * length);
    left = select(eq(place, narrow(own.perRow - 1)), rest, length) - side;
    left = select(isInLine, left, 0);
  }
  Val isLive = left > 0, last = max(left - 1, 0) & -own.width;
  Val first = select(isLive, place, 0).zext(index) * length +
              select(isLive, side, 0).zext(index);
  Vals bases = g.reduced.locate(row.zext(index));
  for (auto [base, start, stride] :
       llvm::zip_equal(bases, starts, own.along.strides))
    base = base + start + first * stride;

  // A stage that stores has masked loads, which repeat nothing.
  bool isMasked = !stage.destinations.empty(),
       keepsRepeats = !isMasked && within->ignoresRepeats();
  SmallVector<Vals> loaded;
  for (int64_t i = 0; i < length; i += own.width) {
    Vals distances = llvm::map_to_vector<4>(own.along.strides, [&](Val stride) {
      return (narrow(stride) * min(last, i)).sext(index);
    });
    Val mask = isMasked ? left > i : Val();
    loaded.push_back(gatherInputs(bases, distances, mask, 1));
  }
  SmallVector<State> states;
  for (auto [i, elements] : llvm::enumerate(loaded)) {
    int64_t distance = i * own.width;
    State state =
        within->lift(produce(elements), [&] { return left.like(distance); });
    states.push_back(
        keepWhere(*within, keepsRepeats ? Val() : left > distance, state));
  }
  State state = combinePairwise<State>(
      states, [&](auto &a, auto &b) { return within->accumulate(a, b); });
  state = within->mapPosition(state, [&](Val distance) {
    Type type = combiner.getPositionType();
    if (!g.positions)
      return distance.sext(type) + first.sext(type);
    Val stride = e(Value(own.along.strides[*g.positions]));
    return distance.sext(type) * stride.sext(type) +
           bases[*g.positions].sext(type);
  });
  return masked(state, keepsRepeats ? isLive : Val());
}

State Stretches::readLines(Val part) {
  Vals starts = locateInputs(getLivePlace() + firstLine);
  return reduceLanes(reduceBatches(part, [&](Val batch, bool isFull) {
    return reduceStretch(
        starts, lane / own.width + batch * (s.getLanes() / own.width), isFull);
  }));
}

template <>
std::unique_ptr<Geometry>
tile::measure<ReaderKind::Stretches>(const Problem &problem, ScheduleAttr s) {
  auto g = std::make_unique<StretchGeometry>(
      problem, s,
      "strided lanes unroll merge_loads drafts pieces piece_bytes parts",
      /*unit=*/1, Arrangement{.sorts = true, .movesPositions = true});
  if (!g->expect(
          s.getStrided() && s.getVector() == 1 &&
              llvm::isPowerOf2_64(s.getLanes()),
          "'strided', a vector of 1, and 'lanes' that are a power of two"))
    return g;
  g->createReader = create<Stretches>;
  g->along = g->reduced.takeInner(g->e);
  g->width = std::min(s.getLanes(), kMaxWidth);
  g->perRow = ceilDiv(g->along.size, g->width * s.getUnroll());
  Val rows = g->plan.product(g->reduced.sizes);
  g->perLine = g->perRow * rows;
  g->applies = g->applies & (g->perLine <= kMaxCount32);
  for (Val stride : g->along.strides)
    g->applies = g->applies & (max(stride, 0 - stride) <=
                               kMaxCount32 / (g->width * s.getUnroll()));
  g->countGroups(g->kept.sizes.size());
  g->batches = ceilDiv(g->perLine, s.getLanes() / g->width);
  g->fullBatches =
      select(eq(rows, 1), g->along.size / (s.getLanes() * s.getUnroll()), 0);
  g->masksMany = !rows.is(1);
  g->maxBatches = g->batches.getConstant();
  g->formulas.define("lanes", g->lanes);
  return g;
}
