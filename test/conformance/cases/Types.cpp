//===- Types.cpp - Every kind, type and result type -----------------------===//

#include "Reduction.h"

using namespace tile;
using namespace tile::conformance;
using enum tile::runtime::ElementType;

static std::vector<ElementType> getResultTypes(Kind kind, ElementType type) {
  if (kind == Kind::ArgMin || kind == Kind::ArgMax)
    return {I32, I64};
  std::vector<ElementType> results;
  if (kind != Kind::Sum || type != I1)
    results.push_back(type);
  if (kind == Kind::Sum || kind == Kind::Prod)
    for (ElementType wider : {I8, I16, I32, I64, F32, F64})
      if (isFloat(wider) == isFloat(type) &&
          getBitWidth(wider) > getBitWidth(type))
        results.push_back(wider);
  return results;
}

static std::vector<Reduction> getReductions(Kind kind, ElementType type) {
  bool isBitwise = kind == Kind::And || kind == Kind::Or || kind == Kind::Xor;
  bool compares = !isBitwise && kind != Kind::Sum && kind != Kind::Prod;
  std::vector<Reduction> all;
  if (isBitwise && isFloat(type))
    return all;
  for (ElementType result : getResultTypes(kind, type)) {
    Reduction op = {kind, type, result};
    all.push_back(op);
    // A modifier only where it changes the result, and for one index type.
    if (op.isArg() && result == I64)
      continue;
    op.skipNan = compares && isFloat(type);
    op.isUnsigned =
        !isFloat(type) && type != I1 && (compares || result != type);
    if (op.skipNan || op.isUnsigned)
      all.push_back(op);
  }
  return all;
}

void conformance::addTypeCases(Table &table) {
  // Each program is compiled for one shape, so they take turns. The count is a
  // prime, so that it doesn't keep step with the types.
  constexpr int64_t lines = kSpecialLines;
  const std::pair<Shape, int64_t> geometries[] = {
      {{lines, 203}, 1}, {{203, lines}, 0}, {{lines, 13}, 1},
      {{lines, 256}, 1}, {{37, lines}, 0},  {{lines, 3}, 1},
      {{lines, 1601}, 1}};
  size_t turn = 0;
  for (Kind kind : {Kind::Sum, Kind::Prod, Kind::Min, Kind::Max, Kind::ArgMin,
                    Kind::ArgMax, Kind::And, Kind::Or, Kind::Xor})
    for (ElementType type : {I1, I8, I16, I32, I64, F16, BF16, F32, F64})
      for (const Reduction &reduction : getReductions(kind, type)) {
        const auto &[shape, axis] = geometries[turn++ % std::size(geometries)];
        Reduction op = reduction.along(Shape{axis});
        table.push_back(op.on("types", shape));
        table.push_back(
            op.on("specials", shape, op.spread(shape, getSpecialPattern())));
      }
}
