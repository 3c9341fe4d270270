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
  block = linearIndex + 1;
  now = lastBarrier = 0;
  if (std::exchange(threadsChanged, false))
    threads.clear();
  threads.resize(numThreads);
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
  return addNode({block, snapshot.time, thread / kWarpSize,
                  getLaneBit(thread % kWarpSize)},
                 addNode({block, snapshot.lastBarrier}, snapshot.known));
}

void Ordering::synchroniseBlock() {
  lastBarrier = ++now;
  if (!threadsChanged)
    return;
  Knowledge all = 0, previous = 0;
  for (const Thread &thread : threads)
    if (std::exchange(previous, thread.known) != thread.known)
      all = join(all, thread.known);
  for (Thread &thread : threads)
    thread.known = all;
}

void Ordering::synchroniseWarp(unsigned warp, LaneMask lanes) {
  threadsChanged = true;
  Thread *first = &threads[warp * kWarpSize];
  Knowledge all = 0;
  forEachLane(lanes,
              [&](unsigned lane) { all = join(all, first[lane].known); });
  all = addNode({block, ++now, warp, lanes}, all);
  forEachLane(lanes, [&](unsigned lane) { first[lane].known = all; });
}

void Ordering::fence(unsigned warp, LaneMask lanes, const Access &access) {
  threadsChanged = true;
  ++now;
  bool isDevice = access.scope == Scope::Device;
  forEachLane(lanes, [&](unsigned lane) {
    Thread &thread = threads[warp * kWarpSize + lane];
    if (access.acquires) {
      Knowledge seen = std::exchange(thread.observed.block, 0);
      if (isDevice)
        seen = join(seen, std::exchange(thread.observed.device, 0));
      thread.known = join(thread.known, seen);
    }
    if (access.releases) {
      thread.fenced.block = {thread.known, lastBarrier, now};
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
  Knowledge near = release.block == block ? release.carried.block : 0;
  Knowledge far = access.scope == Scope::Device ? release.carried.device : 0;
  threadsChanged = true;
  Thread &reader = threads[thread];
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
  Scoped<Snapshot> from = threads[thread].fenced;
  if (access.releases)
    from.block = from.device = {threads[thread].known, lastBarrier, ++now};
  if (!from.block.time)
    return;

  Release &release = releases[address];
  if (std::exchange(release.block, block) != block)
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
