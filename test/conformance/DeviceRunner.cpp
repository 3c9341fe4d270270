//===- DeviceRunner.cpp - Running a case on a device ----------------------===//

#include "Oracle.h"
#include "Runner.h"
#include "llvm/Support/Regex.h"

using namespace tile;
using namespace tile::conformance;
using namespace tile::runtime;
using Verdict = Outcome::Verdict;

namespace {
class DeviceRunner : public Runner {
public:
  DeviceRunner(Toolchain &toolchain, std::unique_ptr<Launcher> launcher,
               Setup setup)
      : toolchain(toolchain), launcher(std::move(launcher)),
        info(this->launcher->getInfo()), setup(std::move(setup)) {}

  Setup getSetup() const override { return setup; }
  bool applies(const Case &test) const override {
    return test.appliesTo(info.target);
  }
  Outcome run(const Case &test, Ledger &ledger) override;

private:
  Result<DeviceInfo> disguise(Description description);
  std::vector<int64_t> chooseVariants(const Case &test, const Tensors &inputs,
                                      Ledger &ledger);
  const Result<Program> &load(const Case &test, const Tensors &inputs,
                              Ledger &ledger);
  Status runAndCheck(const Case &test, std::optional<LaunchPlan> &plan,
                     Ledger &ledger);
  Outcome describe(const Case &test, const DeviceInfo &described, Status status,
                   const std::optional<LaunchPlan> &plan);

  Toolchain &toolchain;
  std::unique_ptr<Launcher> launcher;
  DeviceInfo info;
  Setup setup;
  /// What the launcher was last given, and what came of it.
  std::optional<std::pair<Description, Result<DeviceInfo>>> disguised;
  std::optional<std::pair<std::string, Result<Program>>> loaded, sketch;
  /// The sketch's programs, by their variants.
  std::map<std::vector<int64_t>, Program> compiled;
};
} // namespace

Result<DeviceInfo> DeviceRunner::disguise(Description description) {
  if (!disguised || disguised->first != description) {
    loaded.reset();
    disguised.emplace(description, launcher->disguise(description));
  }
  return disguised->second;
}

/// A function's cases take few of its variants, so only those are compiled.
/// Empty for a case that has them all.
std::vector<int64_t> DeviceRunner::chooseVariants(const Case &test,
                                                  const Tensors &inputs,
                                                  Ledger &ledger) {
  if (llvm::StringRef(test.program).contains("tile.kernel") ||
      !test.attribute.empty() || test.description == Description::Portable ||
      test.description == Description::PortableBaseline)
    return {};
  if (std::string key = test.getBuildKey(); !sketch || sketch->first != key) {
    sketch.emplace(std::move(key),
                   toolchain.getProgram(test, info, ledger, {-1}));
    compiled.clear();
  }
  if (!sketch->second)
    return {};
  return findVariants(*sketch->second, *disguised->second, test, inputs)
      .value_or(std::vector<int64_t>());
}

const Result<Program> &
DeviceRunner::load(const Case &test, const Tensors &inputs, Ledger &ledger) {
  std::vector<int64_t> only = chooseVariants(test, inputs, ledger);
  auto build = [&]() -> Result<Program> {
    if (only.empty() || !compiled.contains(only)) {
      TILE_ASSIGN(compiled[only],
                  toolchain.getProgram(test, info, ledger, only));
    }
    TILE_TRY(launcher->load(compiled[only]));
    return compiled[only];
  };
  if (std::string key = concat(test.getBuildKey(), '\n', join(only, " "));
      !loaded || loaded->first != key)
    loaded.emplace(std::move(key), build());
  return loaded->second;
}

