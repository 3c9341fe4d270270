//===- Formula.h - Composed kinds, as ordinary IR ---------------*- C++ -*-===//

#ifndef TILE_TOOLS_COMMON_FORMULA_H
#define TILE_TOOLS_COMMON_FORMULA_H

#include "Reduction.h"

namespace tile::tools {

/// Writes a function of a reduction's input. It computes in `f32`, or in `f64`
/// if the input or the result needs that.
class Formula {
public:
  struct Term {
    std::string name;
    /// Whether it has the input's shape, and not one element for each line.
    bool isFull;
  };
  struct Moments {
    Term mean, variance;
  };

  explicit Formula(const Reduction &reduction);

  Term getInput() const { return input; }
  /// One for each line.
  Term constant(double value);
  Term apply(std::string_view op, const Term &x);
  /// A line's element stands for all of the line, beside a full term.
  Term apply(std::string_view op, Term a, Term b);
  Term reduce(std::string_view kind, const Term &x);
  Term mean(const Term &x);
  Moments getMoments(const Term &x);
  Term logSumExp(const Term &x);
  Term softmax(const Term &x);

  /// The module, which returns these in the result's type.
  std::string finish(const std::vector<Term> &results);

private:
  std::string getType(bool isFull, std::string_view element = "") const;
  template <typename... Parts>
  std::string define(const Parts &...parts);
  std::string getSizes(bool ofReduced);
  Term splat(const std::string &scalar);
  Term average(const Term &sum);
  Term getPowers(const Term &x, const Term &largest);

  const Reduction &r;
  std::string working, body;
  int numValues = 0;
  Term input;
};

/// The module for `mean`, `var`, `std`, `norm`, `logsumexp` or `softmax`.
runtime::Result<std::string> writeComposedKind(const Reduction &reduction);

} // namespace tile::tools

#endif // TILE_TOOLS_COMMON_FORMULA_H
