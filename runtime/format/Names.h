//===- Names.h - Enumerators and their spellings ----------------*- C++ -*-===//

#ifndef TILE_RUNTIME_LIB_NAMES_H
#define TILE_RUNTIME_LIB_NAMES_H

#include "tile/Runtime/Program.h"

namespace tile::runtime {

/// The names of `Enum`, in the order of its enumerators.
template <typename Enum>
std::span<const std::string_view> getNames();

template <>
std::span<const std::string_view> getNames<ElementType>();
template <>
std::span<const std::string_view> getNames<Feature>();
template <>
std::span<const std::string_view> getNames<ExprOp>();
template <>
std::span<const std::string_view> getNames<Parameter::Role>();
template <>
std::span<const std::string_view> getNames<Binding::Source>();

template <typename Enum>
std::string_view getName(Enum value) {
  return getNames<Enum>()[static_cast<size_t>(value)];
}

template <typename Enum>
std::optional<Enum> parseName(std::string_view name) {
  std::span<const std::string_view> names = getNames<Enum>();
  for (size_t i = 0; i < names.size(); ++i)
    if (names[i] == name)
      return static_cast<Enum>(i);
  return std::nullopt;
}

} // namespace tile::runtime

#endif // TILE_RUNTIME_LIB_NAMES_H
