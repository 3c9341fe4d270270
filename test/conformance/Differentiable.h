//===- Differentiable.h - Programs whose adjoints are tested ----*- C++ -*-===//

#ifndef TILE_TEST_CONFORMANCE_DIFFERENTIABLE_H
#define TILE_TEST_CONFORMANCE_DIFFERENTIABLE_H

#include "Case.h"

namespace tile::conformance {

struct Differentiable {
  std::string name;
  /// A module whose one entry is `@primal`, with `$t` for the float type. All
  /// its arguments and results hold floats, and a kernel's are memrefs.
  std::string program;
  std::vector<Shape> arguments;
  /// Of a function.
  std::vector<Shape> results = {};
  runtime::Grid grid = {1, 1, 1};
};

/// Their adjoints are exact on small whole numbers, so devices are held to the
/// reference's bits. The reference is held to finite differences.
std::vector<Differentiable> getDifferentiables();

} // namespace tile::conformance

#endif // TILE_TEST_CONFORMANCE_DIFFERENTIABLE_H
