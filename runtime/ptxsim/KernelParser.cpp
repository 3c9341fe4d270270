//===- KernelParser.cpp - Scopes, labels, operands and calls --------------===//

#include "ptxsim/Decoder.h"
#include "ptxsim/Options.h"
#include "ptxsim/Parser.h"
#include "ptxsim/Text.h"

#include <algorithm>

namespace tile::ptxsim {

static constexpr size_t kMaxScopeDepth = 128;
static constexpr uint64_t kMaxLocalBytes = 512 << 10;
static constexpr size_t kMaxSharedVariables = 1 << (31 - kSharedSlotBits);
/// The label at the end of an expanded function, which no text can spell.
static constexpr std::string_view kReturnLabel = "<return>";

namespace {
/// What is declared between a pair of braces.
struct Braces {
  /// `%r<10>`, or a single register if `count` is absent.
  struct Registers {
    Type type;
    std::optional<uint64_t> count;
  };
  struct LabelUse {
    Token name;
    /// The element of `Kernel::targets` that waits for it.
    size_t target;
  };

  /// The outermost braces of a function hide the caller's names.
  bool isOutermost = false;
  std::unordered_map<std::string_view, Registers> declared;
  /// Only registers that are mentioned take room.
  std::unordered_map<std::string_view, Value> registers;
  std::unordered_map<std::string_view, uint32_t> labels;
  std::vector<LabelUse> labelUses;
  std::map<std::string, Variable, std::less<>> variables;
  std::map<std::string_view, std::vector<Token>> jumpTables;
};

class KernelParser {
public:
  KernelParser(TokenStream &tokens, ModuleScope &module, Kernel &kernel)
      : tokens(tokens), module(module), kernel(kernel), presets(kernel) {}
  void parse();

private:
  void parseBraces(Braces braces);
  void parseStatement();
  void parseDirective();
  void parsePragma(std::string_view text);
  void parseRegisters();
  void parseLabel(const Token &name);
  void parseInstruction(const Token &opcode, Condition guard);
  void parseBranch(const Token &opcode, Condition guard);
  void parseCall(const Token &opcode, Condition guard);
  std::vector<Variable> parseArguments();
  Operand parseOperand();
  Value parseValue();

  std::optional<Value> findRegister(Braces &braces, std::string_view name);
  Value resolve(std::string_view name);
  Value getAddress(const Variable &variable);
  uint64_t placeShared(Variable variable);
  void emit(Instruction instruction, Condition guard, uint32_t line);
  void emitBranch(std::span<const Token> labels, Register selector,
                  Condition guard, uint32_t line);

