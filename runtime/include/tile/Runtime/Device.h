//===- Device.h - Buffers, launches and submissions -------------*- C++ -*-===//
//
// A device is one queue: each launch, write and read sees all that was
// submitted before it. The classes here are handles, which are cheap to copy
// and keep alive what they need, so they may be dropped in any order and while
// work is in flight. Any thread may use them.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_RUNTIME_DEVICE_H
#define TILE_RUNTIME_DEVICE_H

#include "tile/Runtime/LaunchPlan.h"
#include "tile/Runtime/Printout.h"

#include <functional>
#include <memory>
#include <stop_token>

namespace tile::runtime {

namespace detail {
struct BufferState;
struct ExecutableState;
struct LaunchState;
struct Planned;
struct SubmissionState;
class Queue;
} // namespace detail

/// Device memory, whose contents start undefined, or wrapped host memory.
class Buffer {
public:
  /// The bytes asked for. An allocation is padded to a multiple of 4.
  int64_t getSize() const;
  /// Where it starts, in host memory or in CUDA's. Null on other devices. The
  /// caller may use it on any stream, so CUDA then waits before freeing it.
  void *getAddress() const;

private:
  friend class Device;
  friend class Executable;
  friend class PlannedLaunch;
  explicit Buffer(std::shared_ptr<detail::BufferState> state)
      : state(std::move(state)) {}
  std::shared_ptr<detail::BufferState> state;
};

/// A view of a buffer. Several may share one.
struct DeviceTensor {
  Buffer buffer;
  Layout layout;
};

using Argument = std::variant<DeviceTensor, Scalar>;

/// An entry bound to checked arguments, with its kernels loaded. It may be
/// submitted any number of times, without waiting in between.
class Launch {
public:
  const LaunchPlan &getPlan() const;
  /// The one that has the plan's kernels.
  const Program &getProgram() const;
  /// The scratch memory that `Device::enqueue` needs for it. It may be 0.
  int64_t getWorkspaceBytes() const;

private:
  friend class PlannedLaunch;
  friend class detail::Queue;
  explicit Launch(std::shared_ptr<const detail::LaunchState> state)
      : state(std::move(state)) {}
  std::shared_ptr<const detail::LaunchState> state;
};

/// A launch but for its buffers: an entry, planned for certain layouts and
/// scalars, with its kernels loaded.
class PlannedLaunch {
public:
  const LaunchPlan &getPlan() const;
  const Program &getProgram() const;

  /// Takes a buffer for each tensor argument, of the size that was planned for.
  /// It checks only what depends on the buffers, and never waits.
  Result<Launch> bind(std::span<const Buffer> buffers) const;

private:
  friend class Executable;
  explicit PlannedLaunch(std::shared_ptr<const detail::Planned> state)
      : state(std::move(state)) {}
  std::shared_ptr<const detail::Planned> state;
};

/// Compiles one entry of a sketch's source, with `CompileRequest::only`. It
/// runs on the thread that records a launch, with no lock held.
using VariantCompiler = std::function<Result<Program>(
    const std::string &entry, const std::vector<int64_t> &only)>;

/// A program on a device. Modules and kernels are loaded on first use.
class Executable {
public:
  const Program &getProgram() const;

  /// As `runtime::inferResults`.
  Result<std::vector<Layout>>
  inferResults(std::string_view entry, std::span<const Argument> inputs) const;

  /// Records a launch, which is to `plan` and `bind` it. `arguments` end with
  /// the results.
  Result<Launch> record(std::string_view entry,
                        std::span<const Argument> arguments,
                        Grid grid = {1, 1, 1}) const;
  /// Plans and loads the kernels for such arguments. It needs no memory on the
  /// device.
  Result<PlannedLaunch> plan(std::string_view entry,
                             std::vector<ArgumentInfo> arguments,
                             Grid grid = {1, 1, 1}) const;
  /// The same, but it gives only the plan. That of a sketch numbers the
  /// kernels of another program.
  Result<std::shared_ptr<const LaunchPlan>>
  prepare(std::string_view entry, std::vector<ArgumentInfo> arguments,
          Grid grid = {1, 1, 1}) const;

private:
  friend class Device;
  explicit Executable(std::shared_ptr<detail::ExecutableState> state)
      : state(std::move(state)) {}
  Result<std::vector<ArgumentInfo>>
  describe(std::span<const Argument> arguments) const;

