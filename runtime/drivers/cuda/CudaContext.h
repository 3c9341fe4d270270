//===- CudaContext.h - A CUDA context, and its memory -----------*- C++ -*-===//

#ifndef TILE_RUNTIME_DRIVERS_CUDA_CUDACONTEXT_H
#define TILE_RUNTIME_DRIVERS_CUDA_CUDACONTEXT_H

#include "CudaApi.h"
#include "tile/Runtime/Support.h"

#include <memory>
#include <optional>

namespace tile::runtime::cuda {

Status check(const Api &api, Code code, std::string_view doing);

/// Whether what is queued on `stream` goes into a graph. It needs a context.
Result<bool> isCapturing(const Api &api, Stream stream);

class ContextUse;
using SharedContext = std::shared_ptr<const ContextUse>;

/// An application's context, or else the device's primary one, which CUDA's
/// runtime and so most other libraries use too. Any thread may use it.
class ContextUse {
public:
  /// A null `given` stands for the primary context.
  static Result<SharedContext> create(const Api &api, DeviceHandle device,
                                      int ordinal, Context given);
  explicit ContextUse(const Api &api) : api(api) {}
  ContextUse(const ContextUse &) = delete;
  ~ContextUse();

  /// Calls `body` with this context current, and then restores the caller's.
  /// Its calls don't spoil a capture of some other stream.
  template <typename Body>
  auto enter(Body body) const -> decltype(body()) {
    TILE_TRY(check(api, api.ctxPushCurrent(handle), "entering the context"));
    CaptureMode mode = CaptureMode::Relaxed;
    api.threadExchangeStreamCaptureMode(&mode);
    auto result = body();
    api.threadExchangeStreamCaptureMode(&mode);
    Context popped = nullptr;
    api.ctxPopCurrent(&popped);
    return result;
  }

  /// For destructors, which have nowhere to report a failure.
  template <typename Handle>
  void release(Code (*destroy)(Handle), Handle object) const {
    if (object)
      (void)enter([&] { return check(api, destroy(object), "releasing"); });
  }

  /// Waits for every stream, which is how long work without a fence may run.
  Status waitForAll() const;

  /// Memory in the order of `stream`, at a multiple of `kBindingAlignment`.
  Result<DevicePointer> allocateOn(Stream stream, int64_t bytes) const;
  void freeOn(Stream stream, DevicePointer pointer) const;

  /// Memory that every stream may use at once. Unless it `isExposed`, none
  /// still does when it is freed.
  Result<DevicePointer> allocate(int64_t bytes) const;
  void free(DevicePointer pointer, bool isExposed) const;

  const Api api;

private:
  Status createPool(DeviceHandle device, int ordinal);

  std::optional<DeviceHandle> retained;
  Context handle = nullptr;
  /// Null on a device that has no pools, as some virtual ones don't.
  Pool pool = nullptr;
  /// It only orders `allocate` and `free`, so waiting for it takes no time.
  Stream poolStream = nullptr;
};

} // namespace tile::runtime::cuda

#endif // TILE_RUNTIME_DRIVERS_CUDA_CUDACONTEXT_H
