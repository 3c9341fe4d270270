//===- Digits.h - Exact sums, as long integers ------------------*- C++ -*-===//
//
// Every finite float is a whole multiple of its type's smallest subnormal. So a
// sum is an integer, which is held as signed digits in words that have 8 bits
// to spare for carries. A term lies across two neighbouring digits:
//
//   digit     ... |    3    |    2    |    1    |    0    |
//   term                  hhh llllll
//
// All of it is done on integers, which have 32 bits unless the sum is an `f64`.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_KINDS_EXACT_DIGITS_H
#define TILE_LIB_KINDS_EXACT_DIGITS_H

#include "Kinds/Combiner.h"

namespace tile {

class Digits {
public:
  explicit Digits(const Reduction &reduction);

  struct Term {
    /// The place of its low portion. The high one is in the next.
    Val place, low, high;
    /// A bit for its kind. The kinds of a sum are the `or` of its terms'.
    Val kind;
  };
  Term split(Val element) const;
  /// Moves each digit's carry to the next, all at once. The last keeps its own.
  Vals carry(ArrayRef<Val> digits) const;

  /// What rounding needs of the digits so far, which come low first. It is a
  /// few values, so a loop can carry it.
  using Leading = Vals;
  Leading startLeading(Val zero) const;
  Leading append(const Leading &leading, Val digit, Val place) const;
  Val round(const Leading &leading, Val kinds) const;

  /// The words of `tile.unrounded_sum`.
  Vals getWords(ArrayRef<Val> digits, Val kinds) const;

  IntegerType word;
  /// Of a digit.
  int64_t bits;
  /// The digits that a term can reach, and those of any sum.
  int64_t reached, count;

private:
  Reduction r;
};

} // namespace tile

#endif // TILE_LIB_KINDS_EXACT_DIGITS_H
