//===- StripColumns.cpp - Vectors of neighbouring lines -------------------===//
//
// Each stream is a row. Narrow columns are read as a wider matrix, with `folds`
// of their rows in one.
//
//===----------------------------------------------------------------------===//

#include "Readers/Strips/StripReader.h"

using namespace mlir;
using namespace tile;

namespace {
class StripColumns final : public StripReader {
public:
  using StripReader::StripReader;

private:
  void readBatch(Val layer, Val stretch, BatchSink sink) override;
};
} // namespace

/// The last batch of a folded matrix may be the rows that don't fill a fold.
void StripColumns::readBatch(Val layer, Val stretch, BatchSink sink) {
  Val rows = g.along.size / g.folds, rest = g.along.size % g.folds;
  Val isRest = rest.is(0) ? e.boolean(false) : eq(stretch, g.spacing);
  Val first = select(isRest, rows, stretch);
  Val count =
      (rows % s.getStreams()).is(0) && rest.is(0) ? e.index(s.getStreams())
      : g.spacing.is(1) && rest.is(0)
          ? rows
          : select(isRest, 1, ceilDiv(rows - stretch, max(g.spacing, 1)));
  Val folded = width * select(isRest, rest, g.folds);
  Vals starts = locateLayer(layer);

  auto readVectors = [&](Val place, int64_t vectors, bool isMasked) {
    auto liftRow = [&](Val stream) {
      Val row = (first + stream * g.spacing) * g.folds;
      if (!isMasked)
        lookAhead(locate(starts, place, row), vectors * vector);
      States states;
      for (int64_t i = 0; i < vectors; ++i) {
        Val columns = e.iota(vector, 0) + (place + i * vector);
        Vals tiles =
            loadTiles(locate(starts, columns, row),
                      isMasked ? columns < folded : Val(), g.across.strides);
        states.push_back(combiner.lift(tiles, [&] {
          Val position = layer * g.along.size + row;
          return e.splat(position.sext(combiner.getPositionType()),
                         columns.getType());
        }));
        if (isMasked)
          states.back() = keepWanted(combiner, states.back(), columns < folded);
      }
      return states;
    };
    auto addRow = [&](Val stream, const States &earlier) {
      States states = liftRow(stream);
      for (auto [state, before] : llvm::zip_equal(states, earlier))
        state = combiner.accumulate(before, state);
      return states;
    };
    States neutral(vectors, combiner.getNeutral(e, vector));
    auto addRows = [&] { return loop(e.index(0), count, 1, neutral, addRow); };
    // A prefetcher follows each load's own addresses, so each stream has its
    // own.
    States states;
    if (isMasked) {
      states = addRows();
    } else if (combiner.isDraft()) {
      // In a tree of a known size, counts are constants.
      auto addTree = [&] {
        SmallVector<States> rows;
        for (int64_t stream = 0; stream < s.getStreams(); ++stream)
          rows.push_back(liftRow(e.index(stream)));
        return combinePairwise<States>(rows, [&](States earlier, auto &later) {
          for (auto [state, next] : llvm::zip_equal(earlier, later))
            state = combiner.accumulate(state, next);
          return earlier;
        });
      };
      Val isFull = eq(count, s.getStreams());
      states = when(isFull ^ 1, when(isFull, neutral, addTree), addRows);
    } else {
      states = liftRow(e.index(0));
      for (int64_t stream = 1; stream < s.getStreams(); ++stream)
        states = when(count > stream, states,
                      [&] { return addRow(e.index(stream), states); });
    }
    for (auto [i, state] : llvm::enumerate(states))
      sink(place + i * vector, isMasked && !rest.is(0)
                                   ? keepFirst(combiner, state, folded - place)
                                   : state);
  };
  Val whole = g.readsBeyond() ? folded / g.step * g.step : e.index(0);
  e.loop(e.index(0), whole, g.step,
         [&](Val place) { readVectors(place, s.getUnroll(), false); });
  e.loop(whole, folded, vector,
         [&](Val place) { readVectors(place, 1, true); });
}

/// More folds, if with them a row is whole steps, or else whole vectors. It
/// then has no masked end, and stays aligned.
static Val fillSteps(const StripGeometry &g, Val least, Val most) {
  Val folds = least;
  for (int64_t unit : {g.schedule.getVector(), g.step}) {
    Val more = ceilDiv(least, unit) * unit;
    folds = select(ne(g.across.size * folds % unit, 0) & (more <= most), more,
                   folds);
  }
  return folds;
}

template <>
std::unique_ptr<Geometry>
tile::measure<ReaderKind::StripColumns>(const Problem &problem,
                                        ScheduleAttr s) {
  auto g = std::make_unique<StripGeometry>(
      problem, s, "unroll folds max_folds max_length",
      Arrangement{.isAcross = true, .sorts = true});
  g->createReader = create<StripColumns>;
  g->step = s.getVector() * s.getUnroll();
  if (!s.getFolds().empty() || !s.getMaxFolds().empty()) {
    g->expect(problem.isPlain() && InnerRun(g->problem).isKept &&
                  g->readsBeyond() && s.getStrip().empty(),
              "'folds' only on columns that are dense or have a 'step', with "
              "no broadcast, nothing stored and no 'strip'");
    Val least = max(g->formulas.evaluate(s.getFolds(), g->folds), 1);
    g->folds = fillSteps(*g, least,
                         g->formulas.evaluate(s.getMaxFolds(), g->e.index(0)));
    // Rows with a gap between them can't be read as one.
    for (Val stride : g->along.strides)
      if (s.getStrided())
        g->folds =
            select(eq(stride, g->across.size * s.getStep()), g->folds, 1);
    g->applies = g->applies & (eq(g->folds, 1) | (max(g->across.size, 1) <=
                                                  s.getCapacity() / g->folds));
  }
  g->formulas.define("folds", g->folds);
  g->spacing = ceilDiv(g->along.size / g->folds, s.getStreams());
  g->batchesPerLayer = g->spacing + min(g->along.size % g->folds, 1);
  g->batches = g->layers * g->batchesPerLayer;
  if (int64_t most = s.getMaxLength()) {
    g->expect(most <= s.getStreams() && g->folds.is(1),
              "a 'max_length' of at most 'streams', and then no 'folds'");
    g->applies = g->applies & eq(g->layers, 1) & (g->along.size > 0) &
                 (g->along.size <= most);
    g->spacing = g->batchesPerLayer = g->batches = g->e.index(1);
  }
  g->cutStrips(g->step);
  g->placeStashes(/*isAcross=*/true, s.getVector());
  return g;
}
