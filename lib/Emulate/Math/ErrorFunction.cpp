//===- ErrorFunction.cpp - The error function and its complement ----------===//

#include "Emulate/Math/Functions.h"
#include "tile/Dialect/TileOps.h"

#include <numbers>

using namespace mlir;

namespace tile::functions {

// (1 + 2 x) e^(x^2) erfc(x), in powers of (x - 3) / (x + 3). They interpolate
// it at Chebyshev's nodes, from x = 1/4 to just beyond where erfc(x) is 0.
constexpr double kSingleTail[] = {
    1.25300806,    -0.135621122,    -0.0475624221,  0.129645767,
    -0.119270567,  0.0683023688,    -0.0237981807,  0.0025412638,
    0.00199249149, -0.000741535234, -0.000242162033};
constexpr double kDoubleTail[] = {
    1.2530080582697296,      -0.13562110612458117,    -0.04756229435345129,
    0.12964515870275928,     -0.11927366341527361,    0.06830802734407092,
    -0.02377051491951189,    0.002529391813746903,    0.001888690369427043,
    -0.0007798322430693824,  -0.00010515986351907858, 0.00012509914299737692,
    4.949693083840397e-06,   -2.0099633443175627e-05, -7.317751867065936e-07,
    3.46974580951407e-06,    3.5639807184572876e-07,  -6.117627017246531e-07,
    -1.3935300180196812e-07, 9.631773151373952e-08,   3.814343407705085e-08,
    -9.761759441303041e-09,  -5.653186307348184e-09};

/// erfc(|x|), from 1/4 on.
static Float getTail(Float x) {
  Float a = clamp(abs(x), 0, x.isDouble() ? 27.5 : 10.2), zero = x.like(0);
  Float below = a - 3;
  Float series =
      sumSeries(below / (a + 3),
                x.isDouble() ? ArrayRef(kDoubleTail) : ArrayRef(kSingleTail));
  Float factor = (series / addExactly(x.like(1), a * 2)).high;
  return exp(Pair{-a, zero} * Pair{a, zero}, factor);
}

/// erf(x), up to 1. `tile.mulf` keeps a subnormal product.
static Float sumErfSeries(Float x) {
  SmallVector<double> coefficients =
      getInverseFactorials(0, x.isDouble() ? 18 : 10, 1);
  for (auto [n, coefficient] : llvm::enumerate(coefficients))
    coefficient *=
        2 * std::numbers::inv_sqrtpi / static_cast<double>(2 * n + 1);
  return x.apply<MulFOp>(sumSeries(-(x * x), coefficients));
}

Float erf(Float x) {
  Float near = sumErfSeries(x);
  return where(abs(x) < 1, near, copySign(1 - getTail(x), x));
}

Float erfc(Float x) {
  Float near = 1 - sumErfSeries(x), tail = getTail(x);
  return where(abs(x) < 0.25, near, where(x.hasSignBit(), 2 - tail, tail));
}

} // namespace tile::functions
