//===- ExpandMath.cpp - Math that means the same on every device ----------===//

#include "Emulate/Math/Functions.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "tile/Conversion/Passes.h"
#include "llvm/ADT/StringMap.h"

namespace tile {
#define GEN_PASS_DEF_EXPANDMATHPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;
using namespace tile::functions;

namespace {

using Floats = ArrayRef<Float>;

/// Which targets take an expansion. The others have an instruction or a library
/// that keeps to the bound.
enum class Scope : uint8_t {
  Shaders,
  /// A CPU has a library, but that takes one lane at a time.
  WithoutLibrary,
  All
};

struct Expansion {
  Scope scope;
  Val (*build)(Floats);
};

template <Float (*Function)(Float)>
constexpr Expansion unary(Scope scope = Scope::Shaders) {
  return {scope, [](Floats x) -> Val { return Function(x[0]); }};
}

template <llvm::RoundingMode Mode>
constexpr Expansion rounding() {
  return {Scope::Shaders, [](Floats x) { return roundOnBits(x[0], Mode); }};
}

const llvm::StringMap<Expansion> &getExpansions() {
  using enum Scope;
  using enum llvm::RoundingMode;
  static const llvm::StringMap<Expansion> table = {
      {"math.exp", unary<exp>(WithoutLibrary)},
      {"math.exp2", unary<exp2>(WithoutLibrary)},
      {"math.expm1", unary<expm1>(WithoutLibrary)},
      {"math.log", unary<log>(WithoutLibrary)},
      {"math.log2", unary<log2>(WithoutLibrary)},
      {"math.log1p", unary<log1p>(WithoutLibrary)},
      {"math.tanh", unary<tanh>(WithoutLibrary)},
      {"math.log10", unary<log10>()},
      {"math.sinh", unary<sinh>()},
      {"math.cosh", unary<cosh>()},
      {"math.asinh", unary<asinh>()},
      {"math.acosh", unary<acosh>()},
      {"math.atanh", unary<atanh>()},
      // The C library's are 8 ulps off at the `f64` nearest a multiple of pi.
      {"math.sin", unary<sin>(WithoutLibrary)},
      {"math.cos", unary<cos>(WithoutLibrary)},
      {"math.tan", unary<tan>(WithoutLibrary)},
      {"math.asin", unary<asin>()},
      {"math.acos", unary<acos>()},
      {"math.erf", unary<erf>()},
      // Libdevice's may pass the bound, where `ex2.approx` is at its worst.
      {"math.erfc", unary<erfc>(All)},
      {"math.sqrt", unary<sqrt>()},
      {"math.cbrt", unary<cbrt>()},
      {"math.ceil", rounding<TowardPositive>()},
      {"math.floor", rounding<TowardNegative>()},
      {"math.trunc", rounding<TowardZero>()},
      {"math.round", rounding<NearestTiesToAway>()},
      {"math.roundeven", rounding<NearestTiesToEven>()},
      {"math.rsqrt", {Shaders, [](Floats x) -> Val { return 1 / sqrt(x[0]); }}},
      {"math.atan",
       {Shaders, [](Floats x) -> Val { return atan2(x[0], x[0].like(1)); }}},
      {"math.atan2",
       {Shaders, [](Floats x) -> Val { return atan2(x[0], x[1]); }}},
      {"math.powf", {Shaders, [](Floats x) -> Val { return pow(x[0], x[1]); }}},
      {"math.fma",
       {Shaders, [](Floats x) { return fmaOnBits(x[0], x[1], x[2]); }}},
      {"arith.divf", {Shaders, [](Floats x) -> Val { return x[0] / x[1]; }}},
      {"arith.remf",
       {Shaders, [](Floats x) { return remainderOnBits(x[0], x[1]); }}},
      // Upstream's is a chain of products, whose error grows with the exponent.
      {"math.fpowi",
       {All, [](Floats x) -> Val { return pow(x[0], Val(x[1])); }}},
      {"math.clampf",
       {All, [](Floats x) -> Val {
          return x[0].apply<arith::MinimumFOp>(x[2]).apply<arith::MaximumFOp>(
              x[1]);
        }}}};
  return table;
}

class Expander {
public:
  Expander(gpu::GPUModuleOp module, TargetAttr target)
      : module(module), symbols(module), target(target) {}
  void expand(Block &block);

private:
  const Expansion *find(Operation *op) const;
  Val build(Operation *op, ArrayRef<Val> operands) const;
  func::FuncOp getFunction(Operation *op, ValueRange operands);

