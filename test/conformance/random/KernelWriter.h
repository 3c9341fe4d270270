//===- KernelWriter.h - The text of a kernel, op by op ----------*- C++ -*-===//
//
// Every float that it makes is a whole number, and none is -0. It knows a bound
// on each, so a caller can keep sums from rounding, and their order from
// showing.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TEST_CONFORMANCE_RANDOM_KERNELWRITER_H
#define TILE_TEST_CONFORMANCE_RANDOM_KERNELWRITER_H

#include "Case.h"

namespace tile::conformance {

/// The bound on a float that is loaded, converted or carried by control flow.
/// The sum of two fits any float type.
constexpr int64_t kSmall = 100;

struct Tile {
  std::string name;
  ElementType element;
  Shape shape;
  /// For floats, no magnitude is greater.
  int64_t bound = kSmall;

  int64_t getRank() const { return std::ssize(shape); }
  std::string getType() const;
  /// These describe a value that is yet to be written.
  Tile withShape(const Shape &other) const {
    return {"", element, other, bound};
  }
  Tile withElement(ElementType other) const { return {"", other, shape}; }
};

/// Such as `memref<3x?xf32>`, with -1 for a dynamic extent.
std::string formatType(std::string_view container, const Shape &shape,
                       ElementType element);
std::string formatLiteral(ElementType element, int64_t value);

class KernelWriter {
public:
  const std::string &getText() const { return text; }
  std::string makeName() { return concat('%', values++); }

  /// A line that ends or starts with a brace changes the indentation.
  void addLine(const std::string &line);
  /// Names the result of the op whose text is `parts`.
  template <typename... Parts>
  std::string define(const Parts &...parts) {
    std::string name = makeName();
    addLine(concat(name, " = ", parts...));
    return name;
  }
  /// The same, for an op whose text ends with the type of `result`.
  template <typename... Parts>
  Tile defineTile(Tile result, const Parts &...parts) {
    result.name = define(parts..., result.getType());
    return result;
  }

  std::string makeIndex(int64_t value);
  /// An `index` from 0 to `count - 1`, made of an `i32`.
  std::string wrapIndex(const std::string &word, int64_t count);
  Tile makeConstant(const Tile &like, int64_t value);

  /// `op` is one of arith's, such as "addi". The result has `left`'s bound.
  Tile apply(std::string_view op, const Tile &left, const Tile &right);
  Tile compare(std::string_view predicate, const Tile &left, const Tile &right);
  Tile select(const Tile &mask, const Tile &left, const Tile &right);
  /// A sum, or for `i1` a difference, which loses nothing of either.
  Tile mix(const Tile &left, const Tile &right);
  Tile convert(const Tile &tile, ElementType element);
  /// Brings a float within `kSmall`.
  Tile shrink(const Tile &tile);

  Tile reshape(const Tile &tile, const Shape &shape);
  Tile broadcast(const Tile &tile, const Shape &shape);

private:
  Tile cast(std::string_view op, const Tile &tile, ElementType element);

  std::string text;
  int values = 0;
  int depth = 1;
};

} // namespace tile::conformance

#endif // TILE_TEST_CONFORMANCE_RANDOM_KERNELWRITER_H
