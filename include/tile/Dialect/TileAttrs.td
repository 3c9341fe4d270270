//===- TileAttrs.td - Enums and attributes -----------------*- tablegen -*-===//

#ifndef TILE_ATTRS_TD
#define TILE_ATTRS_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/TensorEncoding.td"
include "tile/Dialect/TileDialect.td"

// Bytecode stores an enum's number, so cases are only ever appended.
let cppNamespace = "::tile" in {

def Tile_Kind : I32EnumAttr<"Kind", "what a reduction computes", [
  I32EnumAttrCase<"Sum", 0, "sum">,
  I32EnumAttrCase<"Prod", 1, "prod">,
  I32EnumAttrCase<"Min", 2, "min">,
  I32EnumAttrCase<"Max", 3, "max">,
  I32EnumAttrCase<"ArgMin", 4, "argmin">,
  I32EnumAttrCase<"ArgMax", 5, "argmax">,
  I32EnumAttrCase<"And", 6, "and">,
  I32EnumAttrCase<"Or", 7, "or">,
  I32EnumAttrCase<"Xor", 8, "xor">,
  I32EnumAttrCase<"Custom", 9, "custom">,
  I32EnumAttrCase<"Mean", 10, "mean">,
  I32EnumAttrCase<"Var", 11, "var">,
  I32EnumAttrCase<"Std", 12, "std">,
  I32EnumAttrCase<"Norm", 13, "norm">,
  I32EnumAttrCase<"LogSumExp", 14, "logsumexp">]>;

def Tile_Rounding : I32EnumAttr<"Rounding", "an IEEE 754 rounding mode", [
  I32EnumAttrCase<"ToNearestEven", 0, "to_nearest_even">,
  I32EnumAttrCase<"TowardZero", 1, "toward_zero">,
  I32EnumAttrCase<"Downward", 2, "downward">,
  I32EnumAttrCase<"Upward", 3, "upward">]>;

def Tile_GridDim : I32EnumAttr<"GridDim", "a dimension of the grid", [
  I32EnumAttrCase<"X", 0, "x">,
  I32EnumAttrCase<"Y", 1, "y">,
  I32EnumAttrCase<"Z", 2, "z">]>;

def Tile_Query : I32EnumAttr<"Query", "a fact that is known at launch", [
  I32EnumAttrCase<"GridX", 0, "grid_x">,
  I32EnumAttrCase<"GridY", 1, "grid_y">,
  I32EnumAttrCase<"GridZ", 2, "grid_z">,
  I32EnumAttrCase<"Multiprocessors", 3, "multiprocessors">,
  I32EnumAttrCase<"MaxLoopTrips", 4, "max_loop_trips">,
  I32EnumAttrCase<"MaxBindingBytes", 5, "max_binding_bytes">,
  I32EnumAttrCase<"Iteration", 6, "iteration">]>;

def Tile_AtomicKind : I32EnumAttr<"AtomicKind", "an atomic update", [
  I32EnumAttrCase<"Add", 0, "add">,
  I32EnumAttrCase<"And", 1, "and">,
  I32EnumAttrCase<"Or", 2, "or">]>;

def Tile_Native : I32BitEnum<"Native", "what a target does without emulation", [
  I32BitEnumCaseNone<"None", "none">,
  I32BitEnumCaseBit<"F64", 0, "f64">,
  I32BitEnumCaseBit<"I64", 1, "i64">,
  I32BitEnumCaseBit<"Storage8", 2, "storage8">,
  I32BitEnumCaseBit<"Storage16", 3, "storage16">,
  I32BitEnumCaseBit<"DeviceOrdering", 4, "device_ordering">,
  I32BitEnumCaseBit<"IeeeSpecials", 5, "ieee_specials">,
  I32BitEnumCaseBit<"Subnormals", 6, "subnormals">,
  I32BitEnumCaseBit<"NarrowTypes", 7, "narrow_types">,
  I32BitEnumCaseBit<"FloatMinMax", 8, "float_min_max">,
  I32BitEnumCaseBit<"RoundingModes", 9, "rounding_modes">,
  I32BitEnumCaseBit<"F16", 10, "f16">,
  I32BitEnumCaseBit<"Software", 11, "software">,
  I32BitEnumCaseBit<"RoundingControl", 12, "rounding_control">,
  I32BitEnumCaseBit<"OwnSubnormals", 13, "own_subnormals">,
  I32BitEnumCaseBit<"Atomics64", 14, "atomics64">,
  I32BitEnumCaseBit<"FloatAtomics", 15, "float_atomics">,
  I32BitEnumCaseBit<"Fma", 16, "fma">,
  I32BitEnumCaseBit<"MathLibrary", 17, "math_library">,
  I32BitEnumCaseBit<"IeeeArithmetic", 18, "ieee_arithmetic">,
  I32BitEnumCaseBit<"Packed", 19, "packed">,
  I32BitEnumCaseBit<"Clusters", 20, "clusters">,
  I32BitEnumCaseBit<"Progress", 21, "progress">]>;

} // cppNamespace

