//===- Keywords.h - The dialect's keywords, without MLIR --------*- C++ -*-===//
//
// The dialect's own enums come with attributes, and the table must link without
// MLIR. These only ever reach the compiler as text.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TEST_CONFORMANCE_KEYWORDS_H
#define TILE_TEST_CONFORMANCE_KEYWORDS_H

#include "llvm/ADT/StringRef.h"

namespace tile::conformance {

enum class Kind {
  Sum,
  Prod,
  Min,
  Max,
  ArgMin,
  ArgMax,
  And,
  Or,
  Xor,
  Custom,
  Mean,
  Var,
  Std,
  Norm,
  LogSumExp
};
enum class Rounding { ToNearestEven, TowardZero, Downward, Upward };
enum class Schedule { Auto, Thread, Subgroup, Block, Split };

inline llvm::StringRef stringifyKind(Kind kind) {
  static constexpr const char *words[] = {
      "sum", "prod",   "min",  "max", "argmin", "argmax", "and",      "or",
      "xor", "custom", "mean", "var", "std",    "norm",   "logsumexp"};
  return words[static_cast<int>(kind)];
}

inline llvm::StringRef stringifyRounding(Rounding rounding) {
  static constexpr const char *words[] = {"to_nearest_even", "toward_zero",
                                          "downward", "upward"};
  return words[static_cast<int>(rounding)];
}

inline llvm::StringRef stringifySchedule(Schedule schedule) {
  static constexpr const char *words[] = {"auto", "thread", "subgroup", "block",
                                          "split"};
  return words[static_cast<int>(schedule)];
}

} // namespace tile::conformance

#endif // TILE_TEST_CONFORMANCE_KEYWORDS_H
