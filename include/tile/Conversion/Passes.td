//===- Passes.td - The passes, from tensors to the targets -*- tablegen -*-===//

#ifndef TILE_CONVERSION_PASSES_TD
#define TILE_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def ImportLinalgPass : Pass<"tile-import-linalg"> {
  let summary = "Turns linalg on tensors into reductions and element-wise ops";
  let description = [{
    It takes `linalg.softmax`, and each structured op whose operands' axes follow
    its loops: `linalg.generic`, `linalg.reduce`, `linalg.map` and the like.
    Initial values are respected. Any other op of that dialect is an error.
    It inlines calls first, and leaves private functions alone.
    [Inside another compiler](../compilers.md#importing-linalg) has the rules.

    ```
    tile-opt --tile-import-linalg
    ```
  }];
  let dependentDialects = ["::mlir::math::MathDialect", "::tile::TileDialect"];
}

def ToLinalgPass : Pass<"tile-to-linalg", "::mlir::ModuleOp"> {
  let summary = "Lowers the ops on whole tensors to upstream dialects";
  let description = [{
    Reductions, views and element-wise ops become `linalg.generic`, in loops for
    scans and segments. The rest of the program stays as it is. An attribute that
    upstream's ops can't keep is an error.
    [Inside another compiler](../compilers.md#lowering-to-linalg) has the rules.

    ```
    tile-opt --tile-to-linalg
    ```
  }];
  let dependentDialects = ["::mlir::cf::ControlFlowDialect",
                           "::mlir::linalg::LinalgDialect",
                           "::mlir::math::MathDialect",
                           "::mlir::scf::SCFDialect", "::tile::TileDialect"];
}

def OutlinePass : Pass<"tile-outline", "::mlir::ModuleOp"> {
  let summary = "Compiles the reductions of a larger program, and leaves calls";
  let description = [{
    It takes Tile's ops, linalg's reductions and the element-wise work around
    them, embeds their programs, and calls `libtile` in their place. Contractions,
    and whatever it can't import, stay. Only upstream dialects remain.
    [Inside another compiler](../compilers.md#outlining) has the rules.

    ```
    tile-opt --tile-outline=device=vulkan
    ```
  }];
  let options = [
    Option<"device", "device", "std::string", "\"cpu\"",
           "The device that the program opens, as for tile-run">,
    Option<"arch", "arch", "std::string", "",
           "CUDA's oldest architecture, or a CPU's instruction sets">];
  let dependentDialects = ["::mlir::bufferization::BufferizationDialect",
                           "::mlir::cf::ControlFlowDialect",
                           "::mlir::linalg::LinalgDialect",
                           "::mlir::LLVM::LLVMDialect",
                           "::mlir::math::MathDialect",
                           "::mlir::memref::MemRefDialect",
                           "::mlir::scf::SCFDialect", "::tile::TileDialect"];
}

def DifferentiatePass : Pass<"tile-differentiate", "::mlir::ModuleOp"> {
  let summary = "Adds the adjoint of each function and kernel";
  let description = [{
    For each `@f` that computes floats from floats it adds `@f_vjp`, which
    computes the gradients of the inputs from those of the outputs. An op that
    a gradient can't flow through is an error. [Gradients](../gradients.md) has
    the signatures and the rules.

    ```
    tile-opt --tile-differentiate='entry=softmax'
    ```
  }];
  let options = [
    Option<"entry", "entry", "std::string", "",
           "The one function or kernel to differentiate, by default all">];
  let dependentDialects = ["::mlir::math::MathDialect",
                           "::mlir::memref::MemRefDialect",
                           "::tile::TileDialect"];
}

def AttachTargetPass : Pass<"tile-attach-target", "::mlir::ModuleOp"> {
  let summary = "Describes the devices to compile for";
  let description = [{
    Sets the module's `tile.target` to the best portable description of a back
    end. A module that already has one for that back end keeps it, which is how
    to compile for any other description.

    ```
    tile-opt --tile-attach-target='backend=cuda arch=sm_90'
    ```
  }];
  let options = [
    Option<"backend", "backend", "std::string", "\"cuda\"", 
           "cpu, cuda, vulkan or webgpu">,
    Option<"arch", "arch", "std::string", "",
           "CUDA's oldest architecture, by default sm_75, or a CPU's instruction set">];
  let dependentDialects = ["::tile::TileDialect"];
}

def UnpackVectorsPass : Pass<"tile-unpack-vectors", "::mlir::ModuleOp"> {
  let summary = "Turns vector elements into trailing axes";
  let description = [{
    `tensor<8xvector<3x3xf32>>` becomes `tensor<8x3x3xf32>`, and likewise a
    memref or a lone vector. Sums keep the new axes, and loads and stores take
    the whole of them. The rank may then be at most 8.

    ```
    tile-opt --tile-unpack-vectors
    ```
  }];
  let dependentDialects = ["::mlir::memref::MemRefDialect",
                           "::tile::TileDialect"];
}

def ExpandStatisticsPass : Pass<"tile-expand-statistics", "::mlir::ModuleOp"> {
  let summary = "Leaves only reductions that have a state of their own";
  let description = [{
    A mask becomes a selection, a mean two sums, and `tile.softmax` a chain. So
    do the other statistics if they are `exact`, or of a tile, which costs
    nothing to read twice. `--tile-fuse` does the same to its functions.

    ```
    tile-opt --tile-expand-statistics
    ```
  }];
  let dependentDialects = ["::mlir::math::MathDialect", "::tile::TileDialect"];
}

def BufferPrintsPass : Pass<"tile-buffer-prints", "::mlir::ModuleOp"> {
  let summary = "Turns each `tile.print` into a record in a buffer";
  let description = [{
    A kernel that prints gets the buffer as its last argument, which the runtime
    supplies. Each print claims some words, and stores its number, the workgroup
    and the value's bits. The labels and types go in the module's `tile.prints`,
    by kernel, and from there to the program's manifest.

    ```
    tile-opt --tile-unpack-vectors --tile-buffer-prints='bytes=4096'
    ```
  }];
  let options = [
    Option<"bytes", "bytes", "int64_t", "1048576",
           "the room for one launch's records, up to 64 MiB">];
  let dependentDialects = ["::tile::TileDialect"];
}

defvar fuseOption = Option<"fuse", "fuse", "bool", "true",
                           "whether ops share passes over memory">;
defvar scheduleOption = Option<"schedule", "schedule", "std::string", "\"auto\"",
    "auto, thread, subgroup, block, split or a #tile.schedule">;
defvar planDialects = ["::mlir::math::MathDialect", "::mlir::memref::MemRefDialect",
                       "::mlir::scf::SCFDialect", "::tile::TileDialect"];

def FusePass : Pass<"tile-fuse", "::mlir::ModuleOp"> {
  let summary = "Puts the ops that share a pass over memory in a `tile.fused`";
  let description = [{
    Afterwards a function has only views outside of those, and
    [Fusion](../fusion.md) has the rules. A `tile.fused` that is already there stays.

    ```
    tile-opt --tile-attach-target --tile-fuse
    ```
  }];
  let options = [fuseOption];
  let dependentDialects = planDialects;
}

def SelectPass : Pass<"tile-select", "::mlir::ModuleOp"> {
  let summary = "Gives each `tile.fused` its schedules";
  let description = [{
    They are tuned ones for dense operands, and a general one behind them. Those
    that the shape or the device rules out are left out. An op that has
    [schedules](../schedules.md) keeps them, unless the option asks for another. One that can't work is an error.

    ```
    tile-opt --tile-attach-target --tile-fuse --tile-select='schedule=block'
    ```
  }];
  let options = [scheduleOption];
  let dependentDialects = planDialects;
}

def EmitPass : Pass<"tile-emit", "::mlir::ModuleOp"> {
  let summary = "Turns each function into tile kernels and a launch plan";
  let description = [{
    Each `tile.fused` becomes a step, and each of its schedules a variant. The
    pass chooses nothing.

    ```
    tile-opt --tile-attach-target --tile-fuse --tile-select --tile-emit
    ```

    With `only`, the other variants keep their guards and have no kernels, so a
    launch that takes one is refused.
  }];
  let options = [
    ListOption<"only", "only", "int64_t",
               "for each step, the one schedule that gets kernels, or -1 for none">];
  let dependentDialects = planDialects;
}

def SchedulePass : Pass<"tile-schedule", "::mlir::ModuleOp"> {
  let summary = "Runs `--tile-fuse`, `--tile-select` and `--tile-emit`";
  let description = [{
    ```
    tile-opt --tile-attach-target --tile-schedule='schedule=block'
    ```
  }];
  let options = [scheduleOption, fuseOption];
  let dependentDialects = planDialects;
}

def PlanKernelsPass : Pass<"tile-plan-kernels", "::mlir::ModuleOp"> {
  let summary = "Gives each hand-written kernel a launch plan";
  let description = [{
    The kernel then takes flat buffers and scalars, as a scheduled one does,
    and its loads and stores are masked gathers and scatters. Every index is
    checked against its bounds. On a GPU, a variant for aligned memrefs moves 16
    bytes at a time, and tests a whole tile's bounds once. Where the target's
    `index` has 32 bits, a last variant computes in `i64`, for launches in which
    those might not do.

    ```
    tile-opt --tile-attach-target --tile-plan-kernels
    ```
  }];
  let dependentDialects = ["::mlir::math::MathDialect",
                           "::mlir::memref::MemRefDialect",
                           "::mlir::scf::SCFDialect", "::tile::TileDialect"];
}

def ExpandReductionsPass : Pass<"tile-expand-reductions", "::tile::KernelOp"> {
  let summary = "Leaves only `custom` reductions in a kernel";
  let description = [{
    A built-in kind becomes element-wise ops that lift its operand to a state,
    a `custom` reduction that merges states, and ops that finish the result. An
    exact sum becomes a loop over its digits. A scan has a `tile.prefix` in the
    middle.

    ```
    tile-opt --tile-attach-target --tile-expand-reductions
    ```
  }];
  let dependentDialects = ["::mlir::math::MathDialect", "::mlir::scf::SCFDialect",
                           "::tile::TileDialect"];
}

def AssignLayoutsPass : Pass<"tile-assign-layouts", "::tile::KernelOp"> {
  let summary = "Chooses which threads hold each tile";
  let description = [{
    Neighbouring threads take neighbouring elements of the largest tiles, so
    that accesses coalesce, and the other layouts follow from those. Where a
    tile is needed in two layouts, a `tile.convert_layout` is inserted.

    ```
    tile-opt --tile-attach-target --tile-expand-reductions --tile-assign-layouts
    ```
  }];
  let dependentDialects = ["::tile::TileDialect"];
}

def DistributePass : Pass<"tile-distribute", "::mlir::ModuleOp"> {
  let summary = "Turns tile kernels into the code of one thread";
  let description = [{
    Each tile becomes the scalars that a thread holds. A reduction merges
    within the thread, then by subgroup shuffles, then through workgroup
    memory. Each kernel becomes a `gpu.func` in a `gpu.module` of its own,
    since a driver compiles or parses a whole module to launch one kernel.

    ```
    tile-opt --tile-distribute
    ```
  }];
  let options = [
    Option<"singleModule", "single-module", "bool", "false",
           "put every kernel in one module">];
  let dependentDialects = ["::mlir::gpu::GPUDialect", "::mlir::scf::SCFDialect",
                           "::mlir::vector::VectorDialect", "::tile::TileDialect"];
}

def SplitTilesPass : Pass<"tile-split-tiles", "::tile::KernelOp"> {
  let summary = "Turns tiles that are too large for registers into loops";
  let description = [{
    It is for a target whose workgroup is one thread. In a kernel that has such
    a tile, each load, store and reduction becomes a loop over short fragments.
    Element-wise ops are done on a fragment as it is needed, and the other tiles
    are held in workgroup memory. Code size then doesn't depend on the tiles.

    ```
    tile-opt --tile-expand-reductions --tile-split-tiles
    ```
  }];
  let dependentDialects = ["::mlir::memref::MemRefDialect",
                           "::mlir::scf::SCFDialect", "::tile::TileDialect"];
}

def VectorizePass : Pass<"tile-vectorize", "::mlir::ModuleOp"> {
  let summary = "Turns tile kernels into the vector code of one thread";
  let description = [{
    It takes the place of layouts and distribution on a target whose workgroup
    is one thread. Each tile becomes one flat vector, and a reduction a tree of
    shuffles. A gather or scatter whose indices count up is a plain load or
    store. One whose mask isn't all true goes lane by lane, out of line.

    ```
    tile-opt --tile-split-tiles --tile-vectorize
    ```
  }];
  let dependentDialects = ["::mlir::gpu::GPUDialect", "::mlir::math::MathDialect",
                           "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect",
                           "::mlir::vector::VectorDialect", "::tile::TileDialect"];
}

def SimplifyOpsPass : Pass<"tile-simplify-ops", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Rewrites scalar ops that not every lowering gets right";
  let description = [{
    Tests for NaN and infinity, and `math.copysign`, work on the bits. A signed
    remainder comes from the quotient, and arithmetic on `i1` is done in `i32`.
    A loop over a type that the target lacks counts in `i32`, and a shader counts
    bits a word at a time.

    ```
    tile-opt --tile-simplify-ops
    ```
  }];
  let dependentDialects = ["::tile::TileDialect"];
}

def ExpandMathPass : Pass<"tile-expand-math", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Turns the `math` ops that a target gets wrong into arithmetic";
  let description = [{
    A shader, which has neither `math_library` nor `ieee_arithmetic`, loses every function
    of floats, and `arith.divf` and `remf`, each to a call. Other targets lose a few.
    [Numerics](../numerics.md#math-functions) lists them, and has the accuracy.

    ```
    tile-opt --tile-expand-math
    ```
  }];
  let dependentDialects = ["::mlir::func::FuncDialect",
                           "::mlir::math::MathDialect", "::tile::TileDialect"];
}

def EmulateAtomicsPass : Pass<"tile-emulate-atomics", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Spells out the atomic additions that the target lacks";
  let description = [{
    A `tile.add_to` becomes `tile.atomic add`, or a loop around
    `tile.compare_exchange`. Floats add as `tile.addf` does, and keep subnormals.

    | Type | The addition |
    | --- | --- |
    | `i32` | Is one `tile.atomic add`. |
    | `i64` | Stays with `atomics64` and `i64`. Otherwise it is two, with a carry. |
    | 8 or 16 bits | Is a loop on the word that holds the element. |
    | `f32` | Stays with `float_atomics`, for a value of at least 2^-101, to which flushing makes no difference. Otherwise it is a loop. |
    | `f64` | Stays with `float_atomics`, is a loop with `atomics64`, and is otherwise an error. |

    ```
    tile-opt --tile-emulate-atomics --tile-emulate-floats
    ```
  }];
  let dependentDialects = ["::mlir::scf::SCFDialect", "::tile::TileDialect"];
}

