//===- CompareOps.cpp - Comparisons and selection -------------------------===//

#include "ptxsim/Decoder.h"
#include "ptxsim/Warp.h"

namespace tile::ptxsim {

static constexpr std::string_view kSelectable =
    "b16 b32 b64 u16 u32 u64 s16 s32 s64 f32 f64";
static constexpr std::string_view kComparable =
    "b16 b32 b64 u16 u32 u64 s16 s32 s64 f32 f64 f16 f16x2 bf16 bf16x2";

namespace {
/// A comparison's `Mode::variant` is the set of these for which it holds.
enum Relation : uint8_t { Less = 1, Equal = 2, Greater = 4, Unordered = 8 };

enum Combination : uint8_t { And, Or, Xor };

/// The same for testp.
enum Class : uint8_t {
  Zero = 1,
  Subnormal = 2,
  Normal = 4,
  Infinite = 8,
  NaN = 16
};
} // namespace

template <typename T>
static unsigned relate(T a, T b) {
  return Less << ((a >= b) + (a > b));
}

/// The lanes in which the comparison holds of the elements at bit `shift`.
static LaneMask compare(const Warp &warp, const Instruction &instruction,
                        LaneMask lanes, unsigned shift) {
  const Mode mode = instruction.mode;
  const Lanes &a = warp.registers[instruction.sources[0]];
  const Lanes &b = warp.registers[instruction.sources[1]];
  LaneMask holds = 0;
  if (!mode.from.isFloat()) {
    forEachLaneFast(lanes, [&](unsigned lane) {
      unsigned relation =
          relate(mode.from.getKey(a[lane]), mode.from.getKey(b[lane]));
      holds |= LaneMask((relation & mode.variant) != 0) << lane;
    });
    return holds;
  }
  Format format = mode.from.getFormat();
  auto getKey = [&](uint64_t bits) {
    // Unlike for min and max, the zeros are equal.
    int64_t key = format.getKey(mode.flush ? format.flush(bits) : bits);
    return key + (key < 0);
  };
  forEachLane(lanes, [&](unsigned lane) {
    uint64_t x = a[lane] >> shift, y = b[lane] >> shift;
    unsigned relation = format.isNaN(x) || format.isNaN(y)
                            ? unsigned(Unordered)
                            : relate(getKey(x), getKey(y));
    holds |= LaneMask((relation & mode.variant) != 0) << lane;
  });
  return holds;
}

/// Both results: the second is for the upper halves if the operands are
/// packed, and for the opposite comparison otherwise.
static std::array<LaneMask, 2>
evaluate(const Warp &warp, const Instruction &instruction, LaneMask lanes) {
  const Mode &mode = instruction.mode;
  LaneMask first = compare(warp, instruction, lanes, 0);
  std::array results = {
      first, mode.from.packed ? compare(warp, instruction, lanes, 16) : ~first};
  LaneMask other = warp.test(instruction.conditions[0]);
  for (LaneMask &result : results)
    result = mode.combine == And  ? result & other
             : mode.combine == Or ? result | other
                                  : result ^ other;
  return results;
}

static void runSetp(Warp &warp, const Instruction &instruction,
                    LaneMask lanes) {
  std::array<LaneMask, 2> results = evaluate(warp, instruction, lanes);
  warp.setPredicate(instruction.predicateResults[0], lanes, results[0]);
  warp.setPredicate(instruction.predicateResults[1], lanes, results[1]);
}

static void runSet(Warp &warp, const Instruction &instruction, LaneMask lanes) {
  const Mode &mode = instruction.mode;
  std::array<LaneMask, 2> results = evaluate(warp, instruction, lanes);
  uint64_t truth = mode.type.isFloat() ? mode.type.getFormat().getOne() : ~0ULL;
  forEachLane(lanes, [&](unsigned lane) {
    uint64_t value = hasLane(results[0], lane) ? truth : 0;
    if (mode.from.packed)
      value = (value & 0xffff) | (hasLane(results[1], lane) ? truth << 16 : 0);
    warp.registers[instruction.results[0]][lane] = value;
  });
}

/// Takes all but the result and its type.
static void decodeComparison(Decoder &d) {
  Type type = d.mode.from = d.expectType(kComparable);
  // The relations are listed so that a position plus one is the set.
  std::optional<unsigned> position;
  if (type.kind == Type::Unsigned)
    position = d.acceptOneOf("lo eq ls hi ne hs");
  if (!position && type.kind == Type::Bits)
    position = d.expectOneOf("eq ne") ? 4 : 1;
  if (!position)
    position = d.expectOneOf(
        type.isFloat() ? "lt eq le gt ne ge num nan ltu equ leu gtu neu geu"
                       : "lt eq le gt ne ge");
  d.mode.variant = *position + 1;

  if (type.kind == Type::BFloat)
    d.requireTarget(90);
  d.mode.flush =
      type.kind == Type::Float && !type.isDouble() && d.accept("ftz");
  d.source(type);
  d.source(type);
  if (std::optional<unsigned> combination = d.acceptOneOf("and or xor")) {
    d.mode.combine = *combination;
    d.condition();
  }
}

static void decodeSetp(Decoder &d) {
  d.predicateResult(/*allowPair=*/true);
  decodeComparison(d);
  d.instruction.run = runSetp;
}

static void decodeSet(Decoder &d) {
  d.mode.type = d.expectType("u16 s16 u32 s32 f32 f16 f16x2 bf16 bf16x2");
  d.result(d.mode.type);
  decodeComparison(d);
  d.instruction.run = runSet;
}

static void runSelect(Warp &warp, const Instruction &instruction,
                      LaneMask lanes) {
  LaneMask holds = warp.test(instruction.conditions[0]);
  Lanes &result = warp.registers[instruction.results[0]];
  const Lanes &a = warp.registers[instruction.sources[0]];
  const Lanes &b = warp.registers[instruction.sources[1]];
  forEachLaneFast(lanes, [&](unsigned lane) {
    // No branch, as the condition is usually the data's and unpredictable.
    uint64_t mask = -uint64_t(hasLane(holds, lane));
    result[lane] = (a[lane] & mask) | (b[lane] & ~mask);
  });
}

static void decodeSelect(Decoder &d) {
  d.mode.type = d.expectType(kSelectable);
  d.uniformOperands(2);
  d.condition();
  d.instruction.run = runSelect;
}

static Class classify(uint64_t bits, Format format) {
  uint64_t magnitude = format.getMagnitude(bits);
  if (magnitude >= format.getInfinity())
    return format.isNaN(bits) ? NaN : Infinite;
  if (magnitude >= format.getSmallestNormal())
    return Normal;
  return magnitude ? Subnormal : Zero;
}

static void runTestp(Warp &warp, const Instruction &instruction,
                     LaneMask lanes) {
  const Mode &mode = instruction.mode;
  const Lanes &a = warp.registers[instruction.sources[0]];
  LaneMask holds = 0;
  forEachLane(lanes, [&](unsigned lane) {
    if (classify(a[lane], mode.type.getFormat()) & mode.variant)
      holds |= getLaneBit(lane);
  });
  warp.setPredicate(instruction.predicateResults[0], lanes, holds);
}

static void decodeTestp(Decoder &d) {
  // PTX counts the zeros as normal.
  static constexpr std::array<int, 6> kClasses = {
      Zero | Subnormal | Normal, Infinite, ~NaN, NaN, Zero | Normal, Subnormal};
  d.mode.variant = kClasses[d.expectOneOf(
      "finite infinite number notanumber normal subnormal")];
  d.mode.type = d.expectType("f32 f64");
  d.predicateResult();
  d.source(d.mode.type);
  d.instruction.run = runTestp;
}

std::span<const Opcode> getCompareOpcodes() {
  static constexpr Opcode kOpcodes[] = {
      {"setp", decodeSetp},
      {"set", decodeSet},
      {"selp", decodeSelect},
      {"testp", decodeTestp},
  };
  return kOpcodes;
}

} // namespace tile::ptxsim
