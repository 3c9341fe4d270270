//===- Reader.cpp - What all readers share --------------------------------===//

#include "Readers/Reader.h"
#include "Support/Limits.h"

using namespace mlir;
using namespace tile;

static RankedTensorType appendExtent(Type tile, int64_t extent) {
  auto type = cast<RankedTensorType>(tile);
  return RankedTensorType::Builder(type).insertDim(extent, type.getRank());
}

static Val appendAxis(Val tile, int64_t extent) {
  Emitter &e = tile.getEmitter();
  Val column = e.emit<ReshapeOp>(appendExtent(tile.getType(), 1), tile);
  return e.emit<BroadcastOp>(appendExtent(tile.getType(), extent), column,
                             ValueRange());
}

Val tile::widen(Val tile, int64_t extent) {
  return extent == 1 ? tile : appendAxis(tile, extent);
}

State tile::stretch(const State &state, ArrayRef<int64_t> shape) {
  return llvm::map_to_vector<4>(state, [&](Val tile) {
    size_t rank = tile.getShape().size();
    Type type =
        RankedTensorType::get(shape.take_front(rank), tile.getElementType());
    tile = tile.getEmitter().emit<BroadcastOp>(type, tile, ValueRange());
    return rank < shape.size() ? widen(tile, shape.back()) : tile;
  });
}

Val tile::gather(Value buffer, Val index, Val mask, int64_t vector) {
  Type type = index.withElements(getElementTypeOrSelf(buffer));
  return index.getEmitter().emit<GatherOp>(
      vector == 1 ? type : appendExtent(type, vector), buffer, index, mask);
}

State tile::keepWhere(const Combiner &combiner, Val mask, State state) {
  if (mask)
    for (auto [value, neutral] : llvm::zip_equal(state, combiner.getNeutral()))
      value = select(mask, value,
                     value.getEmitter().constant(value.getType(), neutral));
  return state;
}

Val tile::anyOf(Val tile) {
  Emitter &e = tile.getEmitter();
  auto axes = llvm::to_vector(llvm::seq<int64_t>(tile.getShape().size()));
  State any =
      reduceWith({tile.sext(e.getI32Type())}, TypedAttr(e.getI32IntegerAttr(0)),
                 axes, /*keepdims=*/false, [](const State &a, const State &b) {
                   return State{a[0] | b[0]};
                 });
  return ne(e.emit<tensor::ExtractOp>(any[0], ValueRange()), 0);
}

/// The index of each element in the runs.
static Val expandRuns(Val runs, int64_t length) {
  Val first = appendAxis(runs * length, length);
  return first +
         runs.getEmitter().iota(first.getShape(), runs.getShape().size());
}

static Val followBases(const Tensor &tensor, Val index) {
  for (const Tensor::Base &base : llvm::reverse(tensor.bases))
    index = Axes{base.sizes, {base.strides}}.locate(index)[0] + base.offset;
  return index;
}

static Val readRuns(const Tensor &tensor, Val index, Val mask, int64_t vector) {
  if (tensor.buffer)
    return gather(tensor.buffer, index, mask, vector);
  return (vector == 1 ? index : expandRuns(index, vector))
      .zext(tensor.positionType);
}

Val tile::readTensor(const Tensor &tensor, Val index, Val mask) {
  return readRuns(tensor, followBases(tensor, index), mask, 1);
}

void tile::prefetch(Value buffer, Val first, int64_t count, int64_t distance) {
  int64_t size = getStorageBytes(getElementTypeOrSelf(buffer));
  for (int64_t done = 0; done < count * size; done += kCacheLineBytes)
    memref::PrefetchOp::create(first.getEmitter(), buffer,
                               ValueRange{first + (distance + done) / size},
                               /*isWrite=*/false,
                               /*localityHint=*/distance ? 3 : 2,
                               /*isDataCache=*/true);
}

/// A line's result, for each of the line's elements in a tile.
static Val spread(Val result, Val index, int64_t vector) {
  Emitter &e = index.getEmitter();
  Type type = index.withElements(result.getElementType());
  if (result.getShape().size() > index.getShape().size())
    return e.emit<BroadcastOp>(appendExtent(type, vector), result,
                               ValueRange());
  return widen(e.emit<BroadcastOp>(type, result, ValueRange()), vector);
}