def Tile_TuningAttr : AttrDef<Tile_Dialect, "Tuning"> {
  let mnemonic = "tuning";
  let summary = "The numbers from which schedules are worked out";
  let description = [{
    It is part of a target's description, and the defaults suit a large GPU.
    Every tuning gives right results, but float sums may round differently. A
    number beyond what the target has is lowered to that. With `serial_bytes`
    above 64, threads that share an output also take one stretch of it each, as
    suits a device that runs on a CPU. Strips have no use for it.

    ```mlir
    #tile.tuning<workgroup_size = 128, bytes_in_flight = 128>
    ```
  }];
  let parameters = (ins
    DefaultValuedParameter<"unsigned", "256",
        "the threads of a workgroup: a power of two, 32 to 1024">:$workgroup_size,
    DefaultValuedParameter<"unsigned", "64",
        "what a thread asks for before it uses any: a power of two, 16 to 256">
        :$bytes_in_flight,
    DefaultValuedParameter<"unsigned", "4",
        "the workgroups per multiprocessor that a split aims for: 1 to 64">
        :$resident_groups,
    DefaultValuedParameter<"unsigned", "32",
        "the narrowest index to use: 32 or 64">:$index_bits,
    DefaultValuedParameter<"bool", "true",
        "whether odd shapes are read through workgroup memory">:$staging,
    DefaultValuedParameter<"unsigned", "64",
        "the longest row for one thread, if such rows fill the device: 64 to 2^20">
        :$serial_bytes,
    DefaultValuedParameter<"int64_t", "0",
        "above this, a tensor is read in pieces though the device could bind it: 0 for never, or at least 64">
        :$piece_bytes);
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
  let builders = [
    AttrBuilder<(ins), [{ return $_get($_ctxt, 256, 64, 4, 32, true, 64, 0); }]>];
  let extraClassDeclaration = [{
    /// Whether a thread does best on a stretch of its own, as on a CPU.
    bool isSerial() const { return getSerialBytes() > 64; }
  }];
}

