//===- Fork.h - Surviving the process's fork --------------------*- C++ -*-===//
//
// A child has only the thread that forked, so a lock that another held would
// stay held. `fork` therefore waits until no other thread is inside Tile.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_RUNTIME_FORK_H
#define TILE_RUNTIME_FORK_H

#include <mutex>

namespace tile::runtime {

/// How many forks lie between this process and the one that loaded Tile.
unsigned countForks();

/// While one lives, another thread's `fork` waits. They may nest.
class ForkGuard {
public:
  ForkGuard() { enter(); }
  ~ForkGuard() { leave(); }
  ForkGuard(const ForkGuard &) = delete;
  ForkGuard &operator=(const ForkGuard &) = delete;

private:
  friend class ForkSafeMutex;
  static void enter();
  static void leave();
};

/// A mutex that no other thread holds at a `fork`.
class ForkSafeMutex {
public:
  void lock() {
    ForkGuard::enter();
    mutex.lock();
  }
  void unlock() {
    mutex.unlock();
    ForkGuard::leave();
  }

private:
  std::mutex mutex;
};

} // namespace tile::runtime

#endif // TILE_RUNTIME_FORK_H
