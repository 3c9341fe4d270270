//===- Apply.cpp - One element-wise op on the device under test -----------===//

#include "Apply.h"

#include "Launcher.h"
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
static cl::opt<std::string> server("server",
                                   cl::desc("as for tile-conformance"));
static cl::opt<bool> hidesI64("hide-i64", cl::desc("emulate 64-bit integers"));
static cl::opt<int64_t> samples("samples", cl::init(4000),
                                cl::desc("random arguments for each function"));

namespace {
struct Tested {
  DeviceInfo info;
  std::function<Result<Tensors>(const Program &, const Tensors &, Grid)> run;
};
} // namespace

/// Null for the interpreter.
static const Tested *device = nullptr;

/// Each thread takes one element, which keeps the code short.
constexpr int64_t kTile = 64;

template <typename T>
static T must(Result<T> result) {
  if (!result)
    throw std::runtime_error(result.error().message);
  return std::move(*result);
}

static std::vector<uint64_t> apply(const Tested *on, const std::string &body,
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
        must(CachingCompiler().compile(text, {.device = on->info}));
    outputs = must(on->run(program, inputs, grid));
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
         device->info.features.contains(Feature::F64);
}

int64_t conformance::getSampleCount() { return samples; }

static Result<Tested> openHere() {
  DeviceOptions options = {.validate = true};
  if (hidesI64)
    options.hiddenFeatures = {Feature::I64, Feature::Atomics64};
  TILE_ASSIGN(Device opened, Device::open(deviceName, options));
  return Tested{opened.getInfo(),
                [=](const Program &program, const Tensors &inputs, Grid grid) {
                  return run(opened, must(opened.load(program)), "main", inputs,
                             grid);
                }};
}

static Result<Tested> openOnServer() {
  if (hidesI64)
    return invalid("--hide-i64 can't be used with --server");
  TILE_ASSIGN(std::shared_ptr<Launcher> launcher,
              openServedLauncher(deviceName, server));
  return Tested{launcher->getInfo(),
                [=](const Program &program, const Tensors &inputs, Grid grid) {
                  std::optional<LaunchPlan> plan;
                  return launcher->load(program).and_then([&] {
                    return launchCase(*launcher, program, {.grid = grid},
                                      inputs, plan);
                  });
                }};
}

int main(int argc, char **argv) {
  testing::InitGoogleTest(&argc, argv);
  cl::ParseCommandLineOptions(argc, argv);
  if (deviceName == "reference")
    return RUN_ALL_TESTS();
  registerCpuDriver();
  Result<Tested> opened = server.empty() ? openHere() : openOnServer();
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
