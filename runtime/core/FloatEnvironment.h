//===- FloatEnvironment.h - Shielding the caller's float modes --*- C++ -*-===//

#ifndef TILE_RUNTIME_LIB_FLOATENVIRONMENT_H
#define TILE_RUNTIME_LIB_FLOATENVIRONMENT_H

#include <cfenv>

namespace tile::runtime {

/// Rounds to nearest, keeps subnormals and masks traps while it lives, and
/// then puts back the caller's modes and flags.
class DefaultFloatEnvironment {
public:
  DefaultFloatEnvironment() {
    std::fegetenv(&saved);
    std::fesetenv(FE_DFL_ENV);
#if defined(__aarch64__)
    // glibc keeps the modes that it doesn't know, such as the default NaN and
    // the other format of halves.
    asm volatile("msr fpcr, xzr" ::: "memory");
#endif
  }
  DefaultFloatEnvironment(const DefaultFloatEnvironment &) = delete;
  DefaultFloatEnvironment &operator=(const DefaultFloatEnvironment &) = delete;
  ~DefaultFloatEnvironment() { std::fesetenv(&saved); }

private:
  std::fenv_t saved;
};

} // namespace tile::runtime

#endif // TILE_RUNTIME_LIB_FLOATENVIRONMENT_H
