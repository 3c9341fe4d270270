//===- Workload.h - A case's data, and the check of its result --*- C++ -*-===//
//
// Tile and every peer get their data and their verdicts from here.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TOOLS_TILE_BENCH_WORKLOAD_H
#define TILE_TOOLS_TILE_BENCH_WORKLOAD_H

#include "Cases.h"

namespace tile::bench {

/// A result is filled with this before it is computed, so that an element that
/// nothing writes is wrong. No right result is made of it.
constexpr std::byte kPoison{0xff};

/// The bits at `index` of an endless random sequence.
uint64_t getRandomBits(uint64_t seed, uint64_t index);

/// Random data, the same on each call, that has only one right result if the
/// case is not fused.
runtime::Result<runtime::HostTensor> makeInput(const Case &benchmark);

/// A case's data, and its results by a plain loop.
struct Workload {
  static runtime::Result<Workload> create(const Case &benchmark);

  /// `result` is the bytes of dense tensors, one after another. `tolerance` is
  /// relative, and is for a peer that has no exact sum.
  runtime::Status check(std::span<const std::byte> result,
                        double tolerance = 0) const;

  runtime::HostTensor input;
  runtime::HostTensor expected;
  /// For a fused case, whose results are rounded in ways that differ.
  double relativeError = 0, absoluteError = 0;
};

} // namespace tile::bench

#endif // TILE_TOOLS_TILE_BENCH_WORKLOAD_H
