//===- MoveOps.cpp - Moves and conversions --------------------------------===//

#include "ptxsim/Arithmetic.h"
#include "ptxsim/Decoder.h"
#include "ptxsim/Warp.h"

#include <algorithm>

namespace tile::ptxsim {

static uint64_t copy(const Mode &, uint64_t a) { return a; }

static void runCopyPredicate(Warp &warp, const Instruction &instruction,
                             LaneMask lanes) {
  warp.setPredicate(instruction.predicateResults[0], lanes,
                    warp.test(instruction.conditions[0]));
}

// For these two, `Mode::from` is the type of a piece.
static uint64_t join(const Mode &mode, uint64_t a, uint64_t b, uint64_t c,
                     uint64_t d) {
  auto append = [&](uint64_t low, uint64_t high) {
    return (low & mode.from.getMask()) | high << mode.from.bits;
  };
  return append(a, append(b, append(c, d)));
}

static void runSplit(Warp &warp, const Instruction &instruction,
                     LaneMask lanes) {
  const Mode mode = instruction.mode;
  const Lanes &whole = warp.registers[instruction.sources[0]];
  for (unsigned i = 0; i * mode.from.bits < mode.type.bits; ++i) {
    Lanes &piece = warp.registers[instruction.results[i]];
    forEachLaneFast(lanes, [&](unsigned lane) {
      piece[lane] = whole[lane] >> i * mode.from.bits;
    });
  }
}

static const Operand &takePieces(Decoder &d) {
  const Operand &pieces = d.takeOperand(Operand::Vector);
  d.mode.from.bits = d.mode.type.bits / pieces.size;
  if (d.mode.type.kind != Type::Bits || pieces.size % 2 || d.mode.from.bits < 8)
    d.fail("can't divide this type into so many pieces");
  return pieces;
}

static void decodeMove(Decoder &d) {
  Type type = d.mode.type =
      d.expectType("pred b16 b32 b64 u16 u32 u64 s16 s32 s64 f32 f64");
  if (type.kind == Type::Predicate) {
    d.predicateResult();
    d.condition();
    d.instruction.run = runCopyPredicate;
    return;
  }
  if (d.peekOperand().form == Operand::Vector) {
    const Operand &pieces = takePieces(d);
    for (unsigned i = 0; i < pieces.size; ++i)
      d.instruction.results[i] = d.toResult(pieces.values[i], d.mode.from);
    d.source(type);
    d.instruction.run = runSplit;
    return;
  }
  d.result(type);
  if (d.peekOperand().form == Operand::Vector) {
    const Operand &pieces = takePieces(d);
    for (unsigned i = 0; i < pieces.size; ++i)
      d.instruction.sources[i] = d.toSource(pieces.values[i], d.mode.from);
    d.instruction.run = lanewise<join>;
    return;
  }
  d.source(type);
  d.instruction.run = lanewise<copy>;
}

static Real readInteger(Type type, uint64_t bits) {
  bits = type.extend(bits);
  bool negative = type.isSigned() && bits >> 63;
  return {Real::Kind::Finite, negative, 0, negative ? -bits : bits};
}

/// A conversion's .ftz applies to its f32 side alone.
static Real readFloat(const Mode &mode, uint64_t bits) {
  if (mode.flush && mode.from.isSingle())
    bits = kSingle.flush(bits);
  return unpack(bits, mode.from.getFormat());
}

static uint64_t writeFloat(Mode mode, const Real &value) {
  mode.flush &= mode.type.isSingle();
  return finishFloat(mode, value);
}

/// Takes an integral or infinite value.
static uint64_t clampToInteger(Type type, const Real &value) {
  uint64_t limit = type.getMask() >> type.isSigned();
  if (value.negative)
    limit = type.isSigned() ? limit + 1 : 0;
  uint64_t magnitude = limit;
  if (!value.isInfinite() && value.exponent < 64)
    magnitude = static_cast<uint64_t>(
        std::min<Uint128>(value.significand << value.exponent, limit));
  return value.negative ? -magnitude : magnitude;
}

static uint64_t resizeInteger(const Mode &mode, uint64_t a) {
  return mode.type.extend(mode.from.extend(a));
}

static uint64_t saturateInteger(const Mode &mode, uint64_t a) {
  return clampToInteger(mode.type, readInteger(mode.from, a));
}

static uint64_t integerToFloat(const Mode &mode, uint64_t a) {
  return writeFloat(mode, readInteger(mode.from, a));
}

static uint64_t floatToInteger(const Mode &mode, uint64_t a) {
  Real value = readFloat(mode, a);
  if (!value.isNaN())
    return clampToInteger(mode.type, roundToIntegral(value, mode.rounding));
  bool givesZero = mode.from.bits != 64 && mode.type.bits != 64;
  return givesZero ? 0 : mode.type.extend(1ULL << (mode.type.bits - 1));
}

static uint64_t floatToIntegral(const Mode &mode, uint64_t a) {
  return writeFloat(mode, roundToIntegral(readFloat(mode, a), mode.rounding));
}

/// `Mode::variant` is 1 for .satfinite.
static uint64_t floatToFloat(const Mode &mode, uint64_t a) {
  Format format = mode.type.getFormat();
  uint64_t bits = writeFloat(mode, readFloat(mode, a));
  return bits -
         (mode.variant && format.getMagnitude(bits) == format.getInfinity());
}

/// The first operand lands in the upper half.
static uint64_t floatsToPair(const Mode &mode, uint64_t a, uint64_t b) {
  return floatToFloat(mode, a) << 16 | floatToFloat(mode, b);
}

static Handler decodeFloatToFloat(Decoder &d) {
  Type to = d.mode.type, from = d.mode.from;
  bool isSame = to.bits == from.bits && to.kind == from.kind;
  if (isSame) {
    if (std::optional<unsigned> rounding = d.acceptOneOf("rni rzi rmi rpi")) {
      d.mode.rounding = static_cast<Rounding>(*rounding);
      return lanewise<floatToIntegral>;
    }
  } else if (to.bits < from.bits) {
    d.mode.rounding =
        static_cast<Rounding>(d.expectOneOf(to.packed ? "rn rz" : kRoundings));
  } else if (to.bits == from.bits) {
    d.mode.rounding =
        static_cast<Rounding>(d.acceptOneOf(kRoundings).value_or(0));
  }
  if (to.bits == 16 && from.isSingle()) {
    d.mode.relu = d.accept("relu");
    d.mode.variant = d.accept("satfinite");
  }
  return to.packed ? lanewise<floatsToPair> : lanewise<floatToFloat>;
}

static void decodeConvert(Decoder &d) {
  Type to = d.mode.type = d.expectType(
      "u8 u16 u32 u64 s8 s16 s32 s64 f16 bf16 f32 f64 f16x2 bf16x2");
  Type from = d.mode.from = d.expectType(
      to.packed ? "f32" : "u8 u16 u32 u64 s8 s16 s32 s64 f16 bf16 f32 f64");
  if (to.packed || to.kind == Type::BFloat || from.kind == Type::BFloat)
    d.requireTarget(to.isSingle() || from.isSingle() ? 80 : 90);
  d.mode.flush = (to.isSingle() || from.isSingle()) && d.accept("ftz");
  d.mode.saturate = d.accept("sat");

  if (to.isFloat() && from.isFloat()) {
    d.instruction.run = decodeFloatToFloat(d);
  } else if (to.isFloat()) {
    d.mode.rounding = static_cast<Rounding>(d.expectOneOf(kRoundings));
    d.instruction.run = lanewise<integerToFloat>;
  } else if (from.isFloat()) {
    d.mode.rounding = static_cast<Rounding>(d.expectOneOf("rni rzi rmi rpi"));
    d.instruction.run = lanewise<floatToInteger>;
  } else {
    d.instruction.run =
        d.mode.saturate ? lanewise<saturateInteger> : lanewise<resizeInteger>;
  }
  d.result(to, Decoder::Fit::OrWider);
  d.source(from, Decoder::Fit::OrWider);
  if (to.packed)
    d.source(from);
}

std::span<const Opcode> getMoveOpcodes() {
  static constexpr Opcode kOpcodes[] = {{"mov", decodeMove},
                                        {"cvt", decodeConvert}};
  return kOpcodes;
}

} // namespace tile::ptxsim
