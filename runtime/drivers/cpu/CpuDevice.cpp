//===- CpuDevice.cpp - The cpu device -------------------------------------===//
//
// A submission runs before `submit` returns, on the submitting thread and the
// pool's, so there is never work in flight.
//
//===----------------------------------------------------------------------===//

#include "CpuDevice.h"
#include "Allocation.h"
#include "Driver.h"
#include "FloatEnvironment.h"
#include "Pool.h"
#include "Processor.h"
#include "tile/Runtime/Support.h"

#include <atomic>
#include <chrono>
#include <cstring>
#include <thread>

namespace tile::runtime::cpu {
namespace {

constinit std::atomic<const Loader *> loader = nullptr;

/// It is only loaded for a kernel that the application wasn't linked with.
struct CpuCode final : Driver::Code {
  std::string_view bytes;
  std::unique_ptr<Object> object;
};

Result<CpuKernel *> findKernel(CpuCode &code, const Kernel &kernel) {
  if (kernel.linked)
    return kernel.linked;
  if (!loader)
    return unsupported("this library has no LLVM to load code with; link what "
                       "tile-compile --emit=object writes, or use libtile");
  if (!code.object) {
    // Nothing says that LLVM leaves the flags alone.
    DefaultFloatEnvironment environment;
    TILE_ASSIGN(code.object, loader.load()->load(code.bytes));
  }
  return code.object->find(kernel.name);
}

struct CpuFunction final : Driver::Function {
  CpuKernel *kernel = nullptr;
  int64_t workgroupMemoryBytes = 0;
};

class CpuDriver final : public Driver {
public:
  explicit CpuDriver(DeviceInfo processor)
      : info(std::move(processor)), pool(info.multiprocessors) {}

  const DeviceInfo &getInfo() const override { return info; }

  Result<std::unique_ptr<Memory>> allocate(int64_t bytes) override {
    return cpu::allocate(bytes);
  }

  // A wrapped buffer may overlap the other side of a copy.
  Status write(Memory &memory, int64_t offset,
               std::span<const std::byte> bytes) override {
    std::memmove(memory.address + offset, bytes.data(), bytes.size());
    return {};
  }
  Status read(Memory &memory, int64_t offset,
              std::span<std::byte> bytes) override {
    std::memmove(bytes.data(), memory.address + offset, bytes.size());
    return {};
  }

  Result<std::unique_ptr<Code>> loadModule(const Module &module) override {
    auto code = std::make_unique<CpuCode>();
    code->bytes = module.code;
    return code;
  }

  Result<std::unique_ptr<Function>> loadKernel(Code &code,
                                               const Kernel &kernel) override {
    auto function = std::make_unique<CpuFunction>();
    TILE_ASSIGN(function->kernel,
                findKernel(static_cast<CpuCode &>(code), kernel));
    function->workgroupMemoryBytes = kernel.workgroupMemoryBytes;
    return function;
  }

  Result<std::unique_ptr<Fence>> submit(std::span<const Command> commands,
                                        bool timed) override {
    using Clock = std::chrono::steady_clock;
    DefaultFloatEnvironment environment;
    Clock::time_point start = timed ? Clock::now() : Clock::time_point();
    for (const Command &command : commands)
      TILE_TRY(dispatch(command));
    if (!timed)
      return nullptr;
    std::chrono::duration<double> time = Clock::now() - start;
    auto fence = std::make_unique<DoneFence>();
    fence->report.seconds = time.count();
    return fence;
  }

private:
  Status dispatch(const Command &command) {
    addresses.clear();
    for (const Range &range : command.buffers)
      addresses.push_back(range.memory->address + range.offset);
    const auto &function = static_cast<const CpuFunction &>(*command.function);
    Call call = {function.kernel, addresses.data(), command.scalars.data(),
                 function.workgroupMemoryBytes};
    std::atomic<int64_t> done = 0;
    if (command.onProgress)
      call.afterEach = [&, caller = std::this_thread::get_id()] {
        auto share = static_cast<double>(++done);
        for (int64_t extent : command.grid)
          share /= static_cast<double>(extent);
        if (std::this_thread::get_id() == caller)
          (*command.onProgress)(share);
      };
    call.stop = command.stop;
    History none;
    TILE_TRY(pool.run(call, command.grid,
                      command.history ? *command.history : none));
    if (call.stop.stop_requested())
      return fail(ErrorCode::DeviceFailure, "the submission was stopped");
    return {};
  }

  const DeviceInfo info;
  Pool pool;
  /// Kept between dispatches, so that they allocate nothing.
  std::vector<void *> addresses;
};

Result<DeviceInfo> describe(int64_t threads) {
  return describeProcessor(threads, loader ? loader.load()->nameCore() : "");
}

Result<std::vector<DeviceInfo>> listDevices() {
  TILE_ASSIGN(DeviceInfo info, describe(Pool::getDefaultThreads()));
  return std::vector{std::move(info)};
}

Result<std::unique_ptr<Driver>> openDevice(std::optional<int> index,
                                           const DeviceOptions &options) {
  if (index.value_or(0) != 0)
    return fail(ErrorCode::Unavailable, "this machine has only cpu:0");
  int64_t threads = options.threads.value_or(Pool::getDefaultThreads());
  if (threads < 1 || threads > Pool::getMaxThreads())
    return invalid("expected 1 to ", Pool::getMaxThreads(), " threads, got ",
                   threads);
  TILE_ASSIGN(DeviceInfo info, describe(threads));
  return std::make_unique<CpuDriver>(std::move(info));
}

} // namespace

void registerDevice(const Loader *given) {
  if (given)
    loader = given;
  setCpuFactory([] { return DriverFactory{"cpu", listDevices, openDevice}; });
}

} // namespace tile::runtime::cpu
