//===- RandomReduction.cpp - A random kernel's reductions -----------------===//

#include "RandomKernel.h"

using namespace tile;
using namespace tile::conformance;
using enum tile::runtime::ElementType;

Shape RandomKernel::Axes::getResultShape(const Shape &shape) const {
  Shape result;
  for (int64_t axis = 0, rank = std::ssize(shape); axis < rank; ++axis)
    if (named && !llvm::is_contained(*named, axis) &&
        !llvm::is_contained(*named, axis - rank))
      result.push_back(shape[axis]);
    else if (keepsDims)
      result.push_back(1);
  return result;
}

std::string RandomKernel::Axes::format() const {
  return concat(named ? concat(" axis [", runtime::join(*named, ", "), ']')
                      : "",
                keepsDims ? " keepdims" : "");
}

RandomKernel::Axes RandomKernel::chooseAxes(int64_t rank) {
  Axes axes = {.keepsDims = dice.oneIn(2)};
  if (rank == 0 || dice.oneIn(6))
    return axes;
  axes.named = choosePermutation(rank);
  axes.named->resize(dice.oneIn(2) ? 1 : dice.below(rank + 1));
  for (int64_t &axis : *axes.named)
    if (dice.oneIn(4))
      axis -= rank;
  return axes;
}

Tile RandomKernel::reduceBy(Kind kind, const Tile &tile, const Axes &axes,
                            ElementType result, const std::string &flags) {
  return out.defineTile(
      {"", result, axes.getResultShape(tile.shape), tile.bound}, "tile.reduce ",
      stringifyKind(kind), ' ', tile.name, axes.format(), flags, " : ",
      tile.getType(), " -> ");
}

Tile RandomKernel::sum(const Tile &tile, const Axes &axes) {
  ElementType result = tile.element;
  if (getBitWidth(result) < 32 && (result == I1 || dice.oneIn(2)))
    result = isFloat(result) ? F32 : dice.among<ElementType>({I32, I32, I64});
  if (!isFloat(result))
    return reduceBy(Kind::Sum, tile, axes, result,
                    dice.oneIn(4) ? " unsigned" : "");

  // Only the narrowing of a half rounds, which gives another whole number.
  int64_t length = countElements(tile.shape) /
                   countElements(axes.getResultShape(tile.shape));
  Tile terms = tile.bound * length < 60000 ? tile : out.shrink(tile);
  if (result == F16 && terms.bound * length >= 60000)
    result = F32;
  // Rounding downward would make -0.
  Tile total = reduceBy(Kind::Sum, terms, axes, result,
                        dice.among<const char *>(
                            {"", "", "", "", "", "", " exact", " flush_to_zero",
                             " rounding upward", " rounding toward_zero"}));
  total.bound = terms.bound * length + terms.bound * length / 64;
  return total;
}

Tile RandomKernel::multiply(const Tile &tile, const Axes &axes) {
  // Factors of 1 and -1 never round, and odd ones never wrap to zero.
  Tile factors = tile;
  if (isFloat(tile.element)) {
    Tile one = out.makeConstant(tile, 1);
    Tile isLess = out.compare("olt", tile, one);
    factors = out.select(isLess, one, out.makeConstant(tile, -1));
  } else if (tile.element != I1) {
    factors = out.apply("ori", tile, out.makeConstant(tile, 1));
  }
  return reduceBy(Kind::Prod, factors, axes, tile.element, "");
}

/// The greatest key, and the sum of the values that have it.
Tile RandomKernel::reduceByRegion(const Tile &tile, const Axes &axes) {
  Tile keys = out.shrink(tile.element == I1 ? out.convert(tile, I8) : tile);
  Tile values =
      out.defineTile(tile.withElement(dice.among<ElementType>({I16, I32, I64})),
                     "tile.iota : ");
  Shape shape = axes.getResultShape(tile.shape);
  Tiles results = nameLike({keys.withShape(shape), values.withShape(shape)});
  bool floats = isFloat(keys.element);
  std::map<std::string, std::string> words = {
      {"keyType", concat(toString(keys.element))},
      {"valueType", concat(toString(values.element))},
      {"least", formatLiteral(keys.element, floats ? -kSmall - 1 : 0)},
      {"below", floats ? "cmpf olt" : "cmpi ult"}};
  auto addLine = [&](const std::string &line) {
    out.addLine(substitute(line, words));
  };
  addLine(
      concat(results[0].name, ", ", results[1].name, " = tile.reduce custom ",
             keys.name, ", ", values.name, axes.format(),
             " identity [$least : $keyType, 0 : $valueType] : ", keys.getType(),
             ", ", values.getType(), " -> ", results[0].getType(), ", ",
             results[1].getType(), " {"));
  for (const char *line :
       {"^bb0(%a: $keyType, %x: $valueType, %b: $keyType, %y: $valueType):",
        "%less = arith.$below, %a, %b : $keyType",
        "%more = arith.$below, %b, %a : $keyType",
        "%key = arith.select %less, %b, %a : $keyType",
        "%both = arith.addi %x, %y : $valueType",
        "%left = arith.select %more, %x, %both : $valueType",
        "%value = arith.select %less, %y, %left : $valueType",
        "tile.yield %key, %value : $keyType, $valueType", "}"})
    addLine(line);
  return out.mix(results[0], out.convert(results[1], keys.element));
}

Tile RandomKernel::reduce(const Tile &tile, const Axes &axes) {
  using enum Kind;
  bool floats = isFloat(tile.element);
  Kind kind = dice.among<Kind>({Sum, Sum, Sum, Sum, Prod, Min, Max, ArgMin,
                                ArgMax, And, Or, Xor, Custom});
  bool isArg = kind == ArgMin || kind == ArgMax;
  bool isBitwise = kind == And || kind == Or || kind == Xor;
  if (kind == Sum || (floats && isBitwise) ||
      (isArg && axes.named && axes.named->size() != 1))
    return sum(tile, axes);
  if (kind == Prod)
    return multiply(tile, axes);
  if (kind == Custom)
    return reduceByRegion(tile, axes);
  const char *flag = floats ? " skip_nan" : " unsigned";
  ElementType result =
      isArg ? dice.among<ElementType>({I32, I64}) : tile.element;
  return reduceBy(kind, tile, axes, result, dice.oneIn(3) ? flag : "");
}
