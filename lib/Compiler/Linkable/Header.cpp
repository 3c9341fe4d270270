//===- Header.cpp - The C declarations of a program's entries -------------===//

#include "tile/Compiler/Linkable.h"

#include "tile/Runtime/Support.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/TargetParser/Host.h"

using namespace llvm;
using namespace tile::runtime;

/// Of C and C++, without those that start with an underscore.
static constexpr StringLiteral kKeywords =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch "
    "char char8_t char16_t char32_t class co_await co_return co_yield compl "
    "concept const const_cast consteval constexpr constinit continue decltype "
    "default delete do double dynamic_cast else enum explicit export extern "
    "false float for friend goto if inline int long main mutable namespace new "
    "noexcept not not_eq nullptr operator or or_eq private protected public "
    "register reinterpret_cast requires restrict return short signed sizeof "
    "static static_assert static_cast struct switch template this thread_local "
    "throw true try typedef typeid typename typeof typeof_unqual union "
    "unsigned "
    "using virtual void volatile wchar_t while xor xor_eq";

/// A function called `exp` would take the place of the one that kernels call.
static bool isFree(StringRef name) {
  auto isLetter = [](char c) { return isAlnum(c) || c == '_'; };
  static const TargetLibraryInfoImpl library{Triple(sys::getProcessTriple())};
  LibFunc known = NotLibFunc;
  bool isTiles = name.starts_with_insensitive("tile") && name.size() > 4 &&
                 isUpper(name[4]);
  return !name.empty() && isAlpha(name[0]) && all_of(name, isLetter) &&
         !isTiles && !is_contained(split(kKeywords, ' '), name) &&
         !library.getLibFunc(name, known);
}

static StringRef getScalarType(ElementType type) {
  constexpr StringRef names[] = {"bool",     "int8_t",  "int16_t",
                                 "int32_t",  "int64_t", "uint16_t",
                                 "uint16_t", "float",   "double"};
  return names[to_underlying(type)];
}

static std::string describe(const Parameter &parameter) {
  if (parameter.role == Parameter::Role::Scalar)
    return concat(isFloat(parameter.type) && getByteWidth(parameter.type) == 2
                      ? "the bits of "
                      : "",
                  toString(parameter.type));
  std::string text = "tensor<";
  for (int64_t extent : parameter.shape)
    text += extent == kDynamic ? "?x" : concat(extent, 'x');
  return concat(text, toString(parameter.type), '>',
                parameter.role == Parameter::Role::InOut ? ", which is written"
                                                         : "");
}

Expected<std::string> tile::writeHeader(ArrayRef<Entry> entries,
                                        StringRef prefix) {
  std::string text =
      "// Written by tile-compile. tile-c/Linked.h has the convention.\n\n"
      "#pragma once\n\n#include \"tile-c/Linked.h\"\n\n"
      "#ifdef __cplusplus\nextern \"C\" {\n#endif\n";
  for (const Entry &entry : entries) {
    std::string name = prefix.str() + entry.name;
    if (!isFree(name))
      return createStringError("a C function can't be called '" + name +
                               "'; rename the entry, or give a prefix");
    std::string declaration =
        "TileError *" + name + "(\n    const TileDevice *device";
    if (entry.takesGrid)
      declaration += ",\n    const int64_t grid[3]";
    text += '\n';
    int arguments = 0, results = 0;
    for (const Parameter &parameter : entry.parameters) {
      std::string own = parameter.role == Parameter::Role::Result
                            ? concat("result", results++)
                            : concat("argument", arguments++);
      text += concat("/// ", own, ": ", describe(parameter), '\n');
      declaration +=
          parameter.role == Parameter::Role::Scalar
              ? concat(",\n    ", getScalarType(parameter.type).str(), ' ', own)
              : ",\n    const DLTensor *" + own;
    }
    text += declaration + ");\n";
  }
  return text + "\n#ifdef __cplusplus\n}\n#endif\n";
}
