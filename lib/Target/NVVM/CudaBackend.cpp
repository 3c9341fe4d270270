//===- CudaBackend.cpp - NVIDIA's devices, and PTX ------------------------===//

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Target/LLVM/NVVM/Utils.h"
#include "tile/Conversion/Passes.h"
#include "tile/Target/Targets.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <dlfcn.h>

using namespace mlir;
using namespace tile;

constexpr unsigned kArchitectures[] = {75,  80,  86,  87,  89, 90,
                                       100, 103, 110, 120, 121};

/// The other limits are the same on every architecture.
static TargetAttr describeArch(MLIRContext *context, unsigned arch,
                               unsigned multiprocessors,
                               unsigned workgroupMemory) {
  Native native = Native::F64 | Native::I64 | Native::Storage8 |
                  Native::Storage16 | Native::DeviceOrdering |
                  Native::IeeeSpecials | Native::Subnormals |
                  Native::NarrowTypes | Native::RoundingModes |
                  Native::Atomics64 | Native::FloatAtomics | Native::Fma |
                  Native::MathLibrary | Native::Progress;
  // `max.NaN` came with Ampere.
  native = bitEnumSet(native, Native::FloatMinMax, arch >= 80);
  native = bitEnumSet(native, Native::Clusters, arch >= 90);
  return TargetAttr::get(context, "cuda", arch, native,
                         /*min_subgroup_size=*/32, /*max_subgroup_size=*/32,
                         /*max_workgroup_size=*/1024, workgroupMemory,
                         /*max_grid=*/llvm::maxIntN(32), /*index_bits=*/64,
                         multiprocessors, TuningAttr::get(context),
                         /*vector_bytes=*/0, /*instruction_set=*/"",
                         /*max_buffers=*/64, /*binding_bytes=*/0);
}

static llvm::Expected<SmallVector<TargetAttr>>
listCudaTargets(MLIRContext *context, StringRef arch) {
  std::string known;
  for (unsigned candidate : kArchitectures) {
    std::string name = "sm_" + std::to_string(candidate);
    // The least of this architecture and the later ones.
    unsigned memory = (candidate < 80 ? 64 : 99) << 10;
    if (arch.empty() || arch == name)
      return SmallVector<TargetAttr>{
          describeArch(context, candidate, 0, memory)};
    known += (known.empty() ? "" : ", ") + name;
  }
  return llvm::createStringError("expected one of the architectures " + known +
                                 ", got '" + arch + "'");
}

static TargetAttr describeCuda(MLIRContext *context,
                               const runtime::DeviceInfo &device) {
  // PTX runs on every later device, and nothing after sm_90 helps here. An
  // older one refuses the module when it is launched.
  unsigned arch = kArchitectures[0];
  for (unsigned candidate : kArchitectures)
    if (candidate <= std::min<int64_t>(device.computeCapability, 90))
      arch = candidate;
  return describeArch(context, arch, device.multiprocessors,
                      device.maxWorkgroupMemoryBytes);
}

static bool hasLibdevice(StringRef toolkit) {
  return llvm::sys::fs::exists(toolkit + "/nvvm/libdevice/libdevice.10.bc");
}

/// The wheel has the one file that is needed, beside this library.
static std::string findToolkit() {
  Dl_info self = {};
  if (dladdr(reinterpret_cast<void *>(findToolkit), &self))
    if (StringRef folder = llvm::sys::path::parent_path(self.dli_fname);
        hasLibdevice(folder))
      return folder.str();
  StringRef named = NVVM::getCUDAToolkitPath();
  return named.empty() ? "/usr/local/cuda" : named.str();
}

static FailureOr<runtime::Module>
serializeForCuda(gpu::GPUModuleOp module, TargetAttr target,
                 MutableArrayRef<runtime::Kernel>, bool) {
  // Only `math` ops call anything, and they call the toolkit's libdevice.
  std::string toolkit;
  for (auto function : module.getOps<LLVM::LLVMFuncOp>()) {
    if (!function.isExternal())
      continue;
    toolkit = findToolkit();
    if (!hasLibdevice(toolkit))
      return emitError(function.getLoc(), "'")
             << function.getName() << "' needs the CUDA Toolkit's libdevice, "
             << "which is not in " << toolkit << "; set CUDA_HOME";
  }
  auto nvvm = cast<gpu::TargetAttrInterface>(module.getTargetsAttr()[0]);
  auto ptx = nvvm.serializeToObject(
      module, gpu::TargetOptions(toolkit, {}, {}, {},
                                 gpu::CompilationTarget::Assembly));
  if (!ptx)
    return failure();
  runtime::Module result;
  result.computeCapability = target.getArch();
  result.code = StringRef(ptx->data(), ptx->size()).rtrim('\0');
  return result;
}

const Backend &tile::getCudaBackend() {
  static constexpr Backend backend{"cuda", listCudaTargets, describeCuda,
                                   createConvertToNVVMPass, serializeForCuda};
  return backend;
}
