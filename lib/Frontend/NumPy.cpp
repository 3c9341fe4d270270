//===- NumPy.cpp - Reductions as NumPy has them ---------------------------===//

#include "tile/Frontend/NumPy.h"
#include "Frontend/Reals.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Verifier.h"
#include "tile/Runtime/Fork.h"
#include "tile/Runtime/Support.h"

using namespace mlir;
using namespace tile;

using runtime::DataType;
using runtime::ElementType;
using runtime::invalid;

bool NumPyReduction::isComposed() const {
  return std::ranges::count(kPlainKinds, kind) == 0;
}

DataType NumPyReduction::getResultType() const {
  if (resultType)
    return *resultType;
  if (isComposed())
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
  if (!r.isComposed())
    return {};
  if (!llvm::is_contained(kComposedKinds, r.kind))
    return invalid("unknown kind '", r.kind, "'");
  if (!isFloat(result.element))
    return invalid("the result of ", r.kind, " is a float, not ", name);
  const std::pair<bool, const char *> refused[] = {
      {!r.rounding.empty(), "--rounding"},
      {r.flushToZero, "--flush-to-zero"},
      {r.skipNan, "--skip-nan"},
      {r.keepDims && r.kind == "softmax", "--keepdims"}};
  for (auto [isGiven, option] : refused)
    if (isGiven)
      return invalid(option, " is not for ", r.kind);
  return {};
}

static Value buildPlain(const NumPyReduction &r, Val x, Type result) {
  Emitter &e = x.getEmitter();
  bool isLogical = r.kind == "any" || r.kind == "all";
  if (isLogical && !x.getElementType().isInteger(1)) {
    Val zero = e.emit<tensor::SplatOp>(
        e.emit<arith::ConstantOp>(e.getZeroAttr(x.getElementType())),
        x.getType(), reals::getDynamicExtents(e, x));
    x = x.getElementType().isFloat()
            ? e.emit<arith::CmpFOp>(arith::CmpFPredicate::UNE, x, zero)
            : ne(x, zero);
  }
  Kind kind = !isLogical        ? *symbolizeKind(r.kind)
              : r.kind == "any" ? Kind::Or
                                : Kind::And;
  std::optional<Rounding> rounding = symbolizeRounding(r.rounding);
  return ReduceOp::create(
             e, result, kind, Value(x),
             r.axes ? e.getI64ArrayAttr(*r.axes) : nullptr, r.keepDims,
             rounding ? RoundingAttr::get(e.getContext(), *rounding) : nullptr,
             r.flushToZero, r.exact, r.skipNan, r.type.isUnsigned && !isLogical,
             /*identity=*/nullptr)
      .getResult(0);
}

/// It computes in `f32`, or in `f64` if the input or the result needs that.
static Value buildComposed(const NumPyReduction &r, Val x, Type result) {
  Emitter &e = x.getEmitter();
  Type from = x.getElementType(), to = getElementTypeOrSelf(result);
  Type working =
      from.isF64() || to.isF64() ? Type(e.getF64Type()) : e.getF32Type();
  if (from.isInteger())
    x = r.type.isUnsigned || from.isInteger(1)
            ? e.emit<arith::UIToFPOp>(x.withElements(working), x)
            : e.emit<arith::SIToFPOp>(x.withElements(working), x);
  reals::Real y = reals::Real(x).to(working);
  auto axes =
      llvm::filter_to_vector(llvm::seq<int64_t>(r.shape.size()),
                             [&](int64_t axis) { return r.isReduced(axis); });
  y = reals::buildStatistic(r.kind, y, axes, r.exact);
  return e.emit<ReshapeOp>(result, Value(y.to(to)));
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
  Type input = getType(shape, type);
  Type result =
      getType(kind == "softmax" ? shape : getResultShape(), getResultType());
  std::string cause;
  ScopedDiagnosticHandler handler(
      context, [&](Diagnostic &diagnostic) { cause = diagnostic.str(); });
  Emitter e(module.getLoc(), OpBuilder(context));
  OwningOpRef function =
      func::FuncOp::create(e, kind, e.getFunctionType(input, result));
  e.setInsertionPointToStart(function->addEntryBlock());
  Val x = e(Value(function->getArgument(0)));
  if (!isComposed())
    func::ReturnOp::create(e, buildPlain(*this, x, result));
  else if (shape.size() > kMaxRank)
    return invalid("expected a rank of at most ", kMaxRank, ", got ",
                   shape.size());
  else if (succeeded(ReduceOp::resolveAxes(
               e.getLoc(), axes ? e.getI64ArrayAttr(*axes) : nullptr,
               std::ssize(shape))))
    func::ReturnOp::create(e, buildComposed(*this, x, result));
  if (!cause.empty() || failed(verify(*function))) {
    StringRef text = cause;
    text.consume_front("'tile.reduce' op ");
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