  std::shared_ptr<detail::ExecutableState> state;
};

struct SubmitOptions {
  /// Measures the submission with the device's clock.
  bool timed = false;
  /// Gets the share that is done, up to 1, before `submit` returns. It must not
  /// use the device.
  std::function<void(double)> onProgress = {};
  /// When this asks, the CPU starts no more workgroups, and `submit` fails.
  /// Other devices go on.
  std::stop_token stop = {};
};

struct SubmissionReport {
  /// From the first dispatch's start to the last one's end, if `timed`.
  double seconds = 0;
  /// Lines that the driver adds, such as a simulator's counters.
  std::vector<std::string> notes;
  /// What its kernels printed.
  Printout printout = {};
};

/// Work in flight. Dropping it neither waits nor cancels.
class Submission {
public:
  /// Blocks until it has run. Calling it again gives the same answer.
  Result<SubmissionReport> wait() const;

private:
  friend class Device;
  Submission(std::shared_ptr<detail::Queue> queue,
             std::shared_ptr<detail::SubmissionState> state)
      : queue(std::move(queue)), state(std::move(state)) {}
  std::shared_ptr<detail::Queue> queue;
  /// Null if it has run, and left nothing to report.
  std::shared_ptr<detail::SubmissionState> state;
};

/// Launches that are in an application's Vulkan command buffer. Keep it until
/// that has run for the last time.
using RecordedCommands = std::shared_ptr<const void>;

/// An application's own. They must outlive all that is made of the device.
struct CudaHandles {
  /// A `CUcontext` of the device that is opened, or null for its primary one.
  void *context = nullptr;
  /// A `CUstream` of that context. Null is its default stream. It may be
  /// captured in a graph, or be the per-thread default stream.
  void *stream = nullptr;
};

/// The same, from an instance of Vulkan 1.1 or later.
struct VulkanHandles {
  void *instance = nullptr, *physicalDevice = nullptr, *device = nullptr;
  /// A `VkQueue` that can compute. Nothing else may use it during a call to
  /// `write`, `read`, `submit` or `recordInto`.
  void *queue = nullptr;
  uint32_t queueFamily = 0;
  /// What the application enabled. docs/embedding.md gives Vulkan's names.
  std::set<Feature> features = {};
  bool hasFullSubgroups = false;
  /// Whether it enabled `vulkanMemoryModel` without its device scope.
  bool lacksDeviceScope = false;
};

struct DeviceOptions {
  /// Turns on Vulkan's validation layers, with synchronization validation, as
  /// does TILE_VULKAN_VALIDATION=1. Their errors come back as `DeviceFailure`.
  /// Without the layers, opening is `Unsupported`. Other drivers ignore it.
  bool validate = false;

  /// These make the device look lesser, or larger, than it is, so that tests
  /// can reach the paths that other devices take. Hiding an instruction set
  /// hides those that include it.
  std::set<Feature> hiddenFeatures;
  bool hideSubgroups = false;
  std::optional<int64_t> multiprocessors;

  /// The threads that the CPU runs workgroups on, counting the one that
  /// submits. By default, one for each processor that this process may use.
  /// Other drivers ignore it.
  std::optional<int64_t> threads;

  /// With one of these, `cuda` or `vulkan` works on the application's objects,
  /// and makes none of its own. Other drivers refuse them.
  std::optional<CudaHandles> cuda;
  std::optional<VulkanHandles> vulkan;

  /// How `device` looks when it is opened with these options.
  DeviceInfo disguise(DeviceInfo device) const;
};

/// What the runtime has done for scratch memory since the device was opened.
struct ScratchStatistics {
  int64_t allocations = 0;
  int64_t clears = 0;
  /// What the pool holds now.
  int64_t bytes = 0;
};

class Device {
public:
  /// `id` is a driver's name, such as "cpu" or "vulkan", for its best device,
  /// or a `DeviceInfo::id`, such as "vulkan:1". A device that isn't on this
  /// machine is `Unavailable`.
  static Result<Device> open(std::string_view id,
                             const DeviceOptions &options = {});

  const DeviceInfo &getInfo() const;

  Result<Buffer> allocate(int64_t bytes) const;
  /// Both wait for earlier submissions, and report the failure of one that
  /// nobody waited for.
  Status write(const Buffer &buffer, int64_t byteOffset,
               std::span<const std::byte> bytes) const;
  Status read(const Buffer &buffer, int64_t byteOffset,
              std::span<std::byte> bytes) const;

  /// A buffer that is the caller's `memory` itself, on a device that
  /// `usesHostMemory`. It needs no padding, but a tensor in it must be aligned
  /// to its elements. The memory must be valid, and left alone, while a call or
  /// submission uses the buffer. `owner` is held for as long as any might.
  Result<Buffer> wrap(std::span<std::byte> memory,
                      std::shared_ptr<const void> owner = {}) const;
  /// The same, for a buffer that neither `write` nor a launch may change.
  Result<Buffer> wrapReadOnly(std::span<const std::byte> memory,
                              std::shared_ptr<const void> owner = {}) const;

  /// A read-only buffer that stays in host memory, and so may be larger than
  /// the device's. `submit` copies the range that each dispatch binds, and
  /// waits. `owner` is as for `wrap`.
  Result<Buffer> page(std::span<const std::byte> memory,
                      std::shared_ptr<const void> owner = {}) const;

