//===- Reductions.cpp - The rules of every op that reduces ----------------===//
//
// The labels R1 to R16 are the constraints in the description of `tile.reduce`.
// R15 is in Verifiers.cpp, with the rules of the other regions.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Reductions.h"

using namespace mlir;
using namespace tile;

static Type getScalarType(Value tensor) {
  return getElementTypeOrSelf(getElementTypeOrSelf(tensor));
}

LogicalResult tile::verifyReducedOperands(ReductionOpInterface op, Kind kind) {
  size_t count = op.getInputs().size();
  if (count == 0 || (count > 1 && kind != Kind::Custom))
    return op.emitOpError("expected ")
           << (kind == Kind::Custom ? "at least " : "") << "one operand for '"
           << stringifyKind(kind) << "', got " << count;
  auto first = cast<RankedTensorType>(op.getInputs()[0].getType());
  if (first.getRank() > kMaxRank)
    return op.emitOpError("expected a rank of at most ")
           << kMaxRank << ", got " << first.getRank();
  if (op->getParentOfType<KernelOp>() && !first.hasStaticShape())
    return op.emitOpError("expected a static shape in a kernel, got ") << first;
  for (Value input : op.getInputs()) {
    auto type = cast<RankedTensorType>(input.getType());
    if (type.getShape() != first.getShape())
      return op.emitOpError("expected operands of one shape, got ")
             << first << " and " << type;
    Type element = type.getElementType();
    if (!isScalarElementType(getScalarType(input)))
      return op.emitOpError("expected elements of type i1, i8, i16, i32, i64, "
                            "f16, bf16, f32 or f64, got ")
             << element;
    auto vector = dyn_cast<VectorType>(element);
    if (vector && (kind != Kind::Sum || !isa<ReduceOp>(op)))
      return op.emitOpError("expected scalar elements for '")
             << stringifyKind(kind) << "', got " << element;
    if (vector && vector.isScalable())
      return op.emitOpError("expected vectors of a fixed size, got ")
             << element;
    if (llvm::is_contained({Kind::And, Kind::Or, Kind::Xor}, kind) &&
        !element.isInteger())
      return op.emitOpError("expected integer elements for '")
             << stringifyKind(kind) << "', got " << element;
    if (Reduction{kind}.isStatistic() && !element.isFloat())
      return op.emitOpError("expected float elements for '")
             << stringifyKind(kind) << "', got " << element;
    if (vector && (op.getMask() || op->hasAttr("skip_nan")))
      return op.emitOpError("expected scalar elements for '")
             << (op.getMask() ? "where" : "skip_nan") << "', got " << element;
  }
  Type flags = first.clone(IntegerType::get(op.getContext(), 1));
  if (op.getMask() && op.getMask().getType() != flags)
    return op.emitOpError("expected a mask of type ")
           << flags << ", got " << op.getMask().getType();
  if (op->getNumResults() != count)
    return op.emitOpError("expected one result for each of ")
           << count << " operands, got " << op->getNumResults();
  return success();
}

/// Whether a sum of `element` may accumulate in `wider`.
static bool widensTo(Type element, Type wider) {
  auto vector = dyn_cast<VectorType>(element);
  auto widerVector = dyn_cast<VectorType>(wider);
  if (vector || widerVector)
    return vector && widerVector && !widerVector.isScalable() &&
           vector.getShape() == widerVector.getShape() &&
           widensTo(vector.getElementType(), widerVector.getElementType());
  return isScalarElementType(wider) &&
         element.isInteger() == wider.isInteger() &&
         element.getIntOrFloatBitWidth() < wider.getIntOrFloatBitWidth();
}

