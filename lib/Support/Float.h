//===- Float.h - Float arithmetic that every device agrees on ---*- C++ -*-===//
//
// The functions are only readable as formulas: `x + x * z * sumSeries(z, odd)`.
// A shader's compiler may reorder sums and assume that there is no NaN, and its
// device may flush subnormals and divide roughly. These operators hide all
// that, but for flushing in sums and products.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_SUPPORT_FLOAT_H
#define TILE_LIB_SUPPORT_FLOAT_H

#include "Support/Bits.h"

namespace tile::functions {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

/// An `f32` or `f64`, or a vector of them, in the code for a target.
class Float {
public:
  Float() = default;
  Float(Val value, TargetAttr target) : value(value), target(target) {}

  operator Val() const { return value; }
  explicit operator bool() const { return static_cast<bool>(value); }
  Emitter &getEmitter() const { return value.getEmitter(); }
  TargetAttr getTarget() const { return target; }
  FloatFormat getFormat() const { return FloatFormat(value.getElementType()); }
  bool isDouble() const { return value.getWidth() == 64; }

  // Others of the same type.
  Float like(double constant) const;
  Float withBits(Val bits) const;
  Float fromSigned(Val integer) const;
  /// Of at most half as many bits as the float.
  Float fromUnsigned(Val integer) const;
  template <typename Op, typename... Others>
  Float apply(Others... others) const {
    return {getEmitter().emit<Op>(value, Val(others)...), target};
  }

  Val getBits() const { return tile::getBits(value); }
  Val hasSignBit() const { return getBits() < 0; }
  Val isNaN() const { return tile::isNaN(value); }

private:
  Val value;
  TargetAttr target;
};

/// A value, or a literal that takes the type of the value beside it.
struct Term {
  Term(Float value) : value(value) {}
  Term(double literal) : literal(literal) {}

  Float value;
  double literal = 0;
};

// Each is rounded once, and a sum is never merged into another.
Float operator+(Term a, Term b);
Float operator-(Term a, Term b);
Float operator*(Term a, Term b);
Float operator/(Term a, Term b);
Float operator-(Float x);
/// `a * b + c`, which is rounded once or twice.
Float mad(Float a, Term b, Term c);
/// Within 2.5 ulps, where all three numbers are normal.
Float estimateQuotient(Float a, Float b);
Float sqrt(Float x);
Float abs(Float x);
Float copySign(Float magnitude, Float sign);

// They are false for NaN, and tell a subnormal from zero.
Val operator<(Term a, Term b);
Val operator>(Term a, Term b);
Val equals(Term a, Term b);
Float where(Val condition, Term ifTrue, Term ifFalse);
/// A NaN stays one.
Float clamp(Float x, double low, double high);
/// For a function that is its argument near zero, where a device may flush.
Float keepTiny(Float x, Float result);

// FloatOnBits.cpp: correctly rounded, for scalars in shaders.
Val divideOnBits(Val a, Val b);
/// As C's `fmod`.
Val remainderOnBits(Val a, Val b);
Val sqrtOnBits(Val x);
Val fmaOnBits(Val a, Val b, Val c);
/// To a whole number.
Val roundOnBits(Val x, llvm::RoundingMode mode);

/// The polynomial with these coefficients, the constant one first.
Float sumSeries(Float x, llvm::ArrayRef<double> coefficients);
/// 1 / n! from `first` up to `last`, in steps of `step`.
llvm::SmallVector<double> getInverseFactorials(int first, int last, int step);

/// A sum that is left undone, and so has at least 10 more bits than a float.
struct Pair {
  /// The constant `high + low`, in the type of `like`.
  static Pair get(Float like, double high, double low);

  Float high, low;
};

Pair addExactly(Float a, Float b);
/// The same, if `larger` is zero or has the greater magnitude.
Pair addInOrder(Float larger, Float smaller);
Pair operator+(Pair a, Pair b);
Pair operator*(Pair a, Pair b);
Pair operator/(Float a, Pair b);

} // namespace tile::functions

#endif // TILE_LIB_SUPPORT_FLOAT_H
