//===- CudaApi.h - The CUDA driver calls that Tile makes --------*- C++ -*-===//
//
// Declared here so that the runtime builds without the toolkit. A test holds
// each declaration, constant and symbol against cuda.h.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_RUNTIME_DRIVERS_CUDA_CUDAAPI_H
#define TILE_RUNTIME_DRIVERS_CUDA_CUDAAPI_H

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming): CUDA's own opaque types.
struct CUctx_st;
struct CUevent_st;
struct CUfunc_st;
struct CUmemPoolHandle_st;
struct CUmod_st;
struct CUstream_st;
// NOLINTEND(readability-identifier-naming)

namespace tile::runtime::cuda {

using Context = CUctx_st *;
using Event = CUevent_st *;
using Function = CUfunc_st *;
using ModuleHandle = CUmod_st *;
using Pool = CUmemPoolHandle_st *;
using Stream = CUstream_st *;
using DeviceHandle = int;
using DevicePointer = unsigned long long;

/// `CUresult`. A driver may return others.
enum class Code : unsigned {
  Success = 0,
  InvalidValue = 1,
  OutOfMemory = 2,
  NoDevice = 100,
  InvalidContext = 201,
  InvalidPtx = 218,
  UnsupportedPtxVersion = 222,
  NotFound = 500,
  NotReady = 600,
  IllegalAddress = 700,
  LaunchOutOfResources = 701,
  LaunchFailed = 719,
  StreamCaptureUnsupported = 900,
};

/// `CUdevice_attribute`.
enum class Attribute : unsigned {
  MaxThreadsPerBlock = 1,
  MaxGridDimX = 5,
  MaxGridDimY = 6,
  MaxGridDimZ = 7,
  WarpSize = 10,
  MultiprocessorCount = 16,
  L2CacheSize = 38,
  ComputeCapabilityMajor = 75,
  ComputeCapabilityMinor = 76,
  MaxSharedMemoryPerBlockOptin = 97,
  MemoryPoolsSupported = 115,
};

/// `CUfunction_attribute`.
enum class FunctionAttribute : unsigned { MaxDynamicSharedSizeBytes = 8 };

/// `CUjit_option`.
enum class JitOption : unsigned {
  ErrorLogBuffer = 5,
  /// The size is the option's value itself, not what it points to.
  ErrorLogBufferSizeBytes = 6,
};

/// `CUstreamCaptureStatus`.
enum class CaptureStatus : unsigned { None = 0, Active = 1 };

/// `CUstreamCaptureMode`. Unless a thread's is `Relaxed`, its waits and
/// allocations are refused during any capture, and spoil it.
enum class CaptureMode : unsigned { Global = 0, Relaxed = 2 };

/// `CUmemPool_attribute`.
enum class PoolAttribute : unsigned {
  /// The unused bytes that outlast a wait, as 64 bits.
  ReleaseThreshold = 4,
};

/// `CUmemPoolProps`, for a device's own memory.
struct PoolProperties {
  unsigned allocationType = 1;
  unsigned handleTypes = 0;
  unsigned locationType = 1;
  int ordinal = 0;
  std::array<uint64_t, 9> unused = {};
};

/// `CU_STREAM_LEGACY` and `CU_STREAM_PER_THREAD`.
constexpr uintptr_t kLegacyStream = 1, kPerThreadStream = 2;

constexpr unsigned kStreamNonBlocking = 1;
constexpr unsigned kEventDefault = 0;
constexpr unsigned kEventDisableTiming = 2;

/// X(member, symbol in libcuda.so.1, parameters). Each returns a `Code`.
/// cuEventElapsedTime_v2 would rule out drivers older than CUDA 12.8.
#define TILE_CUDA_CALLS(X)                                                     \
  X(init, cuInit, (unsigned flags))                                            \
  X(driverGetVersion, cuDriverGetVersion, (int *version))                      \
  X(getErrorString, cuGetErrorString, (Code code, const char **text))          \
  X(deviceGetCount, cuDeviceGetCount, (int *count))                            \
  X(deviceGet, cuDeviceGet, (DeviceHandle * device, int ordinal))              \
  X(deviceGetName, cuDeviceGetName,                                            \
    (char *name, int capacity, DeviceHandle device))                           \
  X(deviceGetAttribute, cuDeviceGetAttribute,                                  \
    (int *value, Attribute attribute, DeviceHandle device))                    \
  X(devicePrimaryCtxRetain, cuDevicePrimaryCtxRetain,                          \
    (Context * context, DeviceHandle device))                                  \
  X(devicePrimaryCtxRelease, cuDevicePrimaryCtxRelease_v2,                     \
    (DeviceHandle device))                                                     \
  X(ctxPushCurrent, cuCtxPushCurrent_v2, (Context context))                    \
  X(ctxPopCurrent, cuCtxPopCurrent_v2, (Context * context))                    \
  X(ctxSynchronize, cuCtxSynchronize, ())                                      \
  X(threadExchangeStreamCaptureMode, cuThreadExchangeStreamCaptureMode,        \
    (CaptureMode * mode))                                                      \
  X(streamIsCapturing, cuStreamIsCapturing,                                    \
    (Stream stream, CaptureStatus * status))                                   \
  X(streamCreate, cuStreamCreate, (Stream * stream, unsigned flags))           \
  X(streamDestroy, cuStreamDestroy_v2, (Stream stream))                        \
  X(streamSynchronize, cuStreamSynchronize, (Stream stream))                   \
  X(memAlloc, cuMemAlloc_v2, (DevicePointer * pointer, size_t bytes))          \
  X(memFree, cuMemFree_v2, (DevicePointer pointer))                            \
  X(memPoolCreate, cuMemPoolCreate,                                            \
    (Pool * pool, const PoolProperties *properties))                           \
  X(memPoolDestroy, cuMemPoolDestroy, (Pool pool))                             \
  X(memPoolSetAttribute, cuMemPoolSetAttribute,                                \
    (Pool pool, PoolAttribute attribute, void *value))                         \
  X(memAllocFromPoolAsync, cuMemAllocFromPoolAsync,                            \
    (DevicePointer * pointer, size_t bytes, Pool pool, Stream stream))         \
  X(memFreeAsync, cuMemFreeAsync, (DevicePointer pointer, Stream stream))      \
  X(memsetD8Async, cuMemsetD8Async,                                            \
    (DevicePointer to, unsigned char value, size_t bytes, Stream stream))      \
  X(memcpyHtoDAsync, cuMemcpyHtoDAsync_v2,                                     \
    (DevicePointer to, const void *from, size_t bytes, Stream stream))         \
  X(memcpyDtoHAsync, cuMemcpyDtoHAsync_v2,                                     \
    (void *to, DevicePointer from, size_t bytes, Stream stream))               \
  X(moduleLoadDataEx, cuModuleLoadDataEx,                                      \
    (ModuleHandle * module, const void *image, unsigned numOptions,            \
     JitOption *options, void **values))                                       \
  X(moduleUnload, cuModuleUnload, (ModuleHandle module))                       \
  X(moduleGetFunction, cuModuleGetFunction,                                    \
    (Function * function, ModuleHandle module, const char *name))              \
  X(funcSetAttribute, cuFuncSetAttribute,                                      \
    (Function function, FunctionAttribute attribute, int value))               \
  X(launchKernel, cuLaunchKernel,                                              \
    (Function function, unsigned gridX, unsigned gridY, unsigned gridZ,        \
     unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedBytes,  \
     Stream stream, void **parameters, void **extra))                          \
  X(eventCreate, cuEventCreate, (Event * event, unsigned flags))               \
  X(eventDestroy, cuEventDestroy_v2, (Event event))                            \
  X(eventRecord, cuEventRecord, (Event event, Stream stream))                  \
  X(eventQuery, cuEventQuery, (Event event))                                   \
  X(eventSynchronize, cuEventSynchronize, (Event event))                       \
  X(eventElapsedTime, cuEventElapsedTime,                                      \
    (float *milliseconds, Event start, Event end))

/// What stands behind the CUDA driver: NVIDIA's library, or a stand-in.
struct Api {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define TILE_CUDA_MEMBER(member, symbol, parameters) Code(*member) parameters{};
  TILE_CUDA_CALLS(TILE_CUDA_MEMBER)
#undef TILE_CUDA_MEMBER

  /// Becomes `DeviceInfo::isSoftware`.
  bool isSoftware = false;
  /// Optional. Called once a submission's kernels have been launched on
  /// `stream`, for its `SubmissionReport::notes`.
  std::vector<std::string> (*takeNotes)(Stream stream,
                                        size_t inputElements) = nullptr;
};

} // namespace tile::runtime::cuda

#endif // TILE_RUNTIME_DRIVERS_CUDA_CUDAAPI_H
