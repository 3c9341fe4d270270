//===- CudaContext.cpp - A CUDA context, and its memory -------------------===//

#include "CudaContext.h"

namespace tile::runtime::cuda {

/// The unused memory that the pool keeps, and other libraries can't have. The
/// device's default pool keeps none, and its settings are the application's.
static constexpr uint64_t kKeptBytes = 64 << 20;

Status check(const Api &api, Code code, std::string_view doing) {
  if (code == Code::Success)
    return {};
  const char *text = nullptr;
  if (api.getErrorString(code, &text) != Code::Success || !text)
    text = "unknown error";
  ErrorCode kind = ErrorCode::DeviceFailure;
  if (code == Code::OutOfMemory)
    kind = ErrorCode::OutOfMemory;
  else if (code == Code::LaunchOutOfResources ||
           code == Code::UnsupportedPtxVersion)
    kind = ErrorCode::Unsupported;
  return fail(kind, concat(doing, " failed: ", text, " (CUDA error ",
                           static_cast<unsigned>(code), ')'));
}

Result<bool> isCapturing(const Api &api, Stream stream) {
  CaptureStatus status = CaptureStatus::None;
  TILE_TRY(check(api, api.streamIsCapturing(stream, &status),
                 "querying the stream"));
  return status != CaptureStatus::None;
}

Result<SharedContext> ContextUse::create(const Api &api, DeviceHandle device,
                                         int ordinal, Context given) {
  auto use = std::make_shared<ContextUse>(api);
  use->handle = given;
  if (!given) {
    TILE_TRY(check(api, api.devicePrimaryCtxRetain(&use->handle, device),
                   "creating a context"));
    use->retained = device;
  }
  TILE_TRY(use->enter([&] { return use->createPool(device, ordinal); }));
  return use;
}

Status ContextUse::createPool(DeviceHandle device, int ordinal) {
  constexpr std::string_view doing = "creating a memory pool";
  TILE_TRY(
      check(api, api.streamCreate(&poolStream, kStreamNonBlocking), doing));
  int hasPools = 0;
  TILE_TRY(check(api,
                 api.deviceGetAttribute(
                     &hasPools, Attribute::MemoryPoolsSupported, device),
                 doing));
  if (!hasPools)
    return {};
  PoolProperties properties = {.ordinal = ordinal};
  TILE_TRY(check(api, api.memPoolCreate(&pool, &properties), doing));
  uint64_t kept = kKeptBytes;
  return check(
      api,
      api.memPoolSetAttribute(pool, PoolAttribute::ReleaseThreshold, &kept),
      doing);
}

ContextUse::~ContextUse() {
  release(api.memPoolDestroy, pool);
  release(api.streamDestroy, poolStream);
  if (retained)
    api.devicePrimaryCtxRelease(*retained);
}

Status ContextUse::waitForAll() const {
  return enter([&] { return check(api, api.ctxSynchronize(), "waiting"); });
}

Result<DevicePointer> ContextUse::allocateOn(Stream stream,
                                             int64_t bytes) const {
  return enter([&]() -> Result<DevicePointer> {
    if (!pool && isCapturing(api, stream).value_or(false))
      return unsupported("the device has no memory pools, so a launch that is "
                         "captured needs a workspace");
    DevicePointer pointer = 0;
    TILE_TRY(
        check(api,
              pool ? api.memAllocFromPoolAsync(&pointer, bytes, pool, stream)
                   : api.memAlloc(&pointer, bytes),
              concat("allocating ", bytes, " bytes")));
    return pointer;
  });
}

void ContextUse::freeOn(Stream stream, DevicePointer pointer) const {
  (void)enter([&] {
    if (!pool)
      api.streamSynchronize(stream);
    return check(
        api, pool ? api.memFreeAsync(pointer, stream) : api.memFree(pointer),
        "releasing");
  });
}

Result<DevicePointer> ContextUse::allocate(int64_t bytes) const {
  TILE_ASSIGN(DevicePointer pointer, allocateOn(poolStream, bytes));
  Status status = enter([&] {
    return check(api, api.streamSynchronize(poolStream), "allocating");
  });
  if (!status)
    freeOn(poolStream, pointer);
  return status.map([&] { return pointer; });
}

void ContextUse::free(DevicePointer pointer, bool isExposed) const {
  if (isExposed)
    (void)waitForAll();
  freeOn(poolStream, pointer);
  // A wait is when the pool gives back what it has beyond `kKeptBytes`.
  release(api.streamSynchronize, poolStream);
}

} // namespace tile::runtime::cuda
