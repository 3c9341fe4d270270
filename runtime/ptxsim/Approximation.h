//===- Approximation.h - The error of .approx instructions ------*- C++ -*-===//
//
// The hardware's bits are unpublished, and the ISA only bounds their error. So
// that code which needs more than it promises fails here, each result is about
// as wrong as it may be. The operands decide on which side.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_PTXSIM_APPROXIMATION_H
#define TILE_PTXSIM_APPROXIMATION_H

#include "ptxsim/SoftFloat.h"

namespace tile::ptxsim {

/// The three add up.
struct ErrorBound {
  double relative = 0, absolute = 0, ulps = 0;
};

/// The bits that are farthest from `right` within the bound. A result that
/// isn't a normal number is only rounded.
uint64_t approximate(double right, ErrorBound bound, Format format,
                     uint64_t operands);

} // namespace tile::ptxsim

#endif // TILE_PTXSIM_APPROXIMATION_H