Vals Reader::load(ArrayRef<Val> indices, int64_t vector,
                  function_ref<Val(size_t)> getMask, Val storeMask) const {
  Vals loaded(indices);
  for (unsigned source : llvm::SmallSetVector<unsigned, 4>(
           stage.sources.begin(), stage.sources.end())) {
    const Tensor &input = problem.inputs[source];
    Val index =
        !s.getStrided() ? indices[source] : followBases(input, indices[source]);
    if (Val result = input.buffer ? held.tiles.lookup(input.buffer) : Val())
      loaded[source] = spread(result, index, vector);
    else if (vector > 1 && !problem.hasRuns(input))
      loaded[source] =
          appendAxis(readRuns(input, index, getMask(source), 1), vector);
    else
      loaded[source] = readRuns(input, index, getMask(source), vector);
  }
  for (unsigned stash : stage.recalled)
    loaded.push_back(gather(held.stashes[stash], indices.back(),
                            getMask(problem.inputs.size()), vector));
  if (!stage.stashed.empty())
    loaded.push_back(getMask(problem.inputs.size()));
  loaded.push_back(storeMask);
  return loaded;
}

Vals Reader::produce(const Vals &loaded) const {
  size_t numInputs = problem.inputs.size();
  Vals tiles = llvm::map_to_vector<4>(
      stage.sources, [&](unsigned source) { return loaded[source]; });
  for (size_t i = 1; i <= stage.recalled.size(); ++i)
    tiles.push_back(loaded[numInputs + i]);
  Vals values = stage.before.compute(tiles);
  for (unsigned stash : llvm::reverse(stage.stashed))
    scatter(values.pop_back_val(), held.stashes[stash], loaded[numInputs],
            loaded.end()[-2]);
  size_t count = stage.destinations.size();
  for (auto [destination, value] :
       llvm::zip_equal(stage.destinations, ArrayRef(values).take_back(count)))
    scatter(value, problem.inputs[destination].buffer, loaded[destination],
            loaded.back());
  values.pop_back_n(count);
  return values;
}

Vals Reader::finish(const Lines &lines, const State &state) const {
  Vals results = combiner.finishOrEmpty(
      state, lines.isEmpty ? lines.isEmpty : geometry.isEmpty);
  if (stage.reductions[0].exactness == Exactness::Unrounded)
    return results;
  Val places = lines.places + lines.first, mask = lines.mask;
  if (!stage.lateInputs.empty() &&
      results[0].getShape().size() > places.getShape().size()) {
    places = expandRuns(places, lines.unit);
    mask = mask ? appendAxis(mask, lines.unit) : mask;
  }
  for (const Tensor &input : stage.lateInputs) {
    Val index = Axes{input.sizes, {input.strides}}.locate(places)[0];
    Val result = input.buffer ? held.tiles.lookup(input.buffer) : Val();
    results.push_back(result ? result
                             : readTensor(input, index + input.offset, mask));
  }
  return stage.after.compute(results);
}

Val Reader::locateOutput(unsigned output, const Lines &lines) const {
  Val offset = geometry.outputOffsets[output] / lines.unit;
  if (!s.getStrided() || lines.unit > 1)
    return lines.places + (lines.first + offset);
  Axes written{geometry.written.sizes, {geometry.written.strides[output]}};
  return written.locate(lines.places + lines.first)[0] + offset;
}

void Reader::readWhole(Sink sink) {
  Totals totals = read(e.index(0));
  if (!stage.outputs.empty())
    visit(totals, sink);
}

int64_t Reader::countLevels(std::optional<int64_t> batches) const {
  if (!combiner.needsLevels())
    return 1;
  int64_t most = std::min(batches.value_or(kMaxBatches), geometry.maxTrips);
  return 1 + (most > kLevelLength) + (most > kLevelLength * kLevelLength);
}

Reader::Totals
Reader::accumulate(Val begin, Val end, int64_t levels, const Totals &totals,
                   function_ref<Totals(const Totals &, Val)> add) {
  int64_t step = 1;
  for (int64_t level = 1; level < levels; ++level)
    step *= kLevelLength;
  return e.loop(begin, end, step, totals, [&](Val i, const Totals &sum) {
    if (levels == 1)
      return add(sum, i);
    return addApart(sum, levels - 1, eq(i, begin), [&](const Totals &fresh) {
      return accumulate(i, min(i + step, end), levels - 1, fresh, add);
    });
  });
}
