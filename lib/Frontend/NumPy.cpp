//===- NumPy.cpp - Reductions as NumPy has them _________________________===//

#include "tile/Frontend/NumPy.h"
#include "Frontend/Reals.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Verifier.h"
#include "tile/Runtime/Fork.h"
#include "tile/Runtime/Support.h"

using namespace mlir;
using namespace tile;

using runtime::DataType;
using runtime::ElementType;
using runtime::invalid;

std::string NumPyReduction::getReducingKind() const {
  std::string plain = kind;
  return llvm::is_contained(kScans, kind) ? plain.erase(plain.find("cum"), 3)
                                          : plain;
}

bool NumPyReduction::isStatistic() const {
  return !llvm::is_contained(kPlainKinds, getReducingKind());
}

static bool widens(const NumPyReduction &r) {
  return r.getReducingKind() == "sum" || r.getReducingKind() == "prod";
}

DataType NumPyReduction::getResultType() const {
  if (resultType)
    return *resultType;
  if (isStatistic())
    return isFloat(type.element) ? type : DataType{ElementType::F64};
  if (kind == "any" || kind == "all")
    return {ElementType::I1};
  if (kind.starts_with("arg"))
    return {ElementType::I64};
  if (widens(*this) && !isFloat(type.element))
    return {ElementType::I64, type.isUnsigned};
  return type;
}

bool NumPyReduction::isReduced(size_t dimension) const {
  auto index = static_cast<int64_t>(dimension);
  return !axes || std::ranges::any_of(*axes, [&](int64_t axis) {
    return axis == index || axis == index - std::ssize(shape);
  });
}

std::vector<int64_t> NumPyReduction::getResultShape() const {
  std::vector<int64_t> result;
  if (segments && !shape.empty()) {
    result = shape;
    result[0] = -1;
    return result;
  }
  for (size_t d = 0; d < shape.size(); ++d)
    if (!isReduced(d) || keepDims)
      result.push_back(isReduced(d) ? 1 : shape[d]);
  return result;
}

std::optional<NumPyReduction> NumPyReduction::transpose() const {
  if (segments || ((kind.starts_with("arg") || isScan()) && !axes))
    return std::nullopt;
  NumPyReduction transposed = *this;
  std::ranges::reverse(transposed.shape);
  // Counting from the front becomes counting from the end, and the reverse.
  if (axes)
    for (int64_t &axis : *transposed.axes)
      axis = -1 - axis;
  return transposed;
}

/// What the op's verifier can't refuse.
static runtime::Status checkOptions(const NumPyReduction &r) {
  DataType result = r.getResultType();
  std::string name = toString(result);
  if (!r.rounding.empty() && !symbolizeRounding(r.rounding))
    return invalid(
        "unknown rounding mode '", r.rounding,
        "'; expected to_nearest_even, toward_zero, downward or upward");
  if ((r.kind == "any" || r.kind == "all") && result.element != ElementType::I1)
    return invalid("the result of ", r.kind, " is i1, not ", name);
  // Narrowing would round a second time.
  if (isFloat(result.element) && !r.isStatistic() &&
      (r.exact || !r.rounding.empty() || r.flushToZero) &&
      getByteWidth(result.element) <
          (isFloat(r.type.element) ? getByteWidth(r.type.element) : 4))
    return invalid("a result of ", name,
                   " is too narrow for exact, rounding or flush_to_zero");
  const std::pair<bool, const char *> misplaced[] = {
      {r.exclusive && !r.isScan(), "exclusive"},
      {r.reverse && !r.isScan(), "reverse"},
      {r.isMasked && r.isScan(), "where"},
      {r.keepDims && r.isScan(), "keepdims"},
      {r.correction && r.isScan(), "correction"},
      {r.segments && (r.isScan() || r.isSoftmax()), "offsets or ids"}};
  for (auto [isGiven, option] : misplaced)
    if (isGiven)
      return invalid(option, " is not for ", r.kind);
  if (r.isScan() && r.axes && r.axes->size() != 1)
    return invalid(r.kind, " takes one axis, or none, got ", r.axes->size());
  if (r.segments && (r.axes || r.keepDims))
    return invalid("segments are of axis 0, and take no axis or keepdims");
  if (r.segments && r.segments->type != ElementType::I32 &&
      r.segments->type != ElementType::I64)
    return invalid("expected ", r.segments->hasOffsets ? "offsets" : "ids",
                   " of i32 or i64, got ", toString(r.segments->type));
  if (!r.isStatistic())
    return {};
  if (!llvm::is_contained(kStatistics, r.getReducingKind()))
    return invalid("unknown kind '", r.kind, "'");
  if (!isFloat(result.element))
    return invalid("the result of ", r.kind, " is a float, not ", name);
  const std::pair<bool, const char *> refused[] = {
      {!r.rounding.empty(), "rounding"},
      {r.flushToZero, "flush_to_zero"},
      {r.skipNan && r.isSoftmax(), "skip_nan"},
      {r.correction && r.isSoftmax(), "correction"},
      {r.keepDims && r.isSoftmax(), "keepdims"}};
  for (auto [isGiven, option] : refused)
    if (isGiven)
      return invalid(option, " is not for ", r.kind);
  return {};
}

