//===- GradientTest.cpp - Adjoints against finite differences -------------===//
//
// A program's outputs, weighted at random and summed, make one number. Given
// the weights, the adjoint must return that number's derivative by each input.
// A kernel's inputs and outputs are all its memrefs, before and after, so this
// also checks that gradients accumulate and that stores clear them.
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "random/RandomChain.h"
#include "tile/Compiler/Registration.h"
#include "tile/Conversion/Passes.h"
#include "tile/Reference/Interpreter.h"

#include <gtest/gtest.h>

using namespace tile;
using namespace tile::conformance;
using mlir::FunctionOpInterface;

namespace {

std::span<double> getValues(HostTensor &tensor) {
  return {reinterpret_cast<double *>(tensor.bytes.data()),
          tensor.bytes.size() / sizeof(double)};
}

Tensors makeRandom(const std::vector<Shape> &shapes, double low, double high,
                   uint64_t seed) {
  Tensors tensors;
  for (const Shape &shape : shapes)
    tensors.push_back(
        Data{ElementType::F64, shape, randomReals(low, high, seed++)}
            .materialize());
  for (HostTensor &tensor : tensors)
    tensor = *makeDense(tensor);
  return tensors;
}

/// A function's results, or all of a kernel's arguments once it has run.
Tensors evaluate(FunctionOpInterface entry, Tensors arguments,
                 runtime::Grid grid) {
  mlir::FailureOr<Tensors> outputs = interpret(entry, arguments, grid);
  if (failed(outputs))
    return {};
  if (!llvm::isa<KernelOp>(*entry))
    return *outputs;
  auto next = outputs->begin();
  for (auto [memref, tensor] : llvm::zip_equal(entry.getArguments(), arguments))
    if (!llvm::all_of(memref.getUsers(),
                      llvm::IsaPred<LoadOp, GatherOp, mlir::memref::DimOp>))
      tensor = *next++;
  return arguments;
}

class Gradients : public testing::Test {
protected:
  Gradients() {
    mlir::DialectRegistry registry;
    registerDialects(registry);
    context.appendDialectRegistry(registry);
  }

  void check(const Differentiable &source, Tensors inputs);
  void check(const Differentiable &source, double low = -2, double high = 2) {
    check(source, makeRandom(source.arguments, low, high, 1));
  }
  /// Checks `op`, which defines `%r` from the tensors `%x`, `%y` and `%z`.
  void checkElementwise(const std::string &op, double low, double high);

private:
  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
  /// Slow loops are among the cases, so only errors are shown.
  mlir::ScopedDiagnosticHandler hideWarnings{
      &context, [](mlir::Diagnostic &diagnostic) {
        return mlir::success(diagnostic.getSeverity() ==
                             mlir::DiagnosticSeverity::Warning);
      }};
};

} // namespace

void Gradients::check(const Differentiable &source, Tensors inputs) {
  std::string program = substitute(source.program, {{"t", "f64"}});
  SCOPED_TRACE(concat(source.name, '\n', program));
  auto module = mlir::parseSourceString<mlir::ModuleOp>(program, &context);
  ASSERT_TRUE(module);
  mlir::PassManager passes(&context);
  passes.addPass(createDifferentiatePass());
  ASSERT_TRUE(succeeded(passes.run(*module)));
  auto primal = module->lookupSymbol<FunctionOpInterface>("primal");
  auto adjoint = module->lookupSymbol<FunctionOpInterface>("primal_vjp");
  ASSERT_TRUE(adjoint);

  Tensors weights = makeRandom(
      source.results.empty() ? source.arguments : source.results, 0.5, 2, 100);
  Tensors arguments = inputs;
  llvm::append_range(arguments, weights);
  Tensors gradients = evaluate(adjoint, arguments, source.grid);
  ASSERT_EQ(gradients.size(), (source.results.empty() ? 2 : 1) * inputs.size());
  gradients.erase(gradients.begin(), gradients.end() - std::ssize(inputs));

  auto measure = [&] {
    Tensors outputs = evaluate(primal, inputs, source.grid);
    double total = outputs.size() == weights.size() ? 0 : kNaN;
    for (auto [output, weight] : llvm::zip(outputs, weights))
      for (auto [a, b] : llvm::zip_equal(getValues(output), getValues(weight)))
        total += a * b;
    return total;
  };
  constexpr double step = 1e-6;
  for (size_t k = 0; k < inputs.size(); ++k) {
    ASSERT_EQ(gradients[k].layout, inputs[k].layout);
    for (auto [i, x] : llvm::enumerate(getValues(inputs[k]))) {
      double middle = std::exchange(x, x + step), above = measure();
      x = middle - step;
      double slope = (above - measure()) / (2 * step);
      x = middle;
      // The last term is the rounding error of the difference.
      ASSERT_NEAR(getValues(gradients[k])[i], slope,
                  1e-7 * (1 + std::abs(slope)) + 1e-8 * std::abs(above))
          << "at element " << i << " of input " << k;
    }
  }
}

