//===- CudaDriver.cpp - The simulator as a CUDA driver --------------------===//

#include "ptxsim/CudaDriver.h"

#include "ptxsim/CudaState.h"
#include "ptxsim/Module.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace tile::ptxsim {

using namespace runtime::cuda;

static constexpr size_t kMaxKept = 1024;

template <typename T>
static void keep(std::deque<T> &kept, T value) {
  if (kept.size() == kMaxKept)
    kept.pop_front();
  kept.push_back(std::move(value));
}

static void copyText(char *buffer, size_t capacity, const std::string &text) {
  if (capacity)
    buffer[text.copy(buffer, capacity - 1)] = '\0';
}

//===----------------------------------------------------------------------===//
// The device and its context
//===----------------------------------------------------------------------===//

static Code init(unsigned) {
  Driver &driver = getDriver();
  std::lock_guard lock(driver.mutex);
  if (driver.context)
    return Code::Success;
  Expected<Options> options = Options::fromEnvironment();
  if (!options)
    return refuse(options.error());
  driver.options = *options;
  return Code::Success;
}

static Code driverGetVersion(int *version) { return give(version, 13000); }

static Code getErrorString(Code code, const char **text) {
  return give(text, code == Code::Success ? "no error"
                                          : getThread().lastError.c_str());
}

static Code deviceGetCount(Driver &, int *count) { return give(count, 1); }

static Code deviceGet(Driver &, DeviceHandle *device, int ordinal) {
  return ordinal ? refuseHandle("device ordinal") : give(device, 0);
}

static Code deviceGetName(Driver &, char *name, int capacity, DeviceHandle) {
  copyText(name, std::max(capacity, 0), "PTX simulator, not a GPU");
  return Code::Success;
}

static Code deviceGetAttribute(Driver &driver, int *value, Attribute attribute,
                               DeviceHandle) {
  switch (attribute) {
  case Attribute::MaxThreadsPerBlock:
    return give(value, kMaxThreadsPerBlock);
  case Attribute::MaxGridDimX:
    return give(value, kMaxGrid[0]);
  case Attribute::MaxGridDimY:
    return give(value, kMaxGrid[1]);
  case Attribute::MaxGridDimZ:
    return give(value, kMaxGrid[2]);
  case Attribute::MaxSharedMemoryPerBlockOptin:
    return give(value, driver.options->getMaxSharedBytes());
  case Attribute::WarpSize:
    return give(value, kWarpSize);
  case Attribute::MultiprocessorCount:
    return give(value, driver.options->multiprocessors);
  case Attribute::L2CacheSize:
    return give(value, 0);
  case Attribute::ComputeCapabilityMajor:
    return give(value, driver.options->computeCapability / 10);
  case Attribute::ComputeCapabilityMinor:
    return give(value, driver.options->computeCapability % 10);
  case Attribute::MemoryPoolsSupported:
    return give(value, 1);
  default:
    return refuseHandle("device attribute");
  }
}

static Code retainContext(Driver &driver, Context *context, DeviceHandle) {
  if (!driver.context)
    driver.context = std::make_unique<ContextState>(*driver.options);
  ++driver.context->references;
  return give(context, driver.getContextHandle());
}

static Code releaseContext(Driver &driver, DeviceHandle) {
  if (!driver.context)
    return refuse(Code::InvalidContext, "the context is not retained");
  if (!--driver.context->references)
    driver.context.reset();
  return Code::Success;
}

static Code pushContext(Driver &driver, Context context) {
  if (!context || context != driver.getContextHandle())
    return refuse(Code::InvalidContext, "invalid context");
  ++getThread().pushedContexts;
  return Code::Success;
}

static Code popContext(Driver &driver, Context *context) {
  if (!getThread().pushedContexts)
    return refuse(Code::InvalidContext, "no context is current");
  --getThread().pushedContexts;
  return context ? give(context, driver.getContextHandle()) : Code::Success;
}

//===----------------------------------------------------------------------===//
// Modules and launches
//===----------------------------------------------------------------------===//

static Code moduleLoad(ContextState &state, ModuleHandle *module,
                       const void *image, unsigned numOptions,
                       JitOption *options, void **values) {
  Expected<LoadedModule *> loaded =
      state.simulator.loadModule(static_cast<const char *>(image));
  if (loaded)
    return give(module, state.modules.add({*loaded}));

  char *log = nullptr;
  size_t capacity = 0;
  for (unsigned i = 0; i < numOptions; ++i) {
    if (options[i] == JitOption::ErrorLogBuffer)
      log = static_cast<char *>(values[i]);
    else if (options[i] == JitOption::ErrorLogBufferSizeBytes)
      capacity = reinterpret_cast<uintptr_t>(values[i]);
  }
  Code code = refuse(loaded.error());
  if (!log || !capacity)
    return code;
  // Callers join the error's text and the log, so say it once.
  copyText(log, capacity, loaded.error().message);
  return refuse(code, "the simulator refused the module");
}

