//===- PtxFuzzer.cpp - Any text, as PTX -----------------------------------===//

#include "ptxsim/Module.h"

/// The sanitizers are the check.
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  std::ignore = tile::ptxsim::parseModule({data, size});
  return 0;
}
