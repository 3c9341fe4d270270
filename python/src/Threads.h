//===- Threads.h - Work without the GIL -------------------------*- C++ -*-===//
//
// Python may exit, or get a signal, while a call is in Tile.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_PYTHON_THREADS_H
#define TILE_PYTHON_THREADS_H

#include <functional>
#include <memory>
#include <nanobind/nanobind.h>
#include <optional>
#include <stop_token>
#include <vector>

namespace tile::python {

/// Lets go of the GIL while it lives. Once Python has finished, a daemon thread
/// that comes back from it sleeps, and isn't unwound through C++.
class WithoutGil {
public:
  WithoutGil();
  ~WithoutGil();
  WithoutGil(const WithoutGil &) = delete;
  WithoutGil &operator=(const WithoutGil &) = delete;

private:
  PyThreadState *state;
};

/// It is called with the GIL.
using ListObjects = std::function<std::vector<nanobind::object>()>;

/// Runs `work`, which may be long, for a thread that is `WithoutGil`. If a
/// signal's handler raises meanwhile, as Ctrl-C's does, this asks it to stop
/// and throws. Work that can't stop goes on behind, so it must own all that it
/// uses, but for Python's objects: those that `keep` gives are held for it.
void runInterruptibly(std::function<void(std::stop_token)> work,
                      const ListObjects &keep);

/// The same, for work that gives a value.
template <typename Work>
auto computeInterruptibly(Work work, const ListObjects &keep = nullptr) {
  auto result =
      std::make_shared<std::optional<decltype(work(std::stop_token()))>>();
  runInterruptibly([result, work = std::move(work)](
                       const std::stop_token &stop) { *result = work(stop); },
                   keep);
  return std::move(**result);
}

/// To be registered with `Py_AtExit`.
void finishWork();

} // namespace tile::python

#endif // TILE_PYTHON_THREADS_H
