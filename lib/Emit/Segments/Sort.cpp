//===- Sort.cpp - Rows in the order of their ids --------------------------===//

#include "Emit/Segments/Sort.h"
#include "Emit/Dispatches.h"
#include "Readers/Walks/SegmentReader.h"

using namespace mlir;
using namespace tile;

/// A batch has so few keys that a byte counts those of a digit, and four words
/// count all the digits.
constexpr int64_t kThreads = 32, kRun = 4, kBatch = kThreads * kRun;
constexpr int64_t kDigitBits = 4, kDigits = 1 << kDigitBits,
                  kWords = kDigits / 4;
/// A multiprocessor holds this many workgroups. A part has at least a few
/// batches, and no more than any device's loops allow.
constexpr int64_t kResidentParts = 32, kMinBatches = 4, kMaxPartBatches = 4096;

Sort::Sort(const WalkGeometry &g, StateMemory &memory)
    : plan(g.plan), indexBits(g.indexBits), count(g.problem.segments->count),
      passes(g.e.index(1)), batches(ceilDiv(g.problem.length, kBatch)) {
  plan.requireIndexable(g.problem.length, 32);
  for (int64_t bits = kDigitBits; bits < 32; bits += kDigitBits)
    passes = passes + select(count >= int64_t{1} << bits, g.e.index(1), 0);
  parts = min(plan.query(Query::Multiprocessors) * kResidentParts,
              batches / kMinBatches);
  parts = max(parts, batches / kMaxPartBatches + 1);
  Type word = g.e.getI32Type();
  keys = memory.reserve(word, batches * (2 * kThreads), kRun);
  rows = memory.reserve(word, batches * (2 * kThreads), kRun);
  counts = memory.reserve(word, parts * kDigits);
  totals = memory.reserve(word, g.e.index(kDigits));
  disorder = memory.reserve(word, g.e.index(1));
  offsets = memory.reserve(word, count + 1);
}

Val Sort::isShuffled(Emitter &e) const {
  return ne(toScalar(disorder.load(toTile(e.index(0)))[0]), 0);
}

static Val toWord(Val index) {
  return index.zext(index.getEmitter().getI32Type());
}

static Val toIndex(Val word) {
  return word.zext(word.getEmitter().getIndexType());
}

/// The prefixes and the totals of words.
static Prefixes addUp(const State &words, int64_t axis) {
  SmallVector<TypedAttr> zeros(words.size(),
                               words[0].getEmitter().getI32IntegerAttr(0));
  return scanWith(words, zeros, axis, {.isExclusive = true},
                  [](const State &a, const State &b) {
                    State sums;
                    for (auto [x, y] : llvm::zip_equal(a, b))
                      sums.push_back(x + y);
                    return sums;
                  });
}

/// The byte of `words` that counts each of `digits`.
static Val pickCount(const State &words, Val digits) {
  Val word = words[0];
  for (int64_t i = 1; i < kWords; ++i)
    word = select(eq(digits >> 2, i), words[i], word);
  return (word >> ((digits & 3) << 3)) & 255;
}

void Sort::addKeys(const WalkGeometry &g, Val runs) const {
  dispatchItems(plan, select(runs, g.e.index(1), 0), indexBits,
                [&](Val items, Val mask) {
                  disorder.save(items, mask, {toWord(items.like(0))});
                });
  unsigned input = g.problem.segments->ids;
  auto getKeys = [&](Val items) {
    Val isRow = items < g.problem.length;
    const Tensor &ids = g.problem.inputs[input];
    Val given = readTensor(ids, items * ids.strides[0] + ids.offset, isRow);
    return select(isRow, clampIds(given, count, indexBits), count);
  };
  dispatchItems(plan, select(runs, batches * kBatch, 0), indexBits,
                [&](Val items, Val mask) {
                  Val own = getKeys(items);
                  keys.byElement().save(items, mask, {toWord(own)});
                  // One store for a workgroup, as they all go to one word.
                  Emitter &e = items.getEmitter();
                  e.when(anyOf(own > getKeys(items + 1)), [&] {
                    disorder.save(toTile(e.index(0)), {}, {toTile(e.i32(1))});
                  });
                });
}

