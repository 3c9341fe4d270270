//===- Emitter.h - Integer arithmetic that builds IR ------------*- C++ -*-===//
//
// Index and bit arithmetic is most of what the lowering writes, and it is only
// readable as expressions:
//
//   Val head = min((0 - base) & (width - 1), length);
//
// builds `arith` ops, on scalars, tiles and vectors alike, and folds as it
// goes.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_SUPPORT_EMITTER_H
#define TILE_LIB_SUPPORT_EMITTER_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"

#include <concepts>

namespace tile {

// These headers are private, and use MLIR's names as its own dialects do.
using namespace mlir;

class Emitter;

/// On an `scf.if` whose condition is nearly always true.
constexpr StringLiteral kLikelyAttrName = "likely";

/// A value, and the emitter that builds the ops that use it.
class Val {
public:
  Val() = default;
  Val(Emitter &emitter, Value value) : emitter(&emitter), value(value) {}

  operator Value() const { return value; }
  explicit operator bool() const { return static_cast<bool>(value); }
  Emitter &getEmitter() const { return *emitter; }
  Type getType() const { return value.getType(); }
  Type getElementType() const { return getElementTypeOrSelf(value); }
  ArrayRef<int64_t> getShape() const {
    return cast<ShapedType>(getType()).getShape();
  }
  unsigned getWidth() const { return getElementType().getIntOrFloatBitWidth(); }

  /// Its value, if it is a constant integer. True is 1.
  std::optional<int64_t> getConstant() const;
  bool is(int64_t constant) const { return getConstant() == constant; }

  /// A constant of the same type.
  Val like(int64_t constant) const;
  /// The same shape, with elements of another type.
  Type withElements(Type element) const;
  /// Extends or truncates to another integer type, or casts to or from `index`.
  Val zext(Type element) const;
  Val sext(Type element) const;
  Val bitcast(Type element) const;

private:
  Emitter *emitter = nullptr;
  Value value;
};

using Vals = SmallVector<Val, 4>;
/// Whether they are one value, or equal constants.
bool isSame(Val a, Val b);
SmallVector<Value> toValues(ArrayRef<Val> vals);

class Emitter : public ImplicitLocOpBuilder {
public:
  /// Builds at the insertion point of `builder`. An op on values of this
  /// emitter and of `outer` is built here; an op on values of `outer` alone is
  /// built there. That is how a kernel leaves uniform work to its launch plan.
  Emitter(Location loc, const OpBuilder &builder,
          const Emitter *outer = nullptr)
      : ImplicitLocOpBuilder(loc, builder), outer(outer) {}
  Emitter(const Emitter &) = delete;
  Emitter &operator=(const Emitter &) = delete;

  bool isInside(const Emitter &other) const { return outer == &other; }

  Val operator()(Value value) { return {*this, value}; }
  Vals operator()(ValueRange values);

  /// Builds an op with one result, or folds it.
  template <typename Op, typename... Args>
  Val emit(Args &&...args) {
    return {*this, createOrFold<Op>(lower(std::forward<Args>(args))...)};
  }

  /// A constant of `type`, which may be a tile of the attribute's type.
  Val constant(Type type, TypedAttr element);
  Val integer(Type type, int64_t value);
  Val index(int64_t value) { return integer(getIndexType(), value); }
  Val i32(int64_t value) { return integer(getI32Type(), value); }
  Val boolean(bool value) { return integer(getI1Type(), value); }

  /// `value` in every element of a tile or vector shaped like `like`, if that
  /// is one and `value` isn't.
  Val splat(Value value, Type like);
  /// The coordinates along `axis`, as `index`.
  Val iota(ArrayRef<int64_t> shape, int64_t axis);

  /// An `scf.if` that yields `otherwise` if the condition is false. There is no
  /// branch if it is constant or null.
  Vals when(Val condition, ArrayRef<Val> otherwise, function_ref<Vals()> body);
  void when(Val condition, function_ref<void()> body);
  /// An `scf.if` whose second side is marked as rare.
  Vals usually(Val condition, function_ref<Vals()> body,
               function_ref<Vals()> rarely);
  /// An `scf.for` that carries `initial`.
  Vals loop(Val begin, Val end, int64_t step, ArrayRef<Val> initial,
            function_ref<Vals(Val, const Vals &)> body);
  void loop(Val begin, Val end, int64_t step, function_ref<void(Val)> body);

private:
  template <typename T>
  static decltype(auto) lower(T &&argument) {
    if constexpr (std::same_as<std::decay_t<T>, Val>)
      return Value(argument);
    else
      return std::forward<T>(argument);
  }

  const Emitter *outer;
};

/// A value, or a literal that takes the type of the operand beside it. A scalar
/// beside a tile is splat.
struct Operand {
  Operand(Val value) : value(value) {}
  template <std::integral T>
  Operand(T literal) : literal(static_cast<int64_t>(literal)) {}

  Val value;
  int64_t literal = 0;
};

// Sums and products of `index` must not overflow; other integers wrap.
Val operator+(Operand lhs, Operand rhs);
Val operator-(Operand lhs, Operand rhs);
Val operator*(Operand lhs, Operand rhs);
// Division and `>>` are unsigned.
Val operator/(Operand lhs, Operand rhs);
Val operator%(Operand lhs, Operand rhs);
Val ceilDiv(Operand lhs, Operand rhs);
Val operator<<(Operand lhs, Operand rhs);
Val operator>>(Operand lhs, Operand rhs);
Val shiftRightSigned(Operand lhs, Operand rhs);
Val operator&(Operand lhs, Operand rhs);
Val operator|(Operand lhs, Operand rhs);
Val operator^(Operand lhs, Operand rhs);
// Comparisons are signed.
Val eq(Operand lhs, Operand rhs);
Val ne(Operand lhs, Operand rhs);
Val operator<(Operand lhs, Operand rhs);
Val operator<=(Operand lhs, Operand rhs);
Val operator>(Operand lhs, Operand rhs);
Val operator>=(Operand lhs, Operand rhs);
Val lessUnsigned(Operand lhs, Operand rhs);
Val min(Operand lhs, Operand rhs);
Val max(Operand lhs, Operand rhs);
Val minUnsigned(Operand lhs, Operand rhs);
Val maxUnsigned(Operand lhs, Operand rhs);
Val select(Val condition, Operand ifTrue, Operand ifFalse);
Val reshape(Val tensor, ArrayRef<int64_t> shape);

/// Combines `items`, which must not be empty, as a balanced tree. Their order
/// is kept.
template <typename T, typename Combine>
T combinePairwise(ArrayRef<T> items, const Combine &combine) {
  if (items.size() == 1)
    return items.front();
  size_t half = (items.size() + 1) / 2;
  T left = combinePairwise(items.take_front(half), combine);
  T right = combinePairwise(items.drop_front(half), combine);
  return combine(left, right);
}

} // namespace tile

#endif // TILE_LIB_SUPPORT_EMITTER_H
