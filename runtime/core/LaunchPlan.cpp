//===- LaunchPlan.cpp - From an entry's plan to its dispatches ------------===//

#include "Arguments.h"
#include "Evaluator.h"
#include "tile/Runtime/Support.h"

#include <algorithm>
#include <map>

namespace tile::runtime {
namespace {

/// Says what `kernel` needs that `device` lacks, if anything.
std::optional<std::string> findMissing(const Program &program,
                                       const Kernel &kernel,
                                       const DeviceInfo &device) {
  const Module &module = program.modules[kernel.module];
  for (Feature feature : module.features)
    if (!device.features.contains(feature))
      return concat(toString(feature), ", which ", device.id, " lacks");
  if (module.minSubgroupSize > device.subgroupSize)
    return concat("subgroups of at least ", module.minSubgroupSize,
                  ", but those of ", device.id, " have ", device.subgroupSize);
  if (module.minSubgroupSize > 1 && device.needsWholeSubgroups &&
      kernel.workgroupSize % device.subgroupSize != 0)
    return concat("subgroups that divide a workgroup of ", kernel.workgroupSize,
                  ", but those of ", device.id, " have ", device.subgroupSize);
  if (module.computeCapability > device.computeCapability)
    return concat("sm_", module.computeCapability, ", but ", device.id,
                  " is sm_", device.computeCapability);
  return std::nullopt;
}

/// The first thing that `find` gives for a kernel of `plan`.
template <typename Find>
std::optional<std::string> findInKernels(const Program &program,
                                         const Plan &plan, Find find) {
  for (const Step &step : plan.steps)
    for (const Variant &variant : step.variants)
      for (const Dispatch &dispatch : variant.dispatches)
        if (auto found = find(program.kernels[dispatch.kernel]))
          return found;
  return std::nullopt;
}

Result<size_t> choosePlan(const Program &program, const Entry &entry,
                          const DeviceInfo &device) {
  if (program.target != device.target)
    return unsupported("the program was compiled for ", program.target,
                       ", but ", device.id, " runs ", device.target);
  std::optional<std::string> missing;
  for (size_t i = 0; i < entry.plans.size(); ++i) {
    missing = findInKernels(program, entry.plans[i], [&](const Kernel &kernel) {
      return findMissing(program, kernel, device);
    });
    if (!missing)
      return i;
  }
  // The last plan needs least, so what it misses is the real obstacle.
  return unsupported("'", entry.name, "' needs ", *missing);
}

/// Makes the plan's own checks first, as shapes may rely on them.
Result<std::vector<Layout>> computeResults(const Entry &entry, const Plan &plan,
                                           Evaluator &evaluator) {
  TILE_TRY(evaluator.require(plan.checks));
  std::vector<Layout> layouts;
  size_t index = getNumInputs(entry);
  for (const std::vector<ExprId> &shape : plan.resultShapes) {
    std::vector<int64_t> sizes;
    for (ExprId id : shape) {
      TILE_ASSIGN(int64_t size, evaluator.evaluate(id));
      sizes.push_back(size);
    }
    layouts.push_back(
        Layout::dense(entry.parameters[index].type, std::move(sizes)));
    if (Result<ByteRange> range = getByteRange(layouts.back()); !range)
      return invalid(nameArgument(entry, index), ": ", range.error().message);
    ++index;
  }
  return layouts;
}

class Planner {
public:
  Planner(const Program &program, const Entry &entry, size_t planIndex,
          const DeviceInfo &device, std::span<const ArgumentInfo> arguments,
          Grid grid)
      : program(program), entry(entry), plan(entry.plans[planIndex]),
        device(device), arguments(arguments),
        evaluator(plan, device, arguments, grid),
        scratchSlots(plan.scratch.size()),
        result{.plan = planIndex,
               .maxWorkgroupMemoryBytes = device.maxWorkgroupMemoryBytes,
               .printBufferBytes = entry.getPrintBufferBytes()} {}

