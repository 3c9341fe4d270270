//===- MathTest.cpp - Functions of floats against MPFR --------------------===//

#include "Apply.h"

#include "Case.h"

#include <cmath>
#include <gtest/gtest.h>
#include <mpfr.h>
#include <numbers>

using namespace tile::conformance;
using enum ElementType;

namespace {

/// As docs/numerics.md promises. Zero stands for correct rounding.
constexpr double kBound = 5;

using Reals = std::array<mpfr_srcptr, 3>;

struct Function {
  std::string name;
  int arity;
  double bound;
  std::function<void(mpfr_ptr, Reals)> compute;
  /// If it isn't one op of that name.
  std::string body = {};
  /// That of the second operand, if it is an integer.
  std::optional<ElementType> exponent = {};
};

std::ostream &operator<<(std::ostream &os, const Function &function) {
  return os << function.name;
}

Function unary(std::string name,
               int (*oracle)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t),
               double bound = kBound) {
  return {std::move(name), 1, bound,
          [=](mpfr_ptr y, Reals x) { oracle(y, x[0], MPFR_RNDN); }};
}

Function binary(std::string name,
                int (*oracle)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t),
                double bound = kBound) {
  return {std::move(name), 2, bound,
          [=](mpfr_ptr y, Reals x) { oracle(y, x[0], x[1], MPFR_RNDN); }};
}

Function written(Function function, std::string body,
                 std::optional<ElementType> exponent = {}) {
  function.body = std::move(body);
  function.exponent = exponent;
  return function;
}

std::vector<Function> listFunctions() {
  auto rsqrt = [](mpfr_ptr y, Reals x) {
    mpfr_sqrt(y, x[0], MPFR_RNDN);
    mpfr_ui_div(y, 1, y, MPFR_RNDN);
  };
  auto fma = [](mpfr_ptr y, Reals x) {
    mpfr_fma(y, x[0], x[1], x[2], MPFR_RNDN);
  };
  auto clamp = [](mpfr_ptr y, Reals x) {
    mpfr_min(y, x[0], x[2], MPFR_RNDN);
    mpfr_max(y, y, x[1], MPFR_RNDN);
    if (std::ranges::any_of(x, [](mpfr_srcptr one) { return mpfr_nan_p(one); }))
      mpfr_set_nan(y);
  };
  auto cube = [](mpfr_ptr y, Reals x) { mpfr_pow_ui(y, x[0], 3, MPFR_RNDN); };
  std::string fpowi = "%y = math.fpowi %x0, %x1 : $0, $1";
  return {
      unary("exp", mpfr_exp),
      unary("exp2", mpfr_exp2),
      unary("expm1", mpfr_expm1),
      unary("log", mpfr_log),
      unary("log2", mpfr_log2),
      unary("log10", mpfr_log10),
      unary("log1p", mpfr_log1p),
      unary("sin", mpfr_sin),
      unary("cos", mpfr_cos),
      unary("tan", mpfr_tan),
      unary("asin", mpfr_asin),
      unary("acos", mpfr_acos),
      unary("atan", mpfr_atan),
      unary("sinh", mpfr_sinh),
      unary("cosh", mpfr_cosh),
      unary("tanh", mpfr_tanh),
      unary("asinh", mpfr_asinh),
      unary("acosh", mpfr_acosh),
      unary("atanh", mpfr_atanh),
      unary("erf", mpfr_erf),
      unary("erfc", mpfr_erfc),
      unary("cbrt", mpfr_cbrt),
      unary("sqrt", mpfr_sqrt, 0),
      unary("ceil", mpfr_rint_ceil, 0),
      unary("floor", mpfr_rint_floor, 0),
      unary("trunc", mpfr_rint_trunc, 0),
      unary("round", mpfr_rint_round, 0),
      unary("roundeven", mpfr_rint_roundeven, 0),
      binary("atan2", mpfr_atan2),
      binary("powf", mpfr_pow),
      {"rsqrt", 1, kBound, rsqrt},
      {"fma", 3, 0, fma},
      {"clampf", 3, 0, clamp, "%y = math.clampf %x0 to [%x1, %x2] : $0"},
      {"cube", 1, kBound, cube,
       "%n = arith.constant dense<3> : tensor<64xi32>\n%y = math.fpowi %x0, %n "
       ": $0, tensor<64xi32>"},
      written(binary("divf", mpfr_div, 0), "%y = arith.divf %x0, %x1 : $0"),
      written(binary("remf", mpfr_fmod, 0), "%y = arith.remf %x0, %x1 : $0"),
      written(unary("sincos", mpfr_cos), "%sine, %y = math.sincos %x0 : $0"),
      written(binary("fpowi32", mpfr_pow), fpowi, I32),
      written(binary("fpowi64", mpfr_pow), fpowi, I64)};
}

