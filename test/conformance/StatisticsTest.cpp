//===- StatisticsTest.cpp - The interpreter's statistics against MPFR -----===//
//
// Devices are held to the interpreter. Its plain results must be within an ulp
// of the true ones, and its exact formulas within the bounds of the docs.
//
//===----------------------------------------------------------------------===//

#include "Reduction.h"
#include "Toolchain.h"

#include <cmath>
#include <gtest/gtest.h>
#include <mpfr.h>

using namespace tile::conformance;
using enum tile::runtime::ElementType;

namespace {

/// No sum of these lines, or of their squares, loses a bit that matters.
class Real {
public:
  Real(double start) {
    mpfr_init2(value, 400);
    mpfr_set_d(value, start, MPFR_RNDN);
  }
  Real(const Real &other) : Real(0) { mpfr_set(value, other.value, MPFR_RNDN); }
  Real &operator=(Real other) {
    mpfr_swap(value, other.value);
    return *this;
  }
  ~Real() { mpfr_clear(value); }

  template <typename Function, typename... Others>
  Real apply(Function function, const Others &...others) const {
    Real result = 0;
    function(result.value, value, others.value..., MPFR_RNDN);
    return result;
  }
  Real operator+(const Real &b) const { return apply(mpfr_add, b); }
  Real operator-(const Real &b) const { return apply(mpfr_sub, b); }
  Real operator*(const Real &b) const { return apply(mpfr_mul, b); }
  Real operator/(const Real &b) const { return apply(mpfr_div, b); }
  double round() const { return mpfr_get_d(value, MPFR_RNDN); }

private:
  mpfr_t value;
};

Real getTrue(Kind kind, const std::vector<double> &line) {
  auto sum = [&](llvm::function_ref<Real(const Real &)> term) {
    Real total = 0;
    for (double x : line)
      total = total + term(x);
    return total;
  };
  if (kind == Kind::LogSumExp)
    return sum([](const Real &x) { return x.apply(mpfr_exp); }).apply(mpfr_log);
  if (kind == Kind::Norm)
    return sum([](const Real &x) { return x * x; }).apply(mpfr_sqrt);
  Real n = static_cast<double>(line.size());
  Real mean = sum([](const Real &x) { return x; }) / n;
  Real variance =
      sum([&](const Real &x) { return (x - mean) * (x - mean); }) / n;
  return kind == Kind::Mean  ? mean
         : kind == Kind::Var ? variance
                             : variance.apply(mpfr_sqrt);
}

constexpr int64_t kLines = 60, kLength = 37;

/// Gives each line with its results.
void forEachLine(const Case &test,
                 llvm::function_ref<void(const std::vector<double> &,
                                         const std::vector<double> &)>
                     visit) {
  static Toolchain toolchain("");
  SCOPED_TRACE(test.program);
  Ledger ledger;
  HostTensor input = test.inputs[0].materialize();
  auto outputs = toolchain.askReference(test, {input}, ledger);
  ASSERT_TRUE(outputs) << outputs.error().message;
  auto getRow = [](const HostTensor &tensor, int64_t row) {
    std::vector<double> values(tensor.layout.getNumElements() / kLines);
    for (auto [i, value] : llvm::enumerate(values))
      value = decodeFloat(
          tensor.layout.type,
          getBits(tensor, tensor.layout.offset + row * values.size() + i));
    return values;
  };
  for (int64_t row = 0; row < kLines; ++row)
    visit(getRow(input, row), getRow(outputs->front(), row));
}

double getRoundoff(ElementType type) { return type == F64 ? 0x1p-53 : 0x1p-24; }

TEST(Statistics, Reductions) {
  using enum Kind;
  for (Kind kind : {Mean, Var, Std, Norm, LogSumExp})
    for (ElementType type : {F32, F64})
      for (bool isExact : {false, true})
        for (auto [low, high] :
             {std::pair(1.0, 9.0), {1e6, 1e6 + 2}, {1e-17, 9e-17}}) {
          Reduction op = {
              .kind = kind, .type = type, .axes = Shape{1}, .exact = isExact};
          forEachLine(op.on("", {kLines, kLength}, randomReals(low, high)),
                      [&](const auto &line, const auto &results) {
                        double right = getTrue(kind, line).round();
                        ASSERT_NEAR(results[0], right,
                                    (isExact ? 6 : 2) * getRoundoff(type) *
                                        right);
                      });
        }
}

TEST(Statistics, Softmax) {
  for (ElementType type : {F32, F64})
    for (std::string clauses : {"", "log", "exact", "log exact"}) {
      Case test = {.program = substitute(
                       R"(
func.func @main(%x: tensor<?x?x$t>) -> tensor<?x?x$t> {
  %y = tile.softmax %x axis [1] $clauses : tensor<?x?x$t>
  return %y : tensor<?x?x$t>
})",
                       {{"t", concat(toString(type))}, {"clauses", clauses}}),
                   .inputs = {{type, {kLines, kLength}, randomReals(-70, 9)}}};
      forEachLine(test, [&](const auto &line, const auto &results) {
        Real total = getTrue(Kind::LogSumExp, line);
        for (auto [x, y] : llvm::zip_equal(line, results)) {
          Real logarithm = Real(x) - total;
          double right = clauses.starts_with("log")
                             ? logarithm.round()
                             : logarithm.apply(mpfr_exp).round();
          // The largest element's logarithm is as good as its neighbour's
          // power.
          double distance = clauses.starts_with("log")
                                ? std::abs(std::log(std::abs(right)))
                                : std::abs(logarithm.round());
          double units = clauses.ends_with("exact") ? 10 + distance : 2;
          ASSERT_NEAR(y, right, units * getRoundoff(type) * std::abs(right));
        }
      });
    }
}

} // namespace
