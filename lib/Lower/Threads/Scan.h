//===- Scan.h - A tile's prefixes, in any layout ----------------*- C++ -*-===//

#ifndef TILE_LIB_LOWER_THREADS_SCAN_H
#define TILE_LIB_LOWER_THREADS_SCAN_H

#include "Lower/Threads/Threads.h"

namespace tile {

/// Replaces the state in each of a thread's registers by its prefix along
/// `axis`, and gives the registers of the totals.
SmallVector<State> scanRegisters(Threads &threads,
                                 llvm::MutableArrayRef<State> states,
                                 const Layout &layout, size_t axis,
                                 Direction direction, const State &identity,
                                 Merge merge);

} // namespace tile

#endif // TILE_LIB_LOWER_THREADS_SCAN_H
