//===- ModuleParser.cpp - Directives, variables and signatures ------------===//

#include "core/FloatEnvironment.h"
#include "ptxsim/Options.h"
#include "ptxsim/Parser.h"
#include "ptxsim/Text.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace tile::ptxsim {

static constexpr uint64_t kMaxVariableBytes = 1 << 26;
static constexpr uint64_t kMaxConstantBytes = 64 << 10;
static constexpr uint64_t kMaxParameterBytes = 32764;

std::optional<Type> parseType(std::string_view name) {
  static const std::unordered_map<std::string_view, Type> types = {
      {"b8", {Type::Bits, 8}},
      {"b16", {Type::Bits, 16}},
      {"b32", {Type::Bits, 32}},
      {"b64", {Type::Bits, 64}},
      {"u8", {Type::Unsigned, 8}},
      {"u16", {Type::Unsigned, 16}},
      {"u32", {Type::Unsigned, 32}},
      {"u64", {Type::Unsigned, 64}},
      {"s8", {Type::Signed, 8}},
      {"s16", {Type::Signed, 16}},
      {"s32", {Type::Signed, 32}},
      {"s64", {Type::Signed, 64}},
      {"f16", {Type::Float, 16}},
      {"f32", {Type::Float, 32}},
      {"f64", {Type::Float, 64}},
      {"bf16", {Type::BFloat, 16}},
      {"u16x2", {Type::Unsigned, 16, true}},
      {"s16x2", {Type::Signed, 16, true}},
      {"f16x2", {Type::Float, 16, true}},
      {"bf16x2", {Type::BFloat, 16, true}},
      {"pred", {Type::Predicate, 1}},
  };
  auto found = types.find(name);
  return found == types.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Preset> findSpecialRegister(std::string_view name) {
  static const std::unordered_map<std::string_view, Preset> registers = {
      {"%tid.x", {Preset::ThreadId, 0}},
      {"%tid.y", {Preset::ThreadId, 1}},
      {"%tid.z", {Preset::ThreadId, 2}},
      {"%ntid.x", {Preset::BlockSize, 0}},
      {"%ntid.y", {Preset::BlockSize, 1}},
      {"%ntid.z", {Preset::BlockSize, 2}},
      {"%ctaid.x", {Preset::BlockId, 0}},
      {"%ctaid.y", {Preset::BlockId, 1}},
      {"%ctaid.z", {Preset::BlockId, 2}},
      {"%nctaid.x", {Preset::GridSize, 0}},
      {"%nctaid.y", {Preset::GridSize, 1}},
      {"%nctaid.z", {Preset::GridSize, 2}},
      {"%laneid", {Preset::LaneId}},
      {"%warpid", {Preset::WarpId}},
      {"%lanemask_lt", {Preset::Lanes, 0b001}},
      {"%lanemask_le", {Preset::Lanes, 0b011}},
      {"%lanemask_eq", {Preset::Lanes, 0b010}},
      {"%lanemask_ge", {Preset::Lanes, 0b110}},
      {"%lanemask_gt", {Preset::Lanes, 0b100}},
      {"%dynamic_smem_size", {Preset::DynamicSharedBytes}},
      {"WARP_SZ", {Preset::Constant, 0, kWarpSize}},
  };
  auto found = registers.find(name);
  return found == registers.end() ? std::nullopt : std::optional(found->second);
}

static uint64_t parseAlignment(TokenStream &tokens) {
  uint64_t alignment = tokens.expectInteger(1 << 16);
  if (std::has_single_bit(alignment))
    return alignment;
  tokens.fail(concat("alignment ", alignment, " is not a power of two"));
  return 1;
}

static std::vector<std::byte> parseInitialiser(TokenStream &tokens, Type type) {
  std::vector<std::byte> bytes;
  bool isList = tokens.accept("{");
  do {
    std::optional<uint64_t> bits = tokens.expectLiteral().convertTo(type);
    if (!bits)
      tokens.fail("the initialiser doesn't have the variable's type");
    for (unsigned shift = 0; shift < type.getWidth(); shift += 8)
      bytes.push_back(static_cast<std::byte>(bits.value_or(0) >> shift));
  } while (isList && tokens.accept(","));
  if (isList)
    tokens.expect("}");
  return bytes;
}

Variable parseVariable(TokenStream &tokens, Space space) {
  Variable variable;
  variable.space = space;
  uint64_t alignment = tokens.accept(".align") ? parseAlignment(tokens) : 0;
  uint64_t count = tokens.accept(".v2") ? 2 : tokens.accept(".v4") ? 4 : 1;
  std::optional<Type> type;
  if (tokens.peek().kind == Token::Directive)
    type = parseType(tokens.peek().text.substr(1));
  if (!type || type->kind == Type::Predicate) {
    tokens.failExpected("a variable's type");
    return variable;
  }
  tokens.take();
  variable.bytes = count * type->getWidth() / 8;
  variable.alignment = alignment ? alignment : variable.bytes;

  if (tokens.accept(".ptr")) {
    for (const char *pointee : {".global", ".shared", ".const", ".local"})
      tokens.accept(pointee);
    variable.pointeeAlignment =
        tokens.accept(".align") ? parseAlignment(tokens) : 4;
  }
  variable.name = tokens.expect(Token::Word, "a variable's name");
  while (tokens.accept("[")) {
    if (tokens.at("]"))
      variable.isUnsized = true;
    else
      variable.bytes *= tokens.expectInteger(
          kMaxVariableBytes / std::max<uint64_t>(variable.bytes, 1));
    tokens.expect("]");
  }

  if ((space == Space::Global || space == Space::Const) && tokens.accept("=")) {
    variable.initialiser = parseInitialiser(tokens, *type);
    if (std::exchange(variable.isUnsized, false))
      variable.bytes = variable.initialiser.size();
    if (variable.initialiser.size() > variable.bytes)
      tokens.fail(concat("too many initialisers for '", variable.name, "'"));
  }
  if (variable.isUnsized && space != Space::Shared)
    tokens.fail(concat("'", variable.name, "' has no size"));
  return variable;
}

void placeVariable(Variable &variable, uint64_t &size) {
  variable.address = (size + variable.alignment - 1) & -variable.alignment;
  size = variable.address + variable.bytes;
}

namespace {
class ModuleParser {
public:
  explicit ModuleParser(std::string_view ptx) : tokens(ptx) {}
  Expected<Module> parse();

private:
  void parseHeader();
  void parseDeclaration();
  void parseModuleVariable(Space space);
  std::vector<Variable> parseParameters();
  Dim3 parseDimensions();
  void parseEntry();
  void parseFunction();

  TokenStream tokens;
  ModuleScope scope;
  Module module;
  /// The position of each kernel's opening brace.
  std::vector<size_t> bodies;
};
} // namespace

Expected<Module> ModuleParser::parse() {
  parseHeader();
  while (!tokens.atEnd())
    parseDeclaration();
  // Bodies come last, as a kernel may call a function that is defined later.
  for (size_t i = 0; i < bodies.size() && !tokens.getError(); ++i) {
    tokens.setPosition(bodies[i]);
    parseKernelBody(tokens, scope, module.kernels[i]);
  }
  if (tokens.getError())
    return tl::unexpected(*tokens.getError());
  return std::move(module);
}

void ModuleParser::parseHeader() {
  tokens.expect(".version");
  tokens.expect(Token::Number, "a version");
  tokens.expect(".target");
  std::string_view target = tokens.expect(Token::Word, "a target");
  if (target.starts_with("sm_"))
    std::from_chars(target.data() + 3, target.data() + target.size(),
                    module.target);
  if (!module.target)
    tokens.fail(concat("unknown target '", target, "'"));
  scope.target = module.target;
  if (tokens.accept(","))
    tokens.expect("debug");
  tokens.expect(".address_size");
  tokens.expect("64");
}

void ModuleParser::parseDeclaration() {
  for (const char *linkage : {".visible", ".extern", ".weak", ".common"})
    tokens.accept(linkage);
  if (tokens.accept(".entry")) {
    parseEntry();
  } else if (tokens.accept(".func")) {
    parseFunction();
  } else if (tokens.accept(".global")) {
    parseModuleVariable(Space::Global);
  } else if (tokens.accept(".const")) {
    parseModuleVariable(Space::Const);
  } else if (tokens.accept(".shared")) {
    parseModuleVariable(Space::Shared);
  } else if (tokens.accept(".file") || tokens.accept(".pragma")) {
    tokens.skipLine();
  } else if (tokens.accept(".section")) {
    tokens.take();
    tokens.skipBraces();
  } else {
    tokens.failExpected("a kernel, a function or a variable");
  }
}

void ModuleParser::parseModuleVariable(Space space) {
  Variable variable = parseVariable(tokens, space);
  tokens.expect(";");
  if (tokens.getError())
    return;
  if (space == Space::Global) {
    variable.address = module.globals.size();
    module.globals.push_back(variable);
  } else if (space == Space::Const) {
    uint64_t size = module.constants.size();
    placeVariable(variable, size);
    if (size > kMaxConstantBytes)
      return tokens.fail(concat("constants take ", size,
                                " bytes; the limit is ", kMaxConstantBytes));
    module.constants.resize(size);
    std::ranges::copy(variable.initialiser,
                      module.constants.data() + variable.address);
  }
  if (!scope.variables.emplace(variable.name, variable).second)
    tokens.fail(concat("'", variable.name, "' is declared twice"));
}

std::vector<Variable> ModuleParser::parseParameters() {
  std::vector<Variable> parameters;
  if (!tokens.accept("(") || tokens.accept(")"))
    return parameters;
  do {
    tokens.expect(".param");
    parameters.push_back(parseVariable(tokens, Space::Param));
  } while (tokens.accept(","));
  tokens.expect(")");
  return parameters;
}

Dim3 ModuleParser::parseDimensions() {
  Dim3 dimensions = {1, 1, 1};
  size_t i = 0;
  do
    dimensions[i++] = tokens.expectInteger(1 << 16);
  while (i < dimensions.size() && tokens.accept(","));
  return dimensions;
}

void ModuleParser::parseEntry() {
  Kernel kernel;
  kernel.name = tokens.expect(Token::Word, "a kernel's name");
  if (std::ranges::count(module.kernels, kernel.name, &Kernel::name))
    tokens.fail(concat("'", kernel.name, "' is defined twice"));
  kernel.parameters = parseParameters();
  for (Variable &parameter : kernel.parameters)
    placeVariable(parameter, kernel.parameterBytes);
  if (kernel.parameterBytes > kMaxParameterBytes)
    tokens.fail(concat("parameters take ", kernel.parameterBytes,
                       " bytes; the limit is ", kMaxParameterBytes));

  bool isExplicit = false;
  while (tokens.peek().kind == Token::Directive) {
    if (tokens.accept(".maxntid")) {
      kernel.maxThreads = parseDimensions();
    } else if (tokens.accept(".reqntid")) {
      kernel.requiredThreads = parseDimensions();
    } else if (module.target >= 90 && tokens.accept(".reqnctapercluster")) {
      auto [x, y, z] = parseDimensions();
      if (x == 0 || x > kMaxClusterSize || y != 1 || z != 1)
        tokens.fail(concat("expected a cluster of up to ", kMaxClusterSize,
                           " blocks along x"));
      kernel.clusterSize = x;
    } else if (module.target >= 90 && tokens.accept(".explicitcluster")) {
      isExplicit = true;
    } else if (tokens.accept(".minnctapersm") || tokens.accept(".maxnreg")) {
      tokens.expectLiteral();
    } else if (tokens.accept(".pragma")) {
      tokens.expect(Token::String, "a string");
      tokens.expect(";");
    } else {
      tokens.failExpected("a kernel's body");
    }
  }
  if (isExplicit && kernel.clusterSize == 1)
    tokens.fail("clusters that are sized at launch are not supported");
  bodies.push_back(tokens.getPosition());
  tokens.skipBraces();
  module.kernels.push_back(std::move(kernel));
}

void ModuleParser::parseFunction() {
  Function function;
  function.results = parseParameters();
  std::string_view name = tokens.expect(Token::Word, "a function's name");
  function.parameters = parseParameters();
  tokens.accept(".noreturn");
  if (tokens.accept(";")) {
    scope.functions.emplace(name, std::move(function));
    return;
  }
  if (scope.functions[name].body)
    tokens.fail(concat("'", name, "' is defined twice"));
  function.body = tokens.getPosition();
  tokens.skipBraces();
  scope.functions[name] = std::move(function);
}

Expected<Module> parseModule(std::string_view ptx) {
  try {
    runtime::DefaultFloatEnvironment environment;
    return ModuleParser(ptx).parse();
  } catch (const std::bad_alloc &) {
    return fail(FaultKind::OutOfMemory, "out of memory while parsing PTX");
  }
}

} // namespace tile::ptxsim
