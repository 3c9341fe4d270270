//===- Workload.h - A case's data, and the check of its result --*- C++ -*-===//

#ifndef TILE_TOOLS_TILE_BENCH_WORKLOAD_H
#define TILE_TOOLS_TILE_BENCH_WORKLOAD_H

#include "Cases.h"

namespace tile::bench {

/// Random data, the same on each call, that has only one right result.
runtime::Result<runtime::HostTensor> makeInput(const Case &benchmark);

/// Compares the dense `result` with a plain loop over `input`, exactly.
runtime::Status checkResult(const Case &benchmark,
                            const runtime::HostTensor &input,
                            const runtime::HostTensor &result);

} // namespace tile::bench

#endif // TILE_TOOLS_TILE_BENCH_WORKLOAD_H
