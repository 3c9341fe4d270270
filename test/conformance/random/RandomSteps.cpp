//===- RandomSteps.cpp - A random kernel's shape and element-wise ops -----===//

#include "RandomKernel.h"

using namespace tile;
using namespace tile::conformance;
using enum tile::runtime::ElementType;
using runtime::join;

Tile RandomKernel::fit(Tile tile, const Tile &like) {
  if (countElements(tile.shape) == countElements(like.shape))
    return out.convert(out.reshape(tile, like.shape), like.element);
  if (like.shape.empty())
    return out.convert(reduce(tile, {}), like.element);

  // The last axes are lined up, as NumPy would.
  Shape shape = tile.shape;
  while (shape.size() < like.shape.size())
    shape.insert(shape.begin(), 1);
  while (shape.size() > like.shape.size()) {
    shape[1] *= shape[0];
    shape.erase(shape.begin());
  }
  tile = out.reshape(tile, shape);
  Shape differing;
  for (int64_t axis = 0; axis < like.getRank(); ++axis)
    if (shape[axis] != like.shape[axis] && shape[axis] != 1)
      differing.push_back(axis);
  if (!differing.empty())
    tile = reduce(tile, {differing, /*keepsDims=*/true});
  return out.broadcast(out.convert(tile, like.element), like.shape);
}

Tile RandomKernel::makeOperand(const Tile &like) {
  Tile words = like.withElement(I32);
  switch (dice.below(5)) {
  case 0:
    return fit(loadInput(), like);
  case 1: {
    int64_t axis = dice.below(like.getRank() + 1) - 1;
    return fit(out.defineTile(words, "tile.iota",
                              axis < 0 ? "" : concat(" axis ", axis), " : "),
               like);
  }
  case 2:
    return fit(out.defineTile(words, "tensor.splat ", pick(scope.words), " : "),
               like);
  default:
    return fit(pick(scope.tiles), like);
  }
}

Tile RandomKernel::combine(const Tile &left, const Tile &right) {
  bool floats = isFloat(left.element);
  if (left.element == I1 || dice.oneIn(3))
    return out.mix(left, right);
  if (dice.oneIn(4))
    return out.select(out.compare(floats ? "olt" : "ugt", left, right), left,
                      out.mix(left, right));
  if (!floats)
    return out.apply(
        dice.among<const char *>({"subi", "muli", "xori", "maxsi", "minui"}),
        left, right);

  Tile first = out.shrink(left);
  Tile second = out.shrink(right);
  if (getBitWidth(left.element) < 32 || dice.oneIn(2)) {
    Tile result =
        out.apply(dice.among<const char *>({"subf", "maximumf", "minimumf"}),
                  first, second);
    result.bound = first.bound + second.bound;
    return result;
  }
  // A positive factor makes no -0.
  second = out.apply("addf", second, out.makeConstant(second, kSmall + 1));
  Tile product = out.apply("mulf", first, second);
  product.bound = first.bound * (2 * kSmall + 1);
  return product;
}

Tile RandomKernel::reshape(const Tile &tile) {
  Shape shape(1 + dice.below(4), 1);
  int64_t rest = countElements(tile.shape);
  for (int64_t factor = 2; rest > 1; ++factor)
    for (; rest % factor == 0; rest /= factor)
      shape[dice.below(std::ssize(shape))] *= factor;
  return out.reshape(tile, shape);
}

Tile RandomKernel::broadcast(const Tile &tile) {
  Shape shape = tile.shape;
  if (shape.size() < 4 && (!llvm::is_contained(shape, 1) || dice.oneIn(3)))
    shape.insert(shape.begin() + dice.below(tile.getRank() + 1), 1);
  Tile source = out.reshape(tile, shape);
  for (int64_t axis : choosePermutation(source.getRank()))
    if (shape[axis] == 1)
      shape[axis] = chooseExtent(mostElements / countElements(shape));
  // Equal copies would hide a mistake in where each goes next.
  Tile copies = out.broadcast(source, shape);
  return dice.oneIn(3) ? copies : out.mix(copies, makeOperand(copies));
}

Tile RandomKernel::transpose(const Tile &tile) {
  Tile source = tile.getRank() < 2 ? reshape(tile) : tile;
  Shape order = choosePermutation(source.getRank());
  if (llvm::is_sorted(order))
    std::ranges::reverse(order);
  Shape shape;
  for (int64_t axis : order)
    shape.push_back(source.shape[axis]);
  return out.defineTile(source.withShape(shape), "tile.transpose ", source.name,
                        " [", join(order, ", "), "] : ", source.getType(),
                        " -> ");
}

std::string RandomKernel::extract(const Tile &tile) {
  std::vector<std::string> point;
  for (int64_t extent : tile.shape)
    point.push_back(dice.oneIn(2) ? out.makeIndex(dice.below(extent))
                                  : out.wrapIndex(pick(scope.words), extent));
  std::string element = out.define("tensor.extract ", tile.name, '[',
                                   join(point, ", "), "] : ", tile.getType());
  if (tile.element == I32)
    return element;
  const char *cast = tile.element == I64 ? "trunci" : "extui";
  return out.define("arith.", isFloat(tile.element) ? "fptosi" : cast, ' ',
                    element, " : ", toString(tile.element), " to i32");
}

Tile RandomKernel::addStep(const Tile &tile) {
  // Little is learnt from a tile that has been reduced to almost nothing.
  if (countElements(tile.shape) < 3 && !dice.oneIn(4))
    return broadcast(tile);
  // Control flow nests twice, and seldom.
  bool mayNest = scope.depth == 0 || (scope.depth == 1 && dice.oneIn(2));
  switch (dice.below(mayNest ? 14 : 11)) {
  case 0:
  case 1:
    return reduce(tile, chooseAxes(tile.getRank()));
  case 2:
  case 3: {
    Axes axes = chooseAxes(tile.getRank());
    axes.keepsDims = true;
    return combine(tile, fit(reduce(tile, axes), tile));
  }
  case 4:
    return broadcast(tile);
  case 5:
    return reshape(tile);
  case 6:
  case 7:
    return transpose(tile);
  case 8:
    return out.convert(tile, chooseElement());
  case 9:
    return combine(tile, makeOperand(tile));
  case 10:
    scope.words.push_back(extract(tile));
    return out.mix(tile,
                   fit(out.defineTile(tile.withElement(I32), "tensor.splat ",
                                      scope.words.back(), " : "),
                       tile));
  case 11:
    return branch(tile);
  case 12:
    return countedLoop(tile);
  default:
    return openLoop(tile);
  }
}

Tile RandomKernel::addSteps(Tile tile, int64_t count) {
  for (int64_t step = 0; step < count; ++step) {
    scope.tiles.push_back(tile);
    tile = addStep(tile);
  }
  return tile;
}