  gpu::GPUModuleOp module;
  SymbolTable symbols;
  TargetAttr target;
  DenseMap<std::pair<OperationName, Type>, func::FuncOp> functions;
};

} // namespace

const Expansion *Expander::find(Operation *op) const {
  // Vulkan promises an `f64` quotient only the bits of an `f32`.
  if (auto divide = dyn_cast<arith::DivFOp>(op);
      divide && divide.getType().isF32() &&
      bitEnumContainsAll(divide.getFastmath(), arith::FastMathFlags::arcp))
    return nullptr;
  auto found = getExpansions().find(op->getName().getStringRef());
  Scope least = target.has(Native::MathLibrary) ? Scope::All
                : target.isLoose()              ? Scope::Shaders
                                                : Scope::WithoutLibrary;
  bool applies = found != getExpansions().end() && found->second.scope >= least;
  return applies ? &found->second : nullptr;
}

Val Expander::build(Operation *op, ArrayRef<Val> operands) const {
  if (isa<math::ExpOp>(op) && !target.isLoose() &&
      matchPattern(operands[0], m_Op<arith::NegFOp>(m_Op<math::AbsFOp>())))
    return expBelowZero({operands[0], target});
  return find(op)->build(
      llvm::map_to_vector(operands, [&](Val x) { return Float(x, target); }));
}

func::FuncOp Expander::getFunction(Operation *op, ValueRange operands) {
  Type type = operands[0].getType();
  func::FuncOp &function = functions[{op->getName(), type}];
  if (function)
    return function;
  Emitter e(op->getLoc(), OpBuilder(op->getContext()));
  function = func::FuncOp::create(
      op->getLoc(),
      ("tile_" + op->getName().stripDialect() + "_f" +
       Twine(getElementTypeOrSelf(type).getIntOrFloatBitWidth()))
          .str(),
      e.getFunctionType(operands.getTypes(), type));
  function.setPrivate();
  symbols.insert(function, module.getBody()->begin());
  e.setInsertionPointToStart(function.addEntryBlock());
  func::ReturnOp::create(
      e, Value(build(op, e(ValueRange(function.getArguments())))));
  return function;
}

/// Halves are computed in `f32`.
void Expander::expand(Block &block) {
  auto ops = llvm::filter_to_vector(llvm::make_pointer_range(block),
                                    [&](Operation *op) { return find(op); });
  // A shader's driver inlines calls itself, and only in the variant that runs.
  // LLVM's time on a block grows faster than its length.
  constexpr size_t mostInlined = 128;
  bool calls = target.isLoose() ||
               (!target.has(Native::MathLibrary) && ops.size() > mostInlined);
  for (Operation *op : ops) {
    Emitter e(op->getLoc(), OpBuilder(op));
    Vals operands = e(op->getOperands());
    for (Val &x : operands)
      if (x.getElementType().isFloat() && x.getWidth() < 32)
        x = e.emit<arith::ExtFOp>(x.withElements(e.getF32Type()), x);
    SmallVector<Value> values = toValues(operands);
    // A constant exponent has a short expansion of its own.
    Val result =
        calls && !isa<math::FPowIOp>(op)
            ? e(func::CallOp::create(e, getFunction(op, values), values)
                    .getResult(0))
            : build(op, operands);
    if (Type type = op->getResult(0).getType(); result.getType() != type)
      result = e.emit<arith::TruncFOp>(type, result);
    IRRewriter(op).replaceOp(op, Value(result));
  }
}

namespace {
struct ExpandMathPass : tile::impl::ExpandMathPassBase<ExpandMathPass> {
  void runOnOperation() override {
    FailureOr<TargetAttr> target = TargetAttr::lookup(getOperation());
    if (failed(target))
      return signalPassFailure();
    getOperation().walk([](math::SincosOp both) {
      IRRewriter b(both);
      Value sine = math::SinOp::create(b, both.getLoc(), both.getOperand());
      b.replaceOp(both, {sine, math::CosOp::create(b, both.getLoc(),
                                                   both.getOperand())});
    });
    getOperation().walk([](math::IPowIOp power) {
      Emitter e(power.getLoc(), OpBuilder(power));
      Vals operands = e(power->getOperands());
      IRRewriter(power).replaceOp(power, Value(pow(operands[0], operands[1])));
    });
    Expander expander(getOperation(), *target);
    for (auto kernel : getOperation().getOps<gpu::GPUFuncOp>())
      kernel.walk([&](Block *block) { expander.expand(*block); });
  }
};
} // namespace