  Result<LaunchPlan> run() && {
    TILE_ASSIGN(std::vector<Layout> layouts,
                computeResults(entry, plan, evaluator));
    for (const OffsetsCheck &check : plan.offsets) {
      TILE_ASSIGN(int64_t rows, evaluateCount(check.rows, "number of rows"));
      result.offsets.push_back({check.parameter, rows});
    }
    size_t index = getNumInputs(entry);
    for (const Layout &expected : layouts) {
      const Layout &actual = std::get<View>(arguments[index]).layout;
      if (actual.sizes != expected.sizes)
        return invalid(nameArgument(entry, index), ": expected a tensor of ",
                       toString(expected), ", got a tensor of ",
                       toString(actual));
      ++index;
    }
    for (const Step &step : plan.steps)
      TILE_TRY(add(step));
    return std::move(result);
  }

private:
  Status add(const Step &step) {
    for (const Variant &variant : step.variants) {
      TILE_ASSIGN(int64_t holds, evaluator.evaluate(variant.guard));
      if (holds == 0)
        continue;
      TILE_TRY(evaluator.require(variant.checks));
      TILE_ASSIGN(std::string reason, evaluator.format(variant.reason));
      result.steps.push_back({step.label,
                              variant.schedule,
                              std::move(reason),
                              {},
                              variant.attribute});
      for (std::span rest = variant.dispatches; !rest.empty();
           rest = rest.subspan(rest[0].followers + 1))
        TILE_TRY(addRepeated(rest.first(rest[0].followers + 1)));
      return {};
    }
    return unsupported("'", entry.name, "' has no variant of '", step.label,
                       "' for these arguments");
  }

  Status addRepeated(std::span<const Dispatch> loop) {
    TILE_ASSIGN(int64_t count,
                loop[0].repeat ? evaluateCount(*loop[0].repeat, "repeat count")
                               : 1);
    if (count > (kMaxDispatches - numDispatches) / std::ssize(loop))
      return unsupported("'", entry.name, "' needs more than the limit of ",
                         kMaxDispatches, " dispatches");
    numDispatches += count * std::ssize(loop);
    for (int64_t i = 0; i < count; ++i) {
      evaluator.setIteration(i);
      for (const Dispatch &dispatch : loop)
        TILE_TRY(add(dispatch));
    }
    evaluator.setIteration(0);
    return {};
  }

  Status add(const Dispatch &dispatch) {
    PlannedDispatch planned = {dispatch.kernel};
    for (size_t d = 0; d < 3; ++d) {
      TILE_ASSIGN(planned.grid[d],
                  evaluateCount(dispatch.grid[d], "grid extent"));
    }
    if (std::ranges::count(planned.grid, 0) > 0)
      return {};

    const Kernel &kernel = program.kernels[dispatch.kernel];
    constexpr std::string_view gridUnits[] = {"workgroups in grid dimension x",
                                              "workgroups in grid dimension y",
                                              "workgroups in grid dimension z"};
    for (size_t d = 0; d < 3; ++d)
      TILE_TRY(checkLimit(planned.grid[d], gridUnits[d], device.maxGrid[d]));
    TILE_TRY(checkLimit(kernel.workgroupSize, "threads in a workgroup",
                        device.maxWorkgroupSize));
    TILE_TRY(checkLimit(kernel.workgroupMemoryBytes,
                        "bytes of workgroup memory",
                        device.maxWorkgroupMemoryBytes));
    TILE_TRY(checkLimit(
        std::max<int64_t>(kernel.numBuffers, std::ssize(kernel.views)),
        "buffers in one kernel", device.maxBuffersPerKernel));

    for (const Binding &binding : dispatch.bindings) {
      TILE_ASSIGN(PlannedBinding range, bind(binding));
      planned.bindings.push_back(range);
    }
    for (ExprId id : dispatch.scalars) {
      TILE_ASSIGN(int64_t value, evaluator.evaluate(id));
      planned.scalars.push_back(value);
    }
    result.steps.back().dispatches.push_back(std::move(planned));
    return {};
  }

