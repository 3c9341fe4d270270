//===- Decoder.cpp - From one statement to an Instruction -----------------===//

#include "ptxsim/Decoder.h"

#include "ptxsim/Text.h"

#include <algorithm>
#include <unordered_map>

namespace tile::ptxsim {

Register PresetPool::get(const Preset &preset) {
  auto [entry, isNew] = registers.try_emplace(preset, kernel.numRegisters);
  if (isNew)
    kernel.presets.emplace_back(kernel.numRegisters++, preset);
  return entry->second;
}

/// Removes the text up to `separator` from `text`, and returns it.
static std::string_view takeUntil(std::string_view &text, char separator) {
  std::string_view head = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(head.size() + 1, text.size()));
  return head;
}

static std::optional<unsigned> findWord(std::string_view choices,
                                        std::string_view word) {
  for (unsigned i = 0; !choices.empty(); ++i)
    if (takeUntil(choices, ' ') == word)
      return i;
  return std::nullopt;
}

using OpcodeMap = std::unordered_map<std::string_view, void (*)(Decoder &)>;

/// Of two opcodes with one name, it keeps the first.
static OpcodeMap index(std::initializer_list<std::span<const Opcode>> lists) {
  OpcodeMap map;
  for (std::span<const Opcode> list : lists)
    for (const Opcode &opcode : list)
      map.emplace(opcode.name, opcode.decode);
  return map;
}

Decoder::Decoder(std::string_view text, std::span<const Operand> operands,
                 PresetPool &presets, unsigned target, bool inFunction)
    : text(text), operands(operands), presets(presets), target(target),
      inFunction(inFunction) {
  opcode = takeUntil(text, '.');
  while (!text.empty())
    modifiers.push_back(takeUntil(text, '.'));
}

tl::expected<Instruction, std::string> Decoder::decode() {
  static const OpcodeMap floats = index({getFloatOpcodes()});
  static const OpcodeMap all =
      index({getIntegerOpcodes(), getBitOpcodes(), getFloatOpcodes(),
             getCompareOpcodes(), getMoveOpcodes(), getMemoryOpcodes(),
             getSyncOpcodes()});
  const OpcodeMap &map =
      floats.contains(opcode) && peekType().isFloat() ? floats : all;
  auto found = map.find(opcode);
  if (found == map.end())
    return tl::unexpected(concat("unknown instruction '", text, "'"));

  found->second(*this);
  if (!modifiers.empty())
    fail(concat("unknown or misplaced modifier '.", modifiers.front(), "'"));
  if (hasOperand())
    fail(
        concat("expected ", nextOperand, " operands, found ", operands.size()));
  if (!error.empty())
    return tl::unexpected(concat("'", text, "': ", error));
  return instruction;
}

void Decoder::fail(const std::string &message) {
  if (error.empty())
    error = message;
}

bool Decoder::accept(std::string_view modifier) {
  return acceptOneOf(modifier).has_value();
}

std::optional<unsigned> Decoder::acceptOneOf(std::string_view choices) {
  for (auto it = modifiers.begin(); it != modifiers.end(); ++it) {
    if (std::optional<unsigned> position = findWord(choices, *it)) {
      modifiers.erase(it);
      return position;
    }
  }
  return std::nullopt;
}

unsigned Decoder::expectOneOf(std::string_view choices) {
  std::optional<unsigned> position = acceptOneOf(choices);
  if (!position)
    fail(concat("expected a modifier among: ", choices));
  return position.value_or(0);
}

Type Decoder::expectType(std::string_view choices) {
  for (auto it = modifiers.begin(); it != modifiers.end(); ++it) {
    std::optional<Type> type = parseType(*it);
    if (!type)
      continue;
    if (!findWord(choices, *it))
      break;
    modifiers.erase(it);
    return *type;
  }
  fail(concat("expected a type among: ", choices));
  return kB32;
}

Type Decoder::peekType() const {
  for (auto it = modifiers.rbegin(); it != modifiers.rend(); ++it)
    if (std::optional<Type> type = parseType(*it))
      return *type;
  return kB32;
}

