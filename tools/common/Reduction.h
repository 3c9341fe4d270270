//===- Reduction.h - The module for one reduction ---------------*- C++ -*-===//

#ifndef TILE_TOOLS_COMMON_REDUCTION_H
#define TILE_TOOLS_COMMON_REDUCTION_H

#include "tile/Runtime/TensorIO.h"

namespace tile::tools {

constexpr std::string_view kPlainKinds[] = {"sum",    "prod",   "min", "max",
                                            "argmin", "argmax", "any", "all"};
constexpr std::string_view kComposedKinds[] = {"mean", "var",       "std",
                                               "norm", "logsumexp", "softmax"};

/// A negative extent is dynamic.
std::string getTensorType(const std::vector<int64_t> &shape,
                          std::string_view element);

/// A reduction as NumPy or SciPy would have it.
struct Reduction {
  /// It names the function.
  std::string kind;
  runtime::DataType type;
  std::vector<int64_t> shape;
  /// All of them if absent.
  std::optional<std::vector<int64_t>> axes;
  bool keepDims = false;
  /// The default if empty.
  std::string rounding;
  bool flushToZero = false;
  bool exact = false;
  bool skipNan = false;
  /// NumPy's if absent.
  std::optional<runtime::DataType> resultType;

  /// Whether it takes more than one `tile.reduce` and a comparison.
  bool isComposed() const;
  runtime::DataType getResultType() const;
  bool isReduced(size_t dimension) const;
  /// With one element for each line.
  std::vector<int64_t> getResultShape() const;

  /// The reduction that gives the transposed result from the transposed data,
  /// in which the order of all axes is reversed. A flat index has none, as the
  /// order decides its ties.
  std::optional<Reduction> transpose() const;

  /// The module's text. Most of the checking is left to the op's verifier.
  runtime::Result<std::string> toMlir() const;
};

} // namespace tile::tools

#endif // TILE_TOOLS_COMMON_REDUCTION_H
