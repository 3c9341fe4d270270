//===- NumPy.h - Reductions as NumPy has them -------------------*- C++ -*-===//
//
// It needs none of MLIR's headers.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_FRONTEND_NUMPY_H
#define TILE_FRONTEND_NUMPY_H

#include "tile/Runtime/HostTensor.h"

namespace mlir {
class ModuleOp;
} // namespace mlir

namespace tile {

constexpr std::string_view kPlainKinds[] = {"sum",    "prod",   "min", "max",
                                            "argmin", "argmax", "any", "all"};
constexpr std::string_view kStatistics[] = {
    "mean", "var", "std", "norm", "logsumexp", "softmax", "log_softmax"};
constexpr std::string_view kScans[] = {"cumsum", "cumprod", "cummin", "cummax",
                                       "logcumsumexp"};

/// A reduction as NumPy or SciPy would have it.
struct NumPyReduction {
  /// It names the function.
  std::string kind;
  runtime::DataType type;
  /// A negative extent is dynamic.
  std::vector<int64_t> shape;
  /// All of them if absent. A scan has one, or else runs over the flat data.
  std::optional<std::vector<int64_t>> axes;
  bool keepDims = false;
  /// The default if empty.
  std::string rounding;
  bool flushToZero = false;
  bool exact = false;
  bool skipNan = false;
  /// NumPy's if absent.
  std::optional<runtime::DataType> resultType;
  /// Whether a second argument, of booleans in the same shape, is a `where`.
  bool isMasked = false;
  std::optional<int64_t> correction = {};
  /// For a scan.
  bool exclusive = false, reverse = false;
  /// If set, it reduces segments of axis 0. The offsets or ids follow the other
  /// arguments, and the number of segments follows ids.
  struct Segments {
    bool hasOffsets;
    runtime::ElementType type;
    bool operator==(const Segments &) const = default;
  };
  std::optional<Segments> segments = {};

  bool isScan() const { return kind.find("cum") != std::string::npos; }
  /// That of a scan's prefixes, or else `kind`.
  std::string getReducingKind() const;
  bool isStatistic() const;
  /// Whether the result has the input's shape.
  bool isSoftmax() const { return kind.ends_with("softmax"); }
  runtime::DataType getResultType() const;
  bool isReduced(size_t dimension) const;
  /// With one element for each line, or row for each segment.
  std::vector<int64_t> getResultShape() const;

  /// The reduction that gives the transposed result from the transposed data,
  /// in which the order of all axes is reversed. A flat index has none, as the
  /// order decides its ties.
  std::optional<NumPyReduction> transpose() const;

  /// Adds its function to `module`, which an error leaves as it was.
  runtime::Status addTo(mlir::ModuleOp module) const;
  /// The text of a module with just that function.
  runtime::Result<std::string> toMlir() const;
};

/// For a reader who wrote no MLIR: a diagnostic without its "'tile.reduce' op".
std::string dropOpName(std::string_view message);

} // namespace tile

#endif // TILE_FRONTEND_NUMPY_H
