//===- CudaApiTest.cpp - Tile's declarations against cuda.h ---------------===//

#include "cuda/CudaApi.h"

#include <bit>
#include <cuda.h>
#include <gtest/gtest.h>

// The header renames this to its newer version, and so hides its type. The two
// take the same parameters.
#undef cuEventElapsedTime
// NOLINTNEXTLINE(readability-identifier-naming)
CUresult cuEventElapsedTime(float *, CUevent, CUevent);

namespace tile::runtime::cuda {
namespace {

/// NVIDIA's spelling of one of Tile's types.
template <typename T>
struct Native {
  using Type = T;
};
template <>
struct Native<Code> : Native<CUresult> {};
template <>
struct Native<Attribute> : Native<CUdevice_attribute> {};
template <>
struct Native<FunctionAttribute> : Native<CUfunction_attribute> {};
template <>
struct Native<JitOption *> : Native<CUjit_option *> {};
template <>
struct Native<CaptureMode *> : Native<CUstreamCaptureMode *> {};
template <>
struct Native<CaptureStatus *> : Native<CUstreamCaptureStatus *> {};
template <>
struct Native<PoolAttribute> : Native<CUmemPool_attribute> {};
template <>
struct Native<const PoolProperties *> : Native<const CUmemPoolProps *> {};
template <typename Return, typename... Parameters>
struct Native<Return (*)(Parameters...)> {
  using Type =
      typename Native<Return>::Type (*)(typename Native<Parameters>::Type...);
};

#define TILE_SPELL(name) #name
#define TILE_SPELL_EXPANDED(name) TILE_SPELL(name)

TEST(CudaApi, HasTheHeadersSignaturesAndSymbols) {
  // A name that cuda.h maps to another is an old version of the call.
#define TILE_CHECK(member, symbol, parameters)                                 \
  EXPECT_TRUE((std::is_same_v<Native<decltype(Api::member)>::Type,             \
                              decltype(&::symbol)>))                           \
      << #symbol;                                                              \
  EXPECT_STREQ(#symbol, TILE_SPELL_EXPANDED(symbol));
  TILE_CUDA_CALLS(TILE_CHECK)
}

template <typename Ours, typename Theirs>
void expectSame(std::initializer_list<std::pair<Ours, Theirs>> pairs) {
  static_assert(sizeof(Ours) == sizeof(Theirs));
  for (auto [ours, theirs] : pairs)
    EXPECT_EQ(static_cast<unsigned>(ours), static_cast<unsigned>(theirs));
}

TEST(CudaApi, HasTheHeadersConstants) {
  using enum Code;
  expectSame<Code, CUresult>(
      {{Success, CUDA_SUCCESS},
       {InvalidValue, CUDA_ERROR_INVALID_VALUE},
       {OutOfMemory, CUDA_ERROR_OUT_OF_MEMORY},
       {NoDevice, CUDA_ERROR_NO_DEVICE},
       {InvalidContext, CUDA_ERROR_INVALID_CONTEXT},
       {InvalidPtx, CUDA_ERROR_INVALID_PTX},
       {UnsupportedPtxVersion, CUDA_ERROR_UNSUPPORTED_PTX_VERSION},
       {NotFound, CUDA_ERROR_NOT_FOUND},
       {NotReady, CUDA_ERROR_NOT_READY},
       {IllegalAddress, CUDA_ERROR_ILLEGAL_ADDRESS},
       {LaunchOutOfResources, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES},
       {LaunchFailed, CUDA_ERROR_LAUNCH_FAILED},
       {StreamCaptureUnsupported, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED}});
  using enum Attribute;
  expectSame<Attribute, CUdevice_attribute>(
      {{MaxThreadsPerBlock, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK},
       {MaxGridDimX, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X},
       {MaxGridDimY, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y},
       {MaxGridDimZ, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z},
       {MaxSharedMemoryPerBlockOptin,
        CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN},
       {WarpSize, CU_DEVICE_ATTRIBUTE_WARP_SIZE},
       {MultiprocessorCount, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
       {L2CacheSize, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE},
       {ComputeCapabilityMajor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
       {ComputeCapabilityMinor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
       {MemoryPoolsSupported, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED}});
  expectSame<FunctionAttribute, CUfunction_attribute>(
      {{FunctionAttribute::MaxDynamicSharedSizeBytes,
        CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES}});
  expectSame<CaptureStatus, CUstreamCaptureStatus>(
      {{CaptureStatus::None, CU_STREAM_CAPTURE_STATUS_NONE},
       {CaptureStatus::Active, CU_STREAM_CAPTURE_STATUS_ACTIVE}});
  expectSame<CaptureMode, CUstreamCaptureMode>(
      {{CaptureMode::Global, CU_STREAM_CAPTURE_MODE_GLOBAL},
       {CaptureMode::Relaxed, CU_STREAM_CAPTURE_MODE_RELAXED}});
  expectSame<PoolAttribute, CUmemPool_attribute>(
      {{PoolAttribute::ReleaseThreshold, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD}});
  EXPECT_EQ(kLegacyStream, reinterpret_cast<uintptr_t>(CU_STREAM_LEGACY));
  EXPECT_EQ(kPerThreadStream,
            reinterpret_cast<uintptr_t>(CU_STREAM_PER_THREAD));
  expectSame<JitOption, CUjit_option>(
      {{JitOption::ErrorLogBuffer, CU_JIT_ERROR_LOG_BUFFER},
       {JitOption::ErrorLogBufferSizeBytes,
        CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES}});
  expectSame<unsigned, unsigned>(
      {{kStreamNonBlocking, CU_STREAM_NON_BLOCKING},
       {kEventDefault, CU_EVENT_DEFAULT},
       {kEventDisableTiming, CU_EVENT_DISABLE_TIMING}});
}

TEST(CudaApi, DescribesAPoolAsTheHeaderDoes) {
  auto native = std::bit_cast<CUmemPoolProps>(PoolProperties{.ordinal = 3});
  EXPECT_EQ(native.allocType, CU_MEM_ALLOCATION_TYPE_PINNED);
  EXPECT_EQ(native.handleTypes, CU_MEM_HANDLE_TYPE_NONE);
  EXPECT_EQ(native.location.type, CU_MEM_LOCATION_TYPE_DEVICE);
  EXPECT_EQ(native.location.id, 3);
}

} // namespace
} // namespace tile::runtime::cuda
