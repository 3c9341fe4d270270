//===- BitOps.cpp - Logic, shifts and bit fields --------------------------===//

#include "ptxsim/Arithmetic.h"
#include "ptxsim/Decoder.h"
#include "ptxsim/Warp.h"

#include <algorithm>

namespace tile::ptxsim {

static uint64_t notBits(const Mode &, uint64_t a) { return ~a; }

static uint64_t isZero(const Mode &mode, uint64_t a) {
  return !mode.type.extend(a);
}

template <auto op>
static void runOnPredicates(Warp &warp, const Instruction &instruction,
                            LaneMask lanes) {
  warp.setPredicate(instruction.predicateResults[0], lanes,
                    apply<op>(instruction.mode,
                              warp.test(instruction.conditions[0]),
                              warp.test(instruction.conditions[1]), 0, 0));
}

template <auto op, unsigned numSources>
static void decodeLogic(Decoder &d) {
  d.mode.type = d.expectType("pred b16 b32 b64");
  if (d.mode.type.kind != Type::Predicate) {
    d.uniformOperands(numSources);
    d.instruction.run = lanewise<op>;
    return;
  }
  d.predicateResult();
  for (unsigned i = 0; i < numSources; ++i)
    d.condition();
  d.instruction.run = runOnPredicates<op>;
}

static void decodeCnot(Decoder &d) {
  d.mode.type = d.expectType("b16 b32 b64");
  d.uniformOperands(1);
  d.instruction.run = lanewise<isZero>;
}

static uint64_t lookUp(const Mode &, uint64_t a, uint64_t b, uint64_t c,
                       uint64_t table) {
  uint64_t result = 0;
  for (unsigned row = 0; row < 8; ++row)
    if (table >> row & 1)
      result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
  return result;
}

static void decodeLop3(Decoder &d) {
  d.mode.type = d.expectType("b32");
  d.uniformOperands(4);
  d.instruction.run = lanewise<lookUp>;
}

// Amounts are 32 bits wide, and those beyond the type's width are clamped.
static uint64_t shiftLeft(const Mode &, uint64_t a, uint64_t amount) {
  return static_cast<uint32_t>(amount) < 64 ? a << (amount & 63) : 0;
}

static uint64_t shiftRight(const Mode &mode, uint64_t a, uint64_t amount) {
  auto count = static_cast<uint32_t>(amount);
  a = mode.type.extend(a);
  if (mode.type.isSigned())
    return static_cast<int64_t>(a) >> std::min(count, 63u);
  return count < 64 ? a >> count : 0;
}

static void decodeShift(Decoder &d) {
  bool isLeft = d.getOpcode() == "shl";
  d.mode.type = d.expectType(isLeft ? "b16 b32 b64"
                                    : "b16 b32 b64 u16 u32 u64 s16 s32 s64");
  d.uniformOperands(1);
  d.source(kB32);
  d.instruction.run = isLeft ? lanewise<shiftLeft> : lanewise<shiftRight>;
}

static uint64_t joinWords(uint64_t low, uint64_t high) {
  return high << 32 | static_cast<uint32_t>(low);
}

static uint64_t funnelShift(const Mode &mode, uint64_t low, uint64_t high,
                            uint64_t amount) {
  auto count = static_cast<uint32_t>(amount);
  count = mode.saturate ? std::min(count, 32u) : count & 31;
  return joinWords(low, high) >> (mode.variant ? 32 - count : count);
}

static void decodeFunnelShift(Decoder &d) {
  d.mode.variant = d.expectOneOf("r l");
  d.mode.saturate = d.expectOneOf("wrap clamp");
  d.mode.type = d.expectType("b32");
  d.uniformOperands(3);
  d.instruction.run = lanewise<funnelShift>;
}

static uint64_t permuteBytes(const Mode &, uint64_t a, uint64_t b,
                             uint64_t selectors) {
  uint64_t bytes = joinWords(a, b), result = 0;
  for (unsigned i = 0; i < 4; ++i, selectors >>= 4) {
    uint64_t byte = bytes >> 8 * (selectors & 7) & 0xff;
    result |= (selectors & 8 ? (byte >> 7) * 0xff : byte) << 8 * i;
  }
  return result;
}

/// Each named mode is four fixed selectors, of which the operand picks one.
static uint64_t permuteInMode(const Mode &mode, uint64_t a, uint64_t b,
                              uint64_t c) {
  static constexpr uint16_t kSelectors[][4] = {
      {0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123},
      {0x0000, 0x1111, 0x2222, 0x3333}, {0x3210, 0x3211, 0x3222, 0x3333},
      {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232}};
  return permuteBytes(mode, a, b, kSelectors[mode.variant][c & 3]);
}

static void decodePermute(Decoder &d) {
  d.mode.type = d.expectType("b32");
  std::optional<unsigned> named = d.acceptOneOf("f4e b4e rc8 ecl ecr rc16");
  d.mode.variant = named.value_or(0);
  d.uniformOperands(3);
  d.instruction.run = named ? lanewise<permuteInMode> : lanewise<permuteBytes>;
}

static uint64_t getLowBits(uint64_t count) {
  return count >= 64 ? ~0ULL : (1ULL << count) - 1;
}

static uint64_t extractField(const Mode &mode, uint64_t a, uint64_t position,
                             uint64_t length) {
  length &= 0xff;
  // The shift fills with the sign, as a field that runs off the top must be.
  uint64_t shifted = shiftRight(mode, a, position & 0xff);
  bool negative = mode.type.isSigned() && length &&
                  (shifted >> std::min<uint64_t>(length - 1, 63) & 1);
  return negative ? shifted | ~getLowBits(length)
                  : shifted & getLowBits(length);
}

static uint64_t insertField(const Mode &mode, uint64_t field, uint64_t into,
                            uint64_t position, uint64_t length) {
  position &= 0xff;
  uint64_t mask = shiftLeft(mode, getLowBits(length & 0xff), position);
  return (into & ~mask) | (shiftLeft(mode, field, position) & mask);
}

static void decodeField(Decoder &d) {
  bool inserts = d.getOpcode() == "bfi";
  d.mode.type = d.expectType(inserts ? "b32 b64" : "u32 u64 s32 s64");
  d.uniformOperands(inserts ? 2 : 1);
  d.source(kB32);
  d.source(kB32);
  d.instruction.run = inserts ? lanewise<insertField> : lanewise<extractField>;
}

static uint64_t countOnes(const Mode &mode, uint64_t a) {
  return std::popcount(mode.type.extend(a));
}

static uint64_t countLeadingZeros(const Mode &mode, uint64_t a) {
  return mode.type.bits - std::bit_width(mode.type.extend(a));
}

static uint64_t findTopBit(const Mode &mode, uint64_t a) {
  a = mode.type.extend(a);
  if (mode.type.isSigned() && a >> 63)
    a = ~a;
  if (!a)
    return ~0ULL;
  return mode.variant ? countLeadingZeros(mode, a) : std::bit_width(a) - 1;
}

template <auto op>
static void decodeCount(Decoder &d) {
  bool finds = d.getOpcode() == "bfind";
  d.mode.variant = finds && d.accept("shiftamt");
  d.mode.type = d.expectType(finds ? "u32 u64 s32 s64" : "b32 b64");
  d.result(kB32);
  d.source(d.mode.type);
  d.instruction.run = lanewise<op>;
}

static uint64_t reverseBits(const Mode &mode, uint64_t a) {
  uint64_t result = 0;
  for (unsigned i = 0; i < mode.type.bits; ++i)
    result = result << 1 | (a >> i & 1);
  return result;
}

static void decodeReverse(Decoder &d) {
  d.mode.type = d.expectType("b32 b64");
  d.uniformOperands(1);
  d.instruction.run = lanewise<reverseBits>;
}

std::span<const Opcode> getBitOpcodes() {
  static constexpr Opcode kOpcodes[] = {
      {"and", decodeLogic<andBits, 2>},
      {"or", decodeLogic<orBits, 2>},
      {"xor", decodeLogic<xorBits, 2>},
      {"not", decodeLogic<notBits, 1>},
      {"cnot", decodeCnot},
      {"lop3", decodeLop3},
      {"shl", decodeShift},
      {"shr", decodeShift},
      {"shf", decodeFunnelShift},
      {"prmt", decodePermute},
      {"bfe", decodeField},
      {"bfi", decodeField},
      {"popc", decodeCount<countOnes>},
      {"clz", decodeCount<countLeadingZeros>},
      {"bfind", decodeCount<findTopBit>},
      {"brev", decodeReverse},
  };
  return kOpcodes;
}

} // namespace tile::ptxsim
