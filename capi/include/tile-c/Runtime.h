//===- Runtime.h - The C API for running programs -----------------*- C -*-===//
//
// A function that can fail returns null, or an error that the caller must pass
// to `tileErrorDestroy`. It then leaves its outputs as they were. The caller
// owns each handle that it gets, and may destroy them in any order, even with
// work in flight. Destroying null does nothing. No argument is kept after a
// call, unless it says so. Any thread may use any handle.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_C_RUNTIME_H
#define TILE_C_RUNTIME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(modernize-use-using)
typedef struct TileError TileError;
typedef struct TileProgram TileProgram;
typedef struct TileDevice TileDevice;
typedef struct TileBuffer TileBuffer;
typedef struct TileExecutable TileExecutable;
typedef struct TileLaunch TileLaunch;
typedef struct TileSubmission TileSubmission;
typedef struct TileRecordedCommands TileRecordedCommands;

typedef enum TileErrorCode {
  /// The caller's arguments, source or file are wrong.
  TileErrorInvalidArgument,
  /// The device or its driver is not on this machine.
  TileErrorUnavailable,
  /// The request is beyond a feature or a limit of the device.
  TileErrorUnsupported,
  TileErrorOutOfMemory,
  TileErrorDeviceFailure
} TileErrorCode;

typedef enum TileType {
  TileI1,
  TileI8,
  TileI16,
  TileI32,
  TileI64,
  TileF16,
  TileBF16,
  TileF32,
  TileF64
} TileType;

#define TILE_MAX_RANK 8

/// A view of a buffer, counted in elements. Strides may be zero or negative.
/// Without a buffer it is a scalar, whose encoding is in the low `bits`.
typedef struct TileArgument {
  TileType type;
  const TileBuffer *buffer;
  int64_t offset;
  size_t rank;
  int64_t sizes[TILE_MAX_RANK];
  int64_t strides[TILE_MAX_RANK];
  uint64_t bits;
} TileArgument;

/// As `tile::runtime::VulkanHandles`. `features` has the names of those that
/// the application enabled, such as "i64", and may have "lacks_device_scope".
typedef struct TileVulkanHandles {
  void *instance;
  void *physicalDevice;
  void *device;
  void *queue;
  uint32_t queueFamily;
  const char *const *features;
  size_t numFeatures;
  bool hasFullSubgroups;
} TileVulkanHandles;

/// Gets bytes that last for the call, with no terminator.
typedef void (*TileBytesCallback)(const char *bytes, size_t size,
                                  void *userData);
// NOLINTEND(modernize-use-using)

TileErrorCode tileErrorGetCode(const TileError *error);
/// It lasts as long as the error.
const char *tileErrorGetMessage(const TileError *error);
void tileErrorDestroy(TileError *error);

/// From the contents of a file of `tile-compile`.
TileError *tileProgramDeserialize(const void *bytes, size_t size,
                                  TileProgram **program);
TileError *tileProgramSerialize(const TileProgram *program,
                                TileBytesCallback callback, void *userData);
void tileProgramDestroy(TileProgram *program);

/// `id` is as for `tile-run --device`. In libtile-runtime, "cpu" only runs
/// the functions of `tile-compile --emit=object`.
TileError *tileDeviceOpen(const char *id, TileDevice **device);
/// These keep the application's handles, which must outlive all that is made of
/// the device. A null context is the device's primary one.
TileError *tileDeviceOpenCuda(const char *id, void *context, void *stream,
                              TileDevice **device);
TileError *tileDeviceOpenVulkan(const TileVulkanHandles *handles,
                                TileDevice **device);
/// It lasts as long as the device.
const char *tileDeviceGetName(const TileDevice *device);
void tileDeviceDestroy(TileDevice *device);

TileError *tileBufferAllocate(const TileDevice *device, int64_t size,
                              TileBuffer **buffer);
/// These use the caller's memory in place, which must stay valid until the work
/// on it is done. The first is for "cpu", and the second takes a `CUdeviceptr`
/// that is a multiple of 16, or a `VkBuffer`.
TileError *tileBufferWrap(const TileDevice *device, void *memory, size_t size,
                          TileBuffer **buffer);
TileError *tileBufferAdopt(const TileDevice *device, uint64_t handle,
                           int64_t size, TileBuffer **buffer);
/// Both wait for earlier submissions.
TileError *tileBufferWrite(const TileDevice *device, const TileBuffer *buffer,
                           int64_t offset, const void *bytes, size_t size);
TileError *tileBufferRead(const TileDevice *device, const TileBuffer *buffer,
                          int64_t offset, void *bytes, size_t size);
void tileBufferDestroy(TileBuffer *buffer);

TileError *tileExecutableLoad(const TileDevice *device,
                              const TileProgram *program,
                              TileExecutable **executable);
/// Gives each result's type and dense layout. Their buffers are left null.
TileError *tileExecutableInferResults(const TileExecutable *executable,
                                      const char *entry,
                                      const TileArgument *inputs,
                                      size_t numInputs, TileArgument *results,
                                      size_t numResults);
void tileExecutableDestroy(TileExecutable *executable);

/// `arguments` end with the results. `grid` has three extents, or is null for
/// one workgroup. The launch keeps its buffers alive.
TileError *tileLaunchRecord(const TileExecutable *executable, const char *entry,
                            const TileArgument *arguments, size_t numArguments,
                            const int64_t *grid, TileLaunch **launch);
/// It returns before a GPU has run it. `submission` may be null.
TileError *tileLaunchSubmit(const TileDevice *device, const TileLaunch *launch,
                            TileSubmission **submission);
/// Adds it to a `VkCommandBuffer`. Keep the recording until that has run.
TileError *tileLaunchRecordInto(const TileDevice *device,
                                const TileLaunch *launch, void *commandBuffer,
                                TileRecordedCommands **recording);
void tileLaunchDestroy(TileLaunch *launch);
void tileRecordedCommandsDestroy(TileRecordedCommands *recording);

TileError *tileSubmissionWait(const TileSubmission *submission);
/// It neither waits nor cancels.
void tileSubmissionDestroy(TileSubmission *submission);

#ifdef __cplusplus
}
#endif

#endif // TILE_C_RUNTIME_H
