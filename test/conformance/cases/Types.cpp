//===- Types.cpp - Every kind, type and result type -----------------------===//

#include "Reduction.h"

using namespace tile;
using namespace tile::conformance;

void conformance::addTypeCases(Table &table) {
  // Each program is compiled for one shape, so they take turns. The count is a
  // prime, so that it doesn't keep step with the types.
  constexpr int64_t lines = kSpecialLines;
  const std::pair<Shape, int64_t> geometries[] = {
      {{lines, 203}, 1}, {{203, lines}, 0}, {{lines, 13}, 1},
      {{lines, 256}, 1}, {{37, lines}, 0},  {{lines, 3}, 1},
      {{lines, 1601}, 1}};
  size_t turn = 0;
  for (const Reduction &reduction : listReductions()) {
    const auto &[shape, axis] = geometries[turn++ % std::size(geometries)];
    Reduction op = reduction.along(Shape{axis});
    table.push_back(op.on("types", shape));
    table.push_back(
        op.on("specials", shape, op.spread(shape, getSpecialPattern())));
  }
}
