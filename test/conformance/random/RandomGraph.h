//===- RandomGraph.h - Functions that are made from seeds -------*- C++ -*-===//

#ifndef TILE_TEST_CONFORMANCE_RANDOM_RANDOMGRAPH_H
#define TILE_TEST_CONFORMANCE_RANDOM_RANDOMGRAPH_H

#include "Case.h"

namespace tile::conformance {

/// Reductions, shape ops and element-wise ops, in a function whose results
/// don't depend on the order of any of them.
Case makeRandomGraph(uint64_t seed);
/// The same in linalg, where that has the op. The reference runs the other, so
/// it shares nothing with the importer.
Case makeRandomImport(uint64_t seed);

} // namespace tile::conformance

#endif // TILE_TEST_CONFORMANCE_RANDOM_RANDOMGRAPH_H
