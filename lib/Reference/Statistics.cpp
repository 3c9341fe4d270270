//===- Statistics.cpp - The meaning of the statistics and softmax ---------===//

#include "Statistics.h"
#include <cmath>
#include <numbers>

using namespace mlir;
using namespace tile;

using namespace tile::reference;
using llvm::fltSemantics;

static APFloat convert(APFloat value, const fltSemantics &to) {
  bool losesInfo = false;
  value.convert(to, APFloat::rmNearestTiesToEven, &losesInfo);
  return value.isNaN() ? APFloat::getQNaN(to) : value;
}

//===----------------------------------------------------------------------===//
// True values
//===----------------------------------------------------------------------===//

/// It has 11 more bits than an `f64`, and the range for any square of one.
using Wide = long double;
static_assert(std::numeric_limits<Wide>::max_exponent > 4096);

static std::vector<Wide> widen(ArrayRef<APFloat> line) {
  std::vector<Wide> wide;
  for (const APFloat &x : line)
    wide.push_back(x.convertToDouble());
  return wide;
}

static APFloat narrow(Wide value, const fltSemantics &to) {
  return convert(APFloat(static_cast<double>(value)), to);
}

static Wide sum(ArrayRef<Wide> line, function_ref<Wide(Wide)> term) {
  size_t half = line.size() / 2;
  if (half == 0)
    return line.empty() ? -0.0 : term(line[0]);
  return sum(line.take_front(half), term) + sum(line.drop_front(half), term);
}

/// The largest element, and the logarithm of the sum of e^(x - that).
static std::pair<Wide, Wide> splitLogSumExp(ArrayRef<Wide> line) {
  Wide top = -INFINITY, ties = 0;
  for (Wide x : line)
    top = x > top || std::isnan(x) ? x : top;
  Wide others = sum(line, [&](Wide x) {
    ties += x - top == 0;
    return x - top == 0 ? 0 : std::exp(x - top);
  });
  return {top, std::log1p(others + (ties - 1))};
}

static Wide computeTrue(Kind kind, ArrayRef<Wide> line, int64_t correction) {
  auto n = static_cast<Wide>(line.size());
  if (kind == Kind::Mean)
    return sum(line, [](Wide x) { return x; }) / n;
  if (kind == Kind::Norm)
    return std::sqrt(std::abs(sum(line, [](Wide x) { return x * x; })));
  if (kind == Kind::LogSumExp) {
    auto [top, rest] = splitLogSumExp(line);
    return std::isfinite(top) ? top + rest : top;
  }
  if (std::ssize(line) <= correction)
    return NAN;
  Wide offset = sum(line, [&](Wide x) { return x - line[0]; }) / n;
  Wide variance = sum(line,
                      [&](Wide x) {
                        Wide deviation = (x - line[0]) - offset;
                        return deviation * deviation;
                      }) /
                  (n - static_cast<Wide>(correction));
  return kind == Kind::Std ? std::sqrt(variance) : variance;
}

//===----------------------------------------------------------------------===//
// Exact formulas
//===----------------------------------------------------------------------===//

namespace {
/// A line in `f32` or `f64`. Each operator rounds once.
class Formulas {
public:
  Formulas(ArrayRef<APFloat> elements, const fltSemantics &to)
      : isDouble(&to == &APFloat::IEEEdouble()),
        format(isDouble ? to : APFloat::IEEEsingle()), high(number(-INFINITY)),
        low(-high), n(number(0)) {
    for (const APFloat &x : elements) {
      high = maximum(high, line.emplace_back(convert(x, format)));
      low = minimum(low, line.back());
    }
    n = count(std::ssize(line));
  }

  APFloat mean() const;
  APFloat variance(int64_t correction, bool takesRoot) const;
  APFloat norm() const;
  APFloat logSumExp() const {
    return high.isFinite() ? high + logOfPowers() : high;
  }
  std::vector<APFloat> softmax(bool takesLog) const;

private:
  APFloat number(double value) const { return convert(APFloat(value), format); }
  APFloat count(int64_t value) const {
    APFloat result(format);
    result.convertFromAPInt(APInt(64, value), true,
                            APFloat::rmNearestTiesToEven);
    return result;
  }
  APFloat sum(function_ref<APFloat(const APFloat &)> term) const {
    ExactSum total(format);
    for (const APFloat &x : line)
      total.add(term(x));
    return total.round(format, FloatMode());
  }
  /// Rounding twice is harmless, as a `double` has twice the bits of an `f32`.
  APFloat sqrt(const APFloat &x) const {
    return number(std::sqrt(x.convertToDouble()));
  }
  int getExponent(const APFloat &x) const {
    int most = APFloat::semanticsMaxExponent(format) - 1;
    return x.isFinite() ? std::clamp(ilogb(x), -most, most) : most;
  }
  APFloat power(int exponent) const { return number(std::ldexp(1, exponent)); }
  APFloat exp(APFloat x) const;
  APFloat log1p(const APFloat &x) const;
  APFloat logOfPowers() const;

  bool isDouble;
  const fltSemantics &format;
  std::vector<APFloat> line;
  APFloat high, low, n;
};
} // namespace

