//===- Probe.cpp - A trial of a device's float arithmetic -----------------===//

#include "Probe.h"
#include "tile/Runtime/Support.h"

#include <bit>
#include <cmath>

namespace tile::runtime {
namespace {

/// Workgroup i replaces pair i with its sum and its product.
constexpr std::string_view kWgsl = R"(
@group(0) @binding(0) var<storage, read_write> pairs: array<vec2f>;
@compute @workgroup_size(1)
fn run(@builtin(workgroup_id) id: vec3u) {
  let pair = pairs[id.x];
  pairs[id.x] = vec2f(pair.x + pair.y, pair.x * pair.y);
})";

/// The same in SPIR-V, which the runtime has no assembler for.
std::string writeSpirv() {
  // NOLINTNEXTLINE(performance-enum-size): they are words.
  enum Id : uint32_t {
    Run = 1,
    Void,
    Signature,
    Word,
    Words,
    Real,
    Pair,
    Pairs,
    Block,
    InputPointer,
    BlockPointer,
    PairPointer,
    Zero,
    Group,
    Buffer,
    Entry,
    Ids,
    Index,
    Place,
    Before,
    Left,
    Right,
    Sum,
    Product,
    After,
    Bound
  };
  constexpr uint32_t input = 1, storage = 12, name = 'r' | 'u' << 8 | 'n' << 16;
  const std::vector<std::vector<uint32_t>> instructions = {
      {17, 1},                             // OpCapability Shader
      {14, 0, 1},                          // OpMemoryModel Logical GLSL450
      {15, 5, Run, name, Group},           // OpEntryPoint GLCompute
      {16, Run, 17, 1, 1, 1},              // OpExecutionMode LocalSize
      {71, Group, 11, 26},                 // OpDecorate BuiltIn WorkgroupId
      {71, Pairs, 6, 8},                   // OpDecorate ArrayStride
      {71, Block, 2},                      // OpDecorate Block
      {72, Block, 0, 35, 0},               // OpMemberDecorate Offset
      {71, Buffer, 34, 0},                 // OpDecorate DescriptorSet
      {71, Buffer, 33, 0},                 // OpDecorate Binding
      {19, Void},                          // OpTypeVoid
      {33, Signature, Void},               // OpTypeFunction
      {21, Word, 32, 0},                   // OpTypeInt
      {23, Words, Word, 3},                // OpTypeVector
      {22, Real, 32},                      // OpTypeFloat
      {23, Pair, Real, 2},                 // OpTypeVector
      {29, Pairs, Pair},                   // OpTypeRuntimeArray
      {30, Block, Pairs},                  // OpTypeStruct
      {32, InputPointer, input, Words},    // OpTypePointer
      {32, BlockPointer, storage, Block},  // OpTypePointer
      {32, PairPointer, storage, Pair},    // OpTypePointer
      {43, Word, Zero, 0},                 // OpConstant
      {59, InputPointer, Group, input},    // OpVariable
      {59, BlockPointer, Buffer, storage}, // OpVariable
      {54, Void, Run, 0, Signature},       // OpFunction
      {248, Entry},                        // OpLabel
      {61, Words, Ids, Group},             // OpLoad
      {81, Word, Index, Ids, 0},           // OpCompositeExtract
      {65, PairPointer, Place, Buffer, Zero, Index}, // OpAccessChain
      {61, Pair, Before, Place},                     // OpLoad
      {81, Real, Left, Before, 0},                   // OpCompositeExtract
      {81, Real, Right, Before, 1},                  // OpCompositeExtract
      {129, Real, Sum, Left, Right},                 // OpFAdd
      {133, Real, Product, Left, Right},             // OpFMul
      {80, Pair, After, Sum, Product},               // OpCompositeConstruct
      {62, Place, After},                            // OpStore
      {253},                                         // OpReturn
      {56}};                                         // OpFunctionEnd
  std::vector<uint32_t> words = {0x07230203, 0x00010300, 0, Bound, 0};
  for (std::vector<uint32_t> instruction : instructions) {
    instruction[0] |= instruction.size() << 16;
    words.insert(words.end(), instruction.begin(), instruction.end());
  }
  return {reinterpret_cast<const char *>(words.data()), 4 * words.size()};
}

struct Trial {
  std::array<float, 2> operands, sumAndProduct;
  std::string_view subject;
};

constexpr float kInfinity = INFINITY, kQuietNaN = NAN;
constexpr Trial kTrials[] = {
    {{kQuietNaN, 0}, {kQuietNaN, kQuietNaN}, "lose NaN"},
    {{kInfinity, 0}, {kInfinity, kQuietNaN}, "lose infinities"},
    {{kInfinity, -kInfinity}, {kQuietNaN, -kInfinity}, "lose infinities"},
    {{0x1p127F, 0x1p127F},
     {kInfinity, kInfinity},
     "don't overflow to infinity"},
    {{-0.0F, -0.0F}, {-0.0F, 0}, "lose the sign of zero"},
    {{-0.0F, 0}, {0, -0.0F}, "lose the sign of zero"},
    {{1, 0x1p-24F}, {1, 0x1p-24F}, "don't round to nearest"},
    {{0x1.000002p0F, 1.5F}, {2.5F, 0x1.800004p0F}, "don't round to nearest"},
    {{1, 0x1.8p-23F}, {0x1.000004p0F, 0x1.8p-23F}, "don't round to nearest"}};

} // namespace

Status probeArithmetic(Driver &driver) {
  const DeviceInfo &info = driver.getInfo();
  bool isWgsl = info.target == "webgpu";
  // With these controls, a kernel asks for what it needs.
  if (!isWgsl && (info.target != "vulkan" ||
                  info.features.contains(Feature::IeeeSpecials)))
    return {};
  std::vector<std::array<float, 2>> pairs;
  for (const Trial &trial : kTrials)
    pairs.push_back(trial.operands);
  std::span bytes = std::as_writable_bytes(std::span(pairs));

  Kernel kernel = {.name = "run", .numBuffers = 1};
  if (isWgsl)
    kernel.views = {{.isWritable = true, .minBytes = 8}};
  TILE_ASSIGN(auto code, driver.loadModule({.code = isWgsl ? std::string(kWgsl)
                                                           : writeSpirv()}));
  TILE_ASSIGN(auto function, driver.loadKernel(*code, kernel));
  TILE_ASSIGN(auto memory, driver.allocate(std::ssize(bytes)));
  TILE_TRY(driver.write(*memory, 0, bytes));
  Driver::Command command = {function.get(),
                             {std::ssize(pairs), 1, 1},
                             {{memory.get(), 0, std::ssize(bytes)}}};
  TILE_ASSIGN(auto fence, driver.submit({&command, 1}, /*timed=*/false));
  if (fence)
    TILE_TRY(fence->wait());
  TILE_TRY(driver.read(*memory, 0, bytes));

  auto isRight = [](float got, float right) {
    return std::isnan(right)
               ? std::isnan(got)
               : std::bit_cast<uint32_t>(got) == std::bit_cast<uint32_t>(right);
  };
  for (size_t i = 0; i < pairs.size(); ++i)
    if (!std::ranges::equal(pairs[i], kTrials[i].sumAndProduct, isRight))
      return unsupported("the sums or products of ", info.name, " ",
                         kTrials[i].subject, ", so its results would be wrong");
  return {};
}

} // namespace tile::runtime