void Decoder::requireTarget(unsigned least) {
  if (target < least)
    fail(concat("needs sm_", least, ", but the target is sm_", target));
}

static const Operand kNoOperand;

const Operand &Decoder::peekOperand() const {
  return hasOperand() ? operands[nextOperand] : kNoOperand;
}

const Operand &Decoder::takeOperand(Operand::Form form) {
  static constexpr std::array kForms = {"a single value", "a list in braces",
                                        "a pair", "an address"};
  if (!hasOperand()) {
    fail("too few operands");
    return kNoOperand;
  }
  const Operand &operand = operands[nextOperand++];
  if (operand.form != form)
    fail(concat("operand ", nextOperand, " must be ", kForms[form]));
  return operand;
}

void Decoder::checkWidth(const Value &value, Type type, Fit fit) {
  if (fit == Fit::Exact ? value.bits != type.getWidth()
                        : value.bits < type.getWidth())
    fail(concat("operand ", nextOperand, " has ", value.bits,
                " bits, expected ", type.getWidth()));
}

Register Decoder::toResult(const Value &value, Type type, Fit fit) {
  if (value.kind == Value::Data) {
    checkWidth(value, type, fit);
    return value.index;
  }
  if (value.kind != Value::Sink)
    fail(concat("operand ", nextOperand, " must be a data register"));
  return kSinkRegister;
}

Register Decoder::toSource(const Value &value, Type type, Fit fit) {
  switch (value.kind) {
  case Value::Data:
    checkWidth(value, type, fit);
    return value.index;
  case Value::Special:
  case Value::Symbol:
    return presets.get(value.preset);
  case Value::Number:
    if (std::optional<uint64_t> bits = value.literal.convertTo(type))
      return presets.get({Preset::Constant, 0, *bits});
    break;
  case Value::Predicate:
  case Value::Sink:
    break;
  }
  fail(concat("operand ", nextOperand, " doesn't have the instruction's type"));
  return kZeroRegister;
}

uint32_t Decoder::toPredicateResult(const Value &value) {
  if (value.kind == Value::Predicate && !value.negated)
    return value.index;
  if (value.kind != Value::Sink)
    fail(concat("operand ", nextOperand, " must be a predicate"));
  return kSinkPredicate;
}

void Decoder::result(Type type, Fit fit) {
  instruction.results[numResults++] = toResult(takeScalar(), type, fit);
}

void Decoder::source(Type type, Fit fit) {
  instruction.sources[numSources++] = toSource(takeScalar(), type, fit);
}

void Decoder::condition() {
  const Value &value = takeScalar();
  Condition &condition = instruction.conditions[numConditions++];
  if (value.kind == Value::Predicate)
    condition = {value.index, value.negated ? kAllLanes : 0};
  else if (value.kind == Value::Number)
    condition = {kTruePredicate, value.literal.bits ? 0 : kAllLanes};
  else
    fail(concat("operand ", nextOperand, " must be a predicate"));
}

void Decoder::predicateResult(bool allowPair) {
  bool isPair = allowPair && peekOperand().form == Operand::Pair;
  const Operand &operand =
      takeOperand(isPair ? Operand::Pair : Operand::Scalar);
  for (size_t i = 0; i < instruction.predicateResults.size(); ++i)
    instruction.predicateResults[i] = toPredicateResult(operand.values[i]);
}

void Decoder::uniformOperands(unsigned numSources) {
  result(mode.type);
  for (unsigned i = 0; i < numSources; ++i)
    source(mode.type);
}

void Decoder::members() {
  instruction.flow = Flow::WarpSync;
  instruction.members = toSource(takeScalar(), kB32);
}

std::optional<Space> Decoder::address() {
  const Operand &operand = takeOperand(Operand::Memory);
  const Value &base = operand.values[0];
  instruction.address = {toSource(base, kB32, Fit::OrWider), operand.offset};
  if (base.kind == Value::Data && base.bits == 32)
    instruction.address.mask = kB32.getMask();
  instruction.address.isUniform = base.kind == Value::Symbol;
  return base.kind == Value::Symbol ? std::optional(base.space) : std::nullopt;
}

} // namespace tile::ptxsim
