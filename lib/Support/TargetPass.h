//===- TargetPass.h - A pass that reads the target --------------*- C++ -*-===//

#ifndef TILE_LIB_SUPPORT_TARGETPASS_H
#define TILE_LIB_SUPPORT_TARGETPASS_H

#include "Support/Walk.h"
#include "tile/Conversion/Passes.h"

namespace tile {

/// Fails if the module has no `tile.target`, or if `runFor` does.
template <typename GeneratedBase>
struct TargetPass : GeneratedBase {
  using GeneratedBase::GeneratedBase;

  virtual mlir::LogicalResult runFor(TargetAttr target) = 0;

  void runOnOperation() final {
    mlir::FailureOr<TargetAttr> target =
        TargetAttr::lookup(this->getOperation());
    if (failed(target) || failed(runFor(*target)))
      this->signalPassFailure();
  }
};

} // namespace tile

#endif // TILE_LIB_SUPPORT_TARGETPASS_H