Status DeviceRunner::runAndCheck(const Case &test,
                                 std::optional<LaunchPlan> &plan,
                                 Ledger &ledger) {
  Tensors inputs = makeInputs(test);
  const Result<Program> &program = load(test, inputs, ledger);
  if (!program)
    return tl::make_unexpected(program.error());
  TILE_ASSIGN(Tensors outputs, timed(ledger["launching"], [&] {
                return launchCase(*launcher, *program, test, inputs, plan);
              }));
  return checkOutputs(toolchain, test, inputs, outputs, ledger);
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

/// Such as "block" for `mapping`, or empty.
static std::string getParameter(llvm::StringRef attribute,
                                const std::string &name) {
  llvm::StringRef rest = attribute.split(name + " = ").second;
  return rest.take_until([](char c) { return c == ',' || c == '>'; }).str();
}

static std::string describeSchedule(const PlannedStep &step) {
  return step.attribute.empty()
             ? step.schedule
             : concat(step.schedule, ' ',
                      getParameter(step.attribute, "reader"));
}

/// What the case asks for must be what ran. Element-wise work has no mapping,
/// and segments are always split. A spread has no schedule at all.
static Status checkSchedule(const Case &test, const PlannedStep &step) {
  if (step.attribute.empty())
    return {};
  std::string asked = test.attribute.empty()
                          ? test.getSchedule()
                          : getParameter(test.attribute, "mapping");
  bool isFree =
      asked == "auto" ||
      (test.attribute.empty() &&
       (step.label.starts_with("element-wise") ||
        getParameter(step.attribute, "reader").starts_with("segment_")));
  if (!isFree && getParameter(step.attribute, "mapping") != asked)
    return invalid("expected the mapping ", asked, ", got ", step.attribute);
  if (!test.attribute.empty() && getParameter(step.attribute, "reader") !=
                                     getParameter(test.attribute, "reader"))
    return invalid("expected ", test.getSchedule(), ", got ", step.attribute);
  return {};
}

Outcome DeviceRunner::describe(const Case &test, const DeviceInfo &described,
                               Status status,
                               const std::optional<LaunchPlan> &plan) {
  if (llvm::StringRef(test.program).contains("f64") &&
      !described.features.contains(Feature::F64)) {
    if (isRefusal(status, "f64"))
      return {Verdict::Skipped, "the device has no f64, and says so"};
    if (status)
      return {Verdict::Failed, "expected a refusal of f64, but it ran"};
  }
  if (described.target == "vulkan" &&
      described.features.contains(Feature::I64) &&
      !described.features.contains(Feature::Atomics64) &&
      isRefusal(status, "atomics64"))
    return {Verdict::Skipped, "the device has no atomics64, and says so"};
  // A forced schedule may name the limit in its way. The scheduler may not.
  if (getLargestInput(test) > described.maxLoopTrips &&
      isRefusal(status, "loop")) {
    if (test.probesLoopLimit)
      return {Verdict::Passed, "refused"};
    if (test.schedule != Schedule::Auto)
      return {Verdict::Skipped, "the forced schedule names the loop limit"};
  }
  if (llvm::Regex("scf.while|tensor.extract|@primal").match(test.program) &&
      described.maxLoopTrips < llvm::maxIntN(32) &&
      isRefusal(status, "no known bound"))
    return {Verdict::Skipped,
            "the device limits loops, and this one has no bound"};
  if (test.mayRefuseAttribute &&
      isRefusal(status, "can't have schedule|no schedule|(beyond|more than) "
                        "the (device's )?limit"))
    return {Verdict::Passed, "refused"};
  if (!test.error.empty())
    status = checkError(test, status);

  std::vector<std::string> schedules, steps;
  if (plan)
    for (const PlannedStep &step : plan->steps) {
      std::string ran = describeSchedule(step);
      if (!llvm::is_contained(schedules, ran))
        schedules.push_back(ran);
      if (status)
        status = checkSchedule(test, step);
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

Outcome DeviceRunner::run(const Case &test, Ledger &ledger) {
  Result<DeviceInfo> device = disguise(test.description);
  if (!device)
    return {Verdict::Failed, device.error().message, /*spoilsDevice=*/true};

  if (info.target == "cuda" && info.isSoftware &&
      getLargestInput(test) > 1 << 20)
    return {Verdict::Skipped, "more than 2^20 elements, on a simulator"};
  if (info.isSoftware && getLargestInput(test) > 1 << 28)
    return {Verdict::Skipped, "more than 2^28 elements, on a software driver"};

  std::optional<LaunchPlan> plan;
  Status status = runAndCheck(test, plan, ledger);
  Outcome outcome = describe(test, *device, status, plan);
  outcome.spoilsDevice = !status && launcher->isSpoiledBy(status.error());
  return outcome;
}

static std::string describeDevice(const DeviceInfo &info) {
  std::string text = concat(info.id, ", ", info.name, ", subgroups of ",
                            info.subgroupSize, ", features:");
  for (Feature feature : info.features)
    text += concat(' ', toString(feature));
  return text;
}

Result<std::unique_ptr<Runner>>
conformance::makeDeviceRunner(std::unique_ptr<Launcher> launcher,
                              int64_t subgroupSize, Toolchain &toolchain) {
  DeviceInfo info = launcher->getInfo();
  if (subgroupSize != 0 && info.subgroupSize != subgroupSize)
    return invalid("expected subgroups of ", subgroupSize, ", got ",
                   info.subgroupSize);

  Setup setup = {.device = describeDevice(info),
                 .validation = launcher->describeValidation()};
  return std::make_unique<DeviceRunner>(toolchain, std::move(launcher),
                                        std::move(setup));
}
