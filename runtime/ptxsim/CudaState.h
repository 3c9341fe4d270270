//===- CudaState.h - What the simulator's CUDA calls share ------*- C++ -*-===//

#ifndef TILE_PTXSIM_CUDASTATE_H
#define TILE_PTXSIM_CUDASTATE_H

#include "ptxsim/CudaDriver.h"
#include "ptxsim/Simulator.h"

#include <chrono>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

namespace tile::ptxsim {

using runtime::cuda::Code;

/// Owns the objects behind one kind of handle, and knows a stale handle.
template <typename Handle, typename T>
class Handles {
public:
  Handle add(T value = {}) {
    auto object = std::make_unique<T>(std::move(value));
    auto handle = reinterpret_cast<Handle>(object.get());
    objects.emplace(handle, std::move(object));
    return handle;
  }
  T *find(Handle handle) {
    auto found = objects.find(handle);
    return found == objects.end() ? nullptr : found->second.get();
  }
  bool remove(Handle handle) { return objects.erase(handle); }

private:
  std::map<Handle, std::unique_ptr<T>> objects;
};

struct ContextState;
struct StreamState;

/// What a stream does in its turn.
using Work = std::function<Code(ContextState &, StreamState &)>;

struct Graph {
  std::vector<Work> nodes;
  /// Whether a call that a capture forbids was made during it.
  bool isSpoiled = false;
};

struct StreamState {
  /// Does the work at once, unless the stream is being captured.
  Code run(ContextState &context, Work work);

  /// Summed over the launches since the last `takeNotes`.
  Counters counters;
  std::shared_ptr<Graph> capture;
};

struct EventState {
  bool isTimed = true;
  bool isCaptured = false;
  std::optional<std::chrono::steady_clock::time_point> recorded;
};

struct FunctionState {
  LoadedKernel *kernel;
  std::optional<uint32_t> allowedSharedBytes = {};
};

struct ModuleState {
  LoadedModule *module;
  std::map<LoadedKernel *, runtime::cuda::Function> functions;
};

struct ContextState {
  explicit ContextState(const Options &options) : simulator(options) {}

  /// Null if there is no such stream.
  StreamState *findStream(runtime::cuda::Stream stream);

  Simulator simulator;
  unsigned references = 0;
  StreamState legacyStream;
  std::map<std::thread::id, StreamState> threadStreams;
  Handles<runtime::cuda::Stream, StreamState> streams;
  Handles<runtime::cuda::Event, EventState> events;
  Handles<runtime::cuda::ModuleHandle, ModuleState> modules;
  Handles<runtime::cuda::Function, FunctionState> functions;
  /// All the pools draw on the same memory, so they have no state.
  Handles<runtime::cuda::Pool, char> pools;
  /// Those that have begun and not ended.
  std::vector<std::shared_ptr<Graph>> captures;
};

struct Driver {
  std::mutex mutex;
  /// Absent until `init`.
  std::optional<Options> options;
  std::unique_ptr<ContextState> context;

  runtime::cuda::Context getContextHandle() const {
    return reinterpret_cast<runtime::cuda::Context>(context.get());
  }
};

struct ThreadState {
  unsigned pushedContexts = 0;
  runtime::cuda::CaptureMode captureMode = runtime::cuda::CaptureMode::Global;
  std::string lastError;
  std::deque<Counters> counters;
  std::deque<std::string_view> calls;
};

Driver &getDriver();
ThreadState &getThread();

/// These keep the message for `getErrorString`.
Code refuse(Code code, std::string message);
Code refuse(const Fault &fault);
Code refuseHandle(const char *what);
Code toCode(const Expected<void> &result);

/// Answers through an output parameter.
template <typename T, typename Value>
Code give(T *out, const Value &value) {
  *out = static_cast<T>(value);
  return Code::Success;
}

/// Makes a call of the table out of a function that takes the driver, with the
/// lock held and after the checks that libcuda makes.
template <auto body, typename... Args>
Code onDevice(Args... args) {
  Driver &driver = getDriver();
  std::lock_guard lock(driver.mutex);
  if (!driver.options)
    return refuse(Code::NoDevice, "the driver is not initialised");
  return body(driver, args...);
}

/// The same for a function that takes the current context.
template <auto body, typename... Args>
Code inContext(Args... args) {
  Driver &driver = getDriver();
  std::lock_guard lock(driver.mutex);
  if (!driver.context || !getThread().pushedContexts)
    return refuse(Code::InvalidContext, "no context is current");
  return body(*driver.context, args...);
}

/// Adds the calls on streams, events and memory.
runtime::cuda::Api withStreamCalls(runtime::cuda::Api api);

} // namespace tile::ptxsim

#endif // TILE_PTXSIM_CUDASTATE_H
