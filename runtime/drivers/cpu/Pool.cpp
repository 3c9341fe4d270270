//===- Pool.cpp - The threads that run workgroups -------------------------===//

#include "Pool.h"
#include "Allocation.h"
#include "tile/Runtime/Support.h"
#include "llvm/Support/Compiler.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <latch>
#include <pthread.h>
#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>
#include <thread>

namespace tile::runtime::cpu {

using Clock = std::chrono::steady_clock;
using std::chrono::nanoseconds;

/// One thread does this much work in about the time that it takes to share it.
static constexpr nanoseconds kBrief = std::chrono::microseconds(5);

/// TBB's threads start one another, and end the process if they can't. So this
/// first tries whether the process's limits leave room for as many.
static Status checkThreadsCanStart(size_t threads) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes,
                            tbb::global_control::active_value(
                                tbb::global_control::thread_stack_size));
  std::latch finish(1);
  auto wait = [](void *latch) -> void * {
    // A thread's first allocation reserves a heap, which counts too.
    void *volatile block = std::malloc(1);
    static_cast<std::latch *>(latch)->wait();
    std::free(block);
    return nullptr;
  };
  std::vector<pthread_t> started;
  started.reserve(threads);
  int error = 0;
  while (error == 0 && started.size() < threads) {
    pthread_t thread = {};
    error = pthread_create(&thread, &attributes, wait, &finish);
    if (error == 0)
      started.push_back(thread);
  }
  finish.count_down();
  for (pthread_t thread : started)
    pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  if (error != 0)
    return fail(
        ErrorCode::OutOfMemory,
        concat("can't start ", threads, " threads: ", std::strerror(error)));
  return {};
}

/// What `countForks` gave when TBB was first used.
static constinit std::atomic<unsigned> forksAtFirstUse =
    std::numeric_limits<unsigned>::max();

static bool isTbbInherited() { return forksAtFirstUse < countForks(); }

struct Pool::Arena {
  explicit Arena(size_t threads) {
    constexpr auto parallelism = tbb::global_control::max_allowed_parallelism;
    // TBB takes the lowest limit in the process, so all pools ask for the same.
    if (std::cmp_greater(threads, getDefaultThreads()))
      limit.emplace(parallelism, getMaxThreads());
    // It would print a warning if it were asked for more than it allows.
    tasks.initialize(static_cast<int>(
        std::min(threads, tbb::global_control::active_value(parallelism))));
    forksAtFirstUse = countForks();
    startThreads();
  }

  /// TBB would start each when it first had work for it, perhaps long after the
  /// trial. So they all get a task now, which waits for the others.
  void startThreads() {
    Clock::time_point limit = Clock::now() + std::chrono::milliseconds(20);
    int count = tasks.max_concurrency();
    std::atomic<int> arrived = 0;
    auto meet = [&](int) {
      for (++arrived; arrived < count && Clock::now() < limit;)
        std::this_thread::yield();
    };
    tasks.execute(
        [&] { tbb::parallel_for(0, count, meet, tbb::simple_partitioner()); });
  }

  std::optional<tbb::global_control> limit;
  tbb::task_arena tasks;
};

int64_t Pool::getDefaultThreads() { return tbb::info::default_concurrency(); }

/// TBB can always start this many.
int64_t Pool::getMaxThreads() {
  return std::max<int64_t>(256, getDefaultThreads());
}

Pool::Pool(int64_t threads) : workspaces(threads) {}

Pool::~Pool() {
  if (isTbbInherited())
    std::ignore = arena.release();
}

Status Pool::reserve(size_t threads, int64_t bytes) {
  for (Workspace &workspace : std::span(workspaces).first(threads)) {
    if (workspace.bytes >= bytes)
      continue;
    workspace = {};
    TILE_ASSIGN(workspace.memory,
                withContext("workgroup memory", allocate(bytes)));
    workspace.bytes = bytes;
  }
  return {};
}

