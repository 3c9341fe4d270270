//===- Stashes.cpp - What a workgroup keeps for later stages --------------===//

#include "Plan/Problem.h"

using namespace mlir;
using namespace tile;

void Problem::planStashes(int64_t leastWork, bool takesLoads, bool isInPlace) {
  struct Life {
    /// The stage that has the value first, and the last that recalls it.
    size_t first, last = 0;
    unsigned stash = 0;
  };
  llvm::MapVector<Value, Life> lives;
  SmallVector<SmallVector<Value>> recalled(stages.size());
  for (auto [number, stage] : llvm::enumerate(stages)) {
    if (stage.before.leaves.empty())
      continue;
    DenseMap<Value, unsigned> sources;
    for (auto [leaf, source] : llvm::zip(stage.before.leaves, stage.sources))
      sources[leaf] = source;
    auto isRecalled = [&](Value value) {
      if (!lives.contains(value))
        return false;
      if (auto source = sources.find(value); source != sources.end())
        return takesLoads && inputs[source->second].buffer &&
               inputs[source->second].isFull();
      Expression behind =
          stage.before.slice(value, [](Value) { return false; });
      return leastWork != 0 && countWork(behind.ops, getTarget()) >= leastWork;
    };
    Expression rest = stage.before.slice(stage.before.roots, isRecalled);
    auto loaded = llvm::filter_to_vector(rest.leaves, std::not_fn(isRecalled));
    recalled[number] = llvm::filter_to_vector(rest.leaves, isRecalled);
    rest.leaves = loaded;
    rest.leaves.append(recalled[number]);
    stage.before = rest;
    stage.sources =
        llvm::map_to_vector(loaded, [&](Value leaf) { return sources[leaf]; });
    for (Value value : recalled[number])
      lives[value].last = number;
    // A redo may not run.
    if (!stage.doubts.empty())
      continue;
    for (Value leaf : loaded)
      lives.insert({leaf, {number}});
    for (Operation *op : rest.ops)
      for (Value result : op->getResults())
        lives.insert({result, {number}});
  }

  // The last stage that reads each stash.
  SmallVector<size_t> ends;
  for (auto &[value, life] : lives) {
    if (life.last == 0)
      continue;
    Type type = getElementTypeOrSelf(value);
    while (life.stash < stashes.size() &&
           (stashes[life.stash] != type ||
            ends[life.stash] >= life.first + isInPlace))
      ++life.stash;
    if (life.stash == stashes.size()) {
      stashes.push_back(type);
      ends.emplace_back();
    }
    ends[life.stash] = life.last;
    stages[life.first].stashed.push_back(life.stash);
    stages[life.first].before.roots.push_back(value);
  }
  for (auto [stage, values] : llvm::zip_equal(stages, recalled))
    for (Value value : values)
      stage.recalled.push_back(lives[value].stash);
}

int64_t Problem::getStashBytes() const {
  int64_t bytes = 0;
  for (Type type : stashes)
    bytes += getStorageBytes(type);
  return bytes;
}
