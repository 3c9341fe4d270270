//===- Cases.h - The benchmark cases ----------------------------*- C++ -*-===//

#ifndef TILE_TOOLS_TILE_BENCH_CASES_H
#define TILE_TOOLS_TILE_BENCH_CASES_H

#include "Reduction.h"
#include "tile/Runtime/LaunchPlan.h"

namespace tile::bench {

enum class Size {
  Gpu,
  /// For the CPU and software devices. Each input fits in a binding of 128 MiB.
  Small,
  /// For the simulator: the GPU shapes, with one extent cut by `kScale`. On a
  /// device that is as much smaller, each thread has the same work.
  Scaled,
};

constexpr int64_t kScale = 32;
/// What layer norm adds to the variance.
constexpr double kNormEpsilon = 1e-5;

/// What a sum's input holds.
enum class Terms {
  /// Small ones, whose sum is the same in any order.
  Integers,
  /// Normally distributed.
  Normal,
  /// Exponents spread evenly, from the least to where the sum might overflow.
  WideRange,
  /// Normal ones, among huge ones that each cancel another half the tensor
  /// away.
  Cancelling,
};

struct Case {
  /// Stable, so that reports can be compared. Not every number is in use.
  int number;
  std::string label;
  tools::Reduction reduction;
  /// Elements before the input's first, which put it off alignment.
  int64_t offset = 0;
  /// "main", "fused", "modes" for the other ways to round, "exact", "rows" or
  /// "columns" for the cases that scan the lengths, or "kernels".
  std::string group = "main";
  /// Whether its GPU shape is large enough to be held to memory speed.
  bool isLarge = true;
  /// Whether its program learns the extents only at the launch.
  bool isDynamic = false;
  Terms terms = Terms::Integers;
  /// Whether it gives an exact sum's state, and leaves out the rounding.
  bool isUnrounded = false;
  /// Unless it is 0, the program is a hand-written kernel, and each workgroup
  /// sums a tile of this many whole rows.
  int64_t tileRows = 0;

  runtime::Layout getInput() const;
  /// Each of its results has this layout.
  runtime::Layout getResult() const;
  int64_t getNumResults() const;
  runtime::Grid getGrid() const;
  /// What must be read and written.
  int64_t getBytes() const;
  /// Such as "sum 8x3xf32 axis 1".
  std::string describe() const;
  runtime::Result<std::string> toMlir() const;

  /// Multiplies the largest extent, which keeps the class of the shape.
  void grow(int64_t factor);
  /// Keeps the type and the shape, and sums in the default way if it sums.
  void makePlain();
};

/// The groups "main" and "fused".
std::vector<Case> getCases(Size size);

/// `selection` is numbers, groups or "all", between commas.
runtime::Result<std::vector<Case>> selectCases(Size size,
                                               std::string_view selection);

/// "gpu", "small" or "scaled".
std::string_view toString(Size size);
runtime::Result<Size> parseSize(std::string_view name);

} // namespace tile::bench

#endif // TILE_TOOLS_TILE_BENCH_CASES_H
