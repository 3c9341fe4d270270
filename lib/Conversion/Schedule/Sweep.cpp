//===- Sweep.cpp - One stage's work on tiles ------------------------------===//

#include "Conversion/Schedule/Sweep.h"

using namespace mlir;
using namespace tile;

static RankedTensorType getType(Val tile) {
  return cast<RankedTensorType>(tile.getType());
}

static RankedTensorType appendExtent(RankedTensorType type, int64_t extent) {
  return RankedTensorType::Builder(type).insertDim(extent, type.getRank());
}

Val tile::appendAxis(Val tile, int64_t extent) {
  Emitter &e = tile.getEmitter();
  Val column = e.emit<ReshapeOp>(appendExtent(getType(tile), 1), tile);
  return e.emit<BroadcastOp>(appendExtent(getType(tile), extent), column,
                             ValueRange());
}

/// The index of each element in the runs.
static Val expandRuns(Val runs, int64_t length) {
  Val first = appendAxis(runs * length, length);
  return first + runs.getEmitter().iota(getType(first).getShape(),
                                        getType(runs).getRank());
}

static Val followBases(const Tensor &tensor, Val index) {
  for (const Tensor::Base &base : llvm::reverse(tensor.bases))
    index = Axes{base.sizes, {base.strides}}.locate(index)[0] + base.offset;
  return index;
}

static Val read(const Tensor &tensor, Val index, Val mask, int64_t vector) {
  Type element = tensor.getElementType();
  if (!tensor.buffer)
    return (vector == 1 ? index : expandRuns(index, vector)).zext(element);
  RankedTensorType type = getType(index).clone(element);
  return index.getEmitter().emit<GatherOp>(
      vector == 1 ? type : appendExtent(type, vector), tensor.buffer, index,
      mask);
}

/// A line's result, for each of the line's elements in a tile.
static Val spread(Val result, Val index, int64_t vector) {
  Emitter &e = index.getEmitter();
  RankedTensorType type = getType(index).clone(result.getElementType());
  if (getType(result).getRank() > type.getRank())
    return e.emit<BroadcastOp>(appendExtent(type, vector), result,
                               ValueRange());
  Val lanes = e.emit<BroadcastOp>(type, result, ValueRange());
  return vector == 1 ? lanes : appendAxis(lanes, vector);
}

Vals Sweep::load(ArrayRef<Val> indices, int64_t vector,
                 function_ref<Val(size_t)> getMask, Val storeMask) const {
  Vals loaded(indices);
  for (unsigned source : llvm::SmallSetVector<unsigned, 4>(
           stage.sources.begin(), stage.sources.end())) {
    const Tensor &input = problem.inputs[source];
    Val index = isDense ? indices[source] : followBases(input, indices[source]);
    if (Val result = input.buffer ? held.lookup(input.buffer) : Val())
      loaded[source] = spread(result, index, vector);
    else if (vector > 1 && !problem.hasRuns(input))
      loaded[source] =
          appendAxis(read(input, index, getMask(source), 1), vector);
    else
      loaded[source] = read(input, index, getMask(source), vector);
  }
  loaded.push_back(storeMask);
  return loaded;
}

Vals Sweep::produce(const Vals &loaded) const {
  Vals values = stage.produce(llvm::map_to_vector<4>(
      stage.sources, [&](unsigned source) { return loaded[source]; }));
  Emitter &e = values[0].getEmitter();
  size_t count = stage.destinations.size();
  for (auto [destination, value] :
       llvm::zip_equal(stage.destinations, ArrayRef(values).take_back(count)))
    ScatterOp::create(e, value, problem.inputs[destination].buffer,
                      loaded[destination], loaded.back());
  values.pop_back_n(count);
  return values;
}

Vals Sweep::consume(Vals results, Val places, Val mask) const {
  if (!stage.lateInputs.empty() &&
      getType(results[0]).getRank() > getType(places).getRank()) {
    int64_t length = getType(results[0]).getShape().back();
    places = expandRuns(places, length);
    mask = mask ? appendAxis(mask, length) : mask;
  }
  for (const Tensor &input : stage.lateInputs) {
    Val index = Axes{input.sizes, {input.strides}}.locate(places)[0];
    Val result = input.buffer ? held.lookup(input.buffer) : Val();
    results.push_back(
        result
            ? result
            : read(input, followBases(input, index + input.offset), mask, 1));
  }
  return stage.consume(results);
}
