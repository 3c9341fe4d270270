//===- Mpfr.h - Sums and products as MPFR gives them ------------*- C++ -*-===//

#ifndef TILE_TEST_CONFORMANCE_MPFR_H
#define TILE_TEST_CONFORMANCE_MPFR_H

#include "Reduction.h"

namespace tile::conformance {

/// Fails the running test unless `output` is `op` of each row of `input`. Rows
/// have two elements, or more for an exact sum.
void checkAgainstMpfr(const Reduction &op, const Data &input,
                      const HostTensor &output);

} // namespace tile::conformance

#endif // TILE_TEST_CONFORMANCE_MPFR_H