void Gradients::checkElementwise(const std::string &op, double low,
                                 double high) {
  for (const char *type : {"tensor<?x$t>", "vector<6x$t>", "$t"}) {
    Shape shape = type[0] == '$' ? Shape{} : Shape{6};
    std::string program =
        substitute("func.func @primal(%x: $T, %y: $T, %z: $T) -> $T {\n" + op +
                       " : $T\nreturn %r : $T\n}",
                   {{"T", type}});
    check({op, program, {shape, shape, shape}, {shape}}, low, high);
  }
}

TEST_F(Gradients, ElementwiseOps) {
  for (const char *op :
       {"arith.negf", "math.absf", "math.cbrt", "math.exp", "math.exp2",
        "math.expm1", "math.sin", "math.cos", "math.tan", "math.atan",
        "math.tanh", "math.erf", "math.floor", "math.ceil", "math.trunc",
        "math.round", "math.roundeven"})
    checkElementwise(concat("%r = ", op, " %x"), -1.4, 1.4);
  for (const char *op : {"math.sqrt", "math.rsqrt", "math.log", "math.log2",
                         "math.log10", "math.log1p"})
    checkElementwise(concat("%r = ", op, " %x"), 0.2, 3);
  for (const char *op :
       {"arith.addf", "arith.subf", "arith.mulf", "arith.divf", "arith.remf",
        "arith.minimumf", "arith.maximumf", "arith.minnumf", "arith.maxnumf",
        "tile.addf", "tile.mulf", "math.atan2", "math.copysign"})
    for (const char *operands : {" %x, %y", " %z, %z"})
      if (op != std::string("arith.remf") || operands[2] == 'x')
        checkElementwise(concat("%r = ", op, operands), -3, 3);
  checkElementwise("%r = math.powf %x, %y", 0.2, 3);
  checkElementwise("%r = math.fma %x, %y, %z", -2, 2);
}

TEST_F(Gradients, SelectsAndSingleElements) {
  check({"select",
         R"(
func.func @primal(%x: tensor<?x3x$t>, %s: $t) -> (tensor<?x3x$t>, tensor<2x$t>, $t) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %root = math.sqrt %x : tensor<?x3x$t>
  %minus = arith.negf %x : tensor<?x3x$t>
  %isPositive = arith.cmpf ogt, %x, %minus : tensor<?x3x$t>
  // The roots of negative numbers are NaN, and must not reach the gradient.
  %chosen = arith.select %isPositive, %root, %minus : tensor<?x3xi1>, tensor<?x3x$t>
  %fixed = tensor.cast %chosen : tensor<?x3x$t> to tensor<4x3x$t>
  %a = tensor.extract %fixed[%c2, %c1] : tensor<4x3x$t>
  %b = tensor.extract %x[%c1, %c2] : tensor<?x3x$t>
  %product = arith.mulf %b, %s : $t
  %pair = tensor.from_elements %a, %product : tensor<2x$t>
  %isLess = arith.cmpf olt, %a, %s : $t
  %either = arith.select %isLess, %x, %chosen : tensor<?x3x$t>
  return %either, %pair, %a : tensor<?x3x$t>, tensor<2x$t>, $t
})",
         {{4, 3}, {}},
         {{4, 3}, {2}, {}}});
}

TEST_F(Gradients, ReductionsOverEverySetOfAxes) {
  for (const char *kind : {"sum", "prod", "min", "max"})
    for (unsigned choice = 0; choice < 16; ++choice) {
      bool keepdims = choice & 8;
      Shape shape = {2, 3, 2}, axes, kept;
      std::string result;
      for (auto [axis, extent] : llvm::enumerate(shape)) {
        bool isReduced = choice >> axis & 1;
        if (isReduced)
          axes.push_back(axis);
        if (!isReduced || keepdims) {
          kept.push_back(isReduced ? 1 : extent);
          result += isReduced ? "1x" : "?x";
        }
      }
      std::string program = substitute(
          R"(
func.func @primal(%x: tensor<?x?x?x$t>) -> $R {
  %r = tile.reduce $kind %x axis [$axes] $modes : tensor<?x?x?x$t> -> $R
  return %r : $R
})",
          {{"R", concat("tensor<", result, "$t>")},
           {"kind", kind},
           {"axes", runtime::join(axes, ", ")},
           {"modes", keepdims ? "keepdims" : ""}});
      Differentiable source = {kind, program, {shape}, {kept}};
      Tensors inputs = makeRandom({shape}, -2, 2, choice);
      check(source, inputs);
      // A product is smooth at one zero and at several.
      for (size_t position : {0, 1, 6}) {
        getValues(inputs[0])[position] = 0;
        if (source.name == "prod")
          check(source, inputs);
      }
    }
}

