//===- Ordering.cpp - Which accesses happen before which ------------------===//

#include "ptxsim/Ordering.h"

#include "ptxsim/Warp.h"

#include <utility>

namespace tile::ptxsim {

bool Ordering::Fact::covers(const Stamp &stamp) const {
  return block == stamp.block && stamp.time < time &&
         (warp == kEveryWarp || warp == stamp.thread / kWarpSize) &&
         hasLane(lanes, stamp.thread % kWarpSize);
}

void Ordering::beginBlock(uint32_t linearIndex, unsigned numThreads) {
  current->block = linearIndex + 1;
  current->now = current->lastBarrier = arrived = 0;
  if (std::exchange(current->threadsChanged, false))
    current->threads.clear();
  current->threads.resize(numThreads);
}

Ordering::Knowledge Ordering::addNode(const Fact &fact, Knowledge left,
                                      Knowledge right) {
  nodes.push_back({fact, left, right});
  return nodes.size() - 1;
}

Ordering::Knowledge Ordering::join(Knowledge a, Knowledge b) {
  if (a < b)
    std::swap(a, b);
  if (!b || a == b || nodes[a].left == b || nodes[a].right == b)
    return a;
  // Lanes in step ask for the same join; sharing it lets them share a search.
  const Node &last = nodes.back();
  if (!last.fact.block && last.left == a && last.right == b)
    return nodes.size() - 1;
  return addNode({}, a, b);
}

Ordering::Knowledge Ordering::toKnowledge(const Snapshot &snapshot,
                                          unsigned thread) {
  if (!snapshot.time)
    return 0;
  return addNode(
      {current->block, snapshot.time, thread / kWarpSize,
       getLaneBit(thread % kWarpSize)},
      addNode({current->block, snapshot.lastBarrier}, snapshot.known));
}

void Ordering::synchroniseBlock() {
  current->lastBarrier = ++current->now;
  if (!current->threadsChanged)
    return;
  Knowledge all = 0, previous = 0;
  for (const Thread &thread : current->threads)
    if (std::exchange(previous, thread.known) != thread.known)
      all = join(all, thread.known);
  for (Thread &thread : current->threads)
    thread.known = all;
}

void Ordering::synchroniseWarp(unsigned warp, LaneMask lanes) {
  current->threadsChanged = true;
  Thread *first = &current->threads[warp * kWarpSize];
  Knowledge all = 0;
  forEachLane(lanes,
              [&](unsigned lane) { all = join(all, first[lane].known); });
  all = addNode({current->block, ++current->now, warp, lanes}, all);
  forEachLane(lanes, [&](unsigned lane) { first[lane].known = all; });
}

void Ordering::releaseToCluster(unsigned warp, LaneMask lanes) {
  arrived = addNode({current->block, current->lastBarrier}, arrived);
  arrived = addNode({current->block, ++current->now, warp, lanes}, arrived);
  forEachLane(lanes, [&](unsigned lane) {
    arrived = join(arrived, current->threads[warp * kWarpSize + lane].known);
  });
}

void Ordering::completeClusterBarrier() {
  completed = std::exchange(arrived, 0);
}

void Ordering::acquireFromCluster(unsigned warp, LaneMask lanes) {
  current->threadsChanged = true;
  forEachLane(lanes, [&](unsigned lane) {
    Knowledge &known = current->threads[warp * kWarpSize + lane].known;
    known = join(known, completed);
  });
}

void Ordering::fence(unsigned warp, LaneMask lanes, const Access &access) {
  current->threadsChanged = true;
  ++current->now;
  bool isDevice = access.scope == Scope::Device;
  forEachLane(lanes, [&](unsigned lane) {
    Thread &thread = current->threads[warp * kWarpSize + lane];
    if (access.acquires) {
      Knowledge seen = std::exchange(thread.observed.block, 0);
      if (isDevice)
        seen = join(seen, std::exchange(thread.observed.device, 0));
      thread.known = join(thread.known, seen);
    }
    if (access.releases) {
      thread.fenced.block = {thread.known, current->lastBarrier, current->now};
      if (isDevice)
        thread.fenced.device = thread.fenced.block;
    }
  });
}

void Ordering::observe(unsigned thread, uint64_t address,
                       const Access &access) {
  auto found = releases.find(address);
  if (found == releases.end())
    return;
  const Release &release = found->second;
  Knowledge near = release.block == current->block ? release.carried.block : 0;
  Knowledge far = access.scope == Scope::Device ? release.carried.device : 0;
  current->threadsChanged = true;
  Thread &reader = current->threads[thread];
  if (access.acquires) {
    reader.known = join(reader.known, join(near, far));
  } else {
    reader.observed.block = join(reader.observed.block, near);
    reader.observed.device = join(reader.observed.device, far);
  }
}

void Ordering::publish(unsigned thread, uint64_t address, const Access &access,
                       bool extends) {
  if (!extends && !releases.empty())
    releases.erase(address);
  Scoped<Snapshot> from = current->threads[thread].fenced;
  if (access.releases)
    from.block = from.device = {current->threads[thread].known,
                                current->lastBarrier, ++current->now};
  if (!from.block.time)
    return;

  Release &release = releases[address];
  if (std::exchange(release.block, current->block) != current->block)
    release.carried.block = 0;
  Knowledge near = toKnowledge(from.block, thread);
  release.carried.block = join(release.carried.block, near);
  if (access.scope == Scope::Device)
    release.carried.device =
        join(release.carried.device, from.device.time == from.block.time
                                         ? near
                                         : toKnowledge(from.device, thread));
}

bool Ordering::search(Knowledge root, const Stamp &stamp) {
  if (root != progress.root) {
    progress = {root, progress.serial + 1, {}, {}};
    progress.frontier.push(root);
  }
  auto [fact, end] = progress.factsByBlock.equal_range(stamp.block);
  for (; fact != end; ++fact)
    if (fact->second.covers(stamp))
      return true;

  // Newest first, since data is mostly read soon after it is released.
  while (!progress.frontier.empty()) {
    Node &node = nodes[progress.frontier.top()];
    progress.frontier.pop();
    for (Knowledge older : {node.left, node.right})
      if (older && std::exchange(nodes[older].lastSearch, progress.serial) !=
                       progress.serial)
        progress.frontier.push(older);
    if (node.fact.block)
      progress.factsByBlock.emplace(node.fact.block, node.fact);
    if (node.fact.covers(stamp))
      return true;
  }
  return false;
}

} // namespace tile::ptxsim