/// Each part goes through its keys, with the next place for each digit. Without
/// `moves` those start at 0, and end as its counts.
void Sort::addSweep(Val pass, bool moves) const {
  Val share = ceilDiv(batches, parts), half = batches * kThreads;
  Val from = pass % 2 * half, to = (pass + 1) % 2 * half * kRun;
  auto addBatch = [&](Val batch, const Vals &next) -> Vals {
    Emitter &e = batch.getEmitter();
    Val slots = e.iota(kThreads, 0) + batch * kThreads;
    Val own = keys.load(slots + from)[0];
    Val digits = (own >> toWord(e(Value(pass * kDigitBits)))) & (kDigits - 1);
    Val one = own.like(1) << ((digits & 3) << 3);
    Prefixes inRun = addUp(
        llvm::map_to_vector<4>(
            llvm::seq(kWords),
            [&](int64_t i) { return select(eq(digits >> 2, i), one, 0); }),
        1);
    Prefixes inBatch = addUp(inRun.total, 0);
    if (moves) {
      Val ranks = pickCount(inRun.each, digits) +
                  pickCount(stretch(inBatch.each, own.getShape()), digits);
      Val places =
          toIndex(e.emit<TakeOp>(own.getType(), next[0], toIndex(digits)) +
                  ranks) +
          to;
      Val numbers =
          toWord(widen(slots * kRun, kRun) + e.iota(own.getShape(), 1));
      numbers =
          e.when(pass > 0, numbers, [&] { return rows.load(slots + from); })[0];
      keys.byElement().save(places, {}, {own});
      rows.byElement().save(places, {}, {numbers});
    }
    for (Val &total : inBatch.total)
      total = reshape(total, 1);
    return {next[0] + pickCount(stretch(inBatch.total, kDigits),
                                toWord(e.iota(kDigits, 0)))};
  };
  KernelOp kernel = plan.addDispatch(parts, [&](Emitter &e, Val part) {
    e.when(isShuffled(e), [&] {
      Val digits = e.iota(kDigits, 0), entries = digits * parts + part;
      Val next = moves ? addUp(totals.load(digits), 0).each[0] +
                             counts.load(entries)[0]
                       : toWord(digits.like(0));
      Val first = part * share;
      Vals last = e.loop(first, min(first + share, batches), 1, next, addBatch);
      if (!moves)
        counts.save(entries, {}, last);
    });
  });
  kernel.setWorkgroupSize(kThreads);
  kernel.setIndexBits(indexBits);
}

/// A workgroup scans each digit's counts, in place.
void Sort::addCounting() const {
  Emitter &host = plan.getEmitter();
  KernelOp kernel =
      plan.addDispatch(host.index(kDigits), [&](Emitter &e, Val digit) {
        e.when(isShuffled(e), [&] {
          Vals all =
              e.loop(e.index(0), parts, kBatch, toTile(e.i32(0)),
                     [&](Val first, const Vals &before) -> Vals {
                       Val own = e.iota(kBatch, 0) + first, mask = own < parts;
                       Val entries = own + digit * parts;
                       Prefixes sums = addUp(counts.load(entries, mask), 0);
                       counts.save(entries, mask,
                                   {sums.each[0] + stretch(before, kBatch)[0]});
                       return {before[0] + sums.total[0]};
                     });
          totals.save(toTile(digit), {}, all);
        });
      });
  kernel.setWorkgroupSize(kBatch);
  kernel.setIndexBits(indexBits);
}

void Sort::addOffsets(Val runs) const {
  dispatchItems(
      plan, select(runs, count + 1, 0), indexBits, [&](Val segments, Val mask) {
        Val size = batches * kBatch;
        Val first =
            select(isShuffled(segments.getEmitter()), passes % 2 * size, 0);
        Val found = countWhile(size, segments, [&](Val positions) {
          return toIndex(keys.byElement().load(positions + first)[0]) <
                 segments;
        });
        offsets.save(segments, mask, {toWord(found)});
      });
}

void Sort::addDispatches(const WalkGeometry &g, Val pass) const {
  addKeys(g, eq(pass, 0));
  addSweep(pass, /*moves=*/false);
  addCounting();
  addSweep(pass, /*moves=*/true);
  addOffsets(eq(pass + 1, passes));
}

Val Sort::getOffsets(Val segments) const {
  return toIndex(offsets.load(segments)[0]);
}

std::function<Val(Val)> Sort::getRows(Emitter &e) const {
  return [this, hasMoved = isShuffled(e)](Val positions) {
    Val mask = positions.getEmitter().splat(hasMoved, positions.getType());
    Val first = passes % 2 * batches * kBatch;
    return select(mask,
                  toIndex(rows.byElement().load(positions + first, mask)[0]),
                  positions);
  };
}
