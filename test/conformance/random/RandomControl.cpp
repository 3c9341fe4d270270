//===- RandomControl.cpp - A random kernel's branches and loops -----------===//

#include "RandomKernel.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace tile;
using namespace tile::conformance;

/// `describe` of each tile, between commas.
template <typename Describe>
static std::string list(const std::vector<Tile> &tiles, Describe describe) {
  std::vector<std::string> parts;
  parts.reserve(tiles.size());
  for (const Tile &tile : tiles)
    parts.push_back(std::invoke(describe, tile));
  return runtime::join(parts, ", ");
}

static std::string listNames(const std::vector<Tile> &tiles) {
  return list(tiles, &Tile::name);
}

static std::string listTypes(const std::vector<Tile> &tiles) {
  return list(tiles, &Tile::getType);
}

static std::string formatYield(const std::vector<Tile> &tiles) {
  return concat("scf.yield ", listNames(tiles), " : ", listTypes(tiles));
}

RandomKernel::Tiles RandomKernel::nameLike(Tiles like) {
  for (Tile &tile : like) {
    tile.name = out.makeName();
    tile.bound = kSmall;
  }
  return like;
}

std::string RandomKernel::makeCondition(const Tile &tile) {
  std::string word = dice.oneIn(3) ? pick(scope.words) : extract(tile);
  return out.define("arith.trunci ", word, " : i32 to i1");
}

RandomKernel::Tiles RandomKernel::addBody(const Tiles &from,
                                          const Tiles &like) {
  llvm::SaveAndRestore saved(scope);
  ++scope.depth;
  llvm::append_range(scope.tiles, from);
  Tile last = addSteps(from[0], 1 + dice.below(2));
  // With two, each comes from the other.
  Tiles results;
  if (like.size() == 2)
    results.push_back(out.shrink(fit(from.back(), like[0])));
  last = fit(last, like.back());
  if (!dice.oneIn(3))
    last = out.mix(last, fit(from[0], last));
  results.push_back(out.shrink(last));
  return results;
}

Tile RandomKernel::branch(const Tile &tile) {
  std::string condition = makeCondition(tile);
  Tile other = out.shrink(tile);
  Tiles results = nameLike({tile});
  out.addLine(concat(results[0].name, " = scf.if ", condition, " -> ",
                     tile.getType(), " {"));
  out.addLine(formatYield(addBody({tile}, results)));
  out.addLine("} else {");
  out.addLine(
      formatYield(dice.oneIn(2) ? Tiles{other} : addBody({tile}, results)));
  out.addLine("}");
  return results[0];
}

Tile RandomKernel::countedLoop(const Tile &tile) {
  std::string first = out.makeIndex(0);
  std::string step = out.makeIndex(dice.among({1, 1, 1, 2}));
  std::string end = trips;
  if (!dice.oneIn(3))
    end = dice.oneIn(3) ? out.wrapIndex(extract(tile), 4)
                        : out.makeIndex(2 + dice.below(2));
  Tiles initial = {out.shrink(tile)};
  if (dice.oneIn(3))
    initial.push_back(
        out.shrink(dice.oneIn(2) ? makeOperand(tile) : pick(scope.tiles)));
  Tiles carried = nameLike(initial);
  Tiles results = nameLike(initial);
  std::vector<std::string> bindings;
  for (auto [argument, value] : llvm::zip_equal(carried, initial))
    bindings.push_back(concat(argument.name, " = ", value.name));
  std::string counter = out.makeName();
  out.addLine(concat(listNames(results), " = scf.for ", counter, " = ", first,
                     " to ", end, " step ", step, " iter_args(",
                     runtime::join(bindings, ", "), ") -> (",
                     listTypes(results), ") {"));
  scope.words.push_back(
      out.define("arith.index_cast ", counter, " : index to i32"));
  out.addLine(formatYield(addBody(carried, results)));
  scope.words.pop_back();
  out.addLine("}");
  if (results.size() == 1)
    return results[0];
  return out.mix(results[0], fit(results[1], results[0]));
}

Tile RandomKernel::openLoop(const Tile &tile) {
  Tile initial = out.shrink(tile);
  std::string one = out.define("arith.constant 1 : i32");
  std::string three = out.define("arith.constant 3 : i32");
  std::string count = out.makeName();
  Tile before = nameLike({tile})[0];
  // The two regions may take different shapes.
  Shape shape = tile.shape;
  if (dice.oneIn(2))
    std::ranges::reverse(shape);
  Tile after = nameLike({tile.withShape(shape)})[0];
  Tile result = nameLike({after})[0];
  out.addLine(concat(result.name, ", ", out.makeName(), " = scf.while (",
                     before.name, " = ", initial.name, ", ", count, " = ", one,
                     ") : (", before.getType(), ", i32) -> (", after.getType(),
                     ", i32) {"));
  // It makes up to three trips, and the data decides on all but the first.
  std::string isFirst =
      out.define("arith.cmpi eq, ", count, ", ", one, " : i32");
  std::string isEarly =
      out.define("arith.cmpi sle, ", count, ", ", three, " : i32");
  std::string wanted = makeCondition(
      dice.oneIn(2) ? before : reduce(before, chooseAxes(before.getRank())));
  wanted = out.define("arith.ori ", wanted, ", ", isFirst, " : i1");
  wanted = out.define("arith.andi ", wanted, ", ", isEarly, " : i1");
  Tile passed = out.reshape(before, shape);
  out.addLine(concat("scf.condition(", wanted, ") ", passed.name, ", ", count,
                     " : ", after.getType(), ", i32"));
  out.addLine("} do {");
  out.addLine(concat("^bb0(", after.name, ": ", after.getType(), ", ", count,
                     ": i32):"));
  scope.words.push_back(out.define("arith.addi ", count, ", ", one, " : i32"));
  Tile next = addBody({after}, {before})[0];
  out.addLine(concat("scf.yield ", next.name, ", ", scope.words.back(), " : ",
                     next.getType(), ", i32"));
  scope.words.pop_back();
  out.addLine("}");
  return result;
}
