//===- Scan.cpp - A tile's prefixes, in any layout ------------------------===//
//
// Along the axis, the threads take turns at *runs* of neighbouring elements. A
// *round* is one run of each thread. With two threads and runs of two:
//
//   element   0 1 | 2 3 | 4 5 | 6 7
//   thread     0     1     0     1
//   round      0     0     1     1
//
// An element's prefix is that of its round, of its thread within the round, and
// of itself within the run.
//
//===----------------------------------------------------------------------===//

#include "Lower/Threads/Scan.h"

using namespace mlir;
using namespace tile;

/// Makes each item its prefix, and gives their total. As a tree, it keeps a
/// float sum accurate.
static State scanInOrder(MutableArrayRef<State> items, Merge merge) {
  if (items.size() == 1)
    return items[0];
  // Up to here a chain has fewer merges, and is as good.
  constexpr size_t longestChain = 8;
  size_t cut = items.size() <= longestChain ? items.size() - 1
                                            : llvm::bit_floor(items.size() - 1);
  State earlier = scanInOrder(items.take_front(cut), merge);
  scanInOrder(items.drop_front(cut), merge);
  for (State &item : items.drop_front(cut))
    item = merge(earlier, item);
  return items.back();
}

SmallVector<State> tile::scanRegisters(Threads &threads,
                                       MutableArrayRef<State> states,
                                       const Layout &layout, size_t axis,
                                       Direction direction,
                                       const State &identity, Merge merge) {
  SmallVector<bool> axes(layout.dims.size());
  axes[axis] = true;
  Layout kept = layout.reduce(axes, /*keepdims=*/true);
  Layout::Dim dim = layout.dims[axis];
  int64_t length = dim.getNumRegisters(), lines = kept.getNumRegisters();
  if (length == 0)
    return SmallVector<State>(lines, identity);
  int64_t width = dim.threads == 1 ? length : dim.width, runs = length / width;

  // The registers of each line, in the order of the scan.
  SmallVector<int64_t> order;
  SmallVector<State> own;
  for (int64_t line : llvm::seq(lines))
    for (int64_t i : llvm::seq(length)) {
      SmallVector<int64_t> place = kept.getPlace(line);
      place[axis] = direction.isReversed ? length - 1 - i : i;
      int64_t reg = order.emplace_back(layout.getRegister(place));
      own.push_back(selectState(threads.isInside(layout, reg, axes),
                                states[reg], identity));
    }
  SmallVector<State> rounds, totals;
  for (int64_t run : llvm::seq(lines * runs))
    rounds.push_back(
        scanInOrder(MutableArrayRef(own).slice(run * width, width), merge));
  SmallVector<State> before =
      threads.scan(rounds, layout, axis, direction.isReversed, identity, merge);
  for (int64_t line : llvm::seq(lines))
    totals.push_back(
        scanInOrder(MutableArrayRef(rounds).slice(line * runs, runs), merge));

  for (int64_t run : llvm::seq(lines * runs)) {
    State start =
        run % runs == 0 ? before[run] : merge(rounds[run - 1], before[run]);
    for (int64_t i : llvm::seq(width)) {
      int64_t last = run * width + i - direction.isExclusive;
      states[order[run * width + i]] = last < run * width ? start
                                       : dim.threads == 1
                                           ? own[last]
                                           : merge(start, own[last]);
    }
  }
  return totals;
}
