//===- Options.cpp - The simulated device's settings ----------------------===//

#include "ptxsim/Options.h"

#include "ptxsim/Text.h"

#include <cstdlib>
#include <cstring>

namespace tile::ptxsim {

uint32_t Options::getMaxSharedBytes() const {
  switch (computeCapability) {
  case 70:
    return 96 << 10;
  case 75:
    return 64 << 10;
  case 80:
  case 87:
    return 163 << 10;
  case 90:
  case 100:
  case 103:
  case 110:
    return 227 << 10;
  default:
    return 99 << 10;
  }
}

Expected<Options> Options::fromEnvironment() {
  struct Setting {
    const char *name;
    uint64_t Options::*member;
    uint64_t min;
    uint64_t max;
  };
  static constexpr Setting kSettings[] = {
      {"TILE_SIM_CAPABILITY", &Options::computeCapability, 70, 999},
      {"TILE_SIM_MULTIPROCESSORS", &Options::multiprocessors, 1, 65535},
      {"TILE_SIM_SEED", &Options::seed, 0, UINT64_MAX},
      {"TILE_SIM_MEMORY", &Options::memoryBytes, 1, UINT64_MAX},
      {"TILE_SIM_MAX_INSTRUCTIONS", &Options::maxInstructionsPerBlock, 1,
       INT64_MAX},
  };
  Options options;
  for (const Setting &setting : kSettings) {
    const char *text = std::getenv(setting.name);
    if (!text || !*text)
      continue;
    const char *end = text + std::strlen(text);
    uint64_t &value = options.*setting.member;
    std::from_chars_result result = std::from_chars(text, end, value);
    if (result.ec != std::errc() || result.ptr != end || value < setting.min ||
        value > setting.max)
      return fail(FaultKind::InvalidArgument,
                  concat(setting.name, " must be an integer from ", setting.min,
                         " to ", setting.max, ", not '", text, "'"));
  }
  return options;
}

} // namespace tile::ptxsim
