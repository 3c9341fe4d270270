//===- Simulator.cpp - A GPU that interprets PTX and checks it ------------===//

#include "ptxsim/Simulator.h"

#include "core/FloatEnvironment.h"
#include "ptxsim/Executor.h"
#include "ptxsim/Text.h"

#include <cstring>
#include <list>

namespace tile::ptxsim {

struct LoadedKernel {
  LoadedModule *owner;
  const Kernel *kernel;
};

struct LoadedModule {
  Module module;
  std::vector<uint64_t> globalVariables;
  std::vector<LoadedKernel> kernels;
};

struct Simulator::State {
  Options options;
  GlobalMemory memory;
  std::list<LoadedModule> modules;
  std::vector<Lanes> registerFile;
  uint32_t numLaunches = 0;
};

Simulator::Simulator(const Options &options)
    : state(new State{options, GlobalMemory(options.memoryBytes)}) {}

Simulator::~Simulator() = default;

Expected<uint64_t> Simulator::allocate(uint64_t bytes) {
  return state->memory.allocate(bytes);
}

Expected<void> Simulator::free(uint64_t address) {
  return state->memory.free(address);
}

Expected<void> Simulator::write(uint64_t address,
                                std::span<const std::byte> bytes) {
  return state->memory.write(address, bytes);
}

Expected<void> Simulator::read(uint64_t address, std::span<std::byte> bytes) {
  return state->memory.read(address, bytes);
}

Expected<LoadedModule *> Simulator::loadModule(std::string_view ptx) {
  Expected<Module> parsed = parseModule(ptx);
  if (!parsed)
    return tl::unexpected(parsed.error());
  if (parsed->target > state->options.computeCapability)
    return fail(FaultKind::TargetTooNew,
                concat("the module is for sm_", parsed->target,
                       ", but the simulated device is sm_",
                       state->options.computeCapability));

  LoadedModule &loaded = state->modules.emplace_back();
  loaded.module = std::move(*parsed);
  for (const Kernel &kernel : loaded.module.kernels)
    loaded.kernels.push_back({&loaded, &kernel});
  for (const Variable &variable : loaded.module.globals) {
    Expected<uint64_t> address = allocate(variable.bytes);
    if (!address) {
      unloadModule(&loaded);
      return tl::unexpected(address.error());
    }
    loaded.globalVariables.push_back(*address);
    Region &region = *state->memory.findNear(*address);
    std::ranges::copy(variable.initialiser, region.getData(*address));
    region.markInitialised(*address, variable.bytes);
  }
  return &loaded;
}

void Simulator::unloadModule(LoadedModule *module) {
  for (uint64_t address : module->globalVariables)
    (void)free(address);
  state->modules.remove_if(
      [&](const LoadedModule &other) { return &other == module; });
}

Expected<LoadedKernel *> Simulator::findKernel(LoadedModule *module,
                                               std::string_view name) {
  for (LoadedKernel &loaded : module->kernels)
    if (loaded.kernel->name == name)
      return &loaded;
  return fail(FaultKind::UnknownKernel,
              concat("the module has no kernel '", name, "'"));
}

std::vector<size_t> Simulator::getParameterSizes(const LoadedKernel *kernel) {
  std::vector<size_t> sizes;
  sizes.reserve(kernel->kernel->parameters.size());
  for (const Variable &parameter : kernel->kernel->parameters)
    sizes.push_back(parameter.bytes);
  return sizes;
}

static Expected<std::vector<std::byte>>
packArguments(const Kernel &kernel, std::span<const void *const> arguments) {
  if (arguments.size() != kernel.parameters.size())
    return fail(FaultKind::InvalidArgument,
                concat("kernel '", kernel.name, "' takes ",
                       kernel.parameters.size(), " arguments, not ",
                       arguments.size()));
  std::vector<std::byte> bytes(kernel.parameterBytes);
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Variable &parameter = kernel.parameters[i];
    std::copy_n(static_cast<const std::byte *>(arguments[i]), parameter.bytes,
                bytes.data() + parameter.address);
    uint64_t pointer = 0;
    std::memcpy(&pointer, arguments[i],
                std::min<uint64_t>(parameter.bytes, sizeof(pointer)));
    if (pointer % parameter.pointeeAlignment)
      return fail(FaultKind::Misaligned,
                  concat("parameter '", parameter.name, "' is declared .align ",
                         parameter.pointeeAlignment, ", but is ",
                         toHex(pointer)));
  }
  return bytes;
}

Expected<Counters> Simulator::launch(LoadedKernel *kernel, const Shape &shape,
                                     std::span<const void *const> arguments) {
  if (Expected<void> valid = checkShape(*kernel->kernel, shape, state->options);
      !valid)
    return tl::unexpected(valid.error());
  auto parameters = packArguments(*kernel->kernel, arguments);
  if (!parameters)
    return tl::unexpected(parameters.error());

  LoadedModule &module = *kernel->owner;
  Launch launch = {*kernel->kernel,
                   shape,
                   state->options,
                   state->memory,
                   module.globalVariables,
                   module.module.constants,
                   *parameters,
                   ++state->numLaunches};
  try {
    runtime::DefaultFloatEnvironment environment;
    Executor(launch, state->registerFile).run();
  } catch (const std::bad_alloc &) {
    return fail(FaultKind::OutOfMemory,
                concat("the host has no memory to run kernel '",
                       launch.kernel.name, "'"));
  }
  if (launch.fault)
    return tl::unexpected(*launch.fault);
  for (size_t pc = 0; pc < launch.issues.size(); ++pc)
    if (launch.issues[pc]) {
      uint64_t &most =
          launch.counters.issuesByLine[launch.kernel.code[pc].line];
      most = std::max(most, launch.issues[pc]);
    }
  return std::move(launch.counters);
}

} // namespace tile::ptxsim
