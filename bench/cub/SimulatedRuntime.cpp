//===- SimulatedRuntime.cpp - CUDA's runtime, over the PTX simulator ------===//
//
// Linked in place of libcudart, it lets the timer's own objects be rehearsed
// with no GPU. It has only the calls that they make, for one thread.
//
//===----------------------------------------------------------------------===//

#include "ptxsim/Simulator.h"

#include <chrono>
#include <cuda_runtime_api.h>
#include <fatbinary_section.h>
#include <map>
#include <utility>

using namespace tile::ptxsim;

namespace {

constexpr int kMultiprocessors = 4;
constexpr int kThreadsPerMultiprocessor = 2048;
constexpr int kComputeCapability = 90;

struct RegisteredKernel {
  const __fatBinC_Wrapper_t *binary;
  std::string name;
};

struct State {
  /// CUB's scan needs blocks to start in the order of their indices.
  Simulator simulator{Options{.seed = 0}};
  std::map<const void *, RegisteredKernel> kernels;
  std::map<const __fatBinC_Wrapper_t *, LoadedModule *> modules;
  /// What `<<<...>>>` has pushed.
  dim3 grid;
  dim3 block;
  size_t sharedBytes = 0;
  cudaError_t lastError = cudaSuccess;
  std::string lastMessage;
};

/// Kernels are registered before `main`.
State &getState() {
  static State state;
  return state;
}

template <typename T>
cudaError_t report(const Expected<T> &result) {
  if (result)
    return cudaSuccess;
  getState().lastMessage = result.error().message;
  return getState().lastError = cudaErrorUnknown;
}

template <typename T, typename Value>
cudaError_t give(T *out, const Value &value) {
  *out = value;
  return cudaSuccess;
}

/// nvcc was told not to compress, so the text is there as it is.
Expected<std::string_view> findPtx(const __fatBinC_Wrapper_t &binary) {
  // The header is two words, of which the second is the size of the rest.
  std::string_view rest(reinterpret_cast<const char *>(binary.data + 2),
                        binary.data[1]);
  size_t start = rest.find("\n.version ");
  if (start == std::string_view::npos)
    return fail(FaultKind::InvalidPtx, "the binary holds no plain PTX");
  return rest.substr(start, rest.find('\0', start) - start);
}

Expected<LoadedKernel *> load(const void *function) {
  State &state = getState();
  const auto &[binary, name] = state.kernels.at(function);
  if (!state.modules.contains(binary)) {
    auto module = findPtx(*binary).and_then(
        [&](std::string_view ptx) { return state.simulator.loadModule(ptx); });
    if (!module)
      return tl::unexpected(module.error());
    state.modules[binary] = *module;
  }
  return state.simulator.findKernel(state.modules[binary], name);
}

} // namespace

// The names and the types are CUDA's.
// NOLINTBEGIN(*-identifier-naming, *-reserved-identifier, *-no-int-to-ptr)
struct CUevent_st {
  std::chrono::steady_clock::time_point recorded;
};

