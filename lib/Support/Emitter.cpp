//===- Emitter.cpp - Integer arithmetic that builds IR --------------------===//

#include "Support/Emitter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "tile/Dialect/TileOps.h"

using namespace mlir;

namespace tile {

std::optional<int64_t> Val::getConstant() const {
  APInt constant;
  if (!matchPattern(value, m_ConstantInt(&constant)))
    return std::nullopt;
  return constant.getBitWidth() == 1 ? constant.getBoolValue()
                                     : constant.getSExtValue();
}

Val Val::like(int64_t constant) const {
  return emitter->integer(getType(), constant);
}

Type Val::withElements(Type element) const {
  auto shaped = dyn_cast<ShapedType>(getType());
  return shaped ? shaped.clone(element) : element;
}

template <typename Extend, typename IndexCast>
static Val castInteger(Val value, Type element) {
  Emitter &e = value.getEmitter();
  Type type = value.withElements(element);
  if (type == value.getType())
    return value;
  if (element.isIndex() || value.getElementType().isIndex())
    return e.emit<IndexCast>(type, value);
  if (element.getIntOrFloatBitWidth() < value.getWidth())
    return e.emit<arith::TruncIOp>(type, value);
  return e.emit<Extend>(type, value);
}

Val Val::zext(Type element) const {
  return castInteger<arith::ExtUIOp, arith::IndexCastUIOp>(*this, element);
}

Val Val::sext(Type element) const {
  return castInteger<arith::ExtSIOp, arith::IndexCastOp>(*this, element);
}

Val Val::bitcast(Type element) const {
  if (element == getElementType())
    return *this;
  return emitter->emit<arith::BitcastOp>(withElements(element), value);
}

bool isSame(Val a, Val b) {
  return Value(a) == Value(b) ||
         (a.getConstant() && a.getConstant() == b.getConstant());
}

SmallVector<Value> toValues(ArrayRef<Val> vals) {
  return {vals.begin(), vals.end()};
}

Vals Emitter::operator()(ValueRange values) {
  return llvm::map_to_vector<4>(values,
                                [&](Value value) { return Val(*this, value); });
}

Val Emitter::constant(Type type, TypedAttr element) {
  if (auto shaped = dyn_cast<ShapedType>(type))
    element = DenseElementsAttr::get(shaped, Attribute(element));
  return {*this, arith::ConstantOp::create(*this, element)};
}

Val Emitter::integer(Type type, int64_t value) {
  Type element = getElementTypeOrSelf(type);
  unsigned width = element.isIndex() ? 64 : element.getIntOrFloatBitWidth();
  return constant(type, getIntegerAttr(element, APInt(width, value, true,
                                                      /*implicitTrunc=*/true)));
}

static bool hasElements(Type type) {
  return isa<RankedTensorType, VectorType>(type);
}

Val Emitter::splat(Value value, Type like) {
  if (!hasElements(like) || hasElements(value.getType()))
    return {*this, value};
  Type type = cast<ShapedType>(like).clone(value.getType());
  return isa<VectorType>(type) ? emit<vector::BroadcastOp>(type, value)
                               : emit<tensor::SplatOp>(value, type);
}

Val reshape(Val tensor, ArrayRef<int64_t> shape) {
  return tensor.getEmitter().emit<ReshapeOp>(
      RankedTensorType::get(shape, tensor.getElementType()), tensor);
}

Val Emitter::iota(ArrayRef<int64_t> shape, int64_t axis) {
  return emit<IotaOp>(RankedTensorType::get(shape, getIndexType()),
                      getI64IntegerAttr(axis), ValueRange());
}

Vals Emitter::when(Val condition, ArrayRef<Val> otherwise,
                   function_ref<Vals()> body) {
  if (!condition || condition.is(1))
    return body();
  if (condition.is(0))
    return Vals(otherwise);
  SmallVector<Value> defaults = toValues(otherwise);
  auto branch = scf::IfOp::create(*this, ValueRange(defaults).getTypes(),
                                  condition, /*addThenBlock=*/true,
                                  /*addElseBlock=*/!defaults.empty());
  InsertionGuard guard(*this);
  setInsertionPointToStart(branch.thenBlock());
  scf::YieldOp::create(*this, toValues(body()));
  if (!defaults.empty()) {
    setInsertionPointToStart(branch.elseBlock());
    scf::YieldOp::create(*this, defaults);
  }
  return (*this)(branch.getResults());
}

void Emitter::when(Val condition, function_ref<void()> body) {
  when(condition, {}, [&] {
    body();
    return Vals();
  });
}

Vals Emitter::usually(Val condition, function_ref<Vals()> body,
                      function_ref<Vals()> rarely) {
  if (condition.getConstant())
    return condition.is(1) ? body() : rarely();
  OperationState state(getLoc(), scf::IfOp::getOperationName(),
                       Value(condition), {});
  state.addAttribute(kLikelyAttrName, getUnitAttr());
  for (function_ref<Vals()> side : {body, rarely}) {
    InsertionGuard guard(*this);
    createBlock(state.addRegion());
    auto yield = scf::YieldOp::create(*this, toValues(side()));
    state.types = llvm::to_vector(yield.getOperandTypes());
  }
  return (*this)(OpBuilder::create(state)->getResults());
}

Vals Emitter::loop(Val begin, Val end, int64_t step, ArrayRef<Val> initial,
                   function_ref<Vals(Val, const Vals &)> body) {
  std::optional<int64_t> first = begin.getConstant(), last = end.getConstant();
  if (first && last && *last - *first <= step)
    return *last > *first ? body((*this)(begin), Vals(initial)) : Vals(initial);
  auto loop = scf::ForOp::create(
      *this, begin, end, integer(begin.getType(), step), toValues(initial),
      [](OpBuilder &, Location, Value, ValueRange) {});
  InsertionGuard guard(*this);
  setInsertionPointToStart(loop.getBody());
  Vals next = body((*this)(loop.getInductionVar()),
                   (*this)(ValueRange(loop.getRegionIterArgs())));
  scf::YieldOp::create(*this, toValues(next));
  return (*this)(loop.getResults());
}

void Emitter::loop(Val begin, Val end, int64_t step,
                   function_ref<void(Val)> body) {
  loop(begin, end, step, {}, [&](Val i, const Vals &) {
    body(i);
    return Vals();
  });
}

/// Gives `operands` one type, and the innermost of their emitters. They are
/// tiles if any of them, or `beside`, is.
static std::pair<Val, Val> unify(Operand lhs, Operand rhs, Val beside = {}) {
  Emitter *emitter = nullptr;
  Type shape;
  for (Val value : {lhs.value, rhs.value, beside}) {
    if (!value)
      continue;
    if (!emitter || value.getEmitter().isInside(*emitter))
      emitter = &value.getEmitter();
    if (!shape || hasElements(value.getType()))
      shape = value.getType();
  }
  assert((lhs.value || rhs.value) && "a literal needs a typed neighbour");
  Type scalar = (lhs.value ? lhs.value : rhs.value).getElementType();
  auto build = [&](Operand operand) {
    return emitter->splat(operand.value
                              ? operand.value
                              : emitter->integer(scalar, operand.literal),
                          shape);
  };
  return {build(lhs), build(rhs)};
}

template <typename Op>
static Val binary(Operand left, Operand right) {
  auto [lhs, rhs] = unify(left, right);
  // The folders look for a constant on the right.
  if (Op::template hasTrait<OpTrait::IsCommutative>() && lhs.getConstant())
    std::swap(lhs, rhs);
  if constexpr (llvm::is_one_of<Op, arith::AddIOp, arith::SubIOp,
                                arith::MulIOp>::value)
    // This lets LLVM move constants out of indices and into addressing modes.
    if (lhs.getElementType().isIndex())
      return lhs.getEmitter().emit<Op>(lhs, rhs,
                                       arith::IntegerOverflowFlags::nsw);
  return lhs.getEmitter().emit<Op>(lhs, rhs);
}

Val operator+(Operand a, Operand b) { return binary<arith::AddIOp>(a, b); }
Val operator-(Operand a, Operand b) { return binary<arith::SubIOp>(a, b); }
Val operator*(Operand a, Operand b) { return binary<arith::MulIOp>(a, b); }
Val operator/(Operand a, Operand b) { return binary<arith::DivUIOp>(a, b); }
Val operator%(Operand a, Operand b) { return binary<arith::RemUIOp>(a, b); }
Val ceilDiv(Operand a, Operand b) { return binary<arith::CeilDivUIOp>(a, b); }
Val operator<<(Operand a, Operand b) { return binary<arith::ShLIOp>(a, b); }
Val operator>>(Operand a, Operand b) { return binary<arith::ShRUIOp>(a, b); }
Val operator&(Operand a, Operand b) { return binary<arith::AndIOp>(a, b); }
Val operator|(Operand a, Operand b) { return binary<arith::OrIOp>(a, b); }
Val operator^(Operand a, Operand b) { return binary<arith::XOrIOp>(a, b); }
Val min(Operand a, Operand b) { return binary<arith::MinSIOp>(a, b); }
Val max(Operand a, Operand b) { return binary<arith::MaxSIOp>(a, b); }
Val minUnsigned(Operand a, Operand b) { return binary<arith::MinUIOp>(a, b); }
Val maxUnsigned(Operand a, Operand b) { return binary<arith::MaxUIOp>(a, b); }

Val shiftRightSigned(Operand a, Operand b) {
  return binary<arith::ShRSIOp>(a, b);
}

using Predicate = arith::CmpIPredicate;

static Val compare(Predicate predicate, Operand left, Operand right) {
  auto [lhs, rhs] = unify(left, right);
  return lhs.getEmitter().emit<arith::CmpIOp>(predicate, lhs, rhs);
}

Val eq(Operand a, Operand b) { return compare(Predicate::eq, a, b); }
Val ne(Operand a, Operand b) { return compare(Predicate::ne, a, b); }
Val operator<(Operand a, Operand b) { return compare(Predicate::slt, a, b); }
Val operator<=(Operand a, Operand b) { return compare(Predicate::sle, a, b); }
Val operator>(Operand a, Operand b) { return compare(Predicate::sgt, a, b); }
Val operator>=(Operand a, Operand b) { return compare(Predicate::sge, a, b); }
Val lessUnsigned(Operand a, Operand b) { return compare(Predicate::ult, a, b); }

Val select(Val condition, Operand ifTrue, Operand ifFalse) {
  auto [lhs, rhs] = unify(ifTrue, ifFalse, condition);
  Emitter &e = lhs.getEmitter();
  if (!isa<VectorType>(lhs.getType()))
    condition = e.splat(condition, lhs.getType());
  return e.emit<arith::SelectOp>(condition, lhs, rhs);
}

} // namespace tile