  Result<PlannedBinding> bind(const Binding &binding) {
    PlannedBinding planned = {binding.source, binding.index};
    int64_t available = 0;
    if (binding.source == Binding::Source::Scratch) {
      TILE_ASSIGN(planned.index, getScratchSlot(binding.index));
      available = result.scratch[planned.index].bytes;
    } else if (binding.source == Binding::Source::Prints) {
      available = result.printBufferBytes;
    } else if (binding.source == Binding::Source::Constant) {
      available = alignTo(std::ssize(program.constants[binding.index]), 4);
    } else {
      available =
          alignTo(std::get<View>(arguments[binding.index]).bufferBytes, 4);
    }
    TILE_ASSIGN(int64_t size, evaluateCount(binding.byteSize, "binding size"));
    if (size == 0)
      return planned;
    planned.byteSize = alignTo(size, 4);
    TILE_ASSIGN(planned.byteOffset,
                evaluateCount(binding.byteOffset, "binding offset"));
    if (planned.byteOffset % kBindingAlignment != 0 ||
        planned.byteOffset + planned.byteSize > available)
      return invalid("the launch plan of '", entry.name, "' binds ", size,
                     " bytes at ", planned.byteOffset,
                     ", which is misaligned or outside a buffer of ",
                     available);
    TILE_TRY(checkLimit(planned.byteSize, "bytes in one binding",
                        device.maxBindingBytes));
    return planned;
  }

  Result<uint32_t> getScratchSlot(uint32_t index) {
    std::optional<uint32_t> &slot = scratchSlots[index];
    if (!slot) {
      const Scratch &scratch = plan.scratch[index];
      TILE_ASSIGN(int64_t bytes, evaluateCount(scratch.bytes, "scratch size"));
      if (bytes > kMaxBufferBytes - result.getScratchBytes())
        return unsupported("'", entry.name,
                           "' needs too much scratch memory to address");
      slot = result.scratch.size();
      result.scratch.push_back({alignTo(bytes, 4), scratch.zeroed});
    }
    return *slot;
  }

  /// The bound leaves room to round and add such values unchecked.
  Result<int64_t> evaluateCount(ExprId id, std::string_view what) {
    TILE_ASSIGN(int64_t value, evaluator.evaluate(id));
    if (value < 0 || value > kMaxBufferBytes)
      return invalid("the ", what, ' ', value, " of '", entry.name,
                     "' is out of range");
    return value;
  }

  Status checkLimit(int64_t needed, std::string_view what,
                    int64_t limit) const {
    if (needed > limit)
      return unsupported("'", entry.name, "' needs ", needed, ' ', what,
                         ", but the limit of ", device.id, " is ", limit);
    return {};
  }

