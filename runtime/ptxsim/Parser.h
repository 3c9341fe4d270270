//===- Parser.h - What the module's and the kernels' parsers share *- C++
//-*-===//

#ifndef TILE_PTXSIM_PARSER_H
#define TILE_PTXSIM_PARSER_H

#include "ptxsim/Lexer.h"

#include <unordered_map>

namespace tile::ptxsim {

/// A `.func`, whose body is parsed again at each call.
struct Function {
  std::vector<Variable> results;
  std::vector<Variable> parameters;
  /// The position of its opening brace; absent if it is only declared.
  std::optional<size_t> body;
};

struct ModuleScope {
  unsigned target = 0;
  std::unordered_map<std::string, Variable> variables;
  std::unordered_map<std::string_view, Function> functions;
  /// How many more tokens calls may expand to. It bounds the work on text in
  /// which each function calls the next one twice.
  int64_t expansionBudget = 1 << 23;
};

std::optional<Preset> findSpecialRegister(std::string_view name);

/// Parses what follows a state space: `.align 4 .b8 name[16] = {1, 2}`.
Variable parseVariable(TokenStream &tokens, Space space);

/// Appends `variable` to a space of `size` bytes, and sets its address.
void placeVariable(Variable &variable, uint64_t &size);

/// Parses from a kernel's opening brace, given its parameters.
void parseKernelBody(TokenStream &tokens, ModuleScope &scope, Kernel &kernel);

} // namespace tile::ptxsim

#endif // TILE_PTXSIM_PARSER_H
