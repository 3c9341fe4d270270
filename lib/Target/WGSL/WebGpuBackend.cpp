//===- WebGpuBackend.cpp - WebGPU's devices, and WGSL modules -------------===//

#include "Target/WGSL/Modules.h"
#include "tile/Conversion/Passes.h"
#include "tile/Target/Targets.h"

using namespace mlir;
using namespace tile;

/// The limits are WebGPU's defaults, so the code suits any device of an
/// adapter. An adapter may choose a subgroup size for each kernel.
static TargetAttr describeWith(MLIRContext *context, Native native,
                               unsigned minSubgroupSize,
                               unsigned multiprocessors) {
  bool isSoftware = bitEnumContainsAll(native, Native::Software);
  return TargetAttr::get(
      context, "webgpu", 0, native, minSubgroupSize,
      /*max_subgroup_size=*/std::max(isSoftware ? 32U : 128U, minSubgroupSize),
      /*max_workgroup_size=*/256, /*workgroup_memory=*/16 << 10,
      /*max_grid=*/65535, /*index_bits=*/32, multiprocessors,
      isSoftware ? getSoftwareTuning(context) : TuningAttr::get(context),
      /*vector_bytes=*/0, /*instruction_set=*/"", /*max_buffers=*/8,
      /*binding_bytes=*/128 << 20);
}

static llvm::Expected<SmallVector<TargetAttr>>
listWebGpuTargets(MLIRContext *context, StringRef arch) {
  if (!arch.empty())
    return llvm::createStringError("webgpu has no architectures, but got '" +
                                   arch + "'");
  // Only a module that uses f16 asks for it.
  return SmallVector<TargetAttr>{describeWith(context, Native::Software, 1, 0),
                                 describeWith(context, Native::F16, 32, 0),
                                 describeWith(context, Native::F16, 4, 0),
                                 describeWith(context, Native::None, 1, 0)};
}

static TargetAttr describeWebGpu(MLIRContext *context,
                                 const runtime::DeviceInfo &device) {
  Native native = bitEnumSet(Native::None, Native::F16,
                             device.features.contains(runtime::Feature::F16));
  native = bitEnumSet(native, Native::Software,
                      device.features.contains(runtime::Feature::Software));
  return describeWith(context, native, device.subgroupSize,
                      device.multiprocessors);
}

static FailureOr<runtime::Module>
serializeForWebGpu(gpu::GPUModuleOp module, TargetAttr target,
                   MutableArrayRef<runtime::Kernel> kernels, bool) {
  for (auto [kernel, function] :
       llvm::zip_equal(kernels, module.getOps<gpu::GPUFuncOp>()))
    for (const wgsl::View &view : wgsl::getViews(function))
      kernel.views.push_back(
          {view.buffer.getArgNumber(), view.isWritable,
           std::max<int64_t>(getStorageBytes(view.element), 4)});
  runtime::Module result;
  result.code = wgsl::print(module);
  if (wgsl::usesSubgroups(module))
    result.minSubgroupSize = target.getMinSubgroupSize();
  if (wgsl::usesF16(module))
    result.features.insert(runtime::Feature::F16);
  if (target.has(Native::Software))
    result.features.insert(runtime::Feature::Software);
  return result;
}

const Backend &tile::getWebGpuBackend() {
  static constexpr Backend backend{"webgpu", listWebGpuTargets, describeWebGpu,
                                   createLegalizeForWGSLPass,
                                   serializeForWebGpu};
  return backend;
}
