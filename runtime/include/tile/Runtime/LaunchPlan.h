//===- LaunchPlan.h - From an entry's plan to its dispatches ----*- C++ -*-===//
//
// Pure functions of a program, a device's description and the arguments'
// layouts. They touch no device, so the description may be of one that isn't
// here. Every program must have passed `verify`.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_RUNTIME_LAUNCHPLAN_H
#define TILE_RUNTIME_LAUNCHPLAN_H

#include "tile/Runtime/DeviceInfo.h"
#include "tile/Runtime/HostTensor.h"

#include <variant>

namespace tile::runtime {

using Grid = std::array<int64_t, 3>;

/// The most dispatches that one launch may expand to.
constexpr int64_t kMaxDispatches = 1 << 16;

/// The argument of a `Scalar` parameter.
struct Scalar {
  ElementType type = ElementType::I32;
  /// The value's encoding, in the low bits. The rest are ignored.
  uint64_t bits = 0;

  /// The only element of a tensor of rank 0.
  static Result<Scalar> of(const HostTensor &tensor);
};

/// A tensor argument, as far as planning needs to know it.
struct View {
  Layout layout;
  int64_t bufferBytes = 0;
  /// Equal for views of one buffer. Null stands for a buffer of its own.
  const void *buffer = nullptr;
  /// Where the buffer starts, if it is in host memory. Two such may overlap.
  const std::byte *address = nullptr;
  bool isReadOnly = false;

  /// A view of a buffer of its own, which is just large enough.
  static Result<View> of(Layout layout);
};

using ArgumentInfo = std::variant<View, Scalar>;

struct PlannedBinding {
  Binding::Source source = Binding::Source::Parameter;
  /// Into the arguments, `LaunchPlan::scratch` or `Program::constants`. 0 for
  /// the prints.
  uint32_t index = 0;
  int64_t byteOffset = 0;
  /// A multiple of 4, which may be 0.
  int64_t byteSize = 0;
};

struct PlannedDispatch {
  uint32_t kernel = 0;
  /// No extent is 0, as an empty dispatch is left out.
  Grid grid = {};
  std::vector<PlannedBinding> bindings;
  std::vector<int64_t> scalars;
};

/// The variant that a step took.
struct PlannedStep {
  std::string label;
  std::string schedule;
  std::string reason;
  std::vector<PlannedDispatch> dispatches;
  /// As `Variant::attribute`.
  std::string attribute = {};
};

struct PlannedScratch {
  int64_t bytes = 0;
  bool zeroed = false;
};

/// An argument whose integers must rise from 0 or more to at most `rows`.
struct PlannedOffsets {
  uint32_t argument = 0;
  int64_t rows = 0;
};

struct LaunchPlan {
  /// An index into `Entry::plans`.
  size_t plan = 0;
  std::vector<PlannedStep> steps;
  /// Only what some dispatch binds.
  std::vector<PlannedScratch> scratch;
  /// The device's, which each kernel is within.
  int64_t maxWorkgroupMemoryBytes = 0;
  /// With its counters, or 0 if the entry doesn't print.
  int64_t printBufferBytes = 0;
  std::vector<PlannedOffsets> offsets = {};

  int64_t getNumDispatches() const;
  int64_t getScratchBytes() const;
  /// For whoever has an argument in host memory. It refuses bad offsets, and
  /// reads no other argument.
  Status checkOffsets(size_t argument, const HostView &view) const;
};

/// Refuses a program with an entry whose every plan needs an instruction set
/// that `device` lacks.
Status checkInstructionSets(const Program &program, const DeviceInfo &device);

/// The dense layouts of `entry`'s results, given the arguments that come
/// before them.
Result<std::vector<Layout>> inferResults(const Program &program,
                                         const Entry &entry,
                                         const DeviceInfo &device,
                                         std::span<const ArgumentInfo> inputs);

/// Checks `arguments`, which include the results, and chooses what to run.
/// Only an entry that `takesGrid` reads `grid`. A missing feature or a limit
/// of the device is `Unsupported`, and the message names it.
Result<LaunchPlan> planLaunch(const Program &program, const Entry &entry,
                              const DeviceInfo &device,
                              std::span<const ArgumentInfo> arguments,
                              Grid grid = {1, 1, 1});

/// Empty if the program has the kernels for this launch. Otherwise it is what
/// to compile: for each step, the number of the schedule that the launch takes.
Result<std::vector<int64_t>> findMissingVariants(
    const Program &program, const Entry &entry, const DeviceInfo &device,
    std::span<const ArgumentInfo> arguments, Grid grid = {1, 1, 1});

/// Lines that give the schedules and why, the launch sizes, the memory
/// against the device's limit, and last `dispatches: N`.
std::string explain(const Program &program, const LaunchPlan &plan);

} // namespace tile::runtime

#endif // TILE_RUNTIME_LAUNCHPLAN_H