def EmulateFloatsPass : Pass<"tile-emulate-floats", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Spells out the float operations that the target lacks";
  let description = [{
    Narrowing in a rounding mode, flushing, NaN-aware minimum and maximum, and a
    shader's conversions that would round twice become integer operations on the
    bits. A directed `tile.addf` or `tile.mulf` depends on the target:

    | It has | The op |
    | --- | --- |
    | `rounding_modes` | Stays. |
    | `rounding_control` | Stays if the whole kernel rounds that way, which becomes its `tile.rounding`. Otherwise it is rounded to nearest and corrected. |
    | Neither | Is done on integers. |

    One to nearest is done on integers too, where the device may flush a
    subnormal that must be kept.

    ```
    tile-opt --tile-emulate-floats
    ```
  }];
  let dependentDialects = ["::mlir::math::MathDialect",
                           "::mlir::vector::VectorDialect", "::tile::TileDialect"];
}

def PackStoragePass : Pass<"tile-pack-storage", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Accesses memory in 32-bit words";
  let description = [{
    On a target without `narrow_types`, every access becomes one of words. A
    single 8- or 16-bit value stays if the target has storage for it.
    Otherwise storing it takes two atomics, as its word is shared. Workgroup
    memory is accessed one word at a time.

    ```
    tile-opt --tile-pack-storage
    ```
  }];
  let dependentDialects = ["::mlir::vector::VectorDialect", "::tile::TileDialect"];
}

