//===- NativeLauncher.cpp - Launching through the C++ runtime -------------===//

#include "Launcher.h"

using namespace tile;
using namespace tile::conformance;
using namespace tile::runtime;

namespace {
class NativeLauncher : public Launcher {
public:
  NativeLauncher(const Device &device, bool validates)
      : actual(device), device(device), validates(validates) {}

  DeviceInfo getInfo() const override { return actual.getInfo(); }
  std::string describeValidation() const override {
    if (actual.getInfo().target != "vulkan")
      return "";
    return validates ? "on" : "off, as the layers are not installed";
  }
  bool isSpoiledBy(const Error &error) const override {
    return error.code == ErrorCode::DeviceFailure;
  }

  Result<DeviceInfo> disguise(Description description) override;
  Status load(const Program &program) override {
    TILE_ASSIGN(executable, device.load(program));
    return {};
  }
  Result<std::vector<Layout>>
  inferResults(llvm::ArrayRef<Operand> inputs) override;
  Result<std::vector<Tensors>> launch(llvm::ArrayRef<Operand> operands,
                                      Grid grid, int count,
                                      std::optional<LaunchPlan> &plan) override;

private:
  Result<std::vector<std::vector<Argument>>>
  upload(llvm::ArrayRef<Operand> operands, int count) const;
  Result<std::vector<Printout>>
  submitAndWait(llvm::ArrayRef<Launch> launches) const;

  Device actual, device;
  bool validates;
  std::optional<Executable> executable;
};
} // namespace

Result<DeviceInfo> NativeLauncher::disguise(Description description) {
  // The last one closes first, as drivers limit how many devices may be open
  // and every worker has its own.
  executable.reset();
  device = actual;
  if (description != Description::Actual) {
    DeviceOptions options = getDeviceOptions(description, actual.getInfo());
    options.validate = validates;
    TILE_ASSIGN(device, Device::open(actual.getInfo().id, options));
  }
  return device.getInfo();
}

Result<std::vector<Layout>>
NativeLauncher::inferResults(llvm::ArrayRef<Operand> inputs) {
  const Program &program = executable->getProgram();
  TILE_ASSIGN(const Entry *entry, program.findEntry("main"));
  return runtime::inferResults(program, *entry, device.getInfo(),
                               describe(inputs));
}

/// The arguments of each launch. They share all but their outputs.
Result<std::vector<std::vector<Argument>>>
NativeLauncher::upload(llvm::ArrayRef<Operand> operands, int count) const {
  std::vector<std::vector<Argument>> lists(count);
  for (auto [operand, info] : llvm::zip_equal(operands, describe(operands))) {
    std::optional<Argument> argument;
    if (const auto *scalar = std::get_if<Scalar>(&info))
      argument = *scalar;
    for (std::vector<Argument> &list : lists) {
      if (!argument || operand.isOutput()) {
        TILE_ASSIGN(argument, device.upload(operand.tensor));
      }
      list.push_back(*argument);
    }
  }
  return lists;
}

Result<std::vector<Printout>>
NativeLauncher::submitAndWait(llvm::ArrayRef<Launch> launches) const {
  std::vector<Submission> submissions;
  for (const Launch &launch : launches) {
    TILE_ASSIGN(Submission submission, device.submit(launch));
    submissions.push_back(std::move(submission));
  }
  // All are waited for, or a later case would be blamed for their failures.
  Result<std::vector<Printout>> printouts;
  for (const Submission &submission : submissions) {
    Result<SubmissionReport> report = submission.wait();
    if (printouts && report)
      printouts->push_back(std::move(report->printout));
    else if (printouts)
      printouts = tl::make_unexpected(report.error());
  }
  return printouts;
}

Result<std::vector<Tensors>>
NativeLauncher::launch(llvm::ArrayRef<Operand> operands, Grid grid, int count,
                       std::optional<LaunchPlan> &plan) {
  TILE_ASSIGN(auto lists, upload(operands, count));
  std::vector<Launch> launches;
  for (const std::vector<Argument> &arguments : lists) {
    TILE_ASSIGN(Launch launch, executable->record("main", arguments, grid));
    launches.push_back(std::move(launch));
  }
  plan = launches.front().getPlan();
  TILE_ASSIGN(std::vector<Printout> printouts, submitAndWait(launches));

  std::vector<Tensors> outputs;
  for (auto [arguments, printout] : llvm::zip_equal(lists, printouts)) {
    Tensors &buffers = outputs.emplace_back();
    for (auto [operand, argument] : llvm::zip_equal(operands, arguments))
      if (operand.isOutput())
        TILE_TRY(device.read(std::get<DeviceTensor>(argument).buffer, 0,
                             buffers.emplace_back(operand.tensor).bytes));
    TILE_TRY(appendPrinted(buffers, printout));
  }
  return outputs;
}

Result<std::unique_ptr<Launcher>>
conformance::openNativeLauncher(const std::string &id, bool mayLackValidation) {
  Result<Device> opened = Device::open(id, {.validate = true});
  bool validates = opened || !mayLackValidation ||
                   opened.error().code != ErrorCode::Unsupported;
  TILE_ASSIGN(Device device, validates ? std::move(opened) : Device::open(id));
  return std::make_unique<NativeLauncher>(device, validates);
}
