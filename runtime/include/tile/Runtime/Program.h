//===- Program.h - Compiled kernels and their launch plans ------*- C++ -*-===//
//
// The one thing that the compiler and the runtime share. It is plain data;
// docs/program-format.md gives its encoding.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_RUNTIME_PROGRAM_H
#define TILE_RUNTIME_PROGRAM_H

#include "tile/Runtime/Result.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tile::runtime {

/// An `i1` takes a byte, and any value but zero is true.
enum class ElementType { I1, I8, I16, I32, I64, F16, BF16, F32, F64 };

int64_t getByteWidth(ElementType type);
bool isFloat(ElementType type);
/// The name that MLIR gives the type, such as "bf16".
std::string_view toString(ElementType type);
std::optional<ElementType> parseElementType(std::string_view name);

/// What a module may need of a device, beyond its back end's baseline.
enum class Feature {
  F64,
  I64,
  /// Loads and stores of single bytes, without arithmetic on them.
  Storage8,
  /// The same for 16-bit values.
  Storage16,
  /// Atomics and fences order memory between the workgroups of a dispatch.
  DeviceOrdering,
  /// Float arithmetic can be told to keep signed zeros, infinities and NaN.
  IeeeSpecials,
  /// Float arithmetic can be told to keep subnormals.
  Subnormals,
  /// Atomic operations on `i64` in buffers.
  Atomics64,
  /// WGSL's `f16` type.
  F16,
  /// The device runs on the CPU. A module asks for it if it is tuned for that.
  Software,
  /// Any x86-64 processor.
  Sse2,
  /// All of x86-64-v3: AVX2, FMA, F16C, BMI and the rest.
  Avx2,
  /// All of x86-64-v4: AVX-512 F, BW, CD, DQ and VL.
  Avx512,
  /// Any AArch64 processor.
  Neon,
};

/// The enumerator's name in lower case, such as "device_ordering".
std::string_view toString(Feature feature);
std::optional<Feature> parseFeature(std::string_view name);

/// Code that a driver loads as a whole, on first use.
struct Module {
  std::set<Feature> features;
  /// The smallest subgroup that its shuffles are right for; 1 without any.
  /// Above 1, the driver must launch it with full subgroups.
  int64_t minSubgroupSize = 1;
  /// CUDA's lowest compute capability, such as 75; otherwise 0.
  int64_t computeCapability = 0;
  /// PTX or WGSL text without a terminator, a SPIR-V binary, or a relocatable
  /// ELF object that needs only the C library.
  std::string code;
};

/// One of a WGSL kernel's storage variables. A variable has one element type,
/// so a buffer that is only read may have two.
struct BufferView {
  uint32_t buffer = 0;
  bool isWritable = false;
  /// 4, 8 or 16. A smaller range is never accessed through this view, but
  /// WebGPU refuses it, so another buffer must stand in.
  int64_t minBytes = 4;
};

/// Runs the workgroup at `x`, `y` and `z`. Each scalar takes 64 bits. The
/// workgroup memory is the thread's own, and aligned to 64 bytes. A buffer need
/// only be aligned to its elements, and nothing past its last is touched. The
/// floating-point environment must be the default one, and only its flags
/// change.
using CpuKernel = void(void *const *buffers, const int64_t *scalars,
                       void *workgroupMemory, int64_t x, int64_t y, int64_t z);

/// CUDA takes one pointer per buffer and then the scalars, as parameters.
/// Vulkan takes the buffers at bindings 0 to N-1 of set 0, and the scalars, if
/// any, at binding N: a uniform block of 32-bit words with no padding, in
/// which a 64-bit scalar's low word comes first. WebGPU does the same in group
/// 0, with the views in place of the buffers. On the CPU it is a `CpuKernel`.
struct Kernel {
  /// The entry point, of letters, digits and underscores.
  std::string name;
  uint32_t module = 0;
  int64_t workgroupSize = 1;
  /// What the code declares; the launch adds none.
  int64_t workgroupMemoryBytes = 0;
  uint32_t numBuffers = 0;
  /// 32 or 64 for each scalar, which is the low bits of its expression.
  std::vector<uint32_t> scalarBits;
  /// WebGPU only. A buffer that the kernel never accesses has none.
  std::vector<BufferView> views = {};
  /// Set if the application was linked with it. No file holds this.
  CpuKernel *linked = nullptr;
};

/// An index into `Plan::expressions`.
using ExprId = uint32_t;

/// Values are signed 64-bit integers, and overflow is an error. Only what is
/// needed is evaluated: `And`, `Or` and `Select` short-circuit.
enum class ExprOp {
  // Leaves, whose operands are immediates.
  Constant,        // value
  Offset,          // parameter
  Size,            // parameter, dimension
  Stride,          // parameter, dimension
  Scalar,          // parameter: its bits, with integers sign-extended
  Grid,            // dimension of the grid that the caller gave a kernel
  Multiprocessors, // of the device
  MaxLoopTrips,    // of the device
  MaxBindingBytes, // of the device
  Iteration,       // of the dispatch that is being repeated, from 0
  // Nodes, whose operands are earlier expressions.
  Add,
  Sub,
  Mul,
  Div, // toward zero
  Rem, // with the dividend's sign
  CeilDiv,
  Min,
  Max,
  Eq, // The comparisons give 0 or 1.
  Ne,
  Lt,
  Le,
  And, // The logical ops take any value but 0 as true, and give 0 or 1.
  Or,
  Select, // condition, if true, if false
};