/// Runs the workgroups from `begin` to `end`, counted with x fastest. UBSan
/// would look for a signature before the kernel, where nothing may be mapped.
LLVM_NO_SANITIZE("function")
static void runRange(const Call &call, const Grid &grid, void *memory,
                     int64_t begin, int64_t end) {
  int64_t x = begin, y = 0, z = 0;
  if (begin >= grid[0]) {
    x = begin % grid[0];
    y = begin / grid[0] % grid[1];
    z = begin / grid[0] / grid[1];
  }
  for (int64_t id = begin; id < end && !call.stop.stop_requested(); ++id) {
    call.kernel(call.buffers, call.scalars, memory, x, y, z);
    if (call.afterEach)
      call.afterEach();
    if (++x < grid[0])
      continue;
    x = 0;
    if (++y < grid[1])
      continue;
    y = 0;
    ++z;
  }
}

/// Runs the first workgroups for about `kBrief`, and gives how many, and their
/// time. A look at the clock costs as much as several that do nothing, so it
/// only looks when the time should be up at the pace so far.
static std::pair<int64_t, nanoseconds> runBriefly(const Call &call,
                                                  const Grid &grid,
                                                  void *memory,
                                                  int64_t workgroups) {
  Clock::time_point start = Clock::now();
  nanoseconds time = {};
  int64_t done = 0;
  for (int64_t next = 1; done < workgroups && time < kBrief;) {
    runRange(call, grid, memory, done, next);
    done = next;
    time = std::max<nanoseconds>(Clock::now() - start, nanoseconds(1));
    next = std::min(std::max(done * kBrief / time, done + 1), workgroups);
  }
  return {done, time};
}

nanoseconds Pool::spread(const Call &call, const Grid &grid, int64_t begin,
                         int64_t end) {
  if (!arena)
    arena = std::make_unique<Arena>(workspaces.size());
  using Range = tbb::blocked_range<int64_t>;
  std::atomic<nanoseconds::rep> time = 0;
  // TSan can't see into libtbb, so it is told where the work forks and joins.
  auto runShare = [&](const Range &range) {
    TsanHappensAfter(&call);
    Workspace &own = workspaces[tbb::this_task_arena::current_thread_index()];
    // Past `kBrief`, the time no longer matters.
    bool isTimed = time.load(std::memory_order_relaxed) < kBrief.count();
    Clock::time_point start = isTimed ? Clock::now() : Clock::time_point();
    runRange(call, grid, own.memory->address, range.begin(), range.end());
    if (isTimed)
      time += nanoseconds(Clock::now() - start).count();
    TsanHappensBefore(&grid);
  };
  TsanHappensBefore(&call);
  arena->tasks.execute([&] {
    // A caller's own TBB work may be cancelled, but this must not be. The
    // context also carries this thread's floating-point modes to the others.
    using Context = tbb::task_group_context;
    Context context(Context::isolated, Context::fp_settings);
    // A thread goes through its range in order, and idle ones steal the end.
    tbb::parallel_for(Range(begin, end), runShare, tbb::auto_partitioner(),
                      context);
  });
  TsanHappensAfter(&grid);
  return nanoseconds(time);
}

Status Pool::run(const Call &call, const Grid &grid, Driver::History &history) {
  int64_t workgroups = 0;
  if (__builtin_mul_overflow(grid[0], grid[1], &workgroups) ||
      __builtin_mul_overflow(workgroups, grid[2], &workgroups))
    return unsupported("a grid of ", join(grid, "x"),
                       " is above the limit of 2^63 - 1 workgroups");
  size_t threads = workgroups == 1 || isTbbInherited() ? 1 : workspaces.size();
  TILE_TRY(reserve(threads, call.workgroupMemoryBytes));
  void *memory = workspaces[0].memory->address;
  if (threads == 1) {
    runRange(call, grid, memory, 0, workgroups);
    return {};
  }

  // A workgroup can't be shared once it has started, so a grid that may have
  // long ones goes to all threads at once.
  int64_t done = 0;
  nanoseconds time = {};
  if (history.wasBrief)
    std::tie(done, time) = runBriefly(call, grid, memory, workgroups);
  if (done < workgroups && !arena)
    TILE_TRY(checkThreadsCanStart(threads));
  try {
    if (done < workgroups)
      time += spread(call, grid, done, workgroups);
  } catch (const std::exception &error) {
    return fail(ErrorCode::DeviceFailure,
                concat("the thread pool failed: ", error.what()));
  }
  history.wasBrief = time < kBrief;
  return {};
}

} // namespace tile::runtime::cpu