APFloat Formulas::mean() const {
  APFloat total = sum([](const APFloat &x) { return x; });
  if (total.isFinite())
    return total / n;
  APFloat scaled = sum([&](const APFloat &x) { return x * power(-64); }) / n;
  APFloat most = APFloat::getLargest(format) * power(-64);
  return scaled.isFinite() ? minimum(maximum(scaled, -most), most) * power(64)
                           : scaled;
}

APFloat Formulas::variance(int64_t correction, bool takesRoot) const {
  int exponent = getExponent(maximum(high, -low));
  APFloat centre = minimum(maximum(mean(), low), high) * power(-exponent);
  auto deviate = [&](const APFloat &x) {
    return x * power(-exponent) - centre;
  };
  APFloat shift = sum(deviate);
  APFloat squares =
      sum([&](const APFloat &x) { return deviate(x) * deviate(x); }) -
      shift * (shift / n);
  APFloat divisor = n - number(static_cast<double>(correction));
  if (divisor <= number(0))
    return APFloat::getQNaN(format);
  APFloat scaled = maximum(squares, number(0)) / divisor;
  return (takesRoot ? sqrt(scaled) : scaled * power(exponent)) *
         power(exponent);
}

APFloat Formulas::norm() const {
  int exponent = getExponent(maximum(high, -low));
  return sqrt(sum([&](const APFloat &x) {
           APFloat scaled = x * power(-exponent);
           return scaled * scaled;
         })) *
         power(exponent);
}

APFloat Formulas::exp(APFloat x) const {
  if (x.isNaN())
    return x;
  x = maximum(x, number(isDouble ? -747 : -106));
  APFloat large = number(isDouble ? 0x1.8p52 + 1087 : 0x1.8p23 + 191);
  APFloat k = x * number(std::numbers::log2e) + large - large;
  APFloat rest = x - k * number(isDouble ? 0x1.62e42fefa38p-1 : 0x1.62ep-1) -
                 k * number(isDouble ? 0x1.ef35793c7673p-45 : 0x1.0bfbe8p-15);
  std::vector<double> inverseFactorials{1};
  for (int degree = 1; degree <= (isDouble ? 13 : 7); ++degree)
    inverseFactorials.push_back(inverseFactorials.back() / degree);
  APFloat series = number(0);
  for (double coefficient : llvm::reverse(inverseFactorials))
    series = series * rest + number(coefficient);
  return scalbn(series, static_cast<int>(k.convertToDouble()),
                APFloat::rmNearestTiesToEven);
}

APFloat Formulas::log1p(const APFloat &x) const {
  APFloat one = number(1), sum = x + one;
  int k = getExponent(sum * number(std::numbers::sqrt2));
  APFloat near = sum / power(k), z = (near - one) / (near + one);
  APFloat series = number(0);
  for (int degree = isDouble ? 21 : 11; degree > 0; degree -= 2)
    series = series * (z * z) + number(2.0 / degree);
  return number(k) * number(std::numbers::ln2) +
         (z * series + (x - (sum - one)) / sum);
}

APFloat Formulas::logOfPowers() const {
  int64_t ties = 0;
  APFloat others = sum([&](const APFloat &x) {
    bool isTie = (x - high).isPosZero();
    ties += isTie;
    return isTie ? number(0) : exp(x - high);
  });
  return log1p(others + (count(ties) - number(1)));
}

std::vector<APFloat> Formulas::softmax(bool takesLog) const {
  APFloat common =
      takesLog
          ? logOfPowers()
          : number(1) / sum([&](const APFloat &x) { return exp(x - high); });
  std::vector<APFloat> results;
  results.reserve(line.size());
  for (const APFloat &x : line)
    results.push_back(takesLog ? x - high - common : exp(x - high) * common);
  return results;
}

APFloat reference::computeStatistic(Kind kind, ArrayRef<APFloat> line,
                                    const fltSemantics &to, int64_t correction,
                                    bool isExact) {
  if (!isExact)
    return narrow(computeTrue(kind, widen(line), correction), to);
  Formulas formulas(line, to);
  return convert(kind == Kind::Mean   ? formulas.mean()
                 : kind == Kind::Norm ? formulas.norm()
                 : kind == Kind::LogSumExp
                     ? formulas.logSumExp()
                     : formulas.variance(correction, kind == Kind::Std),
                 to);
}

std::vector<APFloat> reference::computeSoftmax(ArrayRef<APFloat> line,
                                               bool takesLog, bool isExact) {
  std::vector<APFloat> results;
  if (line.empty())
    return results;
  const fltSemantics &to = line[0].getSemantics();
  if (isExact) {
    for (const APFloat &y : Formulas(line, to).softmax(takesLog))
      results.push_back(convert(y, to));
    return results;
  }
  std::vector<Wide> wide = widen(line);
  auto [top, rest] = splitLogSumExp(wide);
  for (Wide x : wide) {
    Wide logarithm = x - top - rest;
    results.push_back(narrow(takesLog ? logarithm : std::exp(logarithm), to));
  }
  return results;
}