def GroupBranchesPass : Pass<"tile-group-branches", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Brings together a shader's branches on one condition";
  let description = [{
    Each masked access to a part of a state is a branch, and SwiftShader's compile
    time doubles with each branch in a loop. This moves away the arithmetic between
    such `scf.if` ops, so that canonicalising makes them one.

    ```
    tile-opt --tile-group-branches --tile-tidy
    ```
  }];
}

def TidyPass : Pass<"tile-tidy", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Canonicalises thread code, in time that is linear in its length";
  let description = [{
    It does what `--cse --canonicalize` does. That takes time quadratic in the
    length of a branch or a loop's body, which unrolling makes long.

    ```
    tile-opt --tile-tidy
    ```
  }];
}

def EmulateNarrowTypesPass
    : Pass<"tile-emulate-narrow-types", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Holds 8- and 16-bit values in 32-bit registers";
  let description = [{
    On a target without `narrow_types`, an `i8`, `i16`, `f16` or `bf16` becomes
    its bits in an `i32`. Each op widens its operands and narrows its result.

    ```
    tile-opt --tile-pack-storage --tile-emulate-narrow-types
    ```
  }];
  let dependentDialects = ["::tile::TileDialect"];
}

def DisguiseSelectsPass : Pass<"tile-disguise-selects", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Keeps a driver from changing the sign of a chosen zero";
  let description = [{
    Lavapipe 22 takes a choice between 1 and -0 for a conversion of the condition,
    which gives +0. It does the same to -1 and +0, and to integers with those bits.
    In a shader, such an `arith.select` becomes one of other constants, and an op
    that changes the result back.

    ```
    tile-opt --tile-tidy --tile-disguise-selects
    ```
  }];
}

