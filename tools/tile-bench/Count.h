//===- Count.h - What a case costs, by the simulator's counters -*- C++ -*-===//

#ifndef TILE_TOOLS_TILE_BENCH_COUNT_H
#define TILE_TOOLS_TILE_BENCH_COUNT_H

#include "Cases.h"
#include "llvm/Support/raw_ostream.h"

namespace tile::bench {

/// Runs the scaled cases on a simulated H100 that is scaled alike, checks their
/// results and prints a table. It fails if scaling changes a case's schedule.
runtime::Status countCases(llvm::raw_ostream &out,
                           std::span<const int64_t> numbers,
                           const CompileRequest &request);

} // namespace tile::bench

#endif // TILE_TOOLS_TILE_BENCH_COUNT_H
