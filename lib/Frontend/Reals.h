//===- Reals.h - Float arithmetic that builds IR ----------------*- C++ -*-===//
//
// Derivatives are only readable as formulas. `1 - y * y` builds `arith` ops on
// tensors of any shape, static or dynamic, as `Val` does for integers.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_FRONTEND_REALS_H
#define TILE_LIB_FRONTEND_REALS_H

#include "Support/Emitter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "tile/Dialect/TileOps.h"

namespace tile::reals {

/// The type that stands for `type` in the reverse sweep. A float becomes a
/// tensor of rank 0, since that is what a reduction gives and a device returns.
mlir::Type getGradientType(mlir::Type type);

/// An extent of a tensor. It is read as far up the chain of ops as is easy, so
/// that a tensor isn't computed for its shape alone.
Val getExtent(Emitter &e, mlir::Value tensor, int64_t axis);
llvm::SmallVector<mlir::Value> getDynamicExtents(Emitter &e,
                                                 mlir::Value tensor);

/// A tensor of the shape of `like`, with `element` everywhere.
Val fill(Val like, mlir::TypedAttr element);
/// The axes that are reduced, in ascending order.
llvm::SmallVector<int64_t> listAxes(llvm::ArrayRef<bool> isReduced);

/// A tensor or a vector of floats, or null.
class Real {
public:
  Real() = default;
  /// Gives `value` its gradient's type.
  Real(Val value);

  operator mlir::Value() const { return value; }
  Val get() const { return value; }
  explicit operator bool() const { return static_cast<bool>(value); }
  Emitter &getEmitter() const { return value.getEmitter(); }
  mlir::ShapedType getType() const {
    return llvm::cast<mlir::ShapedType>(value.getType());
  }
  bool hasVectorElements() const {
    return llvm::isa<mlir::VectorType>(value.getElementType());
  }

  /// A constant of the same type and shape.
  Real like(double constant) const;
  /// Extends or truncates the elements.
  Real to(mlir::Type element) const;
  /// Extends halves to `f32`, in which they accumulate.
  Real widen() const;

  /// The sum along some axes.
  Real sum(llvm::ArrayRef<int64_t> axes, bool keepdims) const;
  /// The sum of all elements, as the gradient of one of them.
  Real total() const;
  /// The reverse of reducing `source` along `axes`, with or without `keepdims`:
  /// each element is repeated along its line.
  Real spread(mlir::Value source, llvm::ArrayRef<int64_t> axes) const;

private:
  Val value;
};

/// A value, or a literal that takes the type of the value beside it.
struct Term {
  Term(Real value) : value(value) {}
  Term(double literal) : literal(literal) {}

  Real value;
  double literal = 0;
};

/// Gives a literal its neighbour's type.
std::pair<Real, Real> unify(Term lhs, Term rhs);

Real operator+(Term lhs, Term rhs);
Real operator-(Term lhs, Term rhs);
Real operator*(Term lhs, Term rhs);
Real operator/(Term lhs, Term rhs);
Val compare(mlir::arith::CmpFPredicate predicate, Term lhs, Term rhs);
Real where(Val condition, Term ifTrue, Term ifFalse);

inline Val equals(Term lhs, Term rhs) {
  return compare(mlir::arith::CmpFPredicate::OEQ, lhs, rhs);
}

/// An element-wise op whose result has the type of its first operand.
template <typename Op, typename... Others>
Real call(Real first, Others... others) {
  return first.getEmitter().emit<Op>(mlir::Value(first),
                                     mlir::Value(others)...);
}

/// `gradient * derivative`, except that zero stays zero. Padding and unselected
/// values have no gradient but may have an infinite or NaN derivative, which a
/// later sum would spread.
Real chain(Real gradient, Real derivative);

} // namespace tile::reals

#endif // TILE_LIB_FRONTEND_REALS_H
