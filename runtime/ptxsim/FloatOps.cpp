//===- FloatOps.cpp - Floating-point arithmetic ---------------------------===//
//
// Plain f32 and f64 operations to nearest use the host's, in the default
// environment that a launch sets up. Everything else goes through SoftFloat.h.
//
//===----------------------------------------------------------------------===//

#include "ptxsim/Arithmetic.h"
#include "ptxsim/Decoder.h"
#include "ptxsim/Warp.h"

#include <cmath>
#include <functional>

namespace tile::ptxsim {

static constexpr std::string_view kFloats = "f16 f16x2 bf16 bf16x2 f32 f64";

static uint64_t flushInput(const Mode &mode, uint64_t bits) {
  return mode.flush ? mode.type.getFormat().flush(bits) : bits;
}

static Real read(const Mode &mode, uint64_t bits) {
  return unpack(flushInput(mode, bits), mode.type.getFormat());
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

/// It is a times 1/b, so a reciprocal that underflows makes it zero or NaN.
static uint64_t divideApproximately(const Mode &mode, uint64_t a, uint64_t b) {
  uint64_t inverse = kSingle.flush(reciprocal(mode, b));
  return kSingle.getMagnitude(inverse) ? divideFloats(mode, a, b)
                                       : multiplyFloats(mode, a, inverse);
}

static void decodeDivide(Decoder &d) {
  decodeType(d, "f32 f64");
  std::optional<unsigned> inexact =
      d.mode.type.isSingle() ? d.acceptOneOf("approx full") : std::nullopt;
  if (!inexact)
    d.mode.rounding = static_cast<Rounding>(d.expectOneOf(kRoundings));
  d.uniformOperands(2);
  d.instruction.run = inexact == 0u
                          ? lanewise<divideApproximately>
                          : getRounded<divideFloats, std::divides<>>(d.mode);
}

/// The .approx.ftz.f64 forms see and produce only a double's upper word.
template <auto op>
static uint64_t onUpperWord(const Mode &mode, uint64_t a) {
  constexpr uint64_t kUpper = ~0ULL << 32;
  return op(mode, a & kUpper) & kUpper;
}

static void decodeReciprocal(Decoder &d) {
  decodeType(d, "f32 f64");
  d.instruction.run = lanewise<reciprocal>;
  if (!d.accept("approx")) {
    d.mode.rounding = static_cast<Rounding>(d.expectOneOf(kRoundings));
  } else if (d.mode.type.isDouble()) {
    d.expectOneOf("ftz");
    d.mode.flush = true;
    d.instruction.run = lanewise<onUpperWord<reciprocal>>;
  }
  d.uniformOperands(1);
}

static void decodeRoot(Decoder &d) {
  decodeType(d, "f32 f64");
  if (d.mode.type.isDouble() || !d.accept("approx"))
    d.mode.rounding = static_cast<Rounding>(d.expectOneOf(kRoundings));
  d.uniformOperands(1);
  d.instruction.run = lanewise<root>;
}

namespace {
struct Approximation {
  std::string_view opcode;
  std::string_view types;
  double (*compute)(double);
};
} // namespace

static constexpr std::array<Approximation, 6> kApproximations = {{
    {"ex2", "f16 f16x2 bf16 bf16x2 f32", [](double x) { return std::exp2(x); }},
    {"tanh", "f16 f16x2 bf16 bf16x2 f32",
     [](double x) { return std::tanh(x); }},
    {"lg2", "f32", [](double x) { return std::log2(x); }},
    {"sin", "f32", [](double x) { return std::sin(x); }},
    {"cos", "f32", [](double x) { return std::cos(x); }},
    {"rsqrt", "f32 f64", [](double x) { return 1 / std::sqrt(x); }},
}};

/// The hardware's bits are unpublished. This rounds the double-precision
/// value, which is within every bound that the ISA gives.
static uint64_t approximate(const Mode &mode, uint64_t a) {
  auto x = std::bit_cast<double>(
      pack(read(mode, a), kDouble, Rounding::NearestEven));
  double y = kApproximations[mode.variant].compute(x);
  return finishFloat(mode, unpack(std::bit_cast<uint64_t>(y), kDouble));
}

static void decodeApproximation(Decoder &d) {
  while (kApproximations[d.mode.variant].opcode != d.getOpcode())
    ++d.mode.variant;
  d.expectOneOf("approx");
  d.mode.type = d.expectType(kApproximations[d.mode.variant].types);
  d.mode.flush = d.getOpcode() != "tanh" && d.accept("ftz");
  d.uniformOperands(1);
  d.instruction.run = d.mode.type.isDouble() && d.mode.flush
                          ? lanewise<onUpperWord<approximate>>
                          : getElementwise<approximate>(d.mode.type);
}

/// `Mode::variant` is 1 for .NaN, with which one NaN operand is enough.
template <bool isMax>
static uint64_t extreme(const Mode &mode, uint64_t a, uint64_t b) {
  Format format = mode.type.getFormat();
  a = flushInput(mode, a);
  b = flushInput(mode, b);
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
  return mode.type.getFormat().getMagnitude(flushInput(mode, a));
}

static uint64_t negate(const Mode &mode, uint64_t a) {
  return flushInput(mode, a) ^ mode.type.getFormat().getSignBit();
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
      {"rcp", decodeReciprocal},
      {"sqrt", decodeRoot},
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