struct Expr {
  ExprOp op = ExprOp::Constant;
  std::vector<int64_t> operands;
};

/// Text in which each `{}` stands for the next value.
struct Message {
  std::string text;
  std::vector<ExprId> values;
};

struct Check {
  ExprId condition = 0;
  /// A failure is `Unsupported` if set, and `InvalidArgument` otherwise.
  bool isLimit = false;
  Message message;
};

/// A parameter of one axis whose integers must rise from 0 or more to at most
/// `rows`. They are only read if they come from host memory.
struct OffsetsCheck {
  uint32_t parameter = 0;
  ExprId rows = 0;
};

/// Memory that lives for one launch. It is only allocated if it is bound.
struct Scratch {
  ExprId bytes = 0;
  /// It holds zeros when the launch starts, and the kernels leave it so.
  bool zeroed = false;
};

/// The multiple of bytes at which buffers and bindings start.
constexpr int64_t kBindingAlignment = 256;
/// A CUDA kernel with more workgroup memory declares all of it as dynamic.
constexpr int64_t kMaxStaticSharedBytes = 48 << 10;

/// A range of a buffer, which the kernel sees as starting at zero. Drivers
/// round its size up to 4 bytes, and accept an empty one.
struct Binding {
  enum class Source { Parameter, Scratch, Prints, Constant };
  Source source = Source::Parameter;
  /// 0 for the print buffer.
  uint32_t index = 0;
  /// From the buffer's start; a multiple of `kBindingAlignment`.
  ExprId byteOffset = 0;
  ExprId byteSize = 0;
};

/// Each dispatch sees what earlier ones wrote. An empty grid runs nothing.
struct Dispatch {
  uint32_t kernel = 0;
  std::array<ExprId, 3> grid = {};
  std::vector<Binding> bindings;
  std::vector<ExprId> scalars;
  /// How often it runs; once if absent.
  std::optional<ExprId> repeat;
  /// So many of the next dispatches run after each of its runs. Their own
  /// `repeat` and `followers` are ignored.
  uint32_t followers = 0;
};

struct Variant {
  /// "thread", "subgroup", "block" or "split"; "kernel" if written by hand.
  std::string schedule;
  Message reason;
  ExprId guard = 0;
  /// Made only if this variant is the one taken.
  std::vector<Check> checks;
  std::vector<Dispatch> dispatches;
  /// The text of its `#tile.schedule`, for people and tuners, or empty.
  std::string attribute = {};
};

/// Some of an entry's work, done by the first variant whose guard holds.
struct Step {
  std::string label;
  std::vector<Variant> variants;
};

struct Plan {
  std::vector<Expr> expressions;
  /// One shape per `Result` parameter. They depend on no result.
  std::vector<std::vector<ExprId>> resultShapes;
  /// Made in order, before any step. They depend on no result.
  std::vector<Check> checks;
  std::vector<Scratch> scratch;
  std::vector<Step> steps;
  std::vector<OffsetsCheck> offsets = {};
};

constexpr int64_t kDynamic = -1;
constexpr size_t kMaxRank = 8;

struct Parameter {
  enum class Role {
    /// A value, which has no shape.
    Scalar,
    /// A tensor that is only read.
    Input,
    /// A tensor that a hand-written kernel writes, and may also read.
    InOut,
    /// A function's result, which the caller allocates. It is written in full
    /// and overlaps no other argument. Results come last.
    Result,
  };
  Role role = Role::Input;
  ElementType type = ElementType::F32;
  /// Extents, or `kDynamic`.
  std::vector<int64_t> shape;
};

/// One of a kernel's `tile.print` ops.
struct Print {
  std::string label;
  ElementType type = ElementType::F32;
  std::vector<int64_t> shape;
};

/// Before its value, a record has the print's index and the workgroup.
constexpr int64_t kPrintHeaderWords = 4;
constexpr int64_t kDefaultPrintBytes = 1 << 20;
constexpr int64_t kMaxPrintBytes = 64 << 20;

struct Entry {
  std::string name;
  /// Whether it is a hand-written kernel, to which the caller gives a grid.
  bool takesGrid = false;
  std::vector<Parameter> parameters;
  /// Best first. A device runs the first whose modules it all supports.
  std::vector<Plan> plans;
  /// If there are any, the runtime gives each run a print buffer.
  std::vector<Print> prints = {};
  /// That buffer's room for records, which follows its counters.
  int64_t printBytes = 0;

  /// With the counters, or 0 if nothing is printed.
  int64_t getPrintBufferBytes() const;
};

struct Program {
  /// "cpu", "cuda", "vulkan" or "webgpu".
  std::string target;
  std::vector<Module> modules;
  std::vector<Kernel> kernels;
  std::vector<Entry> entries;
  /// Bytes that kernels only read. A device gets each on first use.
  std::vector<std::string> constants = {};

  /// Fails with the names that there are.
  Result<const Entry *> findEntry(std::string_view name) const;
};

/// Checks every index and count, so that code which walks it need not.
Status verify(const Program &program);

/// Whether `bytes` starts as a program file does.
bool isProgramFile(std::string_view bytes);
std::string serialize(const Program &program);
/// Refuses a file that is damaged, of a newer version, or fails `verify`.
Result<Program> deserialize(std::string_view bytes);

} // namespace tile::runtime

#endif // TILE_RUNTIME_PROGRAM_H
