//===- FloatOps.cpp - Floating-point arithmetic ---------------------------===//
//
// Plain f32 and f64 operations to nearest use the host's, in the default
// environment that a launch sets up. Everything else goes through SoftFloat.h.
//
//===----------------------------------------------------------------------===//

#include "ptxsim/Approximation.h"
#include "ptxsim/Arithmetic.h"
#include "ptxsim/Decoder.h"
#include "ptxsim/Warp.h"

#include <cmath>
#include <functional>
#include <numbers>

namespace tile::ptxsim {

static constexpr std::string_view kFloats = "f16 f16x2 bf16 bf16x2 f32 f64";

static uint64_t applyFlush(const Mode &mode, uint64_t bits) {
  return mode.flush ? mode.type.getFormat().flush(bits) : bits;
}

static Real read(const Mode &mode, uint64_t bits) {
  return unpack(applyFlush(mode, bits), mode.type.getFormat());
}

uint64_t finishFloat(const Mode &mode, const Real &value) {
  Format format = mode.type.getFormat();
  uint64_t bits = pack(value, format, mode.rounding);
  if (mode.flush)
    bits = format.flush(bits);
  if ((mode.relu || mode.saturate) && format.isNegative(bits))
    return 0;
  if (mode.saturate)
    return value.isNaN() ? 0 : std::min(bits, format.getOne());
  return bits;
}

uint64_t addFloats(const Mode &mode, uint64_t a, uint64_t b) {
  return finishFloat(mode, add(read(mode, a), read(mode, b), mode.rounding));
}

static uint64_t subtractFloats(const Mode &mode, uint64_t a, uint64_t b) {
  return addFloats(mode, a, b ^ mode.type.getFormat().getSignBit());
}

static uint64_t multiplyFloats(const Mode &mode, uint64_t a, uint64_t b) {
  return finishFloat(mode, multiply(read(mode, a), read(mode, b)));
}

static uint64_t fuse(const Mode &mode, uint64_t a, uint64_t b, uint64_t c) {
  return finishFloat(mode, add(multiply(read(mode, a), read(mode, b)),
                               read(mode, c), mode.rounding));
}

static uint64_t divideFloats(const Mode &mode, uint64_t a, uint64_t b) {
  return finishFloat(mode, divide(read(mode, a), read(mode, b)));
}

static uint64_t reciprocal(const Mode &mode, uint64_t a) {
  return divideFloats(mode, mode.type.getFormat().getOne(), a);
}

static uint64_t root(const Mode &mode, uint64_t a) {
  return finishFloat(mode, squareRoot(read(mode, a)));
}

template <typename T, typename Op>
static uint64_t computeOnHost(const Mode &, uint64_t a, uint64_t b,
                              uint64_t c) {
  using Word = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  auto get = [](uint64_t bits) {
    return std::bit_cast<T>(static_cast<Word>(bits));
  };
  T result;
  if constexpr (std::is_void_v<Op>)
    result = std::fma(get(a), get(b), get(c));
  else
    result = Op()(get(a), get(b));
  return std::isnan(result) ? ~Word(0) >> 1 : std::bit_cast<Word>(result);
}

/// `HostOp` is a function object, or void for a fused multiply-add.
template <auto op, typename HostOp>
static Handler getRounded(const Mode &mode) {
  if (mode.rounding == Rounding::NearestEven && !mode.flush && !mode.saturate) {
    if (mode.type.isSingle())
      return lanewise<computeOnHost<float, HostOp>>;
    if (mode.type.isDouble())
      return lanewise<computeOnHost<double, HostOp>>;
  }
  return getElementwise<op>(mode.type);
}

/// Takes the type, and .ftz if the type has it.
static void decodeType(Decoder &d, std::string_view types) {
  d.mode.type = d.expectType(types);
  if (d.mode.type.kind == Type::BFloat)
    d.requireTarget(80);
  else if (!d.mode.type.isDouble())
    d.mode.flush = d.accept("ftz");
}

template <auto op, typename HostOp>
static void decodeArithmetic(Decoder &d) {
  constexpr bool kIsFused = std::is_void_v<HostOp>;
  decodeType(d, d.getOpcode() == "mad" ? "f32 f64" : kFloats);
  Type type = d.mode.type;
  std::string_view roundings = type.bits == 16 ? "rn" : kRoundings;
  d.mode.rounding =
      static_cast<Rounding>(kIsFused ? d.expectOneOf(roundings)
                                     : d.acceptOneOf(roundings).value_or(0));
  if (type.kind == Type::BFloat && !kIsFused)
    d.requireTarget(90);
  d.mode.saturate =
      type.kind == Type::Float && !type.isDouble() && d.accept("sat");
  d.mode.relu = kIsFused && type.bits == 16 && d.accept("relu");
  d.uniformOperands(kIsFused ? 3 : 2);
  d.instruction.run = getRounded<op, HostOp>(d.mode);
}

static double readAsDouble(const Mode &mode, uint64_t bits) {
  return std::bit_cast<double>(
      pack(read(mode, bits), kDouble, Rounding::NearestEven));
}

static uint64_t divideFully(const Mode &mode, uint64_t a, uint64_t b) {
  return applyFlush(mode,
                    approximate(readAsDouble(mode, a) / readAsDouble(mode, b),
                                {.ulps = 2}, kSingle, a ^ b << 32));
}

/// It is a times 1/b, so a reciprocal that underflows makes it zero or NaN.
static uint64_t divideApproximately(const Mode &mode, uint64_t a, uint64_t b) {
  uint64_t inverse = kSingle.flush(reciprocal(mode, b));
  return kSingle.getMagnitude(inverse) ? divideFully(mode, a, b)
                                       : multiplyFloats(mode, a, inverse);
}

static void decodeDivide(Decoder &d) {
  decodeType(d, "f32 f64");
  std::optional<unsigned> inexact =
      d.mode.type.isSingle() ? d.acceptOneOf("approx full") : std::nullopt;
  if (!inexact)
    d.mode.rounding = static_cast<Rounding>(d.expectOneOf(kRoundings));
  d.uniformOperands(2);
  if (inexact)
    d.instruction.run =
        *inexact == 0 ? lanewise<divideApproximately> : lanewise<divideFully>;
  else
    d.instruction.run = getRounded<divideFloats, std::divides<>>(d.mode);
}

namespace {
struct Approximation {
  std::string_view opcode;
  std::string_view types;
  double (*compute)(double);
  /// For an `f32` operand.
  ErrorBound (*getBound)(double);
  ErrorBound half = {}, bfloat = {};
};
} // namespace

static ErrorBound boundSine(double x) {
  return {.absolute =
              std::exp2(std::abs(x) <= 2 * std::numbers::pi ? -20.5 : -14.7)};
}

static const std::array<Approximation, 8> kApproximations = {{
    {"ex2",
     "f16 f16x2 bf16 bf16x2 f32",
     [](double x) { return std::exp2(x); },
     // CUDA's own `tanh` of doubles needs whole powers to be exact.
     [](double x) { return ErrorBound{.ulps = x == std::floor(x) ? 0. : 2}; },
     {.relative = std::exp2(-9.9)},
     {.relative = 0x1p-7}},
    {"tanh",
     "f16 f16x2 bf16 bf16x2 f32",
     [](double x) { return std::tanh(x); },
     [](double) { return ErrorBound{.relative = 0x1p-11}; },
     {.absolute = std::exp2(-10.987)},
     {.absolute = 0x1p-8}},
    {"lg2", "f32", [](double x) { return std::log2(x); },
     [](double x) {
       return x > 0.5 && x < 2 ? ErrorBound{.absolute = 0x1p-22}
                               : ErrorBound{.relative = 0x1p-22};
     }},
    {"sin", "f32", [](double x) { return std::sin(x); }, boundSine},
    {"cos", "f32", [](double x) { return std::cos(x); }, boundSine},
    {"rcp", "f32 f64", [](double x) { return 1 / x; },
     [](double) { return ErrorBound{.ulps = 1}; }},
    {"sqrt", "f32", [](double x) { return std::sqrt(x); },
     [](double) { return ErrorBound{.relative = 0x1p-23}; }},
    {"rsqrt", "f32 f64", [](double x) { return 1 / std::sqrt(x); },
     [](double) { return ErrorBound{.relative = std::exp2(-22.9)}; }},
}};

/// The ISA states the results for zeros and infinities, and no bound for `f64`.
static uint64_t computeApproximately(const Mode &mode, uint64_t a) {
  const Approximation &function = kApproximations[mode.variant];
  double x = readAsDouble(mode, a);
  ErrorBound bound;
  if (std::isnormal(x) && mode.type.isSingle())
    bound = function.getBound(x);
  else if (std::isnormal(x) && !mode.type.isDouble())
    bound = mode.type.kind == Type::BFloat ? function.bfloat : function.half;
  return applyFlush(mode, approximate(function.compute(x), bound,
                                      mode.type.getFormat(),
                                      std::bit_cast<uint64_t>(x) >> 29));
}

/// The .approx.ftz.f64 forms see and produce only a double's upper word.
static uint64_t computeOnUpperWord(const Mode &mode, uint64_t a) {
  constexpr uint64_t kUpper = ~0ULL << 32;
  return computeApproximately(mode, a & kUpper) & kUpper;
}

/// What follows `.approx`.
static void finishApproximation(Decoder &d) {
  while (kApproximations[d.mode.variant].opcode != d.getOpcode())
    ++d.mode.variant;
  d.mode.type = d.expectType(kApproximations[d.mode.variant].types);
  if (d.getOpcode() == "rcp" && d.mode.type.isDouble())
    d.mode.flush = d.expectOneOf("ftz") == 0;
  else
    d.mode.flush = d.getOpcode() != "tanh" && d.accept("ftz");
  d.uniformOperands(1);
  d.instruction.run = d.mode.type.isDouble() && d.mode.flush
                          ? lanewise<computeOnUpperWord>
                          : getElementwise<computeApproximately>(d.mode.type);
}

static void decodeApproximation(Decoder &d) {
  d.expectOneOf("approx");
  finishApproximation(d);
}

/// For an instruction that is either approximate or rounded.
template <auto op>
static void decodeUnary(Decoder &d) {
  if (d.accept("approx"))
    return finishApproximation(d);
  decodeType(d, "f32 f64");
  d.mode.rounding = static_cast<Rounding>(d.expectOneOf(kRoundings));
  d.uniformOperands(1);
  d.instruction.run = lanewise<op>;
}

/// `Mode::variant` is 1 for .NaN, with which one NaN operand is enough.
template <bool isMax>
static uint64_t extreme(const Mode &mode, uint64_t a, uint64_t b) {
  Format format = mode.type.getFormat();
  a = applyFlush(mode, a);
  b = applyFlush(mode, b);
  bool aIsNaN = format.isNaN(a), bIsNaN = format.isNaN(b);
  if (aIsNaN || bIsNaN)
    return mode.variant || aIsNaN == bIsNaN ? format.getNaN() : aIsNaN ? b : a;
  return (format.getKey(a) > format.getKey(b)) == isMax ? a : b;
}

template <bool isMax>
static void decodeExtreme(Decoder &d) {
  decodeType(d, kFloats);
  d.mode.variant = !d.mode.type.isDouble() && d.accept("NaN");
  if (d.mode.variant || d.mode.type.bits == 16)
    d.requireTarget(80);
  d.uniformOperands(2);
  d.instruction.run = getElementwise<extreme<isMax>>(d.mode.type);
}

static uint64_t absolute(const Mode &mode, uint64_t a) {
  return mode.type.getFormat().getMagnitude(applyFlush(mode, a));
}

static uint64_t negate(const Mode &mode, uint64_t a) {
  return applyFlush(mode, a) ^ mode.type.getFormat().getSignBit();
}

template <auto op>
static void decodeSign(Decoder &d) {
  decodeType(d, kFloats);
  d.uniformOperands(1);
  d.instruction.run = getElementwise<op>(d.mode.type);
}

/// The sign comes first, unlike in C.
static uint64_t copySign(const Mode &mode, uint64_t sign, uint64_t value) {
  Format format = mode.type.getFormat();
  return (sign & format.getSignBit()) | format.getMagnitude(value);
}

static void decodeCopySign(Decoder &d) {
  d.mode.type = d.expectType("f32 f64");
  d.uniformOperands(2);
  d.instruction.run = lanewise<copySign>;
}

std::span<const Opcode> getFloatOpcodes() {
  static constexpr Opcode kOpcodes[] = {
      {"add", decodeArithmetic<addFloats, std::plus<>>},
      {"sub", decodeArithmetic<subtractFloats, std::minus<>>},
      {"mul", decodeArithmetic<multiplyFloats, std::multiplies<>>},
      {"fma", decodeArithmetic<fuse, void>},
      {"mad", decodeArithmetic<fuse, void>},
      {"div", decodeDivide},
      {"rcp", decodeUnary<reciprocal>},
      {"sqrt", decodeUnary<root>},
      {"ex2", decodeApproximation},
      {"lg2", decodeApproximation},
      {"sin", decodeApproximation},
      {"cos", decodeApproximation},
      {"tanh", decodeApproximation},
      {"rsqrt", decodeApproximation},
      {"min", decodeExtreme<false>},
      {"max", decodeExtreme<true>},
      {"abs", decodeSign<absolute>},
      {"neg", decodeSign<negate>},
      {"copysign", decodeCopySign},
  };
  return kOpcodes;
}

} // namespace tile::ptxsim