/// Wide enough to tell which way any result here rounds.
struct Real {
  Real() { mpfr_init2(value, 256); }
  Real(const Real &) = delete;
  Real &operator=(const Real &) = delete;
  ~Real() { mpfr_clear(value); }

  mpfr_t value;
};

struct Format {
  explicit Format(ElementType type)
      : type(type), precision(static_cast<int>(
                        llvm::APFloat::semanticsPrecision(getSemantics(type)))),
        lowest(llvm::APFloat::semanticsMinExponent(getSemantics(type))),
        highest(llvm::APFloat::semanticsMaxExponent(getSemantics(type))) {}

  double round(double value) const {
    return decodeFloat(type, Number(value).encode(type));
  }

  /// The distance in ulps. An infinity stands for all that is past the range.
  double measure(double got, mpfr_srcptr right) const {
    if (std::isnan(got) || mpfr_nan_p(right))
      return std::isnan(got) && mpfr_nan_p(right) ? 0 : kInf;
    if (std::signbit(got) != (mpfr_signbit(right) != 0))
      return kInf;
    if (!mpfr_regular_p(right))
      return got == mpfr_get_d(right, MPFR_RNDN) ? 0 : kInf;
    int64_t exponent = mpfr_get_exp(right) - 1;
    if (exponent > highest && std::isinf(got))
      return 0;
    Real error;
    if (std::isinf(got))
      mpfr_set_si_2exp(error.value, got > 0 ? 1 : -1, highest + 1, MPFR_RNDN);
    else
      mpfr_set_d(error.value, got, MPFR_RNDN);
    mpfr_sub(error.value, error.value, right, MPFR_RNDN);
    mpfr_mul_2si(error.value, error.value,
                 precision - 1 - std::clamp<int64_t>(exponent, lowest, highest),
                 MPFR_RNDN);
    return std::abs(mpfr_get_d(error.value, MPFR_RNDA));
  }

  ElementType type;
  int precision, lowest, highest;
};

using Rows = std::vector<std::array<double, 3>>;

Rows combineSpecials(const Format &format, int arity) {
  double ulp = std::ldexp(1, 1 - format.precision),
         normal = std::ldexp(1, format.lowest);
  std::vector<double> values = {
      0, 1, kInf, kNaN, normal * ulp, std::ldexp(2 - ulp, format.highest), 3};
  if (arity < 3)
    values.insert(values.end(), {0.5, 2, 2.5, normal, 1 - ulp / 2, 1 + ulp, 1e8,
                                 1 / ulp + 1, 0.5 - ulp / 4});
  // The last two are the floats nearest to a multiple of pi / 2.
  if (arity < 2)
    values.insert(values.end(),
                  {0.25, 0.75, 1.5, 27, 1000, std::numbers::pi,
                   std::numbers::pi / 2, 0x1.f37c8ap95, 0x1.6ac5b262ca1ffp849});
  Rows rows(1);
  for (int operand = 0; operand < arity; ++operand)
    for (std::array<double, 3> row : std::exchange(rows, {}))
      for (double value : values)
        for (double sign : {1, -1}) {
          row[operand] = sign * value;
          rows.push_back(row);
        }
  return rows;
}

