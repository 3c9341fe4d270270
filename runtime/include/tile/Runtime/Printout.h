//===- Printout.h - What kernels printed ------------------------*- C++ -*-===//

#ifndef TILE_RUNTIME_PRINTOUT_H
#define TILE_RUNTIME_PRINTOUT_H

#include "tile/Runtime/HostTensor.h"

namespace tile::runtime {

/// One `tile.print` of one workgroup. `formatPrintedLine`, in TensorIO.h, gives
/// its text.
struct PrintedLine {
  std::string label;
  std::array<int64_t, 3> workgroup = {};
  /// Dense. A scalar has rank 0, and `index` is `i64`.
  HostTensor value;
};

struct Printout {
  /// By launch, then by workgroup with x changing fastest, and then in the
  /// order in which that workgroup printed them.
  std::vector<PrintedLine> lines;
  /// What didn't fit in the buffer. Which lines those are depends on the order
  /// in which the workgroups ran.
  int64_t droppedLines = 0;
  int64_t droppedBytes = 0;
};

} // namespace tile::runtime

#endif // TILE_RUNTIME_PRINTOUT_H