def Tile_TargetAttr : AttrDef<Tile_Dialect, "Target"> {
  let mnemonic = "target";
  let summary = "A description of the devices that code is made for";
  let description = [{
    It is the `tile.target` attribute of a module. The shared passes read it,
    and never ask which back end it is for.

    | In `native` | The device has |
    | --- | --- |
    | `f64`, `i64` | Arithmetic on that type. |
    | `storage8`, `storage16` | Loads and stores of one value of that width. |
    | `narrow_types` | 8- and 16-bit values in registers and in vector accesses. |
    | `device_ordering` | Ordering of memory between the workgroups of a dispatch. |
    | `ieee_specials` | Controls that keep signed zeros, infinities and NaN, and that round to nearest. |
    | `subnormals` | A control that keeps subnormals. |
    | `own_subnormals` | Its own handling of subnormals in arithmetic to nearest, which the user accepts. |
    | `float_min_max` | `arith.maximumf` and its kin, as `arith` defines them. |
    | `rounding_modes` | Directed addition and multiplication, and an `f32` addition that flushes. |
    | `rounding_control` | One rounding mode for a whole kernel, and arithmetic that is done as it is written. |
    | `f16` | Widening of an `f16`, and stores to a buffer that is accessed as nothing else. |
    | `atomics64` | An atomic addition and a compare-and-exchange of `i64`. |
    | `float_atomics` | An atomic addition of `f64`, and one of `f32` that may flush subnormals. |
    | `fma` | A multiplication and addition in one instruction. |
    | `ieee_arithmetic` | Division, square roots and conversions that round correctly, and sums that stay as written. |
    | `math_library` | The same, and `math` ops that are accurate for every argument. |
    | `packed` | Integer instructions that take twice the elements at half the width, down to 8 bits. |
    | `clusters` | Up to 8 workgroups that run at once, and can wait for each other. |
    | `progress` | Workgroups that keep running once they start, so a later one can wait for an earlier one. |
    | `software` | No GPU. Code for this description is kept from other devices. |

    With `vector_bytes`, a workgroup is one thread that holds tiles in vectors,
    as on a CPU.

    ```mlir
    #tile.target<backend = "vulkan", native = i64|storage16, min_subgroup_size = 8>
    ```
  }];
  let parameters = (ins
    StringRefParameter<"`cpu`, `cuda`, `vulkan` or `webgpu`">:$backend,
    DefaultValuedParameter<"unsigned", "0",
        "CUDA's oldest compute capability, such as 75">:$arch,
    DefaultValuedParameter<"Native", "Native::None",
        "what needs no emulation">:$native,
    DefaultValuedParameter<"unsigned", "1",
        "the threads that can surely shuffle together">:$min_subgroup_size,
    DefaultValuedParameter<"unsigned", "128",
        "a multiple of every subgroup size">:$max_subgroup_size,
    DefaultValuedParameter<"unsigned", "128",
        "the most threads in a workgroup">:$max_workgroup_size,
    DefaultValuedParameter<"unsigned", "16384",
        "the bytes of workgroup memory">:$workgroup_memory,
    DefaultValuedParameter<"unsigned", "65535",
        "the most workgroups along x">:$max_grid,
    DefaultValuedParameter<"unsigned", "32",
        "the widest index into a buffer: 32 or 64">:$index_bits,
    DefaultValuedParameter<"unsigned", "0",
        "0 if the launch plan must ask the device">:$multiprocessors,
    DefaultValuedParameter<"TuningAttr", "TuningAttr::get($_ctxt)",
        "what the scheduler aims for">:$tuning,
    DefaultValuedParameter<"unsigned", "0",
        "the width of a thread's vectors: 16, 32 or 64, or 0 for none">:$vector_bytes,
    StringRefParameter<"a CPU's: `sse2`, `avx2`, `avx512` or `neon`", [{""}]>
        :$instruction_set,
    DefaultValuedParameter<"unsigned", "8",
        "the buffers that fusion may give one kernel">:$max_buffers,
    DefaultValuedParameter<"int64_t", "0",
        "what each device can bind of a buffer, or 0 if all can bind any">:$binding_bytes);
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    bool has(Native bits) const { return bitEnumContainsAll(getNative(), bits); }
    bool hasAny(Native bits) const { return bitEnumContainsAny(getNative(), bits); }
    /// Whether a workgroup has many threads, and not one with vectors.
    bool hasThreads() const { return getVectorBytes() == 0; }
    /// Whether the device may round its float arithmetic, and order it, as it likes.
    bool isLoose() const { return !hasAny(Native::IeeeArithmetic | Native::MathLibrary); }
    /// Whether the device may flush subnormals that must be kept.
    bool mayFlush() const { return !hasAny(Native::Subnormals | Native::OwnSubnormals); }
    TargetAttr with(Native bits) const;
    TargetAttr withTuning(TuningAttr tuning) const;

    /// The description on the module around `op`. Reports its absence.
    static mlir::FailureOr<TargetAttr> lookup(mlir::Operation *op);
  }];
}

def Tile_LayoutAttr : AttrDef<Tile_Dialect, "Layout",
    [DeclareAttrInterfaceMethods<VerifiableTensorEncoding>]> {
  let mnemonic = "layout";
  let summary = "Which thread and register hold each element of a tile";
  let description = [{
    It is a tensor's encoding. Take a 6 x 4 tile and 8 threads:

    ```mlir
    tensor<6x4xf32, #tile.layout<threads = [2, 4], strides = [4, 1]>>
    ```

    Threads 0 to 3 hold row 0, and threads 4 to 7 hold row 1. The pattern then
    repeats, so each thread has three registers, for every second row.

    In general, thread `t` is at `c = t / strides[d] % threads[d]` along
    dimension `d`, and holds the elements `c`, `c + threads[d]` and so on.
    Registers are numbered in row-major order. Those past the tile's extent
    hold nothing. Threads at the same place in every dimension hold copies, as
    they do after a reduction, and only the lowest of them stores.

    With `widths`, a thread takes `widths[d]` neighbouring elements in place of
    each of those. So with `threads = [2]` and `widths = [4]`, thread 0 holds
    elements 0 to 3 and 8 to 11, which it can load four at a time.
  }];
  let parameters = (ins
    AttrParameter<"::mlir::DenseI64ArrayAttr",
        "the threads along each dimension">:$threads,
    AttrParameter<"::mlir::DenseI64ArrayAttr",
        "the difference in thread index between neighbours">:$strides,
    OptionalParameter<"::mlir::DenseI64ArrayAttr",
        "the neighbouring elements that a thread takes, by default 1">:$widths);
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
}

include "tile/Dialect/ScheduleAttr.td"

#endif // TILE_ATTRS_TD
