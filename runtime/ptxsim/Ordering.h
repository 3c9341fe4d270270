//===- Ordering.h - Which accesses happen before which ----------*- C++ -*-===//
//
// This follows the causality order of PTX's memory consistency model: program
// order, barriers, and a release pattern that synchronises with an acquire
// pattern through a strong write, perhaps by way of a chain of atomics.
//
// Vector clocks would cost each of N blocks O(N) to take a ticket. Here what a
// thread knows is one node of a graph that only grows, so synchronising is
// O(1). The graph is searched only when two accesses conflict and neither
// program order nor a block's barrier settles it.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_PTXSIM_ORDERING_H
#define TILE_PTXSIM_ORDERING_H

#include "ptxsim/Module.h"

#include <queue>
#include <unordered_map>

namespace tile::ptxsim {

/// Who made an access, and when.
struct Stamp {
  /// One more than the block's linear index; 0 for no access.
  uint32_t block = 0;
  /// On its block's clock, which ticks at each synchronisation.
  uint32_t time = 0;
  uint32_t thread : 10 = 0;
  uint32_t pc : 20 = 0;
  /// A `Scope`.
  uint32_t scope : 2 = 0;

  explicit operator bool() const { return block; }
  Scope getScope() const { return static_cast<Scope>(scope); }
};

class Ordering {
public:
  explicit Ordering(unsigned numResidents) : residents(numResidents) {}

  /// The other methods are about the resident block of that rank.
  void switchTo(unsigned rank) { current = &residents[rank]; }
  void beginBlock(uint32_t linearIndex, unsigned numThreads);

  /// For thread 0; the caller fills in the thread.
  Stamp getStamp(uint32_t pc, Scope scope) const {
    return {current->block, current->now, 0, pc, static_cast<uint32_t>(scope)};
  }

  /// Whether program order or a barrier puts `earlier` before what `thread` of
  /// the current block does next.
  bool isPlainlyBefore(const Stamp &earlier, unsigned thread) const {
    return earlier.block == current->block &&
           (earlier.thread == thread || earlier.time < current->lastBarrier);
  }
  bool isBefore(const Stamp &earlier, unsigned thread) {
    return isPlainlyBefore(earlier, thread) ||
           search(current->threads[thread].known, earlier);
  }

  void synchroniseBlock();
  void synchroniseWarp(unsigned warp, LaneMask lanes);
  /// The steps of a cluster's barrier. What was released before it completed is
  /// what a wait acquires.
  void releaseToCluster(unsigned warp, LaneMask lanes);
  void completeClusterBarrier();
  void acquireFromCluster(unsigned warp, LaneMask lanes);
  void fence(unsigned warp, LaneMask lanes, const Access &access);

  /// `thread` makes a strong read of a strong write to `address`.
  void observe(unsigned thread, uint64_t address, const Access &access);
  /// `thread` makes a strong write. An atomic that read a strong write
  /// `extends` the releases that the address already carries.
  void publish(unsigned thread, uint64_t address, const Access &access,
               bool extends);

private:
  /// An index into `nodes`; 0 is knowing nothing.
  using Knowledge = uint32_t;

  /// That the accesses which some threads made before `time` have happened.
  struct Fact {
    static constexpr uint32_t kEveryWarp = ~0u;
    uint32_t block = 0;
    uint32_t time = 0;
    uint32_t warp = kEveryWarp;
    LaneMask lanes = kAllLanes;

    bool covers(const Stamp &stamp) const;
  };

  /// The fact, and all that two older nodes know.
  struct Node {
    Fact fact;
    Knowledge left = 0;
    Knowledge right = 0;
    uint32_t lastSearch = 0;
  };

  /// A thread at a release fence. Most fences are followed by no strong write,
  /// so this only becomes a node when one is.
  struct Snapshot {
    Knowledge known = 0;
    uint32_t lastBarrier = 0;
    /// 0 if there was no fence.
    uint32_t time = 0;
  };

  /// Something that differs between threads of this block and of any block.
  template <typename T>
  struct Scoped {
    T block = {};
    T device = {};
  };

  struct Thread {
    Knowledge known = 0;
    /// What its strong reads have seen released, for the next acquire fence.
    Scoped<Knowledge> observed;
    Scoped<Snapshot> fenced;
  };

  struct Release {
    Scoped<Knowledge> carried;
    /// The block that `carried.block` is for.
    uint32_t block = 0;
  };

  Knowledge addNode(const Fact &fact, Knowledge left, Knowledge right = 0);
  Knowledge join(Knowledge a, Knowledge b);
  Knowledge toKnowledge(const Snapshot &snapshot, unsigned thread);
  bool search(Knowledge root, const Stamp &stamp);

  struct Resident {
    uint32_t block = 0;
    uint32_t now = 0;
    uint32_t lastBarrier = 0;
    std::vector<Thread> threads;
    /// Whether `threads` has changed since it was cleared.
    bool threadsChanged = false;
  };
  std::vector<Resident> residents;
  Resident *current = residents.data();
  /// At the cluster's barrier: so far, and when it last completed.
  Knowledge arrived = 0, completed = 0;
  std::vector<Node> nodes = {Node()};
  std::unordered_map<uint64_t, Release> releases;

  /// A search resumes where the last one from the same root stopped.
  struct {
    Knowledge root = 0;
    uint32_t serial = 0;
    std::priority_queue<Knowledge> frontier;
    std::unordered_multimap<uint32_t, Fact> factsByBlock;
  } progress;
};

} // namespace tile::ptxsim

#endif // TILE_PTXSIM_ORDERING_H
