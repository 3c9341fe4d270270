//===- Mpfr.cpp - Sums and products as MPFR gives them --------------------===//

#include "Mpfr.h"

#include <cmath>
#include <gtest/gtest.h>
#include <mpfr.h>

using namespace tile::conformance;
using enum tile::runtime::ElementType;

namespace {

/// Wide enough for any sum of doubles, and any product of two.
class Wide {
public:
  explicit Wide(double start) {
    mpfr_init2(value, 2200);
    mpfr_set_d(value, start, MPFR_RNDN);
  }
  Wide(const Wide &) = delete;
  Wide &operator=(const Wide &) = delete;
  ~Wide() { mpfr_clear(value); }

  mpfr_t value;
};

mpfr_rnd_t toMpfr(Rounding rounding) {
  constexpr mpfr_rnd_t modes[] = {MPFR_RNDN, MPFR_RNDZ, MPFR_RNDD, MPFR_RNDU};
  return modes[static_cast<int>(rounding)];
}

/// MPFR's exponents are for significands below 1.
double roundTo(ElementType type, const Wide &exact, mpfr_rnd_t mode) {
  const llvm::fltSemantics &format = getSemantics(type);
  int precision = static_cast<int>(llvm::APFloat::semanticsPrecision(format));
  Wide result(0);
  mpfr_set_prec(result.value, precision);
  int error = mpfr_set(result.value, exact.value, mode);
  mpfr_exp_t lowest = mpfr_get_emin(), highest = mpfr_get_emax();
  mpfr_set_emin(llvm::APFloat::semanticsMinExponent(format) - precision + 2);
  mpfr_set_emax(llvm::APFloat::semanticsMaxExponent(format) + 1);
  mpfr_subnormalize(result.value, mpfr_check_range(result.value, error, mode),
                    mode);
  mpfr_set_emin(lowest);
  mpfr_set_emax(highest);
  return mpfr_get_d(result.value, MPFR_RNDN);
}

/// For a line of two elements, or an exact sum of any.
double expect(const Reduction &op, const std::vector<double> &line) {
  auto flush = [&](ElementType type, double value) {
    double normal =
        std::ldexp(1, llvm::APFloat::semanticsMinExponent(getSemantics(type)));
    return op.flushToZero && std::abs(value) < normal ? std::copysign(0, value)
                                                      : value;
  };
  mpfr_rnd_t mode = toMpfr(op.rounding);
  Wide total(flush(op.type, line[0]));
  for (double element : llvm::drop_begin(line)) {
    Wide next(flush(op.type, element));
    if (op.kind == Kind::Sum)
      mpfr_add(total.value, total.value, next.value, mode);
    else
      mpfr_mul(total.value, total.value, next.value, mode);
  }
  if (!op.exact && getBitWidth(op.type) < 32)
    mpfr_set_d(total.value, flush(F32, roundTo(F32, total, mode)), mode);
  return flush(op.getResultType(), roundTo(op.getResultType(), total, mode));
}

} // namespace

void tile::conformance::checkAgainstMpfr(const Reduction &op, const Data &input,
                                         const HostTensor &output) {
  for (int64_t row = 0; row < input.shape[0]; ++row) {
    std::vector<double> line(input.shape[1]);
    for (auto [i, element] : llvm::enumerate(line))
      element = decodeFloat(
          op.type,
          input.fill(op.type, row * input.shape[1] + static_cast<int64_t>(i)));
    double expected = expect(op, line);
    double actual = decodeFloat(op.getResultType(), getBits(output, row));
    ASSERT_TRUE(std::isnan(expected)
                    ? std::isnan(actual)
                    : actual == expected &&
                          std::signbit(actual) == std::signbit(expected))
        << std::hexfloat << "row " << row << ", from " << line[0] << " and "
        << line[1] << ": expected " << expected << ", got " << actual;
  }
}
