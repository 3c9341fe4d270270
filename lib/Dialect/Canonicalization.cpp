//===- Canonicalization.cpp - Folders and canonical forms -----------------===//

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/TypeUtilities.h"
#include "tile/Dialect/TileOps.h"

using namespace mlir;
using namespace tile;

//===----------------------------------------------------------------------===//
// tile.reduce
//===----------------------------------------------------------------------===//

/// Whether a state is just an element, so that a result can be merged further.
static bool mergesElements(ReduceOp op) {
  using enum Kind;
  bool compares = op.getKind() == Min || op.getKind() == Max;
  return !op.getMasked() &&
         (compares || (!op.getSkipNan() &&
                       llvm::is_contained({Sum, Prod, And, Or, Xor, Custom},
                                          op.getKind())));
}

LogicalResult ReduceOp::fold(FoldAdaptor,
                             SmallVectorImpl<OpFoldResult> &results) {
  // One element reduces to itself, unless it is flushed, or is a NaN that
  // `exact` would make canonical.
  if (!mergesElements(*this) || getFlushToZero() || getExact() ||
      !llvm::equal(getInputs().getTypes(), getResultTypes()))
    return failure();
  for (auto [extent, isReduced] :
       llvm::zip_equal(getInputType().getShape(), getReducedAxes()))
    if (isReduced && extent != 1)
      return failure();
  llvm::append_range(results, getInputs());
  return success();
}

/// The canonical `axis`: ascending and non-negative, or absent if it is all.
static ArrayAttr getAxisAttr(Builder &builder, ArrayRef<bool> reduced) {
  if (!llvm::is_contained(reduced, false))
    return {};
  SmallVector<int64_t> axes;
  for (auto [axis, isReduced] : llvm::enumerate(reduced))
    if (isReduced)
      axes.push_back(axis);
  return builder.getI64ArrayAttr(axes);
}

static LogicalResult normalizeAxes(ReduceOp op, PatternRewriter &rewriter) {
  ArrayAttr axes = getAxisAttr(rewriter, op.getReducedAxes());
  if (axes == op.getAxisAttr())
    return failure();
  rewriter.modifyOpInPlace(op, [&] { op.setAxisAttr(axes); });
  return success();
}

static LogicalResult dropDefaultRounding(ReduceOp op,
                                         PatternRewriter &rewriter) {
  if (op.getRounding() != Rounding::ToNearestEven)
    return failure();
  rewriter.modifyOpInPlace(op, [&] { op.removeRoundingAttr(); });
  return success();
}

/// Makes one reduction of two, where the grouping can't show in the result.
static LogicalResult mergeReductions(ReduceOp op, PatternRewriter &rewriter) {
  auto inner = op.getInputs()[0].getDefiningOp<ReduceOp>();
  if (!inner || !inner->hasOneUse() || op.getKind() == Kind::Custom ||
      !mergesElements(op) || inner.getMasked() ||
      inner.getKind() != op.getKind() ||
      inner.getKeepdims() != op.getKeepdims() ||
      inner.getIsUnsigned() != op.getIsUnsigned() ||
      inner.getFlushToZero() != op.getFlushToZero())
    return failure();
  // Float sums and products round, and a narrower partial result wraps. With
  // `skip_nan`, the infinity from an empty axis would hide an all-NaN input.
  Type element = op.getResultType().getElementType();
  bool compares = op.getKind() == Kind::Min || op.getKind() == Kind::Max;
  if (!(compares || element.isInteger()) || op.getSkipNan() ||
      inner.getSkipNan() || element != op.getInputType().getElementType())
    return failure();

  SmallVector<bool> reduced = inner.getReducedAxes();
  SmallVector<bool> outer = op.getReducedAxes();
  const bool *next = outer.begin();
  for (bool &isReduced : reduced)
    if (!isReduced || inner.getKeepdims())
      isReduced |= *next++;
  rewriter.modifyOpInPlace(op, [&] {
    op.getTensorsMutable().assign(inner.getInputs());
    op.setAxisAttr(getAxisAttr(rewriter, reduced));
  });
  rewriter.eraseOp(inner);
  return success();
}

void ReduceOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                           MLIRContext *) {
  patterns.add(normalizeAxes);
  patterns.add(dropDefaultRounding);
  patterns.add(mergeReductions);
}

//===----------------------------------------------------------------------===//
// Rounded arithmetic
//===----------------------------------------------------------------------===//

static llvm::RoundingMode toLLVM(Rounding rounding) {
  switch (rounding) {
  case Rounding::ToNearestEven:
    return llvm::RoundingMode::NearestTiesToEven;
  case Rounding::TowardZero:
    return llvm::RoundingMode::TowardZero;
  case Rounding::Downward:
    return llvm::RoundingMode::TowardNegative;
  case Rounding::Upward:
    return llvm::RoundingMode::TowardPositive;
  }
  llvm_unreachable("unknown rounding mode");
}

