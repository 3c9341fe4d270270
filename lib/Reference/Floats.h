//===- Floats.h - Rounding, flushing and exact sums -------------*- C++ -*-===//

#ifndef TILE_LIB_REFERENCE_FLOATS_H
#define TILE_LIB_REFERENCE_FLOATS_H

#include "tile/Dialect/TileAttrs.h"
#include "llvm/ADT/APFloat.h"

#include <bitset>

namespace tile::reference {

const llvm::fltSemantics &getSemantics(mlir::Type scalar);

/// Float arithmetic under the attributes `rounding` and `flush_to_zero`.
class FloatMode {
public:
  explicit FloatMode(Rounding rounding = Rounding::ToNearestEven,
                     bool flushes = false);
  explicit FloatMode(llvm::RoundingMode rounding) : rounding(rounding) {}

  /// A subnormal becomes a zero of its sign, if this mode flushes.
  llvm::APFloat flush(const llvm::APFloat &value) const;

  /// Each flushes its operands, rounds as IEEE 754 does, and flushes again.
  llvm::APFloat add(const llvm::APFloat &lhs, const llvm::APFloat &rhs) const;
  llvm::APFloat multiply(const llvm::APFloat &lhs,
                         const llvm::APFloat &rhs) const;
  llvm::APFloat convert(const llvm::APFloat &value,
                        const llvm::fltSemantics &to) const;

  llvm::RoundingMode getRounding() const { return rounding; }

private:
  llvm::RoundingMode rounding;
  bool flushes = false;
};

/// The true sum of up to 2^63 floats of one type. Each finite one is a whole
/// multiple of the type's smallest subnormal, so their sum is an integer.
class ExactSum {
public:
  explicit ExactSum(const llvm::fltSemantics &semantics);

  void add(const llvm::APFloat &term);
  llvm::APFloat round(const llvm::fltSemantics &to, FloatMode mode) const;
  /// Word `index` of the `count` in the result of `tile.unrounded_sum`.
  llvm::APInt getWord(unsigned index, unsigned count) const;

private:
  const llvm::fltSemantics *semantics;
  llvm::APInt units;
  /// The kinds of term, in the order of an unrounded state's counters.
  enum Term : uint8_t { Positive, Negative, PlusInfinity, MinusInfinity, NaN };
  std::bitset<NaN + 1> saw;
};

} // namespace tile::reference

#endif // TILE_LIB_REFERENCE_FLOATS_H
