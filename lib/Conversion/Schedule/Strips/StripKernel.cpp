//===- StripKernel.cpp - What a workgroup does with its strips ------------===//

#include "Conversion/Schedule/Strips/Strip.h"
#include "Conversion/Schedule/Strips/Strips.h"
#include "Conversion/Support/Bits.h"
#include "Conversion/Support/Limits.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace tile;

namespace {

/// With more, clearing a strip and storing its results take little of the time.
constexpr int64_t kMaxFewItems = 32;

class StripKernel {
public:
  StripKernel(PlanBuilder &plan, Emitter &e, const Sweep &sweep,
              const StripTiling &tiling, const Combiner &combiner, Val number);
  /// Whether any of its results is not yet right.
  Val isUnfinished();
  void reduce(Val part);

private:
  Strip allocate() const {
    return Strip::allocate(e, combiner, t.lanes, t.capacity);
  }
  std::pair<Val, Val> getItems(Val part) const;
  void readPart(const Strip &strip, Val part);
  void readFewItems();
  Val mergeParts(const Strip &strip, Val part);
  Val locateResults(size_t result, Val places) const;
  void storeResults(Val place, const State &state);

  PlanBuilder &plan;
  Emitter &e;
  const Sweep &sweep;
  const Problem &problem;
  const StripTiling &t;
  const Combiner &combiner;
  Val number;
  StripSource source;
  /// The strip's first output, and for each result, where that goes.
  Val firstOutput;
  Vals outputStarts;
};

} // namespace

StripKernel::StripKernel(PlanBuilder &plan, Emitter &e, const Sweep &sweep,
                         const StripTiling &tiling, const Combiner &combiner,
                         Val number)
    : plan(plan), e(e), sweep(sweep), problem(sweep.problem), t(tiling),
      combiner(combiner), number(number),
      source{e, sweep, t, plan.getTarget(), {}, t.width} {
  Val run =
      t.outer.kept.sizes.empty() ? e.index(0) : number / max(t.stripsPerRun, 1);
  Val first = t.stripsPerRun.is(1) ? e.index(0)
                                   : (number - run * t.stripsPerRun) * t.width;
  if (!(t.kept.size % t.width).is(0))
    source.width = min(t.kept.size - first, t.width);
  for (auto [start, offset, stride] : llvm::zip_equal(
           t.outer.kept.locate(run), t.outer.inputOffsets, t.kept.strides))
    source.starts.push_back(start + offset + first * stride);
  firstOutput = run * t.kept.size + first;
  for (auto [start, offset] : llvm::zip_equal(
           t.outer.written.locate(firstOutput), t.outer.outputOffsets))
    outputStarts.push_back(start + offset);
}

Val StripKernel::locateResults(size_t result, Val places) const {
  const Vals &strides = t.outer.written.strides[result];
  return (strides.empty() ? places : places * strides.back()) +
         outputStarts[result];
}

Val StripKernel::isUnfinished() {
  if (!problem.isRedone)
    return e.boolean(true);
  const Tensor &output = problem.outputs[0];
  Type type = RankedTensorType::get(t.lanes, output.getElementType());
  Val none = e.emit<arith::ConstantOp>(e.getZeroAttr(type));
  auto keepNaNs = [&](Val place, const Vals &earlier) {
    Val places = e.iota(t.lanes, 0) + place;
    Val results = e.emit<GatherOp>(
        type, output.buffer, locateResults(0, places), places < source.width);
    return Vals{select(isNaN(results), results, earlier[0])};
  };
  return hasNaN(e.loop(e.index(0), source.width, t.lanes, none, keepNaNs)[0]);
}

void StripKernel::storeResults(Val place, const State &state) {
  Val places =
      e.iota(cast<ShapedType>(state[0].getType()).getShape(), 0) + place;
  Vals results =
      sweep.consume(combiner.finishOrEmpty(state, eq(problem.numReduced, 0)),
                    places + firstOutput, places < source.width);
  for (auto [i, result] : llvm::zip_equal(sweep.stage.outputs, results)) {
    const Tensor &tensor = problem.outputs[i];
    if (t.isDense)
      prefetch(tensor.buffer, outputStarts[i] + place,
               cast<ShapedType>(places.getType()).getNumElements());
    ScatterOp::create(e, result, tensor.buffer, locateResults(i, places),
                      places < source.width);
  }
}

/// The first of a part's items, and their number.
std::pair<Val, Val> StripKernel::getItems(Val part) const {
  Val share = ceilDiv(t.items, t.parts), begin = part * share;
  return {begin, t.parts.is(1) ? t.items : min(share, t.items - begin)};
}

