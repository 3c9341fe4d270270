//===- Driver.h - What the runtime asks of a back end -----------*- C++ -*-===//
//
// A driver is one in-order queue. The runtime checks all arguments, makes one
// call at a time, and keeps everything that a submission uses alive until its
// fence is done. Memory, code and functions may outlive the driver, and may be
// destroyed on any thread.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_RUNTIME_LIB_DRIVER_H
#define TILE_RUNTIME_LIB_DRIVER_H

#include "tile/Runtime/Device.h"
#include "tile/Runtime/Fork.h"

#include <atomic>
#include <functional>
#include <new>

namespace tile::runtime {

/// Refuses a process whose parent had used a GPU's driver when it forked. Their
/// threads and their handles stay with the parent.
Status checkGpusAreOwn();

class Driver {
public:
  struct Resource {
    Resource() = default;
    Resource(const Resource &) = delete;
    Resource &operator=(const Resource &) = delete;
    virtual ~Resource() = default;

    /// In such a process, the parent's are left alone.
    void operator delete(Resource *resource, std::destroying_delete_t) {
      if (resource->forks != countForks() && !checkGpusAreOwn())
        return;
      ForkGuard guard;
      resource->~Resource();
      ::operator delete(resource);
    }

  private:
    unsigned forks = countForks();
  };
  struct Memory : Resource {
    /// Where it starts, for a driver that `usesHostMemory`. That must be all
    /// that the driver reads of it, as the runtime makes one itself for memory
    /// that a caller wraps. Such memory has no padding. Another driver may set
    /// it so that overlaps are found.
    std::byte *address = nullptr;
    /// The host's bytes, for memory that is on no device. No driver sees it.
    std::optional<std::span<const std::byte>> paged;
    /// Whether work that has no fence may be using it.
    std::atomic<bool> isExposed = false;
    /// Whether it belongs to a program, and so must last as long as the code.
    bool isConstant = false;
  };
  /// A loaded module, which outlives its functions.
  struct Code : Resource {};
  struct Function : Resource {};

  struct Fence : Resource {
    /// Whether `wait` would return at once, with or without an error.
    virtual bool isDone() = 0;
    /// Called once, before the fence is destroyed.
    virtual Result<SubmissionReport> wait() = 0;
  };

  struct DoneFence final : Fence {
    bool isDone() override { return true; }
    Result<SubmissionReport> wait() override { return std::move(report); }
    SubmissionReport report;
  };

  struct Range {
    Memory *memory;
    int64_t offset;
    /// May be 0.
    int64_t size;
  };

  /// What a driver notes of one dispatch of a plan, for its next run.
  struct History {
    /// Whether it was over too soon to be worth more than one thread.
    bool wasBrief = false;
  };

  /// A dispatch, which sees all that came before it.
  struct Command {
    Function *function;
    Grid grid;
    std::vector<Range> buffers;
    std::span<const int64_t> scalars;
    /// On a launch's first dispatch, the elements of its inputs, for a driver
    /// that reports costs per element.
    uint64_t inputElements = 0;
    /// A driver that runs it within `submit` may call this, on that thread,
    /// with the share that is done.
    const std::function<void(double)> *onProgress = nullptr;
    /// Such a driver also gives up if this asks it to.
    std::stop_token stop = {};
    History *history = nullptr;
  };

  /// Scratch memory for one submission to an application's stream.
  struct Workspace {
    int64_t bytes = 0;
    /// How many of them, from the start, must be zero.
    int64_t zeroedBytes = 0;
    /// The application's memory for it, or 0.
    uint64_t address = 0;
  };

  virtual ~Driver() = default;

  virtual const DeviceInfo &getInfo() const = 0;

  /// `bytes` is a positive multiple of 4.
  virtual Result<std::unique_ptr<Memory>> allocate(int64_t bytes) = 0;
  /// Memory that it doesn't own.
  virtual Result<std::unique_ptr<Memory>> adopt(uint64_t handle,
                                                int64_t bytes) {
    return fail(ErrorCode::Unsupported,
                getInfo().id + " can't use an application's buffers");
  }
  /// Both follow earlier submissions and block. `bytes` is not empty.
  virtual Status write(Memory &memory, int64_t offset,
                       std::span<const std::byte> bytes) = 0;
  virtual Status read(Memory &memory, int64_t offset,
                      std::span<std::byte> bytes) = 0;

  /// The module outlives the calls to `loadKernel`.
  virtual Result<std::unique_ptr<Code>> loadModule(const Module &module) = 0;
  virtual Result<std::unique_ptr<Function>>
  loadKernel(Code &code, const Kernel &kernel) = 0;

  /// After a failure, nothing of `commands` is still running. The fence may be
  /// null if they have run, and there is nothing to report.
  virtual Result<std::unique_ptr<Fence>>
  submit(std::span<const Command> commands, bool timed) = 0;
  /// Gives what the commands need until they have run.
  virtual Result<RecordedCommands>
  recordInto(void *commandBuffer, std::span<const Command> commands) {
    return fail(ErrorCode::Unsupported,
                getInfo().id + " has no command buffers");
  }

  /// The application's stream, if that is what `submit` uses.
  virtual std::optional<void *> getSharedStream() const { return std::nullopt; }
  /// Memory for what is queued on `stream` next. It is given back in the
  /// stream's order, so the same thread destroys it as soon as that is queued.
  virtual Result<std::unique_ptr<Memory>> lend(void *stream,
                                               const Workspace &workspace) {
    return refuseStreams();
  }
  virtual Status enqueue(void *stream, std::span<const Command> commands) {
    return refuseStreams();
  }

private:
  tl::unexpected<Error> refuseStreams() const {
    return fail(ErrorCode::Unsupported, getInfo().id + " has no streams");
  }
};

struct DriverFactory {
  std::string_view name;
  /// The devices, with ids from `name:0` on.
  std::function<Result<std::vector<DeviceInfo>>()> list;
  /// Opens the best device if no index is given.
  std::function<Result<std::unique_ptr<Driver>>(std::optional<int> index,
                                                const DeviceOptions &)>
      open;
  /// Whether it is a vendor's library, and not Tile's own code.
  bool isForGpus = false;
};

/// Supplies the driver that is in a library of its own. `get` is called each
/// time that it is needed.
void setCpuFactory(DriverFactory (*get)());

/// Puts the runtime in front of a driver that is already open.
Device wrapDriver(std::unique_ptr<Driver> driver, const DeviceOptions &options,
                  bool isForGpus = false);

} // namespace tile::runtime

#endif // TILE_RUNTIME_LIB_DRIVER_H
