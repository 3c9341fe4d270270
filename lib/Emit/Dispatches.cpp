//===- Dispatches.cpp - Which workgroup does what -------------------------===//

#include "Emit/Dispatches.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace tile;

/// Neighbouring workgroups read neighbouring memory.
KernelOp tile::dispatchGroups(const Geometry &g, Val parts,
                              function_ref<void(Emitter &, Val, Val)> body,
                              function_ref<Val(Val)> renumber) {
  Val takers = ceilDiv(g.groups, g.groupsPerWorkgroup);
  KernelOp kernel = g.plan.addDispatch(takers * parts, [&](Emitter &e, Val id) {
    id = renumber ? renumber(id) : id;
    Val taker = e.index(0), part = id;
    if (!takers.is(1) && !parts.is(1)) {
      Val inner = max(g.isAcross ? takers : parts, 1);
      taker = id / inner;
      part = id - taker * inner;
    }
    if (parts.is(1) || (g.isAcross && !takers.is(1)))
      std::swap(taker, part);
    Val first = taker * g.groupsPerWorkgroup, count = e.index(1);
    if (!g.groupsPerWorkgroup.is(1) && !g.groups.is(1))
      count = min(g.groups - first, g.groupsPerWorkgroup);
    e.loop(e.index(0), count, 1, [&](Val i) { body(e, first + i, part); });
  });
  kernel.setWorkgroupSize(g.schedule.getThreads());
  kernel.setIndexBits(g.indexBits);
  return kernel;
}

void tile::dispatchItems(PlanBuilder &plan, Val count, unsigned indexBits,
                         function_ref<void(Val, Val)> body) {
  // Every GPU has such workgroups, and a CPU's are worth a thread.
  bool hasThreads = plan.getTarget().hasThreads();
  int64_t width = hasThreads ? 128 : 4, share = hasThreads ? 512 : 1 << 15;
  KernelOp kernel =
      plan.addDispatch(ceilDiv(count, share), [&](Emitter &e, Val id) {
        Val first = id * share;
        e.loop(first, min(first + share, count), width, [&](Val next) {
          Val items = e.iota(width, 0) + next;
          body(items, items < count);
        });
      });
  kernel.setWorkgroupSize(hasThreads ? width : 1);
  kernel.setIndexBits(indexBits);
}

Val tile::toScalar(Val tile) {
  Emitter &e = tile.getEmitter();
  return e.emit<tensor::ExtractOp>(
      tile, SmallVector<Value>(tile.getShape().size(), e.index(0)));
}

/// A binary search, which sets the bits of the count from the highest.
Val tile::countWhile(Val count, Val like, function_ref<Val(Val)> holds) {
  Emitter &e = like.getEmitter();
  count = e(Value(count));
  Val bits = 32 - e.emit<math::CountLeadingZerosOp>(count.zext(e.getI32Type()));
  return e.loop(e.i32(0), bits, 1, like.like(0), [&](Val i, const Vals &found) {
    Val more = found[0] + (e.i32(1) << (bits - 1 - i)).zext(e.getIndexType());
    return Vals{
        select((more <= count) & holds(min(more, count) - 1), more, found[0])};
  })[0];
}