/// The mask keeps a row's first three elements, so it depends on no input.
TEST_F(Gradients, StatisticsAndMasks) {
  auto checkOp = [&](const std::string &op, const Shape &result) {
    for (const char *where : {"", "where %m"})
      check(
          {op,
           substitute(R"(
func.func @primal(%x: tensor<2x5x$t>) -> $out {
  %places = tile.iota axis 1 : tensor<2x5xi32>
  %three = arith.constant dense<3> : tensor<2x5xi32>
  %m = arith.cmpi slt, %places, %three : tensor<2x5xi32>
  %r = )" + op + " : tensor<2x5x$t>$arrow" +
                          R"(
  %finite = math.exp %r : $out
  return %finite : $out
})",
                      {{"where", where},
                       {"arrow", result.size() == 1 ? " -> tensor<2xf64>" : ""},
                       {"out", result.size() == 1 ? "tensor<2xf64>"
                                                  : "tensor<2x5xf64>"}}),
           {{2, 5}},
           {result}});
  };
  for (const char *kind :
       {"sum", "prod", "min", "max", "mean", "var", "std", "norm", "logsumexp"})
    checkOp(concat("tile.reduce ", kind, " %x $where axis [1] skip_nan"), {2});
  for (const char *kind : {"var", "std"})
    checkOp(concat("tile.reduce ", kind, " %x $where axis [1] correction 1"),
            {2});
  for (const char *clauses : {"", "log", "log exact"})
    checkOp(concat("tile.softmax %x $where axis [1] ", clauses), {2, 5});
}

TEST_F(Gradients, Scans) {
  for (const char *kind : {"sum", "prod", "min", "max", "logsumexp"})
    for (const char *clauses :
         {"0", "1 reverse", "1 exclusive", "0 exclusive reverse"})
      check({kind,
             substitute(R"(
func.func @primal(%x: tensor<?x?x$t>) -> tensor<?x?x$t> {
  %r = tile.scan $kind %x axis $clauses : tensor<?x?x$t> -> tensor<?x?x$t>
  %finite = math.atan %r : tensor<?x?x$t>
  return %finite : tensor<?x?x$t>
})",
                        {{"kind", kind}, {"clauses", clauses}}),
             {{4, 5}},
             {{4, 5}}});
}

TEST_F(Gradients, Segments) {
  for (const char *kind :
       {"sum", "prod", "min", "max", "mean", "var", "std", "norm", "logsumexp"})
    for (auto [by, count] :
         {std::pair("offsets %offsets", "3"), {"ids %ids segments %n", "7"}})
      check({kind,
             substitute(R"(
func.func @primal(%x: tensor<7x?x$t>) -> tensor<2x?x$t> {
  %offsets = arith.constant dense<[1, 4, 6]> : tensor<3xi32>
  %ids = arith.constant dense<[1, 0, -1, 1, 1, 2, 0]> : tensor<7xi32>
  %n = arith.constant 2 : index
  %r = tile.segment_reduce $kind %x $by : tensor<7x?x$t>, tensor<$countxi32> -> tensor<2x?x$t>
  return %r : tensor<2x?x$t>
})",
                        {{"kind", kind}, {"by", by}, {"count", count}}),
             {{7, 3}},
             {{2, 3}}});
}

TEST_F(Gradients, VectorElements) {
  check({"vectors",
         R"(
func.func @primal(%x: tensor<?x2xvector<3x$t>>, %v: vector<3x$t>)
    -> (tensor<?xvector<3x$t>>, tensor<4xvector<3x$t>>) {
  %rows = tile.reduce sum %x axis [1] : tensor<?x2xvector<3x$t>> -> tensor<?xvector<3x$t>>
  %all = tile.reduce sum %x : tensor<?x2xvector<3x$t>> -> tensor<vector<3x$t>>
  %total = tensor.extract %all[] : tensor<vector<3x$t>>
  %scaled = arith.mulf %total, %v : vector<3x$t>
  %copies = tensor.splat %scaled : tensor<4xvector<3x$t>>
  return %rows, %copies : tensor<?xvector<3x$t>>, tensor<4xvector<3x$t>>
})",
         {{2, 2, 3}, {3}},
         {{2, 3}, {4, 3}}});
}

TEST_F(Gradients, RunningScalars) {
  check({"scalars",
         R"(
tile.kernel @primal(%x: memref<?x$t>, %out: memref<2x$t>) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %n = memref.dim %x, %c0 : memref<?x$t>
  %start = arith.constant 0.0 : $t
  %r:2 = scf.for %i = %c0 to %n step %c3 iter_args(%low = %start, %sum = %start) -> ($t, $t) {
    %v = tile.load %x[%i] : memref<?x$t> -> tensor<3x$t>
    %least = tile.reduce min %v : tensor<3x$t> -> tensor<$t>
    %scalar = tensor.extract %least[] : tensor<$t>
    %lower = arith.minnumf %scalar, %low : $t
    %e = math.exp %scalar : $t
    %more = arith.addf %sum, %e : $t
    scf.yield %lower, %more : $t, $t
  }
  %both = tensor.from_elements %r#0, %r#1 : tensor<2x$t>
  tile.store %both, %out[%c0] : tensor<2x$t>, memref<2x$t>
  tile.return
})",
         {{11}, {2}}});
}

TEST_F(Gradients, ProgramsThatDevicesRun) {
  for (const Differentiable &source : getDifferentiables())
    check(source);
}

TEST_F(Gradients, RandomChains) {
  for (uint64_t seed = 0; seed < 300; ++seed)
    check(makeRandomChain(seed, /*isKernel=*/seed % 2), -1.2, 1.2);
}