/// Gives the elements that the op takes. As in NumPy, those are of the result's
/// type, unless the op can widen them itself.
static Val convert(const NumPyReduction &r, Val x, Type result) {
  Emitter &e = x.getEmitter();
  Type from = x.getElementType();
  if (r.kind == "any" || r.kind == "all") {
    Val zero = reals::fill(x, e.getZeroAttr(from));
    return from.isFloat()
               ? e.emit<arith::CmpFOp>(arith::CmpFPredicate::UNE, x, zero)
           : from.isInteger(1) ? x
                               : ne(x, zero);
  }
  if (!r.isStatistic() && !widens(r))
    return x;
  // A half is narrowed once, at the end.
  Type working = result.isF64() ? result : e.getF32Type();
  if (from.isInteger() && result.isFloat())
    return r.type.isUnsigned || from.isInteger(1)
               ? e.emit<arith::UIToFPOp>(x.withElements(working), x)
               : e.emit<arith::SIToFPOp>(x.withElements(working), x);
  bool isWider = x.getWidth() < result.getIntOrFloatBitWidth();
  if (from == result || (isWider && !r.isSoftmax()) || !result.isFloat())
    return from.isInteger() && !isWider && !result.isInteger(1) ? x.zext(result)
                                                                : x;
  return from.isF64() ? x : reals::Real(x).to(working).get();
}

