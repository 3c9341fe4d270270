//===- Pipelines.cpp - The passes, in order -------------------------------===//

#include "tile/Compiler/Pipelines.h"

#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/Passes.h"
#include "tile/Conversion/Passes.h"
#include "tile/Target/Targets.h"

namespace tile {
#define GEN_PASS_DEF_SCHEDULEPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;

static void addSchedulePasses(OpPassManager &pm,
                              const SchedulePassOptions &options,
                              ArrayRef<int64_t> only = {}) {
  pm.addPass(createFusePass({options.fuse}));
  pm.addPass(createSelectPass({options.schedule}));
  pm.addPass(createEmitPass({llvm::to_vector(only)}));
}

static void addVectorCodePasses(OpPassManager &pm) {
  pm.addNestedPass<KernelOp>(createSplitTilesPass());
  pm.addPass(createVectorizePass());

  OpPassManager &code = pm.nest<gpu::GPUModuleOp>();
  code.addPass(createCSEPass());
  code.addPass(createExpandMathPass());
  code.addPass(createSimplifyOpsPass());
  code.addPass(createEmulateFloatsPass());
  code.addPass(createEmulateHalvesPass());
  code.addPass(createCSEPass());
}

static void addThreadCodePasses(OpPassManager &pm, bool singleModule) {
  pm.addNestedPass<KernelOp>(createAssignLayoutsPass());
  pm.addPass(createDistributePass({singleModule}));

  OpPassManager &threads = pm.nest<gpu::GPUModuleOp>();
  threads.addPass(createCSEPass());
  threads.addPass(createExpandMathPass());
  threads.addPass(createSimplifyOpsPass());
  threads.addPass(createEmulateAtomicsPass());
  threads.addPass(createEmulateFloatsPass());
  threads.addPass(createPackStoragePass());
  threads.addPass(createEmulateI64Pass());
  threads.addPass(createGroupBranchesPass());
  threads.addPass(createTidyPass());
  // Last, as canonicalising could bring narrow arithmetic back.
  threads.addPass(createEmulateNarrowTypesPass());
  threads.addPass(createDisguiseSelectsPass());
  threads.addPass(createCSEPass());
}

void tile::buildSharedPipeline(OpPassManager &pm, bool hasVectors,
                               const SchedulePassOptions &scheduling,
                               int64_t printBytes, bool singleModule,
                               ArrayRef<int64_t> only) {
  pm.addPass(createImportLinalgPass());
  pm.addPass(createSymbolDCEPass());
  pm.addPass(createUnpackVectorsPass());
  pm.addPass(createExpandStatisticsPass());
  pm.addPass(createBufferPrintsPass({printBytes}));
  addSchedulePasses(pm, scheduling, only);
  pm.addPass(createPlanKernelsPass());
  pm.addNestedPass<PlanOp>(createCSEPass());
  pm.addNestedPass<KernelOp>(createExpandReductionsPass());
  if (hasVectors)
    addVectorCodePasses(pm);
  else
    addThreadCodePasses(pm, singleModule);
}

namespace {
struct SchedulePass : tile::impl::SchedulePassBase<SchedulePass> {
  using Base::Base;
  void runOnOperation() override {
    OpPassManager pm(ModuleOp::getOperationName());
    addSchedulePasses(pm, {schedule, fuse});
    if (failed(runPipeline(pm, getOperation())))
      signalPassFailure();
  }
};

struct PipelineOptions : PassPipelineOptions<PipelineOptions> {
  Option<std::string> arch{
      *this, "arch",
      llvm::cl::desc("CUDA's oldest architecture, or a CPU's instruction set")};
  Option<std::string> schedule{
      *this, "schedule",
      llvm::cl::desc(
          "auto, thread, subgroup, block, split or a #tile.schedule"),
      llvm::cl::init("auto")};
  Option<bool> fuse{*this, "fuse",
                    llvm::cl::desc("whether ops share passes over memory"),
                    llvm::cl::init(true)};
  Option<int64_t> printBytes{*this, "print-bytes",
                             llvm::cl::desc("the room for one launch's prints"),
                             llvm::cl::init(runtime::kDefaultPrintBytes)};
};
} // namespace

static void registerPipeline(StringRef name, StringRef description,
                             const Backend &backend) {
  PassPipelineRegistration<PipelineOptions>(
      name, description,
      [&](OpPassManager &pm, const PipelineOptions &options) {
        pm.addPass(createAttachTargetPass({backend.name.str(), options.arch}));
        buildSharedPipeline(pm, &backend == &getCpuBackend(),
                            {options.schedule, options.fuse},
                            options.printBytes);
        pm.addNestedPass<gpu::GPUModuleOp>(backend.createLowering());
      });
}

void tile::registerPipelines() {
  registerPipeline("tile-to-host",
                   "Lowers to launch plans and LLVM functions for a CPU",
                   getCpuBackend());
  registerPipeline("tile-to-nvvm", "Lowers to launch plans and NVVM kernels",
                   getCudaBackend());
  registerPipeline("tile-to-spirv", "Lowers to launch plans and SPIR-V kernels",
                   getVulkanBackend());
  registerPipeline("tile-to-wgsl",
                   "Lowers to launch plans and kernels that print as WGSL",
                   getWebGpuBackend());
}
