//===- Compare.h - Judging a case's outputs ---------------------*- C++ -*-===//
//
// The message of a failure names the first element that is wrong.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TEST_CONFORMANCE_COMPARE_H
#define TILE_TEST_CONFORMANCE_COMPARE_H

#include "Data.h"

namespace tile::conformance {

enum class NaNs { AllAlike, ByBits };

/// Compares bit for bit, so the sign of a zero counts. `expected` is dense.
runtime::Status compare(const HostTensor &actual, const HostTensor &expected,
                        NaNs nans);

/// `low` and `high` are dense tensors of `f64`.
runtime::Status compareWithLimits(const HostTensor &actual,
                                  const HostTensor &low,
                                  const HostTensor &high);

/// Checks that two images of a buffer differ only in the view's elements.
runtime::Status compareGuards(const HostTensor &after,
                              const HostTensor &before);

/// As for `Case::tolerance`. NaNs and infinities must match.
runtime::Status compareClosely(const HostTensor &actual,
                               const HostTensor &expected, double relative,
                               double absolute);

} // namespace tile::conformance

#endif // TILE_TEST_CONFORMANCE_COMPARE_H