/// A float sum moves on to a higher strip after each `kLevelLength` items.
void StripKernel::readPart(const Strip &strip, Val part) {
  Val share = ceilDiv(t.items, t.parts), count = source.width * t.folds;
  auto [begin, items] = getItems(part);
  Val isLong = combiner.needsLevels() ? share > kLevelLength : e.boolean(false);
  SmallVector<Strip> levels{strip};
  while (!isLong.is(0) && levels.size() < 3)
    levels.push_back(allocate());
  auto forHigherLevels = [&](function_ref<void(const Strip &)> visit) {
    e.when(isLong, [&] { llvm::for_each(llvm::drop_begin(levels), visit); });
  };

  strip.clear(count);
  forHigherLevels([&](const Strip &level) { level.clear(count); });
  e.loop(e.index(0), items, 1, [&](Val item) {
    readItem(source, begin + item,
             [&](Val place, const State &state) { strip.merge(place, state); });
    int64_t period = 1;
    for (size_t i = 1; i < levels.size(); ++i)
      e.when(isLong & eq((item + 1) % (period *= kLevelLength), 0), [&] {
        levels[i].merge(levels[i - 1], count);
        levels[i - 1].clear(count);
      });
  });
  forHigherLevels([&](const Strip &level) { strip.merge(level, count); });
  strip.fold(t.folds, source.width, t.capacity);
}

/// True in the last of a strip's parts to finish, which has then merged them
/// all, in their order.
Val StripKernel::mergeParts(const Strip &strip, Val part) {
  Val pitch = ceilDiv(t.width, t.lanes) * t.lanes;
  Val strips = select(t.parts > 1, t.strips, 0);
  Vals partials;
  for (TypedAttr neutral : combiner.getNeutral())
    partials.push_back(
        e(plan.allocate(neutral.getType(), {strips, t.parts, pitch}).buffer));
  auto getPartial = [&](Val which) {
    return Strip(combiner, t.lanes, partials,
                 e(Value((number * t.parts + which) * pitch)));
  };
  getPartial(part).copy(strip, source.width);
  Tensor tickets = plan.allocate(e.getI32Type(), strips, /*zeroed=*/true);
  Val isLast = e.emit<TicketOp>(tickets.buffer, number, t.parts);
  e.when(isLast, [&] {
    strip.clear(source.width);
    e.loop(e.index(0), t.parts, 1,
           [&](Val which) { strip.merge(getPartial(which), source.width); });
  });
  return isLast;
}

/// The first item fills the strip, and the last stores the results, so that
/// writing them overlaps reading. A lone item needs no strip.
void StripKernel::readFewItems() {
  std::optional<Strip> strip;
  if (!t.items.is(1))
    strip.emplace(allocate());
  e.loop(e.index(0), t.items, 1, [&](Val item) {
    readItem(source, item, [&](Val place, State state) {
      state = e.when(
          item > 0,
          [&] { return combiner.merge(strip->load(place, state), state); },
          state);
      e.when(item < t.items - 1, [&] { strip->store(place, state); });
      e.when(eq(item, t.items - 1), [&] { storeResults(place, state); });
    });
  });
}

void StripKernel::reduce(Val part) {
  if (sweep.stage.outputs.empty()) {
    auto [begin, items] = getItems(part);
    return e.loop(e.index(0), items, 1, [&](Val item) {
      readItem(source, begin + item, [](Val, const State &) {});
    });
  }
  if (t.getStep() > 1 && t.parts.is(1) && t.folds.is(1) &&
      (t.items > 0).is(1) && (t.items <= kMaxFewItems).is(1))
    return readFewItems();
  Strip strip = allocate();
  readPart(strip, part);
  Val isComplete = e.when(
      t.parts > 1, [&] { return Vals{mergeParts(strip, part)}; },
      e.boolean(true))[0];
  e.when(isComplete, [&] {
    e.loop(e.index(0), source.width, t.lanes,
           [&](Val place) { storeResults(place, strip.load(place)); });
  });
}

void tile::addStripKernel(PlanBuilder &plan, const Problem &problem,
                          ArrayRef<Stage> stages, const StripTiling &t) {
  plan.requireLevels(ceilDiv(t.items, t.parts));
  Val groups = ceilDiv(t.strips, t.stripsPerGroup);
  plan.addDispatch(groups * t.parts, [&](Emitter &e, Val id) {
    Val first = id / t.parts * t.stripsPerGroup;
    Val count = t.stripsPerGroup.is(1) || t.strips.is(1)
                    ? e.index(1)
                    : min(t.strips - first, t.stripsPerGroup);
    e.loop(e.index(0), count, 1, [&](Val i) {
      for (const Stage &stage : stages) {
        Sweep sweep{problem, stage, t.isDense};
        std::unique_ptr<Combiner> combiner = Combiner::getJoint(
            stage.reductions, plan.getTarget(), t.positionBits);
        StripKernel kernel(plan, e, sweep, t, *combiner, first + i);
        e.when(kernel.isUnfinished(), [&] { kernel.reduce(id % t.parts); });
      }
    });
  });
}
