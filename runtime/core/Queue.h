//===- Queue.h - The state behind the public handles ------------*- C++ -*-===//

#ifndef TILE_RUNTIME_LIB_QUEUE_H
#define TILE_RUNTIME_LIB_QUEUE_H

#include "CommandList.h"
#include "PlanCache.h"
#include "ScratchPool.h"

#include <deque>
#include <map>

namespace tile::runtime::detail {

// The queue holds launches while they are in flight, so nothing that a launch
// holds may hold the queue. They name it by `Queue::getId` instead.

struct BufferState {
  BufferState(uint64_t queueId, int64_t bytes,
              std::unique_ptr<Driver::Memory> fromDriver = nullptr,
              std::shared_ptr<const void> owner = nullptr)
      : queueId(queueId), bytes(bytes), fromDriver(std::move(fromDriver)),
        owner(std::move(owner)) {}

  Driver::Memory &getMemory() { return fromDriver ? *fromDriver : onHost; }

  uint64_t queueId;
  int64_t bytes;
  bool isReadOnly = false;

private:
  /// Null for memory that is wrapped or paged, which is `onHost`.
  std::unique_ptr<Driver::Memory> fromDriver;
  Driver::Memory onHost;
  /// What a caller gave to keep its memory alive.
  std::shared_ptr<const void> owner;
};

/// A program and what has been loaded of it, which the queue's lock guards.
struct LoadedProgram {
  Program program;
  std::vector<std::unique_ptr<Driver::Code>> modules;
  std::vector<std::unique_ptr<Driver::Function>> kernels;
  std::vector<std::unique_ptr<Driver::Memory>> constants;
};

struct ExecutableState {
  std::shared_ptr<Queue> queue;
  std::shared_ptr<LoadedProgram> loaded;
  /// Their kernels are loaded.
  PlanCache plans;
  /// For a sketch: what has been compiled since, by entry and variants.
  VariantCompiler compile;
  ForkSafeMutex mutex;
  std::map<std::pair<const Entry *, std::vector<int64_t>>,
           std::shared_ptr<LoadedProgram>>
      compiled;
};

struct LaunchState {
  std::shared_ptr<const Planned> planned;
  /// One per argument; null for a scalar.
  std::vector<std::shared_ptr<BufferState>> buffers;
};

/// What one run of a launch printed into, until it is read.
struct PendingPrints {
  std::shared_ptr<const Entry> entry;
  std::unique_ptr<Driver::Memory> buffer;
};

struct SubmissionState {
  /// What the device may still touch. It is released with the fence.
  std::vector<std::shared_ptr<const void>> resources;
  std::unique_ptr<Driver::Fence> fence;
  Result<SubmissionReport> outcome;
  /// Only a caller who waits has them read.
  std::vector<PendingPrints> prints;
};

/// Owns a driver, serialises the calls to it, and tracks what is in flight.
class Queue {
public:
  Queue(std::unique_ptr<Driver> driver, DeviceInfo info, bool isForGpus);
  ~Queue();

  void probeLater() { isProbed = false; }
  uint64_t getId() const { return id; }
  const DeviceInfo &getInfo() const { return info; }

  Result<std::shared_ptr<BufferState>> allocate(int64_t bytes);
  Result<std::unique_ptr<Driver::Memory>> adopt(uint64_t handle, int64_t bytes);
  Status write(BufferState &buffer, int64_t offset,
               std::span<const std::byte> bytes);
  Status read(BufferState &buffer, int64_t offset, std::span<std::byte> bytes);

  /// Loads the kernels and constants that `plan` uses, unless they already are.
  Status loadKernels(LoadedProgram &loaded, const LaunchPlan &plan);

  /// Null if the launches have run, and left nothing to report.
  Result<std::shared_ptr<SubmissionState>>
  submit(std::span<const Launch> launches, const SubmitOptions &options);
  Result<RecordedCommands> recordInto(void *commandBuffer,
                                      std::span<const Launch> launches);
  Status enqueue(const Launch &launch, void *stream, uint64_t workspace);
  Result<SubmissionReport>
  wait(const std::shared_ptr<SubmissionState> &submission);

  ScratchStatistics getScratchStatistics();

private:
  /// Refuses a GPU in the child of a fork.
  Status checkProcess() const;
  /// An application's device gets its trial when Tile may first use its queue.
  Status probeOnce();
  Status loadConstant(LoadedProgram &loaded, uint32_t index);
  Status checkOwner(const LaunchState &launch) const;
  /// Refuses one that needs the runtime while it runs, or afterwards.
  Status checkDetachable(const LaunchState &launch) const;
  Result<std::shared_ptr<SubmissionState>>
  submitLocked(std::span<const Launch> launches, const SubmitOptions &options);
  void retireOldest();
  void retireFinished();
  void retireAll();
  void collectPrints(SubmissionState &submission);
  Status prepareTransfer(const BufferState &buffer, int64_t offset,
                         size_t size);

  const uint64_t id;
  const DeviceInfo info;
  const bool isForGpus;
  bool isProbed = true;
  ForkSafeMutex mutex;
  std::unique_ptr<Driver> driver;
  ScratchPool scratch;
  /// Of the submission that is being made. They are here to keep their memory.
  CommandList commands;
  std::vector<Driver::Range> scratchRanges;
  std::vector<std::shared_ptr<const void>> resources;
  std::deque<std::shared_ptr<SubmissionState>> inFlight;
  /// The first failed submission whose error no caller has seen.
  std::shared_ptr<SubmissionState> unreported;
};

} // namespace tile::runtime::detail

#endif // TILE_RUNTIME_LIB_QUEUE_H
