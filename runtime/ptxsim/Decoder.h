//===- Decoder.h - From one statement to an Instruction ---------*- C++ -*-===//
//
// Each family of instructions keeps its syntax next to its meaning, in one of
// the *Ops.cpp files. A decode function takes the modifiers and operands that
// it understands, and whatever is left over makes the statement an error. So
// nothing is ever run with a modifier ignored.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_PTXSIM_DECODER_H
#define TILE_PTXSIM_DECODER_H

#include "ptxsim/Lexer.h"

#include <map>
#include <span>

namespace tile::ptxsim {

/// A name or a number, resolved.
struct Value {
  enum Kind : uint8_t { Data, Predicate, Number, Special, Symbol, Sink };
  Kind kind = Sink;
  /// Of a data register or a predicate.
  uint32_t index = 0;
  unsigned bits = 0;
  bool negated = false;
  Literal literal;
  /// A special register, or a symbol's address in its `space`.
  Preset preset;
  Space space = Space::Generic;
};

struct Operand {
  /// `a`, `{a, b}`, `a|b` or `[a+offset]`.
  enum Form : uint8_t { Scalar, Vector, Pair, Memory };
  Form form = Scalar;
  unsigned size = 0;
  std::array<Value, 4> values;
  uint64_t offset = 0;
};

/// Gives each distinct preset of a kernel one register.
class PresetPool {
public:
  explicit PresetPool(Kernel &kernel) : kernel(kernel) {}
  Register get(const Preset &preset);

private:
  Kernel &kernel;
  std::map<Preset, Register> registers;
};

/// Lists of choices are words with spaces between them, as in "rn rz rm rp".
/// After an error every method returns something harmless.
class Decoder {
public:
  /// Whether a register may be wider than the type, as for ld, st and cvt.
  enum class Fit { Exact, OrWider };

  Decoder(std::string_view text, std::span<const Operand> operands,
          PresetPool &presets, unsigned target, bool inFunction);

  /// Fails with a message that has no line.
  tl::expected<Instruction, std::string> decode();

  std::string_view getOpcode() const { return opcode; }
  bool isInFunction() const { return inFunction; }

  bool accept(std::string_view modifier);
  /// The position in `choices` of the modifier taken.
  std::optional<unsigned> acceptOneOf(std::string_view choices);
  unsigned expectOneOf(std::string_view choices);
  /// Takes the first type that is left.
  Type expectType(std::string_view choices);
  /// The last type, which tells apart families that share an opcode.
  Type peekType() const;
  void requireTarget(unsigned least);

  /// The next operand, or an empty one.
  const Operand &peekOperand() const;
  bool hasOperand() const { return nextOperand < operands.size(); }
  const Operand &takeOperand(Operand::Form form);

  Register toResult(const Value &value, Type type, Fit fit = Fit::Exact);
  Register toSource(const Value &value, Type type, Fit fit = Fit::Exact);
  uint32_t toPredicateResult(const Value &value);

  // Each of these takes the next operand, and appends it to the instruction's
  // operands of that kind.
  void result(Type type, Fit fit = Fit::Exact);
  void source(Type type, Fit fit = Fit::Exact);
  void condition();
  /// Takes `p`, or also `p|q` if `allowPair`.
  void predicateResult(bool allowPair = false);
  /// Takes a result and `numSources` sources, all of the instruction's type.
  void uniformOperands(unsigned numSources);
  void members();
  /// Takes `[...]`, and returns the space of the variable that it names.
  std::optional<Space> address();

  void fail(const std::string &message);

  Instruction instruction;
  Mode &mode = instruction.mode;

private:
  const Value &takeScalar() { return takeOperand(Operand::Scalar).values[0]; }
  void checkWidth(const Value &value, Type type, Fit fit);

  std::string_view text;
  std::string_view opcode;
  std::vector<std::string_view> modifiers;
  std::span<const Operand> operands;
  PresetPool &presets;
  unsigned target;
  bool inFunction;
  size_t nextOperand = 0;
  unsigned numResults = 0;
  unsigned numSources = 0;
  unsigned numConditions = 0;
  std::string error;
};

struct Opcode {
  std::string_view name;
  void (*decode)(Decoder &);
};

std::span<const Opcode> getIntegerOpcodes();
std::span<const Opcode> getBitOpcodes();
/// Those that share a name with an integer opcode apply to float types.
std::span<const Opcode> getFloatOpcodes();
std::span<const Opcode> getCompareOpcodes();
std::span<const Opcode> getMoveOpcodes();
std::span<const Opcode> getMemoryOpcodes();
std::span<const Opcode> getSyncOpcodes();

} // namespace tile::ptxsim

#endif // TILE_PTXSIM_DECODER_H