static Value build(const NumPyReduction &r, Emitter &e, ValueRange arguments,
                   RankedTensorType result) {
  Val x = e(arguments[0]);
  Value mask = r.isMasked ? arguments[1] : Value();
  Type element = result.getElementType();
  x = convert(r, x, element);
  bool narrows = element.isFloat() && x.getElementType().isFloat() &&
                 x.getWidth() > element.getIntOrFloatBitWidth() &&
                 (r.isStatistic() || widens(r));
  ArrayAttr axes = r.axes ? e.getI64ArrayAttr(*r.axes) : nullptr;
  Value y;
  if (r.isSoftmax()) {
    y = SoftmaxOp::create(e, x.getType(), x, mask, axes, r.kind != "softmax",
                          r.exact);
  } else {
    bool isLogical = r.kind == "any" || r.kind == "all";
    Kind kind = !isLogical        ? *symbolizeKind(r.getReducingKind())
                : r.kind == "any" ? Kind::Or
                                  : Kind::And;
    RoundingAttr rounding;
    if (std::optional<Rounding> mode = symbolizeRounding(r.rounding))
      rounding = RoundingAttr::get(e.getContext(), *mode);
    if (r.isScan() && !r.axes)
      x = e.emit<ReshapeOp>(result.clone(x.getElementType()), x);
    SmallVector<Value> operands{x};
    operands.append(r.isMasked ? 1 : 0, mask);
    Type type = narrows ? result.clone(x.getElementType()) : result;
    bool isUnsigned =
        r.type.isUnsigned && !isLogical && x.getElementType().isInteger();
    IntegerAttr correction =
        r.correction ? e.getI64IntegerAttr(*r.correction) : nullptr;
    ValueRange indices = arguments.drop_front(operands.size());
    Operation *op =
        r.isScan() ? ScanOp::create(e, type, kind, operands,
                                    r.axes ? r.axes->front() : 0, r.exclusive,
                                    r.reverse, rounding, r.flushToZero, r.exact,
                                    r.skipNan, isUnsigned, /*identity=*/nullptr)
                         .getOperation()
        : r.segments
            ? SegmentReduceOp::create(
                  e, type, kind, operands, indices[0],
                  r.segments->hasOffsets ? Value() : indices[1], rounding,
                  r.flushToZero, r.exact, r.skipNan, isUnsigned,
                  /*identity=*/nullptr, correction, r.isMasked)
                  .getOperation()
            : ReduceOp::create(e, type, kind, ValueRange(operands), axes,
                               r.keepDims, rounding, r.flushToZero, r.exact,
                               r.skipNan, isUnsigned, /*identity=*/nullptr,
                               correction, r.isMasked);
    y = op->getResult(0);
  }
  return narrows ? Value(arith::TruncFOp::create(e, result, y)) : y;
}

std::string tile::dropOpName(std::string_view message) {
  auto [name, rest] = StringRef(message).split("' op ");
  return name.starts_with("'tile.") && !rest.empty() ? rest.str()
                                                     : std::string(message);
}

runtime::Status NumPyReduction::addTo(ModuleOp module) const {
  TILE_TRY(checkOptions(*this));
  MLIRContext *context = module.getContext();
  context->loadDialect<TileDialect, func::FuncDialect, math::MathDialect>();
  auto getType = [&](ArrayRef<int64_t> extents, DataType data) {
    return RankedTensorType::get(
        llvm::map_to_vector(
            extents,
            [](int64_t n) { return n < 0 ? ShapedType::kDynamic : n; }),
        parseType(toString(data.element), context));
  };
  SmallVector<Type> inputs{getType(shape, type)};
  if (isMasked)
    inputs.push_back(getType(shape, {ElementType::I1}));
  if (segments)
    inputs.push_back(getType(-1, {segments->type}));
  if (segments && !segments->hasOffsets)
    inputs.push_back(IndexType::get(context));
  std::vector<int64_t> extents =
      isSoftmax() || isScan() ? shape : getResultShape();
  if (isScan() && !axes) {
    bool isStatic = llvm::all_of(shape, [](int64_t n) { return n >= 0; });
    extents = {isStatic ? llvm::product_of(shape) : -1};
  }
  RankedTensorType result = getType(extents, getResultType());
  std::string cause;
  ScopedDiagnosticHandler handler(
      context, [&](Diagnostic &diagnostic) { cause = diagnostic.str(); });
  Emitter e(module.getLoc(), OpBuilder(context));
  OwningOpRef function =
      func::FuncOp::create(e, kind, e.getFunctionType(inputs, result));
  e.setInsertionPointToStart(function->addEntryBlock());
  func::ReturnOp::create(e, build(*this, e, function->getArguments(), result));
  if (!cause.empty() || failed(verify(*function))) {
    return invalid(dropOpName(cause));
  }
  module.push_back(function.release());
  return {};
}

runtime::Result<std::string> NumPyReduction::toMlir() const {
  runtime::ForkGuard guard;
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  OwningOpRef module = ModuleOp::create(UnknownLoc::get(&context));
  TILE_TRY(addTo(*module));
  std::string text;
  llvm::raw_string_ostream(text) << *module->getBody()->begin();
  return text + '\n';
}
