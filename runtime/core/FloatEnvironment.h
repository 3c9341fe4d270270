//===- FloatEnvironment.h - Shielding the caller's float modes --*- C++ -*-===//

#ifndef TILE_RUNTIME_LIB_FLOATENVIRONMENT_H
#define TILE_RUNTIME_LIB_FLOATENVIRONMENT_H

#include <cfenv>
#include <cstdint>

namespace tile::runtime {

/// Rounds to nearest, keeps subnormals and masks traps while it lives, and
/// then puts back the caller's modes and flags. Meanwhile, the flags that the
/// caller raised may still be up.
class DefaultFloatEnvironment {
public:
  DefaultFloatEnvironment() {
#if defined(__x86_64__)
    // Saving and setting the x87's state takes as long as a small kernel, and
    // few programs ever change it.
    if (isX87Untouched()) {
      isOnlySse = true;
      asm volatile("stmxcsr %0" : "=m"(savedSse) : : "memory");
      if ((savedSse & ~kFlags) != kDefaultSse)
        setSse(kDefaultSse);
      return;
    }
#endif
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
  ~DefaultFloatEnvironment() {
#if defined(__x86_64__)
    if (isOnlySse) {
      if (!isX87Untouched())
        std::fesetenv(FE_DFL_ENV);
      setSse(savedSse);
      return;
    }
#endif
    std::fesetenv(&saved);
  }

private:
#if defined(__x86_64__)
  static constexpr uint32_t kFlags = 0x3f;
  static constexpr uint32_t kDefaultSse = 0x1f80, kDefaultX87 = 0x37f;

  static bool isX87Untouched() {
    uint16_t control = 0, status = 0;
    asm volatile("fnstcw %0; fnstsw %1"
                 : "=m"(control), "=a"(status)
                 :
                 : "memory");
    return control == kDefaultX87 && (status & kFlags) == 0;
  }
  static void setSse(uint32_t value) {
    asm volatile("ldmxcsr %0" : : "m"(value) : "memory");
  }

  bool isOnlySse = false;
  uint32_t savedSse = 0;
#endif
  std::fenv_t saved;
};

} // namespace tile::runtime

#endif // TILE_RUNTIME_LIB_FLOATENVIRONMENT_H
