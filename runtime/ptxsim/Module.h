//===- Module.h - PTX, decoded for execution --------------------*- C++ -*-===//
//
// Every data operand is a register: immediates, addresses of variables and
// special registers such as %tid.x get one each, filled before a block starts.
// A register holds 64 bits a lane. The bits above an instruction's type are
// unspecified, so a reader that cares about them extends the value itself.
// A predicate holds one bit a lane. Calls are expanded in place.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_PTXSIM_MODULE_H
#define TILE_PTXSIM_MODULE_H

#include "ptxsim/Fault.h"
#include "ptxsim/SoftFloat.h"

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

namespace tile::ptxsim {

constexpr unsigned kWarpSize = 32;
using LaneMask = uint32_t;
constexpr LaneMask kAllLanes = ~LaneMask(0);

using Dim3 = std::array<uint32_t, 3>;

struct Type {
  enum Kind : uint8_t { Bits, Unsigned, Signed, Float, BFloat, Predicate };
  Kind kind = Bits;
  /// Of one element.
  uint8_t bits = 32;
  /// Whether it is two 16-bit elements in a word.
  bool packed = false;

  bool isSigned() const { return kind == Signed; }
  bool isFloat() const { return kind == Float || kind == BFloat; }
  bool isSingle() const { return kind == Float && bits == 32; }
  bool isDouble() const { return kind == Float && bits == 64; }
  unsigned getWidth() const { return packed ? 32 : bits; }
  uint64_t getMask() const { return ~0ULL >> (64 - bits); }

  Format getFormat() const {
    if (bits == 16)
      return kind == BFloat ? kBFloat : kHalf;
    return bits == 32 ? kSingle : kDouble;
  }
  /// Sign- or zero-extends an element to 64 bits.
  uint64_t extend(uint64_t value) const {
    uint64_t sign = uint64_t(isSigned()) << (bits - 1);
    return ((value & getMask()) ^ sign) - sign;
  }
  /// An unsigned number that orders as an integer element does.
  uint64_t getKey(uint64_t value) const {
    return (value & getMask()) ^ (uint64_t(isSigned()) << (bits - 1));
  }
};

constexpr Type kB32 = {Type::Bits, 32};
constexpr Type kB64 = {Type::Bits, 64};

/// Takes a name without its dot, such as "bf16x2".
std::optional<Type> parseType(std::string_view name);

enum class Space : uint8_t { Generic, Global, Shared, Local, Const, Param };

/// The threads with which an access is atomic, or which a fence orders.
enum class Scope : uint8_t { None, Block, Device };

/// An instruction's types and modifiers.
struct Mode {
  Type type;
  /// The operands' type, where it differs from the result's.
  Type from;
  Rounding rounding = Rounding::NearestEven;
  bool flush = false;
  bool saturate = false;
  bool relu = false;
  /// Which member of its family the instruction is; each family numbers them.
  uint8_t variant = 0;
  /// How a comparison combines with its predicate operand.
  uint8_t combine = 0;
};

/// What a load, store, atomic or fence does to memory.
struct Access {
  Space space = Space::Generic;
  Scope scope = Scope::None;
  uint8_t bytes = 0;
  /// A bit for each byte that a widened load only fetches as filler. The rest
  /// of an aligned access is in the same sector, so these need not be valid.
  uint16_t unusedBytes = 0;
  bool reads = false;
  bool writes = false;
  bool acquires = false;
  bool releases = false;
  /// `red`: the thread never sees what it reads, so it acquires nothing.
  bool isBlind = false;
  /// `ld.global.nc`: nothing in the launch may write these bytes.
  bool nonCoherent = false;
  /// A call's argument or result, which may be partly undefined.
  bool mayBeUndefined = false;
};

using Register = uint32_t;
constexpr Register kZeroRegister = 0;
constexpr Register kSinkRegister = 1;
constexpr Register kCarryRegister = 2;
constexpr Register kNumFixedRegisters = 3;

constexpr uint32_t kTruePredicate = 0;
constexpr uint32_t kSinkPredicate = 1;
constexpr uint32_t kNumFixedPredicates = 2;

/// A predicate as an operand.
struct Condition {
  uint32_t predicate = kTruePredicate;
  /// All ones to negate it.
  LaneMask flip = 0;
};

struct Address {
  Register base = kZeroRegister;
  uint64_t offset = 0;
  /// The bits that the base register has.
  uint64_t mask = ~0ULL;
  /// Whether the base is a variable, and so the same in every lane.
  bool isUniform = false;
};

struct Instruction;
struct Warp;
using Handler = void (*)(Warp &, const Instruction &, LaneMask);

/// What the scheduler must do about an instruction.
enum class Flow : uint8_t {
  Next,
  /// Goes to the target that its first source selects.
  Branch,
  Exit,
  /// Waits for the lanes in its `members` operand, and then runs.
  WarpSync,
  /// Waits for the threads of the block that haven't exited.
  Barrier,
  /// Waits for every thread of the block, at this very instruction.
  AlignedBarrier,
  /// Counts its threads at the cluster's barrier, and goes on.
  ClusterArrive,
  /// Waits for the threads of the cluster that haven't exited to arrive.
  ClusterWait,
};

/// The `Mode::variant` of a barrier.
enum class BarrierReduction : uint8_t { None, Count, All, Any };

struct Instruction {
  Handler run = nullptr;
  Condition guard;
  /// Of the paths of a divergent warp, the one with the lowest rank runs.
  uint32_t rank = 0;
  Flow flow = Flow::Next;
  Mode mode;
  Access access;

