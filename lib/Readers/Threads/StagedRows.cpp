//===- StagedRows.cpp - Short rows, loaded together as one stream ---------===//

#include "Readers/Threads/ThreadGeometry.h"

using namespace mlir;
using namespace tile;

namespace {

/// Its tiles are repeats x lanes x rows. Neighbouring threads are a row apart,
/// which for odd lengths is in different banks.
class StagedRows final : public Reader {
public:
  explicit StagedRows(const ReaderTask &task)
      : Reader(task), g(static_cast<const ThreadGeometry &>(task.geometry)),
        length(problem.length), firstRow(group * g.groupSize) {}
  void readWhole(Sink sink) override;

private:
  /// Gives the elements at some distances from the group's first.
  using Fetch = function_ref<Val(Val)>;

  Val getRows(int64_t lanes);
  State reduceElements(Val starts, bool isFull, Fetch fetch);
  void reduceRows(bool isFull, Sink sink, Fetch fetch);

  const ThreadGeometry &g;
  Val length, firstRow;
};

} // namespace

Val StagedRows::getRows(int64_t lanes) {
  int64_t shape[] = {s.getRepeats(), lanes, g.keptThreads};
  Val repeat = e.iota(shape, 0) * g.keptThreads;
  return repeat + e.iota(shape, 2);
}

State StagedRows::reduceElements(Val starts, bool isFull, Fetch fetch) {
  ArrayRef<int64_t> shape = starts.getShape();
  auto lift = [&](Val first) {
    Val position = e.iota(shape, 1) + first;
    // A lane past the end repeats the last element.
    bool isRagged = s.getLanes() > 1 && !(first + s.getLanes() <= length).is(1);
    Val element =
        fetch(starts + (isRagged ? min(position, length - 1) : position));
    State state = combiner.lift(produce({element}), [&] { return position; });
    return keepWhere(combiner, isRagged ? position < length : Val(), state);
  };
  auto add = [&](const State &earlier, const State &later) {
    return combiner.accumulate(earlier, later);
  };
  auto reduce = [&](Val first, int64_t count) {
    SmallVector<State> states;
    for (int64_t i = 0; i < count; i += s.getLanes())
      states.push_back(lift(first + i));
    return combinePairwise<State>(states, add);
  };
  if (isFull && length.getConstant())
    return reduce(e.index(0), *length.getConstant());
  auto loop = [&](Val begin, Val end, int64_t step, const State &state) {
    return e.loop(begin, end, step, state, [&](Val first, const State &sum) {
      return add(sum, reduce(first, step));
    });
  };
  int64_t batch = s.getLanes() * s.getUnroll();
  Val unrolled =
      isFull && s.getUnroll() > 1 ? length / batch * batch : e.index(0);
  State state =
      loop(e.index(0), unrolled, batch, combiner.getNeutral(e, shape));
  return loop(unrolled, length, s.getLanes(), state);
}

/// A group that isn't known to be full is rare, so its code is kept small.
void StagedRows::reduceRows(bool isFull, Sink sink, Fetch fetch) {
  Val numRows = isFull ? g.groupSize : problem.numLines - firstRow;
  auto reducePass = [&](Val first) {
    Val rows = getRows(s.getLanes()) + first;
    State state = reduceElements(
        (isFull ? rows : min(rows, numRows - 1)) * length, isFull, fetch);
    if (s.getLanes() > 1)
      state = combiner.reduce(state, 1, /*keepdims=*/true);
    rows = getRows(1) + first;
    sink({firstRow, rows, 1, isFull ? Val() : rows < numRows}, state);
  };
  e.loop(e.index(0), g.groupSize, g.maxGroupSize, reducePass);
}

void StagedRows::readWhole(Sink sink) {
  const Tensor &input = problem.inputs[0];
  Type element = input.getElementType();
  int64_t vector = s.getVector(), count = s.getStaged();
  Val offset = g.inputOffsets[0], begin = firstRow * length + offset;
  Val first = begin / vector;
  // The groups at the tensor's two ends would reach outside it.
  Val end = offset + problem.numLines * length;
  Val isInside = first >= ceilDiv(offset, vector);
  isInside = isInside & (first <= end / vector - count);

  e.when(isInside, [&] {
    // The tile may be longer than the group's rows need.
    Val slot = e.iota(count, 0), last = ceilDiv(g.groupSize * length, vector);
    if (!last.is(count - 1))
      slot = min(slot, last);
    Val vectors = gather(input.buffer, slot + first, {}, vector);
    Val head = begin % vector;
    reduceRows(/*isFull=*/true, sink, [&](Val distance) {
      return e.emit<TakeOp>(distance.withElements(element), vectors,
                            distance + head);
    });
  });
  e.when(isInside ^ 1, [&] {
    reduceRows(/*isFull=*/false, sink, [&](Val distance) {
      return gather(input.buffer, distance + begin);
    });
  });
}

template <>
std::unique_ptr<Geometry>
tile::measure<ReaderKind::StagedRows>(const Problem &problem, ScheduleAttr s) {
  auto g = std::make_unique<ThreadGeometry>(problem, s, "lanes unroll staged",
                                            /*unit=*/1);
  InnerRun inner(problem);
  g->expect(!inner.isKept && inner.isRegular && problem.isPlain() &&
                problem.inputs.size() == 1,
            "rows of one input, with nothing stored");
  g->expect(s.getStaged() > 1 && s.getVector() > 1,
            "at least 2 for 'staged' and 'vector'");
  g->createReader = create<StagedRows>;
  // The rows may start up to a vector into what is staged. There are as many
  // passes over it as fit.
  Val room = g->e.index((s.getStaged() - 1) * s.getVector());
  g->applies = g->applies & (problem.length > 0) &
               (problem.length <= max(room, 0) / g->groupSize);
  g->isEmpty = g->e.boolean(false);
  g->groupSize =
      g->groupSize * max(room / (g->groupSize * max(problem.length, 1)), 1);
  g->countGroups(g->kept.sizes.size());
  g->batches = ceilDiv(problem.length, g->lanes);
  return g;
}
