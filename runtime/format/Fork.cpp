//===- Fork.cpp - Surviving the process's fork ----------------------------===//

#include "tile/Runtime/Fork.h"

#include <atomic>
#include <pthread.h>
#include <thread>

namespace tile::runtime {
namespace {

/// A thread that forks holds it, and those that would enter wait for it.
constinit std::mutex gate;
constinit std::atomic<bool> isClosed = false;
constinit std::atomic<int> threadsInside = 0;
constinit std::atomic<unsigned> forks = 0;
constinit thread_local int depth = 0;

void closeGate() {
  gate.lock();
  isClosed = true;
  while (threadsInside > std::min(depth, 1))
    std::this_thread::sleep_for(std::chrono::microseconds(100));
}

void openGate() {
  isClosed = false;
  gate.unlock();
}

void startChild() {
  ++forks;
  // Another thread may have been on its way to the gate.
  threadsInside = std::min(depth, 1);
  openGate();
}

[[maybe_unused]] const int registration =
    pthread_atfork(closeGate, openGate, startChild);

} // namespace

unsigned countForks() { return forks; }

void ForkGuard::enter() {
  if (depth++ > 0)
    return;
  for (++threadsInside; isClosed; ++threadsInside) {
    --threadsInside;
    std::scoped_lock wait(gate);
  }
}

void ForkGuard::leave() {
  if (--depth == 0)
    --threadsInside;
}

} // namespace tile::runtime
