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
  return std::make_shared<BufferState>(id, bytes, std::move(memory));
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
                       : driver->write(buffer.getMemory(), offset, bytes);
}

Status Queue::read(BufferState &buffer, int64_t offset,
                   std::span<std::byte> bytes) {
  TILE_TRY(checkProcess());
  std::scoped_lock lock(mutex);
  TILE_TRY(prepareTransfer(buffer, offset, bytes.size()));
  if (const auto &paged = buffer.getMemory().paged) {
    std::ranges::copy(paged->subspan(offset, bytes.size()), bytes.begin());
    return {};
  }
  return bytes.empty() ? Status()
                       : driver->read(buffer.getMemory(), offset, bytes);
}

Status Queue::loadConstant(LoadedProgram &loaded, uint32_t index) {
  if (loaded.constants[index])
    return {};
  auto bytes = std::as_bytes(std::span(loaded.program.constants[index]));
  TILE_ASSIGN(auto memory, driver->allocate(alignTo(
                               std::max<int64_t>(std::ssize(bytes), 1), 4)));
  if (!bytes.empty())
    TILE_TRY(driver->write(*memory, 0, bytes));
  memory->isConstant = true;
  loaded.constants[index] = std::move(memory);
  return {};
}

Status Queue::loadKernels(LoadedProgram &loaded, const LaunchPlan &plan) {
  TILE_TRY(checkProcess());
  std::scoped_lock lock(mutex);
  for (const PlannedStep &step : plan.steps) {
    for (const PlannedDispatch &dispatch : step.dispatches) {
      for (const PlannedBinding &binding : dispatch.bindings)
        if (binding.source == Binding::Source::Constant)
          TILE_TRY(loadConstant(loaded, binding.index));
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

static bool isPaged(const LaunchState &launch) {
  return std::ranges::any_of(launch.buffers, [](const auto &buffer) {
    return buffer && buffer->getMemory().paged;
  });
}

Status Queue::checkOwner(const LaunchState &launch) const {
  if (launch.planned->queueId != id)
    return invalid("the launch was recorded for another device");
  return {};
}

Status Queue::checkDetachable(const LaunchState &launch) const {
  TILE_TRY(checkOwner(launch));
  const Entry &entry = *launch.planned->loadedEntry;
  if (!entry.prints.empty())
    return unsupported("'", entry.name, "' prints, so it must be submitted");
  if (isPaged(launch))
    return unsupported("a launch with a paged buffer must be submitted");
  return {};
}

Result<std::shared_ptr<SubmissionState>>
Queue::submit(std::span<const Launch> launches, const SubmitOptions &options) {
  TILE_TRY(checkProcess());
  std::scoped_lock lock(mutex);
  auto submission = submitLocked(launches, options);
  resources.clear();
  return submission;
}

Result<std::shared_ptr<SubmissionState>>
Queue::submitLocked(std::span<const Launch> launches,
                    const SubmitOptions &options) {
  TILE_TRY(probeOnce());
  retireFinished();
  for (const Launch &launch : launches)
    TILE_TRY(checkOwner(*launch.state));
  std::optional<void *> stream = driver->getSharedStream();
  Driver::Workspace workspace;
  std::unique_ptr<Driver::Memory> lent;
  if (stream) {
    for (const Launch &launch : launches)
      makeRoom(workspace, launch.getPlan().scratch);
    TILE_ASSIGN(lent, driver->lend(*stream, workspace));
  }

  std::vector<PendingPrints> prints;
  commands.clear();
  for (const Launch &launch : launches) {
    const Planned &planned = *launch.state->planned;
    Driver::Memory *printBuffer = nullptr;
    if (!planned.loadedEntry->prints.empty()) {
      retireAll();
      TILE_ASSIGN(auto buffer,
                  createPrintBuffer(*driver, *planned.loadedEntry));
      printBuffer = buffer.get();
      prints.push_back(
          {{planned.loaded, planned.loadedEntry}, std::move(buffer)});
    }
    if (stream)
      scratchRanges = divide(lent.get(), workspace, planned.plan.scratch);
    else
      TILE_TRY(scratch.acquire(*driver, planned.plan.scratch, scratchRanges,
                               resources));
    commands.append(*launch.state, scratchRanges, printBuffer, options.stop);
  }
  bool isStepwise = needsSteps(commands.get(), options);
  if (isStepwise)
    retireAll();
  Result<std::unique_ptr<Driver::Fence>> fence =
      isStepwise ? runStepwise(*driver, commands.get(), options)
                 : driver->submit(commands.get(), options.timed);
  if (!fence) {
    scratch.discard();
    return tl::make_unexpected(std::move(fence.error()));
  }
  if (!*fence && prints.empty())
    return nullptr;

  auto submission = std::make_shared<SubmissionState>();
  submission->prints = std::move(prints);
  if (*fence) {
    for (const Launch &launch : launches)
      resources.push_back(launch.state);
    submission->resources.swap(resources);
    submission->fence = std::move(*fence);
    inFlight.push_back(submission);
  }
  return submission;
}

/// Nothing says when they run, so they have scratch memory of their own.
Result<RecordedCommands> Queue::recordInto(void *commandBuffer,
                                           std::span<const Launch> launches) {
  TILE_TRY(checkProcess());
  std::scoped_lock lock(mutex);
  TILE_TRY(probeOnce());
  auto held = std::make_shared<std::vector<std::shared_ptr<const void>>>();
  ScratchPool own;
  commands.clear();
  for (const Launch &launch : launches) {
    TILE_TRY(checkDetachable(*launch.state));
    held->push_back(launch.state);
    TILE_TRY(
        own.acquire(*driver, launch.getPlan().scratch, scratchRanges, *held));
    commands.append(*launch.state, scratchRanges);
  }
  TILE_ASSIGN(held->emplace_back(),
              driver->recordInto(commandBuffer, commands.get()));
  return held;
}

Status Queue::enqueue(const Launch &launch, void *stream, uint64_t address) {
  TILE_TRY(checkDetachable(*launch.state));
  Driver::Workspace workspace = {.address = address};
  makeRoom(workspace, launch.getPlan().scratch);
  for (const std::shared_ptr<BufferState> &buffer : launch.state->buffers)
    if (buffer)
      buffer->getMemory().isExposed = true;
  TILE_TRY(checkProcess());
  std::scoped_lock lock(mutex);
  TILE_ASSIGN(auto lent, driver->lend(stream, workspace));
  commands.clear();
  commands.append(*launch.state,
                  divide(lent.get(), workspace, launch.getPlan().scratch));
  return driver->enqueue(stream, commands.get());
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
