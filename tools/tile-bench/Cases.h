//===- Cases.h - The main benchmark cases, as an H100 gets them -*- C++ -*-===//

#ifndef TILE_TOOLS_TILE_BENCH_CASES_H
#define TILE_TOOLS_TILE_BENCH_CASES_H

#include "tile/Compiler/CachingCompiler.h"
#include "tile/Frontend/NumPy.h"
#include "tile/Runtime/LaunchPlan.h"

namespace tile::bench {

/// The `scaled` shapes are the `gpu` ones, with one extent cut by this. On a
/// device that is as much smaller, each thread has the same work.
constexpr int64_t kScale = 32;

struct Case {
  int number;
  NumPyReduction reduction;
  /// Elements before the input's first, which put it off alignment.
  int64_t offset = 0;

  runtime::Layout getInput() const;
  runtime::Layout getResult() const;
  /// Such as "sum 8x3xf32 axis 1".
  std::string describe() const;
};

/// From the harness's table. `size` is "gpu" or "scaled", and no `numbers`
/// stands for all of them.
runtime::Result<std::vector<Case>> readCases(const std::string &size,
                                             std::span<const int64_t> numbers);

runtime::DeviceInfo describeH100();

struct Planned {
  runtime::Program program;
  runtime::LaunchPlan plan;
};

/// What `device` would launch. `request` gives the schedule and the tuning.
runtime::Result<Planned> planCase(const Case &benchmark,
                                  const runtime::DeviceInfo &device,
                                  CompileRequest request);

} // namespace tile::bench

#endif // TILE_TOOLS_TILE_BENCH_CASES_H
