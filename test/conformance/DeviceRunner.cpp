//===- DeviceRunner.cpp - Compiling a case and running it on a device -----===//

#include "Launcher.h"
#include "ModuleChecker.h"
#include "Runner.h"
#include "tile/Compiler/Compiler.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

#include <chrono>

using namespace tile;
using namespace tile::conformance;
using namespace tile::runtime;
using Verdict = Outcome::Verdict;

namespace {
/// Adds its lifetime to a total.
class Stopwatch {
public:
  explicit Stopwatch(double &seconds) : seconds(seconds) {}
  ~Stopwatch() {
    seconds += std::chrono::duration<double>(Clock::now() - start).count();
  }

private:
  using Clock = std::chrono::steady_clock;
  double &seconds;
  Clock::time_point start = Clock::now();
};

/// A feature that the device doesn't have yet.
struct Gap {
  std::string feature;
  /// If the compiler must refuse the case, a word of its message.
  std::string refusal = {};
};

class DeviceRunner : public Runner {
public:
  DeviceRunner(mlir::MLIRContext &context, Device device, std::string ptxas)
      : context(context), info(device.getInfo()), checker(std::move(ptxas)) {
    devices.emplace(Description::Actual, std::move(device));
  }

  bool applies(const Case &test) const override;
  Outcome run(const Case &test) override;
  void printStatistics(llvm::raw_ostream &stream) const override;

private:
  Result<Device> getDevice(Description description);
  Result<Executable> build(const Case &test, const Device &device);
  Result<Executable> getExecutable(const Case &test, const Device &device);
  Status runAndCheck(const Case &test, const Device &device,
                     std::optional<LaunchPlan> &plan);
  Outcome describe(const Case &test, const Device &device, Status status,
                   const std::optional<LaunchPlan> &plan);

  mlir::MLIRContext &context;
  DeviceInfo info;
  ModuleChecker checker;
  std::map<Description, Result<Device>> devices;
  std::map<std::tuple<std::string, Schedule, Description>, Result<Executable>>
      executables;
  double compileSeconds = 0, checkSeconds = 0, launchSeconds = 0;
};
} // namespace

bool DeviceRunner::applies(const Case &test) const {
  switch (test.description) {
  case Description::OnlyWords:
  case Description::PortableBaseline:
    return info.target == "vulkan";
  case Description::Sm75:
    return info.target == "cuda";
  default:
    return true;
  }
}

Result<Device> DeviceRunner::getDevice(Description description) {
  if (auto known = devices.find(description); known != devices.end())
    return known->second;
  DeviceOptions options = {.validate = true};
  std::set<Feature> types = {Feature::F64, Feature::I64, Feature::Storage8,
                             Feature::Storage16};
  switch (description) {
  case Description::NoSubgroups:
    options.hideSubgroups = true;
    break;
  case Description::NoDeviceOrdering:
    options.hiddenFeatures = {Feature::DeviceOrdering};
    break;
  case Description::OnlyWords:
    options.hiddenFeatures = types;
    break;
  case Description::Large:
    options.multiprocessors = 132;
    break;
  case Description::PortableBaseline:
    options.hideSubgroups = true;
    options.hiddenFeatures = info.features;
    break;
  default:
    return devices.at(Description::Actual);
  }
  return devices.emplace(description, Device::open(info.id, options))
      .first->second;
}

Result<Executable> DeviceRunner::build(const Case &test, const Device &device) {
  CompileOptions options = {.schedule = test.schedule};
  DeviceInfo described = device.getInfo();
  if (test.description == Description::Sm75)
    described.computeCapability = 75;
  if (test.description == Description::Portable ||
      test.description == Description::PortableBaseline) {
    auto targets = getPortableTargets(&context, described.target);
    if (!targets)
      return invalid(llvm::toString(targets.takeError()));
    options.targets = std::move(*targets);
  } else {
    options.targets = {getDeviceTarget(&context, described)};
  }

  mlir::FailureOr<Program> program;
  TILE_TRY(
      withContext("compiling",
                  withModule(context, test.program, [&](mlir::ModuleOp module) {
                    Stopwatch stopwatch(compileSeconds);
                    program = compile(module, options);
                    return mlir::LogicalResult(program);
                  })));
  Stopwatch stopwatch(checkSeconds);
  TILE_TRY(checker.check(*program, test.maySpill));
  return device.load(std::move(*program));
}

Result<Executable> DeviceRunner::getExecutable(const Case &test,
                                               const Device &device) {
  std::tuple key(test.program, test.schedule, test.description);
  auto known = executables.find(key);
  if (known == executables.end())
    known = executables.emplace(key, build(test, device)).first;
  return known->second;
}

Status DeviceRunner::runAndCheck(const Case &test, const Device &device,
                                 std::optional<LaunchPlan> &plan) {
  TILE_ASSIGN(Executable executable, getExecutable(test, device));
  Tensors inputs = makeInputs(test), outputs;
  {
    Stopwatch stopwatch(launchSeconds);
    TILE_ASSIGN(outputs, launch(device, executable, test, inputs, plan));
  }
  // The reference's refusal of invalid inputs mustn't pass for the device's.
  if (!test.error.empty())
    return {};
  return checkOutputs(context, test, inputs, outputs);
}