static Code moduleUnload(ContextState &state, ModuleHandle module) {
  ModuleState *found = state.modules.find(module);
  if (!found)
    return refuseHandle("module");
  for (auto [kernel, function] : found->functions)
    state.functions.remove(function);
  state.simulator.unloadModule(found->module);
  state.modules.remove(module);
  return Code::Success;
}

static Code moduleGetFunction(ContextState &state, Function *function,
                              ModuleHandle module, const char *name) {
  ModuleState *found = state.modules.find(module);
  if (!found)
    return refuseHandle("module");
  Expected<LoadedKernel *> kernel =
      state.simulator.findKernel(found->module, name);
  if (!kernel)
    return refuse(kernel.error());
  Function &handle = found->functions[*kernel];
  if (!handle)
    handle = state.functions.add({*kernel});
  return give(function, handle);
}

static Code funcSetAttribute(ContextState &state, Function function,
                             FunctionAttribute attribute, int value) {
  FunctionState *found = state.functions.find(function);
  if (!found || attribute != FunctionAttribute::MaxDynamicSharedSizeBytes)
    return refuseHandle("function or attribute");
  if (value < 0 ||
      std::cmp_greater(value, getDriver().options->getMaxSharedBytes()))
    return refuse(Code::InvalidValue, "the device has less shared memory");
  found->allowedSharedBytes = value;
  return Code::Success;
}

static Code launchKernel(ContextState &state, Function function, unsigned gridX,
                         unsigned gridY, unsigned gridZ, unsigned blockX,
                         unsigned blockY, unsigned blockZ, unsigned sharedBytes,
                         Stream stream, void **parameters, void **extra) {
  FunctionState *found = state.functions.find(function);
  StreamState *queue = state.findStream(stream);
  if (!found || !queue)
    return refuseHandle("function or stream");
  if (extra)
    return refuse(Code::InvalidValue, "extra launch options are not supported");
  // A graph has the values that the parameters had when it was captured.
  std::vector<std::string> values;
  for (size_t bytes : Simulator::getParameterSizes(found->kernel))
    if (parameters)
      values.emplace_back(static_cast<const char *>(*parameters++), bytes);
  Shape shape = {{gridX, gridY, gridZ},
                 {blockX, blockY, blockZ},
                 sharedBytes,
                 found->allowedSharedBytes};
  return queue->run(state, [=](ContextState &state, StreamState &stream) {
    FunctionState *found = state.functions.find(function);
    if (!found)
      return refuse(Code::LaunchFailed, "the kernel's module was unloaded");
    std::vector<const void *> arguments;
    arguments.reserve(values.size());
    for (const std::string &value : values)
      arguments.push_back(value.data());
    Expected<Counters> counters =
        state.simulator.launch(found->kernel, shape, arguments);
    if (!counters)
      return refuse(counters.error());
    stream.counters += *counters;
    keep(getThread().counters, std::move(*counters));
    return Code::Success;
  });
}

static std::vector<std::string> takeNotes(Stream stream, size_t inputElements) {
  Driver &driver = getDriver();
  std::lock_guard lock(driver.mutex);
  StreamState *queue =
      driver.context ? driver.context->findStream(stream) : nullptr;
  if (!queue || !queue->counters.blocks)
    return {};
  return describe(std::exchange(queue->counters, {}), inputElements);
}

std::vector<Counters> takeLaunchCounters() {
  std::deque<Counters> kept = std::exchange(getThread().counters, {});
  return {kept.begin(), kept.end()};
}

std::vector<std::string_view> takeDriverCalls() {
  std::deque<std::string_view> kept = std::exchange(getThread().calls, {});
  return {kept.begin(), kept.end()};
}

static const Api &getUntracedApi() {
  static const Api api = withStreamCalls({
      .init = init,
      .driverGetVersion = driverGetVersion,
      .getErrorString = getErrorString,
      .deviceGetCount = onDevice<deviceGetCount>,
      .deviceGet = onDevice<deviceGet>,
      .deviceGetName = onDevice<deviceGetName>,
      .deviceGetAttribute = onDevice<deviceGetAttribute>,
      .devicePrimaryCtxRetain = onDevice<retainContext>,
      .devicePrimaryCtxRelease = onDevice<releaseContext>,
      .ctxPushCurrent = onDevice<pushContext>,
      .ctxPopCurrent = onDevice<popContext>,
      .moduleLoadDataEx = inContext<moduleLoad>,
      .moduleUnload = inContext<moduleUnload>,
      .moduleGetFunction = inContext<moduleGetFunction>,
      .funcSetAttribute = inContext<funcSetAttribute>,
      .launchKernel = inContext<launchKernel>,
  });
  return api;
}

const Api &getCudaApi() {
#define TILE_TRACE(member, symbol, parameters)                                 \
  .member = [](auto... arguments) -> Code {                                    \
    keep(getThread().calls, std::string_view(#symbol));                        \
    return getUntracedApi().member(arguments...);                              \
  },
  static const Api api = {TILE_CUDA_CALLS(TILE_TRACE).isSoftware = true,
                          .takeNotes = takeNotes};
#undef TILE_TRACE
  return api;
}

} // namespace tile::ptxsim