extern "C" {

//===----------------------------------------------------------------------===//
// What nvcc's generated code calls
//===----------------------------------------------------------------------===//

void **__cudaRegisterFatBinary(void *binary) {
  return static_cast<void **>(binary);
}
void __cudaRegisterFatBinaryEnd(void **) {}
void __cudaUnregisterFatBinary(void **) {}
void __cudaRegisterVar(void **, char *, char *, const char *, int, size_t, int,
                       int) {}

void __cudaRegisterFunction(void **binary, const char *function, char *,
                            const char *name, int, uint3 *, uint3 *, dim3 *,
                            dim3 *, int *) {
  getState().kernels[function] = {
      reinterpret_cast<const __fatBinC_Wrapper_t *>(binary), name};
}

cudaError_t __cudaGetKernel(cudaKernel_t *kernel, const void *function) {
  return give(kernel, static_cast<cudaKernel_t>(const_cast<void *>(function)));
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t sharedBytes,
                                     cudaStream_t) {
  State &state = getState();
  state.grid = grid;
  state.block = block;
  state.sharedBytes = sharedBytes;
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block,
                                       size_t *sharedBytes, void *stream) {
  State &state = getState();
  *grid = state.grid;
  *block = state.block;
  *sharedBytes = state.sharedBytes;
  return give(static_cast<cudaStream_t *>(stream), nullptr);
}

cudaError_t __cudaLaunchKernel(cudaKernel_t function, dim3 grid, dim3 block,
                               void **arguments, size_t sharedBytes,
                               cudaStream_t) {
  Shape shape = {{grid.x, grid.y, grid.z},
                 {block.x, block.y, block.z},
                 static_cast<uint32_t>(sharedBytes)};
  return report(load(function).and_then([&](LoadedKernel *kernel) {
    return getState().simulator.launch(
        kernel, shape,
        {arguments, Simulator::getParameterSizes(kernel).size()});
  }));
}

//===----------------------------------------------------------------------===//
// The device, and errors
//===----------------------------------------------------------------------===//

cudaError_t cudaGetDeviceCount(int *count) { return give(count, 1); }
cudaError_t cudaGetDevice(int *device) { return give(device, 0); }
cudaError_t cudaSetDevice(int) { return cudaSuccess; }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int) {
  return give(properties,
              cudaDeviceProp{.name = "PTX simulator, not a GPU",
                             .multiProcessorCount = kMultiprocessors});
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int) {
  if (attribute == cudaDevAttrMultiProcessorCount)
    return give(value, kMultiprocessors);
  if (attribute == cudaDevAttrMaxGridDimX)
    return give(value, INT32_MAX);
  return report<void>(fail(FaultKind::InvalidArgument,
                           "no device attribute " + std::to_string(attribute)));
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes,
                                  const void *) {
  return give(attributes, cudaFuncAttributes{.ptxVersion = kComputeCapability});
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int *blocks, const void *, int threads, size_t, unsigned) {
  return give(blocks, kThreadsPerMultiprocessor / threads);
}

cudaError_t cudaPeekAtLastError() { return getState().lastError; }
cudaError_t cudaGetLastError() {
  return std::exchange(getState().lastError, cudaSuccess);
}
const char *cudaGetErrorString(cudaError_t) {
  return getState().lastMessage.c_str();
}

//===----------------------------------------------------------------------===//
// Memory and events
//===----------------------------------------------------------------------===//

cudaError_t cudaMalloc(void **memory, size_t bytes) {
  return report(getState().simulator.allocate(bytes).map(
      [&](uint64_t address) { *memory = reinterpret_cast<void *>(address); }));
}

cudaError_t cudaFree(void *memory) {
  return report(getState().simulator.free(reinterpret_cast<uint64_t>(memory)));
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes,
                       cudaMemcpyKind kind) {
  Simulator &simulator = getState().simulator;
  if (kind == cudaMemcpyHostToDevice)
    return report(
        simulator.write(reinterpret_cast<uint64_t>(to),
                        {static_cast<const std::byte *>(from), bytes}));
  return report(simulator.read(reinterpret_cast<uint64_t>(from),
                               {static_cast<std::byte *>(to), bytes}));
}

cudaError_t cudaEventCreate(cudaEvent_t *event) {
  return give(event, new CUevent_st);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t) {
  return give(&event->recorded, std::chrono::steady_clock::now());
}

/// A fault is sticky on a GPU, so one that CUB has cleared shows here too.
cudaError_t cudaEventSynchronize(cudaEvent_t) {
  return getState().lastMessage.empty() ? cudaSuccess : cudaErrorUnknown;
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start,
                                 cudaEvent_t end) {
  return give(milliseconds, std::chrono::duration<float, std::milli>(
                                end->recorded - start->recorded)
                                .count());
}

} // extern "C"
// NOLINTEND(*-identifier-naming, *-reserved-identifier, *-no-int-to-ptr)
