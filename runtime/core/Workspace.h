//===- Workspace.h - Scratch memory for one submission ----------*- C++ -*-===//
//
// The scratch pool relies on launches running one after another, and only when
// they are submitted. An application's stream promises neither: its handle may
// stand for another stream in each thread, and a graph that captured it runs at
// any later time. So there each submission has one block of its own.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_RUNTIME_LIB_WORKSPACE_H
#define TILE_RUNTIME_LIB_WORKSPACE_H

#include "Driver.h"

namespace tile::runtime::detail {

/// Grows `workspace` so that a launch with these needs can use it too.
void makeRoom(Driver::Workspace &workspace,
              std::span<const PlannedScratch> requests);

/// One range of `memory` per request. `workspace` has room for them.
std::vector<Driver::Range> divide(Driver::Memory *memory,
                                  const Driver::Workspace &workspace,
                                  std::span<const PlannedScratch> requests);

} // namespace tile::runtime::detail

#endif // TILE_RUNTIME_LIB_WORKSPACE_H
