//===- AttachTarget.cpp - Finds a back end and describes its devices ------===//

#include "mlir/IR/BuiltinOps.h"
#include "tile/Conversion/Passes.h"
#include "tile/Target/Targets.h"

namespace tile {
#define GEN_PASS_DEF_ATTACHTARGETPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;

llvm::Expected<const Backend &> tile::findBackend(StringRef name) {
  for (const Backend *backend : {&getCpuBackend(), &getCudaBackend(),
                                 &getVulkanBackend(), &getWebGpuBackend()})
    if (backend->name == name)
      return *backend;
  return llvm::createStringError(
      "expected the target cpu, cuda, vulkan or webgpu, got '" + name + "'");
}

/// A barrier costs such a device as much as hundreds of loads, and each core
/// runs one workgroup at a time.
TuningAttr tile::getSoftwareTuning(MLIRContext *context) {
  return TuningAttr::get(context, /*workgroup_size=*/64, /*bytes_in_flight=*/64,
                         /*resident_groups=*/4, /*index_bits=*/32,
                         /*staging=*/false, /*serial_bytes=*/1 << 18,
                         /*piece_bytes=*/0);
}

namespace {
struct AttachTargetPass : tile::impl::AttachTargetPassBase<AttachTargetPass> {
  using Base::Base;

  void runOnOperation() override {
    if (llvm::Error error = attach()) {
      emitError(getOperation().getLoc(), toString(std::move(error)));
      signalPassFailure();
    }
  }

  llvm::Error attach() {
    TileDialect::TargetAttrHelper attribute(&getContext());
    TargetAttr given = attribute.getAttr(getOperation());
    if (given && given.getBackend() == backend && arch.empty())
      return llvm::Error::success();
    llvm::Expected<const Backend &> found = findBackend(backend);
    if (!found)
      return found.takeError();
    auto targets = found->describeAll(&getContext(), arch);
    if (!targets)
      return targets.takeError();
    attribute.setAttr(getOperation(),
                      *llvm::find_if(*targets, [](TargetAttr target) {
                        return !target.has(Native::Software);
                      }));
    return llvm::Error::success();
  }
};
} // namespace