def EmulateHalvesPass : Pass<"tile-emulate-halves", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Holds `f16` and `bf16` values as their bits";
  let description = [{
    In vector code, each becomes an `i16`. An op widens its operands to `f32`
    and narrows its result, with the device's conversions if it has `f16`.

    ```
    tile-opt --tile-vectorize --tile-emulate-floats --tile-emulate-halves
    ```
  }];
  let dependentDialects = ["::mlir::vector::VectorDialect", "::tile::TileDialect"];
}

def EmulateI64Pass : Pass<"tile-emulate-i64", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Holds 64-bit integers in pairs of words";
  let description = [{
    On a target without `i64`, each one becomes a `vector<2xi32>`. Only a
    `tile.compare_exchange` keeps the type.

    ```
    tile-opt --tile-pack-storage --tile-emulate-i64
    ```
  }];
  let dependentDialects = ["::mlir::scf::SCFDialect",
                           "::mlir::vector::VectorDialect", "::tile::TileDialect"];
}

def ConvertToNVVMPass : Pass<"tile-convert-to-nvvm", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Lowers thread code to the LLVM and NVVM dialects";
  let description = [{
    A kernel takes a pointer per buffer, and then its scalars. Directed and
    flushing arithmetic become the native instructions.

    ```
    tile-opt --tile-convert-to-nvvm
    ```
  }];
  let dependentDialects = ["::mlir::cf::ControlFlowDialect",
                           "::mlir::LLVM::LLVMDialect", "::mlir::NVVM::NVVMDialect"];
}

