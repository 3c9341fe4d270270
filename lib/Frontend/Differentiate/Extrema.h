//===- Extrema.h - The gradients of minima and maxima -----------*- C++ -*-===//
//
// The elements that tie for an extremum share its gradient evenly. A maximum is
// often taken in steps, say by a loop over tiles and then a reduction, and the
// shares must not depend on those. So each step weights its operands by the
// number of ties that they stand for.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_FRONTEND_DIFFERENTIATE_EXTREMA_H
#define TILE_LIB_FRONTEND_DIFFERENTIATE_EXTREMA_H

#include "Frontend/Differentiate/Sweep.h"

namespace tile::gradients {

/// Where `x` ties for the extremum `best`. A NaN result came from the NaNs,
/// whether or not the op skips them.
Val findTies(Real x, Real best, bool flushes);

/// A value that a loop carries only to take its minimum or maximum with a term
/// in each trip. Its reverse needs just the final value, and none in between.
struct RunningExtremum {
  /// Recognises one by the loop's result.
  static std::optional<RunningExtremum> match(mlir::Value result);

  /// The number of ties for each element of the result.
  Real count(Sweep &sweep);
  /// Gives the initial value its part of the result's gradient. Returns the
  /// part of each tie.
  Real share(Sweep &sweep);
  /// Gives one trip's term its part.
  void giveTerm(Sweep &trip, Real share) const;

  mlir::scf::ForOp loop;
  mlir::Value initial, term, result;
  Kind kind;
};

} // namespace tile::gradients

#endif // TILE_LIB_FRONTEND_DIFFERENTIATE_EXTREMA_H