  const Program &program;
  const Entry &entry;
  const Plan &plan;
  const DeviceInfo &device;
  std::span<const ArgumentInfo> arguments;
  Evaluator evaluator;
  /// Where each of the plan's scratch buffers is in the result, once bound.
  std::vector<std::optional<uint32_t>> scratchSlots;
  /// Empty ones count too, which bounds the time spent here.
  int64_t numDispatches = 0;
  LaunchPlan result;
};

} // namespace

int64_t LaunchPlan::getNumDispatches() const {
  int64_t count = 0;
  for (const PlannedStep &step : steps)
    count += std::ssize(step.dispatches);
  return count;
}

int64_t LaunchPlan::getScratchBytes() const {
  int64_t bytes = 0;
  for (const PlannedScratch &buffer : scratch)
    bytes += buffer.bytes;
  return bytes;
}

Status checkInstructionSets(const Program &program, const DeviceInfo &device) {
  auto findMissingSet =
      [&](const Kernel &kernel) -> std::optional<std::string> {
    using enum Feature;
    for (Feature set : {Avx512, Avx2, Sse2, Neon})
      if (program.modules[kernel.module].features.contains(set) &&
          !device.features.contains(set))
        return std::string(toString(set));
    return std::nullopt;
  };
  for (const Entry &entry : program.entries) {
    std::optional<std::string> missing;
    if (std::ranges::all_of(entry.plans, [&](const Plan &plan) {
          missing = findInKernels(program, plan, findMissingSet);
          return missing.has_value();
        }))
      return unsupported("'", entry.name, "' needs the instruction set ",
                         *missing, ", which ", device.id, " lacks");
  }
  return {};
}

Result<std::vector<Layout>> inferResults(const Program &program,
                                         const Entry &entry,
                                         const DeviceInfo &device,
                                         std::span<const ArgumentInfo> inputs) {
  TILE_TRY(checkArguments(entry, getNumInputs(entry), inputs));
  TILE_ASSIGN(size_t index, choosePlan(program, entry, device));
  Evaluator evaluator(entry.plans[index], device, inputs, {1, 1, 1});
  return computeResults(entry, entry.plans[index], evaluator);
}

Result<LaunchPlan> planLaunch(const Program &program, const Entry &entry,
                              const DeviceInfo &device,
                              std::span<const ArgumentInfo> arguments,
                              Grid grid) {
  TILE_TRY(checkArguments(entry, entry.parameters.size(), arguments));
  TILE_ASSIGN(size_t index, choosePlan(program, entry, device));
  return Planner(program, entry, index, device, arguments, grid).run();
}

Result<std::vector<int64_t>>
findMissingVariants(const Program &program, const Entry &entry,
                    const DeviceInfo &device,
                    std::span<const ArgumentInfo> arguments, Grid grid) {
  TILE_TRY(checkArguments(entry, entry.parameters.size(), arguments));
  TILE_ASSIGN(size_t index, choosePlan(program, entry, device));
  const Plan &plan = entry.plans[index];
  Evaluator evaluator(plan, device, arguments, grid);
  TILE_TRY(evaluator.require(plan.checks));
  std::vector<int64_t> numbers;
  bool isAnyMissing = false;
  for (const Step &step : plan.steps) {
    int64_t &number = numbers.emplace_back(-1);
    const Variant *before = nullptr;
    for (const Variant &variant : step.variants) {
      // A schedule that only sometimes splits is two variants.
      number += !before || before->attribute != variant.attribute;
      before = &variant;
      TILE_ASSIGN(int64_t holds, evaluator.evaluate(variant.guard));
      if (holds == 0)
        continue;
      isAnyMissing |= !variant.attribute.empty() && variant.dispatches.empty();
      break;
    }
  }
  return isAnyMissing ? numbers : std::vector<int64_t>();
}

std::string explain(const Program &program, const LaunchPlan &plan) {
  std::string text;
  for (const PlannedStep &step : plan.steps) {
    text += concat("step: ", step.label, "\n  schedule: ", step.schedule, '\n');
    if (!step.reason.empty())
      text += concat("  why: ", step.reason, '\n');
    if (!step.attribute.empty())
      text += concat("  as: ", step.attribute, '\n');
    std::map<uint32_t, int64_t> runs;
    for (const PlannedDispatch &dispatch : step.dispatches)
      ++runs[dispatch.kernel];
    for (const PlannedDispatch &dispatch : step.dispatches) {
      int64_t count = std::exchange(runs[dispatch.kernel], 0);
      if (count == 0)
        continue;
      const Kernel &kernel = program.kernels[dispatch.kernel];
      text +=
          concat("  kernel ", kernel.name, ": grid ", join(dispatch.grid, "x"),
                 ", ", countOf(kernel.workgroupSize, "thread"), ", ",
                 kernel.workgroupMemoryBytes, " of ",
                 plan.maxWorkgroupMemoryBytes, " bytes of workgroup memory",
                 count > 1 ? concat(", ", count, " runs") : "", '\n');
    }
  }
  if (plan.printBufferBytes > 0)
    text += concat("print buffer: ", plan.printBufferBytes, " bytes\n");
  return concat(text, "scratch: ", plan.getScratchBytes(),
                " bytes\ndispatches: ", plan.getNumDispatches(), '\n');
}

} // namespace tile::runtime
