//===- CpuBackend.cpp - Processors, and their object code -----------------===//

#include "Target/Host/CodeGen.h"
#include "tile/Conversion/Passes.h"
#include "tile/Target/Targets.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

using namespace mlir;
using namespace tile;
using runtime::Feature;

namespace {

struct InstructionSet {
  Feature feature;
  StringLiteral triple, processor;
  unsigned vectorBytes;
  Native native;
};

constexpr StringLiteral kX86 = "x86_64-unknown-linux-gnu";
/// Best first.
constexpr InstructionSet kInstructionSets[] = {
    {Feature::Avx512, kX86, "x86-64-v4", 64, Native::F16 | Native::Fma},
    {Feature::Avx2, kX86, "x86-64-v3", 32, Native::F16 | Native::Fma},
    {Feature::Sse2, kX86, "x86-64", 16, Native::None},
    {Feature::Neon, "aarch64-unknown-linux-gnu", "generic", 16,
     Native::F16 | Native::Fma}};

} // namespace

static llvm::Expected<const InstructionSet &> findSet(StringRef name) {
  for (const InstructionSet &set : kInstructionSets)
    if (name == StringRef(toString(set.feature)))
      return set;
  return llvm::createStringError(
      "expected the architecture avx512, avx2, sse2 or neon, got '" + name +
      "'");
}

/// No description has the number of threads, so results can't depend on it.
static TargetAttr describeSet(MLIRContext *context, const InstructionSet &set) {
  Native native = Native::F64 | Native::I64 | Native::Storage8 |
                  Native::Storage16 | Native::DeviceOrdering |
                  Native::IeeeSpecials | Native::Subnormals |
                  Native::NarrowTypes | Native::RoundingControl |
                  Native::IeeeArithmetic | Native::Packed | Native::Progress;
  // Narrow indices would save a processor nothing.
  TuningAttr usual = TuningAttr::get(context);
  auto tuning = TuningAttr::get(
      context, usual.getWorkgroupSize(), usual.getBytesInFlight(),
      usual.getResidentGroups(), /*index_bits=*/64, usual.getStaging(),
      usual.getSerialBytes(), usual.getPieceBytes());
  return TargetAttr::get(context, "cpu", 0, native | set.native,
                         /*min_subgroup_size=*/1, /*max_subgroup_size=*/1,
                         /*max_workgroup_size=*/1,
                         /*workgroup_memory=*/256 << 20,
                         /*max_grid=*/llvm::maxIntN(32), /*index_bits=*/64,
                         /*multiprocessors=*/0, tuning, set.vectorBytes,
                         toString(set.feature),
                         /*max_buffers=*/64, /*binding_bytes=*/0);
}

static StringRef getHostSet() {
  if (llvm::Triple(llvm::sys::getProcessTriple()).isAArch64())
    return "neon";
  llvm::StringMap<bool> features = llvm::sys::getHostCPUFeatures();
  auto hasAll = [&](std::initializer_list<StringRef> names) {
    return llvm::all_of(names,
                        [&](StringRef name) { return features.lookup(name); });
  };
  if (!hasAll({"avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe"}))
    return "sse2";
  return hasAll({"avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"})
             ? "avx512"
             : "avx2";
}

static llvm::Expected<SmallVector<TargetAttr>>
listCpuTargets(MLIRContext *context, StringRef arch) {
  SmallVector<TargetAttr> targets;
  for (StringRef name : llvm::split(arch.empty() ? getHostSet() : arch, ',')) {
    llvm::Expected<const InstructionSet &> set = findSet(name);
    if (!set)
      return set.takeError();
    targets.push_back(describeSet(context, *set));
  }
  return targets;
}

static TargetAttr describeCpu(MLIRContext *context,
                              const runtime::DeviceInfo &device) {
  for (InstructionSet set : kInstructionSets) {
    if (device.vectorBytes != 0)
      set.vectorBytes = device.vectorBytes;
    if (device.features.contains(set.feature))
      return describeSet(context, set);
  }
  // The device will refuse it, and say what it lacks.
  return describeSet(context, llvm::cantFail(findSet(getHostSet())));
}

static FailureOr<runtime::Module>
serializeForCpu(gpu::GPUModuleOp module, TargetAttr target,
                MutableArrayRef<runtime::Kernel>, bool asText) {
  llvm::Expected<const InstructionSet &> set =
      findSet(target.getInstructionSet());
  if (!set)
    return emitError(module.getLoc(), toString(set.takeError()));
  FailureOr<std::string> code =
      generateCode(module, set->triple, set->processor, asText);
  if (failed(code))
    return failure();
  return runtime::Module{.features = {set->feature}, .code = std::move(*code)};
}

const Backend &tile::getCpuBackend() {
  static constexpr Backend backend{"cpu", listCpuTargets, describeCpu,
                                   createConvertToHostPass, serializeForCpu};
  return backend;
}