/// Any bits, and the ranges in which functions change method or lose accuracy.
Rows draw(const Format &format, const Function &function) {
  Rows rows(getSampleCount());
  uint64_t draws = 0;
  auto uniform = [&] {
    return std::ldexp(
        static_cast<double>(static_cast<int64_t>(getRandom(1, ++draws))), -63);
  };
  double edge = 1.2 * format.highest;
  for (auto [i, row] : llvm::enumerate(rows)) {
    for (double &value : row) {
      double nearOne =
          1 + std::ldexp(uniform(), -static_cast<int>(getRandom(2, draws) %
                                                      format.precision));
      const double choices[] = {
          decodeFloat(format.type,
                      getRandom(3, draws) >> (64 - getBitWidth(format.type))),
          nearOne,
          uniform(),
          4 * uniform(),
          30 * uniform(),
          edge * uniform(),
          std::round(20 * uniform()) / 2};
      value = format.round(
          choices[getRandom(4, i % 2 ? draws : i) % std::size(choices)]);
    }
    if (i % 3 == 0 && function.name == "fma")
      row[2] = -row[0] * row[1];
    if (i % 3 == 0 && function.name.find("pow") != std::string::npos)
      row[1] = edge * uniform() / std::log2(std::abs(row[0]));
  }
  return rows;
}

using Math = testing::TestWithParam<std::tuple<Function, ElementType>>;

TEST_P(Math, KeepsToItsBound) {
  const auto &[function, type] = GetParam();
  if (!deviceHas(type))
    GTEST_SKIP() << "the device has no f64";
  Format format(type);
  Rows rows = combineSpecials(format, function.arity);
  llvm::append_range(rows, draw(format, function));
  std::vector<Column> columns(function.arity, {type});
  std::vector<std::string> names;
  for (auto [i, column] : llvm::enumerate(columns)) {
    names.push_back(concat("%x", i));
    bool isInteger = i == 1 && function.exponent;
    column.type = isInteger ? *function.exponent : type;
    double most = column.type == I32 ? 0x1p31 - 1 : 0x1p62;
    for (std::array<double, 3> &row : rows) {
      row[i] = !isInteger
                   ? format.round(row[i])
                   : std::trunc(std::fmin(std::fmax(row[i], -most), most));
      column.bits.push_back(
          isInteger ? Number(static_cast<int64_t>(row[i])).encode(column.type)
                    : Number(row[i]).encode(type));
    }
  }
  std::vector<uint64_t> results = runOnDevice(
      function.body.empty() ? concat("%y = math.", function.name, ' ',
                                     tile::runtime::join(names, ", "), " : $0")
                            : function.body,
      columns, type);

  // A half is rounded from an `f32`.
  double bound =
             getBitWidth(type) == 16 ? 0.501 : std::max(function.bound, 0.5),
         worst = 0;
  std::array<Real, 4> reals;
  for (auto [row, bits] : llvm::zip_equal(rows, results)) {
    for (int i = 0; i < 3; ++i)
      mpfr_set_d(reals[i].value, row[i], MPFR_RNDN);
    function.compute(reals[3].value,
                     {reals[0].value, reals[1].value, reals[2].value});
    double got = decodeFloat(type, bits),
           error = format.measure(got, reals[3].value);
    ASSERT_LE(error, bound)
        << std::hexfloat << "of " << row[0] << ", " << row[1] << ", " << row[2]
        << ": expected " << mpfr_get_d(reals[3].value, MPFR_RNDN) << ", got "
        << got;
    worst = std::max(worst, error);
  }
  std::cout << function.name << ' ' << toString(type) << ": " << worst
            << " ulps\n";
}

std::string getName(const testing::TestParamInfo<Math::ParamType> &info) {
  return concat(std::get<0>(info.param).name, '_',
                toString(std::get<1>(info.param)));
}

/// All take one path to `f32` and back, so a few stand for the rest.
std::vector<Function> listForHalves() {
  std::vector<Function> functions = listFunctions();
  std::erase_if(functions, [](const Function &function) {
    return !llvm::is_contained(
        {"log", "erfc", "powf", "remf", "fpowi64", "round", "sincos"},
        function.name);
  });
  return functions;
}

INSTANTIATE_TEST_SUITE_P(Floats, Math,
                         testing::Combine(testing::ValuesIn(listFunctions()),
                                          testing::Values(F32, F64)),
                         getName);
INSTANTIATE_TEST_SUITE_P(Halves, Math,
                         testing::Combine(testing::ValuesIn(listForHalves()),
                                          testing::Values(F16, BF16)),
                         getName);

} // namespace
