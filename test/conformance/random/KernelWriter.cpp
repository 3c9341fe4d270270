//===- KernelWriter.cpp - The text of a kernel, op by op ------------------===//

#include "KernelWriter.h"

using namespace tile;
using namespace tile::conformance;
using enum tile::runtime::ElementType;

std::string conformance::formatType(std::string_view container,
                                    const Shape &shape, ElementType element) {
  std::string text = concat(container, '<');
  for (int64_t extent : shape)
    text += extent < 0 ? "?x" : concat(extent, 'x');
  return concat(text, toString(element), '>');
}

std::string conformance::formatLiteral(ElementType element, int64_t value) {
  return concat(element == I1 ? value & 1 : value,
                isFloat(element) ? ".0" : "");
}

std::string Tile::getType() const {
  return formatType("tensor", shape, element);
}

void KernelWriter::addLine(const std::string &line) {
  depth -= line.starts_with('}');
  text.append(size_t{2} * (depth - line.starts_with('^')), ' ');
  text += line + '\n';
  depth += line.ends_with('{');
}

std::string KernelWriter::makeIndex(int64_t value) {
  return define("arith.constant ", value, " : index");
}

std::string KernelWriter::wrapIndex(const std::string &word, int64_t count) {
  std::string limit = define("arith.constant ", count, " : i32");
  std::string rest = define("arith.remui ", word, ", ", limit, " : i32");
  return define("arith.index_cast ", rest, " : i32 to index");
}

Tile KernelWriter::makeConstant(const Tile &like, int64_t value) {
  return defineTile({"", like.element, like.shape, std::abs(value)},
                    "arith.constant dense<", formatLiteral(like.element, value),
                    "> : ");
}

Tile KernelWriter::apply(std::string_view op, const Tile &left,
                         const Tile &right) {
  return defineTile(left, "arith.", op, ' ', left.name, ", ", right.name,
                    " : ");
}

Tile KernelWriter::compare(std::string_view predicate, const Tile &left,
                           const Tile &right) {
  return {define(isFloat(left.element) ? "arith.cmpf " : "arith.cmpi ",
                 predicate, ", ", left.name, ", ", right.name, " : ",
                 left.getType()),
          I1, left.shape};
}

Tile KernelWriter::select(const Tile &mask, const Tile &left,
                          const Tile &right) {
  Tile result = defineTile(left, "arith.select ", mask.name, ", ", left.name,
                           ", ", right.name, " : ", mask.getType(), ", ");
  result.bound = std::max(left.bound, right.bound);
  return result;
}

Tile KernelWriter::mix(const Tile &left, const Tile &right) {
  if (!isFloat(left.element))
    return apply(left.element == I1 ? "xori" : "addi", left, right);
  Tile first = shrink(left);
  Tile second = shrink(right);
  Tile sum = apply("addf", first, second);
  sum.bound = first.bound + second.bound;
  return sum;
}

Tile KernelWriter::cast(std::string_view op, const Tile &tile,
                        ElementType element) {
  return defineTile(tile.withElement(element), "arith.", op, ' ', tile.name,
                    " : ", tile.getType(), " to ");
}

Tile KernelWriter::convert(const Tile &tile, ElementType element) {
  if (tile.element == element)
    return tile;
  unsigned from = getBitWidth(tile.element);
  unsigned to = getBitWidth(element);
  if (isFloat(tile.element) && isFloat(element) && from != to)
    return cast(from < to ? "extf" : "truncf", shrink(tile), element);
  if (isFloat(tile.element))
    return convert(cast("fptosi", tile, I32), element);
  if (tile.element == I1)
    return cast(isFloat(element) ? "uitofp" : "extui", tile, element);
  if (!isFloat(element))
    return cast(from < to ? "extsi" : "trunci", tile, element);
  Tile words = from > 32 ? convert(tile, I32) : tile;
  return cast("sitofp", apply("remsi", words, makeConstant(words, kSmall + 1)),
              element);
}

Tile KernelWriter::shrink(const Tile &tile) {
  if (!isFloat(tile.element) || tile.bound <= kSmall)
    return tile;
  return convert(convert(tile, I32), tile.element);
}

Tile KernelWriter::reshape(const Tile &tile, const Shape &shape) {
  if (tile.shape == shape)
    return tile;
  return defineTile(tile.withShape(shape), "tile.reshape ", tile.name, " : ",
                    tile.getType(), " -> ");
}

Tile KernelWriter::broadcast(const Tile &tile, const Shape &shape) {
  if (tile.shape == shape)
    return tile;
  return defineTile(tile.withShape(shape), "tile.broadcast ", tile.name, " : ",
                    tile.getType(), " -> ");
}
