//===- IntegerOps.cpp - Integer arithmetic --------------------------------===//

#include "ptxsim/Arithmetic.h"
#include "ptxsim/Decoder.h"
#include "ptxsim/Warp.h"

#include <algorithm>

namespace tile::ptxsim {

static constexpr std::string_view kIntegers = "s16 s32 s64 u16 u32 u64";
static constexpr std::string_view kPackable =
    "s16 s32 s64 u16 u32 u64 s16x2 u16x2";
static constexpr std::string_view kWords = "s32 s64 u32 u64";

static int64_t toSigned(const Mode &mode, uint64_t value) {
  return static_cast<int64_t>(mode.type.extend(value));
}

static uint64_t subtract(const Mode &, uint64_t a, uint64_t b) { return a - b; }
static uint64_t negateInteger(const Mode &, uint64_t a) { return -a; }

static uint64_t absoluteInteger(const Mode &mode, uint64_t a) {
  return toSigned(mode, a) < 0 ? -a : a;
}

template <int sign>
static uint64_t addSaturating(const Mode &mode, uint64_t a, uint64_t b) {
  return std::clamp<int64_t>(toSigned(mode, a) + sign * toSigned(mode, b),
                             INT32_MIN, INT32_MAX);
}

// A mul is a mad whose third source is the zero register.
static uint64_t madLow(const Mode &, uint64_t a, uint64_t b, uint64_t c) {
  return a * b + c;
}

static uint64_t madWide(const Mode &mode, uint64_t a, uint64_t b, uint64_t c) {
  return mode.type.extend(a) * mode.type.extend(b) + c;
}

static uint64_t madHigh(const Mode &mode, uint64_t a, uint64_t b, uint64_t c) {
  auto widen = [&](uint64_t value) {
    return mode.type.isSigned() ? static_cast<Uint128>(toSigned(mode, value))
                                : Uint128(mode.type.extend(value));
  };
  return static_cast<uint64_t>(widen(a) * widen(b) >> mode.type.bits) + c;
}

// PTX leaves the result of dividing by zero open; here it is all ones.
static uint64_t quotient(const Mode &mode, uint64_t a, uint64_t b) {
  if (!mode.type.extend(b))
    return ~0ULL;
  if (!mode.type.isSigned())
    return mode.type.extend(a) / mode.type.extend(b);
  return toSigned(mode, b) == -1 ? -a : toSigned(mode, a) / toSigned(mode, b);
}

static uint64_t remainder(const Mode &mode, uint64_t a, uint64_t b) {
  return mode.type.extend(b) ? a - quotient(mode, a, b) * b : ~0ULL;
}

static uint64_t sumOfDifference(const Mode &mode, uint64_t a, uint64_t b,
                                uint64_t c) {
  return c + maxInteger(mode, a, b) - minInteger(mode, a, b);
}

/// The dot product of four bytes, or of two halves and two bytes.
static uint64_t dotProduct(const Mode &mode, uint64_t a, uint64_t b,
                           uint64_t c) {
  b >>= 16 * mode.variant;
  for (unsigned i = 0; i < 32u / mode.type.bits; ++i)
    c += mode.type.extend(a >> i * mode.type.bits) *
         mode.from.extend(b >> i * 8);
  return c;
}

namespace {
/// The `Mode::variant` of an instruction that uses the carry flag.
enum CarryStep : uint8_t { Add, Subtract, MadLow, MadHigh };
} // namespace

/// The incoming carry is the last source and the outgoing one the second
/// result; without them, these are the zero register and the sink.
static void runWithCarry(Warp &warp, const Instruction &instruction,
                         LaneMask lanes) {
  const Mode &mode = instruction.mode;
  forEachLane(lanes, [&](unsigned lane) {
    auto get = [&](unsigned i) {
      return warp.registers[instruction.sources[i]][lane];
    };
    uint64_t a = get(0), b = get(1), carry = get(3) & 1;
    if (mode.variant >= MadLow) {
      a = (mode.variant == MadLow ? madLow : madHigh)(mode, a, b, 0);
      b = get(2);
    }
    Uint128 left = a & mode.type.getMask();
    Uint128 right = Uint128(b & mode.type.getMask()) + carry;
    Uint128 total = mode.variant == Subtract ? left - right : left + right;
    warp.registers[instruction.results[0]][lane] = static_cast<uint64_t>(total);
    warp.registers[instruction.results[1]][lane] =
        static_cast<uint64_t>(total >> mode.type.bits) & 1;
  });
}

/// Decodes addc, subc, madc and the .cc forms; otherwise returns false.
static bool decodeCarry(Decoder &d, CarryStep step) {
  bool carriesIn = d.getOpcode().ends_with('c');
  bool carriesOut = d.accept("cc");
  if (!carriesIn && !carriesOut)
    return false;
  d.mode.variant = step + (step == MadLow ? d.expectOneOf("lo hi") : 0);
  d.mode.type = d.expectType(kWords);
  d.uniformOperands(step == MadLow ? 3 : 2);
  d.instruction.sources[3] = carriesIn ? kCarryRegister : kZeroRegister;
  d.instruction.results[1] = carriesOut ? kCarryRegister : kSinkRegister;
  d.instruction.run = runWithCarry;
  return true;
}

template <auto op>
static void decodePackable(Decoder &d) {
  d.mode.type = d.expectType(kPackable);
  if (d.mode.type.packed)
    d.requireTarget(90);
  d.uniformOperands(2);
  d.instruction.run = getElementwise<op>(d.mode.type);
}

template <auto op, unsigned numSources>
static void decodeAmong(Decoder &d, std::string_view types) {
  d.mode.type = d.expectType(types);
  d.uniformOperands(numSources);
  d.instruction.run = lanewise<op>;
}

template <auto op, unsigned numSources>
static void decodePlain(Decoder &d) {
  decodeAmong<op, numSources>(d, kIntegers);
}

template <auto op>
static void decodeSigned(Decoder &d) {
  decodeAmong<op, 1>(d, "s16 s32 s64");
}

static void decodeAdd(Decoder &d) {
  if (decodeCarry(d, Add))
    return;
  if (d.accept("sat"))
    decodeAmong<addSaturating<1>, 2>(d, "s32");
  else
    decodePackable<addIntegers>(d);
}

static void decodeSub(Decoder &d) {
  if (decodeCarry(d, Subtract))
    return;
  if (d.accept("sat"))
    decodeAmong<addSaturating<-1>, 2>(d, "s32");
  else
    decodePlain<subtract, 2>(d);
}

static void decodeMultiply(Decoder &d) {
  bool accumulates = d.getOpcode() != "mul";
  if (accumulates && decodeCarry(d, MadLow))
    return;
  static constexpr std::array kHandlers = {lanewise<madLow>, lanewise<madHigh>,
                                           lanewise<madWide>};
  unsigned part = d.expectOneOf("lo hi wide");
  bool isWide = part == 2;
  d.instruction.run = kHandlers[part];
  d.mode.type = d.expectType(isWide ? "s16 s32 u16 u32" : kIntegers);
  Type result = d.mode.type;
  result.bits <<= isWide;
  d.result(result);
  d.source(d.mode.type);
  d.source(d.mode.type);
  if (accumulates)
    d.source(result);
}

static void decodeDotProduct(Decoder &d) {
  bool isPair = d.getOpcode() == "dp2a";
  d.mode.variant = isPair ? d.expectOneOf("lo hi") : 0;
  d.mode.type = d.expectType("s32 u32");
  d.mode.from = d.expectType("s32 u32");
  d.uniformOperands(3);
  d.mode.type.bits = isPair ? 16 : 8;
  d.mode.from.bits = 8;
  d.instruction.run = lanewise<dotProduct>;
}

std::span<const Opcode> getIntegerOpcodes() {
  static constexpr Opcode kOpcodes[] = {
      {"add", decodeAdd},
      {"addc", decodeAdd},
      {"sub", decodeSub},
      {"subc", decodeSub},
      {"mul", decodeMultiply},
      {"mad", decodeMultiply},
      {"madc", decodeMultiply},
      {"div", decodePlain<quotient, 2>},
      {"rem", decodePlain<remainder, 2>},
      {"sad", decodePlain<sumOfDifference, 3>},
      {"min", decodePackable<minInteger>},
      {"max", decodePackable<maxInteger>},
      {"abs", decodeSigned<absoluteInteger>},
      {"neg", decodeSigned<negateInteger>},
      {"dp2a", decodeDotProduct},
      {"dp4a", decodeDotProduct},
  };
  return kOpcodes;
}

} // namespace tile::ptxsim
