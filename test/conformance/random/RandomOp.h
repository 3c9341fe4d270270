//===- RandomOp.h - Single reductions that are made from seeds --*- C++ -*-===//

#ifndef TILE_TEST_CONFORMANCE_RANDOM_RANDOMOP_H
#define TILE_TEST_CONFORMANCE_RANDOM_RANDOMOP_H

#include "Dice.h"
#include "Reduction.h"

namespace tile::conformance {

/// Of any kind, type and mode, along all axes.
Reduction drawOp(Dice &dice);
/// With data of any sort whose result doesn't depend on the order.
Case drawCase(Dice &dice, const Reduction &op, const std::string &group,
              const Shape &shape);

/// One `tile.reduce` of any kind, type, mode, shape, layout and schedule, on
/// data whose result doesn't depend on the order.
Case makeRandomOp(uint64_t seed);
/// The same of a `tile.scan` or a `tile.segment_reduce`.
Case makeRandomWalk(uint64_t seed);

} // namespace tile::conformance

#endif // TILE_TEST_CONFORMANCE_RANDOM_RANDOMOP_H
