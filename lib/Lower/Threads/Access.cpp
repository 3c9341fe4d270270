//===- Access.cpp - One thread's share of a gather or scatter -------------===//

#include "Lower/Threads/Access.h"

#include "Lower/Kernels.h"
#include "Support/Limits.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "tile/Dialect/TileOps.h"

#include <numeric>

using namespace mlir;
using namespace tile;

namespace {

/// The runs in a branch are all in registers at once, so a long access takes a
/// few branches.
constexpr size_t kRunsPerBranch = 16, kMaxBranches = 8;

/// How a run is cut into loads or stores.
struct Cuts {
  explicit Cuts(const Access &access)
      : stored(access.element.isInteger(1)
                   ? access.buffer.getEmitter().getI8Type()
                   : access.element),
        width(
            std::gcd(access.runLength, kVectorBytes / getStorageBytes(stored))),
        count(access.runLength / width),
        type(width == 1 ? stored : VectorType::get(width, stored)) {}

  Type stored;
  int64_t width, count;
  Type type;
};

Val anyOf(ArrayRef<Val> masks) {
  return combinePairwise(masks, [](Val a, Val b) { return a | b; });
}

/// Replaces each masked value by one that isn't masked, given that there is
/// one.
Vals fillMasked(Vals values, ArrayRef<Val> masks) {
  Val live = values.back();
  for (size_t i : llvm::reverse(llvm::seq(values.size() - 1)))
    live = select(masks[i], values[i], live);
  for (auto [value, mask] : llvm::zip_equal(values, masks))
    value = select(mask, value, live);
  return values;
}

/// Calls `visit` with the runs of each branch, and the place of their first.
void forEachBranch(const Access &all,
                   function_ref<void(const Access &, size_t)> visit) {
  size_t count = all.indices.size();
  size_t step =
      std::max<size_t>(kRunsPerBranch, llvm::divideCeil(count, kMaxBranches));
  // The first runs need no branch if they are never masked.
  size_t unmasked = ArrayRef(all.masks)
                        .take_while([](Val mask) { return mask.is(1); })
                        .size();
  for (size_t first = 0, size = 0; first < count; first += size) {
    size = first < unmasked ? unmasked : step;
    auto slice = [&](ArrayRef<Val> values) {
      return Vals(values.drop_front(first).take_front(size));
    };
    visit({all.buffer, all.element, all.runLength, slice(all.indices),
           slice(all.masks)},
          first);
  }
}

} // namespace

Vals Access::load() const {
  Vals values;
  forEachBranch(*this, [&](const Access &some, size_t) {
    values.append(some.loadTogether());
  });
  return values;
}

void Access::store(ArrayRef<Val> values, Val isOwner) const {
  forEachBranch(*this, [&](const Access &some, size_t first) {
    some.storeTogether(values.drop_front(first * runLength), isOwner);
  });
}

/// A masked run can't repeat another, so each has its own branch.
void Access::add(ArrayRef<Val> values, Val isOwner) const {
  Emitter &e = buffer.getEmitter();
  for (size_t run = 0; run < indices.size(); ++run)
    e.when(isOwner & masks[run], [&] {
      for (int64_t i = 0; i < runLength; ++i)
        AddToOp::create(e, values[run * runLength + i], buffer,
                        indices[run] * runLength + i);
    });
}

void Access::publish(ArrayRef<Val> words, Val isOwner) const {
  Emitter &e = buffer.getEmitter();
  for (size_t run = 0; run < indices.size(); ++run)
    e.when(isOwner & masks[run], [&] {
      for (int64_t i = 0; i < runLength; ++i)
        WriteOp::create(e, markPublished(words[run * runLength + i]), buffer,
                        indices[run] * runLength + i, /*atomic=*/true);
    });
}

Vals Access::await() const {
  Emitter &e = buffer.getEmitter();
  Vals words;
  for (size_t run = 0; run < indices.size(); ++run)
    words.append(e.when(masks[run], Vals(runLength, e.i32(0)), [&] {
      return awaitPublished(e, runLength, [&](int64_t i) {
        return e.emit<ReadOp>(e.getI64Type(), buffer,
                              indices[run] * runLength + i, /*uniform=*/false,
                              /*atomic=*/true);
      });
    }));
  return words;
}

Vals Access::loadTogether() const {
  Emitter &e = buffer.getEmitter();
  Cuts cuts(*this);
  auto getZero = [&](Type type) {
    return e.emit<arith::ConstantOp>(e.getZeroAttr(type));
  };
  auto readAll = [&] {
    Vals loaded;
    for (Val index : fillMasked(indices, masks))
      for (int64_t i = 0; i < cuts.count; ++i)
        loaded.push_back(
            e.emit<ReadOp>(cuts.type, buffer, index * cuts.count + i));
    return loaded;
  };
  Vals zeros(indices.size() * cuts.count, getZero(cuts.type));

  Vals values;
  for (Val loaded : e.when(anyOf(masks), zeros, readAll))
    for (int64_t i = 0; i < cuts.width; ++i) {
      Val value =
          cuts.width == 1 ? loaded : e.emit<vector::ExtractOp>(loaded, i);
      if (cuts.stored != element)
        value = ne(value, 0);
      if (indices.size() > 1)
        value =
            select(masks[values.size() / runLength], value, getZero(element));
      values.push_back(value);
    }
  return values;
}

void Access::storeTogether(ArrayRef<Val> values, Val isOwner) const {
  Emitter &e = buffer.getEmitter();
  Cuts cuts(*this);
  e.when(isOwner & anyOf(masks), [&] {
    SmallVector<Vals> runs(indices.size());
    for (int64_t i = 0; i < runLength; ++i) {
      Vals across;
      for (size_t run = 0; run < runs.size(); ++run)
        across.push_back(values[run * runLength + i]);
      for (auto [run, value] : llvm::zip_equal(runs, fillMasked(across, masks)))
        run.push_back(cuts.stored == element ? value : value.zext(cuts.stored));
    }
    for (auto [run, index] : llvm::zip_equal(runs, fillMasked(indices, masks)))
      for (int64_t i = 0; i < cuts.count; ++i) {
        auto cut = ArrayRef(run).slice(i * cuts.width, cuts.width);
        Val value =
            cuts.width == 1
                ? cut[0]
                : e.emit<vector::FromElementsOp>(cuts.type, toValues(cut));
        WriteOp::create(e, value, buffer, index * cuts.count + i);
      }
  });
}