  std::array<Register, 4> results = {kSinkRegister, kSinkRegister,
                                     kSinkRegister, kSinkRegister};
  std::array<Register, 4> sources = {};
  std::array<uint32_t, 2> predicateResults = {kSinkPredicate, kSinkPredicate};
  std::array<Condition, 2> conditions;
  Register members = kZeroRegister;
  Address address;
  /// A range of `Kernel::targets`.
  uint32_t firstTarget = 0;
  uint32_t numTargets = 0;
  uint32_t line = 0;
};

/// Where a register that no instruction writes gets its value.
struct Preset {
  enum Kind : uint8_t {
    Constant,
    /// `value` past the start of global variable number `index`.
    GlobalAddress,
    // For these four, `index` is the dimension.
    ThreadId,
    BlockSize,
    BlockId,
    GridSize,
    LaneId,
    WarpId,
    /// Bits 0, 1 and 2 of `index` take in lower, this and higher lanes.
    Lanes,
    DynamicSharedBytes,
  };
  Kind kind = Constant;
  uint32_t index = 0;
  uint64_t value = 0;

  auto operator<=>(const Preset &) const = default;
};

struct Variable {
  std::string name;
  Space space = Space::Global;
  uint64_t bytes = 0;
  uint64_t alignment = 1;
  /// What a `.ptr` parameter promises of its value.
  uint64_t pointeeAlignment = 1;
  /// An array without a size, which stands for dynamic shared memory.
  bool isUnsized = false;
  /// Its first bytes; the rest are zero.
  std::vector<std::byte> initialiser;
  /// In its space. A global variable has its index in `Module::globals`.
  uint64_t address = 0;
};

/// Shared variables lie this far apart, so that an overrun of one can't land
/// in the next.
constexpr unsigned kSharedSlotBits = 20;
constexpr uint32_t kMaxInstructions = 1 << 20;

struct Kernel {
  std::string name;
  std::vector<Variable> parameters;
  uint64_t parameterBytes = 0;
  std::optional<Dim3> maxThreads;
  std::optional<Dim3> requiredThreads;
  /// The neighbours along x that are resident together.
  uint32_t clusterSize = 1;

  /// It ends with an unguarded exit.
  std::vector<Instruction> code;
  /// Indices into `code`.
  std::vector<uint32_t> targets;
  std::vector<std::pair<Register, Preset>> presets;
  uint32_t numRegisters = kNumFixedRegisters;
  uint32_t numPredicates = kNumFixedPredicates;

  std::vector<Variable> shared;
  uint64_t sharedBytes = 0;
  /// Of each thread.
  uint64_t localBytes = 0;
};

struct Module {
  /// From `.target`, such as 90.
  unsigned target = 0;
  std::vector<Variable> globals;
  /// The image of the `.const` space.
  std::vector<std::byte> constants;
  std::vector<Kernel> kernels;
};

/// Accepts any text, and fails with the line of the first thing that is
/// malformed or that the simulator can't run.
Expected<Module> parseModule(std::string_view ptx);

/// Sets each instruction's `rank`, so that divergent lanes meet again where
/// their paths join, wherever the compiler laid the blocks out.
void rankInstructions(Kernel &kernel);

/// Adds to `Access::unusedBytes` the elements of vector loads that nothing
/// reads. LLVM 22 widens three loads to four, and before PTX 8.3 can't say so.
void markUnusedElements(Kernel &kernel);

} // namespace tile::ptxsim

#endif // TILE_PTXSIM_MODULE_H
