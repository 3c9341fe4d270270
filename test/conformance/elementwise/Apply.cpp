//===- Apply.cpp - One element-wise op on the device under test -----------===//

#include "Apply.h"

#include "Case.h"
#include "Workbench.h"
#include "tile/Compiler/CachingCompiler.h"
#include "tile/Runtime/CpuDriver.h"
#include "llvm/Support/CommandLine.h"

#include <gtest/gtest.h>

using namespace tile;
using namespace tile::conformance;
using namespace tile::runtime;
namespace cl = llvm::cl;

static cl::opt<std::string> deviceName("device", cl::Required,
                                       cl::desc("a device, or 'reference'"));
static cl::opt<bool> hidesI64("hide-i64", cl::desc("emulate 64-bit integers"));
static cl::opt<int64_t> samples("samples", cl::init(4000),
                                cl::desc("random arguments for each function"));

/// Null for the interpreter.
static const Device *device = nullptr;

/// Each thread takes one element, which keeps the code short.
constexpr int64_t kTile = 64;

template <typename T>
static T must(Result<T> result) {
  if (!result)
    throw std::runtime_error(result.error().message);
  return std::move(*result);
}

static std::vector<uint64_t> apply(const Device *on, const std::string &body,
                                   std::vector<Column> columns,
                                   ElementType result) {
  int64_t count = std::ssize(columns[0].bits);
  columns.push_back({result, std::vector<uint64_t>(count)});
  std::vector<std::string> parameters;
  std::string loads, store;
  std::map<std::string, std::string> types;
  Tensors inputs;
  for (auto [i, column] : llvm::enumerate(columns)) {
    bool isResult = i + 1 == columns.size();
    std::string memref = concat("memref<?x", toString(column.type), ">");
    std::string tile =
        concat("tensor<", kTile, "x", toString(column.type), ">");
    parameters.push_back(concat("%m", i, ": ", memref));
    types[isResult ? "y" : concat(i)] = tile;
    if (isResult)
      store = concat("tile.store %y, %m", i, "[%at] : ", tile, ", ", memref);
    else
      loads += concat("%x", i, " = tile.load %m", i, "[%at] : ", memref, " -> ",
                      tile, "\n");
    auto fill = [&](ElementType, int64_t place) { return column.bits[place]; };
    inputs.push_back(Data{column.type, {count}, fill}.materialize());
  }
  std::string text =
      concat("tile.kernel @main(", join(parameters, ", "),
             ") attributes {workgroup_size = ", kTile,
             " : i32} {\n"
             "%id = tile.block_id x\n"
             "%size = arith.constant ",
             kTile,
             " : index\n"
             "%at = arith.muli %id, %size : index\n",
             loads, substitute(body, types), "\n", store, "\ntile.return }");

  Grid grid = {(count + kTile - 1) / kTile, 1, 1};
  Tensors outputs;
  if (on) {
    Program program =
        must(CachingCompiler().compile(text, {.device = on->getInfo()}));
    outputs = must(run(*on, must(on->load(program)), "main", inputs, grid));
  } else {
    outputs =
        must(tools::Workbench().interpret(text, "main", inputs, grid, nullptr));
  }
  std::vector<uint64_t> bits(count);
  for (auto [place, element] : llvm::enumerate(bits))
    element = getBits(outputs.back(), static_cast<int64_t>(place));
  return bits;
}

std::vector<uint64_t>
conformance::runOnDevice(const std::string &body,
                         const std::vector<Column> &operands,
                         ElementType result) {
  return apply(device, body, operands, result);
}

std::vector<uint64_t>
conformance::interpret(const std::string &body,
                       const std::vector<Column> &operands,
                       ElementType result) {
  return apply(nullptr, body, operands, result);
}

bool conformance::deviceHas(ElementType type) {
  return type != ElementType::F64 || !device ||
         device->getInfo().features.contains(Feature::F64);
}

int64_t conformance::getSampleCount() { return samples; }

int main(int argc, char **argv) {
  testing::InitGoogleTest(&argc, argv);
  cl::ParseCommandLineOptions(argc, argv);
  if (deviceName == "reference")
    return RUN_ALL_TESTS();
  registerCpuDriver();
  DeviceOptions options = {.validate = true};
  if (hidesI64)
    options.hiddenFeatures = {Feature::I64, Feature::Atomics64};
  Result<Device> opened = Device::open(deviceName, options);
  if (!opened) {
    llvm::errs() << opened.error().message << '\n';
    bool isRequired =
        llvm::StringRef(std::getenv("TILE_REQUIRE_DEVICES")) == "1";
    return opened.error().code == ErrorCode::Unavailable && !isRequired ? 77
                                                                        : 1;
  }
  device = &*opened;
  return RUN_ALL_TESTS();
}
