//===- Program.cpp - Names and look-ups -----------------------------------===//

#include "Names.h"
#include "tile/Runtime/Support.h"

namespace tile::runtime {

template <>
std::span<const std::string_view> getNames<ElementType>() {
  static constexpr std::string_view names[] = {
      "i1", "i8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64"};
  static_assert(std::size(names) == size_t(ElementType::F64) + 1);
  return names;
}

template <>
std::span<const std::string_view> getNames<Feature>() {
  static constexpr std::string_view names[] = {"f64",
                                               "i64",
                                               "storage8",
                                               "storage16",
                                               "device_ordering",
                                               "ieee_specials",
                                               "subnormals",
                                               "atomics64",
                                               "f16",
                                               "software",
                                               "sse2",
                                               "avx2",
                                               "avx512",
                                               "neon"};
  static_assert(std::size(names) == size_t(Feature::Neon) + 1);
  return names;
}

template <>
std::span<const std::string_view> getNames<ExprOp>() {
  static constexpr std::string_view names[] = {"constant",
                                               "offset",
                                               "size",
                                               "stride",
                                               "scalar",
                                               "grid",
                                               "multiprocessors",
                                               "max_loop_trips",
                                               "max_binding_bytes",
                                               "iteration",
                                               "add",
                                               "sub",
                                               "mul",
                                               "div",
                                               "rem",
                                               "ceil_div",
                                               "min",
                                               "max",
                                               "eq",
                                               "ne",
                                               "lt",
                                               "le",
                                               "and",
                                               "or",
                                               "select"};
  static_assert(std::size(names) == size_t(ExprOp::Select) + 1);
  return names;
}

template <>
std::span<const std::string_view> getNames<Parameter::Role>() {
  static constexpr std::string_view names[] = {"scalar", "input", "inout",
                                               "result"};
  static_assert(std::size(names) == size_t(Parameter::Role::Result) + 1);
  return names;
}

template <>
std::span<const std::string_view> getNames<Binding::Source>() {
  static constexpr std::string_view names[] = {"parameter", "scratch", "prints",
                                               "constant"};
  static_assert(std::size(names) == size_t(Binding::Source::Constant) + 1);
  return names;
}

int64_t getByteWidth(ElementType type) {
  switch (type) {
  case ElementType::I1:
  case ElementType::I8:
    return 1;
  case ElementType::I16:
  case ElementType::F16:
  case ElementType::BF16:
    return 2;
  case ElementType::I32:
  case ElementType::F32:
    return 4;
  case ElementType::I64:
  case ElementType::F64:
    break;
  }
  return 8;
}

bool isFloat(ElementType type) {
  return type == ElementType::F16 || type == ElementType::BF16 ||
         type == ElementType::F32 || type == ElementType::F64;
}

std::string_view toString(ElementType type) { return getName(type); }

std::optional<ElementType> parseElementType(std::string_view name) {
  return parseName<ElementType>(name);
}

std::string_view toString(Feature feature) { return getName(feature); }

std::optional<Feature> parseFeature(std::string_view name) {
  return parseName<Feature>(name);
}

int64_t Entry::getPrintBufferBytes() const {
  return prints.empty() ? 0 : 4 * (1 + std::ssize(prints)) + printBytes;
}

Result<const Entry *> Program::findEntry(std::string_view name) const {
  for (const Entry &entry : entries)
    if (entry.name == name)
      return &entry;
  std::vector<std::string_view> names;
  names.reserve(entries.size());
  for (const Entry &entry : entries)
    names.push_back(entry.name);
  return invalid("no entry is named '", name, "'; the program has ",
                 names.empty() ? "none" : join(names, ", "));
}

} // namespace tile::runtime