static std::optional<Gap> findGap(const Case &test, const DeviceInfo &device) {
  bool isVulkan = device.target == "vulkan";
  auto needs = [&](Need need) { return test.needs.contains(need); };
  if (needs(Need::Exact))
    return Gap{"exact sums", "exact|round|flush"};
  if (isVulkan && needs(Need::DirectedRounding))
    return Gap{"directed rounding on Vulkan", "round|flush"};
  if (isVulkan && needs(Need::FlushToZero))
    return Gap{"flush_to_zero on Vulkan", "flush"};
  if (isVulkan && needs(Need::Subnormals) &&
      !device.features.contains(Feature::Subnormals))
    return Gap{"subnormal arithmetic on a device that may flush"};
  if (needs(Need::Softmax))
    return Gap{"softmax"};
  if (needs(Need::VectorElements))
    return Gap{"vector elements"};
  for (const Data &input : test.inputs)
    if (countElements(input.shape) * getByteWidth(input.type) >
        device.maxBindingBytes)
      return Gap{"tensors beyond the largest binding"};
  return std::nullopt;
}

static int64_t getLargestInput(const Case &test) {
  int64_t largest = 0;
  for (const Data &input : test.inputs)
    largest = std::max(largest, countElements(input.shape));
  return largest;
}

/// Whether the compiler or the launch plan refused, and said the right thing.
template <typename T>
static bool isRefusal(const Result<T> &result, llvm::StringRef pattern) {
  return !result &&
         (result.error().code == ErrorCode::Unsupported ||
          result.error().message.starts_with("compiling: ")) &&
         result.error().code != ErrorCode::DeviceFailure &&
         llvm::Regex(pattern).match(result.error().message);
}

Outcome DeviceRunner::describe(const Case &test, const Device &device,
                               Status status,
                               const std::optional<LaunchPlan> &plan) {
  const DeviceInfo &described = device.getInfo();
  if (llvm::StringRef(test.program).contains("f64") &&
      !described.features.contains(Feature::F64)) {
    if (isRefusal(status, "f64"))
      return {Verdict::Skipped, "the device has no f64, and says so"};
    if (status)
      return {Verdict::Failed, "expected a refusal of f64, but it ran"};
  }
  // A forced schedule may name the limit in its way. The scheduler may not.
  if (getLargestInput(test) > described.maxLoopTrips &&
      isRefusal(status, "loop")) {
    if (test.probesLoopLimit)
      return {Verdict::Passed, "refused"};
    if (test.schedule != Schedule::Auto)
      return {Verdict::Skipped, "the forced schedule names the loop limit"};
  }
  if (!test.error.empty())
    status = checkError(test, status);

  std::vector<std::string> schedules, steps;
  if (plan)
    for (const PlannedStep &step : plan->steps) {
      if (!llvm::is_contained(schedules, step.schedule))
        schedules.push_back(step.schedule);
      steps.push_back(concat("\n", step.label, ": ", step.schedule, ", since ",
                             step.reason));
    }
  if (!status)
    return {Verdict::Failed, status.error().message + join(steps, "")};
  if (!plan)
    return {Verdict::Passed, "refused"};
  return {Verdict::Passed,
          schedules.empty() ? "no step" : join(schedules, "+")};
}

Outcome DeviceRunner::run(const Case &test) {
  Result<Device> device = getDevice(test.description);
  if (!device)
    return {Verdict::Failed, device.error().message};

  if (std::optional<Gap> gap = findGap(test, device->getInfo())) {
    if (gap->refusal.empty())
      return {Verdict::Pending, gap->feature};
    Result<Executable> executable = getExecutable(test, *device);
    if (isRefusal(executable, gap->refusal))
      return {Verdict::Pending, gap->feature};
    return {Verdict::Failed,
            concat("expected a compile error that names ", gap->feature,
                   ", got ", executable ? "none" : executable.error().message)};
  }
  if (info.target == "cuda" && info.isSoftware &&
      getLargestInput(test) > 1 << 20)
    return {Verdict::Skipped, "more than 2^20 elements, on a simulator"};

  std::optional<LaunchPlan> plan;
  Status status = runAndCheck(test, *device, plan);
  return describe(test, *device, std::move(status), plan);
}

void DeviceRunner::printStatistics(llvm::raw_ostream &stream) const {
  stream << llvm::formatv(
      "{0} programs compiled in {1:f1} s; {2} modules "
      "checked by {3} in {4:f1} s; launches took {5:f1} s\n",
      executables.size(), compileSeconds, checker.getNumChecked(),
      info.target == "cuda" ? "ptxas" : "spirv-val", checkSeconds,
      launchSeconds);
}

std::unique_ptr<Runner>
conformance::makeDeviceRunner(mlir::MLIRContext &context, Device device,
                              std::string ptxas) {
  return std::make_unique<DeviceRunner>(context, std::move(device),
                                        std::move(ptxas));
}
