//===- ExactTotal.h - The true sum of a tensor, on the host -----*- C++ -*-===//

#ifndef TILE_TOOLS_TILE_BENCH_EXACTTOTAL_H
#define TILE_TOOLS_TILE_BENCH_EXACTTOTAL_H

#include "tile/Runtime/HostTensor.h"

#include <array>

namespace tile::bench {

/// A whole number of the type's smallest subnormals. It checks Tile's exact
/// sums, and so shares no code with them.
class ExactTotal {
public:
  /// `tensor` is dense, and holds finite `f32` or `f64` values.
  explicit ExactTotal(const runtime::HostTensor &tensor);

  /// The nearest value of the tensor's type.
  double round() const;

  /// The result of `tile.unrounded_sum`.
  std::vector<int64_t> getState() const;
  static int64_t countStateWords(runtime::ElementType type);

private:
  /// In base 2^32, lowest first. Each has room for 2^42 terms without a carry.
  using Digits = std::vector<__int128>;

  template <typename Float>
  void addAll(const runtime::HostTensor &tensor);

  runtime::ElementType type;
  Digits digits;
  /// Whether any term was positive, and whether any was negative.
  std::array<bool, 2> hasSign = {};
};

} // namespace tile::bench

#endif // TILE_TOOLS_TILE_BENCH_EXACTTOTAL_H
