//===- NumPy.cpp - Reductions as NumPy has them ---------------------------===//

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

bool NumPyReduction::isStatistic() const {
  return std::ranges::count(kPlainKinds, kind) == 0;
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
  if ((kind == "sum" || kind == "prod") && !isFloat(type.element))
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
  for (size_t d = 0; d < shape.size(); ++d)
    if (!isReduced(d) || keepDims)
      result.push_back(isReduced(d) ? 1 : shape[d]);
  return result;
}

std::optional<NumPyReduction> NumPyReduction::transpose() const {
  if (kind.starts_with("arg") && !axes)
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
  std::string name =
      runtime::concat(result.isUnsigned ? "u" : "", toString(result.element));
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
                   " is too narrow for --exact, --rounding or --flush-to-zero");
  if (!r.isStatistic())
    return {};
  if (!llvm::is_contained(kStatistics, r.kind))
    return invalid("unknown kind '", r.kind, "'");
  if (!isFloat(result.element))
    return invalid("the result of ", r.kind, " is a float, not ", name);
  const std::pair<bool, const char *> refused[] = {
      {!r.rounding.empty(), "--rounding"},
      {r.flushToZero, "--flush-to-zero"},
      {r.skipNan && r.isSoftmax(), "--skip-nan"},
      {r.correction && r.isSoftmax(), "--correction"},
      {r.keepDims && r.isSoftmax(), "--keepdims"}};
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
  if (!r.isStatistic() && r.kind != "sum" && r.kind != "prod")
    return x;
  // A half is narrowed once, at the end.
  Type working = result.isF64() ? result : e.getF32Type();
  if (from.isInteger() && result.isFloat())
    return r.type.isUnsigned || from.isInteger(1)
               ? e.emit<arith::UIToFPOp>(x.withElements(working), x)
               : e.emit<arith::SIToFPOp>(x.withElements(working), x);
  bool widens = x.getWidth() < result.getIntOrFloatBitWidth();
  if (from == result || (widens && !r.isSoftmax()) || !result.isFloat())
    return from.isInteger() && !widens && !result.isInteger(1) ? x.zext(result)
                                                               : x;
  return from.isF64() ? x : reals::Real(x).to(working).get();
}

static Value build(const NumPyReduction &r, Val x, Value mask,
                   RankedTensorType result) {
  Emitter &e = x.getEmitter();
  Type element = result.getElementType();
  x = convert(r, x, element);
  bool narrows = element.isFloat() && x.getElementType().isFloat() &&
                 x.getWidth() > element.getIntOrFloatBitWidth() &&
                 (r.isStatistic() || r.kind == "sum" || r.kind == "prod");
  ArrayAttr axes = r.axes ? e.getI64ArrayAttr(*r.axes) : nullptr;
  Value y;
  if (r.isSoftmax()) {
    y = SoftmaxOp::create(e, x.getType(), x, mask, axes, r.kind != "softmax",
                          r.exact);
  } else {
    bool isLogical = r.kind == "any" || r.kind == "all";
    Kind kind = !isLogical        ? *symbolizeKind(r.kind)
                : r.kind == "any" ? Kind::Or
                                  : Kind::And;
    std::optional<Rounding> rounding = symbolizeRounding(r.rounding);
    SmallVector<Value> operands{x};
    operands.append(r.isMasked ? 1 : 0, mask);
    y = ReduceOp::create(
            e, narrows ? result.clone(x.getElementType()) : result, kind,
            ValueRange(operands), axes, r.keepDims,
            rounding ? RoundingAttr::get(e.getContext(), *rounding) : nullptr,
            r.flushToZero, r.exact, r.skipNan,
            r.type.isUnsigned && !isLogical && x.getElementType().isInteger(),
            /*identity=*/nullptr,
            r.correction ? e.getI64IntegerAttr(*r.correction) : nullptr,
            r.isMasked)
            .getResult(0);
  }
  return narrows ? Value(arith::TruncFOp::create(e, result, y)) : y;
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
  RankedTensorType result =
      getType(isSoftmax() ? shape : getResultShape(), getResultType());
  std::string cause;
  ScopedDiagnosticHandler handler(
      context, [&](Diagnostic &diagnostic) { cause = diagnostic.str(); });
  Emitter e(module.getLoc(), OpBuilder(context));
  OwningOpRef function =
      func::FuncOp::create(e, kind, e.getFunctionType(inputs, result));
  e.setInsertionPointToStart(function->addEntryBlock());
  Val x = e(Value(function->getArgument(0)));
  func::ReturnOp::create(
      e,
      build(*this, x, isMasked ? function->getArgument(1) : Value(), result));
  if (!cause.empty() || failed(verify(*function))) {
    StringRef text = cause;
    text.consume_front(isSoftmax() ? "'tile.softmax' op "
                                   : "'tile.reduce' op ");
    return invalid(text.str());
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
