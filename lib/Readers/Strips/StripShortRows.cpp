//===- StripShortRows.cpp - Vectors of several rows -----------------------===//
//
// A row takes `lanes` elements of a tile of `repeats` rows, which a tree of
// shuffles reduces together. Each stream is a share of the strip.
//
//===----------------------------------------------------------------------===//

#include "Readers/Strips/StripReader.h"
#include "Support/Limits.h"

using namespace mlir;
using namespace tile;

namespace {
class StripShortRows final : public StripReader {
public:
  using StripReader::StripReader;

private:
  void readBatch(Val layer, Val stretch, BatchSink sink) override;
  Vals loadRows(const Vals &indices, Val along, Val isWanted) const;

  /// Its positions count lanes, and are as narrow as a key, which costs least.
  std::unique_ptr<Combiner> narrow = getCombiner(0);
};
} // namespace

/// A row is loaded with the next one's elements, so every row runs past the end
/// of one that they share.
Vals StripShortRows::loadRows(const Vals &indices, Val along,
                              Val isWanted) const {
  auto getMask = [&](size_t i) {
    if (i == problem.inputs.size())
      return Val();
    const Tensor &input = problem.inputs[i];
    return isWanted || !input.isFull() ? indices[i] < input.span : Val();
  };
  Val storeMask = isWanted;
  if (!stage.destinations.empty() && !g.along.size.is(s.getLanes()))
    storeMask =
        isWanted ? isWanted & (along < g.along.size) : along < g.along.size;
  return produce(load(indices, 1, getMask, storeMask));
}

void StripShortRows::readBatch(Val layer, Val, BatchSink sink) {
  int64_t step = g.step;
  SmallVector<int64_t> shape{step, s.getLanes()};
  Vals starts = locateLayer(layer);
  auto readStep = [&](Val place, bool isMasked) {
    Val rows = e.iota(shape, 0) + place, along = e.iota(shape, 1);
    if (!isMasked)
      lookAhead(locate(starts, place, e.index(0)),
                step * g.along.size.getConstant().value_or(s.getLanes()));
    Val isWanted = isMasked ? rows < width : Val();
    State state =
        narrow->lift(loadRows(locate(starts, rows, along), along, isWanted),
                     [&] { return along; });
    state = narrow->reduce(
        keepFirst(*narrow, keepWanted(*narrow, state, isWanted), g.along.size),
        1,
        /*keepdims=*/false);
    sink(place, narrow->mapPosition(state, [&](Val position) {
      Type type = combiner.getPositionType();
      return position.sext(type) + (layer * g.along.size).sext(type);
    }));
  };
  // The loads of all but the last few rows end within the strip, if the rows
  // have any elements.
  Val share = max(width - s.getLanes(), 0) / (step * s.getStreams()) * step;
  share = select(g.along.size > 0, share, 0);
  e.loop(e.index(0), share, step, [&](Val first) {
    for (int64_t stream = 0; stream < s.getStreams(); ++stream)
      readStep(first + share * stream, false);
  });
  e.loop(share * s.getStreams(), width, step,
         [&](Val place) { readStep(place, true); });
}

template <>
std::unique_ptr<Geometry>
tile::measure<ReaderKind::StripShortRows>(const Problem &problem,
                                          ScheduleAttr s) {
  auto g = std::make_unique<StripGeometry>(problem, s, "lanes repeats");
  int64_t elements = s.getLanes() * s.getRepeats();
  g->expect(!InnerRun(g->problem).isKept, "the innermost axis to be reduced");
  g->expect(s.getStep() == s.getStrided(), "a 'step' of 1 with 'strided'");
  // A row is loaded with what follows it, which must lie before the last row.
  for (auto [input, stride] :
       llvm::zip_equal(g->problem.inputs, g->across.strides))
    if (s.getStrided())
      g->applies = g->applies & (stride >= input.isFull());
  g->expect(s.getLanes() <= 64 && elements <= kMaxVectorLanes &&
                llvm::isPowerOf2_64(elements),
            "powers of two for 'lanes', up to 64, and for 'repeats', with a "
            "product up to 256");
  g->createReader = create<StripShortRows>;
  g->applies = g->applies & (g->along.size <= s.getLanes());
  g->step = s.getRepeats();
  g->batches = g->layers;
  g->cutStrips(g->step);
  g->placeStashes(/*isAcross=*/false, s.getLanes());
  return g;
}
