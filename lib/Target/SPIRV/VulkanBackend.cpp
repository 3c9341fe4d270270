//===- VulkanBackend.cpp - Vulkan's devices, and SPIR-V binaries ----------===//

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Target/SPIRV/Serialization.h"
#include "tile/Conversion/Passes.h"
#include "tile/Target/Targets.h"

using namespace mlir;
using namespace tile;

static llvm::Expected<SmallVector<TargetAttr>>
listVulkanTargets(MLIRContext *context, StringRef arch) {
  if (!arch.empty())
    return llvm::createStringError("vulkan has no architectures, but got '" +
                                   arch + "'");
  // The limits are the least that Vulkan allows, or that such devices have.
  // Only a module that uses f64 or atomics64 asks for it.
  auto describe = [&](Native native, unsigned subgroupSize, unsigned threads) {
    return TargetAttr::get(
        context, "vulkan", 0, native | Native::F64 | Native::Atomics64,
        subgroupSize, /*max_subgroup_size=*/128, threads,
        /*workgroup_memory=*/16 << 10, /*max_grid=*/65535,
        /*index_bits=*/32, /*multiprocessors=*/0, TuningAttr::get(context),
        /*vector_bytes=*/0,
        /*instruction_set=*/"", /*max_buffers=*/8, /*binding_bytes=*/128 << 20);
  };
  Native desktop = Native::I64 | Native::Storage8 | Native::Storage16 |
                   Native::DeviceOrdering | Native::IeeeSpecials;
  return SmallVector<TargetAttr>{
      describe(desktop | Native::Subnormals, 32, 256),
      describe(desktop, 32, 256), describe(Native::IeeeSpecials, 4, 128),
      describe(Native::None, 1, 128)};
}

static TargetAttr describeVulkan(MLIRContext *context,
                                 const runtime::DeviceInfo &device) {
  Native native = Native::None;
  for (runtime::Feature feature : device.features)
    native |= symbolizeNative(toString(feature)).value_or(Native::None);
  auto clamp = [](int64_t limit) {
    return std::min<int64_t>(limit, llvm::maxIntN(32));
  };
  return TargetAttr::get(
      context, "vulkan", 0, native, device.subgroupSize, device.subgroupSize,
      clamp(device.maxWorkgroupSize), clamp(device.maxWorkgroupMemoryBytes),
      clamp(device.maxGrid[0]), /*index_bits=*/32, device.multiprocessors,
      device.isSoftware ? getSoftwareTuning(context) : TuningAttr::get(context),
      /*vector_bytes=*/0, /*instruction_set=*/"",
      std::min<int64_t>(device.maxBuffersPerKernel, 64),
      device.maxBindingBytes);
}

static FailureOr<runtime::Module>
serializeForVulkan(gpu::GPUModuleOp module, TargetAttr target,
                   MutableArrayRef<runtime::Kernel>, bool) {
  spirv::ModuleOp code = *module.getOps<spirv::ModuleOp>().begin();
  SmallVector<uint32_t> words;
  spirv::SerializationOptions options;
  options.emitSymbolName = false;
  if (failed(spirv::serialize(code, words, options)))
    return failure();
  runtime::Module result;
  result.code.assign(reinterpret_cast<const char *>(words.data()),
                     words.size_in_bytes());

  using runtime::Feature;
  using spirv::Capability;
  constexpr std::pair<Capability, Feature> features[] = {
      {Capability::Float64, Feature::F64},
      {Capability::Int64, Feature::I64},
      {Capability::Int64Atomics, Feature::Atomics64},
      {Capability::StorageBuffer8BitAccess, Feature::Storage8},
      {Capability::StorageBuffer16BitAccess, Feature::Storage16},
      {Capability::SignedZeroInfNanPreserve, Feature::IeeeSpecials},
      {Capability::DenormPreserve, Feature::Subnormals}};
  auto declared = code.getVceTriple()->getCapabilities();
  for (auto [capability, feature] : features)
    if (llvm::is_contained(declared, capability))
      result.features.insert(feature);
  if (llvm::is_contained(declared, Capability::GroupNonUniformShuffle))
    result.minSubgroupSize = target.getMinSubgroupSize();
  code.walk([&](spirv::AtomicIAddOp atomic) {
    if (atomic.getSemantics() != spirv::MemorySemantics::None)
      result.features.insert(Feature::DeviceOrdering);
  });
  return result;
}

const Backend &tile::getVulkanBackend() {
  static constexpr Backend backend{"vulkan", listVulkanTargets, describeVulkan,
                                   createConvertToSPIRVPass,
                                   serializeForVulkan};
  return backend;
}
