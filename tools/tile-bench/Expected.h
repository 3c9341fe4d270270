//===- Expected.h - A case's result, by a loop on the host ------*- C++ -*-===//

#ifndef TILE_TOOLS_TILE_BENCH_EXPECTED_H
#define TILE_TOOLS_TILE_BENCH_EXPECTED_H

#include "Cases.h"

namespace tile::bench {

/// It knows sum, max and argmax of data with no NaN, which it takes in doubles,
/// exact sums of whole tensors, and the fused cases. Several results are
/// stacked.
runtime::Result<runtime::HostTensor>
computeExpected(const Case &benchmark, const runtime::HostTensor &input);

} // namespace tile::bench

#endif // TILE_TOOLS_TILE_BENCH_EXPECTED_H
