//===- UnusedElements.cpp - The filler of widened loads -------------------===//

#include "ptxsim/Module.h"

namespace tile::ptxsim {

void markUnusedElements(Kernel &kernel) {
  std::vector<bool> isRead(kernel.numRegisters);
  for (const Instruction &instruction : kernel.code) {
    for (Register source : instruction.sources)
      isRead[source] = true;
    isRead[instruction.members] = true;
    isRead[instruction.address.base] = true;
  }
  for (Instruction &instruction : kernel.code) {
    Access &access = instruction.access;
    if (!access.reads || access.writes)
      continue;
    unsigned width = instruction.mode.type.bits / 8;
    unsigned all = (1u << access.bytes) - 1;
    unsigned unused = access.unusedBytes;
    for (unsigned i = 0; i * width < access.bytes; ++i)
      if (!isRead[instruction.results[i]])
        unused |= ((1u << width) - 1) << i * width;
    // Only a byte that is valid vouches for the sector.
    access.unusedBytes = (unused & all) == all ? 0 : unused & all;
  }
}

} // namespace tile::ptxsim