/// The value of a constant scalar or splat.
static std::optional<APFloat> getFloat(Attribute attribute) {
  APFloat value(0.0);
  if (attribute && matchPattern(attribute, m_ConstantFloat(&value)))
    return value;
  return std::nullopt;
}

static Attribute getFloatAttr(Type type, const APFloat &value) {
  if (auto shaped = dyn_cast<ShapedType>(type))
    return DenseElementsAttr::get(shaped, value);
  return FloatAttr::get(type, value);
}

template <typename Op>
static OpFoldResult foldRounded(
    Op op, typename Op::FoldAdaptor constants,
    APFloat::opStatus (APFloat::*apply)(const APFloat &, llvm::RoundingMode),
    double identity) {
  std::optional<APFloat> lhs = getFloat(constants.getLhs());
  std::optional<APFloat> rhs = getFloat(constants.getRhs());
  if (!rhs)
    return {};
  if (!lhs)
    return rhs->isExactlyValue(identity) && !op.getFlushToZero() ? op.getLhs()
                                                                 : Value();
  auto flush = [&](const APFloat &value) {
    return op.getFlushToZero() && value.isDenormal()
               ? APFloat::getZero(value.getSemantics(), value.isNegative())
               : value;
  };
  APFloat result = flush(*lhs);
  (result.*apply)(flush(*rhs), toLLVM(op.getRounding()));
  return getFloatAttr(op.getType(), flush(result));
}

OpFoldResult AddFOp::fold(FoldAdaptor constants) {
  // Rounding downward, +0 + -0 is -0.
  return foldRounded(*this, constants, &APFloat::add,
                     getRounding() == Rounding::Downward ? 0.0 : -0.0);
}

OpFoldResult MulFOp::fold(FoldAdaptor constants) {
  return foldRounded(*this, constants, &APFloat::multiply, 1.0);
}

OpFoldResult TruncFOp::fold(FoldAdaptor constants) {
  std::optional<APFloat> value = getFloat(constants.getInput());
  if (!value)
    return {};
  bool losesInfo = false;
  auto element = cast<FloatType>(getElementTypeOrSelf(getType()));
  value->convert(element.getFloatSemantics(), toLLVM(getRounding()),
                 &losesInfo);
  return getFloatAttr(getType(), *value);
}

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

OpFoldResult IotaOp::fold(FoldAdaptor) {
  RankedTensorType type = getType();
  if (!type.hasStaticShape() ||
      (getAxis() ? type.getDimSize(*getAxis()) : type.getNumElements()) != 1)
    return {};
  return Builder(getContext()).getZeroAttr(type);
}

/// Folds an op that only rearranges the elements of its operand.
template <typename Op>
static OpFoldResult foldRearrangement(Op op, Attribute constant) {
  if (op.getInput().getType() == op.getType())
    return op.getInput();
  if (!op.getType().hasStaticShape())
    return {};
  if (auto splat = dyn_cast_if_present<SplatElementsAttr>(constant))
    return splat.resizeSplat(op.getType());
  if (auto producer = op.getInput().template getDefiningOp<Op>()) {
    op.getInputMutable().assign(producer.getInput());
    return op.getResult();
  }
  return {};
}

OpFoldResult ReshapeOp::fold(FoldAdaptor constants) {
  return foldRearrangement(*this, constants.getInput());
}

OpFoldResult BroadcastOp::fold(FoldAdaptor constants) {
  return foldRearrangement(*this, constants.getInput());
}

OpFoldResult TransposeOp::fold(FoldAdaptor constants) {
  if (llvm::is_sorted(getPermutation()))
    return getInput();
  if (auto splat = dyn_cast_if_present<SplatElementsAttr>(constants.getInput()))
    return splat.resizeSplat(getType());
  auto producer = getInput().getDefiningOp<TransposeOp>();
  if (!producer)
    return {};
  SmallVector<int64_t> both =
      applyPermutation(producer.getPermutation(), getPermutation());
  if (llvm::is_sorted(both))
    return producer.getInput();
  setPermutation(both);
  getInputMutable().assign(producer.getInput());
  return getResult();
}

OpFoldResult ConvertLayoutOp::fold(FoldAdaptor constants) {
  return foldRearrangement(*this, constants.getInput());
}

//===----------------------------------------------------------------------===//
// Masks and checks that always hold
//===----------------------------------------------------------------------===//

template <typename Op>
static bool dropTrueMask(Op op) {
  if (!op.getMask() || !matchPattern(op.getMask(), m_One()))
    return false;
  op.getMaskMutable().clear();
  return true;
}

OpFoldResult GatherOp::fold(FoldAdaptor) {
  return dropTrueMask(*this) ? getResult() : Value();
}

LogicalResult ScatterOp::fold(FoldAdaptor, SmallVectorImpl<OpFoldResult> &) {
  return success(dropTrueMask(*this));
}

LogicalResult CheckOp::canonicalize(CheckOp op, PatternRewriter &rewriter) {
  if (!matchPattern(op.getCondition(), m_One()))
    return failure();
  rewriter.eraseOp(op);
  return success();
}
