//===- Workspace.cpp - Scratch memory for one submission ------------------===//

#include "Workspace.h"
#include "tile/Runtime/Support.h"

#include <algorithm>

namespace tile::runtime::detail {

static int64_t getRoom(PlannedScratch request) {
  return alignTo(std::max<int64_t>(request.bytes, 1), kBindingAlignment);
}

void makeRoom(Driver::Workspace &workspace,
              std::span<const PlannedScratch> requests) {
  int64_t zeroed = 0, other = 0;
  for (PlannedScratch request : requests)
    (request.zeroed ? zeroed : other) += getRoom(request);
  other = std::max(other, workspace.bytes - workspace.zeroedBytes);
  workspace.zeroedBytes = std::max(workspace.zeroedBytes, zeroed);
  workspace.bytes = workspace.zeroedBytes + other;
}

std::vector<Driver::Range> divide(Driver::Memory *memory,
                                  const Driver::Workspace &workspace,
                                  std::span<const PlannedScratch> requests) {
  std::vector<Driver::Range> ranges;
  int64_t nextZeroed = 0, nextOther = workspace.zeroedBytes;
  for (PlannedScratch request : requests) {
    int64_t &next = request.zeroed ? nextZeroed : nextOther;
    ranges.push_back({memory, next, request.bytes});
    next += getRoom(request);
  }
  return ranges;
}

} // namespace tile::runtime::detail
