//===- Threads.cpp - Work without the GIL ---------------------------------===//

#include "Threads.h"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <list>
#include <pthread.h>
#include <thread>
#include <unistd.h>

using namespace std::chrono_literals;
namespace nb = nanobind;

namespace tile::python {
namespace {

/// The threads that may be running Tile's code.
constinit std::atomic<int> busyThreads = 0;
[[maybe_unused]] const int registration =
    pthread_atfork(nullptr, nullptr, [] { busyThreads = 0; });

struct Job {
  std::function<void(std::stop_token)> work;
  std::stop_source stop;
  std::promise<void> promise;
  std::future<void> end = promise.get_future();
  /// Only an abandoned job has any, and that is destroyed with the GIL.
  std::vector<nb::object> kept = {};

  bool endsWithin(std::chrono::milliseconds time) const {
    return end.wait_for(time) == std::future_status::ready;
  }
};

/// Only the main thread uses it. It is never destroyed, as Python is gone by
/// then.
std::list<std::unique_ptr<Job>> &getAbandoned() {
  static auto &jobs = *new std::list<std::unique_ptr<Job>>;
  return jobs;
}

void start(Job &job) {
  std::thread([&job, promise = std::move(job.promise)]() mutable {
    ++busyThreads;
    std::exception_ptr error;
    try {
      job.work(job.stop.get_token());
    } catch (...) {
      error = std::current_exception();
    }
    --busyThreads;
    error ? promise.set_exception(error) : promise.set_value();
  }).detach();
}

} // namespace

WithoutGil::WithoutGil() {
  ++busyThreads;
  state = PyEval_SaveThread();
}

WithoutGil::~WithoutGil() {
  --busyThreads;
  try {
    PyEval_RestoreThread(state);
  } catch (...) {
    // Before 3.14, Python ends such a thread here, with `pthread_exit`.
    while (true)
      pause();
  }
}

void runInterruptibly(std::function<void(std::stop_token)> work,
                      const ListObjects &keep) {
  // Only the main thread handles signals.
  if (gettid() != getpid())
    return work({});
  auto job = std::make_unique<Job>(std::move(work));
  try {
    start(*job);
  } catch (const std::system_error &) {
    return job->work({});
  }
  while (!job->endsWithin(50ms)) {
    nb::gil_scoped_acquire gil;
    std::erase_if(getAbandoned(),
                  [](auto &old) { return old->endsWithin(0ms); });
    if (PyErr_CheckSignals() == 0)
      continue;
    job->stop.request_stop();
    if (!job->endsWithin(200ms)) {
      if (keep)
        job->kept = keep();
      getAbandoned().push_back(std::move(job));
    }
    throw nb::python_error();
  }
  job->end.get();
}

/// The destructors of statics would pull LLVM from under a thread that is still
/// in it. This handler is the last to be registered, and so runs before them.
void finishWork() {
  for (int waits = 0; busyThreads > 0 && waits < 500; ++waits)
    std::this_thread::sleep_for(1ms);
  if (busyThreads > 0)
    on_exit(
        [](int status, void *) {
          std::ignore = std::fflush(nullptr);
          _exit(status);
        },
        nullptr);
}

} // namespace tile::python
