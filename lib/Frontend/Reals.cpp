//===- Reals.cpp - Float arithmetic that builds IR ------------------------===//

#include "Frontend/Reals.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace tile::reals {

Type getGradientType(Type type) {
  return isa<FloatType>(type) ? RankedTensorType::get({}, type) : type;
}

/// The axis of the operand that `axis` of the result stands for.
static int64_t getOperandAxis(ReduceOp op, int64_t axis) {
  if (!op.getKeepdims())
    for (auto [position, isReduced] : llvm::enumerate(op.getReducedAxes()))
      axis += isReduced && std::cmp_less_equal(position, axis);
  return axis;
}

Val getExtent(Emitter &e, Value tensor, int64_t axis) {
  while (true) {
    auto type = cast<RankedTensorType>(tensor.getType());
    if (!type.isDynamicDim(axis))
      return e.index(type.getDimSize(axis));
    if (auto splat = tensor.getDefiningOp<tensor::SplatOp>())
      return e(splat.getDynamicSizes()[type.getDynamicDimIndex(axis)]);

    Operation *op = tensor.getDefiningOp();
    if (auto reduce = dyn_cast_if_present<ReduceOp>(op)) {
      axis = getOperandAxis(reduce, axis);
      tensor = reduce.getInputs().front();
    } else if (op && OpTrait::hasElementwiseMappableTraits(op)) {
      tensor = *llvm::find_if(op->getOperands(), [](Value operand) {
        return isa<RankedTensorType>(operand.getType());
      });
    } else {
      return e.emit<tensor::DimOp>(tensor, axis);
    }
  }
}

SmallVector<Value> getDynamicExtents(Emitter &e, Value tensor) {
  SmallVector<Value> extents;
  for (auto [axis, extent] :
       llvm::enumerate(cast<ShapedType>(tensor.getType()).getShape()))
    if (ShapedType::isDynamic(extent))
      extents.push_back(getExtent(e, tensor, axis));
  return extents;
}

Val fill(Val like, TypedAttr element) {
  Emitter &e = like.getEmitter();
  auto type = cast<ShapedType>(like.withElements(element.getType()));
  if (type.hasStaticShape())
    return e.constant(type, element);
  return e.emit<tensor::SplatOp>(e.constant(element.getType(), element), type,
                                 getDynamicExtents(e, like));
}

SmallVector<int64_t> listAxes(ArrayRef<bool> isReduced) {
  return llvm::filter_to_vector(llvm::seq<int64_t>(isReduced.size()),
                                [&](int64_t axis) { return isReduced[axis]; });
}

Real::Real(Val value)
    : value(value.getEmitter().splat(value, getGradientType(value.getType()))) {
}

Real Real::like(double constant) const {
  Emitter &e = getEmitter();
  Type element = value.getElementType();
  FloatAttr scalar = e.getFloatAttr(getElementTypeOrSelf(element), constant);
  if (!hasVectorElements())
    return fill(value, scalar);
  return e.emit<tensor::SplatOp>(e.constant(element, scalar), getType(),
                                 getDynamicExtents(e, value));
}

Real Real::to(Type element) const {
  if (element == value.getElementType())
    return *this;
  Type type = value.withElements(element);
  if (element.getIntOrFloatBitWidth() > value.getWidth())
    return getEmitter().emit<arith::ExtFOp>(type, value);
  return getEmitter().emit<arith::TruncFOp>(type, value);
}

Real Real::widen() const {
  if (hasVectorElements() || value.getWidth() >= 32)
    return *this;
  return to(getEmitter().getF32Type());
}

Real Real::sum(ArrayRef<int64_t> axes, bool keepdims) const {
  if (axes.empty())
    return *this;
  return getEmitter()(
      ReduceOp::create(getEmitter(), Kind::Sum, Value(value), axes, keepdims)
          .getResult(0));
}

Real Real::total() const {
  Real all = sum(llvm::to_vector(llvm::seq(getType().getRank())), false);
  if (!hasVectorElements())
    return all;
  return getEmitter().emit<tensor::ExtractOp>(Value(all), ValueRange());
}

Real Real::spread(Value source, ArrayRef<int64_t> axes) const {
  Emitter &e = getEmitter();
  auto type =
      cast<RankedTensorType>(source.getType()).clone(value.getElementType());
  SmallVector<int64_t> kept(type.getShape());
  SmallVector<Value> sizes;
  for (int64_t axis : axes) {
    kept[axis] = 1;
    if (type.isDynamicDim(axis))
      sizes.push_back(getExtent(e, source, axis));
  }
  return e.emit<BroadcastOp>(type, e.emit<ReshapeOp>(type.clone(kept), value),
                             sizes);
}

std::pair<Real, Real> unify(Term lhs, Term rhs) {
  assert((lhs.value || rhs.value) && "a literal needs a typed neighbour");
  return {lhs.value ? lhs.value : rhs.value.like(lhs.literal),
          rhs.value ? rhs.value : lhs.value.like(rhs.literal)};
}

template <typename Op>
static Real binary(Term left, Term right) {
  auto [lhs, rhs] = unify(left, right);
  return call<Op>(lhs, rhs);
}

Real operator+(Term a, Term b) {
  // `arith` takes no tensors of vectors.
  if (a.value && a.value.hasVectorElements())
    return binary<AddFOp>(a, b);
  return binary<arith::AddFOp>(a, b);
}

Real operator-(Term a, Term b) { return binary<arith::SubFOp>(a, b); }
Real operator*(Term a, Term b) { return binary<arith::MulFOp>(a, b); }
Real operator/(Term a, Term b) { return binary<arith::DivFOp>(a, b); }

Val compare(arith::CmpFPredicate predicate, Term left, Term right) {
  auto [lhs, rhs] = unify(left, right);
  return lhs.getEmitter().emit<arith::CmpFOp>(predicate, Value(lhs),
                                              Value(rhs));
}

Real where(Val condition, Term ifTrue, Term ifFalse) {
  auto [lhs, rhs] = unify(ifTrue, ifFalse);
  return lhs.getEmitter().emit<arith::SelectOp>(condition, Value(lhs),
                                                Value(rhs));
}

Real chain(Real gradient, Real derivative) {
  Real product = gradient * derivative;
  APFloat constant(0.0);
  if (matchPattern(Value(derivative), m_ConstantFloat(&constant)) &&
      constant.isFinite())
    return product;
  return where(equals(gradient, 0), 0, product);
}

} // namespace tile::reals
