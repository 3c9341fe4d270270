//===- Launcher.h - Launching a compiled case -------------------*- C++ -*-===//

#ifndef TILE_TEST_CONFORMANCE_LAUNCHER_H
#define TILE_TEST_CONFORMANCE_LAUNCHER_H

#include "Case.h"
#include "tile/Runtime/Device.h"

namespace tile::conformance {

/// How to open `actual` so that it fits the description.
runtime::DeviceOptions getDeviceOptions(Description description,
                                        const runtime::DeviceInfo &actual);

/// An argument, with all of its buffer. A scalar is a tensor of rank 0.
struct Operand {
  runtime::Parameter::Role role;
  const HostTensor &tensor;

  bool isOutput() const;
};

/// What planning needs to know of them.
std::vector<runtime::ArgumentInfo> describe(llvm::ArrayRef<Operand> operands);

/// A runtime and its device. It holds one program, and launches its `@main`.
class Launcher {
public:
  virtual ~Launcher() = default;

  /// The device as it really is.
  virtual runtime::DeviceInfo getInfo() const = 0;
  /// Whether misuse of the device's API is caught, where that is in question.
  virtual std::string describeValidation() const = 0;
  /// Whether later cases might fail too, after one that gave `error`.
  virtual bool isSpoiledBy(const runtime::Error &error) const = 0;

  /// Makes the device fit the description, for the programs loaded from now on.
  virtual runtime::Result<runtime::DeviceInfo>
  disguise(Description description) = 0;
  virtual runtime::Status load(const runtime::Program &program) = 0;

  virtual runtime::Result<std::vector<runtime::Layout>>
  inferResults(llvm::ArrayRef<Operand> inputs) = 0;
  /// Submits `count` launches without waiting in between, each on its own copy
  /// of the outputs, and gives what each left in those, and then its text if it
  /// printed any. `plan` is set once there is one.
  virtual runtime::Result<std::vector<Tensors>>
  launch(llvm::ArrayRef<Operand> arguments, runtime::Grid grid, int count,
         std::optional<runtime::LaunchPlan> &plan) = 0;
};

/// Adds what was printed, if anything was, to a launch's outputs.
runtime::Status appendPrinted(Tensors &outputs,
                              const runtime::Printout &printout);
void appendPrinted(Tensors &outputs, std::string_view text);

/// The C++ runtime. `mayLackValidation` is whether to go on without Vulkan's
/// validation layers if there are none.
runtime::Result<std::unique_ptr<Launcher>>
openNativeLauncher(const std::string &id, bool mayLackValidation = false);

/// The TypeScript runtime, on a page in headless Chromium. A launch fails
/// unless the C++ runtime would have planned it the same.
runtime::Result<std::unique_ptr<Launcher>> openChromiumLauncher();

/// The C++ runtime, in a `launch-server` that `command` starts, perhaps under
/// an emulator. A launch fails unless this process would have planned it the
/// same.
runtime::Result<std::unique_ptr<Launcher>>
openServedLauncher(const std::string &id, llvm::StringRef command);

/// As `runtime::findMissingVariants`, for the launch that `launchCase` makes.
runtime::Result<std::vector<int64_t>>
findVariants(const runtime::Program &sketch, const runtime::DeviceInfo &device,
             const Case &test, const Tensors &inputs);

/// Runs the loaded `program` as often as the case asks, and gives its outputs.
/// Results are written into dirty buffers. It is a failure to write outside an
/// output's view, or for two launches to differ.
runtime::Result<Tensors> launchCase(Launcher &launcher,
                                    const runtime::Program &program,
                                    const Case &test, const Tensors &inputs,
                                    std::optional<runtime::LaunchPlan> &plan);

} // namespace tile::conformance

#endif // TILE_TEST_CONFORMANCE_LAUNCHER_H
