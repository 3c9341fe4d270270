//===- tile-conformance.cpp - Holds a device to the semantics -------------===//

#include "Report.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/IR/MLIRContext.h"
#include "tile/Compiler/Registration.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/WithColor.h"

using namespace tile;
using namespace tile::conformance;
using namespace tile::runtime;
namespace cl = llvm::cl;

/// The exit status that CTest takes for a skip.
constexpr int kDeviceAbsent = 77;

namespace {
struct Options {
  cl::OptionCategory category{"Conformance options"};
  cl::opt<std::string> device{
      "device", cl::desc("reference, vulkan, vulkan:N, cuda or cuda-sim"),
      cl::init("reference"), cl::cat(category)};
  cl::opt<std::string> filter{
      "filter", cl::desc("Run the cases whose names match this expression"),
      cl::init("."), cl::cat(category)};
  cl::opt<std::string> only{"case", cl::desc("Run the case with this name"),
                            cl::cat(category)};
  cl::opt<bool> list{"list", cl::desc("Print the names, and run nothing"),
                     cl::cat(category)};
  cl::opt<bool> verbose{"verbose", cl::desc("Print a line for each case"),
                        cl::cat(category)};
  cl::opt<int> subgroupSize{"subgroup-size",
                            cl::desc("Fail unless the device has this size"),
                            cl::cat(category)};
  cl::opt<std::string> ptxas{
      "ptxas", cl::desc("Assemble each PTX module with this program"),
      cl::cat(category)};
};
} // namespace

static Result<Table> selectCases(const Options &options) {
  llvm::Regex filter(options.filter);
  if (std::string problem; !filter.isValid(problem))
    return invalid("--filter: ", problem);
  Table selected;
  std::set<std::string> names;
  for (Case &test : getTable()) {
    if (!names.insert(test.name).second)
      return invalid("two cases are named ", test.name);
    if (filter.match(test.name) &&
        (options.only.empty() || test.name == options.only))
      selected.push_back(std::move(test));
  }
  return selected;
}

static Result<std::unique_ptr<Runner>> openRunner(const Options &options,
                                                  mlir::MLIRContext &context) {
  if (options.device == "reference") {
    llvm::outs() << "device: reference\n";
    return makeReferenceRunner(context);
  }
  TILE_ASSIGN(Device device, Device::open(options.device, {.validate = true}));
  const DeviceInfo &info = device.getInfo();
  llvm::outs() << "device: " << info.id << ", " << info.name
               << ", subgroups of " << info.subgroupSize << ", features:";
  for (Feature feature : info.features)
    llvm::outs() << " " << toString(feature);
  llvm::outs() << "\n";
  if (options.subgroupSize != 0 && info.subgroupSize != options.subgroupSize)
    return invalid("expected subgroups of ", options.subgroupSize.getValue(),
                   ", got ", info.subgroupSize);
  return makeDeviceRunner(context, std::move(device), options.ptxas);
}

static Result<bool> runSuite(const Options &options) {
  TILE_ASSIGN(Table table, selectCases(options));
  if (options.list) {
    for (const Case &test : table)
      llvm::outs() << test.name << "\n";
    return true;
  }

  mlir::DialectRegistry registry;
  registerDialects(registry);
  mlir::MLIRContext context(registry);
  context.printOpOnDiagnostic(false);
  TILE_ASSIGN(std::unique_ptr<Runner> runner, openRunner(options, context));
  std::erase_if(table,
                [&](const Case &test) { return !runner->applies(test); });
  if (table.empty())
    return invalid("no case for this device has such a name");

  Report report(llvm::outs(), options.verbose);
  for (const Case &test : table) {
    llvm::PrettyStackTraceFormat crashNote("running %s", test.name.c_str());
    report.add(test, runner->run(test));
  }
  runner->printStatistics(llvm::outs());
  report.printSummary();
  return !report.hasFailures();
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  Options options;
  cl::HideUnrelatedOptions(options.category);
  cl::ParseCommandLineOptions(argc, argv, "Tile's conformance suite\n");

  Result<bool> passed = runSuite(options);
  if (passed)
    return *passed ? 0 : 1;
  // Most machines have no NVIDIA card, so that one is never required.
  bool isRequired = llvm::sys::Process::GetEnv("TILE_REQUIRE_DEVICES") == "1" &&
                    options.device != "cuda";
  if (passed.error().code == ErrorCode::Unavailable && !isRequired) {
    llvm::outs() << "the device is absent: " << passed.error().message << "\n";
    return kDeviceAbsent;
  }
  llvm::WithColor::error() << passed.error().message << "\n";
  return 1;
}
