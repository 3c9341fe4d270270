//===- Text.h - Building messages -------------------------------*- C++ -*-===//

#ifndef TILE_PTXSIM_TEXT_H
#define TILE_PTXSIM_TEXT_H

#include <array>
#include <charconv>
#include <cstdint>
#include <string>
#include <type_traits>

namespace tile::ptxsim {

/// Joins strings and integers.
template <typename... Parts>
[[gnu::cold]] std::string concat(const Parts &...parts) {
  std::string text;
  auto append = [&]<typename Part>(const Part &part) {
    if constexpr (std::is_integral_v<Part>)
      text += std::to_string(part);
    else
      text += part;
  };
  (append(parts), ...);
  return text;
}

inline std::string toHex(uint64_t value) {
  std::array<char, 18> text = {'0', 'x'};
  char *end =
      std::to_chars(text.data() + 2, text.data() + text.size(), value, 16).ptr;
  return {text.data(), end};
}

} // namespace tile::ptxsim

#endif // TILE_PTXSIM_TEXT_H
