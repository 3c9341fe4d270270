//===- MemoryOps.cpp - Loads, stores, atomics and fences ------------------===//

#include "ptxsim/Arithmetic.h"
#include "ptxsim/Decoder.h"
#include "ptxsim/Executor.h"

#include <cstring>

namespace tile::ptxsim {

static_assert(std::endian::native == std::endian::little,
              "a register's low bytes are copied to and from memory");

static constexpr unsigned kMaxAccessBytes = 16;

static uint64_t getAddress(const Warp &warp, const Address &address,
                           unsigned lane) {
  return (warp.registers[address.base][lane] + address.offset) & address.mask;
}

template <typename Word>
static void runLoad(Warp &warp, const Instruction &instruction,
                    LaneMask lanes) {
  const Type type = instruction.mode.type;
  unsigned count = instruction.access.bytes / sizeof(Word);
  Request request(warp.executor->getMemory(), instruction);
  // Each thread would find the same parameter, so one look does for all.
  bool isUniform =
      instruction.access.space == Space::Param && instruction.address.isUniform;
  const std::byte *bytes = nullptr;
  for (; lanes; lanes &= lanes - 1) {
    unsigned lane = getFirstLane(lanes);
    if (!bytes || !isUniform)
      bytes = request.access(warp.getThread(lane),
                             getAddress(warp, instruction.address, lane));
    if (!bytes)
      return;
    for (unsigned i = 0; i < count; ++i) {
      Word word;
      std::memcpy(&word, bytes + i * sizeof(Word), sizeof(Word));
      warp.registers[instruction.results[i]][lane] = type.extend(word);
    }
  }
}

template <typename Word>
static void runStore(Warp &warp, const Instruction &instruction,
                     LaneMask lanes) {
  unsigned count = instruction.access.bytes / sizeof(Word);
  Request request(warp.executor->getMemory(), instruction);
  for (; lanes; lanes &= lanes - 1) {
    unsigned lane = getFirstLane(lanes);
    std::array<Word, 4> words = {};
    for (unsigned i = 0; i < count; ++i)
      words[i] = warp.registers[instruction.sources[i]][lane];
    std::byte *bytes =
        request.access(warp.getThread(lane),
                       getAddress(warp, instruction.address, lane), &words);
    if (!bytes)
      return;
    std::memcpy(bytes, &words, instruction.access.bytes);
  }
}

static std::optional<Space> acceptSpace(Decoder &d) {
  static constexpr std::array kSpaces = {
      Space::Global, Space::Shared, Space::Shared, Space::Local,
      Space::Const,  Space::Param,  Space::Param,  Space::Param};
  std::optional<unsigned> position = d.acceptOneOf(
      "global shared shared::cta local const param param::entry param::func");
  return position ? std::optional(kSpaces[*position]) : std::nullopt;
}

/// With one device, the wider scopes are the same. A cluster's is refused.
static constexpr std::string_view kScopes = "cta gpu sys";

static Scope toScope(unsigned position) {
  return position ? Scope::Device : Scope::Block;
}

/// Takes the state space and the address.
static void decodeLocation(Decoder &d) {
  Access &access = d.instruction.access;
  access.space = acceptSpace(d).value_or(Space::Generic);
  std::optional<Space> named = d.address();
  // The parameters of a call live in local memory.
  if (access.space == Space::Param &&
      (named ? named == Space::Local : d.isInFunction())) {
    access.space = Space::Local;
    access.mayBeUndefined = true;
  }
  if (named && access.space == Space::Generic)
    access.space = *named;
  if (named && named != access.space)
    d.fail("the variable is in another state space");
  if (access.writes &&
      (access.space == Space::Const || access.space == Space::Param))
    d.fail("the state space is read-only");
}

/// Takes the modifiers of a load or a store, and returns its vector's length.
static unsigned decodeTransfer(Decoder &d) {
  Access &access = d.instruction.access;
  if (d.accept("volatile")) {
    access.scope = Scope::Device;
  } else if (std::optional<unsigned> order = d.acceptOneOf(
                 access.reads ? "relaxed acquire" : "relaxed release")) {
    access.scope = toScope(d.expectOneOf(kScopes));
    (access.reads ? access.acquires : access.releases) = *order;
  } else {
    d.accept("weak");
    access.nonCoherent = access.reads && d.accept("nc");
  }
  // Hints for caches, which mean nothing to the memory model.
  d.acceptOneOf(access.reads ? "ca cg cs lu cv" : "wb cg cs wt");
  d.acceptOneOf("L1::evict_normal L1::evict_unchanged L1::evict_first "
                "L1::evict_last L1::no_allocate");
  d.acceptOneOf("L2::64B L2::128B L2::256B");

  std::optional<unsigned> vector = d.acceptOneOf("v2 v4");
  unsigned count = vector ? 2 << *vector : 1;
  d.mode.type =
      d.expectType("b8 b16 b32 b64 u8 u16 u32 u64 s8 s16 s32 s64 f32 f64");
  access.bytes = count * d.mode.type.bits / 8;
  if (access.bytes > kMaxAccessBytes)
    d.fail("accesses wider than 16 bytes are not supported");
  return count;
}

static const Operand &takeValues(Decoder &d, unsigned count) {
  bool inBraces = count > 1 || d.peekOperand().form == Operand::Vector;
  const Operand &operand =
      d.takeOperand(inBraces ? Operand::Vector : Operand::Scalar);
  if (operand.size != count)
    d.fail("the number of values is not the vector's length");
  return operand;
}

static unsigned getSizeClass(Type type) {
  return std::countr_zero(type.bits / 8u);
}

static void decodeLoad(Decoder &d) {
  static constexpr std::array kHandlers = {runLoad<uint8_t>, runLoad<uint16_t>,
                                           runLoad<uint32_t>,
                                           runLoad<uint64_t>};
  Access &access = d.instruction.access;
  access.reads = true;
  const Operand &values = takeValues(d, decodeTransfer(d));
  for (unsigned i = 0; i < values.size; ++i)
    d.instruction.results[i] =
        d.toResult(values.values[i], d.mode.type, Decoder::Fit::OrWider);
  decodeLocation(d);
  if (access.nonCoherent && access.space != Space::Global)
    d.fail("only global loads can be non-coherent");
  d.instruction.run = kHandlers[getSizeClass(d.mode.type)];
}

static void decodeStore(Decoder &d) {
  static constexpr std::array kHandlers = {
      runStore<uint8_t>, runStore<uint16_t>, runStore<uint32_t>,
      runStore<uint64_t>};
  d.instruction.access.writes = true;
  unsigned count = decodeTransfer(d);
  decodeLocation(d);
  const Operand &values = takeValues(d, count);
  for (unsigned i = 0; i < values.size; ++i)
    d.instruction.sources[i] =
        d.toSource(values.values[i], d.mode.type, Decoder::Fit::OrWider);
  d.instruction.run = kHandlers[getSizeClass(d.mode.type)];
}

static uint64_t exchange(const Mode &, uint64_t, uint64_t value) {
  return value;
}

static uint64_t compareAndSwap(const Mode &mode, uint64_t old,
                               uint64_t expected, uint64_t value) {
  return old == mode.type.extend(expected) ? value : old;
}

static uint64_t increment(const Mode &mode, uint64_t old, uint64_t limit) {
  return old >= mode.type.extend(limit) ? 0 : old + 1;
}

static uint64_t decrement(const Mode &mode, uint64_t old, uint64_t limit) {
  return !old || old > mode.type.extend(limit) ? limit : old - 1;
}

static ByteMask findEqualBytes(uint64_t a, uint64_t b, unsigned count) {
  ByteMask equal = 0;
  for (unsigned i = 0; i < count; ++i)
    equal |= ByteMask(((a ^ b) >> 8 * i & 0xff) == 0) << i;
  return equal;
}

template <auto op, bool compares = false>
static void runAtomic(Warp &warp, const Instruction &instruction,
                      LaneMask lanes) {
  Mode mode = instruction.mode;
  Request request(warp.executor->getMemory(), instruction);
  for (; lanes; lanes &= lanes - 1) {
    unsigned lane = getFirstLane(lanes);
    uint64_t first = warp.registers[instruction.sources[0]][lane];
    uint64_t second = warp.registers[instruction.sources[1]][lane];
    // This is how a part of a word is updated, while others own the rest.
    if (compares)
      request.exempt(findEqualBytes(first, second, instruction.access.bytes));
    std::byte *bytes = request.access(
        warp.getThread(lane), getAddress(warp, instruction.address, lane));
    if (!bytes)
      return;
    // An f32 atomic flushes subnormals in global memory, but not in shared.
    mode.flush = mode.type.isSingle() && request.getSpace() == Space::Global;
    uint64_t old = 0;
    std::memcpy(&old, bytes, instruction.access.bytes);
    uint64_t updated = apply<op>(mode, old, first, second, 0);
    std::memcpy(bytes, &updated, instruction.access.bytes);
    warp.registers[instruction.results[0]][lane] = old;
  }
}

namespace {
struct AtomicOperation {
  std::string_view name;
  std::string_view types;
  Handler run;
};
} // namespace

static constexpr AtomicOperation kAtomicOperations[] = {
    {"add", "u32 s32 u64 f16 f16x2 bf16 bf16x2 f32 f64",
     runAtomic<addIntegers>},
    {"min", "u32 s32 u64 s64", runAtomic<minInteger>},
    {"max", "u32 s32 u64 s64", runAtomic<maxInteger>},
    {"and", "b32 b64", runAtomic<andBits>},
    {"or", "b32 b64", runAtomic<orBits>},
    {"xor", "b32 b64", runAtomic<xorBits>},
    {"inc", "u32", runAtomic<increment>},
    {"dec", "u32", runAtomic<decrement>},
    {"exch", "b32 b64", runAtomic<exchange>},
    {"cas", "b16 b32 b64", runAtomic<compareAndSwap, true>},
};

static void decodeAtomic(Decoder &d) {
  bool returns = d.getOpcode() == "atom";
  const AtomicOperation &operation = kAtomicOperations[d.expectOneOf(
      returns ? "add min max and or xor inc dec exch cas"
              : "add min max and or xor inc dec")];
  Type type = d.mode.type = d.expectType(operation.types);
  d.instruction.run = !type.isFloat() ? operation.run
                      : type.packed   ? runAtomic<halfwise<addFloats>>
                                      : runAtomic<addFloats>;
  if (type.isFloat() && type.bits == 16)
    d.expectOneOf("noftz");

  Access &access = d.instruction.access;
  unsigned order = d.acceptOneOf(returns ? "relaxed release acquire acq_rel"
                                         : "relaxed release")
                       .value_or(0);
  access.releases = order & 1;
  access.acquires = order & 2;
  access.scope = toScope(d.acceptOneOf(kScopes).value_or(1));
  access.reads = access.writes = true;
  access.isBlind = !returns;
  access.bytes = type.getWidth() / 8;

  if (returns)
    d.result(type);
  decodeLocation(d);
  if (access.space == Space::Local)
    d.fail("local memory has no atomics");
  d.source(type);
  if (operation.name == "cas")
    d.source(type);
}

static void runFence(Warp &warp, const Instruction &instruction,
                     LaneMask lanes) {
  warp.executor->getOrdering().fence(warp.index, lanes, instruction.access);
}

static void decodeFence(Decoder &d) {
  Access &access = d.instruction.access;
  access.acquires = access.releases = true;
  if (d.getOpcode() == "membar") {
    access.scope = toScope(d.expectOneOf("cta gl sys"));
  } else {
    if (std::optional<unsigned> side = d.acceptOneOf("acquire release"))
      (*side ? access.acquires : access.releases) = false;
    else
      d.acceptOneOf("acq_rel sc");
    access.scope = toScope(d.expectOneOf(kScopes));
  }
  d.instruction.run = runFence;
}

// For these three, `Mode::variant` is the space.
static uint64_t toGeneric(const Mode &mode, uint64_t address) {
  return address + getWindow(static_cast<Space>(mode.variant));
}

static uint64_t fromGeneric(const Mode &mode, uint64_t address) {
  return address - getWindow(static_cast<Space>(mode.variant));
}

static void runIsInSpace(Warp &warp, const Instruction &instruction,
                         LaneMask lanes) {
  LaneMask holds = 0;
  forEachLane(lanes, [&](unsigned lane) {
    if (findSpace(warp.registers[instruction.sources[0]][lane]) ==
        static_cast<Space>(instruction.mode.variant))
      holds |= getLaneBit(lane);
  });
  warp.setPredicate(instruction.predicateResults[0], lanes, holds);
}

static void expectSpace(Decoder &d) {
  std::optional<Space> space = acceptSpace(d);
  if (!space)
    d.fail("expected a state space");
  d.mode.variant = static_cast<uint8_t>(space.value_or(Space::Global));
}

static void decodeConvertAddress(Decoder &d) {
  d.instruction.run =
      d.accept("to") ? lanewise<fromGeneric> : lanewise<toGeneric>;
  expectSpace(d);
  d.mode.type = d.expectType("u64");
  d.uniformOperands(1);
}

static void decodeIsInSpace(Decoder &d) {
  expectSpace(d);
  d.predicateResult();
  d.source(kB64);
  d.instruction.run = runIsInSpace;
}

std::span<const Opcode> getMemoryOpcodes() {
  static constexpr Opcode kOpcodes[] = {
      {"ld", decodeLoad},
      {"st", decodeStore},
      {"atom", decodeAtomic},
      {"red", decodeAtomic},
      {"fence", decodeFence},
      {"membar", decodeFence},
      {"cvta", decodeConvertAddress},
      {"isspacep", decodeIsInSpace},
  };
  return kOpcodes;
}

} // namespace tile::ptxsim
