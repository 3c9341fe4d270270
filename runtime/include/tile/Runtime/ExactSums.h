//===- ExactSums.h - Exact sums that are not yet rounded --------*- C++ -*-===//
//
// Each part of the data may be summed on another device or machine. The states
// merge by integer addition, so the rounded bits don't depend on the cuts.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_RUNTIME_EXACTSUMS_H
#define TILE_RUNTIME_EXACTSUMS_H

#include "tile/Runtime/HostTensor.h"

namespace tile::runtime {

enum class RoundingMode { ToNearestEven, TowardZero, Downward, Upward };

struct RoundOptions {
  /// The terms' type, which is the default, or a wider one.
  std::optional<ElementType> type = {};
  RoundingMode mode = RoundingMode::ToNearestEven;
  /// Turns a subnormal result into a zero of its sign. The terms are flushed
  /// by the attribute of `tile.unrounded_sum`.
  bool flushToZero = false;
};

/// A tensor of the states of exact sums.
class ExactSums {
public:
  /// Copies the result of a `tile.unrounded_sum` whose terms had `type`.
  static Result<ExactSums> create(ElementType type, const HostTensor &states);

  ElementType getType() const { return type; }
  /// Of the rounded sums, so without the axis of the words.
  const std::vector<int64_t> &getShape() const { return shape; }

  /// Every state's first word, then every second one, and so on. A collective
  /// merges up to 2^31 results of one type and shape by adding these.
  std::span<int64_t> getWords() { return words; }
  std::span<const int64_t> getWords() const { return words; }

  /// Adds the terms of `other`. After an error, nothing has changed.
  Status merge(const ExactSums &other);

  /// What `tile.reduce sum exact` gives for all the terms. It works on
  /// integers, so the thread's own rounding mode doesn't matter.
  Result<HostTensor> round(const RoundOptions &options = {}) const;

private:
  ExactSums() = default;

  ElementType type = ElementType::F32;
  std::vector<int64_t> shape;
  std::vector<int64_t> words;
};

} // namespace tile::runtime

#endif // TILE_RUNTIME_EXACTSUMS_H
