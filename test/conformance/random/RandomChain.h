//===- RandomChain.h - Random differentiable programs -----------*- C++ -*-===//

#ifndef TILE_TEST_CONFORMANCE_RANDOM_RANDOMCHAIN_H
#define TILE_TEST_CONFORMANCE_RANDOM_RANDOMCHAIN_H

#include "Differentiable.h"

namespace tile::conformance {

/// Element-wise ops, reductions, shape ops, branches and loops, each on the
/// last result and perhaps an earlier one. It is a kernel, or a function with
/// some dynamic extents.
Differentiable makeRandomChain(uint64_t seed, bool isKernel);

} // namespace tile::conformance

#endif // TILE_TEST_CONFORMANCE_RANDOM_RANDOMCHAIN_H
