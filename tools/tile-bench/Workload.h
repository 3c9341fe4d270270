//===- Workload.h - A case's data, and the check of its result --*- C++ -*-===//

#ifndef TILE_TOOLS_TILE_BENCH_WORKLOAD_H
#define TILE_TOOLS_TILE_BENCH_WORKLOAD_H

#include "Cases.h"

namespace tile::bench {

/// Random data, the same on each call, that has only one right result.
runtime::Result<runtime::HostTensor> makeInput(const Case &benchmark);

/// Compares `result` with that of a plain loop over that data.
runtime::Status checkResult(const Case &benchmark,
                            const runtime::HostTensor &result);

} // namespace tile::bench

#endif // TILE_TOOLS_TILE_BENCH_WORKLOAD_H
