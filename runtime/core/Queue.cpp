//===- Queue.cpp - The state behind the public handles --------------------===//

#include "Queue.h"
#include "PrintBuffer.h"
#include "Probe.h"
#include "Stepwise.h"
#include "Workspace.h"
#include "tile/Runtime/Support.h"

#include <algorithm>
#include <atomic>

namespace tile::runtime::detail {

/// Past this, submitting waits, so a caller that never does can't pile up
/// fences and command buffers.
static constexpr size_t kMaxInFlight = 256;

static uint64_t takeId() {
  static std::atomic<uint64_t> next = 0;
  return next++;
}

Queue::Queue(std::unique_ptr<Driver> driver, DeviceInfo info, bool isForGpus)
    : id(takeId()), info(std::move(info)), isForGpus(isForGpus),
      driver(std::move(driver)) {}

Queue::~Queue() {
  if (checkProcess())
    retireAll();
  else
    std::ignore = driver.release();
}

Status Queue::checkProcess() const {
  return isForGpus ? checkGpusAreOwn() : Status();
}

Status Queue::probeOnce() {
  if (!isProbed)
    TILE_TRY(probeArithmetic(*driver));
  isProbed = true;
  return {};
}

void Queue::retireAll() {
  while (!inFlight.empty())
    retireOldest();
}

void Queue::retireOldest() {
  std::shared_ptr<SubmissionState> submission = std::move(inFlight.front());
  inFlight.pop_front();
  submission->outcome = submission->fence->wait();
  submission->fence.reset();
  submission->resources.clear();
  if (submission->outcome)
    return;
  scratch.discard();
  if (!unreported)
    unreported = std::move(submission);
}

void Queue::retireFinished() {
  while (!inFlight.empty() &&
         (inFlight.size() >= kMaxInFlight || inFlight.front()->fence->isDone()))
    retireOldest();
}

Result<std::shared_ptr<BufferState>> Queue::allocate(int64_t bytes) {
  if (bytes < 0 || bytes > kMaxBufferBytes)
    return invalid("can't allocate ", bytes, " bytes");
  TILE_TRY(checkProcess());
  std::scoped_lock lock(mutex);
  // Finished submissions may hold the last reference to large buffers.
  retireFinished();
  int64_t padded = alignTo(std::max<int64_t>(bytes, 1), 4);
  Result<std::unique_ptr<Driver::Memory>> made = driver->allocate(padded);
  if (!made && made.error().code == ErrorCode::OutOfMemory) {
    retireAll();
    scratch.discard();
    made = driver->allocate(padded);
  }
  TILE_ASSIGN(std::unique_ptr<Driver::Memory> memory, std::move(made));
  return std::make_shared<BufferState>(
      BufferState{id, bytes, std::move(memory)});
}

Result<std::unique_ptr<Driver::Memory>> Queue::adopt(uint64_t handle,
                                                     int64_t bytes) {
  if (bytes < 0 || bytes > kMaxBufferBytes)
    return invalid("no buffer has ", bytes, " bytes");
  TILE_TRY(checkProcess());
  std::scoped_lock lock(mutex);
  return driver->adopt(handle, bytes);
}

Status Queue::prepareTransfer(const BufferState &buffer, int64_t offset,
                              size_t size) {
  if (buffer.queueId != id)
    return invalid("the buffer belongs to another device");
  if (offset < 0 || offset > buffer.bytes ||
      std::cmp_greater(size, buffer.bytes - offset))
    return invalid(size, " bytes at offset ", offset,
                   " don't fit in a buffer of ", buffer.bytes);
  retireAll();
  if (unreported)
    return tl::make_unexpected(
        std::exchange(unreported, nullptr)->outcome.error());
  return {};
}

Status Queue::write(BufferState &buffer, int64_t offset,
                    std::span<const std::byte> bytes) {
  if (buffer.isReadOnly)
    return invalid("can't write to a read-only buffer");
  TILE_TRY(checkProcess());
  std::scoped_lock lock(mutex);
  TILE_TRY(prepareTransfer(buffer, offset, bytes.size()));
  return bytes.empty() ? Status()
                       : driver->write(*buffer.memory, offset, bytes);
}

Status Queue::read(BufferState &buffer, int64_t offset,
                   std::span<std::byte> bytes) {
  TILE_TRY(checkProcess());
  std::scoped_lock lock(mutex);
  TILE_TRY(prepareTransfer(buffer, offset, bytes.size()));
  if (const auto &paged = buffer.memory->paged) {
    std::ranges::copy(paged->subspan(offset, bytes.size()), bytes.begin());
    return {};
  }
  return bytes.empty() ? Status() : driver->read(*buffer.memory, offset, bytes);
}

Status Queue::loadKernels(LoadedProgram &loaded, const LaunchPlan &plan) {
  TILE_TRY(checkProcess());
  std::scoped_lock lock(mutex);
  for (const PlannedStep &step : plan.steps) {
    for (const PlannedDispatch &dispatch : step.dispatches) {
      if (loaded.kernels[dispatch.kernel])
        continue;
      const Kernel &kernel = loaded.program.kernels[dispatch.kernel];
      std::string context = concat("can't load kernel '", kernel.name, "'");
      std::unique_ptr<Driver::Code> &code = loaded.modules[kernel.module];
      if (!code) {
        TILE_ASSIGN(
            code,
            withContext(context, driver->loadModule(
                                     loaded.program.modules[kernel.module])));
      }
      TILE_ASSIGN(loaded.kernels[dispatch.kernel],
                  withContext(context, driver->loadKernel(*code, kernel)));
    }
  }
  return {};
}

/// Takes a launch's scratch memory from `pool`, and adds it to `held`.
static Result<std::vector<Driver::Range>>
acquire(ScratchPool &pool, Driver &driver, const LaunchState &launch,
        std::vector<std::shared_ptr<const void>> &held) {
  TILE_ASSIGN(auto buffers, pool.acquire(driver, launch.plan->scratch));
  std::vector<Driver::Range> ranges;
  for (std::shared_ptr<Driver::Memory> &buffer : buffers) {
    ranges.push_back({buffer.get()});
    held.push_back(std::move(buffer));
  }
  return ranges;
}

static void appendCommands(const LaunchState &launch,
                           std::span<const Driver::Range> scratch,
                           Driver::Memory *prints,
                           std::vector<Driver::Command> &commands) {
  auto findRange = [&](const PlannedBinding &binding) {
    Driver::Range range = {prints};
    if (binding.source == Binding::Source::Parameter)
      range.memory = launch.buffers[binding.index]->memory.get();
    else if (binding.source == Binding::Source::Scratch)
      range = scratch[binding.index];
    return Driver::Range{range.memory, range.offset + binding.byteOffset,
                         binding.byteSize};
  };
  uint64_t inputElements = launch.inputElements;
  for (const PlannedStep &step : launch.plan->steps) {
    for (const PlannedDispatch &dispatch : step.dispatches) {
      Driver::Command command = {launch.loaded->kernels[dispatch.kernel].get(),
                                 dispatch.grid,
                                 {},
                                 dispatch.scalars,
                                 std::exchange(inputElements, 0)};
      command.buffers.reserve(dispatch.bindings.size());
      for (const PlannedBinding &binding : dispatch.bindings)
        command.buffers.push_back(findRange(binding));
      commands.push_back(std::move(command));
    }
  }
}

static bool isPaged(const std::shared_ptr<const LaunchState> &launch) {
  return std::ranges::any_of(launch->buffers, [](const auto &buffer) {
    return buffer && buffer->memory->paged;
  });
}

Status Queue::checkOwner(const LaunchState &launch) const {
  if (launch.queueId != id)
    return invalid("the launch was recorded for another device");
  return {};
}

Status
Queue::checkDetachable(const std::shared_ptr<const LaunchState> &launch) const {
  TILE_TRY(checkOwner(*launch));
  if (!launch->entry->prints.empty())
    return unsupported("'", launch->entry->name,
                       "' prints, so it must be submitted");
  if (isPaged(launch))
    return unsupported("a launch with a paged buffer must be submitted");
  return {};
}

Result<std::shared_ptr<SubmissionState>>
Queue::submit(std::span<const std::shared_ptr<const LaunchState>> launches,
              const SubmitOptions &options) {
  TILE_TRY(checkProcess());
  std::scoped_lock lock(mutex);
  TILE_TRY(probeOnce());
  retireFinished();
  for (const std::shared_ptr<const LaunchState> &launch : launches)
    TILE_TRY(checkOwner(*launch));
  std::optional<void *> stream = driver->getSharedStream();
  Driver::Workspace workspace;
  std::unique_ptr<Driver::Memory> lent;
  if (stream) {
    for (const std::shared_ptr<const LaunchState> &launch : launches)
      makeRoom(workspace, launch->plan->scratch);
    TILE_ASSIGN(lent, driver->lend(*stream, workspace));
  }

  auto submission = std::make_shared<SubmissionState>();
  std::vector<Driver::Command> commands;
  for (const std::shared_ptr<const LaunchState> &launch : launches) {
    Driver::Memory *prints = nullptr;
    if (!launch->entry->prints.empty()) {
      retireAll();
      TILE_ASSIGN(auto buffer, createPrintBuffer(*driver, *launch->entry));
      prints = buffer.get();
      submission->prints.push_back(
          {{launch->loaded, launch->entry}, std::move(buffer)});
    }
    submission->resources.push_back(launch);
    TILE_ASSIGN(
        auto ranges,
        stream ? divide(lent.get(), workspace, launch->plan->scratch)
               : acquire(scratch, *driver, *launch, submission->resources));
    appendCommands(*launch, ranges, prints, commands);
  }
  for (Driver::Command &command : commands)
    command.stop = options.stop;
  bool isStepwise = needsSteps(commands, options);
  if (isStepwise)
    retireAll();
  Result<std::unique_ptr<Driver::Fence>> fence =
      isStepwise ? runStepwise(*driver, commands, options)
                 : driver->submit(commands, options.timed);
  if (!fence) {
    scratch.discard();
    return tl::make_unexpected(std::move(fence.error()));
  }
  submission->fence = std::move(*fence);
  inFlight.push_back(submission);
  return submission;
}

/// Nothing says when they run, so they have scratch memory of their own.
Result<RecordedCommands> Queue::recordInto(
    void *commandBuffer,
    std::span<const std::shared_ptr<const LaunchState>> launches) {
  TILE_TRY(checkProcess());
  std::scoped_lock lock(mutex);
  TILE_TRY(probeOnce());
  auto held = std::make_shared<std::vector<std::shared_ptr<const void>>>();
  ScratchPool own;
  std::vector<Driver::Command> commands;
  for (const std::shared_ptr<const LaunchState> &launch : launches) {
    TILE_TRY(checkDetachable(launch));
    held->push_back(launch);
    TILE_ASSIGN(auto ranges, acquire(own, *driver, *launch, *held));
    appendCommands(*launch, ranges, nullptr, commands);
  }
  TILE_ASSIGN(held->emplace_back(),
              driver->recordInto(commandBuffer, commands));
  return held;
}

Status Queue::enqueue(const std::shared_ptr<const LaunchState> &launch,
                      void *stream, uint64_t address) {
  TILE_TRY(checkDetachable(launch));
  Driver::Workspace workspace = {.address = address};
  makeRoom(workspace, launch->plan->scratch);
  for (const std::shared_ptr<BufferState> &buffer : launch->buffers)
    if (buffer)
      buffer->memory->isExposed = true;
  TILE_TRY(checkProcess());
  std::scoped_lock lock(mutex);
  TILE_ASSIGN(auto lent, driver->lend(stream, workspace));
  std::vector<Driver::Command> commands;
  appendCommands(*launch, divide(lent.get(), workspace, launch->plan->scratch),
                 nullptr, commands);
  return driver->enqueue(stream, commands);
}

void Queue::collectPrints(SubmissionState &submission) {
  for (const auto &[entry, buffer] : std::exchange(submission.prints, {})) {
    if (!submission.outcome)
      return;
    // The failure of later work must be its own, and not that of this read.
    retireAll();
    Status status =
        readPrintBuffer(*driver, *buffer, *entry, submission.outcome->printout);
    if (!status)
      submission.outcome = tl::make_unexpected(std::move(status.error()));
  }
}

Result<SubmissionReport>
Queue::wait(const std::shared_ptr<SubmissionState> &submission) {
  TILE_TRY(checkProcess());
  std::scoped_lock lock(mutex);
  while (submission->fence)
    retireOldest();
  if (unreported == submission)
    unreported.reset();
  collectPrints(*submission);
  return submission->outcome;
}

ScratchStatistics Queue::getScratchStatistics() {
  std::scoped_lock lock(mutex);
  return scratch.getStatistics();
}

} // namespace tile::runtime::detail