  TokenStream &tokens;
  ModuleScope &module;
  Kernel &kernel;
  PresetPool presets;
  std::vector<Braces> scopes;
  std::vector<const Function *> callStack;
  /// From a pragma, for the next instruction.
  uint16_t unusedBytes = 0;
  /// By the position of the declaration, as a function's shared variables are
  /// the same at every call.
  std::map<size_t, Variable> sharedDeclarations;
  std::map<const Variable *, uint64_t> moduleSharedAddresses;
};
} // namespace

void KernelParser::parse() {
  Braces outermost = {.isOutermost = true};
  for (const Variable &parameter : kernel.parameters)
    outermost.variables.emplace(parameter.name, parameter);
  parseBraces(std::move(outermost));
  emit({.flow = Flow::Exit}, {}, tokens.peek().line);
  if (tokens.getError())
    return;
  rankInstructions(kernel);
  markUnusedElements(kernel);
}

void KernelParser::parseBraces(Braces braces) {
  tokens.expect("{");
  if (scopes.size() == kMaxScopeDepth)
    return tokens.fail("braces and calls are nested too deeply");
  scopes.push_back(std::move(braces));
  while (!tokens.atEnd() && !tokens.at("}"))
    parseStatement();
  tokens.expect("}");

  Braces closed = std::move(scopes.back());
  scopes.pop_back();
  if (closed.isOutermost)
    closed.labels[kReturnLabel] = kernel.code.size();
  for (const Braces::LabelUse &use : closed.labelUses) {
    auto label = closed.labels.find(use.name.text);
    if (label != closed.labels.end())
      kernel.targets[use.target] = label->second;
    else if (!closed.isOutermost)
      scopes.back().labelUses.push_back(use);
    else
      tokens.failAt(use.name.line,
                    concat("unknown label '", use.name.text, "'"));
  }
}

void KernelParser::parseStatement() {
  if (tokens.at("{"))
    return parseBraces({});
  if (tokens.peek().kind == Token::Directive)
    return parseDirective();
  if (tokens.accept(";"))
    return;

  Condition guard;
  bool isGuarded = tokens.accept("@");
  if (isGuarded) {
    Value value = parseValue();
    if (value.kind != Value::Predicate)
      return tokens.fail("a guard must be a predicate");
    guard = {value.index, value.negated ? kAllLanes : 0};
  }
  Token word = tokens.peek();
  tokens.expect(Token::Word, "an instruction");
  if (!isGuarded && tokens.accept(":"))
    return parseLabel(word);

  std::string_view name = word.text;
  if (name.ends_with(".uni"))
    name.remove_suffix(4);
  if (name == "bra" || name == "brx.idx")
    parseBranch(word, guard);
  else if (name == "call")
    parseCall(word, guard);
  else if (name == "ret" && !callStack.empty())
    emitBranch(std::array{Token{Token::Word, word.line, kReturnLabel}},
               kZeroRegister, guard, word.line);
  else if (name == "ret" || word.text == "exit")
    emit({.flow = Flow::Exit}, guard, word.line);
  else
    parseInstruction(word, guard);
  tokens.expect(";");
}

void KernelParser::parseDirective() {
  if (tokens.accept(".loc"))
    return tokens.skipLine();

  std::optional<Variable> variable;
  if (tokens.accept(".reg")) {
    parseRegisters();
  } else if (tokens.accept(".pragma")) {
    do
      parsePragma(tokens.expect(Token::String, "a string"));
    while (tokens.accept(","));
  } else if (tokens.accept(".local") || tokens.accept(".param")) {
    variable = parseVariable(tokens, Space::Local);
    placeVariable(*variable, kernel.localBytes);
    if (kernel.localBytes > kMaxLocalBytes)
      tokens.fail(concat("local variables take ", kernel.localBytes,
                         " bytes; the limit is ", kMaxLocalBytes));
  } else if (tokens.accept(".shared")) {
    size_t position = tokens.getPosition();
    auto [entry, isNew] = sharedDeclarations.emplace(
        position, parseVariable(tokens, Space::Shared));
    if (isNew)
      entry->second.address = placeShared(entry->second);
    variable = entry->second;
  } else {
    tokens.failExpected("an instruction or a declaration");
  }
  if (variable &&
      !scopes.back().variables.emplace(variable->name, *variable).second)
    tokens.fail(concat("'", variable->name, "' is declared twice"));
  tokens.expect(";");
}

/// All but one are hints to ptxas that change no meaning.
void KernelParser::parsePragma(std::string_view text) {
  constexpr std::string_view kPrefix = "\"used_bytes_mask ";
  if (!text.starts_with(kPrefix))
    return;
  TokenStream mask(
      text.substr(kPrefix.size(), text.size() - kPrefix.size() - 1));
  unusedBytes = ~mask.expectInteger(UINT32_MAX);
  if (mask.getError())
    tokens.fail(concat("malformed pragma ", text));
}

void KernelParser::parseRegisters() {
  std::string_view text = tokens.expect(Token::Directive, "a type");
  std::optional<Type> type = parseType(text.substr(!text.empty()));
  if (!type)
    return tokens.fail(concat("unknown register type '", text, "'"));
  do {
    std::string_view name = tokens.expect(Token::Word, "a register's name");
    Braces::Registers registers = {*type};
    if (tokens.accept("<")) {
      registers.count = tokens.expectInteger(UINT32_MAX);
      tokens.expect(">");
    }
    if (!scopes.back().declared.emplace(name, registers).second)
      tokens.fail(concat("'", name, "' is declared twice"));
  } while (tokens.accept(","));
}

void KernelParser::parseLabel(const Token &name) {
  if (!tokens.accept(".branchtargets")) {
    if (!scopes.back().labels.emplace(name.text, kernel.code.size()).second)
      tokens.fail(concat("label '", name.text, "' is defined twice"));
    return;
  }
  std::vector<Token> &table = scopes.back().jumpTables[name.text];
  do {
    table.push_back(tokens.peek());
    tokens.expect(Token::Word, "a label");
  } while (tokens.accept(","));
  tokens.expect(";");
}

void KernelParser::parseInstruction(const Token &opcode, Condition guard) {
  std::vector<Operand> operands;
  if (!tokens.at(";")) {
    do
      operands.push_back(parseOperand());
    while (tokens.accept(","));
  }
  if (tokens.getError())
    return;
  auto instruction =
      Decoder(opcode.text, operands, presets, module.target, !callStack.empty())
          .decode();
  if (instruction)
    emit(*instruction, guard, opcode.line);
  else
    tokens.failAt(opcode.line, instruction.error());
}

void KernelParser::parseBranch(const Token &opcode, Condition guard) {
  if (opcode.text.starts_with("bra")) {
    Token label = tokens.peek();
    tokens.expect(Token::Word, "a label");
    return emitBranch({&label, 1}, kZeroRegister, guard, opcode.line);
  }
  Value selector = parseValue();
  if (selector.kind != Value::Data || selector.bits != 32)
    return tokens.fail("a branch index must be a 32-bit register");
  tokens.expect(",");
  std::string_view name = tokens.expect(Token::Word, "a list of targets");
  for (auto braces = scopes.rbegin(); braces != scopes.rend(); ++braces) {
    auto table = braces->jumpTables.find(name);
    if (table != braces->jumpTables.end())
      return emitBranch(table->second, selector.index, guard, opcode.line);
    if (braces->isOutermost)
      break;
  }
  tokens.fail(concat("unknown list of targets '", name, "'"));
}

std::vector<Variable> KernelParser::parseArguments() {
  std::vector<Variable> arguments;
  tokens.expect("(");
  while (!tokens.atEnd() && !tokens.at(")")) {
    if (!arguments.empty())
      tokens.expect(",");
    Value value = resolve(tokens.expect(Token::Word, "an argument"));
    if (value.kind != Value::Symbol || value.space != Space::Local)
      tokens.fail("a call's arguments must be .param variables");
    arguments.push_back({.space = Space::Local, .address = value.preset.value});
  }
  tokens.expect(")");
  return arguments;
}

void KernelParser::parseCall(const Token &opcode, Condition guard) {
  std::vector<Variable> results, arguments;
  if (tokens.at("(")) {
    results = parseArguments();
    tokens.expect(",");
  }
  std::string_view name = tokens.expect(Token::Word, "a function");
  if (tokens.accept(","))
    arguments = parseArguments();

  auto found = module.functions.find(name);
  if (found == module.functions.end() || !found->second.body)
    return tokens.fail(concat("'", name, "' is not defined in this module"));
  const Function &callee = found->second;
  if (std::ranges::count(callStack, &callee))
    return tokens.fail(concat("'", name, "' is recursive"));
  if (results.size() != callee.results.size() ||
      arguments.size() != callee.parameters.size())
    return tokens.fail(concat("the call doesn't match '", name, "'"));

  // The callee's parameters are other names for the caller's variables.
  Braces body = {.isOutermost = true};
  for (size_t i = 0; i < results.size(); ++i)
    body.variables.emplace(callee.results[i].name, results[i]);
  for (size_t i = 0; i < arguments.size(); ++i)
    body.variables.emplace(callee.parameters[i].name, arguments[i]);

  // The call itself becomes a jump over the body, for lanes whose guard fails.
  auto skip = static_cast<uint32_t>(kernel.targets.size());
  kernel.targets.push_back(0);
  emit({.flow = Flow::Branch, .firstTarget = skip, .numTargets = 1},
       {guard.predicate, ~guard.flip}, opcode.line);

  size_t resume = tokens.getPosition();
  tokens.setPosition(*callee.body);
  callStack.push_back(&callee);
  parseBraces(std::move(body));
  callStack.pop_back();
  module.expansionBudget -=
      static_cast<int64_t>(tokens.getPosition() - *callee.body);
  tokens.setPosition(resume);
  if (module.expansionBudget < 0)
    tokens.fail("calls expand to too much code");
  kernel.targets[skip] = kernel.code.size();
}

Operand KernelParser::parseOperand() {
  Operand operand;
  auto append = [&] { operand.values[operand.size++] = parseValue(); };
  auto parseOffset = [&]() -> uint64_t {
    if (tokens.accept("+") || tokens.at("-"))
      return tokens.expectInteger(UINT64_MAX);
    return 0;
  };
  if (tokens.accept("{")) {
    operand.form = Operand::Vector;
    do
      append();
    while (operand.size < operand.values.size() && tokens.accept(","));
    tokens.expect("}");
  } else if (tokens.accept("[")) {
    operand.form = Operand::Memory;
    append();
    operand.offset = parseOffset();
    tokens.expect("]");
  } else {
    append();
    if (operand.values[0].kind == Value::Symbol) {
      operand.values[0].preset.value += parseOffset();
    } else if (tokens.accept("|")) {
      operand.form = Operand::Pair;
      append();
    }
  }
  return operand;
}

Value KernelParser::parseValue() {
  if (tokens.at("-") || tokens.peek().kind == Token::Number)
    return {.kind = Value::Number, .literal = tokens.expectLiteral()};
  bool negated = tokens.accept("!");
  Value value = resolve(tokens.expect(Token::Word, "an operand"));
  if (negated && value.kind != Value::Predicate)
    tokens.fail("only a predicate can be negated");
  value.negated = negated;
  return value;
}

std::optional<Value> KernelParser::findRegister(Braces &braces,
                                                std::string_view name) {
  if (auto known = braces.registers.find(name); known != braces.registers.end())
    return known->second;

  auto found = braces.declared.find(name);
  if (found == braces.declared.end() || found->second.count) {
    size_t stem = name.find_last_not_of("0123456789") + 1;
    found = braces.declared.find(name.substr(0, stem));
    uint64_t number = UINT64_MAX;
    std::from_chars(name.data() + stem, name.data() + name.size(), number);
    if (found == braces.declared.end() ||
        number >= found->second.count.value_or(0))
      return std::nullopt;
  }
  Type type = found->second.type;
  return braces.registers[name] =
             type.kind == Type::Predicate
                 ? Value{Value::Predicate, kernel.numPredicates++}
                 : Value{Value::Data, kernel.numRegisters++, type.getWidth()};
}

Value KernelParser::resolve(std::string_view name) {
  if (name == "_")
    return {};
  for (auto braces = scopes.rbegin(); braces != scopes.rend(); ++braces) {
    if (std::optional<Value> value = findRegister(*braces, name))
      return *value;
    if (auto found = braces->variables.find(name);
        found != braces->variables.end())
      return getAddress(found->second);
    if (braces->isOutermost)
      break;
  }
  if (std::optional<Preset> special = findSpecialRegister(name))
    return {.kind = Value::Special, .preset = *special};

  auto found = module.variables.find(std::string(name));
  if (found == module.variables.end()) {
    tokens.fail(concat("unknown name '", name, "'"));
    return {};
  }
  const Variable &variable = found->second;
  Value value = getAddress(variable);
  if (variable.space == Space::Shared) {
    // A kernel only pays for the module's shared variables that it uses.
    auto [entry, isNew] = moduleSharedAddresses.try_emplace(&variable);
    if (isNew)
      entry->second = placeShared(variable);
    value.preset.value = entry->second;
  }
  return value;
}

Value KernelParser::getAddress(const Variable &variable) {
  Preset preset = {Preset::Constant, 0, variable.address};
  if (variable.space == Space::Global)
    preset = {Preset::GlobalAddress, static_cast<uint32_t>(variable.address)};
  return {.kind = Value::Symbol, .preset = preset, .space = variable.space};
}

uint64_t KernelParser::placeShared(Variable variable) {
  if (variable.isUnsized) {
    auto dynamic = std::ranges::find(kernel.shared, true, &Variable::isUnsized);
    if (dynamic != kernel.shared.end())
      return dynamic->address;
    variable.alignment = std::max<uint64_t>(variable.alignment, 16);
  } else {
    placeVariable(variable, kernel.sharedBytes);
  }
  if (kernel.sharedBytes > kDefaultSharedBytes)
    tokens.fail(concat("shared variables take ", kernel.sharedBytes,
                       " bytes; the limit is ", kDefaultSharedBytes));
  if (kernel.shared.size() == kMaxSharedVariables)
    tokens.fail("too many shared variables");
  // In the middle of its slot, and no better aligned than it asks to be.
  variable.address = (kernel.shared.size() << kSharedSlotBits) +
                     (1 << (kSharedSlotBits - 1)) + variable.alignment;
  kernel.shared.push_back(variable);
  return variable.address;
}

void KernelParser::emit(Instruction instruction, Condition guard,
                        uint32_t line) {
  if (kernel.code.size() == kMaxInstructions ||
      kernel.targets.size() > kMaxInstructions)
    return tokens.fail(concat("'", kernel.name, "' is too long"));
  if (instruction.access.reads && !instruction.access.writes)
    instruction.access.unusedBytes = unusedBytes;
  unusedBytes = 0;
  instruction.guard = guard;
  instruction.line = line;
  kernel.code.push_back(instruction);
}

void KernelParser::emitBranch(std::span<const Token> labels, Register selector,
                              Condition guard, uint32_t line) {
  Instruction branch = {.flow = Flow::Branch, .sources = {selector}};
  branch.firstTarget = kernel.targets.size();
  branch.numTargets = labels.size();
  for (const Token &label : labels) {
    scopes.back().labelUses.push_back({label, kernel.targets.size()});
    kernel.targets.push_back(0);
  }
  emit(branch, guard, line);
}

void parseKernelBody(TokenStream &tokens, ModuleScope &scope, Kernel &kernel) {
  KernelParser(tokens, scope, kernel).parse();
}

} // namespace tile::ptxsim