/// R6 and R7.
static LogicalResult verifyResult(ReductionOpInterface op, Value input,
                                  Value result, ArrayRef<int64_t> shape) {
  Reduction r = op.getReduction();
  auto type = cast<RankedTensorType>(result.getType());
  if (type.getShape() != shape)
    return op.emitOpError("expected the result shape of ")
           << RankedTensorType::get(shape, type.getElementType()) << ", got "
           << type;

  Type from = getElementTypeOrSelf(input), to = type.getElementType();
  if (r.isArgKind()) {
    if (!to.isSignlessInteger(32) && !to.isSignlessInteger(64))
      return op.emitOpError("expected indices of type i32 or i64, got ") << to;
    return success();
  }
  bool mayWiden =
      r.isStatistic() || llvm::is_contained({Kind::Sum, Kind::Prod}, r.kind);
  if (from != to && !(mayWiden && widensTo(from, to)))
    return op.emitOpError("expected result elements of type ")
           << from << (mayWiden ? " or a wider one of its class" : "")
           << ", got " << to;
  if (r.kind == Kind::Sum && getScalarType(result).isInteger(1))
    return op.emitOpError("expected a result wider than i1 for a sum of i1");
  return success();
}

/// R9 to R13, and R16.
static LogicalResult verifyModifiers(ReductionOpInterface op) {
  Reduction r = op.getReduction();
  Kind kind = r.kind;
  Type scalar = getScalarType(op.getInputs()[0]);
  bool isFloat = isa<FloatType>(scalar);
  bool rounds = llvm::is_contained({Kind::Sum, Kind::Prod}, kind);
  bool compares = llvm::is_contained({Kind::Min, Kind::Max}, kind);
  struct Rule {
    StringRef name;
    bool isPresent, isAllowed;
    StringRef allowed;
  };
  const Rule rules[] = {
      {"rounding", op->hasAttr("rounding"), isFloat && rounds,
       "a float sum or prod"},
      {"flush_to_zero", r.flushToZero, isFloat && (rounds || compares),
       "a float sum, prod, min or max"},
      {"exact", op->hasAttr("exact"),
       isFloat && (kind == Kind::Sum || r.isStatistic()),
       "a float sum or a statistic"},
      {"skip_nan", r.skipNaN, rounds || r.ranks() || r.isStatistic(),
       "a kind other than and, or, xor and custom"},
      {"correction", op->hasAttr("correction"),
       kind == Kind::Var || kind == Kind::Std, "var or std"},
      {"unsigned", op->hasAttr("is_unsigned"), !isFloat && kind != Kind::Custom,
       "a built-in kind on integers"}};
  for (const Rule &rule : rules)
    if (rule.isPresent && !rule.isAllowed)
      return op.emitOpError("expected ")
             << rule.allowed << " for '" << rule.name << "', got '"
             << stringifyKind(kind) << "' of " << scalar;
  if (r.correction < 0)
    return op.emitOpError("expected a correction of at least 0, got ")
           << r.correction;
  return success();
}

/// R14.
static LogicalResult verifyIdentities(ReductionOpInterface op) {
  Reduction r = op.getReduction();
  ArrayAttr identities = r.identities;
  if (r.kind != Kind::Custom) {
    if (identities || !r.body->empty())
      return op.emitOpError("expected no identity and no region for '")
             << stringifyKind(r.kind) << "'";
    return success();
  }
  if (r.body->empty())
    return op.emitOpError("expected a region for 'custom'");
  size_t count = identities ? identities.size() : 0;
  if (count != op.getInputs().size())
    return op.emitOpError("expected one identity for each of ")
           << op.getInputs().size() << " operands, got " << count;
  for (auto [identity, input] : llvm::zip_equal(identities, op.getInputs())) {
    Type element = getElementTypeOrSelf(input);
    if (!isa<IntegerAttr, FloatAttr>(identity) ||
        cast<TypedAttr>(identity).getType() != element)
      return op.emitOpError("expected an identity of type ")
             << element << ", got " << identity;
  }
  return success();
}

LogicalResult tile::verifyReduction(ReductionOpInterface op,
                                    ArrayRef<int64_t> shape) {
  for (auto [input, result] : llvm::zip_equal(op.getInputs(), op->getResults()))
    if (failed(verifyResult(op, input, result, shape)))
      return failure();
  return failure(failed(verifyModifiers(op)) || failed(verifyIdentities(op)));
}
