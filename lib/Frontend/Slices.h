//===- Slices.h - Taking and replacing parts of tensors ---------*- C++ -*-===//

#ifndef TILE_LIB_FRONTEND_SLICES_H
#define TILE_LIB_FRONTEND_SLICES_H

#include "Support/Emitter.h"

namespace tile {

/// `count` elements along `axis`, and all along the others.
Val slice(Val tensor, int64_t axis, Val first, Val count, int64_t step = 1);

/// `whole` with `part` in place of a slice, as concatenations. `part` may lack
/// the `dropped` axes. A failure is reported at `culprit`.
FailureOr<Value> replaceSlice(Val whole, Val part,
                              ArrayRef<OpFoldResult> firsts,
                              ArrayRef<OpFoldResult> steps,
                              const llvm::SmallBitVector &dropped,
                              Operation *culprit);

} // namespace tile

#endif // TILE_LIB_FRONTEND_SLICES_H