  /// A buffer that is an application's `CUdeviceptr`, which is a multiple of
  /// 16, or its `VkBuffer`, a storage buffer of a multiple of 4 bytes. `owner`
  /// is as for `wrap`.
  Result<Buffer> adopt(uint64_t handle, int64_t bytes,
                       std::shared_ptr<const void> owner = {}) const;
  /// A tensor in host memory or in CUDA's, whose element at index zero is at
  /// `address`. The layout's offset is ignored.
  Result<DeviceTensor>
  adoptTensor(uintptr_t address, Layout layout,
              std::shared_ptr<const void> owner = {}) const;

  /// A new buffer that is just large enough for `layout`.
  Result<DeviceTensor> allocate(Layout layout) const;
  /// Copies all of the tensor's bytes to a new buffer, and keeps its layout.
  Result<DeviceTensor> upload(const HostTensor &tensor) const;
  /// A tensor for launches to read, which is only copied if that is needed: it
  /// is wrapped on a device that `usesHostMemory`, and paged if it is too
  /// large.
  Result<DeviceTensor> borrow(const HostView &view) const;
  /// The view's elements, as a dense tensor.
  Result<HostTensor> download(const DeviceTensor &tensor) const;
  /// The same, but a dense tensor in host memory isn't copied: the view holds
  /// its buffer, and changes with it.
  Result<HostView> view(const DeviceTensor &tensor) const;

  /// Verifies the program, that it is for this kind of device, and that a
  /// processor has the instruction sets for each entry.
  Result<Executable> load(Program program) const;
  /// The same, for a program that lacks some variants. `compile` is asked for
  /// each when a launch first takes it.
  Result<Executable> load(Program sketch, VariantCompiler compile) const;

  /// Queues the launches, in order, as one submission. The CPU runs them before
  /// it returns. Other devices only wait if 256 submissions are in flight, if a
  /// launch prints or has a paged buffer, or for `onProgress`.
  Result<Submission> submit(std::span<const Launch> launches,
                            const SubmitOptions &options = {}) const;
  Result<Submission> submit(const Launch &launch,
                            const SubmitOptions &options = {}) const {
    return submit(std::span(&launch, 1), options);
  }

  /// Adds the launches to a `VkCommandBuffer` that is being recorded, outside a
  /// render pass. They follow earlier dispatches and copies; what follows them
  /// needs the application's own barrier. None may print or page.
  Result<RecordedCommands> recordInto(void *commandBuffer,
                                      std::span<const Launch> launches) const;

  /// Queues the launch on any `CUstream` of the device's context, as a call to
  /// one of CUDA's own libraries would: it makes no event, doesn't wait, holds
  /// no `owner`, and follows only that stream's work. It may not print or page.
  ///
  /// `workspace` is a `CUdeviceptr` to `getWorkspaceBytes` bytes with any
  /// contents, at a multiple of 16. Like the arguments, it must last until the
  /// stream has run the launch. Without it they come from a pool, in the
  /// stream's order.
  Status enqueue(const Launch &launch, void *stream,
                 uint64_t workspace = 0) const;

  ScratchStatistics getScratchStatistics() const;

private:
  friend Device makeDevice(std::shared_ptr<detail::Queue> queue);
  explicit Device(std::shared_ptr<detail::Queue> queue)
      : queue(std::move(queue)) {}
  std::shared_ptr<detail::Queue> queue;
};

struct DriverListing {
  /// What `Device::open` takes, such as "vulkan".
  std::string name;
  /// Its devices, of which there is at least one, or why there are none.
  Result<std::vector<DeviceInfo>> devices;
};

std::vector<DriverListing> listDevices();

/// A launch on host data.
struct HostLaunch {
  Launch launch;
  /// The `InOut` and `Result` parameters, in order.
  std::vector<DeviceTensor> outputs;
};

/// Uploads `inputs`, in which a scalar is a tensor of rank 0, allocates the
/// results and records the launch.
Result<HostLaunch> recordOnHostData(const Device &device,
                                    const Executable &executable,
                                    std::string_view entry,
                                    std::span<const HostTensor> inputs,
                                    Grid grid = {1, 1, 1});

/// Does the same, but of the inputs that are only read, it wraps aligned ones
/// on a device that `usesHostMemory`, and pages those that another device can't
/// hold or bind. The launch holds their owners; a view without one must outlast
/// its last submission. No input is ever changed.
Result<HostLaunch> recordInPlace(const Device &device,
                                 const Executable &executable,
                                 std::string_view entry,
                                 std::span<const HostView> inputs,
                                 Grid grid = {1, 1, 1});

/// Records in place, runs the launch and downloads the outputs. `printout`
/// gets what the launch printed.
Result<std::vector<HostTensor>>
run(const Device &device, const Executable &executable, std::string_view entry,
    std::span<const HostTensor> inputs, Grid grid = {1, 1, 1},
    Printout *printout = nullptr);

} // namespace tile::runtime

#endif // TILE_RUNTIME_DEVICE_H