def ConvertToHostPass : Pass<"tile-convert-to-host", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Lowers vector code to the LLVM dialect, for a CPU";
  let description = [{
    A kernel becomes a function that runs one workgroup. It takes an array of
    buffers, an array of scalars, its workgroup memory and its place in the
    grid. `math` ops without an instruction call the C library.

    ```
    tile-opt --tile-convert-to-host
    ```
  }];
  let dependentDialects = ["::mlir::cf::ControlFlowDialect", "::mlir::func::FuncDialect",
                           "::mlir::LLVM::LLVMDialect", "::mlir::ub::UBDialect",
                           "::mlir::vector::VectorDialect"];
}

def ConvertToSPIRVPass : Pass<"tile-convert-to-spirv", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Lowers thread code to SPIR-V for Vulkan 1.1";
  let description = [{
    The `gpu.module` gains a `spirv.module` with an entry point per kernel.
    Buffers are storage bindings, and scalars are a uniform block after them.

    ```
    tile-opt --tile-convert-to-spirv
    ```
  }];
  let dependentDialects = ["::mlir::spirv::SPIRVDialect",
                           "::mlir::vector::VectorDialect"];
}

def LegalizeForWGSLPass
    : Pass<"tile-legalize-for-wgsl", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Leaves only thread code that has a spelling in WGSL";
  let description = [{
    Floats are compared on their bits, since WGSL lets a compiler assume that
    there is no NaN. Arithmetic that it lacks, such as the high half of a
    product, is spelled out. A buffer that is written is accessed as one type,
    and one that is only read as at most two. What is left without a spelling
    is an error, so the printer only reads.

    ```
    tile-opt --tile-legalize-for-wgsl
    ```
  }];
  let dependentDialects = ["::mlir::math::MathDialect", "::mlir::ub::UBDialect",
                           "::mlir::vector::VectorDialect", "::tile::TileDialect"];
}

#endif // TILE_CONVERSION_PASSES_TD
